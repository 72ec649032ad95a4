"""Look-ups in a back-off n-gram automaton; `ritornel.families.ngram.table` describes its arrays.

log P(w | node) = log_prob[child of node for w]                   if there is such a child
                = backoff[node] + log P(w | suffix[node])         otherwise
"""

from typing import Any

import numpy as np

from ritornel.kernels.arithmetic import Array
from ritornel.kernels.compile import inline, kernel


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
def distributions(table: tuple[Array, ...], nodes: Array, columns: Array, unigrams: Array, out: Array) -> None:
    """Fill `out` [n, width] with log P(row | node): the `unigrams` first, then ever longer contexts over them.

    `columns` [rows] says where each row goes, or is -1. `unigrams` are in the order of the columns.
    """
    symbol, first_child, suffix, log_prob, backoff = table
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
        for column in range(len(unigrams)):
            out[i, column] = paid + unigrams[column]
        for step in range(depth - 1, -1, -1):
            if chain[step] < len(backoff):
                for child in range(first_child[chain[step]], first_child[chain[step] + 1]):
                    if columns[symbol[child]] >= 0:
                        out[i, columns[symbol[child]]] = owed[step] + log_prob[child]


@kernel
def count_rivals(table: tuple[Array, ...], nodes: Array, offsets: Array, levels: Array, tie: float) -> Array:
    """How many rows have log P(row | node) + offsets[row] within `tie` of `levels` [n]; -1 if one is higher still.

    This tells whether a symbol is the likeliest without a whole distribution, and mostly after a few comparisons.
    """
    symbol, first_child, suffix, log_prob, backoff = table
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
                if paid + log_prob[child] < least:
                    continue
                score = paid + log_prob[child] + offsets[symbol[child]]
                # It counts only if no longer context has an entry of its own for this symbol.
                if score >= least and _find(symbol, first_child, suffix, backoff, nodes[i], symbol[child])[0] == child:
                    counts[i] = counts[i] + 1 if score <= levels[i] + tie else -1
                    if counts[i] < 0:
                        break
            if node < 0:
                break
            paid += backoff[node] if node < len(backoff) else 0.0
            node = suffix[node]
    return counts
