"""How machines, samples and situations lie in arrays, which is all that a kernel can handle quickly."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ritornel.jit.compile import inline

MOST_STATES = 10
MOST_RULES = 20
MEMORIES = 2

# A machine is an int64 array [1 + MOST_RULES, FIELDS]. Row 0 is its header, and each later row a rule.
FIELDS = 7

# The columns of the header.
COUNT = 0  # of rules
QUEUES = 1  # a column for each memory: 1 for a queue, 0 for a stack
NAMES = 3  # the classes that this machine treats as names, a bit for each

# The columns of a rule. Those before TARGET are its conditions, and the rest its effects.
STATE = 0
CLASSES = 1  # the classes of symbols on which it fires, a bit for each
TESTS = 2  # a column for each memory
TARGET = 4  # the next state
ACTIONS = 5  # a column for each memory

# As a condition, this always holds, since all its bits are set. As a target, it means "stay".
ANY = -1

# How the top of a memory relates to the next symbol. A test is a set of these.
EMPTY, SAME, DIFFERENT = 1, 2, 4
RELATION_KINDS = 3

NO_ACTION, PUSH, POP = 0, 1, 2
ACTION_KINDS = 3

# Class 0 is the end of a string, class 1 holds all names, and each later class is one symbol of the syntax.
NAME = 1

# A view is what a state looks at to predict the next symbol. It has a column for how much it sees of each memory, and
# a last one for the memory, counted from 1, for which "the same as its top" is an outcome; 0 if there is none.
SEES_NOTHING, SEES_EMPTINESS, SEES_TOP = 0, 1, 2
COPIED = 2
_PLAIN_VIEWS = [(first, second, 0) for first in range(SEES_TOP + 1) for second in range(SEES_TOP + 1)]
_COPYING_VIEWS = [
    (SEES_EMPTINESS, SEES_NOTHING, 1),
    (SEES_NOTHING, SEES_EMPTINESS, 2),
    (SEES_EMPTINESS, SEES_EMPTINESS, 1),
    (SEES_EMPTINESS, SEES_EMPTINESS, 2),
]
VIEWS = np.array(_PLAIN_VIEWS + _COPYING_VIEWS)

# A situation is a state, the class of the next symbol, and what is on top of the memories. A sample has thousands of
# positions but few situations, so rules are matched and costs are summed once for each situation.
# STATE, TARGET and ACTIONS are as in a rule. These are the other columns.
NEXT_CLASS = 1
RELATIONS = TESTS  # a column for each memory, in the place of the test that it must pass
TOPS = 7  # a column for each memory: 1 + the class of its top, or 0 if it is empty
KEY = 9  # its place in `Workspace.row_of`
FIRED = 10  # the row of the rule that fires; one past the last rule if none does
POSITIVES = 11  # how often it occurs in strings that are to be accepted
NEGATIVES = 12  # and in those that are to be rejected
FORBIDDEN = 13  # whether a string that meets it is rejected
_SITUATION_FIELDS = 14

UNSEEN = -1
SAMENESS_KINDS = 4  # each of the two tops is the next symbol or is not


class Sample(NamedTuple):
    """Strings end to end, with what the cost needs of each position."""

    ids: np.ndarray
    classes: np.ndarray  # before the header's NAMES are applied
    spelling: np.ndarray  # -log2 of the symbol's frequency
    offsets: np.ndarray
    weights: np.ndarray  # how often each string occurs; below zero for one that is to be rejected
    masses: np.ndarray  # the frequency of each class
    log_gammas: np.ndarray  # [2, counts], in bits: of the count, and of the count plus CONCENTRATION


class Workspace(NamedTuple):
    """The arrays that each step of annealing fills anew, so that no step allocates."""

    row_of: np.ndarray  # for each key, its row in `situations`; all UNSEEN between runs
    situations: np.ndarray
    spelling: np.ndarray  # the bits that spell the symbols read in each situation
    trail: np.ndarray  # the situation at each position
    memories: np.ndarray
    counts: np.ndarray  # [positive and negative, contexts, outcomes and their total]; all 0 between uses
    view_bits: np.ndarray  # each state's cost under the view that is being tried
    least_bits: np.ndarray  # and under its best view
    views: np.ndarray  # each state's best view


def workspace(sample: Sample) -> Workspace:
    length = len(sample.ids)
    width = len(sample.masses) + 1  # the classes, and one more for "empty" or for "the same as the top"
    return Workspace(
        row_of=np.full(SAMENESS_KINDS * MOST_STATES * width**3, UNSEEN, np.int32),
        situations=np.zeros((length, _SITUATION_FIELDS), np.int64),
        spelling=np.zeros(length),
        trail=np.zeros(length, np.int32),
        memories=np.zeros((MEMORIES, length + 1), np.int64),
        counts=np.zeros((2, MOST_STATES * width**2, width + 1), np.int32),
        view_bits=np.zeros(MOST_STATES),
        least_bits=np.zeros(MOST_STATES),
        views=np.zeros(MOST_STATES, np.int64),
    )


def machine_of(rules: ArrayLike) -> np.ndarray:
    """With stacks, and no names but those that always are."""
    rows = np.reshape(rules, (-1, FIELDS))
    machine = np.zeros((1 + MOST_RULES, FIELDS), np.int64)
    machine[0, COUNT] = len(rows)
    machine[1 : 1 + len(rows)] = rows
    return machine


@inline
def uses_memory(machine: np.ndarray, memory: int) -> bool:
    """Whether any rule pushes on it."""
    row = machine[0, COUNT]
    while row > 0 and machine[row, ACTIONS + memory] != PUSH:
        row -= 1
    return row > 0


@inline
def copy_row(target: np.ndarray, target_row: int, source: np.ndarray, source_row: int) -> None:
    # A loop, because Numba takes seconds to compile an assignment of slices.
    for field in range(FIELDS):
        target[target_row, field] = source[source_row, field]
