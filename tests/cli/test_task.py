import io

import pandas as pd
import pytest

import ritornel
from ritornel.cli.main import run
from ritornel.errors import InputError


@pytest.fixture
def table(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call(command):
        assert run(command.split()) == 0
        printed = capsys.readouterr().out
        return pd.read_csv(io.StringIO(printed), sep="\t") if printed else None

    return call


@pytest.mark.parametrize("name", ["anbncn", "copying", "parity-check"])
def test_learn_generalises_and_draws(name, table, tmp_path):
    rows = table(f"task learn {name} --lengths 30,300 --set samples=4 --set examples=40 --threads 1")
    assert rows["length"].tolist() == [30, 300]
    assert rows["sequence_accuracy"].tolist() == [1, 1]
    assert (rows["symbol_chance"] <= 0.5).all()
    assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")


def test_a_file_of_short_reversals_teaches_long_ones_of_new_symbols(table):
    table("task sample reversal --count 400 --lengths 1-10 -o short.txt")
    table("task sample reversal --count 4 --lengths 30,300 --held-out -o long.txt")
    table("train short.txt --memory symbol-stack --set restarts=2 --threads 1 -o m")
    after = table("evaluate m long.txt --by length --after # --threads 1")
    assert after[["length", "sequences", "symbols"]].to_numpy().tolist() == [[61, 2, 62], [601, 2, 602]]
    assert after["sequence_accuracy"].tolist() == [1, 1]
    assert table("evaluate m long.txt --by length --threads 1")["sequence_accuracy"].tolist() == [0, 0]
    with pytest.raises(InputError, match="nothing to score after 'x'"):
        ritornel.load("m").evaluate("long.txt", by="length", after="x")


def test_list_and_sample(table):
    assert {"anbn", "bucket-sort", "nested-tags"} <= set(table("task list")["name"])
    rows = table("task sample bucket-sort --count 3 --lengths 5")
    assert [sorted(text.split()) for text in rows["text"]] == [answer.split() for answer in rows["answer"]]


def test_a_sample_has_every_length_or_says_so(capsys):
    assert run(["task", "sample", "anbn", "--lengths", "1-15", "-o", "-"]) == 0
    assert [line.count("a") for line in capsys.readouterr().out.splitlines()] == list(range(1, 16))
    assert run(["task", "sample", "anbn", "--lengths", "1-15", "--count", "4"]) == 0
    assert "only the sizes up to 4" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("task learn anbm", "did you mean 'anbn'"),
        ("task learn anbn --set hiden=3", "did you mean 'hidden'"),
        ("task learn anbn --set memories=0", "need recurrence"),
        ("task learn anbn --plot a.doc", "--plot writes"),
        ("task learn bucket-sort --model lstm --set examples=1", "answered over blanks"),
        ("task sample anbn --held-out", "same symbols"),
        ("task sample dyck-1", "K from 2"),
        ("task sample Dyck", "did you mean 'dyck-2'"),
        ("task sample AnBn", "did you mean 'anbn'"),
        ("task sample Reversl", "did you mean 'reversal'"),
        ("task sample ABA --lengths=", "one length"),
        ("task learn ABA --set seed=3", "seed is not a setting"),
        ("task learn anbn --model ngram --set closed=perhaps", "closed=perhaps"),
    ],
)
def test_mistakes(command, cause, table, capsys):
    assert run(command.split()) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(("name", "memory"), [("memorisation", "list"), ("memorisation", "tape"), ("anbn", "grid")])
def test_every_memory_learns_a_task_for_ten_times_the_length(name, memory, table):
    rows = table(f"task learn {name} --memory {memory} --seed 1 --lengths 200 --set samples=4 --threads 1")
    assert rows["sequence_accuracy"].tolist() == [1]
