"""How the value of the function is written after the marker."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from ritornel.core.law import Symbol
from ritornel.data.vocabulary import END
from ritornel.rules.function.numerals import MOST_DIGITS, PADDING, Numerals, Spelling
from ritornel.rules.spelled_lines import Line

_ZERO = "0"


@dataclass(frozen=True)
class Answer:
    """A list of symbols stands as it is. Numbers stand between an `opening` and a `closing`."""

    kind: str  # of the value: "n", "[n" or "[t", as the program search calls them
    numerals: Numerals = Numerals()  # noqa: RUF009 - it is frozen
    opening: tuple[str, ...] = ()
    separator: tuple[str, ...] = ()
    closing: tuple[str, ...] = ()
    as_wide_as_operands: bool = False  # a number is padded to the width of the widest operand

    def value(self, field: Line) -> Any:
        """What the field stands for, however it is padded and framed; or None."""
        if self.kind == "[t":
            return field
        try:
            numbers = tuple(token for token in self.numerals.tokens(field) if isinstance(token, int))
        except ValueError:
            return None
        if self.kind == "[n":
            return numbers
        return numbers[0] if len(numbers) == 1 else None

    def spelling(self, value: Any, operand_width: int) -> Spelling:
        """With its end. Raises ValueError if the value is not of its kind."""
        items = (value,) if self.kind == "n" else value
        allowed = (str, int) if self.kind == "[t" else (int,)  # a novel symbol may be known by its id alone
        if not isinstance(items, tuple) or not all(type(item) in allowed for item in items):
            raise ValueError("no value")
        if self.kind == "[t":
            return [*items, END]
        numerals = self.numerals
        if self.as_wide_as_operands:
            numerals = replace(numerals, width=min(max(operand_width, 1), MOST_DIGITS))
        spelling: Spelling = [*self.opening]
        for index, number in enumerate(items):
            if index:
                spelling += self.separator
            spelling += numerals.spelling(number)
        return [*spelling, *self.closing, END]

    @property
    def words(self) -> str:
        if self.kind == "[t":
            return "a list of symbols"
        padding = ", padded to the longest operand" if self.as_wide_as_operands else self.numerals.padding_words
        return f"{'a number' if self.kind == 'n' else 'a list of numbers'}{self.numerals.words}{padding}"

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> Self:
        if stored["kind"] not in ("n", "[n", "[t"):
            raise ValueError("the answer of its function law is of no known kind")
        opening, separator, closing = (tuple(map(str, stored[name])) for name in ("opening", "separator", "closing"))
        numerals = Numerals(**stored["numerals"])
        return cls(stored["kind"], numerals, opening, separator, closing, bool(stored["as_wide_as_operands"]))


def following(spelling: Spelling, done: int) -> dict[Symbol, int]:
    """Each symbol that may come after so much of a spelling, and how much is done then."""
    if done == len(spelling):
        return {}
    symbol = spelling[done]
    if symbol is PADDING:
        return {_ZERO: done} | following(spelling, done + 1)
    return {symbol: done + 1}
