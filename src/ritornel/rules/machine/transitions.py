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
from ritornel.rules.machine import memory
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
from ritornel.rules.machine.memory import Memory

MOST_CLASSES = 26

COPY = MOST_CLASSES  # the outcome "the same as the top"; the others are classes
OUTCOMES = COPY + 1
# A context is what a state looks at to say what may come: itself, and of each memory 0 or its top's class plus 1.
CONTEXTS = (MOST_STATES, MOST_CLASSES + 1, MOST_CLASSES + 1)


class Configuration(NamedTuple):
    """Where a machine is in a sequence."""

    state: int = 0
    first: Memory = None
    second: Memory = None


class _Effects(NamedTuple):
    rule: int  # NOTHING if none fits
    state: int
    first_action: int
    second_action: int


@dataclass(frozen=True, eq=False)
class Transitions:
    classes: np.ndarray  # of each of the vocabulary's V + 1 rows
    rules: np.ndarray  # [rules, FIELDS], as `annealing/layout.py` has them
    queues: np.ndarray  # [2]: 1 for a queue, and 0 for a stack
    views: np.ndarray  # each state's row of VIEWS
    _effects: dict[tuple[int, int, int, int], _Effects] = field(default_factory=dict, init=False, repr=False)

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

    def classes_of(self, ids: np.ndarray) -> np.ndarray:
        return self.classes[np.minimum(ids, len(self.classes) - 1)]

    def step(self, at: Configuration, symbol: Symbol, symbol_class: int) -> tuple[Configuration, int]:
        """The configuration after `symbol`, and the rule that it fired."""
        state, first, second = at
        first_relation = EMPTY if first is None else SAME if first.top == symbol else DIFFERENT
        second_relation = EMPTY if second is None else SAME if second.top == symbol else DIFFERENT
        situation = (state, symbol_class, first_relation, second_relation)
        if situation not in self._effects:
            self._effects[situation] = self._first_fit(*situation)
        rule, state, first_action, second_action = self._effects[situation]
        if first_action:
            first = self._acted(0, first, first_action, symbol, symbol_class)
        if second_action:
            second = self._acted(1, second, second_action, symbol, symbol_class)
        return Configuration(state, first, second), rule

    def _first_fit(self, state: int, symbol_class: int, first_relation: int, second_relation: int) -> _Effects:
        for index, (source, classes, first_test, second_test, target, *actions) in enumerate(self.rules.tolist()):
            tests_pass = first_test & first_relation and second_test & second_relation
            if source in (ANY, state) and classes & (1 << symbol_class) and tests_pass:
                return _Effects(index, state if target == ANY else target, *actions)
        return _Effects(NOTHING, state, 0, 0)

    def _acted(self, which: int, held: Memory, action: int, symbol: Symbol, symbol_class: int) -> Memory:
        if action == POP:
            return memory.popped(held)
        add = memory.enqueued if self.queues[which] else memory.pushed
        return add(held, symbol, symbol_class)

    def context(self, at: Configuration) -> tuple[int, Symbol | None]:
        """What its state looks at, as one number; and the top for which "the same again" is an outcome, if any."""
        state, first, second = at
        first_view, second_view, copies = self._views[state]
        context = state
        for view, held in (first_view, first), (second_view, second):
            context *= CONTEXTS[1]
            if view and held is not None:
                context += held.top_class + 1 if view == SEES_TOP else 1
        source = (None, first, second)[copies]
        return context, None if source is None else source.top

    def follow(self, ids: np.ndarray, at: Configuration) -> tuple[np.ndarray, Configuration]:
        """The state, both tops and the rule that fired [1 + symbols, 4], before the symbols and after each."""
        steps = [*_visible(at), NOTHING]
        for symbol, symbol_class in zip(ids.tolist(), self.classes_of(ids).tolist(), strict=True):
            at, rule = self.step(at, symbol, symbol_class)
            steps += _visible(at)
            steps.append(rule)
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


def _visible(at: Configuration) -> tuple[int, Symbol, Symbol]:
    state, first, second = at
    return state, NOTHING if first is None else first.top, NOTHING if second is None else second.top
