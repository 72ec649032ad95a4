"""Add a memory, a core or a task from outside the package. See docs/extending.md.

What is registered lasts for this process, and reaches the worker processes that it starts.
"""

import inspect
import re
from collections.abc import Mapping

import numpy as np
import torch

from ritornel import registry
from ritornel.cli.main import main
from ritornel.errors import InputError
from ritornel.memories import MEMORIES
from ritornel.memories.memory import HEAD, Action, Memory
from ritornel.models.network import CORES
from ritornel.models.network.controller.recipe import Recipe
from ritornel.models.network.design import Design
from ritornel.tasks.table import TASKS
from ritornel.tasks.task import Example, LengthTask, continuation, transduction

__all__ = [
    "Action",
    "Example",
    "LengthTask",
    "Memory",
    "continuation",
    "main",
    "register_core",
    "register_memory",
    "register_task",
    "transduction",
]

_RINGS = 8  # of a memory, that are checked
_MOST_ACTIONS = 127  # a trace keeps an action in a byte
_OF_CORES = {"activation", "backend", "dropout", "window"}  # the settings that a core may ask for by name


def register_memory(name: str, cls: type[Memory]) -> None:
    """Make a memory available as `memory=name`, and to `nn.StackRNN`.

    Args:
        name: What model files will call it. With `symbol-` in front, its cells hold symbols in place of numbers.
        cls: A subclass of `Memory`.
    """
    _check_name("memory", name, cls, MEMORIES)
    if not (inspect.isclass(cls) and issubclass(cls, Memory)) or inspect.isabstract(cls):
        raise InputError("a memory must be a subclass of Memory that defines `ring`", name)
    actions: tuple[Action, ...] = getattr(cls, "actions", ())
    if not 2 <= len(actions) <= _MOST_ACTIONS or not all(isinstance(action, Action) for action in actions):
        raise InputError(f"`actions` must hold from 2 to {_MOST_ACTIONS} instances of Action", name)
    rings = [cls.ring(distance) for distance in range(_RINGS + 1)]
    distances = {place: distance for distance, ring in enumerate(rings) for place in ring}
    if list(rings[0]) != [HEAD] or not all(rings) or len(distances) < sum(map(len, rings)):
        raise InputError("ring 0 must be [(0, 0)], and every further ring needs places of its own", name)
    for action, place in ((action, place) for action in actions for ring in rings[: _RINGS // 2] for place in ring):
        source = cls.source(action, place)
        if action is actions[-1] and source != place:
            raise InputError(f"the last action must do nothing, but {action.name!r} changes the cell {place}", name)
        # A written value counts as coming from the head, and an empty cell from nowhere.
        if abs(distances.get(source or HEAD, distances[place]) - distances[place]) > 1:
            origin = source or "the written value"
            raise InputError(f"{action.name!r} moves {origin} to {place}, further than a neighbouring ring", name)
    Recipe.parse(cls.settings)
    registry.add({("ritornel.memories:MEMORIES", name): cls})


def register_core(name: str, cls: type[torch.nn.Module]) -> None:
    """Make a recurrent layer available as `model=name`.

    Args:
        name: What model files will call it.
        cls: `cls(input_size, hidden_size)` builds one layer, with `output_size = hidden_size`. As with `torch.nn.LSTM`,
            `layer(input, state)` takes [time, batch, input_size] and None at first, and gives [time, batch,
            hidden_size] and the next state: a tensor [1, batch, ...] or a tuple of them. It is also given the settings
            `activation`, `backend` and `window`, if it has such arguments.
    """
    _check_name("core", name, cls, CORES)
    if not (inspect.isclass(cls) and issubclass(cls, torch.nn.Module)):
        raise InputError("a core must be a subclass of torch.nn.Module", name)
    for argument in inspect.signature(cls).parameters.keys() & Design.model_fields.keys() - _OF_CORES:
        raise InputError(f"its argument {argument!r} would be taken for the network's own setting; rename it", name)
    try:
        with torch.random.fork_rng(devices=[]), torch.no_grad():
            _try_core(cls(3, 8).eval(), torch.randn(5, 2, 3), 8)
    except (TypeError, ValueError, RuntimeError, AttributeError, IndexError) as error:
        raise InputError(f"does not follow the conventions of torch.nn.LSTM: {error}", name) from error
    registry.add({("ritornel.models.network:CORES", name): cls})


def _try_core(core: torch.nn.Module, inputs: torch.Tensor, size: int) -> None:
    whole, _ = core(inputs, None)
    if whole.shape != (*inputs.shape[:2], size) or getattr(core, "output_size", None) != size:
        raise ValueError("the output must be [time, batch, hidden_size], and `output_size` must be hidden_size")
    start, state = core(inputs[:3], None)
    parts = state if isinstance(state, tuple) else (state,)
    if not all(isinstance(part, torch.Tensor) and part.shape[:2] == (1, inputs.shape[1]) for part in parts):
        raise ValueError("the state must be a tensor [1, batch, ...], or a tuple of them")
    if not torch.allclose(torch.cat([start, core(inputs[3:], state)[0]]), whole, atol=1e-4):
        raise ValueError("a sequence must give the same in two calls as in one; it may not look ahead or forget")


def register_task(task: LengthTask) -> None:
    """Make a `task` available to `ritornel task` and to sweeps, under its own name."""
    if not isinstance(task, LengthTask):
        raise InputError(f"a task must be a LengthTask, not {type(task).__name__}")
    _check_name("task", task.name, task, TASKS)
    example = task.sample(np.random.default_rng(0), task.smallest)
    if not isinstance(example, Example) or not len(example.inputs) == len(example.targets) == len(example.scored):
        raise InputError("`generate` must return an Example whose three lists are equally long", task.name)
    scored = [target for target, counts in zip(example.targets, example.scored, strict=True) if counts]
    if not scored or not all(isinstance(symbol, str) for symbol in (*example.inputs, *scored)):
        raise InputError("an example's symbols must be strings, and it must score at least one", task.name)
    registry.add({("ritornel.tasks.table:TASKS", task.name): task})


def _check_name(what: str, name: str, entry: object, table: Mapping[str, object]) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w-]*", name):
        raise InputError(f"the name of a {what} is made of letters, digits, - and _, not {name!r}")
    # The same definition may come again: a notebook's cell is run twice, or a worker imports the user's module.
    if name == "none" or (name in table and _origin(table[name]) != _origin(entry)):
        raise InputError(f"the name {name!r} is taken by another {what}")


def _origin(entry: object) -> tuple[str, str]:
    definition = getattr(entry, "generate", entry)
    return getattr(definition, "__module__", ""), getattr(definition, "__qualname__", "")
