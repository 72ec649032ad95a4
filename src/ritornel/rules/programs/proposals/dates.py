"""Dates in the targets: as they came, shifted, or at the start or end of their week, month, quarter or year."""

import datetime
import re
from collections.abc import Iterator, Sequence
from itertools import permutations

from ritornel.rules.programs.language import Found, Run
from ritornel.rules.programs.primitives.dates import DAY, months_between, read_date
from ritornel.rules.programs.proposals import languages
from ritornel.rules.programs.proposals.patterns import SPELLINGS, Field, Writer
from ritornel.rules.programs.proposals.pieces import CHANGE, READING, TIE, UNUSUAL, Targets, distinct, read, step

_MONTH_FIELDS = {
    "mmmm": Field("month", 0.4),
    "mmm": Field("month", 0.4),
    "mm": Field("month", 0.4),
    "m": Field("month", 0.4),
    "q": Field("quarter", 1),
}
_FIELDS = _MONTH_FIELDS | {
    "yyyy": Field("year", 0.4),
    "yy": Field("year", 0.5),
    "gggg": Field("year", 2),
    "dd": Field("day", 0.4),
    "d": Field("day", 0.4),
    "dth": Field("day", 0.5),
    "dddd": Field("weekday", 0.4),
    "ddd": Field("weekday", 0.4),
    "u": Field("weekday", 2),
    "ww": Field("week", 1.5),
    "w": Field("week", 1.5),
    "jjj": Field("day of the year", 2),
    "j": Field("day of the year", 2),
}
_SHIFT = 3.5  # the cost of a number of days or months that was read off a target
_MOST_DATES = 4  # in a row
_MOST_COLUMNS = 5  # among which a year, a month and a day are sought


def dates_in(texts: Sequence[Found]) -> list[Found]:
    """Read in each order that fits. Month first is the likelier, except between full stops."""
    dotted = any(re.search(r"[0-9]\.[0-9]+\.[0-9]", cell or "") for column, _ in texts for cell in column)
    orders = {"mdy": TIE if dotted else 0, "dmy": 0 if dotted else TIE, "ymd": 2 * UNUSUAL}
    found = [date for order, cost in orders.items() for date in read("read_date", READING + cost, texts, order)]
    return sorted(distinct(found), key=lambda date: date[0].count(None))[: len(orders) * _MOST_DATES]


def date_pieces(
    inputs: Sequence[Found], texts: Sequence[Found], targets: Targets, times: Sequence[Found]
) -> Iterator[Found]:
    """`times` are the pieces that were found for times of day."""
    english = [*inputs, *(translated for text in inputs for translated in languages.into_english(text))]
    dates = dates_in([*english, *texts]) or dates_in(list(_assembled(inputs)))
    spellings = [*SPELLINGS, *languages.spellings(targets.column)]
    writer = Writer("write_date", _FIELDS, _style, targets, spellings)
    for date in dates:
        changed = [date, *_carried(date, inputs, times)]
        for row in targets.leads(date[0]):
            for wanted in _dates_shown(targets.column[row]):
                changed += _changes(date, row, wanted)
        for value in distinct(changed):
            yield from writer.pieces(value)
    if not any(None not in column for column, _ in dates):
        months = Writer("write_date", _MONTH_FIELDS, _style, targets, spellings)
        for month in distinct(read("read_month", READING + UNUSUAL, [*english, *texts])):
            yield from months.pieces(month)


def _style(names: Sequence[str]) -> float:
    """Where no example shows it: day and month are padded alike, and only when they stand with other numbers."""
    unpadded = {"d", "m", "w", "j"} & set(names)
    padded = {"dd", "mm", "ww", "jjj"} & set(names)
    if padded and unpadded:
        return 2 * TIE
    numeric = len(names) > 1 and ("m" in names or "mm" in names)
    return TIE if (unpadded if numeric else padded) else 0


def _assembled(inputs: Sequence[Found]) -> Iterator[Found]:
    """Dates whose parts stand among other words, or in three columns."""
    for text in inputs:
        yield step("join", CHANGE, step("digits", 0, text), "/")
    short = [text for text in inputs if max(map(len, text[0])) <= len("September")]
    for year, month, day in permutations(short[:_MOST_COLUMNS], 3):
        if all(len(cell.strip()) in (0, 4) for cell in year[0]):
            whole = step("concat", 0, step("concat", 0, year, "-"), month)
            yield step("concat", 0, step("concat", 0, whole, "-"), day)


def _carried(date: Found, inputs: Sequence[Found], times: Sequence[Found]) -> Iterator[Found]:
    """Where the targets have a time that was changed, that may carry the date past midnight, which is preferred."""
    if not times:
        return
    _, likeliest = max(times, key=lambda time: (max(len(text or "") for text in time[0]), -time[1].cost))
    writing = next(part for part in likeliest.parts() if part.operation == "write_time")
    time = writing.arguments[0]
    if time.operation in ("add_minutes", "round_time"):
        seconds = Run({text.parameter: column for column, text in inputs}.__getitem__, len(date[0]))(time)
        days = step("divide", -time.cost, (seconds, time), DAY)
        yield step("add_days", -READING, date, days)


def _dates_shown(target: str) -> list[datetime.date]:
    """The first, and the second of a range."""
    texts = target, target[len(target) // 2 - 1 :]
    return sorted(filter(None, {read_date(text, order) for text in texts for order in ("mdy", "dmy")}))


def _changes(date: Found, row: int, wanted: datetime.date) -> Iterator[Found]:
    """Those that give the `wanted` date in this row."""
    own = date[0][row]
    if own == wanted:
        return
    changes = [step("add_days", _SHIFT, date, (wanted - own).days)]
    changes.append(step("add_months", _SHIFT, date, months_between(own.replace(day=1), wanted)))
    for period in "week", "month", "quarter", "year":
        changes += [step(edge, CHANGE, date, period) for edge in ("first_day", "last_day")]
    yield from (change for change in changes if change[0][row] == wanted)
