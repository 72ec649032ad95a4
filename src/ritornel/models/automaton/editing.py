"""Hill climbing on a merged automaton, which mends the wrong merges that noise and scarce data cause."""

import math
from collections.abc import Iterator

import numpy as np

from ritornel.data.vocabulary import END
from ritornel.models.automaton.merging_kernels import redirect
from ritornel.models.automaton.sample import (
    CHOICE,
    OUTSIDE,
    PRIOR,
    START,
    Sample,
    arc_bits,
    choice_bits,
    restricted_to,
)

_MOST_SWEEPS = 8  # of each kind, which bounds the time


def edited(sample: Sample, targets: np.ndarray) -> np.ndarray:
    """Sweeps over the arcs and over the states take turns, until neither shortens the description."""
    sweeps = [_Sweep.redirect_arcs, _Sweep.replace_states]
    bits = sample.bits_with_choices(targets)
    failures = 0
    for carry_out in sweeps * _MOST_SWEEPS:
        sweep = _Sweep(sample, targets)
        carry_out(sweep)
        proposal = _used_part(sample, sweep.targets)
        proposal_bits = sample.bits_with_choices(proposal)
        if proposal_bits < bits:
            targets = proposal
            bits = proposal_bits
            failures = 0
        else:
            failures += 1
        if failures == len(sweeps):
            break
    return targets


class _Sweep:
    """Edits a copy of an automaton. What each state predicts is held fixed meanwhile, so that a trial is cheap."""

    def __init__(self, sample: Sample, targets: np.ndarray) -> None:
        self.targets = targets.copy()
        self._sample = sample
        self._path = sample.path(targets)
        self._arc_bits = arc_bits(targets)

        counts = sample.counts(self._path, len(targets))[:, :CHOICE].astype(float)
        # The outside may have no visits yet, so it predicts what the states that it could replace do.
        like_outside = counts if sample.outside_label is None else counts[counts.argmax(1) == sample.outside_label]
        counts[OUTSIDE] += like_outside.sum(0)
        self._counts = counts

        smoothed = counts + PRIOR
        outcome_bits = -np.log2(smoothed / smoothed.sum(1, keepdims=True))
        self._costs = np.column_stack([outcome_bits, choice_bits(targets), np.zeros(len(targets))])

    def redirect_arcs(self) -> None:
        """Each arc that the data takes, or misses, is pointed at its best target."""
        symbol_count = self._sample.symbol_count
        for cell, places in self._rarest_first(self._path * symbol_count + self._sample.rows):
            state, symbol = divmod(cell, symbol_count)
            if state == OUTSIDE or symbol == END:
                continue
            target = self.targets[state, symbol]
            saving = -self._arc_bits if target == OUTSIDE else 0.0  # a new arc has to be described
            self._redirect(np.array([cell], np.int64), target, saving, places)

    def replace_states(self) -> None:
        """All the arcs into a state are pointed at another, if being rid of the state pays for that."""
        for state, places in self._rarest_first(self._path):
            cells = np.flatnonzero(self.targets == state)
            if state in (OUTSIDE, START) or not len(cells):
                continue
            counts = self._counts[state]
            bits_of_arcs = np.count_nonzero(self.targets[state]) * self._arc_bits
            bits_of_parameters = np.count_nonzero(counts) * math.log2(2 + counts.sum()) / 2  # as in the BIC
            self._redirect(cells, state, bits_of_arcs + bits_of_parameters, places)

    def _rarest_first(self, keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Each key, with the places that have it."""
        small_keys = keys.astype(np.min_scalar_type(self.targets.size))  # NumPy sorts those by radix
        order = np.argsort(small_keys, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
        for places in sorted(groups, key=len):
            yield int(keys[places[0]]), places

    def _redirect(self, cells: np.ndarray, present_target: int, saving: float, places: np.ndarray) -> None:
        """`saving` is what any change takes off the automaton's own description."""
        rewards = np.full(len(self.targets), saving)
        rewards[OUTSIDE] += len(cells) * self._arc_bits
        rewards[present_target] = -np.inf
        starts = np.unique(self._sample.starts[places])
        redirect(self.targets, self._costs, self._sample.rows, self._sample.outcomes, starts, cells, rewards)


def _used_part(sample: Sample, targets: np.ndarray) -> np.ndarray:
    """Without the arcs and states that no sequence takes."""
    is_used = np.zeros(targets.shape, bool)
    is_used[sample.path(targets), sample.rows] = True
    states = START + np.flatnonzero(is_used[START:].any(1))
    return restricted_to(np.where(is_used, targets, OUTSIDE), states)
