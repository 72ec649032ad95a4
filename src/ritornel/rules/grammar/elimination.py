"""From an automaton to expressions, by state elimination. States that would make them too long stay as rules."""

from collections.abc import Mapping

from ritornel.rules.export.expressions import (
    NOTHING,
    Choice,
    Expression,
    Name,
    Repeat,
    Series,
    choice,
    repeat,
    series,
)

ENTRY, EXIT = -1, -2  # states that no arc enters, and that none leaves
_MOST_COPIED = 12  # symbols that the removal of one state may write out again


def eliminated(arcs: Mapping[tuple[int, int], Expression], title: str) -> dict[str, Expression]:
    """The rule called `title`, which leads from ENTRY to EXIT, and those that it names."""
    remaining = dict(arcs)
    states = sorted({state for pair in arcs for state in pair} - {ENTRY, EXIT})
    while states:
        cheapest = min(reversed(states), key=lambda state: _copied(remaining, state))
        if _copied(remaining, cheapest) > _MOST_COPIED:
            break
        _remove(remaining, cheapest)
        states.remove(cheapest)

    names: dict[int, Expression] = {state: Name(f"{title}_part{number}") for number, state in enumerate(states, 1)}
    names[EXIT] = NOTHING

    def onward(state: int) -> Expression:
        loop = repeat(remaining.get((state, state), NOTHING))
        ways = [series(label, names[to]) for (source, to), label in remaining.items() if source == state != to]
        return series(loop, choice(*ways))

    return {title: onward(ENTRY)} | {f"{title}_part{number}": onward(state) for number, state in enumerate(states, 1)}


def _copied(arcs: Mapping[tuple[int, int], Expression], state: int) -> int:
    entering = [_size(label) for (source, to), label in arcs.items() if to == state != source]
    leaving = [_size(label) for (source, to), label in arcs.items() if source == state != to]
    loop = _size(arcs.get((state, state), NOTHING))
    ways = len(entering) * len(leaving)
    return sum(entering) * (len(leaving) - 1) + sum(leaving) * (len(entering) - 1) + loop * (ways - 1)


def _size(expression: Expression) -> int:
    match expression:
        case Series(parts) | Choice(parts):
            return sum(map(_size, parts))
        case Repeat(part):
            return _size(part)
    return 0 if expression == NOTHING else 1


def _remove(arcs: dict[tuple[int, int], Expression], state: int) -> None:
    loop = repeat(arcs.pop((state, state), NOTHING))
    entering = {source: arcs.pop((source, to)) for source, to in list(arcs) if to == state}
    leaving = {to: arcs.pop((source, to)) for source, to in list(arcs) if source == state}
    for source, first in entering.items():
        for to, last in leaving.items():
            way = _tidy_series(first, loop, last)
            arcs[source, to] = _factored(arcs[source, to], way) if (source, to) in arcs else way


def _parts(expression: Expression) -> list[Expression]:
    if isinstance(expression, Series):
        return list(expression.parts)
    return [] if expression == NOTHING else [expression]


def _tidy_series(*expressions: Expression) -> Expression:
    """With `a+` for `a a*`, and `a (b a)*` for `(a b)* a`."""
    parts = [part for expression in expressions for part in _parts(expression)]
    for place, part in enumerate(parts):
        if not isinstance(part, Repeat) or (part.least, part.most) != (0, None):
            continue
        looped = _parts(part.part)
        before = parts[:place]
        after = parts[place + 1 :]
        if before[-len(looped) :] == looped:
            return _tidy_series(*before[: -len(looped)], repeat(part.part, 1), *after)
        if after and after[0] == looped[0]:
            turned = repeat(series(*looped[1:], looped[0]))
            return _tidy_series(*before, after[0], turned, *after[1:])
    return series(*parts)


def _factored(one: Expression, other: Expression) -> Expression:
    """Either, with what both begin or end with written once."""
    first = _parts(one)
    second = _parts(other)
    if first and second and first[0] == second[0]:
        return _tidy_series(first[0], _factored(series(*first[1:]), series(*second[1:])))
    if first and second and first[-1] == second[-1]:
        return _tidy_series(_factored(series(*first[:-1]), series(*second[:-1])), first[-1])
    return choice(one, other)
