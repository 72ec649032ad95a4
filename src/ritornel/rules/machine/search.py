"""The search for a machine: rounds of annealing on small samples, each result judged on a larger one."""

import math
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import compress, count, product
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from ritornel.core.corpus import Corpus
from ritornel.rules.machine.annealing import (
    ANY,
    CLASSES,
    CONCENTRATION,
    COUNT,
    MOST_RULES,
    MOST_STATES,
    NAME,
    NAMES,
    QUEUES,
    STATE,
    TARGET,
    TESTS,
    Sample,
    anneal,
)
from ritornel.rules.machine.census import Census
from ritornel.rules.machine.glance import ranked
from ritornel.rules.machine.wiring import MOST_CLASSES, Place, Wiring

_RESTARTS = 8  # in a round; the result does not depend on how many threads share them
_STRINGS, _SYMBOLS = 400, 6_000  # in the sample that judges, for each label
_LONGEST = 5_000  # symbols read of one sequence
_PROGRESS = 0.015  # a share of the cost; smaller gains come from modelling damage and statistics
_FEW_SYMBOLS = 120  # fewer are examples chosen to show a rule, which therefore costs less
_STRINGS_A_BIT = 50  # rules cost more where there are more strings, so that they state a rule and not its statistics


class Found(NamedTuple):
    cost: float
    machine: np.ndarray
    views: np.ndarray


def _exclusive(rules: np.ndarray, states: np.ndarray, classes: np.ndarray) -> bool:
    """Whether no state meets a class that fits both `rules`, so that their order means nothing."""
    fits = ((rules[:, [STATE]] == ANY) | (rules[:, [STATE]] == states)) & (rules[:, [CLASSES]] >> classes & 1 > 0)
    return not fits.all(0).any()


@dataclass
class Search:
    corpus: Corpus
    positive: np.ndarray | None  # the sequences to accept, if there are labels
    rng: np.random.Generator
    start: Wiring | None = None

    def __post_init__(self) -> None:
        corpus, start = self.corpus, self.start
        self.classes = start.classes.copy() if start else np.append(0, np.full(len(corpus.vocabulary), NAME))
        free = np.setdiff1d(np.arange(NAME + 1, MOST_CLASSES), self.classes)
        candidates = (order := ranked(corpus))[self.classes[order] == NAME][: len(free)]
        self.classes[candidates] = free = free[: len(candidates)]
        self.frequencies = np.maximum(corpus.counts(), 0.5) / len(corpus.ids)
        self.wanted = np.ones(len(corpus), bool) if self.positive is None else self.positive
        self.judge = self.sample(_STRINGS, _SYMBOLS)
        filled = self.judge.weights[np.diff(self.judge.offsets) > 1]
        self.price = max(1.0, filled[filled > 0].sum() / _STRINGS_A_BIT)
        if self.positive is None and len(corpus.ids) < _FEW_SYMBOLS:
            self.price = max(0.4, len(corpus.ids) / _FEW_SYMBOLS)
        machine = np.zeros((1 + MOST_RULES, 7), np.int64)
        if start:
            machine[0, : NAMES + 1] = len(start.rules), *start.queues, (1 << free).sum()
            machine[1 : 1 + len(start.rules)] = start.rules
        self.best = Found(*anneal(machine, self.judge, np.zeros(1), self.price, 1, 0))

    def sample(self, strings: int, symbols: int, shortness: float = 0) -> Sample:
        """At most about so many of each label, at random. `shortness` prefers the short, where rules show sooner."""
        corpus, chosen, lengths = self.corpus, [], self.corpus.lengths
        keys = np.log(self.rng.random(len(corpus))) + shortness * np.log(np.maximum(lengths, 12))
        for sign, side in (1, self.wanted), (-1, ~self.wanted):
            seen, total = Counter[bytes](), 0
            for index in np.flatnonzero(side & (lengths > 0))[np.argsort(keys[side & (lengths > 0)])][:strings]:
                text = corpus[index][:_LONGEST].tobytes()
                total, seen[text] = total + (0 if seen[text] else lengths[index]), seen[text] + 1
                if total > symbols and len(seen) >= 4:
                    break
            chosen += [(np.frombuffer(text, corpus.ids.dtype), sign * times) for text, times in seen.items()]
        sizes, weights = np.array([(len(ids), weight) for ids, weight in chosen]).T.copy()
        ids = np.concatenate([ids for ids, _ in chosen], dtype=np.int64)
        rows, counts = ids.clip(max=len(self.classes) - 1), np.arange(sizes @ abs(weights) + 1)
        gammas = gammaln([counts.clip(1), counts + CONCENTRATION]) / math.log(2)
        masses, spelling = np.bincount(self.classes, self.frequencies), -np.log2(self.frequencies[rows])
        return Sample(ids, self.classes[rows], spelling, np.append(0, sizes.cumsum()), weights, masses, gammas)

    def _restart(self, machine: np.ndarray, sample: Sample, schedule: np.ndarray, seed: int) -> Found:
        machine = anneal(machine, sample, schedule, min(self.price, 1), 1, seed)[1]
        cooling = np.geomspace(2, 0.1, len(schedule) // 8) * self.price
        return Found(*anneal(machine, self.judge, cooling, self.price, 1, seed))

    def rounds(self, pool: ThreadPoolExecutor) -> Iterator[bool]:
        """Each is longer than the last, and yields whether it made progress."""
        classes = len(self.judge.masses)
        for number in count():
            jobs, effort = [], min(1.5**number, 8)
            for restart in range(_RESTARTS):
                machine = self.best.machine.copy()
                if restart % 2 or not (number or self.start):
                    machine[0] = 0
                    machine[0, NAMES] = (1 << classes) - (1 << self.rng.integers(2, classes + 1))
                sample = self.sample(60, int(300 * 2 ** self.rng.uniform(0, min(1 + number / 2, 2.5))), shortness=2)
                heat = math.sqrt(sample.weights.clip(0) @ np.diff(sample.offsets)) * 0.12 * 2 ** self.rng.uniform(-1, 1)
                schedule = np.geomspace(heat, 0.7, int(4_000 * effort))
                jobs.append(pool.submit(self._restart, machine, sample, schedule, int(self.rng.integers(1 << 31))))
            before, self.best = self.best.cost, min([self.best, *(job.result() for job in jobs)], key=lambda f: f.cost)
            yield before - self.best.cost > max(self.price, _PROGRESS * before)

    def label_bits(self) -> float:
        """The cost of the best machine's rules and wrong labels."""
        return anneal(self.best.machine, self.judge, np.zeros(1), 1, 0, 0)[0]

    def too_loose(self) -> bool:
        """Whether it wrongly accepts a few of many strings, so that a longer search may pay.

        Labels that are merely wrong would show as often among the strings that it rejects.
        """
        if self.positive is None or len(self.corpus) < 5 * _STRINGS:
            return False
        some = np.linspace(0, len(self.corpus) - 1, 10 * _STRINGS).astype(int)
        positive = self.positive[some]
        rejected = Census.of(self._wiring(*self.best[1:]), self.corpus.select(some), positive).uncovered
        loose, strict = ((positive == rejected)[side].sum() / max(side.sum(), 1) for side in (~rejected, rejected))
        return bool(strict + 3 * math.sqrt(4 * strict / len(some)) < loose < 0.3)

    def wiring(self) -> Wiring:
        """The best machine, rid of whatever does not pay. With labels, only they count."""
        sample, price, fit = self.judge, self.price, 1.0
        if self.positive is not None:
            sample, price, fit = self.sample(10 * _STRINGS, 6 * _SYMBOLS), 1, 0.002
        polish = partial(anneal, sample=sample, price=price, fit=fit, seed=int(self.rng.integers(1 << 31)))
        machine, cooling = (
            self.best.machine.copy(),
            np.geomspace(0.7, 0.01, 1_500 if self.positive is None else 800) * price,
        )
        for schedule in cooling, cooling, np.zeros(1):
            _, machine, views = polish(self._canonical(machine, sample), schedule=schedule)
        return self._wiring(machine, views)

    def _wiring(self, machine: np.ndarray, views: np.ndarray) -> Wiring:
        classes = np.where(machine[0, NAMES] >> self.classes & 1, NAME, self.classes)
        return Wiring(classes, machine[1 : 1 + machine[0, COUNT]], machine[0, QUEUES:NAMES], views)

    def _canonical(self, machine: np.ndarray, sample: Sample) -> np.ndarray:
        """States, memories and rules come in the order in which strings meet them; a lone name is syntax."""
        wiring, rules = self._wiring(machine, np.zeros(MOST_STATES, np.int64)), machine[1:]
        strings = sorted(compress(np.split(sample.ids, sample.offsets[1:-1]), sample.weights > 0), key=len)
        steps = np.concatenate([wiring.follow(ids, Place())[0] for ids in strings[::-1]])
        for index, rule in enumerate(wiring.rules):  # a test that never passed elsewhere may only stand for a state
            if len(states := set(steps[:-1, 0][steps[1:, 3] == index])) == 1 and (rule[TESTS:TARGET] != ANY).any():
                rule[STATE] = states.pop()
        numbers = np.append(np.argsort(list(dict.fromkeys([*steps[:, 0], *range(MOST_STATES)]))), ANY)
        rules[:, [STATE, TARGET]] = numbers[rules[:, [STATE, TARGET]]]
        if len(wiring.memories) == 2 and (steps[:, 2] >= 0).argmax() < (steps[:, 1] >= 0).argmax():
            rules[:, TESTS:], machine[0, QUEUES:NAMES] = rules[:, [3, 2, TARGET, 6, 5]], wiring.queues[::-1].copy()
        classes = wiring.classes_of(np.concatenate([np.append(ids, 0) for ids in strings[::-1]]))
        met = np.unique(np.stack([numbers[steps[:, 0]], classes]), axis=1)
        firsts = [np.append(steps[:, 3] == index, True).argmax() for index in range(len(wiring.rules))]
        for _, upper in product(firsts[:], range(len(firsts) - 1)):
            if firsts[upper] > firsts[upper + 1] and _exclusive(rules[upper : upper + 2], *met):
                rules[[upper, upper + 1]], firsts[upper : upper + 2] = (
                    rules[[upper + 1, upper]],
                    firsts[upper : upper + 2][::-1],
                )
        if len(names := np.flatnonzero(wiring.classes[:-1] == NAME)) == 1:
            own, machine[0, NAMES] = self.classes[names[0]], 0
            rules[:, CLASSES] = rules[:, CLASSES] & ~(1 << own) | (rules[:, CLASSES] >> NAME & 1) << own
        return machine
