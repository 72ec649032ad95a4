"""Tables 1 to 7 of Weyde and Kopparti, "Modelling Identity Rules with Neural Networks"."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from ritornel.errors import InputError
from ritornel.experiments import rbp_corpora
from ritornel.experiments.rbp_grid import CORES, RELATIONS, Grid, Simulation, chosen, simulate
from ritornel.experiments.request import Request
from ritornel.experiments.results import Table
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

# Test accuracy in per cent, for the cores in the order FFNN, RNN, GRU, LSTM; None where the paper has none.
PUBLISHED: dict[str, dict[str, tuple[int | None, ...]]] = {
    "1a": {"none": (50, 55, 55, 55), "rbp1n": (50, 55, 55, 55), "rbp1p": (65, 70, 70, 70), "rbp2": (100,) * 4},
    "1b": {"none": (50, 55, 55, 55), "rbp1n": (50, 55, 55, 55), "rbp1p": (65, 70, 70, 70), "rbp2": (100,) * 4},
    "2": {"none": (50, 50, 50, 50), "rbp1n": (50, 60, 65, 65), "rbp1p": (75, 75, 75, 75), "rbp2": (100,) * 4},
    "3": {"none": (50, 50, 50, 50), "rbp1n": (55, 65, 65, 65), "rbp1p": (55, 70, 70, 70), "rbp2": (100,) * 4},
    "ABA-BAB": {"none": (50, 50, 50, 50), "rbp1n": (55, 72, 75, 75), "rbp1p": (69, 74, 75, 76), "rbp2": (100,) * 4},
    "ABA": {
        "none": (None, 0, 0, 0),
        "rbp1n": (None, 0, 0, 16),
        "rbp1p": (None, 0, 0, 18),
        "rbp2": (None, 0, 0, 20),
        "rbp3": (None, 100, 100, 100),
    },
    "ABB": {
        "none": (None, 0, 0, 0),
        "rbp1n": (None, 0, 0, 17),
        "rbp1p": (None, 0, 0, 20),
        "rbp2": (None, 0, 0, 22),
        "rbp3": (None, 100, 100, 100),
    },
    "mixed": {"none": (23, 42, None, None), "rbp1p": (49, 57, None, None), "rbp2": (100, 100, None, None)},
}
_TASK_TITLES = {"1a": "1a ABA/other", "1b": "1b ABB/other", "2": "2 ABA/ABB", "3": "3 ABC/other"}

Cell = tuple[str, str, str]  # task, relations, core


@dataclass(frozen=True)
class _Layout:
    title: str
    tasks: tuple[str, ...]
    plain_only: bool = False

    def published(self) -> dict[Cell, int]:
        return {
            (task, relations, core): figure
            for task in self.tasks
            for relations, figures in PUBLISHED[task].items()
            for core, figure in zip(CORES, figures, strict=True)
            if figure is not None and (relations == "none" or not self.plain_only)
        }


LAYOUTS = {
    "table1": _Layout("Table 1: plain networks classify new symbols", ("1a", "1b", "2", "3"), plain_only=True),
    "table2": _Layout("Table 2: plain networks predict new symbols", ("ABA", "ABB"), plain_only=True),
    "table3": _Layout("Table 3: plain networks classify new triples of known symbols", ("ABA-BAB",), plain_only=True),
    "table4": _Layout("Table 4: classification with RBP", ("1a", "1b", "2", "3", "ABA-BAB")),
    "table5": _Layout("Table 5: prediction with RBP", ("ABA", "ABB")),
    "table6": _Layout("Table 6: mixed abstract and concrete patterns", ("mixed",)),
}


def reproduce(request: Request) -> list[Table]:
    names = request.select([*LAYOUTS, "table7"])
    if "table7" in request.only:
        request.require_data("an English book as plain text, or a folder of them")
    if "table7" not in names and request.data is not None:
        raise InputError("only table7 reads --data; add --only table7, or leave it out")
    text = None if request.data is None else rbp_corpora.read_excerpt(request.data, request.full)

    layouts = [LAYOUTS[name] for name in names if name in LAYOUTS]
    longer = [layout for layout in layouts if not layout.plain_only]  # these repeat the plain networks' rows
    grid = PAPER_GRID if request.full else REDUCED_GRID
    tables = _measure(request, layouts, PAPER_EPOCHS, grid, all_folds=request.full)
    tables += _measure(request, longer, CONVERGED_EPOCHS, CONVERGED_GRID, all_folds=False)
    return tables + (rbp_corpora.table_7(request, text) if "table7" in names else [])


def _measure(request: Request, layouts: list[_Layout], epochs: int, grid: Grid, all_folds: bool) -> list[Table]:
    cells = list(dict.fromkeys(cell for layout in layouts for cell in layout.published()))
    jobs = [
        {"task": task, "relations": relations, "core": core, "seed": seed, "epochs": epochs, "grid": grid}
        | {"folds": list(range(FOLDS)) if all_folds else [seed % FOLDS]}
        for (task, relations, core), seed in itertools.product(cells, range(1, SIMULATIONS + 1))
    ]
    results = iter(request.run(simulate, jobs, what=f"simulations of {epochs} epochs"))
    simulations = {cell: list(itertools.islice(results, SIMULATIONS)) for cell in cells}
    points = "; ".join(f"{name} {', '.join(map(str, values))}" for name, values in grid.items())
    method = (
        f"Chosen on validation among {math.prod(map(len, grid.values()))} networks ({points}), "
        f"in {'four folds' if all_folds else 'one fold'} of each simulation."
    )
    return [_table(layout, simulations, epochs, method) for layout in layouts]


def _table(layout: _Layout, simulations: dict[Cell, list[Simulation]], epochs: int, method: str) -> Table:
    table = Table(f"{layout.title}, {epochs} epochs", "Test accuracy, %")
    training = []
    for cell, figure in layout.published().items():
        task, relations, core = cell
        row = _TASK_TITLES.get(task, task) + ("" if layout.plain_only else f", {RELATIONS[relations]}")
        table.add(row, CORES[core], map(chosen, simulations[cell]), figure)
        training.append(np.mean([chosen(simulation, "train") for simulation in simulations[cell]]))
    table.notes = [f"{method} The chosen networks score {min(training):.0f} to {max(training):.0f}% in training."]
    return table
