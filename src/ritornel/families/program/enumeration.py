"""Bottom-up enumeration: programs in order of cost, of which only the first with each column of values is kept.

A kind is `n` (number), `t` (text), `b` (truth), or `[` and the kind of a list's items.
"""

import math
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import compress, islice, product, repeat
from operator import length_hint
from typing import NamedTuple

from ritornel.families.program.language import LOOP_INPUTS, Column, Program, Run, call, constant, mapped
from ritornel.families.program.primitives import PRIMITIVES, Value

Leaf = tuple[str, Program]  # with its kind
_DEAREST = 24
_LOOP = 3  # the cost of applying an operator to each item
_MOST_TWINS = 4
_NUMBERS = {1: 1, 0: 2, 2: 2, -1: 2, 3: 3, -2: 3, 4: 3, -3: 4} | dict.fromkeys(range(5, 11), 4)  # with their costs
_TOKEN = re.compile(r"[^\W_]{2,}|[^\w\s] |[\W_]")


@dataclass(frozen=True)
class Skill:
    """An earlier program, and the kinds of its inputs and its result."""

    program: Program
    takes: tuple[str, ...]
    gives: str


class Operator(NamedTuple):
    """A way to make a program of others. `compute` gives its column from theirs, and `build` the program."""

    cost: int
    takes: tuple[str, ...]
    gives: str
    compute: Callable[[Sequence[Column]], Column]
    build: Callable[..., Program]


class SpentError(Exception):
    """The search has done all the work that it may."""


@dataclass
class Meter:
    """Counts work, in units of about one primitive on one row, so that a search ends alike on every machine."""

    most: float = math.inf
    deadline: float = math.inf
    spent: float = 0.0

    def spend(self, work: float) -> None:
        self.spent += work
        if self.spent > self.most or time.monotonic() > self.deadline:
            raise SpentError


def item_kind(kind: str) -> str:
    return kind.removeprefix("[")


def loop_input(depth: int, name: str, cost: float = 0) -> Program:
    return Program("input", (), (depth, name), cost)


def _uses(name: str) -> Iterator[tuple[list[str], str, int]]:
    """In a primitive's uses, S is any sequence, L any list, E an item of S, and a number stands for itself."""
    for use in filter(None, PRIMITIVES[name].uses.split(", ")):
        for kind in ("t", "[n", "[t") if "S" in use else ("[n", "[t") if "L" in use else ("",):
            *takes, gives, cost = re.sub("[SL]", kind, use).replace("E", item_kind(kind)).split()
            yield takes, gives, int(cost)
    if name == "item":
        yield from (([f"[{kind}", place], kind, 1) for kind in ("[n", "[t") for place in ("1", "-1", "n"))


def _operator(name: str, takes: list[str], gives: str, cost: int) -> tuple[Operator, Callable[..., Value]]:
    function, fixed = PRIMITIVES[name].function, [int(kind) for kind in takes if kind[-1].isdigit()]
    constants = [Program("constant", (), number) for number in fixed]
    bound = (lambda *values: function(*values, *fixed)) if fixed else function

    def compute(columns: Sequence[Column]) -> Column:
        return mapped(function, [*columns, *map(repeat, fixed)])  # type: ignore[list-item]

    kinds = tuple(takes[: len(takes) - len(fixed)])
    compute_ = compute if fixed else partial(mapped, function)
    return Operator(cost, kinds, gives, compute_, lambda *parts: call(name, cost, *parts, *constants)), bound


def _looped(plain: Operator, function: Callable[..., Value], depth: int) -> Operator:
    """The operator on each item of a list: a filter if it gives truths, and otherwise a map."""
    loop, kind = ("keep", f"[{plain.takes[0]}") if plain.gives == "b" else ("each", f"[{plain.gives}")

    def on_items(items: Value, *others: Value) -> Value:
        results = tuple(map(function, items, *map(repeat, others)))
        return tuple(compress(items, results)) if loop == "keep" else None if None in results else results

    def build(items: Program, *others: Program) -> Program:
        return call(loop, _LOOP, items, plain.build(loop_input(depth, "item"), *others), parameter=depth)

    return Operator(
        plain.cost + _LOOP, (f"[{plain.takes[0]}", *plain.takes[1:]), kind, partial(mapped, on_items), build
    )


@lru_cache(maxsize=16)
def operators(skills: tuple[Skill, ...], depth: int) -> list[Operator]:
    """Each use of each primitive, alone and in a loop at `depth`, and the skills."""
    plain = [_operator(name, *use) for name in PRIMITIVES for use in _uses(name)]
    found = [operator for operator, _ in plain]
    found += [_looped(one, function, depth) for one, function in plain if len(one.takes) < 3 and "[[" not in one.gives]
    for skill in skills:

        def compute(columns: Sequence[Column], program: Program = skill.program) -> Column:
            return Run(columns.__getitem__, len(columns[0]))(program)

        build = partial(call, "skill", 2, parameter=skill.program)
        found.append(Operator(2, skill.takes, skill.gives, compute, build))
    return found


def constants(columns: Sequence[tuple[str, Column]]) -> list[Leaf]:
    """Small numbers, and the marks, words and numbers that recur in the columns."""
    leaves = [("n", Program("constant", (), number, cost)) for number, cost in _NUMBERS.items()]
    counts: Counter[Value] = Counter()
    for kind, column in columns:
        for value in filter(None, column if kind in ("t", "[t", "[n") else ()):
            counts.update(dict.fromkeys(_TOKEN.findall(value) if kind == "t" else value, 1))
    rows = max((len(column) for _, column in columns), default=0)
    for rank, (value, count) in enumerate(counts.most_common(14)):
        is_mark = isinstance(value, str) and not value.isalnum()
        if is_mark or count >= max(2, rows * (0.7 if isinstance(value, int) else 0.3)):
            cost = (1 if is_mark and len(value) == 1 else 3) + (rank > 3)
            leaves.append(("n" if isinstance(value, int) else "t", Program("constant", (), value, cost)))
    return [*leaves, ("t", Program("constant", (), "", 3))]


class Bank:
    """The programs found so far over some rows: for each kind, the cheapest with each column, cheapest first."""

    def __init__(
        self, run: Run, leaves: list[Leaf], skills: tuple[Skill, ...] = (), meter: Meter | None = None, depth: int = 0
    ) -> None:
        self.run, self.leaves, self.skills, self.meter, self.depth = run, leaves, skills, meter or Meter(), depth
        self.programs: dict[str, dict[Column, Program]] = defaultdict(dict)
        self.level = 0  # every program up to this cost has been tried
        self._columns = [tuple(run(leaf)) for _, leaf in leaves]
        sizes = [list(map(length_hint, column)) or [0] for column in self._columns]
        self._longest = 4 * max(map(max, sizes)) + 30
        self.weight = 12 + run.rows + max(map(sum, sizes)) / 10  # the work of trying one program
        self._tried, self._steps, self._inner = 0, self._enumerate(), dict[Column, Bank]()

    def grow(self, effort: float) -> None:
        """Go on until it has had so much work in all."""
        while self._tried * self.weight < effort:
            self.meter.spend(100 * self.weight)
            self._tried += 100
            for _ in islice(self._steps, 100):
                pass

    def cheapest(self, kind: str, effort: float) -> Iterator[tuple[Column, Program]]:
        """As many columns of a kind, with their programs, as there is effort to look through."""
        count = min(len(self.programs[kind]), int(effort / self.weight) + 30)
        self.meter.spend(count * self.weight / 6)
        return islice(self.programs[kind].items(), count)

    def inside(self, kind: str, source: Column) -> "Bank":
        """The bank for the body of a loop over the sequences of `source`, with a row for each item."""
        if (kind, source) not in self._inner:
            depth, each = self.depth + 1, item_kind(kind)
            kinds, costs = (each, "n", kind, kind), (1, 2, 3, 3)
            own = [(k, loop_input(depth, name, cost)) for k, name, cost in zip(kinds, LOOP_INPUTS, costs, strict=True)]
            item, earlier, later = own[0][1], own[2][1], own[3][1]
            # The neighbours, and counters of what has gone before.
            own += [(each, Program("item", (side, constant(by)), None, 3)) for side, by in ((earlier, -1), (later, 1))]
            run = Run(self.run.inputs, self.run.rows).inside(source, depth)
            alphabet = dict.fromkeys(run(item))
            counted = [item, *map(constant, alphabet if len(alphabet) < 3 else ())]
            own += [("n", Program("count", (earlier, one), None, 4)) for one in counted]
            leaves = own + [
                (k, Program(p.operation, p.arguments, p.parameter, p.cost + bool(p.operation != "constant")))
                for k, p in self.leaves
            ]
            self._inner[kind, source] = Bank(run, leaves, self.skills, self.meter, depth)
        return self._inner[kind, source]

    def _enumerate(self) -> Iterator[None]:
        levels: dict[tuple[str, int], list[tuple[Column, Program]]] = defaultdict(list)
        blank = self.run.rows / 2
        for cost in range(1, _DEAREST):
            for (kind, leaf), column in zip(self.leaves, self._columns, strict=True):
                if leaf.cost == cost and self.programs[kind].setdefault(column, leaf) is leaf:
                    levels[kind, cost].append((column, leaf))
            for own, takes, gives, compute, build in operators(self.skills, self.depth + 1):
                known, made, sized = self.programs[gives], levels[gives, cost], gives not in "nb"
                for costs in _shares(cost - own, len(takes)):
                    for arguments in product(*(levels[key] for key in zip(takes, costs, strict=True))):
                        columns, parts = zip(*arguments, strict=True)
                        if parts[0].operation == "constant" and (parts[-1].operation == "constant" or takes[0] != "n"):
                            continue
                        yield
                        column = compute(columns)
                        if (first := known.get(column)) is not None:
                            if first.cost == cost and len(first.twins) < _MOST_TWINS:
                                first.twins += (build(*parts),)
                        elif column.count(None) <= blank and not (
                            sized and max(map(length_hint, column)) > self._longest
                        ):
                            known[column] = build(*parts)
                            made.append((column, known[column]))
            self.level = cost


@lru_cache
def _shares(total: int, parts: int) -> list[tuple[int, ...]]:
    return [shares for shares in product(range(1, total + 1), repeat=parts) if sum(shares) == total]
