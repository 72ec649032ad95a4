"""The search for a machine: rounds of annealing on small samples, each result judged on a larger one."""

import math
from collections.abc import Iterator
from concurrent.futures import Executor
from itertools import count
from typing import NamedTuple

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.rules.machine.annealing import (
    COUNT,
    NAME,
    NAMES,
    QUEUES,
    Sample,
    anneal,
    machine_of,
)
from ritornel.rules.machine.canonical import canonical, transitions_of
from ritornel.rules.machine.observations import Observations
from ritornel.rules.machine.sampler import Sampler
from ritornel.rules.machine.transitions import Transitions
from ritornel.rules.machine.tuning import TUNING

_NO_STEPS = np.zeros(1)  # a schedule under which `anneal` only gives the cost
_SEEDS = 1 << 31


class Found(NamedTuple):
    cost: float
    machine: np.ndarray
    views: np.ndarray


class MachineSearch:
    def __init__(
        self, corpus: Corpus, valid: np.ndarray | None, rng: np.random.Generator, start: Transitions | None = None
    ) -> None:
        """With labels, `valid` marks the sequences to accept."""
        self.corpus = corpus
        self.valid = valid
        self.work = 0  # the symbols that the restarts have been given to read, step by step
        self._rng = rng
        self._has_start = start is not None
        sampler = Sampler(corpus, valid, rng, start)
        self._sample = sampler.draw
        self.classes = sampler.classes
        self.judge = self._sample(TUNING.judge_strings, TUNING.judge_symbols)
        self._price = sampler.price(self.judge)
        machine = machine_of([] if start is None else start.rules)
        if start is not None:
            machine[0, QUEUES:NAMES] = start.queues
            machine[0, NAMES] = (1 << sampler.new_classes).sum()
        self.best = Found(*anneal(machine, self.judge, _NO_STEPS, self._price, 1, 0))

    def rounds(self, pool: Executor) -> Iterator[bool]:
        """Each is longer than the last, and yields whether it made progress."""
        for number in count():
            restarts = [pool.submit(self._restart, *self._plan(number, index)) for index in range(TUNING.restarts)]
            before = self.best.cost
            self.best = min([self.best, *(restart.result() for restart in restarts)], key=lambda found: found.cost)
            yield before - self.best.cost > max(self._price, TUNING.progress * before)

    def _plan(self, round_number: int, restart: int) -> tuple[np.ndarray, Sample, np.ndarray, int]:
        """The machine, sample, schedule and seed of a restart. Half go on from the best machine, if there is one."""
        machine = self.best.machine.copy()
        has_best = round_number > 0 or self._has_start
        if restart % 2 == 1 or not has_best:
            classes = len(self.judge.masses)
            first_name = self._rng.integers(NAME + 1, classes + 1)  # names are the rarer symbols, which come last
            machine[0] = 0
            machine[0, NAMES] = (1 << classes) - (1 << first_name)
        doublings = self._rng.uniform(0, min(1 + round_number / 2, TUNING.most_doublings))
        sample = self._sample(TUNING.restart_strings, int(TUNING.restart_symbols * 2**doublings), TUNING.shortness)
        size = sample.weights.clip(0) @ np.diff(sample.offsets)
        hottest = math.sqrt(size) * TUNING.heat * 2 ** self._rng.uniform(-1, 1)
        steps = int(TUNING.steps * min(TUNING.growth**round_number, TUNING.most_growth))
        self.work += steps * (len(sample.ids) + len(self.judge.ids) // TUNING.judge_steps_divisor)
        return machine, sample, np.geomspace(hottest, TUNING.coldest, steps), int(self._rng.integers(_SEEDS))

    def _restart(self, machine: np.ndarray, sample: Sample, schedule: np.ndarray, seed: int) -> Found:
        _, machine, _ = anneal(machine, sample, schedule, min(self._price, 1), 1, seed)
        cooling = np.geomspace(*TUNING.judge_temperatures, len(schedule) // TUNING.judge_steps_divisor) * self._price
        return Found(*anneal(machine, self.judge, cooling, self._price, 1, seed))

    def loss(self) -> float:
        """The best machine's cost. With labels, only that of its rules and its mistakes."""
        return self.best.cost if self.valid is None else anneal(self.best.machine, self.judge, _NO_STEPS, 1, 0, 0)[0]

    def sprawls(self) -> bool:
        """Whether much work has led only to a long machine. That lists the habits of real data, and is no rule."""
        is_long = self.best.machine[0, COUNT] > TUNING.many_rules
        return bool(self.valid is None and is_long and self.work > TUNING.work_for_many_rules)

    def too_loose(self) -> bool:
        """Whether it wrongly accepts a few of many strings, so that a longer search may pay.

        Labels that are merely wrong would show as often among the strings that it rejects.
        """
        if self.valid is None or len(self.corpus) < TUNING.loose_test_strings:
            return False
        some = np.linspace(0, len(self.corpus) - 1, TUNING.labelled_polish_strings).astype(int)
        valid = self.valid[some]
        seen = Observations(transitions_of(self.best.machine, self.classes, self.best.views), self.corpus.select(some))
        rejected = seen.rejected(seen.allowed(valid))
        wrongly_accepted = (~rejected & ~valid).sum() / max((~rejected).sum(), 1)
        wrongly_rejected = (rejected & valid).sum() / max(rejected.sum(), 1)
        # Each share is of about half the strings, and their difference has twice the variance of either.
        standard_error = math.sqrt(4 * wrongly_rejected / len(some))
        return bool(wrongly_rejected + 3 * standard_error < wrongly_accepted < TUNING.hopelessly_loose)

    def polished(self) -> Found:
        """The best machine, rid of whatever does not pay. With labels, only they count."""
        if self.valid is None:
            sample, price, fit, steps = self.judge, self._price, 1.0, TUNING.polish_steps
        else:
            sample = self._sample(TUNING.labelled_polish_strings, TUNING.labelled_polish_symbols)
            price, fit, steps = 1.0, TUNING.labelled_fit, TUNING.labelled_polish_steps
        seed = int(self._rng.integers(_SEEDS))
        cooling = np.geomspace(*TUNING.polish_temperatures, steps) * price
        found = self.best
        for schedule in cooling, cooling, _NO_STEPS:
            found = Found(*anneal(canonical(found.machine, self.classes, sample), sample, schedule, price, fit, seed))
        return found
