import io
import json
import math

import pandas as pd
import pytest

import ritornel
from ritornel.cli.main import run

SENTENCES = ["the cat sat", "the dog sat", "the cat ran", "a dog ran"] * 5 + [f"the word{i} sat" for i in range(30)]
LISTS = "u-1 -1.0 cat the sat\nu-2 -1.5 the cat sat\nu-3 -2.0 the cat sat\nv-1 -3.0 a dog ran\nv-2 -4.0 a ran\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.txt").write_text("\n".join(SENTENCES))
    (tmp_path / "lists").write_text(LISTS)
    (tmp_path / "dev").write_text("u-1 -1.0 other words\nu-2 -2.0 words\n")
    (tmp_path / "references").write_text("u the cat sat\nv a dog ran\n")
    ritornel.train("text.txt", model="ngram", order=3).save("lm.model")
    return tmp_path


@pytest.fixture
def call(capsys):
    def call(line):
        capsys.readouterr()
        assert run(line.split()) == 0
        return capsys.readouterr().out

    return call


def table(text):
    return pd.read_csv(io.StringIO(text), sep="\t")


def test_convert_goes_there_and_back(call):
    call("convert lm.model lm.arpa.gz")
    call("convert lm.arpa.gz back.bin")
    scores = [list(map(float, call(f"score {name} text.txt --log10").split())) for name in ("lm.model", "back.bin")]
    assert scores[1] == pytest.approx(scores[0], abs=1e-5)


@pytest.mark.parametrize("name", ["lm.pt", "lm.fst.gz", "lm.binary", "lm.json", "copy.model.gz"])
def test_convert_refuses_a_format_that_it_does_not_write(call, folder, capsys, name):
    call("convert lm.model lm.3gram")
    for source in "lm.model", "lm.3gram":
        assert run(["convert", source, name]) == 2
        assert ".arpa" in capsys.readouterr().err and not (folder / name).exists()


def test_mix_prints_its_weights_and_saves(call):
    report = json.loads(call("mix lm.model --cache unigram --continuous --tune text.txt -o mixed.model --json"))
    assert [part["name"] for part in report["parts"]] == ["lm.model", "unigram cache"]
    assert json.loads(call("evaluate mixed.model text.txt --json"))["bits_per_symbol"] == pytest.approx(
        report["tune_bits"]
    )
    assert run(["convert", "mixed.model", "mixed.arpa"]) == 2


def test_rescoring_mends_the_errors(call, folder):
    totals = json.loads(call("rescore lm.model lists --tune lists --references references -o best.tsv --json"))
    assert [totals[f"wer_{name}"] for name in ("before", "after", "oracle")] == pytest.approx([100 / 3, 0, 0])
    assert table((folder / "best.tsv").read_text())["hypothesis"].tolist() == ["the cat sat", "a dog ran"]


@pytest.mark.parametrize("lists", [str.lower, str.upper, str.capitalize])
@pytest.mark.parametrize(("corpus", "references"), [(str.lower, str.upper), (str.upper, str.lower)])
def test_letter_case_changes_no_choice_and_no_error(call, folder, lists, corpus, references):
    ritornel.train([corpus(line).split() for line in SENTENCES], model="ngram", order=3).save("lm.model")
    (folder / "lists").write_text(f"u -1.0 {lists('cat the sat')}\nu -1.5 {lists('the cat sat')}\n")
    (folder / "references").write_text(f"u {references('the cat sat')}\n")
    (best,) = table(call("rescore lm.model lists --references references")).itertuples()
    assert (best.hypothesis, best.unknown, best.errors) == (lists("the cat sat"), 0, 0)


def test_totals_follow_the_formula_and_equal_texts_score_equally(call):
    rows = table(call("rescore lm.model lists --all --weight 2 --length-penalty 0.5"))
    assert rows["log_probability"][1] == rows["log_probability"][2] and rows["best"].tolist() == [0, 1, 0, 1, 0]
    expected = rows["score"] + 2 * rows["log_probability"] - 0.5 * rows["hypothesis"].str.split().str.len()
    assert rows["total"].tolist() == pytest.approx(expected.tolist())


def test_an_unknown_word_is_not_cheap(call, folder):
    (folder / "lists").write_text("u the zebra sat\nu the <unk> sat\nu the ran sat\n")
    assert table(call("rescore lm.model lists --unknown-penalty 0"))["hypothesis"][0] == "the zebra sat"
    assert table(call("rescore lm.model lists"))["hypothesis"][0] == "the ran sat"


def test_an_unknown_word_pays_for_its_spelling_or_else_the_penalty(call, folder):
    lines, model = [["the", "word31", "sat"], ["the", "3d1row", "sat"]], ritornel.load("lm.model")
    (folder / "lists").write_text("".join(f"u {' '.join(line)}\n" for line in lines))
    for option, spell, penalty in ("", True, 0), ("--unknown-penalty 7", False, 7):
        expected = -math.log(2) * model.score(lines, by="sequence", spell=spell).surprisal - penalty * math.log(10)
        assert table(call(f"rescore lm.model lists --all {option}")).log_probability.tolist() == pytest.approx(expected)


def test_a_closed_vocabulary_rescores_without_spelling(call):
    ritornel.train("text.txt", model="ngram", closed=True).save("closed.model")
    assert table(call("rescore closed.model lists"))["hypothesis"][0] == "the cat sat"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rescore lm.model lists --tune lists", "needs references"),
        ("rescore lm.model lists --tune lists --weight 2", "give it or them"),
        ("rescore lm.model lists --tune dev --references references", "--tune-references"),
        ("rescore lm.model lists -o lists", "would be lost"),
        ("rescore lm.model lists --format kaldy", "did you mean 'kaldi'"),
        ("mix lm.model --weights a,b -o out.model", "takes numbers"),
    ],
)
def test_mistakes_get_one_line(line, message, capsys):
    assert run(line.split()) == 2
    assert message in capsys.readouterr().err
