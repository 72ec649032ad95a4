"""The next-symbol network: embeddings, a core, a softmax and, if asked, the repeat head."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import embedding, embedding_bag

from ritornel.data.vocabulary import END, Vocabulary
from ritornel.models.history import empty_history, extend_history
from ritornel.models.prediction import Events, Outcomes, Prediction
from ritornel.models.predictor import Predictor, load_checked
from ritornel.models.rivals import class_credit
from ritornel.nn.backend import Backend
from ritornel.nn.cores import build_core
from ritornel.nn.cores.elman import Activation
from ritornel.nn.dropout import locked_dropout
from ritornel.nn.heads.direct import DirectConnections
from ritornel.nn.heads.repeat import Matches, RepeatHead, Votes, add_votes
from ritornel.nn.heads.softmax import ClassSoftmax, FullSoftmax, SoftmaxOutput
from ritornel.options import Options

# Rows that suit the softmax are too faint as inputs. Model files depend on this number.
INPUT_GAIN = 3.0
_FEW_CELLS = 1 << 19  # whole distributions of no more than these are quicker than a search by classes


class Network(Options):
    """A network's shape. Model files store it, so a default here must keep its meaning for ever."""

    hidden: int = Field(100, ge=1, le=8192)
    layers: int = Field(1, ge=1, le=16)
    embedding: int = Field(0, ge=0, le=8192)  # 0: as wide as the core's output, and tied to the softmax
    activation: Activation = "tanh"
    window: int = Field(4, ge=1, le=256)
    diagonal: float = 0.0
    context: int = Field(40, ge=1, le=8192)
    alpha: float = Field(0.95, gt=0, lt=1)
    learn_alpha: bool = False
    context_to_hidden: bool = True
    delay_context: bool = False
    stacks: int = Field(60, ge=1, le=1024)
    capacity: int = Field(16, ge=2, le=1024)  # cells in each stack
    reach: int = Field(256, ge=1, le=16384)
    longest_match: int = Field(8, ge=1, le=64)
    direct: float = Field(0, ge=0, le=2000)  # millions of hashed max-ent weights
    direct_order: int = Field(3, ge=2, le=20)
    dropout: float = Field(0.0, ge=0, lt=1)
    input_dropout: float = Field(0.0, ge=0, lt=1)
    backend: Backend = "auto"

    def core_arguments(self) -> dict[str, Any]:
        return dict(self) | {"context_size": self.context, "dropout": 0.0}


class NeuralState(NamedTuple):
    cores: tuple[Any, ...]
    history: Tensor  # for the repeat head
    recent: Tensor  # for the direct connections


@dataclass
class NeuralPrediction(Prediction):
    outcomes: Outcomes
    hidden: Tensor  # [batch, time, size], the core's output
    rows: SoftmaxOutput
    new_logit: Tensor | float
    votes: Votes | None

    def log_prob(self, candidates: Tensor) -> Tensor:
        if candidates.shape[-1] > 1:
            chosen = self.distribution().gather(-1, self.outcomes.columns(candidates))
            return chosen.masked_fill(~self.outcomes.possible(candidates), -math.inf)
        ids = candidates[..., 0]
        log_probs = self.rows.log_prob(ids.clamp(max=len(self.outcomes.vocabulary)))
        log_probs = log_probs + self.outcomes.log_share(candidates, self.new_logit)[..., 0]
        return (log_probs if self.votes is None else self.votes.mix(log_probs, ids))[..., None]

    def distribution(self) -> Tensor:
        return self._distribution

    def credit(self, targets: Tensor, tie: float) -> Tensor:
        plain = type(self.rows) is SoftmaxOutput and isinstance(self.rows.head, ClassSoftmax)
        if not plain or targets.numel() * self.outcomes.width <= _FEW_CELLS:
            return super().credit(targets, tie)
        own = self.log_prob(targets[..., None])[..., 0]
        return class_credit(self.outcomes, self.rows, self.new_logit, self.votes, targets, own, tie)

    @cached_property
    def _distribution(self) -> Tensor:
        log_probs = self.outcomes.spread(self.rows.log_probs(), self.new_logit)
        if self.votes is None:
            return log_probs
        ids, votes = self.votes.each()
        columns = self.outcomes.columns(ids)
        # Only the columns in the window change, and there are far fewer of them than there are outcomes.
        summed = torch.zeros_like(log_probs).scatter_add_(-1, columns, votes).gather(-1, columns)
        voted = add_votes(log_probs.gather(-1, columns), summed)
        if voted.requires_grad:  # a plain scatter would give each repeat of a column the whole gradient
            log_probs = log_probs.scatter_reduce(-1, columns, voted, "amax", include_self=False)
        else:
            log_probs = log_probs.scatter(-1, columns, voted)
        return log_probs - votes.sum(-1, True).log1p()


class NeuralPredictor(Predictor):
    """`classes` gives the class of each of the V + 1 rows; without it the softmax is a full one."""

    kind = "neural"
    long_windows = True

    def __init__(
        self,
        vocabulary: Vocabulary,
        core: str,
        relations: Literal["none", "repeat"],
        network: Network,
        classes: list[int] | None = None,
    ) -> None:
        super().__init__(vocabulary)
        self.core_name, self.relations, self.network = core, relations, network
        known = len(vocabulary)
        if classes is not None and len(classes) != known + 1:
            raise ValueError("there must be a class for each row")
        width = network.hidden + (network.context if core == "scrn" else 0)
        input_size = network.embedding or width
        self.embedding = nn.Parameter(0.1 * torch.randn(known + 1, input_size)) if network.embedding else None
        # One core a layer, so that the dropout between them is the repeatable kind.
        self.cores = nn.ModuleList(
            build_core(core, width if depth else input_size, network.hidden, **self._core_arguments(depth))
            for depth in range(network.layers)
        )
        excluded = [END] * (not vocabulary.end) + [known] * vocabulary.closed
        self.softmax = (
            FullSoftmax(width, known + 1, excluded=excluded)
            if classes is None
            else ClassSoftmax(width, classes, excluded=excluded, sparse=True, backend=network.backend)
        )
        self.novelty = None if vocabulary.closed else nn.Linear(width, 1)
        self.direct = DirectConnections(round(network.direct * 1e6), network.direct_order) if network.direct else None
        self.sparse_credit = classes is not None and self.direct is None
        self.repeat = None
        if relations == "repeat":
            kinds, reach, longest = self.softmax.class_count, network.reach, network.longest_match
            self.repeat = RepeatHead(width, known, kinds, reach=reach, longest=longest, backend=network.backend)
            # The core is told how far back its input last occurred, how far back the line began, and the longest match.
            spans = len(self.repeat.spans) + 1
            self.clues = nn.Parameter(0.03 * torch.randn(2 * spans + longest + 1, input_size))
            self.clues.data[spans : 2 * spans] = 0  # so that a position beyond those in training says nothing

    def _core_arguments(self, depth: int) -> dict[str, Any]:
        return self.network.core_arguments() | ({"window": 1} if depth else {})

    def config(self) -> dict[str, Any]:
        classes = self.softmax.classes.tolist() if isinstance(self.softmax, ClassSoftmax) else None
        network = self.network.model_dump(include=set(Network.model_fields) - {"backend"})
        return {"core": self.core_name, "relations": self.relations, "network": network, "classes": classes}

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: dict[str, Any], tensors: dict[str, Tensor]) -> Self:
        core, relations, network = config["core"], config["relations"], Network.parse(config["network"])
        return load_checked(lambda: cls(vocabulary, core, relations, network, config["classes"]), tensors)

    def initial_state(self, batch: int) -> NeuralState:
        lengths = (part.history_length if part else 0 for part in (self.repeat, self.direct))
        return NeuralState((None,) * len(self.cores), *(empty_history(batch, n, self.device) for n in lengths))

    def _clues(self, head: RepeatHead, history: Tensor, matches: Matches) -> Tensor:
        places, spans = torch.arange(history.shape[1], device=history.device), len(head.spans) + 1
        position = (places - (places * (history == END)).cummax(1).values)[:, head.history_length :]
        distance, position = head.span_of_lag[torch.stack([matches.distance, position.clamp(max=head.reach)])] + 1
        rows = torch.stack([distance, spans + position, 2 * spans + matches.best], dim=-1).transpose(0, 1)
        return embedding_bag(rows.flatten(0, 1), self.clues, mode="sum").view(*rows.shape[:2], -1)

    def forward(self, events: Events, state: NeuralState) -> tuple[NeuralPrediction, NeuralState]:
        network, outcomes = self.network, Outcomes(self.vocabulary, events)
        rows = events.ids.T.clamp(max=len(self.vocabulary))
        table = self.softmax.weight if self.embedding is None else self.embedding
        values = embedding(self.softmax.slots[rows], table, sparse=isinstance(self.softmax, ClassSoftmax))
        history = state.history
        if self.repeat:
            whole, history = extend_history(history, events.ids)
            matches = self.repeat.matches(whole)
            values = values + self._clues(self.repeat, whole, matches)
        values = locked_dropout(values, self.training * network.input_dropout, INPUT_GAIN)
        states = []
        for core, core_state in zip(self.cores, state.cores, strict=True):
            values, core_state = core(values, core_state)
            values = locked_dropout(values, self.training * network.dropout)
            states.append(core_state)
        hidden = values.transpose(0, 1).contiguous()
        context, recent = extend_history(state.recent, events.ids)
        base = self.direct(self.softmax, hidden, context) if self.direct else self.softmax(hidden)
        new_logit = 0.0 if self.novelty is None else self.novelty(hidden)[..., 0]
        votes = self.repeat(hidden, whole, matches, base, outcomes.oldest) if self.repeat else None
        return NeuralPrediction(outcomes, hidden, base, new_logit, votes), NeuralState(tuple(states), history, recent)
