"""Restarts, and the choice among them on validation data with rounded actions."""

import copy
import itertools
import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ritornel.fitting.job import INTERRUPTED, Conditions
from ritornel.fitting.loop import Run
from ritornel.jit.arithmetic import flushing_denormals
from ritornel.memories.network import MemoryNetwork
from ritornel.models.network.controller.marks import Marks, as_predictor, mark
from ritornel.models.network.controller.problems import Problems
from ritornel.models.network.controller.restart import Recipe, Restart, random_network

_PROMISING = 0.93  # the validation accuracy from which more training beats a fresh start
_HEADWAY = 0.75  # and it goes on while each round leaves at most this share of the errors
_PERSISTENCE = 10  # the factor on the budget once a network is promising
_log = logging.getLogger("ritornel")


class Candidate(NamedTuple):
    memory: str
    recipe: Recipe

    def __str__(self) -> str:
        memory = self.memory if self.recipe.memories else "no memory"
        memory += " that follows brackets" * self.recipe.brackets + " recursively" * self.recipe.recursive
        return f"{memory}, {self.recipe.hidden} units, recurrence {self.recipe.recurrence}"


class Attempt(NamedTuple):
    candidate: Candidate
    network: MemoryNetwork
    marks: Marks


@dataclass
class Search:
    """With `determined`, the scored symbols can all be got right: accuracy decides, and perfection ends the search.

    Otherwise, as in a user's file, the lowest loss wins.
    """

    training: Problems
    validation: Problems
    seed: int
    determined: bool
    deadline: float = math.inf
    progress: bool = False
    attempts: list[Attempt] = field(default_factory=list)
    symbols: int = 0  # read in training
    after_restart: Callable[[], None] = lambda: None  # called only for one that ran its course

    @property
    def best(self) -> Attempt:
        return min(self.attempts, key=lambda each: (-each.marks.accuracy * self.determined, each.marks.mean_loss))

    def run(self, candidates: Sequence[Candidate], restarts: int, budget: float = math.inf) -> Attempt:
        """Try the candidates in turn, until `restarts` are done or `budget` symbols have been read.

        Under a curriculum by mastery, a network that is nearly right earns the search a larger budget. While it makes
        far fewer errors than any before it, it is trained further first.
        """
        upcoming = itertools.cycle(candidates)
        if not self.attempts:
            self._attempt(next(upcoming))
        while len(self.attempts) < restarts and time.monotonic() < self.deadline:
            best = self.best
            if self.determined and best.marks.perfect:
                break
            promising = best.candidate.recipe.mastery and best.marks.accuracy >= _PROMISING
            earlier_errors = min((1 - each.marks.accuracy for each in self.attempts[:-1]), default=1)
            if promising and best is self.attempts[-1] and 1 - best.marks.accuracy <= _HEADWAY * earlier_errors:
                self._attempt(best.candidate, copy.deepcopy(best.network))
            elif self.symbols < budget * (_PERSISTENCE if promising else 1):
                self._attempt(next(upcoming))
            else:
                break
        return self.best

    def judge(self, candidate: Candidate, network: MemoryNetwork) -> Marks:
        """Add a trained network to the attempts."""
        self.attempts.append(Attempt(candidate, network, mark(as_predictor(network, self.validation), self.validation)))
        return self.attempts[-1].marks

    def _attempt(self, candidate: Candidate, start: MemoryNetwork | None = None) -> None:
        rng = np.random.default_rng([self.seed, len(self.attempts)])
        memory, recipe = candidate
        network = start or random_network(memory, recipe, self.training, rng)
        if start:  # what it still gets wrong is rare cases, which revision finds, and drift, which noise punishes
            gentler = {"rate": recipe.rate / 4, "steps": max(1, 2 * recipe.steps // 5), "curriculum": False}
            harder = {"mastery": 0, "revision": 0.5, "hidden_noise": max(0.3, recipe.hidden_noise)}
            recipe = recipe.model_copy(update=gentler | harder)
        run = Run(Restart(network, self.training, recipe, rng), Conditions(deadline=self.deadline))
        with flushing_denormals():
            stopped = run.train()
        self.symbols += run.standing.symbols
        marks = self.judge(candidate, network)  # even half trained, it may be the best so far
        if stopped == INTERRUPTED:
            raise KeyboardInterrupt
        if time.monotonic() < self.deadline:
            self.after_restart()
        _log.log(
            logging.INFO if self.progress else logging.DEBUG,
            f"Restart {len(self.attempts)} ({'the best, trained further' if start else candidate}): "
            f"{marks.accuracy:.2%} right and {marks.mean_loss / math.log(2):.3f} bits a symbol in validation.",
        )
