"""A network and its data, as the gradient loop takes them."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ritornel.core.batches import Batch
from ritornel.core.corpus import Corpus
from ritornel.fitting import loop
from ritornel.models.network.novelty import Hiding, names, rare_chances
from ritornel.models.network.training.plan import Plan, Rehearsal
from ritornel.models.network.training.updating import BaseUpdater

_VALIDATING_ROWS, _VALIDATING_SLICE = 16, 2048  # long slices, so that few of their symbols lack a context
_NOTABLE_NOVELTY = 0.05  # the setting from which validation also asks how novel symbols fare


class Data(NamedTuple):
    training: Corpus
    validation: Corpus | None
    seed: int = 0
    held_out: bool = False  # the validation data is a share of the user's training data
    rehearsal: Rehearsal | None = None


class NetworkLearner(loop.Learner):
    averaged = True

    def __init__(self, updater: BaseUpdater, data: Data) -> None:
        settings, design = updater.settings, updater.design
        self._updater, self._seed = updater, data.seed
        self._plan = Plan(data.training, settings.batch // settings.bptt, design.labels, rehearsal=data.rehearsal)
        in_first_windows = np.minimum(self._plan.lengths[: self._plan.own], settings.bptt).sum()
        self._groups = max(1, round(in_first_windows / settings.batch))
        super().__init__(updater.weights, updater.optimiser, self._plan.symbols(self._groups))
        if design.labels:
            updater.scale = min(1, self._groups / len(data.training))
        counts = self._plan.corpus.counts()
        # A controller has never seen its syntax hidden, and would only learn here to be trusted less.
        among = names(self._plan.corpus) if design.memory else None
        self._hiding = Hiding(rare_chances(counts), settings.novelty, among)
        self._checks: list[list[Batch]] = []
        self._rehearsed_check: tuple[float, list[Batch]] | None = None  # its weight, and its batches
        if data.validation is None:
            return

        def batches(corpus: Corpus, hiding: Hiding) -> list[Batch]:
            return Plan(corpus, _VALIDATING_ROWS, design.labels, _VALIDATING_SLICE).validation_batches(hiding)

        # What only the held-out share contains is as new to the model as a novel symbol, and is judged as one.
        unseen = (counts == 0) * float(data.held_out)
        self._checks = [batches(data.validation, Hiding(unseen, 0.0, among))]
        # Selection should also reward rules that carry over to novel symbols, which plain data may never show.
        if settings.novelty >= _NOTABLE_NOVELTY and not data.training.vocabulary.closed:
            self._checks.append(batches(data.validation, Hiding(unseen, 1.0, among)))
        if data.rehearsal:
            plain = Hiding(np.zeros(len(counts)))
            self._rehearsed_check = data.rehearsal.ratio, batches(data.rehearsal.validation, plain)

    def identity(self) -> object:
        updater, memory = self._updater, self._updater.inputs.memory
        return [self.settings.identity(), updater.design.row_classes, memory and memory.flat, updater.shards]

    def groups(self, epoch: int) -> list[np.ndarray]:
        return self._plan.groups(self._groups, np.random.default_rng([self._seed, 1, epoch]))

    def updates(self, group: np.ndarray, rate: Callable[[], float], rng: np.random.Generator) -> loop.Updates:
        return self._updater.learn(self._plan.training_batch(group, self._hiding, rng), rate, rng)

    def validate(self) -> tuple[float, float] | None:
        if not self._checks:
            return None
        plain, *hidden = (self._updater.bits([replace(b, seconds=None) for b in own]) for own in self._checks)
        whole = self._updater.bits(self._checks[0]) if self._updater.design.time_bins else plain
        if self._rehearsed_check:
            ratio, rehearsed = self._rehearsed_check
            whole += ratio * self._updater.bits(rehearsed)
        return plain, whole + self._hiding.share * sum(hidden)
