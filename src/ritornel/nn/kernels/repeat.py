"""The repeat head's loops over every pair of a position and an earlier one. `nn.heads.repeat` defines it.

`history` is [batch, reach + longest + time]: earlier ids, negative before the start, then the inputs.
A position's window holds the `reach` ids that end with its own input, oldest first.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ritornel.jit.arithmetic import Array, f32
from ritornel.jit.compile import in_place_of, kernel

EXACT_LAGS = 32  # beyond these, neighbouring lags share a weight
LIMIT = 25.0  # on each term of a vote's exponent, so that the sum of the votes fits a float32
UNLIKELY = -20.0  # a floor on the log probability of a kind, since excluded ones have -inf
FIRST_GAIN = 0.1  # on the random weights of the scores, so that `first_scores` decides at the start
FIRST_KIND_SCALE = 0.7  # g, between a gated pointer and a bonus on the logits


@functools.cache
def lag_spans(reach: int) -> tuple[Array, Array]:
    """The stretches [spans, 2] of a window that share a weight, and the span of each lag.

    Lag 1 is the input itself, and entry 0, which is -1, is for "never".
    """
    edges = [0]
    while edges[-1] < reach:
        edges.append(min(reach, edges[-1] + 1 if edges[-1] < EXACT_LAGS else edges[-1] * 3 // 2))
    span_of_lag = np.append(-1, np.arange(len(edges) - 1).repeat(np.diff(edges)))
    return reach - np.array([edges[1:], edges[:-1]]).T.copy(), span_of_lag


def first_scores(reach: int, longest: int) -> Array:
    """Biases a and b that are a fair cache already: votes fade with the lag, and grow with the match."""
    lags = reach - lag_spans(reach)[0][:, 0]
    return np.append(-0.7 * np.log(lags + 8) - 0.5, 2 * np.log(np.arange(1, longest + 2)))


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


@in_place_of(match)
def _match_arrays(history: Array, longest: int, lengths: Array, best: Array, distance: Array) -> None:
    _, steps, reach = lengths.shape
    symbols = history[:, reach:, None]
    same = (sliding_window_view(history[:, :-1], reach, 1) == symbols) & (symbols >= 0)
    unbroken = np.ones(lengths.shape, bool)
    lengths[:] = 0
    for start in range(longest, 0, -1):
        unbroken &= same[:, start : start + steps]
        lengths += unbroken.view(np.uint8)
    best[:] = lengths.max(-1)
    distance[:] = np.where(best > 0, same[:, longest:, ::-1].argmax(-1) + 1, 0)


class Ballot(NamedTuple):
    """All that decides the votes at n positions. The three weights are exp(a), exp(b) and exp(c)."""

    history: Array  # flat, int32
    kinds: Array  # beside `history`, uint32
    ends: Array  # [n], the place in `history` of each position's own input
    lengths: Array  # [n, reach]
    spans: Array  # [lags, 2], which cut a window by lag
    known: int
    oldest: Array  # [n], int32
    by_lag: Array
    by_length: Array
    by_kind: Array


@kernel
def forward(ballot: Ballot, candidates: Array, hit: Array, total: Array) -> None:
    """Sum the votes for each position's candidate, and all its votes."""
    history, kinds, ends, lengths, spans, known, oldest, by_lag, by_length, by_kind = ballot
    for place in range(len(ends)):
        start = ends[place] - lengths.shape[1] + 1
        ids, kind, length = history[start:], kinds[start:], lengths[place]
        length_weight, kind_weight = by_length[place], by_kind[place]
        candidate, first = candidates[place], oldest[place]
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
            votes += by_lag[place, lag] * lag_votes
            hits += by_lag[place, lag] * lag_hits
        hit[place], total[place] = hits, votes


@kernel
def each(ballot: Ballot, voted: Array, votes: Array) -> None:
    """Fill in the ids in each window and their votes, [n, reach], which arrive as zeros."""
    history, kinds, ends, lengths, spans, known, oldest, by_lag, by_length, by_kind = ballot
    for place in range(len(ends)):
        start = ends[place] - lengths.shape[1] + 1
        ids, kind, length = history[start:], kinds[start:], lengths[place]
        for lag in range(len(spans)):
            if ids[spans[lag, 1] - 1] < 0:
                break
            for i in range(np.uint64(spans[lag, 0]), np.uint64(spans[lag, 1])):
                if ids[i] >= oldest[place] or 0 < ids[i] < known:
                    voted[place, i] = ids[i]
                    votes[place, i] = by_lag[place, lag] * by_length[place, length[i]] * by_kind[place, kind[i]]


@kernel
def backward(
    ballot: Ballot,
    candidates: Array,
    grad_hit: Array,
    grad_total: Array,
    grad_lag: Array,
    grad_length: Array,
    grad_kind: Array,
) -> None:
    """Gradients with respect to the logarithms of the three weights; they arrive as zeros."""
    history, kinds, ends, lengths, spans, known, oldest, by_lag, by_length, by_kind = ballot
    for place in range(len(ends)):
        start = ends[place] - lengths.shape[1] + 1
        ids, kind, length = history[start:], kinds[start:], lengths[place]
        length_weight, kind_weight = by_length[place], by_kind[place]
        to_length, to_kind = grad_length[place], grad_kind[place]
        candidate, first = candidates[place], oldest[place]
        unmatched = f32(0)  # most votes match nothing, and a register adds them up faster than memory
        for lag in range(len(spans)):
            if ids[spans[lag, 1] - 1] < 0:
                break
            miss = grad_total[place] * by_lag[place, lag]
            hit = miss + grad_hit[place] * by_lag[place, lag]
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
            grad_lag[place, lag] = summed
        to_length[0] = unmatched


class _Votes(NamedTuple):
    """An entry for each pair of a position and an earlier one that votes."""

    places: Array
    entries: tuple[Array, ...]  # of the three weights, flat
    weights: Array
    is_hit: Array

    @classmethod
    def of(cls, ballot: Ballot, candidates: Array) -> "_Votes":
        reach = ballot.lengths.shape[1]
        starts = ballot.ends - reach + 1
        counts = (ballot.history > 0).cumsum()
        voters = counts[ballot.ends] - counts[starts] + (ballot.history[starts] > 0)
        places = np.arange(len(starts)).repeat(voters)
        numbers = np.arange(len(places)) + (counts[ballot.ends] - voters.cumsum())[places]
        earlier = np.flatnonzero(ballot.history > 0)[numbers]
        ids = ballot.history[earlier]
        columns = earlier - starts[places]

        tables = ballot.by_lag, ballot.by_length, ballot.by_kind
        chosen = lag_spans(reach)[1][reach - columns], ballot.lengths[places, columns], ballot.kinds[earlier]
        entries = tuple(places * table.shape[1] + own for table, own in zip(tables, chosen, strict=True))
        weights = (ids < ballot.known) | (ids >= ballot.oldest[places])
        for table, own in zip(tables, entries, strict=True):
            weights = weights * table.take(own)
        return cls(places, entries, weights, ids == candidates[places])


@in_place_of(forward)
def _forward_arrays(ballot: Ballot, candidates: Array, hit: Array, total: Array) -> None:
    votes = _Votes.of(ballot, candidates)
    hit[:] = np.bincount(votes.places, votes.weights * votes.is_hit, len(hit))
    total[:] = np.bincount(votes.places, votes.weights, len(total))


@in_place_of(backward)
def _backward_arrays(ballot: Ballot, candidates: Array, grad_hit: Array, grad_total: Array, *grads: Array) -> None:
    votes = _Votes.of(ballot, candidates)
    slopes = votes.weights * (grad_total[votes.places] + grad_hit[votes.places] * votes.is_hit)
    for grad, entries in zip(grads, votes.entries, strict=True):
        grad[:] = np.bincount(entries, slopes, grad.size).reshape(grad.shape)
