"""Numbers in the targets: as they came, scaled, combined across columns, rounded, or as a range."""

import math
import re
from collections.abc import Iterator, Sequence
from decimal import Context, Decimal
from functools import partial, reduce
from itertools import combinations, pairwise, permutations

from ritornel.rules.programs.cells import QUOTIENT_DIGITS
from ritornel.rules.programs.language import Found, Program, spelling_cost
from ritornel.rules.programs.primitives.decimals import GROUP_MARKS, minus, over, round_number, times
from ritornel.rules.programs.primitives.times import DAY, HOUR, MINUTE
from ritornel.rules.programs.proposals.bands import bands
from ritornel.rules.programs.proposals.dates import SPREADSHEET_EPOCH, UNIX_EPOCH, dates_in, epoch
from ritornel.rules.programs.proposals.numerals import Numerals
from ritornel.rules.programs.proposals.pieces import (
    CHANGE,
    READING,
    TIE,
    UNUSUAL,
    Targets,
    distinct,
    priced,
    read,
    step,
)
from ritornel.rules.programs.proposals.times import durations_in, times_in
from ritornel.rules.programs.proposals.units import abbreviated, compound, conversions, in_mixed_units, multiplied

_MOST_NUMBERS = 16  # in a row
_MOST_PAIRED = 6  # of them, that arithmetic on two is tried on
_MOST_TRIPLED = 4
_STEP_DIGITS = {
    "1": 0,
    "5": 0.5,
    "25": 1.8,
    "2": 1.8,
    "125": 2.5,
}  # a step is one of these times a power of ten; with their costs
_OTHER_STEP = 3  # the cost of any other, such as a dozen
_WAYS = {"off": 0, "toward zero": 0.4, "away from zero": 0.4, "down": 0.5, "up": 0.5, "off, halves to even,": 2}
_FINEST_QUOTIENT = "0.0000000001"
_ONE_WAY = 1.3  # more for rounding a computed number up or down, which then is too rare to be a rival
_SIGNIFICANT = 3  # the cost of rounding to so many digits, in place of a step
_MOST_SIGNIFICANT = 6
_FACTOR_DIGITS = 5  # the most significant digits of a constant factor
_LINEAR_DIGITS = 3  # the same, beside an offset
_CONSTANT = 2.5  # the cost of a factor or an offset that was read off a target, beside its spelling
_AS_WRITTEN = 1.6  # the cost of a cell's number as it stands: less than its first word, which would lose the sign


def decimal_pieces(texts: Sequence[Found], targets: Targets) -> Iterator[Found]:
    numerals = Numerals(targets)
    points = _points(texts)
    numbers = _numbers(texts, points)
    for number in numbers[:_MOST_PAIRED]:
        yield from bands(number, targets.column, bare=len(numbers) == 1)
    if not any(numerals.values):
        return
    for point, cost in points.items():
        yield from (text for text in read("numeral_in", _AS_WRITTEN + cost, texts, point) if targets.have(text[0]))
    for number in [*numbers, *_years(texts, numbers)]:
        yield from _changed_pieces(number, numerals, targets)
    for combined in [*_combinations(numbers), *_differences(texts)]:
        for scaled in distinct(_scaled(combined, numerals, targets)):
            yield from _rounded(scaled, numerals, targets, any_step=False)
    for first, second in combinations(numbers[:_MOST_TRIPLED], 2):  # as for a total with tax
        for changed in distinct(_with_a_rate(step("times", CHANGE, first, second), numerals, targets)):
            yield from _rounded(changed, numerals, targets, any_step=False)


def _changed_pieces(number: Found, numerals: Numerals, targets: Targets) -> Iterator[Found]:
    yield from numerals.zero_padded(number)
    yield from numerals.scientific(number)
    yield from _with_an_ending(number, numerals)
    yield from in_mixed_units(number, numerals, targets)
    for scaled in distinct(_scaled(number, numerals, targets)):
        yield from _ranges(scaled, numerals, targets)
        yield from _rounded(scaled, numerals, targets, any_step=True)
    yield from _rounded(step("magnitude", 2 * CHANGE, number), numerals, targets, any_step=True)
    for changed in distinct(_with_constants(number, numerals, targets)):
        yield from _rounded(changed, numerals, targets, any_step=False)
    for amount, suffix in abbreviated(number, targets):
        for text in _rounded(amount, numerals, targets, any_step=False):
            yield step("concat", 0, text, suffix)


def _years(texts: Sequence[Found], numbers: Sequence[Found]) -> Iterator[Found]:
    """Those of dates whose layouts differ, so that no field has them."""
    known = {column for column, _ in numbers}
    for date in dates_in(texts)[:1]:
        year = step("read_number", READING, step("write_date", 0, date, "yyyy"), ".")
        if year[0] not in known:
            yield year


def _points(texts: Sequence[Found]) -> dict[str, float]:
    """The decimal points that the inputs may have, with their costs."""
    cells = " | ".join(cell or "" for column, _ in texts for cell in column)
    if not re.search(f"[0-9][{GROUP_MARKS[',']}][0-9]{{3}}(?![0-9])|[0-9],[0-9]", cells):
        return {".": 0}
    only_a_point = re.search(r"[0-9],[0-9]{1,2}(?![0-9,])", cells)
    return {".": UNUSUAL, ",": 0} if only_a_point else {".": 0, ",": UNUSUAL}


def _numbers(texts: Sequence[Found], points: dict[str, float]) -> list[Found]:
    bracketed = [text for text in texts if any(re.fullmatch(r" *\(.*\) *", cell or "") for cell in text[0])]
    losses = [step("replace", UNUSUAL, text, "(", "-") for text in bracketed]
    found = [read("read_number", READING + cost, [*texts, *losses], point) for point, cost in points.items()]
    numbers = distinct(number for numbers in found for number in numbers)[:_MOST_NUMBERS]
    return [*numbers, *multiplied(texts), *compound(texts)]


def _combinations(numbers: Sequence[Found]) -> Iterator[Found]:
    """Arithmetic on two or three of them. A division comes last, which keeps the rest exact."""
    for first, second in permutations(numbers[:_MOST_PAIRED], 2):
        yield step("over", CHANGE, first, second)
        yield step("over", CHANGE - second[1].cost, step("minus", CHANGE, first, second), second)  # a relative change
        yield step("over", CHANGE + UNUSUAL - first[1].cost, step("minus", CHANGE, first, second), first)  # a margin
        yield step("over", CHANGE + UNUSUAL - first[1].cost, first, step("plus", CHANGE, first, second))  # a share
        yield step("over", 2 * CHANGE - second[1].cost, first, step("times", CHANGE, second, second))
        yield step("times", CHANGE, first, step("plus", CHANGE, second, "100"))  # with so many per cent more
        yield step("times", CHANGE, first, step("minus", CHANGE, "100", second))
        yield step("times", CHANGE, first, step("plus", CHANGE, second, "1"))
        yield step("times", CHANGE, first, step("minus", CHANGE, "1", second))
    for first, second in combinations(numbers[:_MOST_PAIRED], 2):
        pairs = [step(name, CHANGE, first, second) for name in ("plus", "times", "minus")]
        pairs.append(step("minus", CHANGE, second, first))
        yield from pairs
        yield step("over", UNUSUAL, pairs[0], "2")  # their mean
        yield step("magnitude", CHANGE, pairs[2])
        others = [third for third in numbers if third is not first and third is not second]
        for third in others if len(numbers) <= _MOST_TRIPLED else ():
            for name in "plus", "minus", "times", "over":
                yield from (step(name, CHANGE, pair, third) for pair in pairs)
    columns = [number for number in numbers if number[1].arguments[0].operation == "input"]
    if 1 < len(columns) <= _MOST_PAIRED:
        for name in "larger", "smaller":
            yield priced(reduce(partial(step, name, 0), columns), 2 * CHANGE + READING)
    if len(numbers) > 2:
        total = numbers[0]
        for number in numbers[1:]:
            total = step("plus", 0, total, number)
        yield total
        yield step("over", CHANGE, total, str(len(numbers)))


def _differences(texts: Sequence[Found]) -> Iterator[Found]:
    """The days, months and years between two dates, and the minutes and hours between two times."""
    wholes = []
    dates = dates_in(texts)
    for first, second in permutations(dates, 2):
        if first[1].arguments[0] is not second[1].arguments[0]:
            days = step("days_between", CHANGE, first, second)
            months = step("months_between", CHANGE + UNUSUAL, first, second)
            wholes += [days, step("add", CHANGE, days, 1), step("divide", CHANGE, days, 7)]
            wholes.append(step("workdays_between", 2 * CHANGE, first, second))
            wholes += [months, step("divide", UNUSUAL, months, 12)]
    clocks = times_in(texts)
    for date in dates[:_MOST_TRIPLED]:
        wholes.append(step("days_between", 2 * CHANGE, epoch(SPREADSHEET_EPOCH, len(date[0])), date))
    yield from (step("as_decimal", 0, whole) for whole in [*wholes, *_unix_times(dates, clocks)])
    spans = [step("time_between", CHANGE, *pair) for pair in permutations(clocks, 2)]
    for seconds in distinct([*clocks, *spans, *durations_in(texts), *_elapsed(dates, clocks)]):
        exact = step("as_decimal", CHANGE, seconds)
        yield from (exact, step("over", 0, exact, str(MINUTE)), step("over", 0, exact, str(HOUR)))


def _unix_times(dates: Sequence[Found], clocks: Sequence[Found]) -> Iterator[Found]:
    """Of each date, at the time that stands with it if there is one."""
    for date in dates[:_MOST_TRIPLED]:
        midnight = step("multiply", 0, step("days_between", CHANGE, epoch(UNIX_EPOCH, len(date[0])), date), DAY)
        own = [time for time in clocks if time[1].arguments[0] is date[1].arguments[0]]
        yield step("add", -own[0][1].cost, midnight, own[0]) if own else midnight


def _elapsed(dates: Sequence[Found], clocks: Sequence[Found]) -> Iterator[Found]:
    """The seconds between two dates with their times."""
    moments = list(_unix_times(dates, clocks)) if len(clocks) > 1 else []
    for first, second in permutations(moments, 2):
        yield step("subtract", -CHANGE, second, first)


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
    yield step("over", _CONSTANT + CHANGE, "1", number)
    yield step("times", _CONSTANT - number[1].cost + CHANGE, number, number)
    yield from _linear(number, numerals)
    yield from conversions(number)


def _with_a_rate(number: Found, numerals: Numerals, targets: Targets) -> Iterator[Found]:
    """With up to a half more or less, in whole per cent."""
    for own, wanted in _wanted(number, numerals, targets):
        factor = round_number(over(wanted, own), "off", "0.01")
        if 0 < 2 * abs(factor - 1) <= 1:
            yield step("times", _CONSTANT + CHANGE, number, _plain(factor))


def _linear(number: Found, numerals: Numerals) -> Iterator[Found]:
    """With both a factor and an offset, as between degrees Celsius and Fahrenheit. Two rows fix them."""
    pairs = zip(number[0], numerals.values, strict=True)
    points = sorted({own: shown[0] for own, shown in pairs if own is not None and shown}.items())
    if len(points) <= 2:
        return
    (low, low_wanted), *_, (high, high_wanted) = points
    if low_wanted == high_wanted:
        return
    slope = over(minus(high_wanted, low_wanted), minus(high, low))
    for digits in range(1, _LINEAR_DIGITS + 1):
        factor = Context(digits).plus(slope)
        offset = minus(low_wanted, times(low, factor)).to_integral_value()
        cost = 2 * _CONSTANT + spelling_cost(_significant(factor) + _significant(offset))
        yield step("plus", cost, step("times", 0, number, _plain(factor)), _plain(offset))
        divisor = Context(digits).divide(1, slope)
        offset = minus(times(low_wanted, divisor), low).to_integral_value()
        cost = 2 * _CONSTANT + spelling_cost(_significant(divisor) + _significant(offset))
        yield step("over", cost, step("plus", 0, number, _plain(offset)), _plain(divisor))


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
    if numerals.most_digits >= QUOTIENT_DIGITS - 1:
        found.append(step("round_digits", -TIE, number, QUOTIENT_DIGITS))
    if any_step and 1 < numerals.most_digits <= _MOST_SIGNIFICANT and not numerals.shown(exact[0]):
        found.append(step("round_digits", _SIGNIFICANT, number, numerals.most_digits))
    for way, size in sorted(roundings):
        cost = CHANGE + _WAYS[way] + _STEP_DIGITS.get(_significant(size), _OTHER_STEP)
        if way != "off" and not any_step:
            cost += _ONE_WAY
        cost -= TIE * math.log10(size / min(numerals.units))  # the coarser the step, the less it fits by chance
        if way == "off" and size in numerals.fixed_units and numerals.shown(exact[0]) and not _copied(number, size):
            cost = -TIE  # a column of prices should not gain a third decimal, though no example needed rounding
        found.append(step("round_number", cost, number, way, _plain(size)))
    for value in distinct(one for one in found if numerals.shown(one[0])):
        yield from numerals.pieces(value)


def _with_an_ending(number: Found, numerals: Numerals) -> Iterator[Found]:
    """Rounded to numbers that all end alike, as prices do in .99."""
    firsts = {shown[0] for shown in numerals.values if shown}
    for size in (Decimal(10**power) for power in range(3)) if len(firsts) > 2 else ():
        endings = {minus(value, round_number(value, "down", _plain(size))) for value in firsts}
        if len(endings) > 1 or endings == {0}:
            continue
        ending = endings.pop()
        cost = _CONSTANT + spelling_cost(_significant(ending))
        yield from numerals.pieces(
            step("plus", cost, step("round_number", 0, number, "down", _plain(size)), _plain(ending))
        )
        for way in "off", "up", "down":
            rounded = step(
                "round_number", TIE + _WAYS[way], step("minus", 0, number, _plain(ending)), way, _plain(size)
            )
            yield from numerals.pieces(step("plus", cost, rounded, _plain(ending)))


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
    sizes += numerals.common_steps
    return [size for size in sizes if round_number(wanted, "down", _plain(size)) == wanted]


def _ranges(number: Found, numerals: Numerals, targets: Targets) -> Iterator[Found]:
    """Such as 10-20, 10-19, 11-20 or 15-24, for any width."""
    unit = min(numerals.units)
    ends = set()
    for row in targets.leads(number[0]):
        shown = numerals.values[row]
        pairs = [*pairwise(shown), *zip(shown, shown[2:], strict=False)]
        ends |= {(lower, upper) for lower, upper in pairs if lower - unit <= number[0][row] <= upper + unit}
    bounds = []
    for width in sorted({upper - lower for lower, upper in ends if upper > lower}):
        for size in width, width + unit:
            start = step("round_number", UNUSUAL, number, "down", _plain(size))
            end = step("round_number", 2 * UNUSUAL, number, "up", _plain(size))
            bounds += [(start, width), (step("minus", 0, end, _plain(width)), width)]
            offsets = {minus(low, round_number(low, "down", _plain(size))) for low, high in ends if high - low == width}
            for offset in sorted(offsets - {0}):
                early = step("round_number", _CONSTANT, step("minus", 0, number, _plain(offset)), "down", _plain(size))
                bounds.append((step("plus", 0, early, _plain(offset)), width))
    for lower, width in bounds:
        upper = step("plus", 0, lower, _plain(width))
        firsts = numerals.pieces(lower)
        for first, last in zip(firsts, numerals.pieces(upper) if firsts else (), strict=False):
            yield from targets.ranges(first, last)


def _plain(value: Decimal) -> str:
    return format(value.normalize(), "f")
