"""Finding the symbols that act as brackets."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np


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


def nesting_depths(ids: np.ndarray, opening: int, closing: int) -> np.ndarray:
    """How many brackets are open before each symbol, and after the last."""
    changes = np.zeros(len(ids) + 1, np.int8)
    changes[1:][ids == opening] = 1
    changes[1:][ids == closing] = -1
    return np.cumsum(changes)
