"""Times and durations in the targets: as they came, rounded, shifted, as a range, or as the time between two."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise, permutations, product

from ritornel.rules.programs.language import Found
from ritornel.rules.programs.primitives.times import DAY, HOUR, MINUTE, TIME, read_bare_time, read_time
from ritornel.rules.programs.proposals.patterns import Field, Writer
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

_FIELDS = {
    "HH": Field("hour", 0.4),
    "H": Field("hour", 0.4),
    "h": Field("hour", 0.5),
    "hh": Field("hour", 0.6),
    "mm": Field("minute", 0.4),
    "m": Field("minute", 0.6),
    "ss": Field("second", 0.4),
    "s": Field("second", 0.6),
    "[h]": Field("hour", 0.55),
    "AM": Field("half", 0.2),
    "A.M.": Field("half", 0.2),
    "A/P": Field("half", 0.6),
}
_DURATION_FIELDS = {name: _FIELDS[name] for name in ("mm", "m", "ss", "s")} | {
    "[d]": Field("day", 0.6),
    "[h]": Field("hour", 0.4),
    "[hh]": Field("hour", 0.4),
    "HH": Field("hour", 0.6),
    "H": Field("hour", 0.6),
    "[m]": Field("minute", 0.5),
    "[mm]": Field("minute", 0.5),
}
_HOURS, _MINUTES, _SECONDS = ("HH", "H"), ("mm", "m"), ("ss", "s")
_LESSER_FIELDS = *_HOURS, *_MINUTES, *_SECONDS
#: What may follow the first field of a duration.
_IN_TURN = {"[d]": (_HOURS, _MINUTES, _SECONDS), "[h]": (_MINUTES, _SECONDS), "[m]": (_SECONDS,)}
_IN_TURN |= {"[hh]": _IN_TURN["[h]"], "[mm]": _IN_TURN["[m]"]}
#: What a target has if it shows a time, a duration, or an angle in degrees and minutes.
_SHOWS_A_TIME = re.compile(
    r"[0-9]:[0-9]{2}|[0-9] ?(?:[ap]m|h|hrs?|hours?|m|mins?|minutes?)(?![a-z])|[0-9]° ?[0-9]+['′]", re.IGNORECASE
)
_BARE_CLOCK = "([0-9]{1,2})(?:[:.h]?([0-5][0-9]))?"
_BARE_RANGE = re.compile(f"(?<![0-9:]){_BARE_CLOCK} ?(?:[-–]|to|and) ?{_BARE_CLOCK}(?![0-9:])")
#: In seconds, the likeliest first.
_STEPS = (
    *(minutes * MINUTE for minutes in (60, 30, 15, 10, 5, 1, 20, 6, 120, 180, 240, 360, 2, 480, 720)),
    30,
    15,
    10,
    5,
)
_ROUNDING = 1.7  # its cost: too much for a rival to the plain hour, which many roundings give by chance
_STEP_RANK = 0.05  # the cost of each place in that list
_SHIFT = 3  # the cost of a number of minutes that was read off a target
_BARE = 2  # the cost of taking bare digits for a time
_DURATION = 2  # the cost of reading a duration: too much for a rival to a time of day
_NO_CLOCK = 6  # the cost of fields in an order that no clock has
_GAPS = 0, 1, MINUTE, HOUR  # seconds from the end of one range to the start of the next
_GRIDS = HOUR, 30 * MINUTE, 15 * MINUTE  # to which a time may be rounded before it is shifted
_MOST_TIMES = 4  # in a row


def times_in(texts: Sequence[Found]) -> list[Found]:
    bare = read("read_bare_time", READING + _BARE, texts)
    return [*read("read_time", READING, texts), *bare][:_MOST_TIMES]


def durations_in(texts: Sequence[Found]) -> list[Found]:
    in_hours = read("read_duration", READING + _DURATION, texts, "hours")
    in_minutes = read("read_duration", READING + _DURATION + UNUSUAL, texts, "minutes")
    return distinct([*in_hours, *in_minutes])[:_MOST_TIMES]


def _counted(texts: Sequence[Found]) -> Iterator[Found]:
    """Bare numbers as so many seconds, minutes, hours, days or milliseconds. A Unix time is one of these."""
    bare = [text for text in texts if all(re.fullmatch("[0-9]+(?:[.][0-9]+)?|", cell or "") for cell in text[0])]
    for number in read("read_number", READING, bare, ".")[:_MOST_TIMES]:
        yield step("as_whole", CHANGE, number)
        for seconds in MINUTE, HOUR, DAY:
            yield step("as_whole", CHANGE, step("times", TIE, number, str(seconds)))
        yield step("divide", UNUSUAL, step("as_whole", CHANGE, number), 1000)


def _assembled(texts: Sequence[Found]) -> Iterator[Found]:
    """From a column of hours and one of minutes."""
    short = [text for text in texts if text[1].operation == "input" and all(len(cell) <= 2 for cell in text[0])]
    for hours, minutes in permutations(short[:_MOST_TIMES], 2):
        time = step("read_time", READING, step("concat", 0, step("concat", 0, hours, ":"), minutes))
        if None not in time[0]:
            yield time


def _moved(times: Sequence[Found], texts: Sequence[Found]) -> Iterator[Found]:
    """Later or earlier by what another column has: a duration, or a number of minutes, hours or seconds."""
    lengths = read("read_duration", READING, texts, "hours")
    for count, (rank, unit) in product(counts_in(texts), enumerate((MINUTE, HOUR, 1))):
        lengths.append(step("as_whole", TIE * rank, step("times", 0, count, str(unit))))
    for time, length in product(times, lengths):
        if apart(time, length):
            yield step("add", CHANGE, time, length)
            yield step("subtract", CHANGE, time, length)


def _in_utc(time: Found, texts: Sequence[Found]) -> Iterator[Found]:
    for offset in read("read_offset", 0, texts):
        yield step("subtract", UNUSUAL, time, step("multiply", -offset[1].cost, offset, MINUTE))


def time_pieces(texts: Sequence[Found], targets: Targets) -> Iterator[Found]:
    clock = Writer("write_time", _FIELDS, _style, targets)
    stopwatch = Writer("write_time", _DURATION_FIELDS, _duration_style, targets)
    times = times_in(texts)
    spans = [step("time_between", CHANGE, *pair) for pair in permutations(times, 2)]
    zoned = [moved for time in times for moved in _in_utc(time, texts)]
    for time in [*times, *spans, *zoned, *_assembled(texts)]:
        yield from _changed_pieces(time, clock, targets)
    for time in _moved(times, texts):  # a lone hour or minute would fit too much by chance
        yield from (piece for piece in clock.pieces(time) if _pattern(piece) not in _FIELDS)
    if not targets.enough(map(_SHOWS_A_TIME.search, targets.column)):
        return
    for span in spans:
        yield from _in_words(list(stopwatch.pieces(span)), targets)
    for count in counts_in(texts):
        if all(value is None or (value % 1 == 0 and 0 <= value < DAY // HOUR) for value in count[0]):
            yield from _changed_pieces(step("as_whole", CHANGE, step("times", 0, count, str(HOUR))), clock, targets)
    durations = durations_in(texts)
    for duration in durations:
        yield from _changed_pieces(duration, stopwatch, targets)
    sums = [step("add", CHANGE, *pair) for pair in combinations(durations, 2)]
    for seconds in distinct([*sums, *_counted(texts)]):
        pieces = [*stopwatch.pieces(seconds), *clock.pieces(seconds)]
        yield from (piece for piece in pieces if _pattern(piece) not in _LESSER_FIELDS)
        yield from _in_words(pieces, targets)


def _in_words(pieces: Sequence[Found], targets: Targets) -> Iterator[Found]:
    """Such as 2h 15m, of its fields. Alone, the minutes of a number of any unit would fit too much by chance."""
    lone = {_pattern(piece): piece for piece in pieces}
    for largest, lesser in _IN_TURN.items():
        wholes = [lone[largest]] if largest in lone else []
        for names in lesser:
            fields = [lone[name] for name in names if name in lone]
            wholes = [joined for whole in wholes for field in fields for joined in targets.ranges(whole, field)]
            yield from (whole for whole in wholes if whole[1].arguments[0].arguments[1].parameter != ":")


def _changed_pieces(time: Found, writer: Writer, targets: Targets) -> Iterator[Found]:
    changed = [time]
    for row in targets.leads(time[0]):
        shown = _times_shown(targets.column[row])
        for wanted in shown or _bare_times(targets.column[row]):
            changed += _changes(time, row, wanted)
        for lower, upper in dict.fromkeys([*pairwise(shown), *_bare_ranges(targets.column[row], time[0][row])]):
            width = (upper - lower) % DAY
            for gap in _GAPS if width else ():
                yield from _ranges(_range_start(time, lower, width + gap), width, writer, targets)
            for start in _on_a_grid(time, row, lower, CHANGE) if width else ():  # as for ranges that overlap
                yield from _ranges(start, width, writer, targets)
    for value in distinct(changed):
        yield from (piece for piece in writer.pieces(value) if _bears_out(value, _pattern(piece)))


def _bears_out(time: Found, pattern: str) -> bool:
    """Hours alone cannot show that a shift is one of 46 minutes."""
    shift = time[1].arguments[-1].parameter if time[1].operation == "add_minutes" else 0
    return shift * MINUTE % HOUR == 0 or "m" in pattern


def _on_a_grid(time: Found, row: int, wanted: int, cost: float) -> Iterator[Found]:
    """Rounded, and then shifted by whole steps, so that it gives the `wanted` time in this row."""
    for (rank, size), way in product(enumerate(_GRIDS), ("down", "off")):
        rounded = _rounded(cost + _STEP_RANK * rank + (TIE if way == "off" else 0), time, way, size)
        shift = (wanted - rounded[0][row] + DAY // 2) % DAY - DAY // 2
        if shift % size == 0 and (size == HOUR or abs(shift) <= HOUR):
            yield _later(UNUSUAL, rounded, shift) if shift else rounded


def _bare_ranges(target: str, time: int) -> Iterator[tuple[int, int]]:
    """The ends of a range round this time that do not each read as a time, such as 6-8, 6-8 pm or 1800-1830."""
    for found in _BARE_RANGE.finditer(target):
        lower = int(found[1]) * HOUR + int(found[2] or 0) * MINUTE
        upper = int(found[3]) * HOUR + int(found[4] or 0) * MINUTE
        width = (upper - lower) % (12 * HOUR)
        for start in lower, lower + 12 * HOUR:
            if (time - start) % DAY <= width + HOUR:
                yield start % DAY, (start + width) % DAY


def _duration_style(names: Sequence[str]) -> float:
    """Only the first field of a duration goes on counting, and each further one is of the next unit, in two digits."""
    usual = [
        padded for padded, _ in _IN_TURN.get(names[0], (_MINUTES, _SECONDS) if names[0] in _HOURS else (_SECONDS,))
    ]
    return 0 if list(names[1:]) == usual[: len(names) - 1] else UNHEARD_OF


def _style(names: Sequence[str]) -> float:
    """AM and PM go with the clock of 12 hours, a clock's minutes have two digits, and an hour alone is a number."""
    has_half = not {"AM", "A.M.", "A/P"}.isdisjoint(names)
    if has_half and ("[h]" in names or "H" in names or "HH" in names):
        return UNHEARD_OF
    if not _is_in_order(names):
        return _NO_CLOCK
    if {"m", "s"} & set(names[1:]):
        return UNHEARD_OF
    if not has_half and ("h" in names or "hh" in names):
        return UNUSUAL if names[0] == "h" else UNHEARD_OF
    return TIE if list(names) == ["HH"] else 0


def _is_in_order(names: Sequence[str]) -> bool:
    """Whether its fields are neighbours, the larger first. Seconds that are all zero would stand in for any "00"."""
    units = " ".join(_FIELDS[name].says for name in names if _FIELDS[name].says != "half")
    return units in "hour minute second"


def _times_shown(target: str) -> list[int]:
    times = []
    rest = target.lower()
    for _ in range(_MOST_TIMES):
        found = TIME.search(rest)
        if not found:
            break
        times.append(read_time(found[0]))
        rest = rest[max(found.end(group) for group in range(1, TIME.groups + 1)) :]
    return [time for time in times if time is not None]


def _bare_times(target: str) -> list[int]:
    return [time for time in map(read_bare_time, re.findall("[0-9]{4,}", target)[:_MOST_TIMES]) if time is not None]


def _rounded(cost: float, time: Found, way: str, seconds: int) -> Found:
    if seconds % MINUTE:
        return step("round_seconds", cost, time, way, seconds)
    return step("round_time", cost, time, way, seconds // MINUTE)


def _later(cost: float, time: Found, seconds: int) -> Found:
    if seconds % MINUTE:
        return step("add", cost, time, seconds)
    return step("add_minutes", cost, time, seconds // MINUTE)


def _changes(time: Found, row: int, wanted: int) -> Iterator[Found]:
    """The roundings and the shift that give the `wanted` time in this row."""
    minutes = (wanted // MINUTE - time[0][row] // MINUTE) % (DAY // MINUTE)
    if not minutes and wanted % MINUTE in (0, time[0][row] % MINUTE):
        return
    for rank, size in enumerate(_STEPS):
        for way in "off", "down", "up":
            rounded = _rounded(_ROUNDING + _STEP_RANK * rank + (UNUSUAL if way == "up" else 0), time, way, size)
            if rounded[0][row] % DAY == wanted:
                yield rounded
    if minutes * MINUTE > 12 * HOUR:
        minutes -= DAY // MINUTE
    if minutes:
        yield step("add_minutes", _SHIFT, time, minutes)
        yield from _on_a_grid(time, row, wanted, _SHIFT)
    if wanted % MINUTE not in (0, time[0][row] % MINUTE):
        yield _later(_SHIFT + UNUSUAL, time, (wanted - time[0][row] + DAY // 2) % DAY - DAY // 2)


def _range_start(time: Found, one_start: int, size: int) -> Found:
    """For ranges that begin every `size` seconds, one of them at `one_start`."""
    offset = one_start % size  # as for hours that begin at half past
    cost = 0 if DAY % size == 0 else CHANGE
    if not offset:
        return _rounded(cost, time, "down", size)
    return _later(0, _rounded(cost, _later(UNUSUAL, time, -offset), "down", size), offset)


def _ranges(start: Found, width: int, writer: Writer, targets: Targets) -> Iterator[Found]:
    ends = list(writer.pieces(_later(0, start, width)))
    for first in writer.pieces(start):
        for last in ends:
            if _pattern(first) in (_pattern(last), _pattern(last).removesuffix("AM").rstrip()):
                yield from targets.ranges(first, last)


def _pattern(piece: Found) -> str:
    return next(part.arguments[1].parameter for part in piece[1].parts() if part.operation == "write_time")
