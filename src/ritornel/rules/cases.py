"""Data as the finders of traces see it: whole cases, each a line of activities, and how often each occurred."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress, pairwise, takewhile
from typing import NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.law import Expected, Law, Symbol
from ritornel.core.rule import Rule
from ritornel.data.vocabulary import END
from ritornel.fitting.job import Job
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
# Words of prose are far more, and new ones keep coming, so nothing is said of the limit there.
_MOST_SYMBOLS_OF_A_LOG = 2_000
_SETTLED = 0.01  # the share of the events whose activity occurs once
_TOO_MANY = (
    f"laws of order and of counts are sought among at most {MOST_ACTIVITIES} activities, and laws for each name among"
    " as many verbs. This data has more: merge some, or keep ids and values in columns of their own"
)
_BLOCK = 250  # lines
# Fewer make a formal language, of which an automaton or a machine says all.
_FEWEST_ACTIVITIES = 3
# Letters, digits and marks recur in a word or a value more often than activities that are written as one letter each.
_MOST_REPEATS_OF_A_LETTER = 1.5


@runtime_checkable
class KnowsNames(Protocol):
    """A law that tells activities from the names beside them."""

    @property
    def verbs(self) -> Collection[str]:
        """The activities that take a name."""

    @property
    def keywords(self) -> Collection[Symbol]:
        """All activities."""


class Events(NamedTuple):
    """Of many lines, one after another."""

    owners: np.ndarray  # the index of each event's line
    places: np.ndarray  # its position there
    activities: np.ndarray

    @classmethod
    def of(cls, lines: Sequence[Line]) -> Self:
        lengths = np.fromiter(map(len, lines), int, len(lines))
        owners = np.repeat(np.arange(len(lines)), lengths)
        places = np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners]
        return cls(owners, places, np.fromiter(chain.from_iterable(lines), int, len(owners)))


@dataclass(frozen=True)
class Cases:
    activities: Sequence[str]  # the commonest first. Lines hold indices into this
    lines: Sequence[Line]  # all different
    weights: np.ndarray  # how often each line occurred
    unbound: Sequence[str] = ()  # rare activities past the limit. The lines leave them out, and no law binds them
    has_rare_habits: bool = False  # so many that nothing was taken for damage
    slips: float = 0  # the share of the cases that seemed to have one. Those that showed it were left out
    cut_short: float = 0  # the share of the cases that seemed to be, and were left out
    unfinished: Sequence[Line] = ()  # their lines, which still show how a case may begin
    verbs: Collection[str] = ()  # those that a law for each name governs. The lines leave the names out

    @classmethod
    def of(cls, corpus: Corpus, known: Rule | None = None) -> Self | None:
        """None unless nearly all lines are made of a limited set of activities. `known` has the laws found so far."""
        naming = _law_of_names(known)
        frequencies = corpus.counts()[:-1]
        frequencies[END] = 0
        if naming:
            if all(symbol == END or symbol in naming.verbs for symbol in naming.keywords):
                return None
            frequencies[[symbol not in naming.keywords for symbol in corpus.vocabulary.symbols]] = 0
        ranked = np.argsort(-frequencies, kind="stable")[: np.count_nonzero(frequencies)]
        commonest = ranked[:MOST_ACTIVITIES]
        if len(commonest) < _FEWEST_ACTIVITIES or not (naming or _within_the_limit(corpus)):
            return None
        corpus = some_lines(corpus, min(_MOST_EVENTS, _MOST_CELLS // len(commonest) ** 2))
        numbers = {symbol: number for number, symbol in enumerate(commonest.tolist())}
        is_kept = np.isin(corpus.ids, commonest)
        events = [numbers[symbol] for symbol in corpus.ids[is_kept].tolist()]
        offsets = np.append(0, np.cumsum(is_kept))[corpus.offsets].tolist()
        times = Counter(tuple(events[start:stop]) for start, stop in pairwise(offsets))
        names = [corpus.vocabulary.symbols[symbol] for symbol in ranked]
        cases = cls(names[:MOST_ACTIVITIES], list(times), np.array(list(times.values())), names[MOST_ACTIVITIES:])
        return replace(cases, verbs=naming.verbs) if naming else cases

    def are_left_to_names(self, activities: Iterable[Symbol | None]) -> bool:
        """Whether all are verbs. A law of those alone would repeat the law for each name, or bound their number."""
        return bool(self.verbs) and all(own in self.verbs for own in activities if isinstance(own, str))

    def finding(self, law: Law) -> Finding:
        """Of a law that was found in these cases."""
        return Finding(law, needs=("names",) if self.verbs else (), cut_short=self.cut_short)

    @property
    def total(self) -> int:
        return int(self.weights.sum())

    def only(self, kept: np.ndarray) -> Self:
        return replace(self, lines=list(compress(self.lines, kept)), weights=self.weights[kept])

    def without(self, others: Self) -> Self:
        lines = set(others.lines)
        return self.only(np.array([line not in lines for line in self.lines], bool))

    def occurring(self) -> list[str]:
        in_lines = sorted(set(chain(*self.lines, *self.unfinished)))
        return [*(self.activities[number] for number in in_lines), *self.unbound]

    @cached_property
    def events(self) -> Events:
        return Events.of(self.lines)

    @cached_property
    def counts(self) -> np.ndarray:
        """[lines, activities]: how often each line has each."""
        width = len(self.activities)
        owners, _, activities = self.events
        return np.bincount(owners * width + activities, minlength=len(self.lines) * width).reshape(-1, width)

    @cached_property
    def blocks(self) -> list[Self]:
        """Parts with so few lines that a table of all pairs of activities fits for each line."""
        parts = (slice(start, start + _BLOCK) for start in range(0, len(self.lines), _BLOCK))
        return [replace(self, lines=self.lines[part], weights=self.weights[part]) for part in parts]

    def times(self, test: Callable[[Self], np.ndarray]) -> np.ndarray:
        """In how many cases each of the flags is set that `test` gives to each line of a block."""
        return np.asarray(sum(np.einsum("l,l...", block.weights, test(block)) for block in self.blocks))

    @cached_property
    def swapped(self) -> float:
        """The share of neighbours that also come in the other order, between the same two others."""
        edge = len(self.activities)
        windows = Counter[Line]()
        for line, times in zip(self.lines, self.weights.tolist(), strict=True):
            padded = (edge, *line, edge)
            for start in range(len(line) - 1):
                windows[padded[start : start + 4]] += times
        # Of each two orders, the rarer counts: a few swaps are only damage.
        swapped = sum(min(n, windows[before, b, a, after]) for (before, a, b, after), n in windows.items() if a != b)
        return swapped / max(windows.total(), 1)

    def are_spellings(self) -> bool:
        """Whether the lines are words or values, cut into characters."""
        if any(len(activity) > 1 for activity in self.activities):
            return False
        repeats = self.counts.sum() / np.count_nonzero(self.counts)
        return repeats > _MOST_REPEATS_OF_A_LETTER or not all(map(str.isalpha, self.activities))


def _law_of_names(rule: Rule | None) -> KnowsNames | None:
    return next((law for law in (rule.laws if rule else ()) if isinstance(law, KnowsNames)), None)


def _within_the_limit(corpus: Corpus) -> bool:
    """Whether most lines have only the commonest activities."""
    frequencies = corpus.counts()
    frequencies[[END, -1]] = 0
    is_other = np.ones(len(frequencies), bool)
    is_other[np.argsort(-frequencies, kind="stable")[:MOST_ACTIVITIES]] = False
    is_other[END] = False
    is_other[-1] = True
    has_others = np.logical_or.reduceat(is_other[corpus.ids.clip(max=len(frequencies) - 1)], corpus.offsets[:-1])
    return bool(has_others.mean() <= MOST_DAMAGED)


def say_if_too_many_activities(job: Job) -> None:
    """Once, and only of data that looks like a log."""
    corpus = job.training
    if (
        "limit" in job.report
        or _law_of_names(job.rule)
        or not is_whole_cases(job)
        or len(corpus.vocabulary) <= MOST_ACTIVITIES
    ):
        return
    frequencies = corpus.counts()
    is_settled = np.count_nonzero(frequencies == 1) < _SETTLED * len(corpus.ids)
    are_activities = job.reading.tokens != "chars" and is_settled and len(frequencies) <= _MOST_SYMBOLS_OF_A_LOG
    if (job.reading.symbol or are_activities) and not _within_the_limit(corpus):
        job.report["limit"] = _TOO_MANY
        logging.getLogger("ritornel").warning(_TOO_MANY)


def listed(items: Iterable[str], conjunction: str) -> str:
    """`a, b and c`. All of them, since a sentence that is cut short cannot be checked by hand."""
    *others, last = list(items) or [""]
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def bits_saved(occurrences: float, chances: float, banned: np.ndarray | float) -> np.ndarray:
    """By knowing that a symbol's `occurrences` never fell on so many `banned` of the `chances` that it had."""
    return occurrences * np.log2(chances / np.maximum(chances - banned, occurrences))


def is_whole_cases(job: Job) -> bool:
    """Whether there are enough, each with its end. How a case ends is most of what these laws say."""
    corpus = job.training
    if job.reading.continuous or len(corpus) < FEWEST_CASES or not corpus.lengths.all():
        return False
    return bool((corpus.ids[corpus.offsets[1:] - 1] == END).all())


def from_valid_cases(job: Job, found_in: Callable[[Corpus], Iterable[Finding | None]]) -> Finding | None:
    """A finder, made from one that needs valid cases alone, and offers laws with the likeliest first, up to a None.

    Labels choose among those laws. Of two labels, the valid one is that which errs less.
    """
    corpus = job.training
    if job.out_of_time() or not is_whole_cases(job):
        return None
    if corpus.labels is None:
        return next(iter(found_in(corpus)), None)

    conventional = conventionally_valid(job.labels(), job.reading.label)
    findings = []
    for label in [conventional] if conventional else job.labels():
        own = corpus.select([index for index, given in enumerate(corpus.labels) if given == label])
        if len(own) >= FEWEST_CASES:
            findings += [found._replace(valid_label=label) for found in takewhile(bool, found_in(own)) if found]
    findings.sort(key=lambda own: -own.law.bits)  # where both labels would do, that with more to say
    return min(findings, key=lambda own: mistakes(Rule([own.law], own.valid_label), corpus).sum(), default=None)


def price_of(sentence_bits: Sequence[float], corpus: Corpus) -> float:
    """Of a law. Its sentences are chosen without the invalid cases, so labels pay for one and their number."""
    total = float(sum(sentence_bits))
    return total if corpus.labels is None else total / len(sentence_bits) + math.log2(len(sentence_bits))


def of_other_symbols(activities: Sequence[str], ignores_others: bool) -> str:
    """A sentence of a law's summary."""
    if ignores_others:
        return "They take no notice of names."
    return f"There are {len(activities):,} activities, and any other breaks the law."


def allowing(allowed: frozenset[Symbol], activities: Sequence[str], ignores_others: bool) -> Expected:
    """These of a law's activities and the end; and any other symbol, if it ignores those."""
    own: frozenset[Symbol] = frozenset([*activities, END])
    return Expected(own - allowed, all_but=True) if ignores_others else Expected(allowed)
