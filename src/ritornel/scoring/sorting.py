"""The order that `--sort` gives."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from ritornel import lazy_pandas as pd
from ritornel.core.predictor import Part
from ritornel.data.attributes import GAPS
from ritornel.data.ordering import sort_keys
from ritornel.data.reading import Reading
from ritornel.data.tables import find_column
from ritornel.errors import InputError
from ritornel.scoring.tables import joined
from ritornel.scoring.writers import column_texts

# A number, with whatever stands round it, such as a currency or a unit.
_FIGURE = re.compile(r"([-+]?)(\D*?)((?:(?<!\w)[-+])?(?:\d[\d,]*\.?\d*|\.\d+|[\d.]+,\d+)(?:[eE][-+]?\d{1,9})?)(\D*)")
_DATE = re.compile(r"\d[-/.]\w+[-/.]\d|\d:\d\d|\b[A-Za-z]{3,9}\.?,? (\d\d?,? )?\d{4}\b")
_GROUPED = re.compile(r"[-+]?(\d{1,3}(,\d{3})+|\d*)(\.\d*)?")  # commas can be marks of thousands
_DECIMAL_COMMA = re.compile(r"[-+]?(\d{1,3}(\.\d{3})+|\d*)(,\d*)?")

Cells = dict[int, str]  # by their places in the table


def ranked(frames: Iterable[Part], column: str, reading: Reading) -> pd.DataFrame:
    """The whole table, with the highest values of `column` first.

    Numbers and dates that it has as text count as numbers and dates. Remarks among them follow, and gaps come last.
    """
    table = joined(frames)
    name = find_column(column, table.columns, "--sort")
    if table[name].dtype.kind != "O" or isinstance(table[name].dtype, pd.CategoricalDtype):
        return table.sort_values(name, ascending=False, kind="stable")
    texts = [text.strip().replace("\N{MINUS SIGN}", "-") for text in column_texts(table[name])]
    cells = {place: text for place, text in enumerate(texts) if text.lower() not in GAPS}
    source = f"--sort {name}"
    values = _numbers(cells, source) or _dates(cells, source, reading)
    order = sorted(values, key=values.__getitem__, reverse=True)
    order += sorted(sorted(cells.keys() - values.keys()), key=cells.__getitem__, reverse=True)
    order += [place for place in range(len(texts)) if place not in cells]
    return table.iloc[order]


def _with_digits(cells: Cells) -> Cells:
    return {place: text for place, text in cells.items() if any(map(str.isdecimal, text))}


def _numbers(cells: Cells, source: str) -> dict[int, Any]:
    """Those that are bare, or have the column's usual unit. None, where a few numbers stand in running text."""
    matches = {place: match for place, text in cells.items() if (match := _FIGURE.fullmatch(text))}
    if len(matches) <= sum(bool(_DATE.search(text)) for text in cells.values()):
        return {}
    units = {place: (match[2].strip(), match[4].strip()) for place, match in matches.items()}
    ((usual, count),) = Counter(units.values()).most_common(1)
    taken = {("", ""), usual} if count > len(_with_digits(cells)) / 2 and count > 1 else {("", "")}
    numbers = {place: _signed(match) for place, match in matches.items() if units[place] in taken}
    return dict(zip(numbers, _decimals(list(numbers.values()), source), strict=True))


def _signed(figure: re.Match[str]) -> str:
    """The sign may stand before or after a currency."""
    return figure[3] if figure[3].startswith(("-", "+")) else figure[1] + figure[3]


def _decimals(numbers: list[str], source: str) -> Sequence[Decimal]:
    with_comma = [text for text in numbers if "," in text]
    if not with_comma:
        return list(map(Decimal, numbers))
    readings = []
    if all(map(_GROUPED.fullmatch, numbers)):
        readings.append([Decimal(text.replace(",", "")) for text in numbers])
    if all(map(_DECIMAL_COMMA.fullmatch, numbers)):
        readings.append([Decimal(text.replace(".", "").replace(",", ".")) for text in numbers])
    orders = {tuple(sorted(range(len(numbers)), key=values.__getitem__)) for values in readings}
    if len(orders) != 1:
        cause = f"cannot tell whether the comma in {with_comma[0]!r} marks thousands or decimals; save it without one"
        raise InputError(cause, source)
    return readings[0]


def _dates(cells: Cells, source: str, reading: Reading) -> dict[int, Any]:
    figures = _with_digits(cells)
    dates = {place: text for place, text in figures.items() if _DATE.search(text)}
    certain = len(dates) > len(figures) / 2
    if not certain:
        dates = figures
    if not dates:
        return {}
    lines = [place + 2 for place in dates]  # as the table is written, below its header
    try:
        keys = sort_keys(list(dates.values()), lines, source, reading.date_format, reading.time_zone)
    except InputError:
        if certain:
            raise
        return {}  # text with digits in it
    return dict(zip(dates, keys, strict=True))
