"""Bottom-up enumeration: programs in order of cost, of which only the first with each column of values is kept.

A kind is `n` (number), `t` (text), `b` (truth), or `[` and the kind of a list's items.
"""

import gc
import math
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import compress, islice, product, repeat
from operator import itemgetter, length_hint
from typing import NamedTuple

from ritornel.rules.programs.language import LOOP_INPUTS, Column, Program, Run, TooLongError, call, constant, mapped
from ritornel.rules.programs.primitives import PRIMITIVES, Value

Leaf = tuple[str, Program]  # with its kind
Found = tuple[Column, Program]  # with its values
Rows = int  # a set of rows, as a byte for each
#: In a primitive's uses, each letter stands for these kinds in turn, E for their items, and a number for itself.
_STAND_FOR = {"S": ("t", "[n", "[t"), "L": ("[n", "[t"), "I": ("t", "[n", "[t", "[[n", "[[t")}
_DEAREST = 24
_MANY_SKILLS = 20
_LOOP = 2  # the cost of applying an operator to each item
_MOST_TWINS, _STRIDE = 4, 32
_GROWTH = 4  # it tries so many programs for each that a search looks at
_NUMBERS = {1: 1, 0: 2, 2: 2, -1: 2, 3: 3, -2: 3, 4: 3} | dict.fromkeys([-3, -4, *range(5, 11)], 4)  # with their costs


@dataclass(frozen=True)
class Skill:
    """An earlier program, and the kinds of its inputs and its result."""

    program: Program
    takes: tuple[str, ...]
    gives: str
    cost: int = 2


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


@contextmanager
def uncollected() -> Iterator[None]:
    """Looking through the banks for garbage, again and again, would take a third of a search's time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def rows_where(truths: Iterable[Value]) -> Rows:
    return int.from_bytes(bytes(map(bool, truths)), "little")


def item_kind(kind: str) -> str:
    return kind.removeprefix("[")


def loop_input(depth: int, name: str, cost: float = 0) -> Program:
    return Program("input", (), (depth, name), cost)


def _uses(name: str) -> Iterator[tuple[list[str], str, int]]:
    for use in filter(None, PRIMITIVES[name].uses.split(", ")):
        for kind in next((kinds for letter, kinds in _STAND_FOR.items() if letter in use), [""]):
            *takes, gives, cost = re.sub("[SLI]", kind, use).replace("E", item_kind(kind)).split()
            yield takes, gives, int(cost)


def _operator(name: str, takes: list[str], gives: str, cost: int) -> tuple[Operator, Callable[..., Value]]:
    """With its function of one row."""
    primitive, fixed = PRIMITIVES[name].function, [int(kind) for kind in takes if kind[-1].isdigit()]
    function = (lambda *values: primitive(*values, *fixed)) if fixed else primitive
    kinds, last = tuple(takes[: len(takes) - len(fixed)]), [Program("constant", (), number) for number in fixed]
    return Operator(cost, kinds, gives, partial(mapped, function), lambda *own: call(name, cost, *own, *last)), function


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


def _reflexive(name: str, kind: str, depth: int) -> Operator:
    """What a primitive says of each item of a sequence in that same sequence."""
    function, cost = PRIMITIVES[name].function, _LOOP + 1

    def build(items: Program) -> Program:
        body = Program(name, (items, loop_input(depth, "item")))
        return Program("each", (items, body), depth, cost + items.cost)

    return Operator(cost, (kind,), "[n", partial(mapped, lambda s: tuple(map(function, repeat(s), s))), build)


@cache
def _operators(depth: int, favoured: frozenset[str] = frozenset()) -> list[Operator]:
    """Each use of each primitive, alone and in a loop at `depth`."""
    uses = [(name, *use) for name in PRIMITIVES for use in _uses(name)]
    plain = [_operator(name, takes, gives, max(1, cost - (name in favoured))) for name, takes, gives, cost in uses]
    looped = [_looped(one, function, depth) for one, function in plain if len(one.takes) < 3 and "[[" not in one.gives]
    looped += [_reflexive(name, kind, depth) for name in ("count", "position") for kind in ("t", "[n", "[t")]
    return [operator for operator, _ in plain] + looped


def _favoured(skills: Sequence[Skill]) -> frozenset[str]:
    """The prior that many skills teach: a primitive that one in ten of them uses is cheaper."""
    counts = Counter(name for skill in skills for name in {part.operation for part in skill.program.parts()})
    return frozenset(name for name, count in counts.items() if 10 * count >= len(skills) >= _MANY_SKILLS)


def constants(columns: Sequence[tuple[str, Column]]) -> list[Leaf]:
    """Small numbers, and the marks, words and numbers that recur in the columns."""
    leaves = [("n", Program("constant", (), number, cost)) for number, cost in _NUMBERS.items()]
    counts: Counter[Value] = Counter()
    for kind, column in columns:
        for value in filter(None, column if kind in ("t", "[t", "[n") else ()):
            tokens = (
                [*re.findall(r"[^\w\s] ", value), *re.findall(r"[^\W_]{2,}|[\W_]", value)] if kind == "t" else value
            )
            counts.update(dict.fromkeys(tokens, 1))
    rows = max((len(column) for _, column in columns), default=0)
    for rank, (value, count) in enumerate(counts.most_common(14)):
        is_mark = isinstance(value, str) and not value.isalnum()
        if is_mark or count >= max(2, rows * (0.7 if isinstance(value, int) else 0.3)):
            cost = (1 if is_mark and (len(value) == 1 or count >= rows) else 3) + (rank > 3)
            leaves.append(("n" if isinstance(value, int) else "t", Program("constant", (), value, cost)))
    return [*leaves, ("t", Program("constant", (), "", 3))]


class Bank:
    """The programs found so far over some rows: for each kind, the cheapest with each column, cheapest first."""

    def __init__(
        self, run: Run, leaves: list[Leaf], skills: tuple[Skill, ...] = (), meter: Meter | None = None
    ) -> None:
        self.run, self.leaves, self.skills, self.meter = run, leaves, skills, meter or Meter()
        self.programs: dict[str, dict[Column, Program]] = defaultdict(dict)
        self.depth = self.level = 0  # of loops round it; the cost up to which every program has been tried
        self._levels: dict[tuple[str, int], list[Found]] = defaultdict(list)
        self._outer: Callable[[int], Iterable[tuple[str, Column, Program]]] = lambda _: ()
        sizes = [list(map(length_hint, run(leaf))) or [0] for _, leaf in leaves]
        self._longest = 4 * max(map(max, sizes)) + 30
        self.weight = 12 + run.rows + max(map(sum, sizes)) / 20  # the work of trying one program
        self._fixed, self._inner = set[Program](), dict[Program, Bank]()  # those that are the same for every item
        self._work, self._steps = [0.0, 0.0], [self._values(), self._truths()]

    def grow(self, effort: float, truths: bool = False) -> None:
        """Go on until it is large enough for a search of this effort."""
        while self._work[truths] < (2 if truths else _GROWTH) * effort:
            before = self.meter.spent  # a skill adds its own work to this
            self.meter.spend(self.weight * sum(islice(self._steps[truths], _STRIDE)))
            self._work[truths] += max(self.meter.spent - before, _STRIDE * self.weight)

    def cheapest(self, kind: str, effort: float) -> Iterator[Found]:
        """As many columns of a kind, with their programs, as there is effort to look through."""
        self.grow(effort)
        self.grow(effort * (kind == "b"), truths=True)
        count = min(len(self.programs[kind]), int(effort / self.weight) + 30)
        self.meter.spend(count * self.weight / 4)
        return islice(self.programs[kind].items(), count)

    def inside(self, kind: str, source: Program, column: Column) -> "Bank":
        """The bank for the body of a loop over the sequences of `source`, with a row for each item."""
        if source not in self._inner:
            depth, each = self.depth + 1, item_kind(kind)
            item, place, *stretches = map(partial(loop_input, depth), LOOP_INPUTS, (1, 2, 3, 3, 3))
            run = Run(self.run.inputs, self.run.rows).inside(column, depth)
            leaves = [(each, item), ("n", place), *((kind, stretch) for stretch in stretches)]
            leaves += [(kind, replace(source, cost=2))] * bool(source.arguments)
            # The neighbours, and counters of what has gone before.
            for side, end in (stretches[0], -1), (stretches[1], 1):
                leaves.append((each, Program("item", (side, constant(end)), None, 2)))
            leaves.append(("n", Program("count", (stretches[0], item), None, 4)))
            if len(alphabet := dict.fromkeys(run(item))) == 2:
                counts = tuple(Program("count", (stretches[0], constant(one))) for one in alphabet)
                leaves += [("n", Program("subtract", counts[::turn], None, 3)) for turn in (1, -1)]
            inner = self._inner[source] = Bank(run, leaves, self.skills, self.meter)
            owners = [row for row, items in enumerate(column) for _ in range(length_hint(items))]
            inner.depth, inner._outer = depth, partial(self._lent, itemgetter(*owners))
        return self._inner[source]

    def _lent(self, spread: Callable[[Column], Column], cost: int) -> Iterator[tuple[str, Column, Program]]:
        """What a loop's body may use that is the same for every item. Computing it for each would be a waste."""
        for kind in list(self.programs):
            for column, program in self._levels[kind, cost]:
                if program.operation == "constant":
                    yield kind, spread(column), replace(program)  # a copy, or its twins would leave the loop
            for column, program in self._levels[kind, cost - 1][:100] if kind in "nb" or cost < 6 else ():
                if program.operation != "constant":
                    yield kind, spread(column), replace(program, cost=cost)

    def _skilled(self, skill: Skill) -> Operator:
        def compute(columns: Sequence[Column]) -> Column:
            run = Run(columns.__getitem__, self.run.rows)
            try:
                return tuple(run(skill.program))
            except TooLongError:
                return (None,) * run.rows
            finally:
                self.meter.spent += run.steps[0]

        cost = skill.cost + (len(self.skills) >= _MANY_SKILLS)  # it takes longer to name one of many
        return Operator(cost, skill.takes, skill.gives, compute, partial(call, "skill", cost, parameter=skill.program))

    def _values(self) -> Iterator[bool]:
        """Yields once for each program that it tries."""
        operators = [one for one in _operators(self.depth + 1, _favoured(self.skills)) if one.gives != "b"]
        operators += map(self._skilled, self.skills)
        for cost in range(1, _DEAREST):
            given = [(kind, tuple(self.run(leaf)), leaf) for kind, leaf in self.leaves if leaf.cost == cost]
            lent = list(self._outer(cost))
            self._fixed |= {leaf for *_, leaf in given if leaf.operation == "constant"} | {leaf for *_, leaf in lent}
            for kind, column, leaf in given + lent:
                if column.count(None) < len(column) and self.programs[kind].setdefault(column, leaf) is leaf:
                    self._levels[kind, cost].append((column, leaf))
            yield from self._level(cost, operators)
            self.level = cost

    def _truths(self) -> Iterator[bool]:
        """No operator takes a truth, so they are made only on demand, and may run ahead of the rest."""
        for cost in range(1, _DEAREST):
            while cost > self.level + 2:
                yield False
            yield from self._level(cost, [one for one in _operators(self.depth + 1) if one.gives == "b"])

    def _level(self, cost: int, operators: list[Operator]) -> Iterator[bool]:
        levels, blanks = self._levels, self.run.rows / 2
        for own, takes, gives, compute, build in operators:
            known, longest = self.programs[gives], gives not in "nb" and self._longest
            for costs in _shares(cost - own, len(takes)):
                for arguments in product(*(levels[key] for key in zip(takes, costs, strict=True))):
                    columns, parts = zip(*arguments, strict=True)
                    if self._fixed.issuperset(parts) or (parts[0].operation == "constant" and takes[0] != "n"):
                        continue
                    yield True
                    if (first := known.get(column := compute(columns))) is not None:
                        if first.cost >= cost - 1 and len(first.twins) < _MOST_TWINS:
                            first.twins += (build(*parts),)
                    elif column.count(None) <= blanks and not (longest and max(map(length_hint, column)) > longest):
                        known[column] = build(*parts)
                        levels[gives, cost].append((column, known[column]))


@cache
def _shares(total: int, parts: int) -> list[tuple[int, ...]]:
    return [shares for shares in product(range(1, total + 1), repeat=parts) if sum(shares) == total]
