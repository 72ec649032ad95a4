"""Automata as tables, so that NumPy can run many of them over the same lines at once.

A table [states, columns] has the target of each state for each symbol, or for each group of symbols. The end has no
column, so a symbol's column is its id less one. Every table has a sink, which is never left, and a start.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.law import Symbol
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.automaton.minimal import Arcs, minimised

SINK = 0
START = 1

_CALL_OVERHEAD = 1_000  # steps that take as long as a call into NumPy

Visit = Callable[[int, np.ndarray], None]


class Acceptor(NamedTuple):
    table: np.ndarray
    is_final: np.ndarray  # of each state

    def arcs(self, vocabulary: Vocabulary) -> Arcs:
        """The minimal automaton of its language."""
        order = [*range(START, len(self.table)), SINK]
        numbers = {state: number for number, state in enumerate(order)}
        arcs = []
        for state in order:
            targets = map(numbers.__getitem__, self.table[state].tolist())
            own: dict[Symbol, int] = dict(zip(vocabulary.symbols[1:], targets, strict=True))
            if self.is_final[state]:
                own[END] = 0
            arcs.append(own)
        return minimised(arcs)

    def accepts(self, lines: "Lines") -> np.ndarray:
        return self.is_final[lines.last_states(self.table)]

    def complement(self) -> "Acceptor":
        return self._replace(is_final=~self.is_final)

    def reduced(self) -> "Acceptor":
        """With one state for all that accept the same, by Moore's refinement. The sink and the start stay apart."""
        blocks = np.where(np.arange(len(self.table)) == SINK, SINK, START + self.is_final)
        while True:
            numbers: dict[bytes, int] = {}
            behaviours = np.column_stack([blocks, blocks[self.table]])
            refined = np.array([numbers.setdefault(own.tobytes(), len(numbers)) for own in behaviours])
            if len(numbers) == len(np.unique(blocks)):
                firsts = np.unique(refined, return_index=True)[1]
                return Acceptor(refined[self.table[firsts]], self.is_final[firsts])
            blocks = refined

    def ending_anywhere(self) -> "Acceptor":
        return self._replace(is_final=np.arange(len(self.table)) != SINK)

    def without_dead_ends(self) -> "Acceptor":
        """An arc leads to the sink just if no final state can be reached after it."""
        if self.is_final[SINK]:  # labels may make it so
            return Acceptor(
                without_sink(self.table), np.array([False, *self.is_final[START:], True])
            ).without_dead_ends()
        is_live = self.is_final
        for _ in self.table:
            is_live = is_live | is_live[self.table].any(1)
        return self._replace(table=np.where(is_live[self.table], self.table, SINK))

    @classmethod
    def of(cls, arcs: Arcs, symbols: Sequence[Symbol]) -> "Acceptor":
        table = np.full((START + len(arcs), len(symbols)), SINK)
        for state, own in enumerate(arcs):
            for column, symbol in enumerate(symbols):
                if symbol in own:
                    table[START + state, column] = START + own[symbol]
        return cls(table, np.array([False, *(END in own for own in arcs)]))


class Lines:
    """Whole lines, laid out by time: the first symbols of all of them, then the second symbols, and so on."""

    def __init__(self, corpus: Corpus) -> None:
        self.order = np.argsort(-corpus.lengths, kind="stable")  # the longest first, so that those left are a prefix
        self.lengths = corpus.lengths[self.order] - 1
        starts = corpus.offsets[self.order]
        lines_left = np.searchsorted(-self.lengths, -np.arange(self.lengths.max(initial=0)))
        self.columns = [corpus.ids[starts[:count] + time].astype(np.intp) - 1 for time, count in enumerate(lines_left)]

    def __len__(self) -> int:
        return len(self.order)

    def work(self, tables: int) -> int:
        """What it takes to run so many at once, in steps."""
        return int(tables * (self.lengths.sum() + len(self)) + len(self.columns) * _CALL_OVERHEAD)

    def run(self, tables: np.ndarray, groups: np.ndarray, visit: Visit | None = None) -> np.ndarray:
        """[lines, tables]: the state in which each line ends. `groups` has the column of each symbol.

        `visit` is given each time, and the flat indices [lines left, tables] into `tables` that are read then.
        """
        count, states, width = tables.shape
        origins = np.arange(count) * states
        row_after = ((tables + origins[:, None, None]) * width).ravel()
        rows = np.tile((origins + START) * width, (len(self), 1))
        for time, columns in enumerate(self.columns):
            going_on = rows[: len(columns)]
            read = going_on + groups[columns, None]
            row_after.take(read, out=going_on, mode="wrap")  # which, unlike the default, needs no buffer
            if visit is not None:
                visit(time, read)
        return rows // width - origins

    def last_states(self, table: np.ndarray) -> np.ndarray:
        """Under one table with a column for each symbol, in the order of the corpus."""
        states = np.empty(len(self), np.intp)
        states[self.order] = self.run(table[None], np.arange(table.shape[1]))[:, 0]
        return states


def single_state(columns: int) -> np.ndarray:
    """The table that allows everything."""
    return np.array([[SINK] * columns, [START] * columns])


def without_sink(table: np.ndarray) -> np.ndarray:
    """For a table whose sink is a state like any other: a new one takes its place."""
    new = len(table)
    opened = np.vstack([np.where(table == SINK, new, table), np.full(table.shape[1], new)])
    opened[SINK] = SINK
    return opened


def stacked(tables: Sequence[np.ndarray]) -> np.ndarray:
    """The smaller ones gain states that nothing reaches."""
    stack = np.full((len(tables), max(map(len, tables)), tables[0].shape[1]), SINK)
    for index, table in enumerate(tables):
        stack[index, : len(table)] = table
    return stack


def reachable(tables: np.ndarray) -> np.ndarray:
    """[tables, states]: whether some symbols lead there from the start."""
    count, states, width = tables.shape
    targets = (tables + states * np.arange(count)[:, None, None]).reshape(-1, width)
    is_reached = np.zeros(count * states, bool)
    frontier = states * np.arange(count) + START
    while len(frontier):
        is_reached[frontier] = True
        is_next = np.zeros_like(is_reached)
        is_next[targets[frontier]] = True
        frontier = np.flatnonzero(is_next & ~is_reached)
    return is_reached.reshape(count, states)


def restricted(table: np.ndarray, is_kept: np.ndarray) -> np.ndarray:
    """The sink, the start and the states that are kept. Arcs to the others lead to the sink."""
    states = np.union1d(np.flatnonzero(is_kept), [SINK, START])
    numbers = np.full(len(table), SINK)
    numbers[states] = np.arange(len(states))
    return numbers[table[states]]


def each_line(corpus: Corpus) -> Iterator[list[int]]:
    """As columns, without its end."""
    columns = (corpus.ids - 1).tolist()
    for start, stop in pairwise(corpus.offsets.tolist()):
        yield columns[start : stop - 1]


def symbol_counts(lines: Corpus) -> np.ndarray:
    """[lines, columns]."""
    size = len(lines.vocabulary)
    cells = np.repeat(np.arange(len(lines)) * size, lines.lengths) + lines.ids
    return np.bincount(cells, minlength=len(lines) * size).reshape(-1, size)[:, 1:]


def whole_lines(corpus: Corpus) -> Corpus:
    """A sequence for each line, since a continuous stream has many, and may stop within one."""
    if corpus.has_whole_lines:
        return corpus
    cuts = np.union1d(corpus.offsets, np.flatnonzero(corpus.ids == END) + 1)
    pieces = Corpus(corpus.vocabulary, corpus.ids, cuts)
    return pieces.select(np.flatnonzero(corpus.ids[cuts[1:] - 1] == END))


def sampled(corpus: Corpus, most_symbols: float, longest_line: float = np.inf) -> Corpus:
    """Random lines, as many as fit. A run takes a call into NumPy for each time, so very long ones are left out."""
    short = np.flatnonzero(corpus.lengths <= longest_line)
    shuffled = np.random.default_rng(0).permutation(short)
    fitting = shuffled[np.cumsum(corpus.lengths[shuffled]) <= most_symbols]
    return corpus if len(fitting) == len(corpus) else corpus.select(np.sort(fitting))
