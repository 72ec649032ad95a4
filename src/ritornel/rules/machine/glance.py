"""A glance that tells natural text from data that may have a rule, before any kernel is loaded."""

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.fitting.job import Job

_SYNTAX = 24  # about as many symbols as a machine can tell apart
_FEWEST_LABELS = 16  # any rule would fit fewer
_SYMBOLS = 30_000  # that are looked at


def ranked(corpus: Corpus) -> np.ndarray:
    """The known symbols, by the number of sequences that hold them. Syntax comes first, and names last."""
    holders = corpus.holders()
    order = 1 + np.lexsort((-corpus.counts()[1:-1], -holders[1:-1]))
    return order[holders[order] > 0]


def promising(job: Job) -> bool:
    """A machine treats all the rarer symbols alike. That is hopeless if each keeps its own company, as words do."""
    if job.structure.melodic or job.training.features or len(job.training.labels or ()) in range(1, _FEWEST_LABELS):
        return False
    ids = job.training.ids[:_SYMBOLS].astype(np.int64)
    offsets = np.union1d(job.training.offsets.clip(max=len(ids)), np.flatnonzero(ids == 0) + 1)
    lines = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    syntax = ranked(Corpus(job.vocabulary, ids, offsets))[:_SYNTAX]
    return _balanced(np.stack([np.bincount(lines, ids == own) for own in syntax])) or _alike(ids, lines, syntax)


def _balanced(counts: np.ndarray) -> bool:
    """Whether most lines hold two symbols equally often, as they do brackets. `counts` are [symbols, lines]."""
    several = (counts[:, None] == counts) & (counts > 1)
    return bool(np.triu(several.mean(-1), 1).max() > 0.4)


def _alike(ids: np.ndarray, lines: np.ndarray, syntax: np.ndarray) -> bool:
    """Whether pairs of neighbours recur from line to line no more often than with the names dealt out anew."""
    width, places = ids.max() + 1, np.flatnonzero(~np.isin(ids, [0, *syntax]))
    uses, index, times = np.unique(lines[places] * width + ids[places], return_inverse=True, return_counts=True)
    if np.count_nonzero(times % 2) <= 0.25 * len(times):  # they come in pairs, as if opened and closed
        return True
    pairs, rng, recurrences = np.union1d(places, places - 1).clip(0, len(ids) - 2), np.random.default_rng(0), []
    for names in [uses % width, *(rng.permutation(uses % width) for _ in range(6))]:
        dealt = ids.copy()
        dealt[places] = names[index]
        once = np.unique((dealt[pairs] * width + dealt[pairs + 1]) * len(ids) + lines[pairs]) // len(ids)
        counts = np.unique(once, return_counts=True)[1]
        recurrences.append(len(once) - len(counts))
    return bool(recurrences[0] <= 1.02 * np.mean(recurrences[1:]) + 4 * np.std(recurrences[1:]) + 2)
