"""An automaton as a regular expression, by eliminating its states one at a time."""

from collections.abc import Iterable
from itertools import permutations

from ritornel.data.vocabulary import END
from ritornel.rules.automaton.minimal import Arcs
from ritornel.rules.export.expressions import (
    NOTHING,
    Characters,
    Choice,
    Expression,
    Name,
    Repeat,
    Series,
    Text,
    choice,
    repeat,
    series,
)
from ritornel.rules.export.notation import Notation, in_quotes
from ritornel.rules.export.regex import readable

_MOST_STATES = 30
_LONGEST = 110  # characters that a person will read
_MOST_NESTED = 2  # repetitions within each other
_FEW_STATES = 5  # are eliminated in every order
_MOST_PARTS = 200  # at which an elimination is given up

_BEFORE = -1  # a new state, from which the start is entered
_AFTER = -2  # and one to which the ends lead

Edges = dict[tuple[int, int], Expression]


def short_expression(arcs: Arcs) -> str | None:
    """If there is one that a person could read. Symbols that are words stand apart; characters are run together."""
    if len(arcs) > _MOST_STATES:
        return None
    symbols = {symbol for own in arcs for symbol in own if isinstance(symbol, str)}
    of_characters = all(len(symbol) == 1 for symbol in symbols)
    edges = _edges(arcs, of_characters)
    orders: list[Iterable[int] | None] = [None]
    if len(arcs) <= _FEW_STATES:
        orders += permutations(range(len(arcs)))
    written = readable if of_characters else _Words().written
    expressions = filter(None, (_eliminated(edges, len(arcs), order) for order in orders))
    texts = [written(own) for own in expressions if _nesting(own) <= _MOST_NESTED]
    shortest = min(texts, key=len, default="")
    return shortest if 0 < len(shortest) <= _LONGEST else None


class _Words(Notation):
    def text(self, text: str) -> str:
        return in_quotes(text)

    def in_class(self, character: str) -> str:
        return character

    def name(self, name: str) -> str:
        return name if name.replace("_", "").replace("-", "").isalnum() else in_quotes(name)


def _edges(arcs: Arcs, of_characters: bool) -> Edges:
    edges: Edges = {(_BEFORE, 0): NOTHING}
    for source, own in enumerate(arcs):
        if END in own:
            edges[source, _AFTER] = NOTHING
        for target in set(own.values()):
            symbols = [symbol for symbol in own if isinstance(symbol, str) and own[symbol] == target]
            if of_characters and symbols:
                edges[source, target] = Characters.of(symbols)
            elif symbols:
                edges[source, target] = choice(*map(Name, symbols))
    return edges


def _eliminated(edges: Edges, states: int, order: Iterable[int] | None) -> Expression | None:
    """Without an `order`, the state whose elimination adds least goes next."""
    left = set(range(states))
    given = iter(order or ())
    while left:
        state = next(given) if order else min(left, key=lambda state: _growth(edges, state))
        left.remove(state)
        edges = _without(edges, state)
        if max(map(_size, edges.values())) > _MOST_PARTS:
            return None
    return edges[_BEFORE, _AFTER]


def _neighbours(edges: Edges, state: int) -> tuple[dict[int, Expression], dict[int, Expression]]:
    """The edges into a state by their sources, and those out of it by their targets. Its loop is in neither."""
    entries = {source: own for (source, target), own in edges.items() if target == state != source}
    exits = {target: own for (source, target), own in edges.items() if source == state != target}
    return entries, exits


def _growth(edges: Edges, state: int) -> int:
    """The weight of Delgado and Morais (2004)."""
    entries, exits = _neighbours(edges, state)
    loop = _size(edges.get((state, state), NOTHING))
    of_entries = sum(map(_size, entries.values())) * (len(exits) - 1)
    of_exits = sum(map(_size, exits.values())) * (len(entries) - 1)
    return of_entries + of_exits + loop * (len(entries) * len(exits) - 1)


def _without(edges: Edges, state: int) -> Edges:
    entries, exits = _neighbours(edges, state)
    loops = repeat(edges.get((state, state), NOTHING))
    rest = {ends: own for ends, own in edges.items() if state not in ends}
    for source, entering in entries.items():
        for target, leaving in exits.items():
            through = _series([*_parts(entering), *_parts(loops), *_parts(leaving)])
            rest[source, target] = _either(rest[source, target], through) if (source, target) in rest else through
    return rest


def _parts(expression: Expression) -> list[Expression]:
    if isinstance(expression, Series):
        return list(expression.parts)
    return [] if expression == NOTHING else [expression]


def _series(parts: list[Expression]) -> Expression:
    """With `x x*` written as `x+`."""
    kept: list[Expression] = []
    for part in parts:
        if isinstance(part, Repeat) and (part.least, part.most) == (0, None):
            once = _parts(part.part)
            if kept[-len(once) :] == once:
                kept[-len(once) :] = [repeat(part.part, least=1)]
                continue
        kept.append(part)
    return series(*kept)


def _either(one: Expression, other: Expression) -> Expression:
    """With what both begin and end with written once."""
    first = _parts(one)
    second = _parts(other)
    opening: list[Expression] = []
    closing: list[Expression] = []
    while first and second and first[0] == second[0]:
        opening.append(first.pop(0))
        second.pop(0)
    while first and second and first[-1] == second[-1]:
        closing.insert(0, first.pop())
        second.pop()
    return _series([*opening, choice(series(*first), series(*second)), *closing])


def _children(expression: Expression) -> tuple[Expression, ...]:
    match expression:
        case Series(parts) | Choice(parts):
            return parts
        case Repeat(part):
            return (part,)
        case _:
            return ()


def _size(expression: Expression) -> int:
    return 0 if isinstance(expression, Text) else 1 + sum(map(_size, _children(expression)))


def _nesting(expression: Expression) -> int:
    inner = max(map(_nesting, _children(expression)), default=0)
    is_unbounded = isinstance(expression, Repeat) and expression.most is None
    return inner + 1 if is_unbounded else inner
