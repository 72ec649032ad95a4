"""Scoring with the usual networks, whose PyTorch module is the reference. Matrices are as PyTorch has them."""

from typing import Any, NamedTuple

import numpy as np

from ritornel.jit.arithmetic import Array, exp, f32, sigmoid, tanh
from ritornel.jit.compile import kernel
from ritornel.jit.product import multiply
from ritornel.nn.kernels.repeat import LIMIT, UNLIKELY

GRU, LSTM = 3, 4  # the kinds below these are the activations of an Elman or SCRN layer


@kernel
def _add_product(matrix: Array, vector: Array, result: Array) -> None:
    """Four rows at a time, so that each of the vector's numbers is loaded once for them all."""
    whole = len(matrix) // 4 * 4
    for block in range(len(matrix) // 4):
        a = b = c = d = f32(0)
        for i in range(len(vector)):
            a += matrix[4 * block, i] * vector[i]
            b += matrix[4 * block + 1, i] * vector[i]
            c += matrix[4 * block + 2, i] * vector[i]
            d += matrix[4 * block + 3, i] * vector[i]
        for row, total in enumerate((a, b, c, d)):
            result[4 * block + row] += total
    for row in range(whole, len(matrix)):
        a = f32(0)
        for i in range(len(vector)):
            a += matrix[row, i] * vector[i]
        result[row] += a


@kernel
def _log_softmax(matrix: Array, bias: Array, features: Array) -> Array:
    logits = bias.copy()
    _add_product(matrix, features, logits)
    top, total = f32(-np.inf), f32(0)
    for i in range(len(logits)):
        top = max(top, logits[i])
    for i in range(len(logits)):
        total += exp(logits[i] - top)
    shift = top + np.log(total)
    for i in range(len(logits)):
        logits[i] -= shift
    return logits


class Layer(NamedTuple):
    """A recurrent layer. Its state is h, followed by an LSTM's cells or an SCRN's context units."""

    kind: int
    inputs: Array  # an SCRN's A above its B
    bias: Array
    recurrent: Array
    context: Array  # an SCRN's P
    alpha: Array


@kernel
def _cell(layer: Layer, drive: Array, fed: Array, before: Array, after: Array) -> None:
    """`drive` comes from the input and the bias, and is overwritten; `fed` comes from h."""
    size, kind = layer.recurrent.shape[1], layer.kind
    rest, new_rest = before[size:], after[size:]
    if kind == GRU:
        update, candidate, fed_update, fed_candidate = drive[size:], drive[2 * size :], fed[size:], fed[2 * size :]
        for i in range(size):
            new = tanh(candidate[i] + sigmoid(drive[i] + fed[i]) * fed_candidate[i])
            after[i] = new + sigmoid(update[i] + fed_update[i]) * (before[i] - new)
        return
    for i in range(len(fed)):
        drive[i] += fed[i]
    if kind == LSTM:
        forget, candidate, output = drive[size:], drive[2 * size :], drive[3 * size :]
        for i in range(size):
            new_rest[i] = sigmoid(forget[i]) * rest[i] + sigmoid(drive[i]) * tanh(candidate[i])
        for i in range(size):
            after[i] = sigmoid(output[i]) * tanh(new_rest[i])
        return
    context = drive[size:]
    for i in range(len(layer.alpha)):
        new_rest[i] = context[i] + layer.alpha[i] * (rest[i] - context[i])
    _add_product(layer.context, new_rest, drive)
    for i in range(size):
        after[i] = sigmoid(drive[i]) if kind == 0 else tanh(drive[i]) if kind == 1 else max(drive[i], f32(0))


@kernel
def core(values: Array, gain: float, before: Array, after: Array, *parts: Any) -> None:
    """One step of one sequence. The layer comes in `parts`, which are quicker to pass than a tuple."""
    layer = Layer(*parts)
    scaled, drive, fed = values.copy(), layer.bias.copy(), np.zeros(len(layer.recurrent), np.float32)
    for i in range(len(scaled)):
        scaled[i] *= f32(gain)
    _add_product(layer.inputs, scaled, drive)
    _add_product(layer.recurrent, before[: layer.recurrent.shape[1]], fed)
    _cell(layer, drive, fed, before, after)


@kernel
def batch(layer: Layer, transposed: Array, drive: Array, initial: Array, states: Array) -> None:
    """Fill `states` [rows, time, units] from the `drive` [rows, time, gates]. `transposed` is the recurrent matrix."""
    size, fed = len(transposed), np.empty((len(drive), len(layer.recurrent)), np.float32)
    before = initial.copy()
    for step in range(drive.shape[1]):
        if len(fed) == 1:  # a tile would do the work of several rows
            fed[:] = 0
            _add_product(layer.recurrent, before[0, :size], fed[0])
        else:
            multiply(before[:, :size], transposed, fed, False)
        for row in range(len(drive)):
            _cell(layer, drive[row, step], fed[row], before[row], states[row, step])
            for i in range(before.shape[1]):
                before[row, i] = states[row, step, i]


@kernel
def softmax(
    features: Array, class_weight: Array, class_bias: Array, members: Array, member_bias: Array, group: int, place: int
) -> tuple[float, Array]:
    """The log probability of the member at `place` in the class `group`, and that of every class."""
    of_classes = _log_softmax(class_weight, class_bias, features)
    within = _log_softmax(members, member_bias, features)[place] if len(members) > 1 else f32(0)
    return of_classes[group] + within, of_classes


@kernel
def add_within(
    features: Array, weight: Array, bias: Array, starts: Array, groups: Array, places: Array, log_probs: Array
) -> None:
    """Add to `log_probs` that of the member at each of `places` within its class in `groups`; all three are [n, k].

    It goes by class, so that each weight is fetched once, and a position's candidates in one class share the work.
    """
    cells, own, latest = groups.ravel(), bias[:0], (-1, -1)
    for cell in np.argsort(cells, kind="mergesort"):
        (position, column), group = divmod(cell, groups.shape[1]), cells[cell]
        if starts[group + 1] - starts[group] > 1:
            if latest != (position, group):
                members, latest = slice(starts[group], starts[group + 1]), (position, group)
                own = _log_softmax(weight[members], bias[members], features[position])
            log_probs[position, column] += own[places[position, column]]


@kernel
def remember(
    before: Array, symbol: int, span_of_lag: Array, clues: Array, row: Array, history: Array, lengths: Array
) -> Array:
    """Fill `history`, which is `before` moved on to `symbol`, and the match `lengths`. Returns `row` plus its clues."""
    reach, longest, spans = len(lengths), len(before) - len(lengths), span_of_lag[-1] + 2
    for i in range(len(before) - 1):
        history[i] = before[i + 1]
    history[-1] = symbol
    best = distance = 0
    for lag in range(reach, 0, -1):
        length = 0
        while length < longest and 0 <= history[-1 - length] == before[-lag - length]:
            length += 1
        lengths[reach - lag] = length
        if length:
            best, distance = max(best, length), lag
    position = 0
    while position < reach and history[-1 - position] != 0:
        position += 1
    values = row.copy()
    for clue in (span_of_lag[distance] + 1, spans + span_of_lag[position] + 1, 2 * spans + best):
        for i in range(len(values)):
            values[i] += clues[clue, i]
    return values


@kernel
def votes(
    features: Array,
    of_classes: Array,
    history: Array,
    lengths: Array,
    candidate: int,
    oldest: int,
    classes: Array,
    span_of_lag: Array,
    weight: Array,
    bias: Array,
    kind_scale: float,
    kind_bias: Array,
) -> tuple[float, float]:
    """The repeat head's votes for `candidate`, and all its votes."""
    scores, by_kind, known = bias.copy(), of_classes.copy(), len(classes) - 1
    _add_product(weight, features, scores)
    for i in range(len(scores)):
        scores[i] = exp(min(max(scores[i], f32(-LIMIT)), f32(LIMIT)))
    for i in range(len(by_kind)):
        exponent = kind_bias[i] + f32(kind_scale) * max(by_kind[i], f32(UNLIKELY))
        by_kind[i] = exp(min(max(exponent, f32(-LIMIT)), f32(LIMIT)))
    by_length, hit, total = scores[span_of_lag[-1] + 1 :], 0.0, 0.0
    for lag in range(1, len(lengths) + 1):
        symbol = history[-lag]
        if symbol >= oldest or 0 < symbol < known:
            vote = scores[span_of_lag[lag]] * by_length[lengths[-lag]] * by_kind[classes[min(symbol, known)]]
            hit, total = hit + vote * (symbol == candidate), total + vote
    return hit, total
