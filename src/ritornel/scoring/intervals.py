"""95% intervals for totals. The sequence is the unit, since the symbols of one are far from independent."""

import math

import numpy as np
from scipy import special  # `scipy.stats` would take half a second to import

_QUANTILE = 0.975


def ratio_interval(sums: np.ndarray, counts: np.ndarray, most: float = math.inf) -> tuple[float, float]:
    """For sum(sums) / sum(counts), by the ratio estimator's variance and Student's t, kept within [0, `most`]."""
    ratio, units = sums.sum() / counts.sum(), len(sums)
    error = np.std(sums - ratio * counts, ddof=1) * math.sqrt(units) / counts.sum()
    reach = special.stdtrit(units - 1, _QUANTILE) * error
    return float(max(0.0, ratio - reach)), float(min(most, ratio + reach))


def share_interval(right: float, count: int) -> tuple[float, float]:
    """Wilson's interval, which stays honest at 100%."""
    wrong = count - math.ceil(right)
    return _wilson_low(math.floor(right), count), 1 - _wilson_low(wrong, count)


def _wilson_low(hits: int, count: int) -> float:
    z = float(special.ndtri(_QUANTILE))
    reach = z * math.sqrt(hits * (count - hits) / count + z**2 / 4)
    return (hits + z**2 / 2 - reach) / (count + z**2) if hits else 0.0
