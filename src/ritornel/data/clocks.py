"""Local times may fall in a log that is in order: where the clocks go back, and on a 12-hour dial after noon."""

import functools
from collections.abc import Callable
from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from ritornel.data.row_order import RowOrder

# Given the moments and the rows before and after each step: the steps that may go forward, though their times fall.
Excuse = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

_HOUR = np.timedelta64(1, "h")
_NIGHT = (23, 0, 1, 2, 3)  # the hours that one zone or another repeats
_LAST_SMALL_HOUR = 6
_ROWS_PER_LATE_ONE = 20  # a log with more falls than that which nothing excuses is shuffled


def excused_fall(local: np.ndarray, order: RowOrder, excuse: Excuse) -> int | None:
    """A row that a sort would move though the log may be in order, from the top or from the bottom."""
    if order.is_kept_by(local.astype(np.int64)):
        return None
    above, below = order.pairs
    for before, after in (above, below), (below[::-1], above[::-1]):
        falls = local[after] < local[before]
        excused = falls & excuse(local, before, after)
        if excused.any() and _ROWS_PER_LATE_ONE * (falls & ~excused).sum() <= len(falls):
            return int(np.maximum(before, after)[excused].min())
    return None


def at_night(local: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Falls within an hour that is repeated on some dates."""
    fall = local[before] - local[after]
    return (fall > 0 * _HOUR) & (fall < _HOUR) & np.isin(_hours(local[after]), _NIGHT)


def clocks_going_back(local: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Falls within an hour that some zone repeated on that date."""
    possible = at_night(local, before, after)
    if _ROWS_PER_LATE_ONE * ((local[after] < local[before]) & ~possible).sum() > len(possible):
        return possible  # the log is shuffled whatever the zones say, and they are slow to ask
    minutes = local.astype("M8[m]")
    for step in np.flatnonzero(possible):
        earlier, later = minutes[before[step]].item(), minutes[after[step]].item()
        possible[step] = any(_is_repeated(earlier, zone) and _is_repeated(later, zone) for zone in _zones())
    return possible


def may_be_of_dial(local: np.ndarray) -> bool:
    """Whether the hours run from 1 to 12, and some are small hours that would better be the afternoon's."""
    hours = _hours(local)
    return bool(1 <= hours.min() <= _LAST_SMALL_HOUR < hours.max() <= 12)


def passing_noon(local: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The steps within a case's day, if a 12-hour dial comes round at most once in that day."""
    days = local.astype("M8[D]")
    on_dial = (local - days) % (12 * _HOUR)
    same_day = days[before] == days[after]
    goes_on = same_day & (before == np.roll(after, 1)) & np.roll(same_day, 1)
    case_days = np.cumsum(~goes_on)
    turns = np.bincount(case_days, same_day & (on_dial[after] < on_dial[before]))
    return same_day & (turns[case_days] <= 1)


def _hours(local: np.ndarray) -> np.ndarray:
    return (local - local.astype("M8[D]")) // _HOUR


@functools.cache
def _zones() -> list[ZoneInfo]:
    return [ZoneInfo(name) for name in available_timezones()]


def _is_repeated(moment: datetime, zone: ZoneInfo) -> bool:
    first = moment.replace(tzinfo=zone)
    return first.timestamp() < first.replace(fold=1).timestamp()
