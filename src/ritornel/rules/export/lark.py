"""A grammar for Lark's default parser, Earley's.

Each terminal is a text or a single character. Lark takes only the longest match of a terminal, so one that repeats
would reject some of the language.
"""

import math

from ritornel.rules.export.expressions import Characters, Choice, Expression, Grammar, Repeat, Series, Text, series
from ritornel.rules.export.notation import Notation, in_quotes, visible

# Lark multiplies out the alternatives within a rule. A part that would take it past so many gets a rule of its own.
_MOST_EXPANSIONS = 64


def lark(grammar: Grammar) -> str:
    notation = _Lark()
    lines = [f"{name}: {notation.written(body)}".rstrip() for name, body in grammar.items()]
    return "".join(f"{line}\n" for line in lines + notation.helpers)


class _Lark(Notation):
    def __init__(self) -> None:
        self.helpers: list[str] = []  # their names begin with `_`, so they make no nodes in a tree

    def written(self, expression: Expression) -> str:
        if isinstance(expression, Series) and _expansions(expression) > _MOST_EXPANSIONS:
            return " ".join(
                self._apart(part) if _expansions(part) > 1 else self.part(part) for part in expression.parts
            )
        return super().written(expression)

    def _apart(self, expression: Expression) -> str:
        body = self.written(expression)
        name = f"_part{len(self.helpers) + 1}"
        self.helpers.append(f"{name}: {body}")
        return name

    def text(self, text: str) -> str:
        """Lark misreads a backslash before a quotation mark in a string, so each stands alone."""
        pieces = [in_quotes(piece) if piece else "" for piece in text.split("\\")]
        return r" /\\/ ".join(pieces).strip()

    def unit(self, expression: Expression) -> str:
        if isinstance(expression, Text) and "\\" in expression.text:
            return f"({self.written(expression)})"
        return super().unit(expression)

    def characters(self, characters: Characters) -> str:
        return f"/{super().characters(characters)}/"

    def in_class(self, character: str) -> str:
        return f"\\{character}" if character in "[]\\^-/" else visible(character)

    def repeated(self, repeat: Repeat) -> str:
        if repeat.least <= 1 and repeat.most in (1, None):
            return super().repeated(repeat)
        if repeat.most is None:
            return self.written(series(Repeat(repeat.part, repeat.least, repeat.least), Repeat(repeat.part)))
        unit = self._apart(repeat.part) if _expansions(repeat.part) > 1 else self.unit(repeat.part)
        return f"{unit}~{repeat.least}" if repeat.least == repeat.most else f"{unit}~{repeat.least}..{repeat.most}"


def _expansions(expression: Expression) -> int:
    """About how many alternatives Lark makes of it."""
    match expression:
        case Choice(options):
            return sum(map(_expansions, options))
        case Repeat(part, least, most):
            return 2 if most is None else (most - least + 1) * _expansions(part)
        case Series(parts):
            return math.prod(map(_expansions, parts))
    return 1
