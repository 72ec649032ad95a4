"""The softmax within each target's class: one matrix product for each class that a batch touches.

Positions are sorted by their target's class. Class c owns those from `starts[c]` up to `starts[c + 1]`, and
likewise the weight rows by `member_starts`. A class of one member has nothing to compute.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ritornel.jit.arithmetic import Array, exp, f32
from ritornel.jit.compile import kernel


class Classes(NamedTuple):
    """How the rows of a softmax are grouped. A class's weights lie together: those of row w are at `slots[w]`."""

    of_rows: Array
    sizes: Array
    members: Array  # the row at each slot
    member_starts: Array
    slots: Array
    places: Array  # of each row in its class

    @classmethod
    def of(cls, classes: Sequence[int], excluded: Sequence[int] = ()) -> "Classes":
        numbers = np.array(classes, np.int64)
        if numbers.ndim != 1 or not np.array_equal(np.unique(numbers), np.arange(len(np.unique(numbers)))):
            raise ValueError("classes must be numbered from 0 without gaps")
        sizes, members = np.bincount(numbers), np.argsort(numbers, kind="stable")
        if (sizes[numbers[list(excluded)]] > 1).any():
            raise ValueError("an excluded row must be alone in its class")
        starts, slots = np.append(0, np.cumsum(sizes)), np.argsort(members)
        return cls(numbers, sizes, members, starts, slots, slots - starts[numbers])


@kernel
def forward(
    features: Array,
    weight: Array,
    bias: Array,
    member_starts: Array,
    starts: Array,
    places: Array,
    errors: Array,
    log_probs: Array,
    slopes: Array,
) -> None:
    """`places` are the targets' places in their classes.

    `errors` arrives with an offset for each logit, and leaves with one-hot minus probability. `slopes`, unless
    it is empty, gets each result's gradient for its features, while the class's weights are still in the cache.
    """
    used = 0
    for group in range(len(starts) - 1):
        first, count = starts[group], starts[group + 1] - starts[group]
        members, biases = weight[member_starts[group] : member_starts[group + 1]], bias[member_starts[group] :]
        size = len(members)
        if count == 0 or size == 1:
            continue
        logits, block = np.empty((count, size), np.float32), errors[used : used + count * size].reshape(count, size)
        used += count * size
        np.dot(features[first : first + count], members.T, logits)
        for token in range(count):
            logit, error, place = logits[token], block[token], places[first + token]
            for i in range(size):
                logit[i] += error[i] + biases[i]
            # Relative to the target, the sum is at least 1. Only a target that is nearly impossible can overflow it.
            shift, total = logit[place], f32(np.inf)
            for attempt in range(2):
                if total > f32(1e30):
                    for i in range(size * attempt):
                        shift = max(shift, logit[i])
                    total = f32(0)
                    for i in range(size):
                        error[i] = exp(logit[i] - shift)
                        total += error[i]
            scale = f32(-1) / total
            for i in range(size):
                error[i] *= scale
            error[place] += f32(1)
            log_probs[first + token] = logit[place] - shift - np.log(total)
        if len(slopes):
            np.dot(block, members, slopes[first : first + count])


@kernel
def bias_gradient(grad: Array, member_starts: Array, starts: Array, errors: Array, grad_bias: Array) -> None:
    """`grad_bias` arrives as zeros."""
    used = 0
    for group in range(len(starts) - 1):
        biases = grad_bias[member_starts[group] : member_starts[group + 1]]
        if len(biases) > 1:
            for token in range(starts[group], starts[group + 1]):
                error, scale = errors[used:], grad[token]
                used += len(biases)
                for i in range(len(biases)):
                    biases[i] += scale * error[i]


@kernel
def weight_gradient(
    features: Array, member_starts: Array, starts: Array, errors: Array, touched: Array, grad_weight: Array
) -> int:
    """For a run of classes; `features` arrive multiplied by their gradients. Returns how many rows it filled."""
    used = filled = 0
    for group in range(len(starts) - 1):
        first, count = starts[group], starts[group + 1] - starts[group]
        size = member_starts[group + 1] - member_starts[group]
        if count == 0 or size == 1:
            continue
        block = errors[used : used + count * size].reshape(count, size)
        np.dot(block.T, features[first : first + count], grad_weight[filled : filled + size])
        for i in range(size):
            touched[filled + i] = member_starts[group] + i
        used, filled = used + count * size, filled + size
    return filled


@kernel
def all_rows(logits: Array, of_classes: Array, classes: Classes, log_probs: Array) -> None:
    """Fill `log_probs` [n, rows] from the `logits` [n, slots] and the log probabilities [n, classes]."""
    for token in range(len(logits)):
        for group in range(len(classes.sizes)):
            start = classes.member_starts[group]
            own, members = logits[token, start : start + classes.sizes[group]], classes.members[start:]
            top, total = own.max(), f32(0)
            for i in range(len(own)):
                total += exp(own[i] - top)
            shift = top + np.log(total)
            for i in range(len(own)):
                log_probs[token, np.uint64(members[i])] = own[i] - shift + of_classes[token, group]
