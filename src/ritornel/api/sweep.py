"""`ritornel sweep`: a grid of settings, by folds, by seeds, on files or on a built-in task."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd
from pydantic import field_validator, model_validator

from ritornel.api.parts import uninterrupted
from ritornel.api.patterns import learn_patterns
from ritornel.api.preparation import choose_reading, contents, parse_seeds, read_config, settled_options, share_alphabet
from ritornel.api.stored_jobs import run_alike
from ritornel.api.tasks import run_once
from ritornel.api.train import train
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources
from ritornel.errors import InputError, require_extra
from ritornel.files import check_input
from ritornel.fitting.folds import Folds, divide
from ritornel.fitting.runner import Failure
from ritornel.options import Options, as_keywords
from ritornel.scoring.intervals import ratio_interval
from ritornel.tasks.patterns import PatternTask
from ritornel.tasks.table import find_task, parse_sizes
from ritornel.tasks.task import LengthTask

_PATHS = ("init", "alphabet", "config")
_OWN = ("data", "seed", "seeds", "threads", "valid", "checkpoint", "resume")
_MEASURES = ("bits_per_symbol", "sequence_accuracy", "accuracy")  # the first that a sweep has is its measure
_Work = tuple[dict[str, Any], object, list[Any]]  # what the jobs share, the key that stands for it, and the folds
# A Dask worker may run several jobs in one process, where they would share PyTorch's random numbers.
_one_at_a_time = threading.Lock()


class Sweep(Options):
    data: str | list[str] | None = None
    test: str | list[str] | None = None  # in place of folds
    folds: int | None = None
    fold: str | None = None
    task: str | None = None
    lengths: str | None = None
    seeds: str | int | list[int] = 0
    fixed: dict[str, Any] = {}  # noqa: RUF012 - pydantic copies defaults
    grid: dict[str, list[Any]] = {}  # noqa: RUF012

    @field_validator("fixed", "grid")
    @classmethod
    def _as_keywords(cls, values: dict[str, Any]) -> dict[str, Any]:
        return as_keywords(values.items())

    @model_validator(mode="after")
    def _check(self) -> Self:
        splits = [name for name in ("test", "folds", "fold") if getattr(self, name) is not None]
        if (self.data is None) == (self.task is None):
            raise ValueError("give either data or task")
        if len(splits) > (self.task is None) or (self.lengths is not None and self.task is None):
            raise ValueError("data takes one of test, folds and fold; a task takes lengths")
        for name in (self.fixed | self.grid).keys() & _OWN:
            raise ValueError(f"{name} is the sweep's own business, and cannot be in [fixed] or [grid]")
        for name in self.fixed.keys() & _PATHS:
            if not isinstance(self.fixed[name], str):
                raise ValueError(f"{name} is the name of a file")
        if self.data and self.fixed.get("closed") and "min_count" in self.grid:
            raise ValueError("a closed vocabulary is the same for every job, so min_count belongs in [fixed]")
        for name, values in self.grid.items():
            if name in Reading.model_fields or name in (*_PATHS, "closed"):
                raise ValueError(f"the data is read once, so {name} belongs in [fixed]")
            if not values or name in self.fixed:
                raise ValueError(f"the grid's {name} needs at least one value, and cannot be in [fixed] too")
        return self


def sweep(config: Path, store: Path, workers: int, cluster: str | None = None) -> pd.DataFrame:
    """A row for each job, with the mean and 95% interval of its grid point. Finished jobs are kept in `store`."""
    values = read_config(config)
    try:
        plan = Sweep.parse(values)
    except InputError as error:
        raise InputError(str(error), config) from None
    fixed = {name: str(config.parent / value) if name in _PATHS else value for name, value in plan.fixed.items()}
    points = [dict(zip(plan.grid, values, strict=True)) for values in itertools.product(*plan.grid.values())]
    files = [Path(fixed[name]) for name in _PATHS if name in fixed]
    for file in files:
        if not file.is_file():
            raise InputError("no such file", file)
        check_input(file)  # a task's jobs read it in other processes
    shared, key, folds = _on_task(plan, fixed, files) if plan.task else _on_files(plan, fixed, files, config.parent)
    jobs = [
        {"point": point, "fold": fold, "seed": seed}
        for point, fold, seed in itertools.product(points, folds, parse_seeds(plan.seeds))
    ]
    with _running_on(cluster):
        results = run_alike(
            _run, jobs, shared=shared, store=store, key=key, workers=len(jobs) if cluster else workers, keep_errors=True
        )
    rows = [
        {**job["point"], "fold": job["fold"], "seed": job["seed"]}
        | ({"error": result.error} if isinstance(result, Failure) else result)
        for job, result in zip(jobs, results, strict=True)
    ]
    return _with_means(pd.DataFrame(rows), len(points))


@contextmanager
def _running_on(cluster: str | None) -> Iterator[None]:
    if cluster is None:
        yield
        return
    distributed = require_extra("distributed", "cluster")
    try:
        client = distributed.Client(cluster, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers there ({error})", f"--cluster {cluster}") from None
    with client, joblib.parallel_config("dask", wait_for_workers_timeout=3600):
        yield


def _on_task(plan: Sweep, fixed: dict[str, Any], files: list[Path]) -> _Work:
    task = find_task(plan.task or "")
    shared = {"problem": (task.name, parse_sizes(plan.lengths, task)), "options": fixed}
    return shared, [shared, files] if files else shared, [None]


def _on_files(plan: Sweep, fixed: dict[str, Any], files: list[Path], folder: Path) -> _Work:
    """The data is read here and sent with the jobs, so workers need no shared disk."""

    def sources(paths: str | list[str]) -> Sources:
        return Sources([folder / path for path in ([paths] if isinstance(paths, str) else paths)])

    options, reading = settled_options(fixed)
    data = sources(plan.data or [])
    if plan.test is not None:
        data = data.without(sources(plan.test))
    read, reading = choose_reading(data.examples(reading), options, reading)
    records = list(read)
    if plan.test is None:
        division = divide(records, 5 if plan.folds is None else plan.folds, plan.fold, 0, data)
        share_alphabet(options, records, reading)
        folds = list(division.names)
    else:
        trained = len(records)
        records += sources(plan.test).examples(reading)
        sides = (np.arange(len(records)) >= trained).astype(int)
        division, folds = Folds([[record] for record in records], ["training", "test"], sides), ["test"]
    return {"problem": division, "options": options}, [contents(records), division.numbers, plan.fixed, files], folds


def _run(point: dict[str, Any], fold: Any, seed: int, problem: Any, options: dict[str, Any]) -> dict[str, Any]:
    with _one_at_a_time:
        if isinstance(problem, Folds):
            held = problem.numbers == list(problem.names).index(fold)
            model = uninterrupted(train(problem.records(~held), seed=seed, threads=1, **options | point))
            totals = model.evaluate(problem.records(held), threads=1)
            return {name: value for name, value in totals.items() if isinstance(value, int | float)}
        task, sizes = find_task(problem[0]), problem[1]
        if isinstance(task, PatternTask):
            return {"accuracy": learn_patterns(task, [seed], options | point | {"threads": 1})["accuracy"][0]}
        assert isinstance(task, LengthTask)
        table = run_once(task, seed, sizes, options | point).table
        return {name: table[name].mean() for name in ("symbol_accuracy", "sequence_accuracy")}


def _with_means(table: pd.DataFrame, points: int) -> pd.DataFrame:
    errors = table.pop("error") if "error" in table else None
    measure = next((name for name in _MEASURES if name in table), None)
    summaries = []
    for values in np.split(table[measure].to_numpy(float) if measure else np.full(len(table), np.nan), points):
        done = values[~np.isnan(values)]
        interval = ratio_interval(done, np.ones(len(done))) if len(done) > 1 else (np.nan, np.nan)
        summaries += [(measure, len(done), done.mean() if len(done) else np.nan, *interval)] * len(values)
    return table.join(pd.DataFrame(summaries, columns=["measure", "jobs", "mean", "low", "high"])).assign(error=errors)
