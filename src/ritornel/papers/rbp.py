"""Tables 1 to 7 of Weyde and Kopparti, "Modelling Identity Rules with Neural Networks"."""

import math
from typing import NamedTuple

import numpy as np

from ritornel.errors import InputError
from ritornel.papers import rbp_corpora
from ritornel.papers.rbp_grid import CORES, RELATIONS, TASKS, Grid, chosen, simulate
from ritornel.papers.request import Request
from ritornel.papers.table import Table
from ritornel.tasks.patterns import FOLDS

SIMULATIONS = 10
PAPER_EPOCHS, CONVERGED_EPOCHS = 10, 100
PAPER_GRID: dict[str, tuple[float, ...]] = {
    "hidden": (10, 20, 30, 40, 50),
    "layers": (1, 2),
    "rate": (0.01, 0.1, 0.2, 0.4),
    "dropout": (0.1, 0.2, 0.4),
}
REDUCED_GRID = PAPER_GRID | {"hidden": (20,), "dropout": (0.1, 0.4)}
CONVERGED_GRID = REDUCED_GRID | {"hidden": (10,), "rate": (0.1, 0.2)}

# Test accuracy in per cent, of FFNN, RNN, GRU and LSTM. Prediction has no FFNN, and mixed no gates.
PUBLISHED: dict[str, dict[str, tuple[int, ...]]] = {
    "1a": {"none": (50, 55, 55, 55), "rbp1n": (50, 55, 55, 55), "rbp1p": (65, 70, 70, 70), "rbp2": (100,) * 4},
    "1b": {"none": (50, 55, 55, 55), "rbp1n": (50, 55, 55, 55), "rbp1p": (65, 70, 70, 70), "rbp2": (100,) * 4},
    "2": {"none": (50, 50, 50, 50), "rbp1n": (50, 60, 65, 65), "rbp1p": (75, 75, 75, 75), "rbp2": (100,) * 4},
    "3": {"none": (50, 50, 50, 50), "rbp1n": (55, 65, 65, 65), "rbp1p": (55, 70, 70, 70), "rbp2": (100,) * 4},
    "ABA-BAB": {"none": (50, 50, 50, 50), "rbp1n": (55, 72, 75, 75), "rbp1p": (69, 74, 75, 76), "rbp2": (100,) * 4},
    "ABA": {"none": (0, 0, 0), "rbp1n": (0, 0, 16), "rbp1p": (0, 0, 18), "rbp2": (0, 0, 20), "rbp3": (100,) * 3},
    "ABB": {"none": (0, 0, 0), "rbp1n": (0, 0, 17), "rbp1p": (0, 0, 20), "rbp2": (0, 0, 22), "rbp3": (100,) * 3},
    "mixed": {"none": (23, 42), "rbp1p": (49, 57), "rbp2": (100, 100)},
}
_TASK_TITLES = {"1a": "1a ABA/other", "1b": "1b ABB/other", "2": "2 ABA/ABB", "3": "3 ABC/other"}


class _Cell(NamedTuple):
    task: str
    relations: str
    core: str


class _Part(NamedTuple):
    title: str
    tasks: tuple[str, ...]
    plain_only: bool = False

    def published(self) -> dict[_Cell, int]:
        return {
            _Cell(task, relations, core): figure
            for task in self.tasks
            for relations, figures in PUBLISHED[task].items()
            for core, figure in zip(list(CORES)[TASKS[task].is_prediction :], figures, strict=False)
            if relations == "none" or not self.plain_only
        }


PARTS = {
    "table1": _Part("Table 1: plain networks classify new symbols", ("1a", "1b", "2", "3"), plain_only=True),
    "table2": _Part("Table 2: plain networks predict new symbols", ("ABA", "ABB"), plain_only=True),
    "table3": _Part("Table 3: plain networks classify new triples of known symbols", ("ABA-BAB",), plain_only=True),
    "table4": _Part("Table 4: classification with RBP", ("1a", "1b", "2", "3", "ABA-BAB")),
    "table5": _Part("Table 5: prediction with RBP", ("ABA", "ABB")),
    "table6": _Part("Table 6: mixed abstract and concrete patterns", ("mixed",)),
}


def reproduce(request: Request) -> list[Table]:
    names = request.select([*PARTS, "table7"])
    if "table7" in request.only:
        request.require_data("an English book as plain text, or a folder of them")
    if "table7" not in names and request.data is not None:
        raise InputError("only table7 reads --data; add --only table7, or leave it out")
    text = None if request.data is None else rbp_corpora.read_excerpt(request.data, request.full)

    parts = [PARTS[name] for name in names if name in PARTS]
    longer = [part for part in parts if not part.plain_only]  # these repeat the plain networks' rows
    grid = PAPER_GRID if request.full else REDUCED_GRID
    tables = _measure(request, parts, PAPER_EPOCHS, grid, all_folds=request.full)
    tables += _measure(request, longer, CONVERGED_EPOCHS, CONVERGED_GRID, all_folds=False)
    return tables + (rbp_corpora.table_7(request, text) if "table7" in names else [])


def _measure(request: Request, parts: list[_Part], epochs: int, grid: Grid, all_folds: bool) -> list[Table]:
    runs = [
        {"seed": seed, "folds": list(range(FOLDS)) if all_folds else [seed % FOLDS], "epochs": epochs, "grid": grid}
        for seed in range(1, SIMULATIONS + 1)
    ]
    jobs = {cell: [cell._asdict() | run for run in runs] for part in parts for cell in part.published()}
    simulations = request.run(simulate, jobs, what=f"simulations of {epochs} epochs")
    points = "; ".join(f"{name} {', '.join(map(str, values))}" for name, values in grid.items())
    tables = [Table(f"{part.title}, {epochs} epochs", "Test accuracy, %") for part in parts]
    for part, table in zip(parts, tables, strict=True):
        training = []
        for cell, figure in part.published().items():
            row = _TASK_TITLES.get(cell.task, cell.task) + ("" if part.plain_only else f", {RELATIONS[cell.relations]}")
            table.add(row, CORES[cell.core], map(chosen, simulations[cell]), figure)
            training.append(np.mean([chosen(simulation, "train") for simulation in simulations[cell]]))
        table.notes.append(
            f"Chosen on validation among {math.prod(map(len, grid.values()))} networks ({points}), "
            f"in {'four folds' if all_folds else 'one fold'} of each simulation. "
            f"The chosen networks score {min(training):.0f} to {max(training):.0f}% in training."
        )
    return tables
