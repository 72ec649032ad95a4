"""Simulated annealing over machines, by description length.

- `layout.py`: how machines, samples and situations lie in arrays.
- `running.py`: runs a machine over a sample.
- `cost.py`: the description length of a machine and of the sample.
- `proposals.py`: the random edits of a machine.
- `loop.py`: the Metropolis loop.
"""

from ritornel.rules.machine.annealing.cost import CONCENTRATION, ERROR_BITS, STRAY_RATIO, STRAY_SHARE, bits_of
from ritornel.rules.machine.annealing.layout import (
    ACTIONS,
    ANY,
    CLASSES,
    COUNT,
    DIFFERENT,
    EMPTY,
    FIELDS,
    MOST_RULES,
    MOST_STATES,
    NAME,
    NAMES,
    POP,
    PUSH,
    QUEUES,
    SAME,
    STATE,
    TARGET,
    TESTS,
    VIEWS,
    Sample,
    machine_of,
)
from ritornel.rules.machine.annealing.loop import anneal

__all__ = [
    "ACTIONS",
    "ANY",
    "CLASSES",
    "CONCENTRATION",
    "COUNT",
    "DIFFERENT",
    "EMPTY",
    "ERROR_BITS",
    "FIELDS",
    "MOST_RULES",
    "MOST_STATES",
    "NAME",
    "NAMES",
    "POP",
    "PUSH",
    "QUEUES",
    "SAME",
    "STATE",
    "STRAY_RATIO",
    "STRAY_SHARE",
    "TARGET",
    "TESTS",
    "VIEWS",
    "Sample",
    "anneal",
    "bits_of",
    "machine_of",
]
