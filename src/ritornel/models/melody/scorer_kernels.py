"""`models.melody.scorer`, fused: its logits, and its loss with every gradient."""

import numpy as np

from ritornel.jit.arithmetic import f32
from ritornel.jit.compile import kernel

Array = np.ndarray


@kernel
def candidate_layers(features: Array, codes: Array, keep: Array, weights: tuple[Array, ...]) -> tuple[Array, ...]:
    """The two hidden layers and the logits, with a row for each choice of each note."""
    first, table, second, bias, last, direct = weights
    (notes, choices, width), (hidden, narrow) = features.shape, second.shape
    flat = features.reshape(notes * choices, width)
    lower = np.dot(flat, first)
    for note in range(notes):
        for choice in range(choices):
            row = note * choices + choice
            for slot in range(codes.shape[2]):
                code = np.uint64(codes[note, choice, slot])
                for unit in range(hidden):
                    lower[row, unit] += table[code, unit]
            for unit in range(hidden):
                lower[row, unit] = max(lower[row, unit], f32(0.0)) * keep[note, unit]
    upper = np.dot(lower, second)
    logits = np.dot(flat, direct[0])
    for row in range(notes * choices):
        logit = f32(0.0)
        for unit in range(narrow):
            upper[row, unit] = max(upper[row, unit] + bias[0, unit], f32(0.0))
            logit += upper[row, unit] * last[0, unit]
        logits[row] += logit
    return lower, upper, logits


@kernel
def candidate_gradients(
    features: Array, codes: Array, targets: Array, keep: Array, weights: tuple[Array, ...], gradients: tuple[Array, ...]
) -> float:
    """Overwrite `gradients` with those of the mean loss in nats, which is returned.

    features (notes, choices, F) float32; codes (notes, choices, K) rows of the table; targets (notes,) right choices;
    keep (notes, hidden) scales the first layer, for dropout.
    """
    second, last = weights[2], weights[4]
    d_first, d_table, d_second, d_bias, d_last, d_direct = gradients
    notes, choices, width = features.shape
    hidden, narrow = second.shape
    flat = features.reshape(notes * choices, width)

    lower, upper, logits = candidate_layers(features, codes, keep, weights)

    loss = 0.0
    for note in range(notes):
        own = logits[note * choices : (note + 1) * choices]
        peak, total = own.max(), f32(0.0)
        loss += peak - own[targets[note]]
        for choice in range(choices):
            own[choice] = np.exp(max(own[choice] - peak, f32(-30.0)))  # the floor keeps denormals out of the products
            total += own[choice]
        loss += np.log(total)
        for choice in range(choices):
            own[choice] = (own[choice] / total - f32(choice == targets[note])) / f32(notes)

    np.dot(logits, flat, d_direct[0])
    np.dot(logits, upper, d_last[0])
    d_bias[:] = 0
    d_table[:] = 0
    for row in range(notes * choices):
        for unit in range(narrow):
            upper[row, unit] = logits[row] * last[0, unit] * f32(upper[row, unit] > 0)
            d_bias[0, unit] += upper[row, unit]
    np.dot(lower.T, upper, d_second)
    d_lower = np.dot(upper, second.T)
    for note in range(notes):
        for choice in range(choices):
            row = note * choices + choice
            for unit in range(hidden):
                d_lower[row, unit] *= keep[note, unit] * f32(lower[row, unit] > 0)
            for slot in range(codes.shape[2]):
                code = np.uint64(codes[note, choice, slot])
                for unit in range(hidden):
                    d_table[code, unit] += d_lower[row, unit]
    np.dot(flat.T, d_lower, d_first)
    return loss / notes
