"""Samples of a corpus, as the annealer's kernels read them."""

import math
from collections import Counter

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.rules.machine.annealing import CONCENTRATION, NAME, Sample
from ritornel.rules.machine.screening import ranked
from ritornel.rules.machine.transitions import MOST_CLASSES, Transitions
from ritornel.rules.machine.tuning import TUNING


class Sampler:
    def __init__(
        self, corpus: Corpus, valid: np.ndarray | None, rng: np.random.Generator, start: Transitions | None = None
    ) -> None:
        """With labels, `valid` marks the sequences to accept. The syntax of `start` keeps its classes."""
        self.corpus = corpus
        self.valid = valid
        self._rng = rng
        self._frequencies = np.maximum(corpus.counts(), 0.5) / len(corpus.ids)

        # Any common symbol may become syntax, so each gets a class. A machine's header says which of them are names.
        self.classes = np.append(0, np.full(len(corpus.vocabulary), NAME))
        if start is not None:
            self.classes = start.classes_of(np.arange(len(self.classes)))
        free_classes = np.setdiff1d(np.arange(NAME + 1, MOST_CLASSES), self.classes)
        common = ranked(corpus)
        candidates = common[self.classes[common] == NAME][: len(free_classes)]
        self.new_classes = free_classes[: len(candidates)]
        self.classes[candidates] = self.new_classes

    def price(self, sample: Sample) -> float:
        """Of a rule's bit, in bits of `sample`."""
        if self.valid is None and len(self.corpus.ids) < TUNING.few_symbols:
            return max(TUNING.least_price, len(self.corpus.ids) / TUNING.few_symbols)
        is_filled = np.diff(sample.offsets) > 1
        strings = sample.weights[is_filled].clip(min=0).sum()
        return max(1.0, strings / TUNING.strings_a_bit)

    def draw(self, strings: int, symbols: int, shortness: float = 0) -> Sample:
        """At most about so many of each label, at random."""
        lengths = self.corpus.lengths
        keys = np.log(self._rng.random(len(lengths))) + shortness * np.log(np.maximum(lengths, TUNING.short_enough))
        valid = np.ones(len(lengths), bool) if self.valid is None else self.valid
        sequences = []
        signed_counts = []
        for sign, side in (1, valid), (-1, ~valid):
            indices = np.flatnonzero(side & (lengths > 0))
            drawn = self._distinct(indices[np.argsort(keys[indices])][:strings], symbols)
            sequences += [np.frombuffer(text, self.corpus.ids.dtype) for text in drawn]
            signed_counts += [sign * times for times in drawn.values()]

        ids = np.concatenate(sequences, dtype=np.int64)
        sizes = np.array(list(map(len, sequences)))
        weights = np.array(signed_counts)
        rows = ids.clip(max=len(self.classes) - 1)
        return Sample(
            ids=ids,
            classes=self.classes[rows],
            spelling=-np.log2(self._frequencies[rows]),
            offsets=np.append(0, sizes.cumsum()),
            weights=weights,
            masses=np.bincount(self.classes, self._frequencies),
            log_gammas=_log_gammas(sizes @ abs(weights)),
        )

    def _distinct(self, indices: np.ndarray, symbols: int) -> Counter[bytes]:
        """The first sequences, until the distinct ones have so many symbols."""
        drawn = Counter[bytes]()
        total = 0
        for index in indices:
            sequence = self.corpus[index]
            text = sequence[: TUNING.longest].tobytes()
            if text not in drawn:
                total += len(sequence)
            drawn[text] += 1
            if total > symbols and len(drawn) >= TUNING.fewest_strings:
                break
        return drawn


def _log_gammas(most: int) -> np.ndarray:
    """As `Sample` has them, for the counts up to `most`, by Γ(x + 1) = x Γ(x)."""
    counts = np.arange(most)
    factors = np.log2([counts.clip(min=1), counts + CONCENTRATION])
    at_zero = np.array([[0], [math.log2(math.gamma(CONCENTRATION))]])
    return np.hstack([at_zero, factors]).cumsum(axis=1)
