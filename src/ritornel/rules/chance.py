"""What data would look like by chance: symbols drawn independently, in lines whose lengths keep to a range.

A law is measured against this. So it earns nothing for knowing how common each symbol is, or how long lines are.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ritornel.data.vocabulary import END

# Where a line stands in the range of lengths.
TOO_SHORT, MAY_END, LONGEST = range(3)
STAGES = 3

_SIGNIFICANCE = 0.05  # for all the counts of one test together
_HARDLY_ANY = 0.15  # of the lines: no more than may be damaged


def any_in_excess(found: np.ndarray, expected: np.ndarray) -> bool:
    """Whether any of these counts is higher than chance explains, by Chernoff's bound for Poisson's distribution."""
    least_surprise = math.log(max(found.size, 1) / _SIGNIFICANCE)
    is_higher = found > expected
    found = found[is_higher]
    expected = expected[is_higher]
    return bool((found * np.log(found / expected) - found + expected > least_surprise).any())


def positions(ids: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Of each symbol in its line, from 0."""
    is_first = np.zeros(len(ids) + 1, bool)
    is_first[offsets] = True
    is_first[np.flatnonzero(ids == END) + 1] = True
    places = np.arange(len(ids))
    return places - np.maximum.accumulate(np.where(is_first[:-1], places, 0))


@dataclass(frozen=True)
class Chance:
    stages: np.ndarray  # of each position
    # [STAGES, symbols + 1]: the probability of each symbol, and last that of any other.
    probabilities: np.ndarray

    @classmethod
    def of(cls, columns: np.ndarray, in_line: np.ndarray, width: int, shortest: int | None = None) -> Self:
        """For symbols numbered below `width`, with END as 0, and their `positions`. `shortest` overrides the data's."""
        lengths = in_line[columns == END]
        stages = np.full(len(columns), TOO_SHORT)
        if len(lengths):
            stages[in_line >= (lengths.min() if shortest is None else shortest)] = MAY_END
            stages[(in_line == lengths.max()) & (columns == END)] = LONGEST
        frequencies = np.bincount(columns[columns != END], minlength=width + 1).astype(float)
        # It takes two symbols to say anything, so it is no accident if hardly a line has a second.
        line_numbers = np.cumsum(in_line == 0)
        with_a_second = np.unique(line_numbers[(columns != END) & (columns != frequencies.argmax())])
        if len(with_a_second) <= _HARDLY_ANY * line_numbers.max(initial=0):
            frequencies[-1] = 1
            frequencies = np.sign(frequencies)
        frequencies /= frequencies.sum()
        free = columns[stages == MAY_END]
        ending = np.count_nonzero(free == END) / max(len(free), 1)
        probabilities = np.outer([1, 1 - ending, 0], frequencies)
        probabilities[:, END] = 0, ending, 1
        return cls(stages, probabilities)

    @classmethod
    def even(cls, positions: int, width: int) -> Self:
        """Each of `width` symbols, the end among them, is as likely anywhere."""
        probabilities = np.full((STAGES, width + 1), 1 / width)
        probabilities[:, -1] = 0
        return cls(np.full(positions, MAY_END), probabilities)
