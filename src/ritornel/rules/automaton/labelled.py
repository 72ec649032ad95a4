"""A regular language from lines that are labelled valid or invalid, of which a few may be wrong.

Hill climbing on the labels finds small automata. Where the invalid lines are far from the language, the valid ones
alone show more of it. Where mistakes remain, EDSM may find a larger automaton.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.law import Symbol
from ritornel.core.rule import Rule
from ritornel.data.vocabulary import END
from ritornel.fitting.job import Job
from ritornel.models.automaton.merging import merged, too_varied
from ritornel.models.automaton.predictor import Automaton
from ritornel.rules.automaton.climbing import Budget
from ritornel.rules.automaton.description import shortest_bits
from ritornel.rules.automaton.factors import FactorSearch, Formula, description_bits, product
from ritornel.rules.automaton.label_objective import RARITY_WEIGHT, LabelObjective, mistake_bits
from ritornel.rules.automaton.law import AutomatonLaw
from ritornel.rules.automaton.minimal import Arcs, minimised
from ritornel.rules.automaton.support_objective import MOST_DAMAGED, SupportObjective
from ritornel.rules.automaton.tables import SINK, Acceptor, Lines, sampled
from ritornel.rules.automaton.unlabelled import MOST_MERGED, is_too_loose, language_of
from ritornel.rules.label_noise import only_labels_are_wrong

_CLIMBING_SYMBOLS = 30_000
_FIRST_VALID_SYMBOLS = 15_000  # too few for ALERGIA, whose kernels would have to be compiled
_LONGEST_CLIMBED = 300  # line

# Budgets, in steps. A processor takes about 300 million in a second.
_GLANCE = 4e7
_FIRST_CLIMB = 4e8
_CLIMBING = 1e9
_VALID_LINES_ALONE = 2e8

_NATURAL_DISORDER = 0.95  # words and sentences have about 0.8 to 0.9, and random lines 1
_PLENTY = 1_000  # lines of each label
_WELL_ATTESTED = 5  # uses of an arc
_FEW_MISTAKES = 0.3  # of the lines with the rarer label


def language_from_labels(job: Job, valid_label: str, earlier: Acceptor | None) -> Acceptor | None:
    """The lines of `job.training` are whole, and have only known symbols. `earlier` is a rival from other data."""
    corpus = job.training
    if len(set(corpus.labels or ())) < 2:
        return None
    judge = _Judge(corpus, valid_label)
    if earlier is not None and judge.is_settled(earlier):
        return earlier
    climb = _Climb(job, judge)
    is_natural = _looks_natural(corpus)
    found = climb.first(_GLANCE if is_natural else _FIRST_CLIMB)
    if is_natural and not (found and judge.nearly_fits(found.acceptor)):
        return None
    if found and judge.is_beyond_doubt(found.acceptor):
        return found.acceptor

    is_tractable = not too_varied(corpus)

    if is_tractable and judge.has_plenty:
        tight = _by_plausible_lines(job, judge, found and found.acceptor)
        if tight is not None:
            return tight
    tight = language_of(judge.valid_lines, Budget(job, _VALID_LINES_ALONE)) if is_tractable else None
    if found and not (tight and judge.is_well_attested(tight)):
        found = climb.further()
    if found and judge.is_beyond_doubt(found.acceptor):
        return found.acceptor

    rivals = [found] if found else []
    if earlier is not None:
        rivals.append(_Described.of(earlier))
    best = judge.best(rivals, tight)
    if is_tractable and (best is None or not judge.is_settled(best)):
        best = judge.best([*rivals, *_by_edsm(corpus, valid_label)], tight)
    return best if best is not None and judge.mistakes(best) <= MOST_DAMAGED * len(corpus) else None


class _Described(NamedTuple):
    acceptor: Acceptor
    bits: float  # of its description, which for a product is that of its factors

    @classmethod
    def of(cls, acceptor: Acceptor) -> Self:
        return cls(acceptor, shortest_bits(acceptor.table))


class _Judge:
    """Compares automata on all of the data."""

    def __init__(self, corpus: Corpus, valid_label: str) -> None:
        self.valid_label = valid_label
        self.is_valid = _has_label(corpus, valid_label)
        self._labelled = corpus
        self._corpus = Corpus(corpus.vocabulary, corpus.ids, corpus.offsets)
        self._lines = Lines(corpus)
        self.has_plenty = min(self.is_valid.sum(), (~self.is_valid).sum()) >= _PLENTY
        self._settled: dict[tuple[bytes, bytes], bool] = {}

    @cached_property
    def valid_lines(self) -> Corpus:
        return self._corpus.select(np.flatnonzero(self.is_valid))

    @cached_property
    def _support(self) -> SupportObjective:
        return SupportObjective(self.valid_lines, strict=True)

    def _is_mistaken(self, acceptor: Acceptor) -> np.ndarray:
        return acceptor.accepts(self._lines) != self.is_valid

    def mistakes(self, acceptor: Acceptor) -> int:
        return int(self._is_mistaken(acceptor).sum())

    def is_settled(self, acceptor: Acceptor) -> bool:
        """Whether it makes no mistakes, or they look like wrong labels."""
        key = acceptor.table.tobytes(), acceptor.is_final.tobytes()
        if key not in self._settled:
            vocabulary = self._labelled.vocabulary
            arcs = acceptor.arcs(vocabulary)
            rule = Rule([AutomatonLaw(vocabulary, arcs)], self.valid_label)
            is_near = bool(arcs) and self.mistakes(acceptor) <= MOST_DAMAGED * len(self.is_valid)
            self._settled[key] = is_near and only_labels_are_wrong(rule, self._labelled)
        return self._settled[key]

    def is_beyond_doubt(self, acceptor: Acceptor) -> bool:
        """Whether it is settled by plenty of lines, and the valid ones show no order that it lacks."""
        if not (self.has_plenty and self.is_settled(acceptor)):
            return False
        accepted = np.flatnonzero(self.is_valid & ~self._is_mistaken(acceptor))
        some = np.random.default_rng(0).choice(accepted, min(len(accepted), 2 * _PLENTY), replace=False)
        return not is_too_loose(acceptor, self._corpus.select(some))

    def is_well_attested(self, acceptor: Acceptor) -> bool:
        """Whether it makes no mistakes, and the valid lines take each of its arcs too often to have missed many."""
        steps = self._support.counts(acceptor.table[None]).steps[0]
        return not self.mistakes(acceptor) and bool((steps[acceptor.table != SINK] >= _WELL_ATTESTED).all())

    def nearly_fits(self, acceptor: Acceptor) -> bool:
        return self.mistakes(acceptor) <= _FEW_MISTAKES * min(self.is_valid.sum(), (~self.is_valid).sum())

    def best(self, rivals: list[_Described], tight: Acceptor | None) -> Acceptor | None:
        """`rivals` were found from the labels. `tight` was found from the valid lines, which have paid for it."""
        if not rivals:
            return tight
        shortest = min(rivals, key=lambda rival: rival.bits + self._label_bits(rival.acceptor))
        if tight is None:
            return shortest.acceptor
        extra_description = max(shortest.bits - shortest_bits(tight.table), 0)
        is_better = self._bits_with_tightness(shortest.acceptor) + extra_description <= self._bits_with_tightness(tight)
        return shortest.acceptor if is_better else tight

    def _label_bits(self, acceptor: Acceptor) -> float:
        return float(mistake_bits(np.array(self.mistakes(acceptor)), len(self.is_valid)))

    def _bits_with_tightness(self, acceptor: Acceptor) -> float:
        valid_line_bits = self._support.bits_given(acceptor.without_dead_ends())
        return self._label_bits(acceptor) + RARITY_WEIGHT * valid_line_bits


def _has_label(corpus: Corpus, label: str) -> np.ndarray:
    return np.array(corpus.labels, object) == label


def more_orderly_label(corpus: Corpus) -> str:
    return min(sorted(set(corpus.labels or ())), key=lambda label: _disorder(corpus, label))


def _looks_natural(corpus: Corpus) -> bool:
    """Like names or sentences: very varied, and yet far from random under either label."""
    return too_varied(corpus) and all(
        _disorder(corpus, label) < _NATURAL_DISORDER for label in set(corpus.labels or ())
    )


def _disorder(corpus: Corpus, label: str) -> float:
    """The entropy of a symbol given the one before, in the lines with this label, over that of the same shuffled."""
    width = len(corpus.vocabulary)

    def conditional_entropy(ids: np.ndarray) -> float:
        pairs = np.bincount(np.roll(ids, 1) * width + ids, minlength=width**2).reshape(width, width) / len(ids)
        return _entropy(pairs) - _entropy(pairs.sum(1))

    ids = corpus.ids[np.repeat(_has_label(corpus, label), corpus.lengths)]
    shuffled = conditional_entropy(np.random.default_rng(0).permutation(ids))
    return conditional_entropy(ids) / shuffled if shuffled > 0 else 0.0


def _entropy(shares: np.ndarray) -> float:
    seen = shares[shares > 0]
    return float(-seen @ np.log(seen))


class _Climb:
    """The search on a sample of the labelled lines."""

    def __init__(self, job: Job, judge: _Judge) -> None:
        sample = sampled(job.training, _CLIMBING_SYMBOLS, _LONGEST_CLIMBED)
        is_valid = _has_label(sample, judge.valid_label)
        self._has_both_labels = is_valid.any() and not is_valid.all()
        self._judge = judge
        self._budget = Budget(job, _CLIMBING)
        self._search = FactorSearch(LabelObjective(sample, is_valid, np.ones(len(sample)), strict=True), self._budget)
        self._formula: Formula = []

    def first(self, steps: float) -> _Described | None:
        """A single automaton, for so much of the budget."""
        if not self._has_both_labels:
            return None
        with self._budget.share(steps / _CLIMBING) as budget:
            self._formula = self._search.first(budget)
        return self._described()

    def further(self) -> _Described | None:
        self._formula = self._search.corrected(self._formula, self._judge.is_settled)
        if not self._search.mistakes(self._formula).any():
            self._formula = self._search.tightened(self._formula)
        return self._described()

    def _described(self) -> _Described | None:
        whole = product(self._formula)
        return whole and _Described(whole, description_bits(self._formula))


def _by_plausible_lines(job: Job, judge: _Judge, rough: Acceptor | None) -> Acceptor | None:
    """The valid lines may show at once what a long climb would miss. A `rough` automaton spots many wrong labels."""
    lines = judge.valid_lines
    if rough is not None:
        accepted = np.flatnonzero(rough.accepts(Lines(lines)))
        if len(accepted) >= (1 - MOST_DAMAGED) * len(lines):
            lines = lines.select(accepted)
    for most_symbols in _FIRST_VALID_SYMBOLS, MOST_MERGED:
        some = sampled(lines, most_symbols)
        tight = language_of(some, Budget(job, _VALID_LINES_ALONE)) if len(some) else None
        if tight is not None and judge.is_beyond_doubt(tight):
            return tight
    return None


def _by_edsm(corpus: Corpus, valid_label: str) -> Iterator[_Described]:
    classifier = merged(sampled(corpus, MOST_MERGED))
    arcs = accepting(classifier, valid_label) if classifier else None
    if arcs:
        yield _Described.of(Acceptor.of(arcs, corpus.vocabulary.symbols[1:]))


def accepting(classifier: Automaton, label: str) -> Arcs:
    """The sequences of known symbols to which a deterministic classifier gives `label`."""
    symbols = classifier.vocabulary.symbols
    outside = classifier.states  # where a symbol without an arc leads, for good
    arcs: list[dict[Symbol, int]] = [dict.fromkeys(symbols[1:], outside) for _ in classifier.endings]
    for row, source, target in classifier.arcs.tolist():
        if END < row < len(symbols):
            arcs[source][symbols[row]] = target
    for state, counts in enumerate(classifier.endings):
        if counts.any() and classifier.labels[counts.argmax()] == label:
            arcs[state][END] = 0
    return minimised(arcs)
