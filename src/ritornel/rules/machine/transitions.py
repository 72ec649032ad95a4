"""A machine's rules, and where they take it. This is the reference of the annealer's kernels.

The first rule that fits fires; if none does, nothing changes:

    if the state is S, the symbol is in these classes, and each memory's top is absent, the same or different
    then go to state T, and on each memory do nothing, push the symbol or pop

A symbol of the syntax has a class to itself. All other symbols are names, and share one.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ritornel.core.events import NOTHING
from ritornel.core.law import Symbol
from ritornel.rules.machine.annealing import (
    ACTIONS,
    ANY,
    DIFFERENT,
    EMPTY,
    FIELDS,
    MOST_STATES,
    POP,
    PUSH,
    SAME,
    STATE,
    TARGET,
    VIEWS,
)
from ritornel.rules.machine.annealing.layout import SEES_TOP
from ritornel.rules.machine.memory import (
    TOP,
    TOP_CLASS,
    Action,
    Memory,
    enqueued,
    kept_first,
    kept_last,
    popped,
    pushed,
)

MOST_CLASSES = 26

COPY = MOST_CLASSES  # the outcome "the same as the top"; the others are classes
OUTCOMES = COPY + 1
# A context is what a state looks at to say what may come: itself, and of each memory 0 or its top's class plus 1.
CONTEXTS = (MOST_STATES, MOST_CLASSES + 1, MOST_CLASSES + 1)


# Where a machine is in a sequence: its state and its two memories.
Configuration = tuple[int, Memory, Memory]
START: Configuration = (0, None, None)

# All that a machine can tell of a step: its state, the symbol's class, and for each memory the class of its top and
# how that relates to the symbol. There are few of these, so what follows from each is worked out once.
Situation = tuple[int, int, int, int, int, int]


class Effects(NamedTuple):
    rule: int  # NOTHING if none fits
    state: int
    first_action: Action | None
    second_action: Action | None


def situation_of(at: Configuration, symbol: Symbol, symbol_class: int) -> Situation:
    state, first, second = at
    first_class = second_class = NOTHING
    first_relation = second_relation = EMPTY
    if first is not None:
        first_class = first[TOP_CLASS]
        first_relation = SAME if first[TOP] == symbol else DIFFERENT
    if second is not None:
        second_class = second[TOP_CLASS]
        second_relation = SAME if second[TOP] == symbol else DIFFERENT
    return state, symbol_class, first_class, first_relation, second_class, second_relation


def moved(at: Configuration, effects: Effects, symbol: Symbol, symbol_class: int) -> Configuration:
    _, first, second = at
    _, state, first_action, second_action = effects
    if first_action:
        first = first_action(first, symbol, symbol_class)
    if second_action:
        second = second_action(second, symbol, symbol_class)
    return state, first, second


@dataclass(frozen=True, eq=False)
class Transitions:
    classes: np.ndarray  # of each of the vocabulary's V + 1 rows
    rules: np.ndarray  # [rules, FIELDS], as `annealing/layout.py` has them
    queues: np.ndarray  # [2]: 1 for a queue, and 0 for a stack
    views: np.ndarray  # each state's row of VIEWS
    _effects: dict[Situation, Effects] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if (self.rules.shape[1:], self.queues.shape, self.views.shape) != ((FIELDS,), (2,), (MOST_STATES,)):
            raise ValueError("its rules are not those of a machine")
        ranges = [
            (self.classes, 0, MOST_CLASSES),
            (self.rules[:, [STATE, TARGET]], ANY, MOST_STATES),
            (self.rules[:, ACTIONS:], 0, POP + 1),
            (self.queues, 0, 2),
            (self.views, 0, len(VIEWS)),
        ]
        for values, lowest, limit in ranges:
            if values.dtype != np.int64 or (values < lowest).any() or (values >= limit).any():
                raise ValueError("a class, a state, an action or a view is out of range")

    @cached_property
    def memories(self) -> list[int]:
        """Those that are ever filled."""
        return np.flatnonzero((self.rules[:, ACTIONS:] == PUSH).any(axis=0)).tolist()

    @cached_property
    def _views(self) -> list[list[int]]:
        return VIEWS[self.views].tolist()

    def is_popped(self, memory: int) -> bool:
        return bool((self.rules[:, ACTIONS + memory] == POP).any())

    def classes_of(self, ids: np.ndarray) -> np.ndarray:
        return self.classes[np.minimum(ids, len(self.classes) - 1)]

    def effects(self, situation: Situation) -> Effects:
        """Those of the first rule that fits."""
        if situation not in self._effects:
            self._effects[situation] = self._first_fit(situation)
        return self._effects[situation]

    def _first_fit(self, situation: Situation) -> Effects:
        state, symbol_class, _, first_relation, _, second_relation = situation
        for index, (source, classes, first_test, second_test, target, *actions) in enumerate(self.rules.tolist()):
            tests_pass = first_test & first_relation and second_test & second_relation
            if source in (ANY, state) and classes & (1 << symbol_class) and tests_pass:
                return Effects(index, state if target == ANY else target, *map(self._action, range(2), actions))
        return Effects(NOTHING, state, None, None)

    def _action(self, memory: int, code: int) -> Action | None:
        if code == PUSH and not self.is_popped(memory):  # only its top can matter, so it need not grow
            return kept_first if self.queues[memory] else kept_last
        if code == PUSH:
            return enqueued if self.queues[memory] else pushed
        return popped if code == POP else None

    def context(self, at: Configuration) -> tuple[int, Symbol | None]:
        """What its state looks at, as one number; and the top for which "the same again" is an outcome, if any."""
        state, first, second = at
        first_view, second_view, copies = self._views[state]
        context = state
        for view, held in (first_view, first), (second_view, second):
            context *= CONTEXTS[1]
            if view and held is not None:
                context += held[TOP_CLASS] + 1 if view == SEES_TOP else 1
        source = (None, first, second)[copies]
        return context, None if source is None else source[TOP]

    def follow(self, ids: np.ndarray, at: Configuration) -> tuple[np.ndarray, Configuration]:
        """The state, both tops and the rule that fired [1 + symbols, 4], before the symbols and after each."""
        state, first, second = at
        steps = [state, first[TOP] if first else NOTHING, second[TOP] if second else NOTHING, NOTHING]
        for symbol, symbol_class in zip(ids.tolist(), self.classes_of(ids).tolist(), strict=True):
            effects = self.effects(situation_of(at, symbol, symbol_class))
            state, first, second = at = moved(at, effects, symbol, symbol_class)
            steps += state, first[TOP] if first else NOTHING, second[TOP] if second else NOTHING, effects.rule
        return np.array(steps).reshape(-1, 4), at

    def contexts(self, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `context`, for all of `steps` [..., 4] at once. NOTHING stands for no top."""
        states = steps[..., 0]
        tops = steps[..., 1:3]
        views = VIEWS[self.views[states]]
        classes = np.where(tops == NOTHING, 0, self.classes_of(tops) + 1)
        shown = np.where(views[..., :2] == SEES_TOP, classes, np.minimum(classes, views[..., :2]))
        copied = np.choose(views[..., 2], [NOTHING, tops[..., 0], tops[..., 1]])
        return np.ravel_multi_index((states, shown[..., 0], shown[..., 1]), CONTEXTS), copied

    def outcomes(self, ids: np.ndarray, copied: np.ndarray) -> np.ndarray:
        return np.where(ids == copied, COPY, self.classes_of(ids))
