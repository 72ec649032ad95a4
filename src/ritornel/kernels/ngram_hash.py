"""An n-gram table as a hash table, for scoring much text at once. The reference is `ngram.walk`.

A walk searches, and waits for each fetch from memory before it knows the next. Here an n-gram is one fetch, and
positions go an order at a time, so that many fetches are under way at once.

`entries` is [slots, 4] uint32, with the context, the symbol, and the bits of the log probability and back-off weight.
A context is 1 plus a unigram's row, or 1 plus the number of rows plus a slot; 0 marks a free slot.
"""

from typing import Any

import numpy as np

from ritornel.kernels.arithmetic import Array
from ritornel.kernels.compile import inline, kernel

_AT_ONCE = 512  # positions


@inline
def _first_slot(context: Any, symbol: Any, slots: int) -> Any:
    code = (np.uint64(context) << np.uint64(32) | np.uint64(symbol)) * np.uint64(0x9E3779B97F4A7C15)
    code = (code ^ code >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return np.uint32((code >> np.uint64(32)) * np.uint64(slots) >> np.uint64(32))


@kernel
def fill(symbol: Array, first_child: Array, log_prob: Array, backoff: Array, entries: Array) -> None:
    """`entries` arrives as zeros, with room to spare."""
    rows, weights = first_child[0], entries.view(np.float32)
    contexts = np.arange(1, len(backoff) + 1).astype(np.uint32)
    for parent in range(len(backoff)):
        for node in range(first_child[parent], first_child[parent + 1]):
            slot = _first_slot(contexts[parent], symbol[node], len(entries))
            while entries[slot, 0]:
                slot = np.uint32(slot + 1 if slot + 1 < len(entries) else 0)
            entries[slot, 0], entries[slot, 1], weights[slot, 2] = contexts[parent], symbol[node], log_prob[node]
            if node < len(backoff):
                contexts[node], weights[slot, 3] = 1 + rows + slot, backoff[node]


@kernel
def sentences(entries: Array, log_prob: Array, backoff: Array, order: int, rows: Array) -> Array:
    """Scores for whole sentences end to end in `rows` [n]. `log_prob` and `backoff` are those of the unigrams."""
    scores, weights = np.empty(len(rows), np.float32), entries.view(np.float32)
    places, contexts, slots, held = np.empty((4, _AT_ONCE + order), np.uint32)
    owed = np.empty(_AT_ONCE + order, np.float32)
    for start in range(0, len(rows), _AT_ONCE):
        # The positions just before a stretch supply its contexts; their scores are already final, and are put back.
        first, stop = max(0, start - order), min(len(rows), start + _AT_ONCE)
        final, count = scores[first:start].copy(), stop - first
        for i in range(count):
            previous = rows[first + i - 1] if first + i else 0
            places[i], contexts[i], owed[i] = first + i, 1 + previous, backoff[previous]
            scores[first + i] = log_prob[rows[first + i]]
        for _ in range(order - 1):
            for i in range(count):
                slots[i] = _first_slot(contexts[i], rows[places[i]], len(entries))
            for i in range(count):
                held[i] = entries[slots[i], 0]
            asked, count = count, 0
            for i in range(asked):
                place, slot, context, wanted = places[i], slots[i], held[i], rows[places[i]]
                while context and (context != contexts[i] or entries[slot, 1] != wanted):
                    slot = np.uint32(slot + 1 if slot + 1 < len(entries) else 0)
                    context = entries[slot, 0]
                scores[place] = weights[slot, 2] if context else scores[place] + owed[i]
                if context and wanted and place + 1 < stop:
                    at, count = np.uint32(count), count + 1
                    places[at], contexts[at], owed[at] = place + 1, 1 + len(log_prob) + slot, weights[slot, 3]
        for i in range(len(final)):
            scores[first + i] = final[i]
    return scores
