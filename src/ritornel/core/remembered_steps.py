"""For a law whose places are hashable and recur: each step is worked out once, and after that Python never sees it."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property, reduce
from operator import getitem
from typing import Any, NamedTuple

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.law import Law, Place, Symbol, spelled

Step = Callable[[Place, Symbol], Place | None]

BROKEN = 0  # the number of the place None
_START = 1
_UNKNOWN = -1  # in a table of steps
_MOST_STEPS = 1 << 18  # that are remembered
_MOST_CELLS = 1 << 24  # in a table
_SIDE_BY_SIDE = 32  # lines, on average over time. With fewer, NumPy's calls take longer than Python's steps


class FiniteLaw(Law):
    """A law whose places are hashable and recur, and which reads no columns."""

    @cached_property
    def _remembered(self) -> "RememberedSteps":
        return RememberedSteps(self.step)

    def after_all(self, place: Place, symbols: Iterable[Symbol]) -> Place | None:
        return self._remembered.after_all(place, symbols)

    def broken_lines(self, lines: Corpus) -> np.ndarray | None:
        walked = walk(self.start(), self.step, lines)
        return None if walked is None else walked.broken_lines(lines)


class _Node(dict[Symbol, "_Node"]):
    """A place, with the node to which each symbol has led."""

    __slots__ = ("owner", "place")
    owner: "RememberedSteps"
    place: Place | None

    def __missing__(self, symbol: Symbol) -> "_Node":
        return self.owner.work_out(self, symbol)


class RememberedSteps:
    def __init__(self, step: Step) -> None:
        self._step = step
        self._nodes: dict[Hashable, _Node] = {}
        self._count = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._step,)

    def after_all(self, place: Place, symbols: Iterable[Symbol]) -> Place | None:
        node: _Node = reduce(getitem, symbols, self._node(place))
        return node.place

    def work_out(self, node: _Node, symbol: Symbol) -> _Node:
        self._count += 1
        if self._count > _MOST_STEPS:
            for old in self._nodes.values():
                old.clear()
            self._nodes.clear()
            self._count = 0
        node[symbol] = self._node(None if node.place is None else self._step(node.place, symbol))
        return node[symbol]

    def _node(self, place: Place | None) -> _Node:
        node = self._nodes.get(place)
        if node is None:
            node = self._nodes[place] = _Node()
            node.owner = self
            node.place = place
        return node


class Walk(NamedTuple):
    places: list[Place | None]  # by number: None, the start, and the others
    numbers: np.ndarray  # beside the corpus's ids: of the place after each, which is BROKEN from a line's break on

    def broken_lines(self, lines: Corpus) -> np.ndarray:
        return self.numbers[lines.offsets[1:] - 1] == BROKEN

    def steps(self, lines: Corpus) -> Counter[tuple[Place, int, int]]:
        """How often each id kept the law at each place, after each other id. A line begins after END."""
        width = int(lines.ids.max()) + 1
        before = np.roll(self.numbers, 1).astype(np.int64)
        before[lines.offsets[:-1]] = _START
        keys = (before * width + np.roll(lines.ids, 1)) * width + lines.ids
        distinct, counts = np.unique(keys[self.numbers != BROKEN], return_counts=True)
        numbers, previous, following = np.unravel_index(distinct, (len(self.places), width, width))
        places = [self.places[number] for number in numbers]
        steps = zip(places, previous.tolist(), following.tolist(), strict=True)
        return Counter(dict(zip(steps, counts.tolist(), strict=True)))


def walk(start: Place, step: Step, lines: Corpus) -> Walk | None:
    """All the lines side by side, on a table that is filled in as they go. None where that would not pay."""
    if not lines.has_whole_lines or len(lines.ids) < _SIDE_BY_SIDE * lines.lengths.max():
        return None
    table = _Table(start, step, spelled(np.arange(lines.ids.max() + 1), lines.vocabulary))
    longest_first = np.argsort(-lines.lengths, kind="stable")
    lengths = lines.lengths[longest_first]
    starts = lines.offsets[longest_first]
    numbers = np.empty(len(lines.ids), np.int32)
    current = np.full(len(lines), _START, np.int32)
    for time, left in enumerate(np.searchsorted(-lengths, -np.arange(lengths[0])).tolist()):
        positions = starts[:left] + time
        after = table.after(current[:left], lines.ids[positions])
        if after is None:
            return None
        numbers[positions] = current = after
    return Walk(table.places, numbers)


class _Table:
    def __init__(self, start: Place, step: Step, symbols: list[Symbol]) -> None:
        self.places: list[Place | None] = [None, start]
        self._numbers: dict[Hashable, int] = {None: BROKEN, start: _START}
        self._step = step
        self._symbols = symbols
        self._cells = np.repeat(np.array([BROKEN, _UNKNOWN], np.int32), len(symbols))  # a row for each place

    def after(self, numbers: np.ndarray, ids: np.ndarray) -> np.ndarray | None:
        """None once the places are too many."""
        width = len(self._symbols)
        read = numbers * width + ids
        for cell in np.unique(read[self._cells[read] == _UNKNOWN]).tolist():
            number, index = divmod(cell, width)
            place = self._step(self.places[number], self._symbols[index])
            if place not in self._numbers:
                self._numbers[place] = len(self.places)
                self.places.append(place)
            self._cells[cell] = self._numbers[place]
        needed = len(self.places) * width
        if needed > _MOST_CELLS:
            return None
        if needed > len(self._cells):
            self._cells = np.pad(self._cells, (0, needed), constant_values=_UNKNOWN)
        return self._cells[read]
