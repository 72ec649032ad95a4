import numpy as np
import pytest

import ritornel
from ritornel.api.parts import predictors
from ritornel.core.batches import make_batch, renumber


@pytest.mark.parametrize("options", [{}, {"closed": True}, {"no_end": True}, {"order": 1}, {"prune": "0 1"}])
def test_the_shortcuts_agree_with_the_whole_distribution(options):
    rng = np.random.default_rng(0)
    text = [list(map(str, rng.integers(0, 12, 5))) for _ in range(30)] + [[f"rare{i}"] for i in range(9)]
    (model,) = predictors(ritornel.train(text, model="ngram", **options))
    vocabulary = model.vocabulary
    top = len(vocabulary) + (0 if vocabulary.closed else 3)
    sequences = [renumber(rng.integers(1, top, length), vocabulary) for length in rng.integers(1, 20, 40)]
    credits = []
    for part, prediction in model.run(make_batch(sequences, vocabulary), window=7):
        mask, whole = part.mask, prediction.distribution()
        np.testing.assert_allclose(prediction.log_prob(prediction.outcomes.ids()), whole, rtol=1e-6, atol=1e-5)
        np.testing.assert_allclose(np.exp(whole).sum(-1)[mask], 1, atol=1e-5)
        for targets in (part.targets, prediction.top(1)[1][..., 0]):
            own = prediction.log_prob(targets[..., None])
            expected = (own[..., 0] >= whole.max(-1) - 1e-6) / (whole >= own - 1e-6).sum(-1)
            np.testing.assert_allclose(prediction.credit(targets)[mask], expected[mask])
            credits += expected[mask].tolist()
    assert min(credits) == 0 and max(credits) > 0


def test_a_stream_restarts_at_each_line_end():
    text = [["a", "b"], ["b", "a", "a"], ["a", "b"]]
    model = ritornel.train(text, model="ngram", continuous=True)
    expected = ritornel.train(text, model="ngram").score(text)["surprisal"]
    assert model.score(text)["surprisal"].tolist() == pytest.approx(expected.tolist())


def test_validation_data_is_reported():
    valid = [["a", "x", "x"], []]
    model = ritornel.train([["a", "b"], ["b"]], model="ngram", valid=valid)
    assert model.info()["valid_bits"] == pytest.approx(model.evaluate(valid, spell=False)["bits_per_symbol"])


def test_penn_treebank(shared_data):
    model = ritornel.train(shared_data / "ptb" / "ptb.train.txt", model="ngram", closed=True)
    assert 2 ** model.score(shared_data / "ptb" / "ptb.test.txt")["surprisal"].mean() == pytest.approx(141.2, abs=0.1)
