"""The log loss of a class softmax with the repeat head's votes, and all its gradients, in one pass over the positions.

A full softmax is one whose classes have a member each. Positions come sorted by their target's class, so threads can
share the classes out, and a class's weights are fetched from memory once.
"""

from typing import NamedTuple

import numpy as np

from ritornel.jit.arithmetic import Array, exp, f32
from ritornel.jit.compile import inline, kernel
from ritornel.jit.product import LANES, multiply, multiply_packed
from ritornel.nn.kernels import repeat
from ritornel.nn.kernels.repeat import LIMIT, UNLIKELY, Ballot

_CHUNK = 192  # positions at a time; their features and gradients stay in the cache


class Weights(NamedTuple):
    """Those of `ClassSoftmax` and `RepeatHead`, or their gradients."""

    upper: Array  # [classes + scores, width]: the classes' weights above the repeat head's
    upper_bias: Array
    members: Array  # [rows, width], in the order of their classes
    member_bias: Array
    kinds: Array  # the repeat head's bias for each class, and then its g


class Targets(NamedTuple):
    """An entry for each position that counts."""

    positions: Array  # rows of the features
    classes: Array
    places: Array  # within the class
    ids: Array
    weights: Array  # in the loss. They leave multiplied by the softmax's share in the target's probability
    log_probs: Array  # they arrive as the target's share of its row


@kernel
def _normalise(logits: Array, targets: Array, log_probs: Array) -> None:
    """Turn `logits` [positions, outcomes] into probabilities, and add the targets' logarithms to `log_probs`."""
    flat, size = logits.ravel(), logits.shape[1]
    # Integers have a vectorised maximum where floats that may be NaN do not, and the shift need not be exact.
    for row in range(len(logits)):
        top = np.int32(-(1 << 30))
        for i in range(size):
            top = np.int32(max(top, np.int32(logits[row, i])))
        for i in range(size):
            logits[row, i] -= f32(top)
        log_probs[row] += logits[row, targets[row]]
    for i in range(len(flat)):
        flat[i] = exp(flat[i])
    for row in range(len(logits)):
        total = f32(0)
        for i in range(size):
            total += logits[row, i]
        log_probs[row] -= np.log(total)
        for i in range(size):
            logits[row, i] *= f32(1) / total


@kernel
def _errors(chances: Array, targets: Array, weights: Array, grad_bias: Array) -> None:
    """Turn a softmax's `chances` into the gradient of its weighted loss."""
    for row in range(len(chances)):
        chances[row, targets[row]] -= f32(1)
        for i in range(chances.shape[1]):
            chances[row, i] *= weights[row]
            grad_bias[i] += chances[row, i]


@inline
def _shaped(buffer: Array, rows: int, columns: int) -> Array:
    return buffer[: rows * columns].reshape(rows, columns)


@inline
def _limited(exponent: float) -> float:
    return min(max(exponent, f32(-LIMIT)), f32(LIMIT))


@kernel
def _ballot(window: Ballot, part: slice, logits: Array, kinds: Array) -> Ballot:
    """That of a chunk. `logits` has the log probabilities of the classes, and then the scores."""
    count, classes, lags = len(logits), len(kinds) - 1, len(window.spans)
    by_lag, by_length = np.empty((count, lags), np.float32), np.empty((count, logits.shape[1] - classes - lags), f32)
    by_kind, scale = np.empty((count, classes), np.float32), kinds[classes]
    for row in range(count):
        of_lags, of_lengths = logits[row, classes:], logits[row, classes + lags :]
        for i in range(classes):
            by_kind[row, i] = exp(_limited(kinds[i] + scale * max(logits[row, i], f32(UNLIKELY))))
        for i in range(lags):
            by_lag[row, i] = exp(_limited(of_lags[i]))
        for i in range(by_length.shape[1]):
            by_length[row, i] = exp(_limited(of_lengths[i]))
    history, of_history, ends, lengths, spans, known, oldest = window[:7]
    return Ballot(
        history, of_history, ends[part], lengths[part], spans, known, oldest[part], by_lag, by_length, by_kind
    )


@kernel
def _through_votes(
    ballot: Ballot, ids: Array, to_sums: Array, logits: Array, kinds: Array, errors: Array, grads: Weights
) -> None:
    """Replace `logits`, as `_ballot` had them, by their gradients from the votes. `errors` has the classes' chances."""
    to_lag, to_length = np.zeros_like(ballot.by_lag), np.zeros_like(ballot.by_length)
    to_kind, classes, lags, to_scale = np.zeros_like(ballot.by_kind), len(kinds) - 1, len(ballot.spans), f32(0)
    repeat.backward(ballot, ids, to_sums[0], to_sums[1], to_lag, to_length, to_kind)
    scale, to_kinds, to_bias = kinds[classes], grads.kinds, grads.upper_bias
    for row in range(len(ids)):
        of_lags, of_lengths, total = logits[row, classes:], logits[row, classes + lags :], f32(0)
        for i in range(classes):
            level = max(logits[row, i], f32(UNLIKELY))
            grad = to_kind[row, i] * f32(abs(kinds[i] + scale * level) <= f32(LIMIT))
            to_kinds[i], to_scale = to_kinds[i] + grad, to_scale + grad * level
            logits[row, i] = scale * grad * f32(level > f32(UNLIKELY))
            total += logits[row, i]
        for i in range(classes):
            logits[row, i] -= total * errors[row, i]
        for i in range(lags):
            of_lags[i] = to_lag[row, i] * f32(abs(of_lags[i]) <= f32(LIMIT))
        for i in range(len(of_lengths)):
            of_lengths[i] = to_length[row, i] * f32(abs(of_lengths[i]) <= f32(LIMIT))
        for i in range(len(to_bias)):
            to_bias[i] += logits[row, i]
    to_kinds[classes] += to_scale


@kernel
def _settle(log_probs: Array, weights: Array, hits: Array, totals: Array) -> float:
    """The loss with the votes. Their sums become their gradients, and `weights` those of the softmax's own loss."""
    loss = 0.0
    for row in range(len(weights)):
        weight, own, voted = weights[row], np.float64(log_probs[row]), hits[row] > 1e-30
        mixed = np.log(np.exp(own) + hits[row]) if voted else own
        loss += weight * ((np.log1p(totals[row]) if totals[row] else 0.0) - mixed)
        weights[row] = weight * np.exp(own - mixed) if voted else weight
        hits[row], totals[row] = -weight * np.exp(-mixed) if voted else 0.0, weight / (1 + totals[row])
    return loss


@kernel
def loss(
    features: Array,
    weights: Weights,
    upper_columns: Array,
    member_starts: Array,
    targets: Targets,
    window: Ballot | None,
    grad_features: Array,
    grads: Weights,
    touched: Array,
    norms: Array,
) -> float:
    """`features` is [n, width], and `upper_columns` a packed transpose. `window` is a ballot without weights.

    Unless `grad_features` is empty, gradients are added to `grads`; but members that are not yet `touched` are
    overwritten, and `norms` gets their squared norms.
    """
    width, class_count, upper_count, total = features.shape[1], len(member_starts) - 1, len(weights.upper), 0.0
    largest, learning = (member_starts[1:] - member_starts[:-1]).max(), len(grad_features) > 0
    chunk = max(LANES, min(_CHUNK, (1 << 16) // max(upper_count, largest)))
    stride = (-(-width // LANES) | 1) * LANES  # whole vectors; an odd number, or rows would crowd the same cache sets
    values, slopes = np.empty((chunk, stride), np.float32), np.empty((chunk, stride), np.float32)
    columns, all_logits = np.zeros((width, chunk + LANES), np.float32), np.empty((chunk, upper_count), np.float32)
    all_chances = all_logits if window is None else np.empty((chunk, class_count), np.float32)
    buffer, by_member = np.empty(chunk * largest, np.float32), np.empty((chunk + LANES) * largest, np.float32)
    upper_bias, grad_members = weights.upper_bias, grads.members
    for begin in range(0, len(targets.positions), chunk):
        part = slice(begin, begin + chunk)
        positions, classes, places = targets.positions[part], targets.classes[part], targets.places[part]
        ids, scales, log_probs, count = (
            targets.ids[part],
            targets.weights[part],
            targets.log_probs[part],
            len(positions),
        )
        upper, chances, sums = all_logits[:count], all_chances[:count], np.zeros((2, count), np.float32)
        for token in range(count):
            position = np.uint64(positions[token])
            for i in range(width):
                values[token, i], slopes[token, i] = features[position, i], 0
            for i in range(upper_count):
                upper[token, i] = upper_bias[i]
        multiply_packed(values, upper_columns, upper, True)
        if window is None:
            _normalise(chances, classes, log_probs)
        else:
            for token in range(count):
                for i in range(class_count):
                    chances[token, i] = upper[token, i]
            shares = log_probs.copy()
            _normalise(chances, classes, log_probs)
            for token in range(count):
                shift = upper[token, classes[token]] - log_probs[token] + shares[token]
                for i in range(class_count):
                    upper[token, i] -= shift
            ballot = _ballot(window, part, upper, weights.kinds)
            repeat.forward(ballot, ids, sums[0], sums[1])

        last = 0
        while last < count:
            first, group = last, classes[last]
            while last < count and classes[last] == group:
                last += 1
            low, high, tokens, run = member_starts[group], member_starts[group + 1], last - first, slice(first, last)
            members, bias, own = weights.members[low:high], weights.member_bias[low:high], values[run]
            errors, padded = _shaped(buffer, tokens, len(bias)), -(-tokens // LANES) * LANES
            if len(bias) > 1:
                for token in range(tokens):
                    for i in range(width):
                        columns[i, token] = own[token, i]
                logits = _shaped(by_member, len(bias), padded)
                multiply(members, columns[:, :padded], logits, False)
                for token in range(tokens):
                    for i in range(len(bias)):
                        errors[token, i] = logits[i, token] + bias[i]
                _normalise(errors, places[run], log_probs[run])
            total += _settle(log_probs[run], scales[run], sums[0][run], sums[1][run])
            if learning and len(bias) > 1:
                _errors(errors, places[run], scales[run], grads.member_bias[low:high])
                multiply(errors, members, slopes[run, :width], False)
                multiply(errors.T, own, grad_members[low:high], touched[low])
                for member in range(np.uint64(low), np.uint64(high)):
                    norm = f32(0)
                    for i in range(width):
                        norm += grad_members[member, i] * grad_members[member, i]
                    touched[member], norms[member] = True, norm

        if not learning:
            continue
        if window is not None:
            _through_votes(ballot, ids, sums, upper, weights.kinds, chances, grads)
        _errors(chances, classes, scales, grads.upper_bias)
        if window is not None:
            for token in range(count):
                for i in range(class_count):
                    upper[token, i] += chances[token, i]
        multiply(upper, weights.upper, slopes[:count, :width], True)
        multiply(upper.T, values[:count], grads.upper, True)
        for token in range(count):
            position = np.uint64(positions[token])
            for i in range(width):
                grad_features[position, i] = slopes[token, i]
    return total
