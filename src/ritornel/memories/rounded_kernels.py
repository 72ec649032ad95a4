"""The same controller with each action rounded to its likeliest, over real data structures: constant time a step.

Every lane has a row of `slots` and two `cursors`. An empty cell is 0, as in the soft kernel.

    stack   cursors: size            slot i is the i-th cell from the bottom
    queue   cursors: front, back     slot i is the i-th cell ever enqueued
    list    cursors: two sizes       two stacks that meet at the head, in the even and the odd slots
    tape    cursors: x               slot 2x for x >= 0, and -2x - 1 otherwise
    grid    cursors: x, y            a hash table, whose `keys` are 0 where free
    table   no cursors               slot i is row i of the soft memory; a step moves them all, and so costs more
"""

import numpy as np

from ritornel.jit.arithmetic import Array, f32, sigmoid, tanh
from ritornel.jit.compile import inline, kernel

STACK, QUEUE, LIST, TAPE, GRID, TABLE = range(6)


@inline
def _probe(keys: Array, lane: int, key: int) -> int:
    mask = keys.shape[1] - 1
    slot = ((key * 0x2545F4914F6CDD1D) >> 33) & mask
    while keys[lane, slot] != 0 and keys[lane, slot] != key:
        slot = (slot + 1) & mask
    return slot


@inline
def _key(x: int, y: int) -> int:
    return ((x + 2**30) << 31) + y + 2**30


@kernel
def rehash(keys: Array, slots: Array, new_keys: Array, new_slots: Array) -> None:
    """Move a grid into a larger table."""
    for lane in range(len(keys)):
        for old in range(keys.shape[1]):
            if keys[lane, old]:
                new = _probe(new_keys, lane, keys[lane, old])
                new_keys[lane, new] = keys[lane, old]
                for c in range(slots.shape[2]):
                    new_slots[lane, new, c] = slots[lane, old, c]


@inline
def _slot_at(structure: int, keys: Array, lane: int, first: int, second: int, x: int, y: int) -> int:
    """Where the cell at offset (x, y) from the head is kept; negative if there is none."""
    if structure == TABLE:  # x is the row
        return x
    if structure == STACK:
        return first - 1 - x
    if structure == QUEUE:
        return first + x if first + x < second else -1
    if structure == LIST:
        return 2 * (first - 1 + x) if x <= 0 else 2 * (second - x) + 1
    if structure == TAPE:
        return 2 * (first + x) if first + x >= 0 else -2 * (first + x) - 1
    return _probe(keys, lane, _key(first + x, second + y))


@kernel
def run(
    read_weight: Array,
    recurrent_weight: Array,
    control_weight: Array,
    structure: int,
    effects: Array,  # (actions, 3): whether it writes, and its move in x and y
    sources: Array,  # (actions, rows) for a table, as in the soft kernel
    read_places: Array,  # (cells read, 2): offsets from the head
    shown_places: Array,  # (cells shown, 2)
    symbols: Array,  # (time, batch) ids of the inputs in a symbol memory, otherwise (time, 0)
    rows: Array,  # (time, batch) the transition that each input selects, or (time, 0) if there is only one
    hidden: Array,  # (time + 1, units, batch): the initial state, then the input drive; overwritten by the states
    slots: Array,  # (lanes, capacity, channels), updated
    keys: Array,
    cursors: Array,  # (lanes, 2), updated
    actions: Array,  # (time, lanes), written
    shown: Array,  # (time, lanes, cells shown): receives their first channel after each step
) -> None:
    steps, lanes = actions.shape
    _, units, batch = hidden.shape
    action_count, channels = len(effects), slots.shape[2]
    symbolic = symbols.shape[1] > 0
    flat_hidden = hidden.reshape(steps + 1, units * batch)
    product = np.empty((units, batch), np.float32)
    flat_product = product.reshape(units * batch)
    read_matrix = np.empty((read_weight.shape[1], batch), np.float32)
    reads = read_matrix.reshape(len(read_places), 2 if symbolic else channels, lanes)
    logits = np.empty((len(control_weight), batch), np.float32)
    control = logits.reshape(action_count + (0 if symbolic else channels), lanes)
    value = np.empty((channels, lanes), np.float32)
    spread = np.zeros((recurrent_weight.shape[1], batch), np.float32)
    owner = np.empty(lanes, np.int64)
    for n in range(lanes):
        owner[n] = n % batch
    for t in range(steps):
        for r in range(len(read_places)):
            for n in range(lanes):
                slot = _slot_at(structure, keys, n, cursors[n, 0], cursors[n, 1], read_places[r, 0], read_places[r, 1])
                if symbolic:
                    held = slots[n, slot, 0] if slot >= 0 else f32(0)
                    reads[r, 0, n] = 1 if held == symbols[t, owner[n]] + 1 else -1
                    reads[r, 1, n] = 1 if held > 0 else -1
                else:
                    for c in range(channels):
                        reads[r, c, n] = slots[n, slot, c] - f32(1) if slot >= 0 else f32(-1)
        if lanes:
            np.dot(read_weight, read_matrix, product)
            for n in range(units * batch):
                flat_hidden[t + 1, n] += flat_product[n]
        if len(recurrent_weight):
            for b in range(rows.shape[1]):
                for unit in range(units):
                    spread[rows[max(t - 1, 0), b] * units + unit, b] = 0
                    spread[rows[t, b] * units + unit, b] = hidden[t, unit, b]
            np.dot(recurrent_weight, spread if rows.shape[1] else hidden[t], product)
            for n in range(units * batch):
                flat_hidden[t + 1, n] += flat_product[n]
        for n in range(units * batch):
            flat_hidden[t + 1, n] = tanh(flat_hidden[t + 1, n])
        if not lanes:
            continue

        np.dot(control_weight, hidden[t + 1], logits)
        if symbolic:
            for n in range(lanes):
                value[0, n] = symbols[t, owner[n]] + 1
        else:
            for c in range(channels):
                for n in range(lanes):
                    value[c, n] = f32(1) + sigmoid(control[action_count + c, n])
        for n in range(lanes):
            action = 0
            for a in range(1, action_count):
                if control[a, n] > control[action, n]:
                    action = a
            first, second = cursors[n, 0], cursors[n, 1]
            writes, move = effects[action, 0], effects[action, 1]
            target = -1
            if structure == STACK:
                target = first if writes else -1
                first = max(first + writes - move, 0)
            elif structure == QUEUE:
                target = second if writes else -1
                second += writes
                first = min(first + move, second)
            elif structure == LIST:
                target = 2 * first if writes else -1
                first += writes
                if move:  # one cell crosses from one stack to the other; past the end that cell is empty
                    giver = 2 * first - 2 if move < 0 else 2 * second - 1
                    taker = 2 * second + 1 if move < 0 else 2 * first
                    for c in range(channels):
                        slots[n, taker, c] = slots[n, giver, c] if giver >= 0 else f32(0)
                    first, second = max(first + move, 0), max(second - move, 0)
            elif structure == TABLE:
                before = slots[n].copy()
                for row, source in enumerate(sources[action]):
                    for c in range(channels):
                        slots[n, row, c] = value[c, n] if source < 0 else before[source, c]
            else:
                if writes:
                    target = _slot_at(structure, keys, n, first, second, 0, 0)
                    if structure == GRID:
                        keys[n, target] = _key(first, second)
                first += move
                second += effects[action, 2]
            if target >= 0:
                for c in range(channels):
                    slots[n, target, c] = value[c, n]
            cursors[n, 0], cursors[n, 1] = first, second
            actions[t, n] = action
            for r in range(len(shown_places)):
                slot = _slot_at(structure, keys, n, first, second, shown_places[r, 0], shown_places[r, 1])
                shown[t, n, r] = slots[n, slot, 0] if slot >= 0 else f32(0)
