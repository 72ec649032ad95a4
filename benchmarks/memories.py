"""The speed of Stack RNN training, fused against the PyTorch reference, and of rounded steps. One thread.

python benchmarks/memories.py
"""

import time
from collections.abc import Callable

import numpy as np
import torch

from ritornel.data.vocabulary import Vocabulary
from ritornel.fitting.optimiser import RowAdam
from ritornel.fitting.settings import LoopSettings
from ritornel.models.network.controller.problems import Problems
from ritornel.models.network.controller.recipe import Recipe
from ritornel.models.network.controller.restart import random_network
from ritornel.models.network.controller.step import Noise, Trainer
from ritornel.nn import StackRNN
from ritornel.threads import using_threads

UNITS, STACKS, BATCH, STEPS = 40, 10, 32, 60
VOCABULARY = Vocabulary("abc")
ROWS = len(VOCABULARY) + 1
RNG = np.random.default_rng(0)
IDS = RNG.integers(len(VOCABULARY), size=(BATCH, STEPS + 1))
LENGTHS = np.full(BATCH, STEPS)
PROBLEMS = Problems(VOCABULARY, IDS[:, :-1].ravel(), IDS[:, 1:].ravel(), np.ones(BATCH * STEPS, bool), LENGTHS, LENGTHS)


def layer_update(backend: str) -> Callable[[], object]:
    core, output = StackRNN(ROWS, UNITS, stacks=STACKS, recurrent=False, backend=backend), torch.nn.Linear(UNITS, ROWS)
    parameters = [*core.parameters(), *output.parameters()]
    optimiser, ids = torch.optim.Adam(parameters), torch.from_numpy(IDS.T)
    inputs = torch.nn.functional.one_hot(ids[:-1], ROWS).float()

    def update() -> None:
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(output(core(inputs)[0]).flatten(0, 1), ids[1:].flatten()).backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()

    return update


def recipe_update() -> Callable[[], object]:
    network = random_network("stack", Recipe(), PROBLEMS, RNG)
    trainer, steps = Trainer(network, 0, RNG), PROBLEMS.batch(np.arange(BATCH))
    optimiser = RowAdam({"all": network.flat[None]}, LoopSettings())

    def update() -> None:
        trainer.backpropagate(steps, Noise())
        optimiser.step([{"all": [(None, trainer.gradient.flat)]}], 0.001)

    return update


def seconds(action: Callable[[], object], repeats: int) -> float:
    """The median processor time, after a call that loads the kernels."""
    times = []
    for _ in range(repeats + 1):
        started = time.process_time()
        action()
        times.append(time.process_time() - started)
    return float(np.median(times[1:]))


def main() -> None:
    reference = seconds(layer_update("reference"), 15)
    print("update\tsymbols/s\ttimes the reference")
    for name, taken in (
        ("PyTorch reference", reference),
        ("StackRNN layer, fused", seconds(layer_update("fused"), 50)),
        ("--memory recipe, fused", seconds(recipe_update(), 200)),
    ):
        print(f"{name}\t{BATCH * STEPS / taken:,.0f}\t{reference / taken:.1f}")
    print("\nrounded\tlength\tsymbols/s")
    for memory in ("stack", "queue", "list", "tape", "grid"):
        network = random_network(memory, Recipe(), PROBLEMS, RNG)
        for length in (100, 10_000):
            ids = RNG.integers(ROWS, size=(length, 8))
            print(f"{memory}\t{length}\t{ids.size / seconds(lambda: network.run(ids), 3):,.0f}")  # noqa: B023


if __name__ == "__main__":
    with using_threads(1):
        main()
