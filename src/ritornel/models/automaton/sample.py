"""The data as state merging reads it, and the length of its description under a deterministic automaton.

An automaton is worked on as `targets` [states, symbols]. State 1 is the start, and state 0 is outside: a missing arc
leads there, and it is never left.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from ritornel.data.vocabulary import END
from ritornel.models.automaton.merging_kernels import walk

OUTSIDE = 0
START = 1

# What may stand in place of an outcome. As indices, they are the last two columns of `Sample.counts`.
NOTHING = -1
CHOICE = -2

PRIOR = 0.3  # the count that each outcome has beforehand, in the Dirichlet code of a state
_CHOICE_WEIGHT = 1 / 16  # enough to decide between automata that fit the labels, and too little to overrule them


@dataclass(frozen=True)
class Sample:
    """Sequences end to end, each with its end, and what is predicted at each place: the symbol, or at the end a label.

    Labels alone seldom rule out a looser language. So a sequence whose label is not the `outside_label` also pays for
    a `CHOICE` among the arcs at each step.
    """

    rows: np.ndarray  # the symbols
    outcomes: np.ndarray
    symbol_count: int
    outcome_count: int
    outside_label: int | None = None

    @cached_property
    def starts(self) -> np.ndarray:
        """Where the sequence of each place begins."""
        ends = np.flatnonzero(self.rows == END)
        firsts = np.append(0, ends[:-1] + 1)
        return np.repeat(firsts, ends - firsts + 1)

    def first(self, places: int) -> Self:
        return replace(self, rows=self.rows[:places], outcomes=self.outcomes[:places])

    def unlabelled(self, places: np.ndarray) -> "Sample":
        """The sequences at `places`, with their own symbols as the outcomes."""
        rows = self.rows[places]
        return Sample(rows, rows, self.symbol_count, self.symbol_count)

    def path(self, targets: np.ndarray) -> np.ndarray:
        """The state in which each symbol is read."""
        return walk(targets, self.rows, False)

    def counts(self, path: np.ndarray, states: int) -> np.ndarray:
        """[states, outcomes + 2]: how often each outcome comes in each state, and then `CHOICE` and `NOTHING`."""
        columns = self.outcome_count + 2
        counts = np.zeros(states * columns, np.int32)
        np.add.at(counts, path * columns + self.outcomes % columns, np.int32(1))
        return counts.reshape(states, columns)

    def bits(self, targets: np.ndarray) -> float:
        """Of the arcs, and of the outcomes given the states."""
        return self._bits(targets, self.counts(self.path(targets), len(targets)))

    def bits_with_choices(self, targets: np.ndarray) -> float:
        counts = self.counts(self.path(targets), len(targets))
        return float(self._bits(targets, counts) + counts[:, CHOICE] @ choice_bits(targets))

    def _bits(self, targets: np.ndarray, counts: np.ndarray) -> float:
        """The outcomes cost their Dirichlet-multinomial likelihood."""
        outcomes = counts[:, :CHOICE]
        total_prior = PRIOR * self.outcome_count
        of_totals = (scipy.special.gammaln(outcomes.sum(1) + total_prior) - scipy.special.gammaln(total_prior)).sum()
        of_outcomes = (scipy.special.gammaln(outcomes + PRIOR) - scipy.special.gammaln(PRIOR)).sum()
        return float((of_totals - of_outcomes) / math.log(2) + np.count_nonzero(targets) * arc_bits(targets))

    def unigram_bits(self) -> float:
        """Of the outcomes alone, with a single state."""
        return self._bits_with_free_arcs(np.full(self.symbol_count, START, np.int32))

    def bigram_bits(self) -> float:
        """Of the outcomes alone, with a state for each last symbol."""
        return self._bits_with_free_arcs(START + np.arange(self.symbol_count, dtype=np.int32))

    def _bits_with_free_arcs(self, target_of_symbol: np.ndarray) -> float:
        targets = np.tile(target_of_symbol, (1 + self.symbol_count, 1))
        return self.bits(targets) - targets.size * arc_bits(targets)


def arc_bits(targets: np.ndarray) -> float:
    """To say that an arc is there, and where it leads."""
    return math.log2(len(targets)) + 1


def choice_bits(targets: np.ndarray) -> np.ndarray:
    """What a `CHOICE` costs in each state. Outside, any symbol may come."""
    options = np.count_nonzero(targets, axis=1)
    options[OUTSIDE] = targets.shape[1] - 1
    return _CHOICE_WEIGHT * np.log2(options.clip(min=1))


def restricted_to(targets: np.ndarray, states: np.ndarray) -> np.ndarray:
    """The automaton of these states, numbered from the start in their order. Arcs to others lead outside."""
    numbers = np.zeros(len(targets), np.int32)
    numbers[states] = START + np.arange(len(states))
    return numbers[targets[[OUTSIDE, *states]]]
