"""Blue-fringe state merging on a prefix tree, and trials of other targets for the arcs of a deterministic automaton.

Sequences lie end to end in `rows`, each closed by END. `outcomes` has what is counted at each place, or -1.
A tree or a table of targets has, for each state and symbol, the state that the arc leads to.
"""

import math

import numpy as np

from ritornel.jit.compile import inline, kernel

_END = 0  # the symbol that closes a sequence
_NOWHERE = 0  # the target of a missing arc
_START = 1

# Two states may differ in all of their futures or in very few, so a merge is tested against each of these shares.
_DIFFERING_SHARES = (1.0, 0.3, 0.05, 0.002)
# A merge is refused at these odds against it. By Ville's inequality, each test refuses a right merge once in so many.
_REFUSAL_ODDS = 300.0
_LARGEST_EXPONENT = 600.0  # keeps the odds within a float
_REFUSED = -np.inf

_HOPELESS_BITS = 40.0  # by which a target may fall behind before its trial ends, which spares most of the sequences
_LEAST_SAVING = 1e-6  # bits; anything smaller is rounding


@kernel
def walk(targets: np.ndarray, rows: np.ndarray, grow: bool) -> np.ndarray:
    """The state in which each symbol is read. With `grow`, a missing arc gets a new state: that makes a prefix tree."""
    path = np.empty(len(rows), np.int32)
    state = newest = _START
    for place in range(len(rows)):
        path[place] = state
        symbol = rows[place]
        if symbol == _END:
            state = _START
            continue
        if grow and targets[state, symbol] == _NOWHERE:
            newest += 1
            targets[state, symbol] = newest
        state = targets[state, symbol]
    return path


@kernel
def _fold(
    tree: np.ndarray, counts: np.ndarray, gammas: np.ndarray, pairs: np.ndarray, trial: bool
) -> tuple[float, int]:
    """Fold the subtree `pairs[0, 1]` into `pairs[0, 0]`. Gives the evidence for it, or _REFUSED, and the pairs visited.

    `pairs` is the queue of nodes to be joined. A pair's evidence is the log Bayes factor of one Dirichlet distribution
    against two; `gammas` has the log-gamma terms for an outcome's count, and for the total. The odds against the merge
    are a martingale for each of `_DIFFERING_SHARES`, so a trial may stop as soon as one is high. A trial is undone.
    """
    visits = counts.shape[1] - 1  # the column after the outcomes
    odds_against = np.ones(len(_DIFFERING_SHARES))
    evidence = 0.0
    done = 0
    queued = 1
    while done < queued and not (trial and evidence == _REFUSED):
        kept, gone = pairs[done, 0], pairs[done, 1]
        done += 1

        gain = 0.0
        kept_total = gone_total = 0
        for outcome in range(visits):
            kept_count = counts[kept, outcome]
            gone_count = counts[gone, outcome]
            kept_total += kept_count
            gone_total += gone_count
            counts[kept, outcome] = kept_count + gone_count
            if gone_count:
                gain += gammas[0, kept_count + gone_count] - gammas[0, kept_count] - gammas[0, gone_count]
        counts[kept, visits] += counts[gone, visits]

        if kept_total and gone_total:
            gain -= gammas[1, kept_total + gone_total] - gammas[1, kept_total] - gammas[1, gone_total]
            evidence += gain
            factor_against = math.exp(min(-gain, _LARGEST_EXPONENT))
            for index, share in enumerate(_DIFFERING_SHARES):
                odds_against[index] *= 1 - share + share * factor_against
                if odds_against[index] > _REFUSAL_ODDS:
                    evidence = _REFUSED

        for symbol in range(tree.shape[1]):
            if tree[gone, symbol] == _NOWHERE:
                continue
            if tree[kept, symbol] == _NOWHERE:
                tree[kept, symbol] = tree[gone, symbol]
            else:
                pairs[queued, 0] = tree[kept, symbol]
                pairs[queued, 1] = tree[gone, symbol]
                queued += 1

    if trial:
        for index in range(done):
            kept, gone = pairs[index, 0], pairs[index, 1]
            for column in range(visits + 1):
                counts[kept, column] -= counts[gone, column]
            for symbol in range(tree.shape[1]):
                if tree[kept, symbol] == tree[gone, symbol]:  # only an arc that was taken over has the same target
                    tree[kept, symbol] = _NOWHERE
    return evidence, done


@inline
def _heaviest_blue(
    tree: np.ndarray, counts: np.ndarray, red: np.ndarray, is_red: np.ndarray, ceiling: float
) -> tuple[float, int, int]:
    """The weight of the heaviest blue node below `ceiling`, and the red state and the symbol that lead to it.

    A node's weight is its visits, and a fraction that puts the earlier of two equals first.
    """
    heaviest = 0.0
    parent = _NOWHERE
    parent_symbol = 0
    for state in red:
        for symbol in range(tree.shape[1]):
            node = tree[state, symbol]
            if node == _NOWHERE or is_red[node]:
                continue
            weight = counts[node, -1] + 1 / node
            if heaviest < weight < ceiling:
                heaviest = weight
                parent = state
                parent_symbol = symbol
    return heaviest, parent, parent_symbol


@kernel
def merge(tree: np.ndarray, counts: np.ndarray, gammas: np.ndarray, states: np.ndarray, window: int, work: int) -> int:
    """Blue-fringe merging (Lang, Pearlmutter and Price 1998), in place.

    Red nodes are the states kept, and blue nodes their other children. Of the `window` most visited blue nodes, one
    that fits no red state turns red; otherwise the merge with the most evidence is made. `counts` has a node's
    outcomes and then its visits.

    Fills `states` with the red nodes and gives their number; 0 if they do not fit, or after `work` pairs of nodes.
    """
    pairs = np.empty((len(tree), 2), np.int32)
    is_red = np.zeros(len(tree), np.bool_)
    is_red[_START] = True
    states[0] = _START
    size = 1
    while work > 0 and size < len(states):
        best_evidence = _REFUSED
        best_merge = (0, 0, 0)
        ceiling = np.inf
        for rank in range(window):
            ceiling, parent, symbol = _heaviest_blue(tree, counts, states[:size], is_red, ceiling)
            if parent == _NOWHERE:
                if rank == 0:  # no blue node is left
                    return size
                break
            blue = tree[parent, symbol]
            fits = False
            for red in states[:size]:
                tree[parent, symbol] = red
                pairs[0, 0] = red
                pairs[0, 1] = blue
                evidence, visited = _fold(tree, counts, gammas, pairs, True)
                work -= visited + 1
                if evidence > _REFUSED:
                    fits = True
                if evidence > best_evidence:
                    best_evidence = evidence
                    best_merge = (parent, symbol, red)
            tree[parent, symbol] = blue
            if not fits:
                is_red[blue] = True
                states[size] = blue
                size += 1
                best_evidence = _REFUSED  # the new state may suit the other blue nodes better, so no merge is made yet
                break

        if best_evidence > _REFUSED:
            parent, symbol, red = best_merge
            pairs[0, 0] = red
            pairs[0, 1] = tree[parent, symbol]
            tree[parent, symbol] = red
            _fold(tree, counts, gammas, pairs, False)
    return 0


@kernel
def _sequence_bits(targets: np.ndarray, costs: np.ndarray, rows: np.ndarray, outcomes: np.ndarray, place: int) -> float:
    """The cost of the sequence that starts at `place`."""
    state = _START
    bits = 0.0
    while True:
        bits += costs[state, outcomes[place]]
        if rows[place] == _END:
            return bits
        state = targets[state, rows[place]]
        place += 1


@kernel
def redirect(
    targets: np.ndarray,
    costs: np.ndarray,
    rows: np.ndarray,
    outcomes: np.ndarray,
    starts: np.ndarray,
    cells: np.ndarray,
    rewards: np.ndarray,
) -> None:
    """Point the flat `cells` of `targets` at the state that saves most bits on the sequences at `starts`, if any does.

    `costs` [states, outcomes + 1] ends with a column of zeros. `rewards` has the bits of description that each saves.
    """
    arcs = targets.reshape(-1)
    bits_before = np.empty(len(starts))
    for index, start in enumerate(starts):
        bits_before[index] = _sequence_bits(targets, costs, rows, outcomes, start)

    best_saving = _LEAST_SAVING
    best_target = arcs[cells[0]]
    for target in range(len(targets)):
        for cell in cells:
            arcs[cell] = target
        saving = rewards[target]
        for index, start in enumerate(starts):
            if saving < -_HOPELESS_BITS:
                break
            saving += bits_before[index] - _sequence_bits(targets, costs, rows, outcomes, start)
        if saving > best_saving:
            best_saving = saving
            best_target = target
    for cell in cells:
        arcs[cell] = best_target
