"""Joulin and Mikolov (2015): the counting table, and the curves for memorisation and binary addition."""

from typing import Any

import numpy as np

from ritornel.api.tasks import run_once
from ritornel.experiments.request import Request
from ritornel.experiments.results import Table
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

    def measure(name: str, row: str, sizes: list[int]) -> np.ndarray:
        """Sequence accuracy [seeds, sizes]."""
        shorter = {"restarts": 1} if _TASKS[name].hard and row in ("RNN", "List") and not request.full else {}
        options = _ROWS[row] | shorter
        return np.array(
            request.run(_measure, [{"task": name, "seed": seed, "sizes": sizes, "options": options} for seed in seeds])
        )

    counting = Table("Counting", f"Lengths up to {_LONGEST} that are solved (%)", notes=_NOTES)
    for row in rows:
        for task, published in zip(COUNTING_TASKS, _PUBLISHED[row], strict=True):
            accuracy = measure(task.name, row, list(range(task.smallest, _LONGEST + 1)))
            counting.add(row, task.name, 100 * (accuracy == 1).mean(1), published)
    tables = [counting]
    for task in MEMORISATION, ADDITION:
        table = Table(task.name.capitalize(), "Whole sequences right (%)", curve_over="n")
        for row in rows:
            for size, accuracy in zip(_CURVE, measure(task.name, row, _CURVE).T, strict=True):
                table.add(row, size, 100 * accuracy)
        tables.append(table)
    tables[-1].notes.append(
        "The paper gives these two only as plots. In addition the LSTM is trained on every symbol, and the others on "
        "the sum alone; without --full, the RNN and the List get one restart there."
    )
    return tables
