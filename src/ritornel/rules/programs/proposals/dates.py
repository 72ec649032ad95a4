"""Dates in the targets: as they came, shifted, or at the start or end of their week, month, quarter or year."""

import datetime
import re
from collections.abc import Iterator, Sequence
from itertools import permutations

from ritornel.rules.programs.language import Found, Run, constant
from ritornel.rules.programs.primitives.dates import months_between, read_date
from ritornel.rules.programs.primitives.times import DAY
from ritornel.rules.programs.proposals import languages
from ritornel.rules.programs.proposals.patterns import SPELLINGS, Field, Writer
from ritornel.rules.programs.proposals.pieces import (
    CHANGE,
    READING,
    TIE,
    UNHEARD_OF,
    UNUSUAL,
    Targets,
    distinct,
    read,
    step,
)

_MONTH_FIELDS = {
    "mmmm": Field("month", 0.4),
    "mmm": Field("month", 0.4),
    "mm": Field("month", 0.4),
    "m": Field("month", 0.4),
    "Qq": Field("quarter", 0.4),
    "qth": Field("quarter", 0.6),
    "q": Field("quarter", 1),
    "Hb": Field("quarter", 0.6),
}
_PERIOD_FIELDS = _MONTH_FIELDS | {"yyyy": Field("year", 0.4), "yy": Field("year", 0.5)}
_DAY_FIELDS = {"dd": Field("day", 0.4), "d": Field("day", 0.4), "dth": Field("day", 0.5)}
_WEEKDAY_FIELDS = {
    "dddd": Field("weekday", 0.4),
    "ddd": Field("weekday", 0.4),
    "DD": Field("weekday", 0.8),
    "u": Field("weekday", 2),
}
_FIELDS = (
    _PERIOD_FIELDS
    | _DAY_FIELDS
    | _WEEKDAY_FIELDS
    | {
        "W": Field("week", 2.2),
        "gggg": Field("year", 2.2),
        "ww": Field("week", 1.5),
        "w": Field("week", 1.5),
        "jjj": Field("day of the year", 2),
        "j": Field("day of the year", 2),
    }
)
#: Fields that are likelier where the targets show a week: in some way, after a W, and in full as in ISO 8601.
_WEEK_FIELDS = {
    r"(?i)(?:^|[^a-z])(?:week|wk|[ck]?w)\W?[0-9]": {"gggg": Field("year", 1)},
    "W[0-9]{2}": {"ww": Field("week", 1.3)},
    "[0-9]{4}-?W[0-9]{2}": {"gggg": Field("year", 0.3)},
}
_MIXED = 3  # the cost of two orders in one column
_SHIFT = 3.5  # the cost of a number of days or months that was read off a target
#: The days from which numbers count: those of a spreadsheet, and the seconds of Unix.
SPREADSHEET_EPOCH = "1899-12-30"
UNIX_EPOCH = "1970-01-01"
#: The usual numerals of each, and how many of them make a day.
_COUNTS = (
    (re.compile("[1-6][0-9]{4}(?:[.][0-9]+)?"), SPREADSHEET_EPOCH, 1),
    (re.compile("[0-9]{8,10}(?:[.][0-9]+)?"), UNIX_EPOCH, DAY),
    (re.compile("[0-9]{11,13}"), UNIX_EPOCH, 1000 * DAY),
)
_FISCAL_SHIFTS = -3, 3, 6, -6, 9, -9, -1  # months, for years that begin in April, October, July or February
_LEAP_YEAR = " 2000"  # in which every day and month makes a date
_MOST_DATES = 4  # in a row
_MOST_COLUMNS = 5  # among which a year, a month and a day are sought


def dates_in(texts: Sequence[Found], reader: str = "read_date") -> list[Found]:
    """Read in each order that fits. Month first is the likelier, except between full stops."""
    dotted = any(re.search(r"[0-9]\.[0-9]+\.[0-9]", cell or "") for column, _ in texts for cell in column)
    orders = {"mdy": TIE if dotted else 0, "dmy": 0 if dotted else TIE, "ymd": 2 * UNUSUAL, "ydm": 4 * UNUSUAL}
    found = [date for order, cost in orders.items() for date in read(reader, READING + cost, texts, order)]
    found += [date for text in texts for date in _in_mixed_orders(reader, text)]
    return sorted(distinct(found), key=lambda date: date[0].count(None))[: len(orders) * _MOST_DATES]


def _in_mixed_orders(reader: str, text: Found) -> Iterator[Found]:
    """Where dates from several sources share a column, the mark between their numbers may tell their order."""
    marks = {mark for cell in text[0] for mark in re.findall(r"\b[0-9]{1,2}([-/.])[0-9]{1,2}\1", cell or "")}
    for mark in sorted(marks) if len(marks) > 1 else ():
        test = step("contains", -text[1].cost, text, mark)
        for with_mark, without in permutations(["mdy", "dmy"]):
            yield step(reader, READING + _MIXED, text, step("if", 0, test, with_mark, without))


def epoch(day: str, rows: int) -> Found:
    return step("read_date", 0, ((day,) * rows, constant(day, cost=0)), "ymd")


def _counted(texts: Sequence[Found]) -> Iterator[Found]:
    """Numbers as the days or seconds since an epoch."""
    for text in texts:
        for numeral, day, per_day in _COUNTS:
            if any(text[0]) and all(numeral.fullmatch(cell) for cell in text[0] if cell):
                whole = step("number", CHANGE, step("before", 0, text, ".", 1))
                days = step("divide", 0, whole, per_day) if per_day > 1 else whole
                yield step("add_days", READING, epoch(day, len(text[0])), days)


def date_pieces(
    inputs: Sequence[Found], texts: Sequence[Found], targets: Targets, times: Sequence[Found]
) -> Iterator[Found]:
    """`times` are the pieces that were found for times of day."""
    english = [*inputs, *(translated for text in inputs for translated in languages.into_english(text))]
    dates = dates_in([*english, *texts]) or dates_in(list(_assembled(inputs)))
    periods = dates_in([*english, *texts], "read_period")
    # Where no reading gives a whole date in every row, the cells may have only some of a date's fields.
    are_whole = any(None not in column for column, _ in dates)
    partial = [] if are_whole else list(_partial([*english, *texts]))
    counted = list(_counted(texts))
    if not (dates or periods or partial or counted):
        return
    spellings = [*SPELLINGS, *languages.spellings(targets.column)]
    writer = Writer("write_date", _FIELDS | _week_fields(targets), _style, targets, spellings)
    for date in dates:
        yield from _changed_pieces(date, list(_carried(date, inputs, times, targets)), writer, targets)
    for date in counted:
        yield from writer.pieces(date)
    # What shows no day can be read from more cells, so that is preferred.
    period_writer = Writer("write_date", _PERIOD_FIELDS, lambda names: _style(names) - TIE / 2, targets, spellings)
    for period in periods:
        yield from period_writer.pieces(period)
        if not are_whole:
            yield from _changed_pieces(period, [], writer, targets)
    for date, fields in partial:
        yield from Writer("write_date", fields, _style, targets, spellings).pieces(date)


def _week_fields(targets: Targets) -> dict[str, Field]:
    fields: dict[str, Field] = {}
    for notation, likelier in _WEEK_FIELDS.items():
        if targets.enough(re.search(notation, target) for target in targets.column):
            fields |= likelier
    return fields


def _partial(texts: Sequence[Found]) -> Iterator[tuple[Found, dict[str, Field]]]:
    """A month, a weekday, or a day and a month, as dates with the fields that they really have."""
    for month in distinct(read("read_month", READING + UNUSUAL, texts)):
        yield month, _MONTH_FIELDS
    for weekday in distinct(read("read_weekday", READING + UNUSUAL, texts)):
        yield weekday, _WEEKDAY_FIELDS
    yearless = [text for text in texts if not any(re.search("[0-9]{3}|:", cell or "") for cell in text[0])]
    for day in dates_in([step("concat", CHANGE, text, _LEAP_YEAR) for text in yearless]):
        yield day, _MONTH_FIELDS | _DAY_FIELDS


def _changed_pieces(date: Found, carried: list[Found], writer: Writer, targets: Targets) -> Iterator[Found]:
    changed = [date, *carried]
    for row in targets.leads(date[0]):
        for wanted in _dates_shown(targets.column[row]):
            changed += _changes(date, row, wanted)
    if targets.enough(re.search("Q[1-4]|FY", target) for target in targets.column):
        changed += [step("add_months", _SHIFT, date, months) for months in _FISCAL_SHIFTS]
    for value in distinct(changed):
        yield from writer.pieces(value)


def _style(names: Sequence[str]) -> float:
    """Where no example shows it: day and month are padded alike, and only when they stand with other numbers."""
    unpadded = {"d", "m", "w", "j"} & set(names)
    padded = {"dd", "mm", "ww", "jjj"} & set(names)
    if unpadded and list(names[:2]) == ["yyyy", "mm"]:
        return UNHEARD_OF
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


def _carried(date: Found, inputs: Sequence[Found], times: Sequence[Found], targets: Targets) -> Iterator[Found]:
    """Where the targets have a time that was changed, that may carry the date past midnight, which is preferred."""
    clocks = [
        time for time in times if any(part.operation in ("read_time", "read_bare_time") for part in time[1].parts())
    ]
    if not clocks:
        return
    _, likeliest = max(clocks, key=lambda time: (targets.covered(time[0]), -time[1].cost))
    writing = next(part for part in likeliest.parts() if part.operation == "write_time")
    time = writing.arguments[0]
    is_rounded = time.operation in ("round_time", "round_seconds") and time.arguments[1].parameter != "down"
    if is_rounded or time.operation in ("add_minutes", "add", "subtract"):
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
    # A week may also begin on Sunday, or end on Friday.
    week_from_sunday = step("first_day", CHANGE, step("add_days", UNUSUAL, date, 1), "week")
    changes += [step("add_days", 0, week_from_sunday, days) for days in (-1, 5)]
    changes.append(step("add_days", UNUSUAL, step("first_day", CHANGE, date, "week"), 4))
    yield from (change for change in changes if change[0][row] == wanted)
