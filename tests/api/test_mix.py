import numpy as np
import pytest

import ritornel
from ritornel.api.parts import predictors
from ritornel.models.ngram import arpa_file


def topical(count, seed):
    """Each line keeps to a few words of its own, which a cache can learn and an n-gram cannot."""
    rng = np.random.default_rng(seed)
    return [[f"w{i}" for i in rng.choice(rng.integers(0, 30, 3), 20)] for _ in range(count)]


TRAINING, TUNING, TEST = topical(80, 0), topical(20, 1), topical(6, 2)
NOVEL = [["w1", "x", "w2", "x", "y", "w1", "x"], []]


def probabilities(model, data=TEST, **options):
    return 2 ** -model.score(data, **options)["surprisal"].to_numpy()


@pytest.fixture(scope="module")
def ngram():
    return ritornel.train(TRAINING, model="ngram", order=2)


@pytest.fixture(scope="module")
def network(ngram):
    """It numbers the symbols otherwise than the n-gram does."""
    options = {"hidden": 12, "epochs": 3, "refit": False, "threads": 1}
    return ritornel.train(TRAINING, model="elman", alphabet=sorted(ngram.vocabulary), **options)


def test_a_linear_mixture_is_the_weighted_sum(ngram, network):
    mixed = probabilities(ritornel.mix([ngram, network], weights=[3, 1]), TEST + NOVEL)
    expected = 0.75 * probabilities(ngram, TEST + NOVEL) + 0.25 * probabilities(network, TEST + NOVEL)
    assert mixed == pytest.approx(expected, rel=1e-5)


def test_a_geometric_mixture_is_the_normalised_product(ngram, network):
    def after(model):
        return model.predict(["w1", "x"], top=99).set_index("symbol")["probability"].sort_index()

    product = after(ngram) ** 0.5 * after(network) ** 0.75
    found = after(ritornel.mix([ngram, network], geometric=True, weights=[0.5, 0.75]))
    assert found.to_dict() == pytest.approx((product / product.sum()).to_dict(), rel=1e-4)


@pytest.mark.parametrize("geometric", [False, True])
def test_caches_help_and_the_whole_saves_as_one_file(ngram, network, geometric, tmp_path):
    plain = ritornel.mix([ngram, network], TUNING, geometric=geometric)
    assert plain.info()["tune_bits"] <= min(part["tune_bits"] for part in plain.info()["parts"]) + 1e-3
    cached = ritornel.mix([ngram, network], TUNING, geometric=geometric, cache=["ngram", "neural"])
    assert cached.evaluate(TUNING)["bits_per_symbol"] == pytest.approx(cached.info()["tune_bits"], rel=1e-5)
    assert cached.evaluate(TEST)["perplexity"] < 0.8 * plain.evaluate(TEST)["perplexity"]
    assert cached.predict(NOVEL[0], top=99)["probability"].sum() == pytest.approx(1, abs=1e-5)
    cached.save(tmp_path / "mixed.model")
    assert (probabilities(ritornel.load(tmp_path / "mixed.model"), NOVEL) == probabilities(cached, NOVEL)).all()


@pytest.mark.parametrize("extra", [[], ["<unk>"]])
def test_an_arpa_file_mixes_with_or_without_a_literal_unk(ngram, extra, tmp_path):
    arpa_file.write(predictors(ngram)[0], tmp_path / "lm.arpa")
    other = ritornel.train(TUNING, model="ngram", alphabet=extra + ngram.vocabulary[::-1])
    mixed = ritornel.mix([tmp_path / "lm.arpa", other])
    assert probabilities(mixed) == pytest.approx((probabilities(ngram) + probabilities(other)) / 2, rel=1e-4)
    assert mixed.predict(NOVEL[0], top=99)["probability"].sum() == pytest.approx(1, abs=1e-5)


def test_adaptation_learns_on_a_copy_and_never_looks_ahead(ngram, network):
    text = [["w3", "w9", "w20", "w11"] * 100]
    static, adapted = probabilities(network, text), probabilities(network, text, adapt=True)
    assert adapted[:10] == pytest.approx(static[:10], rel=1e-5)
    assert np.log(adapted[-100:]).mean() > np.log(static[-100:]).mean() + 0.1
    assert (probabilities(network, text) == static).all()
    mixed = probabilities(ritornel.mix([ngram, network]), text, adapt=True)
    assert mixed == pytest.approx((probabilities(ngram, text) + adapted) / 2, rel=1e-4)


def test_weights_can_be_fitted_for_adaptation(ngram, network):
    mixed = ritornel.mix([network, ngram], TUNING, cache="neural", adapt=True)
    assert mixed.evaluate(TUNING, adapt=True)["bits_per_symbol"] == pytest.approx(mixed.info()["tune_bits"], rel=1e-4)


def test_mistakes_are_named(ngram):
    def other(**options):
        return ritornel.train(TRAINING, model="ngram", **options)

    for message, attempt in {
        "--alphabet": lambda: ritornel.mix([ngram, ritornel.train([["a"]], model="ngram")]),
        "--closed": lambda: ritornel.mix([ngram, other(closed=True)]),
        "--no-end": lambda: ritornel.mix([ngram, other(no_end=True)]),
        "--lowercase": lambda: ritornel.mix([ngram, other(lowercase=True)]),
        "--tune DATA": lambda: ritornel.mix([ngram], cache="unigram"),
        "hidden states": lambda: ritornel.mix([ngram], TUNING, cache="neural"),
        "did you mean 'unigram'": lambda: ritornel.mix([ngram], TUNING, cache="unigrams"),
        "positive number": lambda: ritornel.mix([ngram, ngram], weights=[1, 0]),
        "has none": lambda: ngram.score(TEST, adapt=True),
    }.items():
        with pytest.raises(ritornel.InputError, match=message):
            attempt()
