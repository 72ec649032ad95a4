import numpy as np
import pytest

from ritornel.papers import ptb, text8
from ritornel.papers.language_models import Row
from ritornel.papers.request import Request

TINY = {"hidden": 4, "epochs": 1}


def words(count, seed):
    return [f"w{number}" for number in np.random.default_rng(seed).zipf(1.5, count) % 40]


def write_treebank(folder):
    for seed, part in enumerate(("train", "valid", "test")):
        (folder / f"ptb.{part}.txt").write_text(" ".join(words(200 if seed else 2000, seed)) + " <unk>\n")


def test_ptb_in_full_reports_each_seed_and_mixes_them(tmp_path, monkeypatch):
    write_treebank(tmp_path)
    monkeypatch.setattr(ptb, "FULL", ptb.FULL | TINY | {"threads": 1})
    _, best = ptb.reproduce(Request(tmp_path / "out", tmp_path, full=True, only=("best",)))
    alone, (mixed,) = (best.cells[stage, "valid"].values for stage in ("network", "+ 5-gram and caches"))
    assert len(set(alone)) == 2 and mixed < min(alone)


def test_ptb_measures_the_rows_asked_for_and_keeps_them(tmp_path, monkeypatch):
    write_treebank(tmp_path)
    monkeypatch.setitem(ptb.ROWS, "best", Row("tiny", {"model": "elman"} | TINY))
    request = Request(tmp_path / "out", tmp_path, only=("ngram", "best"))
    single, best = ptb.reproduce(request)
    assert 1 < single.cells["Kneser-Ney 5-gram", "test"].mean < 40 and single.cells["Elman 100", "test"].mean is None
    assert best.cells["+ 5-gram and caches", "valid"].mean < best.cells["network", "valid"].mean
    monkeypatch.setattr(ptb, "trained", lambda *_: pytest.fail("a finished row was trained again"))
    assert ptb.reproduce(request) == [single, best]


def test_text8_follows_the_protocol_and_labels_a_stand_in(tmp_path):
    text = " ".join(["ten"] * 10 + ["eleven"] * 11 + words(4000, 0) + ["late"] * 12).encode()
    (tmp_path / "corpus").write_bytes(text)
    table, _ = text8.reproduce(Request(tmp_path / "out", tmp_path / "corpus", only=("ngram",)))
    (folder,) = (tmp_path / "out").glob("text-*")
    assert (folder / "development.txt").read_bytes() == text[len(text) * 99 // 100 :]
    assert {"ten", "eleven", "late"} & set((folder / "alphabet.txt").read_text().split()) == {"eleven"}
    assert "stand-in" in table.title and all(cell.published is None for cell in table.cells.values())
    assert [cell.mean is not None for cell in table.cells.values()] == [True] + [False] * 6
