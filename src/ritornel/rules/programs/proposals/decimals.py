"""Numbers in the targets: as they came, scaled, combined across columns, rounded, or as a range."""

import math
import re
from collections.abc import Iterator, Sequence
from decimal import Context, Decimal
from itertools import combinations, pairwise, permutations

from ritornel.rules.programs.language import Found, Program, spelling_cost
from ritornel.rules.programs.primitives.dates import HOUR, MINUTE
from ritornel.rules.programs.primitives.decimals import GROUP_MARKS, minus, over, round_number
from ritornel.rules.programs.proposals.dates import dates_in
from ritornel.rules.programs.proposals.numerals import Numerals
from ritornel.rules.programs.proposals.pieces import CHANGE, READING, TIE, UNUSUAL, Targets, distinct, read, step
from ritornel.rules.programs.proposals.times import times_in

_MOST_NUMBERS = 16  # in a row
_MOST_PAIRED = 6  # of them, that arithmetic on two is tried on
_MOST_TRIPLED = 4
_STEP_DIGITS = {"1": 0, "5": 0.5, "25": 1.8, "2": 1.8}  # a step is one of these times a power of ten; with their costs
_WAYS = {"off": 0, "toward zero": 0.4, "away from zero": 0.4, "down": 0.5, "up": 0.5, "off, halves to even,": 2}
_FINEST_QUOTIENT = "0.0000000001"
_FACTOR_DIGITS = 5  # the most significant digits of a constant factor
_CONSTANT = 2.5  # the cost of a factor or an offset that was read off a target, beside its spelling
_AS_WRITTEN = 1.6  # the cost of a cell's number as it stands: less than its first word, which would lose the sign


def decimal_pieces(texts: Sequence[Found], targets: Targets) -> Iterator[Found]:
    numerals = Numerals(targets)
    if not any(numerals.values):
        return
    points = _points(texts)
    for point, cost in points.items():
        yield from (text for text in read("numeral_in", _AS_WRITTEN + cost, texts, point) if targets.have(text[0]))
    numbers = _numbers(texts, points)
    for number in numbers:
        yield from _ranges(number, numerals, targets)
        for scaled in distinct([*_scaled(number, numerals, targets), step("magnitude", 2 * CHANGE, number)]):
            yield from _rounded(scaled, numerals, targets, any_step=True)
        for changed in distinct(_with_constants(number, numerals, targets)):
            yield from _rounded(changed, numerals, targets, any_step=False)
    for combined in [*_combinations(numbers), *_differences(texts)]:
        for scaled in distinct(_scaled(combined, numerals, targets)):
            yield from _rounded(scaled, numerals, targets, any_step=False)


def _points(texts: Sequence[Found]) -> dict[str, float]:
    """The decimal points that the inputs may have, with their costs."""
    cells = " | ".join(cell or "" for column, _ in texts for cell in column)
    if not re.search(f"[0-9][{GROUP_MARKS[',']}][0-9]{{3}}|[0-9],[0-9]", cells):
        return {".": 0}
    only_a_point = re.search(r"[0-9],[0-9]{1,2}(?![0-9,])", cells)
    return {".": UNUSUAL, ",": 0} if only_a_point else {".": 0, ",": UNUSUAL}


def _numbers(texts: Sequence[Found], points: dict[str, float]) -> list[Found]:
    bracketed = [text for text in texts if any(re.fullmatch(r" *\(.*\) *", cell or "") for cell in text[0])]
    losses = [step("replace", UNUSUAL, text, "(", "-") for text in bracketed]
    found = [read("read_number", READING + cost, [*texts, *losses], point) for point, cost in points.items()]
    return distinct(number for numbers in found for number in numbers)[:_MOST_NUMBERS]


def _combinations(numbers: Sequence[Found]) -> Iterator[Found]:
    """Arithmetic on two or three of them. A division comes last, which keeps the rest exact."""
    for first, second in permutations(numbers[:_MOST_PAIRED], 2):
        yield step("over", CHANGE, first, second)
        yield step("over", CHANGE - second[1].cost, step("minus", CHANGE, first, second), second)  # a relative change
        yield step("times", CHANGE, first, step("plus", CHANGE, second, "100"))  # with so many per cent more
        yield step("times", CHANGE, first, step("minus", CHANGE, "100", second))
        yield step("times", CHANGE, first, step("plus", CHANGE, second, "1"))
        yield step("times", CHANGE, first, step("minus", CHANGE, "1", second))
    for first, second in combinations(numbers[:_MOST_PAIRED], 2):
        pairs = [step(name, CHANGE, first, second) for name in ("plus", "times", "minus")]
        pairs.append(step("minus", CHANGE, second, first))
        yield from pairs
        others = [third for third in numbers if third is not first and third is not second]
        for third in others if len(numbers) <= _MOST_TRIPLED else ():
            for name in "plus", "minus", "times", "over":
                yield from (step(name, CHANGE, pair, third) for pair in pairs)
    if len(numbers) > 2:
        total = numbers[0]
        for number in numbers[1:]:
            total = step("plus", 0, total, number)
        yield total


def _differences(texts: Sequence[Found]) -> Iterator[Found]:
    """The days, months and years between two dates, and the minutes and hours between two times."""
    wholes = []
    for first, second in permutations(dates_in(texts), 2):
        if first[1].arguments[0] is not second[1].arguments[0]:
            days = step("days_between", CHANGE, first, second)
            months = step("months_between", CHANGE + UNUSUAL, first, second)
            wholes += [days, step("add", CHANGE, days, 1), step("divide", CHANGE, days, 7)]
            wholes += [months, step("divide", UNUSUAL, months, 12)]
    yield from (step("as_decimal", 0, whole) for whole in wholes)
    times = times_in(texts)
    for seconds in [*times, *(step("time_between", CHANGE, *pair) for pair in permutations(times, 2))]:
        exact = step("as_decimal", CHANGE, seconds)
        yield from (exact, step("over", 0, exact, str(MINUTE)), step("over", 0, exact, str(HOUR)))


def _wanted(number: Found, numerals: Numerals, targets: Targets) -> Iterator[tuple[Decimal, Decimal]]:
    """In each leading row, its value with each number that the target has."""
    for row in targets.leads([value or None for value in number[0]]):
        for wanted in numerals.values[row]:
            yield number[0][row], wanted


def _scaled(number: Found, numerals: Numerals, targets: Targets) -> Iterator[Found]:
    """As it is, and times each power of ten that brings it near a target's number."""
    yield number
    ratios = [abs(over(wanted, own)) for own, wanted in _wanted(number, numerals, targets) if wanted]
    powers = {round(math.log10(ratio)) for ratio in ratios}
    for power in sorted(powers - {0}):
        yield step("times" if power > 0 else "over", CHANGE, number, str(10 ** abs(power)))


def _with_constants(number: Found, numerals: Numerals, targets: Targets) -> Iterator[Found]:
    """With the offset, or a short factor, that gives a target's number."""
    if len(set(number[0])) < 2:  # one value can be taken to any other
        return
    constants = set()
    for own, wanted in _wanted(number, numerals, targets):
        constants.add(("plus", minus(wanted, own)))
        for digits in range(1, _FACTOR_DIGITS + 1) if wanted else ():
            constants.add(("times", Context(digits).divide(wanted, own)))
            constants.add(("over", Context(digits).divide(own, wanted)))
    for name, value in sorted(constants):
        if value != (0 if name == "plus" else 1):
            cost = _CONSTANT + spelling_cost(_significant(value)) + (UNUSUAL if name == "over" else 0)
            yield step(name, cost, number, _plain(value))


def _rounded(number: Found, numerals: Numerals, targets: Targets, any_step: bool) -> Iterator[Found]:
    """Its pieces, exact or rounded.

    Unless `any_step`, it is only rounded to the decimals that the targets show: a free step on top of free arithmetic
    would fit almost anything.
    """
    roundings = set()
    for own, wanted in _wanted(number, numerals, targets):
        for size in _steps(wanted, numerals) if any_step and own != wanted else numerals.units:
            if abs(own - wanted) < size:
                roundings |= {(way, size) for way in _WAYS if round_number(own, way, _plain(size)) == wanted}
    exact = step("round_number", 0, number, "off", _FINEST_QUOTIENT) if _may_be_endless(number[1]) else number
    found = [exact]
    for way, size in sorted(roundings):
        cost = CHANGE + _WAYS[way] + _STEP_DIGITS[_significant(size)]
        cost -= TIE * math.log10(size / min(numerals.units))  # the coarser the step, the less it fits by chance
        if way == "off" and size in numerals.fixed_units and numerals.shown(exact[0]) and not _copied(number, size):
            cost = -TIE  # a column of prices should not gain a third decimal, though no example needed rounding
        found.append(step("round_number", cost, number, way, _plain(size)))
    for value in distinct(one for one in found if numerals.shown(one[0])):
        yield from numerals.pieces(value)


def _copied(number: Found, unit: Decimal) -> bool:
    """Whether it is an input that has the targets' decimals already, so that they show no wish for just so many."""
    column, program = number
    return program.operation == "read_number" and all(value.same_quantum(unit) for value in filter(None, column))


def _may_be_endless(number: Program) -> bool:
    """Whether it divides by anything but a power of ten."""
    divisors = [part.arguments[1] for part in number.parts() if part.operation == "over"]
    return any(one.operation != "constant" or _significant(Decimal(one.parameter)) != "1" for one in divisors)


def _significant(value: Decimal) -> str:
    return _plain(value).replace(".", "").strip("0")


def _steps(wanted: Decimal, numerals: Numerals) -> list[Decimal]:
    """Those of which it is a multiple."""
    finest = min(numerals.units).adjusted()
    powers = range(finest, max(wanted.adjusted(), finest) + 1)
    sizes = [Decimal(digit).scaleb(power) for power in powers for digit in _STEP_DIGITS]
    return [size for size in sizes if round_number(wanted, "down", _plain(size)) == wanted]


def _ranges(number: Found, numerals: Numerals, targets: Targets) -> Iterator[Found]:
    """Such as 10-20, 10-19 or 11-20, for any width."""
    unit = min(numerals.units)
    widths = set()
    for row in targets.leads(number[0]):
        shown = [value for value in numerals.values[row] if value >= 0]
        widths |= {upper - lower for lower, upper in [*pairwise(shown), *zip(shown, shown[2:], strict=False)]}
    for width in sorted(width for width in widths if width > 0):
        for size in width, width + unit:
            start = step("round_number", UNUSUAL, number, "down", _plain(size))
            end = step("round_number", 2 * UNUSUAL, number, "up", _plain(size))
            for lower, upper in (
                (start, step("plus", 0, start, _plain(width))),
                (step("minus", 0, end, _plain(width)), end),
            ):
                for first, last in zip(numerals.pieces(lower), numerals.pieces(upper), strict=False):
                    yield from targets.ranges(first, last)


def _plain(value: Decimal) -> str:
    return format(value.normalize(), "f")
