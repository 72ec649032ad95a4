"""Two special functions. SciPy has them, but takes longer to import than a small search takes."""

import math

import numpy as np

_NEGLIGIBLE = 1e-12  # a share of a sum


def binomial_tail(successes: int, trials: int, chance: float) -> float:
    """The probability of at least so many."""
    if successes <= 0 or (chance >= 1 and successes <= trials):
        return 1.0
    if successes > trials or chance <= 0:
        return 0.0
    if successes < trials * chance - 1:  # the terms must fall from the first on, so the other tail is summed
        return 1 - binomial_tail(trials - successes + 1, trials, 1 - chance)
    failures = trials - successes
    log_ways = math.lgamma(trials + 1) - math.lgamma(successes + 1) - math.lgamma(failures + 1)
    total = term = math.exp(log_ways + successes * math.log(chance) + failures * math.log1p(-chance))
    for count in range(successes, trials):
        term *= (trials - count) / (count + 1) * chance / (1 - chance)
        total += term
        if term <= _NEGLIGIBLE * total:
            break
    return total


def log_gamma(values: np.ndarray) -> np.ndarray:
    """Stirling's series two steps on, good to 0.0004."""
    later = values + 2
    series = (later - 0.5) * np.log(later) - later + math.log(2 * math.pi) / 2 + 1 / (12 * later)
    return series - np.log(values * (values + 1))
