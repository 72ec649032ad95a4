"""What a machine meets in a corpus: how often each outcome follows each context, and which of them to allow.

A cell is a context times OUTCOMES, plus an outcome.
"""

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.events import NOTHING
from ritornel.data.vocabulary import END
from ritornel.rules.machine.annealing import ACTIONS, NAME, STRAY_RATIO, STRAY_SHARE
from ritornel.rules.machine.transitions import CONTEXTS, COPY, OUTCOMES, START, Transitions

# An outcome is damage if it is in less than this share of the sequences that reach its context, ...
_RARE = 0.135
# ... and, by two standard errors, in less than this share.
_SURELY_UNDER = 0.2
# Where a context has a choice anyway, a rare outcome is likelier right, and must be under this share of its steps.
_RARE_CHOICE = 0.015
_SURPRISING_GAP = 4  # an outcome that was expected this often, and never came, is forbidden
_MOST_DAMAGED = 0.25  # of the sequences; if there are more, they are variety and not damage


def since_break(breaks: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Along the last axis, where there has been one of `breaks` and none of `starts` with it or after it."""
    places = np.arange(breaks.shape[-1])
    latest_break = np.maximum.accumulate(np.where(breaks, places, -1), axis=-1)
    latest_start = np.maximum.accumulate(np.where(starts, places, -1), axis=-1)
    return latest_break > latest_start


def tally(*columns: np.ndarray) -> np.ndarray:
    """The distinct rows, each followed by its count. No value is below NOTHING."""
    table = np.stack(columns) - NOTHING
    shape = tuple(table.max(1, initial=0) + 1)
    keys, counts = np.unique(np.ravel_multi_index(tuple(table), shape), return_counts=True)
    return np.column_stack([np.transpose(np.unravel_index(keys, shape)) + NOTHING, counts])


class Observations:
    """Its arrays lie beside the corpus's ids."""

    def __init__(self, transitions: Transitions, corpus: Corpus) -> None:
        self._transitions = transitions
        self._corpus = corpus
        steps = _steps(transitions, corpus)
        contexts, copied = transitions.contexts(steps)
        self.states = steps[:, 0]  # in which each symbol came
        self.fired = steps[:, 3]  # the rule that it fired
        self.cells = contexts * OUTCOMES + transitions.outcomes(corpus.ids, copied)
        self.owners = np.repeat(np.arange(len(corpus)), corpus.lengths)  # its sequence

    def allowed(self, valid: np.ndarray | None = None) -> np.ndarray:
        """The cells that a law should allow. With labels, `valid` marks the sequences that keep it."""
        allowed = self._usual() if valid is None else self._of_valid(valid)
        reached = self.cells[~self.after_break(allowed)]  # not what only a broken sequence comes to
        allowed = np.intersect1d(allowed, _with_copies(reached))
        return allowed if valid is not None else np.union1d(allowed, _unsurprising_gaps(allowed, reached))

    def after_break(self, allowed: np.ndarray) -> np.ndarray:
        """Whether an earlier symbol of the line was not allowed."""
        stray = ~np.isin(self.cells, allowed)
        line_starts = (np.diff(self.owners, prepend=-1) > 0) | (np.roll(self._corpus.ids, 1) == END)
        return since_break(np.roll(stray, 1), line_starts)

    def rejected(self, allowed: np.ndarray) -> np.ndarray:
        """For each sequence, whether it has a cell that is not allowed."""
        return np.bincount(self.owners[~np.isin(self.cells, allowed)], minlength=len(self._corpus)) > 0

    def uses(self, allowed: np.ndarray) -> np.ndarray:
        """Rows of (state, rule, class, count), for the steps that kept the law."""
        corpus = self._corpus
        kept = np.isin(self.cells, allowed) & ~self.after_break(allowed)
        lasts = corpus.offsets[1:][corpus.lengths > 0] - 1
        kept[lasts[corpus.ids[lasts] == END]] = False  # the last end leads nowhere
        return tally(self.states[kept], self.fired[kept], self._transitions.classes_of(corpus.ids[kept]))

    def _of_valid(self, valid: np.ndarray) -> np.ndarray:
        """Wrong labels put a few of anything among the valid, but then there are far more among the invalid."""
        cells = self.cells
        size = cells.max() + 1
        in_valid = np.bincount(cells[valid[self.owners]], minlength=size)
        in_invalid = np.bincount(cells[~valid[self.owners]], minlength=size)
        contexts = np.arange(size) // OUTCOMES
        in_context = np.bincount(contexts, in_valid)[contexts]
        allowed = in_valid > np.minimum(STRAY_SHARE * in_context, STRAY_RATIO * in_invalid)
        # That also forbids a rare case that is right. But its invalid sequences have other faults too, and its valid
        # ones have none. So a cell is allowed after all if that puts more sequences right than wrong.
        holders, faults = np.divmod(np.unique((self.owners * size + cells)[~allowed[cells]]), size)
        while True:
            forbidden = ~allowed[faults]
            only_fault = forbidden & (np.bincount(holders, forbidden)[holders] == 1)
            gains = np.bincount(faults[only_fault], np.where(valid[holders[only_fault]], 1, -1), size)
            if gains.max() <= 0:
                return np.flatnonzero(allowed)
            allowed[gains.argmax()] = True

    def _usual(self) -> np.ndarray:
        """All but the outcomes that few of the sequences in their context have."""
        seen, index = np.unique(self.cells, return_inverse=True)
        contexts, outcomes = np.divmod(seen, OUTCOMES)
        holders = self._holders(index)
        visitors = self._holders(self.cells // OUTCOMES)[contexts]
        stray = (holders < _RARE * visitors) & (holders + 2 * np.sqrt(holders) + 1 < _SURELY_UNDER * visitors)

        times = np.bincount(index)
        shares = times / np.bincount(contexts, times)[contexts]
        without_choice = np.isin(contexts, contexts[shares > 1 - _SURELY_UNDER])
        stray &= without_choice | (shares < _RARE_CHOICE)
        stray &= ~self._keywords(stray[index])[outcomes]

        while stray.any() and len(np.unique(self.owners[stray[index]])) > _MOST_DAMAGED * len(self._corpus):
            stray &= holders < holders[stray].max()
        return _with_copies(seen[~stray])

    def _holders(self, keys: np.ndarray) -> np.ndarray:
        """How many sequences have each key."""
        sequences = len(self._corpus)
        return np.bincount(np.unique(keys * sequences + self.owners) // sequences)

    def _keywords(self, stray: np.ndarray) -> np.ndarray:
        """Damage puts common symbols in the wrong place. One that is always rare and works a memory is a keyword."""
        acting_rules = np.flatnonzero(self._transitions.rules[:, ACTIONS:].any(axis=1))
        outcomes = self.cells % OUTCOMES
        rare_and_acting = np.bincount(outcomes, stray & np.isin(self.fired, acting_rules), OUTCOMES)
        keywords = rare_and_acting > np.maximum(np.bincount(outcomes, minlength=OUTCOMES) / 2, 2)
        keywords[[END, NAME, COPY]] = False
        return keywords


def _steps(transitions: Transitions, corpus: Corpus) -> np.ndarray:
    """[symbols, 4]: the state and both tops before each symbol, and the rule that it fired."""
    known: dict[bytes, np.ndarray] = {}
    walks = []
    for index in range(len(corpus)):
        key = corpus[index].tobytes()
        if key not in known:
            steps, _ = transitions.follow(corpus[index], START)
            known[key] = np.column_stack([steps[:-1, :3], steps[1:, 3]]).astype(np.int32)
        walks.append(known[key])
    return np.concatenate(walks)


def _unsurprising_gaps(allowed: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Cells that never occurred, but only for want of data: most other contexts of their state allow the outcome."""
    contexts, visits = np.unique(cells // OUTCOMES, return_counts=True)
    table = contexts[:, None] * OUTCOMES + np.arange(OUTCOMES)
    counts = np.bincount(cells, minlength=table.max() + 1)[table]
    is_allowed = np.isin(table, allowed)
    states = np.unravel_index(contexts, CONTEXTS)[0]
    same_state = (states[:, None] == states).astype(int)
    allowing = same_state @ is_allowed  # how many contexts of each one's state allow each outcome
    rates = (same_state @ (counts * is_allowed)) / (same_state @ (visits[:, None] * is_allowed)).clip(min=1)
    is_usual = (allowing >= 2) & (2 * allowing > same_state.sum(1, keepdims=True))
    is_usual[:, [END, COPY]] = False  # these depend on the memories by their nature
    return table[is_usual & (counts == 0) & (visits[:, None] * rates < _SURPRISING_GAP)]


def _with_copies(cells: np.ndarray) -> np.ndarray:
    """Where any name may come, so may the one on top."""
    return np.union1d(cells, cells[cells % OUTCOMES == NAME] - NAME + COPY)
