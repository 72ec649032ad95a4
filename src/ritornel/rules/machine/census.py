"""What a machine meets in a corpus: how often each outcome follows each context, and which of them its rule allows."""

from dataclasses import dataclass

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.events import NOTHING
from ritornel.data.vocabulary import END
from ritornel.rules.machine.annealing import ACTIONS, NAME, STRAY_RATIO, STRAY_SHARE
from ritornel.rules.machine.wiring import COPY, Place, Wiring

OUTCOMES = COPY + 1
_RARE, _SURELY_UNDER = 0.135, 0.2  # shares of the sequences that reach a context
_RARE_CHOICE = 0.015  # the share of a context's symbols, where it has a choice anyway
_MOST_UNCOVERED = 0.25  # of the sequences; if there are more, they are variety and not damage


def since_break(breaks: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Along the last axis, where there has been one of `breaks` and none of `starts` with it or after it."""
    places = np.arange(breaks.shape[-1])
    latest_break, latest_start = (np.maximum.accumulate(np.where(m, places, -1), axis=-1) for m in (breaks, starts))
    return latest_break > latest_start


@dataclass(frozen=True)
class Census:
    """Most arrays are beside the corpus's ids."""

    steps: np.ndarray  # [symbols, 2]: the state in which it came, and the rule that it fired
    cells: np.ndarray  # its context times OUTCOMES, plus its outcome
    owners: np.ndarray  # its sequence
    breaks: np.ndarray  # whether it is the first of its line that the rule does not allow
    broken: np.ndarray  # whether an earlier one was
    allowed: np.ndarray  # the cells that the rule allows
    uncovered: np.ndarray  # for each sequence, whether it breaks the rule

    @classmethod
    def of(cls, wiring: Wiring, corpus: Corpus, positive: np.ndarray | None = None) -> "Census":
        """`positive` marks the sequences that keep to the rule, if there are labels."""
        walks: dict[bytes, np.ndarray] = {}
        for sequence in map(corpus.__getitem__, range(len(corpus))):
            if sequence.tobytes() not in walks:
                steps = wiring.follow(sequence, Place())[0]
                walks[sequence.tobytes()] = np.column_stack([steps[:-1, :3], steps[1:, 3]]).astype(np.int32)
        steps = np.concatenate([walks[corpus[index].tobytes()] for index in range(len(corpus))])
        contexts, copied = wiring.contexts(steps)
        owners = np.repeat(np.arange(len(corpus)), corpus.lengths)
        cells = contexts * OUTCOMES + wiring.outcomes(corpus.ids, copied)
        if positive is None:
            acts = (steps[:, 3] != NOTHING) & np.append(wiring.rules[:, ACTIONS:].any(axis=1), False)[steps[:, 3]]
            allowed = _usual(cells, owners, acts)
        else:
            allowed = _labelled(cells, owners, positive)
        stray, firsts = ~np.isin(cells, allowed), np.diff(owners, prepend=-1) > 0
        broken = since_break(np.roll(stray, 1), firsts | (np.roll(corpus.ids, 1) == END))
        allowed = np.intersect1d(allowed, _with_copies(cells[~broken]))  # not what only a broken sequence comes to
        uncovered = np.bincount(owners[stray], minlength=len(corpus)) > 0
        return cls(steps[:, [0, 3]], cells, owners, stray & ~broken, broken, allowed, uncovered)


def _labelled(cells: np.ndarray, owners: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """Wrong labels put a few of anything among the positives, but then there are far more among the negatives."""
    size = cells.max() + 1
    own, against = (np.bincount(cells[side[owners]], minlength=size) for side in (positive, ~positive))
    contexts = np.arange(size) // OUTCOMES
    allowed = own > np.minimum(STRAY_SHARE * np.bincount(contexts, own)[contexts], STRAY_RATIO * against)
    # So is a rare case that is right. But its negatives have other faults too, and its positives have none.
    holders, held = np.divmod(np.unique((owners * size + cells)[~allowed[cells]]), size)
    while True:
        alone = ~allowed[held] & (np.bincount(holders, ~allowed[held])[holders] == 1)
        gains = np.bincount(held[alone], np.where(positive[holders[alone]], 1, -1), size)
        if gains.max() <= 0:
            return np.flatnonzero(allowed)
        allowed[gains.argmax()] = True


def _usual(cells: np.ndarray, owners: np.ndarray, acts: np.ndarray) -> np.ndarray:
    """All but the outcomes that few of the sequences in their context have. `acts` marks the use of a memory."""
    seen, index = np.unique(cells, return_inverse=True)
    contexts, outcomes = np.divmod(seen, OUTCOMES)

    def holders(keys: np.ndarray) -> np.ndarray:
        return np.bincount(np.unique(keys * (owners[-1] + 1) + owners) // (owners[-1] + 1))

    own, reach = holders(index), holders(cells // OUTCOMES)[contexts]
    stray = (own < _RARE * reach) & (own + 2 * np.sqrt(own) + 1 < _SURELY_UNDER * reach)
    times = np.bincount(index)
    shares = times / np.bincount(contexts, times)[contexts]
    stray &= (shares < _RARE_CHOICE) | np.isin(contexts, contexts[shares > 1 - _SURELY_UNDER])
    # Damage puts common symbols in the wrong place. One that is always rare and works a memory is a keyword.
    rare, every = (np.bincount(cells % OUTCOMES, weights, OUTCOMES) for weights in (stray[index] & acts, None))
    stray &= ~((rare > np.maximum(every / 2, 2))[outcomes] & (outcomes > NAME) & (outcomes != COPY))
    while stray.any() and len(np.unique(owners[stray[index]])) > _MOST_UNCOVERED * (owners[-1] + 1):
        stray &= own < own[stray].max()
    return _with_copies(seen[~stray])


def _with_copies(cells: np.ndarray) -> np.ndarray:
    """Where any name may come, so may the one on top."""
    return np.union1d(cells, cells[cells % OUTCOMES == NAME] - NAME + COPY)
