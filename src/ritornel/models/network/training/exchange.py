"""Kneser and Ney's exchange algorithm, which moves each symbol to the class that best suits a class bigram model."""

import numpy as np

from ritornel.jit.arithmetic import Array
from ritornel.jit.compile import inline, kernel

Bigrams = tuple[Array, ...]  # the row starts, columns and counts of a sparse matrix, then those of its transpose


@inline
def _weight(count: int, table: Array) -> float:
    return table[count] if count < len(table) else count * np.log(count)


@kernel
def sweep(classes: Array, movable: Array, first: int, room: int, bigrams: Bigrams, pairs: Array, table: Array) -> None:
    """One pass that raises sum n log n over class `pairs`, less the same over their two margins.

    The symbols that come after and before each symbol are its rows of the two `bigrams`. Symbols move only
    to classes from `first` up, and only to those with fewer than `room` members. `table` holds n log n.
    """
    after_starts, after, after_counts, before_starts, before, before_counts = bigrams
    size = len(pairs)
    members, leading, trailing = np.bincount(classes, minlength=size), pairs.sum(1), pairs.sum(0)
    for symbol in movable:
        home = classes[symbol]
        if members[home] == 1:
            continue
        out, into = np.zeros(size, np.int64), np.zeros(size, np.int64)
        loops = leads = trails = 0
        for i in range(after_starts[symbol], after_starts[symbol + 1]):
            leads += after_counts[i]
            if after[i] == symbol:
                loops = after_counts[i]
            else:
                out[classes[after[i]]] += after_counts[i]
        for i in range(before_starts[symbol], before_starts[symbol + 1]):
            trails += before_counts[i]
            if before[i] != symbol:
                into[classes[before[i]]] += before_counts[i]
        gains = np.zeros(size)
        for sign in (-1, 1):  # take the symbol out, choose its home, put it back
            for other in range(size):
                pairs[home, other] += sign * out[other]
                pairs[other, home] += sign * into[other]
            pairs[home, home] += sign * loops
            leading[home] += sign * leads
            trailing[home] += sign * trails
            members[home] += sign
            classes[symbol] = home
            if sign > 0:
                break
            for other in range(size):
                if out[other] or into[other]:
                    for group in range(first, size):
                        if group != other:
                            ahead, behind = pairs[group, other], pairs[other, group]
                            gains[group] += _weight(ahead + out[other], table) - _weight(ahead, table)
                            gains[group] += _weight(behind + into[other], table) - _weight(behind, table)
            for group in range(first, size):
                inside = pairs[group, group]
                gains[group] += _weight(inside + out[group] + into[group] + loops, table) - _weight(inside, table)
                gains[group] -= _weight(leading[group] + leads, table) - _weight(leading[group], table)
                gains[group] -= _weight(trailing[group] + trails, table) - _weight(trailing[group], table)
            for group in range(first, size):
                if members[group] < room and gains[group] > gains[home] + 1e-6:
                    home = group
