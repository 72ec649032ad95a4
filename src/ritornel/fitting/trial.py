"""Choosing among models on held-out data that is also longer than the rest, and renamed, since that is the promise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from ritornel.core.batches import corpus_batches
from ritornel.core.corpus import Corpus
from ritornel.core.predictor import Storable
from ritornel.data.vocabulary import END
from ritornel.fitting.job import Job

_HELD = 0.1  # of the sequences, for being the longest and again at random
_MOST_HELD = 2_000  # sequences, for each of the two
_FEWEST = 10  # lines, below which none can be spared
_ENOUGH = 60_000  # symbols, to tell models apart
_LEAST_GAIN = 0.01  # a smaller share of the bits is not worth a model that is harder to read
_NEGLIGIBLE = 0.1  # bits, added to a loss so that a share of next to nothing is no gain
_CERTAIN = 0.02  # an end that is less likely than this, or less unlikely, is no open question
_SYNTAX_SHARE = 0.99  # a symbol that so many of the sequences hold is no name
_FEWEST_NAMES = 5  # a smaller alphabet is the language itself, and a model need not survive its renaming
# As in training, novel symbols count for more where the data is small: this many symbols over its size, within bounds.
_RENAMED_SYMBOLS = 2_000
_RENAMED_WEIGHTS = (0.01, 0.3)


class Split(NamedTuple):
    """The parts of a job's data. Those that are held out may be empty."""

    training: Corpus
    random: Corpus  # or the user's validation data
    longest: Corpus  # where memorised lengths fail
    held: Corpus  # both

    @classmethod
    def of(cls, job: Job, with_longest: bool = True) -> Self:
        corpus = job.training
        nothing = corpus.select([])
        if job.validation is not None:
            return cls(corpus, job.validation, nothing, job.validation)
        if len(corpus) < _FEWEST and np.count_nonzero(corpus.ids == END) < _FEWEST:
            return cls(corpus, nothing, nothing, nothing)
        if len(corpus) < _FEWEST and corpus.labels is None:  # a few long streams
            training, held = job.split(_HELD)
            return cls(training, held, nothing, held)

        order = np.random.default_rng(job.seed).permutation(len(corpus))
        count = min(math.ceil(_HELD * len(corpus)), _MOST_HELD)
        by_length = order[np.argsort(-corpus.lengths[order], kind="stable")]
        # Sequences of one length go together, unless that would double the share.
        as_long = np.count_nonzero(corpus.lengths >= corpus.lengths[by_length[count - 1]])
        longest = by_length[: as_long if as_long <= 2 * count else count]
        if job.structure.melodic or not with_longest:
            longest = longest[:0]
        shortest_of_each_class = list({corpus.labels[i]: i for i in by_length}.values()) if corpus.labels else []
        random = np.setdiff1d(order[:count], shortest_of_each_class)
        longest = np.setdiff1d(longest, [*random, *shortest_of_each_class])
        both = np.union1d(random, longest)
        return cls(*map(corpus.select, (np.setdiff1d(order, both), random, longest, both)))


@dataclass(frozen=True)
class Trial:
    job: Job  # for the rest of the data
    held: Corpus
    names: Sequence[int] = ()  # the symbols that a model should do without

    @classmethod
    def of(cls, job: Job, with_longest: bool = True) -> Self:
        split = Split.of(job, with_longest)
        held = split.held if len(split.held) else split.training
        part = replace(job.stage("trial"), training=split.training, validation=held)
        return cls(replace(part, report=dict(job.report), progress=False, is_trial=True), held)

    def smaller(self) -> Self:
        """With no more unlabelled data than it takes to tell models apart."""
        training = _at_most(self.job.training, _ENOUGH)
        held = _at_most(self.held, _ENOUGH // 2)
        return replace(self, job=replace(self.job, training=training, validation=held), held=held)

    def renaming(self) -> Self:
        """The same, but that models are also judged with novel names in place of the known ones."""
        corpus = self.job.training
        names = 1 + np.flatnonzero(corpus.holders()[1:-1] < _SYNTAX_SHARE * len(corpus))
        if len(names) < _FEWEST_NAMES or self.job.structure.melodic:
            return self
        return replace(self, names=names.tolist())

    def judge(self, predictor: Storable) -> "Entry":
        vocabulary = self.held.vocabulary
        bits = predictor.surprisals(self.held)
        if vocabulary.closed or not len(self.names):
            return Entry(predictor, bits)
        ids = self.held.ids
        renamed = replace(self.held, ids=np.where(np.isin(ids, self.names), ids + ids.max() + len(vocabulary), ids))
        weight = float(np.clip(_RENAMED_SYMBOLS / len(self.job.training.ids), *_RENAMED_WEIGHTS))
        return Entry(predictor, bits, predictor.surprisals(renamed), weight)


def told_the_lengths(predictor: Storable, trial: Trial) -> "Entry":
    """As if it also knew how often training's sequences ended at each position, wherever it leaves that open."""
    training = _Endings.of(predictor, trial.job.training)
    held = _Endings.of(predictor, trial.held)
    size = max(training.positions.max(), held.positions.max()) + 1
    chances = np.bincount(training.positions, training.is_open, size)
    ends = np.bincount(training.positions, training.is_open & training.is_end, size)
    hazards = (ends[held.positions] + held.ending) / (chances[held.positions] + 1)  # its own is worth one count
    ratios = np.where(held.is_end, hazards / held.ending, (1 - hazards) / (1 - held.ending))
    return Entry(predictor, held.bits - np.log2(np.where(held.is_open, ratios, 1)))


class _Endings(NamedTuple):
    """For each symbol, in the order of `surprisals`."""

    positions: np.ndarray
    is_end: np.ndarray
    ending: np.ndarray  # the probability that the end would come instead
    bits: np.ndarray

    @property
    def is_open(self) -> np.ndarray:
        return (self.ending > _CERTAIN) & (self.ending < 1 - _CERTAIN)

    @classmethod
    def of(cls, predictor: Storable, corpus: Corpus) -> Self:
        columns = []
        for _, batch in corpus_batches(corpus):
            start = 0
            for part, prediction in predictor.run(batch):
                candidates = np.stack([part.targets, np.full_like(part.targets, END)], -1)
                own, ending = prediction.log_prob(candidates)[part.mask].astype(float).T
                positions = start + np.nonzero(part.mask)[1]
                ending = np.exp(ending).clip(_CERTAIN, 1 - _CERTAIN)
                columns.append((positions, part.targets[part.mask] == END, ending, -own / math.log(2)))
                start += part.mask.shape[1]
        return cls(*map(np.concatenate, zip(*columns, strict=True)))


def _at_most(corpus: Corpus, symbols: int) -> Corpus:
    if corpus.labels or len(corpus.ids) <= symbols:
        return corpus
    return corpus.hold_out(symbols / len(corpus.ids), np.random.default_rng(0))[1]


@dataclass(frozen=True, eq=False)
class Entry:
    """A model with its surprisals on a trial's held-out data, as it is and renamed."""

    predictor: Storable
    bits: np.ndarray
    renamed_bits: np.ndarray = field(default_factory=lambda: np.zeros(0))
    weight: float = 0.0

    @property
    def losses(self) -> np.ndarray:
        return self.bits + self.weight * self.renamed_bits if self.weight else self.bits

    @property
    def loss(self) -> float:
        return float(self.losses.mean())

    def beats(self, other: "Entry", margin: float = _LEAST_GAIN) -> bool:
        """By a share of its bits that matters, and by more than two standard errors."""
        gains = other.losses - self.losses
        standard_error = gains.std() / math.sqrt(len(gains))
        return bool(gains.mean() > max(margin * (other.loss + _NEGLIGIBLE), 2 * standard_error))

    def row(self, structure: str) -> dict[str, object]:
        """As `ritornel info` shows it, under `search`."""
        hidden = float(self.renamed_bits.mean()) if self.weight else 0.0
        return {"structure": structure, "bits": float(self.bits.mean()), "hidden_bits": hidden, "loss": self.loss}


def simplest(entries: Sequence[Entry]) -> int:
    """The index of the first that no other beats."""
    return next(index for index, entry in enumerate(entries) if not any(other.beats(entry) for other in entries))
