"""One automaton for what all kinds of bracket hold, by state merging.

Each kind starts from states that remember the last few symbols, and the last of some telling ones, such as the `:` or
`;` that says whether this is a value. An automaton costs its own bits, and those of the data if in each state the
allowed symbols came in their overall proportions. So only what never happens keeps states apart; frequencies do not.

Then the kinds' states are merged with each other, so that what one bracket shows of expressions serves for all. Each
kind keeps its own symbols and its own end, so it loses nothing by an arc for a symbol that it never has.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from ritornel.rules.grammar.classes import damped

STOP = 0  # the symbol at the end of each string. Other symbols are numbered from 1
Arcs = dict[int, dict[int, int]]  # by state and symbol, the target. That of STOP means nothing

_STATE_ARCS = 2  # a state itself costs as much as so many arcs
_ARC_BITS = 2.0  # which is little, since parallel arcs are said together
_MEMORIES = (1, 2, 3)  # symbols
_MOST_STATES = 300  # a longer memory that starts with more is not tried
_HOPELESS = 40  # arcs by whose bits a merge may fall behind before its trial ends


class Bodies(NamedTuple):
    """Of one kind of bracket."""

    strings: Sequence[Sequence[int]]
    examples: Sequence[int]  # the number of that which each string is from


class _State(NamedTuple):
    targets: dict[int, int]
    visits: dict[int, float]  # by kind
    bits: float


def end_of(kind: int) -> int:
    """The symbol for STOP in the joint automaton."""
    return STOP - kind


def joint_automaton(kinds: Sequence[Bodies], operands: Collection[int]) -> "Merging":
    """With each kind's states merged, but not yet with those of others.

    A state remembers that an operand stood further back, but not which. Lists in real files hold things of one kind,
    and that is seldom a law.
    """
    return Merging.of_all([_merged(kind, _Sample(*bodies, operands)) for kind, bodies in enumerate(kinds)])


def local_automaton(kinds: Sequence[Bodies], operands: Collection[int]) -> "Merging":
    """Its states remember only the latest symbol, and serve all kinds. A rich language shows little more than that."""
    return Merging.of_neighbours([_Sample(*bodies, operands) for bodies in kinds])


def _merged(kind: int, sample: "_Sample") -> "Merging":
    telling = sample.telling_symbols()
    tried: list[Merging] = []
    for memory in _MEMORIES:
        for modes in [telling, []] if telling else [[]]:
            path = sample.path(modes, memory)
            if not tried or path.max() <= _MOST_STATES:
                tried.append(Merging.of_path(kind, sample, path))
                tried[-1].merge_all(looseness=1)
    return min(tried, key=Merging.bits)


def telling_symbols(strings: Sequence[Sequence[int]], examples: Sequence[int]) -> list[int]:
    """Those of which the latest is worth remembering, however far back it stood."""
    return _Sample(strings, examples, operands=()).telling_symbols()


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

    def shares_in(self, kind: int) -> dict[int, float]:
        """By the symbols of the joint automaton."""
        return defaultdict(float, {symbol or end_of(kind): share for symbol, share in enumerate(self.shares.tolist())})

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

    def telling_symbols(self) -> list[int]:
        """Adds one at a time, while that saves bits."""
        telling: list[int] = []
        others = [symbol for symbol in np.unique(self.symbols).tolist() if symbol != STOP]
        others = [symbol for symbol in others if not self._is_operand[symbol]]
        bits = self._bits(telling)
        while others:
            with_each = {symbol: self._bits([*telling, symbol]) for symbol in others}
            best = min(others, key=with_each.__getitem__)
            if with_each[best] >= bits:
                break
            bits = with_each[best]
            telling.append(best)
            others.remove(best)
        return telling

    def _bits(self, telling: Sequence[int]) -> float:
        """Before any merging."""
        path = self.path(telling, memory=1)
        allowed = np.zeros((path.max() + 1, len(self.shares)), bool)
        allowed[path, self.symbols] = True
        return float(np.bincount(path, self.weights) @ np.log2(allowed @ self.shares) + allowed.sum() * _ARC_BITS)


class Merging:
    def __init__(self, states: dict[int, _State], starts: list[int], shares: dict[int, dict[int, float]]) -> None:
        self.starts = starts  # of each kind
        self._states = states
        self._shares = shares  # by kind and symbol
        self._arc_bits = _ARC_BITS

    @classmethod
    def of_path(cls, kind: int, sample: _Sample, path: np.ndarray) -> Self:
        targets: Arcs = {state: {} for state in range(path.max() + 1)}
        steps = np.stack([path, sample.symbols, np.roll(path, -1)], axis=1)
        _, firsts = np.unique(path * len(sample.shares) + sample.symbols, return_index=True)
        for state, symbol, target in steps[firsts].tolist():
            targets[state][symbol or end_of(kind)] = target
        visits = np.bincount(path, sample.weights).tolist()
        states = {state: _State(own, {kind: visits[state]}, 0) for state, own in targets.items()}
        return cls(states, [0], {kind: sample.shares_in(kind)})

    @classmethod
    def of_neighbours(cls, samples: Sequence[_Sample]) -> Self:
        """The first states are the starts of the kinds, and each symbol has one after those."""
        states: dict[int, _State] = defaultdict(lambda: _State({}, defaultdict(float), 0))
        for kind, sample in enumerate(samples):
            state = kind
            for symbol, weight in zip(sample.symbols.tolist(), sample.weights.tolist(), strict=True):
                target = kind if symbol == STOP else len(samples) + symbol
                states[state].targets[symbol or end_of(kind)] = target
                states[state].visits[kind] += weight
                state = target
        shares = {kind: sample.shares_in(kind) for kind, sample in enumerate(samples)}
        return cls(dict(states), list(range(len(samples))), shares)

    @classmethod
    def of_all(cls, parts: Sequence[Self]) -> Self:
        whole = cls({}, [], {})
        for part in parts:
            offset = 1 + max(whole._states, default=-1)
            for number, state in part._states.items():
                targets = {symbol: offset + target for symbol, target in state.targets.items()}
                whole._states[offset + number] = state._replace(targets=targets)
            whole.starts += [offset + start for start in part.starts]
            whole._shares |= part._shares
        return whole

    def _state(self, targets: dict[int, int], visits: dict[int, float]) -> _State:
        bits = self._arc_bits * (_STATE_ARCS + len(targets))
        for kind, times in visits.items():
            bits += times * math.log2(sum(map(self._shares[kind].__getitem__, targets)))
        return _State(targets, visits, bits)

    def bits(self) -> float:
        """Less a constant."""
        return sum(state.bits for state in self._states.values())

    def arcs(self) -> Arcs:
        return {number: dict(state.targets) for number, state in self._states.items()}

    def merge_all(self, looseness: float, across: bool = False) -> None:
        """Each state in turn, the most visited first, joins the earlier one with which it saves most.

        The automaton's own bits count `looseness` times. States of different kinds join only `across` them.
        """
        self._arc_bits = looseness * _ARC_BITS
        self._states = {number: self._state(state.targets, state.visits) for number, state in self._states.items()}
        count = math.inf
        while len(self._states) < count:
            count = len(self._states)
            earlier: list[int] = []
            for state in sorted(self._states, key=lambda state: -sum(self._states[state].visits.values())):
                if state not in self._states:
                    continue
                kinds = self._states[state].visits.keys()
                others = [other for other in earlier if other in self._states]
                others = [other for other in others if across or self._states[other].visits.keys() == kinds]
                folds = (self._fold(other, state, across) for other in others)
                saving, changed, joined = max(folds, key=lambda fold: fold[0], default=(0.0, {}, {}))
                if saving > 0:
                    self._apply(changed, joined)
                earlier.append(state)

    def _fold(self, one: int, other: int, across: bool) -> tuple[float, dict[int, _State], dict[int, int]]:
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
            if across and not _are_alike(first, second):
                return 0.0, {}, {}
            changed[kept] = self._state(second.targets | first.targets, _together(first.visits, second.visits))
            joined[gone] = kept
            saving += first.bits + second.bits - changed[kept].bits
            for symbol, target in second.targets.items():
                if symbol > STOP and first.targets.get(symbol, target) != target:
                    waiting.append((first.targets[symbol], target))
        return saving, changed, joined

    def _apply(self, changed: dict[int, _State], joined: dict[int, int]) -> None:
        self._states |= changed
        self.starts = [_final(start, joined) for start in self.starts]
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


def _are_alike(one: _State, other: _State) -> bool:
    """Whether one has mostly symbols of the other. Or else a kind with few examples would take any arcs cheaply."""
    fewer, more = sorted(({symbol for symbol in own.targets if symbol > STOP} for own in (one, other)), key=len)
    return 2 * len(fewer & more) >= len(fewer)


def _together(one: Mapping[int, float], other: Mapping[int, float]) -> dict[int, float]:
    visits = dict(one)
    for kind, times in other.items():
        visits[kind] = visits.get(kind, 0) + times
    return visits
