"""Joulin and Mikolov (2015): the counting table, and the curves for memorisation and binary addition."""

from typing import Any

import numpy as np

from ritornel.api.tasks import run_once
from ritornel.papers.request import Job, Request
from ritornel.papers.table import Table
from ritornel.tasks.counting import ADDITION, COUNTING_TASKS, MEMORISATION

_TASKS = {task.name: task for task in (*COUNTING_TASKS, MEMORISATION, ADDITION)}
_PARTS = {"counting": COUNTING_TASKS, MEMORISATION.name: (MEMORISATION,), ADDITION.name: (ADDITION,)}
_BASELINE: dict[str, Any] = {"closed": True, "train_share": 0.95, "refit": False}
_BASELINE |= {"dropout": 0, "input_dropout": 0, "weight_decay": 0}
# A size of a counting task has few strings, and one of the curves' tasks has many, which take a longer training.
_FOR_COUNTING = {"hidden": 50, "batch": 512, "examples": 20, "epochs": 30}
_FOR_CURVES = {"hidden": 100, "batch": 1024, "examples": 3000, "epochs": 6}
_RATES = {"elman": (0.005, 0.01), "lstm": (0.03, 0.05)}
_CURVE_RATES = {"elman": (0.0015, 0.003), "lstm": (0.01, 0.02)}
_ROWS: dict[str, dict[str, Any]] = {
    "RNN": _BASELINE | {"model": "elman"},
    "LSTM": _BASELINE | {"model": "lstm"},
    "List": {"memory": "list"},
    "Stack": {"memory": "stack"},
}
_PUBLISHED = {
    "RNN": (25, 23.3, 13.3, 23.3, 33.3),
    "LSTM": (100, 100, 68.3, 75, 100),
    "List": (100, 33.3, 100, 100, 100),
    "Stack": (100, 100, 100, 100, 100),
}
_LONGEST = 60
_CURVE = list(range(5, _LONGEST + 1, 5))
_NOTES = [
    "Nothing longer than n = 20 is used in training or validation. A length is solved when every test sequence is "
    "right on all its determined symbols and its end.",
    "The recipe is Ritornel's, not the paper's: separate sequences, tanh units, Adam, noise, NO-OP and restarts. "
    "List and Stack are tested with rounded actions; the published Stack row is the one with rounding (without it, "
    "the last column is 43.3). The RNN and the LSTM have 50 units, train up to n = 19 as the paper's do, and take the "
    "better of two rates on validation.",
]


def _measure(task: str, seed: int, sizes: list[int], options: dict[str, Any]) -> np.ndarray:
    rates = _CURVE_RATES if task in _PARTS else _RATES
    candidates = [options] if "memory" in options else [options | {"rate": rate} for rate in rates[options["model"]]]
    runs = (run_once(_TASKS[task], seed, sizes, candidate) for candidate in candidates)
    best = min(runs, key=lambda run: (-run.validation.accuracy, run.validation.mean_loss))
    return best.table["sequence_accuracy"].to_numpy()


def reproduce(request: Request) -> list[Table]:
    request.refuse_data()
    chosen = request.select([*_ROWS, *_PARTS])
    rows, parts = ([name for name in names if name in chosen] or list(names) for names in (_ROWS, _PARTS))
    counting = Table("Counting", f"Lengths up to {_LONGEST} that are solved (%)", notes=_NOTES)
    names = MEMORISATION.name, ADDITION.name
    curves = {name: Table(name.capitalize(), "Whole sequences right (%)", curve_over="n") for name in names}

    def jobs(task: str, row: str) -> list[Job]:
        sizes = _CURVE if task in curves else list(range(_TASKS[task].smallest, _LONGEST + 1))
        options = _ROWS[row]
        runs = 1 if not request.full else 3 if task in curves and "model" in options else 10
        if "model" in options:
            options = options | (_FOR_CURVES if task in curves else _FOR_COUNTING)
        elif _TASKS[task].hard and row == "List" and not request.full:
            options = options | {"restarts": 1}
        return [{"task": task, "seed": seed, "sizes": sizes, "options": options} for seed in range(1, runs + 1)]

    tasks = [task.name for part in parts for task in _PARTS[part]]
    results = request.run(_measure, {(task, row): jobs(task, row) for row in rows for task in tasks})
    for (task, row), runs in results.items():
        if task in curves:
            for size, accuracy in zip(_CURVE, np.transpose(runs), strict=True):
                curves[task].add(row, size, 100 * accuracy)
        else:
            counting.add(row, task, 100 * np.equal(runs, 1).mean(1), _PUBLISHED[row][list(_TASKS).index(task)])
    curves[ADDITION.name].notes.append(
        "The paper gives these two only as plots. Here the RNN and the LSTM have 100 units, and three seeds at most. "
        "In addition they are trained on every symbol, and the others on the sum alone; without --full, the List gets "
        "one restart there."
    )
    return [table for table in (counting, *curves.values()) if table.cells]
