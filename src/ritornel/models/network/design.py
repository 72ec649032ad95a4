"""Which parts a network has. Model files store this, so a default here must keep its meaning for ever."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ritornel.core.attributes import TIMING
from ritornel.core.predictor import Arrays
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.memories.controller import Controller
from ritornel.models.network.attributes import Clock, Column
from ritornel.nn.kernels.repeat import lag_spans
from ritornel.options import Options

NO_CORE = "none"  # the heads read the memory's controller
ATTRIBUTE_GAIN = 0.2  # Adam moves every weight about as fast, and an event has many attributes to its one symbol
TIME_GAIN = 4  # on the logits of times, whose tails would stay heavy over a short run
EXACT_LAGS, LAG_KINDS = 32, 44  # of a classifier's clue


class Shape(Options):
    """What users set."""

    added = ("input_gain",)

    hidden: int = Field(100, ge=1, le=8192)  # units in each layer
    layers: int = Field(1, ge=1, le=16)  # of the core
    embedding: int = Field(0, ge=0, le=8192)  # 0: as wide as the core's output, and tied to the softmax if it can be
    activation: Literal["sigmoid", "tanh", "relu"] = "tanh"  # of ffnn, elman and scrn
    window: int = Field(4, ge=1, le=256)  # symbols that are compared, and that a feed-forward core sees
    fusion: Literal["mixture", "logits"] = "mixture"  # where rbp3 adds its offsets; `train` chooses logits
    input_gain: float = Field(0, ge=0, le=10)  # on the embeddings beside comparison units; 0: 1, or 3 for rbp3's logits
    diagonal: float = 0.0  # start elman's recurrent matrix as this multiple of the identity; 0: at random
    context: int = Field(40, ge=1, le=8192)  # SCRN's slow units
    alpha: float = Field(0.95, gt=0, lt=1)  # how much of their value the slow units keep
    learn_alpha: bool = False  # whether each slow unit learns an alpha of its own
    context_to_hidden: bool = True  # whether SCRN has the matrix P
    delay_context: bool = False  # whether P reads the previous step's context
    stacks: int = Field(60, ge=1, le=1024)  # of stack-rnn
    capacity: int | None = Field(16, ge=2, le=1024)  # cells in each stack
    reach: int = Field(256, ge=1, le=16384)  # symbols that the repeat head looks back
    longest_match: int = Field(8, ge=1, le=64)  # in symbols, the longest that the repeat head tells apart
    direct: float = Field(0, ge=0, le=2000)  # millions of hashed max-ent weights
    direct_order: int = Field(3, ge=2, le=20)  # the longest n-gram that they look at
    rhythm: bool = False  # whether the notes' durations and places in the bar are inputs
    dropout: float = Field(0.0, ge=0, lt=1)  # after each layer
    input_dropout: float = Field(0.0, ge=0, lt=1)  # on the embeddings
    word_dropout: float = Field(0.0, ge=0, lt=1)  # the share of input symbols whose whole embedding is dropped
    weight_dropout: float = Field(0.0, ge=0, lt=1)  # on an LSTM's recurrent weights
    backend: Literal["auto", "reference", "fused"] = "auto"  # kernels, or plain PyTorch


class Design(Shape):
    core: str
    relations: Literal["none", "rbp1n", "rbp1p", "rbp2", "rbp3", "erbp-l1", "erbp-l2", "repeat"] = "none"
    memory: Controller | None = None
    row_classes: list[int] | None = None  # of each of the V + 1 rows; without them the softmax is a full one
    labels: list[Any] = Field(default_factory=list)  # with any, the head gives one, and no next symbol
    given_labels: list[bool | int | float | str] = Field(default_factory=list)  # if some were not given as text
    columns: list[Column] = Field(default_factory=list)  # of a log, which the core reads
    clock: Clock | None = None  # it reads times and, unless it gives labels, predicts them
    novel_cost: float = Field(0, ge=0, le=50)  # nats by which scoring lowers the odds of a first novel symbol
    bayes: bool = False  # each known symbol adds its counted evidence to the labels' logits
    trained_on: str = ""  # a digest of the data, if it rehearsed nothing else; by it, --init knows the same data again

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.compares and not 2 <= self.window <= 32:
            raise ValueError(f"--relations {self.relations} needs a window of 2 to 32 symbols")
        if set(map(type, self.labels)) - {str} or len(set(self.labels)) < len(self.labels):
            raise ValueError("its labels are not a list of distinct names")
        if self.core == NO_CORE and (self.memory is None or self.relations != "none" or self.annotated):
            raise ValueError("without a core there must be a memory, and no other input")
        return self

    @property
    def kind(self) -> str:
        return "classifier" if self.labels else "memory" if self.memory else "rbp" if self.compares else "neural"

    @property
    def compares(self) -> bool:
        """Whether it has the RBP paper's comparison units."""
        return self.relations not in ("none", "repeat")

    @property
    def offsets_logits(self) -> bool:
        return self.relations == "rbp3" and self.fusion == "logits"

    @property
    def repeats(self) -> bool:
        """Whether it has the repeat head. A classifier has no next symbol to vote on, and is only told of repeats."""
        return self.relations == "repeat" and not self.labels

    @property
    def annotated(self) -> bool:
        """Whether it reads more of an event than its symbol."""
        return bool(self.rhythm or self.columns or self.clock)

    @property
    def time_bins(self) -> list[int]:
        """Of the time to the next event and to the last, if it predicts them."""
        return [len(self.clock.waits) + 2, len(self.clock.remaining) + 2] if self.clock and not self.labels else []

    @property
    def gates(self) -> int:
        return self.memory.tops if self.memory and not self.labels else 0

    @property
    def gain(self) -> float:
        """On the inputs. Rows that suit the softmax would be too faint."""
        return self.input_gain or (1.0 if (self.compares and not self.offsets_logits) or self.labels else 3.0)

    @property
    def core_size(self) -> int:
        if self.core == NO_CORE and self.memory:
            return self.memory.hidden
        return self.hidden + self.context * (self.core == "scrn")

    @property
    def clue_sizes(self) -> list[int]:
        """How many values each of the core's further inputs has. `inputs` says what they are."""
        spans = len(lag_spans(self.reach)[0]) + 1
        sizes = [spans, spans, self.longest_match + 1] if self.repeats else [LAG_KINDS] * (self.relations == "repeat")
        return sizes + list(TIMING.values()) * self.rhythm


def excluded_rows(vocabulary: Vocabulary) -> list[int]:
    return [END] * (not vocabulary.end) + [len(vocabulary)] * vocabulary.closed


def memory_alone(
    vocabulary: Vocabulary, controller: Controller, parts: Arrays, labels: list[str] | None = None
) -> tuple[Design, Arrays]:
    """The network without a core that gives what a `MemoryNetwork` with these `parts` was trained to give."""
    design, rows = Design(core=NO_CORE, memory=controller, labels=list(map(str, labels or ()))), len(vocabulary) + 1
    weight, bias = parts["output"], parts["bias"][:, 0]
    heads = {"softmax.weight": weight[:rows], "softmax.bias": bias[:rows]}
    if design.gates:
        heads |= {"gates.weight": weight[rows:], "gates.bias": bias[rows:]}
    if not vocabulary.closed:
        heads |= {"novelty.weight": np.zeros_like(weight[:1]), "novelty.bias": np.zeros_like(bias[:1])}
    if labels:
        heads = {"output.weight": np.hstack([weight, 0 * weight]), "output.bias": bias, "evidence": 0 * bias[None]}
    return design, heads | {f"memory.{name}": part for name, part in parts.items() if name not in ("output", "bias")}
