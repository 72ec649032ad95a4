"""A grammar as a law over characters."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from ritornel.core.corpus import Corpus
from ritornel.core.explanation import Explanation
from ritornel.core.law import Expected, Law, Symbol
from ritornel.core.predictor import Storable
from ritornel.data.vocabulary import Vocabulary
from ritornel.errors import InputError
from ritornel.rules.export.expressions import leaves
from ritornel.rules.export.gbnf import gbnf
from ritornel.rules.export.lark import lark
from ritornel.rules.grammar import wording
from ritornel.rules.grammar.counts import GrammarCounts
from ritornel.rules.grammar.learning import learned_habits
from ritornel.rules.grammar.recogniser import Recogniser, Threads
from ritornel.rules.grammar.syntax import CLOSING, Syntax

_SYMBOL_BITS = 6.0  # of a literal, a class or a name in a rule
_NOTATIONS = {".lark": lark, ".gbnf": gbnf}


@dataclass(frozen=True, eq=False)
class GrammarLaw(Law):
    kind = "grammar"
    reads_text = True
    suffices = True

    syntax: Syntax
    lowercase: bool = False  # it is a grammar of text that has been put in lower case

    @cached_property
    def recogniser(self) -> Recogniser:
        return Recogniser(self.syntax)

    @property
    def has_memory(self) -> bool:
        return bool(self.syntax.brackets)

    def start(self) -> Threads:
        return self.recogniser.start

    def step(self, place: Threads, symbol: Symbol) -> Threads | None:
        return self.recogniser.after(place, symbol)

    def after_all(self, place: Threads, symbols: Iterable[Symbol]) -> Threads | None:
        return self.recogniser.after_all(place, symbols)

    def expected(self, place: Threads) -> Expected:
        return self.recogniser.expected(place)

    def demand(self, place: Threads, symbol: Symbol) -> str:
        return wording.demand(self.recogniser, place, symbol)

    @property
    def bits(self) -> float:
        return _SYMBOL_BITS * sum(len(list(leaves(body))) for body in self.syntax.rules.values())

    def counts(self, corpus: Corpus) -> Storable:
        return GrammarCounts.of(self.recogniser, corpus, learned_habits(corpus))

    def explain(self) -> Explanation:
        return Explanation(self.kind, wording.sentences(self.syntax) + wording.rule_lines(self.syntax))

    def exported(self, suffix: str) -> str:
        if suffix not in _NOTATIONS and not self.syntax.brackets:
            raise InputError(f"a grammar is not written as {suffix}; write .lark or .gbnf")
        if suffix not in _NOTATIONS:
            raise InputError(f"brackets that nest cannot be said exactly as {suffix}; write .lark or .gbnf")
        if CLOSING.name in self.syntax.rules:
            raise InputError(
                f"matching names cannot be said exactly as {suffix}: SAME_TAG must repeat its element's TAG"
            )
        if self.lowercase:
            raise InputError(f"this grammar is of text in lower case, which {suffix} cannot say; leave out --lowercase")
        return _NOTATIONS[suffix](self.syntax.rules)

    def config(self) -> dict[str, Any]:
        return {"syntax": self.syntax.config(), "lowercase": self.lowercase}

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: dict[str, Any]) -> Self:  # noqa: ARG003
        law = cls(Syntax.restore(config["syntax"]), bool(config["lowercase"]))
        law.start()  # which builds the recogniser, and so refuses a grammar that cannot be run
        return law
