"""One small automaton of verbs, which the events of each name keep on their own, however they interleave.

The name follows its verb, comes before it, or stands in a column.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ritornel.core.corpus import Corpus
from ritornel.core.explanation import Clause, Explanation
from ritornel.core.law import Expected, Law, Symbol, either, quoted
from ritornel.core.predictor import Storable
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.automaton.law import AutomatonLaw
from ritornel.rules.bigrams import bigrams
from ritornel.rules.cases import ONLY_KNOWN
from ritornel.rules.names import words
from ritornel.rules.names.ledger import Entries, Ledger, Name
from ritornel.rules.names.reasons import Ending, Reasons
from ritornel.rules.names.syntax import Syntax

_MANY = 4  # a network is told no more of the names in a state than that they are so many


class _Place(NamedTuple):
    entries: Entries | None  # None once the names are unknown, as after a gap in their column
    length: int = 0
    verb: Symbol | None = None  # which waits for its name
    name: Symbol | None = None  # or the name that waits for its verb
    arguments: int = 0  # how many may still follow the latest name
    ending: Ending | None = None  # of the latest life to end, which a reason may need


@dataclass(frozen=True, eq=False)
class NamesLaw(Law):
    kind = "names"
    counts_keep_to_it = False
    tells_facts = True

    each: AutomatonLaw  # of one name's verbs
    syntax: Syntax
    reentrant: Sequence[str] = ()  # verbs that a name may get again before its life ends, and must then end once more

    @property
    def has_memory(self) -> bool:
        return True

    @property
    def compares_names(self) -> bool:
        return self.syntax.column is None

    @property
    def columns(self) -> Collection[str]:
        return [self.syntax.column] if self.syntax.column else []

    @cached_property
    def verbs(self) -> Mapping[str, None]:
        return dict.fromkeys(verb for own in self.each.arcs for verb in own if isinstance(verb, str))

    @cached_property
    def keywords(self) -> frozenset[Symbol]:
        """All symbols but names and arguments."""
        return frozenset([*self.verbs, *self.syntax.others, END])

    @cached_property
    def _ledger(self) -> Ledger:
        return Ledger(self.each.arcs, self.reentrant)

    @cached_property
    def _others(self) -> frozenset[Symbol]:
        return frozenset(self.syntax.others)

    def start(self) -> _Place:
        return _Place(self._ledger.empty())

    def step(self, place: _Place, symbol: Symbol) -> _Place | None:
        if place.verb is not None and symbol not in self.keywords:
            return self._entered(place, place.verb, symbol)
        if place.arguments and symbol not in self.verbs and symbol != END:
            return place._replace(length=place.length + 1, arguments=place.arguments - 1)
        if not self._may_come(place, symbol):
            return None
        if symbol == END:
            return self.start()
        passed = _Place(place.entries, place.length + 1, ending=place.ending)
        if symbol not in self.verbs or place.entries is None:
            return passed
        if self.syntax.column is None:
            return passed._replace(verb=symbol)

        name = self.syntax.name_in(symbol)
        if name is None:  # no column, as in a sample that is being drawn
            taker = self._ledger.some_taker(place.entries, symbol, passed.length)
            return self._entered(place, symbol, taker) or passed
        if math.isnan(name):
            return passed if symbol in self._others else _Place(None)
        return self._entered(place, symbol, name)

    def _may_come(self, place: _Place, symbol: Symbol) -> bool:
        """Of a keyword, whatever its name."""
        if place.verb is not None and place.verb not in self._others:
            return False
        if symbol in self._others or symbol not in self.keywords or place.entries is None:
            return symbol in self.keywords
        return bool(symbol != END and self.syntax.standing) or self._ledger.is_possible(place.entries, symbol)

    def _entered(self, place: _Place, verb: Symbol, name: Name) -> _Place | None:
        assert place.entries is not None
        position = place.length + 1
        entries = place.entries if name in self.syntax.standing else None
        entries = entries or self._ledger.after(place.entries, verb, name, position)
        if entries is None:
            return None
        ending = place.ending
        if entries is not place.entries and END in self.each.arcs[self._ledger.state_of(entries, name)]:
            ending = Ending(name, verb, position)
        return _Place(entries, position, arguments=self.syntax.arguments.get(str(verb), 0), ending=ending)

    def expected(self, place: _Place) -> Expected:
        keywords = frozenset(symbol for symbol in self.keywords if self._may_come(place, symbol))
        if place.arguments:
            return Expected(self.keywords - keywords, all_but=True)
        if place.verb is None or place.entries is None:
            return Expected(keywords)
        names: frozenset[Any] = frozenset(self._ledger.exceptions(place.entries, place.verb))
        if place.verb in self.each.arcs[0]:
            return Expected(names | (self.keywords - keywords), all_but=True)
        return Expected(names | keywords | {name for name in self.syntax.standing if isinstance(name, str)})

    def facts(self, place: _Place) -> frozenset[str]:
        counts = enumerate(map(len, place.entries or ()))
        return frozenset(f"names in state {state}: {min(count, _MANY)}" for state, count in counts)

    def debt(self, place: _Place) -> int:
        """A verb that waits for its name counts as what it will do."""
        if place.entries is None:
            return 0
        arcs = self.each.arcs
        unfinished = sum(len(names) for own, names in zip(arcs, place.entries, strict=True) if END not in own)
        if place.verb is None:
            return unfinished
        targets = [own[place.verb] for own in arcs if place.verb in own]
        begins = place.verb in arcs[0] and END not in arcs[targets[0]]
        ends = place.verb not in arcs[0] and any(END in arcs[target] for target in targets)
        return unfinished + int(begins) - int(ends)

    def demand(self, place: _Place, symbol: Symbol) -> str:
        reasons = Reasons(self._ledger, self.syntax)
        verb, name = self._event(place, symbol)
        if place.entries is not None and name is not None:
            return reasons.misused(place.entries, place.ending, name, verb)
        if verb is not None:
            return reasons.without_a_taker(place.ending, verb)
        malformed = self._malformed(place, symbol)
        if malformed or place.entries is None:
            return malformed or ONLY_KNOWN
        return reasons.unfinished(place.entries)

    def came(self, place: _Place, symbol: Symbol, position: int) -> str:
        verb, name = self._event(place, symbol)
        if name is not None:
            return f"it {'comes' if verb is None else f'gets {quoted(verb)}'} at symbol {position:,}"
        return super().came(place, symbol, position) if verb is None else f"there is none at symbol {position:,}"

    def _event(self, place: _Place, symbol: Symbol) -> tuple[Symbol | None, Name | None]:
        """The verb and the name that `symbol` begins or completes, as far as they are known."""
        if place.verb is not None and symbol not in self.keywords:
            return place.verb, symbol
        if symbol not in self.verbs or self._malformed(place, symbol):
            return None, None
        name = self.syntax.name_in(symbol)
        return symbol, None if name is None or math.isnan(name) else name

    def _malformed(self, place: _Place, symbol: Symbol) -> str:
        """What is wrong if `symbol` cannot stand here, whatever the names have had."""
        if place.verb is not None and place.verb not in self._others:
            return f"A name must follow {quoted(place.verb)}"
        if symbol in self.keywords:
            return ""
        keywords: dict[Symbol, None] = dict.fromkeys([*self.verbs, *self.syntax.others, END])
        choices = either(quoted(own) for own in keywords if self._may_come(place, own))
        return ONLY_KNOWN if self.syntax.column else f"Only {choices} may come here"

    @property
    def bits(self) -> float:
        named = len(self.syntax.others) + len(self.syntax.standing) + len(self.syntax.arguments)
        return self.each.bits + named * math.log2(len(self.keywords))

    def counts(self, corpus: Corpus) -> Storable:
        return bigrams(corpus, list(dict.fromkeys([*self.verbs, *self.syntax.others])), self)

    def explain(self) -> Explanation:
        summary = [
            "Each name keeps the rules below on its own, and the events of different names may interleave.",
            *self.syntax.sentences(),
        ]
        arcs = self.each.arcs
        uses = [sum(self.each.uses.get((state, verb), 0) for verb in own) for state, own in enumerate(arcs)]
        rules = [Clause(f"{words.sentence(arcs, state, self.reentrant)}.", uses[state]) for state in range(len(arcs))]
        return Explanation(self.kind, summary, rules)

    def config(self) -> dict[str, Any]:
        return {"each": self.each.config(), "syntax": self.syntax.model_dump(), "reentrant": list(self.reentrant)}

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: dict[str, Any]) -> "NamesLaw":
        law = names_law(
            AutomatonLaw.restore(vocabulary, config["each"]), Syntax(**config["syntax"]), config["reentrant"]
        )
        is_known = set(law.syntax.others) <= vocabulary.ids.keys() and set(law.reentrant) <= law.verbs.keys()
        if END not in law.each.arcs[0] or not is_known:
            raise ValueError("its law of names is damaged")
        return law


class _NameFirstLaw(NamesLaw):
    """Of traces such as `f1 open f1 close`."""

    def step(self, place: _Place, symbol: Symbol) -> _Place | None:
        assert place.entries is not None
        if place.name is not None:
            return self._entered(place, symbol, place.name) if symbol in self.verbs else None
        if symbol not in self.keywords:
            is_spent = self.each.arcs[self._ledger.state_of(place.entries, symbol)].keys() == {END}
            return None if is_spent else place._replace(length=place.length + 1, name=symbol)
        if symbol == END:
            return self.start() if self._ledger.is_possible(place.entries, END) else None
        return place._replace(length=place.length + 1) if symbol in self._others else None

    def expected(self, place: _Place) -> Expected:
        assert place.entries is not None
        if place.name is not None:
            arcs = self.each.arcs[self._ledger.state_of(place.entries, place.name)]
            verbs = self.verbs if place.name in self.syntax.standing else arcs
            return Expected(frozenset(verbs) - {END})
        refused: list[Any] = [own for own in self.keywords if self.step(place, own) is None]
        refused += self._ledger.spent(place.entries)
        return Expected(frozenset(refused), all_but=True)

    def debt(self, place: _Place) -> int:
        """A name that waits for its verb counts as the life that it may begin."""
        if place.name is None or place.entries is None or place.name in self.syntax.standing:
            return super().debt(place)
        is_finished = END in self.each.arcs[self._ledger.state_of(place.entries, place.name)]
        return super().debt(place) + (1 if is_finished else 0)

    def _event(self, place: _Place, symbol: Symbol) -> tuple[Symbol | None, Name | None]:
        if place.name is None:
            return None, None if symbol in self.keywords else symbol
        return (symbol, place.name) if symbol in self.verbs else (None, None)

    def _malformed(self, place: _Place, symbol: Symbol) -> str:
        if place.name is not None:
            return f"{either(map(quoted, self.verbs))} must follow the name {quoted(place.name)}"
        return "" if symbol == END else f"A name must come before {quoted(symbol)}"


def names_law(each: AutomatonLaw, syntax: Syntax, reentrant: Sequence[str]) -> NamesLaw:
    return (_NameFirstLaw if syntax.name_first else NamesLaw)(each, syntax, reentrant)
