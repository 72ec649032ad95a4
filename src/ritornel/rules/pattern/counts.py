"""Counts of what followed each position of a pattern, as a predictor. It has no weights.

The counts after a position and the latest character are smoothed, as by Witten and Bell, with those after the position,
and these with the frequencies of the characters that the pattern allows there.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Self

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.events import Events, Outcomes
from ritornel.core.law import Symbol, spelled
from ritornel.core.logarithms import log
from ritornel.core.prediction import DensePrediction, Prediction
from ritornel.core.predictor import Arrays, Config, Storable
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.export.expressions import Expression
from ritornel.rules.export.positions import START, Positions
from ritornel.rules.export.storage import restored, stored
from ritornel.rules.grammar.habits import Habits
from ritornel.rules.pattern.matcher import Matcher

_PRIOR = 0.5  # added to the count of each character
_DOUBT = 3  # counts that each kind of character seen in a context leaves to the shorter context
_CACHED_CELLS = 1 << 23
_BROKEN: Positions = frozenset()  # in a state: the line has broken the pattern


class PatternCounts(Storable):
    """`counts` has rows of position, latest id, next id and count. Ids beyond the vocabulary are all V."""

    kind = "pattern"
    counts_only = grows = stackable = True

    def __init__(self, vocabulary: Vocabulary, pattern: Expression, counts: np.ndarray, habits: Habits | None) -> None:
        super().__init__(vocabulary)
        size = len(vocabulary)
        if counts.ndim != 2 or counts.shape[1] != 4 or counts.dtype != np.int64:
            raise ValueError("its counts are not a table")
        if (counts < 0).any() or (counts[:, 1:3] > size).any():
            raise ValueError("a count of its pattern is out of range")
        self._counts = counts
        self._habits = habits
        self._matcher = Matcher(pattern, vocabulary)
        self._columns: dict[Symbol, int] = {END: END}
        self._columns.update(vocabulary.ids.items())
        self._followers: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
        for position, latest, following, times in counts.tolist():
            self._followers[position,][following] += times
            self._followers[position, latest][following] += times
        frequencies = np.bincount(counts[:, 2], counts[:, 3], size + 1) + _PRIOR
        self._leak = 1 / (frequencies.sum() + 1)  # keeps the score of a line that breaks the pattern finite
        if vocabulary.closed:
            frequencies[size] = 0
        self._frequencies = frequencies / frequencies.sum()
        self._log_probs = lru_cache(_CACHED_CELLS // size)(self._log_probs_at)

    @classmethod
    def of(cls, pattern: Expression, corpus: Corpus, habits: Habits | None) -> Self:
        size = len(corpus.vocabulary)
        counts = Counter[tuple[int, int, int]]()
        for (place, latest, following), times in Matcher(pattern, corpus.vocabulary).steps_in(corpus).items():
            counts[min(place), min(latest, size), min(following, size)] += times
        table = np.array([(*step, times) for step, times in sorted(counts.items())], np.int64).reshape(-1, 4)
        return cls(corpus.vocabulary, pattern, table, habits)

    def __reduce__(self) -> tuple[type[Self], tuple[Vocabulary, Expression, np.ndarray, Habits | None]]:
        """Its cache cannot be pickled."""
        return type(self), (self.vocabulary, self._matcher.pattern, self._counts, self._habits)

    def config(self) -> Config:
        return {"pattern": stored(self._matcher.pattern), "habits": self._habits and self._habits.config()}

    def arrays(self) -> Arrays:
        return {"counts": self._counts}

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: Config, arrays: Arrays) -> Self:
        habits = Habits.restore(config["habits"]) if config.get("habits") else None
        return cls(vocabulary, restored(config["pattern"]), arrays["counts"], habits)

    def drawn(
        self, prefix: Sequence[str], length: int, temperature: float, rng: np.random.Generator
    ) -> list[str] | None:
        if self._habits is None or temperature != 1 or prefix:
            return None
        return list(self._habits.drawn(length, rng))[:length]

    def initial_state(self, batch: int) -> np.ndarray:
        return np.full(batch, START, object)

    def __call__(self, events: Events, state: np.ndarray) -> tuple[Prediction, np.ndarray]:
        size = len(self.vocabulary)
        state = state.copy()
        contexts = {(_BROKEN, END): 0}  # each distinct one is numbered, and the first serves for the padding
        visited = []
        for row, length in enumerate(events.mask.sum(1).tolist()):
            ids = events.ids[row, :length]
            place = state[row]
            for index, symbol in zip(ids.tolist(), spelled(ids, self.vocabulary), strict=True):
                if index >= size:
                    symbol = events.novel[row].spelling(index) if events.novel else symbol
                    index = size
                place = START if index == END else self._matcher.step(place, symbol) or _BROKEN
                visited.append(contexts.setdefault((place, index), len(contexts)))
            state[row] = place
        numbers = np.zeros(events.ids.shape, np.intp)
        numbers[events.mask] = visited
        rows = np.array([self._log_probs(*context) for context in contexts])[numbers]
        outcomes = Outcomes(self.vocabulary, events.novel_count)
        return DensePrediction(outcomes, outcomes.spread(rows)), state

    def _log_probs_at(self, place: Positions, latest: int) -> np.ndarray:
        """[V + 1]."""
        chances = self._frequencies * self._matcher.expected(place).mask(self._columns)
        if not chances.any():
            return log(self._frequencies).astype(np.float32)
        allowed = chances > 0
        chances /= chances.sum()
        for context in (min(place),), (min(place), latest):
            followers = self._followers.get(context)
            if followers:
                chances *= _DOUBT * len(followers)
                chances[list(followers)] += list(followers.values())
                chances *= allowed
                chances /= chances.sum()
        return log((1 - self._leak) * chances + self._leak * self._frequencies).astype(np.float32)
