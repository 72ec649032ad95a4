"""Programs: how they run, a column of rows at a time, how they are stored, and how they are put into words."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import length_hint
from typing import Any

from ritornel.rules.programs.primitives import FAULTS, LOOPS, PRIMITIVES, Value

Column = Sequence[Value]  # a value for each row
MOST_STEPS = 3_000_000  # values, items and characters that running a program on one row may make
_MOST_PARTS, _DEEPEST = 5000, 60  # of a stored program
#: What the body of a loop may read, beside all that the loop could: each comes of the sequence and an index.
LOOP_INPUTS: dict[str, Callable[[Value, int], Value]] = {
    "item": lambda items, index: items[index],
    "place": lambda _, index: index + 1,
    "earlier": lambda items, index: items[:index],
    "later": lambda items, index: items[index + 1 :],
    "around": lambda items, index: items[max(index - 1, 0) : index + 2],
}
#: Plainer words for a primitive whose last argument is 1, -1 or another negative number.
_PHRASES = {
    ("item", "1"): "the first of {0}",
    ("item", "-1"): "the last of {0}",
    ("item", "-"): "item {1} from the end of {0}",
    ("take", "-"): "the last {1} of {0}",
    ("drop", "-"): "{0} without its last {1}",
    ("chunks", "-"): "{0} cut into lengths of {1} from the end",
    ("rotate", "-"): "{0} rotated right by {1}",
    **{(side, "1"): f"{{0}} {side} its first {{1}}" for side in ("before", "after")},
    **{(side, "-1"): f"{{0}} {side} its last {{1}}" for side in ("before", "after")},
}


@dataclass(eq=False, slots=True)
class Program:
    """A primitive or a loop with its arguments, or else an `input`, a `constant`, a `table` or a `skill`.

    `parameter` is an input's name, a constant's value, a table's dictionary, the program that a skill runs on its
    arguments, or a loop's depth. An input's name is its column's number, or a loop's depth and one of `LOOP_INPUTS`.
    """

    operation: str
    arguments: tuple["Program", ...] = ()
    parameter: Any = None
    cost: float = 0.0  # its length, in units of about two bits
    twins: tuple["Program", ...] = ()  # as short, and the same on every example

    def parts(self) -> Iterator["Program"]:
        yield self
        for argument in self.arguments:
            yield from argument.parts()


def call(operation: str, cost: float, *arguments: Program, parameter: Any = None) -> Program:
    """`cost` is that of the operation alone."""
    return Program(operation, arguments, parameter, cost + sum(argument.cost for argument in arguments))


def constant(value: Value) -> Program:
    return Program("constant", (), value, 1 + spelling_cost(value))


def spelling_cost(value: Value) -> float:
    if isinstance(value, int):
        return math.log2(abs(value) + 2) * 0.6
    if isinstance(value, str):
        return sum(1.0 if character.isalnum() else 0.4 for character in value)
    return sum(0.5 + spelling_cost(item) for item in value)


def mapped(function: Callable[..., Value], columns: Sequence[Column]) -> tuple[Value, ...]:
    """The function of each row, or a blank where it does not apply."""
    found: list[Value] = []
    results = map(function, *columns)
    while True:
        try:
            found.extend(results)  # which keeps what came before a fault
            return tuple(found)
        except FAULTS:
            found.append(None)


class TooLongError(Exception):
    """A program would take more than `MOST_STEPS`."""


class Run:
    """Runs programs on some rows, with one allowance of steps. A part that programs share is computed once."""

    def __init__(self, inputs: Callable[[Any], Column], rows: int, outer: "Run | None" = None) -> None:
        self.inputs, self.rows, self.known = inputs, rows, dict[Program, Column]()
        self.steps: list[int] = outer.steps if outer else [0]

    def __call__(self, program: Program) -> Column:
        if program not in self.known:
            values = self.known[program] = self._compute(program)
            self._spend(self.rows + 20)
            while values and program.operation != "table":
                self._spend(sum(map(length_hint, values)))
                values = [item for value in values if type(value) is tuple for item in value]
        return self.known[program]

    def _spend(self, steps: int) -> None:
        self.steps[0] += steps
        if self.steps[0] > MOST_STEPS:
            raise TooLongError

    def _compute(self, program: Program) -> Column:
        operation, arguments = program.operation, program.arguments
        if operation == "input":
            return self.inputs(program.parameter)
        if operation in ("constant", "table"):
            return (program.parameter,) * self.rows
        if operation == "skill":
            return Run(lambda number: self(arguments[number]), self.rows, self)(program.parameter)
        if operation in LOOPS:
            source = self(arguments[0])
            flat = iter(self.inside(source, program.parameter)(arguments[1]))
            return mapped(LOOPS[operation].function, [source, [tuple(islice(flat, length_hint(s))) for s in source]])
        return mapped(PRIMITIVES[operation].function, [self(argument) for argument in arguments])

    def inside(self, source: Column, depth: int) -> "Run":
        """The run of a loop's body, which has a row for each item of each sequence."""
        places = [(row, index) for row, items in enumerate(source) for index in range(length_hint(items))]

        def inputs(name: Any) -> Column:
            if isinstance(name, tuple) and name[0] == depth:
                if name[1] in ("earlier", "later"):  # before they are made, since they grow with the square
                    self._spend(sum(length_hint(items) ** 2 for items in source) // 8)
                return mapped(LOOP_INPUTS[name[1]], [[source[row] for row, _ in places], [i for _, i in places]])
            outer = self.inputs(name)
            return [outer[row] for row, _ in places]

        return Run(inputs, len(places), self)


def store(program: Program) -> list[Any]:
    """As JSON: the operation, the parameter, and then the arguments."""
    parameter = store(program.parameter) if program.operation == "skill" else program.parameter
    parameter = list(program.parameter.items()) if program.operation == "table" else parameter
    return [program.operation, parameter, *map(store, program.arguments)]


def restore(stored: Any, inputs: Sequence[Any]) -> Program:
    """The program that `store` gave. Raises ValueError unless it is well formed, and reads only these `inputs`."""
    parts = iter(range(_MOST_PARTS))

    def build(node: Any, names: Sequence[Any], depth: int) -> Program:
        if depth > _DEEPEST or next(parts, None) is None:
            raise ValueError("its program is too large")
        operation, held, *rest = node
        parameter: Any = build(held, range(len(rest)), depth + 1) if operation == "skill" else _frozen(held)
        wanted = {"input": 0, "constant": 0, "table": 0, "skill": len(rest)} | dict.fromkeys(LOOPS, 2)
        if operation not in wanted and operation not in PRIMITIVES:
            raise ValueError(f"unknown operation {operation!r}")
        if len(rest) != (wanted[operation] if operation in wanted else PRIMITIVES[operation].words.count("{")):
            raise ValueError(f"{operation!r} has {len(rest)} arguments")
        if operation == "input" and (parameter not in names or isinstance(parameter, bool)):
            raise ValueError(f"unknown input {parameter!r}")
        if operation in LOOPS and parameter not in range(1, _DEEPEST):
            raise ValueError("a loop has no depth")
        inner = [*names, *((parameter, name) for name in LOOP_INPUTS)] if operation in LOOPS else names
        arguments = tuple(build(part, inner if place else names, depth + 1) for place, part in enumerate(rest))
        return Program(operation, arguments, dict(parameter) if operation == "table" else parameter)

    return build(stored, inputs, 0)


def _frozen(value: Any, depth: int = 0) -> Value:
    if isinstance(value, list | tuple) and depth < 6:
        return tuple(_frozen(item, depth + 1) for item in value)
    if not isinstance(value, int | str | None):
        raise ValueError("a constant is no whole number, text or list")
    return value


def describe(program: Program, names: Mapping[Any, str], nested: bool = False) -> str:
    """In words, with the `names` of the inputs. `&` puts one thing after another, as in a spreadsheet."""
    operation, parameter, arguments = program.operation, program.parameter, program.arguments
    if operation == "input":
        return names[parameter]
    if operation == "constant":
        return json.dumps(parameter, ensure_ascii=False)
    if operation == "table":
        entries = [" -> ".join(describe(constant(side), {}) for side in entry) for entry in parameter.items()]
        return "{" + ", ".join(entries[:12]) + (f", and {len(entries) - 12} more}}" if len(entries) > 12 else "}")
    if operation == "skill":
        given = dict(enumerate(describe(part, names, True) for part in arguments))
        if not arguments or arguments[0].operation != "skill" or parameter.operation != "if":
            return describe(parameter, given, nested)
        words = f"{given[0]}; and then {describe(parameter, given | {0: 'that'})}"  # or each branch would repeat it
    elif operation in LOOPS:
        item = "item" + "'" * sum(isinstance(name, tuple) and name[1] == "item" for name in names)
        called = (
            item,
            f"the place of {item}",
            f"what precedes {item}",
            f"what follows {item}",
            f"{item} with its neighbours",
        )
        inner = {**names, **{(parameter, name): words for name, words in zip(LOOP_INPUTS, called, strict=True)}}
        words = LOOPS[operation].words.format(describe(arguments[0], names, True), describe(arguments[1], inner), item)
    else:
        phrase, bare = PRIMITIVES[operation].words, {"concat": ("concat",), "if": ("if",)}.get(operation, ())
        shown = [describe(part, names, part.operation not in bare and operation != "list") for part in arguments]
        if plainer := _PHRASES.get((operation, shown[-1])) or _PHRASES.get((operation, shown[-1][:1])):
            phrase, shown[-1] = plainer, shown[-1].removeprefix("-")
        words = phrase.format(*shown)
    return f"({words})" if nested and operation != "list" else words
