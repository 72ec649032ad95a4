"""The controller with rounded actions, on plain arrays: what validation, tests and scoring run."""

from typing import NamedTuple

import numpy as np

from ritornel.kernels import memory_rounded
from ritornel.kernels.memory_rounded import GRID, LIST, QUEUE, STACK
from ritornel.nn.memories.controller import Controller, Weights


class RoundedState(NamedTuple):
    hidden: np.ndarray  # [units, batch]
    slots: np.ndarray
    keys: np.ndarray
    cursors: np.ndarray


class Trace(NamedTuple):
    """What happened at each step. A symbol memory's values are ids, and -1 is an empty cell."""

    hidden: np.ndarray  # [time, units, batch]
    actions: np.ndarray  # [time, memories, batch]
    fronts: np.ndarray  # [time, memories, batch]: the first number in the head's cell after the step
    written: np.ndarray  # [time, memories, batch]: the first number of the value on offer


def empty_state(controller: Controller, batch: int) -> RoundedState:
    lanes = controller.memories * batch
    return RoundedState(
        np.zeros((controller.hidden, batch), np.float32),
        np.zeros((lanes, 0, controller.width), np.float32),
        np.zeros((lanes, 0), np.int64),
        np.zeros((lanes, 2), np.int64),
    )


def _with_room(controller: Controller, state: RoundedState, steps: int) -> RoundedState:
    """A copy that no `steps` steps can fill."""
    structure, (lanes, held, width) = controller.kind.structure, state.slots.shape
    if structure == GRID:
        needed = 2 * (int(np.count_nonzero(state.keys, axis=1).max(initial=0)) + steps)
        keys = np.zeros((lanes, 1 << needed.bit_length()), np.int64)
        slots = np.zeros((*keys.shape, width), np.float32)
        memory_rounded.rehash(state.keys, state.slots, keys, slots)
        return RoundedState(state.hidden, slots, keys, state.cursors.copy())
    farthest = int(np.abs(state.cursors).max(initial=0)) + steps + controller.depth
    needed = farthest if structure in (STACK, QUEUE) else 2 * farthest + 2
    if structure not in (STACK, QUEUE, LIST):  # a tape keeps cells beyond its head
        needed = max(needed, held)
    slots = np.zeros((lanes, needed, width), np.float32)
    slots[:, :held] = state.slots[:, :needed]
    return RoundedState(state.hidden, slots, state.keys, state.cursors.copy())


def run_rounded(
    controller: Controller,
    weights: Weights[np.ndarray],
    hidden: np.ndarray,
    state: RoundedState,
    ids: np.ndarray | None = None,
    rows: np.ndarray | None = None,
) -> tuple[Trace, RoundedState]:
    """Run over the drive in `hidden[1:]` [time, units, batch], which is overwritten.

    `ids` are for a symbol memory, and `rows` choose among several transitions; both are [time, batch].
    `state` is copied once, so that a caller can branch from it. After that a step takes constant time.
    """
    steps, batch = len(hidden) - 1, hidden.shape[2]
    state = _with_room(controller, state, steps)
    hidden[0] = state.hidden
    shape = steps, len(state.slots)
    actions, fronts, written = np.empty(shape, np.int8), np.empty(shape, np.float32), np.empty(shape, np.float32)
    nothing = np.empty((steps, 0), np.int32)
    memory_rounded.run(
        *weights,
        controller.kind.structure,
        np.array([(action.writes, *action.move) for action in controller.actions]),
        np.array(controller.kind.places(controller.depth)),
        np.ascontiguousarray(ids, np.int32) if controller.symbolic else nothing,
        np.ascontiguousarray(rows, np.int32) if controller.transitions > 1 else nothing,
        hidden,
        state.slots,
        state.keys,
        state.cursors,
        actions,
        fronts,
        written,
    )
    by_memory = (each.reshape(steps, controller.memories, batch) for each in (actions, fronts - 1, written - 1))
    return Trace(hidden[1:], *by_memory), state._replace(hidden=hidden[-1].copy())
