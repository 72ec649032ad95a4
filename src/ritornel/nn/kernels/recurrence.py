"""The time loops of the Elman, SCRN and GRU cores. Arrays are [time, batch, units], float32 and contiguous."""

import numpy as np

from ritornel.jit.arithmetic import Array, f32, sigmoid, tanh
from ritornel.jit.compile import kernel

ACTIVATIONS = ("sigmoid", "tanh", "relu")


@kernel
def elman_forward(drive: Array, transposed: Array, initial: Array, activation: int, outputs: Array) -> None:
    previous = initial
    for step in range(len(drive)):
        np.dot(previous, transposed, outputs[step])
        units, driven = outputs[step].ravel(), drive[step].ravel()
        for i in range(units.size):
            total = units[i] + driven[i]
            units[i] = sigmoid(total) if activation == 0 else tanh(total) if activation == 1 else max(total, f32(0))
        previous = outputs[step]


@kernel
def elman_backward(
    grad_outputs: Array, outputs: Array, weight: Array, activation: int, grad_drive: Array, grad_initial: Array
) -> None:
    """`grad_initial` arrives as zeros, and carries the gradient from step to step."""
    carried = grad_initial.ravel()
    for step in range(len(outputs) - 1, -1, -1):
        units, given, result = outputs[step].ravel(), grad_outputs[step].ravel(), grad_drive[step].ravel()
        for i in range(units.size):
            total, unit = given[i] + carried[i], units[i]
            slope = unit * (f32(1) - unit) if activation == 0 else f32(1) - unit * unit
            result[i] = total * slope if activation < 2 else total if unit > 0 else f32(0)
        np.dot(grad_drive[step], weight, grad_initial)


@kernel
def slow_forward(drive: Array, alpha: Array, initial: Array, outputs: Array) -> None:
    previous = initial
    for step in range(len(drive)):
        for row in range(drive.shape[1]):
            for i in range(len(alpha)):
                outputs[step, row, i] = (f32(1) - alpha[i]) * drive[step, row, i] + alpha[i] * previous[row, i]
        previous = outputs[step]


@kernel
def slow_backward(
    grad_outputs: Array,
    drive: Array,
    outputs: Array,
    alpha: Array,
    initial: Array,
    grad_drive: Array,
    grad_alpha: Array,
    grad_initial: Array,
) -> None:
    """`grad_alpha` and `grad_initial` arrive as zeros."""
    for step in range(len(drive) - 1, -1, -1):
        previous = outputs[step - 1] if step else initial
        for row in range(drive.shape[1]):
            for i in range(len(alpha)):
                total = grad_outputs[step, row, i] + grad_initial[row, i]
                grad_drive[step, row, i] = (f32(1) - alpha[i]) * total
                grad_alpha[i] += (previous[row, i] - drive[step, row, i]) * total
                grad_initial[row, i] = alpha[i] * total


@kernel
def gru_forward(
    drive: Array, transposed: Array, initial: Array, gates: Array, recurrent: Array, outputs: Array
) -> None:
    """`drive`, `gates` and `recurrent` are three times as wide as the state: reset, update, candidate."""
    size = initial.shape[1]
    previous = initial
    for step in range(len(drive)):
        np.dot(previous, transposed, recurrent[step])
        for row in range(len(initial)):
            driven, fed, gate = drive[step, row], recurrent[step, row], gates[step, row]
            for i in range(2 * size):
                gate[i] = sigmoid(driven[i] + fed[i])
            update, candidate, driven, fed = gate[size:], gate[2 * size :], driven[2 * size :], fed[2 * size :]
            for i in range(size):
                candidate[i] = tanh(driven[i] + gate[i] * fed[i])
            for i in range(size):
                outputs[step, row, i] = candidate[i] + update[i] * (previous[row, i] - candidate[i])
        previous = outputs[step]


@kernel
def gru_backward(
    grad_outputs: Array,
    outputs: Array,
    gates: Array,
    recurrent: Array,
    weight: Array,
    initial: Array,
    grad_drive: Array,
    grad_recurrent: Array,
    grad_initial: Array,
) -> None:
    """`grad_initial` arrives as zeros, and carries the gradient from step to step."""
    rows, size = initial.shape
    through_weight = np.empty((rows, size), np.float32)
    for step in range(len(outputs) - 1, -1, -1):
        previous = outputs[step - 1] if step else initial
        for row in range(rows):
            reset, update, candidate = gates[step, row], gates[step, row, size:], gates[step, row, 2 * size :]
            fed, carried, driven = recurrent[step, row, 2 * size :], grad_initial[row], grad_drive[step, row]
            to_update, to_candidate, to_fed = driven[size:], driven[2 * size :], grad_recurrent[step, row, 2 * size :]
            for i in range(size):
                carried[i] += grad_outputs[step, row, i]
            for i in range(size):
                to_candidate[i] = carried[i] * (f32(1) - update[i]) * (f32(1) - candidate[i] * candidate[i])
            for i in range(size):
                to_update[i] = carried[i] * (previous[row, i] - candidate[i]) * update[i] * (f32(1) - update[i])
            for i in range(size):
                driven[i] = to_candidate[i] * fed[i] * reset[i] * (f32(1) - reset[i])
            for i in range(size):
                to_fed[i] = to_candidate[i] * reset[i]
                carried[i] *= update[i]
            for i in range(2 * size):
                grad_recurrent[step, row, i] = driven[i]
        np.dot(grad_recurrent[step], weight, through_weight)
        for row in range(rows):
            for i in range(size):
                grad_initial[row, i] += through_weight[row, i]
