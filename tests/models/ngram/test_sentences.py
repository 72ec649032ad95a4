import numpy as np
import pandas as pd
import pytest

import ritornel
from ritornel.api.parts import predictors
from ritornel.data import decoding
from ritornel.models.ngram import arpa_file, sentences
from ritornel.models.ngram import table_kernels as ngram
from ritornel.models.ngram.predictor import NgramPredictor
from ritornel.scoring import engine

WORDS = ["a", "b", "cc", "caf\xe9", "</x>", "\u65e5\u672c", "<unk>", "eight-by", "eight-bytes-and-more"]
ODD = "a\xa0b\u2003cc\x1cb\r\n\n \t\nA CAFE\u0301 cafe\u0301 \u0130 z y z z\rq\x0bq a\x85b\u2028a\x01b  \n a b"
MARKED = "<s> a b </s>\n<S> <s> a </s> b"


@pytest.fixture(autouse=True)
def no_file_is_short(monkeypatch):
    monkeypatch.setattr(sentences, "_SHORT", 0)


def lines(count, words, seed):
    rng = np.random.default_rng(seed)
    return [" ".join(rng.choice(words, rng.integers(12), p=rng.dirichlet([1] * len(words)))) for _ in range(count)]


def trained(words=WORDS, **options):
    return ritornel.train([line.split() for line in lines(200, words, 0)], model="ngram", **options)


@pytest.mark.parametrize(
    "options", [{}, {"closed": True}, {"lowercase": True}, {"remembered": 1}, {"order": 1}, "arpa"]
)
@pytest.mark.parametrize("spell", [None, False, True])
@pytest.mark.parametrize("words", [WORDS, [word for word in WORDS if word != "<unk>"]], ids=["<unk>", "plain"])
def test_it_gives_the_table_of_the_general_loop(options, words, spell, tmp_path, monkeypatch):
    model = trained(WORDS if "closed" in options else words, **{} if options == "arpa" else options)
    if options == "arpa":
        arpa_file.write(predictors(model)[0], tmp_path / "lm.arpa")
        model = ritornel.load(tmp_path / "lm.arpa")
    path = tmp_path / "text.txt"
    path.write_bytes("\n".join([*lines(150, [*WORDS, "new", "eight-bytes-and-mode"], 1), MARKED, ODD]).encode())
    monkeypatch.setattr(sentences, "_BLOCK", 2000)
    monkeypatch.setattr(sentences, "_STEPS", 100)
    with monkeypatch.context() as patch:
        patch.setattr(engine.Scorer, "score", lambda *_: pytest.fail("the general loop ran"))
        fast = model.score(path, by="sequence", spell=spell, threads=2)
    monkeypatch.setattr(
        NgramPredictor, "line_totals", lambda _, sources, how, __, general, ___: general(sources.read(how))
    )
    pd.testing.assert_frame_equal(fast, model.score(path, by="sequence", spell=spell), atol=1e-4)


def test_a_very_long_line_is_handed_to_the_general_loop(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "PIECE", 50)
    monkeypatch.setattr(sentences, "_BLOCK", 20)
    (tmp_path / "text.txt").write_text("a b\n" + "a b " * (decoding.PIECE + 10) + "\ncc\n")
    table = trained().score(tmp_path / "text.txt", by="sequence")
    assert table["symbols"].tolist() == [3, 2 * decoding.PIECE + 21, 2]


def test_a_word_outside_a_closed_vocabulary_is_named_with_its_line(tmp_path):
    (tmp_path / "text.txt").write_text("a b\nb what a\n")
    with pytest.raises(ritornel.InputError, match=r"text.txt, line 2: 'what'"):
        ritornel.train([["a", "b"]], model="ngram", closed=True).score(tmp_path / "text.txt", by="sequence")


@pytest.mark.parametrize("order", [1, 2, 6])
@pytest.mark.parametrize("batch", [1, 30, 3000])
def test_a_walk_scores_as_single_look_ups_do(order, batch):
    table = predictors(trained(order=order))[0].table
    rows = np.random.default_rng(0).integers(table.rows, size=(batch, 3000 // batch), dtype=np.int32)
    start = ngram.walk(table.plain(), rows[::-1].copy(), table.start(batch))[0][:, -1:]
    contexts, scores = ngram.walk(table.plain(), rows, start[:, 0].copy())
    before = np.hstack([start, contexts[:, :-1]]).reshape(3000, -1)
    np.testing.assert_allclose(
        scores.ravel(), ngram.look_up(table.plain(), before, np.arange(3000), rows.ravel()), 1e-6
    )
