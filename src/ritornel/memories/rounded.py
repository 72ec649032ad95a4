"""The controller with rounded actions, on plain arrays: what validation, tests and scoring run."""

from typing import NamedTuple

import numpy as np

from ritornel.memories import memory
from ritornel.memories import rounded_kernels as memory_rounded
from ritornel.memories.controller import Controller, Weights
from ritornel.memories.rounded_kernels import GRID, QUEUE, STACK, TABLE, TAPE


class RoundedState(NamedTuple):
    hidden: np.ndarray  # [units, batch]
    slots: np.ndarray
    keys: np.ndarray
    cursors: np.ndarray


class Steps(NamedTuple):
    """What happened at each step. A symbol memory's values are ids, and -1 is an empty cell."""

    hidden: np.ndarray  # [time, units, batch]
    actions: np.ndarray  # [time, memories, batch]
    contents: np.ndarray  # [time, memories, batch, places]: each cell's first number after the step, the head's first


def empty_state(controller: Controller, batch: int) -> RoundedState:
    lanes = controller.memories * batch
    return RoundedState(
        np.zeros((controller.hidden, batch), np.float32),
        np.zeros((lanes, 0, controller.width), np.float32),
        np.zeros((lanes, 0), np.int64),
        np.zeros((lanes, 2), np.int64),
    )


def _with_room(controller: Controller, state: RoundedState, steps: int) -> tuple[RoundedState, np.ndarray]:
    """A copy that no `steps` moves can fill, and the sources of a table's rows."""
    kind, (lanes, held, width), sources = controller.kind, state.slots.shape, np.empty((0, 0), np.int64)
    if kind.structure == GRID:
        needed = 2 * (int(np.count_nonzero(state.keys, axis=1).max(initial=0)) + steps)
        keys = np.zeros((lanes, 1 << needed.bit_length()), np.int64)
        slots = np.zeros((*keys.shape, width), np.float32)
        memory_rounded.rehash(state.keys, state.slots, keys, slots)
        return RoundedState(state.hidden, slots, keys, state.cursors.copy()), sources
    farthest = int(np.abs(state.cursors).max(initial=0)) + steps
    needed = farthest if kind.structure in (STACK, QUEUE) else 2 * farthest + 2
    if kind.structure == TAPE:  # it keeps cells beyond its head
        needed = max(needed, held)
    if kind.structure == TABLE:
        used = int(np.flatnonzero(state.slots.any((0, 2))).max(initial=0)) + 1
        reach = 1 << (memory.reach_of(kind, used) + steps).bit_length()  # so that few tables are ever made
        needed, sources = memory.rows(kind, reach + 1) + 1, memory.sources(kind, reach)
    slots = np.zeros((lanes, needed, width), np.float32)
    slots[:, :held] = state.slots[:, :needed]
    return RoundedState(state.hidden, slots, state.keys, state.cursors.copy()), sources


def _offsets(kind: type[memory.Memory], reach: int) -> np.ndarray:
    places = memory.places(kind, reach)
    return np.array([(row, 0) for row in range(len(places))] if kind.structure == TABLE else places)


def run_rounded(
    controller: Controller,
    weights: Weights[np.ndarray],
    hidden: np.ndarray,
    state: RoundedState,
    ids: np.ndarray,
    rows: np.ndarray,
    reach: int = 1,
) -> tuple[Steps, RoundedState]:
    """Run over the drive in `hidden[1:]` [time, units, batch], which is overwritten, and show the cells within `reach`.

    `ids` are for a symbol memory, and `rows` choose among several transitions; both are [time, batch].
    `state` is copied once, so that a caller can branch from it.
    """
    steps, batch, kind = len(hidden) - 1, hidden.shape[2], controller.kind
    state, sources = _with_room(controller, state, steps + max(controller.depth, reach))
    hidden[0] = state.hidden
    shape, shown = (steps, controller.memories, batch), _offsets(kind, reach)
    actions, contents = np.empty(shape, np.int8), np.empty((*shape, len(shown)), np.float32)
    nothing = np.empty((steps, 0), np.int32)
    memory_rounded.run(
        *weights,
        kind.structure,
        np.array([(action.writes, *action.move) for action in controller.actions]),
        sources,
        _offsets(kind, controller.depth),
        shown,
        np.ascontiguousarray(ids, np.int32) if controller.symbolic else nothing,
        np.ascontiguousarray(rows, np.int32) if controller.transitions > 1 else nothing,
        hidden,
        state.slots,
        state.keys,
        state.cursors,
        actions.reshape(steps, len(state.slots)),
        contents.reshape(steps, len(state.slots), len(shown)),
    )
    return Steps(hidden[1:], actions, contents - 1), state._replace(hidden=hidden[-1].copy())
