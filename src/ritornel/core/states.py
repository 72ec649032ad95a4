"""Parting and joining the rows of a `stackable` state: nested tuples of arrays [batch, ...], and None."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ritornel.core.events import NOTHING

State = Any  # each predictor's own


def picked(state: State, rows: Sequence[int] | np.ndarray) -> State:
    if isinstance(state, np.ndarray):
        return state.take(rows, 0)
    return state and tuple.__new__(type(state), [picked(part, rows) for part in state])


def stacked(states: Sequence[State]) -> State:
    """An array may grow with its sequence, as a cache's does. The shorter ones then get NOTHING in front."""
    if not isinstance(first := states[0], np.ndarray):
        return first and tuple.__new__(type(first), map(stacked, zip(*states, strict=True)))
    if len(shapes := {part.shape[1:] for part in states}) == 1:
        return np.concatenate(states)
    whole, row = np.full((sum(map(len, states)), *np.max(list(shapes), axis=0)), NOTHING, first.dtype), 0
    for part in states:
        last = (slice(size - own, size) for size, own in zip(whole.shape[1:], part.shape[1:], strict=True))
        whole[row : (row := row + len(part)), *last] = part
    return whole
