"""Delétang et al. (2023): the 15 tasks of "Neural Networks and the Chomsky Hierarchy", under one search."""

from typing import Any

from ritornel.api.tasks import run_once
from ritornel.papers.request import Request
from ritornel.papers.table import Table
from ritornel.tasks.chomsky import CHOMSKY_TASKS

_TASKS = {task.name: task for task in CHOMSKY_TASKS}
_SOLVED = 90
# The paper's best model scores 100 on these, the rows that could be checked in two later papers that quote its table.
_REGULAR = ("modular-arithmetic-simple", "parity-check", "cycle-navigation")
_PUBLISHED = dict.fromkeys([*_REGULAR, "stack-manipulation", "reverse-string", "duplicate-string", "odds-first"], 100)
_NOTE = (
    "Trained up to length 24 (36 for a stack that follows brackets), and chosen on lengths up to 40. The "
    "published figure is that of the paper's best model, seed and rate, chosen on the test score; it is shown only "
    "for the rows that we could check, at second hand."
)


def _search(task: str, seed: int, options: dict[str, Any]) -> dict[str, Any]:
    run = run_once(_TASKS[task], seed, None, options)
    return {"score": 100 * run.table["symbol_accuracy"].mean(), "account": f"{run.account}, {run.seconds:.0f} s"}


def reproduce(request: Request) -> list[Table]:
    request.refuse_data()
    names, seeds = request.select(_TASKS), (1, 2, 3)
    options = {"samples": 512 if request.full else 4}
    jobs = {name: [{"task": name, "seed": seed, "options": options} for seed in seeds] for name in names}
    table = Table("Chomsky hierarchy", "Symbols right (%), mean over lengths 41 to 500")
    accounts, solved = [], 0
    for name, runs in request.run(_search, jobs).items():
        table.add(name, "Ritornel", (run["score"] for run in runs), _PUBLISHED.get(name))
        table.add(name, "chance", [100 * _TASKS[name].chance])
        solved += sum(run["score"] for run in runs) >= _SOLVED * len(runs)
        accounts += [f"- {name}, seed {seed}: {run['account']}" for seed, run in zip(seeds, runs, strict=True)]
    table.notes += [f"{solved} of {len(names)} score {_SOLVED} or more. {_NOTE}", "\n".join(accounts)]
    return [table]
