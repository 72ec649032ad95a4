"""A column of dates or times of day as moments. One layout must fit all of it."""

import functools
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from ritornel.data import clocks
from ritornel.data.row_order import RowOrder
from ritornel.errors import unknown_name

_CLOCK_AND_ZONE = re.compile(
    r"[T:]?(?<!\d)(\d\d?:\d\d?)(?::(\d\d?)(?:[.,](\d+))?)?(?![.,:]?\d) ?(?:([AaPp])\.?[Mm]\b\.?)? ?"
    r"(Z|UTC|(?!OCT|SAT|SEPT)[A-Z]{2,4}T)? ?(?:([-+])(\d\d?):?(\d\d)?(?: UTC| [A-Z]+T$| ?[(\[].*)?)?"
)
_YEAR_BEFORE_ZONE = re.compile(r"(?<=:\d\d)( \d{4})( [-+]\d\d:?\d\d| [A-Z]{3,5})$")  # as git writes a date
_FIELD = re.compile(r"\d+|(?<![a-z])[^\W\d_]{1,3}|:")  # of a word, three letters are enough
_NO_FIELDS = {"mon", "tue", "wed", "thu", "fri", "sat", "sun", "st", "nd", "rd", "th", "of", "at"}
# The orders of a date's fields, in the letters of strptime.
_DAYS = "Ymd", "dmY", "mdY", "dmy", "mdy", "ymd", "Ybd", "dbY", "bdY", "dby", "bdy", "db", "bd", "dm", "md", ""
_MONTHS = "Ym", "mY", "bY", "by", "Yb"
_OFFSET = re.compile(r"([-+]\d\d):(\d\d)")
_ISO = "ISO8601"  # pandas' name for that layout
_END_OF_DAY = re.compile(r"24:00(?<![:\d+-]24:00)(?=(?::00(?:[.,]0+)?)?(?![:.,]?\d))")  # ISO 8601 allows it
_NAMES_YEAR = re.compile(r"%[YyGcx]|^[^%]*$")
_NAMES_DAY = re.compile(r"%[djmbB]")
_NAMES_ZONE = re.compile(r"%[zZ]|Z$|UTC|GMT|^[^%]*$")
_LEAP_YEAR = "1904"  # dates without a year lie in 1900, which has no 29 February
_LATE_ENTRY = 0.02  # of a day or a year: half an hour, or a week. A longer fall may be a step into the next
GIVE_LAYOUT = "give the layout with --date-format, such as '%d/%m/%Y %H:%M'"


class Doubt(Exception):
    """The cause, with {!r} in place of the value, and that value's index."""


@functools.cache
def check_zone(name: str) -> None:
    if name not in available_timezones():
        raise unknown_name("--time-zone", name, sorted(available_timezones()))


def differ(*keys: Sequence[float] | np.ndarray) -> bool:
    """Whether they give different orders."""
    return len({np.argsort(one, kind="stable").tobytes() for one in keys}) > 1


def moments(
    values: list[str], date_format: str | None, time_zone: str | None, order: RowOrder | None, exact: bool
) -> np.ndarray:
    """In UTC where the zone is known. If several layouts fit, they must give one order or, if `exact`, one reading."""
    at_end_of_day = []
    if _END_OF_DAY.search("\n".join(values)):
        at_end_of_day = [index for index, value in enumerate(values) if _END_OF_DAY.search(value)]
        values = [_END_OF_DAY.sub("00:00", value) for value in values]
    if date_format:
        found, layout = fitting(values, [date_format])[0]
        local = not _NAMES_ZONE.search(layout)
    else:
        found, layout, local = _iso(values) or _any_layout(values, time_zone, exact)
    if at_end_of_day:
        found = found.copy()
        found[at_end_of_day] += np.timedelta64(1, "D")
    if order is not None and local:
        _refuse_dial(found, layout, order, settled=bool(date_format))
    if not _NAMES_YEAR.search(layout):
        return found if order is None else _carried_on(found, layout, order, settled=bool(date_format))
    return in_utc(found, time_zone, order) if local else found


def fitting(values: Sequence[str], layouts: list[str]) -> list[tuple[np.ndarray, str]]:
    """The moments under each of the layouts that every value has, with that layout."""
    begun = [layout for layout in layouts if not np.isnat(_parsed(values[:1], layout)[0])]
    readings = [(_parsed(values, layout), layout) for layout in begun]
    if whole := [(found, layout) for found, layout in readings if not np.isnat(found).any()]:
        return whole
    cause = "a column has one layout, and the rows above have another" if readings else "not a number or a date"
    odd = max((int(np.isnat(found).argmax()) for found, _ in readings), default=0)
    raise Doubt(f"cannot sort by {{!r}}: {cause}; {GIVE_LAYOUT}", odd)


def _parsed(values: Sequence[str], layout: str) -> np.ndarray:
    """NaT where a value does not fit."""
    import pandas as pd

    parsed = pd.to_datetime(np.array(values, object), format=layout, utc=True, errors="coerce", cache=False)
    if parsed.hasnans and not _NAMES_YEAR.search(layout) and _NAMES_DAY.search(layout):
        return _parsed([f"{_LEAP_YEAR} {value}" for value in values], f"%Y {layout}")
    return parsed.tz_convert(None).to_numpy()


def _iso(values: list[str]) -> tuple[np.ndarray, str, bool] | None:
    """The moments, their layout and whether they are local, if all are ISO 8601 and all or none have an offset."""
    import pandas as pd

    offsets = {end: _OFFSET.fullmatch(end) for end in {value[-6:] for value in values}}
    # Cutting offsets off is many times quicker than to have pandas read them.
    texts = [value[:-6] for value in values] if all(offsets.values()) else values
    with suppress(ValueError):
        pd.to_datetime(texts[0], format=_ISO)  # fails sooner than the whole column would
        parsed = pd.to_datetime(np.array(texts, object), format=_ISO, cache=False)
        if parsed.hasnans:
            return None
        if texts is values:
            return (parsed.tz_convert(None) if parsed.tz else parsed).to_numpy(), _ISO, parsed.tz is None
        minutes = {end: 60 * int(offset[1]) + int(end[0] + offset[2]) for end, offset in offsets.items() if offset}
        shifts = np.array([minutes[value[-6:]] for value in values]).astype("m8[m]")
        return parsed.tz_localize(None).to_numpy() - shifts, _ISO, False
    return None


def _any_layout(values: list[str], time_zone: str | None, exact: bool) -> tuple[np.ndarray, str, bool]:
    days, times, zones = zip(*map(_parts, values), strict=True)
    twelve = any(clock.endswith("m") for clock in times)
    clock_layout, midnight = ("%I:%M:%S.%f%p", "12:0:0.0am") if twelve else ("%H:%M:%S.%f", "0:0:0.0")
    orders = _DAYS if any(times) else _DAYS[:-1] + _MONTHS
    layouts = [" ".join(f"%{field}" for field in order) + f"@{clock_layout}" for order in orders]
    fitted = fitting([f"{day}@{clock or midnight}" for day, clock in zip(days, times, strict=True)], layouts)
    readings = [found for found, _ in fitted]
    zoned = len(set(zones)) > 1 or isinstance(zones[0], timedelta) or bool(zones[0] and time_zone)
    if zoned:
        readings = [found - _offsets(found, zones, time_zone) for found in readings]
    if differ(*readings) or (exact and any((found != readings[0]).any() for found in readings)):
        raise Doubt(f"cannot tell day from month or year in {{!r}}; {GIVE_LAYOUT}", 0)
    return readings[0], fitted[0][1], not zoned


def _refuse_dial(local: np.ndarray, layout: str, order: RowOrder, settled: bool) -> None:
    """If the times may be those of a 12-hour clock without AM and PM, and the rows in order."""
    is_dated = _NAMES_DAY.search(layout) or layout == _ISO
    may_be_of_dial = "%I" in layout or (not settled and clocks.may_be_of_dial(local))
    if "%p" in layout or not (is_dated and may_be_of_dial):
        return
    if (row := clocks.excused_fall(local, order, clocks.passing_noon)) is not None:
        cause = "cannot tell whether {!r} is out of order, or of a 12-hour clock"
        remedy = "add AM or PM, or leave out the sort; for a 24-hour clock, give a --date-format with %H"
        raise Doubt(f"{cause}; {remedy}, such as '%Y-%m-%d %H:%M'", row)


def _carried_on(found: np.ndarray, layout: str, order: RowOrder, settled: bool) -> np.ndarray:
    """Times without a day, or dates without a year, run on into the next where the order of the rows shows it."""
    if _NAMES_DAY.search(layout):
        unit, days = "year", 366 if found.min() >= np.datetime64(_LEAP_YEAR) else 365
    else:
        unit, days = "day", 1
    in_days = (found - found.min()) / np.timedelta64(1, "D")
    turns = order.turns(in_days, days, is_sure=settled)
    if turns is not None:
        return found + turns * np.timedelta64(days, "D")
    falls_far = order.steps(in_days).min() < -_LATE_ENTRY * days
    if not settled and (falls_far or clocks.excused_fall(found, order, clocks.at_night) is not None):
        cause = f"cannot tell whether {{!r}} is before the row above it in its case, or in the next {unit}"
        remedy = f"add the {unit}, or leave out the sort; if all lie in one {unit}, give their --date-format"
        raise Doubt(f"{cause}; {remedy}", order.first_fall(in_days))
    return found


def in_utc(local: np.ndarray, time_zone: str | None, order: RowOrder | None) -> np.ndarray:
    """An hour that the clocks repeat is taken as the first, unless a case has already gone beyond that."""
    if not time_zone:
        if order is not None and (row := clocks.excused_fall(local, order, clocks.clocks_going_back)) is not None:
            cause = "cannot tell whether {!r} is out of order, or the clocks went back in that hour"
            raise Doubt(f"{cause}; give the --time-zone, such as Europe/Berlin, or UTC if they never do", row)
        return local
    import pandas as pd

    def read(first: bool) -> np.ndarray:
        zoned = pd.DatetimeIndex(local).tz_localize(time_zone, np.full(len(local), first), nonexistent="NaT")
        return zoned.tz_convert(None).to_numpy().copy()

    found, second = read(first=True), read(first=False)
    if np.isnat(found).any():
        cause = "{!r} falls in an hour that the clocks of --time-zone skip; is that the right zone?"
        raise Doubt(cause, int(np.isnat(found).argmax()))
    if order is not None and (found != second).any():
        before, after = order.pairs
        steps = order.steps(local.astype(np.int64))[(found == second)[before] | (found == second)[after]]
        if (steps < 0).sum() > (steps > 0).sum():
            before, after = after[::-1], before[::-1]
        repeated = (found != second)[after]
        for earlier, later in zip(before[repeated], after[repeated], strict=True):
            if found[later] < found[earlier] <= second[later]:
                found[later] = second[later]
    return found


def readable(values: list[str], time_zone: str | None) -> np.ndarray:
    """Which values are ISO 8601 times. Without a `time_zone`, only those with an offset or those without: the more."""
    fits = ~np.isnat(_parsed([_END_OF_DAY.sub("00:00", value) for value in values], _ISO))
    if time_zone:
        return fits
    zoned = np.array([isinstance(_parts(value)[2], timedelta) for value in values])
    return max(fits & zoned, fits & ~zoned, key=np.count_nonzero)


def _parts(value: str) -> tuple[str, str, timedelta | str]:
    """The date and the clock, each in one punctuation, and the zone's offset or else its name."""
    zone: timedelta | str
    clock = zone = ""
    value = _YEAR_BEFORE_ZONE.sub(r"\2\1", value)
    if match := _CLOCK_AND_ZONE.search(value):
        minute, second, fraction, half, zone, sign, hours, minutes = match.groups("")
        clock = f"{minute}:{second or 0}.{fraction[:9] or 0}{half and half + 'm'}"
        if sign or zone in ("Z", "UTC", "GMT"):
            zone = timedelta(hours=int(sign + hours or 0), minutes=int(sign + (minutes or "0")))
        value = f"{value[: match.start()]} {value[match.end() :]}"
    fields = _FIELD.findall(value.lower())
    return " ".join([field for field in fields if field not in _NO_FIELDS] or fields), clock, zone


def _offsets(found: np.ndarray, zones: Sequence[timedelta | str], time_zone: str | None) -> np.ndarray:
    offsets = list(zones)
    for index, name in enumerate(zones):
        if isinstance(name, str):
            if not time_zone:
                cause = "{!r} has no offset, and other times have another zone"
                raise Doubt(f"{cause}; name its zone with --time-zone, such as Europe/Berlin", index)
            local: datetime = found[index].astype("M8[us]").item().replace(tzinfo=ZoneInfo(time_zone))
            possible = {one.utcoffset() for one in (local, local.replace(fold=1)) if name in ("", one.tzname())}
            if len(possible) != 1:
                raise Doubt("{!r} is no single moment in the zone of --time-zone; write it with its offset", index)
            offsets[index] = possible.pop() or timedelta()
    return np.array(offsets, "m8[s]")
