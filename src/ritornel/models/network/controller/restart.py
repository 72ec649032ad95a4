"""One restart: random weights, a length curriculum under noise, then a falling rate while the actions sharpen."""

import math
from collections.abc import Callable

import numpy as np

from ritornel.errors import InputError
from ritornel.fitting.checkpoint import Standing
from ritornel.fitting.loop import Learner, Updates
from ritornel.fitting.optimiser import RowAdam
from ritornel.fitting.settings import LoopSettings
from ritornel.memories.network import MemoryNetwork
from ritornel.models.network.controller.brackets import brackets_of
from ritornel.models.network.controller.curriculum import Curriculum
from ritornel.models.network.controller.problems import Problems
from ritornel.models.network.controller.recipe import Recipe
from ritornel.models.network.controller.step import Noise, Trainer

_CONSTANT_DRIVE = 3  # a unit's tanh is then as good as 1
_BRACKET_GAIN = 3  # the way through the stack starts as strong as the recurrence, which would else do without it
_LATCH_WEIGHT = 2.5  # on a unit's own value; over 1, it has two stable states
_UNITS_PER_LATCH = 4
_SECOND_BETA = 0.99  # Adam's; a short memory, since the gradients change with each level
# The noise grows from nothing over this share of the steps, or this many if that is sooner, so that learning can begin.
_NOISE_RAMP_SHARE = 0.3
_NOISE_RAMP_STEPS = 300
_FAILURE = 0.3  # nats; a sequence with a loss over this at any step is revised
_REVISED = 1000  # how many of the latest failures are kept for that


def random_network(memory: str, recipe: Recipe, problems: Problems, rng: np.random.Generator) -> MemoryNetwork:
    rows = len(problems.vocabulary) + 1
    controller = recipe.controller(memory, rows)
    network = MemoryNetwork(controller, rows, sum(problems.outputs(controller)))
    by_fan_in = recipe.hidden**-0.5
    # A second-order network hears its input through the recurrence, and any other through the embedding.
    second_order = controller.transitions > 1
    deviations = {
        "embedding": 0.3 if second_order else 0.7,
        "read": 0.5 / math.sqrt(max(1, controller.reads * controller.memories)),
        "recurrent": by_fan_in if second_order else 0.5 * by_fan_in,
        "control": by_fan_in,
        "output": by_fan_in,
    }
    for name, deviation in deviations.items():
        network.parts[name][:] = rng.normal(0, deviation, network.parts[name].shape)
    if recipe.eagerness:
        # A queue that starts out writing a third of the time blurs its contents too much to learn from them.
        # The controller has no biases, so its first unit starts as a constant.
        network.embedding[:, 0] = _CONSTANT_DRIVE
        network.weights.control[: recipe.memories, 0] = recipe.eagerness * rng.uniform(0.5, 1.5, recipe.memories)
    if recipe.brackets:
        network.weights.control[:] *= _BRACKET_GAIN
        network.weights.read[:] *= _BRACKET_GAIN
        network.embedding[:] -= network.weights.read.sum(1) / 2  # what is read is about a half
    if recipe.latches:
        # A unit that feeds itself strongly keeps its sign, or flips it at every step. Gradients seldom find either.
        units = np.arange(1, recipe.hidden // _UNITS_PER_LATCH)
        for matrix in np.split(network.weights.recurrent, controller.transitions, axis=1):
            matrix[units, units] = np.where(units % 2 == 0, _LATCH_WEIGHT, -_LATCH_WEIGHT)
    return network


class Restart(Learner):
    """It trains `network` in place, as one long group of updates."""

    warm_up = 1
    final_rate = 0.1

    def __init__(self, network: MemoryNetwork, problems: Problems, recipe: Recipe, rng: np.random.Generator) -> None:
        self._problems = problems
        self._recipe = recipe
        self._rng = rng
        self._curriculum = Curriculum(problems, recipe)
        _, gates = problems.outputs(network.controller)
        self._trainer = Trainer(network, gates, rng, recipe.reach)
        self._brackets = brackets_of(problems) if recipe.brackets else None
        if recipe.brackets and not self._brackets:
            raise InputError("brackets needs two symbols that balance in every sequence, and nest in some")
        self._wire()
        settings = LoopSettings(epochs=1, rate=recipe.rate, weight_decay=recipe.weight_decay)
        weights = {"all": network.flat[None]}
        super().__init__(weights, RowAdam(weights, settings, _SECOND_BETA), int(problems.lengths.sum()))

    def _wire(self) -> None:
        if self._brackets:
            self._brackets.wire(self._trainer.network)
            if self._recipe.recursive:
                self._brackets.make_recursive(self._trainer.network)

    def groups(self, _epoch: int) -> list[np.ndarray]:
        return [np.arange(len(self._problems))]

    def done(self, standing: Standing) -> float:
        return self._curriculum.annealed(standing.updates)

    def updates(self, _group: np.ndarray, rate: Callable[[], float], _rng: np.random.Generator) -> Updates:
        """The symbols that it counts include the padding."""
        recipe = self._recipe
        failures = np.empty(0, np.int64)
        step = 0
        while step < self._curriculum.last_step:
            chosen = self._curriculum.choose(self._rng)
            revised = min(len(failures), int(recipe.revision * recipe.batch))
            if revised:
                chosen[:revised] = self._rng.choice(failures, revised)
            batch = self._problems.batch(chosen)
            losses = self._trainer.backpropagate(batch, self._noise(step))
            self.optimiser.step([{"all": [(None, self._trainer.gradient.flat)]}], rate())
            self._wire()

            # Revised sequences are hard by choice, so only the fresh ones show how far learning has come.
            fresh_losses = (losses * batch.scored)[:, revised:]
            loss = float(fresh_losses.sum()) / max(1, int(np.count_nonzero(batch.scored[:, revised:])))
            self._curriculum.advance(step, loss)
            if recipe.revision:
                failed = chosen[revised:][fresh_losses.max(0) > _FAILURE]
                failures = np.append(failures, failed)[-_REVISED:]
            step += 1
            yield losses.size, loss

    def _noise(self, step: int) -> Noise:
        recipe = self._recipe
        loudness = min(1.0, step / min(_NOISE_RAMP_SHARE * recipe.steps, _NOISE_RAMP_STEPS))
        return Noise(
            actions=loudness * recipe.action_noise,
            reads=loudness * recipe.read_noise,
            hidden=loudness * recipe.hidden_noise,
            sharpness=1 + self._curriculum.annealed(step) * (recipe.sharpness - 1),
        )
