"""One small automaton of verbs, which the events of each name keep on their own, however they interleave.

The name follows its verb, or stands in a column.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

from ritornel.core.corpus import Corpus
from ritornel.core.explanation import Clause, Explanation
from ritornel.core.law import Event, Expected, Law, Symbol, either, quoted
from ritornel.core.predictor import Storable
from ritornel.data.attributes import COLUMN, TEXT
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.automaton.law import AutomatonLaw
from ritornel.rules.cases import ONLY_KNOWN, counts_after, listed
from ritornel.rules.names import words
from ritornel.rules.names.ledger import Entries, Ledger, Name


class _Place(NamedTuple):
    entries: Entries | None  # None once the names are unknown, as those of a column are to a predictor
    length: int = 0
    verb: Symbol | None = None  # which waits for its name


@dataclass(frozen=True, eq=False)
class NamesLaw(Law):
    kind = "names"
    counts_keep_to_it = False

    each: AutomatonLaw  # of one name's verbs
    others: Sequence[str]  # symbols that have no name, and may come at any time
    column: str | None = None  # the feature that holds the names, if they do not follow their verbs
    interleaves: bool = False  # in no fixed order. For the chooser alone, so it is not stored

    @property
    def has_memory(self) -> bool:
        return True

    @property
    def compares_names(self) -> bool:
        return self.column is None

    @property
    def columns(self) -> Collection[str]:
        return [self.column] if self.column else []

    @property
    def companions(self) -> Collection[str]:
        return () if self.interleaves or self.column else super().companions

    @cached_property
    def _ledger(self) -> Ledger:
        return Ledger(self.each.arcs)

    @cached_property
    def _verbs(self) -> Mapping[str, None]:
        return dict.fromkeys(verb for own in self.each.arcs for verb in own if isinstance(verb, str))

    @cached_property
    def _keywords(self) -> frozenset[Symbol]:
        return frozenset([*self._verbs, *self.others, END])

    def start(self) -> _Place:
        return _Place(self._ledger.empty())

    def step(self, place: _Place, symbol: Symbol) -> _Place | None:
        if place.verb is not None:
            return None if symbol in self._keywords else self._entered(place, place.verb, symbol)
        if not self._may_come(place, symbol):
            return None
        if symbol == END:
            return self.start()
        entries, length, _ = place
        if symbol not in self._verbs:
            return _Place(entries, length + 1)
        if self.column is None:
            return _Place(entries, length + 1, symbol)
        name = self._name_in(symbol)
        return _Place(None) if name is None or entries is None else self._entered(place, symbol, name)

    def _may_come(self, place: _Place, symbol: Symbol) -> bool:
        if place.entries is not None and (symbol in self._verbs or symbol == END):
            return self._ledger.is_possible(place.entries, symbol)
        return symbol in self._keywords

    def _name_in(self, symbol: Symbol) -> float | None:
        name = symbol.attributes.get(str(self.column), math.nan) if isinstance(symbol, Event) else math.nan
        return None if math.isnan(name) else name

    def _entered(self, place: _Place, verb: Symbol, name: Name) -> _Place | None:
        assert place.entries is not None
        entries = self._ledger.after(place.entries, verb, name, place.length + 1)
        return None if entries is None else _Place(entries, place.length + 1)

    def expected(self, place: _Place) -> Expected:
        if place.verb is None or place.entries is None:
            return Expected(frozenset(symbol for symbol in self._keywords if self._may_come(place, symbol)))
        names: frozenset[Any] = frozenset(self._ledger.exceptions(place.entries, place.verb))
        if place.verb in self.each.arcs[0]:
            return Expected(names | self._keywords, all_but=True)
        return Expected(names)

    def demand(self, place: _Place, symbol: Symbol) -> str:
        if place.verb is not None and symbol in self._keywords:
            return f"A name follows {quoted(place.verb)}"
        if place.entries is None or (place.verb is None and symbol not in self._keywords):
            return ONLY_KNOWN if self.column else f"Only {self._choices(place)} may come here"
        arcs = self.each.arcs
        if place.verb is None and symbol == END:
            first, *others = self._ledger.unfinished(place.entries)
            more = f" (and {len(others):,} more)" if others else ""
            owed = words.leading_from(arcs, first.state)
            return f"{_capital(self._called(first.name))} of symbol {first.position:,}{more} must still get {owed}"

        verb = symbol if place.verb is None else place.verb
        name = self._name_in(symbol) if place.verb is None else symbol
        state = 0 if name is None else self._ledger.state_of(place.entries, name)
        if state:
            position = place.entries[state][name]
            since = f"has had {words.leading_to(arcs, state)} (symbol {position:,})"
            return f"{_capital(self._called(name))} {since} and cannot get {quoted(verb)} now"
        takers = [words.leading_to(arcs, state) for state, own in enumerate(arcs) if verb in own]
        closers = words.leading_to(arcs, 0)
        not_since = f" and no {closers} since" if closers else ""
        subject = "a name" if name is None else self._called(name)
        return f"{quoted(verb)} needs {subject} to have had {listed(dict.fromkeys(takers), 'or')}{not_since}"

    def _choices(self, place: _Place) -> str:
        keywords: list[Symbol] = [*self._verbs, *self.others, END]
        return either(quoted(symbol) for symbol in keywords if self._may_come(place, symbol))

    def _called(self, name: Any) -> str:
        """A column's text is known only by its digest."""
        if self.column is None:
            return quoted(name)
        column = quoted(self.column.removeprefix(COLUMN))
        return f"{column} {name:.15g}" if abs(name) < TEXT else f"the {column}"

    @property
    def bits(self) -> float:
        return self.each.bits + len(self.others) * math.log2(len(self._keywords))

    def counts(self, corpus: Corpus) -> Storable:
        return counts_after(corpus, [*self._verbs, *self.others], self.bits)

    def explain(self) -> Explanation:
        where = (
            f"stands in the column {quoted(self.column.removeprefix(COLUMN))}" if self.column else "follows its verb"
        )
        summary = [
            "Each name keeps the rules below on its own, and the events of different names may interleave.",
            f"The name {where}, and may be one that training never had.",
        ]
        if self.others:
            summary.append(f"Without a name, and at any time, may come {words.any_of(self.others)}.")
        arcs = self.each.arcs
        uses = [sum(self.each.uses.get((state, verb), 0) for verb in own) for state, own in enumerate(arcs)]
        rules = [Clause(f"{words.sentence(arcs, state)}.", uses[state]) for state in range(len(arcs))]
        return Explanation(self.kind, summary, rules)

    def config(self) -> dict[str, Any]:
        return {"each": self.each.config(), "others": list(self.others), "column": self.column}

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: dict[str, Any]) -> Self:
        each = AutomatonLaw.restore(vocabulary, config["each"])
        others = list(config["others"])
        column = config["column"]
        if END not in each.arcs[0] or not set(others) <= vocabulary.ids.keys() or not isinstance(column, str | None):
            raise ValueError("its law of names is damaged")
        return cls(each, others, column)


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
