from collections import Counter

import numpy as np
import pandas as pd
import pytest
from helpers import predictor_of

import ritornel
from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import Vocabulary
from ritornel.fitting.rehearsal import joined, samples

HISTORY = [list("abc")] * 150 + [list("adec")] * 50


def new_data(predictor, *ids):
    vocabulary = Vocabulary([*predictor.vocabulary.symbols[1:], "x"])
    return Corpus(vocabulary, np.array([*ids, 0], np.int32), np.array([0, len(ids) + 1]))


def spelled(corpus):
    names = corpus.vocabulary.symbols
    return [
        "".join(names[i] if i < len(names) else "?" for i in ids if i)
        for ids in map(corpus.__getitem__, range(len(corpus)))
    ]


@pytest.mark.parametrize("model", ["ngram", "ppm", "gru"])
def test_samples_have_the_old_paths_in_their_shares_and_no_new_symbol(model):
    old = predictor_of(ritornel.train(HISTORY, model=model, threads=1))
    new = new_data(old, 1, 6, 2)
    drawn = spelled(samples(old, new, np.random.default_rng(0), 4000))
    shares = {path: count / len(drawn) for path, count in Counter(drawn).items()}
    assert (shares["abc"], shares["adec"]) == pytest.approx((0.75, 0.25), abs=0.06)
    assert "x" not in "".join(drawn)


def test_a_classifier_gives_sequences_for_each_of_its_labels():
    table = pd.DataFrame({"text": ["p a q", "q p a", "p b q", "b q q"] * 8, "kind": list("AABB") * 8})
    old = predictor_of(ritornel.train(table, text="text", label="kind", epochs=40, threads=1))
    found = samples(old, new_data(old, 1, 5, 2), np.random.default_rng(0), 2000)
    assert 0.35 < found.labels.count("A") / len(found) < 0.65
    assert "x" not in "".join(spelled(found))
    assert np.mean(old.surprisals(found) < 1) > 0.85  # the label is the likelier one


def test_joined_corpora_have_unknown_values_for_the_attributes_that_one_lacks():
    plain = Corpus(Vocabulary(["a"]), np.array([1, 0], np.int32), np.array([0, 2]))
    priced = Corpus(plain.vocabulary, plain.ids, plain.offsets, {"@price": np.array([5, np.nan])})
    both = joined(plain, priced)
    assert both.offsets.tolist() == [0, 2, 4]
    np.testing.assert_equal(both.features["@price"], [np.nan, np.nan, 5, np.nan])
