"""The finder of regular languages, from labelled lines or from valid ones alone."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.rule import Rule
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.fitting.job import Job
from ritornel.models.automaton.merging import MOST_SYMBOLS, too_varied
from ritornel.rules.automaton.climbing import Budget
from ritornel.rules.automaton.factors import Factor, product
from ritornel.rules.automaton.labelled import language_from_labels, more_orderly_label
from ritornel.rules.automaton.law import AutomatonLaw
from ritornel.rules.automaton.tables import SINK, START, Acceptor, Lines, whole_lines
from ritornel.rules.automaton.unlabelled import language_of
from ritornel.rules.evidence import broken_lines
from ritornel.rules.finding import Finding, conventionally_valid

_CLIMBING_STEPS = 5e8  # one or two seconds
# A large automaton with many arcs that were taken only once is a list of the cases so far, and new ones will break it.
_LARGE = 24  # states
_LARGE_FOR_A_LOG = 6  # whose rare paths are better left to laws of order
_UNSETTLED_SHARE = 0.05  # of its arcs

# To an automaton, the near misses of these kinds of law look like wrong labels. It sees only the lines that they keep.
_BEYOND_AUTOMATA = ("function", "halves")

_FEW_LENGTHS = 3
_LINES_PER_LENGTH = 8  # on average; with fewer, other lengths are to be expected
_SERIES_WIDTH = 2  # states for each position. A wider automaton was merely sampled at one length


def find(job: Job, start: Finding | None) -> Finding | None:
    corpus = job.training.with_ends()
    has_novel_symbols = (corpus.ids >= len(corpus.vocabulary)).any()
    if has_novel_symbols or not 1 < len(corpus.vocabulary) <= MOST_SYMBOLS or END not in corpus.ids:
        return None
    return _from_labels(job, start) if job.structure.labelled else _from_lines(job, corpus, start)


def _acceptor_of(start: Finding | None, vocabulary: Vocabulary) -> Acceptor | None:
    if start is None or not isinstance(start.law, AutomatonLaw):
        return None
    return Acceptor.of(start.law.arcs, vocabulary.symbols[1:])


def _from_lines(job: Job, corpus: Corpus, start: Finding | None) -> Finding | None:
    if too_varied(corpus):
        return None
    lines = whole_lines(corpus)
    acceptor = language_of(lines, Budget(job, _CLIMBING_STEPS), _acceptor_of(start, corpus.vocabulary))
    if acceptor is None:
        return None
    acceptor = _with_its_lengths(acceptor, lines) if corpus.vocabulary.end else acceptor.ending_anywhere()
    law = AutomatonLaw(corpus.vocabulary, acceptor.arcs(corpus.vocabulary))
    return None if _is_unsettled(law, lines, _LARGE_FOR_A_LOG if job.reading.symbol else _LARGE) else Finding(law)


def _with_its_lengths(acceptor: Acceptor, lines: Corpus) -> Acceptor:
    """The search disregards lengths. But where lines are a fixed series of steps, their few lengths are the rule's."""
    accepted = acceptor.accepts(Lines(lines))
    lengths = np.unique(lines.lengths[accepted] - 1)
    if not 0 < len(lengths) <= min(_FEW_LENGTHS, accepted.sum() / _LINES_PER_LENGTH):
        return acceptor
    states = np.arange(START + lengths.max() + 1)
    next_states = np.where((states == SINK) | (states == states[-1]), SINK, states + 1)
    counting = Acceptor(np.tile(next_states[:, None], acceptor.table.shape[1]), np.isin(states - START, lengths))
    both = product([Factor(acceptor.without_dead_ends(), np.logical_and), Factor(counting, np.logical_and)])
    is_a_series = both is not None and len(both.arcs(lines.vocabulary)) <= _SERIES_WIDTH * len(states)
    return both if both is not None and is_a_series else acceptor


def _is_unsettled(law: AutomatonLaw, lines: Corpus, large: int) -> bool:
    if len(law.arcs) < large:
        return False
    uses = law.tallied(lines).uses
    return Counter(uses.values())[1] > _UNSETTLED_SHARE * len(uses)


def _from_labels(job: Job, start: Finding | None) -> Finding | None:
    vocabulary = job.vocabulary
    label = start.valid_label if start else None
    beside = tuple(law for law in (job.rule.laws if job.rule else ()) if law.kind in _BEYOND_AUTOMATA)
    if beside:
        job = replace(job, training=job.training.select(np.flatnonzero(~broken_lines(Rule(beside), job.training))))
        ((label, _),) = Counter(job.training.labels).most_common(1)
    label = label or conventionally_valid(job.labels(), job.reading.label) or more_orderly_label(job.training)
    acceptor = language_from_labels(job, label, _acceptor_of(start, vocabulary))
    arcs = acceptor.arcs(vocabulary) if acceptor else None
    return Finding(AutomatonLaw(vocabulary, arcs), label, beside=beside) if arcs else None
