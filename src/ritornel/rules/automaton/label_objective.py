"""What an automaton and the labels of its lines cost together.

Labels alone seldom rule out a looser language, since few invalid lines come near a valid one. So a line also earns a
little for its rarity: for ending where few random lines do.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.rules.automaton.climbing import Objective, View
from ritornel.rules.automaton.description import column_groups, grouped_bits
from ritornel.rules.automaton.tables import START, Acceptor, Lines, reachable, restricted, symbol_counts
from ritornel.rules.statistics import log_gamma

_PRIOR = 0.3  # the count that each label has beforehand
_LENIENT_PRICE = 0.5  # of a bit of description, so that a step which pays only with the next one is taken
RARITY_WEIGHT = 1 / 16  # enough to decide between automata that fit the labels, and too little to overrule them
_CELL_WORK = 30  # steps that take as long as describing one cell of a table

# A large alphabet is searched by groups of symbols that act alike, and only a few symbols are tried apart from theirs.
_SINGLED_OUT = 3
_CELLS_AT_LEAST = 128  # a small table has more of them singled out, up to this size

# Neighbours are screened on the lines that are now predicted worst, and on a few of the others.
_WORST_LINES = 40
_OTHER_LINES = 100


@dataclass(frozen=True)
class LabelObjective(Objective):
    """Under the strict one, each state has a label, and the other is a mistake. Under the lenient one, it has odds."""

    corpus: Corpus
    is_valid: np.ndarray  # of each line
    weights: np.ndarray  # how many lines each stands for
    strict: bool

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.corpus)

    def bits(self, tables: np.ndarray, groups: np.ndarray) -> np.ndarray:
        description = grouped_bits(tables, np.bincount(groups))
        counts = self._counts(tables, groups)
        by_chance = self._ending_by_chance(tables, groups)
        if self.strict:
            return description + self._strict_bits(counts, by_chance, is_final=counts[..., 1] > counts[..., 0])
        return _LENIENT_PRICE * description + self._lenient_bits(counts, by_chance)

    def bits_given(self, acceptor: Acceptor) -> float:
        """The strict bits of the data alone."""
        tables = acceptor.table[None]
        groups = np.arange(tables.shape[2])
        by_chance = self._ending_by_chance(tables, groups)
        return float(self._strict_bits(self._counts(tables, groups), by_chance, acceptor.is_final[None])[0])

    def _strict_bits(self, counts: np.ndarray, by_chance: np.ndarray, is_final: np.ndarray) -> np.ndarray:
        total = self.weights.sum()
        is_own_label = np.stack([~is_final, is_final], axis=2)
        right = (counts * is_own_label).sum(1)
        label_by_chance = (by_chance[:, :, None] * is_own_label).sum(1) + 1 / total
        rarity = -(right * np.log2(label_by_chance)).sum(1)
        return mistake_bits(total - right.sum(1), total) - RARITY_WEIGHT * rarity

    def _lenient_bits(self, counts: np.ndarray, by_chance: np.ndarray) -> np.ndarray:
        shares = counts / (counts.sum(1, keepdims=True) + _PRIOR)
        state_by_chance = by_chance[:, :, None] + 1 / self.weights.sum()
        rarity = (counts * np.log2(np.where(counts > 0, shares / state_by_chance, 1))).sum((1, 2))
        return _sequence_bits(counts[..., 0], counts[..., 1]).sum(1) - RARITY_WEIGHT * rarity

    def _ending_by_chance(self, tables: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """[tables, states]: the probability that a line of random symbols, as long as one of ours, ends in each."""
        count, states, _ = tables.shape
        cells = tables + states * np.arange(count * states).reshape(count, states, 1)
        shares = np.broadcast_to(np.bincount(groups) / len(groups), tables.shape)
        steps = np.bincount(cells.ravel(), shares.ravel(), count * states**2).reshape(count, states, states)
        present = np.zeros((count, 1, states))
        present[:, :, START] = 1
        ending = np.zeros_like(present)
        for share in np.bincount(self.lines.lengths) / len(self.lines):
            ending += share * present
            present = present @ steps
        return ending[:, 0]

    def _counts(self, tables: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """[tables, states, 2]: the invalid and the valid lines that end in each."""
        count, states, _ = tables.shape
        order = self.lines.order
        last_states = self.lines.run(tables, groups) + states * np.arange(count)
        cells = 2 * last_states + self.is_valid[order, None]
        weights = np.repeat(self.weights[order], count)
        return np.bincount(cells.ravel(), weights, 2 * count * states).reshape(count, states, 2)

    def _counts_of(self, table: np.ndarray) -> np.ndarray:
        return self._counts(table[None], np.arange(table.shape[1]))[0]

    def work(self, tables: np.ndarray) -> int:
        return self.lines.work(len(tables)) + _CELL_WORK * tables.size

    def trimmed(self, table: np.ndarray) -> np.ndarray:
        return restricted(table, reachable(table[None])[0])

    def view(self, table: np.ndarray) -> View:
        groups = column_groups(table)
        shared = np.flatnonzero(np.bincount(groups)[groups] > 1)
        telling_first = shared[np.argsort(-self._telling(table)[shared], kind="stable")]
        singled_out = telling_first[: max(_SINGLED_OUT, _CELLS_AT_LEAST // len(table) ** 2 * 2)]
        groups[singled_out] = groups.max() + 1 + np.arange(len(singled_out))
        _, firsts, groups = np.unique(groups, return_index=True, return_inverse=True)
        return View(table[:, firsts], groups, np.ones((len(table), len(firsts)), bool))

    def _residuals(self, table: np.ndarray) -> np.ndarray:
        """By how much each line is more valid than its last state suggests."""
        counts = self._counts_of(table) + _PRIOR
        return self.is_valid - (counts[:, 1] / counts.sum(1))[self.lines.last_states(table)]

    @cached_property
    def _symbol_counts(self) -> np.ndarray:
        return symbol_counts(self.corpus)

    def _telling(self, table: np.ndarray) -> np.ndarray:
        """How well the number of each symbol in a line goes with its residual."""
        deviations = self._symbol_counts - self._symbol_counts.mean(0)
        return np.abs(self._residuals(table) @ deviations) / np.linalg.norm(deviations, axis=0).clip(min=1)

    def screen(self, table: np.ndarray) -> Self | None:
        if len(self.corpus) < 2 * (_WORST_LINES + _OTHER_LINES):
            return None
        rng = np.random.default_rng(table.sum())  # other lines for each table, so that no move is always missed
        shuffled = rng.permutation(len(self.corpus))
        worst_first = shuffled[np.argsort(-np.abs(self._residuals(table))[shuffled], kind="stable")]
        rest = worst_first[_WORST_LINES:]
        others = rest[np.linspace(0, len(rest) - 1, _OTHER_LINES).astype(int)]
        chosen = np.concatenate([worst_first[:_WORST_LINES], others])
        weights = self.weights[chosen] * np.repeat([1, len(rest) / _OTHER_LINES], [_WORST_LINES, _OTHER_LINES])
        return replace(self.among(chosen), weights=weights)

    def among(self, lines: np.ndarray) -> Self:
        return replace(
            self, corpus=self.corpus.select(lines), is_valid=self.is_valid[lines], weights=self.weights[lines]
        )

    def acceptor(self, table: np.ndarray) -> Acceptor:
        """A state is final if most of the lines that end in it are valid. If none does, the next states decide."""
        counts = self._counts_of(table)
        votes = np.sign(counts[:, 1] - counts[:, 0])
        for _ in table:
            votes = np.where(votes == 0, np.sign(votes[table].sum(1)), votes)
        return Acceptor(table, votes > 0)


def mistake_bits(mistakes: np.ndarray, lines: float) -> np.ndarray:
    """To say which of the lines they are."""
    return _sequence_bits(mistakes, lines - mistakes)


def _sequence_bits(zeros: np.ndarray, ones: np.ndarray) -> np.ndarray:
    """Of a sequence of so many of each, whose odds are not known beforehand."""
    beforehand = 2 * math.lgamma(_PRIOR) - math.lgamma(2 * _PRIOR)
    afterwards = log_gamma(zeros + _PRIOR) + log_gamma(ones + _PRIOR) - log_gamma(zeros + ones + 2 * _PRIOR)
    return (beforehand - afterwards) / math.log(2)
