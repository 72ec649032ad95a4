"""Whether annealing could still add anything to a law that is known."""

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.law import Law, spelled
from ritornel.core.rule import Rule
from ritornel.rules.chance import any_in_excess
from ritornel.rules.evidence import broken_lines, some_lines
from ritornel.rules.machine.annealing import NAME
from ritornel.rules.machine.free_walk import Walk, is_free
from ritornel.rules.machine.law import MachineLaw
from ritornel.rules.machine.observations import Observations
from ritornel.rules.machine.screening import are_interchangeable
from ritornel.rules.machine.transitions import OUTCOMES

_SYMBOLS = 20_000  # that are looked at
_MOST_DAMAGED = 0.15  # of the lines
_KEYWORD_LINES = 3  # a symbol that so many lines have, and none that keeps the law, is a keyword that it lacks
_MOST_FIRST_VISITS = 0.95  # of the steps
_RECALLED = 0.8  # names that repeat an earlier one of their line this often may be read from a memory


def leaves_nothing(law: Law, corpus: Corpus) -> bool:
    """For whole lines without labels. A law without states always may."""
    if law.trace([], [""]).states is None:
        return False
    sample = some_lines(corpus, _SYMBOLS)
    broken = broken_lines(Rule([law]), sample)
    if broken.mean() > _MOST_DAMAGED:
        return False
    kept = sample.select(np.flatnonzero(~broken))
    if ((sample.holders() >= _KEYWORD_LINES) & (kept.holders() == 0)).any():
        return False
    lines = np.repeat(np.arange(len(kept)), kept.lengths)
    if not isinstance(law, MachineLaw):
        walk = Walk(_states(law, kept), kept.ids, lines)
        return _has_loops(walk) and is_free(walk)
    contexts, outcomes = np.divmod(Observations(law.transitions, kept).cells, OUTCOMES)
    walk = Walk(contexts, outcomes, lines)
    return is_free(walk) and _names_are_free(walk, kept.ids.astype(np.int64))


def _states(law: Law, corpus: Corpus) -> np.ndarray:
    """In which each symbol came."""
    lines = (spelled(corpus[index][:-1], corpus.vocabulary) for index in range(len(corpus)))
    return np.concatenate([law.trace(line, [""] * (len(line) + 1)).states for line in lines])


def _has_loops(walk: Walk) -> bool:
    """Whether lines come back to states. If not, the states may only list the lines, where a counter would say more."""
    visits = np.unique(np.stack([walk.lines, walk.states]), axis=1)
    return visits.shape[1] < _MOST_FIRST_VISITS * len(walk.states)


def _names_are_free(walk: Walk, ids: np.ndarray) -> bool:
    """The walk has all names as one outcome, so it shows neither syntax among them nor names that come again."""
    places = np.flatnonzero(walk.outcomes == NAME)
    if not len(places):
        return True
    states = np.unique(walk.states[places], return_inverse=True)[1]
    names = np.unique(ids[places], return_inverse=True)[1]
    table = np.zeros((states.max() + 1, names.max() + 1))
    np.add.at(table, (states, names), 1)
    if any_in_excess(table, np.outer(table.sum(1), table.sum(0)) / len(places)):  # a name keeps to one state
        return False
    repeats = np.ones(len(ids), bool)
    repeats[np.unique(walk.lines * (ids.max() + 1) + ids, return_index=True)[1]] = False
    is_recalled = np.bincount(states, repeats[places]) > _RECALLED * table.sum(1)
    return not is_recalled.any() and are_interchangeable(ids, walk.lines, places)
