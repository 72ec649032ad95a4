"""What an automaton and lines without labels cost together.

The lines are coded as if their symbols came by chance, and their ends at the rate that is usual after so many symbols.
So an automaton earns nothing for knowing how common a symbol is, or how long lines are. Under the strict objective each
state allows only some symbols, and anything else is an exception. Under the lenient one, each has its own frequencies.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END
from ritornel.rules.automaton.climbing import Objective, View
from ritornel.rules.automaton.description import sparse_bits
from ritornel.rules.automaton.tables import SINK, START, Acceptor, Lines, restricted
from ritornel.rules.statistics import log_gamma

MOST_DAMAGED = 0.15  # of the lines. A tenth may be, and a part of the data may have more than its share
_EXCESS_BITS = 20  # for each exception beyond that
_LEAST_EXCEPTION_BITS = 3  # or an arc that is merely uncommon would pass for damage
_CUTTING_BITS = 6  # the price of an exception, where many arcs are cut at once and no exact one is known

# A state is not final if it has under this share of the ends that the final ones would have in its place. The first
# share is for a first guess, against all the states.
_FEW_ENDS = (0.5, 0.22)
_SMOOTHING = (0.25, 0.5, 0.25)  # over neighbouring lengths, so that it still counts to know that all are even

_PRIOR = 2  # the symbols that a lenient state is taken to have seen beforehand
_LENIENT_PRICE = 0.6  # of a bit of description
_STEP_WORK = 3  # counting a step takes twice as long as taking it
_CELL_WORK = 20  # steps that take as long as pricing one cell of a table
_TABLE_WORK = 4_000  # and as making one


class Counts(NamedTuple):
    steps: np.ndarray  # [tables, states, symbols]
    ends: np.ndarray  # [tables, states], as are the others
    usual_ends: np.ndarray  # those that the visits would bring at the usual rates
    end_nats: np.ndarray  # the surprisal of the ends at those rates


@dataclass(frozen=True)
class SupportObjective(Objective):
    corpus: Corpus
    strict: bool

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.corpus)

    @cached_property
    def _distinct(self) -> tuple[Lines, np.ndarray]:
        """Each line once, and in their order how often it comes."""
        firsts: dict[bytes, int] = {}
        same = [firsts.setdefault(self.corpus[index].tobytes(), index) for index in range(len(self.corpus))]
        indices, times = np.unique(same, return_counts=True)
        lines = Lines(self.corpus.select(indices))
        return lines, times[lines.order].astype(float)

    @property
    def distinct_symbols(self) -> int:
        """Those of its distinct lines."""
        lines, _ = self._distinct
        return int(lines.lengths.sum()) + len(lines)

    @cached_property
    def _frequencies(self) -> np.ndarray:
        """If nearly all lines are runs of one symbol, its frequency is the rule itself, and not its background."""
        counts = self.corpus.counts()[1:-1] + 0.5
        is_other = ~np.isin(self.corpus.ids, [END, counts.argmax() + 1])
        if np.logical_or.reduceat(is_other, self.corpus.offsets[:-1]).mean() <= MOST_DAMAGED:
            counts = np.ones_like(counts)
        return counts / counts.sum()

    @cached_property
    def _hazards(self) -> np.ndarray:
        """For each time, the usual rate of ends. The first stands alone, since empty lines are often left out."""
        ends = np.bincount(self.lines.lengths).astype(float)
        going = ends[::-1].cumsum()[::-1]
        shortest = max(self.lines.lengths.min(), 1)
        if shortest < len(ends):
            for counts in ends, going:
                counts[shortest:] = np.convolve(counts[shortest:], _SMOOTHING)[1:-1]
        return ends / going

    def counts(self, tables: np.ndarray) -> Counts:
        count, states, width = tables.shape
        lines, times = self._distinct
        taken = np.zeros(tables.size)
        usual_ends_on_the_way = np.zeros(tables.size)
        weights = times.repeat(count)

        def tally(time: int, cells: np.ndarray) -> None:
            """A time at a time, since arrays of all steps would be fresh memory, which costs as much as the sums."""
            np.add.at(taken, cells.ravel(), weights[: cells.size])
            np.add.at(usual_ends_on_the_way, cells.ravel(), weights[: cells.size] * self._hazards[time])

        last_states = lines.run(tables, np.arange(width), tally) + states * np.arange(count)
        hazards_at_ends = self._hazards[lines.lengths]

        def by_last_state(weights: np.ndarray) -> np.ndarray:
            return np.bincount(last_states.ravel(), weights.repeat(count), count * states).reshape(count, states)

        return Counts(
            steps=taken.reshape(tables.shape),
            ends=by_last_state(times),
            usual_ends=usual_ends_on_the_way.reshape(tables.shape).sum(2) + by_last_state(times * hazards_at_ends),
            end_nats=by_last_state(-times * np.log(hazards_at_ends)),
        )

    def bits(self, tables: np.ndarray, groups: np.ndarray) -> np.ndarray:  # noqa: ARG002 - each symbol is a group
        counts = self.counts(tables)
        is_arc = (counts.steps > 0) & (tables != SINK)
        is_state = _is_visited(counts)
        is_state[:, SINK] = False
        description = sparse_bits(is_arc.sum(2), is_state, tables.shape[2])
        if self.strict:
            return description + self._strict_bits(counts, is_arc, _finals(counts, is_arc))
        return _LENIENT_PRICE * description + self._lenient_bits(counts)

    def bits_given(self, acceptor: Acceptor) -> float:
        """The strict bits of the data alone."""
        tables = acceptor.table[None]
        return float(self._strict_bits(self.counts(tables), tables != SINK, acceptor.is_final[None])[0])

    def _strict_bits(self, counts: Counts, is_arc: np.ndarray, is_final: np.ndarray) -> np.ndarray:
        """Less a constant. The rest of a damaged line is read in the sink, where it comes by chance."""
        is_inside = np.arange(is_final.shape[1]) != SINK
        steps = counts.steps.sum(2) * is_inside
        allowed_steps = (counts.steps * is_arc).sum(2)
        masses = is_arc @ self._frequencies
        nats = _times_log(allowed_steps, masses).sum(1)

        # Ends are a Poisson process, whose rate in the final states is a multiple of the usual one.
        may_end = is_final & is_arc.any(2)
        must_end = is_final & ~may_end
        ends = counts.ends.sum(1, where=may_end)
        nats += ends - _times_log(ends, _rate(counts, may_end))
        nats -= counts.end_nats.sum(1, where=must_end)
        nats += counts.usual_ends[:, SINK]

        wrong_symbols = (steps - allowed_steps).sum(1)
        wrong_ends = counts.ends.sum(1, where=is_inside & ~is_final)
        exception_bits = _exception_bits(wrong_symbols, (steps * (1 - masses)).sum(1))
        exception_bits += _exception_bits(wrong_ends, counts.usual_ends.sum(1, where=is_inside & ~is_final))
        excess = (wrong_symbols + wrong_ends - MOST_DAMAGED * len(self.lines)).clip(min=0)
        return nats / math.log(2) + exception_bits + excess * _EXCESS_BITS

    def _lenient_bits(self, counts: Counts) -> np.ndarray:
        """With a Dirichlet prior on each state's symbols, and an exponential one on its rate of ends."""
        priors = _PRIOR * self._frequencies
        of_symbols = (log_gamma(counts.steps + priors) - log_gamma(priors)).sum(2)
        of_symbols -= log_gamma(counts.steps.sum(2) + _PRIOR) - math.lgamma(_PRIOR)
        of_ends = log_gamma(counts.ends + 1) - (counts.ends + 1) * np.log(counts.usual_ends + 1)
        return -(of_symbols + of_ends).sum(1) / math.log(2)

    def work(self, tables: np.ndarray) -> int:
        return _STEP_WORK * self._distinct[0].work(len(tables)) + _CELL_WORK * tables.size + _TABLE_WORK * len(tables)

    def view(self, table: np.ndarray) -> View:
        is_used = self.counts(table[None]).steps[0] > 0
        return View(table, np.arange(table.shape[1]), is_used)

    def trimmed(self, table: np.ndarray) -> np.ndarray:
        return restricted(table, _is_visited(self.counts(table[None]))[0])

    def without_rare_arcs(self, table: np.ndarray) -> np.ndarray:
        """Those are cut whose lines cost less as exceptions than the arc costs all the others."""
        steps = self.counts(table[None]).steps[0]
        masses = (steps > 0) @ self._frequencies
        others = steps.sum(1, keepdims=True) - steps
        savings = others * np.log2(1 + self._frequencies / masses[:, None].clip(min=self._frequencies.min()))
        return self.trimmed(np.where(savings > steps * _CUTTING_BITS, SINK, table))

    def acceptor(self, table: np.ndarray) -> Acceptor:
        """With only the arcs that some line takes."""
        counts = self.counts(table[None])
        is_arc = (counts.steps > 0) & (table != SINK)
        return Acceptor(np.where(is_arc[0], table, SINK), _finals(counts, is_arc)[0])


def _times_log(counts: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """Nothing where a count is 0, whatever its rate."""
    return counts * np.log(np.where(counts > 0, rates, 1))


def _is_visited(counts: Counts) -> np.ndarray:
    return counts.steps.any(2) | (counts.ends > 0)


def _finals(counts: Counts, is_arc: np.ndarray) -> np.ndarray:
    """[tables, states]."""
    has_ends = counts.ends > 0
    has_ends[:, :START] = False
    goes_on = is_arc.any(2)
    is_final = has_ends
    for share in _FEW_ENDS:
        expected = _rate(counts, is_final)[:, None] * counts.usual_ends
        is_final = has_ends & ((counts.ends >= share * expected) | ~goes_on)
    return is_final


def _rate(counts: Counts, is_counted: np.ndarray) -> np.ndarray:
    """Of ends in these states of each table, as a multiple of the usual."""
    return counts.ends.sum(1, where=is_counted) / counts.usual_ends.sum(1, where=is_counted).clip(min=1e-9)


def _exception_bits(observed: np.ndarray, by_chance: np.ndarray) -> np.ndarray:
    """In a Poisson code, whose rate is so much lower than that of chance."""
    each = np.log2(math.e * by_chance.clip(min=1) / observed.clip(min=1))
    return observed * each.clip(min=_LEAST_EXCEPTION_BITS)
