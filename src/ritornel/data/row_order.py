"""What the order in which a log's rows stand says about their times."""

from functools import cached_property

import numpy as np

_FALLS_PER_RISE = 4  # a log is newest first even if a few of its rows were entered late
_SHORT_STEP = 0.25  # of a day or a year; read forward, the step would be three times as long


class RowOrder:
    """Each case's rows, one after another: in the file's order, or in that of `ranks`."""

    def __init__(self, cases: np.ndarray, ranks: np.ndarray | None = None) -> None:
        self._cases = cases
        self._ranks = ranks

    @cached_property
    def rows(self) -> np.ndarray:
        if self._ranks is None:
            return np.argsort(self._cases, kind="stable")
        return np.lexsort([self._ranks, self._cases])

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows that another of their case follows, and those others."""
        same_case = np.diff(self._cases[self.rows]) == 0
        return self.rows[:-1][same_case], self.rows[1:][same_case]

    def steps(self, keys: np.ndarray) -> np.ndarray:
        above, below = self.pairs
        return keys[below] - keys[above]

    def is_kept_by(self, keys: np.ndarray) -> bool:
        return bool((self.steps(keys) >= 0).all())

    def first_fall(self, keys: np.ndarray) -> int:
        """The first row whose key is less than the one above it in its case."""
        return int(self.pairs[1][self.steps(keys) < 0].min())

    def is_newest_first(self, keys: np.ndarray) -> bool:
        steps = self.steps(keys)
        if not steps.any():  # no case has two times, so only the cases' own order can tell
            across = np.diff(keys)
            return bool((across <= 0).all() and (across < 0).sum() >= _FALLS_PER_RISE)
        return bool((steps < 0).sum() > _FALLS_PER_RISE * (steps > 0).sum())

    def sorted_by(self, keys: np.ndarray) -> np.ndarray:
        """The rows by case and key. Ties keep their order, which in a log that is newest first is from the bottom."""
        if self.is_kept_by(keys) and self.steps(keys).any():
            return self.rows
        places = np.arange(len(keys))
        return np.lexsort([-places if self.is_newest_first(keys) else places, keys, self._cases])

    def turns(self, keys: np.ndarray, period: float, is_sure: bool) -> np.ndarray | None:
        """How often a clock or a calendar has come round before each row, or None unless that puts all in order.

        It has come round where a key falls by over half the period. A log is read from the bottom only if it goes
        back by short steps alone, and by several unless the caller `is_sure`.
        """
        steps = self.steps(keys)
        falls = steps < 0
        backward = -steps % period
        is_enough = is_sure or np.count_nonzero(backward) >= _FALLS_PER_RISE
        turned = np.zeros(len(keys), np.int64)
        if (steps[falls] < -period / 2).all():
            turned[self.pairs[1][falls]] = 1
        elif is_enough and (backward < _SHORT_STEP * period).all():
            turned[self.pairs[1][steps > 0]] = -1
        else:
            return None
        so_far = turned[self.rows].cumsum()
        cases = self._cases[self.rows]
        turned[self.rows] = so_far - so_far[np.searchsorted(cases, cases)]
        return turned
