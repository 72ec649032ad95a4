"""Embeddings and an Elman or SCRN layer as one loop, forward and backward, for a block of a batch's rows.

`states` is [time + 1, rows, width]: the state before the window, then each step's hidden and context units.
An Elman layer is one without context units. A block's rows come longest first, and a negative slot is padding.
"""

from typing import NamedTuple

import numpy as np

from ritornel.kernels.arithmetic import Array, f32, sigmoid, tanh
from ritornel.kernels.compile import inline, kernel
from ritornel.kernels.product import multiply


class Layer(NamedTuple):
    """The matrices of `ritornel.nn.SCRN`, or their gradients."""

    inputs: Array  # [width, embedding]: A above B
    bias: Array  # [hidden]
    recurrent: Array  # [hidden, hidden]: R
    context: Array  # [hidden, context]: P


@inline
def _embed(table: Array, slots: Array, mask: Array, values: Array) -> None:
    for row in range(len(slots)):
        slot = np.uint64(slots[row])
        for i in range(values.shape[1]):
            values[row, i] = table[slot, i] * mask[row, i]


@inline
def _unfinished(slots: Array) -> int:
    count = 0
    while count < len(slots) and slots[count] >= 0:
        count += 1
    return count


@kernel
def forward(
    table: Array,
    slots: Array,
    mask: Array,
    transposed: Layer,
    alpha: Array,
    activation: int,
    states: Array,
    start: int,
    stop: int,
) -> None:
    """Fill `states` for the rows [start, stop). `slots` [time, rows] are rows of `table`; `mask` is the dropout."""
    rows, size, width = stop - start, len(transposed.bias), states.shape[2]
    values, drive = np.empty((rows, table.shape[1]), np.float32), np.empty((rows, width), np.float32)
    hidden, context = np.empty((rows, size), np.float32), np.empty((rows, len(alpha)), np.float32)
    bias, offset = transposed.bias, np.uint64(size)
    for step in range(len(slots)):
        rows = _unfinished(slots[step, start:stop])
        previous, current, units = states[step, start:stop], states[step + 1, start:stop], hidden[:rows].ravel()
        _embed(table, slots[step, start : start + rows], mask[start:stop], values)
        multiply(values, transposed.inputs, drive[:rows], False)
        for row in range(rows):
            for i in range(size):
                hidden[row, i] = drive[row, i] + bias[i]
            for j in range(np.uint64(len(alpha))):
                context[row, j] = drive[row, offset + j] + alpha[j] * (
                    previous[row, offset + j] - drive[row, offset + j]
                )
        multiply(previous[:, :size], transposed.recurrent, hidden[:rows], True)
        multiply(context, transposed.context, hidden[:rows], True)
        if activation == 0:
            for i in range(len(units)):
                units[i] = sigmoid(units[i])
        elif activation == 1:
            for i in range(len(units)):
                units[i] = tanh(units[i])
        else:
            for i in range(len(units)):
                units[i] = f32(0) if units[i] < 0 else units[i]
        for row in range(rows):
            for i in range(size):
                current[row, i] = hidden[row, i]
            for j in range(np.uint64(len(alpha))):
                current[row, offset + j] = context[row, j]


@kernel
def backward(
    table: Array,
    slots: Array,
    mask: Array,
    layer: Layer,
    alpha: Array,
    activation: int,
    states: Array,
    start: int,
    stop: int,
    grad_states: Array,
    grads: Layer,
    grad_table: Array,
) -> None:
    """Add to `grads`, and fill `grad_table` [time, rows, embedding], which may share its memory with `grad_states`."""
    rows, size, width = stop - start, len(layer.bias), states.shape[2]
    values, carried = np.empty((rows, table.shape[1]), np.float32), np.zeros((rows, width), np.float32)
    drive, grad_bias, offset = np.empty((rows, width), np.float32), grads.bias, np.uint64(size)
    for step in range(len(slots) - 1, -1, -1):
        rows = _unfinished(slots[step, start:stop])
        current, given = states[step + 1, start : start + rows], grad_states[step, start:stop]
        to_hidden = drive[:rows, :size]
        for row in range(rows):
            for i in range(size):
                unit = current[row, i]
                slope = unit * (f32(1) - unit) if activation == 0 else f32(1) - unit * unit
                drive[row, i] = (given[row, i] + carried[row, i]) * (f32(unit > 0) if activation == 2 else slope)
            for i in range(size):
                grad_bias[i] += drive[row, i]
        multiply(to_hidden, layer.recurrent, carried[:rows, :size], False)
        multiply(to_hidden, layer.context, carried[:rows, size:], True)
        multiply(to_hidden.T, states[step, start : start + rows, :size], grads.recurrent, True)
        multiply(to_hidden.T, current[:, size:], grads.context, True)
        for row in range(rows):
            for j in range(np.uint64(len(alpha))):
                total = given[row, offset + j] + carried[row, offset + j]
                drive[row, offset + j], carried[row, offset + j] = (f32(1) - alpha[j]) * total, alpha[j] * total
        _embed(table, slots[step, start : start + rows], mask[start:stop], values)
        multiply(drive.T, values[:rows], grads.inputs, True)
        multiply(drive, layer.inputs, values[:rows], False)
        result, kept = grad_table[step, start:stop], mask[start:stop]
        for row in range(rows):
            for i in range(values.shape[1]):
                result[row, i] = values[row, i] * kept[row, i]
