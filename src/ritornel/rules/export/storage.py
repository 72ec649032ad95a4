"""An expression as JSON values. A text is a string, and anything else a list that begins with its kind."""

import sys
from typing import Any

from ritornel.rules.export.expressions import Characters, Choice, Expression, Name, Repeat, Series, Text

_HIGHEST_COUNT = 100_000


def stored(expression: Expression) -> Any:
    match expression:
        case Text(text):
            return text
        case Characters(ranges):
            return ["class", *map(list, ranges)]
        case Series(parts):
            return ["series", *map(stored, parts)]
        case Choice(options):
            return ["choice", *map(stored, options)]
        case Repeat(part, least, most):
            return ["repeat", stored(part), least, most]
        case Name(name):
            return ["name", name]


def restored(description: Any) -> Expression:
    """Raises ValueError if it is damaged."""
    match description:
        case str():
            return Text(description)
        case ["class", *ranges] if ranges and all(map(_is_range, ranges)):
            return Characters.within(map(tuple, ranges))
        case ["name", str(name)]:
            return Name(name)
        case ["series", *parts] if parts:
            return Series(tuple(map(restored, parts)))
        case ["choice", *options] if options:
            return Choice(tuple(map(restored, options)))
        case ["repeat", part, int(least), int() | None as most] if part and _are_counts(least, most):
            return Repeat(restored(part), least, most)
    raise ValueError("a part of its rule is damaged")


def _is_range(description: Any) -> bool:
    match description:
        case [int(first), int(last)]:
            return 0 <= first <= last <= sys.maxunicode
    return False


def _are_counts(least: int, most: int | None) -> bool:
    return 0 <= least <= _HIGHEST_COUNT and (most is None or max(least, 1) <= most <= _HIGHEST_COUNT)
