"""The numbers that the targets have, and the formats in which they are written."""

import math
import re
from collections.abc import Iterator
from decimal import Decimal

from ritornel.rules.programs.language import Column, Found
from ritornel.rules.programs.primitives.decimals import NUMBERS, read_number
from ritornel.rules.programs.proposals.pieces import TIE, UNUSUAL, Targets, distinct, priced, step

_MOST_NUMBERS = 6  # of a target
_LONGEST = 24  # characters of a numeral
_WIDEST_PART = 8  # digits
_WRITING = 0.7  # the cost, beside that of the options
_OPTION = 0.3
_GROUPED = re.compile(r"[0-9]([,.' ’\xa0\u202f])[0-9]{3}(?![0-9])")
_PADDED = re.compile(r" +[^ ]*[0-9]")
_ALIGNED = re.compile(r"[0-9][.]([0-9]* +)$")
_SCIENTIFIC = re.compile("[0-9][.]([0-9]+)([eE])([-+]?)([0-9]+)")
_ORDINAL = re.compile(r"[0-9](?:st|nd|rd|th)\b")
_CURRENCY = re.compile(r"([$€£¥₹])[0-9]")


class Numerals:
    """What the targets show of numbers.

    Attributes:
        values: For each target, its numbers in order, under each decimal point that it may have.
        units: One, and one in the last decimal place of the longest numerals.
        fixed_units: That unit, if all the numerals have the same number of decimals, and some.
        most_digits: The most significant digits that any target's first number has.
        common_steps: The greatest whole number that divides the first number of every target, if several differ.
    """

    def __init__(self, targets: Targets) -> None:
        self._targets = targets
        self._text = " | ".join(targets.column)
        self._points = [".", ","] if re.search("[0-9][, ][0-9]|[0-9][.][0-9]{3}", self._text) else ["."]
        self.values: list[list[Decimal]] = [[] for _ in targets.column]
        self._widths = {1}
        self._padded_widths = sorted({len(found[0]) for found in map(_PADDED.match, targets.column) if found})
        self._decimals = {0}
        self.units = {Decimal(1)}
        self.fixed_units: set[Decimal] = set()
        for point in self._points:
            self._read(point)
        firsts = {shown[0] for shown in self.values if shown}
        self.most_digits = max((len(format(value, "f").replace(".", "").strip("-0")) for value in firsts), default=0)
        whole = len(firsts) > 2 and all(value == value.to_integral_value() for value in firsts)
        self.common_steps = [Decimal(math.gcd(*map(int, firsts)))] if whole else []

    def _read(self, point: str) -> None:
        decimals = set()
        for values, target in zip(self.values, self._targets.column, strict=True):
            for numeral, value in _numbers_in(target, point):
                whole, _, fraction = numeral.partition(point)
                values.append(value)
                decimals.add(len(fraction))
                if not whole or (whole.startswith("0") and whole.isdigit()):
                    self._widths.add(len(whole))
        self._decimals |= decimals
        unit = Decimal(1).scaleb(-max(decimals, default=0))
        self.units.add(unit)
        if len(decimals) == 1 and unit < 1:
            self.fixed_units.add(unit)

    def shown(self, values: Column) -> bool:
        """Whether enough of the targets have these values."""
        return self._targets.enough(value in own for value, own in zip(values, self.values, strict=True))

    def pieces(self, number: Found) -> list[Found]:
        """It, in each format that the targets have."""
        if not self.shown(number[0]):
            return []
        texts = distinct(text for text in self._formats(number) if self._targets.have(text[0]))
        padded = [step("pad", UNUSUAL, text, width) for text in texts for width in self._padded_widths]
        return texts + [text for text in padded if self._targets.have(text[0])]

    def zero_padded(self, number: Found) -> Iterator[Found]:
        """A whole number that fills its part of a longer run of digits, as in a code of several parts."""
        if any(value is not None and (value < 0 or value != value.to_integral_value()) for value in number[0]):
            return
        if self.shown(number[0]) or not re.search("0[0-9]", self._text):
            return
        for width in range(2, _WIDEST_PART + 1):
            text = step("write_number", _WRITING + _OPTION + UNUSUAL, number, "0" * width)
            if self._targets.have(text[0]):
                yield text

    def scientific(self, number: Found) -> Iterator[Found]:
        """Such as 3.86E+02 or 3.86e2."""
        for fraction, letter, sign, power in sorted(set(_SCIENTIFIC.findall(self._text))):
            rounded = step("round_digits", 0, number, 1 + len(fraction))
            front = step("write_number", 0, step("mantissa", 0, rounded), "0." + "0" * len(fraction))
            exponent = step("as_decimal", 0, step("exponent", 0, rounded))
            back = step("write_number", 0, exponent, "00" if power.startswith("0") else "0")
            if sign == "+":
                back = step("with_sign", 0, back)
            text = step("concat", 0, step("concat", 0, front, letter), back)
            if self._targets.have(text[0]):
                yield priced(text, number[1].cost + _WRITING + 4 * UNUSUAL)

    def _formats(self, number: Found) -> Iterator[Found]:
        if _ORDINAL.search(self._text):
            yield step("ordinal", _WRITING, step("as_whole", 0, number))
        for places in sorted({len(found[1]) for found in map(_ALIGNED.search, self._targets.column) if found}):
            yield step("write_number", _WRITING + 2 * UNUSUAL, number, "0." + "?" * places)
        for width in sorted(self._widths):
            for decimals in sorted(self._decimals - {0} if width == 0 else self._decimals):
                pattern = "0" * width + ("." + "0" * decimals if decimals else "")
                cost = _WRITING + (_OPTION if width != 1 else 0)
                if bool(self.fixed_units) != bool(decimals):
                    cost += TIE
                for punctuated in self._punctuated(step("write_number", cost, number, pattern)):
                    signed = [punctuated]
                    for symbol in sorted(set(_CURRENCY.findall(self._text))):
                        signed.append(step("with_currency", _OPTION, punctuated, symbol))
                    yield from signed
                    if "+" in self._text:
                        yield from (step("with_sign", _OPTION, text) for text in signed)
                    if "(" in self._text:
                        yield from (step("bracket_negative", UNUSUAL, text) for text in signed)

    def _punctuated(self, numeral: Found) -> Iterator[Found]:
        yield numeral
        marks = sorted(set(_GROUPED.findall(self._text)))
        for point in self._points:
            if point != ".":
                yield step("punctuate", _OPTION, numeral, f"1234567{point}8")
            for mark in marks:
                if mark != point:
                    yield step("punctuate", _OPTION, numeral, f"1{mark}234{mark}567{point}8")
            if "," in marks and point == ".":
                yield step("punctuate", _OPTION + 4 * UNUSUAL, numeral, "12,34,567.8")  # lakhs and crores


def _numbers_in(target: str, point: str) -> Iterator[tuple[str, Decimal]]:
    """Each as written, with its value. One in brackets may be negative, and comes with both signs."""
    rest = target
    for _ in range(_MOST_NUMBERS):
        found = NUMBERS[point].search(rest)
        if not found or len(found[2]) > _LONGEST:
            return
        value = read_number((found[1] or "") + found[2], point)
        if value is not None:
            yield found[2], value
            if found[0].startswith("("):
                yield found[2], -value
        rest = "a" + rest[found.end(2) :]  # a letter, so that the hyphen of a range is no sign
