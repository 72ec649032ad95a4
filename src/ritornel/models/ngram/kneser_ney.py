"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998).

    P(w | h) = (a(hw) - D(a(hw))) / a(h.) + gamma(h) * P(w | h without its first symbol)

`a` is the count at the highest order and after the start symbol, and elsewhere the number of different symbols seen
before the n-gram. D has three values an order, for a = 1, 2 and more. gamma(h) is what discounting and pruning free.

One departure: in an open vocabulary, what the unigrams free goes to the symbols never seen, not evenly to all.
An even share would put the chance of a new word near 1e-6, when in text it is a few in a hundred.
"""

import logging
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ritornel.errors import InputError
from ritornel.models.ngram import counting_kernels as kernels
from ritornel.models.ngram.table import NEVER, NgramTable, Order, assemble

FIXED_DISCOUNTS = (0.5, 1.0, 1.5)


def _count(ids: np.ndarray, offsets: np.ndarray, rows: int, order: int) -> list[Order]:
    """The n-grams, with each one's suffix in the order below for its symbol, and its count for its probability."""
    text = np.insert(np.minimum(ids, rows - 1).astype(np.int32, copy=False), offsets[:-1], 0)
    # Sorting begins with the n-gram of no symbols, which stands after each predicted one.
    places = np.delete(np.arange(1, len(text) + 1, dtype=np.int32), offsets[:-1] + np.arange(len(offsets) - 1))
    places[:1] = ~places[:1]
    orders: list[Order] = []
    first, below = 0, np.zeros(0)
    while len(orders) < order and (len(places) or not orders):
        starts = np.zeros((2, rows + 1), np.int32)
        starts[:, 1:] = kernels.tally(text, places, rows).cumsum(axis=1)
        suffix, count = np.empty(starts[0, -1], np.int32), np.zeros(starts[0, -1], np.int32)
        dealt = np.empty(len(places) if len(orders) + 1 < order else 0, np.int32)
        kernels.deal(text, places, first, starts, suffix, count, dealt)
        places, first_child = dealt, starts[0]
        if not orders:  # every row has a unigram, also if it was never seen
            suffix, count = np.arange(rows, dtype=np.int32), np.diff(starts[1])
        elif len(orders) == 1:
            suffix = orders[0].symbol[np.diff(below) > 0][suffix]
        else:
            first_child = kernels.link(orders[-1].first_child, orders[-1].symbol, below, suffix, starts[0])
        if orders:  # no n-gram reaches back past a start
            first, places = int(starts[0, 1]), places[starts[1, 1] :]
        below = starts[0]
        orders.append(Order(suffix, first_child, count.view(np.float32), np.zeros(0, np.float32)))
    return orders


def estimate_discounts(adjusted: np.ndarray) -> tuple[float, ...] | None:
    """D_k = k - (k + 1) Y n_(k+1) / n_k with Y = n_1 / (n_1 + 2 n_2), or None where that gives no usable values."""
    n = [int(np.count_nonzero(adjusted == count)) for count in range(5)]
    if not all(n[1:]):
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


def _pruned(table: NgramTable) -> NgramTable:
    """Without the n-grams whose probability is NaN."""
    orders, first_child = [], np.zeros(0, np.int32)
    for start, stop in pairwise(table.bounds()):
        kept = ~np.isnan(table.log_prob[start:stop])
        numbers = np.cumsum(np.append(False, kept), dtype=np.int32)
        backoff = table.backoff[start:stop]
        own = table.symbol[start:stop][kept], numbers[first_child], table.log_prob[start:stop][kept]
        orders.append(Order(*own, backoff[kept[: len(backoff)]]))
        if len(backoff):
            first_child = table.first_child[start : stop + 1][np.append(kept, True)] - stop
    return assemble(orders)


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
    # Counts become probabilities where they stand, so that estimating takes little more memory than the model.
    table = assemble(_count(ids, offsets, symbols + 1, order))
    suffix, count, rows = table.symbol, table.log_prob.view(np.int32), table.rows
    base = _base_distribution(count[:rows], closed, has_end).astype(np.float32)
    parents = suffix[:rows].copy(), np.array([0, rows], np.int32), base, np.empty(1, np.float32)
    bounds, fixed = [*table.bounds(), len(count)], []
    for k, (start, stop) in enumerate(pairwise(bounds[:-1])):
        own, longer = (suffix[start:stop], count[start:stop]), suffix[stop : bounds[k + 2]]
        adjusted = kernels.adjust(own[1], longer) if len(longer) else own[1]
        discounts = estimate_discounts(adjusted)
        if discounts is None:
            fixed.append(k + 1)
        kernels.interpolate(parents, own, adjusted, np.array([0, *(discounts or FIXED_DISCOUNTS)]), thresholds[k] or -1)
        parents = own[0], table.first_child[start : stop + 1], table.log_prob[start:stop], table.backoff[start:stop]
    with np.errstate(divide="ignore"):
        for values in table.log_prob, table.backoff:
            np.maximum(np.log(values, out=values), NEVER, out=values)
    if fixed:
        logging.getLogger("ritornel").warning(
            "The counts of order %s are too few or too regular to estimate discounts from; "
            "using the fixed discounts 0.5, 1 and 1.5 there.",
            ", ".join(map(str, fixed)),
        )
    return _pruned(table) if any(thresholds) else table
