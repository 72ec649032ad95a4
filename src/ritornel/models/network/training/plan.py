"""Which stretches of a corpus each batch holds. A seed and an epoch's number decide it, so a run can resume."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ritornel.core.batches import Batch, group_by_length
from ritornel.core.corpus import Corpus
from ritornel.models.network.attributes import disguise
from ritornel.models.network.novelty import Hiding

_SHORTEST_SLICE, _LONGEST_SLICE = 256, 8192


def slices(corpus: Corpus, rows: int, shortest: int = _SHORTEST_SLICE) -> np.ndarray:
    """Spans [n, 2] of the sequences, with those too long to fill `rows` rows side by side cut into slices."""
    total = len(corpus.ids)
    longest = max(shortest, -(-total // (rows * -(-total // (rows * _LONGEST_SLICE)))))
    lengths = corpus.lengths
    pieces = np.where(lengths > 2 * longest, -(-lengths // longest), lengths > 0)
    owner = np.repeat(np.arange(len(corpus)), pieces)
    piece = np.arange(len(owner)) - np.repeat(np.cumsum(pieces) - pieces, pieces)
    edges = (piece[:, None] + [0, 1]) * lengths[owner, None] // pieces[owner, None]
    return corpus.offsets[owner, None] + edges


class Plan:
    """Batches have their longest rows first. With `labels`, a row's one target is its label, in place of its end."""

    def __init__(self, corpus: Corpus, rows: int, labels: Sequence[str] = (), shortest: int = _SHORTEST_SLICE) -> None:
        self.corpus, self._labels = corpus, corpus.label_numbers(labels) if labels else None
        self.spans = slices(corpus, max(1, rows), len(corpus.ids) if labels else shortest)
        self.lengths, self._begins = self.spans[:, 1] - self.spans[:, 0], np.isin(self.spans[:, 0], corpus.offsets)

    def groups(self, count: int, rng: np.random.Generator) -> list[np.ndarray]:
        """Each is a fair sample of the corpus: spans of like length and label, or first symbol, are dealt out evenly.

        A batch of like spans would waste less on padding. But its gradient is large, since all its rows agree, and
        clipping would scale it down: short sequences would get half the probability that is theirs.
        """
        count, kinds = min(count, len(self.spans)), self.corpus.ids[self.spans[:, 0]]
        order = np.lexsort((rng.random(len(kinds)), kinds if self._labels is None else self._labels, -self.lengths))
        hands = rng.permuted(np.tile(np.arange(count), (-(-len(order) // count), 1)), axis=1).ravel()[: len(order)]
        return np.split(order[np.argsort(hands, kind="stable")], np.cumsum(np.bincount(hands))[:-1])

    def batch(self, group: np.ndarray, hiding: Hiding, rng: np.random.Generator) -> Batch:
        batch = hiding.batch(self.corpus, self.spans[group], rng)
        if self._labels is not None:
            lasts = np.arange(len(group)), self.lengths[group] - 1
            batch.weights[:], batch.weights[lasts], batch.targets[lasts] = 0, 1, self._labels[group]
        return batch

    def training_batch(self, group: np.ndarray, hiding: Hiding, rng: np.random.Generator) -> Batch:
        batch = self.batch(group, hiding, rng)
        disguise(batch, rng)
        batch.weights[~self._begins[group], 0] = 0  # a slice looks like the start of a sequence, but is not
        return batch

    def validation_batches(self, hiding: Hiding) -> list[Batch]:
        """The same at every check."""
        rng = np.random.default_rng(0)
        return [self.batch(group, hiding, rng) for group in group_by_length(self.lengths, 2048, 128)]


def windows(batch: Batch, length: int) -> Iterator[Batch]:
    """Stretches of about equal length, at most `length`. A thin tail of a few long rows goes with the last."""
    alive = batch.mask.sum(0)
    thick = (4 * alive > alive[0]) | (8 * np.cumsum(alive[::-1])[::-1] > alive[:length].sum())
    body = int(np.count_nonzero(thick))
    count = -(-body // length)
    for start, stop in pairwise([*(body * index // count for index in range(count)), len(alive)]):
        yield batch.part(time=slice(start, stop))
