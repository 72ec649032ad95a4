"""The description length that annealing shortens: the bits of the rules, of the data given them, and of wrong labels.

`price` is what a bit of the rules costs in bits of data. It grows with the data, so that a machine states a rule and
leaves the statistics to a predictor.
"""

import math

import numpy as np

from ritornel.jit.compile import inline, interpreted, kernel
from ritornel.rules.machine.annealing.layout import (
    ACTIONS,
    ANY,
    CLASSES,
    COPIED,
    COUNT,
    FORBIDDEN,
    MEMORIES,
    MOST_STATES,
    NAME,
    NAMES,
    NEGATIVES,
    NEXT_CLASS,
    NO_ACTION,
    POP,
    POSITIVES,
    QUEUES,
    RELATIONS,
    SAME,
    SEES_TOP,
    STATE,
    TARGET,
    TESTS,
    TOPS,
    VIEWS,
    Sample,
    Workspace,
    uses_memory,
)

# The bits of the rules. They are about what it takes to write each part down, and no two kinds of part add up alike,
# so that of several equivalent machines the same one wins every time.
_RULE_BITS = 4.0
_STATE_BITS = 2.6  # for a condition on the state
_CLASS_SET_BITS = 0.5  # for a condition on the symbol
_CLASS_BITS = 2.0  # and for each class in it
_TEST_BITS = 3.2  # for a condition on a memory
_TARGET_BITS = 1.5
_ACTION_BITS = 1.5
_MEMORY_BITS = 9.0  # as much as a rule or two, so that states are preferred where they will do
# These only settle ties.
_QUEUE_BITS = 0.3  # a stack before a queue
_SECOND_MEMORY_BITS = 0.2  # the first memory before the second
_CLASS_ORDER_BITS = 0.01  # common classes in early rules

# The bits of the data.
CONCENTRATION = 0.3  # of the Dirichlet process over a context's outcomes; below 1, as a rule allows few of them
_SIGHT_BITS = np.array([0, 1, 8])  # for a view that sees nothing of a memory, whether it is empty, or its top
_COPYING_BITS = 1.5  # for a view in which "the same as the top" is an outcome
_LEAST_NAME_MASS = 1e-9  # keeps the logarithm finite where there are no names
# A rule that also fires on an empty memory, where its pop does nothing, has two jobs and is hard to read.
_EMPTY_POP_BITS = 0.3  # each time
_MOST_EMPTY_POPS = 15  # that are charged in a situation, so that the charge stays below that of one more rule

# The bits of the labels.
ERROR_BITS = 6.0  # for a wrong label: about what it takes to point at one string among 64
# Labels may be wrong, so an outcome that positive strings have is still forbidden if they have it
STRAY_SHARE = 0.12  # in no more than this share of their visits to its context,
STRAY_RATIO = 0.25  # and no more than this many times for each time that negative strings do.


@inline
def _size(members: int) -> int:
    """Of a set that has a bit for each member."""
    size = 0
    while members:
        members &= members - 1  # clears the lowest bit
        size += 1
    return size


@kernel
def rule_bits(machine: np.ndarray) -> float:
    """The description length of the machine itself: for each kind of part, its bits times how many there are."""
    bits = 0.0
    for row in range(1, machine[0, COUNT] + 1):
        states = int(machine[row, STATE] != ANY)
        targets = int(machine[row, TARGET] != ANY)
        bits += _RULE_BITS + _STATE_BITS * states + _TARGET_BITS * targets
        classes = machine[row, CLASSES]
        class_bits = 0.0
        if classes != ANY:
            order_bits = _CLASS_ORDER_BITS * math.log2(1 + classes) / row
            class_bits = _CLASS_SET_BITS + _CLASS_BITS * _size(classes) + order_bits
        bits += class_bits
        for memory in range(MEMORIES):
            tests = int(machine[row, TESTS + memory] != ANY)
            actions = int(machine[row, ACTIONS + memory] != NO_ACTION)
            bits += _TEST_BITS * tests + _ACTION_BITS * actions
    for memory in range(MEMORIES):
        used = int(uses_memory(machine, memory))
        bits += used * (_MEMORY_BITS + _QUEUE_BITS * machine[0, QUEUES + memory] + _SECOND_MEMORY_BITS * memory)
    return bits


def bits_of(machine: np.ndarray) -> float:
    """As `rule_bits`, for one machine, which is not worth compiling for."""
    with interpreted():
        return float(rule_bits(machine))


@inline
def _context_and_outcome(situations: np.ndarray, row: int, view: int, width: int) -> tuple[int, int]:
    """What a view sees of a situation, and what it has to predict there.

    The outcomes are the classes and then "the same as the top".
    """
    context = situations[row, STATE]
    for memory in range(MEMORIES):
        seen = situations[row, TOPS + memory]
        if VIEWS[view, memory] != SEES_TOP:
            seen = min(seen, VIEWS[view, memory])  # 1 if the view sees emptiness and the memory is not empty
        context = context * width + seen
    copied = VIEWS[view, COPIED]
    if copied and situations[row, RELATIONS + copied - 1] == SAME:
        return context, width - 1
    return context, situations[row, NEXT_CLASS]


@kernel
def data_bits(machine: np.ndarray, sample: Sample, space: Workspace, found: int, price: float) -> float:
    """The bits of the positive strings, after `run`. Each state takes its best view, which is left in `space.views`.

    The outcomes in a context are coded by a Dirichlet process with concentration a. Seen n[1], n[2]... times, N in
    all, they have the probability  Γ(a) / Γ(N + a) * the product of (a * base probability * Γ(n[k])).
    """
    situations = space.situations
    counts = space.counts[0]
    log_gammas = sample.log_gammas
    width = len(sample.masses) + 1
    total = width  # the column of `counts` after the outcomes

    names = machine[0, NAMES] | (1 << NAME)
    name_mass = _LEAST_NAME_MASS
    for own in range(width - 1):
        name_mass += sample.masses[own] * ((names >> own) & 1)
    log_name_mass = math.log2(name_mass)  # turns a name's frequency among symbols into its frequency among names
    possible_outcomes = width + 1 - max(_size(names), 2)
    new_outcome_bits = math.log2(possible_outcomes / CONCENTRATION)

    used = (uses_memory(machine, 0), uses_memory(machine, 1))
    for view in range(len(VIEWS)):
        sights = (VIEWS[view, 0], VIEWS[view, 1])
        if (sights[0] and not used[0]) or (sights[1] and not used[1]):
            continue
        choice_bits = float(_SIGHT_BITS[sights[0]] + _SIGHT_BITS[sights[1]])
        if VIEWS[view, COPIED]:
            choice_bits += _COPYING_BITS
        for state in range(MOST_STATES):
            space.view_bits[state] = price * choice_bits
        # A table of what follows each top is shown with the rules, so its entries are priced as they are.
        entry_price = max(price, 1.0) if SEES_TOP in sights else 1.0

        for row in range(found):
            count = situations[row, POSITIVES]
            if count == 0:
                continue
            context, outcome = _context_and_outcome(situations, row, view, width)
            of_outcome = counts[context, outcome]
            of_context = counts[context, total]
            # What `count` more of this outcome add to the formula above.
            bits = log_gammas[1, of_context + count] - log_gammas[1, of_context] - log_gammas[0, of_outcome + count]
            bits += log_gammas[0, of_outcome] if of_outcome else new_outcome_bits * entry_price
            bits += space.spelling[row] + count * log_name_mass if outcome == NAME else 0.0
            space.view_bits[situations[row, STATE]] += bits
            counts[context, outcome] = of_outcome + count
            counts[context, total] = of_context + count

        for row in range(found):
            context, outcome = _context_and_outcome(situations, row, view, width)
            counts[context, outcome] = 0
            counts[context, total] = 0
        for state in range(MOST_STATES):
            if view == 0 or space.view_bits[state] < space.least_bits[state]:
                space.least_bits[state] = space.view_bits[state]
                space.views[state] = view

    all_bits = 0.0
    for state in range(MOST_STATES):
        all_bits += space.least_bits[state]
    for row in range(found):
        for memory in range(MEMORIES):
            if situations[row, ACTIONS + memory] == POP and situations[row, TOPS + memory] == 0:
                all_bits += _EMPTY_POP_BITS * min(situations[row, POSITIVES], _MOST_EMPTY_POPS * price)
    return all_bits


@kernel
def wrong_labels(sample: Sample, space: Workspace, found: int) -> int:
    """How many strings are wrongly accepted or rejected, after `data_bits`. A forbidden outcome rejects a string."""
    situations = space.situations
    positives = space.counts[0]
    negatives = space.counts[1]
    width = len(sample.masses) + 1
    total = width  # the column of the counts after the outcomes

    for row in range(found):
        context, outcome = _context_and_outcome(situations, row, space.views[situations[row, STATE]], width)
        positives[context, outcome] += situations[row, POSITIVES]
        positives[context, total] += situations[row, POSITIVES]
        negatives[context, outcome] += situations[row, NEGATIVES]
    for row in range(found):
        context, outcome = _context_and_outcome(situations, row, space.views[situations[row, STATE]], width)
        most_strays = min(STRAY_SHARE * positives[context, total], STRAY_RATIO * negatives[context, outcome])
        situations[row, FORBIDDEN] = positives[context, outcome] <= most_strays
    for row in range(found):
        context, outcome = _context_and_outcome(situations, row, space.views[situations[row, STATE]], width)
        positives[context, outcome] = 0
        positives[context, total] = 0
        negatives[context, outcome] = 0

    wrong = 0
    for string in range(len(sample.weights)):
        place = sample.offsets[string]
        stop = sample.offsets[string + 1]
        while place < stop and not situations[space.trail[place], FORBIDDEN]:
            place += 1
        accepted = place == stop
        if accepted != (sample.weights[string] > 0):
            wrong += abs(sample.weights[string])
    return wrong
