import json
import pickle

import numpy as np
import pandas as pd
import pytest

import ritornel
from ritornel.cli.printing import print_totals
from ritornel.data.reading import Record
from ritornel.scoring.labels import Classified, LabelTotals

QUICK = {"text": "text", "label": "label", "model": "gru", "hidden": 8, "epochs": 30, "threads": 1}


def labelled(labels):
    return pd.DataFrame({"text": ["a a", "b b"] * 6, "label": labels * 6})


@pytest.mark.parametrize("labels", [[10, 2], [True, False], [1.0, 0.5], ["1", "true"], [2**53 + 1, 2**53 + 3]])
def test_labels_come_back_in_their_own_type(labels, tmp_path):
    frame = labelled(labels)
    trained = ritornel.train(frame, **QUICK)
    trained.save(tmp_path / "m.model")
    for model in (trained, ritornel.load(tmp_path / "m.model")):
        pd.testing.assert_series_equal(model.classify(frame)["predicted"], frame["label"], check_names=False)
        first, second = labels
        assert model.evaluate(frame)["confusion"] == {first: {first: 6, second: 0}, second: {first: 0, second: 6}}
        assert set(model.info()["labels"]) == set(labels)


def test_labels_keep_their_type_in_stored_folds_and_are_still_found_by_their_text(tmp_path):
    for _ in range(2):
        result = ritornel.crossval(labelled([10, 2]), folds=2, checkpoint=tmp_path, **QUICK)
        assert result.scores["predicted"].tolist() == [10, 2] * 6
        confusion = pickle.loads(pickle.dumps(result.totals["confusion"]))
        assert confusion[10][10] == confusion["10"]["10"] == 6


def test_the_confusion_table_of_many_labels_holds_only_the_pairs_that_occur(capsys):
    labels = [f"k{number}" for number in range(3000)]
    totals, guesses = LabelTotals(), np.full((2, 3000), -20.0)
    guesses[:, 7] = 0
    totals.add(Classified([Record(["a"], "", 1, 1, label=name) for name in ("k7", "k8")], labels, guesses, np.zeros(2)))
    result = totals.result()
    assert (result["confusion"]["k8"]["k7"], result["confusion"]["k8"]["k8"]) == (1, 0)
    with pytest.raises(KeyError):
        result["confusion"]["k8"]["no label"]
    assert sum(map(len, json.loads(json.dumps(result))["confusion"].values())) == 2
    print_totals(result, as_json=False)
    assert capsys.readouterr().out.endswith("\ntrue\tpredicted\tsequences\nk7\tk7\t1\nk8\tk7\t1\n")
