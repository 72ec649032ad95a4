"""Primitives on dates, and on times of day, which are seconds since midnight.

The regular expressions have no look-arounds, so that the same ones serve in exported SQL.
"""

import calendar
import datetime
import functools
import re
from collections.abc import Callable
from typing import Any

# The calendar module's names follow the process's locale, and a stored program must not.
MONTHS = (
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTH_NUMBERS = {name[:3].lower(): number for number, name in enumerate(MONTHS, 1)}
CENTURY_PIVOT = 69  # as in POSIX, a year of two digits is from 1969 to 2068
MINUTE = 60
HOUR = 3600
DAY = 86_400

_START = "(?:^|[^0-9])"
_END = "(?:$|[^0-9])"
_MARK = "[^0-9a-z:]{1,3}"
_GAP = "[^0-9a-z]{0,3}(?:of |the |de )?"
_SHORT = "([0-9]{1,2})"
_DAY = "([0-9]{1,2})(?:st|nd|rd|th|er)?"
_YEAR = "([0-9]{4}|[0-9]{2})"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|tember|t|ober|ember)?"

#: The ways of writing a date, with the order of its year, month and day. None is for the order that the program gives.
DATE_LAYOUTS = (
    (re.compile(f"{_START}([0-9]{{4}}){_MARK}{_SHORT}{_MARK}{_SHORT}{_END}"), "ymd"),
    (re.compile(f"{_START}{_SHORT}{_MARK}{_SHORT}{_MARK}{_YEAR}{_END}"), None),
    (re.compile(f"{_START}([0-9]{{4}}){_GAP}{_MONTH}{_GAP}{_SHORT}{_END}"), "ymd"),
    (re.compile(f"{_START}{_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}{_END}"), "dmy"),
    (re.compile(f"(?:^|[^a-z]){_MONTH}{_GAP}{_DAY}{_MARK}{_YEAR}{_END}"), "mdy"),
    (re.compile(f"{_START}([12][0-9]{{3}})([0-9]{{2}})([0-9]{{2}}){_END}"), "ymd"),
    (re.compile(f"{_START}([0-9]{{2}})([0-9]{{2}})([0-9]{{4}}|[0-9]{{2}}){_END}"), None),
)
MONTH_ALONE = re.compile(f"(?:^|[^a-z]){_MONTH}(?:$|[^a-z])|^ *([0-9]{{1,2}})[ \n]*$")
CLOCK = re.compile(f"{_START}[0-9]{{1,2}}:[0-9]{{1,2}}(?::[0-9]{{1,2}}(?:[.][0-9]+)?)?")
#: Hours, minutes, seconds and the half of the day; or hours and the half alone.
TIME = re.compile(
    f"{_START}(?:{_SHORT}:{_SHORT}(?::{_SHORT}(?:[.][0-9]+)?)?(?:[ \xa0\u202f]?([ap])[.]?m(?:$|[^a-z])|{_END})"
    f"|{_SHORT}[ \xa0\u202f]?([ap])[.]?m(?:$|[^a-z]))"
)


def read_date(text: str, order: str) -> datetime.date | None:
    """The date that the text has. `order`, such as "dmy", is for one that could be read in several ways."""
    text = text.lower()
    if ":" in text:
        text = CLOCK.sub(" ", text)
    for layout, fixed_order in DATE_LAYOUTS:
        found = layout.search(text)
        date = _date_of(found.groups(), fixed_order or order) if found else None
        if date:
            return date
    return None


def _date_of(parts: tuple[str, ...], order: str) -> datetime.date | None:
    year_text = parts[order.index("y")]
    month_text = parts[order.index("m")]
    year = int(year_text)
    if len(year_text) <= 2:
        year += 2000 if year < CENTURY_PIVOT else 1900
    try:
        return datetime.date(year, MONTH_NUMBERS.get(month_text) or int(month_text), int(parts[order.index("d")]))
    except ValueError:
        return None


def read_month(text: str) -> datetime.date | None:
    """The first day, in 2000, of the month that the text names or whose number it is."""
    found = MONTH_ALONE.search(text.lower())
    if not found:
        return None
    return datetime.date(2000, MONTH_NUMBERS[found[1]] if found[1] else int(found[2]), 1)


def read_time(text: str) -> int | None:
    """The first time of day in the text, as seconds since midnight."""
    found = TIME.search(text.lower())
    if not found:
        return None
    hours = int(found[1] or found[5])
    minutes = int(found[2] or 0)
    seconds = int(found[3] or 0)
    half = found[4] or found[6]
    if hours > (12 if half else 23) or minutes > 59 or seconds > 59:
        return None
    if half:
        hours = hours % 12 + (12 if half == "p" else 0)
    return hours * HOUR + minutes * MINUTE + seconds


def _ordinal_suffix(day: int) -> str:
    return "th" if 11 <= day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")


#: What the letters in a date's pattern stand for, much as in a spreadsheet. Weeks are those of ISO 8601.
DATE_FIELDS: dict[str, Callable[[datetime.date], str]] = {
    "yyyy": lambda date: f"{date.year:04}",
    "yy": lambda date: f"{date.year % 100:02}",
    "mmmm": lambda date: MONTHS[date.month - 1],
    "mmm": lambda date: MONTHS[date.month - 1][:3],
    "mm": lambda date: f"{date.month:02}",
    "m": lambda date: str(date.month),
    "dddd": lambda date: WEEKDAYS[date.weekday()],
    "ddd": lambda date: WEEKDAYS[date.weekday()][:3],
    "dd": lambda date: f"{date.day:02}",
    "dth": lambda date: f"{date.day}{_ordinal_suffix(date.day)}",
    "d": lambda date: str(date.day),
    "q": lambda date: str((date.month + 2) // 3),
    "ww": lambda date: f"{date.isocalendar().week:02}",
    "w": lambda date: str(date.isocalendar().week),
    "gggg": lambda date: f"{date.isocalendar().year:04}",  # the year that the week belongs to
    "jjj": lambda date: f"{date.timetuple().tm_yday:03}",
    "j": lambda date: str(date.timetuple().tm_yday),
    "u": lambda date: str(date.isoweekday()),
}
#: The same for a time. H is the hour of 24, and h that of 12.
TIME_FIELDS: dict[str, Callable[[int], str]] = {
    "HH": lambda time: f"{time // HOUR % 24:02}",
    "H": lambda time: str(time // HOUR % 24),
    "hh": lambda time: f"{time // HOUR % 12 or 12:02}",
    "h": lambda time: str(time // HOUR % 12 or 12),
    "mm": lambda time: f"{time // MINUTE % 60:02}",
    "m": lambda time: str(time // MINUTE % 60),
    "ss": lambda time: f"{time % 60:02}",
    "s": lambda time: str(time % 60),
    "AM": lambda time: "AM" if time % DAY < 12 * HOUR else "PM",
}


@functools.lru_cache(maxsize=256)
def pattern_parts(pattern: str, of_date: bool) -> list[str]:
    """Marks and fields in turn, beginning and ending with marks that may be empty."""
    return re.split(f"({'|'.join(DATE_FIELDS if of_date else TIME_FIELDS)})", pattern)


def _written(value: object, parts: list[str], fields: dict[str, Callable[[Any], str]]) -> str:
    return "".join([fields[part](value) if part in fields else part for part in parts])


def write_date(date: datetime.date, pattern: str) -> str:
    return _written(date, pattern_parts(pattern, True), DATE_FIELDS)


def write_time(time: int, pattern: str) -> str:
    return _written(time, pattern_parts(pattern, False), TIME_FIELDS)


def add_days(date: datetime.date, days: int) -> datetime.date:
    return date + datetime.timedelta(days)


def add_months(date: datetime.date, months: int) -> datetime.date:
    """A day that the new month lacks becomes its last."""
    year, month = divmod(date.year * 12 + date.month - 1 + months, 12)
    _, length = calendar.monthrange(year, month + 1)
    return datetime.date(year, month + 1, min(date.day, length))


def first_day(date: datetime.date, period: str) -> datetime.date:
    """Of its week, which begins on Monday, or of its month, quarter or year."""
    if period == "week":
        return add_days(date, -date.weekday())
    months = {"month": 1, "quarter": 3, "year": 12}[period]
    return datetime.date(date.year, date.month - (date.month - 1) % months, 1)


def last_day(date: datetime.date, period: str) -> datetime.date:
    if period == "week":
        return add_days(date, 6 - date.weekday())
    months = {"month": 1, "quarter": 3, "year": 12}[period]
    return add_days(add_months(first_day(date, period), months), -1)


def days_between(first: datetime.date, second: datetime.date) -> int:
    return (second - first).days


def months_between(first: datetime.date, second: datetime.date) -> int:
    """Those that are complete, as in an age."""
    months = (second.year - first.year) * 12 + second.month - first.month
    return months - 1 if second.day < first.day else months


def add_minutes(time: int, minutes: int) -> int:
    return time + minutes * MINUTE


def round_time(time: int, way: str, minutes: int) -> int:
    step = minutes * MINUTE
    head_start = {"down": 0, "off": step // 2, "up": step - 1}[way]
    return (time + head_start) // step * step


def time_between(first: int, second: int) -> int:
    """Past midnight, if the second is the earlier."""
    return (second - first) % DAY
