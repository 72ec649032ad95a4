"""Running a machine over a sample. `Transitions.follow` is the reference."""

import numpy as np

from ritornel.jit.compile import inline, kernel
from ritornel.rules.machine.annealing.layout import (
    ACTIONS,
    ANY,
    CLASSES,
    COUNT,
    DIFFERENT,
    EMPTY,
    FIRED,
    KEY,
    NAME,
    NAMES,
    NEGATIVES,
    NEXT_CLASS,
    NO_ACTION,
    POP,
    POSITIVES,
    PUSH,
    QUEUES,
    RELATIONS,
    SAME,
    SAMENESS_KINDS,
    STATE,
    TARGET,
    TESTS,
    TOPS,
    UNSEEN,
    Sample,
    Workspace,
)

# An entry of a memory is one number: the symbol's id, above eight bits that hold 1 + its class.
_CLASS_BITS = 8
_CLASS_MASK = (1 << _CLASS_BITS) - 1
_NO_ENTRY = -1 << _CLASS_BITS  # the top of an empty memory: no symbol's id, and 0 for the class


@inline
def _relation(top: int, same: bool) -> int:
    if same:
        return SAME
    return DIFFERENT if top else EMPTY


@inline
def _fire(machine: np.ndarray, situation: np.ndarray) -> None:
    """Note in a new situation the first rule that fits it, and that rule's effects."""
    situation[FIRED] = machine[0, COUNT] + 1
    situation[TARGET] = situation[STATE]
    situation[ACTIONS] = NO_ACTION
    situation[ACTIONS + 1] = NO_ACTION
    for row in range(1, machine[0, COUNT] + 1):
        if (
            machine[row, STATE] in (ANY, situation[STATE])
            and (machine[row, CLASSES] >> situation[NEXT_CLASS]) & 1
            and machine[row, TESTS] & situation[RELATIONS]
            and machine[row, TESTS + 1] & situation[RELATIONS + 1]
        ):
            situation[FIRED] = row
            if machine[row, TARGET] != ANY:
                situation[TARGET] = machine[row, TARGET]
            situation[ACTIONS] = machine[row, ACTIONS]
            situation[ACTIONS + 1] = machine[row, ACTIONS + 1]
            break


@inline
def _ends_after(action: int, is_queue: int, top: int, front: int, back: int) -> tuple[int, int]:
    """Where a memory's entries begin and end after an action. Popping an empty memory does nothing."""
    # The processor cannot foresee the actions, so they are added as 0 or 1 instead of being branched on.
    pushed = int(action == PUSH)
    popped = int(action == POP) & int(top > 0)
    popped_at_front = popped * is_queue
    popped_at_back = popped * (1 - is_queue)
    return front + popped_at_front, back + pushed - popped_at_back


@kernel
def run(machine: np.ndarray, sample: Sample, space: Workspace) -> int:
    """Fill in `space.situations`, `space.spelling` and `space.trail`, and return the number of situations.

    Annealing spends most of its time here. So the two memories are written out, in variables that end in 1 and 2,
    which the compiler keeps in registers.
    """
    situations = space.situations
    memories = space.memories
    width = len(sample.masses) + 1
    names = machine[0, NAMES]
    is_queue1 = machine[0, QUEUES]
    is_queue2 = machine[0, QUEUES + 1]
    found = 0
    for string in range(len(sample.weights)):
        weight = sample.weights[string]
        tally = NEGATIVES if weight < 0 else POSITIVES
        state = 0
        front1 = back1 = 0
        front2 = back2 = 0
        for place in range(sample.offsets[string], sample.offsets[string + 1]):
            symbol = sample.ids[place]
            next_class = sample.classes[place]
            if (names >> next_class) & 1:
                next_class = NAME

            entry1 = entry2 = _NO_ENTRY
            if back1 > front1:
                entry1 = memories[0, front1 if is_queue1 else back1 - 1]
            if back2 > front2:
                entry2 = memories[1, front2 if is_queue2 else back2 - 1]
            top1 = entry1 & _CLASS_MASK
            top2 = entry2 & _CLASS_MASK
            same1 = (entry1 >> _CLASS_BITS) == symbol
            same2 = (entry2 >> _CLASS_BITS) == symbol

            # The key is a number whose digits are the parts of the situation.
            key = ((state * width + top1) * width + top2) * width + next_class
            key = key * SAMENESS_KINDS + 2 * int(same1) + int(same2)
            if space.row_of[key] == UNSEEN:
                situation = situations[found]
                situation[KEY] = key
                situation[STATE] = state
                situation[NEXT_CLASS] = next_class
                situation[TOPS] = top1
                situation[TOPS + 1] = top2
                situation[RELATIONS] = _relation(top1, same1)
                situation[RELATIONS + 1] = _relation(top2, same2)
                situation[POSITIVES] = 0
                situation[NEGATIVES] = 0
                _fire(machine, situation)
                space.spelling[found] = 0.0
                space.row_of[key] = found
                found += 1

            row = np.uint32(space.row_of[key])  # unsigned, so that Numba does not check for indexing from the end
            space.trail[place] = row
            state = situations[row, TARGET]
            situations[row, tally] += abs(weight)
            space.spelling[row] += max(weight, 0) * sample.spelling[place]

            # The entry is written past the end of both memories. Only a push takes it in.
            entry = (symbol << _CLASS_BITS) | (next_class + 1)
            memories[0, back1] = entry
            memories[1, back2] = entry
            action1 = situations[row, ACTIONS]
            action2 = situations[row, ACTIONS + 1]
            front1, back1 = _ends_after(action1, is_queue1, top1, front1, back1)
            front2, back2 = _ends_after(action2, is_queue2, top2, front2, back2)

    for met in range(found):
        space.row_of[situations[met, KEY]] = UNSEEN
    return found
