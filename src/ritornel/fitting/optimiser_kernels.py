"""Optimisers' steps on the rows that a batch touched. Tables are [rows, width], float32 and contiguous."""

import numpy as np

from ritornel.jit.arithmetic import Array, f32
from ritornel.jit.compile import kernel


@kernel
def add_rows(total: Array, touched: Array, norms: Array, rows: Array, values: Array, start: int, stop: int) -> None:
    """Add `values` to those of `rows` that lie in [start, stop), and keep their squared `norms`.

    An untouched row of `total` holds leftovers.
    """
    for index in range(len(rows)):
        row = rows[index]
        if start <= row < stop:
            source, target, used, norm = values[index], total[row], touched[row], f32(0)
            for i in range(len(source)):
                target[i] = target[i] + source[i] if used else source[i]
                norm += target[i] * target[i]
            touched[row], norms[row] = True, norm


@kernel
def update(
    weights: Array, means: Array, squares: Array, total: Array, touched: Array, start: int, stop: int, factors: Array
) -> None:
    scale, limit, keep, step, beta1, beta2, epsilon = factors
    for row in range(start, stop):
        if touched[row]:
            weight, mean, square, values = weights[row], means[row], squares[row], total[row]
            for i in range(len(values)):
                # The speck keeps the moments of an idle weight from decaying into denormal numbers, which are slow.
                grad = min(max(values[i] * scale, -limit), limit) + f32(1e-17)
                mean[i] = beta1 * mean[i] + (f32(1) - beta1) * grad
                square[i] = beta2 * square[i] + (f32(1) - beta2) * grad * grad
                weight[i] = keep * weight[i] - step * mean[i] / (np.sqrt(square[i]) + epsilon)


@kernel
def adapt(weights: Array, squares: Array, rows: Array, values: Array, steps: int, rate: float, damping: float) -> None:
    """The step of `fitting.adapt`. `squares` sums each row's mean squares. A row named twice takes two steps."""
    for index, row in enumerate(rows):
        total = f32(0)
        for i in range(values.shape[1]):
            total += values[index, i] * values[index, i]
        squares[row] += total / values.shape[1]
    for index, row in enumerate(rows):
        weight, grad, step = weights[row], values[index], f32(rate / (np.sqrt(squares[row] / steps) + damping))
        for i in range(len(grad)):
            weight[i] -= step * grad[i]


@kernel
def pull(weights: Array, towards: Array, share: float) -> None:
    for i in range(len(weights)):
        weights[i] += f32(share) * (towards[i] - weights[i])
