"""One training step of `nn.candidates.CandidateScorer`: the loss and every gradient, fused."""

import numpy as np

from ritornel.kernels.arithmetic import f32
from ritornel.kernels.compile import kernel

Array = np.ndarray


@kernel
def candidate_gradients(
    features: Array, codes: Array, targets: Array, keep: Array, weights: tuple[Array, ...], gradients: tuple[Array, ...]
) -> float:
    """Overwrite `gradients` with those of the mean loss in nats, which is returned.

    features (notes, choices, F) float32; codes (notes, choices, K) rows of the table; targets (notes,) right choices;
    keep (notes, hidden) scales the first layer, for dropout. Weights, all 2-D: first (F, hidden), table (rows, hidden),
    second (hidden, narrow), bias (1, narrow), last (1, narrow), direct (1, F).
    """
    first, table, second, bias, last, direct = weights
    d_first, d_table, d_second, d_bias, d_last, d_direct = gradients
    notes, choices, width = features.shape
    hidden, narrow = second.shape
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


@kernel
def adamw_step(
    weights: Array, gradients: Array, mean: Array, square: Array, step: int, rate: float, decay: float
) -> None:
    """AdamW with betas (0.9, 0.99) on flat arrays, in place; `step` counts from 1."""
    size, shrink = f32(rate / (1 - 0.9**step)), f32(1 - rate * decay)
    unbias = f32(1 / (1 - 0.99**step))
    for index in range(len(weights)):
        gradient = gradients[index] + f32(1e-15)  # or the moments of an unused row decay into slow denormals
        mean[index] = f32(0.9) * mean[index] + f32(0.1) * gradient
        square[index] = f32(0.99) * square[index] + f32(0.01) * gradient * gradient
        weights[index] = weights[index] * shrink - size * mean[index] / (np.sqrt(square[index] * unbias) + f32(1e-6))
