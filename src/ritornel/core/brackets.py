"""Finding the symbols that act as brackets."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, permutations

import numpy as np

CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}  # of the marks that are each other's mirror images

_MOST_OPENINGS = 4  # that share one closing symbol
_STRAY = 0.03  # the share of closing symbols by which a set may fail to balance
_MOST_RIVALS = 14  # among which those are sought


def bracket_pairs(
    ids: np.ndarray, offsets: np.ndarray, candidates: Sequence[int], least_depth: int = 2
) -> list[tuple[int, int]]:
    """The (opening, closing) pairs of symbols that balance in every sequence.

    Args:
        ids: The sequences, end to end.
        offsets: Sequence i is `ids[offsets[i]:offsets[i + 1]]`. It may be empty.
        candidates: The symbols to try. Each joins one pair at most, and earlier ones choose first.
        least_depth: How deep a pair must nest somewhere. With 1, a pair that only ever alternates counts too.
    """
    counts = np.bincount(ids, minlength=max(candidates, default=0) + 1)
    pairs: list[tuple[int, int]] = []
    paired: set[int] = set()
    for opening, closing in permutations(candidates, 2):
        if counts[opening] != counts[closing] or opening in paired or closing in paired:
            continue
        depths = nesting_depths(ids, opening, closing)
        balanced = depths.min() == 0 and not depths[offsets].any()
        if balanced and depths.max() >= least_depth:
            pairs.append((opening, closing))
            paired.update((opening, closing))
    return pairs


def opening_sets(ids: np.ndarray, offsets: np.ndarray, closing: int, candidates: Iterable[int]) -> Iterator[list[int]]:
    """Each set of `candidates` that `closing` balances in nearly every sequence, as `end` may both `if` and `while`."""
    counts = np.bincount(ids)
    stray = int(_STRAY * counts[closing])
    rivals = []
    for symbol in sorted(candidates, key=lambda symbol: -counts[symbol]):
        if symbol != closing and counts[symbol] <= counts[closing] + stray:
            left_open = np.diff(nesting_depths(ids, symbol, closing)[offsets])
            if np.count_nonzero(left_open > 0) <= stray:
                rivals.append(symbol)
    for size in range(1, _MOST_OPENINGS + 1):
        for openings in map(list, combinations(rivals[:_MOST_RIVALS], size)):
            if abs(counts[openings].sum() - counts[closing]) <= stray and counts[openings].min() > stray:
                _, balanced = depths_within(ids, offsets, openings, closing)
                if np.count_nonzero(~balanced) <= stray:
                    yield openings


def depths_within(
    ids: np.ndarray, offsets: np.ndarray, opening: int | Sequence[int], closing: int
) -> tuple[np.ndarray, np.ndarray]:
    """How many brackets of its own sequence are open after each symbol, and whether each sequence balances.

    Throughout one that does not, none count as open.
    """
    depths = nesting_depths(ids, opening, closing)
    owners = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    within = depths[1:] - depths[offsets[owners]]
    balanced = np.diff(depths[offsets]) == 0
    balanced[owners[within < 0]] = False
    return np.where(balanced[owners], within, 0), balanced


def nesting_depths(ids: np.ndarray, opening: int | Sequence[int], closing: int) -> np.ndarray:
    """How many brackets are open before each symbol, and after the last."""
    changes = np.zeros(len(ids) + 1, np.int8)
    changes[1:][np.isin(ids, opening)] = 1
    changes[1:][ids == closing] = -1
    return np.cumsum(changes)
