"""Restarts, and the choice among them on validation data with rounded actions."""

import copy
import itertools
import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ritornel import clock
from ritornel.fitting.job import INTERRUPTED, Conditions
from ritornel.fitting.loop import Run
from ritornel.jit.arithmetic import flushing_denormals
from ritornel.memories.network import MemoryNetwork
from ritornel.models.network.controller.marks import Marks, as_predictor, mark
from ritornel.models.network.controller.problems import Problems
from ritornel.models.network.controller.recipe import Recipe
from ritornel.models.network.controller.restart import Restart, random_network

_PROMISING = 0.93  # the validation accuracy from which more training beats a fresh start
_HEADWAY = 0.75  # further training goes on while each round leaves at most this share of the errors
_PERSISTENCE = 10  # the factor on the budget once a network is promising
# Further training must not undo what was learned. What is still wrong is rare cases and drift on long sequences.
_FURTHER_RATE = 1 / 4  # of the recipe's
_FURTHER_STEPS = Fraction(2, 5)  # of the recipe's
_FURTHER_REVISION = 0.5  # which finds the rare cases
_FURTHER_HIDDEN_NOISE = 0.3  # at least; it punishes drift
_log = logging.getLogger("ritornel")


class Candidate(NamedTuple):
    memory: str
    recipe: Recipe

    def __str__(self) -> str:
        memory = self.memory if self.recipe.memories else "no memory"
        if self.recipe.brackets:
            memory += " that follows brackets"
        if self.recipe.recursive:
            memory += " recursively"
        return f"{memory}, {self.recipe.hidden} units, recurrence {self.recipe.recurrence}"


class Attempt(NamedTuple):
    candidate: Candidate
    network: MemoryNetwork
    marks: Marks


@dataclass
class RestartSearch:
    """Trains controllers from random weights, and keeps the one that validates best.

    With `determined`, the scored symbols can all be got right: accuracy decides, and perfection ends the search.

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
        if self.determined:
            return min(self.attempts, key=lambda attempt: (-attempt.marks.accuracy, attempt.marks.mean_loss))
        return min(self.attempts, key=lambda attempt: attempt.marks.mean_loss)

    def run(self, candidates: Sequence[Candidate], restarts: int, budget: float = math.inf) -> Attempt:
        """Try the candidates in turn, until `restarts` are done or `budget` symbols have been read.

        Under a curriculum by mastery, a network that is nearly right earns the search a larger budget. While it makes
        far fewer errors than any before it, it is trained further first.
        """
        upcoming = itertools.cycle(candidates)
        if not self.attempts:
            self._attempt(next(upcoming))
        while len(self.attempts) < restarts and clock.now() < self.deadline:
            best = self.best
            if self.determined and best.marks.perfect:
                break
            promising = best.candidate.recipe.mastery > 0 and best.marks.accuracy >= _PROMISING
            allowance = budget * _PERSISTENCE if promising else budget
            if promising and self._latest_made_headway():
                self._attempt(best.candidate, start=copy.deepcopy(best.network))
            elif self.symbols < allowance:
                self._attempt(next(upcoming))
            else:
                break
        return self.best

    def judge(self, candidate: Candidate, network: MemoryNetwork) -> Marks:
        """Add a trained network to the attempts."""
        marks = mark(as_predictor(network, self.validation), self.validation)
        self.attempts.append(Attempt(candidate, network, marks))
        return marks

    def _latest_made_headway(self) -> bool:
        *earlier, latest = self.attempts
        earlier_errors = min((1 - attempt.marks.accuracy for attempt in earlier), default=1)
        return latest is self.best and 1 - latest.marks.accuracy <= _HEADWAY * earlier_errors

    def _attempt(self, candidate: Candidate, start: MemoryNetwork | None = None) -> None:
        rng = np.random.default_rng([self.seed, len(self.attempts)])
        network = start or random_network(candidate.memory, candidate.recipe, self.training, rng)
        recipe = _for_further_training(candidate.recipe) if start else candidate.recipe
        run = Run(Restart(network, self.training, recipe, rng), Conditions(deadline=self.deadline))
        with flushing_denormals():
            stopped = run.train()
        self.symbols += run.standing.symbols
        marks = self.judge(candidate, network)  # even half trained, it may be the best so far
        if stopped == INTERRUPTED:
            raise KeyboardInterrupt
        if clock.now() < self.deadline:
            self.after_restart()
        _log.log(
            logging.INFO if self.progress else logging.DEBUG,
            f"Restart {len(self.attempts)} ({'the best, trained further' if start else candidate}): "
            f"{marks.accuracy:.2%} right and {marks.mean_loss / math.log(2):.3f} bits a symbol in validation.",
        )


def _for_further_training(recipe: Recipe) -> Recipe:
    changes = {
        "rate": _FURTHER_RATE * recipe.rate,
        "steps": max(1, int(_FURTHER_STEPS * recipe.steps)),
        "curriculum": False,
        "mastery": 0,
        "revision": _FURTHER_REVISION,
        "hidden_noise": max(_FURTHER_HIDDEN_NOISE, recipe.hidden_noise),
    }
    return recipe.model_copy(update=changes)
