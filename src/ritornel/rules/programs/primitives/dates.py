"""Primitives on dates.

The regular expressions have no look-arounds, so that the same ones serve in exported SQL.
"""

import calendar
import datetime
import functools
import re
from collections.abc import Callable
from typing import Any

from ritornel.rules.programs.primitives.texts import ordinal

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
WEEKDAY_NUMBERS = {name[:3].lower(): number for number, name in enumerate(WEEKDAYS, 1)}
CENTURY_PIVOT = 69  # as in POSIX, a year of two digits is from 1969 to 2068

NUMBER_START = "(?:^|[^0-9])"
NUMBER_END = "(?:$|[^0-9])"
_MARK = "[^0-9a-z:]{1,3}"
_GAP = "[^0-9a-z]{0,3}(?:of |the |de )?"
_SHORT = "([0-9]{1,2})"
_DAY = "([0-9]{1,2})(?:st|nd|rd|th|er)?"
_YEAR = "([0-9]{4}|[0-9]{2})"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|tember|t|ober|ember)?"

YEAR_FIRST = "year first"  # and then the month, unless the program gives the order "ydm"
#: The ways of writing a date, with the order of its year, month and day. None is for the order that the program gives.
DATE_LAYOUTS = (
    # This is tried first, or the year of one date and the start of the next would be taken for a date.
    (re.compile(f"^[^0-9]*{_SHORT}[-/.]{_SHORT}[-/.]([0-9]{{4}}){NUMBER_END}"), None),
    (re.compile(f"{NUMBER_START}([0-9]{{4}}){_MARK}{_SHORT}{_MARK}{_SHORT}{NUMBER_END}"), YEAR_FIRST),
    (re.compile(f"{NUMBER_START}{_SHORT}{_MARK}{_SHORT}{_MARK}{_YEAR}{NUMBER_END}"), None),
    (re.compile(f"{NUMBER_START}([0-9]{{4}})[^0-9a-z]{{0,2}}{_MONTH}{_GAP}{_SHORT}{NUMBER_END}"), "ymd"),
    (re.compile(f"{NUMBER_START}{_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}{NUMBER_END}"), "dmy"),
    (re.compile(f"(?:^|[^a-z]){_MONTH}{_GAP}{_DAY}{_MARK}{_YEAR}{NUMBER_END}"), "mdy"),
    (
        re.compile(f"{NUMBER_START}([12][0-9]{{3}})([0-9]{{2}})([0-9]{{2}})(?:[0-9]{{4}}|[0-9]{{6}})?{NUMBER_END}"),
        "ymd",
    ),
    (re.compile(f"{NUMBER_START}([0-9]{{2}})([0-9]{{2}})([0-9]{{4}}|[0-9]{{2}}){NUMBER_END}"), None),
    (re.compile("^([1-9])([0-9]{2})([12][0-9]{3})$"), None),  # held as a number, which lost its first zero
)
MONTH_ALONE = re.compile(f"(?:^|[^a-z]){_MONTH}(?:$|[^a-z])|^ *([0-9]{{1,2}})[ \n]*$")
CLOCK = re.compile(f"{NUMBER_START}[0-9]{{1,2}}:[0-9]{{1,2}}(?::[0-9]{{1,2}}(?:[.][0-9]+)?)?")

# The fields of a date, for one that has them in some other order.
YEAR_FIELD = re.compile(f"{NUMBER_START}([12][0-9]{{3}}){NUMBER_END}")
MONTH_FIELD = re.compile(f"(?:^|[^a-z]){_MONTH}(?:$|[^a-z])")
MONTH_AND_DAY = re.compile(f"(?:^|[^a-z]){_MONTH}{_GAP}{_SHORT}{NUMBER_END}")
WEEKDAY_FIELD = re.compile(f"(?:^|[^a-z])({'|'.join(WEEKDAY_NUMBERS)})(?:s|r|rs|(?:s|nes|rs|ur)?day)?(?:$|[^a-z])")
WEEK_FIELD = re.compile(f"(?:^|[^a-z])(?:week|wk|[ck]?w)[^0-9a-z]{{0,2}}{_SHORT}(?:-?([1-7]))?{NUMBER_END}")
QUARTER_FIELD = re.compile(f"(?:^|[^a-z])q(?:uarter|tr)? ?([1-4]){NUMBER_END}")
SHORT_FIELD = re.compile(f"{NUMBER_START}{_SHORT}{NUMBER_END}")
#: A day of the year has three digits, or else stands after a space and is too large for a month.
YEAR_AND_DAY = re.compile("^ *([12][0-9]{3})(?:[-/. ]?([0-9]{3})| (1[3-9]|[2-9][0-9])) *$")
#: With no other digits, or it would be a whole date that cannot be read.
YEAR_AND_MONTH = re.compile("^[^0-9]*(?:([12][0-9]{3})[-/. m]([0-9]{1,2})|([0-9]{1,2})[-/. ]([12][0-9]{3}))[^0-9]*$")
MOST_WEEKDAYS = 5  # of one name in a month


def read_date(text: str, order: str) -> datetime.date | None:
    """The date that the text has. `order`, such as "dmy", is for one that could be read in several ways.

    Under "dmy or mdy", the second order is for a date that cannot be read in the first.
    """
    text = text.lower()
    if ":" in text:
        text = CLOCK.sub(" ", text)
    for layout, fixed_order in DATE_LAYOUTS:
        found = layout.search(text)
        if found:
            own = fixed_order or order
            if own == YEAR_FIRST:
                own = "ydm" if order == "ydm" else "ymd"
            date = _date_of(found.groups(), own[:3]) or _date_of(found.groups(), own[-3:])
            if date:
                return date
    try:
        return _date_by_fields(text)
    except (ValueError, KeyError):
        return None


def _field(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.search(text)
    return found[1] if found else ""


def _date_by_fields(text: str) -> datetime.date | None:
    """Such as 2021-097, 2021-W05-3, "Wednesday of week 5, 2021" or "2nd Monday of May 2021"."""
    counted = YEAR_AND_DAY.search(text)
    if counted:
        year = int(counted[1])
        date = add_days(datetime.date(year, 1, 1), int(counted[2] or counted[3]) - 1)
        return date if date.year == year else None
    year = int(_field(YEAR_FIELD, text))
    weekday = WEEKDAY_NUMBERS.get(_field(WEEKDAY_FIELD, text))
    week = WEEK_FIELD.search(text)
    if week:
        return datetime.date.fromisocalendar(year, int(week[1]), weekday or int(week[2] or 1))
    adjacent = MONTH_AND_DAY.search(text)
    if adjacent:
        return datetime.date(year, MONTH_NUMBERS[adjacent[1]], int(adjacent[2]))
    month = MONTH_NUMBERS[_field(MONTH_FIELD, text)]
    number = int(_field(SHORT_FIELD, text))
    if weekday and number <= MOST_WEEKDAYS:
        first = 1 + (weekday - datetime.date(year, month, 1).isoweekday()) % 7
        return datetime.date(year, month, first + 7 * (number - 1))
    return datetime.date(year, month, number)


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


def read_weekday(text: str) -> datetime.date:
    """The day that the text names, in the first week of 2001, which began on a Monday."""
    return datetime.date(2001, 1, WEEKDAY_NUMBERS[_field(WEEKDAY_FIELD, text.lower())])


def read_period(text: str, order: str) -> datetime.date | None:
    """The first day of the month in the text, which may name only a year with its month or quarter."""
    date = read_date(text, order)
    if date:
        return date.replace(day=1)
    text = text.lower()
    quarter = _field(QUARTER_FIELD, text)
    numbers = YEAR_AND_MONTH.search(text)
    if numbers and not quarter:
        return datetime.date(int(numbers[1] or numbers[4]), int(numbers[2] or numbers[3]), 1)
    month = 3 * int(quarter) - 2 if quarter else MONTH_NUMBERS[_field(MONTH_FIELD, text)]
    return datetime.date(int(_field(YEAR_FIELD, text)), month, 1)


#: What the letters in a date's pattern stand for, much as in a spreadsheet. Weeks are those of ISO 8601,
#: but under U they begin on Sunday, and the first is that of 1 January.
DATE_FIELDS: dict[str, Callable[[datetime.date], str]] = {
    "yyyy": lambda date: f"{date.year:04}",
    "yy": lambda date: f"{date.year % 100:02}",
    "mmmmm": lambda date: MONTHS[date.month - 1][0],
    "mmmm": lambda date: MONTHS[date.month - 1],
    "mmm": lambda date: MONTHS[date.month - 1][:3],
    "mm": lambda date: f"{date.month:02}",
    "m": lambda date: str(date.month),
    "dddd": lambda date: WEEKDAYS[date.weekday()],
    "ddd": lambda date: WEEKDAYS[date.weekday()][:3],
    "dd": lambda date: f"{date.day:02}",
    "dth": lambda date: ordinal(date.day),
    "d": lambda date: str(date.day),
    "Qq": lambda date: f"Q{(date.month + 2) // 3}",
    "qth": lambda date: ordinal((date.month + 2) // 3),
    "q": lambda date: str((date.month + 2) // 3),
    "Hb": lambda date: f"H{(date.month + 5) // 6}",
    "DD": lambda date: WEEKDAYS[date.weekday()][:2],
    "W": lambda date: str((date.day + 6) // 7),
    "ww": lambda date: f"{date.isocalendar().week:02}",
    "w": lambda date: str(date.isocalendar().week),
    "U": lambda date: str((date.timetuple().tm_yday + 6 + date.replace(month=1, day=1).isoweekday() % 7) // 7),
    "gggg": lambda date: f"{date.isocalendar().year:04}",  # the year that the week belongs to
    "jjj": lambda date: f"{date.timetuple().tm_yday:03}",
    "j": lambda date: str(date.timetuple().tm_yday),
    "u": lambda date: str(date.isoweekday()),
}


@functools.lru_cache(maxsize=256)
def pattern_parts(pattern: str, fields: tuple[str, ...]) -> list[str]:
    """Marks and fields in turn, beginning and ending with marks that may be empty."""
    return re.split(f"({'|'.join(map(re.escape, fields))})", pattern)


def written(value: object, pattern: str, fields: dict[str, Callable[[Any], str]]) -> str:
    return "".join([fields[part](value) if part in fields else part for part in pattern_parts(pattern, tuple(fields))])


def write_date(date: datetime.date, pattern: str) -> str:
    return written(date, pattern, DATE_FIELDS)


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


def workdays_between(first: datetime.date, second: datetime.date) -> int | None:
    """The days from Monday to Friday, with both ends."""
    if second < first:
        return None
    return _workdays_through(second.toordinal()) - _workdays_through(first.toordinal() - 1)


def _workdays_through(day: int) -> int:
    weeks, days = divmod(day, 7)  # the first day of the calendar is a Monday
    return 5 * weeks + min(days, 5)


def months_between(first: datetime.date, second: datetime.date) -> int:
    """Those that are complete, as in an age."""
    months = (second.year - first.year) * 12 + second.month - first.month
    return months - 1 if second.day < first.day else months
