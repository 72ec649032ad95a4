"""One restart: random weights, a length curriculum under noise, then a falling rate while the actions sharpen."""

import math
from collections.abc import Callable
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ritornel.errors import InputError
from ritornel.fitting.checkpoint import Standing
from ritornel.fitting.loop import Learner, Updates
from ritornel.fitting.optimiser import RowAdam
from ritornel.fitting.settings import LoopSettings
from ritornel.memories import MEMORIES
from ritornel.memories.controller import Controller
from ritornel.memories.network import MemoryNetwork
from ritornel.memories.rounded_kernels import TABLE
from ritornel.models.network.controller.brackets import WIRED_UNITS, brackets_of
from ritornel.models.network.controller.problems import Problems
from ritornel.models.network.controller.step import Noise, Trainer
from ritornel.options import Options
from ritornel.registry import look_up

_FIRST_SIZES = 4  # how many of the smallest sizes the curriculum starts with
_MOST_TRANSITIONS = 66
_FAILURE, _REVISED = 0.3, 1000  # the latest so many sequences with a loss over so many nats are revised


class Recipe(Options):
    added = ("brackets", "recursive", "sizes")

    hidden: int = Field(40, ge=1, le=2048)  # the controller's units
    memories: int = Field(10, ge=0, le=256)  # how many there are
    depth: int = Field(2, ge=1, le=16)  # cells nearer to the head than this are read
    width: int = Field(1, ge=1, le=64)  # numbers in a cell
    noop: bool = True  # whether a memory may be left as it is
    recurrence: Literal["none", "plain", "second-order"] = "none"  # second-order: a matrix for each input symbol
    steps: int = Field(600, ge=1)  # updates in a restart, at most
    batch: int = Field(16, ge=1, le=1024)  # sequences in an update
    rate: float = Field(0.02, gt=0, le=1)  # AdamW's
    weight_decay: float = Field(0.0, ge=0, le=1)  # AdamW's
    action_noise: float = Field(1.0, ge=0, le=10)  # the size of the noise on the action logits in training
    read_noise: float = Field(0.1, ge=0, le=10)  # the same, on what is read
    hidden_noise: float = Field(0.0, ge=0, le=10)  # the same, on the controller's units
    sharpness: float = Field(1.5, ge=1, le=100)  # the factor on the action logits at the end
    mastery: float = Field(0.0, ge=0)  # longer sequences come once the loss is under this; 0: by the clock
    learned: float = Field(0.01, ge=0)  # with mastery: the loss on all sizes at which to finish early
    curriculum: bool = True  # whether short sequences come first
    sizes: float = Field(1, gt=0, le=1)  # the share of the training sizes that is used, from the smallest
    patience: int = Field(1000, ge=1)  # with mastery: give up after this many updates without progress
    revision: float = Field(0.0, ge=0, le=0.9)  # the share of a batch that repeats sequences of high loss
    eagerness: float = Field(0.0, ge=0, le=10)  # the initial logit of a memory's first, writing, action
    latches: bool = False  # start a quarter of the recurrent units as latches and clocks
    brackets: bool = False  # the stacks push and pop at the pairs of symbols that balance in every sequence
    recursive: bool = False  # with brackets: the controller forgets at an opening symbol, and must push what it needs
    reach: int = Field(128, ge=2, le=1024)  # how far from its head a soft memory keeps cells in training

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.reach < self.depth:
            raise ValueError("reach must be at least depth")
        if self.recurrence == "none" and (self.latches or not self.memories):
            raise ValueError("latches, and memories=0, need recurrence=plain or second-order")
        spare_units = self.hidden - WIRED_UNITS - self.width * self.memories
        if self.recursive and not (self.brackets and self.recurrence == "second-order" and spare_units > 0):
            raise ValueError(
                f"recursive needs brackets, recurrence=second-order, and hidden over {self.hidden - spare_units}"
            )
        return self

    def controller(self, memory: str, rows: int) -> Controller:
        if self.recurrence == "second-order" and rows > _MOST_TRANSITIONS:
            raise InputError(f"recurrence=second-order has a matrix for each symbol, {_MOST_TRANSITIONS - 2} at most")
        if self.brackets and (memory != "stack" or not self.noop or not self.memories or self.hidden <= WIRED_UNITS):
            raise InputError(f"brackets needs --memory stack, with NO-OP and more than {WIRED_UNITS} units")
        transitions = {"none": 0, "plain": 1, "second-order": rows}[self.recurrence]
        return Controller(memory, self.hidden, self.memories, self.depth, self.width, self.noop, transitions)


_SYMBOLIC = {"hidden": 24, "memories": 1, "depth": 1, "recurrence": "plain", "hidden_noise": 0.3}


def defaults(memory: str) -> dict[str, Any]:
    """What a memory changes in `Recipe`."""
    kind = look_up(MEMORIES, memory, "memory")
    if memory.startswith("symbol-"):  # the built-in structures' own settings are for numbers
        return _SYMBOLIC | dict(kind.settings if kind.structure == TABLE else {})
    return dict(kind.settings)


def random_network(memory: str, recipe: Recipe, problems: Problems, rng: np.random.Generator) -> MemoryNetwork:
    controller = recipe.controller(memory, rows := len(problems.vocabulary) + 1)
    network = MemoryNetwork(controller, rows, sum(problems.outputs(controller)))
    small, second_order = recipe.hidden**-0.5, controller.transitions > 1
    deviations = {
        "embedding": 0.3 if second_order else 0.7,
        "read": 0.5 / math.sqrt(max(1, controller.reads * controller.memories)),
        "recurrent": small if second_order else 0.5 * small,
        "control": small,
        "output": small,
    }
    for name, deviation in deviations.items():
        network.parts[name][:] = rng.normal(0, deviation, network.parts[name].shape)
    if recipe.eagerness:
        # A queue that starts out writing a third of the time blurs its contents too much to learn from them.
        # The controller has no biases, so its first unit starts as a constant.
        network.embedding[:, 0] = 3
        network.weights.control[: recipe.memories, 0] = recipe.eagerness * rng.uniform(0.5, 1.5, recipe.memories)
    if recipe.brackets:
        # The way through the stack starts as strong as the recurrence, which would otherwise learn to do without it.
        network.weights.control[:] *= 3
        network.weights.read[:] *= 3
        network.embedding[:] -= network.weights.read.sum(1) / 2  # what is read is about a half
    if recipe.latches:
        # A unit that feeds itself strongly keeps its sign, or flips it at every step. Gradients seldom find either.
        units = np.arange(1, recipe.hidden // 4)
        for matrix in np.split(network.weights.recurrent, controller.transitions, axis=1):
            matrix[units, units] = 2.5 * (-1) ** units
    return network


class _Curriculum:
    """Chooses among the problems, which are in order of size, and says when the rate falls and the restart ends."""

    def __init__(self, problems: Problems, recipe: Recipe) -> None:
        self.recipe = recipe
        counts = np.unique(problems.sizes, return_counts=True)[1].cumsum()
        self._counts = counts[: max(1, round(recipe.sizes * len(counts)))]
        self._level = self._first = min(_FIRST_SIZES, len(self._counts)) - 1
        if not recipe.curriculum:
            self._level = len(self._counts) - 1
        self.settling, self.last_step = recipe.steps // 2, recipe.steps
        self._loss, self._best, self._progressed, self._raised = 1.0, math.inf, 0, 0

    def choose(self, rng: np.random.Generator) -> np.ndarray:
        """A batch from a band of sizes: mixed enough to learn from, and with little padding."""
        count = int(self._counts[self._level])
        stop = min(count, max(int(self._counts[self._first]), int(rng.uniform(0, 1.25) * count)))
        return rng.integers(stop // 2 if stop > self._counts[self._first] else 0, stop, self.recipe.batch)

    def settled(self, step: int) -> float:
        return max(0, step - self.settling) / max(1, self.last_step - self.settling)

    def advance(self, step: int, loss: float) -> None:
        top, recipe = len(self._counts) - 1, self.recipe
        if not recipe.mastery:
            due = self._first + (top - self._first) * (step + 1) // max(1, self.settling)
            self._level = min(top, max(self._level, due))
            return
        self._loss += 0.1 * (loss - self._loss)
        if self._loss < 0.9 * self._best and step > self._raised + 20:
            self._best, self._progressed = self._loss, step
        stalled = step - self._progressed > recipe.patience
        if self._level < top and self._loss < recipe.mastery and step >= self._raised + 10:
            self._level = min(top, self._level + 1 + self._level // 8)
            self._raised, self._progressed, self._best = step, step, math.inf
        elif step < self.settling and self._level < top and stalled:
            self.last_step = step
        elif self._raised + 20 < step < self.settling and (stalled or self._loss < recipe.learned):
            self.settling, self.last_step = step, min(recipe.steps, step + max(600, step // 2))


class Restart(Learner):
    """It trains `network` in place, as one long group of updates."""

    warm_up, final_rate = 1, 0.1

    def __init__(self, network: MemoryNetwork, problems: Problems, recipe: Recipe, rng: np.random.Generator) -> None:
        self._problems, self._recipe, self._rng, self._curriculum = problems, recipe, rng, _Curriculum(problems, recipe)
        self._trainer = Trainer(network, problems.outputs(network.controller)[1], rng, recipe.reach)
        self._brackets = brackets_of(problems) if recipe.brackets else None
        if recipe.brackets and not self._brackets:
            raise InputError("brackets needs two symbols that balance in every sequence, and nest in some")
        self._wire()
        settings = LoopSettings(epochs=1, rate=recipe.rate, weight_decay=recipe.weight_decay)
        weights = network.flat[None]
        super().__init__({"all": weights}, RowAdam({"all": weights}, settings, 0.99), int(problems.lengths.sum()))

    def _wire(self) -> None:
        if self._brackets:
            self._brackets.wire(self._trainer.network)
            if self._recipe.recursive:
                self._brackets.make_recursive(self._trainer.network)

    def groups(self, _epoch: int) -> list[np.ndarray]:
        return [np.arange(len(self._problems))]

    def done(self, standing: Standing) -> float:
        return self._curriculum.settled(standing.updates)

    def updates(self, _group: np.ndarray, rate: Callable[[], float], _rng: np.random.Generator) -> Updates:
        """The symbols that it counts include the padding."""
        recipe, curriculum, rng, step, failed = self._recipe, self._curriculum, self._rng, 0, np.empty(0, np.int64)
        while step < curriculum.last_step:
            chosen = curriculum.choose(rng)
            if revised := min(len(failed), int(recipe.revision * recipe.batch)):
                chosen[:revised] = rng.choice(failed, revised)
            steps = self._problems.batch(chosen)
            loud, sharpness = (
                min(1.0, step / min(0.3 * recipe.steps, 300)),
                curriculum.settled(step) * (recipe.sharpness - 1),
            )
            noise = Noise(
                loud * recipe.action_noise, loud * recipe.read_noise, loud * recipe.hidden_noise, 1 + sharpness
            )
            losses = self._trainer.backpropagate(steps, noise)
            self.optimiser.step([{"all": [(None, self._trainer.gradient.flat)]}], rate())
            self._wire()
            fresh, scored = (losses * steps.scored)[:, revised:], steps.scored[:, revised:]
            curriculum.advance(step, loss := float(fresh.sum()) / max(1, int(np.count_nonzero(scored))))
            if recipe.revision:
                failed = np.append(failed, chosen[revised:][fresh.max(0) > _FAILURE])[-_REVISED:]
            step += 1
            yield losses.size, loss
