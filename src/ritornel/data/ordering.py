"""The order that `--sort-by` gives, and the seconds of `--time`. A column that can be read in two ways is refused."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from unicodedata import normalize

import numpy as np

from ritornel.data import dates
from ritornel.data.dates import GIVE_LAYOUT, Doubt
from ritornel.data.row_order import RowOrder
from ritornel.errors import InputError

NO_DATES = "none"  # as `--date-format`: the column holds plain numbers

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_WHOLE = re.compile(r"[-+]?\d{1,99}")
_THOUSANDS = re.compile(r"[-+]?([1-9]\d{0,2}[,.]\d{3}|\d{1,3})")
_OUTLINE = re.compile(r"(0|[1-9]\d{0,2})(\.(0|[1-9]\d{0,2})){0,4}")  # the number of a step or a version: 1.10, 2.1.3
_LATEST = 1e10  # seconds, which reach the year 2286
_DAY = 86_400  # seconds
_SHEET_1970, _SHEET_2050 = 25_569, 55_000  # a spreadsheet's serial days
_DATES_IN_DIGITS = ("%Y%m%d", "%d%m%Y", "%m%d%Y")
_CLOCKS_IN_DIGITS = {8: "", 12: "%H%M", 14: "%H%M%S"}  # by the number of digits
# Many plain numbers fit these by chance, so they count only where they explain the order of the rows.
_SHORT_LAYOUTS = {
    re.compile(r"\d{6}"): ("%d%m%y", "%m%d%y", "%y%m%d", "%H%M%S"),
    re.compile(r"\d{4}"): ("%H%M", "%m%d", "%d%m"),
    re.compile(r"\d\d?\.\d\d?"): ("%d.%m", "%m.%d"),
    re.compile(r"\d\d?\.\d\d"): ("%H.%M",),
}
_OR_NUMBERS = f"if they are plain numbers, give --date-format {NO_DATES}"
OR_DECIMALS = f"save thousands without one; for decimals, give --date-format {NO_DATES}"


def sort_keys(
    values: list[str],
    lines: list[int],
    source: str,
    date_format: str | None = None,
    time_zone: str | None = None,
    order: RowOrder | None = None,
) -> Sequence[float] | np.ndarray:
    """A number for each value. `time_zone` is that of the times that have no offset, and `order` that of a log."""
    with _plainly(values, lines, source) as plain:
        keys: Sequence[float] | np.ndarray
        if date_format == NO_DATES:
            return _numbers(plain)
        if not date_format and _NUMBER.fullmatch(plain[0]):
            keys = _numbers(plain)
            if order is not None:
                _refuse_other_readings(plain, ranks(keys), order)
        else:
            keys = dates.moments(plain, date_format, time_zone, order, exact=False).astype(np.int64)
        if order is not None and not date_format:
            _refuse_outline(plain, keys, order)
        return keys


def ranks(keys: Sequence[float] | np.ndarray) -> np.ndarray:
    """Each key's place among the distinct ones."""
    return np.unique(keys if isinstance(keys, np.ndarray) else np.array(keys, object), return_inverse=True)[1]


def as_seconds(
    values: list[str],
    lines: list[int],
    source: str,
    date_format: str | None = None,
    time_zone: str | None = None,
    order: RowOrder | None = None,
    unit: str | None = None,
) -> np.ndarray:
    """Since 1970, in UTC where the zone is known. Without a `unit`, a number is seconds or a finer Unix time."""
    with _plainly(values, lines, source, "cannot read the time") as plain:
        if date_format == NO_DATES or (not date_format and _NUMBER.fullmatch(plain[0])):
            return _seconds_of_numbers(plain, time_zone, order, unit or ("seconds" if date_format else None))
        return _seconds(dates.moments(plain, date_format, time_zone, order, exact=True))


def _seconds(moments: np.ndarray) -> np.ndarray:
    return moments.astype("M8[us]").astype(np.int64) / 1e6


def _seconds_of_numbers(
    values: list[str], time_zone: str | None, order: RowOrder | None, unit: str | None
) -> np.ndarray:
    numbers = np.array(_numbers(values), float)
    if unit is None and order is not None:  # a single live event is too little to doubt
        if _dates_in_digits(values):
            cause = "cannot tell whether {!r} is a date or a number of seconds"
            raise Doubt(f"{cause}; give a --date-format such as '%Y%m%d', or --time-unit seconds", 0)
        if _SHEET_1970 < numbers.min() <= numbers.max() < _SHEET_2050:
            cause = "cannot tell whether {!r} is a spreadsheet's day or a number of seconds"
            raise Doubt(f"{cause}; give --time-unit days or --time-unit seconds", 0)
        _refuse_other_readings(values, numbers, order)
        _refuse_outline(values, numbers, order)
    if unit == "days":
        seconds = (numbers - _SHEET_1970) * _DAY
    else:
        seconds = numbers / 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], abs(numbers))
    if (odd := abs(seconds) > _LATEST).any():
        what = "no number of days; give --time-unit seconds" if unit == "days" else f"no Unix time; {GIVE_LAYOUT}"
        raise Doubt(f"{{!r}} is {what}", int(odd.argmax()))
    if unit == "days":  # a spreadsheet keeps local times, to the millisecond
        return _seconds(dates.in_utc(np.rint(seconds * 1000).astype(np.int64).astype("M8[ms]"), time_zone, order))
    return seconds


@contextmanager
def _plainly(values: list[str], lines: list[int], source: str, failure: str = "cannot sort by") -> Iterator[list[str]]:
    """Gives the values in plain digits and signs, and turns a doubt about one into an error at its line."""
    try:
        yield values if all(map(str.isascii, values)) else [normalize("NFKC", v).replace("−", "-") for v in values]
    except Doubt as doubt:
        cause, index = doubt.args
        raise InputError(cause.replace("cannot sort by", failure).format(values[index]), source, lines[index]) from None
    except (ValueError, re.error) as error:
        raise InputError(f"cannot read the dates: {error}", source) from None


def _numbers(values: list[str]) -> Sequence[float]:
    if odd := [index for index, value in enumerate(values) if not _NUMBER.fullmatch(value)]:
        cause = "the rows above it hold numbers" if odd[0] else "it is not a number"
        raise Doubt(f"cannot sort by {{!r}}: {cause}", odd[0])
    # Whole numbers stay whole: nanosecond time stamps do not fit a float.
    keys = [int(value) if _WHOLE.fullmatch(value) else float(value.replace(",", ".")) for value in values]
    _refuse_thousands(values, keys, ",", "save it without one")
    return keys


def _refuse_thousands(values: list[str], keys: Sequence[float] | np.ndarray, mark: str, remedy: str) -> None:
    """If `mark` may part thousands, and the numbers would then have another order."""
    if all(map(_THOUSANDS.fullmatch, values)) and dates.differ(keys, [_without(mark, value) for value in values]):
        cause = f"cannot tell whether the {'comma' if mark == ',' else 'point'} in {{!r}} marks thousands or decimals"
        raise Doubt(f"{cause}; {remedy}", [mark in value for value in values].index(True))


def _without(mark: str, number: str) -> float:
    return float(number.replace(mark, "").replace(",", "."))


def _dates_in_digits(values: list[str]) -> list[np.ndarray]:
    """The readings of a column such as 25122023 as dates from 1900 to 2100. A leading zero may have been lost."""
    width = len(values[0]) + len(values[0]) % 2
    if width not in _CLOCKS_IN_DIGITS or not all(value.isdecimal() and 0 <= width - len(value) < 2 for value in values):
        return []
    layouts = [date + _CLOCKS_IN_DIGITS[width] for date in _DATES_IN_DIGITS]
    with suppress(Doubt):
        readings = dates.fitting([value.zfill(width) for value in values], layouts)
        first, last = np.datetime64("1900"), np.datetime64("2100")
        return [moments for moments, _ in readings if first <= moments.min() and moments.max() < last]
    return []


def _refuse_other_readings(values: list[str], keys: np.ndarray, order: RowOrder) -> None:
    """If the numbers may be thousands, dates or times of day, and those would put a case's rows into another order."""
    if order.is_kept_by(keys):
        return
    _refuse_thousands(values, keys, ".", OR_DECIMALS)
    for moments in _dates_in_digits(values):
        other = np.sign(order.steps(moments.astype(np.int64))) != np.sign(order.steps(keys))
        if other.any():
            cause = "cannot tell whether {!r} is a number or a date"
            raise Doubt(f"{cause}; give a --date-format such as '%d%m%Y'; {_OR_NUMBERS}", int(order.pairs[1][other][0]))
    for shape, layouts in _SHORT_LAYOUTS.items():
        if not all(map(shape.fullmatch, values)):
            continue
        for layout in layouts:
            if _keeps_order(values, layout, order):
                cause = "sorting by numbers would move {!r}, but as dates or times the rows are in order"
                remedy = f"for those, give --date-format '{layout}'; {_OR_NUMBERS}"
                raise Doubt(f"{cause}; {remedy}", order.first_fall(keys))


def _keeps_order(values: list[str], layout: str, order: RowOrder) -> bool:
    try:
        return order.is_kept_by(dates.moments(values, layout, None, order, exact=False).astype(np.int64))
    except Doubt:
        return False


def _refuse_outline(values: list[str], keys: Sequence[float] | np.ndarray, order: RowOrder) -> None:
    """If 1.10 may come after 1.9: the rows stand so, or a decimal would not have been written with that zero."""
    if not all(map(_OUTLINE.fullmatch, values)) or not any("." in value for value in values):
        return
    distinct = sorted(set(values), key=lambda value: [int(part) for part in value.split(".")])
    places = {value: place for place, value in enumerate(distinct)}
    as_outline = np.array([places[value] for value in values])
    other = np.sign(order.steps(as_outline)) != np.sign(order.steps(ranks(keys)))
    if not other.any() or order.is_kept_by(ranks(keys)):
        return
    decimals = [value.partition(".")[2] for value in distinct]
    has_idle_zero = any(len(own) > 1 and own.endswith("0") for own in decimals) and 1 in map(len, decimals)
    if order.is_kept_by(as_outline) or has_idle_zero:
        cause = "cannot tell whether {!r} is numbered as steps are, where 1.10 follows 1.9"
        remedy = f"if so, leave out the sort or give each part a column; {_OR_NUMBERS}"
        raise Doubt(f"{cause}; {remedy}", int(order.pairs[1][other][0]))
