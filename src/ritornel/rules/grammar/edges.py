"""The automaton of a body, with what the examples did on each of its edges."""

from collections import Counter
from dataclasses import dataclass, field

from ritornel.rules.export.expressions import Name
from ritornel.rules.grammar.tokens import Symbol


@dataclass
class Edge:
    """All the arcs from one state to another."""

    symbols: list[Symbol] = field(default_factory=list)
    uses: Counter[tuple[Symbol, int]] = field(default_factory=Counter)  # by symbol and example
    parts_words: bool = False  # it has stood between two words or numbers, ...
    touches: bool = False  # ... and it has come without a blank before it


@dataclass
class Automaton:
    """It starts in state 0, and need not be deterministic."""

    edges: dict[tuple[int, int], Edge]
    final: list[int]


Automata = dict[tuple[Name, int], Automaton]  # by the key of the bodies
