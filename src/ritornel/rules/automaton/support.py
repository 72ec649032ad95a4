"""State merging for the support of a language: which symbols may come, and not how often.

An automaton costs its own bits, and those of the data if in each state the allowed symbols came by chance. So two
states stay apart only if one would surely have shown a symbol that the other has. Frequencies buy no states.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ritornel.data.vocabulary import END
from ritornel.rules.automaton.minimal import state_bits
from ritornel.rules.chance import STAGES, Chance

_HOPELESS = 60  # bits by which a merge may fall behind before its trial ends
_MOST_WORK = 300_000  # pairs of states that are folded, which bounds the time to a second or two


@dataclass(frozen=True, slots=True)
class State:
    targets: dict[int, int]  # by symbol. That of END means nothing
    visits: tuple[int, ...]  # at each stage of a line


def states_of(path: np.ndarray, columns: np.ndarray, chance: Chance) -> dict[int, State]:
    """The automaton that reads each of `columns` in its state of `path`. The lines are whole, and start in state 0."""
    visits = np.bincount(path * STAGES + chance.stages, minlength=(path.max() + 1) * STAGES).reshape(-1, STAGES)
    states = {state: State({}, tuple(visits[state].tolist())) for state in np.unique(path).tolist()}
    _, firsts = np.unique(path * chance.probabilities.shape[1] + columns, return_index=True)
    for place in np.sort(firsts).tolist():
        symbol = int(columns[place])
        states[int(path[place])].targets[symbol] = 0 if symbol == END else int(path[place + 1])
    return states


class SupportMerging:
    def __init__(self, states: dict[int, State], chance: Chance) -> None:
        self.states = states
        self._probabilities = chance.probabilities
        self._symbols = len({symbol for state in states.values() for symbol in state.targets})
        self._log_masses = lru_cache(maxsize=None)(self._log_masses_of)
        self._work = 0

    def bits(self) -> float:
        """Less a constant."""
        return sum(map(self._cost, self.states.values()))

    def merge_all(self) -> None:
        """Each state in turn, the least visited first, joins the one with which it saves most, until none saves any."""
        progress = True
        while progress:
            progress = False
            for gone in sorted(self.states, key=lambda state: sum(self.states[state].visits)):
                if gone not in self.states or self._work > _MOST_WORK:
                    continue
                folds = (self._fold(kept, gone) for kept in self.states if kept != gone)
                saving, changed, joined = max(folds, key=lambda fold: fold[0], default=(0.0, {}, {}))
                if saving > 0:
                    self._apply(changed, joined)
                    progress = True

    def _log_masses_of(self, symbols: frozenset[int]) -> Sequence[float]:
        """At each stage, the log of the chance that one of them comes."""
        masses = self._probabilities[:, list(symbols)].sum(1)
        return np.log2(np.where(masses > 0, masses, 1)).tolist()

    def _cost(self, state: State) -> float:
        degree = len(state.targets)
        log_masses = self._log_masses(frozenset(state.targets))
        data_bits = sum(visits * log_mass for visits, log_mass in zip(state.visits, log_masses, strict=True))
        return data_bits + state_bits(degree, self._symbols) + degree * (math.log2(len(self.states)) + 1)

    def _fold(self, first: int, second: int) -> tuple[float, dict[int, State], dict[int, int]]:
        """Join two states, and then all that must follow for the automaton to stay deterministic.

        Gives the bits saved, the states that change, and for each that goes the one that it joins.
        """
        changed: dict[int, State] = {}
        joined: dict[int, int] = {}
        pairs = [(first, second)]
        saving = 0.0
        for pair in pairs:  # which grows
            kept, gone = sorted(_root(state, joined) for state in pair)  # so that the start stays
            if kept == gone:
                continue
            self._work += 1
            one = changed.get(kept, self.states[kept])
            other = changed.pop(gone, self.states[gone])
            pairs += ((one.targets[s], other.targets[s]) for s in one.targets.keys() & other.targets.keys() - {END})
            both = State(one.targets | other.targets, tuple(map(sum, zip(one.visits, other.visits, strict=True))))
            changed[kept] = both
            joined[gone] = kept
            saving += self._cost(one) + self._cost(other) - self._cost(both)
            if saving < -_HOPELESS:
                break
        return saving, changed, joined

    def _apply(self, changed: dict[int, State], joined: dict[int, int]) -> None:
        self.states = {
            number: State({symbol: _root(to, joined) for symbol, to in state.targets.items()}, state.visits)
            for number, state in (self.states | changed).items()
            if number not in joined
        }


def _root(state: int, joined: dict[int, int]) -> int:
    while state in joined:
        state = joined[state]
    return state
