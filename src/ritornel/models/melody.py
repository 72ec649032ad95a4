"""The default model for melodies: a small network weighs the evidence for each candidate note.

A symbol is a pitch, a length, or both. Each attribute has its own network, and given the earlier notes they are
independent: p(pitch, length) = p(pitch) p(length).
"""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from ritornel.data.melody import PITCHES
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.kernels.contexts import OTHER
from ritornel.models.melody_features import TIMING, Features, Melody, automata, timing
from ritornel.models.ppm import pack, unpack
from ritornel.models.prediction import DensePrediction, Events, Outcomes, Prediction
from ritornel.models.predictor import Predictor, load_checked
from ritornel.models.viewpoints import as_pitches
from ritornel.nn.candidates import CandidateScorer
from ritornel.options import Options

_FLOOR = 5e-4  # of the probability goes by nearness alone, which bounds the score of a pitch that training never had


class Design(Options):
    hidden: int = Field(48, ge=1, le=1024)
    intervals: bool = True  # False treats pitches as names
    rhythm: bool = False  # whether the earlier notes' durations and places in the bar are inputs
    reach: int = Field(256, ge=0, le=4096)  # notes that the repeat head looks back


class Attribute(nn.Module):
    """The network of one attribute, and the counts of the training melodies that it consults."""

    def __init__(self, features: Features, candidates: np.ndarray, hidden: int, melodies: list[Melody]) -> None:
        super().__init__()
        self.features, self.candidates = features, candidates
        self.scorer = CandidateScorer(features.width, sum(features.code_sizes), hidden)
        self.centre = float(np.concatenate([melody[features.target] for melody in melodies]).mean())
        self.counted = features.count(melodies)
        self._automata = automata(self.counted)

    def forward(self, melody: Melody, places: int) -> Tensor:
        """Log probabilities [places, candidates] at the last places, up to the one after `melody`."""
        described = self.features.describe(melody, self.candidates, places, self._automata, self.centre)
        log_probs = self.scorer(*map(torch.from_numpy, described)).log_softmax(-1)
        nearness = np.zeros(log_probs.shape, np.float32)
        if self.features.relative:
            last = np.append(self.centre, melody["pitch"])[-places:, None]
            nearness -= 2 * np.log(2 + abs(self.candidates - last))
        floor = torch.from_numpy(nearness).log_softmax(-1) + math.log(_FLOOR)
        return torch.logaddexp(log_probs + math.log1p(-_FLOOR), floor)


class MelodyPredictor(Predictor):
    """It stores its training melodies, and counts them when it is loaded. Its state is the melody so far."""

    kind = "melody"
    text: Tensor

    def __init__(
        self,
        vocabulary: Vocabulary,
        symbol: Literal["pitch", "rhythm", "both"],
        design: Design,
        sequences: list[np.ndarray],
    ) -> None:
        super().__init__(vocabulary)
        if vocabulary.end or not any(map(len, sequences)):
            raise ValueError("a melody model needs notes to learn from, and predicts no end")
        self.symbol, self.design = symbol, design
        self.sequences = [np.where(ids < len(vocabulary), ids, OTHER) for ids in sequences]
        self.register_buffer("text", pack(self.sequences))
        self._values, sizes, candidates = _attributes(vocabulary, symbol)
        melodies: list[Melody] = [self.melody(ids, {}) for ids in self.sequences]
        self.attributes: Any = nn.ModuleDict()
        for name, size in sizes.items():
            others = {other: sizes[other] for other in sizes if other != name} | (TIMING if design.rhythm else {})
            features = Features(name, size, name == "pitch" and design.intervals, others, design.reach)
            self.attributes[name] = Attribute(features, candidates[name], design.hidden, melodies)
        self._columns = {name: np.searchsorted(candidates[name], ids[1:]) for name, ids in self._values.items()}
        # Good and Turing's estimate of the chance of a value that has no candidate, which only a length can be.
        lengths = np.concatenate([melody.get("rhythm", []) for melody in melodies]).astype(int)
        self._novelty = ((np.bincount(lengths) == 1).sum() + 1) / (len(lengths) + 2) if len(lengths) else 0.0

    def config(self) -> dict[str, Any]:
        return {"symbol": self.symbol, "design": self.design.model_dump()}

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: dict[str, Any], tensors: dict[str, Tensor]) -> Self:
        if config["symbol"] not in ("pitch", "rhythm", "both"):
            raise ValueError("it does not say what its symbols stand for")
        sequences = unpack(tensors["text"], OTHER, len(vocabulary))
        return load_checked(
            lambda: cls(vocabulary, config["symbol"], Design.parse(config["design"]), sequences), tensors
        )

    def melody(self, ids: np.ndarray, features: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The attributes of these notes. A novel symbol takes its pitch from `features`, if they have it."""
        known = (ids > END) & (ids < len(self.vocabulary))
        melody = {name: values[ids * known] for name, values in self._values.items()}
        if "pitch" in melody and "pitch" in features:
            melody["pitch"] = np.where(known, melody["pitch"], features["pitch"].clip(0, PITCHES - 1).astype(int))
        return melody | (timing(features, len(ids)) if self.design.rhythm else {})

    def initial_state(self, batch: int) -> tuple[Melody | None, ...]:
        return (None,) * batch

    def forward(self, events: Events, state: tuple[Melody | None, ...]) -> tuple[Prediction, tuple[Melody | None, ...]]:
        rows = torch.zeros(*events.ids.shape, len(self.vocabulary) + 1)
        melodies = list(state)
        for index, length in enumerate(events.mask.sum(1).tolist()):
            if not length:
                continue
            before = state[index]
            notes = index, slice(int(before is None), length)  # the first input only marks the start
            features = {name: values[notes].numpy() for name, values in events.features.items()}
            melody = self.melody(events.ids[notes].numpy(), features)
            if before is not None:
                melody = {name: np.append(before[name], values) for name, values in melody.items()}
            rows[index, :length, 1:] = self._rows(melody, length)
            melodies[index] = melody
        rows[..., END] = -math.inf
        outcomes = Outcomes(self.vocabulary, events)
        return DensePrediction(outcomes, outcomes.spread(rows)), tuple(melodies)

    def _rows(self, melody: Melody, places: int) -> Tensor:
        """Log probabilities of the known symbols, and then of the unknown row."""
        parts = [attribute(melody, places)[:, self._columns[name]] for name, attribute in self.attributes.items()]
        known = torch.stack(parts).sum(0)
        if self.vocabulary.closed:
            return nn.functional.pad(known.log_softmax(-1), (0, 1), value=-math.inf)
        known = known.double() + math.log1p(-max(self._novelty, 1e-5))
        return torch.cat([known, torch.log1p(-known.exp().sum(-1, keepdim=True))], dim=-1).float()


def _attributes(
    vocabulary: Vocabulary, symbol: str
) -> tuple[dict[str, np.ndarray], dict[str, int], dict[str, np.ndarray]]:
    """By attribute: each id's value (id 0 has that of a novel symbol), the number of values, and the candidates."""
    values, sizes, candidates = {}, {}, {}
    if symbol != "rhythm":
        pitches = as_pitches([spelling.partition(":")[0] for spelling in vocabulary.symbols[1:]])
        values["pitch"], sizes["pitch"] = np.append(int(np.median(pitches)), pitches), PITCHES
        candidates["pitch"] = np.unique(pitches) if vocabulary.closed else np.arange(PITCHES)
    if symbol != "pitch":
        lengths, indices = np.unique([s.rpartition(":")[2] for s in vocabulary.symbols[1:]], return_inverse=True)
        values["rhythm"], sizes["rhythm"] = np.append(len(lengths), indices), len(lengths) + 1
        candidates["rhythm"] = np.arange(len(lengths))
    return values, sizes, candidates
