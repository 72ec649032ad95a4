"""How much a corpus speaks for laws, in bits: those that the laws save, less those of their exceptions.

Without labels, a law saves -log2 of the chance that a random symbol would have been allowed, at each step that keeps
it. With labels, it saves what it tells of them.
"""

import math
import string
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.law import Expected, Symbol, spelled
from ritornel.core.rule import Rule
from ritornel.data.vocabulary import END
from ritornel.rules.chance import Chance, positions
from ritornel.rules.finding import Finding

_SAMPLE = 30_000  # symbols on which the bits that a step saves are measured
# An exception may be a valid case that the rule rejects, which is the worst that a rule can do. So each one also
# cancels what this many lines have saved. At 3, an automaton that memorises damaged lines beats their true rule.
_EXCEPTION_WEIGHT = 1.5
_BROKEN = -1  # in place of what a law expects


def broken_lines(rule: Rule, corpus: Corpus) -> np.ndarray:
    """For each line, whether it breaks the rule."""
    if not corpus.has_whole_lines:
        return np.bincount(line_numbers(corpus), _breaks(rule, corpus)) > 0
    broken = np.zeros(len(corpus), bool)
    stepped = []
    for law in rule.laws:
        own = law.broken_lines(corpus)
        if own is None:
            stepped.append(law)
        else:
            broken |= own
    if stepped:
        broken |= _broken_one_by_one(Rule(stepped), corpus)
    return broken


def _broken_one_by_one(rule: Rule, lines: Corpus) -> np.ndarray:
    start = rule.start()
    keys = [rule.key(lines, index) for index in range(len(lines))]
    examples = {key: index for index, key in enumerate(keys)}
    broken = {key: rule.after_all(start, rule.sequence(lines, index)) is None for key, index in examples.items()}
    return np.array([broken[key] for key in keys])


def _breaks(rule: Rule, corpus: Corpus) -> np.ndarray:
    """Beside the corpus's ids: whether each is the first of its line to break the rule."""
    known: dict[Hashable, list[bool]] = {}
    found: list[bool] = []
    for index in range(len(corpus)):
        key = rule.key(corpus, index)
        if key not in known:
            known[key] = [broke for _, broke in rule.follow(rule.start(), rule.sequence(corpus, index))]
        found += known[key]
    return np.array(found, bool)


def line_numbers(corpus: Corpus) -> np.ndarray:
    """Beside the corpus's ids. A sequence is one line, unless it is a continuous stream."""
    return np.cumsum(positions(corpus.ids, corpus.offsets) == 0) - 1


def some_lines(corpus: Corpus, symbols: int) -> Corpus:
    """Whole ones, with about so many symbols in all. A piece of a valid line may well be invalid."""
    if len(corpus.ids) <= symbols:
        return corpus
    rng = np.random.default_rng(0)
    if np.count_nonzero(corpus.ids == END) > len(corpus):  # a continuous stream, which this cuts at the ends of lines
        return corpus.hold_out(symbols / len(corpus.ids), rng)[1]
    order = rng.permutation(len(corpus))
    enough = np.searchsorted(np.cumsum(corpus.lengths[order]), symbols) + 1
    return corpus.select(np.sort(order[:enough]))


def mistakes(rule: Rule, corpus: Corpus) -> np.ndarray:
    """For each line, whether it breaks the rule; or with labels, whether the rule disagrees with its label."""
    broken = broken_lines(rule, corpus)
    if corpus.labels is None:
        return broken
    return broken == np.array([label == rule.valid_label for label in corpus.labels], bool)


def rule_of(findings: Sequence[Finding]) -> Rule:
    kinds = {finding.law.kind for finding in findings}
    beside = dict.fromkeys(law for finding in findings for law in finding.beside if law.kind not in kinds)
    return Rule([*beside, *(finding.law for finding in findings)], findings[0].valid_label if findings else None)


def trust(exceptions: float) -> float:
    """How much of its evidence counts, for a rule that this share of the lines breaks."""
    return max(0.0, 1 - _EXCEPTION_WEIGHT * exceptions)


def _choice_bits(chosen: int, among: int) -> float:
    """To say which so many of a number of things are."""
    return (math.lgamma(among + 1) - math.lgamma(chosen + 1) - math.lgamma(among - chosen + 1)) / math.log(2)


class Evidence(ABC):
    @abstractmethod
    def bits(self, findings: Sequence[Finding]) -> float:
        """For these laws together."""


def evidence_in(corpus: Corpus) -> Evidence:
    return _OfSymbols(corpus) if corpus.labels is None else _OfLabels(corpus)


def bits_beyond_any_text(finding: Finding, corpus: Corpus) -> float:
    """What a law of characters saves on the valid sequences, where chance would make any character as likely."""
    if corpus.labels is not None:
        corpus = corpus.select([index for index, label in enumerate(corpus.labels) if label == finding.valid_label])
    return _OfSymbols(corpus, any_text=True).bits([finding])


class _OfLabels(Evidence):
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._labels = np.array(corpus.labels, object)
        self._broken = cache(self._broken_by)

    def _broken_by(self, finding: Finding) -> np.ndarray:
        return broken_lines(rule_of([finding]), self._corpus)

    def bits(self, findings: Sequence[Finding]) -> float:
        if not findings:
            return 0.0
        if len({finding.valid_label for finding in findings}) > 1:
            return -math.inf
        valid = self._labels == findings[0].valid_label
        broken = np.any([self._broken(finding) for finding in findings], axis=0)
        wrong = min(int((broken == valid).sum()), len(valid) // 2)
        return _choice_bits(int(valid.sum()), len(valid)) - _choice_bits(wrong, len(valid))


class _Trail(NamedTuple):
    """What one law expected before each symbol."""

    numbers: np.ndarray  # rows of `masks`; _BROKEN from a line's break on
    masks: np.ndarray  # [expectations, symbols + 1]


class _OfSymbols(Evidence):
    def __init__(self, corpus: Corpus, any_text: bool = False) -> None:
        sample = some_lines(corpus, _SAMPLE)
        self._sample = sample
        self._scale = len(corpus.ids) / len(sample.ids)
        self._lines = line_numbers(sample)
        ids = np.union1d(sample.ids, [END])
        self._columns: dict[Symbol, int] = {s: column for column, s in enumerate(spelled(ids, corpus.vocabulary))}
        self._chance = Chance.of(np.searchsorted(ids, sample.ids), positions(sample.ids, sample.offsets), len(ids))
        if any_text:
            for character in string.printable:
                self._columns.setdefault(character, len(self._columns))
            self._chance = Chance.even(len(sample.ids), len(self._columns))
        self._trail = cache(self._trail_of)

    def _trail_of(self, finding: Finding) -> _Trail:
        rule = rule_of([finding])
        expectations: dict[Expected, int] = {}
        numbers = []
        for index in range(len(self._sample)):
            before = rule.start()
            for after, broke in rule.follow(before, rule.sequence(self._sample, index)):
                if before is None or broke:
                    numbers.append(_BROKEN)
                else:
                    numbers.append(expectations.setdefault(finding.law.expected(before[-1]), len(expectations)))
                before = after  # type: ignore[assignment]
        masks = [expected.mask(self._columns) for expected in expectations]
        return _Trail(np.array(numbers), np.array(masks, bool).reshape(-1, len(self._columns) + 1))

    def bits(self, findings: Sequence[Finding]) -> float:
        if not findings:
            return 0.0
        trails = [self._trail(finding) for finding in findings]
        kept = np.all([trail.numbers != _BROKEN for trail in trails], axis=0)
        steps = np.stack([self._chance.stages, *(trail.numbers for trail in trails)])[:, kept]
        (stages, *numbers), times = np.unique(steps, axis=1, return_counts=True)
        allowed = np.all([trail.masks[own] for trail, own in zip(trails, numbers, strict=True)], axis=0)
        masses = (self._chance.probabilities[stages] * allowed).sum(1)
        saved = -times @ np.log2(masses)

        lines = self._lines[-1] + 1
        exceptions = len(np.unique(self._lines[~kept]))
        saved -= _exception_bits(exceptions, times @ (1 - masses))
        # Damage would have broken each of the laws, so beside one that every line keeps, exceptions are likelier valid.
        undamaged = any((trail.numbers != _BROKEN).all() for trail in trails)
        return self._scale * trust((2 if undamaged else 1) * exceptions / lines) * float(saved)


def _exception_bits(exceptions: int, by_chance: float) -> float:
    """In a Poisson code. Chance too would have had to bring those symbols, so only their lower rate is paid for."""
    if not exceptions:
        return 0.0
    return exceptions * math.log2(math.e * max(by_chance / exceptions, 1))
