"""A network that scores each candidate for the next symbol from what is known of that candidate.

    logit = last . relu(second' relu(first' x + sum_k table[code_k]) + bias) + direct . x

Every candidate meets the same weights, so what is learnt about one pitch holds for all.
"""

from typing import Any

import numpy as np

from ritornel.core.predictor import Arrays


def shapes(features: int, codes: int, hidden: int) -> dict[str, tuple[int, ...]]:
    """In the order in which `models.melody.scorer_kernels` takes the weights."""
    narrow = max(1, hidden // 3)
    layers = {"first": (features, hidden), "table": (codes, hidden), "second": (hidden, narrow)}
    return layers | {"bias": (1, narrow), "last": (1, narrow), "direct": (1, features)}


def random_weights(sizes: dict[str, tuple[int, ...]], rng: np.random.Generator) -> Arrays:
    (features, hidden), (_, narrow) = sizes["first"], sizes["second"]
    deviations = {"first": features**-0.5, "table": 0.1, "second": hidden**-0.5, "last": 0.5 * narrow**-0.5}
    return {name: rng.normal(0, deviations.get(name, 0), shape).astype(np.float32) for name, shape in sizes.items()}


def reference(features: Any, codes: Any, keep: Any, weights: tuple[Any, ...]) -> Any:
    """Arrays or tensors: features [notes, choices, F] and codes [notes, choices, K] to logits [notes, choices].

    `keep` [notes, hidden] is a dropout mask. A note's candidates share it, or it would shuffle them.
    """
    first, table, second, bias, last, direct = weights
    lower = (features @ first + table[codes].sum(-2)).clip(min=0) * keep[:, None]
    return (lower @ second + bias).clip(min=0) @ last[0] + features @ direct[0]
