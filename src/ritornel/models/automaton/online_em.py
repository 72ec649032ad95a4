"""One probabilistic automaton, fitted by online EM (Liang and Klein 2009) with more states than it needs.

Small batches make the counts drift, and a sparse prior takes what drifts to nothing, so spare states and arcs die.
Counts are [rows, source, target]. State 0 comes before the start, and leads to the states in which a piece may begin.
"""

import math
from typing import NamedTuple

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END
from ritornel.fitting.job import Job
from ritornel.models.automaton.kernels import PIECE_WEIGHT, expect, maximise
from ritornel.models.automaton.predictor import Automaton

OPENING_ROW = 1  # by which a sequence leaves state 0. The rest of one that was cut leaves by the last row

_LONGEST_PIECE = 250  # symbols; a longer sequence is cut, so that batches stay small
_BATCH = 1000  # symbols

# The random start.
_MOST_CELLS = 500_000  # in a table, which also has no more than the data has symbols
_SPARE_STATES = 4  # beyond that, so that the least data has some
_RANDOM_SHARE = 0.25  # of the data's counts, so that the first batches outweigh it
_FIRST_STEP_SIZE = 0.6

# The schedule, in shares of the steps. Until cooling starts, steps shrink to the style's size, and the discount grows.
_COOLING_STARTS = 0.7
_DISCOUNT_SETTLES = 0.9
_LAST_STEP_SIZE = 0.7  # over the number of batches, so that the counts end as a mean over all the data
_LAST_DISCOUNT = 0.5
_LEAST_STEPS = 50  # are taken even if time is up
_PRIOR_PER_STEP = 0.06  # times the weight that a step gives its batch, so that one unlucky batch kills no arc
_LAST_PRIOR = 0.01

# Smaller beliefs are rounded at random: coarsely while the search is hot, and finely for the final counts.
_HOT_ROUNDING = 3e-3
_COOL_ROUNDING = 5e-4
_FINAL_ROUNDING = 3e-5

# Passes of batch EM finish the work.
_FINISHING_SYMBOLS = 300  # are read by them, for each online step
_FINISHING_PASSES = (2, 8)  # at least, and at most

_LEAST_VISITS = 0.5  # a state with fewer has died
_NATS_PER_PARAMETER = 1.5  # Akaike's criterion has 1


class Style(NamedTuple):
    """The settings of one run."""

    states: int
    step_size: float  # before cooling. Dense sources need small steps, and sparse ones gain by large ones
    discount: float  # what the sparse prior takes from each count
    tying: float  # the counts by which a state's targets are tied across symbols, as in a hidden Markov model


class Member(NamedTuple):
    """A fitted automaton, which may become part of a mixture."""

    style: Style
    counts: np.ndarray
    nats: float  # of the training data
    parameters: float  # their effective number

    def cost(self) -> float:
        """Akaike's criterion, a little stricter. It tells members apart where held-out data is too noisy to."""
        return self.nats + _NATS_PER_PARAMETER * self.parameters


class OnlineEM:
    """Holds a corpus as the kernels read it. It never changes, so threads may share it."""

    def __init__(self, job: Job, corpus: Corpus) -> None:
        self._job = job
        self._sequence_count = len(corpus)
        self._row_count = len(corpus.vocabulary) + 1
        self._rows = np.minimum(corpus.ids, self._row_count - 1)
        self._pieces = self._cut(corpus.offsets)
        self._distinct_pieces = self._without_repeats(self._pieces)
        self.batches = math.ceil(min(len(self._rows) / _BATCH, len(self._pieces)))

    def _cut(self, offsets: np.ndarray) -> np.ndarray:
        line_starts = np.union1d(offsets, np.flatnonzero(self._rows == END) + 1)
        long_lines = np.flatnonzero(np.diff(line_starts) > _LONGEST_PIECE)
        inner_cuts = [np.arange(line_starts[line], line_starts[line + 1], _LONGEST_PIECE) for line in long_lines]
        cuts = np.unique(np.concatenate([line_starts, *inner_cuts]))
        entries = np.where(np.isin(cuts[:-1], line_starts), OPENING_ROW, self._row_count - 1)
        return np.column_stack([cuts[:-1], cuts[1:], np.ones_like(entries), entries])

    def _without_repeats(self, pieces: np.ndarray) -> np.ndarray:
        keys = [
            self._rows[start:stop].tobytes() + bytes([entry == OPENING_ROW])
            for start, stop, _, entry in pieces.tolist()
        ]
        _, firsts, repeats = np.unique(np.array(keys, object), return_index=True, return_counts=True)
        distinct = pieces[firsts]
        distinct[:, PIECE_WEIGHT] = repeats
        return distinct

    def new_member(self, style: Style, rng: np.random.Generator, steps: int) -> Member:
        """From random counts."""
        cells = min(_MOST_CELLS, len(self._rows))
        states = min(style.states, math.isqrt(cells // self._row_count) + _SPARE_STATES)
        counts = rng.exponential(size=(self._row_count, states, states))
        counts *= rng.exponential(size=(self._row_count, states, 1))  # so that the states prefer different symbols
        frequencies = np.bincount(self._rows, minlength=self._row_count)
        counts *= frequencies[:, None, None] / states**2 * _RANDOM_SHARE
        return self._trained(style, counts, _FIRST_STEP_SIZE, rng, steps)

    def continued(self, member: Member, rng: np.random.Generator, steps: int) -> Member:
        return self._trained(member.style, member.counts, member.style.step_size, rng, steps)

    def member_like(self, automaton: Automaton, style: Style, rng: np.random.Generator) -> Member:
        """A deterministic automaton, with its cost measured as the others' is."""
        counts = np.zeros((self._row_count, automaton.states + 1, automaton.states + 1))
        rows, sources, targets = automaton.arcs.T
        counts[rows, sources + 1, np.where(rows == END, 0, targets + 1)] = automaton.counts
        counts[OPENING_ROW, 0, 1] = self._sequence_count
        return self._trained(style, counts, style.step_size, rng, steps=0)

    def _trained(
        self, style: Style, counts: np.ndarray, first_step_size: float, rng: np.random.Generator, steps: int
    ) -> Member:
        pieces = rng.permutation(self._pieces)
        pieces[:, PIECE_WEIGHT] = self.batches  # so that a batch stands for all the data
        counts = counts.astype(np.float32, "C")
        flow = np.zeros_like(counts)
        table = np.zeros_like(counts)
        tying = float(style.tying)
        from ritornel.jit.arithmetic import flushing_denormals  # which imports Numba, and most jobs never come here

        with flushing_denormals():
            maximise(counts, flow, table, 0.0, 0.0, 0.0, _LAST_PRIOR)  # only fills the table
            for step, (size, discount, rounding) in enumerate(self._schedule(style, first_step_size, steps)):
                if step > _LEAST_STEPS and self._job.out_of_time():
                    break
                batch = pieces[step % self.batches :: self.batches].copy()
                expect(table, self._rows, batch, flow, rounding, step)
                maximise(counts, flow, table, size, discount, tying, _PRIOR_PER_STEP * size * self.batches)
            for step in range(self._finishing_passes(steps)):
                log_probabilities = expect(table, self._rows, self._distinct_pieces, flow, _FINAL_ROUNDING, step)
                maximise(counts, flow, table, 1.0, _LAST_DISCOUNT, tying, _LAST_PRIOR)
        nats = -log_probabilities @ self._distinct_pieces[:, PIECE_WEIGHT]

        # An arc is a whole parameter only if its own count outweighs what tying lends it and the discount takes.
        lent = table * (style.tying / table.sum(2, keepdims=True))
        parameters = (counts / (lent + counts + _LAST_DISCOUNT)).sum()
        visits = counts.sum((0, 2))
        alive = np.flatnonzero(visits > _LEAST_VISITS)
        smoothed_counts = table * visits[:, None]
        return Member(style, smoothed_counts[:, alive][:, :, alive], nats, float(parameters))

    def _schedule(self, style: Style, first_step_size: float, steps: int) -> np.ndarray:
        """For each step: its size, its discount, and the belief under which it rounds."""
        times = np.linspace(0, 1, steps)
        last_step_size = min(style.step_size, _LAST_STEP_SIZE / self.batches)
        log_sizes = np.log([first_step_size, style.step_size, last_step_size])
        sizes = np.exp(np.interp(times, [0, _COOLING_STARTS, 1], log_sizes))
        discounts = np.interp(times, [0, _COOLING_STARTS, _DISCOUNT_SETTLES], [0, style.discount, _LAST_DISCOUNT])
        roundings = np.interp(times, [_COOLING_STARTS, 1], [_HOT_ROUNDING, _COOL_ROUNDING])
        return np.column_stack([sizes, discounts, roundings])

    def _finishing_passes(self, steps: int) -> int:
        if self._job.out_of_time():
            return 1
        return int(np.clip(_FINISHING_SYMBOLS * steps // len(self._rows), *_FINISHING_PASSES))
