"""The automaton of a body, with what the examples did on each of its edges."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ritornel.rules.grammar.classes import damped
from ritornel.rules.grammar.tokens import Symbol


@dataclass
class Edge:
    """All the arcs from one state to another."""

    symbols: list[Symbol] = field(default_factory=list)
    uses: Counter[tuple[Symbol, int]] = field(default_factory=Counter)  # by symbol and example
    parts_words: bool = False  # it has stood between two words or numbers, ...
    touches: bool = False  # ... and it has come without a blank before it
    other_words: bool = False  # any name may stand for its keywords, which are listed as the usual ones

    def weights(self) -> dict[Symbol, float]:
        weights: dict[Symbol, float] = defaultdict(float)
        for (symbol, _), times in self.uses.items():
            weights[symbol] += damped(times)
        return dict(weights)


@dataclass
class Automaton:
    """It starts in state 0, and need not be deterministic."""

    edges: dict[tuple[int, int], Edge]
    final: list[int]
