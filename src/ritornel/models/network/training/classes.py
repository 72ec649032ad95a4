"""Classes for the factorised softmax. Symbols that keep the same company share one, which makes it easy to predict."""

import math

import numpy as np
import scipy  # which loads `sparse` only when it is used

from ritornel import clock
from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END
from ritornel.models.network.training import exchange

_ALONE = 2  # the end and the unknown row have a class each, so that either can be switched off
_CHUNK = 1 << 21


def bigram_counts(corpus: Corpus) -> "scipy.sparse.csr_array":
    size = len(corpus.vocabulary) + 1
    counts = scipy.sparse.csr_array((size, size), dtype=np.int64)
    for start in range(0, len(corpus.ids), _CHUNK):
        rows = np.minimum(corpus.ids[start : start + _CHUNK + 1], size - 1)
        counts += scipy.sparse.csr_array((np.ones(len(rows) - 1, np.int64), (rows[:-1], rows[1:])), (size, size))
    return counts


def find_classes(corpus: Corpus, count: int, sweeps: int, deadline: float = math.inf) -> np.ndarray:
    """A class for each of the V + 1 rows: bins of equal summed square-root frequency, then `sweeps` of exchanges."""
    counts = corpus.counts()
    order = np.argsort(-counts[1:-1], kind="stable") + 1
    mass = np.sqrt(counts[order] + 1.0)
    bins = ((np.cumsum(mass) - mass) / mass.sum() * count).astype(np.int64)
    classes = np.empty(len(counts), np.int64)
    classes[[END, -1]] = range(_ALONE)
    classes[order] = _ALONE + np.unique(bins, return_inverse=True)[1]
    if sweeps:
        after = bigram_counts(corpus)
        matrices = after, after.T.tocsr()
        neighbours = [
            part.astype(np.int64) for matrix in matrices for part in (matrix.indptr, matrix.indices, matrix.data)
        ]
        pairs, bigrams = np.zeros((classes.max() + 1,) * 2, np.int64), after.tocoo()
        np.add.at(pairs, (classes[bigrams.row], classes[bigrams.col]), bigrams.data)
        small = np.arange(1 << 16)
        table = small * np.log(small.clip(1))
        # A class chosen on one or two occurrences would fit those and no others.
        movable, room = order[counts[order] >= 3], 3 * len(order) // count + 1
        for _ in range(sweeps):
            if clock.now() < deadline:
                exchange.sweep(classes, movable, _ALONE, room, tuple(neighbours), pairs, table)
    return classes
