"""A regular language from lines that are labelled valid or invalid, of which a few may be wrong.

Hill climbing on the labels finds small automata. Where the invalid lines are far from the language, the valid ones
alone show more of it. Where mistakes remain, EDSM may find a larger automaton.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy.special import entr

from ritornel.core.corpus import Corpus
from ritornel.core.law import Symbol
from ritornel.data.vocabulary import END
from ritornel.fitting.job import Job
from ritornel.models.automaton.merging import merged, too_varied
from ritornel.models.automaton.predictor import Automaton
from ritornel.rules.automaton.climbing import Budget
from ritornel.rules.automaton.description import shortest_bits
from ritornel.rules.automaton.factors import FactorSearch, description_bits, product
from ritornel.rules.automaton.label_objective import RARITY_WEIGHT, LabelObjective, mistake_bits
from ritornel.rules.automaton.minimal import Arcs, minimised
from ritornel.rules.automaton.support_objective import MOST_DAMAGED, SupportObjective
from ritornel.rules.automaton.tables import Acceptor, Lines, sampled
from ritornel.rules.automaton.unlabelled import language_of

_CLIMBING_SYMBOLS = 30_000
_LONGEST_CLIMBED = 300  # line

# Budgets, in steps. A processor takes about 300 million in a second.
_GLANCE = 4e7
_CLIMBING = 8e8
_VALID_LINES_ALONE = 2e8

_NATURAL_DISORDER = 0.95  # words and sentences have about 0.8 to 0.9, and random lines 1
_FEW_MISTAKES = 0.3  # of the lines with the rarer label


def language_from_labels(job: Job, valid_label: str, earlier: Acceptor | None) -> Acceptor | None:
    """The lines of `job.training` are whole, and have only known symbols. `earlier` is a rival from other data."""
    corpus = job.training
    if len(set(corpus.labels or ())) < 2:
        return None
    judge = _Judge(corpus, valid_label)
    if earlier is not None and not judge.mistakes(earlier):
        return earlier
    is_natural = _looks_natural(corpus)
    found = _by_climbing(job, valid_label, is_natural)
    if is_natural and not (found and judge.nearly_fits(found.acceptor)):
        return None

    rivals = [found] if found else []
    if earlier is not None:
        rivals.append(_Described.of(earlier))
    is_tractable = not too_varied(corpus)
    tight = language_of(judge.valid_lines, Budget(job, _VALID_LINES_ALONE)) if is_tractable else None
    best = judge.best(rivals, tight)
    if is_tractable and (best is None or judge.mistakes(best)):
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
        self.is_valid = _has_label(corpus, valid_label)
        self.valid_lines = Corpus(corpus.vocabulary, corpus.ids, corpus.offsets).select(np.flatnonzero(self.is_valid))
        self._lines = Lines(corpus)
        self._support = SupportObjective(self.valid_lines, strict=True)

    def mistakes(self, acceptor: Acceptor) -> int:
        return int((acceptor.accepts(self._lines) != self.is_valid).sum())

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
    return np.array([own == label for own in corpus.labels or ()], bool)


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
        return float(entr(pairs).sum() - entr(pairs.sum(1)).sum())

    ids = corpus.ids[np.repeat(_has_label(corpus, label), corpus.lengths)]
    shuffled = conditional_entropy(np.random.default_rng(0).permutation(ids))
    return conditional_entropy(ids) / shuffled if shuffled > 0 else 0.0


def _by_climbing(job: Job, valid_label: str, glance_first: bool) -> _Described | None:
    sample = sampled(job.training, _CLIMBING_SYMBOLS, _LONGEST_CLIMBED)
    is_valid = _has_label(sample, valid_label)
    if is_valid.all() or not is_valid.any():
        return None
    budget = Budget(job, _CLIMBING)
    search = FactorSearch(LabelObjective(sample, is_valid, np.ones(len(sample)), strict=True), budget)
    with budget.share(_GLANCE / _CLIMBING if glance_first else 0.5) as own:
        formula = search.first(own)
    if not glance_first or _Judge(sample, valid_label).nearly_fits(formula[0].acceptor):
        formula = search.improved(formula)
    whole = product(formula)
    return whole and _Described(whole, description_bits(formula))


def _by_edsm(corpus: Corpus, valid_label: str) -> Iterator[_Described]:
    classifier = merged(corpus)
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
