"""GBNF, the notation in which llama.cpp, llguidance and XGrammar constrain what a language model writes.

llguidance makes a lexeme of each text and of each rule that leads to no recursion, and reads a lexeme for as long as it
can, never going back. Given a rule for numbers with exponents, it would refuse `1em`. So a language without recursion
is written as one lexeme, and in any other each lexeme is one character.
"""

from ritornel.rules.export.expressions import (
    START,
    Characters,
    Choice,
    Expression,
    Grammar,
    Name,
    Text,
    leaves,
    replaced,
)
from ritornel.rules.export.notation import Notation, by_number, in_quotes, visible

_MOST_INLINED = 500  # texts and classes. The states of an automaton could otherwise multiply without bound
_ROOT = "root"
_WHOLE = "whole"  # the one lexeme, which the first rule cannot be


def gbnf(grammar: Grammar) -> str:
    lexemes = _without_recursion(grammar)
    notation = _Gbnf(splits_texts=START not in lexemes)
    if START in lexemes:
        return f"{_ROOT} ::= {_WHOLE}\n" + notation.rules(grammar)
    inlined: dict[Expression, Expression] = {}
    for name in lexemes:
        body = replaced(grammar[name], inlined)
        if not _is_one_character(body) and len(list(leaves(body))) <= _MOST_INLINED:
            inlined[Name(name)] = body
    kept = {name: replaced(body, inlined) for name, body in grammar.items() if Name(name) not in inlined}
    return notation.rules(kept)


def _without_recursion(grammar: Grammar) -> list[str]:
    """The rules that lead to none, each after those that it names."""
    named = {name: {own.name for own in leaves(body) if isinstance(own, Name)} for name, body in grammar.items()}
    found: list[str] = []
    while more := [name for name in grammar if name not in found and named[name].issubset(found)]:
        found += more
    return found


def _is_one_character(expression: Expression) -> bool:
    if isinstance(expression, Choice):
        return all(map(_is_one_character, expression.options))
    return isinstance(expression, Characters) or (isinstance(expression, Text) and len(expression.text) == 1)


class _Gbnf(Notation):
    def __init__(self, splits_texts: bool) -> None:
        self._splits_texts = splits_texts

    def rules(self, grammar: Grammar) -> str:
        return "".join(f"{self.name(name)} ::= {self.written(body)}\n" for name, body in grammar.items())

    def text(self, text: str) -> str:
        pieces = list(text) if self._splits_texts and text else [text]
        return " ".join(in_quotes(piece, _spelled) for piece in pieces)

    def unit(self, expression: Expression) -> str:
        is_split = self._splits_texts and isinstance(expression, Text) and len(expression.text) > 1
        return f"({self.written(expression)})" if is_split else super().unit(expression)

    def in_class(self, character: str) -> str:
        """Its readers differ on which marks may follow a backslash, but all know numbers."""
        return by_number(character) if character in "[]\\^-" else _spelled(character)

    def name(self, name: str) -> str:
        """The first rule must be called root, so a rule of that name needs another."""
        first = _ROOT if self._splits_texts else _WHOLE
        return f"the-{name}" if name in (_ROOT, _WHOLE) else first if name == START else name.replace("_", "-")


def _spelled(character: str) -> str:
    """llguidance misreads an escape of Unicode that begins with 0, so such a character stands as it is."""
    escaped = visible(character)
    return character if escaped.startswith((r"\u0", r"\U0")) else escaped
