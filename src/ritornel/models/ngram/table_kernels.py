"""Look-ups in a back-off n-gram trie; `ritornel.models.ngram.table` describes its arrays.

log P(w | h) = log_prob[child of h for w]                             if there is such a child
             = backoff[h] + log P(w | h without its first symbol)     otherwise

A context [depth] holds the nodes of the latest one, two, ... symbols, with -1 where there is none.
`look_up` follows the equation, and is the reference of the others.
"""

from bisect import bisect_left
from typing import Any

import numpy as np

from ritornel.jit.compile import in_place_of, inline, kernel
from ritornel.jit.intrinsics import intrinsic

Array = np.ndarray
Table = tuple[Array, Array, Array, Array]
_AT_ONCE = 256  # searches


@intrinsic()
def _prefetch(_context: Any, values: Any, _index: Any) -> Any:
    """Ask for `values[index]` without waiting for it. Any index is harmless."""
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        place = builder.gep(context.make_array(values)(context, builder, arguments[0]).data, [arguments[1]])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        call = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(call, [builder.bitcast(place, cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(values, types.intp), generate


@inline
def _find(symbol: Array, first_child: Array, backoff: Array, context: Array, wanted: Any) -> Any:
    """The longest n-gram made of the end of `context` and `wanted`, and the back-off weights paid to reach it."""
    paid = np.float64(0)
    for node in context[::-1]:
        if node >= 0:
            low = np.int64(first_child[node])
            size = first_child[node + 1] - low
            while size > 1:
                half = size >> 1
                low += half * (symbol[np.uint64(low + half)] <= wanted)
                size -= half
            if size == 1 and symbol[low] == wanted:
                return low, paid
            paid += backoff[node]
    return np.int64(wanted), paid


@kernel
def look_up(table: Table, contexts: Array, places: Array, rows: Array) -> Array:
    """log P(rows[i] | contexts[places[i]])."""
    symbol, first_child, log_prob, backoff = table
    scores = np.empty(len(rows), np.float32)
    for i in range(len(rows)):
        found, paid = _find(symbol, first_child, backoff, contexts[places[i]], rows[i])
        scores[i] = paid + log_prob[found]
    return scores


@kernel
def children(symbol: Array, first_child: Array, nodes: Array, wanted: Array) -> Array:
    """The child of each of `nodes` [n] for the symbol `wanted` [n]; -1 if it has none, or is -1 itself.

    A binary search waits for each fetch from memory before it knows the next. So many take their steps in turn.
    """
    found = np.empty(len(nodes), np.int32)
    lows, sizes, going = np.empty((3, _AT_ONCE), np.uint32)
    for start in range(0, len(nodes), _AT_ONCE):
        parents, symbols, count = nodes[start : start + _AT_ONCE], wanted[start : start + _AT_ONCE], 0
        for i in range(len(parents)):
            lows[i] = first_child[np.uint32(max(parents[i], 0))]
            # Children are in order of their symbols, so that of symbol s is among the first s + 1.
            sizes[i] = min(first_child[np.uint32(parents[i] + 1)] - lows[i], symbols[i] + 1)
        for i in range(len(parents)):
            _prefetch(symbol, np.int64(lows[i] + (sizes[i] >> 1)))
            going[np.uint32(count)], count = i, count + (sizes[i] > 1)
        while count:
            searches, count = going[:count], 0
            for one in searches:
                low, half = np.int64(lows[one]), np.int64(sizes[one] >> 1)
                # A mask from the sign: the compiler turns a comparison into a branch, which is wrong half the time.
                low += half & (np.int64(symbol[np.uint64(low + half)]) - symbols[one] - 1) >> 40
                lows[one], sizes[one] = low, sizes[one] - half
                _prefetch(symbol, low + (sizes[one] >> 1))
                going[np.uint32(count)], count = one, count + (sizes[one] > 1)
        for i in range(len(parents)):
            _prefetch(first_child, nodes[min(start + i + _AT_ONCE, len(nodes) - 1)])
            there = sizes[i] * (symbol[lows[i] * sizes[i]] == symbols[i])
            found[np.uint64(start + i)] = there * (lows[i] + 1) - 1
    return found


@in_place_of(children)
def children_one_by_one(symbol: Array, first_child: Array, nodes: Array, wanted: Array) -> Array:
    found = np.full(len(nodes), -1, np.int32)
    for i, (node, own) in enumerate(zip(nodes.tolist(), wanted.tolist(), strict=False)):
        if node >= 0:
            stop = first_child[node + 1]
            place = bisect_left(symbol, own, first_child[node], stop)
            if place < stop and symbol[place] == own:
                found[i] = place
    return found


@kernel
def walk(table: Table, rows: Array, start: Array) -> tuple[Array, Array]:
    """Feed `rows` [batch, time] from the contexts `start` [batch, depth], an order at a time. Row 0 restarts.

    Returns the context after each step [batch, time, depth], and each row's log-probability.
    """
    symbol, first_child, log_prob, backoff = table
    (batch, time), depth = rows.shape, start.shape[1]
    contexts, scores = np.empty((batch, time, depth), np.int32), np.empty(batch * time)
    contexts.ravel()[:] = -1
    inputs, after = rows.ravel(), contexts.reshape(-1, depth)
    # Each question is a node and the place of the row that follows it. Its answer is a node of the next round.
    places, nodes, wanted, missed = np.empty((4, batch * time + 1), np.int32)
    follows, count = np.ones(batch * time, np.int32), 0
    follows[time - 1 :: time] = 0
    for at in range(len(inputs)):
        scores[at] = log_prob[np.uint32(inputs[at])]
        if inputs[at] < len(backoff):
            after[at, 0] = nodes[np.uint32(count)] = inputs[at]
            places[np.uint32(count)], count = at + 1, count + follows[at]
    for k in range(depth):
        for b in range(batch):
            places[count], nodes[count], count = b * time, start[b, k], count + (start[b, k] >= 0)
        for i in range(count):
            wanted[i] = inputs[np.uint32(places[i])]
        found = children(symbol, first_child, nodes[:count], wanted[:count])
        asked, count = count, 0
        for i in range(asked):  # sorted apart without a branch, so that the fetches of each kind overlap
            hit, miss = np.uint32(count), np.uint32(i - count)
            missed[miss], nodes[miss] = places[i], nodes[i]
            places[hit], found[hit], count = places[i], found[i], count + (found[i] >= 0)
        for i in range(asked - count):
            scores[np.uint32(missed[i])] += backoff[np.uint32(nodes[i])]
        for i in range(count):
            scores[np.uint32(places[i])] = log_prob[np.uint32(found[i])]
        answered, count = count * (k + 1 < depth), 0
        for i in range(answered):
            place = np.uint32(places[i])
            if inputs[place]:
                after[place, k + 1] = nodes[np.uint32(count)] = found[i]
                places[np.uint32(count)], count = place + 1, count + follows[place]
    return contexts, scores.astype(np.float32).reshape(batch, time)


@kernel
def distributions(table: Table, contexts: Array, columns: Array, unigrams: Array, out: Array) -> None:
    """Fill `out` [n, width] with log P(row | context): the `unigrams` first, then ever longer contexts over them.

    `columns` [rows] says where each row goes, or is -1. `unigrams` are in the order of the columns.
    """
    symbol, first_child, log_prob, backoff = table
    for i in range(len(contexts)):
        owed = np.float64(0)
        for node in contexts[i]:
            owed += backoff[node] if node >= 0 else 0.0
        for column in range(len(unigrams)):
            out[i, column] = np.float32(owed) + unigrams[column]
        for node in contexts[i]:
            if node >= 0:
                owed -= backoff[node]
                for child in range(first_child[node], first_child[node + 1]):
                    if columns[symbol[child]] >= 0:
                        out[i, columns[symbol[child]]] = np.float32(owed) + log_prob[child]


@kernel
def count_rivals(table: Table, contexts: Array, offsets: Array, levels: Array, tie: float) -> Array:
    """How many rows have log P(row | context) + offsets[row] within `tie` of `levels` [n]; -1 if one is higher still.

    This tells whether a symbol is the likeliest without a whole distribution, and mostly after a few comparisons.
    """
    symbol, first_child, log_prob, backoff = table
    counts = np.zeros(len(contexts), np.int64)
    best_unigram = log_prob[: len(offsets)].max()
    for i in range(len(contexts)):
        context, paid, least = contexts[i], np.float64(0), levels[i] - tie
        for k in range(len(context) - 1, -2, -1):
            start = stop = 0
            if k < 0:
                stop = len(offsets) if paid + best_unigram >= least else 0
            elif context[k] >= 0:
                start, stop = first_child[context[k]], first_child[context[k] + 1]
            for child in range(start, stop):
                if paid + log_prob[child] < least:
                    continue
                score = paid + log_prob[child] + offsets[symbol[child]]
                # It counts only if no longer context has an entry of its own for this symbol.
                if score >= least and _find(symbol, first_child, backoff, context, symbol[child])[0] == child:
                    counts[i] = counts[i] + 1 if score <= levels[i] + tie else -1
                    if counts[i] < 0:
                        break
            if counts[i] < 0:
                break
            paid += backoff[context[k]] if k >= 0 and context[k] >= 0 else 0.0
    return counts
