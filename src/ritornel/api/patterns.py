"""`ritornel task learn` for identity patterns: train as a user would, then test on what training never showed."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from ritornel.api.model import Model
from ritornel.api.parts import predictors, reading_of, uninterrupted
from ritornel.api.train import train
from ritornel.data.reading import Record
from ritornel.errors import InputError
from ritornel.fitting.runner import run_jobs
from ritornel.options import Options
from ritornel.scoring.engine import score_records
from ritornel.tasks.patterns import Part, PatternTask
from ritornel.threads import thread_count


class TaskSettings(Options):
    vocabulary: int = Field(ge=2, le=1_000_000)
    split: Literal["vocabulary", "sequence"]
    examples: int = Field(ge=1, le=1_000_000)  # the most training sequences of each class
    flipped: float = Field(0.0, ge=0, lt=1)  # the share of training labels that are made wrong


def learn_patterns(task: PatternTask, seeds: list[int], options: dict[str, Any]) -> pd.DataFrame:
    """A row for each seed. `options` are the `TaskSettings` and the arguments of `ritornel.train`."""
    own = {name: value for name, value in options.items() if name in TaskSettings.model_fields}
    settings = TaskSettings.parse({name: getattr(task, name) for name in ("vocabulary", "split", "examples")} | own)
    if settings.flipped and task.is_prediction:
        raise InputError(f"{task.name} has no labels to flip; try {task.name}/other")
    task = replace(task, **settings.model_dump(exclude={"flipped"}))
    rest = {name: value for name, value in options.items() if name not in own}
    workers = thread_count(rest.pop("threads", None))
    shared = {"task": task, "flipped": settings.flipped, "options": rest}
    return pd.DataFrame(run_jobs(_learn, [{"seed": s} for s in seeds], shared=shared, workers=workers, what="seeds"))


def _learn(seed: int, task: PatternTask, flipped: float, options: dict[str, Any]) -> dict[str, Any]:
    training, *held_out = task.divide(seed)
    test = Part(*map(np.concatenate, zip(*held_out, strict=True)))  # nothing is chosen on either half
    rng, labels = np.random.default_rng([seed, 1]), training.labels.copy()
    if flipped:
        wrong = rng.choice(len(labels), round(flipped * len(labels)), replace=False)
        labels[wrong] = (labels[wrong] + rng.integers(1, len(task.classes), len(wrong))) % len(task.classes)
    records, label = _records(task, Part(training.ids, labels)), None if task.is_prediction else "pattern"
    model = uninterrupted(train(records, label=label, seed=seed, threads=1, **options))
    if task.is_prediction:
        accuracy = _predicted_share(model, task, test)
    else:
        accuracy = model.evaluate(_records(task, test), threads=1)["accuracy"]
    sizes = {"training_sequences": len(labels), "test_sequences": len(test.ids)}
    return {"task": task.name, "seed": seed, **sizes, "accuracy": accuracy}


def _predicted_share(model: Model, task: PatternTask, test: Part) -> float:
    """Of the determined positions. The engine is called directly, because here novel symbols deserve no warning."""
    blocks = score_records(predictors(model)[0], _records(task, test), reading_of(model), unfinished=True, detail=True)
    credit = np.concatenate([block.values["credit"] for block in blocks])
    return float(credit.reshape(test.ids.shape)[:, task.determined].mean())


def _records(task: PatternTask, part: Part) -> list[Record]:
    return [
        Record([task.symbols[i] for i in ids], task.name, row, row, label=task.classes[label])
        for row, (ids, label) in enumerate(zip(*part, strict=True), 1)
    ]
