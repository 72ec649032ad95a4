"""Counts of what followed each context of a machine, as a predictor. It has no weights.

    p(x | context) = p(x's class | context) p(x | its class) + p(a copy | context) [x is the top]

Contexts are counted apart once a line has broken the machine's law.
"""

import math
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.events import NOTHING, Events, Outcomes
from ritornel.core.logarithms import log
from ritornel.core.prediction import Prediction
from ritornel.core.predictor import Arrays, Config, Storable
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.machine.annealing import CONCENTRATION, NAME
from ritornel.rules.machine.observations import Observations, since_break, tally
from ritornel.rules.machine.transitions import CONTEXTS, COPY, OUTCOMES, START, Configuration, Transitions

# After a break, the usual chances are trusted this far, and are worth this many counts of broken lines.
_TRUST_AFTER_BREAK = 0.7
_COUNTS_AFTER_BREAK = 5
_PRIOR = 0.5  # added to the count of each name
_NOVELTY_DOUBT = 4  # after this many novel names in a sequence, the next name is as likely novel as not
_TRANSITIONS = ("classes", "rules", "queues", "views")  # the names of stored arrays


class Counts(NamedTuple):
    """What training met."""

    outcomes: np.ndarray  # rows of (broken, cell, count)
    allowed: np.ndarray  # cells
    names: np.ndarray  # [V + 1]: each row as a name that is no copy


class _Row(NamedTuple):
    at: Configuration | None = None  # None before the start
    broken: bool = False


class MachineCounts(Storable):
    kind = "machine"
    counts_only = grows = long_windows = True

    def __init__(self, vocabulary: Vocabulary, transitions: Transitions, counts: Counts) -> None:
        super().__init__(vocabulary)
        self.transitions = transitions
        self.counts = counts
        classes = transitions.classes
        if not classes.shape == counts.names.shape == (len(vocabulary) + 1,) or classes[-1] != NAME:
            raise ValueError("its classes do not fit its vocabulary")
        if any((part < 0).any() for part in counts):
            raise ValueError("its counts are not counts")

        broken, cells, times = counts.outcomes.T
        contexts = np.unique(np.append(cells, counts.allowed) // OUTCOMES)
        self.rows = np.full(math.prod(CONTEXTS), len(contexts))  # the last row is for those that never occurred
        self.rows[contexts] = np.arange(len(contexts))
        self.permits = np.zeros((len(contexts) + 1, OUTCOMES), bool)
        self.permits[self.rows[counts.allowed // OUTCOMES], counts.allowed % OUTCOMES] = True
        table = np.zeros((2, *self.permits.shape))
        table[broken, self.rows[cells // OUTCOMES], cells % OUTCOMES] = times

        first_row = END if vocabulary.end else END + 1
        last_row = len(vocabulary) - 1 if vocabulary.closed else len(vocabulary)
        possible = np.isin(np.arange(OUTCOMES), classes[first_row : last_row + 1])
        even = possible / possible.sum()
        unbroken = _shares(table[0] + CONCENTRATION * even)
        doubtful = _TRUST_AFTER_BREAK * unbroken + (1 - _TRUST_AFTER_BREAK) * even
        self.chances = np.stack([unbroken, _shares(table[1] + _COUNTS_AFTER_BREAK * doubtful)])

    @classmethod
    def of(cls, transitions: Transitions, allowed: np.ndarray, corpus: Corpus) -> Self:
        seen = Observations(transitions, corpus)
        size = len(corpus.vocabulary)
        names = corpus.ids[seen.cells % OUTCOMES == NAME].clip(max=size)
        counts = Counts(tally(seen.after_break(allowed), seen.cells), allowed, np.bincount(names, minlength=size + 1))
        return cls(corpus.vocabulary, transitions, counts)

    @cached_property
    def class_shares(self) -> np.ndarray:
        """[V + 1]: each known name's share of the known names, and 1 for any other row."""
        is_name = self.transitions.classes[:-1] == NAME
        counts = np.where(is_name, self.counts.names[:-1] + _PRIOR, 0)
        return np.append(np.where(is_name, counts / max(counts.sum(), _PRIOR), 1), 1)

    @cached_property
    def novel_share(self) -> float:
        """Of the names, after Good and Turing."""
        if self.vocabulary.closed:
            return 0.0
        if not (self.transitions.classes[:-1] == NAME).any():
            return 1.0
        counts = self.counts.names
        return (counts[-1] + np.count_nonzero(counts[:-1] == 1) + _PRIOR) / (counts.sum() + 2)

    def config(self) -> Config:
        return {}

    def arrays(self) -> Arrays:
        return {name: getattr(self.transitions, name) for name in _TRANSITIONS} | self.counts._asdict()

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: Config, arrays: Arrays) -> Self:  # noqa: ARG003
        transitions = Transitions(*(arrays[name] for name in _TRANSITIONS))
        return cls(vocabulary, transitions, Counts(*(arrays[name] for name in Counts._fields)))

    def initial_state(self, batch: int) -> tuple[_Row, ...]:
        return (_Row(),) * batch

    def __call__(self, events: Events, state: tuple[_Row, ...]) -> tuple[Prediction, tuple[_Row, ...]]:
        steps, configurations = self._follow(events, state)
        contexts, copied = self.transitions.contexts(steps)
        rows = self.rows[contexts]
        breaks = ~self.permits[rows[:, :-1], self.transitions.outcomes(events.ids, copied[:, :-1])] & events.mask
        line_ends = (events.ids == END) & events.mask
        were_broken = np.array([[before.broken] for before in state])
        broken = since_break(np.hstack([were_broken, breaks]), np.pad(line_ends, [(0, 0), (1, 0)]))[:, 1:]
        prediction = _CountedPrediction(self, events, rows[:, 1:], copied[:, 1:], broken)
        return prediction, tuple(map(_Row, configurations, broken[:, -1].tolist()))

    def _follow(self, events: Events, state: tuple[_Row, ...]) -> tuple[np.ndarray, list[Configuration | None]]:
        """`Transitions.follow` for each row: [batch, 1 + time, 4], and the last configurations."""
        steps = np.full((len(state), 1 + events.ids.shape[1], 4), NOTHING)
        steps[..., 0] = 0
        configurations = []
        for row, (ids, length, before) in enumerate(zip(events.ids, events.mask.sum(1), state, strict=True)):
            first = 1 if before.at is None else 0  # the start mark is no symbol
            walk, at = self.transitions.follow(ids[first:length], before.at or START)
            steps[row, first : first + len(walk)] = walk
            configurations.append(at if length else before.at)
        return steps, configurations


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(-1, keepdims=True)


class _CountedPrediction(Prediction):
    def __init__(
        self, machine: MachineCounts, events: Events, rows: np.ndarray, copied: np.ndarray, broken: np.ndarray
    ) -> None:
        super().__init__(Outcomes(machine.vocabulary, events.novel_count))
        self._machine = machine
        self._novel_count = events.novel_count[..., None]
        self._context = (broken[..., None].astype(int), rows[..., None])
        self._copied = copied[..., None]

    def log_prob(self, candidates: np.ndarray) -> np.ndarray:
        machine = self._machine
        outcomes = self.outcomes
        size = len(machine.vocabulary)
        classes = machine.transitions.classes_of(candidates)
        own = machine.chances[*self._context, classes] * machine.class_shares[candidates.clip(0, size)]

        # One novel name is seldom alone.
        novel = np.maximum(machine.novel_share, self._novel_count / (self._novel_count + _NOVELTY_DOUBT))
        among_names = np.where(candidates < size, 1 - novel, novel) * np.exp(outcomes.log_share(candidates))
        own *= np.where(classes == NAME, among_names, outcomes.possible(candidates))

        # A name that is too old to have a column of its own is among those for which <new> stands.
        is_old = (self._copied >= size) & (self._copied < outcomes.oldest[..., None])
        copied = np.where(is_old, outcomes.new[..., None], self._copied)
        copy = machine.chances[*self._context, COPY]
        with_copy = np.where(outcomes.possible(copied), own + copy * (candidates == copied), own / (1 - copy))
        return log(with_copy).astype(np.float32)

    def distribution(self) -> np.ndarray:
        return self.log_prob(self.outcomes.ids())
