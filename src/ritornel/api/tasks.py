"""`task learn` for the tasks with a length: train and choose on short examples, then test on long ones."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from ritornel import clock
from ritornel import lazy_pandas as pd
from ritornel.api.parts import predictors, uninterrupted
from ritornel.api.train import train
from ritornel.core.family import Structure
from ritornel.core.predictor import Predictor
from ritornel.core.trace import Trace
from ritornel.errors import InputError, unknown_name
from ritornel.fitting.runner import run_jobs
from ritornel.models.network.controller.brackets import brackets_of
from ritornel.models.network.controller.marks import Marks, as_predictor, mark
from ritornel.models.network.controller.plans import candidates_for, search_settings_for
from ritornel.models.network.controller.problems import of_examples, vocabulary_of
from ritornel.models.network.controller.recipe import Recipe
from ritornel.models.network.controller.search import RestartSearch
from ritornel.options import Options
from ritornel.scoring.by_length import Result, length_table
from ritornel.tasks.task import START, Example, LengthTask
from ritornel.threads import thread_count

_TRAINING, _VALIDATION, _TEST, _PICTURE = range(4)  # independent streams of examples
_DRAWN_SIZE = 6
_TESTED_AT_ONCE = 100_000  # the sum of the examples' sizes


class Protocol(Options):
    up_to: int = Field(ge=1, le=1000)  # the largest size in training and validation
    train_share: float = Field(1, gt=0, le=1)  # of `up_to`; the larger sizes only validate
    examples: int = Field(200, ge=1)  # of each size, in training
    samples: int = Field(32, ge=1)  # of each size, in the test
    time_limit: float = Field(300, gt=0)  # seconds of training for each seed


class SearchSettings(Protocol):
    train_share: float = Field(0.75, gt=0, le=1)
    restarts: int = Field(12, ge=1)
    budget: float = Field(math.inf, gt=0)  # millions of symbols read; `RestartSearch.run` says when it takes more


@dataclass
class Run:
    seed: int
    table: pd.DataFrame
    seen_up_to: int
    account: str  # what was trained
    seconds: float  # of processor time, before the test
    validation: Marks
    trace: Trace | None = None

    def summary(self) -> str:
        table = self.table
        perfect = int((table["sequence_accuracy"] == 1).sum())
        return (
            f"Seed {self.seed}: {self.account}; {self.seconds:.1f} s. {table['symbol_accuracy'].mean():.2%} of symbols "
            f"right; every sequence right at {perfect} of {len(table)} lengths."
        )


def default_sizes(task: LengthTask) -> list[int]:
    return list(range(41, 501)) if task.memory is None else [*range(task.smallest, 61), 100, 200, 500, 1000]


def learn_task(task: LengthTask, seeds: list[int], sizes: list[int] | None, options: dict[str, Any]) -> list[Run]:
    """A run for each seed, each on one thread. `options` are model, relations, memory, threads and settings."""
    options = dict(options)
    workers = thread_count(options.pop("threads", None))
    shared = {"task": task, "sizes": sizes, "options": options, "progress": len(seeds) == 1}
    jobs = [{"seed": seed} for seed in seeds]
    return run_jobs(run_once, jobs, shared=shared, workers=workers, what="seeds")


def run_once(
    task: LengthTask, seed: int, sizes: list[int] | None, options: dict[str, Any], progress: bool = False
) -> Run:
    options = {"up_to": task.trained_up_to} | options
    choice = {name: options.pop(name) for name in ("model", "relations", "memory") if name in options}
    Structure(**choice)  # checks the names
    if choice.keys() - {"memory"}:
        return _with_model(task, seed, sizes or default_sizes(task), options | choice)
    return _with_memory(task, seed, sizes or default_sizes(task), choice.get("memory"), options, progress)


def _draw(task: LengthTask, settings: Protocol, seed: int, stream: int) -> tuple[list[Example], list[int]]:
    """The examples for training or for validation, and their sizes."""
    largest, each = int(settings.up_to * settings.train_share), settings.examples
    if stream == _VALIDATION:
        largest, each = settings.up_to, max(32, settings.examples // 10)
    if largest < task.smallest:
        raise InputError(f"{task.name} starts at size {task.smallest}, and these settings train up to {largest}")
    rng, sizes = np.random.default_rng([seed, stream, 1]), list(range(task.smallest, largest + 1)) * each
    return [task.sample(rng, size) for size in sizes], sizes


def _tested(predictor: Predictor, task: LengthTask, sizes: list[int], samples: int, seed: int) -> pd.DataFrame:
    rng, each, results = np.random.default_rng([seed, _TEST, 1]), np.repeat(sizes, samples), []
    for part in np.split(each, np.flatnonzero(np.diff(np.cumsum(each) // _TESTED_AT_ONCE)) + 1):
        examples = [task.sample(rng, size, held_out=True) for size in part.tolist()]
        problems = of_examples(examples, part.tolist(), predictor.vocabulary, task.choices)
        marks = mark(predictor, problems)
        figures = problems.sizes.tolist(), marks.scored.astype(int).tolist(), marks.right, marks.all_right
        results += [Result(*row, task.chance) for row in zip(*figures, strict=True)]
    table = length_table(results)
    table.insert(0, "seed", seed)
    return table


def _with_memory(
    task: LengthTask, seed: int, sizes: list[int], memory: str | None, options: dict[str, Any], progress: bool
) -> Run:
    for name in options.keys() - (known := [*SearchSettings.model_fields, *Recipe.model_fields]):
        raise unknown_name("setting", name, known)
    changes = {name: options.pop(name) for name in options.keys() & Recipe.model_fields}
    settings = SearchSettings.parse(search_settings_for(task) | options)
    candidates = candidates_for(task, memory, changes)

    started, deadline = time.process_time(), clock.now() + settings.time_limit
    examples, short = _draw(task, settings, seed, _TRAINING)
    vocabulary = vocabulary_of(examples, task.open_vocabulary)
    training = of_examples(examples, short, vocabulary)
    validation = of_examples(*_draw(task, settings, seed, _VALIDATION), vocabulary, task.choices)
    if not brackets_of(training):  # unless the user asked for them, and is to be told
        candidates = [one for one in candidates if not one.recipe.brackets] or candidates
    search = RestartSearch(training, validation, seed, determined=True, deadline=deadline, progress=progress)
    candidate, network, marks = search.run(candidates, settings.restarts, settings.budget * 1e6)
    seconds = time.process_time() - started

    table = _tested(as_predictor(network, training), task, sizes, settings.samples, seed)
    drawn = task.sample(np.random.default_rng([seed, _PICTURE, 1]), max(_DRAWN_SIZE, task.smallest), held_out=True)
    account = f"{candidate}, best of {len(search.attempts)} restart(s), {marks.accuracy:.2%} right in validation"
    ids = of_examples([drawn], [0], vocabulary).batch(np.zeros(1, int)).inputs[:, 0]
    picture = Trace(drawn.inputs, memory=network.trace(ids, drawn.inputs)) if candidate.recipe.memories else None
    return Run(seed, table, settings.up_to, account, seconds, marks, picture)


def _with_model(task: LengthTask, seed: int, sizes: list[int], options: dict[str, Any]) -> Run:
    """Any next-symbol model, trained as `ritornel train` would train it on the examples' text."""
    settings = Protocol.parse({name: options.pop(name) for name in Protocol.model_fields if name in options})
    started = time.process_time()
    examples = _draw(task, settings, seed, _TRAINING)[0]
    if examples[0].inputs[0] != START:
        raise InputError(f"{task.name} is answered over blanks, which --model cannot do; try --memory none")
    texts = [example.inputs[1:] for example in examples]
    model = uninterrupted(train(texts, seed=seed, threads=1, time_limit=settings.time_limit, **options))
    seconds, predictor = time.process_time() - started, predictors(model)[0]
    marks = mark(predictor, of_examples(*_draw(task, settings, seed, _VALIDATION), predictor.vocabulary, task.choices))
    account = " ".join(f"--{name} {options[name]}" for name in ("model", "relations") if name in options)
    return Run(seed, _tested(predictor, task, sizes, settings.samples, seed), settings.up_to, account, seconds, marks)
