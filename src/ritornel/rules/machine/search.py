"""The search for a machine: rounds of annealing on small samples, each result judged on a larger one."""

import math
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from ritornel.core.corpus import Corpus
from ritornel.rules.machine.annealing import CONCENTRATION, COUNT, FIELDS, MOST_RULES, NAME, NAMES, Sample, anneal
from ritornel.rules.machine.canonical import canonical, transitions_of
from ritornel.rules.machine.observations import Observations
from ritornel.rules.machine.screening import ranked
from ritornel.rules.machine.transitions import MOST_CLASSES, Transitions


@dataclass(frozen=True)
class Tuning:
    """The numbers that steer the search. Temperatures are in bits."""

    restarts: int = 8  # in a round; the result does not depend on how many threads share them
    progress: float = 0.015  # a share of the cost; smaller gains come from modelling damage and statistics

    # Samples. Their sizes are for each label.
    longest: int = 5_000  # symbols that are read of one sequence
    fewest_strings: int = 4  # distinct ones in a sample, however long they are
    judge_strings: int = 400  # in the sample that judges the result of each restart
    judge_symbols: int = 6_000
    restart_strings: int = 60  # in the sample that a restart anneals on
    restart_symbols: int = 300  # at least; up to 2 ** `most_doublings` times as many in later rounds
    most_doublings: float = 2.5
    shortness: float = 2  # a restart draws a string in proportion to its length to the minus this, ...
    short_enough: int = 12  # ... or this length if it is shorter. Rules show sooner in short strings
    labelled_polish_strings: int = 4_000  # rare mistakes in the labels show only in many strings
    labelled_polish_symbols: int = 36_000

    # The price of a rule's bit, in bits of the data.
    strings_a_bit: int = 50  # it grows with the strings, so that a machine states a rule and not its statistics
    few_symbols: int = 120  # fewer are examples that were chosen to show a rule, which therefore costs less
    least_price: float = 0.4

    # Cooling.
    steps: int = 4_000  # of a restart in the first round
    growth: float = 1.5  # of the steps, from round to round
    most_growth: float = 8
    heat: float = 0.12  # the first temperature, over the root of the sample's size: that is how costs fluctuate
    coldest: float = 0.7
    judge_temperatures: tuple[float, float] = (2, 0.1)  # times the price
    judge_steps_divisor: int = 8  # the judge's sample is larger, so it gets fewer steps
    polish_temperatures: tuple[float, float] = (0.7, 0.01)  # times the price
    polish_steps: int = 1_500
    labelled_polish_steps: int = 800
    labelled_fit: float = 0.002  # the weight of the valid strings' bits in that polish: only enough to break ties

    # The test for a machine that is too loose.
    loose_test_strings: int = 2_000  # with fewer, it is not made
    hopelessly_loose: float = 0.3  # a share of the accepted strings, at which a longer search would not help


TUNING = Tuning()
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
        self._rng = rng
        self._has_start = start is not None
        self._frequencies = np.maximum(corpus.counts(), 0.5) / len(corpus.ids)

        # Any common symbol may become syntax, so each gets a class. A machine's header says which of them are names.
        self.classes = np.append(0, np.full(len(corpus.vocabulary), NAME))
        if start is not None:
            self.classes = start.classes_of(np.arange(len(self.classes)))
        free_classes = np.setdiff1d(np.arange(NAME + 1, MOST_CLASSES), self.classes)
        common = ranked(corpus)
        candidates = common[self.classes[common] == NAME][: len(free_classes)]
        new_classes = free_classes[: len(candidates)]
        self.classes[candidates] = new_classes

        self.judge = self._sample(TUNING.judge_strings, TUNING.judge_symbols)
        self._price = self._price_of_a_bit()
        machine = np.zeros((1 + MOST_RULES, FIELDS), np.int64)
        if start is not None:
            machine[0, COUNT : NAMES + 1] = len(start.rules), *start.queues, (1 << new_classes).sum()
            machine[1 : 1 + len(start.rules)] = start.rules
        self.best = Found(*anneal(machine, self.judge, _NO_STEPS, self._price, 1, 0))

    def _price_of_a_bit(self) -> float:
        if self.valid is None and len(self.corpus.ids) < TUNING.few_symbols:
            return max(TUNING.least_price, len(self.corpus.ids) / TUNING.few_symbols)
        is_filled = np.diff(self.judge.offsets) > 1
        strings = self.judge.weights[is_filled].clip(min=0).sum()
        return max(1.0, strings / TUNING.strings_a_bit)

    def _sample(self, strings: int, symbols: int, shortness: float = 0) -> Sample:
        """At most about so many of each label, at random."""
        lengths = self.corpus.lengths
        keys = np.log(self._rng.random(len(lengths))) + shortness * np.log(np.maximum(lengths, TUNING.short_enough))
        valid = np.ones(len(lengths), bool) if self.valid is None else self.valid
        sequences = []
        signed_counts = []
        for sign, side in (1, valid), (-1, ~valid):
            indices = np.flatnonzero(side & (lengths > 0))
            drawn = self._distinct(indices[np.argsort(keys[indices])][:strings], symbols)
            sequences += [np.frombuffer(text, self.corpus.ids.dtype) for text in drawn]
            signed_counts += [sign * times for times in drawn.values()]

        ids = np.concatenate(sequences, dtype=np.int64)
        sizes = np.array(list(map(len, sequences)))
        weights = np.array(signed_counts)
        rows = ids.clip(max=len(self.classes) - 1)
        counts = np.arange(sizes @ abs(weights) + 1)
        return Sample(
            ids=ids,
            classes=self.classes[rows],
            spelling=-np.log2(self._frequencies[rows]),
            offsets=np.append(0, sizes.cumsum()),
            weights=weights,
            masses=np.bincount(self.classes, self._frequencies),
            log_gammas=gammaln([counts.clip(1), counts + CONCENTRATION]) / math.log(2),
        )

    def _distinct(self, indices: np.ndarray, symbols: int) -> Counter[bytes]:
        """The first sequences, until the distinct ones have so many symbols."""
        drawn = Counter[bytes]()
        total = 0
        for index in indices:
            sequence = self.corpus[index]
            text = sequence[: TUNING.longest].tobytes()
            if text not in drawn:
                total += len(sequence)
            drawn[text] += 1
            if total > symbols and len(drawn) >= TUNING.fewest_strings:
                break
        return drawn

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
        return machine, sample, np.geomspace(hottest, TUNING.coldest, steps), int(self._rng.integers(_SEEDS))

    def _restart(self, machine: np.ndarray, sample: Sample, schedule: np.ndarray, seed: int) -> Found:
        _, machine, _ = anneal(machine, sample, schedule, min(self._price, 1), 1, seed)
        cooling = np.geomspace(*TUNING.judge_temperatures, len(schedule) // TUNING.judge_steps_divisor) * self._price
        return Found(*anneal(machine, self.judge, cooling, self._price, 1, seed))

    def loss(self) -> float:
        """The best machine's cost. With labels, only that of its rules and its mistakes."""
        return self.best.cost if self.valid is None else anneal(self.best.machine, self.judge, _NO_STEPS, 1, 0, 0)[0]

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
