"""The RBP paper's protocol on its synthetic tasks: a grid of small networks for each fold, chosen on validation."""

import functools
import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from ritornel.core.logarithms import log
from ritornel.core.prediction import credit
from ritornel.models.network.design import Design
from ritornel.papers.population.members import Population
from ritornel.papers.population.reference import Layout
from ritornel.tasks.patterns import PATTERN_TASKS, Split

TASKS = {task.name: task for task in PATTERN_TASKS}
CORES = {"ffnn": "FFNN", "elman": "RNN", "gru": "GRU", "lstm": "LSTM"}
RELATIONS = {"none": "plain", "rbp1n": "RBP1n", "rbp1p": "RBP1p", "rbp2": "RBP2", "rbp3": "RBP3"}

Grid = Mapping[str, Sequence[float]]  # the values of hidden, layers, rate and dropout
Simulation = dict[str, np.ndarray]


def simulate(
    task: str, core: str, relations: str, seed: int, folds: Sequence[int], epochs: int, grid: Grid
) -> Simulation:
    """One simulation. Each array is [folds, grid points], in the order hidden, layers, rate, dropout."""
    scores = [_fit_grid(task, core, relations, seed, fold, epochs, grid) for fold in folds]
    return {name: np.array([fold[name] for fold in scores], np.float32) for name in scores[0]}


def chosen(simulation: Simulation, score: str = "test") -> float:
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


def layout_for(task: str, core: str, relations: str, hidden: float, layers: float) -> Layout:
    problem = TASKS[task]
    reads = {"window": 2} if problem.is_prediction else {"window": 3, "labels": list(problem.classes)}
    design = Design.parse({"core": core, "relations": relations, "hidden": hidden, "layers": layers, **reads})
    return Layout(design, problem.vocabulary)


def _fit_grid(task: str, core: str, relations: str, seed: int, fold: int, epochs: int, grid: Grid) -> Simulation:
    parts = examples(task, seed, fold)
    windows, targets = map(np.concatenate, zip(*parts, strict=True))
    rates, dropouts = zip(*itertools.product(grid["rate"], grid["dropout"]), strict=True)
    predictions = []
    for hidden, layers in itertools.product(grid["hidden"], grid["layers"]):
        layout = layout_for(task, core, relations, hidden, layers)
        population = Population(layout, rates, dropouts, [seed, fold, int(hidden), int(layers)])
        population.train(*parts[0], epochs)
        predictions.append(population.predict(windows))
    probabilities = np.nan_to_num(np.concatenate(predictions))  # a network that diverged gives no answer a chance
    ends = np.cumsum([len(part[1]) for part in parts[:2]])
    right = np.split(credit(log(probabilities), np.broadcast_to(targets, probabilities.shape[:2])), ends, 1)
    of_valid = probabilities[:, np.arange(*ends), parts[1][1]]
    scores = {name: 100 * part.mean(1) for name, part in zip(Split._fields, right, strict=True)}
    return scores | {"valid_loss": -np.log(np.maximum(of_valid, 1e-30)).mean(1)}
