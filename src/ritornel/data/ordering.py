"""The order that a `--sort-by` column gives: numbers as numbers, dates as dates, and never a guess."""

import re
import warnings
from collections.abc import Sequence

import numpy as np

from ritornel.errors import InputError

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_DAY_AND_MONTH = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.]\d{2,4}")


def sort_keys(values: list[str], lines: list[int], source: str, date_format: str | None = None) -> Sequence[float]:
    if date_format is None and all(map(_NUMBER.fullmatch, values)):
        # Whole numbers stay whole: nanosecond time stamps do not fit a float.
        return [int(value) if value.isdecimal() else float(value.replace(",", ".")) for value in values]
    if date_format is None and _NUMBER.fullmatch(values[0]):
        odd = next(index for index, value in enumerate(values) if not _NUMBER.fullmatch(value))
        raise InputError(f"cannot sort by {values[odd]!r}: the rows above it hold numbers", source, lines[odd])
    if date_format:
        return _moments(values, lines, source, date_format, day_first=False)
    short = {index: match for index, value in enumerate(values) if (match := _DAY_AND_MONTH.match(value))}
    if not short:
        return _moments(values, lines, source, "mixed", day_first=False)
    day_first, month_first = (any(int(match[part]) > 12 for match in short.values()) for part in (1, 2))
    keys = _moments(values, lines, source, "mixed", day_first)
    if day_first != month_first:
        return keys
    if not day_first:
        other = _moments(values, lines, source, "mixed", day_first=True)
        if np.array_equal(np.argsort(keys, kind="stable"), np.argsort(other, kind="stable")):
            return keys
    first = min(short)
    cause = f"cannot tell day from month in {values[first]!r}; say which with --date-format, such as '%d/%m/%Y %H:%M'"
    raise InputError(cause, source, lines[first])


def _moments(values: list[str], lines: list[int], source: str, date_format: str, day_first: bool) -> Sequence[float]:
    import pandas as pd

    with warnings.catch_warnings(action="ignore"):  # pandas warns of the ambiguity that the caller has ruled out
        try:
            moments = pd.to_datetime(values, format=date_format, dayfirst=day_first, utc=True, errors="coerce")
        except ValueError as error:
            raise InputError(f"cannot read the dates: {error}", source) from None
    if moments.isna().any():
        odd = int(np.argmax(moments.isna()))
        cause = f"cannot sort by {values[odd]!r}: not a number or a date; --date-format gives a date's layout"
        raise InputError(cause, source, lines[odd])
    return moments.tz_localize(None).to_numpy().astype(np.int64).tolist()
