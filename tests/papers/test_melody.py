import math

import numpy as np
import pytest

from ritornel.papers import melody, rbp_corpora
from ritornel.papers.request import Request


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    for name in melody.SETS:
        rows = [f"m{i}\t{i % 3}\t{' '.join(map(str, rng.integers(60, 64, 30)))}\n" for i in range(6)]
        (tmp_path / f"{name}.tsv").write_text("melody\ttest_fold\tmidi_pitches\n" + "".join(rows))
    return tmp_path


def test_no_row_predicts_random_notes_that_it_has_not_seen(folder):
    by_melody, by_note = melody.reproduce(Request(folder / "out", folder, only=("ppm-long", "ppm-intervals")))
    assert by_melody.cells["ppm-long", "mean"].published == 2.878
    for row in by_note.rows:
        assert 2 < by_note.cells[row, "mean"].mean < 2.6
        assert by_melody.cells[row, "mean"].mean == pytest.approx(by_note.cells[row, "mean"].mean)  # equal lengths


def test_table_8_is_measured_on_held_out_notes(folder, monkeypatch):
    monkeypatch.setattr(rbp_corpora, "REDUCED_EPOCHS", 1)
    bits, nats = melody.reproduce(Request(folder / "out", folder, only=("table8",)))
    assert len(bits.cells) == 15 and bits.cells["RBP3", "LSTM"].published == 2.5242
    assert min(cell.mean for cell in bits.cells.values()) > 1.95  # four pitches, drawn evenly
    assert bits.cells["RBP2", "GRU"].mean < 2.3
    assert nats.cells["RBP2", "GRU"].mean == pytest.approx(math.log(2) * bits.cells["RBP2", "GRU"].mean)
