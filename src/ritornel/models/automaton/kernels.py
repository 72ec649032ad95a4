"""Beliefs about the state of a probabilistic automaton: carried along a sequence, and turned into expected counts."""

import numpy as np

from ritornel.jit.compile import inline, kernel

# The columns of a piece: where it starts and stops in `rows`, its weight, and the row by which it leaves state 0.
PIECE_START, PIECE_STOP, PIECE_WEIGHT, PIECE_ENTRY = range(4)

_END = 0  # the row that closes a sequence

# Floors that keep the arithmetic away from zero, and from the slow numbers just above it.
_LEAST_BELIEF = 1e-15
_LEAST_ENTRY = 1e-12  # a count, or a probability
_LEAST_DISCOUNT = 1e-9
_LEAST_TOTAL = 1e-20

_SOURCES_AT_ONCE = 4  # in the forward pass, whose limit is the traffic to memory

# Random rounding reads a stretch of this table, from a place that the C standard's sample generator picks.
_UNIFORM = np.random.default_rng(0).random(2048, np.float32)
_MULTIPLIER = 1103515245
_INCREMENT = 12345
_MODULUS = 1 << 31
_DROPPED_BITS = 21  # leaves a place in the first half of the table


@kernel
def follow(
    rows: np.ndarray,
    before: np.ndarray,
    start: np.ndarray,
    bounds: np.ndarray,
    arcs: np.ndarray,
    shares: np.ndarray,
    stray: np.ndarray,
) -> np.ndarray:
    """The beliefs [batch, time, states] after each of `rows`, where an end starts anew and padding is negative.

    Row x has `arcs[bounds[x]:bounds[x + 1]]`, each a source and a target. An arc's two `shares` are of its source's
    belief, and of what strays: `stray[x]` of the belief of each state.
    """
    states = len(start)
    beliefs = np.zeros((*rows.shape, states), np.float32)
    for line in range(len(rows)):
        old = before[line]
        for time in range(rows.shape[1]):
            row = rows[line, time]
            new = beliefs[line, time]
            strayed = np.float32(0)
            total = np.float32(0)
            if row > _END:
                for state in range(states):
                    strayed += old[state] * stray[row, state]
                for arc in range(bounds[row], bounds[row + 1]):
                    moved = old[arcs[arc, 0]] * shares[arc, 0] + strayed * shares[arc, 1]
                    new[arcs[arc, 1]] += moved
                    total += moved
            for state in range(states):
                if total > 0:
                    new[state] = new[state] / total if new[state] > np.float32(_LEAST_BELIEF) * total else np.float32(0)
                elif row == _END:
                    new[state] = start[state]
                elif row < _END or strayed > 0:  # padding, or a symbol that has no arc from any state
                    new[state] = old[state]
            old = new
    return beliefs


@inline
def _row_at(rows: np.ndarray, piece: np.ndarray, time: int) -> np.uint32:
    """A piece reads its entry row, and then its symbols. An unsigned index spares Numba's check for a negative one."""
    return np.uint32(piece[PIECE_ENTRY] if time == 0 else rows[piece[PIECE_START] + time - 1])


@kernel
def expect(
    table: np.ndarray, rows: np.ndarray, pieces: np.ndarray, flow: np.ndarray, rounding: float, seed: int
) -> np.ndarray:
    """The E step: the log probability of each piece under `table` [rows, source, target], by forward-backward.

    `flow`, unless it is empty, gains what, times `table`, is the expected use of each arc. A belief under `rounding` is
    rounded at random to that or to nothing, which keeps its mean and leaves few states to follow.
    """
    states = table.shape[1]
    times = 0
    for piece in pieces:
        times = max(times, piece[PIECE_STOP] - piece[PIECE_START] + 2)
    # For each time: the states that have any belief, how many they are, their beliefs, and how each was rescaled.
    alive = np.zeros((times, states + _SOURCES_AT_ONCE), np.uint32)
    alive_counts = np.ones(times, np.int64)
    beliefs = np.zeros((times, states + _SOURCES_AT_ONCE), np.float32)
    scales = np.ones((times, states), np.float32)
    beliefs[0, 0] = 1
    ahead = np.empty(states, np.float32)
    behind = np.empty(states, np.float32)
    log_probabilities = np.zeros(len(pieces))

    for index in range(len(pieces)):
        piece = pieces[index]
        weight = piece[PIECE_WEIGHT]
        length = piece[PIECE_STOP] - piece[PIECE_START] + 1

        # The forward pass. It is written out here, since taking slices for a helper would cost more than the sums.
        for time in range(length):
            row = _row_at(rows, piece, time)
            ahead[:] = 0
            for place in range(0, alive_counts[time], _SOURCES_AT_ONCE):
                source_0, belief_0 = alive[time, place], beliefs[time, place]
                source_1, belief_1 = alive[time, place + 1], beliefs[time, place + 1]
                source_2, belief_2 = alive[time, place + 2], beliefs[time, place + 2]
                source_3, belief_3 = alive[time, place + 3], beliefs[time, place + 3]
                for target in range(states):
                    ahead[target] += (
                        belief_0 * table[row, source_0, target]
                        + belief_1 * table[row, source_1, target]
                        + belief_2 * table[row, source_2, target]
                        + belief_3 * table[row, source_3, target]
                    )
            total = np.float32(0)
            for target in range(states):
                total += ahead[target]
            log_probabilities[index] += np.log(total)

            threshold = np.float32(rounding) * total
            seed = (seed * _MULTIPLIER + _INCREMENT) % _MODULUS
            survivors = np.uint64(0)
            for target in range(states):
                # Every state is written, and only a survivor is counted: a branch on chance would be mispredicted.
                alive[time + 1, survivors] = target
                survives = ahead[target] > threshold * _UNIFORM[np.uint64((seed >> _DROPPED_BITS) + target)]
                survivors += np.uint64(survives)
            for place in range(survivors):
                exact = ahead[alive[time + 1, place]]
                belief = max(exact, threshold) / total
                beliefs[time + 1, place] = belief
                scales[time + 1, place] = belief / exact
            alive_counts[time + 1] = survivors
            for padding in range(_SOURCES_AT_ONCE - 1):
                beliefs[time + 1, alive_counts[time + 1] + padding] = 0
        if len(flow) == 0:
            continue

        # The backward pass, over the same survivors.
        mass = beliefs[length, : alive_counts[length]].sum()
        behind[:] = 0
        for place in range(alive_counts[length]):
            behind[alive[length, place]] = scales[length, place] * weight / mass
        for time in range(length - 1, -1, -1):
            row = _row_at(rows, piece, time)
            for target in range(states):
                ahead[target] = behind[target]
                behind[target] = 0
            for place in range(alive_counts[time]):
                source = alive[time, place]
                belief = beliefs[time, place]
                future = np.float32(0)
                for target in range(states):
                    future += table[row, source, target] * ahead[target]
                behind[source] = future * scales[time, place]
                if belief * future > rounding * rounding * weight:  # a smaller posterior is not worth the writes
                    for target in range(states):
                        flow[row, source, target] += belief * ahead[target]
    return log_probabilities


@kernel
def maximise(
    counts: np.ndarray, flow: np.ndarray, table: np.ndarray, step: float, discount: float, tying: float, prior: float
) -> None:
    """The M step: `counts` move a `step` towards `flow` times `table`, `flow` is emptied, and `table` follows.

    A count c is taken as c * c / (c + `discount`), as under a sparse prior, so that arcs which are not needed die.
    Where a state goes on one row is drawn to where it goes on all, by `tying` counts; with very many it is a hidden
    Markov model. `prior` counts are spread over everything.
    """
    rows, states, _ = table.shape
    cut = np.float32(discount) + np.float32(_LEAST_DISCOUNT)
    by_target = np.empty(states, np.float32)
    by_row = np.empty(rows, np.float32)
    for source in range(states):
        by_target[:] = 0
        for row in range(rows):
            total = np.float32(0)
            for target in range(states):
                old = counts[row, source, target]
                use = flow[row, source, target] * table[row, source, target]
                new = max(old + np.float32(step) * (use - old), np.float32(_LEAST_ENTRY))
                counts[row, source, target] = new
                flow[row, source, target] = 0
                total += new
                by_target[target] += new
            by_row[row] = total

        # What each target is lent. The rows that leave state 0 are no symbols, so they are not tied.
        own_tying = tying if source > 0 else 0.0
        by_target[0] = 0
        by_target *= by_target / (by_target + cut)
        by_target *= np.float32(own_tying) / (by_target.sum() + np.float32(_LEAST_TOTAL))
        by_target[1:] += np.float32(prior / states)

        # The probability of each row.
        by_row *= by_row / (by_row + cut)
        by_row += np.float32(prior / rows)
        by_row /= by_row.sum()

        table[_END, source, 0] = by_row[_END]  # an end leads to state 0, and nothing else does
        for row in range(_END + 1, rows):
            total = np.float32(0)
            for target in range(states):
                count = counts[row, source, target]
                smoothed = count * count / (count + cut) + by_target[target]
                table[row, source, target] = smoothed
                total += smoothed
            scale = by_row[row] / total
            for target in range(states):
                table[row, source, target] = table[row, source, target] * scale + np.float32(_LEAST_ENTRY)
            table[row, source, 0] = 0
