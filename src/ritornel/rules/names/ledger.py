"""Where each name stands in the automaton that all names keep."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rpds import HashTrieMap

from ritornel.core.law import Symbol
from ritornel.data.vocabulary import END
from ritornel.rules.automaton.minimal import Arcs

Name = Hashable
# For each state, its names, each with the position of the event that took it there. Any name that is in none is in
# state 0, which is final. The maps are persistent: a step takes no longer when there are many names.
Entries = tuple["HashTrieMap[Name, int]", ...]


class Waiting(NamedTuple):
    position: int
    name: Name
    state: int


@dataclass(frozen=True)
class Ledger:
    arcs: Arcs

    def empty(self) -> Entries:
        return tuple(HashTrieMap() for _ in self.arcs)

    def state_of(self, entries: Entries, name: Name) -> int:
        for state, names in enumerate(entries):
            if name in names:
                return state
        return 0

    def after(self, entries: Entries, verb: Symbol, name: Name, position: int) -> Entries | None:
        """None if the name does not take the verb now."""
        source = self.state_of(entries, name)
        target = self.arcs[source].get(verb)
        if target is None:
            return None
        if target == source:
            return entries
        changed = list(entries)
        changed[source] = entries[source].discard(name)
        if target:
            changed[target] = entries[target].insert(name, position)
        return tuple(changed)

    def is_possible(self, entries: Entries, verb: Symbol) -> bool:
        """Whether any name takes the verb now. The end needs all of them."""
        states = [state for state, names in enumerate(entries) if state == 0 or len(names)]
        takes = (verb in self.arcs[state] for state in states)
        return all(takes) if verb == END else any(takes)

    def exceptions(self, entries: Entries, verb: Symbol) -> Iterator[Name]:
        """The names that differ from a new one in whether they take the verb."""
        for own, names in zip(self.arcs, entries, strict=True):
            if (verb in own) != (verb in self.arcs[0]):
                yield from names.keys()

    def unfinished(self, entries: Entries) -> list[Waiting]:
        """The earliest first."""
        states = [state for state, own in enumerate(self.arcs) if END not in own]
        waiting = [Waiting(position, name, state) for state in states for name, position in entries[state].items()]
        return sorted(waiting, key=lambda own: own.position)
