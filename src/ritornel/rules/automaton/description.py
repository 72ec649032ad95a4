"""The length of an automaton's description, in two codes: one for few arcs, and one for many that are much alike."""

import math
from functools import cache
from typing import Any

import numpy as np

from ritornel.rules.automaton.tables import SINK, START, reachable

_STATE_BITS = 2  # to say that another state follows, and whether it is final
_USUAL_ARC_BITS = 1  # for an arc that goes where one would guess
_OTHER_ARC_BITS = 2  # to say that it does not, before its target is named


@cache
def _choice_bits(symbols: int) -> np.ndarray:
    """For each number, to say which so many of the symbols are."""
    return np.array([math.log2(math.comb(symbols, chosen)) for chosen in range(symbols + 1)])


def state_bits(degree: Any, symbols: int, states: Any) -> Any:
    """In the sparse code: how many arcs a state has, for which of the symbols, and to which of the states.

    The states are numbered as a walk meets them, so the arc that first reaches each need not name it.
    """
    which_symbols = _choice_bits(symbols)[degree]
    targets = degree + (degree - 1) * np.log2(states)
    return _STATE_BITS + math.log2(symbols + 1) + which_symbols + targets


def sparse_bits(degrees: np.ndarray, is_state: np.ndarray, symbols: int) -> np.ndarray:
    """Of each automaton, from the numbers of arcs [automata, states] of the states that it has."""
    states = is_state.sum(1, keepdims=True).clip(min=1)
    return np.where(is_state, state_bits(degrees, symbols, states), 0).sum(1) + np.log2(states[:, 0])


def grouped_bits(tables: np.ndarray, group_sizes: np.ndarray) -> np.ndarray:
    """Of each table, whose columns stand for so many symbols each. Symbols that always act alike are described once.

    An arc is usual if it is a loop; if it goes where the largest group does; or if it goes where its symbol leads from
    there, as in a search for a word that has to begin again.
    """
    count, states, width = tables.shape
    is_state = reachable(tables)
    is_state[:, SINK] = False
    state_counts = is_state.sum(1)

    weights = np.random.default_rng(0).integers(1 << 40, size=states)
    fingerprints = np.einsum("tsc,ts->tc", tables, is_state * weights)
    is_alike = fingerprints[:, :, None] == fingerprints[:, None, :]
    class_sizes = is_alike @ group_sizes
    is_first_of_class = is_alike.argmax(2) == np.arange(width)
    symbols = group_sizes.sum()
    partition_bits = np.log2(symbols / class_sizes) @ group_sizes

    each = np.arange(count)
    largest = class_sizes.argmax(1)
    defaults = tables[each, :, largest][:, :, None]
    is_loop = tables == np.arange(states)[:, None]
    follows_default = (tables == defaults) | (tables == tables[each[:, None], defaults[:, :, 0]])
    follows_default[each, :, largest] = defaults[:, :, 0] == START
    other_bits = _OTHER_ARC_BITS + np.log2(state_counts + 1)[:, None, None]
    arc_bits = np.where(is_loop | follows_default, _USUAL_ARC_BITS, other_bits)
    is_described = is_state[:, :, None] & is_first_of_class[:, None, :]
    return _STATE_BITS * state_counts + partition_bits + arc_bits.sum((1, 2), where=is_described)


def column_groups(table: np.ndarray) -> np.ndarray:
    """For each column, the number of the group of those that are equal to it."""
    return np.unique(table, axis=1, return_inverse=True)[1].ravel()


def shortest_bits(table: np.ndarray) -> float:
    """In whichever code suits it."""
    if not table.size:
        return _STATE_BITS
    columns, sizes = np.unique(table, axis=1, return_counts=True)
    degrees = np.count_nonzero(table != SINK, axis=1)
    is_state = np.arange(len(table)) != SINK
    sparse = sparse_bits(degrees[None], is_state[None], table.shape[1])[0]
    return float(min(sparse, grouped_bits(columns[None], sizes)[0]))
