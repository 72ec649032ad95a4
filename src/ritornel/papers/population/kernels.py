"""Whole fits of many small window networks: forward, backward and Adam, with no return to Python in between.

The reference is `WindowNetwork` under `torch.optim.Adam`. All examples are one batch, which is the arrays' last axis,
so that every product is one BLAS call and every other step is one flat loop. Each layer's input ends in a row of ones,
which makes its bias an ordinary column of weights.
"""

from typing import NamedTuple

import numba
import numpy as np

from ritornel.jit.arithmetic import Array, exp, f32, sigmoid, tanh
from ritornel.jit.compile import kernel

RELU, GRU, LSTM = 0, 1, 2

# Python never calls the parts, and leaving out their wrappers shortens compilation.
_part = numba.njit(
    fastmath={"reassoc", "contract", "arcp", "nsz"}, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True
)


class Wiring(NamedTuple):
    cell: int
    layers: int
    hidden: int
    steps: int
    """1 where the whole window is one input, as in a feed-forward network."""
    late_fusion: bool
    floor: float
    matrices: Array
    """(start, rows, columns) in the flat weights: input and recurrent for each layer, output, then RBP3's three."""


class Members(NamedTuple):
    weights: Array  # [members, size]
    rates: Array
    dropouts: Array


class Examples(NamedTuple):
    windows: Array  # [context, batch]
    targets: Array  # [batch]; empty to predict
    share: Array  # [batch]: each example's weight in the loss; 0 for padding


class Workspace(NamedTuple):
    gradients: Array  # [size]
    moments: Array  # [2, size]: Adam's, of the member in hand
    inputs: Array  # [layers + 1, steps, widest, batch]: arrives with the symbols, comparison units and ones
    input_gradients: Array  # [steps, widest, batch]
    gates: Array  # [layers, steps, gates * hidden, batch]
    recurrent: Array  # the same shape: the previous state's share of the gates
    states: Array  # [layers, steps + 1, hidden, batch]; step 0 stays zero
    cells: Array  # the same shape
    gate_gradients: Array  # [2, gates * hidden, batch]: through the input, and through the previous state
    carried: Array  # [3, hidden, batch]: gradients of the state, of the cell, and of the state past the gates
    outputs: Array  # [4, classes, batch]: softmax, offsets, final probabilities, gradient of the logits
    estimator_input: Array  # [pairs + 1, batch]: the comparison units and ones
    estimator_hidden: Array  # [2, hidden + 1, batch]: values and gradients
    repeats: Array  # [2, context, batch]: the estimate; the true values, then the gradient
    scratch: Array  # [2, enough for any matrix or input]


@_part
def _matrix(flat: Array, matrices: Array, index: int) -> Array:
    start, rows, columns = matrices[index, 0], matrices[index, 1], matrices[index, 2]
    return flat[start : start + rows * columns].reshape(rows, columns)


@_part
def _product(left: Array, right: Array, out: Array) -> None:
    np.dot(left, right, out)


@_part
def _pull_back(weight: Array, gradient: Array, out: Array) -> None:
    np.dot(weight.T, gradient, out)


@_part
def _add_outer(total: Array, gradient: Array, inputs: Array, scratch: Array) -> None:
    """total += gradient @ inputs.T. OpenBLAS has no small-matrix path for that form, so transpose first."""
    width, batch = inputs.shape
    transposed = scratch[0, : inputs.size].reshape(batch, width)
    for b in range(batch):
        for i in range(width):
            transposed[b, i] = inputs[i, b]
    flat, product = total.ravel(), scratch[1, : total.size]
    _product(gradient, transposed, product.reshape(total.shape))
    for i in range(flat.size):
        flat[i] += product[i]


@_part
def _clear(block: Array) -> None:
    flat = block.ravel()
    for i in range(flat.size):
        flat[i] = 0


@_part
def _cell_forward(cell: int, gates: Array, recurrent: Array, states: Array, cells: Array, t: int) -> None:
    """Turn `gates` into their activations, in PyTorch's order, and write step t + 1 of the state."""
    old, new, old_cell, new_cell = states[t].ravel(), states[t + 1].ravel(), cells[t].ravel(), cells[t + 1].ravel()
    n = new.size
    a, r = gates.ravel(), recurrent.ravel()
    a1, a2, a3, r2 = a[n:], a[2 * n :], a[3 * n :], r[2 * n :]
    if cell == RELU:
        for i in range(n):
            new[i] = max(a[i] + r[i], f32(0))
    elif cell == GRU:
        for i in range(2 * n):
            a[i] = sigmoid(a[i] + r[i])
        for i in range(n):
            a2[i] = tanh(a2[i] + a[i] * r2[i])
        for i in range(n):
            new[i] = a2[i] + a1[i] * (old[i] - a2[i])
    else:
        for i in range(2 * n):
            a[i] = sigmoid(a[i] + r[i])
        r3 = r[3 * n :]
        for i in range(n):
            a2[i] = tanh(a2[i] + r2[i])
        for i in range(n):
            a3[i] = sigmoid(a3[i] + r3[i])
        for i in range(n):
            new_cell[i] = a1[i] * old_cell[i] + a[i] * a2[i]
        for i in range(n):
            new[i] = a3[i] * tanh(new_cell[i])


@_part
def _cell_backward(cell: int, space: Workspace, layer: int, t: int) -> None:
    """From the gradients of step t's state to those of its gates."""
    a, new = space.gates[layer, t].ravel(), space.states[layer, t + 1].ravel()
    d, dh = space.gate_gradients[0].ravel(), space.carried[0].ravel()
    n, one = new.size, f32(1)
    a1, a2, a3, d1, d2, d3 = a[n:], a[2 * n :], a[3 * n :], d[n:], d[2 * n :], d[3 * n :]
    if cell == RELU:
        for i in range(n):
            d[i] = dh[i] * f32(new[i] > 0)
    elif cell == GRU:
        old, r2 = space.states[layer, t].ravel(), space.recurrent[layer, t].ravel()[2 * n :]
        through_state, past = space.gate_gradients[1].ravel(), space.carried[2].ravel()
        for i in range(n):
            d2[i] = dh[i] * (one - a1[i]) * (one - a2[i] * a2[i])
        for i in range(n):
            d1[i] = dh[i] * (old[i] - a2[i]) * a1[i] * (one - a1[i])
            past[i] = dh[i] * a1[i]
        candidate = through_state[2 * n :]
        for i in range(n):
            candidate[i] = d2[i] * a[i]
            d[i] = candidate[i] * r2[i] * (one - a[i])
        for i in range(2 * n):
            through_state[i] = d[i]
    else:
        old_cell, new_cell = space.cells[layer, t].ravel(), space.cells[layer, t + 1].ravel()
        dc = space.carried[1].ravel()
        for i in range(n):
            squashed = tanh(new_cell[i])
            dc[i] += dh[i] * a3[i] * (one - squashed * squashed)
            d3[i] = dh[i] * new[i] * (one - a3[i])
        for i in range(n):
            d[i] = dc[i] * a2[i] * a[i] * (one - a[i])
            d2[i] = dc[i] * a[i] * (one - a2[i] * a2[i])
        for i in range(n):
            dc[i] *= a1[i]
            d1[i] = dc[i] * old_cell[i] * (one - a1[i])


@_part
def _forward(wiring: Wiring, space: Workspace, weights: Array, noise: Array, dropout: float) -> None:
    """Up to the softmax. A unit is dropped where its 16 bits of `noise` [layers, steps, units] fall under the rate."""
    threshold, scale = np.uint16(dropout * 65536), f32(1 / (1 - dropout))
    for layer in range(wiring.layers):
        weight = _matrix(weights, wiring.matrices, 2 * layer)
        for t in range(wiring.steps):
            gates, recurrent = space.gates[layer, t], space.recurrent[layer, t]
            _product(weight, space.inputs[layer, t, : weight.shape[1]], gates)
            if t > 0:
                _product(_matrix(weights, wiring.matrices, 2 * layer + 1), space.states[layer, t], recurrent)
            _cell_forward(wiring.cell, gates, recurrent, space.states[layer], space.cells[layer], t)
            state, above, bits = space.states[layer, t + 1].ravel(), space.inputs[layer + 1, t].ravel(), noise[layer, t]
            for i in range(state.size):
                above[i] = state[i] * scale * f32(bits[i] >= threshold)
    weight, p = _matrix(weights, wiring.matrices, 2 * wiring.layers), space.outputs[0]
    _product(weight, space.inputs[wiring.layers, wiring.steps - 1, : weight.shape[1]], p)
    classes, batch = p.shape
    peak, total = space.outputs[3, 0], space.outputs[3, 1]
    for b in range(batch):
        peak[b], total[b] = -np.inf, 0
    for c in range(classes):
        for b in range(batch):
            peak[b] = max(peak[b], p[c, b])
    for c in range(classes):
        for b in range(batch):
            p[c, b] = exp(p[c, b] - peak[b])
            total[b] += p[c, b]
    for c in range(classes):
        for b in range(batch):
            p[c, b] /= total[b]


@_part
def _estimate_repeats(wiring: Wiring, space: Workspace, weights: Array) -> None:
    first = 2 * wiring.layers + 1
    hidden = space.estimator_hidden[0, : wiring.hidden]
    _product(_matrix(weights, wiring.matrices, first), space.estimator_input, hidden)
    flat, estimate = hidden.ravel(), space.repeats[0].ravel()
    for i in range(flat.size):
        flat[i] = max(flat[i], f32(0))
    _product(_matrix(weights, wiring.matrices, first + 1), space.estimator_hidden[0], space.repeats[0])
    for i in range(estimate.size):
        estimate[i] = tanh(estimate[i])


@_part
def _mix(wiring: Wiring, space: Workspace, weights: Array, window: Array, repeats: Array) -> None:
    """RBP3's clipped mixture, not yet renormalised."""
    context, batch = window.shape
    _clear(space.outputs[1])
    for b in range(batch):
        mean = f32(0)
        for i in range(context):
            mean += repeats[i, b]
        for i in range(context):
            space.outputs[1, window[i, b], b] += repeats[i, b] - mean / f32(context)
    p, offsets, mixed = space.outputs[0].ravel(), space.outputs[1].ravel(), space.outputs[2].ravel()
    for_network, for_offsets, floor = weights[-2], weights[-1], f32(wiring.floor)
    for i in range(p.size):
        mixed[i] = min(max(for_network * p[i] + for_offsets * offsets[i], f32(0)), f32(1)) + floor


@_part
def _late_fusion_backward(
    wiring: Wiring, space: Workspace, weights: Array, gradients: Array, targets: Array, share: Array
) -> None:
    """The gradients of the logits, the mixture weights and the estimator, whose loss is the mean squared error."""
    estimate, truth = space.repeats[0], space.repeats[1]
    context, batch = truth.shape
    p, offsets, mixed, d = space.outputs[0], space.outputs[1], space.outputs[2], space.outputs[3]
    for b in range(batch):
        total = inner = for_offsets = f32(0)
        for c in range(len(p)):
            total += mixed[c, b]
        for c in range(len(p)):
            slope = f32(1) / total - (f32(1) / mixed[c, b] if c == targets[b] else f32(0))
            unclipped = weights[-2] * p[c, b] + weights[-1] * offsets[c, b]
            d[c, b] = slope * share[b] if 0 <= unclipped <= 1 else f32(0)
            inner += d[c, b] * p[c, b]
            for_offsets += d[c, b] * offsets[c, b]
        gradients[-2] += inner
        gradients[-1] += for_offsets
        for c in range(len(p)):
            d[c, b] = weights[-2] * p[c, b] * (d[c, b] - inner)
        for i in range(context):
            value = estimate[i, b]
            truth[i, b] = f32(2 / context) * share[b] * (value - truth[i, b]) * (f32(1) - value * value)
    first, hidden, d_hidden = 2 * wiring.layers + 1, space.estimator_hidden[0], space.estimator_hidden[1]
    _add_outer(_matrix(gradients, wiring.matrices, first + 1), truth, hidden, space.scratch)
    _pull_back(_matrix(weights, wiring.matrices, first + 1), truth, d_hidden)
    flat, d_flat = hidden.ravel(), d_hidden.ravel()
    for i in range(flat.size):
        d_flat[i] *= f32(flat[i] > 0)
    total_gradient = _matrix(gradients, wiring.matrices, first)
    _add_outer(total_gradient, d_hidden[: wiring.hidden], space.estimator_input, space.scratch)


@_part
def _backward(wiring: Wiring, space: Workspace, weights: Array, gradients: Array, dropout: float) -> None:
    """From the gradient of the logits to those of the layers' weights."""
    matrices, top, last, scale = wiring.matrices, wiring.layers, wiring.steps - 1, f32(1 / (1 - dropout))
    weight = _matrix(weights, matrices, 2 * top)
    width = weight.shape[1]
    _add_outer(_matrix(gradients, matrices, 2 * top), space.outputs[3], space.inputs[top, last, :width], space.scratch)
    _pull_back(weight, space.outputs[3], space.input_gradients[last, :width])
    dh, past = space.carried[0].ravel(), space.carried[2].ravel()
    through_input = space.gate_gradients[0]
    through_state = space.gate_gradients[1 if wiring.cell == GRU else 0]
    for layer in range(top - 1, -1, -1):
        weight, total = _matrix(weights, matrices, 2 * layer), _matrix(gradients, matrices, 2 * layer)
        width = weight.shape[1]
        for part in range(3):
            _clear(space.carried[part])
        for t in range(last, -1, -1):
            above, d_above = space.inputs[layer + 1, t].ravel(), space.input_gradients[t].ravel()
            reach = scale if layer < top - 1 or t == last else f32(0)  # the output layer reads the last step only
            for i in range(dh.size):
                dh[i] += past[i] + d_above[i] * reach * f32(above[i] != 0)  # dropped units are zero
            _cell_backward(wiring.cell, space, layer, t)
            _add_outer(total, through_input, space.inputs[layer, t, :width], space.scratch)
            if layer > 0:
                _pull_back(weight, through_input, space.input_gradients[t, :width])
            if t > 0:
                recurrent_total = _matrix(gradients, matrices, 2 * layer + 1)
                _add_outer(recurrent_total, through_state, space.states[layer, t], space.scratch)
                _pull_back(_matrix(weights, matrices, 2 * layer + 1), through_state, space.carried[0])


@_part
def _adam(weights: Array, gradients: Array, mean: Array, square: Array, rate: float, update: int) -> None:
    """PyTorch's Adam with its default constants; clears the gradients."""
    step, correction = f32(rate / (1 - 0.9**update)), f32(1 / (1 - 0.999**update))
    for i in range(weights.size):
        g = gradients[i]
        mean[i] += f32(0.1) * (g - mean[i])
        square[i] += f32(0.001) * (g * g - square[i])
        weights[i] -= step * mean[i] / (np.sqrt(square[i] * correction) + f32(1e-8))
        gradients[i] = 0


@kernel
def run(wiring: Wiring, space: Workspace, members: Members, examples: Examples, noise: Array, out: Array) -> None:
    """Give each member one update for each entry of `noise`.

    With no targets, write its unnormalised probabilities into `out` [members, classes * batch] instead.
    Both uses are one kernel because each caller of the forward pass compiles it anew.
    """
    (window, targets, share), p, d, gradients = examples, space.outputs[0], space.outputs[3], space.gradients
    for member in range(len(members.weights)):
        weights, dropout = members.weights[member], members.dropouts[member]
        _clear(space.moments)
        for update in range(len(noise)):
            _forward(wiring, space, weights, noise[update], dropout)
            if wiring.late_fusion:
                _estimate_repeats(wiring, space, weights)
                for i in range(len(window)):
                    for b in range(len(targets)):
                        space.repeats[1, i, b] = 1 if window[i, b] == targets[b] else -1
                _mix(wiring, space, weights, window, space.repeats[1 if len(targets) else 0])
            if not len(targets):
                result = space.outputs[2 if wiring.late_fusion else 0].ravel()
                for i in range(result.size):
                    out[member, i] = result[i]
                continue
            if wiring.late_fusion:
                _late_fusion_backward(wiring, space, weights, gradients, targets, share)
            else:
                for c in range(len(p)):
                    for b in range(len(share)):
                        d[c, b] = (p[c, b] - f32(targets[b] == c)) * share[b]
            _backward(wiring, space, weights, gradients, dropout)
            _adam(weights, gradients, space.moments[0], space.moments[1], members.rates[member], update + 1)
