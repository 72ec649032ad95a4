import numpy as np
import pytest

import ritornel
from ritornel.api.patterns import learn_patterns
from ritornel.models.network import module
from ritornel.tasks.patterns import typed_pattern_task

LINES = [list(line) for line in ("abab", "bcbca", "cac", "aabc")] * 3
QUICK = {"epochs": 2, "hidden": 6, "refit": False, "threads": 1}


@pytest.mark.parametrize("core", ["ffnn", "elman", "scrn", "gru", "lstm"])
@pytest.mark.parametrize("relations", ["rbp1n", "rbp1p", "rbp2", "rbp3", "erbp-l1", "erbp-l2"])
def test_a_prediction_never_depends_on_its_target(core, relations):
    model = ritornel.train(LINES, model=core, relations=relations, layers=2, **QUICK)
    scores = model.score([["a", "x", "b", last] for last in ("a", "b", "c", "x", "y")], distribution=True, spell=False)
    fourth = scores[scores.position == 4]
    distributions = fourth.filter(like="p(").to_numpy()
    np.testing.assert_allclose(distributions, distributions[[0] * 5], atol=1e-6)
    assert (2**-fourth.surprisal).sum() + fourth["p(</s>)"].iloc[0] == pytest.approx(1, abs=1e-5)


def test_the_input_gain_is_stored_and_is_refused_without_comparison_units(tmp_path):
    usual, same, strong = (ritornel.train(LINES, relations="rbp2", input_gain=gain, **QUICK) for gain in (0, 1, 3))
    strong.save(tmp_path / "m")
    bits = [model.evaluate(LINES)["bits_per_symbol"] for model in (usual, same, strong, ritornel.load(tmp_path / "m"))]
    assert bits[0] == bits[1] != bits[2] == bits[3]
    with pytest.raises(ritornel.InputError, match="input_gain does nothing"):
        ritornel.train(LINES, model="lstm", input_gain=1, **QUICK)


def test_teacher_forcing_belongs_to_training_only(monkeypatch):
    forced, free = (
        ritornel.train(LINES, relations="rbp3", **how, **QUICK) for how in ({"forced": True}, {"fusion": "mixture"})
    )
    monkeypatch.delattr(module, "repetitions")
    assert forced.evaluate(LINES)["bits_per_symbol"] != free.evaluate(LINES)["bits_per_symbol"]


def test_rbp3_offsets_the_logits_unless_it_is_forced():
    def fusion(**settings):
        return ritornel.train(LINES, relations="rbp3", **settings, **QUICK).info()["settings"]["fusion"]

    assert [fusion(), fusion(forced=False), fusion(forced=True)] == ["logits", "logits", "mixture"]
    with pytest.raises(ritornel.InputError, match="forced does nothing"):
        fusion(forced=True, fusion="logits")


def test_only_rbp3_predicts_a_novel_symbol():
    def accuracy(relations):
        options = {"model": "elman", "relations": relations, "epochs": 100, "hidden": 16, "refit": False, "threads": 1}
        return learn_patterns(typed_pattern_task("ABCB"), [1], options).accuracy[0]

    assert accuracy("rbp3") == 1
    assert accuracy("rbp2") <= 1 / 3 + 1e-9


def test_the_prior_holds_erbp_near_the_wiring():
    def gap(prior):
        model = ritornel.train(LINES, relations="erbp-l2", prior=prior, **QUICK | {"epochs": 40})
        return model._members[0].predictor.reference.network.erbp.penalty().item()

    assert gap(10) < gap(0) / 10


def test_a_saved_model_scores_alike_and_can_be_trained_further(tmp_path):
    model = ritornel.train(LINES, model="gru", relations="erbp-l1", classes=3, **QUICK)
    model.save(tmp_path / "m")
    assert ritornel.load(tmp_path / "m").evaluate(LINES) == model.evaluate(LINES)
    further = ritornel.train(LINES, relations="erbp-l1", init=model, epochs=20, threads=1)
    assert further.evaluate(LINES)["bits_per_symbol"] < model.evaluate(LINES)["bits_per_symbol"]
    with pytest.raises(ritornel.InputError, match="cannot change"):
        ritornel.train(LINES, relations="rbp2", init=model)
    with pytest.raises(ritornel.InputError, match="forced does nothing"):
        ritornel.train(LINES, relations="rbp2", forced=True)
