"""Matching a pattern a character at a time. Each step is worked out once, and looked up after that."""

from collections import Counter

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.law import Symbol, spelled
from ritornel.core.remembered_steps import walk
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.characters import ExpectedCharacters
from ritornel.rules.export.expressions import Characters, Expression
from ritornel.rules.export.positions import START, PositionAutomaton, Positions

_CACHED_STEPS = 1 << 18


class Matcher:
    def __init__(self, pattern: Expression, vocabulary: Vocabulary) -> None:
        self.pattern = pattern
        self.automaton = PositionAutomaton(pattern)
        self._known = Characters.of(symbol for symbol in vocabulary.ids if len(symbol) == 1)
        self._steps: dict[tuple[Positions, Symbol], Positions | None] = {}
        self._expected: dict[Positions, ExpectedCharacters] = {}

    def step(self, place: Positions, symbol: Symbol) -> Positions | None:
        try:
            return self._steps[place, symbol]
        except KeyError:
            if len(self._steps) > _CACHED_STEPS:
                self._steps.clear()
                self._expected.clear()
            after = self._steps[place, symbol] = self._after(place, symbol)
            return after

    def _after(self, place: Positions, symbol: Symbol) -> Positions | None:
        automaton = self.automaton
        if symbol == END:
            return START if place & automaton.final else None
        following = automaton.following(place)
        if isinstance(symbol, int):  # a novel character whose spelling is unknown may be any
            return frozenset(at for at in following if automaton.classes[at] - self._known) or None
        return frozenset(at for at in following if len(symbol) == 1 and symbol in automaton.classes[at]) or None

    def expected(self, place: Positions) -> ExpectedCharacters:
        if place not in self._expected:
            characters = self.automaton.class_of(self.automaton.following(place))
            ending = frozenset([END] if place & self.automaton.final else [])
            takes_novel = bool(characters - self._known)
            self._expected[place] = ExpectedCharacters(ending, characters=characters, takes_novel=takes_novel)
        return self._expected[place]

    def steps_in(self, corpus: Corpus) -> Counter[tuple[Positions, int, int]]:
        """How often each id kept the pattern at each place, after each other id. A line counts up to its break."""
        walked = walk(START, self.step, corpus)
        if walked is not None:
            return walked.steps(corpus)
        steps = Counter[tuple[Positions, int, int]]()
        for text, times in Counter(corpus[index].tobytes() for index in range(len(corpus))).items():
            ids = np.frombuffer(text, corpus.ids.dtype)
            place: Positions | None = START
            previous = END
            for index, symbol in zip(ids.tolist(), spelled(ids, corpus.vocabulary), strict=True):
                after = place and self.step(place, symbol)
                if place and after:
                    steps[place, previous, index] += times
                place = START if index == END else after
                previous = index
        return steps
