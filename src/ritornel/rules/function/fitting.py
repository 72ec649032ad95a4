"""From a function to its law, which is as tight as the lines that agree with the function allow."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from ritornel.rules.function.answer import Answer
from ritornel.rules.function.law import FunctionLaw
from ritornel.rules.function.layout import Fields, Marks, cut, cut_all
from ritornel.rules.function.leftovers import with_leftovers
from ritornel.rules.function.numerals import Numerals
from ritornel.rules.function.operands import NUMERAL, Fixed, Operand
from ritornel.rules.function.readings import Column
from ritornel.rules.function.search import Function, values_of
from ritornel.rules.function.shape import Shape, steps_taken
from ritornel.rules.programs.language import outputs
from ritornel.rules.spelled_lines import Line

_BITS_PER_COST = 2  # of a program
_BITS_PER_FIELD = 4  # its sort, and how its numbers are spelled
_BITS_PER_STEP = 1

_ENOUGH = 1_000  # lines, to choose among a few laws
# Damage that leaves the answer right, such as a zero too many, is at most this share of the damage that does not.
_HARMLESS_SHARE = 1 / 3
_LUCK_MARGIN = 4  # times its share of the lines, which luck may bring in a small sample
_FEWEST_NAMES = 5  # a smaller alphabet is the language itself


def law_of(function: Function, valid: Sequence[Line], invalid: Sequence[Line], symbols: int) -> FunctionLaw:
    """The lines are distinct and in a random order. `symbols` is the size of the vocabulary."""
    agreeing = _agreeing(function, valid)
    rows = list(agreeing.values())
    *columns, answers = zip(*rows, strict=True)
    slips = _HARMLESS_SHARE * (1 - len(rows) / len(valid))  # a share of the lines
    operands = [_padded(own, column, slips) for own, column in zip(function.operands, columns, strict=True)]
    rearranges = all(set(fields[-1]) <= set(chain(*fields[:-1])) for fields in rows[:_ENOUGH])

    exceptions = [line for line in valid if line not in agreeing]

    def law_with(own: Sequence[Operand]) -> FunctionLaw:
        shape = _shape(function.marks, own, rows, cut_all(exceptions, function.marks))
        bits = _BITS_PER_COST * function.program.cost + _BITS_PER_STEP * len(shape.steps)
        bits += len(own) * (_BITS_PER_FIELD + math.log2(symbols))
        return FunctionLaw(shape, function.program, function.answer, bits)

    closed = [_closed(own, column) for own, column in zip(operands, columns, strict=True)]
    likeliest = [
        own if _takes_new_symbols(column, rearranges) else with_alphabet
        for own, with_alphabet, column in zip(operands, closed, columns, strict=True)
    ]
    laws = [law_with(likeliest), *([law_with(closed)] if invalid and closed != likeliest else [])]
    laws = [_with_padded_answer(law, list(agreeing)[:_ENOUGH], answers, slips) for law in laws]
    law = min(laws, key=lambda own: sum(own.takes(line) for line in invalid[:_ENOUGH]))

    return with_leftovers(law, rows, exceptions, invalid)


def _agreeing(function: Function, lines: Sequence[Line]) -> dict[Line, Fields]:
    """Those whose answer has the value of the function, however it is spelled."""
    read = {}
    for line in lines:
        fields = cut(line, function.marks)
        values = fields and values_of(function.operands, fields)
        if fields and values:
            read[line] = fields, values
    inputs = list(zip(*(values for _, values in read.values()), strict=True))
    (given,) = outputs([function.program], inputs)
    return {
        line: fields
        for (line, (fields, _)), value in zip(read.items(), given, strict=True)
        if value is not None and value == function.answer.value(fields[-1])
    }


def _shape(marks: Marks, operands: Sequence[Operand], agreeing: list[Fields], others: list[Fields]) -> Shape:
    """A damaged question may get its answer by luck. Its odd step is then taken far more often by lines that do not."""
    answers = Counter(fields[-1] for fields in agreeing)
    luck = sum(count * (count - 1) for count in answers.values()) / len(agreeing) ** 2
    most_lucky = min(_LUCK_MARGIN * luck, 1)  # for each line that is not
    by_others = steps_taken(operands, others)
    steps = [step for step, times in steps_taken(operands, agreeing).items() if times > most_lucky * by_others[step]]
    return Shape(marks, operands, steps)


def _widths(numerals: Numerals, column: Column) -> list[int]:
    """Those to which its numbers may have been padded: 1, which is no padding, and the commonest."""
    lengths = Counter(length for field in column[:_ENOUGH] for length in numerals.lengths_in(field))
    return sorted({1, *(length for length, _ in lengths.most_common(1))})


def _padded(operand: Operand, column: Column, slips: float) -> Operand:
    if operand.numerals is None or operand.numerals.base is None:
        return operand
    for width in _widths(operand.numerals, column):
        tighter = replace(operand, numerals=replace(operand.numerals, width=width))
        if sum(values_of([tighter], [field]) is None for field in column) <= slips * len(column):
            return tighter
    return operand


def _with_padded_answer(law: FunctionLaw, lines: Sequence[Line], answers: Column, slips: float) -> FunctionLaw:
    for answer in _paddings(law.answer, answers):
        tighter = replace(law, answer=answer)
        if sum(law.takes(line) for line in lines if not tighter.takes(line)) <= slips * len(lines):
            return tighter
    return law


def _paddings(answer: Answer, column: Column) -> Iterator[Answer]:
    if answer.numerals.base is not None:
        for width in _widths(answer.numerals, column):
            yield replace(answer, numerals=replace(answer.numerals, width=width))
        yield replace(answer, as_wide_as_operands=True)


def _closed(operand: Operand, column: Column) -> Operand:
    """With just the items that the column has."""
    symbols = dict.fromkeys(symbol for symbol in chain(*column) if isinstance(symbol, str))
    if isinstance(operand, Fixed) or (operand.numerals and operand.numerals.base):
        return operand
    items = (symbol for symbol in symbols if operand.numerals is None or operand.role(symbol) == NUMERAL)
    return replace(operand, alphabet=tuple(sorted(items)))


def _takes_new_symbols(column: Column, rearranges: bool) -> bool:
    """It does if its symbols are many, if more are to be expected, or if the function only moves them about."""
    counts = Counter(chain(*column))
    return len(counts) >= _FEWEST_NAMES or 1 in counts.values() or (rearranges and len(counts) > 1)
