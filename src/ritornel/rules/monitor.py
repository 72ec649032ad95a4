"""A rule run over batches of ids, as predictors are."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from ritornel.core.events import NOTHING, Events, Outcomes, SpelledSymbols
from ritornel.core.facts import FACTS, packed
from ritornel.core.law import Expected, Place, Symbol, spelled
from ritornel.core.rule import Places, Rule
from ritornel.data.vocabulary import END, Vocabulary

_BEFORE_START = "before the start"  # in a state: the next input is the start mark, which is no symbol
_CACHED_CELLS = 1 << 24  # in the masks that are kept for reuse


@runtime_checkable
class RunsUpDebts(Protocol):
    """A law under which a sequence may wander ever farther from being able to end."""

    def debt(self, place: Place) -> int:
        """About how many symbols it needs before the end."""


def runs_up_debts(rule: Rule | None) -> bool:
    return rule is not None and any(isinstance(law, RunsUpDebts) for law in rule.laws)


class Trail(list[Places | None]):
    """The places of one row, after each of its inputs."""

    def __init__(self, inputs: np.ndarray, novel: SpelledSymbols | None) -> None:
        super().__init__()
        self.inputs = inputs
        self.novel = novel
        self.broke: list[bool] = []  # whether each input was the first of its line to break the rule


class _Parts(NamedTuple):
    """What a law expects, in terms of a vocabulary."""

    expected: Expected
    known: np.ndarray  # its mask of the known symbols
    singled_out: list[Symbol]  # the novel symbols that it names
    takes_others: bool  # whether it allows any other novel symbol

    def novel(self, remembered: range, spellings: SpelledSymbols | None) -> np.ndarray:
        """Its mask of the `remembered` ids, and last of `<new>`, which also stands for older ones."""
        allowed = np.full(len(remembered) + 1, self.takes_others)
        is_a_class = type(self.expected) is not Expected  # which takes more symbols than it names
        if is_a_class and spellings is not None:
            allowed[:-1] = [spellings.spelling(index) in self.expected for index in remembered]
        for symbol in self.singled_out:
            index = symbol if spellings is None else spellings.find(symbol)
            if isinstance(index, int) and index in remembered:
                allowed[index - remembered.start] = symbol in self.expected
            elif symbol in self.expected:
                allowed[-1] = True
        return allowed


class Monitor:
    """Its state is an array with an object for each row, so that rows can part and meet."""

    def __init__(self, rule: Rule, vocabulary: Vocabulary) -> None:
        self.rule = rule
        self.vocabulary = vocabulary
        self._columns: dict[Symbol, int] = {END: END}
        self._columns.update(vocabulary.ids.items())
        self._read = {column for law in rule.laws for column in law.columns}
        self._start = rule.start()
        self._cache: dict[Expected, _Parts] = {}

    def initial_state(self, batch: int) -> np.ndarray:
        return np.full(batch, _BEFORE_START, object)

    def follow(self, events: Events, state: np.ndarray) -> tuple[list[Trail], np.ndarray]:
        trails = []
        state = state.copy()
        for row, length in enumerate(events.mask.sum(1).tolist()):
            trail = Trail(events.ids[row, :length], events.novel[row] if events.novel else None)
            symbols: Sequence[Symbol] = self.symbols(trail.inputs, trail.novel)
            if self._read:
                cells = {name: values[row, :length] for name, values in events.attributes.items()}
                symbols = self.rule.as_events(symbols, cells)
            if symbols and state[row] == _BEFORE_START:
                state[row] = self._start
                trail.append(state[row])
                trail.broke.append(False)
            for places, broke in self.rule.follow(state[row], symbols[len(trail) :]):
                trail.append(places)
                trail.broke.append(broke)
            if trail:
                state[row] = trail[-1]
            trails.append(trail)
        return trails, state

    def with_facts(self, events: Events, trails: Sequence[Trail]) -> Events:
        """The same events, with what the laws know after each among their attributes."""
        features = np.zeros((len(FACTS), *events.ids.shape), np.float32)
        for row, trail in enumerate(trails):
            features[:, row, : len(trail)] = packed(self.rule, trail, trail.inputs).T
        return replace(events, attributes={**events.attributes, **dict(zip(FACTS, features, strict=True))})

    def symbols(self, ids: np.ndarray, novel: SpelledSymbols | None) -> list[Symbol]:
        """As a law reads them: spelled, wherever the spelling is known."""
        symbols = spelled(ids, self.vocabulary)
        if novel is not None and novel.count:
            for place in np.flatnonzero(ids >= len(self.vocabulary)).tolist():
                symbols[place] = novel.spelling(int(ids[place]))
        return symbols

    def allowed(self, trails: Sequence[Trail], candidates: np.ndarray) -> np.ndarray:
        """Which of the ids [batch, time, k] keep the rule. Once a line has broken it, all do."""
        inputs = np.full(candidates.shape[:2], NOTHING)
        broke = np.zeros(candidates.shape[:2], bool)
        is_filled = np.arange(candidates.shape[1]) < np.array(list(map(len, trails)))[:, None]
        inputs[is_filled] = np.concatenate([trail.inputs for trail in trails])
        broke[is_filled] = list(chain.from_iterable(trail.broke for trail in trails))

        # Where a candidate is the next input, its step has been taken already, though with cells that it lacks.
        is_tried = np.zeros(candidates.shape, bool)
        is_tried[:, :-1] = (candidates[:, :-1] == inputs[:, 1:, None]) & is_filled[:, 1:, None]
        allowed = np.ones(candidates.shape, bool)
        allowed[:, :-1] = ~(is_tried[:, :-1] & broke[:, 1:, None])
        if self._read:
            is_tried &= allowed
        untried = ~is_tried & is_filled[..., None]

        verdicts = []
        rows, times, _ = np.argwhere(untried).T
        symbols = spelled(candidates[untried], self.vocabulary)
        for row, time, symbol in zip(rows.tolist(), times.tolist(), symbols, strict=True):
            trail = trails[row]
            if trail.novel is not None and isinstance(symbol, int) and symbol != END:
                symbol = trail.novel.spelling(symbol)
            places = trail[time]
            verdicts.append(places is None or self.rule.step(places, symbol) is not None)
        allowed[untried] = verdicts
        return allowed

    def masks(self, trails: Sequence[Trail], outcomes: Outcomes) -> np.ndarray:
        """The same for every column of a whole distribution. `<new>` is allowed if any symbol that it stands for is."""
        size = len(self.vocabulary)
        demands: dict[tuple[Expected, ...], int] = {(): 0}  # what the laws expect together; each is numbered
        numbers = np.zeros(outcomes.new.shape, np.intp)
        for row, trail in enumerate(trails):
            numbers[row, : len(trail)] = [demands.setdefault(self._demand(places), len(demands)) for places in trail]
        parts = [list(map(self._parts, demand)) for demand in demands]

        table = np.ones((len(demands), outcomes.width), bool)
        for mask, own in zip(table, parts, strict=True):
            for part in own:
                mask[:size] &= part.known
                mask[size : size + 1] &= part.takes_others
        allowed = table[numbers]
        if outcomes.width == size:
            return allowed

        # The table holds where `<new>` is the only novel outcome, and no law names a novel symbol.
        names_novel = np.array([any(part.singled_out for part in own) for own in parts])
        for row, time in np.argwhere((numbers > 0) & (names_novel[numbers] | (outcomes.new > size))).tolist():
            remembered = range(outcomes.oldest[row, time], outcomes.new[row, time])
            novel = allowed[row, time, size : size + len(remembered) + 1]
            novel[:] = True
            for part in parts[numbers[row, time]]:
                novel &= part.novel(remembered, trails[row].novel)
        return allowed

    def _demand(self, places: Places | None) -> tuple[Expected, ...]:
        return tuple([law.expected(place) for law, place in zip(self.rule.laws, places or (), strict=False)])

    def debts(self, trails: Sequence[Trail], outcomes: Outcomes) -> np.ndarray:
        """For every column of a whole distribution, what the laws are owed after it; -1 for the end."""
        owing = [(index, law) for index, law in enumerate(self.rule.laws) if isinstance(law, RunsUpDebts)]
        ids = np.broadcast_to(outcomes.ids(), (*outcomes.new.shape, outcomes.width))
        debts = np.zeros(ids.shape)
        for row, time, column in np.argwhere(self.masks(trails, outcomes)).tolist():
            trail = trails[row]
            places = trail[time] if time < len(trail) else None
            (symbol,) = self.symbols(ids[row, time, column, None], trail.novel)
            after = places and self.rule.step(places, symbol)
            if after:
                debts[row, time, column] = sum(law.debt(after[index]) for index, law in owing)
        debts[..., END] = -1
        return debts

    def _parts(self, expected: Expected) -> _Parts:
        if expected not in self._cache:
            if len(self._cache) * len(self.vocabulary) > _CACHED_CELLS:
                self._cache.clear()
            mask = expected.mask(self._columns)
            singled_out = [symbol for symbol in expected.symbols if symbol not in self._columns]
            self._cache[expected] = _Parts(expected, mask[:-1], singled_out, bool(mask[-1]))
        return self._cache[expected]
