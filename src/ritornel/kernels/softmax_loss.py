"""The log loss of a class softmax and all its gradients, in one pass over the positions and one over the weights.

A full softmax is one whose classes have a member each. Positions come sorted by their target's class, so threads can
share the classes out, and a class's weights are fetched from memory once.
"""

from typing import NamedTuple

import numpy as np

from ritornel.kernels.arithmetic import Array, exp, f32
from ritornel.kernels.compile import inline, kernel
from ritornel.kernels.product import LANES, multiply

_CHUNK = 192  # positions at a time; their features and gradients stay in the cache


class Weights(NamedTuple):
    """Those of `ClassSoftmax`, or their gradients."""

    classes: Array  # [classes, width]
    class_bias: Array
    members: Array  # [rows, width], in the order of their classes
    member_bias: Array


class Targets(NamedTuple):
    """An entry for each position that counts."""

    positions: Array  # rows of the features
    classes: Array
    places: Array  # within the class
    weights: Array  # in the loss


@kernel
def _errors(logits: Array, targets: Array, weights: Array, grad_bias: Array) -> float:
    """The weighted loss of `logits` [positions, outcomes], which become its gradient."""
    flat, count, size, loss = logits.ravel(), len(logits), logits.shape[1], 0.0
    own = np.empty(count, np.float32)
    # Integers have a vectorised maximum where floats that may be NaN do not, and the shift need not be exact.
    for row in range(count):
        top = np.int32(-(1 << 30))
        for i in range(size):
            top = np.int32(max(top, np.int32(logits[row, i])))
        for i in range(size):
            logits[row, i] -= f32(top)
        own[row] = logits[row, targets[row]]
    for i in range(len(flat)):
        flat[i] = exp(flat[i])
    for row in range(count):
        total = f32(0)
        for i in range(size):
            total += logits[row, i]
        loss += weights[row] * (np.log(total) - own[row])
        logits[row, targets[row]] -= total
        scale = weights[row] / total
        for i in range(size):
            logits[row, i] *= scale
            grad_bias[i] += logits[row, i]
    return loss


@inline
def _shaped(buffer: Array, rows: int, columns: int) -> Array:
    return buffer[: rows * columns].reshape(rows, columns)


@kernel
def loss(
    features: Array,
    mask: Array,
    weights: Weights,
    class_columns: Array,
    member_starts: Array,
    largest: int,
    targets: Targets,
    learning: bool,
    grad_features: Array,
    grads: Weights,
    touched: Array,
    norms: Array,
) -> float:
    """`features` [time * rows, width] are multiplied by the dropout `mask` [rows, width] as they are read.

    `class_columns` is the transpose of the classes' weights, and `largest` the most members in a class. Gradients
    are added to `grads`, but members that are not yet `touched` are overwritten; `norms` gets their squared norms.
    """
    width, class_count, total = features.shape[1], len(weights.classes), 0.0
    widest = max(class_count, largest)
    chunk = max(LANES, min(_CHUNK, (1 << 16) // widest))
    values, slopes = np.empty((chunk, width), np.float32), np.empty((chunk, width), np.float32)
    columns = np.zeros((width, chunk + LANES), np.float32)
    buffer, by_member = np.empty(chunk * widest, np.float32), np.empty((chunk + LANES) * widest, np.float32)
    class_bias, grad_members = weights.class_bias, grads.members
    for begin in range(0, len(targets.positions), chunk):
        part = slice(begin, begin + chunk)
        positions, classes, places, scales = targets[0][part], targets[1][part], targets[2][part], targets[3][part]
        count = len(positions)
        errors = _shaped(buffer, count, class_count)
        for token in range(count):
            position, row = np.uint64(positions[token]), np.uint64(positions[token] % len(mask))
            for i in range(width):
                values[token, i] = features[position, i] * mask[row, i]
            for i in range(class_count):
                errors[token, i] = class_bias[i]
        multiply(values[:count], class_columns, errors, True)
        total += _errors(errors, classes, scales, grads.class_bias)
        if learning:
            multiply(errors, weights.classes, slopes[:count], False)
            multiply(errors.T, values[:count], grads.classes, True)

        last = 0
        while last < count:
            first, group = last, classes[last]
            while last < count and classes[last] == group:
                last += 1
            low, high, tokens = member_starts[group], member_starts[group + 1], last - first
            if high - low == 1:
                continue
            members, bias, padded = (
                weights.members[low:high],
                weights.member_bias[low:high],
                -(-tokens // LANES) * LANES,
            )
            errors, logits = _shaped(buffer, tokens, len(bias)), _shaped(by_member, len(bias), padded)
            own = values[first:last]
            for token in range(tokens):
                for i in range(width):
                    columns[i, token] = own[token, i]
            multiply(members, columns[:, :padded], logits, False)
            for token in range(tokens):
                for i in range(len(bias)):
                    errors[token, i] = logits[i, token] + bias[i]
            total += _errors(errors, places[first:last], scales[first:last], grads.member_bias[low:high])
            if learning:
                multiply(errors, members, slopes[first:last], True)
                multiply(errors.T, own, grad_members[low:high], touched[low])
                for member in range(np.uint64(low), np.uint64(high)):
                    norm = f32(0)
                    for i in range(width):
                        norm += grad_members[member, i] * grad_members[member, i]
                    touched[member], norms[member] = True, norm

        for token in range(count * learning):
            position, row = np.uint64(positions[token]), np.uint64(positions[token] % len(mask))
            for i in range(width):
                grad_features[position, i] = slopes[token, i] * mask[row, i]
    return total
