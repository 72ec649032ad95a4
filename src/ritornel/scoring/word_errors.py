"""Choosing among scored hypotheses, tuning that choice, and word error rates with intervals. All on flat arrays."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

_RESAMPLES = 2000


class Weights(NamedTuple):
    """total = score + weight * (natural log probability) - length_penalty * words"""

    weight: float
    length_penalty: float


@dataclass(frozen=True)
class Lists:
    """One entry for each hypothesis; those of an utterance are adjacent, and begin at its entry of `starts`."""

    starts: np.ndarray
    score: np.ndarray
    log_prob: np.ndarray
    words: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts, append=len(self.score))

    def totals(self, weights: Weights) -> np.ndarray:
        return self.score + weights.weight * self.log_prob - weights.length_penalty * self.words

    def best(self, values: np.ndarray) -> np.ndarray:
        """Each utterance's hypothesis of the highest value; of equals, the first listed."""
        tops = np.flatnonzero(values == np.maximum.reduceat(values, self.starts).repeat(self.sizes))
        return tops[np.searchsorted(tops, self.starts)]

    def spread(self, values: np.ndarray) -> float:
        """The median, over the utterances where `values` differ, of their range."""
        ranges = np.maximum.reduceat(values, self.starts) - np.minimum.reduceat(values, self.starts)
        return float(np.median(ranges[ranges > 0])) if ranges.any() else 0.0


def tune(lists: Lists, errors: np.ndarray) -> Weights:
    """The weights with the fewest `errors`, on a grid that follows the scale of the scores.

    The count of errors is a ragged step function, whose very lowest step seldom carries over to new lists. So it is
    smoothed over the grid first.
    """
    scale = lists.spread(lists.score) / (lists.spread(lists.log_prob) or 1.0)
    weights = scale * 2.0 ** np.arange(-7, 7.1, 0.5) if scale else np.ones(1)
    nats_a_word = np.arange(-10, 10.1, 0.5)

    def at(weight: float, nats: float) -> Weights:
        # A penalty offsets what the model charges for a word, but has a use at a tiny weight too.
        return Weights(float(f"{weight:.4g}"), float(f"{nats * max(weight, scale / 4):.4g}"))

    grid = np.array([[errors[lists.best(lists.totals(at(w, n)))].sum() for n in nats_a_word] for w in weights], float)
    smooth = gaussian_filter(grid, sigma=1.5, mode="nearest")
    # Of equal cells, the one nearest to no penalty and to the scores' own scale.
    distance = np.abs(nats_a_word) + np.abs(np.log2(weights / (scale or 1)))[:, None]
    row, column = np.unravel_index(np.argmin(smooth + 1e-6 * distance), grid.shape)
    return at(weights[row], nats_a_word[column])


def error_rate(errors: np.ndarray, words: np.ndarray) -> tuple[float, float, float]:
    """Errors per 100 reference words and the ends of a 95% interval, from a count of each for every utterance.

    Every call draws the same resamples of utterances. Pass a difference of errors for a paired interval.
    """
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(words), size=len(words)) for _ in range(_RESAMPLES))
    low, high = np.percentile([errors[draw].sum() / max(words[draw].sum(), 1) for draw in draws], [2.5, 97.5])
    return float(100 * errors.sum() / max(words.sum(), 1)), float(100 * low), float(100 * high)
