"""The ways in which the fields of some lines might be read, as loosely as they allow. The search tries each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from ritornel.core.law import Symbol
from ritornel.rules.function.answer import Answer
from ritornel.rules.function.expressions import OPERATORS, ORDERS
from ritornel.rules.function.layout import are_most, usual
from ritornel.rules.function.numerals import DIGITS, MINUS, Numerals, is_integer
from ritornel.rules.function.operands import Expression, Fixed, Number, Numbers, Operand, Symbols
from ritornel.rules.spelled_lines import Line

Column = Sequence[Line]  # one field of each line

_STRAY = 0.05  # of the lines: a symbol that fewer have may be there by damage
_DECIMAL = 10
_EACH_SYMBOL = Numerals()


def question_readings(columns: Sequence[Column]) -> Iterator[list[Operand]]:
    """An operand for each column. All numbers of a question are spelled alike."""
    varying = [column for column in columns if usual(column) is None]
    if not varying:
        return
    with_numbers = [column for column in varying if 2 * sum(any(map(is_integer, own)) for own in column) > len(column)]
    spellings = list(_spellings(with_numbers))
    are_quantities = sum(map(is_integer, set(chain.from_iterable(chain(*with_numbers))))) > _DECIMAL  # and not names
    for numerals in [*spellings, None] if are_quantities else [None, *spellings]:
        options = [_operands(column, numerals) for column in columns]
        if numerals is None or any(own[0].numerals for own in options):
            for rank in range(max(map(len, options))):
                yield [own[min(rank, len(own) - 1)] for own in options]


def answer_readings(answers: Column, operands: Sequence[Operand]) -> Iterator[Answer]:
    """Numbers are spelled as the answers suggest, or in the base of the question."""
    of_question = next((operand.numerals for operand in operands if operand.numerals), None)
    if any(operand.kind == "[t" for operand in operands):
        yield Answer("[t")
    spellings = list(_spellings([answers]))
    if of_question and of_question.base:
        spellings = [of_question, replace(of_question, lowest_first=not of_question.lowest_first), *spellings]
    elif spellings and _has_only_digits([answers]):  # if each answer is one digit, a larger one would take two
        spellings.insert(0, Numerals(_DECIMAL))
    has_numbers = False
    for numerals in dict.fromkeys(spellings):
        answer = _framed(answers, numerals)
        if answer is not None:
            has_numbers = True
            yield answer
    if not has_numbers and all(operand.kind != "[t" for operand in operands):
        yield Answer("[t")


def _common_symbols(columns: Sequence[Column]) -> set[Symbol]:
    holders = Counter(symbol for fields in zip(*columns, strict=True) for symbol in set(chain(*fields)))
    return {symbol for symbol, count in holders.items() if count > _STRAY * len(columns[0])}


def _spellings(columns: Sequence[Column]) -> Iterator[Numerals]:
    """A high digit that is rare may be damage, or may show the base."""
    symbols = set(chain.from_iterable(chain(*columns)))
    if not any(map(is_integer, symbols)):
        return
    for highest_first in dict.fromkeys(map(_in_their_base, [_common_symbols(columns), symbols])):
        has_runs = any(length > 1 for field in chain(*columns) for length in highest_first.lengths_in(field))
        if has_runs and _has_only_digits(columns):
            yield highest_first
            yield replace(highest_first, lowest_first=True)
    yield _EACH_SYMBOL


def _in_their_base(symbols: set[Symbol]) -> Numerals:
    """Letters are digits only if they go on from 9 without a gap."""
    base = 1 + max((value for value in range(_DECIMAL) if DIGITS[value] in symbols), default=0)
    capitals = "A" in symbols
    digits = DIGITS.upper() if capitals else DIGITS
    while _DECIMAL <= base < len(digits) and digits[base] in symbols:
        base += 1
    return Numerals(max(base, 2), capitals=capitals and base > _DECIMAL)


def _has_only_digits(columns: Sequence[Column]) -> bool:
    """And no symbol that is a longer number."""
    return not any(is_integer(symbol) and len(str(symbol)) > 1 for symbol in set(chain.from_iterable(chain(*columns))))


def _operands(column: Column, numerals: Numerals | None) -> list[Operand]:
    """The sorts that the column may be of."""
    if usual(column) is not None:
        return [Fixed()]
    if numerals is None:
        return [Symbols()]
    if not are_most(sum(not field or any(map(numerals.takes, field)) for field in column), len(column)):
        return [Symbols()]
    number = Number(numerals)
    readable = _readable(number, column)
    operators = tuple(sorted(map(str, _common_symbols([column]) & OPERATORS.keys())))
    if readable >= (1 - 2 * _STRAY) * len(column):
        return [number]
    expression = Expression(numerals, operators=operators)
    if operators and are_most(_readable(expression, column), len(column)):
        return [replace(expression, order=order) for order in ORDERS]
    return [number] if are_most(readable, len(column)) else [Numbers(numerals)]


def _readable(operand: Operand, column: Column) -> int:
    count = 0
    for field in column:
        try:
            operand.value(field)
            count += 1
        except ValueError:
            continue
    return count


def _framed(answers: Column, numerals: Numerals) -> Answer | None:
    """With what usually stands before, between and after the numbers."""
    gaps = [_gaps(field, numerals) for field in answers]
    with_numbers = [own for own in gaps if len(own) > 1]
    opening = usual([own[0] for own in with_numbers])
    closing = usual([own[-1] for own in with_numbers])
    if opening is None or closing is None or 2 * len(with_numbers) < len(answers):
        return None
    if are_most(sum(len(own) == 2 for own in gaps), len(gaps)):
        return Answer("n", numerals, opening, (), closing)
    separator = usual([gap for own in with_numbers for gap in own[1:-1]])
    return None if separator is None else Answer("[n", numerals, opening, separator, closing)


def _gaps(field: Line, numerals: Numerals) -> list[tuple[str, ...]]:
    """The symbols before each number and its sign, and those after the last."""
    gaps: list[list[str]] = [[]]
    in_a_number = False
    for symbol in field:
        is_numeral = numerals.takes(symbol)
        if not is_numeral:
            gaps[-1].append(str(symbol))
        elif not (in_a_number and numerals.base):
            if numerals.base and gaps[-1][-1:] == [MINUS]:
                gaps[-1].pop()
            gaps.append([])
        in_a_number = is_numeral
    return list(map(tuple, gaps))
