"""`reproduce` asks for its jobs under the keys that release 0.1.0 stored them with, so that none is computed again."""

import importlib
from collections import defaultdict

import numpy as np
import pytest

from ritornel.fitting.digest import digest
from ritornel.papers import EXPERIMENTS, melody, request

PLACEHOLDERS = {
    "rbp": lambda job: defaultdict(lambda: np.ones((1, 1))),
    "stack-rnn": lambda job: np.ones(len(job["sizes"])),
    "chomsky": lambda job: {"score": 1, "account": ""},
    "ptb": lambda job: defaultdict(float),
    "text8": lambda job: [1.0],
    "melody": lambda job: np.ones((1, 2)),
}
# A digest of all the keys, as this test finds them under that release. The Chomsky search, the RNN and LSTM rows of
# stack-rnn and the default melody model have other recipes than it had, and keys of their own, so that its results are
# not taken for theirs.
RELEASED = {
    "rbp": "83b9045aad6d738465f04d24",
    "stack-rnn": "4e57fad487e7c9a53f26f7f9",
    "chomsky": "a60d5813ee2b2c69d0b7c8a5",
    "ptb": "e350adc87720e8a2bf651943",
    "text8": "6eb5486cfababa9a81d5d640",
    "melody": "1ae8a0b9fa13f8ecb1333cb8",
}


@pytest.mark.parametrize("name", PLACEHOLDERS)
def test_jobs_keep_their_keys(name, tmp_path, monkeypatch):
    keys = []

    def run_jobs(function, jobs, key=None, **options):
        keys.extend(digest(digest(options["name"], key), job) for job in jobs)
        return [PLACEHOLDERS[name](job) for job in jobs]

    monkeypatch.setattr(request, "run_jobs", run_jobs)
    for part in "train", "valid", "test":
        (tmp_path / f"{part}.txt").write_text("a b c " * 100)
    for part in melody.SETS:
        (tmp_path / f"{part}.tsv").write_text("test_fold\tmidi_pitches\n0\t60 62\n1\t62 64\n")
    data = {"ptb": tmp_path, "melody": tmp_path, "text8": tmp_path / "train.txt"}.get(name)
    only = (
        tuple(row for row in melody.ROWS if row not in ("default-degrees", "default-absolute-pitch"))
        if name == "melody"
        else ()
    )
    for full in {False, name != "ptb"}:
        importlib.import_module(EXPERIMENTS[name]).reproduce(request.Request(tmp_path / "out", data, full, only))
    assert digest(sorted(keys)) == RELEASED[name]
