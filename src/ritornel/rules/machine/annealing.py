"""Simulated annealing over machines, by description length. `rules/machine/wiring.py` is the reference.

A machine is an int64 array [1 + MOST_RULES, 7]. Row 0 is a header, and each later row a rule.
"""

# ruff: noqa: NPY002 - in a kernel, np.random is Numba's own generator, of which each thread has one

import math
from typing import NamedTuple

import numpy as np

from ritornel.jit.compile import inline, kernel

MOST_STATES, MOST_RULES = 10, 20
COUNT, QUEUES, NAMES = 0, 1, 3  # the header: how many rules, whether each memory is a queue, the classes that are names
STATE, CLASSES, TESTS, TARGET, ACTIONS = 0, 1, 2, 4, 5  # a rule; it has a test and an action for each of two memories
ANY = -1  # as a state, a set of classes or a test: it is left out. As a target: stay
EMPTY, SAME, DIFFERENT = 1, 2, 4  # a test is a set of these
PUSH, POP = 1, 2
NAME = 1  # class 0 is the end, and each later one a symbol of the syntax
# What a state looks at to predict: of each memory nothing (0), whether it is empty (1) or its top's class (2); and the
# memory, from 1, for which "the same as its top" is an outcome.
VIEWS = np.array(
    [(first, second, 0) for first in range(3) for second in range(3)] + [(1, 0, 1), (0, 1, 2), (1, 1, 1), (1, 1, 2)]
)
CONCENTRATION = 0.3  # of the Dirichlet process over a context's outcomes
ERROR_BITS = 6.0  # for a wrong label
STRAY_SHARE, STRAY_RATIO = 0.12, 0.25  # an outcome under these shares of its context and of its negatives is forbidden

# A cell is a situation: a state, the next symbol's class, each top's class (from 1; 0 if empty) and relation to it.
_CLASS, _RELATIONS, _TOPS, _KEY, _RULE, _COUNTS, _FORBIDDEN = 1, 2, 7, 9, 10, 11, 13  # TARGET and ACTIONS as in a rule


class Sample(NamedTuple):
    """Strings end to end, with what the cost needs of each position."""

    ids: np.ndarray
    classes: np.ndarray  # before the header's NAMES are applied
    spelling: np.ndarray  # -log2 of the symbol's frequency
    offsets: np.ndarray
    weights: np.ndarray  # how often each string occurs; below zero for one that is to be rejected
    masses: np.ndarray  # the frequency of each class
    log_gammas: np.ndarray  # [2, counts], in bits: of the count, and of the count plus CONCENTRATION


class _Space(NamedTuple):
    slots: np.ndarray  # for each key, its row in `cells`, or -1
    cells: np.ndarray
    spelling: np.ndarray  # of each cell's symbols
    trail: np.ndarray  # each position's cell
    memories: np.ndarray  # an entry is a symbol's id, above eight bits for its class
    counts: np.ndarray  # [positive and negative, contexts, outcomes]; the last outcome is their total
    costs: np.ndarray  # [2, states]: of one view, and the least so far
    views: np.ndarray


@inline
def _below(limit: int) -> int:
    return int(np.random.random() * limit)


@inline
def _size(members: int) -> int:
    count = 0
    while members:
        members, count = members & (members - 1), count + 1
    return count


@inline
def _fills(machine: np.ndarray, memory: int) -> bool:
    row = machine[0, COUNT]
    while row and machine[row, ACTIONS + memory] != PUSH:
        row -= 1
    return row > 0


@kernel
def rule_bits(machine: np.ndarray) -> float:
    """The decimals settle ties, so that equivalent machines come out alike."""
    bits = 0.0
    for row in range(1, machine[0, COUNT] + 1):
        classes = machine[row, CLASSES]
        bits += 4 + 2.6 * (machine[row, STATE] != ANY) + 1.5 * (machine[row, TARGET] != ANY)
        bits += 0 if classes == ANY else 0.5 + 2 * _size(classes) + 0.01 * math.log2(1 + classes) / row
        for memory in range(2):
            bits += 3.2 * (machine[row, TESTS + memory] != ANY) + 1.5 * (machine[row, ACTIONS + memory] != 0)
    for memory in range(2):
        bits += _fills(machine, memory) * (9 + 0.3 * machine[0, QUEUES + memory] + 0.2 * memory)
    return bits


@inline
def _fire(machine: np.ndarray, cell: np.ndarray) -> None:
    """Note in a new cell the first rule that fits it, and its effects."""
    cell[TARGET], cell[ACTIONS], cell[ACTIONS + 1], cell[_RULE] = cell[STATE], 0, 0, machine[0, COUNT] + 1
    for row in range(1, machine[0, COUNT] + 1):
        fits = machine[row, STATE] in (ANY, cell[STATE]) and machine[row, CLASSES] >> cell[_CLASS] & 1
        if fits and machine[row, TESTS] & cell[_RELATIONS] and machine[row, TESTS + 1] & cell[_RELATIONS + 1]:
            cell[TARGET] = cell[STATE] if machine[row, TARGET] == ANY else machine[row, TARGET]
            cell[ACTIONS], cell[ACTIONS + 1], cell[_RULE] = machine[row, ACTIONS], machine[row, ACTIONS + 1], row
            break


@kernel
def _run(machine: np.ndarray, sample: Sample, space: _Space) -> int:
    """Fill in the cells and the trail, and return the number of cells."""
    cells, memories, width, found = space.cells, space.memories, len(sample.masses) + 1, 0
    names, queue1, queue2 = machine[0, NAMES], machine[0, QUEUES], machine[0, QUEUES + 1]
    for string in range(len(sample.weights)):
        weight, state, low1, high1, low2, high2 = sample.weights[string], 0, 0, 0, 0, 0
        for place in range(sample.offsets[string], sample.offsets[string + 1]):
            symbol, own = sample.ids[place], NAME if names >> sample.classes[place] & 1 else sample.classes[place]
            held1 = memories[0, low1 if queue1 else high1 - 1] if high1 > low1 else -256
            held2 = memories[1, low2 if queue2 else high2 - 1] if high2 > low2 else -256
            top1, top2, same1, same2 = held1 & 255, held2 & 255, held1 >> 8 == symbol, held2 >> 8 == symbol
            key = (((state * width + top1) * width + top2) * width + own) * 4 + 2 * same1 + same2
            if space.slots[key] < 0:
                cell, space.slots[key], space.spelling[found] = cells[found], found, 0.0
                cell[STATE], cell[_CLASS], cell[_TOPS], cell[_TOPS + 1], cell[_KEY] = state, own, top1, top2, key
                cell[_RELATIONS] = SAME if same1 else DIFFERENT if top1 else EMPTY
                cell[_RELATIONS + 1] = SAME if same2 else DIFFERENT if top2 else EMPTY
                cell[_COUNTS] = cell[_COUNTS + 1] = 0
                _fire(machine, cell)
                found += 1
            slot = space.slots[key]
            cells[slot, _COUNTS + (weight < 0)] += abs(weight)
            space.spelling[slot] += max(weight, 0) * sample.spelling[place]
            space.trail[place], state = slot, cells[slot, TARGET]
            memories[0, high1] = memories[1, high2] = symbol << 8 | own + 1
            first, second = cells[slot, ACTIONS], cells[slot, ACTIONS + 1]
            taken1, taken2 = (first == POP) & (top1 > 0), (second == POP) & (top2 > 0)
            low1, high1 = low1 + taken1 * queue1, high1 + (first == PUSH) - taken1 * (1 - queue1)
            low2, high2 = low2 + taken2 * queue2, high2 + (second == PUSH) - taken2 * (1 - queue2)
    for slot in range(found):
        space.slots[cells[slot, _KEY]] = -1
    return found


@inline
def _seen(cells: np.ndarray, slot: int, view: int, width: int) -> tuple[int, int]:
    """A cell's context and outcome under a view. The outcome after the classes is "the same as the top"."""
    context, copied = cells[slot, STATE], VIEWS[view, 2]
    for memory in range(2):
        top, level = cells[slot, _TOPS + memory], VIEWS[view, memory]
        context = context * width + (top if level == 2 else min(top, level))
    return context, width - 1 if copied and cells[slot, _RELATIONS + copied - 1] == SAME else cells[slot, _CLASS]


@kernel
def _data_bits(machine: np.ndarray, sample: Sample, space: _Space, found: int, price: float) -> float:
    """Those of the positive strings, with the best view for each state, which is left in `space.views`."""
    cells, counts, costs, gammas = space.cells, space.counts[0], space.costs, sample.log_gammas
    width, names, name_mass = len(sample.masses) + 1, machine[0, NAMES] | 1 << NAME, 1e-9
    for own in range(width - 1):
        name_mass += sample.masses[own] * (names >> own & 1)
    first_time, among_names = math.log2((width + 1 - max(_size(names), 2)) / CONCENTRATION), math.log2(name_mass)
    filled, total = (_fills(machine, 0), _fills(machine, 1)), 0.0
    for view in range(len(VIEWS)):
        if (VIEWS[view, 0] and not filled[0]) or (VIEWS[view, 1] and not filled[1]):
            continue
        entry_price = max(price, 1.0) if 2 in (VIEWS[view, 0], VIEWS[view, 1]) else 1.0  # such a table is read too
        for state in range(MOST_STATES):
            costs[0, state] = price * (VIEWS[view, 0] ** 3 + VIEWS[view, 1] ** 3 + 1.5 * (VIEWS[view, 2] > 0))
        for slot in range(found):
            count = cells[slot, _COUNTS]
            if count:
                context, outcome = _seen(cells, slot, view, width)
                own, every = counts[context, outcome], counts[context, width]
                bits = gammas[1, every + count] - gammas[1, every] - gammas[0, own + count]
                bits += gammas[0, own] if own else first_time * entry_price
                bits += space.spelling[slot] + count * among_names if outcome == NAME else 0.0
                costs[0, cells[slot, STATE]] += bits
                counts[context, outcome], counts[context, width] = own + count, every + count
        for slot in range(found):
            context, outcome = _seen(cells, slot, view, width)
            counts[context, outcome] = counts[context, width] = 0
        for state in range(MOST_STATES):
            if view == 0 or costs[0, state] < costs[1, state]:
                costs[1, state], space.views[state] = costs[0, state], view
    for state in range(MOST_STATES):
        total += costs[1, state]
    for slot in range(found):  # a rule that pops an empty memory does two jobs, and is hard to read
        for memory in range(2):
            if cells[slot, ACTIONS + memory] == POP and not cells[slot, _TOPS + memory]:
                total += 0.3 * min(cells[slot, _COUNTS], 15 * price)
    return total


@kernel
def _errors(sample: Sample, space: _Space, found: int) -> int:
    """How many strings are wrongly accepted or rejected. A string is accepted if it has no forbidden outcome."""
    cells, counts, width, errors = space.cells, space.counts, len(sample.masses) + 1, 0
    for sweep in range(3):  # count, judge, clear
        for slot in range(found):
            context, outcome = _seen(cells, slot, space.views[cells[slot, STATE]], width)
            own, against, every = counts[0, context, outcome], counts[1, context, outcome], counts[0, context, width]
            if sweep == 0:
                counts[0, context, outcome] = own + cells[slot, _COUNTS]
                counts[0, context, width] = every + cells[slot, _COUNTS]
                counts[1, context, outcome] = against + cells[slot, _COUNTS + 1]
            elif sweep == 1:
                cells[slot, _FORBIDDEN] = own <= min(STRAY_SHARE * every, STRAY_RATIO * against)
            else:
                counts[0, context, outcome] = counts[1, context, outcome] = counts[0, context, width] = 0
    for string in range(len(sample.weights)):
        place, stop = sample.offsets[string], sample.offsets[string + 1]
        while place < stop and not cells[space.trail[place], _FORBIDDEN]:
            place += 1
        errors += abs(sample.weights[string]) * ((place < stop) == (sample.weights[string] > 0))
    return errors


@inline
def _copy(target: np.ndarray, row: int, source: np.ndarray, own: int) -> None:
    for field in range(7):
        target[row, field] = source[own, field]


@kernel
def _insert(machine: np.ndarray, row: int) -> None:
    """Make room at `row`, which keeps a copy of the rule that stood there."""
    machine[0, COUNT] += 1
    for later in range(machine[0, COUNT], row, -1):
        _copy(machine, later, machine, later - 1)


@kernel
def _change(machine: np.ndarray, row: int, field: int, cell: np.ndarray, states: int) -> None:
    """Draw a field anew. A test is drawn so that it would pass `cell`, a situation that really occurs."""
    old, keep = machine[row, field], np.random.random() < 0.7
    if field >= ACTIONS:
        machine[row, field] = (old + 1 + _below(2)) % 3
    elif field == TARGET:
        machine[row, field] = _below(min(states + 1, MOST_STATES) + 1) - 1
    elif field == STATE:
        machine[row, field] = cell[STATE] if keep or old == ANY else ANY
    elif field == CLASSES:
        own = 1 << cell[_CLASS]
        machine[row, field] = own if old == ANY or np.random.random() < 0.3 else old ^ own if keep else ANY
    else:
        wider = cell[field] | 1 << _below(3)
        machine[row, field] = ANY if old != ANY and keep else cell[field] if np.random.random() < 0.5 else wider


@kernel
def _except(machine: np.ndarray, row: int, cell: np.ndarray) -> None:
    """Insert a rule without tests, which does what is done in `cell`."""
    _insert(machine, row)
    for field in range(TARGET):
        machine[row, field] = ANY
    machine[row, TARGET] = ANY if cell[TARGET] == cell[STATE] else cell[TARGET]
    machine[row, ACTIONS], machine[row, ACTIONS + 1] = cell[ACTIONS], cell[ACTIONS + 1]


@kernel
def _act(machine: np.ndarray, cell: np.ndarray, field: int, action: int) -> None:
    """Have the rule that fires in `cell` do something; or a new one, for that state."""
    row = min(cell[_RULE], machine[0, COUNT] + 1)
    if (row > machine[0, COUNT] or _below(3) == 0) and machine[0, COUNT] < MOST_RULES:
        _except(machine, row, cell)
        machine[row, STATE], machine[row, CLASSES] = cell[STATE], ANY if _below(3) else 1 << cell[_CLASS]
    machine[min(row, MOST_RULES), field] = action


@kernel
def _edit(machine: np.ndarray, cell: np.ndarray, another: np.ndarray, classes: int) -> None:
    """One small change at random."""
    count, states, move, memory = machine[0, COUNT], 1, _below(100), _below(2)
    for row in range(1, count + 1):
        states = max(states, machine[row, TARGET] + 1)
    row, other = 1 + _below(count), 1 + _below(count)
    if move < 6:
        machine[0, NAMES] ^= 1 << max(NAME, _below(classes))
        if move == 0:  # classes are numbered by how many strings hold them, and names are the rarer
            machine[0, NAMES] = (1 << classes) - (1 << max(NAME, _below(classes)))
    elif (move < 32 or not count) and count < MOST_RULES:  # an exception to the rule that fires in `cell`
        row = min(cell[_RULE], count + 1) if move % 4 else 1
        _except(machine, row, cell)
        for field in range(TARGET):
            if np.random.random() < (0.6 if field < TESTS else 0.2 * _fills(machine, field - TESTS)):
                _change(machine, row, field, cell, states)
        _change(machine, row, TARGET if _below(2) else ACTIONS + memory, cell, states)
    elif move < 62:
        _change(machine, row, _below(7), cell, states)
    elif move < 74:  # neither is of use without the other
        for own in range(1, count + 1 if move % 2 else 0):  # the memory is put to a new use
            machine[own, TESTS + memory], machine[own, ACTIONS + memory] = ANY, 0
        first = cell[_RULE] >= another[_RULE]  # the later rule comes first, so that the earlier keeps its row
        _act(machine, cell if first else another, ACTIONS + memory, POP if first else PUSH)
        _act(machine, another if first else cell, ACTIONS + memory, PUSH if first else POP)
        machine[0, QUEUES + memory] = _below(2)
    elif move < 77:
        machine[0, QUEUES + memory] ^= 1
    elif move < 80 and states < MOST_STATES:  # the rule leads to a twin of its target
        old = machine[row, STATE] if machine[row, TARGET] == ANY else machine[row, TARGET]
        machine[row, TARGET] = states
        for own in range(count, 0, -1):
            if machine[own, STATE] == old != ANY and machine[0, COUNT] < MOST_RULES:
                _insert(machine, own)
                machine[own, STATE] = states
    elif move < 83:  # two states become one
        old, new = _below(states), _below(states)
        for own in range(1, count + 1):
            for field in (STATE, TARGET):
                machine[own, field] = new if machine[own, field] == old else machine[own, field]
    elif move < 88:
        for field in range(7):
            machine[row, field], machine[other, field] = machine[other, field], machine[row, field]
    else:
        machine[0, COUNT] -= 1
        for later in range(row, count):
            _copy(machine, later, machine, later + 1)


@kernel
def _anneal(
    machines: np.ndarray, sample: Sample, space: _Space, schedule: np.ndarray, price: float, fit: float
) -> float:
    """`machines` are the best, the present and the next; they start alike."""
    least, present, labelled = math.inf, math.inf, False
    for weight in sample.weights:
        labelled |= weight < 0
    for step in range(len(schedule) + 1):
        source = 0 if step == len(schedule) else 1  # the last step leaves the best machine's views in `space`
        for row in range(machines[source, 0, COUNT] + 1):
            _copy(machines[2], row, machines[source], row)
        for _ in range(1 + (_below(3) == 0) + (_below(8) == 0) if 0 < step < len(schedule) else 0):
            cell, another = space.trail[_below(len(space.trail))], space.trail[_below(len(space.trail))]
            _edit(machines[2], space.cells[cell], space.cells[another], len(sample.masses))
        found = _run(machines[2], sample, space)
        cost = price * rule_bits(machines[2]) + fit * _data_bits(machines[2], sample, space, found, price)
        limit = present - schedule[min(step, len(schedule) - 1)] * math.log(1 - np.random.random())
        if labelled and cost < limit:
            cost += price * ERROR_BITS * _errors(sample, space, found)
        for kept in range(int(cost >= least), 2 * (cost < limit)):
            for row in range(machines[2, 0, COUNT] + 1):
                _copy(machines[kept], row, machines[2], row)
            least, present = min(least, cost), cost
    return least


@kernel
def _seed(seed: int) -> None:
    np.random.seed(seed)


def workspace(sample: Sample) -> _Space:
    width, length = len(sample.masses) + 1, len(sample.ids)
    return _Space(
        np.full(4 * MOST_STATES * width**3, -1, np.int32),
        np.zeros((length, _FORBIDDEN + 1), np.int64),
        np.zeros(length),
        np.zeros(length, np.int32),
        np.zeros((2, length + 1), np.int64),
        np.zeros((2, MOST_STATES * width**2, width + 1), np.int32),
        np.zeros((2, MOST_STATES)),
        np.zeros(MOST_STATES, np.int64),
    )


def anneal(
    machine: np.ndarray, sample: Sample, schedule: np.ndarray, price: float, fit: float, seed: int
) -> tuple[float, np.ndarray, np.ndarray]:
    """The least cost found from `machine`, with its machine and its states' views.

    The cost is `price` times the bits of the rules and of the wrong labels, and `fit` times those of the positive
    strings. `schedule` has the temperature of each step, in bits; the first step changes nothing.
    """
    machines, space = np.stack([machine] * 3), workspace(sample)
    _seed(seed)
    return _anneal(machines, sample, space, schedule, float(price), float(fit)), machines[0], space.views
