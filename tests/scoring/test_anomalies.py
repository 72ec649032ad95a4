import json

import numpy as np
import pandas as pd
import pytest

import ritornel
from ritornel.cli.main import run
from ritornel.errors import InputError
from ritornel.scoring.anomalies import Detection, SequenceScores, fit_threshold, measure

USUAL = [["open", "check", "close"]] * 20 + [["open", "check", "check", "close"]] * 5
LOG = """case,step,time,odd
a,close,2024-01-01 12:00,no
b,open,2024-01-01 09:00,
a,open,2024-01-01 10:00,no
b,refund,2024-01-01 09:30,YES
a,check,2024-01-01 11:00,no
b,close,2024-01-01 13:00,
"""


def test_the_measures_of_a_known_ranking():
    found, normal = SequenceScores(Detection()), SequenceScores(Detection())
    found.scores, found.labels = [1, 2, 3, 3, 5, 6], [False, False, True, False, True, True]
    normal.scores = [1.5, 0.5]
    result = measure(found, normal, Detection())
    assert result["auc"] == pytest.approx(8.5 / 9)
    assert [result[name] for name in ("threshold", "precision", "recall", "false_alarm_rate")] == [1.5, 0.6, 1, 2 / 3]
    assert measure(found, normal, Detection(threshold=3))["recall"] == 2 / 3


@pytest.mark.parametrize(("share", "threshold"), [(0, 99), (0.01, 99), (0.02, 98), (0.29, 71)])
def test_a_fitted_threshold_allows_no_more_alarms_than_asked(share, threshold):
    assert fit_threshold(list(range(100))[::-1], share) == threshold


@pytest.mark.parametrize(("count", "share", "expected"), [(15, 0.01, 1 / 16), (99, 0.05, 0.05)])
@pytest.mark.parametrize("given_again", [False, True])
def test_the_reported_rate_is_that_of_new_sequences(count, share, expected, given_again):
    rng, reported, real = np.random.default_rng(0), [], []
    for _ in range(200):
        found, normal = SequenceScores(Detection()), SequenceScores(Detection())
        found.scores, found.labels = [*rng.random(count), 2], [False] * count + [True]
        normal.scores = found.scores[:-1] if given_again else []
        result = measure(found, normal, Detection(false_alarms=share))
        reported.append(result["false_alarm_rate"])
        real.append(1 - result["threshold"])
    assert [np.mean(reported), np.mean(real)] == pytest.approx([expected, expected], abs=0.011)


def test_an_analyst_ranks_cases_and_measures_detection(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    ritornel.train(USUAL, model="ppm").save("m")
    (tmp_path / "log.csv").write_text(LOG)
    (tmp_path / "normal.csv").write_text(LOG.replace("refund", "check"))
    columns = ["--sequence", "case", "--symbol", "step", "--sort-by", "time"]
    assert run(["score", "m", "log.csv", *columns, "--by", "sequence", "--sort", "max_surprisal", "-o", "o.csv"]) == 0
    assert pd.read_csv("o.csv").loc[0, ["sequence", "worst_row", "worst_symbol"]].tolist() == ["b", 5, "refund"]
    assert run(["evaluate", "m", "log.csv", *columns, "--anomaly", "odd", "--normal", "normal.csv", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert [result[name] for name in ("auc", "precision", "recall", "threshold_from")] == [1, 1, 1, "--normal"]


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        ([0, "maybe"], {"anomaly": "odd"}, "line 2: 'maybe'"),
        ([0, 0], {"anomaly": "odd"}, "both kinds"),
        ([0, 1], {"threshold": 3}, "needs --anomaly"),
        ([0, 1], {"anomaly": "odd", "threshold": 3, "false_alarms": 0.1}, "not both"),
    ],
)
def test_mistakes_are_named(labels, options, cause):
    table = pd.DataFrame({"steps": ["open close", "close"], "odd": labels})
    with pytest.raises(InputError, match=cause):
        ritornel.train(USUAL, model="ppm").evaluate(table, text="steps", **options)
