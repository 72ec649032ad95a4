"""Dates in the targets: as they came, shifted, or at the start or end of their week, month, quarter or year."""

import datetime
import re
from collections.abc import Iterator, Sequence
from itertools import permutations, product

from ritornel.rules.programs.language import Found, Run, constant
from ritornel.rules.programs.primitives import READERS
from ritornel.rules.programs.primitives.dates import (
    MONTH_AND_DAY,
    MONTH_FIELD,
    WEEKDAY_FIELD,
    months_between,
    read_date,
    read_month,
    read_weekday,
)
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
    apart,
    counts_in,
    distinct,
    read,
    step,
)

_MONTH_FIELDS = {
    "mmmm": Field("month", 0.4),
    "mmm": Field("month", 0.4),
    "mmmmm": Field("month", 2.5),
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
        "U": Field("week", 3.2),
        "gggg": Field("year", 2.2),
        "ww": Field("week", 1.5),
        "w": Field("week", 1.5),
        "jjj": Field("day of the year", 2),
        "j": Field("day of the year", 2),
    }
)
#: Fields that are likelier where the targets show a week: in some way, after a W, and in full as in ISO 8601.
_WEEK_FIELDS = {
    r"(?i)(?:^|[^a-z])(?:week|wk|[ck]?w)\W?[0-9]": {"gggg": Field("year", 1), "U": Field("week", 1.8)},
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
_CALENDAR_UNITS = ("add_days", 1), ("add_days", 7), ("add_months", 1), ("add_months", 12)
_MOST_DAYS_UNSEEN = 31  # in a shift, where the targets show no year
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
    for date in _moved(dates, inputs):
        yield from (piece for piece in writer.pieces(date) if len(_pattern(piece)) > len("mmmm"))
    for date in dates:
        yield from _small_numbers(date, targets)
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


def _moved(dates: Sequence[Found], inputs: Sequence[Found]) -> Iterator[Found]:
    """Later or earlier by the days, weeks, months or years that another column counts."""
    for date, count, sign in product(dates, counts_in(inputs), (1, -1)):
        for name, factor in _CALENDAR_UNITS if apart(date, count) else ():
            scaled = count if sign * factor == 1 else step("times", UNUSUAL, count, str(sign * factor))
            yield step(name, CHANGE, date, step("as_whole", 0, scaled))


def _small_numbers(date: Found, targets: Targets) -> Iterator[Found]:
    """The weekday counted from Sunday, and the length of the month. So little fits by chance unless it is all."""
    for changed, field in (step("add_days", CHANGE, date, 1), "u"), (step("last_day", CHANGE, date, "month"), "d"):
        text = step("write_date", CHANGE, changed, field)
        if tuple(text[0]) == tuple(targets.column):
            yield text


def _pattern(piece: Found) -> str:
    return next(part.arguments[1].parameter for part in piece[1].parts() if part.operation == "write_date")


def _week_fields(targets: Targets) -> dict[str, Field]:
    fields: dict[str, Field] = {}
    for notation, likelier in _WEEK_FIELDS.items():
        if targets.enough(re.search(notation, target) for target in targets.column):
            fields |= likelier
    return fields


def _partial(texts: Sequence[Found]) -> Iterator[tuple[Found, dict[str, Field]]]:
    """A month, a weekday, or a month with a day or a short year, as dates with the fields that they really have."""
    for month in distinct(read("read_month", READING + UNUSUAL, texts)):
        yield month, _MONTH_FIELDS
    for weekday in distinct(read("read_weekday", READING + UNUSUAL, texts)):
        yield weekday, _WEEKDAY_FIELDS
    yearless = [text for text in texts if not any(re.search("[0-9]{3}|:", cell or "") for cell in text[0])]
    for day in dates_in([step("concat", CHANGE, text, _LEAP_YEAR) for text in yearless]):
        yield day, _MONTH_FIELDS | _DAY_FIELDS
    for text in yearless:  # such as Dec-05 and 11/04
        month = step("read_date", READING + UNUSUAL, step("concat", CHANGE, "1 ", text), "dmy")
        if None not in month[0]:
            yield month, _PERIOD_FIELDS


def _changed_pieces(date: Found, carried: list[Found], writer: Writer, targets: Targets) -> Iterator[Found]:
    changed = [date, *carried]
    for row in targets.leads(date[0]):
        changed += _changes(date, row, targets.column[row])
    if targets.enough(re.search("Q[1-4]|FY", target) for target in targets.column):
        changed += [step("add_months", _SHIFT, date, months) for months in _FISCAL_SHIFTS]
    for value in distinct(changed):
        # Months alone cannot show that a shift is one of 28 days.
        needs_a_day = value not in carried and value[1].operation == "add_days" and _is_read_off(value)
        yield from (piece for piece in writer.pieces(value) if "d" in _pattern(piece).lower() or not needs_a_day)


def _is_read_off(date: Found) -> bool:
    return date[1].arguments[0].operation in READERS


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


def _changes(date: Found, row: int, target: str) -> Iterator[Found]:
    """Those that give, in this row, a date that the target shows in whole or in part."""
    own = date[0][row]
    target = target.lower()
    days = _dates_shown(target, own)
    for wanted in sorted(set(days) - {own}):
        shifts = [step("add_days", _SHIFT, date, (wanted - own).days), _months_later(date, row, wanted)]
        yield from (change for change in [*shifts, *_edges(date)] if change[0][row] == wanted)
    if days:
        return
    for month in filter(None, map(read_month, _each(MONTH_FIELD, target))):
        if month.month != own.month:
            yield step("add_months", _SHIFT, date, (month.month - own.month + 5) % 12 - 5)
        yield from (edge for edge in _ends(date, "quarter") if edge[0][row].month == month.month)
    for weekday in map(read_weekday, _each(WEEKDAY_FIELD, target)):
        if weekday.weekday() != own.weekday():
            yield step("add_days", _SHIFT, date, (weekday.weekday() - own.weekday() + 3) % 7 - 3)


def _each(pattern: re.Pattern[str], target: str) -> list[str]:
    """Its first match, and that in the second half of a range."""
    return [found[0] for text in _halves(target) if (found := pattern.search(text))]


def _halves(target: str) -> tuple[str, str]:
    return target, target[len(target) // 2 - 1 :]


def _dates_shown(target: str, own: datetime.date) -> list[datetime.date]:
    """The first, and the second of a range. One with no year is taken to be near the row's `own` date."""
    whole = [read_date(text, order) for text in _halves(target) for order in ("mdy", "dmy")]
    if any(whole):
        return list(filter(None, whole))
    days = [*_each(MONTH_AND_DAY, target), *re.findall(r"\b[0-9]{1,2}(?: [a-z]{3,9}|/[0-9]{1,2})\b", target)]
    years = range(own.year - 1, own.year + 2)
    near = (read_date(f"{day} {year}", order) for day, year, order in product(days, years, ("mdy", "dmy")))
    return [day for day in near if day and abs((day - own).days) <= _MOST_DAYS_UNSEEN]


def _months_later(date: Found, row: int, wanted: datetime.date) -> Found:
    return step("add_months", _SHIFT, date, months_between(date[0][row].replace(day=1), wanted))


def _ends(date: Found, period: str) -> list[Found]:
    return [step(edge, CHANGE, date, period) for edge in ("first_day", "last_day")]


def _edges(date: Found) -> Iterator[Found]:
    """The ends of its week, month, quarter and year, and the days just beyond them."""
    for period in "week", "month", "quarter", "year":
        first, last = _ends(date, period)
        yield from (first, last, step("add_days", CHANGE, first, -1), step("add_days", CHANGE, last, 1))
    yield step("last_day", CHANGE, step("add_months", CHANGE, date, 1), "month")
    # A week may also begin on Sunday, or end on Friday.
    week_from_sunday = step("first_day", CHANGE, step("add_days", UNUSUAL, date, 1), "week")
    yield from (step("add_days", 0, week_from_sunday, days) for days in (-1, 5))
    yield step("add_days", UNUSUAL, step("first_day", CHANGE, date, "week"), 4)
