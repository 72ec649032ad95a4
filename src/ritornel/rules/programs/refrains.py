"""Pieces of a target that say one thing several times, where the number of times follows from the input."""

import re
from collections import Counter
from collections.abc import Iterator

from ritornel.rules.programs.enumeration import Found
from ritornel.rules.programs.language import Column, call, constant, mapped
from ritornel.rules.programs.primitives import PRIMITIVES, Value

_FEWEST_ROWS, _LIKELIEST_SIZES = 3, 12
_runs, _repeat = (PRIMITIVES[name].function for name in ("runs", "repeat"))


def refrains(targets: Column, numbers: list[Found]) -> Iterator[Found]:
    """What the targets repeat, said as often as each of the `numbers` has it, or as often as fills a width."""
    given = [target for target in targets if target is not None]
    if isinstance(longest := max(given, key=len), str):
        # From both ends, since a refrain may take the mark before it or the one after.
        units = [unit[::turn] for turn in (1, -1) for unit in re.findall(r"(.{1,40}?)\1+", longest[::turn][:400])]
    else:
        units = [run[:1] for target in given for run in _runs(target) if len(run) > 1]
    counted = [(unit, numbers) for unit, _ in Counter(units).most_common(6 if isinstance(longest, str) else 3)]
    fillers = Counter(target[place : place + 1] for target in given for place in range(len(target))).most_common(3)
    counted += [(filler, list(_offsets(filler, targets, numbers[:_LIKELIEST_SIZES]))) for filler, _ in fillers]
    for unit, counts in counted:
        for column, times in counts:
            yield mapped(_repeat, [[unit] * len(column), column]), call("repeat", 1, constant(unit), times)


def _offsets(filler: Value, targets: Column, sizes: list[Found]) -> Iterator[Found]:
    """A constant less a size, or a size less a constant, where that is the length of the filler's run in most rows."""
    runs = [max((len(run) for run in _runs(target or ()) if run[:1] == filler), default=0) for target in targets]
    for column, size in sizes:
        rows = [(run, n) for run, n, target in zip(runs, column, targets, strict=True) if None not in (n, target)]
        for sign in 1, -1:
            # The least, since the filler may also be part of what it stands beside, as in 00012 and 01000.
            width = min((run + sign * n for run, n in rows), default=0)
            exact = [n for run, n in rows if run + sign * n == width]
            if width and len(set(exact)) > 1 and len(exact) >= max(_FEWEST_ROWS, len(rows) / 3):
                times = tuple(None if n is None else width - sign * n for n in column)
                yield times, call("subtract", 2, *(constant(sign * width), size)[::sign])
