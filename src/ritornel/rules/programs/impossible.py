"""Answers such as 17:89 and 31 February, which come of treating a time or a date as a text or as numbers."""

import re
from collections.abc import Callable
from typing import Literal

from ritornel.rules.programs.language import Column, Program
from ritornel.rules.programs.primitives.dates import MONTH_AND_DAY, MONTH_FIELD, read_date
from ritornel.rules.programs.primitives.times import read_time

Moment = Literal["time", "minutes", "date", "day"]

_CLOCK = re.compile("[0-9]:[0-9]{2}(?![0-9])")
_BAD_MINUTES = re.compile("[0-9]:(?:[6-9][0-9]|-)")
_MARKED_DATE = re.compile(r"[0-9]([-/.])[0-9]{1,2}\1[0-9]")


def _has_time(text: str) -> bool:
    return _has_minutes(text) and read_time(text) is not None


def _has_minutes(text: str) -> bool:
    """As a duration has too, whose hours have no limit."""
    return bool(_CLOCK.search(text)) and not _BAD_MINUTES.search(text)


def _has_date(text: str) -> bool:
    """Bare digits would too often read as a date by chance."""
    is_marked = _MARKED_DATE.search(text) or MONTH_FIELD.search(text.lower())
    return bool(is_marked) and read_date(text, "mdy or dmy") is not None


def _has_day(text: str) -> bool:
    """A named month with its day, in a year that has them all."""
    found = MONTH_AND_DAY.search(text.lower())
    return _has_date(f"{found[1]} {found[2]} 2000" if found else f"{text} 2000")


#: For the primitive that cannot write an impossible one: the tests, the strictest first.
_TESTS: dict[str, dict[Moment, Callable[[str], bool]]] = {
    "write_time": {"time": _has_time, "minutes": _has_minutes},
    "write_date": {"date": _has_date, "day": _has_day},
}


def moments_at_risk(program: Program, targets: Column) -> tuple[Moment, ...]:
    """Those that every target has, unless the program writes them whole."""
    filled = [target for target in targets if target]
    if not filled or not isinstance(filled[0], str):
        return ()
    found: list[Moment] = []
    for writer, tests in _TESTS.items():
        if program.operation != writer:
            found += [moment for moment, test in tests.items() if all(map(test, filled))][:1]
    return tuple(found)


def impossible(moment: Moment, answers: Column) -> list[int]:
    """The rows whose answer lacks it."""
    test = next(tests[moment] for tests in _TESTS.values() if moment in tests)
    lacking = {answer for answer in set(answers) if answer and not test(answer)}
    return [row for row, answer in enumerate(answers) if answer in lacking] if lacking else []
