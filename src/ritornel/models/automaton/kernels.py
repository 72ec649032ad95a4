"""Beliefs about the state of a probabilistic automaton: carried along a sequence, and turned into expected counts."""

import numpy as np

from ritornel.jit.arithmetic import Array, f32
from ritornel.jit.compile import kernel

_DICE = np.random.default_rng(0).random(2048, np.float32)


@kernel
def follow(rows: Array, before: Array, start: Array, bounds: Array, arcs: Array, shares: Array, stray: Array) -> Array:
    """The beliefs [batch, time, states] after each of `rows`, where 0 starts anew and a negative row changes nothing.

    Row x has `arcs[bounds[x]:bounds[x + 1]]`, each a source and a target. An arc's two `shares` are of its source's
    belief, and of what strays: `stray[x]` of the belief of each state.
    """
    beliefs = np.zeros((*rows.shape, len(start)), np.float32)
    for line in range(len(rows)):
        old = before[line]
        for time in range(rows.shape[1]):
            row, new, strayed, total = rows[line, time], beliefs[line, time], f32(0), f32(0)
            if row > 0:
                for state in range(len(old)):
                    strayed += old[state] * stray[row, state]
                for arc in range(bounds[row], bounds[row + 1]):
                    moved = old[arcs[arc, 0]] * shares[arc, 0] + strayed * shares[arc, 1]
                    new[arcs[arc, 1]] += moved
                    total += moved
            for state in range(len(old)):
                if total > 0:
                    new[state] = new[state] / total if new[state] > f32(1e-15) * total else f32(0)
                elif row <= 0 or strayed > 0:
                    new[state] = start[state] if row == 0 else old[state]
            old = new
    return beliefs


@kernel
def expect(table: Array, rows: Array, pieces: Array, flow: Array, slight: float, seed: int) -> Array:
    """The log probability of each piece under `table` [rows, source, target], by the forward-backward algorithm.

    A piece is a start and a stop in `rows`, a weight, and the row by which it leaves state 0 before it reads them.
    `flow`, unless it is empty, gains what, times `table`, is the expected use of each arc. A belief under `slight` is
    rounded at random to that or to nothing, which keeps its mean and leaves few states to follow.
    """
    states, longest = table.shape[1], 0
    for piece in pieces:
        longest = max(longest, piece[1] - piece[0] + 2)
    alive, beliefs = np.zeros((longest, states + 4), np.uint32), np.ones((longest, states + 4), np.float32)
    sizes, scales = np.ones(longest, np.int64), np.ones((longest, states), np.float32)
    ahead, behind, found = np.empty(states, np.float32), np.empty(states, np.float32), np.zeros(len(pieces))
    beliefs[0, 1:] = 0
    for index in range(len(pieces)):
        first, length = pieces[index, 0] - 1, pieces[index, 1] - pieces[index, 0] + 1
        for time in range(length):
            row, total, size = np.uint32(rows[first + time] if time else pieces[index, 3]), f32(0), np.uint64(0)
            ahead[:] = 0
            for place in range(0, sizes[time], 4):  # four at once, since memory is the limit
                a, b, c, d = alive[time, place], alive[time, place + 1], alive[time, place + 2], alive[time, place + 3]
                p, q, r, s = (
                    beliefs[time, place],
                    beliefs[time, place + 1],
                    beliefs[time, place + 2],
                    beliefs[time, place + 3],
                )
                for to in range(states):
                    ahead[to] += (
                        p * table[row, a, to] + q * table[row, b, to] + r * table[row, c, to] + s * table[row, d, to]
                    )
            for target in range(states):
                total += ahead[target]
            bar, seed = f32(slight) * total, (seed * 1103515245 + 12345) % (1 << 31)
            for target in range(states):
                alive[time + 1, size] = target
                size += np.uint64(ahead[target] > bar * _DICE[np.uint64((seed >> 21) + target)])
            for place in range(size):
                exact = ahead[alive[time + 1, place]]
                beliefs[time + 1, place] = belief = max(exact, bar) / total
                scales[time + 1, place] = belief / exact
            sizes[time + 1] = size
            for place in range(sizes[time + 1], sizes[time + 1] + 3):
                beliefs[time + 1, place] = 0
            found[index] += np.log(total)
        behind[:], mass = 0, beliefs[length, : sizes[length]].sum()
        for place in range(sizes[length]):
            behind[alive[length, place]] = scales[length, place] * pieces[index, 2] / mass
        for time in range(length - 1 if len(flow) else -1, -1, -1):
            row = np.uint32(rows[first + time] if time else pieces[index, 3])
            for target in range(states):
                ahead[target], behind[target] = behind[target], 0
            for place in range(sizes[time]):
                source, belief, total = alive[time, place], beliefs[time, place], f32(0)
                for target in range(states):
                    total += table[row, source, target] * ahead[target]
                behind[source] = total * scales[time, place]
                if belief * total > slight * slight * pieces[index, 2]:
                    for target in range(states):
                        flow[row, source, target] += belief * ahead[target]
    return found


@kernel
def maximise(
    counts: Array, flow: Array, table: Array, step: float, discount: float, tying: float, prior: float
) -> None:
    """One step of online EM: `counts` move a `step` towards `flow` times `table`, `flow` is emptied, `table` follows.

    Each count loses up to a `discount`, as under a sparse prior, so that arcs which are not needed die. Where a state
    goes on one row is drawn to where it goes on all, by `tying` counts; with very many it is a hidden Markov model.
    """
    rows, states, _ = table.shape
    pooled, sums, cut = np.empty(states, np.float32), np.empty(rows, np.float32), f32(discount) + f32(1e-9)
    for source in range(states):
        pooled[:] = 0
        for row in range(rows):
            total = f32(0)
            for target in range(states):
                old, use = counts[row, source, target], flow[row, source, target] * table[row, source, target]
                counts[row, source, target] = new = max(old + f32(step) * (use - old), f32(1e-12))
                flow[row, source, target], total = 0, total + new
                pooled[target] += new
            sums[row] = total
        pooled[0] = 0
        pooled *= pooled / (pooled + cut)
        pooled *= f32(tying * (source > 0)) / (pooled.sum() + f32(1e-20))
        pooled[1:] += f32(prior / states)
        sums *= sums / (sums + cut)
        sums += f32(prior / rows)
        sums /= sums.sum()
        table[0, source, 0] = sums[0]  # an end leads to state 0, and nothing else does
        for row in range(1, rows):
            total = f32(0)
            for target in range(states):
                count = counts[row, source, target]
                table[row, source, target] = kept = count * count / (count + cut) + pooled[target]
                total += kept
            scale = sums[row] / total
            for target in range(states):
                table[row, source, target] = table[row, source, target] * scale + f32(1e-12)
            table[row, source, 0] = 0
