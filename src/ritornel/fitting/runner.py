"""Independent jobs (seeds, folds, restarts, grid points), run side by side and resumed after an interruption.

joblib runs the jobs and the calling process alone touches the store, so another joblib back end, such as a
cluster's, needs neither a shared disk nor a change here: wrap the call in `joblib.parallel_config`.
"""

import functools
import json
import logging
import multiprocessing
import os
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from ritornel import clock, progress, registry
from ritornel.checksum import checksum
from ritornel.errors import InputError
from ritornel.files import check_writable, make_folder, replacing
from ritornel.fitting.digest import digest
from ritornel.threads import using_threads

FORMAT_VERSION = 1
_ARRAY = "__array__"
_Caller = tuple[int, dict[tuple[str, str], object]]  # its process, and what it has registered
_log = logging.getLogger("ritornel")


@dataclass(frozen=True)
class Failure:
    """Stands in for the result of a job that raised. It is never stored, so the next run tries the job again."""

    error: str


def run_jobs(
    function: Callable[..., Any],
    jobs: Sequence[Mapping[str, Any]],
    *,
    shared: Mapping[str, Any] | None = None,
    store: Path | None = None,
    name: str | None = None,
    key: Any = None,
    workers: int = 1,
    threads: int = 1,
    keep_errors: bool = False,
    what: str = "jobs",
) -> list[Any]:
    """Return `function(**job, **shared)` for every job, in order.

    Each job gets `threads` threads however many `workers` there are, so a function that takes its seed from
    the job gives the same result on any number of them.

    With a `store` folder, each result is kept as soon as it arrives, under a digest of `name` (by default the
    function's), the job and `key`, and is not computed again. `shared` is left out of the digest: `key` must stand for
    whatever in it affects a result. Stored results are JSON values with NumPy arrays anywhere inside; tuples come back
    as lists.

    A job that raises ends the run, unless `keep_errors` asks for a `Failure` in its place.
    """
    results: dict[int, Any] = {}
    paths: list[Path] = []
    if store is not None:
        make_folder(store)
        stem = digest(name or f"{function.__module__}.{function.__qualname__}", key)
        paths = [store / f"{digest(stem, dict(job))}.safetensors" for job in jobs]
        results = dict(_stored_results(paths))
        if results:
            _log.info("%d of %d %s are already in %s", len(results), len(jobs), what, store)

    waiting = [index for index in range(len(jobs)) if index not in results]
    if paths and waiting:
        check_writable(paths[waiting[0]])
    import joblib  # slow to import, and a single run has no use for it

    workers = max(1, min(workers, len(waiting)))
    # Where psutil is installed, joblib takes a worker's import of PyTorch for a leak, and replaces it with no loss.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning)
    parallel = joblib.Parallel(workers, return_as="generator_unordered", max_nbytes=None)
    run = functools.partial(_run, function, threads, keep_errors, (os.getpid(), registry.ADDED))
    calls = (joblib.delayed(run)(index, {**jobs[index], **(shared or {})}, clock.lag()) for index in waiting)
    for index, result, lag in progress.counted(parallel(calls), len(waiting), what):
        clock.set_lag(max(clock.lag(), lag))  # a worker's compiling is not counted here either
        if paths and not isinstance(result, Failure):
            text, arrays = _encode(result)
            _write(paths[index], text, arrays)
            result = _decode(text, arrays)  # a resumed run must see exactly what this one sees
        results[index] = result
        if len(results) * 20 // len(jobs) > (len(results) - 1) * 20 // len(jobs):
            _log.info("%d of %d %s done", len(results), len(jobs), what)
    return [results[index] for index in range(len(jobs))]


@functools.cache
def _end_with(parent: int) -> None:
    """A worker whose caller was killed would go on for nothing, and write checkpoints beside the run that resumes."""

    def watch() -> None:
        # On Windows a parent's id outlives it. There, and only there, joblib gives a worker a handle on its parent.
        handle = multiprocessing.parent_process()
        while os.getppid() == parent and (handle is None or handle.sentinel is None or handle.is_alive()):
            time.sleep(0.5)
        os._exit(1)

    if os.getppid() == parent:  # not so in the caller itself, or on a cluster
        threading.Thread(target=watch, daemon=True).start()


def _run(
    function: Callable[..., Any],
    threads: int,
    keep_errors: bool,
    caller: _Caller,
    index: int,
    arguments: dict[str, Any],
    lag: float,
) -> Any:
    _end_with(caller[0])
    if os.getpid() != caller[0]:
        clock.set_lag(lag)
    registry.add(caller[1])
    try:
        with using_threads(threads):
            result = function(**arguments)
    except Exception as error:
        if not keep_errors:
            raise
        result = Failure(f"{type(error).__name__}: {error}")
    return index, result, clock.lag()


def _stored_results(paths: Sequence[Path]) -> Iterator[tuple[int, Any]]:
    for index, path in enumerate(paths):
        if path.exists():
            try:
                yield index, _read(path)
            except (SafetensorError, OSError, KeyError, TypeError, ValueError, RecursionError) as error:
                _log.warning("%s cannot be used (%s); its job runs again", path, error)


def _encode(result: Any) -> tuple[str, dict[str, np.ndarray]]:
    arrays: dict[str, np.ndarray] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"a stored result cannot hold a {type(value).__name__}")
        arrays[str(len(arrays))] = np.array(value, order="C")
        return {_ARRAY: str(len(arrays) - 1)}

    return json.dumps(result, default=set_aside), arrays


def _decode(text: str, arrays: dict[str, np.ndarray]) -> Any:
    return json.loads(text, object_hook=lambda item: arrays[item[_ARRAY]] if _ARRAY in item else item)


def _write(path: Path, text: str, arrays: dict[str, np.ndarray]) -> None:
    metadata = {"format_version": str(FORMAT_VERSION), "result": text, "checksum": checksum(text, arrays)}
    try:
        with replacing(path) as draft:
            draft.write_bytes(safetensors.numpy.save(arrays, metadata))
    except InputError as error:
        _log.warning("%s; the run goes on, but would repeat this job if it were resumed", error)


def _read(path: Path) -> Any:
    with safe_open(path, "numpy") as file:
        metadata = file.metadata() or {}
        if metadata["format_version"] != str(FORMAT_VERSION):
            raise ValueError(f"it has format version {metadata['format_version']}")
        text, arrays = metadata["result"], {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    if "checksum" in metadata and metadata["checksum"] != checksum(text, arrays):  # the first release had none
        raise ValueError("its checksum does not match")
    return _decode(text, arrays)
