"""How whole numbers are spelled: as one symbol each, or as runs of digits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from ritornel.core.law import Symbol, counted

DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
MOST_DIGITS = 2_000  # of a number that is read, so that Python can still write the product of two
BLANK = " "
MINUS = "-"
PADDING = None  # in a spelling: any number of zeros

Token = int | str  # a number, or any other symbol
Spelling = list[Symbol | None]

_INTEGER = re.compile(rf"0|-?[1-9][0-9]{{0,{MOST_DIGITS - 1}}}")
_CLOSING = (")", "]", "}")


def is_integer(symbol: Symbol) -> bool:
    return isinstance(symbol, str) and _INTEGER.fullmatch(symbol) is not None


@dataclass(frozen=True)
class Numerals:
    """Without a `base`, each symbol is a decimal number by itself."""

    base: int | None = None
    lowest_first: bool = False
    capitals: bool = False  # whether the digits from ten on are
    width: int | None = None  # up to which a number is padded with zeros; None allows any number of them

    def __post_init__(self) -> None:
        has_a_base = self.base is None or (type(self.base) is int and 2 <= self.base <= len(DIGITS))
        has_a_width = self.width is None or (type(self.width) is int and 1 <= self.width <= MOST_DIGITS)
        if not (has_a_base and has_a_width):
            raise ValueError("the base or the width of its numbers is out of range")

    @cached_property
    def digits(self) -> str:
        digits = DIGITS[: self.base or 0]
        return digits.upper() if self.capitals else digits

    def takes(self, symbol: Symbol) -> bool:
        """Whether it is a number, or a part of one."""
        if self.base is None:
            return is_integer(symbol)
        return isinstance(symbol, str) and len(symbol) == 1 and symbol in self.digits

    def lengths_in(self, field: Sequence[Symbol]) -> list[int]:
        """Of the runs of its digits."""
        return [len(list(run)) for is_numeral, run in groupby(field, self.takes) if is_numeral]

    def tokens(self, field: Sequence[Symbol]) -> list[Token]:
        """Without blanks. Raises ValueError, which says why, if a number is misspelled."""
        tokens: list[Token] = []
        for is_numeral, run in groupby(field, self.takes):
            symbols = list(map(str, run))
            if not is_numeral:
                tokens += (symbol for symbol in symbols if symbol != BLANK)
            elif self.base is None:
                tokens += map(int, symbols)
            elif _ends_with_a_sign(tokens):
                tokens[-1] = -self._number(symbols)
            else:
                tokens.append(self._number(symbols))
        return tokens

    def _number(self, digits: list[str]) -> int:
        if len(digits) > MOST_DIGITS:
            raise ValueError(f"has over {MOST_DIGITS:,} digits, which is the limit")
        text = "".join(reversed(digits) if self.lowest_first else digits)
        if self.width is not None and text != text.lstrip("0").zfill(self.width):
            raise ValueError("is padded with zeros" if len(text) > self.width else f"has under {self.width} digits")
        return int(text, self.base or 10)

    def spelling(self, number: int) -> Spelling:
        if self.base is None:
            return [str(number)]
        digits: Spelling = []
        rest = abs(number)
        while rest:
            rest, digit = divmod(rest, self.base)
            digits.append(self.digits[digit])
        digits += ["0"] * ((self.width or 1) - len(digits))
        if not self.lowest_first:
            digits.reverse()
        if self.width is None:  # a zero that must come stands before those that may
            digits.insert(len(digits) if self.lowest_first or not number else 0, PADDING)
        return [MINUS, *digits] if number < 0 else digits

    @property
    def words(self) -> str:
        """What follows “a number” in a sentence, but for the padding."""
        if self.base is None:
            return ""
        return f" in base {self.base}" + (", with the lowest digit first" if self.lowest_first else "")

    @property
    def padding_words(self) -> str:
        if self.base is None:
            return ""
        if self.width is None:
            return ", which zeros may pad"
        return ", not padded with zeros" if self.width == 1 else f", padded to {counted(self.width, 'digit')}"


def _ends_with_a_sign(tokens: list[Token]) -> bool:
    """After a number or a closing bracket, a minus subtracts."""
    if tokens[-1:] != [MINUS]:
        return False
    return len(tokens) == 1 or not (isinstance(tokens[-2], int) or tokens[-2] in _CLOSING)
