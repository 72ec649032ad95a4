"""The soft controller on plain arrays, for the recipe and for the layer. See `memories.soft_kernels` for the layout."""

import functools
from typing import NamedTuple

import numpy as np

from ritornel.memories import memory
from ritornel.memories import soft_kernels as memory_soft
from ritornel.memories.controller import Controller, Weights


class Plan(NamedTuple):
    reaches: list[int]  # after each step
    sources: np.ndarray
    starts: np.ndarray
    most_rows: int


@functools.lru_cache(maxsize=1024)
def plan(controller: Controller, steps: int, reach: int, limit: int | None = None, keep_state: bool = True) -> Plan:
    """How a state of `reach` grows: by one distance a step, up to `limit`.

    Without `keep_state`, cells too far away to be read before the end are dropped too, which halves the work.
    """
    reaches = [min(reach + t + 1, limit or reach + steps) for t in range(steps)]
    if not keep_state:
        reaches = [min(grown, controller.depth + steps - t - 1) for t, grown in enumerate(reaches)]
    rows = [memory.rows(controller.kind, each) for each in (reach, *reaches)]
    sources = memory.sources(controller.kind, max(reaches))[: len(controller.actions)]
    return Plan(reaches, sources, np.cumsum([0, *rows]), max(rows))


def outer_sum(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The sum over time and batch of outer products: [time, i, batch] and [time, j, batch] give [i, j]."""
    if left.shape[1] * right.shape[1] > 64 * (left.shape[1] + right.shape[1]):
        return np.tensordot(left, right, ((0, 2), (0, 2)))  # copies both, but makes no large matrix for each step
    return (left @ right.transpose(0, 2, 1)).sum(0)


class SoftPass:
    """One forward pass, and what its backward pass needs.

    `hidden` [time + 1, units, batch] holds the initial state and then the drive, and is overwritten by the states.
    `initial` is [rows, channels, lanes]. `noise` is added to the reads and to the action logits, and is overwritten.
    """

    def __init__(
        self,
        controller: Controller,
        weights: Weights[np.ndarray],
        growth: Plan,
        hidden: np.ndarray,
        initial: np.ndarray,
        symbols: np.ndarray | None = None,
        rows: np.ndarray | None = None,
        noise: tuple[np.ndarray, np.ndarray] | None = None,
        sharpness: float = 1.0,
    ) -> None:
        steps, lanes = len(hidden) - 1, initial.shape[2]
        self.growth, self.hidden, self._rows, units = growth, hidden, rows, controller.hidden
        matrices = weights.recurrent.reshape(units, controller.transitions, units).transpose(1, 0, 2)
        self.weights = weights._replace(recurrent=np.ascontiguousarray(matrices))
        self.reads, self.controls = noise or (
            np.zeros((steps, controller.reads, lanes), np.float32),
            np.zeros((steps, controller.controls, lanes), np.float32),
        )
        self.cells = np.empty((growth.starts[-1], *initial.shape[1:]), np.float32)
        self.cells[: len(initial)] = initial
        symbols, rows = (np.empty((steps, 0), np.int32) if each is None else each for each in (symbols, rows))
        self._layout = growth.sources, growth.starts, controller.kind.appends, symbols, rows, float(sharpness)
        memory_soft.forward(*self.weights, *self._layout, hidden, self.reads, self.controls, self.cells)

    @property
    def fronts(self) -> np.ndarray:
        """A copy of the head's cell after each step, [time, channels, lanes]."""
        return self.cells[self.growth.starts[1:-1]]

    @property
    def final(self) -> np.ndarray:
        return self.cells[self.growth.starts[-2] :]

    def backward(
        self, d_hidden: np.ndarray, d_fronts: np.ndarray | None = None, d_final: np.ndarray | None = None
    ) -> tuple[Weights[np.ndarray], np.ndarray]:
        """The gradients of the weights and the initial cells. `d_hidden` becomes that of the `hidden` first given."""
        steps, batch = len(self.controls), d_hidden.shape[2]
        d_cells = np.zeros((2, self.growth.most_rows, *self.cells.shape[1:]), np.float32)
        if d_final is not None:
            d_cells[steps % 2, : len(d_final)] = d_final
        d_fronts = np.empty((0, 0, 0), np.float32) if d_fronts is None else d_fronts
        d_controls = np.empty_like(self.controls)
        transposed = (np.ascontiguousarray(weight.swapaxes(-1, -2)) for weight in self.weights)
        memory_soft.backward(
            *transposed, *self._layout, self.hidden, self.controls, self.cells, d_fronts, d_hidden, d_controls, d_cells
        )
        read, _, control = self.weights
        gradients = Weights(
            outer_sum(d_hidden[1:], self.reads.reshape(steps, read.shape[1], batch)),
            self._recurrent_gradient(d_hidden[1:], self.hidden[:-1]),
            outer_sum(d_controls.reshape(steps, len(control), batch), self.hidden[1:]),
        )
        return gradients, d_cells[0, : self.growth.starts[1]]

    def _recurrent_gradient(self, d_drive: np.ndarray, previous: np.ndarray) -> np.ndarray:
        if self._rows is None:
            return outer_sum(d_drive, previous) if len(self.weights.recurrent) else np.empty((0, 0), np.float32)
        chosen = (self._rows == row for row in range(len(self.weights.recurrent)))
        return np.hstack([d_drive.swapaxes(1, 2)[own].T @ previous.swapaxes(1, 2)[own] for own in chosen])
