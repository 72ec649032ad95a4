"""Which stretches of a corpus each batch holds. A seed and an epoch's number decide it, so a run can resume."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ritornel.core.batches import Batch, group_by_length
from ritornel.core.corpus import Corpus
from ritornel.fitting.rehearsal import joined
from ritornel.models.network.attributes import disguise
from ritornel.models.network.novelty import Hiding

_SHORTEST_SLICE, _LONGEST_SLICE = 256, 8192
_FEWEST_REHEARSED = 16  # rows in a batch; fewer would pull the weights about by chance


class Rehearsal(NamedTuple):
    """Samples from the model of --init."""

    training: Corpus
    validation: Corpus
    ratio: float  # their weight, against the new data's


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

    def __init__(
        self,
        corpus: Corpus,
        rows: int,
        labels: Sequence[str] = (),
        shortest: int = _SHORTEST_SLICE,
        rehearsal: Rehearsal | None = None,
    ) -> None:
        def spans_of(part: Corpus) -> np.ndarray:
            return slices(part, max(1, rows), len(part.ids) if labels else shortest)

        self.corpus, self.spans = corpus, spans_of(corpus)
        self.own = len(self.spans)  # any later spans are rehearsed
        self._rehearsed_per_row = 0.0
        if rehearsal:
            rehearsed = spans_of(rehearsal.training) + len(corpus.ids)
            self.corpus = joined(corpus, rehearsal.training)
            self.spans = np.vstack([self.spans, rehearsed])
            # Samples that came round more often than the data does would be learned by heart.
            self._rehearsed_per_row = rehearsal.ratio * min(1, len(rehearsed) / self.own)
        self._labels = self.corpus.label_numbers(labels) if labels else None
        self.lengths = self.spans[:, 1] - self.spans[:, 0]
        self._begins = np.isin(self.spans[:, 0], self.corpus.offsets)

    def symbols(self, count: int) -> int:
        """About how many an epoch of `count` groups has; exactly, if nothing is rehearsed."""
        symbols = int(self.lengths[: self.own].sum())
        if self._rehearsed_per_row:
            count = min(count, self.own)
            symbols += round(count * self._rehearsed_rows(self.own / count) * self.lengths[self.own :].mean())
        return symbols

    def _rehearsed_rows(self, own_rows: float) -> int:
        return max(_FEWEST_REHEARSED, round(self._rehearsed_per_row * own_rows))

    def groups(self, count: int, rng: np.random.Generator) -> list[np.ndarray]:
        """Each is a fair sample of the corpus: spans of like length and label, or first symbol, are dealt out evenly.

        A batch of like spans would waste less on padding. But its gradient is large, since all its rows agree, and
        clipping would scale it down: short sequences would get half the probability that is theirs.
        """
        count = min(count, self.own)
        kinds = self.corpus.ids[self.spans[:, 0]] if self._labels is None else self._labels
        order = np.lexsort((rng.random(self.own), kinds[: self.own], -self.lengths[: self.own]))
        hands = rng.permuted(np.tile(np.arange(count), (-(-self.own // count), 1)), axis=1).ravel()[: self.own]
        groups = np.split(order[np.argsort(hands, kind="stable")], np.cumsum(np.bincount(hands))[:-1])
        return [self._with_rehearsed(group, rng) for group in groups] if self._rehearsed_per_row else groups

    def _with_rehearsed(self, group: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        both = np.append(group, rng.integers(self.own, len(self.spans), self._rehearsed_rows(len(group))))
        return both[np.argsort(-self.lengths[both], kind="stable")]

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
        rehearsed = group >= self.own
        if rehearsed.any():
            batch.weights[rehearsed] *= self._rehearsed_per_row * np.count_nonzero(~rehearsed) / rehearsed.sum()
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
