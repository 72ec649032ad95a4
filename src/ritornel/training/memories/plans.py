"""What `task learn` tries. A plan depends on a task's family, never on which task of the family it is."""

from typing import Any, NamedTuple

from ritornel.tasks.task import LengthTask
from ritornel.training.memories.restart import DEFAULTS


class Plan(NamedTuple):
    candidates: list[tuple[str, dict[str, Any]]]  # a memory, and changes to the recipe
    settings: dict[str, Any]  # changes to the search


_MASTERY = {"mastery": 0.1, "rate": 0.01, "recurrence": "plain", "hidden_noise": 0.2, "patience": 400, "steps": 3000}
_AUTOMATON = _MASTERY | {"memories": 0, "recurrence": "second-order"}
_LATCHED = _MASTERY | {"hidden": 48, "latches": True}

# For a task that names no memory: from the cheapest to the dearest.
SEARCH = [
    ("stack", _AUTOMATON | {"hidden": 16, "batch": 32, "rate": 0.02, "steps": 1500, "patience": 200}),
    ("stack", _LATCHED),
    ("queue", DEFAULTS["queue"] | _LATCHED),
    ("stack", _AUTOMATON | {"hidden": 32, "batch": 64, "hidden_noise": 0.15, "steps": 6000, "patience": 600}),
]
_HARD = _LATCHED | {"hidden": 64, "batch": 32, "rate": 0.005, "hidden_noise": 0.1, "steps": 7000, "patience": 1500}
_NO_MEMORY = {"memories": 0, "recurrence": "plain", "rate": 0.01, "steps": 2000}


def plan_for(task: LengthTask, memory: str | None) -> Plan:
    """`memory` is the user's choice, if there is one."""
    if task.memory is None:
        search = {"restarts": 40, "budget": 30, "examples": 1000, "train_share": 0.5, "samples": 8}
        if memory is None:
            return Plan(SEARCH, search)
        return Plan([("stack", SEARCH[-1][1]) if memory == "none" else (memory, DEFAULTS[memory] | _LATCHED)], search)
    memory = memory or task.memory
    changes = _HARD if task.hard else {}
    search = {"examples": 1000, "samples": 200, "budget": 40} if task.hard else {}
    if memory == "none":
        return Plan([("stack", _NO_MEMORY | changes)], search)
    return Plan([(memory, DEFAULTS[memory] | changes)], search)
