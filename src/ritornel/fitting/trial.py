"""Choosing among models on held-out data that is also longer than the rest, and renamed, since that is the promise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from types import EllipsisType
from typing import Self

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.predictor import Storable
from ritornel.fitting.job import Job

_HELD, _MOST_HELD = 0.1, 2_000  # of the sequences, for being the longest and again at random
_ENOUGH = 60_000  # symbols
_LEAST_GAIN = 0.01  # a smaller share of the bits is not worth a model that is harder to read
_EVIDENT = 0.2  # a share of the bits that frequencies alone would cost


@dataclass(frozen=True)
class Trial:
    job: Job  # for the rest of the data
    held: Corpus
    names: Sequence[int] = ()  # the symbols that a rule should do without
    counted: np.ndarray | EllipsisType = ...  # which of the held-out surprisals

    @classmethod
    def of(cls, job: Job) -> Self:
        """The user's validation data, or a random tenth and the longest tenth, where memorised lengths fail."""
        corpus, part = job.training, replace(job.stage("trial"), report=dict(job.report), progress=False)
        if job.validation is not None:
            return cls(part, job.validation)
        if len(corpus) < 1 / _HELD and corpus.labels is None:
            training, held = job.split(_HELD)
            return cls(replace(part, training=training, validation=held), held)
        order, count = np.random.default_rng(job.seed).permutation(len(corpus)), math.ceil(_HELD * len(corpus))
        longest, count = order[np.argsort(-corpus.lengths[order], kind="stable")], min(count, _MOST_HELD)
        as_long = np.count_nonzero(corpus.lengths >= corpus.lengths[longest[count - 1]])
        long = longest[: 0 if job.structure.melodic else as_long if as_long <= 2 * count else count]
        stay = {label: index for index in longest for label in (corpus.labels or ())[index : index + 1]}  # each class
        chosen = np.setdiff1d(np.union1d(order[:count], long), list(stay.values()))
        training = corpus.select(np.setdiff1d(order, chosen))
        held = corpus.select(chosen) if len(chosen) else training
        return cls(replace(part, training=training, validation=held), held)

    def smaller(self) -> Self:
        """With no more unlabelled data than it takes to tell models apart."""
        training, held = (
            own
            if own.labels or len(own.ids) <= most
            else own.hold_out(most / len(own.ids), np.random.default_rng(0))[1]
            for own, most in ((self.job.training, _ENOUGH), (self.held, _ENOUGH // 2))
        )
        return replace(self, job=replace(self.job, training=training, validation=held), held=held)

    def renaming(self) -> Self:
        """For want of a rule that knows the names: all symbols but those that nearly every sequence holds."""
        corpus = self.job.training
        names = 1 + np.flatnonzero(corpus.holders()[1:-1] < 0.99 * len(corpus))
        # A small alphabet is the language itself, and a rule need not survive its renaming.
        return self if len(names) < 5 or self.job.structure.melodic else replace(self, names=names.tolist())

    def judge(self, predictor: Storable) -> "Entry":
        vocabulary, ids = self.held.vocabulary, self.held.ids
        bits = predictor.surprisals(self.held)[self.counted]
        evident = bool(bits.mean() < (1 - _EVIDENT) * self._plain_bits())
        if vocabulary.closed or not len(self.names):
            return Entry(predictor, bits, evident)
        renamed = replace(self.held, ids=np.where(np.isin(ids, self.names), ids + ids.max() + len(vocabulary), ids))
        # As in training, rules for novel symbols count for more where the data is small.
        weight = float(np.clip(2_000 / len(self.job.training.ids), 0.01, 0.3))
        return Entry(predictor, bits, evident, predictor.surprisals(renamed)[self.counted], weight)

    def _plain_bits(self) -> float:
        """The mean of a model that knows only how often each symbol occurs, or each label."""
        training, held, size = self.job.training, self.held, len(self.job.vocabulary)
        if labels := self.job.labels():
            counts, outcomes = np.bincount(training.label_numbers(labels)), held.label_numbers(labels)
        else:
            counts, outcomes = training.counts(), held.ids.clip(max=size)
        return float(-np.log2((counts[outcomes] + 0.5) / (counts + 0.5).sum()).mean())


@dataclass(frozen=True, eq=False)
class Entry:
    """A model with its surprisals on a trial's held-out data, as it is and renamed."""

    predictor: Storable
    bits: np.ndarray
    evident: bool  # it saves so much that it has surely found something
    renamed_bits: np.ndarray = field(default_factory=lambda: np.zeros(0))
    weight: float = 0.0

    @property
    def losses(self) -> np.ndarray:
        return self.bits + self.weight * self.renamed_bits if self.weight else self.bits

    @property
    def loss(self) -> float:
        return float(self.losses.mean())

    def beats(self, other: "Entry") -> bool:
        """By a margin that matters, and by more than two standard errors."""
        gains = other.losses - self.losses
        return bool(gains.mean() > max(_LEAST_GAIN * (other.loss + 0.1), 2 * gains.std() / math.sqrt(len(gains))))


def simplest(entries: Sequence[Entry]) -> int:
    """The index of the first that no other beats."""
    return next(index for index, entry in enumerate(entries) if not any(other.beats(entry) for other in entries))
