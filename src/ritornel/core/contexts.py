"""Counts of what followed every context, of any length, and the predictions that are made from them.

The counts live in a suffix automaton (Blumer et al. 1985): a state stands for all the contexts that end at the same
places in the data, so space is linear. It is one int32 array, which makes a copy a single move. Cell 0 says how many
cells are in use; states and edges are records within it, known by their offset. Symbols are non-negative, apart from
START, STOP and OTHER, which are context but are never predicted.

Repetitive data makes the chain from a context to the empty one as long as the data, so nothing walks all of it:
searches take shortcuts, and a chain of long contexts is counted at once, in a link-cut tree (Sleator and Tarjan 1985).
"""

from typing import Any

import numpy as np

from ritornel.jit.compile import inline, kernel

Array = np.ndarray
Method = tuple[
    int, int, bool, bool
]  # order bound (negative for none), index in ESCAPES, interpolation, update exclusion
Novelty = tuple[int, int]  # the first id of a novel symbol, and how many of the latest ones can come again

START, STOP, OTHER = -1, -2, -3
ROOT = 1
_wide: Any = np.int64  # a literal or a narrower integer would have a kernel compiled a second time
# A state: its longest context, the state of the next shorter one, its first edge, how often it occurred, and how often
# its longest context was the longest that had occurred before (what update exclusion counts).
# Then a shortcut to a much shorter context, and its place in a splay tree, where its count is relative to its parent's.
_LENGTH, _SHORTER, _EDGES, _COUNT, _LONGEST, _SHORTCUT, _PARENT, _LEFT, _RIGHT, _STATE_CELLS = range(10)
_SYMBOL, _TARGET, _NEXT, _EDGE_CELLS = range(4)
_CELLS_PER_SYMBOL = 2 * _STATE_CELLS + 3 * _EDGE_CELLS
_SHORT = 32  # contexts up to this length are counted one by one, which is quicker
NO_NOVELTY = 1 << 40, 0

ESCAPES = "abcdx"
_A, _B, _C, _D, _X = range(5)


def with_room(cells: Array, symbols: int, copy: bool) -> Array:
    """The automaton with room for `symbols` more symbols: a copy if that is asked for, or if it has to grow."""
    # One symbol can add many edges, so the bound holds only for the whole: count what is there too.
    needed = ROOT + _STATE_CELLS + _CELLS_PER_SYMBOL * (int(cells[ROOT + _COUNT]) + symbols + 1)
    if len(cells) >= needed and not copy:
        return cells
    roomy = np.empty(needed if copy else 2 * needed, np.int32)
    roomy[: cells[0]] = cells[: cells[0]]
    return roomy


def count_contexts(sequences: list[Array]) -> Array:
    """The automaton of these sequences. Predicting from it without learning leaves it as it is."""
    stop = np.array([STOP], np.int32)
    text = np.concatenate([stop[:0], *(part for sequence in sequences for part in (sequence, stop))]).astype(np.int32)
    cells = with_room(np.array([ROOT + _STATE_CELLS] + [0] * _STATE_CELLS, np.int32), len(text), copy=True)
    _learn_all(cells, text)
    return cells[: cells[0]].copy()


@inline
def _edge(cells: Array, state: int, symbol: int) -> int:
    edge = cells[state + _EDGES]
    while edge and cells[edge + _SYMBOL] != symbol:
        edge = cells[edge + _NEXT]
    return edge


@inline
def _add_edge(cells: Array, state: int, symbol: int, target: int) -> None:
    edge = cells[0]
    cells[0] += _EDGE_CELLS
    cells[edge + _SYMBOL], cells[edge + _TARGET], cells[edge + _NEXT] = symbol, target, cells[state + _EDGES]
    cells[state + _EDGES] = edge


@inline
def _drop_edges(cells: Array, state: int, first: int, stop: int) -> None:
    """Unlink those of the symbols from `first` up to `stop`. Two stay, so that it does not seem deterministic."""
    edge = cells[cells[state + _EDGES] + _NEXT]
    while edge and cells[edge + _NEXT]:
        later = cells[edge + _NEXT]
        if first <= cells[later + _SYMBOL] < stop:
            cells[edge + _NEXT] = cells[later + _NEXT]
        else:
            edge = later


@inline
def _add_state(cells: Array, length: int, count: int) -> int:
    state = cells[0]
    cells[0] += _STATE_CELLS
    for cell in range(state, state + _STATE_CELLS):
        cells[cell] = 0
    cells[state + _LENGTH], cells[state + _COUNT] = length, count
    return state


@inline
def _rank(cells: Array, state: int) -> int:
    """Higher for a state whose lengths include a multiple of a higher power of two, like the marks on a ruler."""
    return cells[state + _LENGTH] ^ cells[cells[state + _SHORTER] + _LENGTH]


@inline
def _link(cells: Array, state: int, shorter: int) -> None:
    cells[state + _SHORTER] = shorter
    while cells[shorter + _LENGTH] > _SHORT and _rank(cells, shorter) < _rank(cells, state):
        shorter = cells[shorter + _SHORTCUT]
    cells[state + _SHORTCUT] = shorter


@inline
def _set_child(cells: Array, state: int, side: int, child: int) -> int:
    """Swap one subtree for another whole tree, or for none (0), and return it. Every count keeps its meaning."""
    former, cells[state + side] = cells[state + side], child
    if former:
        cells[former + _PARENT] = 0
        cells[former + _COUNT] += cells[state + _COUNT]
    if child:
        cells[child + _PARENT] = state
        cells[child + _COUNT] -= cells[state + _COUNT]
    return former


@inline
def _side(cells: Array, state: int) -> int:
    return _LEFT if cells[cells[state + _PARENT] + _LEFT] == state else _RIGHT


@kernel
def _rotate(cells: Array, state: int) -> None:
    parent, side = cells[state + _PARENT], _side(cells, state)
    above = cells[parent + _PARENT]
    if above:
        cells[above + _side(cells, parent)] = state
    inner = _set_child(cells, state, _LEFT + _RIGHT - side, 0)
    if inner:
        cells[inner + _COUNT] += cells[parent + _COUNT]
    _set_child(cells, parent, side, inner)
    _set_child(cells, state, _LEFT + _RIGHT - side, parent)
    cells[state + _PARENT] = above


@inline
def _count(cells: Array, state: int) -> int:
    """How often the state occurred. It becomes the root of its splay tree."""
    while cells[state + _PARENT]:
        parent = cells[state + _PARENT]
        if cells[parent + _PARENT]:
            _rotate(cells, _wide(parent if _side(cells, parent) == _side(cells, state) else state))
        _rotate(cells, _wide(state))
    return cells[state + _COUNT]


@inline
def _count_chain(cells: Array, state: int) -> None:
    """Add one to this state and to every shorter one. A splay tree holds a stretch of a chain, shortest first."""
    joined = 0
    while cells[state + _LENGTH] > _SHORT:
        _count(cells, state)
        _set_child(cells, state, _RIGHT, joined)
        while cells[state + _LEFT]:
            state = cells[state + _LEFT]
        _count(cells, state)
        joined, state = state, cells[state + _SHORTER]
    if joined:
        cells[joined + _COUNT] += 1
    while state:
        cells[state + _COUNT] += 1
        state = cells[state + _SHORTER]


@kernel
def _learn(cells: Array, last: int, symbol: int, novelty: Novelty) -> int:
    """Count `symbol` after the whole sequence so far, whose state is `last`; returns the state that follows."""
    state, new, repeated = last, 0, ROOT
    if not _edge(cells, last, symbol):
        new = _add_state(cells, cells[last + _LENGTH] + 1, 0)
        while state and not _edge(cells, state, symbol):
            _add_edge(cells, state, symbol, new)
            if symbol - novelty[1] > novelty[0]:  # the edges of forgotten symbols would pile up
                _drop_edges(cells, state, novelty[0], symbol - novelty[1])
            state = cells[state + _SHORTER]
    if state:
        repeated = whole = cells[_edge(cells, state, symbol) + _TARGET]
        if cells[whole + _LENGTH] > cells[state + _LENGTH] + 1:  # only its shorter contexts recur here: split them off
            repeated = _add_state(cells, cells[state + _LENGTH] + 1, _count(cells, whole))
            _set_child(cells, whole, _LEFT, 0)
            _link(cells, repeated, cells[whole + _SHORTER])
            _link(cells, whole, repeated)
            edge = cells[whole + _EDGES]
            while edge:
                _add_edge(cells, repeated, cells[edge + _SYMBOL], cells[edge + _TARGET])
                edge = cells[edge + _NEXT]
            while state:
                edge = _edge(cells, state, symbol)
                if cells[edge + _TARGET] != whole:
                    break
                cells[edge + _TARGET] = repeated
                state = cells[state + _SHORTER]
        cells[repeated + _LONGEST] += 1
    if new:
        _link(cells, new, repeated)
    last = new if new else repeated
    _count_chain(cells, last)
    return last


@kernel
def _learn_all(cells: Array, text: Array) -> None:
    last, reached = _wide(ROOT), np.empty_like(text)
    for place, symbol in enumerate(text):
        reached[place] = last = _learn(cells, last, _wide(symbol), NO_NOVELTY)
        if symbol == STOP:
            last = ROOT
    # Take the splay trees apart, so that reading a count writes nothing.
    done = np.zeros(cells[0], np.bool_)
    for state in reached:
        while cells[state + _LENGTH] > _SHORT and not done[state]:
            _count(cells, state)
            _set_child(cells, state, _LEFT, 0)
            _set_child(cells, state, _RIGHT, 0)
            done[state], state = True, cells[state + _SHORTER]


@inline
def _follow(cells: Array, state: int, length: int, symbol: int) -> tuple[int, int]:
    """The longest known context, as (state, length), once `symbol` is added to this one."""
    while True:
        edge = _edge(cells, state, symbol)
        if edge:
            return cells[edge + _TARGET], length + 1
        if state == ROOT:
            return ROOT, 0
        state = cells[state + _SHORTER]
        length = cells[state + _LENGTH]


@inline
def _is_deterministic(cells: Array, state: int) -> bool:
    return state != ROOT and not cells[cells[state + _EDGES] + _NEXT]


@inline
def _first_context(cells: Array, state: int, length: int, bound: int) -> tuple[int, int]:
    """Where PPM starts: at the order bound or, without one, at the shortest context that has one continuation."""
    if bound >= 0:
        while state != ROOT and cells[cells[state + _SHORTER] + _LENGTH] >= bound:
            far = cells[state + _SHORTCUT]
            state = far if cells[far + _LENGTH] >= bound else cells[state + _SHORTER]
        return state, min(length, bound)
    while _is_deterministic(cells, state):
        shorter = cells[state + _SHORTER]
        length = cells[shorter + _LENGTH] + 1
        if not _is_deterministic(cells, shorter):
            break
        far = cells[state + _SHORTCUT]
        state = far if _is_deterministic(cells, far) else shorter
    return state, length


@inline
def _times(cells: Array, edge: int, length: int, exclude_updates: bool) -> int:
    """How often the edge's symbol followed a context of this length."""
    target = cells[edge + _TARGET]
    if not exclude_updates:
        return _count(cells, target)
    return 1 + (cells[target + _LONGEST] if cells[target + _LENGTH] == length + 1 else 0)


@inline
def _column(symbol: int, forgotten: tuple[int, int], prior: Array) -> int:
    """Where `prior` has this symbol, or -1 if it cannot come."""
    first, stop = forgotten
    column = symbol if symbol < first else symbol - (stop - first) if symbol >= stop else -1
    return column if 0 <= column < len(prior) and prior[column] > 0 else -1


@inline
def _last_alike(cells: Array, state: int, kinds: int, forgotten: tuple[int, int], prior: Array) -> int:
    """Take shortcuts as long as they lead to contexts that have no more than these `kinds` of continuation."""
    while cells[state + _LENGTH] > _SHORT:
        far = cells[state + _SHORTCUT]
        edge, found = cells[far + _EDGES], 0
        while edge and found <= kinds:
            found += _column(cells[edge + _SYMBOL], forgotten, prior) >= 0
            edge = cells[edge + _NEXT]
        if found > kinds:
            break
        state = far
    return state


@inline
def _blend(
    cells: Array,
    state: int,
    length: int,
    truncated: bool,
    method: Method,
    forgotten: tuple[int, int],
    prior: Array,
    out: Array,
) -> None:
    """Add the masses of this context and the shorter ones to `out`.

    A longer context's symbols are left out of the total of the next. So the contexts of one state, which all have the
    same continuations, add nothing after the first of them.
    """
    _, escape, interpolate, exclude_updates = method
    offset = -1.0 if escape == _B else -0.5 if escape == _D else 0.0
    excluded = np.zeros(len(out), np.bool_)
    left, kinds, reduced = 1.0, 0, exclude_updates and not truncated
    while state:
        total, kinds, singles = 0.0, 0, 0
        edge = cells[state + _EDGES]
        while edge:
            symbol = _column(cells[edge + _SYMBOL], forgotten, prior)
            if symbol >= 0:
                times = _times(cells, edge, length, reduced)
                kinds, singles = kinds + 1, singles + (times == 1)
                total += 0.0 if excluded[symbol] else times + offset
            edge = cells[edge + _NEXT]
        escapes = 1.0 if escape == _A else kinds / 2 if escape == _D else singles + 1 if escape == _X else kinds
        share = left / (total + escapes) if total > 0 else 0.0
        edge = cells[state + _EDGES]
        while edge:
            symbol = _column(cells[edge + _SYMBOL], forgotten, prior)
            if symbol >= 0:
                if interpolate or not excluded[symbol]:
                    out[symbol] += share * (_times(cells, edge, length, reduced) + offset)
                excluded[symbol] = True
            edge = cells[edge + _NEXT]
        left = share * escapes if total > 0 else left
        state, reduced = cells[_last_alike(cells, state, kinds, forgotten, prior) + _SHORTER], exclude_updates
        length = cells[state + _LENGTH]
    left /= max(1.0, prior.sum() + 1 - kinds)
    for symbol in range(len(out)):
        if interpolate or out[symbol] == 0:
            out[symbol] += left * prior[symbol]


@kernel
def partial_match(
    cells: Array,
    last: int,
    matched: int,
    symbols: Array,
    learn: bool,
    method: Method,
    novelty: Novelty,
    oldest: int,
    prior: Array,
    out: Array,
) -> tuple[int, int]:
    """PPM's masses, not normalised, for the last `len(out)` places up to the one after `symbols`.

    (`last`, `matched`) is the context before `symbols`, (ROOT, 0) at the start, and the one after them is returned.
    With `learn` they are counted into `cells`, which needs room. `out` and `prior` are (places, alphabet): `out` is
    zeros on entry, and `prior` has each symbol's weight at order -1, which is 0 for one that cannot come. Novel symbols
    before `oldest` have no column.
    """
    for place in range(len(symbols) + 1):
        row = place - (len(symbols) + 1 - len(out))
        if row >= 0:
            state, longest = last, matched
            while state != ROOT and not cells[state + _EDGES]:  # it has occurred only just now
                state = cells[state + _SHORTER]
                longest = cells[state + _LENGTH]
            state, length = _first_context(cells, state, longest, method[0])
            _blend(cells, state, length, length < longest, method, (novelty[0], oldest), prior[row], out[row])
        if place < len(symbols):
            if learn:
                last, matched = _learn(cells, last, _wide(symbols[place]), novelty), matched + 1
            else:
                last, matched = _follow(cells, last, matched, symbols[place])
    return last, matched


EVIDENCE_ORDERS = (0, 1, 2, 3, 1 << 30)
EVIDENCE = len(EVIDENCE_ORDERS) + 2
_DISCOUNT, _STRENGTH = 0.8, 1.0


@kernel
def corpus_evidence(cells: Array, symbols: Array, candidates: Array, alphabet: int, out: Array) -> None:
    """What the counts say of `candidates` (places, choices) at the last places of `symbols`, as above.

    `out` (places, choices, EVIDENCE) takes the probability by interpolated absolute discounting up to each of
    EVIDENCE_ORDERS, then 1 + the length of the longest context that the candidate has followed (0 if none), then that
    figure for the best of all symbols. Contexts that occur in the same places count once. Below the longest context in
    use, counts are update-excluded, which is what Kneser-Ney smoothing does.
    """
    chain = np.empty(len(symbols) + 2, np.int64)
    lower, top = np.empty(alphabet), np.empty(alphabet)
    reach = np.empty(alphabet)
    last, matched = _wide(ROOT), 0
    for place in range(len(symbols) + 1):
        row = place - (len(symbols) + 1 - len(out))
        if row >= 0:
            depth, state = 0, last
            while state:
                chain[depth] = state
                depth, state = depth + 1, cells[state + _SHORTER]
            lower[:] = 1 / alphabet
            reach[:] = 0
            column, best = 0, 0
            for level in range(depth - 1, -1, -1):
                state = chain[level]
                length = min(cells[state + _LENGTH], matched)
                ends_here = level == 0 or EVIDENCE_ORDERS[column] <= length
                for reduced in range(0 if ends_here else 1, 2):
                    mixed = lower if reduced else top
                    total, kinds = _STRENGTH, 0
                    edge = cells[state + _EDGES]
                    while edge:
                        if cells[edge + _SYMBOL] >= 0:
                            total, kinds = total + _times(cells, edge, length, reduced == 1), kinds + 1
                        edge = cells[edge + _NEXT]
                    for symbol in range(alphabet):
                        mixed[symbol] = lower[symbol] * ((_STRENGTH + _DISCOUNT * kinds) / total)
                    edge = cells[state + _EDGES]
                    while edge:
                        symbol = cells[edge + _SYMBOL]
                        if symbol >= 0:
                            mixed[symbol] += (_times(cells, edge, length, reduced == 1) - _DISCOUNT) / total
                            reach[symbol] = best = length + 1
                        edge = cells[edge + _NEXT]
                while column < len(EVIDENCE_ORDERS) and (level == 0 or EVIDENCE_ORDERS[column] <= length):
                    for choice in range(candidates.shape[1]):
                        out[row, choice, column] = top[candidates[row, choice]]
                    column += 1
            for choice in range(candidates.shape[1]):
                out[row, choice, column], out[row, choice, column + 1] = reach[candidates[row, choice]], best
        if place < len(symbols):
            last, matched = _follow(cells, last, matched, symbols[place])
