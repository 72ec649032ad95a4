"""The training lines as a law reads them, for finders that learn from the valid ones and compare whole lines."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.law import Symbol, spelled
from ritornel.fitting.job import Job
from ritornel.rules.automaton.tables import whole_lines
from ritornel.rules.finding import Finding, conventionally_valid

Line = tuple[Symbol, ...]  # without its end

_MOST_LINES = 50_000


class SpelledLines(NamedTuple):
    """Some lines of a corpus in a random order, which are spelled only when they are asked for."""

    corpus: Corpus
    indices: np.ndarray

    def first(self, count: int | None = None, longest: float = math.inf) -> list[Line]:
        short = self.indices[self.corpus.lengths[self.indices] <= longest]
        return [tuple(spelled(self.corpus[index][:-1], self.corpus.vocabulary)) for index in short[:count].tolist()]

    def distinct(self, count: int | None = None, longest: float = math.inf) -> list[Line]:
        return list(dict.fromkeys(self.first(count, longest)))


def by_validity(job: Job, start: Finding | None) -> Iterator[tuple[str | None, SpelledLines, SpelledLines]]:
    """Each label that may be the valid one, the likelier first; with the valid and the invalid lines if it is."""
    corpus = whole_lines(job.training.with_ends())
    order = np.random.default_rng(job.seed).permutation(len(corpus))[:_MOST_LINES]
    labels = corpus.labels
    for label in _labels(job, start):
        is_valid = np.array([labels is None or labels[index] == label for index in order.tolist()], bool)
        yield label, SpelledLines(corpus, order[is_valid]), SpelledLines(corpus, order[~is_valid])


def _labels(job: Job, start: Finding | None) -> list[str | None]:
    if start is not None or not job.structure.labelled:
        return [start.valid_label if start else None]
    conventional = conventionally_valid(job.labels(), job.reading.label)
    return [*sorted(job.labels(), key=lambda label: label != conventional)]
