"""Which function it is. The program search runs on a few lines, some of which may be damaged, and many lines judge.

A glance at the cheapest programs comes first, for each way to read the lines. Only if that fails, and the answers show
that they depend on the questions, does deduction look further.
"""

import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice, permutations, product
from operator import eq
from typing import Any, NamedTuple

from ritornel.garbage import uncollected
from ritornel.rules.function.answer import Answer
from ritornel.rules.function.guesses import MOST_OPERANDS, read_off, ready_made, transductions
from ritornel.rules.function.layout import FEWEST_QUESTIONS, Fields, Marks, cut_all
from ritornel.rules.function.operands import Fixed, Operand
from ritornel.rules.function.readings import answer_readings, question_readings
from ritornel.rules.function.relation import are_related
from ritornel.rules.programs import costs
from ritornel.rules.programs.deduction import deduce
from ritornel.rules.programs.effort import Meter, SpentError
from ritornel.rules.programs.enumeration import Bank
from ritornel.rules.programs.language import Column, Program, Run, TooLongError, call, constant, outputs
from ritornel.rules.programs.leaves import constants
from ritornel.rules.spelled_lines import Line

MOST_MISSED = 0.2  # of the lines. A tenth may be damaged, and a small sample may have more than its share

_SAMPLE = 16  # lines that the search reads
_LEAST_RIGHT = 0.65  # of those, for a program to be judged on all
_CHOSEN_RIGHT = 0.85  # and for a choice between two answers, which chance gets half right
_LUCK = 1.3  # times the fewest lines that any function misses
_MOST_JUDGED = 8  # programs, for each reading
_MIDDLING = range(5, 41)  # symbols. Longer lines slow the search down, and shorter ones tell little
_MOST_ALIKE = _SAMPLE // 2  # lines with one answer

# Efforts, in the steps of the program search.
_GLANCE = 4_000
_SECOND_GLANCE = 40_000
_EFFORT_GROWTH = 3
_EFFORTS = [8_000 * _EFFORT_GROWTH**rounds for rounds in range(4)]
_MOST_STEPS = 5_000_000
_DEAREST = 40  # program
# Deduction must meet all its targets, so each round also asks for a few random halves, in the hope that one is clean.
_HALVES = 3

_ROWS_PER_MODULUS = 4  # their differences seldom have a greater common divisor than the modulus
_DIVISION_COST = 3


class Function(NamedTuple):
    marks: Marks
    operands: Sequence[Operand]
    program: Program
    answer: Answer
    missed: int  # of the lines that judged it

    @property
    def only_moves_a_list(self) -> bool:
        """As a queue or a stack does, which a user who asks for a machine should get."""
        operations = {part.operation for part in self.program.parts()}
        return self.answer.kind != "n" and operations <= {"input", "reverse"}


@uncollected()
def best_function(lines: Sequence[Line], layouts: Sequence[Marks], deadline: float) -> Function | None:
    """The `lines` are in a random order. The first layout with a function is kept, since the later ones are looser."""
    meter = Meter(_MOST_STEPS, deadline)
    searches: list[_Search] = []
    found: list[Function] = []
    with suppress(SpentError, TooLongError):
        for marks in layouts:
            for search in _searches(lines, marks, meter) if not found else ():
                searches.append(search)
                found += search.glance()
                if any(not function.missed for function in found):
                    break
        found += _with_fewer_misses(found, searches) if found else _by_deduction(searches)
    with suppress(TooLongError):
        found = found or [function for search in searches for function in search.transduced(deadline)]
    return _plainest(found) if found else None


def _with_fewer_misses(found: Sequence[Function], searches: Sequence["_Search"]) -> list[Function]:
    """Misses may be damage, or cases such as ties in which a dearer program differs. So enumeration goes further."""
    best = _plainest(found)
    if not best.missed:
        return []
    own = (search for search in searches if search.operands is best.operands)
    return [function for search in own for function in search.enumerated(best.answer, _SECOND_GLANCE)]


def _by_deduction(searches: Sequence["_Search"]) -> list[Function]:
    """The first program that fits may be a clumsy one, so its search gets one more round to find a cheaper."""
    for effort, search in product(_EFFORTS, searches):
        found = search.deduced(effort, _DEAREST)
        if found:
            with suppress(SpentError):
                found += search.deduced(_EFFORT_GROWTH * effort, found[0].program.cost)
            return found
    return []


def _plainest(functions: Sequence[Function]) -> Function:
    """A reading or a program that explains a few more lines has only been lucky with the damage."""
    fewest = min(function.missed for function in functions)
    near = (function for function in functions if function.missed <= _LUCK * fewest)
    return min(near, key=lambda function: function.program.cost)


def _searches(lines: Sequence[Line], marks: Marks, meter: Meter) -> Iterator["_Search"]:
    rows = _telling_first(cut_all(lines, marks))
    *columns, answers = zip(*rows, strict=True)
    for operands in question_readings(columns):
        search = _Search(marks, operands, rows, len(lines), meter)
        if search.has_enough_lines:
            search.answers += answer_readings(answers, operands)
            yield search


def values_of(operands: Sequence[Operand], fields: Fields) -> list[Any] | None:
    """The inputs of the program, unless one cannot be read."""
    try:
        return [own.value(field) for own, field in zip(operands, fields, strict=False) if not isinstance(own, Fixed)]
    except ValueError:
        return None


class _Search:
    """For one way to read the questions."""

    def __init__(self, marks: Marks, operands: Sequence[Operand], rows: list[Fields], lines: int, meter: Meter) -> None:
        self.answers: list[Answer] = []
        self._marks = marks
        self.operands = operands
        self._lines = lines
        self._meter = meter
        self._kinds = [operand.kind for operand in operands if not isinstance(operand, Fixed)]
        self._leaves = [(kind, Program("input", (), number, costs.INPUT)) for number, kind in enumerate(self._kinds)]
        read = [(values_of(operands, fields), fields) for fields in rows]
        self._inputs = list(zip(*(values for values, _ in read if values), strict=True))
        self._answer_fields = [fields[-1] for values, fields in read if values]
        self._targets: dict[Answer, Column] = {}

    @property
    def has_enough_lines(self) -> bool:
        return len(self._answer_fields) >= max((1 - MOST_MISSED) * self._lines, FEWEST_QUESTIONS)

    def _targets_of(self, answer: Answer) -> Column:
        if answer not in self._targets:
            self._targets[answer] = tuple(map(answer.value, self._answer_fields))
        return self._targets[answer]

    @cached_property
    def _bank(self) -> Bank:
        sample = [column[:_SAMPLE] for column in self._inputs]
        shown = [(answer.kind, self._answer_fields[:_SAMPLE]) for answer in self.answers if answer.kind == "[t"]
        recurring = constants([*zip(self._kinds, sample, strict=True), *shown])
        run = Run(sample.__getitem__, len(sample[0]))
        return Bank(run, [*self._leaves, *recurring, *ready_made(self._leaves)], meter=self._meter)

    def glance(self) -> list[Function]:
        found: list[Function] = []
        for answer in self.answers:
            found += self.enumerated(answer, _GLANCE) or self._read_off(answer)
            if found and not found[-1].missed:
                break
        return found

    def _read_off(self, answer: Answer) -> list[Function]:
        programs = read_off(self._leaves, self._inputs, answer.kind, self._targets_of(answer))
        return [function for program in programs for function in self._judged(program, answer)]

    def enumerated(self, answer: Answer, effort: int) -> list[Function]:
        found: list[Function] = []
        targets = tuple(map(answer.value, self._answer_fields[:_SAMPLE]))
        programs = chain(
            _nearly_right(self._bank.cheapest(answer.kind, effort), targets), self._choices(answer, effort)
        )
        for program in islice(programs, _MOST_JUDGED):
            found += self._judged(program, answer)
            if found and not found[-1].missed:
                break
        return found

    def _choices(self, answer: Answer, effort: int) -> Iterator[Program]:
        """Where there are just two answers, such as yes and no, a test may choose between them."""
        targets = self._targets_of(answer)
        commonest = dict(Counter(targets).most_common(2))
        if len(commonest) < 2 or None in commonest or sum(commonest.values()) < (1 - MOST_MISSED) * len(targets):
            return
        for column, test in self._bank.cheapest("b", effort):
            for yes, no in permutations(commonest):
                if sum(map(eq, (yes if own else no for own in column), targets)) >= _CHOSEN_RIGHT * len(column):
                    yield call("if", costs.BRANCH, test, constant(yes), constant(no))

    def transduced(self, deadline: float) -> list[Function]:
        answers = (answer for answer in self._related_answers if answer.kind == "[t")
        return [
            function
            for answer in answers
            for program in transductions(self._leaves, self._inputs, self._targets_of(answer), deadline)
            for function in self._judged(program, answer)
        ]

    def deduced(self, effort: int, bound: float) -> list[Function]:
        """Of the programs that cost less than `bound`."""
        rng = random.Random(effort)
        for answer in self._related_answers:
            found = self.enumerated(answer, effort)
            if found:
                return found
            targets = self._targets_of(answer)[:_SAMPLE]
            rows = range(len(targets))
            for wanted in [rows, *(rng.sample(rows, len(rows) // 2) for _ in range(_HALVES))]:
                some = tuple(target if row in wanted else None for row, target in enumerate(targets))
                program = deduce(self._bank, answer.kind, some, effort, bound)
                self._meter.spend(0)  # raises SpentError if deduction stopped for want of steps
                found = self._judged(program, answer) if program else []
                if found:
                    return found
        return []

    @cached_property
    def _related_answers(self) -> list[Answer]:
        if len(self._inputs) > MOST_OPERANDS:
            return []
        return [answer for answer in self.answers if are_related(self._inputs, self._targets_of(answer))]

    def _judged(self, program: Program, answer: Answer) -> list[Function]:
        """It is a function of interest if it misses few lines, and what it reads has many values."""
        plainer = _with_plain_lists(program)
        given, given_by_plainer = outputs([program, plainer], self._inputs)
        if given == given_by_plainer:
            program = plainer
        targets = self._targets_of(answer)
        right = [row for row, value in enumerate(given) if value is not None and value == targets[row]]
        missed = self._lines - len(right)
        columns = [self._inputs[number] for number in inputs_read(program)]
        read = {tuple(column[row] for column in columns) for row in right}
        if missed > MOST_MISSED * self._lines or len(read) < FEWEST_QUESTIONS:
            return []
        return [Function(self._marks, self.operands, program, answer, missed)]


def inputs_read(program: Program) -> set[int]:
    return {part.parameter for part in program.parts() if part.operation == "input" and isinstance(part.parameter, int)}


def _telling_first(rows: Sequence[Fields]) -> list[Fields]:
    """New lines of a middling length come first. An answer that most lines have fills only half of the sample."""
    seen: set[tuple[Line, ...]] = set()
    times_given = Counter[Line]()
    ranks = []
    for fields in rows:
        is_middling = sum(map(len, fields)) in _MIDDLING
        times_given[fields[-1]] += 1
        ranks.append((tuple(fields) in seen, not is_middling, times_given[fields[-1]] > _MOST_ALIKE))
        seen.add(tuple(fields))
    return [rows[index] for index in sorted(range(len(rows)), key=ranks.__getitem__)]


def _with_plain_lists(program: Program) -> Program:
    """Enumeration finds it cheaper to take the words of a symbol than to make a list of it, but `a-b` has two."""
    operation = "list" if program.operation in ("words", "digits") else program.operation
    return replace(program, operation=operation, arguments=tuple(map(_with_plain_lists, program.arguments)))


def _nearly_right(candidates: Iterator[tuple[Column, Program]], targets: Column) -> Iterator[Program]:
    """Those that give most of the targets, as they are, or modulo or divided by some number."""
    needed = _LEAST_RIGHT * len(targets)
    has_numbers = any(isinstance(target, int) for target in targets)
    # The row that shows a divisor has a large target, but not the largest, which damage may have made so.
    by_size = sorted(range(len(targets)), key=lambda row: targets[row] or 0) if has_numbers else [0]
    large = by_size[len(by_size) * 3 // 4]
    for column, program in candidates:
        if sum(map(eq, column, targets)) >= needed:
            yield program
        for modulus in _moduli(column, targets) if has_numbers else ():
            remainders = (None if value is None else value % modulus for value in column)
            if sum(map(eq, remainders, targets)) >= needed:
                yield call("remainder", _DIVISION_COST, program, constant(modulus))
        divisor = column[large] // targets[large] if targets[large] and has_numbers and column[large] else 0
        if divisor > 1 and sum(map(eq, (value and value // divisor for value in column), targets)) >= needed:
            yield call("divide", _DIVISION_COST, program, constant(divisor))


def _moduli(column: Column, targets: Column) -> set[int]:
    """A modulus divides each difference between a value and its target. Damage spoils only some groups of them."""
    differences = [value - target for value, target in zip(column, targets, strict=True) if None not in (value, target)]
    starts = range(0, len(differences), _ROWS_PER_MODULUS)
    return {math.gcd(*differences[start : start + _ROWS_PER_MODULUS]) for start in starts} - {0, 1}
