import io
import json
import subprocess
import sys
import threading
import time

import pandas as pd
import pytest
from helpers import random_lines, write_lines

from ritornel.api import sweep as sweeping
from ritornel.api.preparation import parse_seeds
from ritornel.cli.main import run

CONFIG = """
data = "lines.txt"
folds = 3
seeds = "1-2"
[fixed]
model = "gru"
epochs = 2
[grid]
hidden = [4, 0, 9]
"""


@pytest.fixture
def config(tmp_path):
    write_lines(tmp_path / "lines.txt", random_lines())
    (tmp_path / "sweep.toml").write_text(CONFIG)
    return tmp_path / "sweep.toml"


def test_a_sweep_has_means_keeps_failures_as_rows_and_resumes(config, capsys, monkeypatch):
    assert run(["sweep", str(config), "--threads", "1"]) == 0
    first = capsys.readouterr()
    table = pd.read_csv(io.StringIO(first.out), sep="\t")
    assert len(table) == 18
    assert table.error.notna().tolist() == (table.hidden == 0).tolist()
    assert "6 of 18 jobs failed" in first.err
    point = table[table.hidden == 9]
    assert point["mean"].tolist() == pytest.approx([point.bits_per_symbol.mean()] * 6)
    assert (point["high"] - point["mean"]).tolist() == pytest.approx([2.5706 * point.bits_per_symbol.sem()] * 6, 1e-3)

    tried, original = [], sweeping.train
    monkeypatch.setattr(sweeping, "train", lambda *a, **k: tried.append(k["hidden"]) or original(*a, **k))
    assert run(["sweep", str(config), "--threads", "1"]) == 0
    assert (capsys.readouterr().out, tried) == (first.out, [0] * 6)


def test_a_sweep_on_a_task_and_on_a_test_file(config):
    config.write_text('task = "anbn"\nlengths = "30"\n[fixed]\nsteps = 3\nrestarts = 1\n[grid]\nhidden = [4, 5]')
    assert sweeping.sweep(config, config.parent / "jobs", 1).measure.tolist() == ["sequence_accuracy"] * 2
    write_lines(config.parent / "test.txt", [["a", "b"]])
    config.write_text('data = "lines.txt"\ntest = "test.txt"\n[fixed]\nmodel = "ngram"\n[grid]\norder = [1, 2]')
    assert sweeping.sweep(config, config.parent / "jobs", 1).symbols.tolist() == [3, 3]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("fold = 1", "fold=1"),
        ("[grid]\nhidden = [1]", "either data or task"),
        ('data = "x"\ngird = 1', "'grid'"),
        ('data = "x"\n[grid]\nmin-count = [1]\nmin_count = [2]', "more than once"),
        ('data = "x"\n[fixed]\nclosed = true\n[grid]\nmin_count = [1, 2]', "min_count belongs in [fixed]"),
        ('data = "x"\n[fixed]\nalphabet = ["a"]', "name of a file"),
    ],
)
def test_a_bad_config_is_named(config, capsys, text, words):
    config.write_text(text)
    assert run(["sweep", str(config)]) == 2
    message = capsys.readouterr().err
    assert words in message
    assert "sweep.toml" in message


def test_a_task_runs_again_when_its_settings_file_changes(config):
    config.write_text('task = "ABA"\n[fixed]\nconfig = "settings.toml"')
    errors = []
    for order in 2, 0:
        (config.parent / "settings.toml").write_text(f'model = "ngram"\norder = {order}')
        errors.append(sweeping.sweep(config, config.parent / "jobs", 1).error.notna().item())
    assert errors == [False, True]


def test_a_long_range_of_seeds_is_whole():
    assert parse_seeds("5,1-12000") == [5, 1, 2, 3, 4, *range(6, 12001)]


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_cluster_that_loses_a_worker_gives_the_local_results(config, tmp_path):
    distributed = pytest.importorskip("distributed")
    elsewhere, store = tmp_path / "elsewhere", tmp_path / "cluster"
    elsewhere.mkdir()

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json"]
        return subprocess.Popen(command, cwd=elsewhere, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def kill_midway():
        wait_for(lambda: any(store.glob("[!.]*.safetensors")))
        processes[1].kill()
        finished_by_then.append(len(list(store.glob("[!.]*.safetensors"))))

    processes, finished_by_then = [start("scheduler", "--port", "0")], []
    try:
        processes += [start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        expected = sweeping.sweep(config, tmp_path / "local", 1)
        note = elsewhere / "scheduler.json"
        wait_for(lambda: note.exists() and note.read_text().endswith("}"))
        address = json.loads(note.read_text())["address"]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        killer = threading.Thread(target=kill_midway)
        killer.start()
        found = sweeping.sweep(config, store, 1, address)
        killer.join()
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert finished_by_then[0] < 12
    pd.testing.assert_frame_equal(found, expected, check_exact=True)
