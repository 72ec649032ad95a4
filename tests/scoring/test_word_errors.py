import numpy as np
import pytest

from ritornel.scoring.word_errors import Lists, error_rate, tune


def test_the_first_of_equals_is_best():
    lists = Lists(np.array([0, 3, 4]), *np.zeros((3, 6)))
    assert lists.best(np.array([1, 2, 2, -5, 0, 0])).tolist() == [1, 3, 4]


@pytest.mark.parametrize("scale", [1e-3, 1, 1e4])
def test_tuning_recovers_the_weights_at_any_scale(scale):
    rng = np.random.default_rng(0)
    score, log_prob, words = rng.normal(0, 5, 2000), rng.normal(0, 4, 2000), rng.integers(5, 9, 2000)
    lists = Lists(np.arange(0, 2000, 8), scale * score, log_prob, words)
    errors = np.ones(2000)
    errors[lists.best(score + 2 * log_prob + 6 * words)] = 0
    weight, length_penalty = tune(lists, errors)
    assert weight / scale == pytest.approx(2, rel=0.3) and length_penalty / scale == pytest.approx(-6, rel=0.35)


def test_the_interval_matches_the_binomial_one():
    rate = error_rate(np.tile([1, 0, 0, 0], 100), np.ones(400))
    half = 196 * (0.25 * 0.75 / 400) ** 0.5
    assert rate == pytest.approx((25, 25 - half, 25 + half), abs=0.5)
