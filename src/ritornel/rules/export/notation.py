"""What regular expressions, Lark and GBNF write alike: groups, alternatives, counts and classes of characters."""

import string
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable

from ritornel.rules.export.expressions import Characters, Choice, Expression, Name, Repeat, Series, Text

_SIGNS = {(0, 1): "?", (0, None): "*", (1, None): "+"}
_ASCII_MARKS = Characters.of(string.punctuation + " ")
_CONTROLS = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}


class Notation(ABC):
    between_parts = " "
    between_options = " | "

    def written(self, expression: Expression) -> str:
        match expression:
            case Text(text):
                return self.text(text)
            case Characters():
                return self.characters(expression)
            case Name(name):
                return self.name(name)
            case Series(parts):
                return self.between_parts.join(map(self.part, parts))
            case Choice(options):
                return self.between_options.join(map(self.written, options))
            case Repeat():
                return self.repeated(expression)

    @abstractmethod
    def text(self, text: str) -> str: ...

    @abstractmethod
    def in_class(self, character: str) -> str:
        """As it stands between square brackets."""

    def name(self, name: str) -> str:
        return name

    def part(self, expression: Expression) -> str:
        """As it stands in a series."""
        written = self.written(expression)
        return f"({written})" if isinstance(expression, Choice) else written

    def unit(self, expression: Expression) -> str:
        """As it stands before a count."""
        written = self.written(expression)
        return f"({written})" if isinstance(expression, Series | Choice | Repeat) else written

    def repeated(self, repeat: Repeat) -> str:
        bounds = repeat.least, repeat.most
        if bounds in _SIGNS:
            count = _SIGNS[bounds]
        elif repeat.least == repeat.most:
            count = f"{{{repeat.least}}}"
        else:
            count = f"{{{repeat.least},{repeat.most or ''}}}"
        return self.unit(repeat.part) + count

    def characters(self, characters: Characters) -> str:
        """A set that goes up to the last code point is shorter as what it lacks."""
        others = ~characters
        if chr(sys.maxunicode) in characters and others:
            return f"[^{self.ranges(others)}]"
        return f"[{self.ranges(characters)}]"

    def ranges(self, characters: Characters) -> str:
        pieces = []
        marks = characters & _ASCII_MARKS  # which nobody knows the order of
        singly = [(code, code) for first, last in marks.ranges for code in range(first, last + 1)]
        for first, last in [*(characters - marks).ranges, *singly]:
            ends = [self.in_class(chr(code)) for code in sorted({first, last})]
            pieces.append(("-" if last - first > 1 else "").join(ends))
        return "".join(pieces)


def visible(character: str) -> str:
    """Itself if it can be seen, and otherwise an escape that all three notations know."""
    if character.isprintable():
        return character
    return _CONTROLS.get(character) or by_number(character)


def by_number(character: str) -> str:
    code = ord(character)
    if code <= 0x7F:
        return f"\\x{code:02x}"
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def in_quotes(text: str, spell: Callable[[str], str] = visible) -> str:
    escaped = (f"\\{character}" if character in '"\\' else spell(character) for character in text)
    return f'"{"".join(escaped)}"'
