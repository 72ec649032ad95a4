"""A network and its data, as the gradient loop takes them."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ritornel.core.batches import Batch
from ritornel.core.corpus import Corpus
from ritornel.fitting import loop
from ritornel.models.network.novelty import Hiding, names, rare_chances
from ritornel.models.network.training.plan import Plan
from ritornel.models.network.training.updater import Updater


class Data(NamedTuple):
    training: Corpus
    validation: Corpus | None
    seed: int = 0
    held_out: bool = False  # the validation data is a share of the user's training data


class NetworkLearner(loop.Learner):
    averaged = True

    def __init__(self, updater: Updater, data: Data) -> None:
        super().__init__(updater.weights, updater.optimiser, len(data.training.ids))
        self._updater, self._seed, settings, design = updater, data.seed, updater.settings, updater.network.design
        self._plan, counts = Plan(data.training, settings.batch // settings.bptt, design.labels), data.training.counts()
        self._groups = max(1, round(np.minimum(self._plan.lengths, settings.bptt).sum() / settings.batch))
        if design.labels:
            updater.scale = min(1, self._groups / len(data.training))
        # A controller has never seen its syntax hidden, and would only learn here to be trusted less.
        self._hiding = Hiding(rare_chances(counts), settings.novelty, names(data.training) if design.memory else None)
        self._checks: list[list[Batch]] = []
        if data.validation is not None:
            # What only the held-out share contains is as new to the model as a novel symbol, and is judged as one.
            held, unseen = Plan(data.validation, 16, design.labels, shortest=2048), (counts == 0) * float(data.held_out)
            # Selection should also reward rules that carry over to novel symbols, which plain data may never show.
            shares = [0.0, 1.0] if settings.novelty >= 0.05 and not data.training.vocabulary.closed else [0.0]
            self._checks = [held.validation_batches(Hiding(unseen, share, self._hiding.among)) for share in shares]

    def identity(self) -> object:
        updater, memory = self._updater, self._updater.inputs.memory
        return [self.settings.identity(), updater.network.design.row_classes, memory and memory.flat, updater.shards]

    def groups(self, epoch: int) -> list[np.ndarray]:
        return self._plan.groups(self._groups, np.random.default_rng([self._seed, 1, epoch]))

    def updates(self, group: np.ndarray, rate: Callable[[], float], rng: np.random.Generator) -> loop.Updates:
        return self._updater.learn(self._plan.training_batch(group, self._hiding, rng), rate, rng)

    def validate(self) -> tuple[float, float] | None:
        if not self._checks:
            return None
        plain, *hidden = (self._updater.bits([replace(b, seconds=None) for b in own]) for own in self._checks)
        whole = self._updater.bits(self._checks[0]) if self._updater.network.design.time_bins else plain
        return plain, whole + self._hiding.share * sum(hidden)
