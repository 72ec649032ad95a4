"""Which of a classifier's sequences are held out."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

_FEWEST_HELD_OUT = 20  # fewer labels would choose the stopping point by luck, and are better trained on
_FOLDS = 4  # each costs three quarters of a run; with fewer, a fold's network would be much worse than the whole's


def held_out(labels: Sequence[str], share: float, rng: np.random.Generator) -> np.ndarray:
    """A mask with that `share` of each class, rounded down, so that a rare class stays in training. It may be empty."""
    wanted = {label: int(share * count) for label, count in Counter(labels).items()}
    held = np.zeros(len(labels), bool)
    if sum(wanted.values()) >= _FEWEST_HELD_OUT:
        for index in rng.permutation(len(labels)):
            held[index] = wanted[labels[index]] > 0
            wanted[labels[index]] -= 1
    return held


def folds(labels: Sequence[str], eligible: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Masks that deal out each class's `eligible` sequences evenly. The only one of its class is in none."""
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    dealt = rng.permutation(np.flatnonzero(eligible & (sizes[classes] > 1)))
    dealt = dealt[np.argsort(classes[dealt], kind="stable")]
    return [np.isin(np.arange(len(labels)), dealt[fold::_FOLDS]) for fold in range(min(_FOLDS, len(dealt)))]
