"""The softmax within each target's class: one matrix product for each class that a batch touches.

Class c owns the weight rows `members[member_starts[c]:member_starts[c + 1]]`, and is the target's class at
the positions `order[starts[c]:starts[c + 1]]`. A class of one member has nothing to compute.
"""

import numpy as np

from ritornel.kernels.arithmetic import Array, exp, f32
from ritornel.kernels.compile import inline, kernel


@inline
def _take(table: Array, rows: Array) -> Array:
    taken = np.empty((len(rows), table.shape[1]), np.float32)
    for row in range(len(rows)):
        source, target = table[rows[row]], taken[row]
        for i in range(len(source)):
            target[i] = source[i]
    return taken


@kernel
def forward(
    features: Array,
    weight: Array,
    bias: Array,
    members: Array,
    member_starts: Array,
    order: Array,
    starts: Array,
    places: Array,
    errors: Array,
    log_probs: Array,
) -> None:
    """`places` are the targets' places in their classes.

    `errors` arrives with an offset for each logit, and leaves with one-hot minus probability, class by class.
    """
    used = 0
    for group in range(len(starts) - 1):
        rows, positions = (
            members[member_starts[group] : member_starts[group + 1]],
            order[starts[group] : starts[group + 1]],
        )
        count, size = len(positions), len(rows)
        if count == 0 or size == 1:
            continue
        # Members by positions: the product then needs no transposed copy of the larger operand.
        logits = np.dot(_take(weight, rows), _take(features, positions).T)
        for token in range(count):
            error = errors[used : used + size]
            used += size
            largest = f32(-np.inf)
            for i in range(size):
                error[i] += logits[i, token] + bias[rows[i]]
                largest = max(largest, error[i])
            place = places[positions[token]]
            chosen, total = error[place] - largest, f32(0)
            for i in range(size):
                error[i] = exp(error[i] - largest)
                total += error[i]
            scale = f32(-1) / total
            for i in range(size):
                error[i] *= scale
            error[place] += f32(1)
            log_probs[positions[token]] = chosen - np.log(total)


@kernel
def backward(
    grad: Array,
    features: Array,
    weight: Array,
    members: Array,
    member_starts: Array,
    order: Array,
    starts: Array,
    errors: Array,
    grad_features: Array,
    touched: Array,
    grad_weight: Array,
    grad_bias: Array,
) -> None:
    """`grad_weight` has a row for each entry of `touched`. `grad_features` and `grad_bias` arrive as zeros."""
    used = filled = 0
    for group in range(len(starts) - 1):
        rows, positions = (
            members[member_starts[group] : member_starts[group + 1]],
            order[starts[group] : starts[group + 1]],
        )
        count, size = len(positions), len(rows)
        if count == 0 or size == 1:
            continue
        grad_logits = np.empty((count, size), np.float32)
        summed = np.zeros(size, np.float32)
        for token in range(count):
            error, scale = errors[used : used + size], grad[positions[token]]
            used += size
            for i in range(size):
                grad_logits[token, i] = scale * error[i]
                summed[i] += scale * error[i]
        np.dot(grad_logits.T, _take(features, positions), grad_weight[filled : filled + size])
        for i in range(size):
            touched[filled + i] = rows[i]
            grad_bias[rows[i]] = summed[i]
        filled += size
        back = np.dot(grad_logits, _take(weight, rows))
        for token in range(count):
            for i in range(back.shape[1]):
                grad_features[positions[token], i] = back[token, i]
