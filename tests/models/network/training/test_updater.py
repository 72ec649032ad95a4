import math

import numpy as np
import pytest
import torch
from helpers import CYCLE, predictor_of, quick_model, random_lines

from ritornel.core.batches import make_batch
from ritornel.models.network.reference import Reference
from ritornel.models.network.training.settings import Settings
from ritornel.models.network.training.updater import Updater
from ritornel.models.network.training.updating import spreading


def trained_module(**options):
    predictor = predictor_of(quick_model(CYCLE, dropout=0, input_dropout=0, **options))
    return Reference(predictor.vocabulary, predictor.design, predictor.arrays(), learning=True).network


def batch_of(lines, vocabulary):
    return make_batch([vocabulary.look_up(line) for line in sorted(lines, key=len, reverse=True)], vocabulary)


@pytest.mark.parametrize("options", [{"model": "scrn", "relations": "repeat", "classes": 3}, {"model": "gru"}])
def test_both_backends_learn_the_same_model(options):
    options = options | {"dropout": 0, "input_dropout": 0}  # the two draw their masks differently
    found, expected = (quick_model(CYCLE, backend=backend, **options) for backend in ("fused", "reference"))
    np.testing.assert_allclose(found.score(CYCLE[:8]).surprisal, expected.score(CYCLE[:8]).surprisal, atol=0.002)


def test_threads_share_a_batch_without_changing_the_gradient():
    network, moments = trained_module(classes=3), []
    batch = batch_of(random_lines(count=7), network.vocabulary)
    for shards in 1, 3:
        with spreading(shards, 10**6) as threads:
            updater = Updater(network, {}, Settings(batch=1, bptt=4, clipping="none"), threads)
            assert len(list(updater.learn(batch, lambda: 0.0, np.random.default_rng(0)))) > 1
        assert updater.shards == shards
        moments.append(updater.optimiser.means)
    torch.testing.assert_close(*moments)


def test_threads_with_dropout_are_repeatable():
    first, second = (predictor_of(quick_model(CYCLE, threads=2, batch=512, dropout=0.3)).arrays() for _ in range(2))
    torch.testing.assert_close(first, second, atol=0, rtol=0)


def test_truncated_gradients_still_carry_the_state():
    network = trained_module(epochs=20)
    batch, updater = batch_of(CYCLE[:8], network.vocabulary), Updater(network, {}, Settings(bptt=2))
    losses = [loss for _, loss in updater.learn(batch, lambda: 0.0, np.random.default_rng(0))]
    assert len(losses) == 4
    assert np.mean(losses) / math.log(2) == pytest.approx(updater.bits([batch]), abs=1e-5)


def test_a_wide_network_without_gates_gets_a_lower_rate_unless_one_is_given():
    def rate(**options):
        return quick_model(epochs=1, model="elman", **options).info()["settings"]["rate"]

    assert rate(hidden=384) == pytest.approx(rate(hidden=100) / 2) and rate(hidden=384, rate=0.01) == 0.01
