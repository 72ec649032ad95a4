"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998).

    P(w | h) = (a(hw) - D(a(hw))) / a(h.) + gamma(h) * P(w | h without its first symbol)

`a` is the count at the highest order and after the start symbol, and elsewhere the number of different symbols seen
before the n-gram. D has three values an order, for a = 1, 2 and more. gamma(h) is what discounting and pruning free.

One departure: in an open vocabulary, what the unigrams free goes to the symbols never seen, not evenly to all.
An even share would put the chance of a new word near 1e-6, when in text it is a few in a hundred.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ritornel.errors import InputError
from ritornel.families.ngram.table import NEVER, NgramTable, Order, assemble

FIXED_DISCOUNTS = (0.5, 1.0, 1.5)


@dataclass
class _Counts:
    """The distinct n-grams of one order. `parent` and `suffix` index the order below."""

    parent: np.ndarray
    symbol: np.ndarray
    suffix: np.ndarray
    count: np.ndarray


def _count_next_order(text: np.ndarray, ends: np.ndarray, node: np.ndarray, rows: int) -> tuple[_Counts, np.ndarray]:
    """Count the n-grams that end at the positions `ends`, where `node` names the (n-1)-gram ending at each position.

    Returns the counts and the new `node`.
    """
    keys = node[ends - 1].astype(np.int64) * rows + text[ends]
    by_key = np.argsort(keys)
    keys, ends = keys[by_key], ends[by_key]
    del by_key
    is_first = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
    first = np.flatnonzero(is_first)
    example = ends[first]
    counts = _Counts(node[example - 1], text[example], node[example], np.diff(first, append=len(keys)).astype(np.int32))
    longer = np.full(len(text), -1, np.int32)
    longer[ends] = np.cumsum(is_first, dtype=np.int32) - 1
    return counts, longer


def _count(ids: np.ndarray, offsets: np.ndarray, rows: int, order: int) -> list[_Counts]:
    text = np.insert(np.minimum(ids, rows - 1).astype(np.int32, copy=False), offsets[:-1], 0)
    predicted = np.insert(np.ones(len(ids), bool), offsets[:-1], False)
    ends = np.flatnonzero(predicted).astype(np.int32)
    nothing = np.zeros(rows, np.int32)
    orders = [_Counts(nothing, np.arange(rows), nothing, np.bincount(text[ends], minlength=rows))]
    node = text
    while len(orders) < order and len(ends):
        counts, node = _count_next_order(text, ends, node, rows)
        orders.append(counts)
        ends = ends[(node[ends - 1] >= 0) & (text[ends - 1] != 0)]  # no n-gram reaches back past a start
    return orders


def estimate_discounts(adjusted: np.ndarray) -> tuple[float, ...] | None:
    """D_k = k - (k + 1) Y n_(k+1) / n_k with Y = n_1 / (n_1 + 2 n_2), or None where that gives no usable values."""
    n = np.bincount(np.minimum(adjusted, 5), minlength=6).tolist()
    if not all(n[1:5]):
        return None
    y = n[1] / (n[1] + 2 * n[2])
    discounts = tuple(k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3))
    return discounts if min(discounts) > 0 else None


def _thresholds(prune: Sequence[int], order: int) -> list[int]:
    if len(prune) > order or any(prune[:1]) or list(prune) != sorted(prune):
        raise InputError(
            "prune takes a count for each order, starting at 0 and never falling; "
            "prune=0,0,1 drops the trigrams and longer n-grams that were seen once"
        )
    return [*prune, *[prune[-1] if prune else 0] * (order - len(prune))]


def _base_distribution(count: np.ndarray, closed: bool, has_end: bool) -> np.ndarray:
    possible = np.ones(len(count), bool)
    possible[0], possible[-1] = has_end, not closed
    if not closed:
        possible[:-1] &= count[:-1] == 0
    return possible / possible.sum()


def _log(probability: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.maximum(np.log(probability), NEVER).astype(np.float32)


def estimate(
    ids: np.ndarray,
    offsets: np.ndarray,
    symbols: int,
    order: int,
    *,
    prune: Sequence[int] = (),
    closed: bool = False,
    has_end: bool = True,
) -> NgramTable:
    """Estimate from the sequences `ids[offsets[i]:offsets[i + 1]]`. Id 0 is an end; from `symbols` up is unknown.

    A k-gram that was seen `prune[k - 1]` times or fewer is left out; the last value holds for the higher orders.
    """
    thresholds = _thresholds(prune, order)
    counted = _count(ids, offsets, symbols + 1, order)
    lower = _base_distribution(counted[0].count, closed, has_end)
    orders: list[Order] = []
    suffixes = []
    fixed = []
    kept_below, number_below = np.ones(1, bool), np.zeros(1, np.int32)
    while counted:  # popping frees each order's counts as soon as they are used
        counts, k = counted.pop(0), len(orders)
        adjusted = counts.count
        if counted:
            predecessors = np.bincount(counted[0].suffix, minlength=len(adjusted)).astype(np.int32)
            adjusted = np.where(predecessors > 0, predecessors, adjusted)  # only a start has no predecessor
        discounts = estimate_discounts(adjusted)
        if discounts is None:
            fixed.append(k + 1)
        kept = counts.count > thresholds[k] if k else np.ones(len(adjusted), bool)
        probability = adjusted - np.array([0, *(discounts or FIXED_DISCOUNTS)])[np.minimum(adjusted, 3)]
        probability *= kept
        total = np.maximum(np.bincount(counts.parent, adjusted, len(kept_below)), 1)
        probability /= total[counts.parent]
        gamma = 1 - np.bincount(counts.parent, probability, len(kept_below))
        del total, adjusted
        probability += gamma[counts.parent] * (lower[counts.suffix] if k else lower)
        if k:
            orders[-1].backoff[:] = _log(gamma[kept_below])
        log_prob = _log(probability[kept])
        orders.append(Order(number_below[counts.parent[kept]], counts.symbol[kept], log_prob, np.zeros_like(log_prob)))
        suffixes.append(number_below[counts.suffix[kept]])
        lower, kept_below, number_below = probability, kept, np.cumsum(kept, dtype=np.int32) - 1
    if fixed:
        logging.getLogger("ritornel").warning(
            "The counts of order %s are too few or too regular to estimate discounts from; "
            "using the fixed discounts 0.5, 1 and 1.5 there.",
            ", ".join(map(str, fixed)),
        )
    del counts, lower, probability, gamma
    return assemble(orders, suffixes)
