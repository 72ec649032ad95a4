import multiprocessing
import os
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest

from ritornel.errors import InputError
from ritornel.fitting import runner
from ritornel.fitting.digest import digest
from ritornel.fitting.runner import Failure, run_jobs


def draw(seed, calls=None, fail_on=None):
    if seed == fail_on:
        raise InputError("no luck")
    if calls is not None:
        calls.append(seed)
    return {"pair": (seed, np.float32(0.5)), "draws": [np.random.default_rng(seed).random((3, 2)).T]}


JOBS = [{"seed": seed} for seed in range(4)]


def test_an_interrupted_run_resumes_with_the_same_results(tmp_path):
    calls = []
    with pytest.raises(InputError, match="no luck"):
        run_jobs(draw, JOBS, shared={"calls": calls, "fail_on": 2}, store=tmp_path)
    resumed = run_jobs(draw, JOBS, shared={"calls": calls}, store=tmp_path)
    assert calls == [0, 1, 2, 3]
    for seed, result in enumerate(resumed):
        assert result["pair"] == [seed, 0.5]
        np.testing.assert_array_equal(result["draws"][0], draw(seed)["draws"][0])


def test_results_do_not_depend_on_the_number_of_workers():
    def job(seed):
        return np.random.default_rng(seed).random()

    assert run_jobs(job, JOBS, workers=2) == run_jobs(job, JOBS) == [job(seed) for seed in range(4)]


def test_a_failure_is_returned_and_tried_again(tmp_path):
    results = run_jobs(draw, JOBS, shared={"fail_on": 1}, store=tmp_path, keep_errors=True)
    assert results[1] == Failure("InputError: no luck")
    calls = []
    run_jobs(draw, JOBS, shared={"calls": calls}, store=tmp_path)
    assert calls == [1]


def test_changed_data_a_damaged_file_or_another_format_runs_again(tmp_path, monkeypatch, caplog):
    data, store, calls = tmp_path / "data.txt", tmp_path / "store", []

    def run():
        run_jobs(draw, JOBS[:1], shared={"calls": calls}, store=store, key=data)
        return len(calls)

    data.write_text("a")
    assert (run(), run()) == (1, 1)
    next(store.iterdir()).write_bytes(b"damaged")
    assert (run(), run()) == (2, 2)
    data.write_text("b")
    assert run() == 3
    monkeypatch.setattr(runner, "FORMAT_VERSION", 2)
    assert run() == 4


def test_digest_ignores_key_order_and_sees_array_contents():
    assert digest({"a": 1, "b": 2}) == digest({"b": 2, "a": 1})
    assert digest(np.arange(3)) != digest(np.arange(3) + 1)
    with pytest.raises(TypeError):
        digest(object())


def test_a_store_that_is_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be used as a folder"):
        run_jobs(draw, JOBS, store=tmp_path / "file")


def test_a_worker_ends_with_a_caller_whose_id_outlives_it(monkeypatch):
    """As on Windows, where only the handle tells that the parent has gone."""
    ended = threading.Event()
    monkeypatch.setattr(os, "_exit", lambda _: ended.set())
    monkeypatch.setattr(multiprocessing, "parent_process", lambda: SimpleNamespace(sentinel=1, is_alive=lambda: False))
    runner._end_with.__wrapped__(os.getppid())
    assert ended.wait(60)


def test_a_real_worker_keeps_watch_on_its_caller():
    def threads(_):
        time.sleep(0.2)
        return [thread.name for thread in threading.enumerate()]

    for names in run_jobs(threads, [{"_": 1}, {"_": 2}], workers=2):
        assert any("watch" in name for name in names)
