"""Dependencies at a distance: an arc that is never taken after some other has been, or never before.

To remember that, an automaton must copy all the states between the two, which may cost more bits than a few hundred
lines can pay. Yet it is only one fact, and is tested here as one.
"""

import numpy as np

from ritornel.rules.automaton.moves import flags
from ritornel.rules.automaton.support_objective import SupportObjective
from ritornel.rules.automaton.tables import SINK, Acceptor

_LEAST_EXPECTED = 14  # uses of an arc that did not come. By chance that is as rare as e to the minus so many
_DAMAGE_SHARE = 0.04  # of those, which may have come all the same


def is_absent(steps: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return (expected >= _LEAST_EXPECTED) & (steps <= _DAMAGE_SHARE * expected)


def with_a_dependency(acceptor: Acceptor, objective: SupportObjective) -> Acceptor | None:
    """The acceptor that also keeps the best attested one; or None."""
    table = acceptor.table
    best = None
    best_evidence = 0.0
    for candidate in flags(table, table != SINK):
        steps = objective.counts(candidate[None]).steps.reshape(2, *table.shape)  # before the flag, and after
        visits = steps.sum(2, keepdims=True)
        shares = steps.sum(0) / visits.sum(0).clip(min=1)
        expected = np.where(table == SINK, 0, visits * shares)
        is_cut = is_absent(steps, expected)
        evidence = expected[is_cut].sum()
        if evidence > best_evidence:
            best_evidence = evidence
            is_cut |= (steps == 0) & is_cut.any(1, keepdims=True)  # rare states cannot show it by themselves
            best = np.where(is_cut.reshape(candidate.shape), SINK, candidate)
    return None if best is None else Acceptor(best, np.tile(acceptor.is_final, 2))
