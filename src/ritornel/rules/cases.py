"""Data as the finders of traces see it: whole cases, each a line of activities, and how often each occurred."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Self

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.law import Law
from ritornel.core.rule import Rule
from ritornel.data.vocabulary import END
from ritornel.fitting.job import Job
from ritornel.models.automaton.predictor import Automaton
from ritornel.rules.chance import positions
from ritornel.rules.evidence import mistakes, some_lines
from ritornel.rules.finding import Finding, conventionally_valid

Line = tuple[int, ...]  # without its end

ONLY_KNOWN = "Only the usual activities may occur"
FEWEST_CASES = 10
MOST_ACTIVITIES = 128  # laws are sought among all pairs of them
MOST_DAMAGED = 0.2  # of the cases. A tenth may be, and a small sample may have more
# A larger log is sampled, since the search holds a bit for each event and each pair of activities.
_MOST_EVENTS = 500_000
_MOST_CELLS = 2_000_000_000
_BLOCK = 250  # lines
# Fewer make a formal language, of which an automaton or a machine says all.
_FEWEST_ACTIVITIES = 3
# Letters, digits and marks recur in a word or a value more often than activities that are written as one letter each.
_MOST_REPEATS_OF_A_LETTER = 1.5


@dataclass(frozen=True)
class Cases:
    activities: Sequence[str]  # the commonest first. Lines hold indices into this
    lines: Sequence[Line]  # all different
    weights: np.ndarray  # how often each line occurred

    @classmethod
    def of(cls, corpus: Corpus) -> Self | None:
        """None unless nearly all lines are made of a limited set of activities."""
        frequencies = corpus.counts()[:-1]
        frequencies[END] = 0
        commonest = np.argsort(-frequencies, kind="stable")[: min(np.count_nonzero(frequencies), MOST_ACTIVITIES)]
        if len(commonest) < _FEWEST_ACTIVITIES:
            return None
        corpus = some_lines(corpus, min(_MOST_EVENTS, _MOST_CELLS // len(commonest) ** 2))
        has_others = np.logical_or.reduceat(~np.isin(corpus.ids, [END, *commonest]), corpus.offsets[:-1])
        if has_others.mean() > MOST_DAMAGED:
            return None
        numbers = {symbol: number for number, symbol in enumerate(commonest.tolist())}
        times = Counter(tuple(corpus[index][:-1].tolist()) for index in np.flatnonzero(~has_others).tolist())
        lines = [tuple(map(numbers.__getitem__, line)) for line in times]
        return cls([corpus.vocabulary.symbols[symbol] for symbol in commonest], lines, np.array(list(times.values())))

    @property
    def total(self) -> int:
        return int(self.weights.sum())

    def only(self, kept: np.ndarray) -> Self:
        return replace(self, lines=list(compress(self.lines, kept)), weights=self.weights[kept])

    def occurring(self) -> list[str]:
        return [self.activities[number] for number in sorted(set(chain.from_iterable(self.lines)))]

    def counted(self, lines: Sequence[Line]) -> np.ndarray:
        """[lines, activities]: how often each line has each."""
        width = len(self.activities)
        owners, _, activities = events_of(lines)
        return np.bincount(owners * width + activities, minlength=len(lines) * width).reshape(-1, width)

    def in_blocks(self) -> Iterator[tuple[Sequence[Line], np.ndarray]]:
        """Lines with their weights, few enough that a table of all pairs of activities fits for each."""
        for start in range(0, len(self.lines), _BLOCK):
            yield self.lines[start : start + _BLOCK], self.weights[start : start + _BLOCK]

    def times(self, test: Callable[[Sequence[Line]], np.ndarray]) -> np.ndarray:
        """In how many cases each of the flags is set that `test` gives to a line."""
        return np.asarray(sum(np.einsum("l,l...", weights, test(lines)) for lines, weights in self.in_blocks()))

    def are_spellings(self) -> bool:
        """Whether the lines are words or values, cut into characters."""
        if any(len(activity) > 1 for activity in self.activities):
            return False
        counts = self.counted(self.lines)
        repeats = counts.sum() / np.count_nonzero(counts)
        return repeats > _MOST_REPEATS_OF_A_LETTER or not all(map(str.isalpha, self.activities))


def events_of(lines: Sequence[Line]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each event: the index of its line, its position there, and its activity."""
    lengths = np.array([len(line) for line in lines], int)
    owners = np.repeat(np.arange(len(lines)), lengths)
    places = np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners]
    return owners, places, np.fromiter(chain.from_iterable(lines), int, len(owners))


def listed(items: Iterable[str], conjunction: str) -> str:
    """`a, b and c`. All of them, since a sentence that is cut short cannot be checked by hand."""
    *others, last = list(items) or [""]
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def bits_saved(occurrences: float, chances: float, banned: np.ndarray | float) -> np.ndarray:
    """By knowing that a symbol's `occurrences` never fell on so many `banned` of the `chances` that it had."""
    return occurrences * np.log2(chances / np.maximum(chances - banned, occurrences))


def from_valid_cases(job: Job, law_of: Callable[[Corpus], Law | None]) -> Finding | None:
    """A finder, made from one that needs valid cases alone. Of two labels, the valid one is that which errs less."""
    corpus = job.training
    if job.reading.continuous or job.out_of_time() or len(corpus) < FEWEST_CASES or not corpus.lengths.all():
        return None
    if (corpus.ids[corpus.offsets[1:] - 1] != END).any():  # how a case ends is most of what these laws say
        return None
    if corpus.labels is None:
        law = law_of(corpus)
        return Finding(law) if law else None

    conventional = conventionally_valid(job.labels(), job.reading.label)
    findings = []
    for label in [conventional] if conventional else job.labels():
        own = corpus.select([index for index, given in enumerate(corpus.labels) if given == label])
        law = law_of(own) if len(own) >= FEWEST_CASES else None
        if law:
            findings.append(Finding(law, label))
    findings.sort(key=lambda own: -own.law.bits)  # where both labels would do, that with more to say
    return min(findings, key=lambda own: mistakes(Rule([own.law], own.valid_label), corpus).sum(), default=None)


def price_of(sentence_bits: Sequence[float], corpus: Corpus) -> float:
    """Of a law. Its sentences are chosen without a look at the invalid cases, so labels pay only for their number."""
    return float(sum(sentence_bits)) if corpus.labels is None else max(sentence_bits) + math.log2(len(sentence_bits))


def counts_after(corpus: Corpus, symbols: Sequence[str], description_bits: float) -> Automaton:
    """Counts what follows the start, what follows each of `symbols`, and what follows any other symbol."""
    vocabulary = corpus.vocabulary
    size = len(vocabulary)
    state_after = np.full(size + 1, len(symbols) + 1)
    state_after[END] = 0
    state_after[vocabulary.look_up(symbols)] = np.arange(1, len(symbols) + 1)
    rows = corpus.ids.clip(max=size)
    targets = state_after[rows]
    sources = np.where(positions(corpus.ids, corpus.offsets) == 0, 0, np.roll(targets, 1))
    steps, counts = np.unique(sources * (size + 1) + rows, return_counts=True)
    sources, rows = np.divmod(steps, size + 1)
    arcs = np.stack([rows, sources, state_after[rows]], axis=1).astype(np.int32)
    start = np.eye(1, len(symbols) + 2, dtype=np.float32)[0]
    return Automaton(vocabulary, arcs, counts.astype(np.float32), start, description_bits)
