"""The default model for melodies: a small network weighs the evidence for each candidate note.

A symbol is a pitch, a length, or both. Each attribute has its own network, and given the earlier notes they are
independent: p(pitch, length) = p(pitch) p(length).
"""

import copy
import math
from collections.abc import Iterator, Mapping
from typing import Literal, Self

import numpy as np
from pydantic import Field

from ritornel.core.attributes import CLASSES, TIMED, TIMING, TIMING_SOURCES, Heard, heard, note_classes
from ritornel.core.events import Events, Outcomes
from ritornel.core.explanation import Explanation
from ritornel.core.logarithms import log_add, log_softmax
from ritornel.core.prediction import DensePrediction, Prediction
from ritornel.core.predictor import Arrays, Config, Predictor, Storable, check_weights, within
from ritornel.core.sequences import unpack, unpack_classes
from ritornel.core.viewpoints import VIEWPOINTS, Names, as_pitches, classes_read
from ritornel.data.melody import PITCHES
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.fitting.adapt import Adapting
from ritornel.fitting.optimiser import Gradients
from ritornel.models.melody import scorer
from ritornel.models.melody.features import Features, Melody
from ritornel.models.melody.keys import opening_logits
from ritornel.models.melody.scorer_kernels import candidate_gradients, candidate_layers
from ritornel.options import Options

Symbol = Literal["pitch", "rhythm", "both"]
Melodies = tuple[Heard | None, ...]

_FLOOR = 5e-4  # of the probability goes by nearness alone, which bounds the score of a pitch that training never had


class Design(Options):
    """Model files store this, so a default here must keep its meaning. `fit.settle` chooses those of a new model."""

    added = ("finds_key",)

    hidden: int = Field(48, ge=1, le=1024)  # units of the network that scores each candidate
    intervals: bool = True  # False treats pitches as names
    rhythm: bool = False  # whether the earlier notes' durations and places in the bar are inputs
    reach: int = Field(256, ge=0, le=4096)  # notes that the repeat head looks back
    viewpoints: Names = ()  # those of --attributes
    keyless: bool = False  # whether a tune scores alike in every key; `train` chooses true
    finds_key: bool = False  # whether a keyless model infers the key from the notes so far; `train` chooses true

    @property
    def classes(self) -> list[str]:
        """What it reads of each earlier note, beside the symbol."""
        return classes_read([*(TIMING if self.rhythm else ()), *self.viewpoints])

    @property
    def of_pitch(self) -> tuple[str, ...]:
        """The viewpoints that tell one candidate pitch from another."""
        relative = VIEWPOINTS.keys() - {"pitch", "pitch-class"}
        links = {name: VIEWPOINTS.keys() & name.split("+") for name in self.viewpoints}
        return tuple(name for name, own in links.items() if own and (own <= relative or not self.keyless))


class Attribute:
    """The network of one attribute, and the counts of the training melodies that it consults."""

    def __init__(self, features: Features, candidates: np.ndarray, hidden: int, melodies: list[Melody]) -> None:
        self.features, self.candidates, self._hidden = features, candidates, hidden
        self.shapes = scorer.shapes(features.width, sum(features.code_sizes), hidden)
        self.weights: Arrays = {}  # in the order of `shapes`
        self.centre = float(np.concatenate([melody[features.target] for melody in melodies]).mean())
        self.counted = features.count(melodies)
        self._counts = self.counted.counts()
        self._opening = opening_logits([one["pitch"] for one in melodies], candidates) if features.finds_key else None

    def describe(self, melody: Melody, places: int) -> tuple[np.ndarray, ...]:
        """The network's inputs at the last places, up to the one after `melody`, without dropout."""
        described = self.features.describe(melody, self.candidates, places, self._counts, self.centre)
        return *described, np.ones((places, self._hidden), np.float32)

    def log_probs(self, melody: Melody, places: int) -> np.ndarray:
        """[places, candidates]"""
        logits = candidate_layers(*self.describe(melody, places), tuple(self.weights.values()))[2].reshape(places, -1)
        if self._opening is not None and places > len(melody["pitch"]):
            logits[0] = self._opening
        nearness = np.zeros(logits.shape, np.float32)
        if self.features.relative:
            last = np.append(self.centre, melody["pitch"])[-places:, None]
            nearness -= 2 * np.log(2 + abs(self.candidates - last))
        return log_add(log_softmax(logits) + math.log1p(-_FLOOR), log_softmax(nearness) + math.log(_FLOOR))


class MelodyPredictor(Storable):
    """It stores its training melodies, and counts them when it is loaded. Its state is the melody so far."""

    kind = "melody"
    grows = True

    def __init__(self, vocabulary: Vocabulary, symbol: Symbol, design: Design, training: Arrays) -> None:
        """`training` has the packed melodies. Its networks are yet to be given their weights."""
        super().__init__(vocabulary)
        self.sequences, read = unpack(training["text"], len(vocabulary)), classes_read(design.of_pitch)
        if vocabulary.end or not any(map(len, self.sequences)):
            raise ValueError("a melody model needs notes to learn from, and predicts no end")
        self.symbol, self.design, self.attributes = symbol, design, TIMING_SOURCES * bool(TIMED.keys() & design.classes)
        self.training = {name: array for name, array in training.items() if not name.startswith("attributes.")}
        self._values, sizes, candidates = _attributes(vocabulary, symbol)
        notes = zip(self.sequences, unpack_classes(training, read), strict=True)
        self.melodies: list[Melody] = [self.melody(ids, {}) | own for ids, own in notes]
        self.networks = {
            name: Attribute(_features(name, sizes, design), candidates[name], design.hidden, self.melodies)
            for name in sizes
        }
        self._columns = {name: np.searchsorted(candidates[name], ids[1:]) for name, ids in self._values.items()}
        # Good and Turing's estimate of the chance of a value that has no candidate, which only a length can be.
        lengths = np.concatenate([melody.get("rhythm", []) for melody in self.melodies]).astype(int)
        self._novelty = ((np.bincount(lengths) == 1).sum() + 1) / (len(lengths) + 2) if len(lengths) else 0.0

    def config(self) -> Config:
        return {"symbol": self.symbol, "design": self.design.model_dump()}

    def arrays(self) -> Arrays:
        weights = {_prefix(name) + part: w for name, own in self.networks.items() for part, w in own.weights.items()}
        return self.training | weights

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: Config, arrays: Arrays) -> Self:
        if config["symbol"] not in ("pitch", "rhythm", "both"):
            raise ValueError("it does not say what its symbols stand for")
        model = cls(vocabulary, config["symbol"], Design.parse(config["design"]), arrays)
        for name, network in model.networks.items():
            check_weights(own := within(_prefix(name), arrays), network.shapes)
            network.weights = {part: own[part] for part in network.shapes}
        return model

    def take_weights(self, earlier: Self) -> None:
        """Those of a model of the same design. A length that is new here starts as the unknown length was there."""
        for name, network in self.networks.items():
            old = earlier.networks[name]
            rows, offset = [], 0
            for attribute, size in old.features.code_blocks:
                rows.append(offset + (self._length_codes(earlier) if attribute == "rhythm" else np.arange(size)))
                offset += size
            network.weights = old.weights | {"table": old.weights["table"][np.concatenate(rows)]}

    def _length_codes(self, earlier: Self) -> np.ndarray:
        """The `earlier` model's code for each of ours: the lengths, then an unknown length, then no note at all."""
        old_codes = {length: code for code, length in enumerate(np.unique(_lengths(earlier.vocabulary)))}
        unknown = len(old_codes)
        codes = [old_codes.get(length, unknown) for length in np.unique(_lengths(self.vocabulary))]
        return np.array([*codes, unknown, unknown + 1])

    def explain(self) -> Explanation:
        weighs = f"{self.design.hidden} units weigh each candidate {' and '.join(self.networks)}"
        return Explanation(self.kind, [f"A melody model of {len(self.sequences):,} melodies, in which {weighs}."])

    def without(self) -> Iterator[tuple[str, Storable]]:
        for attribute, network in self.networks.items():
            for name, columns in network.features.groups.items():
                rest, silent = copy.copy(self), copy.copy(network)
                silent.weights = {part: weights.copy() for part, weights in network.weights.items()}
                silent.weights["first"][columns] = silent.weights["direct"][:, columns] = 0
                rest.networks = self.networks | {attribute: silent}
                yield f"{attribute}: {name}", rest

    def melody(self, ids: np.ndarray, attributes: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The attributes of these notes. A novel symbol takes its pitch from `attributes`, if they have it."""
        known = (ids > END) & (ids < len(self.vocabulary))
        melody = {name: values[ids * known] for name, values in self._values.items()}
        if "pitch" in melody and "pitch" in attributes:
            melody["pitch"] = np.where(known, melody["pitch"], attributes["pitch"].clip(0, PITCHES - 1).astype(int))
        if self.design.finds_key and self.symbol == "both":
            melody["first"] = VIEWPOINTS["first"].of(melody["pitch"], {})
        return melody | note_classes(
            melody.get("pitch", attributes.get("pitch", ids)).astype(int), attributes, self.design.classes
        )

    def initial_state(self, batch: int) -> Melodies:
        return (None,) * batch

    def __call__(self, events: Events, state: Melodies) -> tuple[Prediction, Melodies]:
        rows = np.zeros((*events.ids.shape, len(self.vocabulary) + 1), np.float32)
        melodies = list(state)
        for index, length in enumerate(events.mask.sum(1).tolist()):
            if not length:
                continue
            melodies[index] = notes = heard(state[index], events, index)
            rows[index, :length, 1:] = self._rows(self.melody(*notes), length)
        rows[..., END] = -math.inf
        outcomes = Outcomes(self.vocabulary, events.novel_count)
        return DensePrediction(outcomes, outcomes.spread(rows)), tuple(melodies)

    def _rows(self, melody: Melody, places: int) -> np.ndarray:
        """Log probabilities of the known symbols, and then of the unknown row."""
        known = np.sum(
            [net.log_probs(melody, places)[:, self._columns[name]] for name, net in self.networks.items()], 0
        )
        if self.vocabulary.closed:
            return np.pad(log_softmax(known), ((0, 0), (0, 1)), constant_values=-math.inf)
        known = known.astype(float) + math.log1p(-max(self._novelty, 1e-5))
        return np.hstack([known, np.log1p(-np.exp(known).sum(-1, keepdims=True))])

    def adapting(self) -> Predictor:
        own = copy.deepcopy(self)
        return Adapting(own, {name: w for name, w in own.arrays().items() if name not in own.training}, own._gradients)

    def _gradients(self, state: Melodies, targets: np.ndarray) -> Gradients:
        """Of the networks' summed loss on `targets` [1, time], which followed the call that led to `state`."""
        (melody,), (ids,), found = state, targets, {}
        usable = (ids > END) & (ids < len(self.vocabulary))
        if melody is None or not usable.any():
            return {}
        for name, network in self.networks.items():
            features, codes, keep = (part[usable] for part in network.describe(self.melody(*melody), len(ids)))
            weights, right = tuple(network.weights.values()), self._columns[name][ids[usable] - 1]
            candidate_gradients(features, codes, right, keep, weights, gradients := tuple(map(np.empty_like, weights)))
            for part, mean in zip(network.weights, gradients, strict=True):
                found[_prefix(name) + part] = [(None, mean * len(right))]
        return found


def _features(target: str, sizes: Mapping[str, int], design: Design) -> Features:
    """`sizes` has the number of values of each attribute that is predicted."""
    others = {name: size for name, size in sizes.items() if name != target}
    if design.finds_key and "pitch" in others:  # a length may depend on the pitches, but not on the key
        others = {"first": VIEWPOINTS["first"].size}
    others |= {name: CLASSES[name] for name in design.classes}
    if target != "pitch":
        return Features(target, sizes[target], False, others, design.reach)
    finds_key = design.finds_key and design.intervals
    return Features(
        target, sizes[target], design.intervals, others, design.reach, design.of_pitch, design.keyless, finds_key
    )


def _prefix(attribute: str) -> str:
    return f"attributes.{attribute}.scorer."


def _lengths(vocabulary: Vocabulary) -> list[str]:
    return [symbol.rpartition(":")[2] for symbol in vocabulary.symbols[1:]]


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
        lengths, indices = np.unique(_lengths(vocabulary), return_inverse=True)
        values["rhythm"], sizes["rhythm"] = np.append(len(lengths), indices), len(lengths) + 1
        candidates["rhythm"] = np.arange(len(lengths))
    return values, sizes, candidates
