"""Primitives on decimal numbers, which are exact. A constant among their arguments is a numeral, such as "0.05".

The regular expressions have no look-arounds, so that the same ones serve in exported SQL.
"""

import decimal
import re
from decimal import Decimal

from ritornel.rules.programs.primitives.limits import within

_LONGEST_NUMERAL = 36
LARGEST_SCALE = 4
_EXACT = decimal.Context(prec=150)  # enough for a product of four such numerals

#: The ways to round. Halves go away from zero, as in a spreadsheet.
ROUNDINGS = {
    "off": decimal.ROUND_HALF_UP,
    "off, halves to even,": decimal.ROUND_HALF_EVEN,
    "toward zero": decimal.ROUND_DOWN,
    "away from zero": decimal.ROUND_UP,
    "down": decimal.ROUND_FLOOR,
    "up": decimal.ROUND_CEILING,
}
#: For each decimal point, the marks that may stand between thousands.
GROUP_MARKS = {".": ",'’\xa0\u202f", ",": ". '’\xa0\u202f"}


def _number_pattern(point: str) -> re.Pattern[str]:
    """A sign, a numeral and an exponent. A hyphen after a letter or a digit is no sign."""
    group = f"[{GROUP_MARKS[point]}]"
    whole = f"[0-9]{{1,3}}(?:{group}[0-9]{{2}})*(?:{group}[0-9]{{3}})+|[0-9]+"
    numeral = f"(?:{whole})(?:[{point}][0-9]+)?|[{point}][0-9]+"
    opening = f"(?:^|[^0-9A-Za-z])([-−]?)[$€£¥₹]?|[A-Za-z][{point}]?"
    return re.compile(f"(?:{opening})({numeral})(?:[eE]([-+][0-9]{{1,2}}))?(?:$|[^0-9])")


NUMBERS = {point: _number_pattern(point) for point in GROUP_MARKS}
_PLAIN = {point: str.maketrans(point, ".", marks) for point, marks in GROUP_MARKS.items()}


def numeral_in(text: str, point: str) -> str | None:
    """The first number in the text as it is written there, with its sign."""
    found = NUMBERS[point].search(text)
    return (found[1] or "") + found[2] if found else None


def read_number(text: str, point: str) -> Decimal | None:
    """The value of the first number in the text."""
    found = NUMBERS[point].search(text)
    if not found:
        return None
    sign, numeral, exponent = found.groups()
    within(len(numeral), _LONGEST_NUMERAL)
    return Decimal(f"{'-' if sign else ''}{numeral.translate(_PLAIN[point])}e{exponent or 0}")


def as_decimal(whole: int) -> Decimal:
    return Decimal(whole)


def as_whole(number: Decimal) -> int:
    """The nearest."""
    within(number.adjusted(), _LONGEST_NUMERAL)
    return int(number.to_integral_value(decimal.ROUND_HALF_UP))


def at_least(first: Decimal, second: Decimal | str) -> bool:
    return first >= Decimal(second)


def plus(first: Decimal, second: Decimal | str) -> Decimal:
    return _EXACT.add(first, Decimal(second))


def minus(first: Decimal | str, second: Decimal | str) -> Decimal:
    return _EXACT.subtract(Decimal(first), Decimal(second))


def times(first: Decimal, second: Decimal | str) -> Decimal:
    return _EXACT.multiply(first, Decimal(second))


def over(first: Decimal | str, second: Decimal | str) -> Decimal:
    return _EXACT.divide(Decimal(first), Decimal(second))


def magnitude(number: Decimal) -> Decimal:
    return number.copy_abs()


def round_number(number: Decimal, way: str, step: str) -> Decimal:
    """To a multiple of `step`."""
    return times(over(number, step).to_integral_value(ROUNDINGS[way]), step)


def exponent(number: Decimal) -> int:
    return number.adjusted() if number else 0


def mantissa(number: Decimal) -> Decimal:
    return number.scaleb(-exponent(number), _EXACT)


def round_digits(number: Decimal, digits: int) -> Decimal:
    return round_number(number, "off", f"1e{exponent(number) + 1 - digits}")


def scale(number: Decimal, base: int) -> int:
    """How many powers of the base it reaches: under 1000, that is 1 for thousands and 2 for millions."""
    return sum(number.copy_abs() >= base**power for power in range(1, LARGEST_SCALE + 1))


def write_number(number: Decimal, pattern: str) -> str:
    """With at least the digits that a pattern such as "00.00" has on either side of the point. It never rounds.

    As in a spreadsheet, a "?" after the point is a digit or else a space.
    """
    least_whole, _, least_fraction = pattern.partition(".")
    within(abs(number.adjusted()))
    whole, _, fraction = format(number.copy_abs(), "f").partition(".")
    fraction = fraction.rstrip("0").ljust(least_fraction.count("0"), "0").ljust(len(least_fraction))
    sign = "-" if number < 0 else ""
    if not least_whole and whole == "0" and fraction:
        whole = ""
    return sign + whole.zfill(len(least_whole)) + ("." + fraction if fraction else "")


def punctuate(numeral: str, sample: str) -> str:
    """Marks a plain numeral as `sample` marks 1234567.8, such as "1.234.567,8", "1234567,8" or "12,34,567.8"."""
    whole, point, fraction = numeral.removeprefix("-").partition(".")
    mark = sample[-6].strip("4")
    size = 2 if sample.startswith("12") else 3  # of the groups before the last
    groups = [whole[-3:]]
    for end in range(len(whole) - 3, 0, -size):
        groups.insert(0, whole[max(end - size, 0) : end])
    sign = "-" if numeral.startswith("-") else ""
    return sign + mark.join(groups) + (sample[-2] + fraction if point else "")


def with_currency(numeral: str, symbol: str) -> str:
    """The symbol stands between the sign and the digits, as in -$5."""
    return "-" + symbol + numeral[1:] if numeral.startswith("-") else symbol + numeral


def with_sign(numeral: str) -> str:
    return numeral if numeral.startswith("-") else "+" + numeral


def bracket_negative(numeral: str) -> str:
    """As accountants write a loss."""
    return f"({numeral[1:]})" if numeral.startswith("-") else numeral
