"""The ways in which enumeration makes a program of smaller ones: primitives, alone and in loops, and skills."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import compress, repeat
from typing import NamedTuple

from ritornel.rules.programs import costs
from ritornel.rules.programs.language import Column, Program, call, constant, item_kind, loop_input, mapped
from ritornel.rules.programs.primitives import KIND_VARIABLES, PRIMITIVES, Use
from ritornel.rules.programs.primitives.limits import Value
from ritornel.rules.programs.settings import SETTINGS


@dataclass(frozen=True)
class Skill:
    """An earlier program, and the kinds of its inputs and its result."""

    program: Program
    takes: tuple[str, ...]
    gives: str
    cost: int = costs.SKILL


class Operator(NamedTuple):
    """`compute` gives a column from those of the arguments, and `build` a program from theirs."""

    cost: int
    takes: tuple[str, ...]
    gives: str
    compute: Callable[[Sequence[Column]], Column]
    build: Callable[..., Program]


@cache
def operators(
    depth: int, favoured: frozenset[str] = frozenset(), unlikely: frozenset[str] = frozenset()
) -> list[Operator]:
    """Each use of each primitive, alone and in a loop at `depth`. The `favoured` cost less, and the `unlikely` more."""
    alone = []
    looped = []
    for name, primitive in PRIMITIVES.items():
        for use in (concrete for general in primitive.uses for concrete in _concrete(general)):
            cost = max(1, use.cost - 1) if name in favoured else use.cost
            if name in unlikely:
                cost += costs.UNLIKELY
            operator, on_each = _operator(name, use, cost)
            alone.append(operator)
            if len(operator.takes) <= 2 and "[[" not in operator.gives:
                looped.append(_looped(operator, on_each, depth))
    for name in "count", "position":
        looped += [_reflexive(name, kind, depth) for kind in KIND_VARIABLES["S"]]
    return alone + looped


def favoured_primitives(skills: Sequence[Skill]) -> frozenset[str]:
    """The prior that many skills teach."""
    if len(skills) < SETTINGS.many_skills:
        return frozenset()
    counts = Counter(name for skill in skills for name in {part.operation for part in skill.program.parts()})
    return frozenset(name for name, count in counts.items() if SETTINGS.favoured_one_in * count >= len(skills))


def _concrete(use: Use) -> Iterator[Use]:
    """The use, with each kind that its variable stands for."""
    variable = re.search(f"[{''.join(KIND_VARIABLES)}]", use.takes)
    if not variable:
        yield use
        return
    for kind in KIND_VARIABLES[variable[0]]:
        filled = str.maketrans({variable[0]: kind, "E": item_kind(kind)})
        yield Use(use.takes.translate(filled), use.gives.translate(filled), use.cost)


def _operator(name: str, use: Use, cost: int) -> tuple[Operator, Callable[..., Value]]:
    """With a function that gives what it makes of each item of a list."""
    primitive = PRIMITIVES[name].function
    takes = tuple(word for word in use.takes.split() if not word[-1].isdigit())
    fixed = [int(word) for word in use.takes.split() if word[-1].isdigit()]
    last_arguments = [constant(number, cost=0) for number in fixed]

    endless = [repeat(number) for number in fixed]

    def compute(columns: Sequence[Column]) -> Column:
        return mapped(primitive, [*columns, *endless])

    def on_each(items: Value, *others: Value) -> Value:
        return tuple(map(primitive, items, *map(repeat, others), *endless))

    def build(*arguments: Program) -> Program:
        return call(name, cost, *arguments, *last_arguments)

    return Operator(cost, takes, use.gives, compute if fixed else partial(mapped, primitive), build), on_each


def _looped(plain: Operator, on_each: Callable[..., Value], depth: int) -> Operator:
    """The operator on each item of a list: a filter if it gives truths, and otherwise a map."""
    is_filter = plain.gives == "b"
    takes = (f"[{plain.takes[0]}", *plain.takes[1:])

    def on_items(items: Value, *others: Value) -> Value:
        results = on_each(items, *others)
        if is_filter:
            return tuple(compress(items, results))
        return None if None in results else results

    def build(items: Program, *others: Program) -> Program:
        body = plain.build(loop_input(depth, "item"), *others)
        return call("keep" if is_filter else "each", costs.LOOP, items, body, parameter=depth)

    gives = takes[0] if is_filter else f"[{plain.gives}"
    return Operator(plain.cost + costs.LOOP, takes, gives, partial(mapped, on_items), build)


def _reflexive(name: str, kind: str, depth: int) -> Operator:
    """What a primitive says of each item of a sequence in that same sequence."""
    function = PRIMITIVES[name].function
    cost = costs.LOOP + 1

    def on_items(items: Value) -> Value:
        return tuple(map(function, repeat(items), items))

    def build(items: Program) -> Program:
        body = Program(name, (items, loop_input(depth, "item")))
        return Program("each", (items, body), depth, cost + items.cost)

    return Operator(cost, (kind,), "[n", partial(mapped, on_items), build)
