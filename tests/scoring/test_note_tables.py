"""IDyOM's columns, and MATLAB files."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

import ritornel
from ritornel.errors import InputError
from ritornel.scoring.idyom import idyom_tables
from ritornel.scoring.writers import write_table


@pytest.fixture
def tunes(tmp_path):
    (tmp_path / "a.abc").write_text("X:1\nT:Été\nL:1/4\nK:C\nE E/ C2\n\nX:2\nL:1/4\nK:C\nD E\n", encoding="utf-8")
    return tmp_path / "a.abc"


def test_idyoms_names_and_units(tunes):
    model = ritornel.train(tunes, model="ppm", closed=True)
    table, plain = model.score(tunes, idyom=True, distribution=True), model.score(tunes, detail=True)
    assert table[["melody.id", "note.id", "cpitch", "onset", "dur"]].to_numpy().tolist() == [
        [1, 1, 64, 0, 24], [1, 2, 64, 24, 12], [1, 3, 60, 36, 48], [2, 1, 62, 0, 24], [2, 2, 64, 24, 24]
    ]  # fmt: skip
    assert list(table.filter(regex=r"cpitch\.\d")) == ["cpitch.60", "cpitch.62", "cpitch.64"]
    np.testing.assert_allclose(
        table["probability"], [table.loc[i, f"cpitch.{p}"] for i, p in table.cpitch.items()], 1e-5
    )
    np.testing.assert_allclose(table[["cpitch.information.content", "entropy"]], plain[["surprisal", "entropy"]])
    np.testing.assert_allclose(table[["ic", "cpitch.ic"]], plain[["surprisal", "surprisal"]])


def test_each_of_two_targets_has_its_own_figures(tunes, tmp_path):
    model = ritornel.train(tunes, model="ppm", predict="pitch+duration")
    (tmp_path / "b.abc").write_text("X:1\nL:1/4\nK:C\nE/ E3 G\n")
    scores = model.score(tmp_path / "b.abc", detail=True, distribution=True)
    (table,), (brief,) = (idyom_tables([scores], "pitch+duration", kept) for kept in (True, False))
    of_e, new = scores["p(64:1)"] + scores["p(64:0.5)"], scores["p(<new>)"]
    np.testing.assert_allclose(table["cpitch.probability"], [of_e[0], of_e[1] + new[1], new[2]], 1e-5)
    np.testing.assert_allclose(table["cpitch.ic"] + table["dur.ic"], scores.surprisal, 1e-5)
    np.testing.assert_allclose(table["cpitch.64"], of_e, 1e-5)
    lengths = table.loc[0, ["dur.12", "dur.24"]].to_numpy(float)
    assert table.loc[0, ["dur.probability", "dur.entropy"]].tolist() == pytest.approx(
        [lengths[0], -lengths @ np.log2(lengths)], 1e-4
    )
    assert "dur.ic" in brief and "dur.12" not in brief


def test_only_played_notes_are_rounded_to_ticks():
    notes = {"position": 1, "sequence": "a", "symbol": "60", "surprisal": 1.0, "entropy": 1.0}
    scores = pd.DataFrame({"source": ["a.MID.gz", "a.krn"], "onset": 0.2, "duration": 0.4, **notes})
    (table,) = idyom_tables([scores], "pitch")
    assert table[["onset", "dur"]].to_numpy().tolist() == [[5, 9], [4.8, 9.6]]


def test_idyoms_names_for_lengths(tunes):
    table = ritornel.train(tunes, model="ppm", predict="pitch+ioi").score(tunes, idyom=True, distribution=True)
    assert table["bioi"].tolist() == [0, 24, 12, 0, 24]
    assert {"cpitch_bioi.entropy", "cpitch_bioi.60_12", "cpitch_bioi.new"} <= set(table)


def test_only_notes_have_idyoms_names(tunes):
    with pytest.raises(InputError, match="'a' is not one"):
        ritornel.train([["a"]], model="ppm").score([["a"]], idyom=True)
    with pytest.raises(InputError, match="row per note"):
        list(idyom_tables([ritornel.train(tunes, model="ppm").score(tunes, by="sequence")], "pitch"))


def test_a_mat_file_holds_the_columns_and_the_distribution(tunes, tmp_path):
    table = ritornel.train(tunes, model="ppm", closed=True).score(tunes, distribution=True)
    write_table(table, tmp_path / "out.mat")
    stored = loadmat(tmp_path / "out.mat", squeeze_me=True)
    np.testing.assert_array_equal(stored["surprisal"], table.surprisal)
    assert stored["sequence"].tolist() == ["1 Été"] * 3 + ["2"] * 2
    np.testing.assert_array_equal(stored["distribution"], table[[f"p({pitch})" for pitch in stored["alphabet"]]])


def test_column_names_become_distinct_identifiers(tmp_path):
    write_table(pd.DataFrame({"a.b": [1], "a b": [2], "3rd": [None]}), tmp_path / "out.mat")
    assert [name for name in loadmat(tmp_path / "out.mat") if name[0] != "_"] == ["a_b", "a_b_2", "x3rd"]
