"""State merging on a prefix tree, and trials of other targets for the arcs of a deterministic automaton.

Sequences lie end to end in `rows`, each closed by 0. `outcomes` has what is counted at each place, or -1.
In a tree and in a table of targets, 1 is the start and 0 is nowhere.
"""

import math

import numpy as np

from ritornel.jit.arithmetic import Array
from ritornel.jit.compile import kernel

_DIFFERING = (1.0, 0.3, 0.05, 0.002)  # the shares of their futures in which two states may differ
_ODDS = 300.0  # against a merge, at which it is refused
_HOPELESS = 40.0  # bits by which a target may fall behind before its trial ends


@kernel
def walk(targets: Array, rows: Array, grow: bool) -> Array:
    """The state in which each row is read. With `grow`, a missing arc gets a new state, which makes a prefix tree."""
    path, state, used = np.empty(len(rows), np.int32), 1, 1
    for place in range(len(rows)):
        path[place], row = state, rows[place]
        if grow and row and not targets[state, row]:
            targets[state, row] = used = used + 1
        state = targets[state, row] if row else 1
    return path


@kernel
def _fold(tree: Array, counts: Array, gammas: Array, pairs: Array, trial: bool) -> tuple[float, int]:
    """Fold the subtree `pairs[0, 1]` into `pairs[0, 0]`. Gives the evidence for it, or -inf, and the pairs visited.

    A pair's evidence is the log Bayes factor of one Dirichlet distribution against two. The odds against the merge
    are a martingale for each of `_DIFFERING`, so a trial may stop as soon as one is high. A trial is undone.
    """
    evidence, odds, done, queued, width = 0.0, np.ones(len(_DIFFERING)), 0, 1, counts.shape[1] - 1
    while done < queued and (evidence > -np.inf or not trial):
        kept, gone = pairs[done, 0], pairs[done, 1]
        gain, ours, theirs, done = 0.0, 0, 0, done + 1
        for outcome in range(width):
            one, other = counts[kept, outcome], counts[gone, outcome]
            ours, theirs, counts[kept, outcome] = ours + one, theirs + other, one + other
            if other:
                gain += gammas[0, one + other] - gammas[0, one] - gammas[0, other]
        counts[kept, width] += counts[gone, width]
        if ours and theirs:
            gain -= gammas[1, ours + theirs] - gammas[1, ours] - gammas[1, theirs]
            evidence, against = evidence + gain, math.exp(min(-gain, 600.0))
            for index, share in enumerate(_DIFFERING):
                odds[index] *= 1 - share + share * against
                evidence = -np.inf if odds[index] > _ODDS else evidence
        for row in range(tree.shape[1]):
            if tree[gone, row] and tree[kept, row]:
                pairs[queued, 0], pairs[queued, 1], queued = tree[kept, row], tree[gone, row], queued + 1
            elif tree[gone, row]:
                tree[kept, row] = tree[gone, row]
    for index in range(done * trial):
        kept, gone = pairs[index, 0], pairs[index, 1]
        for outcome in range(width + 1):
            counts[kept, outcome] -= counts[gone, outcome]
        for row in range(tree.shape[1]):
            tree[kept, row] *= tree[kept, row] != tree[gone, row]
    return evidence, done


@kernel
def merge(tree: Array, counts: Array, gammas: Array, states: Array, window: int, work: int) -> int:
    """Blue-fringe merging in place. Fills `states` with the nodes kept, and gives their number; 0 if it gave up.

    `counts` has a node's outcomes and then its visits. Of the `window` most visited nodes of the fringe, one that fits
    no state becomes a state; otherwise the merge with the most evidence is made.
    """
    pairs, waiting = np.empty((len(tree), 2), np.int32), np.ones(len(tree), np.bool_)
    states[0], size, waiting[:2] = 1, 1, False
    while work > 0 and size < len(states):
        best, choice, ceiling = -np.inf, (0, 0, 0), np.inf
        for _ in range(window):
            weight, source, row = 0.0, 0, 0
            for state in states[:size]:
                for column in range(tree.shape[1]):
                    node = tree[state, column]
                    if waiting[node] and weight < counts[node, -1] + 1 / node < ceiling:
                        weight, source, row = counts[node, -1] + 1 / node, state, column
            if not source:
                break
            node, ceiling, fits = tree[source, row], weight, False
            for state in states[:size]:
                tree[source, row], pairs[0, 0], pairs[0, 1] = state, state, node
                evidence, visited = _fold(tree, counts, gammas, pairs, True)
                work, fits = work - visited - 1, fits or evidence > -np.inf
                if evidence > best:
                    best, choice = evidence, (source, row, state)
            tree[source, row] = node
            if not fits:
                states[size], size, waiting[node], best = node, size + 1, False, -np.inf
                break
        if ceiling == np.inf:
            return size
        if best > -np.inf:
            pairs[0, 0], pairs[0, 1], tree[choice[0], choice[1]] = choice[2], tree[choice[0], choice[1]], choice[2]
            _fold(tree, counts, gammas, pairs, False)
    return 0


@kernel
def _bits(targets: Array, costs: Array, rows: Array, outcomes: Array, place: int) -> float:
    state, bits = 1, 0.0
    while True:
        bits += costs[state, outcomes[place]]
        if not rows[place]:
            return bits
        state, place = targets[state, rows[place]], place + 1


@kernel
def redirect(
    targets: Array, costs: Array, rows: Array, outcomes: Array, starts: Array, cells: Array, rewards: Array
) -> None:
    """Point the flat `cells` of `targets` at the state that saves most bits on the sequences at `starts`, if any does.

    `costs` [states, outcomes + 1] ends with a column of zeros. `rewards` has the bits of description that each saves.
    """
    flat, now = targets.reshape(-1), np.empty(len(starts))
    for index, start in enumerate(starts):
        now[index] = _bits(targets, costs, rows, outcomes, start)
    best, choice = 1e-6, flat[cells[0]]
    for target in range(len(targets)):
        for cell in cells:
            flat[cell] = target
        saved = rewards[target]
        for index, start in enumerate(starts):
            if saved < -_HOPELESS:
                break
            saved += now[index] - _bits(targets, costs, rows, outcomes, start)
        if saved > best:
            best, choice = saved, target
    for cell in cells:
        flat[cell] = choice
