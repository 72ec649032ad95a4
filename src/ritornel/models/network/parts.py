"""A network's parts in words, and the weights that switch each one off."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

import numpy as np

from ritornel.core.predictor import Arrays
from ritornel.models.network.design import NO_CORE, Design

_SHUT = -100.0  # a logit that casts no vote
# For each part, patterns of its weights' names and what they are set to. A network has the part if any is not 0.
_SWITCHES = {
    "the {core} core": {"cores.*": 0.0},
    "the slow units": {"cores.*.context_input.*": 0.0},
    "the core's stacks": {"cores.*.read": 0.0},
    "the repeat head's votes": {"repeat.scores.weight": 0.0, "repeat.scores.bias": _SHUT},
    "what the core is told of {clues}": {"clues": 0.0},
    "the {memory} memory": {"memory.read": 0.0, "gates.weight": 0.0, "gates.bias": _SHUT},
    "the direct connections": {"direct.*": 0.0},
    "the comparisons": {"drn_embedding": 0.0, "erbp.*": 0.0},
    "RBP3's estimate of repeats": {"estimator.*": 0.0},
    "each symbol's counted evidence": {"evidence": 0.0},
}


def described(design: Design) -> str:
    parts = [f"{design.layers} × {design.core_size} {design.core} units"] * (design.core != NO_CORE)
    parts += [f"{design.memory.memories} × {design.memory.memory} memory"] if design.memory else []
    parts += [f"a repeat head that looks {design.reach} symbols back"] * design.repeats
    parts += [f"{design.relations} comparisons in a window of {design.window}"] * design.compares
    return (
        f"A network with {' and '.join(parts)}"
        + f", which gives one of {len(design.labels)} labels" * bool(design.labels)
        + "."
    )


def silenced(design: Design, weights: Arrays) -> Iterator[tuple[str, Arrays]]:
    clues = " and ".join(["repeats"] * (design.relations == "repeat") + ["rhythm"] * design.rhythm)
    for part, switches in _SWITCHES.items():
        levels = {name: level for name in weights for pattern, level in switches.items() if fnmatchcase(name, pattern)}
        if any(weights[name].any() for name in levels):
            changed = {name: np.full_like(weights[name], level) for name, level in levels.items()}
            yield (
                part.format(core=design.core, clues=clues, memory=design.memory and design.memory.memory),
                weights | changed,
            )
