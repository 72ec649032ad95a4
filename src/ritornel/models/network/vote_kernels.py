"""Votes at n positions, as ids `voted` and weights `votes`, both [n, k], added to a softmax's probabilities."""

import numpy as np

from ritornel.jit.arithmetic import Array, exp, f32
from ritornel.jit.compile import kernel
from ritornel.nn.kernels.class_softmax import Classes


@kernel
def add(log_probs: Array, columns: Array, votes: Array) -> None:
    """Make `log_probs` [n, outcomes] those of (p + the votes for each column) / (1 + all votes)."""
    summed = np.zeros(log_probs.shape[1], np.float32)
    for place in range(len(votes)):
        row, total = log_probs[place], f32(0)
        for i in range(votes.shape[1]):
            summed[columns[place, i]] += votes[place, i]
            total += votes[place, i]
        for column in columns[place]:
            if summed[column] > f32(1e-30):
                row[column] = np.log(np.exp(row[column]) + summed[column])
            summed[column] = 0
        shift = np.log1p(total)
        for column in range(len(row)):
            row[column] -= shift


@kernel
def _chances(features: Array, weight: Array, bias: Array, mass: float) -> Array:
    """`mass` shared among the members of a class."""
    chances = bias.copy()
    for member in range(len(chances)):
        logit = f32(0)
        for i in range(len(features)):
            logit += weight[member, i] * features[i]
        chances[member] += logit
    top, total = chances.max(), f32(0)
    for member in range(len(chances)):
        chances[member] = exp(chances[member] - top)
        total += chances[member]
    for member in range(len(chances)):
        chances[member] *= f32(mass) / total
    return chances


@kernel
def credit(
    features: Array,
    weight: Array,
    bias: Array,
    classes: Classes,
    of_classes: Array,  # [n, classes], probabilities; overwritten
    novel: Array,  # [n, 2]: the oldest remembered id, and how many there are
    shares: Array,  # [n, 2]: of the unknown row, for each of those and for <new>
    voted: Array,
    votes: Array,
    targets: Array,
    levels: Array,  # [n, 2]: from where to where an outcome's probability plus its votes ties with the target's
    credits: Array,
) -> None:
    """1/k where the target is one of the k likeliest outcomes, without the whole distribution.

    No outcome is likelier than its class plus the votes for that class. So one look at the likeliest class shows most
    targets beaten, and for the rest only a few classes can hold a rival. The novel symbols count as one class.
    """
    known = len(classes.of_rows) - 1
    for place in range(len(targets)):
        bounds, low, high, ties = of_classes[place].copy(), levels[place, 0], levels[place, 1], 1
        for i in range(votes.shape[1]):
            bounds[classes.of_rows[min(voted[place, i], known)]] += votes[place, i]
        while ties and bounds.max() >= low:
            group = bounds.argmax()
            bounds[group], mass, start = -1, of_classes[place, group], classes.member_starts[group]
            if group == classes.of_rows[known]:
                chances = np.full(novel[place, 1] + 1, mass * shares[place, 0], np.float32)
                chances[-1] = mass * shares[place, 1]
            else:
                stop = start + classes.sizes[group]
                chances = _chances(features[place], weight[start:stop], bias[start:stop], mass)
            for i in range(votes.shape[1] + 1):  # the target comes last, to be taken out of the running
                index, vote = (voted[place, i], votes[place, i]) if i < votes.shape[1] else (targets[place], -np.inf)
                if vote and classes.of_rows[min(index, known)] == group:
                    member = classes.places[index] if index < known else index - novel[place, 0]
                    chances[min(max(member, 0), len(chances) - 1)] += vote
            for chance in chances:
                ties += chance >= low
            ties *= chances.max() <= high
        credits[place] = 1 / ties if ties and high > 0 else 0
