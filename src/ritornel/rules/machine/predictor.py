"""A machine of rules as a predictor. It has no weights: its probabilities are smoothed counts.

p(x | context) = p(x's class | context) p(x | its class) + p(a copy | context) [x is the top]

Contexts are counted apart once a sequence has broken the rule. A classifier says only whether it has.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple, Self, cast

import numpy as np

from ritornel.core.batches import corpus_batches
from ritornel.core.corpus import Corpus
from ritornel.core.events import NOTHING, Events, Outcomes
from ritornel.core.explanation import Explanation
from ritornel.core.logarithms import log
from ritornel.core.prediction import Prediction
from ritornel.core.predictor import Arrays, Config, Storable
from ritornel.core.trace import Trace
from ritornel.data.reading import Label, as_given
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.machine.annealing import CONCENTRATION, NAME
from ritornel.rules.machine.census import OUTCOMES, since_break
from ritornel.rules.machine.wiring import CONTEXTS, COPY, Place, Wiring
from ritornel.rules.machine.words import Wording

_TRUST = 0.7  # in the rule after it has been broken, where training had no such sequences
_WIRING = "classes", "rules", "queues", "views"


class Counts(NamedTuple):
    """What training met."""

    outcomes: np.ndarray  # rows of (broken, cell, count)
    allowed: np.ndarray  # cells
    names: np.ndarray  # [V + 1]: each row as a name that is no copy
    verdicts: np.ndarray  # [kept and broken, labels]
    steps: np.ndarray  # rows of (state, rule, class, count), where the rule held


class _Row(NamedTuple):
    place: Place | None = None  # None before the start
    broken: bool = False


class Machine(Storable):
    kind = "machine"
    proposed = ruled = True

    def __init__(
        self,
        vocabulary: Vocabulary,
        wiring: Wiring,
        counts: Counts,
        labels: Sequence[str] = (),
        uncovered: Sequence[str] = (),
    ) -> None:
        super().__init__(vocabulary)
        self.wiring, self.counts, self.labels, self.uncovered = wiring, counts, list(labels), list(uncovered)
        if not wiring.classes.shape == counts.names.shape == (len(vocabulary) + 1,) or wiring.classes[-1] != NAME:
            raise ValueError("its classes do not fit its vocabulary")
        if counts.verdicts.shape != (2, len(labels)) or any((part < 0).any() for part in counts[:-1]):
            raise ValueError("its counts are not counts")
        broken, cells, times = counts.outcomes.T
        known = np.unique(np.append(cells, counts.allowed) // OUTCOMES)
        self.rows = np.full(np.prod(CONTEXTS), len(known))  # the last row is for the contexts that never occurred
        self.rows[known] = np.arange(len(known))
        self.permits = np.zeros((len(known) + 1, OUTCOMES), bool)
        self.permits[self.rows[counts.allowed // OUTCOMES], counts.allowed % OUTCOMES] = True
        table = np.zeros((2, *self.permits.shape))
        table[broken, self.rows[cells // OUTCOMES], cells % OUTCOMES] = times
        even = np.zeros(OUTCOMES)
        even[wiring.classes[0 if vocabulary.end else 1 : len(vocabulary) + (not vocabulary.closed)]] = 1
        kept = _shares(table[0] + CONCENTRATION * _shares(even))
        self.chances = np.stack([kept, _shares(table[1] + 5 * (_TRUST * kept + (1 - _TRUST) * _shares(even)))])

    @cached_property
    def name_shares(self) -> tuple[np.ndarray, float]:
        """Each known symbol's share of its class; and the novel ones' share of the names, after Good and Turing."""
        counts, is_name = self.counts.names, self.wiring.classes[:-1] == NAME
        shares = np.where(is_name, counts[:-1] + 0.5, 0)
        novel = (counts[-1] + np.sum(counts[:-1] == 1) + 0.5) / (counts.sum() + 2) if is_name.any() else 1.0
        return np.where(is_name, shares / max(shares.sum(), 0.5), 1), 0.0 if self.vocabulary.closed else novel

    @property
    def kept_label(self) -> int:
        """That of the sequences that keep to the rule."""
        return int(_shares(self.counts.verdicts.T + 0.5)[:, 0].argmax())

    @property
    def names(self) -> list[int]:
        """The symbols that it could do without, because it tells them apart by comparing them."""
        copies = self.permits[:, COPY] & ~self.permits[:, NAME]
        return np.flatnonzero(self.wiring.classes[:-1] == NAME).tolist() if copies.any() else []

    def unbroken(self, corpus: Corpus) -> np.ndarray:
        """Beside `surprisals`: the symbols that come before the rule has been broken, or that break it."""
        runs = (pair for _, batch in corpus_batches(corpus) for pair in self.run(batch))
        return np.concatenate([~cast(_Counted, found).broken[part.mask][:, 0] for part, found in runs])

    def config(self) -> Config:
        return {"labels": [[str(label), as_given(label)] for label in self.labels], "uncovered": self.uncovered}

    def arrays(self) -> Arrays:
        return {name: getattr(self.wiring, name) for name in _WIRING} | self.counts._asdict()

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: Config, arrays: Arrays) -> Self:
        wiring, counts = Wiring(*(arrays[name] for name in _WIRING)), Counts(*(arrays[name] for name in Counts._fields))
        labels = [Label.of(*pair) for pair in config["labels"]]
        return cls(vocabulary, wiring, counts, labels, list(map(str, config["uncovered"])))

    def explain(self) -> Explanation:
        verdicts = self.labels[:: -1 if self.labels and self.kept_label else 1]
        wording = Wording(self.vocabulary, self.wiring, self.counts.allowed)
        return replace(wording.explanation(self.counts.steps, verdicts), uncovered=self.uncovered)

    def initial_state(self, batch: int) -> tuple[_Row, ...]:
        return (_Row(),) * batch

    def __call__(self, events: Events, state: tuple[_Row, ...]) -> tuple["_Counted", tuple[_Row, ...]]:
        lengths, places = events.mask.sum(1), []
        steps = np.full((len(lengths), events.ids.shape[1] + 1, 4), NOTHING)  # before the inputs, and after each
        steps[..., 0] = 0
        for row, (ids, length, before) in enumerate(zip(events.ids, lengths, state, strict=True)):
            first = int(before.place is None)  # the start is no symbol
            walk, place = self.wiring.follow(ids[first:length], before.place or Place())
            steps[row, first : first + len(walk)] = walk
            places.append(place if length else before.place)
        contexts, copied = self.wiring.contexts(steps)
        rows, were = self.rows[contexts], np.array([[before.broken] for before in state])
        breaks = ~self.permits[rows[:, :-1], self.wiring.outcomes(events.ids, copied[:, :-1])] & events.mask
        starts = (events.ids == END) & events.mask
        broken = since_break(np.hstack([were, breaks]), np.hstack([np.zeros_like(were), starts]))[:, 1:]
        prediction = _Counted(self, events, steps[:, 1:], rows[:, 1:], copied[:, 1:], broken)
        return prediction, tuple(map(_Row, places, broken[:, -1].tolist()))

    def trace(self, events: Events, inputs: list[str]) -> Trace:
        prediction, ids = self(events, self.initial_state(1))[0], events.ids[0]
        spelled, place, held = dict(zip(ids.tolist(), inputs, strict=True)), Place(), []
        for index in range(len(ids)):
            place = self.wiring.follow(ids[max(index, 1) : index + 1], place)[1]
            tops = ((iter if self.wiring.queues[m] else reversed)(place.memories[m]) for m in self.wiring.memories)
            held.append([[spelled[symbol] for symbol in islice(top, 64)] for top in tops])
        broken = ~prediction.allowed(np.append(ids[1:], END)[None, :, None])[0, :, 0]
        broken[-1] &= self.vocabulary.end or bool(self.labels)
        return Trace(
            inputs, states=prediction.steps[0, :, 0], rules=prediction.steps[0, :, 3], held=held, broken=broken
        )


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(-1, keepdims=True)


class _Counted(Prediction):
    def __init__(
        self,
        machine: Machine,
        events: Events,
        steps: np.ndarray,
        rows: np.ndarray,
        copied: np.ndarray,
        broken: np.ndarray,
    ) -> None:
        super().__init__(Outcomes(machine.vocabulary, events.novel_count))
        self.steps, self._machine, self._events = steps, machine, events
        self._rows, self._copied, self.broken = rows[..., None], copied[..., None], broken[..., None]

    def log_prob(self, candidates: np.ndarray) -> np.ndarray:
        machine, outcomes, size = self._machine, self.outcomes, len(self._machine.vocabulary)
        (shares, novel), met = machine.name_shares, self._events.novel_count[..., None]
        novel = np.maximum(novel, met / (met + 4))  # one novel name is seldom alone
        classes, context = machine.wiring.classes_of(candidates), (self.broken.astype(int), self._rows)
        among_names = np.where(candidates < size, 1 - novel, novel) * np.exp(outcomes.log_share(candidates))
        own = machine.chances[*context, classes] * np.append(shares, 1)[candidates.clip(0, size)]
        own *= np.where(classes == NAME, among_names, outcomes.possible(candidates))
        copy, remembered = machine.chances[*context, COPY], outcomes.possible(self._copied)
        return log(np.where(remembered, own + copy * (candidates == self._copied), own / (1 - copy))).astype(np.float32)

    def distribution(self) -> np.ndarray:
        return self.log_prob(self.outcomes.ids())

    def allowed(self, candidates: np.ndarray) -> np.ndarray:
        return self.broken | self._machine.permits[self._rows, self._machine.wiring.outcomes(candidates, self._copied)]

    def labels(self) -> np.ndarray:
        last = np.arange(len(self._rows)), self._events.mask.sum(1) - 1, 0
        fails = self.broken[last] | ~self._machine.permits[self._rows[last], END]
        return np.log(_shares(self._machine.counts.verdicts + 0.5))[fails.astype(int)]
