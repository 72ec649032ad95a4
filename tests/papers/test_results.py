import json

import pytest

from ritornel.errors import InputError
from ritornel.papers.request import Request
from ritornel.papers.results import write_tables
from ritornel.papers.table import Table


def test_measured_stands_beside_published_in_every_format(tmp_path):
    table = Table("Scores", "Accuracy, %")
    table.add("plain", "GRU", [40, 60], published=55)
    table.add("plain", "LSTM", published=50)
    table.add("diverged", "GRU", [float("nan")])
    curve = Table("By length", "Accuracy, %", curve_over="length")
    for length in (10, 2):
        curve.add("stack", length, [100 - length])
    markdown, document, picture = write_tables("trial", [table, curve], tmp_path)
    text = markdown.read_text(encoding="utf-8")
    assert "50.0 ± 14.1 [55]" in text
    assert "not measured [50]" in text
    assert "| 10     | 90.0  |" in text
    cells = json.loads(document.read_text())["tables"][0]["cells"]
    assert [cell["mean"] for cell in cells] == [50, None, None]
    assert cells[0]["values"] == [40, 60]
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_a_table_without_a_measurement_is_written_but_not_drawn(tmp_path):
    measured, empty = Table("Scores", "Accuracy, %"), Table("Others", "Accuracy, %")
    measured.add("plain", "GRU", [40])
    empty.add("plain", "LSTM", published=50)
    markdown, _, picture = write_tables("both", [measured, empty], tmp_path)
    assert "not measured [50]" in markdown.read_text(encoding="utf-8")
    assert picture.read_bytes() == write_tables("one", [measured], tmp_path)[2].read_bytes()


def test_only_selects_rows_and_rejects_unknown_ones(tmp_path):
    assert Request(tmp_path).select(["gru", "lstm"]) == ["gru", "lstm"]
    assert Request(tmp_path, only=("lstm",)).select(["gru", "lstm"]) == ["lstm"]
    with pytest.raises(InputError, match="did you mean 'lstm'"):
        Request(tmp_path, only=("ltsm",)).select(["gru", "lstm"])
