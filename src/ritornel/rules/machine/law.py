"""A machine as a law: in each context, only some outcomes may come."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.events import NOTHING
from ritornel.core.explanation import Explanation
from ritornel.core.law import Expected, Law, Symbol
from ritornel.core.predictor import Storable
from ritornel.core.trace import Trace
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.cases import ONLY_KNOWN
from ritornel.rules.machine.annealing import FIELDS, NAME
from ritornel.rules.machine.memory import contents
from ritornel.rules.machine.observations import Observations
from ritornel.rules.machine.predictor import MachineCounts
from ritornel.rules.machine.transitions import (
    CONTEXTS,
    COPY,
    OUTCOMES,
    START,
    Configuration,
    Effects,
    Situation,
    Transitions,
    moved,
    situation_of,
)
from ritornel.rules.machine.wording import Wording

_MOST_TRACED = 64  # symbols of a memory, at each position


@dataclass(frozen=True, eq=False)
class MachineLaw(Law):
    kind = "machine"

    vocabulary: Vocabulary
    transitions: Transitions
    allowed: np.ndarray  # cells: a context times OUTCOMES, plus an outcome
    rule_bits: float  # what the search paid for its rules
    uses: np.ndarray = field(default_factory=lambda: np.zeros((0, 4), np.int64))  # rows of (state, rule, class, count)
    closed: bool = False  # its names are a log's activities, so none but those of the vocabulary may occur

    @cached_property
    def _syntax(self) -> dict[Symbol, int]:
        """The class of each symbol that is no name."""
        classes = self.transitions.classes
        symbols: list[Symbol] = [END, *self.vocabulary.symbols[1:]]
        return {symbols[index]: int(classes[index]) for index in np.flatnonzero(classes != NAME)}

    @cached_property
    def _outcomes(self) -> defaultdict[int, set[int]]:
        """Those that each context allows."""
        outcomes = defaultdict(set)
        for cell in self.allowed.tolist():
            outcomes[cell // OUTCOMES].add(cell % OUTCOMES)
        return outcomes

    @cached_property
    def _moves(self) -> dict[Situation, Effects | None]:
        """Of the situations met so far; None where the law is broken."""
        return {}

    @cached_property
    def _wording(self) -> Wording:
        return Wording(self.vocabulary, self.transitions, self.allowed, self.closed)

    @property
    def has_memory(self) -> bool:
        return any(map(self.transitions.is_popped, self.transitions.memories))

    @property
    def compares_names(self) -> bool:
        return any(COPY in outcomes and NAME not in outcomes for outcomes in self._outcomes.values())

    @property
    def takes_names(self) -> bool:
        """Whether it allows a symbol outside its syntax anywhere."""
        return any(NAME in outcomes for outcomes in self._outcomes.values())

    def start(self) -> Configuration:
        return START

    def _is_strange(self, symbol: Symbol) -> bool:
        return self.closed and symbol != END and symbol not in self.vocabulary.ids

    def step(self, place: Configuration, symbol: Symbol) -> Configuration | None:
        if self._is_strange(symbol):
            return None
        symbol_class = self._syntax.get(symbol, NAME)
        situation = situation_of(place, symbol, symbol_class)
        if situation not in self._moves:
            self._moves[situation] = self.transitions.effects(situation) if symbol in self.expected(place) else None
        effects = self._moves[situation]
        return None if effects is None else moved(place, effects, symbol, symbol_class)

    def expected(self, place: Configuration) -> Expected:
        context, top = self.transitions.context(place)
        outcomes = self._outcomes[context]
        all_but = NAME in outcomes
        listed = {symbol for symbol, own in self._syntax.items() if (own in outcomes) != all_but}
        if top is not None:
            listed.discard(top)
            if (COPY in outcomes) != all_but:
                listed.add(top)
        if self.closed and all_but:
            return Expected(frozenset[Symbol]([END, *self.vocabulary.ids]) - listed)
        return Expected(frozenset(listed), all_but)

    def demand(self, place: Configuration, symbol: Symbol) -> str:
        if self._is_strange(symbol):
            return ONLY_KNOWN
        return self._wording.demand(*self.transitions.context(place))

    @property
    def bits(self) -> float:
        """Each allowed outcome is one of the classes in use. Those that a state allows everywhere are named once."""
        by_state = defaultdict(list)
        for cell in self.allowed.tolist():
            by_state[np.unravel_index(cell // OUTCOMES, CONTEXTS)[0]].append(divmod(cell, OUTCOMES))
        named = 0
        for cells in by_state.values():
            contexts = len({context for context, _ in cells})
            named += sum(1 if times == contexts else times for times in Counter(own for _, own in cells).values())
        return self.rule_bits + named * math.log2(len(self._syntax))

    def explain(self) -> Explanation:
        return self._wording.explanation(self.uses)

    def tallied(self, corpus: Corpus) -> Self:
        return replace(self, uses=Observations(self.transitions, corpus).uses(self.allowed))

    def counts(self, corpus: Corpus) -> Storable:
        return MachineCounts.of(self.transitions, self.allowed, corpus)

    def trace(self, symbols: Sequence[Symbol], inputs: list[str]) -> Trace:
        """It goes on after a break."""
        spellings = dict(zip(symbols, inputs[1:], strict=True))
        places = [START]
        rules = [NOTHING]
        for symbol in symbols:
            symbol_class = self._syntax.get(symbol, NAME)
            effects = self.transitions.effects(situation_of(places[-1], symbol, symbol_class))
            places.append(moved(places[-1], effects, symbol, symbol_class))
            rules.append(effects.rule)
        held = []
        for _, *both in places:
            memories = [both[which] for which in self.transitions.memories]
            held.append([[spellings[symbol] for symbol in islice(contents(own), _MOST_TRACED)] for own in memories])
        return Trace(inputs, states=np.array([state for state, _, _ in places]), rules=np.array(rules), held=held)

    def config(self) -> dict[str, Any]:
        return {
            "syntax": {symbol: own for symbol, own in self._syntax.items() if symbol != END},
            "rules": self.transitions.rules.tolist(),
            "queues": self.transitions.queues.tolist(),
            "views": self.transitions.views.tolist(),
            "allowed": self.allowed.tolist(),
            "rule_bits": self.rule_bits,
            "uses": self.uses.tolist(),
            "closed": self.closed,
        }

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: dict[str, Any]) -> Self:
        classes = np.full(len(vocabulary) + 1, NAME, np.int64)
        classes[END] = END
        for symbol, own in config["syntax"].items():
            classes[vocabulary.ids[symbol]] = own
        rules = np.array(config["rules"], np.int64).reshape(-1, FIELDS)
        queues, views, allowed = (np.array(config[name], np.int64) for name in ("queues", "views", "allowed"))
        uses = np.array(config["uses"], np.int64).reshape(-1, 4)
        if (allowed < 0).any() or (allowed >= math.prod(CONTEXTS) * OUTCOMES).any() or (uses[:, 1] >= len(rules)).any():
            raise ValueError("an outcome or a rule of its machine is out of range")
        transitions = Transitions(classes, rules, queues, views)
        return cls(vocabulary, transitions, allowed, float(config["rule_bits"]), uses, bool(config.get("closed")))
