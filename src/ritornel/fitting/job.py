"""What every family is given to fit."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ritornel import clock
from ritornel.core.corpus import Corpus
from ritornel.core.family import Structure
from ritornel.core.predictor import Storable
from ritornel.core.rule import Rule
from ritornel.data.reading import Reading
from ritornel.data.vocabulary import Vocabulary
from ritornel.errors import InputError

# Values of report["stopped"]
FINISHED, NO_PROGRESS, TIME_LIMIT, INTERRUPTED = "finished", "no more progress", "time limit", "interrupted"


@dataclass(kw_only=True)
class Conditions:
    """What the gradient loop needs to know of a job."""

    seed: int = 0
    deadline: float = math.inf  # by `clock.now`
    checkpoint: Path | None = None
    resume: bool = False
    progress: bool = False  # whether to draw a progress bar
    is_trial: bool = False  # its model is only compared with others, and is not the user's

    def out_of_time(self) -> bool:
        return clock.now() >= self.deadline

    def inputs(self) -> list[object]:
        """All but the settings and threads that decides the result, for `digest`."""
        return [self.seed]


@dataclass
class Job(Conditions):
    structure: Structure
    settings: dict[str, Any]  # as the user gave them; the family parses them over its own defaults
    training: Corpus
    validation: Corpus | None = None  # only if the user gave some
    reading: Reading = field(default_factory=Reading)
    threads: int = 1
    device: str = "cpu"
    init: Storable | None = None  # a trained model to start from
    rule: Rule | None = None  # the laws found so far. For a network, their facts are among the features of the data
    # The family's account, stored in the model file: "settings" (all that it used, enough to repeat the run)
    # and, where they apply, "curve", "valid_bits" and "stopped".
    report: dict[str, Any] = field(default_factory=dict)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.training.vocabulary

    def labels(self) -> list[str]:
        """The classes of a classifier, in order; none for another model."""
        if not self.structure.labelled:
            return []
        column, labels = self.reading.label, sorted(set(self.training.labels or ()))
        if self.reading.continuous:
            raise InputError("--continuous does not go with --label, which belongs to a sequence")
        for what, corpus in (("training", self.training), ("validation", self.validation)):
            if corpus is not None and (missing := len(corpus) - len(corpus.labels or ())):
                cause = f"{missing:,} of the {len(corpus):,} {what} sequences have no label"
                needed = "a table (CSV, TSV, JSON Lines, xlsx) with that column"
                raise InputError(f"{cause}; --label {column} needs {needed}")
        earlier = set(self.init.labels if self.init else ())
        # Two or more labels that are all new pose another question. Otherwise the old classes stay.
        if len(labels) == 1 or not earlier.isdisjoint(labels):
            labels = sorted(set(labels) | earlier)
        if len(labels) < 2:
            raise InputError(f"column {column!r} holds the single class {labels[0]!r}; a classifier needs two")
        if self.validation is not None and (unknown := set(self.validation.labels or ()) - set(labels)):
            raise InputError(f"the validation label {min(unknown)!r} does not occur in training")
        return labels

    def split(self, share: float) -> tuple[Corpus, Corpus]:
        """Training and validation data: the user's, or else a seeded share held out."""
        if self.validation is not None:
            return self.training, self.validation
        training, validation = self.training.hold_out(share, np.random.default_rng([self.seed, 0]))
        return (training, validation) if len(training.ids) and len(validation.ids) else (self.training,) * 2

    def stage(self, name: str | None = None, share: float = 1.0) -> "Job":
        """The job for one part of the work, with a `share` of the time left, and a checkpoint of its own if named."""
        path = self.checkpoint and (self.checkpoint.with_suffix(f".{name}.safetensors") if name else self.checkpoint)
        return replace(self, checkpoint=path, deadline=clock.now() + share * (self.deadline - clock.now()))

    def inputs(self) -> list[object]:
        corpora = (corpus for corpus in (self.training, self.validation) if corpus is not None)
        data = [[corpus.ids, corpus.offsets, corpus.features, corpus.labels] for corpus in corpora]
        start = self.init and [self.init.config(), self.init.arrays()]
        return [data, self.vocabulary.describe(), repr(self.structure), self.seed, start]
