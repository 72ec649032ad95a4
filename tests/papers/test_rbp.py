import json

import numpy as np
import pytest

from ritornel.cli.main import run
from ritornel.errors import InputError
from ritornel.papers import rbp, rbp_corpora
from ritornel.papers.rbp_grid import chosen, simulate


@pytest.mark.parametrize("core", ["ffnn", "elman", "gru", "lstm"])
def test_rbp2_carries_abc_to_new_symbols_and_a_plain_network_does_not(core):
    rbp2, plain = (chosen(simulate("3", core, r, 1, [0], 100, rbp.CONVERGED_GRID)) for r in ("rbp2", "none"))
    assert rbp2 == 100
    assert plain < 70


def test_selection_looks_at_validation_only():
    scores = {"valid": [[90, 100, 100]], "valid_loss": [[0.1, 0.3, 0.2]], "test": [[100, 90, 10]]}
    assert chosen({name: np.array(values) for name, values in scores.items()}) == 10


def test_diverged_networks_earn_nothing_and_are_not_chosen():
    grid = {"hidden": [4], "layers": [1], "rate": [float("nan"), 0.1], "dropout": [0.1]}
    scores = simulate("2", "gru", "rbp2", 1, [0], 30, grid)
    assert scores["test"].tolist() == [[0, 100]]
    assert chosen(scores) == 100


def test_the_command_measures_one_table(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(rbp, "SIMULATIONS", 1)
    assert run(["reproduce", "rbp", "--only", "table5", "-o", str(tmp_path), "--threads", "1"]) == 0
    assert "100.0 [100]" in capsys.readouterr().out
    for table in json.loads((tmp_path / "rbp.json").read_text())["tables"]:
        assert all(cell["mean"] == (100 if "RBP3" in cell["row"] else 0) for cell in table["cells"])
    assert run(["reproduce", "rbp", "--only", "table7", "-o", str(tmp_path)]) == 2
    assert "needs --data" in capsys.readouterr().err


def test_a_book_loses_its_header_and_licence_and_is_learned(tmp_path):
    book = (
        "\ufeffHeader\r\n*** START OF IT ***\r\n"
        + "the cat sat on\r\na mat " * 120
        + "\r\n*** END OF IT ***\r\nLicence"
    )
    (tmp_path / "book.txt").write_bytes(book.encode())
    text = rbp_corpora.read_excerpt(tmp_path, full=False)
    assert text == ("the cat sat on a mat " * 120).strip()
    network = rbp_corpora._NETWORKS["RBP2", "RNN"] | {"hidden": 50, "epochs": 20}
    parts = [[list(part)] for part in (text[:1260], text[1260:1890], text[1890:])]
    assert rbp_corpora.held_out_bits([network], parts) < 0.2
    (tmp_path / "book.txt").write_text("too short")
    with pytest.raises(InputError, match="has 2 words"):
        rbp_corpora.read_excerpt(tmp_path, full=False)
