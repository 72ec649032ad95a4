"""Times of day in the targets: as they came, rounded, shifted, as a range, or as the time between two."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations

from ritornel.rules.programs.language import Found
from ritornel.rules.programs.primitives.dates import DAY, HOUR, MINUTE, TIME, read_time
from ritornel.rules.programs.proposals.patterns import Field, Writer
from ritornel.rules.programs.proposals.pieces import CHANGE, READING, TIE, UNUSUAL, Targets, distinct, read, step

_FIELDS = {
    "HH": Field("hour", 0.4),
    "H": Field("hour", 0.4),
    "h": Field("hour", 0.5),
    "hh": Field("hour", 0.6),
    "mm": Field("minute", 0.4),
    "m": Field("minute", 0.6),
    "ss": Field("second", 0.4),
    "s": Field("second", 0.6),
    "AM": Field("half", 0.2),
}
_STEPS = 60, 30, 15, 10, 5, 1, 20, 6, 120, 180, 240, 360  # minutes, the likeliest first
_ROUNDING = 1.7  # its cost: too much for a rival to the plain hour, which many roundings give by chance
_STEP_RANK = 0.05  # the cost of each place in that list
_SHIFT = 3  # the cost of a number of minutes that was read off a target
_COLON = 3  # the cost of taking bare digits for a time
_GAPS = 0, 1, 60  # minutes from the end of one range to the start of the next
_MOST_TIMES = 4  # in a row


def times_in(texts: Sequence[Found]) -> list[Found]:
    compact = [text for text in texts if all(re.fullmatch("[0-9]{3,4}", cell or "") for cell in text[0])]
    clocks = [_with_colon(text) for text in compact]
    return read("read_time", READING, [*texts, *clocks])[:_MOST_TIMES]


def _with_colon(text: Found) -> Found:
    """Such as 9:30 for 930. The text is only paid for once."""
    hours = step("concat", 0, step("drop", 0, text, -2), ":")
    return step("concat", _COLON - text[1].cost, hours, step("take", 0, text, -2))


def time_pieces(texts: Sequence[Found], targets: Targets) -> Iterator[Found]:
    writer = Writer("write_time", _FIELDS, _style, targets)
    times = times_in(texts)
    spans = [step("time_between", CHANGE, *pair) for pair in permutations(times, 2)]
    for time in times + spans:
        changed = [time]
        for row in targets.leads(time[0]):
            shown = _times_shown(targets.column[row])
            for wanted in shown:
                changed += _changes(time, row, wanted)
            for lower, upper in pairwise(shown):
                width = (upper - lower) % DAY // MINUTE
                for gap in _GAPS if width else ():
                    yield from _ranges(_range_start(time, lower, width + gap), width, writer, targets)
        for value in distinct(changed):
            yield from writer.pieces(value)


def _style(names: Sequence[str]) -> float:
    """AM and PM go with the clock of 12 hours, and an hour alone is a plain number."""
    if "AM" in names and ("H" in names or "HH" in names):
        return 3 * UNUSUAL
    if "AM" not in names and ("h" in names or "hh" in names):
        return UNUSUAL
    return TIE if list(names) == ["HH"] else 0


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


def _changes(time: Found, row: int, wanted: int) -> Iterator[Found]:
    """The roundings and the shift that give the `wanted` time in this row."""
    minutes = (wanted // MINUTE - time[0][row] // MINUTE) % (DAY // MINUTE)
    if not minutes:
        return
    for rank, size in enumerate(_STEPS):
        for way in "off", "down", "up":
            cost = _ROUNDING + _STEP_RANK * rank + (UNUSUAL if way == "up" else 0)
            rounded = step("round_time", cost, time, way, size)
            if rounded[0][row] % DAY == wanted:
                yield rounded
    if minutes * MINUTE > 12 * HOUR:
        minutes -= DAY // MINUTE
    yield step("add_minutes", _SHIFT, time, minutes)


def _range_start(time: Found, one_start: int, size: int) -> Found:
    """For ranges that begin every `size` minutes, one of them at `one_start`."""
    offset = one_start // MINUTE % size  # as for hours that begin at half past
    cost = 0 if DAY // MINUTE % size == 0 else CHANGE
    if not offset:
        return step("round_time", cost, time, "down", size)
    early = step("add_minutes", UNUSUAL, time, -offset)
    return step("add_minutes", 0, step("round_time", cost, early, "down", size), offset)


def _ranges(start: Found, width: int, writer: Writer, targets: Targets) -> Iterator[Found]:
    ends = list(writer.pieces(step("add_minutes", 0, start, width)))
    for first in writer.pieces(start):
        for last in ends:
            if _pattern(first) == _pattern(last):
                yield from targets.ranges(first, last)


def _pattern(piece: Found) -> str:
    return next(part.arguments[1].parameter for part in piece[1].parts() if part.operation == "write_time")
