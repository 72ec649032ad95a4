"""From the joint automaton of all brackets to that of each, as plain as the examples allow."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from ritornel.rules.grammar.classes import damped
from ritornel.rules.grammar.merging import STOP, Arcs, Bodies, Merging, end_of, joint_automaton, local_automaton

# The automaton's bits count ever more times, until few new examples will need an arc that it lacks, and it is short
# enough to read.
_LOOSER, _LOOSEST = 1.5, 30
_MISSED = 0.03  # of the examples
_TWICE = 0.7
_READABLE = 16  # states, and two more for each kind of bracket
# Bits of surprise at never having met a symbol: below the first it is chance, and above the second a law.
_CHANCE, _LAW = 5.0, 20.0
_MANY = 3  # symbols on one edge, beside which any that stand with them elsewhere may stand, but for separators
_SURELY_ABSENT = 8  # times that a symbol must have been expected in a kind of bracket, to be forbidden there
_SURELY_UNENDED = 4  # likewise, for its end in a state

_Uses = Counter[tuple[int, int, int]]  # by state, symbol and example
_Weights = dict[tuple[int, int], float]  # by state and symbol


class Joint:
    def __init__(self, kinds: Sequence[Bodies], operands: Collection[int], separators: Collection[int]) -> None:
        self._kinds = kinds
        self._operands = frozenset(operands)
        self._separators = frozenset(separators)
        self._merging = joint_automaton(kinds, operands)

    def loosen(self, looseness: float) -> None:
        """Each kind by itself."""
        self._merging.merge_all(looseness)

    def simplify(self, looseness: float) -> None:
        """From that looseness on, and with states in common. Greedy merging may go astray, so it has a plain rival."""
        rivals = self._merging, local_automaton(self._kinds, self._operands)
        examples = len({example for bodies in self._kinds for example in bodies.examples})
        while looseness <= _LOOSEST:
            for rival in rivals:
                rival.merge_all(looseness, across=True)
            settled = [rival for rival in rivals if self._is_settled(rival, examples)]
            self._merging = min(rivals, key=Merging.bits)
            if settled[:1] == [rivals[0]] or self._merging in settled:
                self._merging = settled[0]
                return
            looseness *= _LOOSER

    def _is_settled(self, merging: Merging, examples: int) -> bool:
        arcs = merging.arcs()
        is_short = len(arcs) <= _READABLE + 2 * len(self._kinds)
        uses = self._uses(arcs, merging.starts, range(len(self._kinds)))
        return is_short and _novel_examples(uses) <= _MISSED * examples

    def automata(self, all_operands: bool) -> Iterator[Arcs]:
        """For each kind, with 0 as its start. With `all_operands`, where two may stand, any may."""
        arcs = self._merging.arcs()
        weights = _weights(self._uses(arcs, self._merging.starts, range(len(self._kinds))))
        self._widen(arcs, weights, all_operands)
        for kind, start in enumerate(self._merging.starts):
            own = _weights(self._uses(arcs, self._merging.starts, [kind]))
            for state in _missed_ends(own, weights) - {start}:
                arcs[state][end_of(kind)] = start
            yield _minimal(_part(arcs, start, end_of(kind), self._alphabet(arcs, own, weights)))

    def _uses(self, arcs: Arcs, starts: Sequence[int], kinds: Iterable[int]) -> _Uses:
        uses = _Uses()
        for kind in kinds:
            for string, example in zip(*self._kinds[kind], strict=True):
                state = starts[kind]
                for symbol in string:
                    uses[state, symbol, example] += 1
                    state = arcs[state][symbol]
                uses[state, end_of(kind), example] += 1
        return uses

    def _alphabet(self, arcs: Arcs, own: _Weights, overall: _Weights) -> set[int]:
        """Of one kind: the symbols that it has, and those on its edges that it may lack by chance."""
        present = {symbol for _, symbol in own if symbol > STOP}
        expected: dict[int, float] = defaultdict(float)
        for (source, _), symbols in _edges(arcs).items():
            uses = sum(own.get((source, symbol), 0) for symbol in symbols)
            if uses:
                share = uses / sum(overall.get((source, symbol), 0) for symbol in symbols)
                is_open = len(symbols & present) >= _MANY
                for symbol in symbols - present - self._separators:
                    expected[symbol] += 0 if is_open else share * overall.get((source, symbol), 0)
        return present | {symbol for symbol, times in expected.items() if times < _SURELY_ABSENT}

    def _widen(self, arcs: Arcs, weights: _Weights, all_operands: bool) -> None:
        """An edge takes on the symbols of a wider one that it may have missed by chance.

        If the two have several symbols in common, it takes on all that it does not lack by law.
        """
        edges = _edges(arcs)
        for (source, target), symbols in edges.items():
            operands = symbols & self._operands
            for (other, _), wider in edges.items():
                common = symbols & wider
                if not common or not operands <= wider:
                    continue
                missing = wider - arcs[source].keys()
                missing = missing & self._operands if operands else missing - self._operands - self._separators
                uses = sum(weights[source, symbol] for symbol in common)
                shared = sum(weights[other, symbol] for symbol in common)
                surprises = {own: uses * math.log2(1 + weights[other, own] / shared) for own in sorted(missing)}
                if len(common) > 1:
                    is_most = common == symbols and len(common) >= max(_MANY, len(wider) / 2)
                    limit = math.inf if is_most or (all_operands and operands) else _LAW
                else:
                    limit = _CHANCE if sum(surprises.values()) < _CHANCE and common == symbols else 0
                arcs[source] |= {symbol: target for symbol, surprise in surprises.items() if surprise < limit}


def _weights(uses: _Uses) -> _Weights:
    weights: _Weights = defaultdict(float)
    for (state, symbol, _), times in uses.items():
        weights[state, symbol] += damped(times)
    return weights


def _missed_ends(own: _Weights, overall: _Weights) -> set[int]:
    """The states in which other kinds end, and in which this one may not have by chance."""
    visits: dict[int, float] = defaultdict(float)
    others: dict[int, float] = defaultdict(float)
    ends: dict[int, float] = defaultdict(float)
    for (state, symbol), weight in overall.items():
        here = own.get((state, symbol), 0)
        visits[state] += here
        others[state] += weight - here
        ends[state] += weight - here if symbol <= STOP else 0
    return {state for state, times in ends.items() if 0 < visits[state] * times < _SURELY_UNENDED * others[state]}


def _edges(arcs: Arcs) -> dict[tuple[int, int], set[int]]:
    edges = defaultdict(set)
    for source, own in arcs.items():
        for symbol, target in own.items():
            if symbol > STOP:
                edges[source, target].add(symbol)
    return edges


def _novel_examples(uses: _Uses) -> float:
    """How many take an arc that no other does. About as many new ones would need an arc that is missing.

    So small a count may be luck, so arcs that two examples take count a little too.
    """
    users = defaultdict(set)
    for state, symbol, example in uses:
        users[state, symbol].add(example)
    lone = {example for own in users.values() if len(own) == 1 for example in own}
    return len(lone) + _TWICE * sum(len(own) == 2 for own in users.values())


def _part(arcs: Arcs, start: int, end: int, symbols: set[int]) -> Arcs:
    """What these symbols reach from the start, which comes first."""
    part: Arcs = {}
    waiting = [start]
    for state in waiting:  # which grows
        if state not in part:
            part[state] = {symbol: target for symbol, target in sorted(arcs[state].items()) if symbol in symbols}
            waiting += part[state].values()
            if end in arcs[state]:
                part[state][STOP] = start
    return part


def _minimal(arcs: Arcs) -> Arcs:
    """Without dead ends, and with equivalent states made one (Moore 1956). The first state becomes 0."""
    live = {state for state, own in arcs.items() if STOP in own}
    while more := {state for state in arcs.keys() - live if not live.isdisjoint(arcs[state].values())}:
        live |= more
    arcs = {state: {symbol: to for symbol, to in own.items() if to in live} for state, own in arcs.items()}
    blocks = dict.fromkeys(filter(live.__contains__, arcs), 0)
    while True:
        rows = {state: tuple((symbol, blocks[to]) for symbol, to in arcs[state].items()) for state in blocks}
        numbers = {row: number for number, row in enumerate(dict.fromkeys(rows.values()))}
        finer = {state: numbers[row] for state, row in rows.items()}
        if finer == blocks:
            return {number: dict(row) for row, number in numbers.items()}
        blocks = finer
