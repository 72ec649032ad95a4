"""Arithmetic on log probabilities, where -inf is an ordinary value. SciPy's and NumPy's own are not vectorised."""

import numpy as np

_LOWEST = np.finfo(np.float32).min


def log(values: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(values)


def log_add(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    top = np.maximum(np.maximum(left, right), _LOWEST)
    return log(np.exp(left - top) + np.exp(right - top)) + top


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(-1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(-1, keepdims=True))
    return shifted
