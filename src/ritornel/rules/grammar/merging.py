"""The automaton of what one kind of bracket holds, by state merging.

It starts from states that remember the last few symbols, and the last of some telling ones, such as the `:` or `;` that
says whether this is a value. An automaton costs its own bits, and those of the data if in each state the allowed
symbols came in their overall proportions. So only what never happens keeps states apart; frequencies do not.
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ritornel.rules.grammar.classes import damped

STOP = 0  # the symbol at the end of each string. Other symbols are numbered from 1
Arcs = dict[int, dict[int, int]]  # by state and symbol, the target. State 0 is the start, and the target of STOP

_STATE_ARCS = 2  # a state itself costs as much as so many arcs
_ARC_BITS = 2.0  # which is little, since parallel arcs are said together
_MEMORIES = (1, 2, 3)  # symbols
_MOST_STATES = 500  # a longer memory that starts with more is not tried
_HOPELESS = 40  # arcs by whose bits a merge may fall behind before its trial ends


class _State(NamedTuple):
    targets: dict[int, int]
    visits: float
    bits: float


def merged_automaton(
    strings: Sequence[Sequence[int]], examples: Sequence[int], operands: Collection[int], looseness: float
) -> Arcs:
    """For strings of symbols, each from one of the `examples`. The automaton's bits count `looseness` times.

    A state remembers that an operand stood further back, but not which. Lists in real files hold things of one kind,
    and that is seldom a law.
    """
    arc_bits = looseness * _ARC_BITS
    sample = _Sample(strings, examples, operands)
    telling = sample.telling_symbols(arc_bits)
    best: _Merging | None = None
    for memory in _MEMORIES:
        for modes in [telling, []] if telling else [[]]:
            path = sample.path(modes, memory)
            if best is not None and path.max() > _MOST_STATES:
                continue
            merging = _Merging(sample, path, arc_bits)
            merging.merge_all()
            if best is None or merging.bits() < best.bits():
                best = merging
    assert best is not None
    return best.arcs()


class _Sample:
    """The strings end to end, each with its STOP."""

    def __init__(self, strings: Sequence[Sequence[int]], examples: Sequence[int], operands: Collection[int]) -> None:
        self.symbols = np.array([symbol for string in strings for symbol in (*string, STOP)])
        self._width = int(self.symbols.max()) + 2
        self._before = np.roll(self.symbols, 1)
        self._is_operand = np.isin(np.arange(self._width), list(operands))
        owners = np.repeat(examples, [len(string) + 1 for string in strings])
        uses = (owners * self._width + self._before) * self._width + self.symbols
        _, use_at, times = np.unique(uses, return_inverse=True, return_counts=True)
        self.weights = np.array([damped(own) / own for own in times.tolist()])[use_at]
        self.shares = np.bincount(self.symbols, self.weights) / self.weights.sum()

    def path(self, telling: Sequence[int], memory: int) -> np.ndarray:
        """The state before each symbol."""
        places = np.arange(len(self.symbols))
        last_telling = np.maximum.accumulate(np.where(np.isin(self._before, [STOP, *telling]), places, 0))
        states = self._before[last_telling] * self._width + self._before
        earlier = self._before
        for _ in range(memory - 1):
            earlier = np.where(self._before == STOP, STOP, np.roll(earlier, 1))
            states = states * self._width + np.where(self._is_operand[earlier], self._width - 1, earlier)
        return np.unique(states, return_inverse=True)[1]

    def telling_symbols(self, arc_bits: float) -> list[int]:
        """Adds one at a time, while that saves bits."""
        telling: list[int] = []
        others = [symbol for symbol in np.unique(self.symbols).tolist() if symbol != STOP]
        bits = self._bits(telling, arc_bits)
        while others:
            with_each = {symbol: self._bits([*telling, symbol], arc_bits) for symbol in others}
            best = min(others, key=with_each.__getitem__)
            if with_each[best] >= bits:
                break
            bits = with_each[best]
            telling.append(best)
            others.remove(best)
        return telling

    def _bits(self, telling: Sequence[int], arc_bits: float) -> float:
        """Before any merging."""
        path = self.path(telling, memory=1)
        allowed = np.zeros((path.max() + 1, len(self.shares)), bool)
        allowed[path, self.symbols] = True
        return float(np.bincount(path, self.weights) @ np.log2(allowed @ self.shares) + allowed.sum() * arc_bits)


class _Merging:
    def __init__(self, sample: _Sample, path: np.ndarray, arc_bits: float) -> None:
        self._arc_bits = arc_bits
        self._shares: list[float] = sample.shares.tolist()
        targets: Arcs = {state: {} for state in range(path.max() + 1)}
        steps = np.stack([path, sample.symbols, np.roll(path, -1)], axis=1)
        _, firsts = np.unique(path * len(self._shares) + sample.symbols, return_index=True)
        for state, symbol, target in steps[firsts].tolist():
            targets[state][symbol] = target
        visits = np.bincount(path, sample.weights).tolist()
        self._states = {state: self._state(own, visits[state]) for state, own in targets.items()}

    def _state(self, targets: dict[int, int], visits: float) -> _State:
        data_bits = visits * math.log2(sum(map(self._shares.__getitem__, targets)))
        return _State(targets, visits, self._arc_bits * (_STATE_ARCS + len(targets)) + data_bits)

    def bits(self) -> float:
        """Less a constant."""
        return sum(state.bits for state in self._states.values())

    def arcs(self) -> Arcs:
        return {number: state.targets for number, state in self._states.items()}

    def merge_all(self) -> None:
        """Each state in turn, the most visited first, joins the earlier one with which it saves most."""
        count = math.inf
        while len(self._states) < count:
            count = len(self._states)
            earlier: list[int] = []
            for state in sorted(self._states, key=lambda state: -self._states[state].visits):
                if state not in self._states:
                    continue
                folds = (self._fold(other, state) for other in earlier if other in self._states)
                saving, changed, joined = max(folds, key=lambda fold: fold[0], default=(0.0, {}, {}))
                if saving > 0:
                    self._apply(changed, joined)
                earlier.append(state)

    def _fold(self, one: int, other: int) -> tuple[float, dict[int, _State], dict[int, int]]:
        """The bits saved by merging two states and then their targets; the new states; and where each other went."""
        saving = 0.0
        changed: dict[int, _State] = {}
        joined: dict[int, int] = {}
        if self._states[one].targets.keys().isdisjoint(self._states[other].targets):
            return saving, changed, joined
        waiting = [(one, other)]
        while waiting and saving > -_HOPELESS * self._arc_bits:
            kept, gone = sorted(_final(state, joined) for state in waiting.pop())
            if kept == gone:
                continue
            first = changed.get(kept) or self._states[kept]
            second = changed.get(gone) or self._states[gone]
            changed[kept] = self._state(second.targets | first.targets, first.visits + second.visits)
            joined[gone] = kept
            saving += first.bits + second.bits - changed[kept].bits
            for symbol, target in second.targets.items():
                if first.targets.get(symbol, target) != target:
                    waiting.append((first.targets[symbol], target))
        return saving, changed, joined

    def _apply(self, changed: dict[int, _State], joined: dict[int, int]) -> None:
        self._states |= changed
        for gone in joined:
            del self._states[gone]
        for state in self._states.values():
            for symbol, target in state.targets.items():
                if target in joined:
                    state.targets[symbol] = _final(target, joined)


def _final(state: int, joined: dict[int, int]) -> int:
    while state in joined:
        state = joined[state]
    return state
