"""Whether a law leaves anything for a memory to explain.

If it does not, the lines are a *free walk* through its states: wherever there is a choice, the outcome depends on the
state alone. A counter or a stack that the law lacks would tie choices in one part of a line to those in another.
"""

import math
from typing import NamedTuple

import numpy as np

_LINES_A_FREEDOM = 3  # that the test needs for each free choice, or it would find ties in any data
_TIED = 0.55  # the share of the least variance of a free walk, under which a sum of choices is not free
_EXPECTED = 6  # times; an outcome that was expected this often after an earlier choice ...
_MISSED = 0.1  # ... and came in no more than this share of them is forbidden there


class Walk(NamedTuple):
    """The steps of some lines that keep a law, end to end."""

    states: np.ndarray
    outcomes: np.ndarray
    lines: np.ndarray


def is_free(walk: Walk) -> bool:
    """False also where the lines are too few to tell."""
    (states, _), cells, times = np.unique(np.stack(walk[:2]), axis=1, return_inverse=True, return_counts=True)
    lines = np.unique(walk.lines, return_inverse=True)[1]
    freedoms = len(states) - len(np.unique(states))
    if _LINES_A_FREEDOM * freedoms > lines.max():
        return False
    _, states, choices = np.unique(states, return_inverse=True, return_counts=True)
    # [cells, cells]: where the one came, the chance that the other would have.
    chances = (states[:, None] == states) * times / np.bincount(states, times)[states]
    if _has_tied_sums(cells, lines, chances, freedoms):
        return False
    is_choice = (choices[states] > 1)[cells]
    return not _has_tied_neighbours(cells[is_choice], lines[is_choice], chances)


def _has_tied_sums(cells: np.ndarray, lines: np.ndarray, chances: np.ndarray, freedoms: int) -> bool:
    """Whether some weighted sum of a line's choices varies far less than independent choices would let it."""
    if freedoms < 2:
        return False
    counts = np.zeros((lines.max() + 1, len(chances)))
    np.add.at(counts, (lines, cells), 1)
    surprises = counts - counts @ chances  # what came, less what was expected
    means = counts.mean(0)
    variances, axes = np.linalg.eigh(np.diag(means) - means[:, None] * chances)  # those of multinomial draws
    standardised = surprises @ axes[:, -freedoms:] / np.sqrt(variances[-freedoms:])
    # People choose how long their lines are. So lines are compared at equal lengths, and one sum is left no variance.
    lengths = np.column_stack([np.ones(len(counts)), counts.sum(1)])
    standardised -= lengths @ np.linalg.lstsq(lengths, standardised)[0]
    least = np.linalg.eigvalsh(standardised.T @ standardised / len(counts))[1]
    least_if_free = (1 - math.sqrt(freedoms / len(counts))) ** 2  # after Marchenko and Pastur
    return bool(least < _TIED * least_if_free)


def _has_tied_neighbours(cells: np.ndarray, lines: np.ndarray, chances: np.ndarray) -> bool:
    """Whether a choice rules out an outcome of the next one."""
    in_one_line = lines[1:] == lines[:-1]
    pairs = np.zeros(chances.shape)
    np.add.at(pairs, (cells[:-1][in_one_line], cells[1:][in_one_line]), 1)
    expected = pairs @ chances
    return bool(((expected >= _EXPECTED) & (pairs <= _MISSED * expected)).any())
