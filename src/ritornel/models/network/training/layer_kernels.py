"""An Elman, SCRN or LSTM layer over a window, forward and backward, without padding.

Positions come a step at a time, and each step's rows longest first. A state is the hidden units and then SCRN's context
units or the LSTM's cells. An Elman layer is an SCRN without context units.
"""

from typing import NamedTuple

import numpy as np

from ritornel.jit.arithmetic import Array, f32, sigmoid, tanh
from ritornel.jit.compile import inline, kernel
from ritornel.jit.product import multiply_packed

CELLS = ("sigmoid", "tanh", "relu", "lstm")
_SIGMOID, _TANH, _RELU, _LSTM = range(4)


class Pass(NamedTuple):
    """What the two directions share."""

    cell: int  # of CELLS
    size: int  # hidden units
    alpha: Array  # [context units]
    counts: Array  # the rows at each step
    keys: Array  # [n, inputs]: the rows of `drives` that add up to a position's input
    mask: Array  # [rows, width]: the dropout on the outputs
    fed: Array  # [n, state]: what the recurrent matrix reads
    gates: Array  # [n, drives]: their values, and after `backward` the gradients of their inputs


@inline
def _advance(cell: int, size: int, gates: Array, state: Array) -> None:
    if cell == _LSTM:
        forget, fresh, shown, cells = gates[size:], gates[2 * size :], gates[3 * size :], state[size:]
        for i in range(size):
            fresh[i] *= f32(2)
        for i in range(4 * size):
            gates[i] = sigmoid(gates[i])
        for i in range(size):
            fresh[i] = f32(2) * fresh[i] - f32(1)
        for i in range(size):
            cells[i] = forget[i] * cells[i] + gates[i] * fresh[i]
        for i in range(size):
            state[i] = shown[i] * tanh(cells[i])
    elif cell == _RELU:
        for i in range(size):
            state[i] = gates[i] = f32(0) if gates[i] < 0 else gates[i]
    else:
        stretch = f32(1 + cell)  # tanh(x) = 2 sigmoid(2x) - 1
        for i in range(size):
            state[i] = gates[i] = stretch * sigmoid(stretch * gates[i]) - f32(cell)


@inline
def _retreat(cell: int, size: int, gates: Array, fed: Array, carried: Array, spare: Array) -> None:
    if cell != _LSTM:
        for i in range(size):
            unit = gates[i]
            slope = unit * (f32(1) - unit) if cell == _SIGMOID else f32(1) - unit * unit
            gates[i] = carried[i] * (f32(unit > 0) if cell == _RELU else slope)
        return
    # A loop for each array that is written, since one over many would not be vectorised.
    forget, fresh, shown = gates[size:], gates[2 * size :], gates[3 * size :]
    cells, to_cells = fed[size:], carried[size:]
    for i in range(size):
        spare[i] = tanh(forget[i] * cells[i] + gates[i] * fresh[i])
    for i in range(size):
        to_cells[i] += carried[i] * shown[i] * (f32(1) - spare[i] * spare[i])
    for i in range(size):
        shown[i] *= (f32(1) - shown[i]) * spare[i] * carried[i]
    for i in range(size):
        spare[i] = to_cells[i] * gates[i]
    for i in range(size):
        gates[i] = spare[i] * fresh[i] * (f32(1) - gates[i])
    for i in range(size):
        fresh[i] = spare[i] * (f32(1) - fresh[i] * fresh[i])
    for i in range(size):
        to_cells[i] *= forget[i]
    for i in range(size):
        forget[i] = to_cells[i] * cells[i] * (f32(1) - forget[i])


@kernel
def forward(work: Pass, drives: Array, transposed: Array, state: Array, outputs: Array) -> None:
    """Fill `outputs` [n, width], and move `state` on. `transposed` is the recurrent matrix's transpose, packed."""
    cell, size, alpha, counts, keys, mask, fed, gates = work
    start, driven, offset = 0, gates.shape[1] - len(alpha), np.uint64(size)
    for rows in counts:
        for row in range(rows):
            at, first = start + row, keys[start + row, 0]
            for i in range(gates.shape[1]):
                gates[at, i] = drives[first, i]
            for key in keys[at, 1:]:
                for i in range(gates.shape[1]):
                    gates[at, i] += drives[key, i]
            for j in range(np.uint64(len(alpha))):
                state[row, offset + j] += (f32(1) - alpha[j]) * (gates[at, offset + j] - state[row, offset + j])
            for i in range(fed.shape[1]):
                fed[at, i] = state[row, i]
        multiply_packed(fed[start:], transposed, gates[start : start + rows, :driven], True)
        for row in range(rows):
            _advance(cell, size, gates[start + row], state[row])
            for i in range(outputs.shape[1]):
                outputs[start + row, i] = state[row, i] * mask[row, i]
        start += rows


@kernel
def backward(work: Pass, recurrent: Array, grad_outputs: Array, grad_drives: Array) -> None:
    """Add to `grad_drives`. `recurrent` is packed."""
    cell, size, alpha, counts, keys, mask, fed, gates = work
    start, width, offset = len(keys), grad_outputs.shape[1], np.uint64(size)
    carried, spare = np.zeros((len(mask), fed.shape[1]), np.float32), np.empty(size, np.float32)
    for rows in counts[::-1]:
        start -= rows
        for row in range(rows):
            for i in range(width):
                carried[row, i] += grad_outputs[start + row, i] * mask[row, i]
            _retreat(cell, size, gates[start + row], fed[start + row], carried[row], spare)
            for i in range(size):
                carried[row, i] = 0
        multiply_packed(gates[start:], recurrent, carried[:rows, :width], True)
        for row in range(rows):
            at = start + row
            for j in range(np.uint64(len(alpha))):
                gates[at, offset + j] = (f32(1) - alpha[j]) * carried[row, offset + j]
                carried[row, offset + j] *= alpha[j]
            for key in keys[at]:
                for i in range(gates.shape[1]):
                    grad_drives[key, i] += gates[at, i]
