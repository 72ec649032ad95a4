"""The life of a name, as an automaton whose state is set by the last verb.

Merging states by their frequencies would keep the habits of some programs, and blur what matters most: which verbs
begin and end a life. So those are settled first, and a verb that may be repeated is taken to change nothing.
"""

from collections.abc import Sequence

import numpy as np

from ritornel.core.law import Symbol
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.automaton.minimal import Arcs, minimised

_USUAL = 0.08  # a step is no damage if it has this share of the steps from its source, or of those to its target
_NEAR_CHANCE = 0.5  # nor if it has this share of the steps that chance would bring
_RARE = 10  # events. A verb that has fewer has not shown that it cannot be repeated
_REUSES = 3  # in damaged data, so many show that a name may begin again


def usual_steps(follows: np.ndarray) -> np.ndarray:
    """`follows` counts each verb directly after each, for one name. END also stands for the start."""
    changes = follows - np.diag(follows.diagonal())  # long runs of a verb must not make the way to it look rare
    fewer = np.minimum.outer(changes.sum(1), changes.sum(0))
    np.fill_diagonal(fewer, follows.sum(0))
    by_chance = np.outer(follows.sum(1), follows.sum(0)) / follows.sum()
    is_usual = follows >= np.minimum(_USUAL * fewer, _NEAR_CHANCE * by_chance).clip(min=2)
    verbs = np.arange(len(follows))
    is_usual[verbs, follows.argmax(1)] = True
    is_usual[follows.argmax(0), verbs] = True
    return is_usual & (follows > 0)


def life(follows: np.ndarray, verbs: Vocabulary, reentrant: Sequence[int] = ()) -> Arcs:
    """Its start is final, since a name need not occur at all."""
    is_usual = usual_steps(follows)
    is_usual[END] |= _only_in_later_lives(is_usual)
    begins = is_usual[END].copy()
    ends = is_usual[:, END].copy()
    states = _states(is_usual, follows.sum(0))
    arcs: list[dict[Symbol, int]] = [{} for _ in range(states.max() + 1)]
    symbols: list[Symbol] = [END, *verbs.symbols[1:]]
    is_usual[END, END] = True

    reuses = follows[:, begins].sum(1) * ends
    is_damaged = follows[END, ~begins].any() or follows[~ends, END].any()
    is_usual[np.ix_(reuses >= (_REUSES if is_damaged else 1), begins)] = True
    for source, target in np.argwhere(is_usual).tolist():
        arcs[states[source]][symbols[target]] = int(states[target])
    # A verb that only standing names have had is taken for one more use.
    uses = [symbols[verb] for verb in np.flatnonzero(follows.sum(0) == 0)]
    for state, own in enumerate(arcs):
        if END not in own and own:
            own.update(dict.fromkeys(uses, state))
    for verb in reentrant:
        arcs[states[verb]][symbols[verb]] = int(states[verb])
    return minimised(arcs)


def _only_in_later_lives(is_usual: np.ndarray) -> np.ndarray:
    """The verbs that only come where a name might begin again. They may begin its first life too."""
    begins = is_usual[END]
    reopens = is_usual[:, END] & ~begins & is_usual[:, begins].any(1)
    openers = is_usual[reopens].any(0) & ~is_usual[~reopens].any(0) & ~is_usual[:, END]
    openers[END] = False
    return openers


def _states(is_usual: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """After each verb; 0 is the start. A verb that may be repeated shares the state of those that it follows."""
    within_life = is_usual & ~is_usual[END]
    within_life[END] = within_life[:, END] = False
    repeats = _reachable(within_life).diagonal() | (counts < _RARE)
    ends = is_usual[:, END]
    shares = within_life & repeats & (ends[:, None] == ends)
    first_of_its_state = _reachable(shares | shares.T | np.eye(len(shares), dtype=bool)).argmax(1)
    states = np.unique(first_of_its_state, return_inverse=True)[1]

    # So does a verb that may be left out among such uses. Its own state would only say that it came last.
    for verb in np.flatnonzero(~repeats & ~ends & ~is_usual[END]).tolist():
        before = np.isin(states, states[within_life[:, verb]])
        is_a_use = len(set(states[before])) == 1 and shares[before].any()
        if is_a_use and not (within_life[verb] & ~within_life[before].any(0)).any():
            states[verb] = states[before][0]
    return states


def _reachable(steps: np.ndarray) -> np.ndarray:
    """The transitive closure, by Warshall's algorithm."""
    reachable = steps.copy()
    for between in range(len(steps)):
        reachable |= np.outer(reachable[:, between], reachable[between])
    return reachable
