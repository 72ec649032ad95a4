"""A finite automaton as a predictor: deterministic or probabilistic, of the next symbol or of a label."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ritornel.core.events import Events, Outcomes
from ritornel.core.explanation import Arrow, Clause, Explanation
from ritornel.core.label_prediction import LabelPrediction
from ritornel.core.logarithms import log
from ritornel.core.prediction import DensePrediction, Prediction
from ritornel.core.predictor import Arrays, Config, Storable
from ritornel.core.trace import Trace
from ritornel.data.reading import Label, as_given
from ritornel.data.vocabulary import END, UNKNOWN_SYMBOL, Vocabulary
from ritornel.models.automaton.kernels import follow

_UNSEEN = 0.3  # the count that every state keeps for what it never saw
_LISTED = 8  # symbols in a sentence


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
        self.states = int([*np.flatnonzero(self.start), len(self.start)][1])  # of a mixture, its first member's
        size = len(self.vocabulary)
        (rows, sources, targets), counts = self.arcs.T, self.counts.astype(float)
        # Novel symbols go where the rarest went, at about the Good-Turing rate.
        totals = np.bincount(rows, counts, size + 1)
        rare = np.flatnonzero((totals[rows] < 3.5) & (rows != END) & (not (self.vocabulary.closed or self.labels)))
        counts = np.append(counts, counts[rare] / (1 + totals[rows[rare]] ** 2))
        rows, sources, targets = np.hstack([self.arcs.T, [np.full(len(rare), size), sources[rare], targets[rare]]])
        seen = np.zeros((size + 1, len(self.start)))
        np.add.at(seen, (rows, sources), counts)
        base = seen.sum(1) + 0.5
        base[[END, size]] *= self.vocabulary.end, not self.vocabulary.closed
        chances = seen + np.outer(base / base.sum(), _UNSEEN + np.count_nonzero((seen > 0.5) & (seen < 1.5), axis=0))
        chances /= chances.sum(0)
        self._chances = chances.T.astype(np.float32)
        shares = np.stack([(chances / seen.clip(1e-30))[rows, sources], 1 / seen.sum(1)[rows]], 1) * counts[:, None]
        order, stray = np.argsort(rows, kind="stable"), chances * (seen == 0) * (not self.labels)
        bounds, pairs = np.searchsorted(rows[order], np.arange(size + 2)), np.stack([sources, targets], 1)[order]
        self._graph = bounds, pairs.astype(np.uint32), shares[order].astype(np.float32), stray.astype(np.float32)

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
        arcs, counts, start, endings = (arrays[name] for name in ("arcs", "counts", "start", "endings"))
        labels, limits = [Label.of(*pair) for pair in config["labels"]], [len(vocabulary) + 1, start.size, start.size]
        shapes = (counts.size, 3), (len(arcs),), (start.size,), (start.size + 1, len(labels)) if labels else (0,)
        if (arcs.shape, counts.shape, start.shape, endings.shape) != shapes or arcs.dtype != np.int32:
            raise ValueError("the automaton's arrays do not fit each other")
        usable = all(
            a.dtype == np.float32 and np.isfinite(a).all() and (a >= 0).all() for a in (counts, start, endings)
        )
        if not (usable and counts.all() and start[:1].any() and ((arcs >= 0) & (arcs < limits)).all()):
            raise ValueError("an arc or a count of the automaton is out of range")
        bits, uncovered = float(config["description_bits"]), list(map(str, config["uncovered"]))
        return cls(vocabulary, arcs, counts, start, bits, labels, endings, uncovered)

    def initial_state(self, batch: int) -> np.ndarray:
        return np.tile(self.start, (batch, 1))

    def __call__(self, events: Events, state: np.ndarray) -> tuple[Prediction, np.ndarray]:
        rows = np.where(events.mask, np.minimum(events.ids, len(self.vocabulary)), -1)
        beliefs, outcomes = follow(rows, state, self.start, *self._graph), Outcomes(self.vocabulary, events.novel_count)
        last = beliefs[:, -1].copy()
        if self.labels:
            counts = np.where(last.any(1, keepdims=True), last @ self.endings[:-1], self.endings[-1]) + _UNSEEN
            prediction: Prediction = LabelPrediction(outcomes, log(counts / counts.sum(1, keepdims=True)))
        else:
            prediction = DensePrediction(outcomes, outcomes.spread(log(beliefs @ self._chances)))
        prediction.hidden = beliefs
        return prediction, last

    def trace(self, events: Events, inputs: list[str]) -> Trace:
        """Of a mixture, the member that `explain` shows. Outside, the state is -1."""
        rows, explanation = np.minimum(events.ids, len(self.vocabulary)), self.explain()
        beliefs = follow(rows, self.initial_state(1), self.start, *self._graph)[0, :, : self.states]
        states, names = np.where(beliefs.any(1), beliefs.argmax(1), -1), [*self.vocabulary.symbols, UNKNOWN_SYMBOL]
        numbers = {(a.source, s, a.target): n for n, a in enumerate(explanation.arrows) for s in a.symbols}
        steps = zip([-1, *states], (names[row] for row in rows[0]), states, strict=False)
        known = np.zeros((len(names), self.states))
        known[*self.arcs[self.arcs[:, 1] < self.states, :2].T] = 1
        broken = (beliefs * known[np.append(rows[0, 1:], END)]).sum(1) == 0
        broken[-1] = states[-1] not in explanation.final if self.labels else broken[-1] and self.vocabulary.end
        return Trace(inputs, states=states, rules=np.array([numbers.get(step, -1) for step in steps]), broken=broken)

    def explain(self) -> Explanation:
        """Of a mixture, the member with the most weight."""
        members, size, names = np.flatnonzero(self.start), self.states, [*self.vocabulary.symbols, UNKNOWN_SYMBOL]
        arcs, counts = self.arcs[own := self.arcs[:, 1] < size], self.counts[own]
        visits, steps = np.bincount(arcs[:, 1], counts, size), defaultdict[tuple[int, int], dict[str, float]](dict)
        for (row, source, target), count in sorted(
            zip(arcs.tolist(), counts.tolist(), strict=True), key=lambda a: -a[1]
        ):
            if row != END:
                steps[source, target][names[row]] = count
        certain, arrows = len(np.unique(arcs[:, :2], axis=0)) == len(arcs), []
        for (source, target), taken in sorted(steps.items()):
            fired = sum(taken.values())
            share = None if certain else float(fired / visits[source])
            arrows.append(Arrow(source, target, list(taken), round(fired), probability=share))
        rules = [Clause(_worded(arrow), arrow.fired) for arrow in arrows]
        sort = "deterministic" if certain else "probabilistic"
        summary = [f"A {sort} automaton with {size:,} state{'s' * (size > 1)}."]
        if len(members) > 1:
            summary.append(f"It has {self.start[0]:.0%} of the weight in a mixture of {len(members)} automata.")
        if labels := [self.labels[counts.argmax()] for counts in self.endings]:
            states = [f"gives “{label}”" for label in labels[:-1]]
            final = np.flatnonzero(self.endings[:-1].argmax(1) == len(self.labels) - 1)
            summary.append(f"A sequence gets the label of its last state; after a symbol with no rule, “{labels[-1]}”.")
        else:
            states, final = [], np.unique(arcs[arcs[:, 0] == END, 1])
            for state, chances in enumerate(self._chances[:size]):
                rows = sorted(set(arcs[arcs[:, 1] == state, 0]), key=(-chances).__getitem__)
                expected = [(f"“{names[row]}”" if row else "the end") + _chance(chances[row]) for row in rows]
                states.append(f"expects {_listed(expected)}")
        return Explanation(self.kind, summary, rules, states, final.tolist(), arrows, self.uncovered, labels=labels)


def _worded(arrow: Arrow) -> str:
    symbols = _listed([f"“{symbol}”" for symbol in arrow.symbols])
    return f"In state {arrow.source}, {symbols} leads to state {arrow.target}{_chance(arrow.probability)}."


def _listed(words: Sequence[str]) -> str:
    *most, last = [*words[: _LISTED - 1], f"{len(words) - _LISTED + 1} others"] if words[_LISTED:] else words or ["?"]
    return f"{', '.join(most)} or {last}" if most else last


def _chance(probability: float | None) -> str:
    return "" if probability is None else " (under 1%)" if probability < 0.01 else f" ({probability:.0%})"
