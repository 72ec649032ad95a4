"""Pieces of a target that repeat a unit, where the number of times follows from the input. Padding is one."""

import re
from collections import Counter
from collections.abc import Iterator

from ritornel.rules.programs import costs
from ritornel.rules.programs.language import Column, Found, call, constant, mapped
from ritornel.rules.programs.primitives.limits import Value
from ritornel.rules.programs.primitives.sequences import repeat, runs

_REPEATED = re.compile(r"(.{1,40}?)\1+")
_SEARCHED = 400  # characters of the longest target in which repeats are sought
_TEXT_UNITS = 6
_LIST_UNITS = 3
_FILLERS = 3  # the commonest items, which may be padding
_LIKELIEST_SIZES = 12  # numbers that may be the size of what is padded
_FEWEST_ROWS = 3  # that must show a width
_SUBTRACTION = 2  # its cost


def repetitions(targets: Column, numbers: list[Found]) -> Iterator[Found]:
    """What the targets repeat, said as often as each of the `numbers` has it, or as often as fills a width."""
    given = [target for target in targets if target is not None]
    counted = [(unit, numbers) for unit in _units(given)]
    items = Counter(target[place : place + 1] for target in given for place in range(len(target)))
    for filler, _ in items.most_common(_FILLERS):
        counted.append((filler, list(_paddings(filler, targets, numbers[:_LIKELIEST_SIZES]))))
    for unit, counts in counted:
        for column, times in counts:
            yield mapped(repeat, [[unit] * len(column), column]), call("repeat", costs.WRAPPER, constant(unit), times)


def _units(targets: list[Value]) -> list[Value]:
    longest = max(targets, key=len)
    if not isinstance(longest, str):
        units = Counter(run[:1] for target in targets for run in runs(target) if len(run) > 1)
        return [unit for unit, _ in units.most_common(_LIST_UNITS)]
    # From both ends, since a unit may take the mark before it or the one after.
    forwards = _REPEATED.findall(longest[:_SEARCHED])
    backwards = [unit[::-1] for unit in _REPEATED.findall(longest[::-1][:_SEARCHED])]
    return [unit for unit, _ in Counter(forwards + backwards).most_common(_TEXT_UNITS)]


def _paddings(filler: Value, targets: Column, sizes: list[Found]) -> Iterator[Found]:
    """A width less a size, or a size less a constant, where that is the length of the filler's run in enough rows."""
    lengths = [_longest_run(filler, target) for target in targets]
    for column, size in sizes:
        rows = [
            (length, number)
            for length, number, target in zip(lengths, column, targets, strict=True)
            if number is not None and target is not None
        ]
        for sign in 1, -1:
            # The least, since the filler may also be part of what it stands beside, as in 00012 and 01000.
            width = min((length + sign * number for length, number in rows), default=0)
            exact = [number for length, number in rows if length + sign * number == width]
            if not width or len(set(exact)) < 2 or len(exact) < max(_FEWEST_ROWS, len(rows) / 3):
                continue
            times = tuple(None if number is None else width - sign * number for number in column)
            operands = (constant(width), size) if sign == 1 else (size, constant(-width))
            yield times, call("subtract", _SUBTRACTION, *operands)


def _longest_run(filler: Value, target: Value) -> int:
    return max((len(run) for run in runs(target or ()) if run[:1] == filler), default=0)
