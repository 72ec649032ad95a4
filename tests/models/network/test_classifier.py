import itertools
import json

import numpy as np
import pandas as pd
import pytest

import ritornel
from ritornel.api.patterns import learn_patterns
from ritornel.cli.main import run
from ritornel.core.events import Events
from ritornel.models.network.inputs import _lags
from ritornel.models.network.training.updater import Updater
from ritornel.tasks.patterns import typed_pattern_task


def table(symbols):
    pairs = list(zip(symbols, symbols[1:] + symbols[:1], strict=True))
    shapes = {"echo": "{0} {1} {0}", "double": "{0} {1} {1}", "long": "{0} {1} {0} {1} {1}"}
    return pd.DataFrame(
        [{"text": shape.format(*pair), "kind": kind} for kind, shape in shapes.items() for pair in pairs]
    )


def fit(data=None, **options):
    data = table("abcdefgh") if data is None else data
    return ritornel.train(data, text="text", label="kind", **{"threads": 1, "epochs": 2} | options)


@pytest.fixture(scope="module")
def model():
    return fit(epochs=100)


def test_three_classes_of_unequal_length_on_novel_symbols(model):
    totals = model.evaluate(table("uvwx"))
    assert (totals["accuracy"], totals["novel_rate"]) == (1, 1)
    assert totals["confusion"]["echo"] == {"double": 0, "echo": 4, "long": 0}


def test_a_label_depends_on_neither_the_batch_nor_the_names_of_novel_symbols(model):
    sequences = [["x", "a", "x"], [], list("xyz") * 400, ["p", "a", "p"]]
    together = model.classify(sequences, distribution=True).filter(like="p(").to_numpy()
    alone = [model.classify([sequence], distribution=True).filter(like="p(").to_numpy()[0] for sequence in sequences]
    np.testing.assert_allclose(together, alone, atol=1e-5)
    np.testing.assert_allclose(together[0], together[3], atol=1e-6)
    np.testing.assert_allclose(together.sum(1), 1, atol=1e-5)


def test_lags():
    def lags(*ids):
        return _lags(Events(np.array([ids]), np.ones((1, len(ids)), bool), None), ({},))[0][0].tolist()

    assert lags(5, 7, 5, 5, 7) == [0, 0, 2, 1, 3]
    assert lags(*range(100), 68, 0)[-2:] == [32, 34]


@pytest.mark.parametrize(
    ("options", "lowest", "highest"),
    [
        ({"examples": 200, "vocabulary": 40, "flipped": 0.1, "epochs": 8}, 1, 1),
        ({"model": "scrn", "relations": "rbp2", "epochs": 60}, 1, 1),
        ({"model": "ffnn", "relations": "erbp-l2", "epochs": 60}, 1, 1),
        ({"model": "lstm", "epochs": 20}, 0.5, 0.5),
    ],
)
def test_relations_are_what_carries_a_rule_to_new_symbols(options, lowest, highest):
    assert lowest <= learn_patterns(typed_pattern_task("ABA/ABB"), [1], options).accuracy[0] <= highest


def test_an_interrupted_run_resumes_to_the_same_model(tmp_path, monkeypatch):
    unbroken = fit(epochs=25).classify(table("uvw")).probability
    learn, calls = Updater.learn, itertools.count()

    def failing(*arguments):
        if next(calls) == 15:
            raise OSError
        return learn(*arguments)

    monkeypatch.setattr("ritornel.fitting.loop._CHECKPOINT_EVERY", 0)
    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(Updater, "learn", failing)
        fit(epochs=25, checkpoint=tmp_path)
    assert list(tmp_path.iterdir())
    assert fit(epochs=25, checkpoint=tmp_path, resume=True).classify(table("uvw")).probability.equals(unbroken)


def test_a_non_finite_loss_rolls_back_and_says_so(caplog):
    model = fit(epochs=25, rate=1e30)
    assert model.info()["stopped"] == "non-finite loss" and "was not finite" in caplog.text
    assert model.classify(table("uvw")).probability.between(0, 1).all()


def test_init_takes_other_labels(model):
    further = fit(table("abcd").assign(kind=["near", "far"] * 6), init=model)
    assert further.info()["labels"] == ["far", "near"]


def test_the_commands(model, tmp_path, capsys):
    path, data, lines = (str(tmp_path / name) for name in ("m", "new.csv", "new.txt"))
    model.save(path)
    table("uv").replace("long", "unheard of").to_csv(data, index=False)
    (tmp_path / "new.txt").write_text("wo fe wo\nwo fe fe\n")
    assert run(["classify", path, lines]) == 0
    rows = [line.split("\t") for line in capsys.readouterr().out.splitlines()]
    assert rows[0] == ["source", "sequence", "predicted", "probability"]
    assert [row[2] for row in rows[1:]] == ["echo", "double"]
    assert run(["evaluate", path, data]) == 0
    assert "unheard of\t0\t0\t2" in capsys.readouterr().out
    assert run(["evaluate", path, data, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["accuracy"] == pytest.approx(2 / 3)
    assert run(["evaluate", path, lines]) == 2
    assert "has no labels" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (table("abc").assign(kind="same"), {}, "the single class 'same'"),
        (table("abc").replace("long", None), {}, "line 7: the cell in column 'kind' is empty"),
        (table("abc").drop(columns="kind"), {}, "unknown column 'kind'"),
        ([["a", "b"], ["b", "b"]], {}, "2 of the 2 training sequences have no label"),
        (None, {"relations": "rbp3"}, "use rbp2"),
        (None, {"valid": table("abc").assign(kind="new")}, "'new' does not occur in training"),
    ],
)
def test_mistakes_are_named(data, options, cause):
    with pytest.raises(ritornel.InputError, match=cause):
        fit(data, **options)


def test_counts_decide_where_the_network_has_learned_nothing():
    rng = np.random.default_rng(0)

    def words(count):
        rows = [{"text": [f"{kind}{i}" for i in rng.integers(60, size=4)], "kind": kind} for kind in "xy" * count]
        return pd.DataFrame(rows)

    training, test = words(120), words(20)
    assert fit(training, rate=1e-6).evaluate(test)["accuracy"] == 1
    assert fit(training, rate=1e-6, model="gru").evaluate(test)["accuracy"] < 0.8


def marked(count, flipped, seed):
    """One letter among others gives the label, but a share of the labels is wrong."""
    rng = np.random.default_rng(seed)
    marks = rng.integers(2, size=count)
    texts = [" ".join(rng.permutation(["YZ"[mark], *rng.choice(list("abcdefghijklmnop"), 5)])) for mark in marks]
    return pd.DataFrame({"text": texts, "kind": marks ^ (rng.random(count) < flipped)})


@pytest.mark.parametrize(
    ("count", "flipped", "options", "least"),
    [(40, 0.5, {}, 0), (60, 0.5, {"model": "gru"}, 0), (120, 0.2, {}, 0.68), (260, 0.2, {}, 0.7), (40, 0, {}, 0.97)],
)
def test_the_probability_of_a_label_is_near_its_chance_of_being_right(count, flipped, options, least):
    model, test = fit(marked(count, flipped, 0), epochs=60, **options), marked(500, flipped, 1)
    accuracy = model.evaluate(test)["accuracy"]
    assert model.classify(test)["probability"].mean() == pytest.approx(accuracy, abs=0.12)
    assert accuracy >= least


def test_one_example_of_each_class_is_learned_without_certainty():
    data = pd.DataFrame({"text": ["a b", "c d"], "kind": ["x", "y"]})
    found = fit(data, epochs=60).classify(data)
    assert found.predicted.tolist() == ["x", "y"] and found.probability.between(0.6, 0.9).all()
