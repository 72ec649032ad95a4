"""Short sequences first: which problems a restart trains on, when its rate falls, and when it ends."""

import math

import numpy as np

from ritornel.models.network.controller.problems import Problems
from ritornel.models.network.controller.recipe import Recipe

_FIRST_SIZES = 4  # how many of the smallest sizes it starts with
_OVERSHOOT = 1.25  # a band's top is drawn up to this multiple of the open problems, so a fifth reach the longest
_SMOOTHING = 0.1  # the weight of the latest loss in its running mean
_PROGRESS = 0.9  # a loss under this share of the level's best is progress
_SHORTEST_LEVEL = 10  # updates, so that the running loss is the level's own
_SETTLING_IN = 20  # updates after a new level, in which the loss is still rising and is not judged
_LEVELS_PER_SKIP = 8  # for each so many levels behind it, a rise skips one, since long sizes differ little
_SHORTEST_ANNEALING = 600  # updates


class Curriculum:
    """The problems are in order of size. A level is the number of the largest size that is open."""

    def __init__(self, problems: Problems, recipe: Recipe) -> None:
        self._recipe = recipe
        up_to_size = np.unique(problems.sizes, return_counts=True)[1].cumsum()
        self._open_at = up_to_size[: max(1, round(recipe.sizes * len(up_to_size)))].tolist()  # problems, by level
        self._top_level = len(self._open_at) - 1
        self._first_level = min(_FIRST_SIZES - 1, self._top_level)
        self._level = self._first_level if recipe.curriculum else self._top_level
        self._annealing_from = recipe.steps // 2
        self.last_step = recipe.steps
        self._loss = 1.0
        self._best_loss = math.inf  # at this level
        self._progressed_at = 0
        self._raised_at = 0

    def choose(self, rng: np.random.Generator) -> np.ndarray:
        """A batch from a band of sizes: mixed enough to learn from, and with little padding."""
        available = self._open_at[self._level]
        shortest = self._open_at[self._first_level]
        stop = min(available, max(shortest, int(rng.uniform(0, _OVERSHOOT) * available)))
        start = stop // 2 if stop > shortest else 0
        return rng.integers(start, stop, self._recipe.batch)

    def annealed(self, step: int) -> float:
        """The share that is done of the last phase, in which the rate falls and the actions sharpen."""
        return max(0, step - self._annealing_from) / max(1, self.last_step - self._annealing_from)

    def advance(self, step: int, loss: float) -> None:
        if self._recipe.mastery:
            self._advance_by_mastery(step, loss)
        else:
            self._advance_by_the_clock(step)

    def _advance_by_the_clock(self, step: int) -> None:
        """Evenly, so that the top is reached as annealing begins."""
        gained = (self._top_level - self._first_level) * (step + 1) // max(1, self._annealing_from)
        self._level = min(self._top_level, max(self._level, self._first_level + gained))

    def _advance_by_mastery(self, step: int, loss: float) -> None:
        recipe = self._recipe
        self._loss += _SMOOTHING * (loss - self._loss)
        settled_in = step > self._raised_at + _SETTLING_IN
        if settled_in and self._loss < _PROGRESS * self._best_loss:
            self._best_loss = self._loss
            self._progressed_at = step
        stalled = step - self._progressed_at > recipe.patience
        mastered = self._loss < recipe.mastery and step >= self._raised_at + _SHORTEST_LEVEL
        below_top = self._level < self._top_level
        annealing = step >= self._annealing_from

        if below_top and mastered:
            self._level = min(self._top_level, self._level + 1 + self._level // _LEVELS_PER_SKIP)
            self._raised_at = step
            self._progressed_at = step
            self._best_loss = math.inf
        elif below_top and stalled and not annealing:  # a fresh start is the better use of the time
            self.last_step = step
        elif settled_in and not annealing and (stalled or self._loss < recipe.learned):
            self._annealing_from = step
            self.last_step = min(recipe.steps, step + max(_SHORTEST_ANNEALING, step // 2))
