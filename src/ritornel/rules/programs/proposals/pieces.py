"""What the proposals for each type share: building a program with its column, and checking it against the targets."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ritornel.rules.programs.language import Column, Found, Program, add_twin, call, constant, mapped
from ritornel.rules.programs.primitives import PRIMITIVES

READING = 1  # the cost of reading a text as a date, a time or a number
CHANGE = 1.5  # of rounding or shifting it, or combining it with another
UNUSUAL = 0.5  # more for a less common choice
UNHEARD_OF = 1.7  # more for one that is too rare to be a rival
TIE = 0.05  # more, only to decide between equals
_FIELD = 2  # of one field of a cell
_FIELD_MARKS = " ", ",", ";", "|", "\t", "/", ":", "-", "x", " - ", " to "
_MOST_FIELDS = 8
_MOST_COUNTS = 4
_ONE_NUMBER = re.compile("[^0-9]*(?:[0-9]+(?:[.][0-9]+)?[^0-9]*)?")
_LEADS = 3  # rows that hypotheses are read from, since one may be a slip, and another need no rounding


def step(name: str, cost: float, *arguments: Found | str | int | Program) -> Found:
    """A primitive on programs with their columns, and on constants, which `cost` includes."""
    rows = next(len(argument[0]) for argument in arguments if isinstance(argument, tuple))
    columns = []
    programs = []
    for argument in arguments:
        if isinstance(argument, tuple):
            column, program = argument
        else:
            program = argument if isinstance(argument, Program) else constant(argument, cost=0)
            column = (program.parameter,) * rows
        columns.append(column)
        programs.append(program)
    return mapped(PRIMITIVES[name].function, columns), call(name, cost, *programs)


def distinct(found: Iterable[Found]) -> list[Found]:
    """The cheapest program with each column, which remembers the next as twins. Mostly blank ones are dropped."""
    kept: dict[Column, Program] = {}
    for column, program in sorted(found, key=lambda pair: pair[1].cost):
        if column in kept:
            add_twin(kept[column], program)
        elif 2 * column.count(None) <= len(column):
            kept[column] = program
    return list(kept.items())


def fields(text: Found) -> Iterator[Found]:
    """The parts between marks that have digits, where a cell holds several numbers or dates."""
    cells = [cell for cell in text[0] if len(re.findall("[0-9]+", cell)) > 1]
    for mark in _FIELD_MARKS:
        if cells and all(mark in cell for cell in cells):
            parts = step("split", 0, text, mark)
            count = min(_MOST_FIELDS, *(cell.count(mark) + 1 for cell in cells))
            for place in [*range(1, count + 1), -1]:
                column, program = step("item", _FIELD, parts, place)
                if any(re.search("[0-9]", part or "") for part in column):
                    yield column, program


def read(name: str, cost: float, texts: Iterable[Found], *options: str) -> list[Found]:
    """Each distinct column of values that the texts give. A cell's field is no rival to the cell itself."""
    kept: dict[Column, Program] = {}
    for text in texts:
        column, program = step(name, cost, text, *options)
        if 2 * column.count(None) <= len(column):
            kept.setdefault(column, program)
    return list(kept.items())


def priced(found: Found, cost: float) -> Found:
    """For an idiom, which is likelier than the sum of its steps says."""
    column, program = found
    return column, replace(program, cost=cost)


def counts_in(texts: Iterable[Found]) -> list[Found]:
    """The numbers of the inputs that hold just one, such as "45", "1.5 h" or "Net 30"."""
    lone = [text for text in texts if text[1].operation == "input" and all(map(_ONE_NUMBER.fullmatch, text[0]))]
    return read("read_number", READING, lone, ".")[:_MOST_COUNTS]


def apart(first: Found, second: Found) -> bool:
    """Whether they read different inputs."""
    own, other = ({part.parameter for part in one.parts() if part.operation == "input"} for _, one in (first, second))
    return own.isdisjoint(other)


class Targets:
    def __init__(self, column: Column) -> None:
        self.column = column
        rows = len(column)
        self._fewest = max(min(rows, 2), rows / 3)  # a branch of a condition may need a piece in only some rows
        self._longest_first = sorted(range(rows), key=lambda row: -len(column[row]))

    def leads(self, values: Column) -> list[int]:
        """The rows to read hypotheses from: the longest targets show the most."""
        return [row for row in self._longest_first if values[row] is not None][:_LEADS]

    def enough(self, truths: Iterable[object]) -> bool:
        return sum(map(bool, truths)) >= self._fewest

    def have(self, texts: Column) -> bool:
        return self.enough(text and text in target for text, target in zip(texts, self.column, strict=True))

    def covered(self, texts: Column) -> int:
        """How many of the targets' characters they account for."""
        return sum(len(text) for text, target in zip(texts, self.column, strict=True) if text and text in target)

    def ranges(self, lower: Found, upper: Found) -> Iterator[Found]:
        """The two with what stands between them in the targets. The upper end follows from the lower, and is free."""
        for row in self.leads(lower[0])[:1]:
            ends = re.escape(lower[0][row]), re.escape(upper[0][row] or "\0")
            found = re.search("{}(.+?){}".format(*ends), self.column[row], re.DOTALL)
            if found:
                first = step("concat", 0, lower, constant(found[1]))
                whole = step("concat", -upper[1].cost, first, upper)
                if self.have(whole[0]):
                    yield whole
