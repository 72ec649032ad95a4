"""A learned grammar, and its stored form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from ritornel.rules.export.expressions import Grammar, Name, leaves
from ritornel.rules.export.storage import restored, stored

GAP = Name("gap")  # any blanks and comments
BLANK = Name("blank")  # the one that must part two words
LAST_COMMENT = Name("last_comment")  # which ends with the text, and not with a line break
OPENING, CLOSING = Name("tag"), Name("same_tag")  # within one element, these are spelled alike


@dataclass(frozen=True)
class Syntax:
    """But for the names that must match, its language is just that of its `rules`, down to the characters."""

    rules: Grammar
    tokens: Sequence[str]  # the rules that spell tokens
    brackets: Sequence[str]  # those that may stand within themselves. Each begins with its opening literal

    def config(self) -> dict[str, Any]:
        return {
            "rules": [[name, stored(body)] for name, body in self.rules.items()],
            "tokens": list(self.tokens),
            "brackets": list(self.brackets),
        }

    @classmethod
    def restore(cls, config: dict[str, Any]) -> Self:
        rules = {str(name): restored(body) for name, body in config["rules"]}
        named = {own.name for body in rules.values() for own in leaves(body) if isinstance(own, Name)}
        if not named.union(config["tokens"], config["brackets"]) <= rules.keys():
            raise ValueError("its grammar names a rule that it lacks")
        return cls(rules, config["tokens"], config["brackets"])
