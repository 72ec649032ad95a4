"""The repeat head's loops over every pair of a position and an earlier one.

`history` is [batch, reach + longest + time]: earlier ids, negative before the start, then the inputs.
A position's window holds the `reach` ids that end with its own input, oldest first.
"""

import numpy as np

from ritornel.kernels.arithmetic import Array, f32
from ritornel.kernels.compile import kernel


@kernel
def match(history: Array, longest: int, lengths: Array, best: Array, distance: Array) -> None:
    """Fill `lengths` [batch, time, reach], their maxima, and how far back each input last occurred (0 if not)."""
    rows, steps, reach = lengths.shape
    for row in range(rows):
        running = np.zeros(reach, np.uint8)
        for step in range(-longest, steps):
            now = reach + longest + step
            symbol, before = history[row, now], history[row, now - reach : now]
            if symbol < 0:
                continue
            for i in range(reach):
                running[i] = min(running[i] + 1, longest) if before[i] == symbol else 0
            if step >= 0:
                most, latest = 0, -1
                for i in range(reach):
                    lengths[row, step, i] = running[i]
                    most = max(most, running[i])
                    latest = max(latest, i if running[i] else -1)
                best[row, step] = most
                distance[row, step] = reach - latest if most else 0


@kernel
def forward(
    history: Array,
    kinds: Array,
    lengths: Array,
    spans: Array,
    known: int,
    oldest: Array,
    by_lag: Array,
    by_length: Array,
    by_kind: Array,
    candidates: Array,
    hit: Array,
    total: Array,
) -> None:
    """Sum the votes for each position's candidate, and all its votes. `spans` [lags, 2] cut a window by lag."""
    rows, steps, reach = lengths.shape
    for row in range(rows):
        for step in range(steps):
            start = history.shape[1] - steps - reach + step + 1
            ids, kind, length = history[row, start:], kinds[row, start:], lengths[row, step]
            length_weight, kind_weight = by_length[row, step], by_kind[row, step]
            candidate, first = candidates[row, step], oldest[row, step]
            hits = votes = f32(0)
            for lag in range(len(spans)):
                if ids[spans[lag, 1] - 1] < 0:
                    break
                lag_hits = lag_votes = f32(0)
                for i in range(np.uint64(spans[lag, 0]), np.uint64(spans[lag, 1])):
                    counts = (ids[i] >= first) | ((ids[i] > 0) & (ids[i] < known))
                    vote = length_weight[length[i]] * kind_weight[kind[i]] * f32(counts)
                    lag_votes += vote
                    lag_hits += vote * f32(ids[i] == candidate)
                votes += by_lag[row, step, lag] * lag_votes
                hits += by_lag[row, step, lag] * lag_hits
            hit[row, step], total[row, step] = hits, votes


@kernel
def backward(
    history: Array,
    kinds: Array,
    lengths: Array,
    spans: Array,
    known: int,
    oldest: Array,
    by_lag: Array,
    by_length: Array,
    by_kind: Array,
    candidates: Array,
    grad_hit: Array,
    grad_total: Array,
    grad_lag: Array,
    grad_length: Array,
    grad_kind: Array,
) -> None:
    """Gradients with respect to the logarithms of the three weights; they arrive as zeros."""
    rows, steps, reach = lengths.shape
    for row in range(rows):
        for step in range(steps):
            start = history.shape[1] - steps - reach + step + 1
            ids, kind, length = history[row, start:], kinds[row, start:], lengths[row, step]
            length_weight, kind_weight = by_length[row, step], by_kind[row, step]
            to_length, to_kind = grad_length[row, step], grad_kind[row, step]
            candidate, first = candidates[row, step], oldest[row, step]
            unmatched = f32(0)  # most votes match nothing, and a register adds them up faster than memory
            for lag in range(len(spans)):
                if ids[spans[lag, 1] - 1] < 0:
                    break
                miss = grad_total[row, step] * by_lag[row, step, lag]
                hit = miss + grad_hit[row, step] * by_lag[row, step, lag]
                summed = f32(0)
                for i in range(np.uint64(spans[lag, 0]), np.uint64(spans[lag, 1])):
                    if ids[i] >= first or 0 < ids[i] < known:
                        grad = length_weight[length[i]] * kind_weight[kind[i]] * (hit if ids[i] == candidate else miss)
                        summed += grad
                        to_kind[kind[i]] += grad
                        if length[i]:
                            to_length[length[i]] += grad
                        else:
                            unmatched += grad
                grad_lag[row, step, lag] = summed
            to_length[0] = unmatched
