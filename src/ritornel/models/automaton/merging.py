"""Deterministic automata by state merging: from labels as EDSM does, or from frequencies as ALERGIA does.

Several attempts are made, each result is edited, and the one with the shortest description is kept.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END
from ritornel.jit.compile import interpreted
from ritornel.models.automaton.editing import edited
from ritornel.models.automaton.merging_kernels import merge, walk
from ritornel.models.automaton.predictor import Automaton
from ritornel.models.automaton.sample import CHOICE, NOTHING, OUTSIDE, PRIOR, START, Sample, restricted_to

_MOST_STATES = 1000
MOST_SYMBOLS = 128
_MOST_CELLS = 24_000_000  # in the prefix tree and its counts, which have only the first part of a larger corpus

# Natural text has many different pairs of neighbours, and new ones keep coming.
_SYMBOLS_LOOKED_AT = 200_000
_MANY_PAIRS = 300
_UNSETTLED_SHARE = 0.05  # of the pairs, that occur only once

# An automaton is compared with a baseline that has no states to speak of.
_ALLOWANCE_BITS = 200  # for its arcs, since those of the baseline are free
_MENDABLE = 1.2  # times the baseline's bits; editing will not save a worse one
_CONVINCING = 0.5  # times the baseline's bits; after so good a one, later attempts may not grow much larger
_MOST_GROWTH = 4  # times its states
_SPARE_STATES = 16

# The work that an attempt may do is in proportion to the data.
_SPARE_SYMBOLS = 10_000  # are added to the data's, so that a small sample is searched to the end
_PAIR_OVERHEAD = 4  # the steps that folding two nodes takes, besides one for each symbol


class _Settings(NamedTuple):
    """Of one attempt at merging."""

    prior: float  # the count that each outcome has beforehand. If it is tiny, one conflict forbids a merge
    window: int  # how many of the most visited blue nodes compete for the next merge
    steps_per_symbol: int  # after which it gives up


_ALERGIA = _Settings(prior=PRIOR, window=1, steps_per_symbol=1000)
_QUICK_ALERGIA = _ALERGIA._replace(steps_per_symbol=20)  # a third of a second, without a compiler
_MOST_QUICK_STATES = 32
# For labels with errors and without; first quickly, and then with the wider choice that scarce data needs.
_EDSM = (
    _Settings(prior=0.1, window=1, steps_per_symbol=600),
    _Settings(prior=1e-9, window=1, steps_per_symbol=600),
    _Settings(prior=0.1, window=8, steps_per_symbol=1200),
    _Settings(prior=1e-9, window=32, steps_per_symbol=6000),
)


def too_varied(corpus: Corpus) -> bool:
    """Whether it looks like natural text, on which merging would be a waste of time."""
    if len(corpus.vocabulary) > MOST_SYMBOLS:
        return True
    ids = corpus.ids[:_SYMBOLS_LOOKED_AT].astype(np.int64)
    pairs = ids[:-1] * (ids.max(initial=0) + 1) + ids[1:]
    _, counts = np.unique(pairs, return_counts=True)
    return len(counts) > _MANY_PAIRS and np.mean(counts == 1) > _UNSETTLED_SHARE


def merged(training: Corpus) -> Automaton | None:
    """The deterministic automaton with the shortest description, or None if the data shows none. Nothing is random."""
    corpus = training.with_ends()
    labels = sorted(set(corpus.labels or ()))
    rows = np.minimum(corpus.ids, len(corpus.vocabulary))
    symbol_count = int(rows.max(initial=0)) + 1
    cells_per_node = symbol_count + (len(labels) or symbol_count)
    ends_that_fit = np.flatnonzero(rows[: _MOST_CELLS // cells_per_node] == END)
    if symbol_count > MOST_SYMBOLS or not len(ends_that_fit) or rows[-1] != END:
        return None
    size = ends_that_fit[-1] + 1

    outcomes = rows if corpus.vocabulary.end else np.where(rows == END, NOTHING, rows)
    whole = Sample(rows, outcomes, symbol_count, symbol_count)
    if labels:
        label_at = np.repeat(corpus.label_numbers(labels).astype(np.int32), corpus.lengths)
        whole = _labelled(whole, label_at, len(labels))
        targets = _from_labels(whole.first(size), label_at[:size])
    else:
        targets = _from_frequencies(whole.first(size))
    return None if targets is None else _counted(whole, targets, corpus, labels)


def quickly_merged(lines: Corpus) -> np.ndarray | None:
    """ALERGIA's targets for a few thousand known symbols in whole lines, if it soon finds a small automaton."""
    size = len(lines.vocabulary)
    with interpreted():
        return _attempt(Sample(lines.ids, lines.ids, size, size), _QUICK_ALERGIA, _MOST_QUICK_STATES)


def _labelled(sample: Sample, label_at: np.ndarray, label_count: int) -> Sample:
    """The label whose sequences are the least orderly is taken to be that of all that lies outside the language."""
    classes = [sample.unlabelled(label_at == label) for label in range(label_count)]
    outside_label = int(np.argmax([own.bigram_bits() / len(own.rows) for own in classes]))
    on_the_way = np.where(label_at == outside_label, NOTHING, CHOICE)
    outcomes = np.where(sample.rows == END, label_at, on_the_way).astype(np.int32)
    return Sample(sample.rows, outcomes, sample.symbol_count, label_count, outside_label)


def _from_frequencies(sample: Sample) -> np.ndarray | None:
    baseline = sample.bigram_bits()
    best = _best(sample, [(sample, _ALERGIA)], baseline)
    return best if best is not None and sample.bits(best) <= baseline + _ALLOWANCE_BITS else None


def _from_labels(sample: Sample, label_at: np.ndarray) -> np.ndarray | None:
    """The sequences inside the language may show it by themselves, so ALERGIA is tried on them first."""
    inside = sample.unlabelled(label_at != sample.outside_label)
    attempts = [(inside, _ALERGIA), *((sample, settings) for settings in _EDSM)]
    baseline = sample.unigram_bits()
    best = _best(sample, attempts, baseline)
    return best if best is not None and sample.bits(best) <= baseline - 1 else None


def _best(sample: Sample, attempts: Sequence[tuple[Sample, _Settings]], baseline: float) -> np.ndarray | None:
    found = []
    most_states = _MOST_STATES
    for part, settings in attempts:
        targets = _attempt(part, settings, most_states)
        if targets is None or sample.bits(targets) >= _MENDABLE * baseline + _ALLOWANCE_BITS:
            continue
        targets = edited(sample, targets)
        found.append(targets)
        if sample.bits(targets) < _CONVINCING * baseline:
            most_states = min(most_states, _MOST_GROWTH * len(targets) + _SPARE_STATES)
    return min(found, key=sample.bits_with_choices, default=None)


def _attempt(sample: Sample, settings: _Settings, most_states: int) -> np.ndarray | None:
    """Builds the prefix tree, and merges it. None if that takes too many states or steps."""
    tree = np.zeros((START + 1 + len(sample.rows), sample.symbol_count), np.int32)
    path = walk(tree, sample.rows, True)
    counts = sample.counts(path, path.max(initial=START) + 1)
    outcomes_and_visits = np.column_stack([counts[:, :CHOICE], counts.sum(1, dtype=np.int32)])

    priors = np.array([[settings.prior], [settings.prior * sample.outcome_count]])
    log_gammas = np.pad(np.log(np.arange(len(path)) + priors).cumsum(1), [(0, 0), (1, 0)])  # less those of the priors
    steps = settings.steps_per_symbol * (len(path) + _SPARE_SYMBOLS)
    most_pairs = steps // (_PAIR_OVERHEAD + sample.symbol_count)
    red = np.zeros(most_states, np.int32)
    red_count = merge(tree, outcomes_and_visits, log_gammas, red, settings.window, most_pairs)
    return restricted_to(tree, red[:red_count]) if red_count else None


def _counted(sample: Sample, targets: np.ndarray, corpus: Corpus, labels: list[str]) -> Automaton:
    """The predictor, whose states are numbered from 0, and whose outside comes last."""
    path = sample.path(targets)
    uses = np.zeros(targets.shape, np.float32)
    np.add.at(uses, (path, sample.rows), np.float32(1))
    is_arc = targets != OUTSIDE
    is_arc[:, END] = corpus.vocabulary.end
    is_arc[OUTSIDE] = False
    sources, rows = np.nonzero(is_arc & (uses > 0))
    arc_targets = np.where(rows == END, START, targets[sources, rows])
    arcs = np.stack([rows, sources - START, arc_targets - START], 1).astype(np.int32)

    if labels:
        label_counts = sample.counts(path, len(targets))[:, :CHOICE]
        endings = np.roll(label_counts, -START, axis=0).astype(np.float32)
        last_states = path[corpus.offsets[1:] - 1]
        uncovered = _mislabelled(corpus, [labels[label] for label in label_counts.argmax(1)[last_states]])
    else:
        endings = np.zeros(0, np.float32)
        leaves = (path != OUTSIDE) & (targets[path, sample.rows] == OUTSIDE) & (sample.rows != END)
        uncovered = _departures(corpus, np.flatnonzero(leaves))
    start = np.eye(1, len(targets) - START, dtype=np.float32)[0]
    bits = sample.bits(targets)
    return Automaton(corpus.vocabulary, arcs, uses[sources, rows], start, bits, labels, endings, uncovered)


def _mislabelled(corpus: Corpus, given: list[str]) -> list[str]:
    return [
        f"{corpus.place(index)}: the rules give it the label “{given[index]}”"
        for index, label in enumerate(corpus.labels or ())
        if label != given[index]
    ]


def _departures(corpus: Corpus, places: np.ndarray) -> list[str]:
    """A note for each sequence that has one of `places`, at which there is no arc."""
    sequences = np.searchsorted(corpus.offsets, places, "right") - 1
    positions = places - corpus.offsets[sequences] + 1
    last_position = dict(zip(sequences, positions, strict=True))
    return [f"{corpus.place(index)}: symbol {position:,} has no rule" for index, position in last_position.items()]
