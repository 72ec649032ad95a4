"""An Elman, SCRN or LSTM layer over a window, forward and backward, without padding.

Positions come a step at a time, and each step's rows longest first. An output is the hidden units and then SCRN's
context units. An Elman layer is an SCRN without context units.

There is a loop for each array that is written, since one over many would not be vectorised.
"""

from typing import NamedTuple

import numpy as np

from ritornel.jit.arithmetic import Array, each, f32, sigmoid, tanh
from ritornel.jit.compile import inline, kernel
from ritornel.models.network.training.products import Packed, multiply_packed

CELLS = ("sigmoid", "tanh", "relu", "lstm")
_SIGMOID, _TANH, _RELU, _LSTM = range(4)
_INPUT, _FORGET, _FRESH, _OUTPUT = range(4)  # the LSTM's gates, in PyTorch's order


class Pass(NamedTuple):
    """What the two directions share."""

    cell: int  # of CELLS
    size: int  # hidden units
    alpha: Array  # [width]; only the context units' count
    counts: Array  # the rows at each step
    keys: Array  # [n, inputs]: the rows of `drives` that add up to a position's input, if positions share any
    mask: Array  # [rows, width]: the dropout on the outputs
    fed: Array  # [n, width]: what the recurrent matrix reads
    earlier_cells: Array  # [n, cells]
    gates: Array  # [n, drives]: their values, and after `backward` the gradients of their inputs


@inline
def _advance_lstm(flat_gates: Array, state: Array, cells: Array, earlier_cells: Array) -> None:
    rows, size = earlier_cells.shape
    gates = flat_gates.reshape(rows, 4, size)
    for row in each(0, rows):
        for i in each(0, 2 * size):  # the input gate and the forget gate
            flat_gates[row, i] = sigmoid(flat_gates[row, i])
        for i in each(0, size):
            gates[row, _FRESH, i] = tanh(gates[row, _FRESH, i])
        for i in each(0, size):
            gates[row, _OUTPUT, i] = sigmoid(gates[row, _OUTPUT, i])
        for i in each(0, size):
            earlier_cells[row, i] = cells[row, i]
        for i in each(0, size):
            cells[row, i] = gates[row, _FORGET, i] * cells[row, i] + gates[row, _INPUT, i] * gates[row, _FRESH, i]
        for i in each(0, size):
            state[row, i] = gates[row, _OUTPUT, i] * tanh(cells[row, i])


@inline
def _retreat_lstm(flat_gates: Array, to_state: Array, to_cells: Array, earlier_cells: Array) -> None:
    rows, size = earlier_cells.shape
    gates = flat_gates.reshape(rows, 4, size)
    spare = np.empty((rows, size), np.float32)
    one = f32(1)
    for row in each(0, rows):
        for i in each(0, size):
            kept = gates[row, _FORGET, i] * earlier_cells[row, i]
            spare[row, i] = tanh(kept + gates[row, _INPUT, i] * gates[row, _FRESH, i])
        for i in each(0, size):
            to_cells[row, i] += to_state[row, i] * gates[row, _OUTPUT, i] * (one - spare[row, i] * spare[row, i])
        for i in each(0, size):
            gates[row, _OUTPUT, i] *= (one - gates[row, _OUTPUT, i]) * spare[row, i] * to_state[row, i]
        for i in each(0, size):
            spare[row, i] = to_cells[row, i] * gates[row, _INPUT, i]
        for i in each(0, size):
            gates[row, _INPUT, i] = spare[row, i] * gates[row, _FRESH, i] * (one - gates[row, _INPUT, i])
        for i in each(0, size):
            fresh = gates[row, _FRESH, i]
            gates[row, _FRESH, i] = spare[row, i] * (one - fresh * fresh)
        for i in each(0, size):
            to_cells[row, i] *= gates[row, _FORGET, i]
        for i in each(0, size):
            gates[row, _FORGET, i] = to_cells[row, i] * earlier_cells[row, i] * (one - gates[row, _FORGET, i])


@inline
def _advance_units(cell: int, size: int, gates: Array, state: Array) -> None:
    for row in each(0, len(gates)):
        if cell == _RELU:
            for i in each(0, size):
                gates[row, i] *= gates[row, i] > 0
        else:
            stretch = f32(1 + cell)  # tanh(x) = 2 sigmoid(2x) - 1
            for i in each(0, size):
                gates[row, i] = stretch * sigmoid(stretch * gates[row, i]) - f32(cell)
        for i in each(0, size):
            state[row, i] = gates[row, i]


@inline
def _retreat_units(cell: int, size: int, gates: Array, to_state: Array) -> None:
    for row in each(0, len(gates)):
        for i in each(0, size):
            unit = gates[row, i]
            if cell == _RELU:
                slope = f32(unit > 0)
            elif cell == _SIGMOID:
                slope = unit * (f32(1) - unit)
            else:
                slope = f32(1) - unit * unit
            gates[row, i] = to_state[row, i] * slope


@inline
def _gather(keys: Array, drives: Array, gates: Array) -> None:
    for row in range(len(keys)):
        first = np.uint64(keys[row, 0])
        for i in range(gates.shape[1]):
            gates[row, i] = drives[first, i]
        for column in range(1, keys.shape[1]):
            key = np.uint64(keys[row, column])
            for i in range(gates.shape[1]):
                gates[row, i] += drives[key, i]


@inline
def _scatter(keys: Array, gates: Array, drives: Array) -> None:
    for row in range(len(keys)):
        for column in range(keys.shape[1]):
            key = np.uint64(keys[row, column])
            for i in range(gates.shape[1]):
                drives[key, i] += gates[row, i]


@kernel
def forward(work: Pass, drives: Array, transposed: Packed, state: Array, cells: Array, outputs: Array) -> None:
    """Fill `outputs` [n, width], and move `state` and `cells` on. `transposed` is the recurrent matrix's transpose.

    Without keys, the gates arrive as the positions' own drives.
    """
    cell, size, alpha, counts, keys, mask, all_fed, earlier_cells, all_gates = work
    width = len(alpha)
    stop = 0
    for rows in counts:
        start = stop
        stop += rows
        gates, fed, shown = all_gates[start:stop], all_fed[start:stop], outputs[start:stop]
        if keys.size:
            _gather(keys[start:stop], drives, gates)
        for row in each(0, rows):
            for i in each(size, width):
                state[row, i] += (f32(1) - alpha[i]) * (gates[row, i] - state[row, i])
            for i in each(0, width):
                fed[row, i] = state[row, i]
        multiply_packed(fed, transposed, gates, np.bool_(True))
        if cell == _LSTM:
            _advance_lstm(gates, state, cells, earlier_cells[start:stop])
        else:
            _advance_units(cell, size, gates, state)
        for row in each(0, rows):
            for i in each(0, width):
                shown[row, i] = state[row, i] * mask[row, i]


@kernel
def backward(work: Pass, recurrent: Packed, grad_outputs: Array, grad_drives: Array) -> None:
    """With keys, it adds to `grad_drives`."""
    cell, size, alpha, counts, keys, mask, _, earlier_cells, all_gates = work
    width = len(alpha)
    to_state = np.zeros((len(mask), width), np.float32)
    to_cells = np.zeros((len(mask), size), np.float32)
    start = len(all_gates)
    for rows in counts[::-1]:
        stop = start
        start -= rows
        gates, to_shown = all_gates[start:stop], grad_outputs[start:stop]
        for row in each(0, rows):
            for i in each(0, width):
                to_state[row, i] += to_shown[row, i] * mask[row, i]
        if cell == _LSTM:
            _retreat_lstm(gates, to_state, to_cells, earlier_cells[start:stop])
        else:
            _retreat_units(cell, size, gates, to_state)
        for row in each(0, rows):
            for i in each(0, size):
                to_state[row, i] = 0
        multiply_packed(gates, recurrent, to_state[:rows], np.bool_(True))
        for row in each(0, rows):
            for i in each(size, width):
                gates[row, i] = (f32(1) - alpha[i]) * to_state[row, i]
            for i in each(size, width):
                to_state[row, i] *= alpha[i]
        if keys.size:
            _scatter(keys[start:stop], gates, grad_drives)
