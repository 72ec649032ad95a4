"""The finder of patterns: for a column of values, for a log, and for values that are labelled good and bad."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.fitting.job import Job
from ritornel.rules.export.expressions import Characters, Expression, Repeat, series
from ritornel.rules.export.regex import regex
from ritornel.rules.finding import Finding, conventionally_valid
from ritornel.rules.pattern import screening
from ritornel.rules.pattern.fields import Fit, narrower
from ritornel.rules.pattern.law import PatternLaw
from ritornel.rules.pattern.templates import fit_log
from ritornel.rules.pattern.values import fit_values
from ritornel.rules.pattern.variety import variety

Item = TypeVar("Item")

_FEWEST = 3  # values
_LONGEST = 5_000  # characters of a value
_SCREENED = 200  # values that show what kind of text this is
_FITTED = 600  # values to which a pattern is fitted at first
_FITTED_CHARACTERS = 40_000
_TESTED = 50_000  # values that it is then tried on, or lines of a log that are read
_MOST_ODD = 0.08  # of the values. If more are left out, they are variety
_MOST_MISSED = 0.2  # of the bad values, which a pattern may accept
_TINY_ALPHABET = 3


def find(job: Job, start: Finding | None) -> Finding | None:  # noqa: ARG001 - a pattern is quickly found afresh
    corpus = job.training
    has_ends = corpus.vocabulary.end or job.structure.labelled
    if job.reading.tokens != "chars" or job.reading.continuous or not has_ends or len(corpus) < _FEWEST:
        return None
    if np.median(corpus.lengths) > _LONGEST or screening.has_line_breaks(_texts(corpus, _SCREENED)):
        return None
    if corpus.labels is not None:
        return _from_labels(job)
    law = _law(job, _texts(corpus, _TESTED))
    return None if law is None else Finding(law)


def _texts(corpus: Corpus, most: int, label: str | None = None) -> list[str]:
    """A seeded sample, in the data's order. It has none with a character that the vocabulary lacks."""
    indices: Sequence[int] = range(len(corpus))
    if corpus.labels is not None and label is not None:
        indices = [index for index, own in enumerate(corpus.labels) if own == label]
    symbols = ["", *corpus.vocabulary.symbols[1:]]
    sequences = (corpus[index].tolist() for index in _sample(indices, most))
    usable = (ids for ids in sequences if len(ids) <= _LONGEST and max(ids) < len(symbols))
    return ["".join(map(symbols.__getitem__, ids)) for ids in usable]


def _sample(items: Sequence[Item], most: int) -> list[Item]:
    if len(items) <= most:
        return list(items)
    return [items[index] for index in np.sort(np.random.default_rng(0).choice(len(items), most, replace=False))]


def _fitted(texts: Sequence[str]) -> list[str]:
    """Fewer, if they are long."""
    fitting = _FITTED_CHARACTERS * len(texts) // sum(map(len, texts))
    return _sample(texts, min(_FITTED, max(fitting, _SCREENED // 2)))


def _law(job: Job, texts: Sequence[str], bad: Sequence[str] = ()) -> PatternLaw | None:
    """Of the valid `texts`."""
    some = _sample(texts, _SCREENED)
    if len(texts) < _FEWEST or not any(some):
        return None
    if screening.are_log_lines(some):
        log = fit_log(texts)
        if log is not None and len(log.templates) == 1:
            return PatternLaw(job.vocabulary, series(log.header, *log.templates), is_complete=True)
        if log is not None:
            return PatternLaw(job.vocabulary, log.header, log.templates, is_complete=True)
    if screening.are_sentences(some) or screening.are_nested(some):
        return None
    pattern = _excluding(texts, bad) if bad else _pattern(texts)
    if _says_nothing(pattern):
        return None
    is_complete = not screening.may_hide_more(_fitted(texts)) and not any(map(_matcher(pattern), bad))
    return PatternLaw(job.vocabulary, pattern, is_complete=is_complete)


def _matcher(pattern: Expression) -> Callable[[str], object]:
    return re.compile(regex(pattern)).fullmatch


def _missed(pattern: Expression, texts: Sequence[str]) -> list[str]:
    matches = _matcher(pattern)
    return [text for text in texts if not matches(text)]


def _pattern(texts: Sequence[str]) -> Expression:
    sample = _fitted(texts)
    pattern = fit_values(sample, without_odd=True).expression()
    if len(_missed(pattern, sample)) > _MOST_ODD * len(sample):
        return fit_values(sample, without_odd=False).expression()
    missed = _missed(pattern, texts)
    if not missed:
        return pattern
    matches = _matcher(pattern)
    varied = variety(pattern, list(filter(matches, texts)), missed)
    if not varied:
        return pattern
    # The slips are already left out, and sifting again would drop the rare forms.
    return fit_values([*filter(matches, sample), *varied], without_odd=False).expression()


def _says_nothing(pattern: Expression) -> bool:
    """Any length of anything; or of two or three symbols, which are then just the alphabet."""
    match pattern:
        case Repeat(Characters() as characters, _, None):
            return len(characters) <= _TINY_ALPHABET or "\U0010ffff" in characters
    return False


def _from_labels(job: Job) -> Finding | None:
    """Where the labels' spelling does not say which is valid, it is the one whose pattern makes fewer mistakes."""
    labels = job.labels()
    conventional = conventionally_valid(labels, job.reading.label)
    found = []
    for valid, other in labels, labels[::-1]:
        good = _texts(job.training, _TESTED, valid)
        bad = _texts(job.training, _FITTED, other)
        law = _law(job, good, bad) if bad and conventional in (None, valid) else None
        if law is not None:
            accepted = 1 - len(_missed(law.pattern, bad)) / len(bad)
            # Part of a formal language's rule would stand in the way of the whole.
            if accepted <= (0 if screening.have_few_letters(good) else _MOST_MISSED):
                found.append((accepted, -len(good), Finding(law, valid)))
    return min(found, key=lambda own: own[:2])[2] if found else None


def _excluding(good: Sequence[str], bad: Sequence[str]) -> Expression:
    """Good values that look odd are left out only if that excludes more bad ones than it loses."""
    sample = _fitted(good)
    patterns = [_narrowed(fit_values(sample, without_odd), good, bad) for without_odd in (False, True)]
    return min(patterns, key=lambda pattern: _mistakes(pattern, good, bad))


def _mistakes(pattern: Expression, good: Sequence[str], bad: Sequence[str]) -> int:
    return len(_missed(pattern, good)) + len(bad) - len(_missed(pattern, bad))


def _narrowed(fit: Fit, good: Sequence[str], bad: Sequence[str]) -> Expression:
    """Each field is narrowed as little as will exclude the bad values that it can."""
    narrowed: dict[Fit, Expression] = {}
    fewest = _mistakes(fit.expression(), good, bad)
    for field in fit.fields():
        for option in narrower(field) if fewest else ():
            mistakes = _mistakes(fit.expression(narrowed | {field: option}), good, bad)
            if mistakes < fewest:
                narrowed[field] = option
                fewest = mistakes
    return fit.expression(narrowed)
