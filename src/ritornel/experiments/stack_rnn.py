"""Joulin and Mikolov (2015): the counting table, and the curves for memorisation and binary addition."""

from typing import Any

import numpy as np

from ritornel.api.tasks import run_once
from ritornel.experiments.request import Job, Request
from ritornel.experiments.table import Table
from ritornel.tasks.counting import ADDITION, COUNTING_TASKS, MEMORISATION

_TASKS = {task.name: task for task in (*COUNTING_TASKS, MEMORISATION, ADDITION)}
_LSTM = {"model": "lstm", "hidden": 50, "closed": True, "dropout": 0, "input_dropout": 0, "examples": 100}
_ROWS: dict[str, dict[str, Any]] = {
    "RNN": {"memory": "none", "restarts": 2},
    "LSTM": _LSTM,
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
    "the last column is 43.3). The RNN (40 units) and the LSTM (50) are untuned; the paper chose among several sizes.",
]


def _measure(task: str, seed: int, sizes: list[int], options: dict[str, Any]) -> np.ndarray:
    return run_once(_TASKS[task], seed, sizes, options).table["sequence_accuracy"].to_numpy()


def reproduce(request: Request) -> list[Table]:
    request.refuse_data()
    rows, seeds = request.select(_ROWS), range(1, 11 if request.full else 2)
    counting = Table("Counting", f"Lengths up to {_LONGEST} that are solved (%)", notes=_NOTES)
    names = MEMORISATION.name, ADDITION.name
    curves = {name: Table(name.capitalize(), "Whole sequences right (%)", curve_over="n") for name in names}

    def jobs(task: str, row: str) -> list[Job]:
        sizes = _CURVE if task in curves else list(range(_TASKS[task].smallest, _LONGEST + 1))
        shorter = {"restarts": 1} if _TASKS[task].hard and row in ("RNN", "List") and not request.full else {}
        return [{"task": task, "seed": seed, "sizes": sizes, "options": _ROWS[row] | shorter} for seed in seeds]

    results = request.run(_measure, {(task, row): jobs(task, row) for row in rows for task in _TASKS})
    for (task, row), runs in results.items():
        if task in curves:
            for size, accuracy in zip(_CURVE, np.transpose(runs), strict=True):
                curves[task].add(row, size, 100 * accuracy)
        else:
            counting.add(row, task, 100 * np.equal(runs, 1).mean(1), _PUBLISHED[row][list(_TASKS).index(task)])
    curves[ADDITION.name].notes.append(
        "The paper gives these two only as plots. In addition the LSTM is trained on every symbol, and the others on "
        "the sum alone; without --full, the RNN and the List get one restart there."
    )
    return [counting, *curves.values()]
