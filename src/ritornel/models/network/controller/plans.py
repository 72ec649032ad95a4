"""What `task learn` tries. A plan depends on a task's `memory` and `hard`, and never on its name."""

from typing import Any

from ritornel.models.network.controller.restart import defaults
from ritornel.tasks.task import LengthTask

Changes = dict[str, Any]

_MASTERY = {"mastery": 0.1, "rate": 0.01, "recurrence": "plain", "hidden_noise": 0.2, "patience": 400, "steps": 3000}
_MASTERY |= {"sizes": 2 / 3}  # which leaves the longest to show whether it extrapolates
_AUTOMATON = _MASTERY | {"memories": 0, "recurrence": "second-order"}
_LATCHED = _MASTERY | {"hidden": 48, "latches": True}
# Loud hidden noise stops the controller from keeping a short operand in its own state, which would not generalise.
_HARD = {"hidden": 64, "memories": 16, "depth": 1, "recurrence": "plain", "batch": 32, "steps": 5000, "rate": 0.007}
_HARD |= {"hidden_noise": 0.4, "action_noise": 0.5, "read_noise": 0.05, "sharpness": 2, "weight_decay": 0.05}
_HARD |= {"mastery": 0.25, "patience": 2500, "revision": 0.5, "learned": 0}
_LARGE_AUTOMATON = _AUTOMATON | {"hidden": 64, "batch": 64, "rate": 0.005, "hidden_noise": 0.15, "weight_decay": 0.05}
_LONG = _HARD | {"memories": 12, "hidden_noise": 0.3, "steps": 8000, "mastery": 0.35, "patience": 1500, "revision": 0}
_LONG |= {"sizes": 2 / 3}
_NESTED = _LARGE_AUTOMATON | {"brackets": True, "memories": 1, "width": 16, "depth": 1, "reach": 12}
_NESTED |= {"steps": 16000, "rate": 0.003, "patience": 8000, "mastery": 0.8, "learned": 0, "revision": 0.5}
_NESTED |= {"hidden_noise": 0.35, "read_noise": 0.2, "action_noise": 0, "sizes": 1}  # short strings nest too little
_NESTED |= {"weight_decay": 0.15}
# This one suits a rule that works from the inside out; the other, one that hands something down to the inside.
_RECURSIVE = _NESTED | {"recursive": True, "hidden": 80, "steps": 12000, "mastery": 0.4, "weight_decay": 0.1}
_NO_MEMORY = {"memories": 0, "recurrence": "plain", "rate": 0.01, "steps": 2000}

# For a task that names no memory: from the cheapest to the dearest. A queue's restarts fail more often than a stack's.
SEARCH = [
    ("stack", _AUTOMATON | {"hidden": 16, "batch": 32, "rate": 0.02, "steps": 1500, "patience": 200}),
    ("stack", _NESTED),
    ("stack", _RECURSIVE),
    ("stack", _LATCHED),
    *[("queue", defaults("queue") | _LATCHED)] * 2,
    ("stack", _LARGE_AUTOMATON),
    *[("queue", defaults("queue") | _LONG)] * 2,
]


def plan_for(task: LengthTask, memory: str | None, given: Changes) -> tuple[list[tuple[str, Changes]], Changes]:
    """Memories, each with changes to the recipe, and changes to the search. `memory` and `given` are the user's."""
    if task.memory is None:
        search = {"restarts": 40, "budget": 16, "time_limit": 900, "examples": 4000, "train_share": 0.9, "samples": 4}
        if memory == "none":
            return [("stack", _LARGE_AUTOMATON)], search
        if memory:
            return [(memory, defaults(memory) | _LATCHED)], search
        reshaped = given.keys() & {"hidden", "memories", "width", "recurrence", "brackets"}
        return [plan for plan in SEARCH if not (reshaped and plan[1] is _RECURSIVE)], search  # whose wiring may not fit
    memory = memory or task.memory
    changes = _HARD if task.hard else {"read_noise": 0.15}  # with less, a rare run drifts on very long sequences
    search = {"examples": 1000, "samples": 200, "train_share": 0.9, "restarts": 30} if task.hard else {}
    return [("stack", changes | _NO_MEMORY) if memory == "none" else (memory, changes | defaults(memory))], search
