"""Training for symbols that were never seen, by relabelling known ones as novel."""

from typing import NamedTuple

import numpy as np

from ritornel.core.batches import Batch, gather, renumber
from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END

_EVERYWHERE = 0.99  # a symbol in this share of the sequences is taken for syntax


def rare_chances(counts: np.ndarray) -> np.ndarray:
    """Each row's chance to be hidden in a sequence. Together they come near the Good-Turing rate of novelty."""
    return 1 / (1 + counts.astype(float) ** 2)


def names(corpus: Corpus) -> np.ndarray:
    """Which of the V + 1 rows are not syntax."""
    size, owners = len(corpus.vocabulary) + 1, np.repeat(np.arange(len(corpus)), corpus.lengths)
    holders = np.bincount(np.unique(owners * size + np.minimum(corpus.ids, size - 1)) % size, minlength=size)
    return holders < _EVERYWHERE * np.count_nonzero(corpus.lengths > 1)


class Hiding(NamedTuple):
    """Each symbol is hidden with its own chance, all its occurrences in a row alike.

    Besides, a `share` of the rows hide symbols of any frequency, half of them all. Such rows teach what follows a
    novel symbol, but would make the first one look far likelier than it is. So, until one comes, they weigh as though
    the corpus had just one of them. That goes for those in which none comes too, or short rows would gain weight.
    """

    chances: np.ndarray  # [V + 1]
    share: float = 0.0
    among: np.ndarray | None = None  # [V + 1], the only symbols that those rows may hide

    def batch(self, corpus: Corpus, spans: np.ndarray, rng: np.random.Generator) -> Batch:
        vocabulary = corpus.vocabulary
        if vocabulary.closed:
            return gather(corpus, spans)
        lengths = spans[:, 1] - spans[:, 0]
        ids = np.concatenate([corpus.ids[start:stop] for start, stop in spans])
        owners, rows = np.repeat(np.arange(len(spans)), lengths), np.minimum(ids, len(vocabulary))
        rates = (rng.random(len(spans)) < self.share) * rng.uniform(0, 2, len(spans))
        forced = rates[owners] * (1 if self.among is None else self.among[rows])
        pairs, inverse = np.unique((owners << 32) + ids, return_inverse=True)
        hidden = (rng.random(len(pairs))[inverse] < np.maximum(forced, self.chances[rows])) & (ids != END)
        places = map(slice, (np.cumsum(lengths) - lengths).tolist(), np.cumsum(lengths).tolist())
        batch = gather(corpus, spans, [renumber(ids[place], vocabulary, hidden[place]) for place in places])
        batch.weights[(rates > 0)[:, None] & (batch.novel_count == 0)] /= max(1, self.share * len(corpus))
        return batch
