"""Programs, and how they run: a column of rows at a time."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from operator import length_hint
from typing import Any

from ritornel.rules.programs import costs
from ritornel.rules.programs.primitives import LOOPS, PRIMITIVES
from ritornel.rules.programs.primitives.limits import FAULTS, Value
from ritornel.rules.programs.settings import SETTINGS

Column = Sequence[Value]  # a value for each row

MOST_STEPS = 3_000_000  # values, items and characters that running a program on one row may make
_STEPS_PER_PART = 20  # beside those of its rows
_ROWS_AT_ONCE = 2000  # which share one allowance of steps

#: What the body of a loop may read, beside all that the loop could: each comes of the sequence and an index.
LOOP_INPUTS: dict[str, Callable[[Value, int], Value]] = {
    "item": lambda items, index: items[index],
    "place": lambda _, index: index + 1,
    "earlier": lambda items, index: items[:index],
    "later": lambda items, index: items[index + 1 :],
    "around": lambda items, index: items[max(index - 1, 0) : index + 2],
}


@dataclass(eq=False, slots=True)
class Program:
    """A primitive or a loop with its arguments, or else an `input`, a `constant`, a `table` or a `skill`.

    Attributes:
        operation: One of those four words, or the name of a primitive or a loop.
        arguments: For a loop, the sequence and then the body.
        parameter: An input's name, a constant's value, a table's dictionary, the program that a skill runs on its
            arguments, or a loop's depth. An input's name is its column's number, or a loop's depth and one of
            `LOOP_INPUTS`.
        cost: Its length, in units of about two bits.
        twins: Programs that are about as short, and give the same on every example.
    """

    operation: str
    arguments: tuple["Program", ...] = ()
    parameter: Any = None
    cost: float = 0.0
    twins: tuple["Program", ...] = ()

    def parts(self) -> Iterator["Program"]:
        yield self
        for argument in self.arguments:
            yield from argument.parts()


Found = tuple[Column, Program]  # a program, after its values on the examples


def call(operation: str, cost: float, *arguments: Program, parameter: Any = None) -> Program:
    """`cost` is that of the operation alone."""
    return Program(operation, arguments, parameter, cost + sum(argument.cost for argument in arguments))


def constant(value: Value, cost: float | None = None) -> Program:
    """Unless a `cost` is given, it is that of spelling the value out."""
    return Program("constant", (), value, costs.CONSTANT + spelling_cost(value) if cost is None else cost)


def add_twin(program: Program, twin: Program, margin: float = SETTINGS.twin_margin) -> None:
    """Remember a program that gives the same on the examples, if it costs at most `margin` more."""
    near = twin.cost <= program.cost + margin
    if near and twin is not program and twin not in program.twins and len(program.twins) < 2 * SETTINGS.most_twins:
        program.twins += (twin,)


def loop_input(depth: int, name: str, cost: float = 0) -> Program:
    return Program("input", (), (depth, name), cost)


def branches(program: Program) -> Iterator[tuple[Program | None, Program]]:
    """The tests that it tries in turn, each with what it then gives. The last has none."""
    while program.operation == "if":
        test, then, program = program.arguments
        yield test, then
    yield None, program


def shared_parts(programs: Sequence[Program]) -> list[Program]:
    """Copies in which equal parts are one and the same object, so that a `Run` computes each once."""
    known: dict[Any, Program] = {}

    @cache
    def copy(part: Program) -> Program:
        arguments = tuple(map(copy, part.arguments))
        identity = id(part.parameter) if part.operation == "skill" else repr(part.parameter)
        key = part.operation, identity, arguments
        return known.setdefault(key, Program(part.operation, arguments, part.parameter))

    return list(map(copy, programs))


def spelling_cost(value: Value) -> float:
    if isinstance(value, int):
        return math.log2(abs(value) + 2) * costs.NUMBER_PER_BIT
    if isinstance(value, str):
        return sum(costs.LETTER if character.isalnum() else costs.MARK for character in value)
    return sum(costs.LIST_ITEM + spelling_cost(item) for item in value)


def item_kind(kind: str) -> str:
    return kind.removeprefix("[")


def mapped(function: Callable[..., Value], columns: Sequence[Iterable[Value]]) -> tuple[Value, ...]:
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
        self.inputs = inputs
        self.rows = rows
        self.steps = 0  # with those of the runs inside it
        self._outermost: Run | None = (outer._outermost or outer) if outer else None
        self._known: dict[Program, Column] = {}

    def __call__(self, program: Program) -> Column:
        if program not in self._known:
            self._known[program] = self._compute(program)
            self._spend(self.rows + _STEPS_PER_PART)
            if program.operation != "table":
                self._spend_on_items(self._known[program])
        return self._known[program]

    def _spend(self, steps: int) -> None:
        payer = self._outermost or self
        payer.steps += steps
        if payer.steps > MOST_STEPS:
            raise TooLongError

    def _spend_on_items(self, values: Column) -> None:
        while values:
            self._spend(sum(map(length_hint, values)))
            values = [item for value in values if type(value) is tuple for item in value]

    def _compute(self, program: Program) -> Column:
        operation = program.operation
        arguments = program.arguments
        if operation == "input":
            return self.inputs(program.parameter)
        if operation in ("constant", "table"):
            return (program.parameter,) * self.rows
        if operation == "skill":
            return Run(lambda number: self(arguments[number]), self.rows, self)(program.parameter)
        if operation in LOOPS:
            sequences = self(arguments[0])
            results = iter(self.inside(sequences, program.parameter)(arguments[1]))
            by_row = [tuple(islice(results, length_hint(sequence))) for sequence in sequences]
            return mapped(LOOPS[operation].function, [sequences, by_row])
        return mapped(PRIMITIVES[operation].function, [self(argument) for argument in arguments])

    def inside(self, sequences: Column, depth: int) -> "Run":
        """The run of a loop's body, which has a row for each item of each sequence."""
        owners = owners_of_items(sequences)
        indices = [index for sequence in sequences for index in range(length_hint(sequence))]

        def inputs(name: Any) -> Column:
            if not isinstance(name, tuple) or name[0] != depth:
                outer = self.inputs(name)
                return [outer[row] for row in owners]
            if name[1] in ("earlier", "later"):  # paid for before they are made, since they grow with the square
                self._spend(sum(length_hint(sequence) ** 2 for sequence in sequences) // 8)
            return mapped(LOOP_INPUTS[name[1]], [[sequences[row] for row in owners], indices])

        return Run(inputs, len(owners), self)


def owners_of_items(sequences: Column) -> list[int]:
    """For each item of each sequence, the row that it stands in."""
    return [row for row, sequence in enumerate(sequences) for _ in range(length_hint(sequence))]


def outputs(programs: Sequence[Program], inputs: Sequence[Column], start: int = 0) -> list[Column]:
    """Each program's column. Raises TooLongError, with the row, if a single one takes too many steps."""
    rows = len(inputs[0])
    if rows <= _ROWS_AT_ONCE:
        try:
            return list(map(Run(inputs.__getitem__, rows), programs))
        except TooLongError:
            if rows == 1:
                raise TooLongError(start) from None
    half = rows // 2
    upper = outputs(programs, [column[:half] for column in inputs], start)
    lower = outputs(programs, [column[half:] for column in inputs], start + half)
    return [(*first, *second) for first, second in zip(upper, lower, strict=True)]
