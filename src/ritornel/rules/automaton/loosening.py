"""Joining states that the data does not really tell apart.

The search measures what a state lacks against chance. So a symbol that is merely rare somewhere can buy a state: split
the visits in two, and one half may never show it. Here the halves are measured against each other.
"""

from itertools import combinations

import numpy as np

from ritornel.rules.automaton.support_objective import SupportObjective
from ritornel.rules.automaton.tables import SINK, START, Acceptor

# A log-likelihood ratio. Chance brings it once in e to the so many, and the search tries about as many splits.
_TELLING = 7
_MOST_STATES = 32


def loosened(acceptor: Acceptor, objective: SupportObjective) -> Acceptor:
    """It takes all that `acceptor` does. The `objective` has the lines."""
    while START + 1 < len(acceptor.table) <= _MOST_STATES:
        counts = objective.counts(acceptor.table[None])
        is_allowed = np.column_stack([acceptor.is_final, acceptor.table != SINK])
        observed = np.column_stack([counts.ends[0], counts.steps[0]])
        chances = np.tile((observed * is_allowed).sum(1, keepdims=True), observed.shape[1])
        chances[:, 0] = counts.usual_ends[0]  # an end is only as likely as the lengths of the lines make it
        pairs = combinations(range(START, len(acceptor.table)), 2)
        joinings = [_joined(acceptor.table, *pair) for pair in pairs]
        absences = [_absences(classes, observed, chances, is_allowed) for classes in joinings]
        if min(absences) >= _TELLING:
            break
        acceptor = _quotient(acceptor, joinings[np.argmin(absences)])
    return acceptor


def _joined(table: np.ndarray, first: int, second: int) -> np.ndarray:
    """The class of each state, if these two are one and the automaton stays deterministic."""
    targets = table.tolist()
    classes = list(range(len(table)))
    pairs = [(first, second)]
    for one, other in pairs:  # which grows
        kept, gone = sorted([classes[one], classes[other]])
        if kept == gone:
            continue
        classes = [kept if own == gone else own for own in classes]
        pairs += (pair for pair in zip(targets[kept], targets[gone], strict=True) if SINK not in pair)
        targets[kept] = list(map(max, targets[kept], targets[gone]))
    return np.unique(classes, return_inverse=True)[1]


def _absences(classes: np.ndarray, observed: np.ndarray, chances: np.ndarray, is_allowed: np.ndarray) -> float:
    """The log-likelihood ratio that a step or an end is rarer in the states of a class that forbid it than in the rest.

    Exceptions count as they came, so a state that only turns a few lines into exceptions has little to show.
    """
    members = np.arange(classes.max() + 1)[:, None] == classes
    sides = np.stack([is_allowed, ~is_allowed])
    came = members @ (observed * sides)
    exposures = (members @ (chances * sides)).clip(min=1e-9)
    rates = came / exposures
    pooled = came.sum(0) / exposures.sum(0)
    ratios = came * np.log(rates.clip(min=1e-9) / pooled.clip(min=1e-9))
    return float(ratios.sum(0)[rates[1] < rates[0]].sum())


def _quotient(acceptor: Acceptor, classes: np.ndarray) -> Acceptor:
    table = np.full((classes.max() + 1, acceptor.table.shape[1]), SINK)
    np.maximum.at(table, classes, classes[acceptor.table])
    return Acceptor(table, np.bincount(classes, acceptor.is_final) > 0)
