"""The order that `--sort-by` gives, and the seconds of `--time`. One layout must fit all, and nothing is guessed."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from unicodedata import normalize
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from ritornel.data.faults import warn
from ritornel.errors import InputError, unknown_name

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_WHOLE = re.compile(r"[-+]?\d{1,99}")
_THOUSANDS = re.compile(r"[-+]?([1-9]\d{0,2},\d{3}|\d{1,3})")
_CLOCK_AND_ZONE = re.compile(
    r"[T:]?(?<!\d)(\d\d?:\d\d?)(?::(\d\d?)(?:[.,](\d+))?)?(?![.,:]?\d) ?(?:([AaPp])\.?[Mm]\b\.?)? ?"
    r"(Z|UTC|(?!OCT|SAT|SEPT)[A-Z]{2,4}T)? ?(?:([-+])(\d\d?):?(\d\d)?(?: UTC| [A-Z]+T$| ?[(\[].*)?)?"
)
_FIELD = re.compile(r"\d+|(?<![a-z])[^\W\d_]{1,3}|:")  # of a word, three letters are enough
_NO_FIELDS = {"mon", "tue", "wed", "thu", "fri", "sat", "sun", "st", "nd", "rd", "th", "of", "at"}
# The orders of a date's fields, in the letters of strptime.
_DAYS = "Ymd", "dmY", "mdY", "dmy", "mdy", "ymd", "Ybd", "dbY", "bdY", "dby", "bdy", "db", "bd", "dm", "md", ""
_MONTHS = "Ym", "mY", "bY", "by", "Yb"
_OFFSET = re.compile(r"([-+]\d\d):(\d\d)")
_LATEST = 1e10  # seconds, which reach the year 2286
_SHEET_DAYS = 32_874, 55_000  # 1990 to 2050
_GIVE_LAYOUT = "give the layout with --date-format, such as '%d/%m/%Y %H:%M'"


class _Doubt(Exception):
    """The cause, with {!r} in place of the value, and that value's index."""


def sort_keys(
    values: list[str], lines: list[int], source: str, date_format: str | None = None, time_zone: str | None = None
) -> Sequence[float] | np.ndarray:
    """A number for each value. `time_zone` is that of the times that have no offset."""
    with _plainly(values, lines, source, time_zone) as plain:
        if not date_format and _NUMBER.fullmatch(plain[0]):
            return _numbers(plain)
        moments = _fitting(values, [date_format])[0] if date_format else _moments(plain, time_zone, _differ)
        return moments.astype(np.int64)


def as_seconds(
    values: list[str], lines: list[int], source: str, date_format: str | None = None, time_zone: str | None = None
) -> np.ndarray:
    """Since 1970, in UTC where there are offsets. A number is seconds, or else a Unix time in a finer unit."""
    with _plainly(values, lines, source, time_zone, "cannot read the time") as plain:
        if not date_format and _NUMBER.fullmatch(plain[0]):
            numbers = np.array(_numbers(plain), float)
            seconds = numbers / 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], abs(numbers))
            if (odd := abs(seconds) > _LATEST).any():
                raise _Doubt(f"{{!r}} is no Unix time; {_GIVE_LAYOUT}", int(odd.argmax()))
            if (seconds % 1).any() and _SHEET_DAYS[0] < seconds.min() <= seconds.max() < _SHEET_DAYS[1]:
                warn(
                    f"{values[0]} is read as seconds; if it is a spreadsheet's day, save it as a date", source, lines[0]
                )
            return seconds
        moments = _fitting(values, [date_format])[0] if date_format else _moments(plain, time_zone, _unequal)
        return moments.astype("M8[us]").astype(np.int64) / 1e6


@contextmanager
def _plainly(
    values: list[str], lines: list[int], source: str, time_zone: str | None, failure: str = "cannot sort by"
) -> Iterator[list[str]]:
    """Gives the values in plain digits and signs, and turns a doubt about one into an error at its line."""
    if time_zone and time_zone not in available_timezones():
        raise unknown_name("--time-zone", time_zone, sorted(available_timezones()))
    try:
        yield values if all(map(str.isascii, values)) else [normalize("NFKC", v).replace("−", "-") for v in values]
    except _Doubt as doubt:
        cause, index = doubt.args
        raise InputError(cause.replace("cannot sort by", failure).format(values[index]), source, lines[index]) from None
    except (ValueError, re.error) as error:
        raise InputError(f"cannot read the dates: {error}", source) from None


def _unequal(*moments: np.ndarray) -> bool:
    return len({one.tobytes() for one in moments}) > 1


def _differ(*keys: Sequence[float] | np.ndarray) -> bool:
    return len({np.argsort(one, kind="stable").tobytes() for one in keys}) > 1


def _numbers(values: list[str]) -> Sequence[float]:
    if odd := [index for index, value in enumerate(values) if not _NUMBER.fullmatch(value)]:
        raise _Doubt("cannot sort by {!r}: the rows above it hold numbers", odd[0])
    # Whole numbers stay whole: nanosecond time stamps do not fit a float.
    keys = [int(value) if _WHOLE.fullmatch(value) else float(value.replace(",", ".")) for value in values]
    if all(map(_THOUSANDS.fullmatch, values)) and _differ(keys, [int(value.replace(",", "")) for value in values]):
        cause = "cannot tell whether the comma in {!r} marks thousands or decimals; save it without one"
        raise _Doubt(cause, ["," in value for value in values].index(True))
    return keys


def _fitting(values: Sequence[str], layouts: list[str], utc: bool = True) -> list[np.ndarray]:
    """The moments under each of the layouts that every value has."""
    import pandas as pd

    def parse(texts: Sequence[str], layout: str) -> np.ndarray:
        moments = pd.to_datetime(np.array(texts, object), format=layout, utc=utc, errors="coerce", cache=False)
        return (moments.tz_convert(None) if moments.tz else moments).to_numpy()

    readings = [parse(values, layout) for layout in layouts if not np.isnat(parse(values[:1], layout)[0])]
    if whole := [moments for moments in readings if not np.isnat(moments).any()]:
        return whole
    cause = "a column has one layout, and the rows above have another" if readings else "not a number or a date"
    odd = max((int(np.isnat(moments).argmax()) for moments in readings), default=0)
    raise _Doubt(f"cannot sort by {{!r}}: {cause}; {_GIVE_LAYOUT}", odd)


def _moments(values: list[str], time_zone: str | None, differ: Callable[..., bool]) -> np.ndarray:
    """If several layouts fit, their readings must not `differ`."""
    with suppress(_Doubt, ValueError):
        if all(offsets := list(map(_OFFSET.fullmatch, ends := list({value[-6:] for value in values})))):
            # Cutting them off is many times quicker than to have pandas read them.
            minutes = {end: 60 * int(m[1]) + int(end[0] + m[2]) for end, m in zip(ends, offsets, strict=True) if m}
            local = _fitting([value[:-6] for value in values], ["ISO8601"], utc=False)[0]
            return local - np.array([minutes[value[-6:]] for value in values]).astype("m8[m]")
        return _fitting(values, ["ISO8601"], utc=False)[0]  # which pandas refuses unless all have one offset or none
    dates, clocks, zones = zip(*map(_parts, values), strict=True)
    twelve = any(clock.endswith("m") for clock in clocks)
    clock_layout, midnight = ("%I:%M:%S.%f%p", "12:0:0.0am") if twelve else ("%H:%M:%S.%f", "0:0:0.0")
    orders = _DAYS if any(clocks) else _DAYS[:-1] + _MONTHS
    layouts = [" ".join(f"%{field}" for field in order) + f"@{clock_layout}" for order in orders]
    readings = _fitting([f"{date}@{clock or midnight}" for date, clock in zip(dates, clocks, strict=True)], layouts)
    if len(set(zones)) > 1 or isinstance(zones[0], timedelta):
        readings = [moments - _offsets(moments, zones, time_zone) for moments in readings]
    if differ(*readings):
        raise _Doubt(f"cannot tell day from month or year in {{!r}}; {_GIVE_LAYOUT}", 0)
    return readings[0]


def _parts(value: str) -> tuple[str, str, timedelta | str]:
    """The date and the clock, each in one punctuation, and the zone's offset or else its name."""
    zone: timedelta | str
    clock = zone = ""
    if match := _CLOCK_AND_ZONE.search(value):
        minute, second, fraction, half, zone, sign, hours, minutes = match.groups("")
        clock = f"{minute}:{second or 0}.{fraction[:9] or 0}{half and half + 'm'}"
        if sign or zone in ("Z", "UTC", "GMT"):
            zone = timedelta(hours=int(sign + hours or 0), minutes=int(sign + (minutes or "0")))
        value = f"{value[: match.start()]} {value[match.end() :]}"
    fields = _FIELD.findall(value.lower())
    return " ".join([field for field in fields if field not in _NO_FIELDS] or fields), clock, zone


def _offsets(moments: np.ndarray, zones: Sequence[timedelta | str], time_zone: str | None) -> np.ndarray:
    offsets = list(zones)
    for index, name in enumerate(zones):
        if isinstance(name, str):
            if not time_zone:
                cause = "{!r} has no offset, and other times have another zone"
                raise _Doubt(f"{cause}; name its zone with --time-zone, such as Europe/Berlin", index)
            local: datetime = moments[index].astype("M8[us]").item().replace(tzinfo=ZoneInfo(time_zone))
            found = {one.utcoffset() for one in (local, local.replace(fold=1)) if name in ("", one.tzname())}
            if len(found) != 1:
                raise _Doubt("{!r} is no single moment in the zone of --time-zone; write it with its offset", index)
            offsets[index] = found.pop() or timedelta()
    return np.array(offsets, "m8[s]")
