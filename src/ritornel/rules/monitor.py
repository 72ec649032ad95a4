"""A rule run over batches of ids, as predictors are."""

from collections.abc import Sequence

import numpy as np

from ritornel.core.events import Events, Outcomes
from ritornel.core.law import Expected, Symbol, spelled
from ritornel.core.rule import Places, Rule
from ritornel.data.vocabulary import END, Vocabulary

Trail = list[Places | None]  # of one row, after each of its inputs

_BEFORE_START = "before the start"  # in a state: the next input is the start mark, which is no symbol
_CACHED_CELLS = 1 << 24  # in the masks that are kept for reuse


class Monitor:
    """Its state is an array with an object for each row, so that rows can part and meet."""

    def __init__(self, rule: Rule, vocabulary: Vocabulary) -> None:
        self.rule = rule
        self.vocabulary = vocabulary
        self._columns: dict[Symbol, int] = {END: END}
        self._columns.update(vocabulary.ids.items())
        self._cache: dict[Expected, tuple[np.ndarray, list[int], bool]] = {}

    def initial_state(self, batch: int) -> np.ndarray:
        return np.full(batch, _BEFORE_START, object)

    def follow(self, events: Events, state: np.ndarray) -> tuple[list[Trail], np.ndarray]:
        trails = []
        state = state.copy()
        for row, length in enumerate(events.mask.sum(1).tolist()):
            symbols = spelled(events.ids[row, :length], self.vocabulary)
            trail: Trail = []
            if symbols and state[row] == _BEFORE_START:
                state[row] = self.rule.start()
                trail.append(state[row])
            trail += (places for places, _ in self.rule.follow(state[row], symbols[len(trail) :]))
            if trail:
                state[row] = trail[-1]
            trails.append(trail)
        return trails, state

    def allowed(self, trails: Sequence[Trail], candidates: np.ndarray) -> np.ndarray:
        """Which of the ids [batch, time, k] keep the rule. Once a line has broken it, all do."""
        allowed = np.ones(candidates.shape, bool)
        step = self.rule.step
        for row, trail in enumerate(trails):
            for column in range(candidates.shape[2]):
                symbols = spelled(candidates[row, : len(trail), column], self.vocabulary)
                pairs = zip(trail, symbols, strict=True)
                allowed[row, : len(trail), column] = [at is None or step(at, s) is not None for at, s in pairs]
        return allowed

    def masks(self, trails: Sequence[Trail], outcomes: Outcomes) -> np.ndarray:
        """The same for every column of a whole distribution."""
        size = len(self.vocabulary)
        allowed = np.ones((*outcomes.new.shape, outcomes.width), bool)
        oldest = outcomes.oldest.tolist()
        for row, trail in enumerate(trails):
            for time, places in enumerate(trail):
                for law, place in zip(self.rule.laws, places or (), strict=False):
                    known, novel, takes_others = self._parts(law.expected(place))
                    allowed[row, time, :size] &= known
                    if outcomes.width > size:
                        own = np.full(outcomes.width - size, takes_others)
                        columns = [index - oldest[row][time] for index in novel]
                        own[[column for column in columns if 0 <= column < len(own)]] = not takes_others
                        if min(columns, default=0) < 0:  # <new> also stands for names too old to have a column
                            own[outcomes.remembered[row, time]] = True
                        allowed[row, time, size:] &= own
        return allowed

    def _parts(self, expected: Expected) -> tuple[np.ndarray, list[int], bool]:
        """Its mask of the known symbols, the novel ids that it singles out, and whether it allows other novel ones."""
        if expected not in self._cache:
            if len(self._cache) * len(self.vocabulary) > _CACHED_CELLS:
                self._cache.clear()
            mask = expected.mask(self._columns)
            novel = [symbol for symbol in expected.symbols if isinstance(symbol, int) and symbol != END]
            self._cache[expected] = mask[:-1], novel, bool(mask[-1])
        return self._cache[expected]
