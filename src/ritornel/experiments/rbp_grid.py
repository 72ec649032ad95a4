"""The RBP paper's protocol on its synthetic tasks: a grid of small networks for each fold, chosen on validation."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ritornel.core.logarithms import log
from ritornel.core.prediction import credit
from ritornel.families.network.population.members import Population
from ritornel.families.network.population.reference import Design
from ritornel.tasks.patterns import PATTERN_TASKS, Split

TASKS = {task.name: task for task in PATTERN_TASKS}
CORES = {"ffnn": "FFNN", "elman": "RNN", "gru": "GRU", "lstm": "LSTM"}
RELATIONS = {"none": "plain", "rbp1n": "RBP1n", "rbp1p": "RBP1p", "rbp2": "RBP2", "rbp3": "RBP3"}


def simulate(
    task: str, core: str, relations: str, seed: int, folds: Sequence[int], epochs: int, grid: dict[str, Sequence[Any]]
) -> dict[str, np.ndarray]:
    """One simulation. Each array is [folds, grid points], in the order hidden, layers, rate, dropout."""
    scores = [_fit_grid(task, core, relations, seed, fold, epochs, grid) for fold in folds]
    return {name: np.array([fold[name] for fold in scores], np.float32) for name in scores[0]}


def chosen(simulation: dict[str, np.ndarray], score: str = "test") -> float:
    """The mean over folds of the network with the best validation accuracy, then loss, in that fold.

    Each fold chooses for itself, because one fold's validation sequences are another's test sequences.
    """
    best = np.lexsort((simulation["valid_loss"], -simulation["valid"]))[:, :1]
    return float(np.take_along_axis(simulation[score], best, 1).mean(dtype=float))


@functools.lru_cache(maxsize=64)
def examples(task: str, seed: int, fold: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Windows and targets for training, validation and test."""
    prediction = TASKS[task].is_prediction
    return [
        (ids[:, :-1], ids[:, -1]) if prediction else (ids, labels) for ids, labels in TASKS[task].divide(seed, fold)
    ]


def design_for(task: str, core: str, relations: str, hidden: int, layers: int) -> Design:
    problem = TASKS[task]
    context, classes = (2, problem.vocabulary) if problem.is_prediction else (3, len(problem.classes))
    return Design(core, relations, context, problem.vocabulary, classes, hidden, layers)


def _fit_grid(
    task: str, core: str, relations: str, seed: int, fold: int, epochs: int, grid: dict[str, Sequence[Any]]
) -> dict[str, np.ndarray]:
    parts = examples(task, seed, fold)
    windows, targets = map(np.concatenate, zip(*parts, strict=True))
    rates, dropouts = zip(*itertools.product(grid["rate"], grid["dropout"]), strict=True)
    predictions = []
    for hidden, layers in itertools.product(grid["hidden"], grid["layers"]):
        design = design_for(task, core, relations, hidden, layers)
        population = Population(design, rates, dropouts, [seed, fold, hidden, layers])
        population.train(parts[0][0][None], parts[0][1][None], epochs)
        predictions.append(population.predict(windows))
    probabilities = np.concatenate(predictions)
    ends = np.cumsum([len(part[1]) for part in parts[:2]])
    right = np.split(
        credit(log(np.nan_to_num(probabilities)), np.broadcast_to(targets, probabilities.shape[:2])), ends, 1
    )
    of_targets = np.nan_to_num(probabilities[:, np.arange(len(targets)), targets])
    valid_loss = -np.log(np.maximum(of_targets[:, ends[0] : ends[1]], 1e-30)).mean(1)
    return {name: 100 * part.mean(1) for name, part in zip(Split._fields, right, strict=True)} | {
        "valid_loss": valid_loss
    }
