import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import random_lines

import ritornel
from ritornel import InputError

pytest.importorskip("sklearn")
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV

LINES = random_lines("abcd", 30, 4)
TEXTS = [" ".join(line) for line in LINES]
LAST = np.array(["abcd".index(line[-1]) for line in LINES])


def quick(**options):
    return ritornel.Classifier(**{"epochs": 2, "hidden": 8, "threads": 1} | options)


@pytest.mark.parametrize("classes", [[10, 9, 2, -1], ["z", "1", "NA", "é"], [True, False] * 2, [2.0, 10.0, 1.0, 0.0]])
def test_labels_come_back_as_they_were_given(classes):
    y = np.array(classes)[LAST]
    classifier = quick(epochs=150, novelty=0, dropout=0).fit(TEXTS, y)
    assert classifier.classes_.tolist() == sorted(set(classes))
    assert classifier.predict(TEXTS).dtype == y.dtype
    assert classifier.score(TEXTS, y) > 0.9
    np.testing.assert_allclose(classifier.predict_proba(TEXTS).sum(1), 1, atol=1e-12)


def test_every_shape_of_input_gives_the_model_that_train_gives():
    table = pd.DataFrame({"text": TEXTS, "y": LAST})
    model = ritornel.train(table, text="text", label="y", epochs=2, hidden=8, threads=1)
    expected = model.classify(table, distribution=True).filter(like="p(")
    padded = pd.DataFrame([line + [None] * (4 - len(line)) for line in LINES])
    for X in LINES, TEXTS, table.text, table[["text"]], np.array(TEXTS), padded:
        np.testing.assert_allclose(quick().fit(X, table.y).predict_proba(X), expected, atol=1e-6)


def test_a_clone_has_the_options_and_a_pickle_has_the_model():
    classifier = quick(relations="rbp2").fit(TEXTS, LAST)
    copy = clone(classifier).set_params(hidden=5)
    assert is_classifier(copy)
    assert copy.get_params() == classifier.get_params() | {"hidden": 5} != classifier.get_params()
    with pytest.raises(NotFittedError):
        copy.predict(TEXTS)
    restored = pickle.loads(pickle.dumps(classifier))
    np.testing.assert_array_equal(restored.predict_proba(TEXTS), classifier.predict_proba(TEXTS))


def test_a_grid_search_may_vary_an_option_that_was_not_given():
    search = GridSearchCV(quick(epochs=40), {"rate": [1e-9, 0.02]}, cv=2, scoring="neg_log_loss").fit(TEXTS, LAST)
    assert search.best_estimator_.model_.info()["settings"]["rate"] == 0.02


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"hiden": 3}, TEXTS, "did you mean 'hidden'"),
        ({"seeds": "1-2"}, TEXTS, "takes no seeds"),
        ({}, TEXTS[1:], "29 sequences and 30 labels"),
        ({}, "corpus.txt", "many sequences"),
        ({}, CountVectorizer(analyzer="char").fit_transform(TEXTS), "leave out the vectoriser"),
    ],
)
def test_mistakes_are_named(options, X, message):
    with pytest.raises(InputError, match=message):
        quick(**options).fit(X, LAST)


def test_only_the_classifier_needs_scikit_learn():
    code = "import sys; sys.modules['sklearn'] = None; from ritornel import *; from ritornel import Classifier"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "InputError: this needs sklearn" in done.stderr
    assert "[sklearn]" in done.stderr


def test_each_option_is_an_attribute_that_may_be_changed():
    classifier = ritornel.Classifier(hidden=4, epochs=1).set_params(threads=1)
    assert (classifier.hidden, classifier.threads) == (4, 1)
    classifier.hidden = 6
    assert classifier.fit(TEXTS, LAST).model_.info()["settings"]["hidden"] == 6
    assert classifier.get_params() == {"hidden": 6, "epochs": 1, "threads": 1}


@pytest.mark.parametrize("gap", [np.nan, None, pd.NA, pd.NaT, np.float32("nan"), [np.nan]])
def test_a_missing_text_is_an_empty_sequence(gap):
    classifier = quick(tokens="chars").fit(["pq", "qp", "qq", gap], [0, 1, 0, 1])
    assert sorted(classifier.model_.vocabulary) == ["p", "q"]
    np.testing.assert_array_equal(*classifier.predict_proba(["", gap]))


def test_an_option_does_not_hide_the_method_of_its_name():
    classifier = clone(ritornel.Classifier(predict="duration"))
    assert classifier.get_params() == {"predict": "duration"} and callable(classifier.predict)


def test_a_pickle_of_an_earlier_release_has_its_options():
    classifier = ritornel.Classifier.__new__(ritornel.Classifier)
    classifier.__setstate__({"_options": {"hidden": 3}})
    assert classifier.get_params() == {"hidden": 3}
