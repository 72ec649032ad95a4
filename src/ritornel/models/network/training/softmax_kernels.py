"""A softmax's probabilities and the gradient of its log loss; and all of that within each target's class."""

from typing import NamedTuple

import numpy as np

from ritornel.jit.arithmetic import Array, exp, f32, sigmoid
from ritornel.jit.compile import in_place_of, kernel
from ritornel.jit.product import lanes, multiply

_CHUNK = 128  # positions of a class at a time; their features and gradients stay in the cache


@kernel
def normalise(logits: Array, targets: Array, log_probs: Array) -> None:
    """Turn `logits` [positions, outcomes] into probabilities, and fill in the logarithms of the targets'."""
    flat, size = logits.reshape(logits.size), logits.shape[1]
    # Integers have a vectorised maximum where floats that may be NaN do not, and the shift need not be exact.
    for row in range(len(logits)):
        top = np.int32(-(1 << 30))
        for i in range(size):
            top = np.int32(max(top, np.int32(logits[row, i])))
        for i in range(size):
            logits[row, i] -= f32(top)
        log_probs[row] = logits[row, targets[row]]
    for i in range(len(flat)):
        flat[i] = exp(flat[i])
    for row in range(len(logits)):
        total = f32(0)
        for i in range(size):
            total += logits[row, i]
        log_probs[row] -= np.log(total)
        for i in range(size):
            logits[row, i] *= f32(1) / total


@in_place_of(normalise)
def _normalise_arrays(logits: Array, targets: Array, log_probs: Array) -> None:
    logits -= logits.max(1, keepdims=True)
    log_probs[:] = logits[np.arange(len(logits)), targets]
    totals = np.exp(logits, out=logits).sum(1)
    logits /= totals[:, None]
    log_probs -= np.log(totals)


@kernel
def to_errors(chances: Array, targets: Array, weights: Array, grad_bias: Array) -> None:
    """Turn a softmax's `chances` into the gradient of its weighted loss, and add up that of its bias."""
    for row in range(len(chances)):
        chances[row, targets[row]] -= f32(1)
        weight = weights[row]
        for i in range(chances.shape[1]):
            chances[row, i] *= weight
            grad_bias[i] += chances[row, i]


@in_place_of(to_errors)
def _to_errors_arrays(chances: Array, targets: Array, weights: Array, grad_bias: Array) -> None:
    chances[np.arange(len(chances)), targets] -= 1
    chances *= weights[:, None]
    grad_bias += chances.sum(0)


class Members(NamedTuple):
    """The rows of a class softmax, in the order of their classes, and where their gradients go."""

    starts: Array  # of each class, and the end of the last
    weights: Array
    bias: Array
    grad_weights: Array  # a row that is not yet `touched` is overwritten
    grad_bias: Array
    touched: Array
    norms: Array  # of the gradient's rows, squared


class Targets(NamedTuple):
    """Sorted by class, so threads can share the classes out, and a class's weights are fetched from memory once."""

    positions: Array  # rows of the features
    classes: Array
    places: Array  # within the class
    weights: Array  # in the loss
    log_rivals: Array  # the target's votes over its class's probability; they take a share of the credit
    log_probs: Array  # within the class, to be filled in


@kernel
def within_classes(features: Array, members: Members, targets: Targets, grad_features: Array) -> None:
    """Unless `grad_features` is empty, it gets the gradients at the targets' positions, and `members` gets theirs."""
    starts, weights, bias, grad_weights, grad_bias, touched, norms = members
    positions, classes, places, loss_weights, log_rivals, log_probs = targets
    width = features.shape[1]
    largest = 0
    for group in range(len(starts) - 1):
        largest = max(largest, starts[group + 1] - starts[group])
    values = np.empty((_CHUNK, width), np.float32)
    columns = np.zeros((width, _CHUNK + lanes()), np.float32)  # spare ones keep rows out of the same cache sets
    by_member = np.empty(_CHUNK * largest, np.float32)
    by_position = np.empty(_CHUNK * largest, np.float32)
    credits = np.empty(_CHUNK, np.float32)
    last = 0
    while last < len(positions):
        first = last
        while last < min(len(positions), first + _CHUNK) and classes[last] == classes[first]:
            last += 1
        low, high = starts[classes[first]], starts[classes[first] + 1]
        count, size = last - first, high - low
        padded = -(-count // lanes()) * lanes()
        for token in range(count):
            position = np.uint64(positions[first + token])
            for i in range(width):
                values[token, i] = features[position, i]
            for i in range(width):
                columns[i, token] = values[token, i]
        logits = by_member[: size * padded].reshape(size, padded)
        multiply(weights[low:high], columns, logits, False)
        errors = by_position[: count * size].reshape(count, size)
        own_bias = bias[low:high]
        for token in range(count):
            for i in range(size):
                errors[token, i] = logits[i, token] + own_bias[i]
        normalise(errors, places[first:last], log_probs[first:last])
        if not len(grad_features):
            continue

        for token in range(count):
            at = first + token
            credits[token] = loss_weights[at] * sigmoid(log_probs[at] - log_rivals[at])
        to_errors(errors, places[first:last], credits, grad_bias[low:high])
        multiply(errors.T, values[:count], grad_weights[low:high], touched[low])
        for member in range(np.uint64(low), np.uint64(high)):
            norm = f32(0)
            for i in range(width):
                norm += grad_weights[member, i] * grad_weights[member, i]
            touched[member] = True
            norms[member] = norm
        multiply(errors, weights[low:high], values[:count], False)
        for token in range(count):
            position = np.uint64(positions[first + token])
            for i in range(width):
                grad_features[position, i] = values[token, i]
