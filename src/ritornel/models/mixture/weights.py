"""Fitting the weights of linear and geometric mixtures, on plain arrays."""

import numpy as np
import scipy  # which loads `optimize` and `special` only when they are used

# No component's weight falls to zero: the one that covers a symbol which the others rule out must stay.
_LEAST_WEIGHT = 1e-6


def mean_log_prob(weights: np.ndarray, probability: np.ndarray, presence: np.ndarray) -> float:
    """Nats a symbol under p = sum_k w_k a_k p_k / sum_k w_k a_k, for `probability` p and `presence` a [n, k]."""
    return float(np.mean(np.log((probability * presence) @ weights) - np.log(presence @ weights)))


def fit_linear(probability: np.ndarray, presence: np.ndarray, tolerance: float = 1e-8) -> np.ndarray:
    """The weights [k] that maximise `mean_log_prob`, by expectation-maximisation.

    A component with presence 0 (an empty cache) leaves its share to the others. The update is
    w_k <- sum_t r_tk / sum_t (a_tk / sum_j a_tj w_j), with responsibilities r; where all are present, that is mean r.
    """
    votes = probability * presence
    weights = np.full(votes.shape[1], 1 / votes.shape[1])
    previous = -np.inf
    for _ in range(2000):
        mixed, present = votes @ weights, presence @ weights
        likelihood = np.mean(np.log(mixed / present))
        if likelihood - previous < tolerance:
            break
        previous = likelihood
        weights = weights * ((1 / mixed) @ votes) / np.maximum((1 / present) @ presence, 1e-300)
        weights = np.maximum(weights / weights.sum(), _LEAST_WEIGHT)
    return weights / weights.sum()


def fit_geometric(log_probs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The exponents [k] that maximise the likelihood of `targets` [n] under p proportional to prod_k p_k^w_k.

    `log_probs` [n, k, outcomes] are whole distributions, with -inf for outcomes that do not exist. The exponents
    need not sum to 1. The problem is convex, and L-BFGS solves it.
    """
    possible = np.isfinite(log_probs).all(axis=1)
    features = np.where(possible[:, None], log_probs, np.float32(0))
    rows = np.arange(len(targets))
    observed = features[rows, :, targets].mean(axis=0, dtype=np.float64)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = np.where(possible, weights.astype(np.float32) @ features, -np.inf)
        mixed = scipy.special.softmax(logits, axis=1)
        log_normaliser = logits.max(axis=1) - np.log(mixed.max(axis=1))
        expected = (features @ mixed[:, :, None])[:, :, 0].mean(axis=0, dtype=np.float64)
        return log_normaliser.mean(dtype=np.float64) - observed @ weights, expected - observed

    count = log_probs.shape[1]
    bounds = [(_LEAST_WEIGHT, 2.0)] * count
    even = np.full(count, 1 / count)
    return scipy.optimize.minimize(loss, even, jac=True, bounds=bounds, options={"ftol": 1e-6}).x
