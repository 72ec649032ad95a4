"""Primitives on times of day, which are seconds since midnight, and on durations, which are seconds too.

The regular expressions have no look-arounds, so that the same ones serve in exported SQL.
"""

import re
from collections.abc import Callable

from ritornel.rules.programs.primitives.dates import NUMBER_END, NUMBER_START, written

MINUTE = 60
HOUR = 3600
DAY = 86_400

_TWO_DIGITS = "([0-9]{1,2})"
#: Hours, minutes, seconds and the half of the day; or, as in 9pm and 9.30pm, no colon and always the half.
TIME = re.compile(
    f"{NUMBER_START}(?:{_TWO_DIGITS}[:h]{_TWO_DIGITS}(?::{_TWO_DIGITS}(?:[.][0-9]+)?)?"
    f"(?:[ \xa0\u202f]?([ap])(?:[.]?m(?:$|[^a-z])|$|[-,;)])|{NUMBER_END})"
    f"|{_TWO_DIGITS}(?:[.]?([0-5][0-9]))?[ \xa0\u202f]?([ap])[.]?m(?:$|[^a-z]))"
)
#: Digits without a colon, alone or after those of a date.
BARE_TIME = re.compile(
    "^(?:[^0-9]*[12][0-9]{3}[-./]?[0-9]{2}[-./]?[0-9]{2}[t _-]?)?([0-9]{1,2})[-.]?([0-9]{2})(?:[-.]?([0-9]{2})|[.]0)?"
    " *(?:z|h|hrs|hours|uhr|[.][a-z]+)? *$"
)
STOPWATCH = re.compile(f"{NUMBER_START}([0-9]{{1,6}}):([0-5][0-9])(?::([0-5][0-9]))?{NUMBER_END}")
#: For each unit of a duration in words, how many there are. A number with decimals is not matched.
UNITS = {
    seconds: re.compile(f"(?:^|[^0-9.,])([0-9]{{1,9}}) ?(?:{names})(?:$|[^a-z])")
    for seconds, names in {
        DAY: "dt?|days?",
        HOUR: "h|hrs?|hours?",
        MINUTE: "m|mins?|minutes?",
        1: "s|secs?|seconds?",
    }.items()
}
FRACTION = re.compile("[0-9][.,][0-9]")

#: Minutes ahead of UTC: the zones of RFC 5322, and others whose short name is not shared.
ZONES = {"z": 0, "utc": 0, "gmt": 0, "est": -300, "edt": -240, "cst": -360, "cdt": -300, "mst": -420, "mdt": -360} | {
    "pst": -480,
    "pdt": -420,
    "wet": 0,
    "west": 60,
    "cet": 60,
    "cest": 120,
    "eet": 120,
    "eest": 180,
    "jst": 540,
    "aest": 600,
    "aedt": 660,
}
_AFTER_A_TIME = "(?::[0-9]{2}(?:[.][0-9]+)?(?: ?[ap]m)?|[0-9] ?[ap]m) ?"
OFFSET = re.compile(f"{_AFTER_A_TIME}(?:utc|gmt)?([-+])([0-9]{{1,2}}):?([0-9]{{2}})?{NUMBER_END}")
ZONE = re.compile(f"{_AFTER_A_TIME}({'|'.join(ZONES)})(?:$|[^a-z])")

#: What the letters in a time's pattern stand for. H is the hour of 24, and h that of 12. As in a spreadsheet, a field
#: in brackets does not start again from zero.
TIME_FIELDS: dict[str, Callable[[int], str]] = {
    "[d]": lambda time: str(time // DAY),
    "[hh]": lambda time: f"{time // HOUR:02}",
    "[h]": lambda time: str(time // HOUR),
    "[mm]": lambda time: f"{time // MINUTE:02}",
    "[m]": lambda time: str(time // MINUTE),
    "HH": lambda time: f"{time // HOUR % 24:02}",
    "H": lambda time: str(time // HOUR % 24),
    "hh": lambda time: f"{time // HOUR % 12 or 12:02}",
    "h": lambda time: str(time // HOUR % 12 or 12),
    "mm": lambda time: f"{time // MINUTE % 60:02}",
    "m": lambda time: str(time // MINUTE % 60),
    "ss": lambda time: f"{time % 60:02}",
    "s": lambda time: str(time % 60),
    "AM": lambda time: "AM" if time % DAY < 12 * HOUR else "PM",
    "A.M.": lambda time: "A.M." if time % DAY < 12 * HOUR else "P.M.",
    "A/P": lambda time: "A" if time % DAY < 12 * HOUR else "P",
}


def read_time(text: str) -> int | None:
    """The first time of day in the text, as seconds since midnight."""
    found = TIME.search(text.lower())
    if not found:
        return None
    hours = int(found[1] or found[5])
    minutes = int(found[2] or found[6] or 0)
    seconds = int(found[3] or 0)
    half = found[4] or found[7]
    if hours > (12 if half else 23) or minutes > 59 or seconds > 59:
        return None
    if half:
        hours = hours % 12 + (12 if half == "p" else 0)
    return hours * HOUR + minutes * MINUTE + seconds


def read_bare_time(text: str) -> int | None:
    """Such as 930, 17.45, 174502 or 20210304T174502Z."""
    found = BARE_TIME.search(text.lower())
    return read_time(":".join(found.groups("0"))) if found else None


def read_duration(text: str, unit: str) -> int | None:
    """Such as 36:15:00, "1d 12h" or PT90M, in seconds. `unit` says whether 36:15 begins with "hours" or "minutes"."""
    text = text.lower()
    counts = {seconds: pattern.search(text) for seconds, pattern in UNITS.items()}
    in_words = [seconds * int(count[1]) for seconds, count in counts.items() if count]
    found = STOPWATCH.search(text)
    if not found:
        return sum(in_words) if in_words and not FRACTION.search(text) else None
    days = counts[DAY]
    total = int(found[1]) * MINUTE + int(found[2])
    if found[3] or unit == "hours":
        total = total * MINUTE + int(found[3] or 0)
    return total + (DAY * int(days[1]) if days else 0)


def read_offset(text: str) -> int | None:
    """The minutes by which the zone that follows a time is ahead of UTC."""
    text = text.lower()
    offset = OFFSET.search(text)
    if offset:
        minutes = 60 * int(offset[2]) + int(offset[3] or 0)
        return -minutes if offset[1] == "-" else minutes
    zone = ZONE.search(text)
    return ZONES[zone[1]] if zone else None


def write_time(time: int, pattern: str) -> str | None:
    return None if time < 0 and "[" in pattern else written(time, pattern, TIME_FIELDS)


def add_minutes(time: int, minutes: int) -> int:
    return time + minutes * MINUTE


def round_time(time: int, way: str, minutes: int) -> int:
    return round_seconds(time, way, minutes * MINUTE)


def round_seconds(time: int, way: str, step: int) -> int:
    head_start = {"down": 0, "off": step // 2, "up": step - 1}[way]
    return (time + head_start) // step * step


def time_between(first: int, second: int) -> int:
    """Past midnight, if the second is the earlier."""
    return (second - first) % DAY
