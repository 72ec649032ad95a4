"""Checkpoints and job results that a release left behind are found by their keys, and are not computed again.

`runs/` holds what each call below stored, and `runs/figures.json` what the call returned. The formats are those of
version 1, unless the name says otherwise.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ritornel
from ritornel.cli.main import run

RUNS = Path(__file__).with_name("runs")
LINES = [line.split() for line in ("a b a", "c d c e", "b c b", "e a e a b", "d b d", "a c")] * 3
LABELLED = pd.DataFrame({"text": LINES, "label": ["short" if len(line) < 4 else "long" for line in LINES]})
TINY = {"hidden": 2, "epochs": 8, "threads": 1}
BOTH = TINY | {"reach": 3, "embedding": 2, "memory_hidden": 2, "steps": 9, "restarts": 2}


def trained(folder, **options):
    model = ritornel.train(LINES, checkpoint=folder, resume=True, **options)
    return model.score([["a", "b", "x", "a", "x"]], spell=False).surprisal.tolist()


def classified(folder):
    options = {"text": "text", "label": "label", "relations": "rbp2", "embedding": 2, **TINY, "epochs": 10}
    model = ritornel.train(LABELLED, checkpoint=folder, resume=True, **options)
    return model.classify(LINES[:3]).probability.tolist()


def restarted(folder):
    options = {"memory": "stack", "hidden": 2, "memories": 1, "steps": 9, "restarts": 2, "threads": 1}
    return ritornel.train(LINES, checkpoint=folder, resume=True, **options).info()["restart_bits"]


def swept(folder):
    folder.mkdir(exist_ok=True)
    (folder / "lines.txt").write_text("".join(" ".join(line) + "\n" for line in LINES))
    (folder / "sweep.toml").write_text('data = "lines.txt"\nfolds = 2\n[grid]\nmodel = ["ngram"]\n')
    assert run(["sweep", str(folder / "sweep.toml"), "--threads", "1", "-o", str(folder / "table.tsv")]) == 0
    return pd.read_csv(folder / "table.tsv", sep="\t").bits_per_symbol.tolist()


CALLS = {
    "network": lambda folder: trained(folder, reach=3, classes=2, embedding=2, refit=False, **TINY),
    "rbp3": lambda folder: trained(folder, relations="rbp3", window=2, embedding=2, refit=False, **TINY),
    "classifier": classified,
    "memory": restarted,
    "seeds": lambda folder: trained(folder, model="elman", seeds="1-2", refit=False, **TINY),
    "folds": lambda folder: ritornel.crossval(LINES, folds=2, checkpoint=folder, **TINY).scores.surprisal[:6].tolist(),
    "sweep": swept,
    "version-2": lambda folder: trained(folder, memory="symbol-stack", relations="repeat", refit=False, **BOTH),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_stored_run_is_taken_up_where_it_stood(name, tmp_path, caplog):
    caplog.set_level("INFO")
    shutil.copytree(RUNS / name, tmp_path / name)
    found = CALLS[name](tmp_path / name)
    assert "Resuming after" in caplog.text or ("2 of 2" in caplog.text and "already in" in caplog.text)
    np.testing.assert_allclose(found, json.loads((RUNS / "figures.json").read_text())[name], atol=1e-3)


@pytest.mark.parametrize("name", ["folds", "sweep"])
def test_an_unfinished_table_does_not_mix_releases(name, tmp_path, caplog):
    caplog.set_level("INFO")
    shutil.copytree(RUNS / name, tmp_path / name)
    min((tmp_path / name).rglob("*.safetensors")).unlink()
    found = CALLS[name](tmp_path / name)
    assert "1 stored result(s) are an earlier release's" in caplog.text
    assert found == CALLS[name](tmp_path / "fresh")
    caplog.clear()
    assert CALLS[name](tmp_path / name) == found
    assert " done" not in caplog.text
