"""GBNF, the notation in which llama.cpp, llguidance and XGrammar constrain what a language model writes."""

from ritornel.rules.export.expressions import START, Grammar
from ritornel.rules.export.notation import Notation, by_number, in_quotes, visible

_ROOT = "root"


def gbnf(grammar: Grammar) -> str:
    notation = _Gbnf()
    return "".join(f"{notation.name(name)} ::= {notation.written(body)}\n" for name, body in grammar.items())


class _Gbnf(Notation):
    def text(self, text: str) -> str:
        return in_quotes(text, _spelled)

    def in_class(self, character: str) -> str:
        """Its readers differ on which marks may follow a backslash, but all know numbers."""
        return by_number(character) if character in "[]\\^-" else _spelled(character)

    def name(self, name: str) -> str:
        """The first rule must be called root, so a rule of that name needs another."""
        return {START: _ROOT, _ROOT: f"the-{_ROOT}"}.get(name, name).replace("_", "-")


def _spelled(character: str) -> str:
    """llguidance misreads an escape of Unicode that begins with 0, so such a character stands as it is."""
    escaped = visible(character)
    return character if escaped.startswith((r"\u0", r"\U0")) else escaped
