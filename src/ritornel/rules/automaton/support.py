"""State merging for the support of a language: which symbols may come, and not how often.

An automaton costs its own bits, and those of the data if in each state the allowed symbols came by chance. So two
states stay apart only if one would surely have shown a symbol that the other has. Frequencies buy no states.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END
from ritornel.rules.automaton.description import state_bits
from ritornel.rules.automaton.tables import SINK, START, Acceptor
from ritornel.rules.chance import STAGES, Chance, positions

_HOPELESS = 60  # bits by which a merge may fall behind before its trial ends
_MOST_WORK = 60_000  # pairs of states that are folded, which bounds the time to under a second
_SHORT_LINE = 2  # where lines are as short as this, it means something that none is shorter


@dataclass(frozen=True, slots=True)
class State:
    targets: dict[int, int]  # by symbol. That of END means nothing
    visits: tuple[int, ...]  # at each stage of a line


def best_merging(lines: Corpus, paths: Iterable[np.ndarray]) -> "SupportMerging":
    """From several starts."""
    mergings = [SupportMerging(lines, path) for path in paths]
    for merging in mergings:
        merging.merge_all()
    return min(mergings, key=SupportMerging.bits)


def _chance(lines: Corpus) -> Chance:
    shortest = 0 if lines.lengths.min() <= _SHORT_LINE + 1 else None
    return Chance.of(lines.ids, positions(lines.ids, lines.offsets), len(lines.vocabulary), shortest)


def _states_of(lines: Corpus, path: np.ndarray, stages: np.ndarray) -> dict[int, State]:
    visits = np.bincount(path * STAGES + stages, minlength=(path.max() + 1) * STAGES).reshape(-1, STAGES)
    states = {state: State({}, tuple(visits[state].tolist())) for state in np.unique(path).tolist()}
    _, firsts = np.unique(path * len(lines.vocabulary) + lines.ids, return_index=True)
    for place in np.sort(firsts).tolist():
        symbol = int(lines.ids[place])
        states[int(path[place])].targets[symbol] = START if symbol == END else int(path[place + 1])
    return states


class SupportMerging:
    def __init__(self, lines: Corpus, path: np.ndarray) -> None:
        """It begins as the automaton that reads each symbol of the whole `lines` in its state of `path`."""
        chance = _chance(lines)
        self.states = _states_of(lines, path, chance.stages)
        self._probabilities = chance.probabilities
        self._symbols = len(lines.vocabulary) - 1
        self._log_masses = cache(self._log_masses_of)
        self._state_bits = cache(state_bits)
        self._work = 0

    def acceptor(self) -> Acceptor:
        numbers = {state: number for number, state in enumerate(sorted(self.states), START)}
        table = np.full((START + len(numbers), self._symbols), SINK)
        is_final = np.zeros(len(table), bool)
        for state, number in numbers.items():
            for symbol, target in self.states[state].targets.items():
                if symbol == END:
                    is_final[number] = True
                else:
                    table[number, symbol - 1] = numbers[target]
        return Acceptor(table, is_final)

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
        degree = len(state.targets) - (END in state.targets)
        log_masses = self._log_masses(frozenset(state.targets))
        data_bits = sum(visits * log_mass for visits, log_mass in zip(state.visits, log_masses, strict=True))
        return data_bits + float(self._state_bits(degree, self._symbols, len(self.states)))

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
