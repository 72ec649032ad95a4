"""The proposals of annealing: small random edits of a machine, made in place.

Most edits are aimed at a situation that the sample really meets, since an edit that no string meets changes nothing.
"""

# ruff: noqa: NPY002 - in a kernel, np.random is Numba's own generator, of which each thread has one

import numpy as np

from ritornel.jit.compile import inline, kernel
from ritornel.rules.machine.annealing.layout import (
    ACTION_KINDS,
    ACTIONS,
    ANY,
    CLASSES,
    COUNT,
    FIELDS,
    FIRED,
    MEMORIES,
    MOST_RULES,
    MOST_STATES,
    NAME,
    NAMES,
    NEXT_CLASS,
    NO_ACTION,
    POP,
    PUSH,
    QUEUES,
    RELATION_KINDS,
    STATE,
    TARGET,
    TESTS,
    Workspace,
    copy_row,
    uses_memory,
)

# A roll from 0 to 99 chooses the edit: the first here whose number it is below, and otherwise the deletion of a rule.
# Adding and changing rules get over half of the rolls, as they are the steps by which a machine grows.
_ROLLS = 100
_CUT_NAMES = 1
_TOGGLE_NAME = 6
_ADD_EXCEPTION = 32
_REDRAW_FIELD = 62
_ADD_PUSH_AND_POP = 74
_TOGGLE_QUEUE = 77
_SPLIT_STATE = 80
_MERGE_STATES = 83
_SWAP_RULES = 88

# Some improvements take two or three edits, none of which pays alone.
_SECOND_EDIT_ONE_IN = 3
_THIRD_EDIT_ONE_IN = 8

# An exception usually stands just before the rule that it is an exception to, and now and then before all rules.
_EXCEPTION_FIRST_ONE_IN = 4
# The chances that it has a condition on the state or on the symbol, and on a memory; few rules need the last.
_CONDITION_CHANCE = 0.6
_TEST_CHANCE = 0.2

# When a condition is redrawn.
_USUAL_CHANCE = 0.7  # of the usual change: to the situation's state, one class more or fewer, or no test
_SINGLE_CLASS_CHANCE = 0.3  # that a set of classes starts again from the situation's class
_EXACT_TEST_CHANCE = 0.5  # that a new test passes only the situation's relation

# A push or a pop goes to a new rule one time in so many, and that rule is for one class one time in so many.
_NEW_RULE_ONE_IN = 3
_ONE_CLASS_ONE_IN = 3


@inline
def _below(limit: int) -> int:
    """A whole number at random; `np.random.randint` takes longer to compile and to run."""
    return int(np.random.random() * limit)


@kernel
def _insert_rule(machine: np.ndarray, row: int) -> None:
    """Make room at `row`, which keeps a copy of the rule that stood there."""
    machine[0, COUNT] += 1
    for later in range(machine[0, COUNT], row, -1):
        copy_row(machine, later, machine, later - 1)


@kernel
def _insert_default(machine: np.ndarray, row: int, situation: np.ndarray) -> None:
    """Insert a rule without conditions, which does what is now done in `situation`."""
    _insert_rule(machine, row)
    for condition in range(TARGET):
        machine[row, condition] = ANY
    stays = situation[TARGET] == situation[STATE]
    machine[row, TARGET] = ANY if stays else situation[TARGET]
    for memory in range(MEMORIES):
        machine[row, ACTIONS + memory] = situation[ACTIONS + memory]


@kernel
def _redraw_field(machine: np.ndarray, row: int, field: int, situation: np.ndarray, states: int) -> None:
    """Give one field of a rule a new value. A condition is drawn with `situation` in view."""
    old = machine[row, field]
    usual = np.random.random() < _USUAL_CHANCE
    if field >= ACTIONS:
        new = (old + 1 + _below(ACTION_KINDS - 1)) % ACTION_KINDS  # one of the other actions
    elif field == TARGET:
        reachable = min(states + 1, MOST_STATES)  # those in use, and a new one
        new = ANY + _below(reachable + 1)
    elif field == STATE:
        new = situation[STATE] if usual or old == ANY else ANY
    elif field == CLASSES:
        own_class = 1 << situation[NEXT_CLASS]
        if old == ANY or np.random.random() < _SINGLE_CLASS_CHANCE:
            new = own_class
        elif usual:
            new = old ^ own_class
        else:
            new = ANY
    else:
        relation = situation[field]
        another_relation = 1 << _below(RELATION_KINDS)
        if usual and old != ANY:
            new = ANY
        elif np.random.random() < _EXACT_TEST_CHANCE:
            new = relation
        else:
            new = relation | another_relation
    machine[row, field] = new


@inline
def _cut_names(machine: np.ndarray, classes: int) -> None:
    """Make names of all classes from one on. Classes are numbered from the commonest, and names are the rarer."""
    first = max(NAME, _below(classes))
    machine[0, NAMES] = (1 << classes) - (1 << first)


@inline
def _toggle_name(machine: np.ndarray, classes: int) -> None:
    """Turn a symbol of the syntax into a name, or back."""
    machine[0, NAMES] ^= 1 << max(NAME, _below(classes))


@inline
def _add_exception(machine: np.ndarray, situation: np.ndarray, first: bool, memory: int, states: int) -> None:
    """Add a rule that fits `situation`, and differs in one effect from what is now done there."""
    row = 1 if first else min(situation[FIRED], machine[0, COUNT] + 1)
    _insert_default(machine, row, situation)
    for condition in range(TARGET):
        if condition < TESTS:
            chance = _CONDITION_CHANCE
        elif uses_memory(machine, condition - TESTS):
            chance = _TEST_CHANCE
        else:
            chance = 0.0
        if np.random.random() < chance:
            _redraw_field(machine, row, condition, situation, states)
    effect = TARGET if _below(2) else ACTIONS + memory
    _redraw_field(machine, row, effect, situation, states)


@kernel
def _set_action(machine: np.ndarray, situation: np.ndarray, memory: int, action: int) -> None:
    """Give an action to the rule that fires in `situation`, or to a new rule for that state."""
    count = machine[0, COUNT]
    row = min(situation[FIRED], count + 1)
    wants_new_rule = row > count or _below(_NEW_RULE_ONE_IN) == 0
    if wants_new_rule and count < MOST_RULES:
        _insert_default(machine, row, situation)
        machine[row, STATE] = situation[STATE]
        if _below(_ONE_CLASS_ONE_IN) == 0:
            machine[row, CLASSES] = 1 << situation[NEXT_CLASS]
    machine[min(row, MOST_RULES), ACTIONS + memory] = action


@inline
def _add_push_and_pop(machine: np.ndarray, pushing: np.ndarray, popping: np.ndarray, memory: int, afresh: bool) -> None:
    """Push in one situation and pop in another. They come in one edit, because either alone only adds to the cost.

    With `afresh`, the memory first loses all its other uses.
    """
    if afresh:
        for row in range(1, machine[0, COUNT] + 1):
            machine[row, TESTS + memory] = ANY
            machine[row, ACTIONS + memory] = NO_ACTION
    push, pop = np.int64(PUSH), np.int64(POP)  # Numba would compile `_set_action` once for each constant
    # An insertion moves the rules after it, so the later rule is edited first.
    if popping[FIRED] >= pushing[FIRED]:
        _set_action(machine, popping, memory, pop)
        _set_action(machine, pushing, memory, push)
    else:
        _set_action(machine, pushing, memory, push)
        _set_action(machine, popping, memory, pop)
    machine[0, QUEUES + memory] = _below(2)


@inline
def _split_state(machine: np.ndarray, row: int, twin: int) -> None:
    """Lead a rule to the new state `twin`, which gets copies of the rules of its old target."""
    original = machine[row, STATE] if machine[row, TARGET] == ANY else machine[row, TARGET]
    machine[row, TARGET] = twin
    if original == ANY:
        return
    for own in range(machine[0, COUNT], 0, -1):
        if machine[own, STATE] == original and machine[0, COUNT] < MOST_RULES:
            _insert_rule(machine, own)
            machine[own, STATE] = twin


@inline
def _merge_states(machine: np.ndarray, states: int) -> None:
    gone = _below(states)
    kept = _below(states)
    for row in range(1, machine[0, COUNT] + 1):
        for field in (STATE, TARGET):
            if machine[row, field] == gone:
                machine[row, field] = kept


@inline
def _swap_rules(machine: np.ndarray, row: int, other: int) -> None:
    for field in range(FIELDS):
        machine[row, field], machine[other, field] = machine[other, field], machine[row, field]


@inline
def _delete_rule(machine: np.ndarray, row: int) -> None:
    for later in range(row, machine[0, COUNT]):
        copy_row(machine, later, machine, later + 1)
    machine[0, COUNT] -= 1


@kernel
def _edit(machine: np.ndarray, situation: np.ndarray, another: np.ndarray, classes: int) -> None:
    """Make one edit. If the machine has no room for the one that is rolled, it gets the next in the list."""
    count = machine[0, COUNT]
    states = 1
    for row in range(1, count + 1):
        states = max(states, machine[row, TARGET] + 1)
    roll = _below(_ROLLS)
    memory = _below(MEMORIES)
    row = 1 + _below(count)
    other_row = 1 + _below(count)

    if roll < _CUT_NAMES:
        _cut_names(machine, classes)
    elif roll < _TOGGLE_NAME:
        _toggle_name(machine, classes)
    elif (roll < _ADD_EXCEPTION or count == 0) and count < MOST_RULES:
        _add_exception(machine, situation, roll % _EXCEPTION_FIRST_ONE_IN == 0, memory, states)
    elif roll < _REDRAW_FIELD:
        _redraw_field(machine, row, _below(FIELDS), situation, states)
    elif roll < _ADD_PUSH_AND_POP:
        _add_push_and_pop(machine, another, situation, memory, roll % 2 == 1)
    elif roll < _TOGGLE_QUEUE:
        machine[0, QUEUES + memory] = 1 - machine[0, QUEUES + memory]
    elif roll < _SPLIT_STATE and states < MOST_STATES:
        _split_state(machine, row, states)
    elif roll < _MERGE_STATES:
        _merge_states(machine, states)
    elif roll < _SWAP_RULES:
        _swap_rules(machine, row, other_row)
    else:
        _delete_rule(machine, row)


@kernel
def propose(machine: np.ndarray, space: Workspace, classes: int) -> None:
    """Make one to three edits. Their situations are those of the last run, each as likely as it was frequent."""
    edits = 1
    for one_in in (_SECOND_EDIT_ONE_IN, _THIRD_EDIT_ONE_IN):
        if _below(one_in) == 0:
            edits += 1
    for _ in range(edits):
        situation = space.situations[space.trail[_below(len(space.trail))]]
        another = space.situations[space.trail[_below(len(space.trail))]]
        _edit(machine, situation, another, classes)
