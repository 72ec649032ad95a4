"""The tokens that training chooses, and that everything which trains agrees with."""

import io
import os
import sys
from pathlib import Path

import pandas as pd
import pytest

import ritornel
from ritornel.cli.main import run

PROSE = ["An owl met a hen.", "A hen, an owl and a fox met.", "Did a fox see an owl?"]
STRINGS = ["ab", "aabb", "aaabbb", "aaaabbbb"]


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(lines, name="train.txt"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return name


def trained(data, **options):
    return ritornel.train(data, model="ngram", order=2, threads=1, **options)


def tokens_of(model):
    return model.info()["reading"]["tokens"]


@pytest.mark.parametrize(
    ("lines", "tokens"),
    [
        (PROSE, "words"),
        (["it rained.", "it snowed."], "words"),
        (["Où est le chat ?", "Il dort, je crois."], "words"),
        (["बिल्ली सो रही है।"], "words"),
        (["mr. lee does n't own <unk> of acme inc.", "the u.s. spent $ N"], "whitespace"),
        (["Mr. Lee left , and Acme Inc. fell ."], "whitespace"),
        (["(0 (1 )1 )0", "(1 )1"], "whitespace"),
        (["syn! ack? fin!", "syn! rst?"], "whitespace"),
        (["INFO: disk.open 3.5", "WARN: disk.full 12"], "whitespace"),
        (["home"] * 40 + ["home cart", "home cart pay"], "whitespace"),
        (["a", "b"], "whitespace"),
        (STRINGS, "chars"),
        ([f"2024-03-{day:02}" for day in range(1, 20)] + ["not known"], "chars"),
        (["我们明天用 Python 写一个程序。", "他昨天买了一台 Mac 电脑和两本书。"], "chars"),
    ],
)
def test_the_choice_in_files_and_columns(lines, tokens):
    assert tokens_of(trained(saved(lines))) == tokens
    assert tokens_of(trained(pd.DataFrame({"id": 1, "line": lines}), text="line")) == tokens
    assert tokens_of(trained(saved(lines), tokens="whitespace")) == "whitespace"


def test_a_stored_model_reads_as_it_chose():
    trained(saved(line + " " for line in STRINGS)).save("m.model")
    model = ritornel.load("m.model")
    assert sorted(model.vocabulary) == ["a", "b"]
    assert model.score(saved([" ba "]), unfinished=True)["symbol"].tolist() == ["b", "a"]
    assert (
        tokens_of(
            ritornel.train(saved(PROSE), model="ppm", init=ritornel.train(saved(STRINGS, "old.txt"), model="ppm"))
        )
        == "chars"
    )


def test_a_pipe_is_read_once(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"ab\naabb\n")))
    assert sorted(trained("-").vocabulary) == ["a", "b"]


def test_words_joined_by_commas_get_the_option_that_splits_them(caplog):
    trained(saved(["open,pay,close", "open,close"]))
    assert '--tokens "regex:[^,]+"' in caplog.text


@pytest.mark.parametrize("lines", [PROSE, STRINGS, ["a b", "b"]])
def test_own_sentence_marks_change_nothing(lines):
    plain = trained(saved(lines, "plain.txt"))
    marked = trained(saved(f"<s> {line} </s>" for line in lines))
    assert marked.evaluate("train.txt") == marked.evaluate("plain.txt") == plain.evaluate("plain.txt")


def test_own_sentence_marks_round_lists():
    assert trained([["<s>", "a", "</s>"], ["<s>", "a", "a", "</s>"]]).vocabulary == ["a"]


def test_validation_folds_and_sweeps_are_cut_alike():
    data = saved(PROSE * 2)
    valid = saved(["A fox met a hen."], "valid.txt")
    assert (
        trained(data, valid=valid).info()["valid_bits"]
        == trained(data, valid=valid, tokens="words").info()["valid_bits"]
    )
    options = {"folds": 2, "model": "ngram", "threads": 1}
    assert ritornel.crossval(data, **options).totals == ritornel.crossval(data, tokens="words", **options).totals
    saved(['data = "train.txt"', 'test = "valid.txt"', "[grid]", 'model = ["ngram"]'], "sweep.toml")
    assert run(["sweep", "sweep.toml", "--threads", "1", "-o", "table.tsv"]) == 0
    assert pd.read_csv("table.tsv", sep="\t")[["symbols", "novel_rate"]].to_numpy().tolist() == [[7, 0]]


def test_an_alphabet_agrees_with_the_choice():
    assert trained(saved(STRINGS), alphabet=saved(["abc d"], "letters.txt")).vocabulary == list("abcd")
    assert tokens_of(trained(saved(STRINGS), alphabet=["a", "b"])) == "chars"
    assert tokens_of(trained(saved(["yes", "no"]), alphabet=["yes", "no"])) == "whitespace"


def test_validation_files_are_not_trained_on():
    saved(["a b"], "corpus/train.txt")
    valid = saved(["x y"], "valid.txt")
    os.link(valid, "corpus/more.txt")
    assert trained("corpus", valid=valid).vocabulary == ["a", "b"]
    with pytest.raises(ritornel.InputError, match="nothing to train on"):
        trained("corpus/more.txt", valid=valid)


@pytest.mark.parametrize(
    ("paths", "status"),
    [
        ("a.txt --valid dev/1.txt dev/2.txt", 2),
        ("--valid dev/1.txt dev/2.txt a.txt", 2),
        ("--valid dev/1.txt a.txt b.txt", 0),
        ("a.txt --valid dev/*.txt", 0),
    ],
)
def test_a_pattern_that_a_shell_expanded_is_refused(paths, status):
    for name in "a.txt", "b.txt", "dev/1.txt", "dev/2.txt":
        saved([f"a {name[-5]}"], name)
    assert run(f"train {paths} --model ngram --threads 1 -o m.model".split()) == status
