"""What `task learn` tries. A plan depends on a task's `memory` and `hard`, and never on its name.

The recipes were developed with the built-in tasks in view. `Recipe` says what each setting means.
"""

from collections.abc import Mapping
from typing import Any

from ritornel.models.network.controller.recipe import Recipe, defaults
from ritornel.models.network.controller.search import Candidate
from ritornel.tasks.task import LengthTask

Changes = Mapping[str, Any]


def _changed(recipe: Recipe, **changes: Any) -> Recipe:
    return Recipe.parse(recipe.model_dump(exclude_unset=True) | changes)


# For a task that names its memory.

_COUNTER = Recipe(read_noise=0.15)  # with less noise, a rare run drifts on very long sequences

# A task whose operands must be stored and combined, such as addition.
_ARITHMETIC = Recipe(
    hidden=64,
    recurrence="plain",  # it must remember which phase it is in
    memories=16,
    depth=1,
    steps=5000,
    batch=32,
    rate=0.007,
    weight_decay=0.05,
    hidden_noise=0.4,  # so loud that a short operand cannot be kept in the controller's own state
    action_noise=0.5,
    read_noise=0.05,
    sharpness=2,
    mastery=0.25,
    patience=2500,
    learned=0,  # a low loss can hide rare mistakes, so it never finishes early
    revision=0.5,  # which finds those mistakes
)

# With `--memory none`, on top of either: a plain recurrent network.
_WITHOUT_MEMORY = {"memories": 0, "recurrence": "plain", "rate": 0.01, "steps": 2000}

# For a task that names no memory. All go on to longer sequences as they master the shorter.

_SHORTER_SIZES = 2 / 3  # the rest of the training sizes then shows whether a network extrapolates

# A second-order network has a matrix for each symbol, as a finite automaton has a transition.
_SMALL_AUTOMATON = Recipe(
    hidden=16,
    recurrence="second-order",
    memories=0,
    steps=1500,
    batch=32,
    rate=0.02,
    hidden_noise=0.2,  # it drives the states apart, so that they stay distinct on long sequences
    mastery=0.1,
    patience=200,  # this one is tried first, so it must fail soon
    sizes=_SHORTER_SIZES,
)

_LARGE_AUTOMATON = Recipe(
    hidden=64,
    recurrence="second-order",
    memories=0,
    steps=3000,
    batch=64,
    rate=0.005,
    weight_decay=0.05,
    hidden_noise=0.15,
    mastery=0.1,
    patience=400,
    sizes=_SHORTER_SIZES,
)

# Memories under a controller that can keep a phase, or a parity, in its latches.
_LATCHED = Recipe(
    hidden=48,
    recurrence="plain",
    latches=True,
    steps=3000,
    rate=0.01,
    hidden_noise=0.2,
    mastery=0.1,
    patience=400,
    sizes=_SHORTER_SIZES,
)

# A long run on arithmetic, which moves on sooner, and gives up sooner where it stalls.
_LONG_ARITHMETIC = _changed(
    _ARITHMETIC,
    memories=12,
    steps=8000,
    hidden_noise=0.3,
    mastery=0.35,
    patience=1500,
    revision=0,
    sizes=_SHORTER_SIZES,
)

# One wide stack that follows the data's brackets. It suits a rule that hands something down to the inside.
_BRACKETED = Recipe(
    hidden=64,
    recurrence="second-order",
    brackets=True,
    memories=1,
    width=16,  # room for the controller's state at an opening bracket
    depth=1,
    reach=12,
    steps=16000,
    batch=64,
    rate=0.003,
    weight_decay=0.15,
    hidden_noise=0.35,
    read_noise=0.2,
    action_noise=0,  # the actions are wired
    mastery=0.8,
    patience=8000,
    learned=0,
    revision=0.5,
    sizes=1,  # short strings nest too little
)

# The same for a rule that works from the inside out, as the value of an expression does.
_RECURSIVE = _changed(
    _BRACKETED,
    recursive=True,
    hidden=80,  # the units that make what is pushed come on top of the others
    steps=12000,
    weight_decay=0.1,
    mastery=0.4,
)
_RECURSIVE_WIRING = {"hidden", "memories", "width", "recurrence", "brackets"}  # the settings that it depends on

_OPEN_SEARCH = {
    "restarts": 40,
    "budget": 16,  # millions of symbols
    "time_limit": 900,
    "examples": 4000,  # of each size; with one answer a sequence, fewer are learned by heart
    "train_share": 0.9,
    "samples": 4,  # of each size in the test, which has hundreds of sizes
}
_ARITHMETIC_SEARCH = {
    "restarts": 30,
    "examples": 1000,
    "train_share": 0.9,
    "samples": 200,  # enough to meet the rare mistakes
}


def search_settings_for(task: LengthTask) -> dict[str, Any]:
    """What the task changes in the settings of the search."""
    if task.memory is None:
        return dict(_OPEN_SEARCH)
    return dict(_ARITHMETIC_SEARCH) if task.hard else {}


def candidates_for(task: LengthTask, memory: str | None, given: Changes) -> list[Candidate]:
    """What to try, in turn. `memory` and the `given` changes to each recipe are the user's."""
    candidates = _candidates(task, memory)
    if not _RECURSIVE_WIRING.isdisjoint(given):
        candidates = [candidate for candidate in candidates if not candidate.recipe.recursive]
    return [Candidate(name, _changed(recipe, **given)) for name, recipe in candidates]


def _candidates(task: LengthTask, memory: str | None) -> list[Candidate]:
    if task.memory is not None:
        memory = memory or task.memory
        recipe = _ARITHMETIC if task.hard else _COUNTER
        if memory == "none":
            return [Candidate("stack", _changed(recipe, **_WITHOUT_MEMORY))]
        return [Candidate(memory, _changed(recipe, **defaults(memory)))]
    if memory == "none":
        return [Candidate("stack", _LARGE_AUTOMATON)]
    if memory:
        return [_on(memory, _LATCHED)]
    # From the cheapest to the dearest. A queue's restarts fail more often than a stack's, so it gets two.
    return [
        _on("stack", _SMALL_AUTOMATON),
        _on("stack", _BRACKETED),
        _on("stack", _RECURSIVE),
        _on("stack", _LATCHED),
        _on("queue", _LATCHED),
        _on("queue", _LATCHED),
        _on("stack", _LARGE_AUTOMATON),
        _on("queue", _LONG_ARITHMETIC),
        _on("queue", _LONG_ARITHMETIC),
    ]


def _on(memory: str, recipe: Recipe) -> Candidate:
    """The memory's own defaults fill in what the recipe leaves open."""
    return Candidate(memory, Recipe.parse(defaults(memory) | recipe.model_dump(exclude_unset=True)))
