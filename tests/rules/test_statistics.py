import itertools

import numpy as np
import pytest
import scipy

from ritornel.rules.statistics import binomial_tail, log_gamma


def test_binomial_tails_are_scipys():
    for trials, share, chance in itertools.product(
        [0, 1, 7, 200, 10**6], [0, 0.1, 0.101, 0.5, 1], [0, 1e-3, 0.1, 0.9, 1]
    ):
        successes = round(share * trials)
        expected = scipy.stats.binom.sf(successes - 1, trials, chance)
        assert binomial_tail(successes, trials, chance) == pytest.approx(expected, rel=1e-6, abs=1e-200)


def test_log_gammas_are_scipys():
    values = np.geomspace(1e-6, 1e7)
    np.testing.assert_allclose(log_gamma(values), scipy.special.gammaln(values), atol=4e-4)
