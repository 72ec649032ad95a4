"""Training for symbols that were never seen, by relabelling known ones as novel."""

import numpy as np

from ritornel.data.batches import Batch, gather, renumber
from ritornel.data.corpus import Corpus
from ritornel.data.vocabulary import END


def rare_chances(counts: np.ndarray) -> np.ndarray:
    """Each row's chance to be hidden in a sequence. Together they come near the Good-Turing rate of novelty."""
    return 1 / (1 + counts.astype(float) ** 2)


def _uniform(rows: np.ndarray, ids: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One number in [0, 1) for each distinct pair of a row and an id."""
    pairs, inverse = np.unique((rows << 32) + ids, return_inverse=True)
    return rng.random(len(pairs))[inverse]


def hide(corpus: Corpus, spans: np.ndarray, chances: np.ndarray, share: float, rng: np.random.Generator) -> Batch:
    """The batch of `spans`, with some symbols hidden, all their occurrences in a row alike.

    Each symbol is hidden with its own chance. Besides, a `share` of the rows hide symbols of any frequency, half
    of them all. Such rows teach what follows a novel symbol, but would make the first one look far likelier than
    it is. So, up to that symbol, they weigh as though the corpus had just one of them.
    """
    vocabulary = corpus.vocabulary
    if vocabulary.closed:
        return gather(corpus, spans)
    lengths = spans[:, 1] - spans[:, 0]
    ids = np.concatenate([corpus.ids[start:stop] for start, stop in spans])
    rows = np.repeat(np.arange(len(spans)), lengths)
    rates = (rng.random(len(spans)) < share) * rng.uniform(0, 2, len(spans))
    hidden = _uniform(rows, ids, rng) < np.maximum(rates[rows], chances[np.minimum(ids, len(vocabulary))])
    hidden &= ids != END
    places = (
        slice(stop - length, stop) for stop, length in zip(np.cumsum(lengths).tolist(), lengths.tolist(), strict=True)
    )
    batch = gather(corpus, spans, [renumber(ids[place], vocabulary, hidden[place]) for place in places])
    forced = (rates > 0) & (batch.targets >= len(vocabulary)).any(axis=1)
    batch.weights[forced[:, None] & (batch.novel_count == 0)] /= max(1, share * len(corpus))
    return batch
