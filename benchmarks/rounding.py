"""How often one run extrapolates on a^n b^n c^n: with our recipe, and as the paper's List RNN was trained and tested.

python benchmarks/rounding.py [SEEDS]
"""

import sys

import numpy as np

from ritornel.models.network.controller.marks import as_predictor, mark
from ritornel.models.network.controller.plans import candidates_for
from ritornel.models.network.controller.problems import of_examples, vocabulary_of
from ritornel.models.network.controller.search import RestartSearch
from ritornel.models.network.controller.step import Noise, Trainer
from ritornel.tasks.table import find_task

TASK = find_task("anbncn")
RECIPES = {"ours": {}, "no noise, no NO-OP": {"action_noise": 0, "read_noise": 0, "sharpness": 1, "noop": False}}


def solved(changes: dict[str, float], seed: int) -> tuple[float, float]:
    """Per cent of the lengths to 60, with rounded actions and with soft ones."""
    rng = np.random.default_rng(seed)
    examples = [TASK.sample(rng, size) for size in range(1, 61)]
    vocabulary = vocabulary_of(examples, False)
    training, test = (of_examples(examples[:count], list(range(count)), vocabulary) for count in (15, 60))
    (candidate,) = candidates_for(TASK, "list", changes)
    network = RestartSearch(training, training, seed, determined=True).run([candidate], 1).network
    steps = test.batch(np.arange(len(test)))
    losses = Trainer(network, 0, rng).backpropagate(steps, Noise(sharpness=candidate.recipe.sharpness)) * steps.scored
    rounded = mark(as_predictor(network, test), test).all_right > 0.5
    return 100 * rounded.mean(), 100 * (losses.max(0) < np.log(2)).mean()


if __name__ == "__main__":
    seeds = range(1, 1 + (int(sys.argv[1]) if sys.argv[1:] else 50))
    print("recipe\tactions\truns\tsolve every length\tthe others (%)")
    for name, changes in RECIPES.items():
        figures = np.transpose([solved(changes, seed) for seed in seeds])
        for actions, own in zip(("rounded", "soft"), figures, strict=True):
            print(name, actions, len(own), (own == 100).sum(), np.sort(own[own < 100]).round().tolist(), sep="\t")
