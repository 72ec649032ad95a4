"""Giving a rule of its own to each longer expression that a grammar has more than once."""

from collections import Counter
from collections.abc import Iterator, Mapping

from ritornel.rules.export.expressions import (
    Choice,
    Expression,
    Name,
    Repeat,
    Series,
    leaves,
    replaced,
)
from ritornel.rules.grammar.syntax import BLANK, GAP

_SHORTEST = 4  # symbols


def with_phrases(rules: Mapping[str, Expression]) -> dict[str, Expression]:
    """The longest are named first."""
    named = dict(rules)
    while True:
        times = Counter(part for body in named.values() for part in _parts(body))
        repeated = [part for part in times if times[part] > 1 and _length(part) >= _SHORTEST]
        if not repeated:
            return named
        longest = max(repeated, key=_length)
        name = f"phrase_{len(named) - len(rules) + 1}"
        named = {own: replaced(body, {longest: Name(name)}) for own, body in named.items()}
        named[name] = longest


def _parts(expression: Expression) -> Iterator[Expression]:
    yield expression
    match expression:
        case Series(parts) | Choice(parts):
            for part in parts:
                yield from _parts(part)
        case Repeat(part):
            yield from _parts(part)


def _length(expression: Expression) -> int:
    return sum(leaf not in (GAP, BLANK) for leaf in leaves(expression))
