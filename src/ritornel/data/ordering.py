"""The order that a `--sort-by` column gives: numbers as numbers, dates as dates, and never a guess."""

import re
import warnings
from collections.abc import Sequence

import numpy as np

from ritornel.errors import InputError

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_WHOLE = re.compile(r"[-+]?\d{1,99}")
_THOUSANDS = re.compile(r"[-+]?([1-9]\d{0,2},\d{3}|\d{1,3})")
# Anywhere in the cell, since a weekday or the time may come first, but not inside a date that starts with its year.
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)(?:[-/.] ?| )(\d\d?)(?:[-/.] ?| )(\d{4}|\d\d)(?![\d:])")


def sort_keys(values: list[str], lines: list[int], source: str, date_format: str | None = None) -> Sequence[float]:
    if date_format:
        return _moments(values, lines, source, date_format, day_first=False)
    values = [value.replace("−", "-") for value in values]
    return (_numbers if _NUMBER.fullmatch(values[0]) else _dates)(values, lines, source)


def _same_order(keys: Sequence[float], others: Sequence[float]) -> bool:
    return np.array_equal(np.argsort(keys, kind="stable"), np.argsort(others, kind="stable"))


def _numbers(values: list[str], lines: list[int], source: str) -> Sequence[float]:
    for value, line in zip(values, lines, strict=True):
        if not _NUMBER.fullmatch(value):
            raise InputError(f"cannot sort by {value!r}: the rows above it hold numbers", source, line)
    # Whole numbers stay whole: nanosecond time stamps do not fit a float.
    keys = [int(value) if _WHOLE.fullmatch(value) else float(value.replace(",", ".")) for value in values]
    if all(map(_THOUSANDS.fullmatch, values)) and not _same_order(keys, [int(v.replace(",", "")) for v in values]):
        odd = next(index for index, value in enumerate(values) if "," in value)
        cause = f"cannot tell whether the comma in {values[odd]!r} marks thousands or decimals; save it without one"
        raise InputError(cause, source, lines[odd])
    return keys


def _dates(values: list[str], lines: list[int], source: str) -> Sequence[float]:
    short = {index: match for index, value in enumerate(values) if (match := _DAY_AND_MONTH.search(value))}
    keys = _moments(values, lines, source, "mixed", day_first=False)
    if not short:
        return keys
    first, second, last = np.array([match.groups() for match in short.values()], np.int64).T
    # Years vary less than days do, so the first number of 24-01-13 shows itself as the year.
    year_first = second.max() <= 12 and last.max() <= 31 and np.ptp(first) < np.ptp(last) and first.min() > 9
    day_first, month_first = first.max() > 12, second.max() > 12
    if month_first and not day_first:
        return keys
    by_day = _moments(values, lines, source, "mixed", day_first=True)
    # Only where the day may come first: pandas swaps the day and the month of an ISO date too.
    others = [by_day[index] if index in short else key for index, key in enumerate(keys)]
    if year_first:
        by_year = 10_000 * first + 100 * second + last
        year_first = (np.diff(by_year[np.argsort(np.take(by_day, list(short)), kind="stable")]) < 0).any()
    if not (month_first or year_first) and (day_first or _same_order(keys, others)):
        return others
    odd, rival = min(short), "year" if year_first else "month"
    cause = f"cannot tell day from {rival} in {values[odd]!r}; say which with --date-format, such as '%d/%m/%Y %H:%M'"
    raise InputError(cause, source, lines[odd])


def _moments(values: list[str], lines: list[int], source: str, date_format: str, day_first: bool) -> Sequence[float]:
    import pandas as pd

    with warnings.catch_warnings(action="ignore"):  # pandas warns of the ambiguity that the caller has ruled out
        try:
            moments = pd.to_datetime(values, format=date_format, dayfirst=day_first, utc=True, errors="coerce")
        except (ValueError, re.error) as error:
            raise InputError(f"cannot read the dates: {error}", source) from None
    if moments.isna().any():
        odd = int(np.argmax(moments.isna()))
        cause = f"cannot sort by {values[odd]!r}: not a number or a date; --date-format gives a date's layout"
        raise InputError(cause, source, lines[odd])
    return moments.tz_localize(None).to_numpy().astype(np.int64).tolist()
