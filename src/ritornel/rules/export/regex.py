"""Regular expressions, in the syntax that Python, JavaScript, Java and PCRE share."""

from ritornel.rules.export.expressions import Characters, Expression, Repeat, Text
from ritornel.rules.export.notation import Notation, visible

DIGIT = Characters.of("0123456789")
NOT_A_SPACE = ~Characters.of(" \t\n\r\f\v")
ANY = ~Characters.of("\n")

_SHORTHANDS = {DIGIT: r"\d", NOT_A_SPACE: r"\S", NOT_A_SPACE - DIGIT: r"[^\s\d]"}


def regex(expression: Expression) -> str:
    """For a program. It matches whole texts."""
    return f"^{_Exact().part(expression)}$"


def readable(expression: Expression) -> str:
    r"""For a person. It has `\d` and `\S` in their ASCII senses, which some programs widen to all of Unicode."""
    return _Readable().written(expression)


class _Exact(Notation):
    between_parts = ""
    between_options = "|"

    def text(self, text: str) -> str:
        return "".join(f"\\{character}" if character in r"\.^$*+?()[]{}|" else visible(character) for character in text)

    def in_class(self, character: str) -> str:
        return f"\\{character}" if character in "[]\\^-" else visible(character)

    def characters(self, characters: Characters) -> str:
        if characters == ANY:
            return "."
        if len(characters) == 1:
            return self.text(chr(characters.ranges[0][0]))
        return super().characters(characters)

    def unit(self, expression: Expression) -> str:
        if isinstance(expression, Text) and len(expression.text) != 1:
            return f"({self.written(expression)})"
        return super().unit(expression)


class _Readable(_Exact):
    def characters(self, characters: Characters) -> str:
        return _SHORTHANDS.get(characters) or super().characters(characters)

    def repeated(self, repeat: Repeat) -> str:
        return r"\d\d" if repeat == Repeat(DIGIT, 2, 2) else super().repeated(repeat)
