"""A finite automaton as a predictor: deterministic or probabilistic, of the next symbol or of a label."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ritornel.core.events import NOTHING, Events, Outcomes
from ritornel.core.explanation import Explanation
from ritornel.core.label_prediction import LabelPrediction
from ritornel.core.logarithms import log
from ritornel.core.prediction import DensePrediction, Prediction
from ritornel.core.predictor import Arrays, Config, Storable
from ritornel.core.trace import Trace
from ritornel.data.reading import Label, as_given
from ritornel.data.vocabulary import Vocabulary
from ritornel.jit.first_work import FirstWork
from ritornel.models.automaton import explaining
from ritornel.models.automaton.kernels import follow
from ritornel.models.automaton.smoothing import UNSEEN_COUNT, smoothed


@dataclass(eq=False)
class Automaton(Storable):
    """Counted arcs. What it carries along a sequence is its belief in each state, which is certain if deterministic.

    A symbol without an arc is improbable, and leads to where it leads from other states. In a classifier it leads
    outside, for good.
    """

    kind = "automaton"
    counts_only = grows = long_windows = True

    vocabulary: Vocabulary
    arcs: np.ndarray  # int32 [arcs, 3]: row, source and target. The target of an end means nothing
    counts: np.ndarray  # float32 [arcs], their use in training
    start: np.ndarray  # float32 [states]. A mixture's members lie one after another, each from its start
    description_bits: float  # of itself and of the training data (in a classifier, of the labels); a mixture's first
    labels: Sequence[str] = ()
    endings: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))  # [states + outside, labels] counts
    uncovered: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._first_work = FirstWork()
        member_starts = np.flatnonzero(self.start)
        self.states = int(member_starts[1]) if len(member_starts) > 1 else len(self.start)  # of the first member
        self.probabilities, self._graph = smoothed(
            self.vocabulary, self.arcs, self.counts, len(self.start), classifies=bool(self.labels)
        )

    @property
    def is_deterministic(self) -> bool:
        return self.states == len(self.start) and len(np.unique(self.arcs[:, :2], axis=0)) == len(self.arcs)

    def config(self) -> Config:
        labels = [[str(label), as_given(label)] for label in self.labels]
        return {"description_bits": self.description_bits, "labels": labels, "uncovered": self.uncovered}

    def arrays(self) -> Arrays:
        return {"arcs": self.arcs, "counts": self.counts, "start": self.start, "endings": self.endings}

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: Config, arrays: Arrays) -> Self:
        labels = [Label.of(*pair) for pair in config["labels"]]
        _check_arrays(arrays, len(vocabulary) + 1, len(labels))
        bits = float(config["description_bits"])
        uncovered = list(map(str, config["uncovered"]))
        return cls(
            vocabulary, arrays["arcs"], arrays["counts"], arrays["start"], bits, labels, arrays["endings"], uncovered
        )

    def initial_state(self, batch: int) -> np.ndarray:
        return np.tile(self.start, (batch, 1))

    def __call__(self, events: Events, state: np.ndarray) -> tuple[Prediction, np.ndarray]:
        rows = np.where(events.mask, np.minimum(events.ids, len(self.vocabulary)), NOTHING)
        beliefs = self._beliefs(rows, state)
        last = beliefs[:, -1].copy()
        outcomes = Outcomes(self.vocabulary, events.novel_count)
        prediction: Prediction
        if self.labels:
            prediction = LabelPrediction(outcomes, log(self._label_probabilities(last)))
        else:
            prediction = DensePrediction(outcomes, outcomes.spread(log(beliefs @ self.probabilities)))
        prediction.hidden = beliefs
        return prediction, last

    def _beliefs(self, rows: np.ndarray, state: np.ndarray) -> np.ndarray:
        steps = len(self.start) + len(self.arcs) // len(self.vocabulary)  # for a symbol, each about a microsecond
        with self._first_work.taking(rows.size * steps):
            return follow(rows, state, self.start, *self._graph)

    def _label_probabilities(self, beliefs: np.ndarray) -> np.ndarray:
        is_inside = beliefs.any(1, keepdims=True)
        counts = np.where(is_inside, beliefs @ self.endings[:-1], self.endings[-1]) + UNSEEN_COUNT
        return counts / counts.sum(1, keepdims=True)

    def trace(self, events: Events, inputs: list[str]) -> Trace:
        rows = np.minimum(events.ids, len(self.vocabulary))
        beliefs = self._beliefs(rows, self.initial_state(1))
        return explaining.trace(self, rows[0], beliefs[0, :, : self.states], inputs)

    def explain(self) -> Explanation:
        return explaining.explanation(self)


def _check_arrays(arrays: Arrays, row_count: int, label_count: int) -> None:
    """The kernel checks no bounds, so a damaged file must be stopped here."""
    arcs = arrays["arcs"]
    arc_count = arrays["counts"].size
    states = arrays["start"].size
    shapes = {
        "arcs": (arc_count, 3),
        "counts": (arc_count,),
        "start": (states,),
        "endings": (states + 1, label_count) if label_count else (0,),
    }
    if arcs.dtype != np.int32 or any(arrays[name].shape != shape for name, shape in shapes.items()):
        raise ValueError("the automaton's arrays do not fit each other")

    arcs_fit = ((arcs >= 0) & (arcs < [row_count, states, states])).all()
    weights_fit = all(_are_weights(arrays[name]) for name in ("counts", "start", "endings"))
    if not (arcs_fit and weights_fit and arrays["counts"].all() and arrays["start"][:1].any()):
        raise ValueError("an arc or a count of the automaton is out of range")


def _are_weights(values: np.ndarray) -> bool:
    return bool(values.dtype == np.float32 and np.isfinite(values).all() and (values >= 0).all())
