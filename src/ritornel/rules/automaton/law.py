"""A regular language as a law: its minimal deterministic automaton."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.events import NOTHING
from ritornel.core.explanation import Arrow, Clause, Explanation
from ritornel.core.law import Expected, Law, Symbol, counted, either, quoted, spelled
from ritornel.core.predictor import Storable
from ritornel.core.remembered_steps import FiniteLaw, walk
from ritornel.core.trace import Trace
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.models.automaton.predictor import Automaton
from ritornel.rules.automaton.description import shortest_bits
from ritornel.rules.automaton.expression import short_expression
from ritornel.rules.automaton.minimal import Arcs, minimised
from ritornel.rules.automaton.tables import Acceptor
from ritornel.rules.export.regular import exported_automaton

_FEW = 3  # symbols
_MOST_UNFOLDED = 200  # places of another law; one that has more is taken to have no bound


@dataclass(frozen=True, eq=False)
class AutomatonLaw(FiniteLaw):
    """It starts in state 0. A state is final if it has an arc for END, which leads back to the start."""

    kind = "automaton"

    vocabulary: Vocabulary
    arcs: Arcs
    uses: Mapping[tuple[int, Symbol], int] = field(default_factory=dict)  # of each state and symbol, in training

    def start(self) -> int:
        return 0

    def step(self, place: int, symbol: Symbol) -> int | None:
        return self.arcs[place].get(symbol)

    def expected(self, place: int) -> Expected:
        return self._expected[place]

    @cached_property
    def _expected(self) -> list[Expected]:
        return [Expected(frozenset(own)) for own in self.arcs]

    def demand(self, place: int, symbol: Symbol) -> str:  # noqa: ARG002
        return f"In state {place} the automaton {self._state_words(place)}"

    @cached_property
    def bits(self) -> float:
        symbols = dict.fromkeys(symbol for own in self.arcs for symbol in own if symbol != END)
        return shortest_bits(Acceptor.of(self.arcs, list(symbols)).table)

    def tallied(self, corpus: Corpus) -> Self:
        return replace(self, uses=self._uses(corpus))

    def _uses(self, corpus: Corpus) -> Counter[tuple[int, Symbol]]:
        """Each line counts up to its first break."""
        uses = Counter[tuple[int, Symbol]]()
        walked = walk(self.start(), self.step, corpus)
        if walked is not None:
            for (source, _, index), times in walked.steps(corpus).items():
                uses[source, END if index == END else corpus.vocabulary.symbols[index]] += times
            return uses
        for text, times in Counter(corpus[index].tobytes() for index in range(len(corpus))).items():
            state: int | None = 0
            for symbol in spelled(np.frombuffer(text, corpus.ids.dtype), corpus.vocabulary):
                if state is not None and symbol in self.arcs[state]:
                    uses[state, symbol] += times
                    state = self.arcs[state][symbol]
                else:
                    state = 0 if symbol == END else None
        return uses

    def counts(self, corpus: Corpus) -> Storable:
        ids = corpus.vocabulary.ids
        uses = self._uses(corpus)
        steps = [(state, symbol) for state, own in enumerate(self.arcs) for symbol in own]
        steps = [(state, symbol) for state, symbol in steps if symbol != END or corpus.vocabulary.end]
        arcs = [(ids[s] if isinstance(s, str) else END, state, self.arcs[state][s]) for state, s in steps]
        counts = np.array([max(uses[step], 1) for step in steps], np.float32)  # other data showed each arc
        start = np.eye(1, len(self.arcs), dtype=np.float32)[0]
        return Automaton(corpus.vocabulary, np.array(arcs, np.int32).reshape(-1, 3), counts, start, self.bits)

    def _state_words(self, state: int) -> str:
        commonest_first = sorted(
            self.arcs[state], key=lambda symbol: (symbol == END, -self.uses.get((state, symbol), 0))
        )
        return f"expects {either(map(quoted, commonest_first))}"

    @cached_property
    def _arrows(self) -> list[Arrow]:
        arrows = []
        for source, own in enumerate(self.arcs):
            symbols_to = defaultdict(list)
            for symbol, target in own.items():
                if isinstance(symbol, str):
                    symbols_to[target].append(symbol)
            for target, symbols in sorted(symbols_to.items()):
                fired = sum(self.uses.get((source, symbol), 0) for symbol in symbols)
                arrows.append(Arrow(source, target, symbols, fired))
        return arrows

    def _boundaries(self, final: Sequence[int]) -> list[str]:
        """How every sequence starts and ends, where few symbols may do so."""
        firsts = {symbol: None for arrow in self._arrows if arrow.source == 0 for symbol in arrow.symbols}
        lasts = {symbol: None for arrow in self._arrows if arrow.target in final for symbol in arrow.symbols}
        symbols = {symbol for arrow in self._arrows for symbol in arrow.symbols}
        return [
            f"Every sequence {verb} with {either(map(quoted, own))}."
            for verb, own in (("starts", firsts), ("ends", lasts))
            if 0 not in final and len(own) <= min(_FEW, len(symbols) / 2)
        ]

    def explain(self) -> Explanation:
        final = [state for state, own in enumerate(self.arcs) if END in own]
        summary = [f"A deterministic automaton with {counted(len(self.arcs), 'state')}."]
        expression = short_expression(self.arcs)
        summary += self._boundaries(final) if expression is None else [f"As a regular expression: {expression}"]
        ending = "any state" if len(final) == len(self.arcs) else f"state {either(map(str, final))}"
        summary.append(f"A sequence starts in state 0, takes only the steps below, and ends in {ending}.")
        rules = [
            Clause(f"In state {a.source}, {either(map(quoted, a.symbols))} leads to state {a.target}.", a.fired)
            for a in self._arrows
        ]
        states = [self._state_words(state) for state in range(len(self.arcs))]
        return Explanation(self.kind, summary, rules, states, final, self._arrows)

    def trace(self, symbols: Sequence[Symbol], inputs: list[str]) -> Trace:
        """After a break it is in no state."""
        numbers: dict[tuple[int, Symbol], int] = {
            (arrow.source, symbol): number for number, arrow in enumerate(self._arrows) for symbol in arrow.symbols
        }
        states = [0]
        rules = [NOTHING]
        for symbol in symbols:
            rules.append(numbers.get((states[-1], symbol), NOTHING))
            states.append(NOTHING if states[-1] == NOTHING else self.arcs[states[-1]].get(symbol, NOTHING))
        return Trace(inputs, states=np.array(states), rules=np.array(rules))

    def exported(self, suffix: str) -> str:
        return exported_automaton(self.arcs, suffix)

    def config(self) -> dict[str, Any]:
        """Each state is a list of [symbol, target, uses]. The symbol 0 is the end."""
        states = [
            [[symbol, target, self.uses.get((state, symbol), 0)] for symbol, target in own.items()]
            for state, own in enumerate(self.arcs)
        ]
        return {"states": states}

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: dict[str, Any]) -> Self:
        states = config["states"]
        arcs = [{symbol: int(target) for symbol, target, _ in own} for own in states]
        uses = {(state, symbol): int(times) for state, own in enumerate(states) for symbol, _, times in own}
        fits = all((s == END or s in vocabulary.ids) and 0 <= to < len(arcs) for own in arcs for s, to in own.items())
        if not (arcs and fits):
            raise ValueError("an arc of its automaton is out of range")
        return cls(vocabulary, arcs, uses)


def unfolded(law: Law, vocabulary: Vocabulary, ends: bool) -> AutomatonLaw | None:
    """The automaton of a law that the known symbols take to only a few places, which must be hashable.

    Without `ends`, the law knows nothing of where a sequence may end, and every state is final.
    """
    places = [law.start()]
    numbers = {places[0]: 0}
    arcs = []
    for place in places:  # which grows
        own: dict[Symbol, int] = {}
        for symbol in vocabulary.ids:
            after = law.step(place, symbol)
            if after is not None:
                if after not in numbers:
                    numbers[after] = len(places)
                    places.append(after)
                own[symbol] = numbers[after]
        if not ends or law.step(place, END) is not None:
            own[END] = 0
        arcs.append(own)
        if len(places) > _MOST_UNFOLDED:
            return None
    minimal = minimised(arcs)
    return AutomatonLaw(vocabulary, minimal) if minimal else None
