import csv
import json
import math

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import quick_model, random_lines, write_lines
from hypothesis import given
from hypothesis import strategies as st

import ritornel
from ritornel.core.events import Outcomes
from ritornel.core.prediction import DensePrediction
from ritornel.core.predictor import Storable
from ritornel.data import decoding
from ritornel.data.vocabulary import Vocabulary
from ritornel.scoring import engine
from ritornel.scoring.writers import write_table


class Toy(Storable):
    """Always: the end 1/8, a 1/4, b 1/4, c 1/8, and 1/4 for novel symbols."""

    config = arrays = restore = None

    def initial_state(self, batch):
        return ()

    def __call__(self, events, state):
        outcomes, rows = Outcomes(self.vocabulary, events.novel_count), np.log(np.float32([1, 2, 2, 1, 2]) / 8)
        return DensePrediction(outcomes, outcomes.spread(np.tile(rows, (*events.ids.shape, 1)))), state


TOY = ritornel.Model(Toy(Vocabulary("abc")))


def test_known_numbers_from_a_toy_model():
    table = TOY.score([["a", "x", "x", "y"]], detail=True, spell=False)
    assert list(table.columns) == [
        *("source", "row", "sequence", "position", "symbol", "surprisal", "novel", "entropy", "rank", "predicted")
    ]
    assert table.symbol.tolist() == ["a", "x", "x", "y", "</s>"]
    assert table.surprisal.tolist() == pytest.approx([2, 2, 3, 3, 3])
    assert table.novel.tolist() == [0, 1, 1, 1, 0]
    assert table["rank"].tolist() == [3, 3, 6, 6, 5]
    assert table.entropy[0] == pytest.approx(2.25)
    totals = TOY.evaluate([["a", "x", "x", "y"]], spell=False)
    expected = {"symbols": 5, "bits_per_symbol": 2.6, "perplexity": 2**2.6, "novel_rate": 0.6, "accuracy": 1 / 3 / 5}
    assert totals == pytest.approx(expected | {"sequences": 1})
    assert len(TOY.score([["a", "x"], []], unfinished=True)) == 2


def test_a_tables_own_columns_come_back_unchanged():
    table = pd.DataFrame({"id": ["007", "NA"], "text": ["a c", ""], "surprisal": [1.5, 2.5]})
    rows = TOY.score(table, text="text", by="row")
    pd.testing.assert_frame_equal(rows[table.columns], table)
    assert rows.ritornel_surprisal.tolist() == pytest.approx([8, 3])
    assert TOY.score(table, text="text").id.tolist() == ["007"] * 3 + ["NA"]


def test_events_come_back_in_the_order_of_their_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "_BLOCK", 1)
    (tmp_path / "log.csv").write_text("case,act,when\nk,x,2\nm,a,1\nk,x,3\nk,b,1\n")
    options = {"sequence": "case", "symbol": "act", "sort_by": "when", "unfinished": True, "spell": False}
    rows = TOY.score(tmp_path / "log.csv", by="row", **options)
    assert (rows.row.tolist(), rows.position.tolist(), rows.when.tolist()) == ([2, 3, 4, 5], [2, 1, 3, 1], list("2131"))
    worst = TOY.score(tmp_path / "log.csv", by="sequence", **options).iloc[0]
    assert (worst.sequence, worst.symbols, worst.worst_row) == ("k", 3, 4)
    assert (worst.surprisal, worst.max_surprisal) == pytest.approx((7, 3))


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize("by", ["symbol", "sequence"])
def test_pieces_and_blocks_change_no_table(tmp_path, monkeypatch, continuous, by):
    model = quick_model(remembered=2, continuous=continuous)
    path = write_lines(tmp_path / "a.txt", [*random_lines("abwxyz", count=4, longest=30), []])
    whole = model.score(path, by=by, detail=by == "symbol")
    monkeypatch.setattr(decoding, "PIECE", 9)
    monkeypatch.setattr(engine, "_BLOCK", 7)
    pd.testing.assert_frame_equal(model.score(path, by=by, detail=by == "symbol"), whole, atol=1e-4)


def test_only_a_continuous_file_carries_its_state_across_lines(tmp_path):
    model, path = quick_model(), write_lines(tmp_path / "a.txt", [["x", "a"], ["x", "a"]])
    apart, joined = (model.score(path, by="sequence", continuous=flag).surprisal for flag in (False, True))
    assert apart[0] == pytest.approx(apart[1], abs=1e-5) == pytest.approx(joined[0], abs=1e-5)
    assert abs(joined[1] - joined[0]) > 0.01
    assert "</s>" not in model.score(path, continuous=True, unfinished=True).symbol.tolist()


def test_sampling_follows_the_distribution_without_new_symbols():
    samples = TOY.generate(count=600, length=1, seed=1)
    shares = [samples.count(sample) / 600 for sample in ([], ["a"], ["b"], ["c"])]
    assert shares == pytest.approx([1 / 6, 1 / 3, 1 / 3, 1 / 6], abs=0.05)
    assert TOY.generate("c", temperature=0, length=2) == [["c", "a", "a"]]
    assert TOY.generate(count=9, seed=4) == TOY.generate(count=9, seed=4) != TOY.generate(count=9, seed=5)
    assert math.fsum(TOY.predict(["x", "y"], top=99).probability) == pytest.approx(1)


@given(cells=st.lists(st.text('a \t"\n\r,\\\u2028é='), min_size=1, max_size=4))
def test_tsv_and_json_lines_read_back_exactly(tmp_path_factory, cells):
    tsv, lines = (tmp_path_factory.getbasetemp() / name for name in ("back.tsv", "back.jsonl"))
    for path in tsv, lines:
        write_table(pd.DataFrame({"symbol": cells, "bits": np.ones(len(cells))}), path)
    with tsv.open(newline="", encoding="utf-8") as file:
        assert [row["symbol"] for row in csv.DictReader(file, delimiter="\t")] == cells
    assert [json.loads(line)["symbol"] for line in lines.read_text("utf-8").splitlines()] == cells


def test_text_does_not_become_a_formula(tmp_path):
    table = pd.DataFrame({"symbol": ["=1+1", "-2.5", "-", "@cmd", "007\x07"]})
    for name, raw in ("a.csv", False), ("raw.csv", True), ("a.xlsx", False), ("a.parquet", False):
        write_table(table, tmp_path / name, raw_cells=raw)
    assert (tmp_path / "a.csv").read_text().split()[1:5] == ["'=1+1", "-2.5", "-", "'@cmd"]
    assert (tmp_path / "raw.csv").read_text().split()[1:] == table.symbol.tolist()
    assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]} == {"s"}
    assert pd.read_parquet(tmp_path / "a.parquet").symbol.tolist() == table.symbol.tolist()


def test_a_table_of_words_is_scored_as_its_sentences_are(tmp_path):
    model = ritornel.train([["the", "white", "door", "."]] * 3, model="ngram", tokens="words")
    regions = [(item, kind, word) for item in "12" for kind in "ab" for word in ("the white", "door.", "ajar")]
    pd.DataFrame(regions, columns=["item", "kind", "word"]).to_csv(tmp_path / "words.csv", index=False)
    rows = model.score(tmp_path / "words.csv", sequence="item,kind", symbol="word", by="row")
    bits = model.score([["the", "white", "door", ".", "ajar"]])["surprisal"]
    assert rows["surprisal"].tolist() == pytest.approx([bits[:2].sum(), bits[2:4].sum(), bits[4]] * 4)
    assert rows["novel"].tolist() == [0, 0, 1] * 4 and rows["word"].tolist() == [word for *_, word in regions]
    assert rows["sequence"].unique().tolist() == ["1, a", "1, b", "2, a", "2, b"]


def test_names_of_events_stay_whole():
    log = pd.DataFrame({"case": [1, 1], "step": ["take up", "close"]})
    for model in (
        ritornel.train(log, model="ngram", sequence="case", symbol="step"),
        ritornel.train([["take up", "close"]], model="ngram"),
    ):
        assert model.score(log, sequence="case", symbol="step")["symbol"].tolist() == ["take up", "close", "</s>"]


def test_rows_of_stimuli_count_their_novel_words():
    model = ritornel.train([["a", "b"]], model="ngram")
    rows = model.score(pd.DataFrame({"text": ["a b a b", "a x x"]}), text="text", by="row")
    assert rows["novel"].tolist() == [0, 2]
