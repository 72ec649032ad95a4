import itertools
import math

import numpy as np
import pytest
import torch
from helpers import predictor_of, quick_model, random_lines

import ritornel
from ritornel.data.batches import make_batch
from ritornel.data.corpus import Tally
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources
from ritornel.families.network.training.classes import find_classes
from ritornel.families.network.training.learner import Learner, spreading
from ritornel.families.network.novelty import hide
from ritornel.families.network.training.plan import slices
from ritornel.fitting.settings import LoopSettings


def corpus_of(lines):
    tally = Tally(Sources(lines).read(Reading()), Reading(), end=True)
    return tally.corpus(tally.vocabulary())


def weights(model):
    return predictor_of(model).state_dict()


def spoil_update(monkeypatch, number, spoil):
    """Call `spoil(learner)` once, after that many updates."""
    original, counter = Learner.updates, itertools.count(1)

    def updates(self, *arguments):
        for update in original(self, *arguments):
            yield update
            if next(counter) == number:
                spoil(self)

    monkeypatch.setattr(Learner, "updates", updates)


def interrupt(learner):
    raise KeyboardInterrupt


CYCLE = [list("abcdefgh"[start:] + "abcdefgh"[:start]) for start in range(8)] * 12


@pytest.mark.parametrize("options", [{"model": "scrn", "relations": "repeat", "classes": 3}, {"model": "gru"}])
def test_both_backends_learn_the_same_model(options):
    found, expected = (quick_model(CYCLE, backend=backend, **options) for backend in ("fused", "reference"))
    np.testing.assert_allclose(found.score(CYCLE[:8]).surprisal, expected.score(CYCLE[:8]).surprisal, atol=0.02)


def test_threads_share_a_batch_without_changing_the_gradient():
    predictor = predictor_of(quick_model(CYCLE, dropout=0, input_dropout=0, classes=3))
    batch = make_batch([predictor.vocabulary.look_up(line) for line in random_lines(count=7)], predictor.vocabulary)
    moments = []
    for shards in 1, 3:
        with spreading(shards, shards) as spread:
            learner = Learner(predictor, LoopSettings(batch=1, bptt=4, clipping="none"), shards=shards, spread=spread)
            assert len(list(learner.updates(batch, lambda: 0.0, np.random.default_rng(0)))) > 1
        moments.append(learner.optimiser.means)
    torch.testing.assert_close(*moments)


def test_threads_with_dropout_are_repeatable():
    first, second = (weights(quick_model(CYCLE, threads=2, batch=512, dropout=0.3)) for _ in range(2))
    torch.testing.assert_close(first, second, atol=0, rtol=0)


def test_truncated_gradients_still_carry_the_state():
    predictor = predictor_of(quick_model(CYCLE, dropout=0, input_dropout=0, epochs=20))
    batch = make_batch([predictor.vocabulary.look_up(line) for line in CYCLE[:8]], predictor.vocabulary)
    learner = Learner(predictor, LoopSettings(bptt=2))
    losses = [loss for _, loss in learner.updates(batch, lambda: 0.0, np.random.default_rng(0))]
    assert len(losses) == 4
    assert np.mean(losses) / math.log(2) == pytest.approx(learner.bits([batch]), abs=1e-5)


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
    monkeypatch.setattr("ritornel.training.keeper._CHECKPOINT_EVERY", 0)
    spoil_update(monkeypatch, 50, interrupt)
    broken = quick_model(**options)
    assert broken.info()["stopped"] == "interrupted"
    assert broken.info()["valid_bits"] < broken.info()["curve"][0]["valid_bits"]
    with pytest.raises(ritornel.InputError, match="other data, settings"):
        quick_model(**options, resume=True, rate=0.1)
    resumed = quick_model(**options, resume=True)
    torch.testing.assert_close(weights(resumed), weights(unbroken), atol=0, rtol=0)
    assert "Resuming after 39 updates" in caplog.text


def test_a_non_finite_loss_rolls_back_and_says_so(monkeypatch, caplog):
    spoil_update(monkeypatch, 20, lambda learner: [p.data.fill_(math.nan) for p in learner.parameters])
    model = quick_model(CYCLE, epochs=8, batch=64)
    assert "not finite" in caplog.text
    assert model.info()["stopped"] == "finished"
    assert model.info()["valid_bits"] < model.info()["curve"][0]["valid_bits"]


def test_hiding_keeps_the_pattern_of_identities():
    corpus = corpus_of(random_lines(count=60))
    spans, known = slices(corpus, 4), len(corpus.vocabulary)
    batch = hide(corpus, spans, np.zeros(known + 1), 0.5, np.random.default_rng(0))
    hidden = (batch.targets >= known).any(1)
    assert 10 < hidden.sum() < 45
    for index, (row, mask) in enumerate(zip(batch.targets, batch.mask, strict=True)):
        assert np.array_equal(row[mask] == row[mask, None], corpus[index] == corpus[index][:, None])
        assert row[mask][-1] == 0
    assert (batch.weights[hidden, 0] < 0.1).all()
    assert (batch.weights[~hidden, 0] == 1).all()


def test_slices_cover_a_long_stream_exactly():
    corpus = corpus_of([["a"] * 5000, ["b"] * 3])
    spans = slices(corpus, 8)
    assert len(spans) == 9
    assert np.array_equal(np.concatenate([np.arange(*span) for span in spans]), np.arange(len(corpus.ids)))


def test_symbols_that_keep_the_same_company_share_a_class():
    rng, kinds = np.random.default_rng(0), [[f"{kind}{i}" for i in range(9)] for kind in "xyz"]
    corpus = corpus_of([[str(rng.choice(kind)) for kind in kinds] for _ in range(300)])
    classes = find_classes(corpus, 3, sweeps=5)
    assert [len(set(classes[corpus.vocabulary.look_up(kind)])) for kind in kinds] == [1, 1, 1]
    assert len(set(classes)) == 5


@pytest.mark.parametrize("epochs", ["0.5", "1.5", "2"])
def test_epochs_may_be_a_fraction(epochs):
    facts = quick_model(CYCLE, epochs=epochs, batch=32, refit=False).info()
    assert facts["curve"][-1]["epoch"] == pytest.approx(float(epochs), abs=0.1)
    assert str(facts["settings"]["epochs"]) == epochs


def test_a_wide_network_without_gates_gets_a_lower_rate_unless_one_is_given():
    def rate(**options):
        return quick_model(epochs=1, model="elman", **options).info()["settings"]["rate"]

    assert rate(hidden=384) == pytest.approx(rate(hidden=100) / 2) and rate(hidden=384, rate=0.01) == 0.01
