"""95% intervals for totals. The sequence is the unit, since the symbols of one are far from independent."""

import math

import numpy as np
from scipy import stats


def ratio_interval(sums: np.ndarray, counts: np.ndarray, most: float = math.inf) -> tuple[float, float]:
    """For sum(sums) / sum(counts), by the ratio estimator's variance and Student's t, kept within [0, `most`]."""
    ratio, units = sums.sum() / counts.sum(), len(sums)
    error = np.std(sums - ratio * counts, ddof=1) * math.sqrt(units) / counts.sum()
    reach = stats.t.ppf(0.975, units - 1) * error
    return float(max(0.0, ratio - reach)), float(min(most, ratio + reach))


def share_interval(right: float, count: int) -> tuple[float, float]:
    """Wilson's interval, which stays honest at 100%."""
    low, _ = stats.binomtest(math.floor(right), count).proportion_ci(method="wilson")
    _, high = stats.binomtest(math.ceil(right), count).proportion_ci(method="wilson")
    return float(low), float(high)
