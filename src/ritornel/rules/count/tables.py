"""What tables of counts show: linear relations with small whole factors, and who is never ahead of whom."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import permutations
from math import lcm

import numpy as np

from ritornel.rules.cases import Cases

_MOST_TERMS = 5
_LARGEST_DENOMINATOR = 4
_ROUNDING = 1e-6
_TRIMMINGS = 5
_TRIMMED = 0.05  # of the cases, each time; in all, well over the share that may be damaged


def with_ones(counts: np.ndarray) -> np.ndarray:
    """The last column lets a relation have a constant."""
    return np.column_stack([counts, np.ones(len(counts), int)])


def relations(table: np.ndarray) -> list[np.ndarray]:
    """Independent vectors of factors, each with few terms, whose product with every row is 0."""
    found = list(_dependencies(np.unique(table, axis=0)))
    shortened = True
    while shortened:
        shortened = False
        for one, other in permutations(range(len(found)), 2):
            for column in np.flatnonzero(found[one] * found[other]):
                without = found[one] * found[other][column] - found[other] * found[one][column]
                if np.count_nonzero(without) < np.count_nonzero(found[one]):
                    found[one] = without // np.gcd.reduce(without)
                    shortened = True
                    break
    return [factors for factors in found if np.count_nonzero(factors) <= _MOST_TERMS]


def _dependencies(table: np.ndarray) -> Iterator[np.ndarray]:
    """Each column that the earlier ones determine, in terms of those."""
    triangle = np.asarray(np.linalg.qr(table.astype(float), mode="r"))  # it has the same relations, and few rows
    free: list[int] = []
    for column in range(table.shape[1]):
        shares = np.linalg.lstsq(triangle[:, free], triangle[:, column])[0]
        if np.abs(triangle[:, free] @ shares - triangle[:, column]).max() > _ROUNDING:
            free.append(column)
            continue
        scale = lcm(*(Fraction(share).limit_denominator(_LARGEST_DENOMINATOR).denominator for share in shares))
        factors = np.zeros(table.shape[1], int)
        factors[free] = np.round(-scale * shares)
        factors[column] = scale
        if not (table @ factors).any():
            yield factors


def typical_rows(table: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Without the rows of highest leverage. A row that breaks a relation has much, since few lie in its direction."""
    step = _TRIMMED * weights.sum()
    for _ in range(_TRIMMINGS):
        inverse = np.linalg.pinv((table.T * weights) @ table.astype(float), hermitian=True, rtol=_ROUNDING**2)
        leverage = ((table @ inverse) * table).sum(1)
        highest_first = np.argsort(-leverage, kind="stable")
        trimmed_before = np.cumsum(weights[highest_first]) - weights[highest_first]
        weights = weights.copy()
        weights[highest_first] -= np.clip(np.ceil(step - trimmed_before), 0, weights[highest_first]).astype(int)
        table = table[weights > 0]
        weights = weights[weights > 0]
    return table


def counts_before(cases: Cases) -> np.ndarray:
    """[events, activities]: the counts in each event's line before it."""
    _, places, activities = cases.events
    each = np.eye(len(cases.activities), dtype=np.int32)[activities]
    running = np.cumsum(each, axis=0, dtype=np.int32) - each
    return running - running[np.arange(len(places)) - places]


def overtakes(cases: Cases) -> np.ndarray:
    """[lines, leader, follower]: whether the follower is ever ahead."""
    owners, _, activities = cases.events
    width = len(cases.activities)
    before = counts_before(cases)
    gets_ahead = before <= before[np.arange(len(before)), activities, None]
    keys = owners * width + activities
    by_key = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[by_key], return_index=True)
    is_ahead = np.zeros((len(cases.lines) * width, width), bool)
    is_ahead[distinct] = np.logical_or.reduceat(gets_ahead[by_key], starts)
    return is_ahead.reshape(-1, width, width).swapaxes(1, 2)
