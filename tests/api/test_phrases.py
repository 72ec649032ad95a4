"""A symbol with spaces stays one symbol."""

import io

import pandas as pd
import pytest

import ritornel
from ritornel.api.phrases import Phrases
from ritornel.cli.main import run

STEPS = ["Take order", "Pack", "Send bill"]
LOG = pd.DataFrame({"case": [1] * 3 + [2] * 3, "step": STEPS * 2})


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trained = ritornel.train(LOG, sequence="case", symbol="step", model="ngram", order=2)
    trained.save("m.model")
    return trained


def piped(monkeypatch, capsys, text, command):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(text.encode()))))
    assert run(command.split()) == 0
    return pd.read_csv(io.StringIO(capsys.readouterr().out), sep="\t")


@pytest.mark.parametrize(
    ("text", "events", "symbols"),
    [
        ("a b c", True, ["a", "b c"]),
        ("A  B a", True, ["A B", "a"]),
        ("x y a b", True, ["x y", "a b"]),
        ("x y a b", False, ["x", "y", "a b"]),
        ("a\tb c d\t", False, ["a", "b c d"]),
        ("", True, []),
    ],
)
def test_a_line_is_cut_into_known_symbols(text, events, symbols):
    assert Phrases(["a b", "b c", "a"], lowercase=True, events=events)(text) == symbols


def test_a_prefix_and_a_sample_keep_names_whole(model, monkeypatch, capsys):
    assert model.predict("Take order Pack").equals(model.predict(STEPS[:2]))
    assert model.generate("Take order", temperature=0) == [STEPS]
    assert run(["generate", "m.model", "--temperature", "0"]) == 0
    sample = capsys.readouterr().out
    assert sample == "\t".join(STEPS) + "\n"
    assert piped(monkeypatch, capsys, sample, "score m.model - --unfinished")["symbol"].tolist() == STEPS
    assert piped(monkeypatch, capsys, "Take order Pack", "score m.model - --by sequence")["symbols"].tolist() == [3]


@pytest.mark.parametrize(
    "text", [LOG.to_csv(), LOG.to_csv(sep=";", quoting=1), LOG.to_json(orient="records", lines=True)]
)
def test_a_piped_table_is_read_by_the_remembered_columns(model, monkeypatch, capsys, text):
    assert piped(monkeypatch, capsys, text, "score m.model - --unfinished")["symbol"].tolist() == STEPS * 2


def test_predict_takes_data(model):
    table = model.predict(data=LOG[:4].rename(columns={"step": "did"}), top=1, symbol="did")
    assert table[["sequence", "symbol"]].to_numpy().tolist() == [["1", "</s>"], ["2", "Pack"]]
    with pytest.raises(ritornel.InputError, match="not both"):
        model.predict("Pack", data=LOG)
