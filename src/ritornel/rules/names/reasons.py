"""Why a name may not get a verb, or a sequence may not end: what the name had last, and what it needs."""

from dataclasses import dataclass
from typing import NamedTuple

from ritornel.core.law import Symbol, counted, quoted
from ritornel.data.vocabulary import END
from ritornel.rules.names import words
from ritornel.rules.names.ledger import Entries, Entry, Ledger, Name
from ritornel.rules.names.syntax import Syntax


class Ending(NamedTuple):
    """The event that ended a life. The ledger forgets a name that may begin again."""

    name: Name
    verb: Symbol
    position: int


@dataclass(frozen=True)
class Reasons:
    ledger: Ledger
    syntax: Syntax

    def unfinished(self, entries: Entries) -> str:
        first, *others = self.ledger.unfinished(entries)
        needed = words.leading_from(self.ledger.arcs, first.state)
        more = f", like {counted(len(others), 'other name')}" if others else ""
        return f"{self._had(entries, first.name)} and still needs {needed}{more}"

    def misused(self, entries: Entries, ending: Ending | None, name: Name, verb: Symbol | None) -> str:
        """Without a `verb`, the name takes none at all."""
        arcs = self.ledger.arcs
        state = self.ledger.state_of(entries, name)
        if not state:
            needed = words.leading_from(arcs, 0) or words.any_of(own for own in arcs[0] if own != END)
            if ending and ending.name == name:
                return f"{self._subject(name)} had {_at(ending)} and needs a new {needed}"
            return f"{self._subject(name)} needs {needed} first"
        if arcs[state].keys() == {END}:
            return f"{self._had(entries, name)} and may not be used again"
        on_the_way = [own for own, target in arcs[state].items() if own != END and verb in arcs[target]]
        if on_the_way:
            return f"{self._had(entries, name)} and needs {words.any_of(on_the_way)} first"
        return f"{self._had(entries, name)} and may only get {words.any_of(own for own in arcs[state] if own != END)}"

    def without_a_taker(self, ending: Ending | None, verb: Symbol) -> str:
        """For a verb whose name has yet to come."""
        arcs = self.ledger.arcs
        takers = [state for state, own in enumerate(arcs) if verb in own]
        earlier = " or ".join(dict.fromkeys(words.leading_to(arcs, state) for state in takers))
        later = " or ".join(dict.fromkeys(filter(None, (words.leading_from(arcs, state) for state in takers))))
        where = f"between its {earlier} and its {later}" if later else f"that has had {earlier}"
        last = f" ({self.syntax.called(ending.name)} had {_at(ending)})" if ending else ""
        return f"{quoted(verb)} needs a name {where}{last}"

    def _had(self, entries: Entries, name: Name) -> str:
        return f"{self._subject(name)} had {_at(entries[self.ledger.state_of(entries, name)][name])}"

    def _subject(self, name: Name) -> str:
        called = self.syntax.called(name)
        return called[0].upper() + called[1:]


def _at(event: Ending | Entry) -> str:
    return f"{quoted(event.verb)} at symbol {event.position:,}"
