"""Which stretches of a corpus each batch holds. A seed and an epoch's number decide it, so a run can resume."""

import numpy as np

from ritornel.data.batches import Batch, group_by_length
from ritornel.data.corpus import Corpus
from ritornel.training.novelty import hide, rare_chances
from ritornel.training.settings import LoopSettings

_SHORTEST_SLICE, _LONGEST_SLICE = 256, 8192


def slices(corpus: Corpus, rows: int, shortest: int = _SHORTEST_SLICE) -> np.ndarray:
    """Spans [n, 2] of the sequences, with those too long to fill `rows` rows side by side cut into slices."""
    total = len(corpus.ids)
    longest = max(shortest, -(-total // (rows * -(-total // (rows * _LONGEST_SLICE)))))
    lengths = corpus.lengths
    pieces = np.where(lengths > 2 * longest, -(-lengths // longest), 1)
    owner = np.repeat(np.arange(len(corpus)), pieces)
    piece = np.arange(len(owner)) - np.repeat(np.cumsum(pieces) - pieces, pieces)
    edges = (piece[:, None] + [0, 1]) * lengths[owner, None] // pieces[owner, None]
    return corpus.offsets[owner, None] + edges


class Plan:
    def __init__(self, corpus: Corpus, settings: LoopSettings, seed: int) -> None:
        self.corpus, self.settings, self.seed = corpus, settings, seed
        self.spans = slices(corpus, max(1, settings.batch // settings.bptt))
        self._begins = np.isin(self.spans[:, 0], corpus.offsets)
        self._chances = rare_chances(corpus.counts())

    def groups(self, epoch: int) -> list[np.ndarray]:
        rng = np.random.default_rng([self.seed, 1, epoch])
        return group_by_length(self.spans[:, 1] - self.spans[:, 0], self.settings.batch, self.settings.bptt, rng)

    def batch(self, group: np.ndarray, rng: np.random.Generator) -> Batch:
        batch = hide(self.corpus, self.spans[group], self._chances, self.settings.novelty, rng)
        batch.weights[~self._begins[group], 0] = 0  # a slice looks like the start of a sequence, but is not
        return batch


def validation_batches(corpus: Corpus, chances: np.ndarray, share: float) -> list[Batch]:
    """The same batches at every check. Long streams are sliced, which costs them a little context."""
    spans, rng = slices(corpus, 16, shortest=2048), np.random.default_rng(0)
    groups = group_by_length(spans[:, 1] - spans[:, 0], 2048, 128)
    return [hide(corpus, spans[group], chances, share, rng) for group in groups]
