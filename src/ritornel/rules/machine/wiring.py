"""A machine's rules, and where they take it. The first rule that fits fires; if none does, nothing changes:

if the state is S, the symbol is in these classes, and each memory's top is absent, the same or different
then go to state T, and on each memory do nothing, push the symbol or pop
"""

from collections import deque
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ritornel.core.events import NOTHING
from ritornel.rules.machine.annealing import ACTIONS, ANY, DIFFERENT, EMPTY, MOST_STATES, POP, PUSH, SAME, VIEWS

MOST_CLASSES = 26
COPY = MOST_CLASSES  # the outcome "the same as the top"; the others are classes
CONTEXTS = MOST_STATES, MOST_CLASSES + 1, MOST_CLASSES + 1
DEEPEST = 1 << 20  # symbols in a memory, beyond which the oldest are forgotten
Effects = tuple[int, int, list[tuple[int, int]]]  # the rule, the next state, and each memory that acts with its action


class Place(NamedTuple):
    """Where a machine is in a sequence."""

    state: int = 0
    memories: tuple[deque[int], ...] = (deque(maxlen=DEEPEST),) * 2


@dataclass(frozen=True, eq=False)
class Wiring:
    classes: np.ndarray  # of each of the V + 1 rows
    rules: np.ndarray  # [rules, 7], as `rules/machine/annealing.py` has them
    queues: np.ndarray  # [2]: 1 for a queue, and 0 for a stack
    views: np.ndarray  # each state's row of VIEWS
    _known: dict[tuple[int, int, int, int], Effects] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        states = (self.rules[:, [0, 4]] >= ANY) & (self.rules[:, [0, 4]] < MOST_STATES)
        shapes = self.rules.shape[1:], self.queues.shape, self.views.shape
        ranges = (self.classes, MOST_CLASSES), (self.rules[:, ACTIONS:], 3), (self.queues, 2), (self.views, len(VIEWS))
        if shapes != ((7,), (2,), (MOST_STATES,)) or not states.all():
            raise ValueError("its rules are not those of a machine")
        if not all(values.dtype == np.int64 and ((values >= 0) & (values < top)).all() for values, top in ranges):
            raise ValueError("a class, an action or a view is out of range")

    @cached_property
    def memories(self) -> list[int]:
        """Those that are ever filled."""
        return np.flatnonzero((self.rules[:, ACTIONS:] == PUSH).any(axis=0)).tolist()

    def classes_of(self, ids: np.ndarray) -> np.ndarray:
        return self.classes[np.minimum(ids, len(self.classes) - 1)]

    def _effects(self, situation: tuple[int, int, int, int]) -> Effects:
        state, own, relation1, relation2 = situation
        for index, (source, classes, test1, test2, target, *actions) in enumerate(self.rules.tolist()):
            if source in (ANY, state) and classes >> own & 1 and test1 & relation1 and test2 & relation2:
                return index, state if target == ANY else target, [pair for pair in enumerate(actions) if pair[1]]
        return NOTHING, state, []

    def follow(self, ids: np.ndarray, place: Place) -> tuple[np.ndarray, Place]:
        """The state, both tops and the rule that fired [1 + symbols, 4], before the symbols and after each."""
        state, memories = place.state, [memory.copy() for memory in place.memories]
        (first, second), ends, known = memories, (self.queues - 1).tolist(), self._known
        top1, top2 = first[ends[0]] if first else NOTHING, second[ends[1]] if second else NOTHING
        steps = [state, top1, top2, NOTHING]
        for symbol, own in zip(ids.tolist(), self.classes_of(ids).tolist(), strict=True):
            relation1 = SAME if top1 == symbol else DIFFERENT if first else EMPTY
            relation2 = SAME if top2 == symbol else DIFFERENT if second else EMPTY
            situation = state, own, relation1, relation2
            rule, state, actions = known.get(situation) or known.setdefault(situation, self._effects(situation))
            for memory, action in actions:
                if action == POP and memories[memory]:
                    del memories[memory][ends[memory]]
                elif action == PUSH:
                    memories[memory].append(symbol)
            top1, top2 = first[ends[0]] if first else NOTHING, second[ends[1]] if second else NOTHING
            steps += state, top1, top2, rule
        return np.array(steps).reshape(-1, 4), Place(state, (first, second))

    def contexts(self, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What each of `steps` [..., 4] shows to the prediction, as one number; and the top that it may copy."""
        state, tops, view = steps[..., 0], steps[..., 1:3], VIEWS[self.views[steps[..., 0]]]
        classes = np.where(tops == NOTHING, 0, self.classes_of(tops) + 1)
        shown = np.where(view[..., :2] == 2, classes, np.minimum(classes, view[..., :2]))
        copied = np.choose(view[..., 2], [NOTHING, tops[..., 0], tops[..., 1]])
        return np.ravel_multi_index((state, shown[..., 0], shown[..., 1]), CONTEXTS), copied

    def outcomes(self, ids: np.ndarray, copied: np.ndarray) -> np.ndarray:
        return np.where(ids == copied, COPY, self.classes_of(ids))
