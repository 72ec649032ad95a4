"""Arithmetic on log probabilities, where -inf is an ordinary value. SciPy's and NumPy's own are not vectorised."""

import numpy as np

_LOWEST = np.finfo(np.float32).min


def log(values: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(values)


def log_add(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    top, rest = np.maximum(left, right), np.minimum(left, right)
    rest -= np.maximum(top, _LOWEST)  # in place, since a fresh array of whole distributions costs more than its sums
    np.log(np.add(np.exp(rest, out=rest), 1, out=rest), out=rest)
    return np.add(rest, top, out=rest)


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(-1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(-1, keepdims=True))
    return shifted
