"""Counting n-grams by a radix sort, and interpolating them. The reference is the definition on dictionaries, in tests.

An n-gram is a symbol in front of a shorter one, its suffix. So if the occurrences of the shorter ones are in order,
dealing them out by the symbol before each puts the longer ones in order, in linear time and with no keys to hold.
`places` lists where each occurrence begins in the text; the first of each n-gram is marked by being written ~place.
"""

import numpy as np

from ritornel.jit.compile import kernel

Array = np.ndarray


@kernel
def tally(text: Array, places: Array, rows: int) -> Array:
    """[2, rows]: how many different n-grams each symbol stands before, and how often in all."""
    seen, gram = np.zeros((rows, 3), np.int32), 0
    for place in places:
        gram += place < 0
        before = np.uint32(text[np.uint32(max(place, ~place) - 1)])
        seen[before, 0] += seen[before, 2] != gram
        seen[before, 1] += 1
        seen[before, 2] = gram
    return seen.T[:2]


@kernel
def deal(text: Array, places: Array, first: int, starts: Array, suffix: Array, count: Array, dealt: Array) -> None:
    """Fill in the longer n-grams' `suffix` and `count`, and their places in `dealt` unless that is empty.

    `starts` are the running sums of `tally`, from 0. The n-grams of `places` are numbered from `first`.
    """
    cursors, gram = np.full((starts.shape[1], 3), -1, np.int32), first - 1
    for row in range(len(cursors)):
        cursors[row, 0], cursors[row, 1] = starts[0, row] - 1, starts[1, row]
    for marked in places:
        gram += marked < 0
        place = max(marked, ~marked) - 1
        before = np.uint32(text[np.uint32(place)])
        new = cursors[before, 2] != gram
        longer, at = np.uint32(cursors[before, 0] + new), np.uint32(cursors[before, 1])
        cursors[before, 0], cursors[before, 1], cursors[before, 2] = longer, at + 1, gram
        suffix[longer] = gram
        count[longer] += 1
        if len(dealt):
            dealt[at] = ~place if new else place


@kernel
def link(first_child: Array, suffix: Array, starts: Array, longer_suffix: Array, longer_starts: Array) -> Array:
    """Where each n-gram's children begin among the longer ones. `first_child` says the same of the order below.

    A child has its parent's first symbol, whose n-grams begin at `starts`, and its suffix is a child of the parent's.
    """
    linked = np.full(len(suffix) + 1, len(longer_suffix), np.int32)
    for row in range(len(starts) - 1):
        child = longer_starts[row]
        for parent in range(starts[row], starts[row + 1]):
            linked[parent] = first_child[suffix[parent] + 1]  # these fetches can overlap, in a loop of their own
        for parent in range(starts[row], starts[row + 1]):
            stop, linked[parent] = linked[parent], child
            while child < longer_starts[row + 1] and longer_suffix[child] < stop:
                child += 1
    return linked


@kernel
def adjust(count: Array, longer_suffix: Array) -> Array:
    """How many different symbols stand before each n-gram; or its count, if it is a start and none does."""
    adjusted = np.zeros_like(count)
    for gram in longer_suffix:
        adjusted[np.uint32(gram)] += 1
    for gram in range(len(count)):
        adjusted[gram] = adjusted[gram] or count[gram]
    return adjusted


@kernel
def interpolate(
    parents: tuple[Array, ...], own: tuple[Array, Array], adjusted: Array, discounts: Array, threshold: int
) -> None:
    """Turn one order's `own` suffixes and counts into symbols and probabilities, in place; NaN where one is pruned.

    `parents` is the part of the table for the order below, with probabilities for their logarithms. It gets its gammas.
    """
    (lower_symbol, first_child, lower, gamma), (suffix, count) = parents, own
    probability, first = count.view(np.float32), first_child[0]
    for parent in range(len(gamma)):
        grams = range(np.uint32(first_child[parent] - first), np.uint32(first_child[parent + 1] - first))
        total = held = 0.0
        for gram in grams:
            total += adjusted[gram]
            held += (count[gram] > threshold) * (adjusted[gram] - discounts[min(adjusted[gram], 3)])
        gamma[parent] = freed = 1 - held / max(total, 1)
        for gram in grams:
            share, shorter = adjusted[gram] - discounts[min(adjusted[gram], 3)], np.uint32(suffix[gram])
            probability[gram] = share / max(total, 1) + freed * lower[shorter] if count[gram] > threshold else np.nan
            suffix[gram] = lower_symbol[shorter]
