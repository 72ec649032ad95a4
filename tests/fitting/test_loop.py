import itertools
import math

import numpy as np
import pytest
from helpers import CYCLE, predictor_of, quick_model, random_lines

import ritornel
from ritornel.models.network.training.learner import NetworkLearner


def weights(model):
    return predictor_of(model).arrays()


def spoil_update(monkeypatch, number, spoil):
    """Call `spoil(learner)` once, after that many updates."""
    original, counter = NetworkLearner.updates, itertools.count(1)

    def updates(self, *arguments):
        for update in original(self, *arguments):
            yield update
            if next(counter) == number:
                spoil(self)

    monkeypatch.setattr(NetworkLearner, "updates", updates)


def interrupt(learner):
    raise KeyboardInterrupt


def test_overfitting_stops_early_and_keeps_the_best():
    lines = random_lines(count=30)
    model = quick_model(lines[:20], valid=lines[20:], hidden=48, epochs=2000, patience=10, novelty=0, dropout=0)
    facts = model.info()
    assert facts["stopped"] == "no more progress"
    assert facts["curve"][-1]["epoch"] < 500
    best = min(point["valid_bits"] for point in facts["curve"])
    assert model.evaluate(lines[20:])["bits_per_symbol"] == pytest.approx(best, abs=1e-4)


def test_the_time_limit_leaves_a_usable_model():
    model = quick_model(epochs=10**6, patience=10**9, time_limit=0.001)
    assert model.info()["stopped"] == "time limit"
    assert math.isfinite(model.evaluate(random_lines())["perplexity"])


def test_a_resumed_run_ends_with_the_same_model(tmp_path, monkeypatch, caplog):
    caplog.set_level("INFO")
    options = {"data": CYCLE, "epochs": 8, "batch": 64, "checkpoint": tmp_path / "run"}
    unbroken = quick_model(**options)
    monkeypatch.setattr("ritornel.fitting.loop._CHECKPOINT_EVERY", 0)
    spoil_update(monkeypatch, 50, interrupt)
    broken = quick_model(**options)
    assert broken.info()["stopped"] == "interrupted"
    assert broken.info()["valid_bits"] < broken.info()["curve"][0]["valid_bits"]
    with pytest.raises(ritornel.InputError, match="other data, settings"):
        quick_model(**options, resume=True, rate=0.1)
    resumed = quick_model(**options, resume=True)
    np.testing.assert_equal(weights(resumed), weights(unbroken))
    assert "Resuming after 49 updates" in caplog.text


def test_a_non_finite_loss_rolls_back_and_says_so(monkeypatch, caplog):
    spoil_update(monkeypatch, 20, lambda learner: [array.fill(math.nan) for array in learner.weights.values()])
    model = quick_model(CYCLE, epochs=8, batch=64)
    assert "not finite" in caplog.text
    assert model.info()["stopped"] == "finished"
    assert model.info()["valid_bits"] < model.info()["curve"][0]["valid_bits"]


@pytest.mark.parametrize("epochs", ["0.5", "1.5", "2"])
def test_epochs_may_be_a_fraction(epochs):
    facts = quick_model(CYCLE, epochs=epochs, batch=32, refit=False).info()
    assert facts["curve"][-1]["epoch"] == pytest.approx(float(epochs), abs=0.1)
    assert str(facts["settings"]["epochs"]) == epochs
