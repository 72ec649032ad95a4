"""The RBP paper's next-symbol networks on real data, where each sees a fixed window and nothing before it."""

import math

import numpy as np

from ritornel.families.network.population.members import Population
from ritornel.families.network.population.reference import Design

RATE = 0.01
DROPOUT, BATCH = 0.1, 128  # the paper states neither
_BATCHES_AT_ONCE = 32  # bounds the memory that dropout noise takes


def fit_windows(
    design: Design, train: np.ndarray, valid: np.ndarray, test: np.ndarray, epochs: int, seed: int, patience: int = 1
) -> dict[str, float]:
    """The `valid` and `test` loss in nats at the best of the `epochs`, for ids [windows, context + 1].

    Training ends once `patience` epochs in a row have not lowered the validation loss.
    """
    network = Population(design, [RATE], [DROPOUT], [seed])
    rng = np.random.default_rng(seed)

    def loss(part: np.ndarray) -> float:
        distinct, place = np.unique(part[:, :-1], axis=0, return_inverse=True)
        of_targets = network.predict(distinct)[0, place.ravel(), part[:, -1]]
        return float(-np.log(of_targets, dtype=float).mean())

    lowest, best, kept = math.inf, network.weights.copy(), 0
    batch = min(BATCH, len(train))
    for epoch in range(1, epochs + 1):
        batches = rng.permutation(train)[: len(train) // batch * batch].reshape(-1, batch, design.context + 1)
        for start in range(0, len(batches), _BATCHES_AT_ONCE):
            some = batches[start : start + _BATCHES_AT_ONCE]
            network.train(some[..., :-1], some[..., -1], len(some))
        if (latest := loss(valid)) < lowest:
            lowest, best, kept = latest, network.weights.copy(), epoch
        elif epoch - kept >= patience:
            break
    network.weights = best
    return {"valid": lowest, "test": loss(test), "epochs": kept}
