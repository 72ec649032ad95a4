"""A moment's look, before any kernel is loaded, at whether annealing could find anything.

A machine treats all the rarer symbols alike, as names. That is hopeless if each keeps its own company, as words do.
"""

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END

_SYNTAX = 24  # about as many symbols as a machine can tell apart
_SYMBOLS = 30_000  # that are looked at
_BALANCED_LINES = 0.4  # the share of the lines in which two symbols must occur equally often, and more than once
_UNPAIRED_NAMES = 0.25  # at most this share of the names in a line may occur an odd number of times
_ONCE, _SIDE_BY_SIDE, _REPEATED = 0.35, 0.2, 0.1  # the shares that `_are_words` asks for
_SHUFFLES = 6
# Neighbours may recur this much more often than in the shuffles: a factor, standard deviations, and a count.
_FACTOR, _DEVIATIONS, _SLACK = 1.02, 4, 2


def ranked(corpus: Corpus) -> np.ndarray:
    """The known symbols, by the number of sequences that hold them. Syntax comes first, and names last."""
    holders = corpus.holders()
    order = 1 + np.lexsort((-corpus.counts()[1:-1], -holders[1:-1]))
    return order[holders[order] > 0]


def may_have_a_machine(corpus: Corpus) -> bool:
    ids = corpus.ids[:_SYMBOLS].astype(np.int64)
    offsets = np.union1d(corpus.offsets.clip(max=len(ids)), np.flatnonzero(ids == END) + 1)
    lines = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    syntax = ranked(Corpus(corpus.vocabulary, ids, offsets))[:_SYNTAX]
    return _has_balanced_pair(ids, lines, syntax) or _rest_are_names(ids, lines, syntax)


def _has_balanced_pair(ids: np.ndarray, lines: np.ndarray, syntax: np.ndarray) -> bool:
    """Whether many lines hold two symbols equally often, which only a counter or a stack explains."""
    if not len(syntax):
        return False
    counts = np.stack([np.bincount(lines, ids == symbol) for symbol in syntax])
    balanced = (counts[:, None] == counts) & (counts > 1)
    return bool(np.triu(balanced.mean(-1), 1).max() > _BALANCED_LINES)


def _are_words(ids: np.ndarray, places: np.ndarray, times_in_a_line: np.ndarray) -> bool:
    """Many come only once, they stand side by side, and a line seldom repeats one. That shows in a page of prose."""
    counts = np.unique(ids[places], return_counts=True)[1]
    side_by_side = np.count_nonzero(np.diff(places) == 1) / len(places)
    return bool(
        np.mean(counts == 1) > _ONCE and side_by_side > _SIDE_BY_SIDE and np.mean(times_in_a_line > 1) < _REPEATED
    )


def _rest_are_names(ids: np.ndarray, lines: np.ndarray, syntax: np.ndarray) -> bool:
    """Whether the other symbols come in pairs, as if opened and closed, or might as well be dealt out anew."""
    width = ids.max() + 1
    places = np.flatnonzero(~np.isin(ids, [END, *syntax]))
    # A use is one name in one line.
    _, times = np.unique(lines[places] * width + ids[places], return_counts=True)
    if np.count_nonzero(times % 2) <= _UNPAIRED_NAMES * len(times):
        return True
    return not _are_words(ids, places, times) and are_interchangeable(ids, lines, places)


def are_interchangeable(ids: np.ndarray, lines: np.ndarray, places: np.ndarray) -> bool:
    """Whether the symbols at `places` keep no company of their own, so that each line might have been dealt others."""
    width = ids.max() + 1
    uses, use_at = np.unique(lines[places] * width + ids[places], return_inverse=True)
    pairs = np.union1d(places, places - 1).clip(0, len(ids) - 2)
    once_a_line = len(np.unique((ids[pairs] * width + ids[pairs + 1]) * len(ids) + lines[pairs]))

    def recurrences(names: np.ndarray) -> int:
        """How often a pair of neighbours stands again in another line, if the uses have these names."""
        dealt = ids.copy()
        dealt[places] = names[use_at]
        return once_a_line - len(np.unique(dealt[pairs] * width + dealt[pairs + 1]))

    rng = np.random.default_rng(0)
    shuffled = [recurrences(rng.permutation(uses % width)) for _ in range(_SHUFFLES)]
    return bool(recurrences(uses % width) <= _FACTOR * np.mean(shuffled) + _DEVIATIONS * np.std(shuffled) + _SLACK)
