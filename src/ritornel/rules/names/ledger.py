"""Where each name stands in the automaton that all names keep."""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rpds import HashTrieMap

from ritornel.core.law import Symbol
from ritornel.data.vocabulary import END
from ritornel.rules.automaton.minimal import Arcs

Name = Hashable


class Entry(NamedTuple):
    verb: Symbol  # that took the name to its state
    position: int  # of that event
    depth: int = 0  # how many lives it has begun inside its own, and not ended


# For each state, its names. Any name that is in none is in state 0, which is final. The maps are persistent: a step
# takes no longer when there are many names.
Entries = tuple["HashTrieMap[Name, Entry]", ...]


class Waiting(NamedTuple):
    position: int
    name: Name
    state: int


@dataclass(frozen=True)
class Ledger:
    arcs: Arcs
    reentrant: Collection[Symbol]  # verbs that may begin a life inside another of the same name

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
        if target == source and verb not in self.reentrant:
            return entries

        earlier = entries[source].get(name, Entry(verb, position))
        if target == source:
            entry = earlier._replace(depth=earlier.depth + 1)
        elif earlier.depth and END in self.arcs[target]:
            target = source
            entry = earlier._replace(depth=earlier.depth - 1)
        else:
            entry = Entry(verb, position, earlier.depth)
        changed = list(entries)
        changed[source] = entries[source].discard(name)
        if target:
            changed[target] = changed[target].insert(name, entry)
        return tuple(changed)

    def is_possible(self, entries: Entries, verb: Symbol) -> bool:
        """Whether any name takes the verb now. The end needs all of them."""
        states = [state for state, names in enumerate(entries) if state == 0 or len(names)]
        takes = (verb in self.arcs[state] for state in states)
        return all(takes) if verb == END else any(takes)

    def some_taker(self, entries: Entries, verb: Symbol, position: int) -> Name:
        """A name that takes the verb now, if any does: a new one, or else the earliest."""
        takers = self._waiting(entries, [state for state, own in enumerate(self.arcs) if verb in own])
        return takers[0].name if takers and verb not in self.arcs[0] else ("unnamed", position)

    def exceptions(self, entries: Entries, verb: Symbol) -> Iterator[Name]:
        """The names that differ from a new one in whether they take the verb."""
        for own, names in zip(self.arcs, entries, strict=True):
            if (verb in own) != (verb in self.arcs[0]):
                yield from names.keys()

    def spent(self, entries: Entries) -> Iterator[Name]:
        """The names that take no verb any more."""
        for own, names in zip(self.arcs, entries, strict=True):
            if own.keys() == {END}:
                yield from names.keys()

    def unfinished(self, entries: Entries) -> list[Waiting]:
        return self._waiting(entries, [state for state, own in enumerate(self.arcs) if END not in own])

    def _waiting(self, entries: Entries, states: Collection[int]) -> list[Waiting]:
        """The names in these states, the earliest first."""
        waiting = [Waiting(entry.position, name, state) for state in states for name, entry in entries[state].items()]
        return sorted(waiting, key=lambda own: own.position)
