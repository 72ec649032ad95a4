"""Distributions over lengths of time, as histograms whose bins suit the training data."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_QUANTILES = 32
_MARGIN = 1.2  # a time just beyond those of training is no oddity
_TAIL = 2  # bits for each doubling, or halving, beyond all that training had


def bin_edges(seconds: np.ndarray) -> list[float]:
    """Quantiles tell the usual lengths apart, and doublings the rare ones. A very common length has a bin to itself."""
    seconds = seconds[seconds > 0] if (seconds > 0).any() else np.ones(1)
    edges, counts = np.unique_counts(np.quantile(seconds, np.linspace(0, 1, _QUANTILES + 1), method="lower"))
    doublings, common = edges[-1] / 2 ** np.arange(1, np.log2(edges[-1] / edges[0])), edges[counts > 1]
    ends = edges[0] / _MARGIN, edges[-1] * _MARGIN
    return np.unique([*edges[1:-1], *common, *0.999 * common, *doublings, *ends]).tolist()


def bins(edges: Sequence[float], seconds: np.ndarray) -> np.ndarray:
    """Bin 0 is no time at all, bin 1 reaches the first edge, and the last lies beyond the last edge."""
    return np.searchsorted([0, *edges], seconds)


class Durations(NamedTuple):
    edges: Sequence[float]  # seconds
    probabilities: np.ndarray  # [..., len(edges) + 2]

    def quantile(self, share: float) -> np.ndarray:
        """In seconds. Within a bin, the logarithm is spread evenly."""
        up_to = self.probabilities.cumsum(-1)
        own = (up_to >= share).argmax(-1)[..., None]
        place = own - (np.take_along_axis(up_to, own, -1) - share) / np.take_along_axis(self.probabilities, own, -1)
        bounds = np.log([self.edges[0] / 2, *self.edges, self.edges[-1] * 2])
        return (np.exp(np.interp(place, np.arange(len(bounds)), bounds)) * (own > 0))[..., 0]

    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        """It holds 80%: the middle, or the lowest if a tenth is no time at all, which no bound could cut off."""
        return (low := self.quantile(0.1)), np.where(low > 0, self.quantile(0.9), self.quantile(0.8))

    def surprisal(self, seconds: np.ndarray) -> np.ndarray:
        """-log2 of the chance of a time as far out, on either side: twice that of the nearer tail. NaN stays NaN."""
        beyond = np.arange(len(self.edges) + 2) - bins(self.edges, seconds)[..., None]
        early, late = (self.probabilities.sum(-1, where=side) for side in (beyond <= 0, beyond >= 0))
        outside = np.maximum(seconds / self.edges[-1], self.edges[0] / np.where(seconds > 0, seconds, np.inf))
        return _TAIL * np.log2(outside.clip(min=1)) - np.log2((2 * np.minimum(early, late)).clip(1e-30, 1))
