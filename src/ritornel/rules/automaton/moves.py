"""The neighbours of a table, among which hill climbing looks for a better one.

Only the arcs that are marked as `open` are changed. A move may leave states that nothing reaches.
"""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from ritornel.rules.automaton.tables import SINK, START

Tables = Iterator[np.ndarray]

_MOST_STATES = 64  # that a product may have
MODULI = range(2, 8)  # of the counters that are tried
_FEW_COLUMNS = 8  # among so few, one symbol may count up and another down
_MOST_WORDS = 400  # of one length, that are tried
LONGEST_WORD = 6


def rewirings(table: np.ndarray, is_open: np.ndarray) -> Tables:
    """Those that add no state. A state can stand in for another only if they share a symbol, or one takes none."""
    takes_none = is_open.sum(1) == 0
    takes_none[SINK] = True
    may_stand_in = (is_open @ is_open.T) | takes_none | takes_none[:, None]
    for arcs in _sets_of_arcs(table, is_open):
        for target in np.flatnonzero(may_stand_in[table[arcs][0]]):
            yield np.where(arcs, target, table)
    for gone in range(START + 1, len(table)):
        for kept in np.flatnonzero(may_stand_in[gone]).tolist():
            yield _merged(table, is_open, kept, gone)
    for column in np.flatnonzero(is_open.any(0)):
        ignoring = table.copy()
        ignoring[:, column] = np.arange(len(table))
        yield ignoring
        for other in np.flatnonzero(is_open.any(0)):
            alike = table.copy()
            alike[:, column] = table[:, other]
            yield alike


def splits(table: np.ndarray, is_open: np.ndarray) -> Tables:
    """Some arcs lead to one new state, which copies their source or their target, or is never left."""
    new = len(table)
    for arcs in _sets_of_arcs(table, is_open):
        rewired = np.where(arcs, new, table)
        sources = np.flatnonzero(arcs.any(1))
        yield np.vstack([rewired, np.full(table.shape[1], new)])
        for original in sorted({sources[0], table[arcs][0]}):
            row = table[original]
            yield np.vstack([rewired, row])
            if original in row:
                yield np.vstack([rewired, np.where(row == original, new, row)])
                yield np.vstack([rewired, np.where(arcs[original], new, row)])
                yield np.vstack([rewired, np.where((row == original) & ~arcs[original], new, row)])
    never_back_at_start = np.where(table == START, new, table)
    yield np.vstack([never_back_at_start, never_back_at_start[START]])


def flags(table: np.ndarray, is_open: np.ndarray) -> Tables:
    """Two copies of the states, from the first of which some arcs lead into the second for good."""
    if 2 * len(table) <= _MOST_STATES:
        for arcs in _sets_of_arcs(table, is_open):
            yield _product(table, np.stack([arcs, np.ones_like(arcs)]))


def counters(table: np.ndarray, is_open: np.ndarray) -> Tables:
    """A copy of the states for each remainder of a count. No series of splits that each gain leads to these."""
    for increments in _increments(is_open):
        for modulus in MODULI:
            if modulus * len(table) <= _MOST_STATES:
                yield _product(table, (np.arange(modulus)[:, None, None] + increments) % modulus)


def detectors(table: np.ndarray, is_open: np.ndarray) -> Tables:
    """In place of a single state: those that wait for a short word, in one piece or with gaps."""
    if len(table) > START + 1:
        return
    columns = np.flatnonzero(is_open[START]).tolist()
    for length in range(2, LONGEST_WORD + 1):
        if len(columns) ** length > _MOST_WORDS:
            return
        for word in product(columns, repeat=length):
            yield detector(word, table.shape[1], with_gaps=True)
            yield detector(word, table.shape[1], with_gaps=False)


def detector(word: tuple[int, ...], width: int, with_gaps: bool, times: int = 1) -> np.ndarray:
    """A state for each part of the word that has been seen, and each time; the last is reached after so many `times`.

    Without gaps, it is Knuth, Morris and Pratt's automaton.
    """
    parts = np.repeat(np.arange(len(word))[:, None], width, axis=1)
    fallback = 0
    for part, column in enumerate(word):
        if not with_gaps:
            parts[part] = parts[fallback]
            fallback = parts[fallback, column]
        parts[part, column] = part + 1
    parts[parts == len(word)] += fallback  # the next time may overlap this one
    last = START + times * len(word)
    table = np.vstack([START + time * len(word) + parts for time in range(times)]).clip(max=last)
    return np.vstack([np.full(width, SINK), table, np.full(width, last)])


def _sets_of_arcs(table: np.ndarray, is_open: np.ndarray) -> Tables:
    """As masks: each arc; those between the same two states; and those of one symbol."""
    for state in range(START, len(table)):
        for column in np.flatnonzero(is_open[state]):
            arc = np.zeros(table.shape, bool)
            arc[state, column] = True
            yield arc
        for target in np.flatnonzero(np.bincount(table[state, is_open[state]]) > 1):
            parallel = np.zeros(table.shape, bool)
            parallel[state] = table[state] == target
            yield parallel
    for column in np.flatnonzero(is_open[START:].sum(0) > 1):
        of_symbol = np.zeros(table.shape, bool)
        of_symbol[START:, column] = is_open[START:, column]
        yield of_symbol


def _merged(table: np.ndarray, is_open: np.ndarray, kept: int, gone: int) -> np.ndarray:
    """The state that is kept takes over the arcs that it lacked."""
    merged = table.copy()
    if kept != SINK:
        merged[kept] = np.where(is_open[kept], table[kept], table[gone])
    merged[merged == gone] = kept
    return merged


def _increments(is_open: np.ndarray) -> Tables:
    """What each column may add to a counter."""
    width = is_open.shape[1]
    units = np.eye(width, dtype=int)[is_open.any(0)]
    yield from units
    yield np.ones(width, int)
    if len(units) <= _FEW_COLUMNS:
        for up, down in combinations(units, 2):
            yield up - down


def _product(table: np.ndarray, value_after: np.ndarray) -> np.ndarray:
    """A copy of the states for each value of a register, whose next value is `value_after` [value, state, column]."""
    copies = table + len(table) * value_after
    return np.where(table == SINK, SINK, copies).reshape(-1, table.shape[1])
