"""Look-ups in a back-off n-gram automaton; `ritornel.models.ngram_table` describes its arrays.

log P(w | node) = log_prob[child of node for w]                   if there is such a child
                = backoff[node] + log P(w | suffix[node])         otherwise
"""

from typing import Any

import numpy as np

from ritornel.kernels.arithmetic import Array
from ritornel.kernels.compile import inline, kernel

_AT_ONCE = 512  # positions


@inline
def _find(symbol: Array, first_child: Array, suffix: Array, backoff: Array, node: Any, wanted: Any) -> Any:
    """The longest n-gram made of a suffix of `node` and `wanted`, and the back-off weights paid to reach it."""
    paid = 0.0
    while node >= 0:
        if node < len(backoff):
            low = np.int64(first_child[node])
            size = first_child[node + 1] - low
            while size > 1:  # a binary search without a branch to mispredict
                half = size >> 1
                low += half * (symbol[np.uint64(low + half)] <= wanted)
                size -= half
            if size == 1 and symbol[low] == wanted:
                return low, paid
            paid += backoff[node]
        node = suffix[node]
    return np.int64(wanted), paid


@kernel
def walk(
    symbol: Array, first_child: Array, suffix: Array, log_prob: Array, backoff: Array, rows: Array, start: Array
) -> tuple[Array, Array]:
    """Feed `rows` [batch, time] from the nodes `start` [batch]; a negative row is padding and row 0 restarts.

    Returns the node before each step and after the last [batch, time + 1], and each row's log-probability.
    """
    batch, time = rows.shape
    nodes = np.empty((batch, time + 1), np.int64)
    scores = np.zeros((batch, time), np.float32)
    for b in range(batch):
        node = start[b]
        for t in range(time):
            nodes[b, t] = node
            if rows[b, t] >= 0:
                found, paid = _find(symbol, first_child, suffix, backoff, node, rows[b, t])
                scores[b, t] = paid + log_prob[found]
                node = found if rows[b, t] else 0
        nodes[b, time] = node
    return nodes, scores


@kernel
def sentences(
    symbol: Array, first_child: Array, _suffix: Array, log_prob: Array, backoff: Array, order: int, rows: Array
) -> Array:
    """The scores of `walk` for whole sentences end to end in `rows` [n], several times sooner.

    A walk waits for each fetch from memory before it knows the next. This goes an order at a time and halves all
    positions' searches in step, so that many fetches are under way at once.
    """
    scores = np.empty(len(rows), np.float32)
    places, nodes, lows, sizes, open_ = np.empty((5, _AT_ONCE + order), np.uint32)
    for start in range(0, len(rows), _AT_ONCE):
        # The positions just before a stretch supply its contexts; their scores are already final, and are put back.
        first, stop = max(0, start - order), min(len(rows), start + _AT_ONCE)
        final, count = scores[first:start].copy(), stop - first
        for i in range(count):
            places[i], nodes[i] = first + i, rows[first + i - 1] if first + i else 0
            scores[first + i] = log_prob[rows[first + i]]
        for _ in range(order - 1):
            waiting = 0
            for i in range(count):
                lows[i] = sizes[i] = 0
                if nodes[i] < len(backoff):
                    lows[i] = first_child[nodes[i]]
                    sizes[i] = first_child[np.uint32(nodes[i] + 1)] - lows[i]
                    scores[places[i]] += backoff[nodes[i]]
                open_[waiting] = i
                waiting += sizes[i] > 1
            while waiting:
                searches, waiting = waiting, 0
                for search in range(searches):
                    at = open_[search]
                    half = sizes[at] >> 1
                    lows[at] += half * (symbol[np.uint32(lows[at] + half)] <= rows[places[at]])
                    sizes[at] -= half
                    open_[waiting] = at
                    waiting += sizes[at] > 1
            searches, count = count, 0
            for i in range(searches):
                low = np.uint32(lows[i] * sizes[i])
                places[count], nodes[count] = places[i], low
                count += (sizes[i] == 1) & (symbol[low] == rows[places[i]])
            found, count = count, 0
            for i in range(found):
                place = places[i]
                scores[place] = log_prob[nodes[i]]
                places[count], nodes[count] = place + 1, nodes[i]
                count += (rows[place] != 0) & (place + 1 < stop)
        for i in range(len(final)):
            scores[first + i] = final[i]
    return scores


@kernel
def look_up(
    symbol: Array, first_child: Array, suffix: Array, log_prob: Array, backoff: Array, nodes: Array, rows: Array
) -> tuple[Array, Array]:
    """For pairs of `nodes` [n] and `rows` [n]: the n-gram that answers, and log P(row | node)."""
    answers = np.empty(len(nodes), np.int64)
    scores = np.empty(len(nodes), np.float32)
    for i in range(len(nodes)):
        found, paid = _find(symbol, first_child, suffix, backoff, nodes[i], rows[i])
        answers[i] = found
        scores[i] = paid + log_prob[found]
    return answers, scores


@kernel
def distributions(
    symbol: Array, first_child: Array, suffix: Array, log_prob: Array, backoff: Array, nodes: Array, out: Array
) -> None:
    """Fill `out` [n, rows] with log P(row | node): the unigrams first, then ever longer contexts over them."""
    for i in range(len(nodes)):
        depth, node = 0, nodes[i]
        while node >= 0:
            depth, node = depth + 1, suffix[node]
        chain, owed = np.empty(depth, np.int64), np.empty(depth, np.float32)
        node, paid = nodes[i], np.float32(0.0)
        for step in range(depth):
            chain[step], owed[step] = node, paid
            if node < len(backoff):
                paid += backoff[node]
            node = suffix[node]
        for row in range(out.shape[1]):
            out[i, row] = paid + log_prob[row]
        for step in range(depth - 1, -1, -1):
            if chain[step] < len(backoff):
                for child in range(first_child[chain[step]], first_child[chain[step] + 1]):
                    out[i, symbol[child]] = owed[step] + log_prob[child]


@kernel
def count_rivals(
    symbol: Array,
    first_child: Array,
    suffix: Array,
    log_prob: Array,
    backoff: Array,
    nodes: Array,
    offsets: Array,
    levels: Array,
    tie: float,
) -> Array:
    """How many rows have log P(row | node) + offsets[row] within `tie` of `levels` [n]; -1 if one is higher still.

    This tells whether a symbol is the likeliest without a whole distribution, and mostly after a few comparisons.
    """
    counts = np.zeros(len(nodes), np.int64)
    best_unigram = log_prob[: len(offsets)].max()
    for i in range(len(nodes)):
        node, paid, least = nodes[i], 0.0, levels[i] - tie
        while counts[i] >= 0:
            start = stop = 0
            if node < 0:
                stop = len(offsets) if paid + best_unigram >= least else 0
            elif node < len(backoff):
                start, stop = first_child[node], first_child[node + 1]
            for child in range(start, stop):
                if paid + log_prob[child] >= least:
                    score = paid + log_prob[child] + offsets[symbol[child]]
                    # It counts only if no longer context has an entry of its own for this symbol.
                    if (
                        score >= least
                        and _find(symbol, first_child, suffix, backoff, nodes[i], symbol[child])[0] == child
                    ):
                        counts[i] = counts[i] + 1 if score <= levels[i] + tie else -1
                        if counts[i] < 0:
                            break
            if node < 0:
                break
            paid += backoff[node] if node < len(backoff) else 0.0
            node = suffix[node]
    return counts
