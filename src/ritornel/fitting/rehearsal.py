"""Pseudo-rehearsal (Robins 1995): samples from a trained model stand in for its data, which is not stored.

A model that goes on from `--init` trains on them beside the new data, and so keeps what the new data lacks.
"""

import math
from collections.abc import Mapping

import numpy as np

from ritornel import clock
from ritornel.core.corpus import Corpus
from ritornel.core.events import Events
from ritornel.core.prediction import Prediction
from ritornel.core.predictor import Predictor
from ritornel.data.attributes import CASE, TIME, unknown
from ritornel.data.vocabulary import END

Pools = Mapping[str, np.ndarray]  # for each attribute, the values to draw from

SYMBOLS = 40_000  # in a set of samples: enough to hold a path that one short case in a thousand takes
_MOST_PROBABILITIES = 400_000_000  # symbols times outcomes, which keeps a large vocabulary to some seconds
_PROBABILITIES_AT_ONCE = 4_000_000  # rows times outcomes, in one step
_MOST_ROWS = 256  # sequences that are drawn side by side
_LONGEST = 256  # symbols in a sample, unless the new data has longer sequences
_LONGEST_EVER = 2048
_ROUNDS = 12  # of mutation, in the search for what a classifier gives each label
_MUTATED = 0.3  # the share of a sequence's symbols that a mutation draws again
_COPIED = 0.3  # the share of drawn symbols that repeat a recent one, so that identity rules are met too
_COPY_REACH = 4  # symbols
_TYPICAL = 0.9  # the probability of its label at which a sequence is left alone


def samples(
    predictor: Predictor,
    new: Corpus,
    rng: np.random.Generator,
    symbols: int = SYMBOLS,
    pools: Pools | None = None,
    deadline: float = math.inf,
) -> Corpus:
    """Sequences like those that `predictor` was trained on; for a classifier, with their labels.

    Args:
        predictor: The earlier model.
        new: The data to be learned. The samples have its vocabulary, which begins with the predictor's.
        rng: Decides the samples.
        symbols: About how many to draw.
        pools: Values of the attributes that the predictor knows. Other attributes take theirs from `new`, since a
            network would tell samples without attributes from real cases, and keep the old for the samples alone.
        deadline: By `clock.now`. It cuts the set short, but never leaves it empty.
    """
    pools = _pools_of(new) | dict(pools or {})
    if predictor.labels:
        return _labelled_samples(predictor, new, pools, rng, symbols, deadline)
    symbols = min(symbols, _MOST_PROBABILITIES // len(predictor.vocabulary))
    parts = [_generated(predictor, new, pools, rng, symbols)]
    while sum(len(part.ids) for part in parts) < symbols and clock.now() < deadline:
        parts.append(_generated(predictor, new, pools, rng, symbols))
    return joined(*parts)


def joined(*corpora: Corpus) -> Corpus:
    """The sequences of each in turn. They share a vocabulary."""
    features = {}
    for name in dict.fromkeys(name for corpus in corpora for name in corpus.features):
        parts = [corpus.features.get(name, np.full(len(corpus.ids), unknown(name))) for corpus in corpora]
        features[name] = np.concatenate(parts)
    ids = np.concatenate([corpus.ids for corpus in corpora])
    offsets = np.append(0, np.concatenate([corpus.lengths for corpus in corpora]).cumsum())
    labels = [label for corpus in corpora for label in corpus.labels or ()]
    return Corpus(corpora[0].vocabulary, ids, offsets, features, labels or None)


def in_equal_parts(new: Corpus, rehearsed: Corpus) -> Corpus:
    """Both, with the smaller repeated. For a model that counts, a small part would look like damage."""
    smaller, larger = sorted([new, rehearsed], key=len)
    return joined(larger, *[smaller] * (len(larger) // len(smaller))) if len(smaller) else larger


def _pools_of(corpus: Corpus) -> dict[str, np.ndarray]:
    is_event = corpus.ids != END
    return {name: values[is_event] for name, values in corpus.features.items()}


def _attributes(pools: Pools, rows: int, length: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """[rows, length] each. A column may belong to the case without saying so, and half the rows keep it fixed."""
    drawn = {}
    for name, pool in pools.items():
        values = rng.choice(pool, (rows, length))
        if name == TIME:
            steps = np.diff(pool)
            waits = rng.choice(np.append(steps[steps >= 0], 0), (rows, length))
            values = values[:, :1] + waits.cumsum(1)
        else:
            fixed = name.startswith(CASE) | (rng.random(rows) < 0.5)
            values[fixed] = values[fixed, :1]
        drawn[name] = values
    return drawn


def _corpus_of(new: Corpus, ids: np.ndarray, lengths: np.ndarray, attributes: Pools) -> Corpus:
    """From padded rows."""
    real = np.arange(ids.shape[1]) < lengths[:, None]
    features = {name: np.where(ids == END, unknown(name), values)[real] for name, values in attributes.items()}
    return Corpus(new.vocabulary, ids[real].astype(np.int32), np.append(0, lengths.cumsum()), features)


def _generated(predictor: Predictor, new: Corpus, pools: Pools, rng: np.random.Generator, symbols: int) -> Corpus:
    """One batch of sequences."""
    known = len(predictor.vocabulary)
    longest = int(np.clip(new.lengths.max(), _LONGEST, _LONGEST_EVER))
    is_stream = np.count_nonzero(new.ids == END) > len(new)  # an end symbol then only ends a line
    if not predictor.vocabulary.end:
        longest = min(longest, int(new.lengths.max()))
    usual_length = min(longest, new.lengths.mean())
    rows = max(1, min(_MOST_ROWS, _PROBABILITIES_AT_ONCE // known, int(symbols / usual_length)))

    attributes = _attributes(pools, rows, longest, rng)
    ids = np.full((rows, longest), END)
    lengths = np.zeros(rows, np.int64)
    running = np.ones(rows, bool)
    inputs = np.full((rows, 1), END)
    novel_count = np.zeros((rows, 1), np.int64)
    told = {name: values[:, :1] for name, values in attributes.items() if name.startswith(CASE)}
    state = predictor.initial_state(rows)
    for step in range(longest):
        prediction, state = predictor(Events(inputs, np.ones((rows, 1), bool), novel_count, told), state)
        inputs = _drawn(prediction, rng)
        if step and predictor.timed and TIME in attributes:
            waits = prediction.durations(inputs)[0].quantile(rng.uniform(0.01, 0.99))
            attributes[TIME][:, step] = attributes[TIME][:, step - 1] + waits[:, 0]
        novel_count = np.maximum(novel_count, inputs - known + 1)
        told = {name: values[:, step, None] for name, values in attributes.items()}
        ids[:, step] = inputs[:, 0]
        lengths += running
        if not is_stream:
            running &= inputs[:, 0] != END
        if not running.any():
            break
    ids[ids >= known] += len(new.vocabulary) - known  # what was novel stays so
    return _corpus_of(new, ids, lengths, attributes)


def _drawn(prediction: Prediction, rng: np.random.Generator) -> np.ndarray:
    """Ids [rows, 1]. Unlike `Prediction.sample` it draws `<new>` too, or the rate of novel symbols would be lost."""
    cumulative = np.exp(prediction.distribution()).cumsum(-1, dtype=float)
    thresholds = rng.random((len(cumulative), 1, 1)) * cumulative[..., -1:]
    columns = np.argmax(cumulative > thresholds, -1, keepdims=True)
    return prediction.outcomes.ids(columns)[..., 0]


def _labelled_samples(
    classifier: Predictor, new: Corpus, pools: Pools, rng: np.random.Generator, symbols: int, deadline: float
) -> Corpus:
    """A classifier cannot generate. So random sequences are mutated, each towards one label, and it labels them."""
    count = max(2 * len(classifier.labels), int(symbols / (1 + new.lengths.mean())))
    lengths = _varied_lengths(new, count, rng)
    padding = np.arange(lengths.max() + 1) >= lengths[:, None]
    attributes = _attributes(pools, count, padding.shape[1], rng)
    wanted = np.arange(count), np.arange(count) % len(classifier.labels)

    def corpus_of(ids: np.ndarray) -> Corpus:
        return _corpus_of(new, np.where(padding, END, ids), lengths + new.vocabulary.end, attributes)

    def probabilities_of(ids: np.ndarray) -> np.ndarray:
        return np.exp(classifier.label_log_probs(corpus_of(ids).with_ends()))

    known = len(classifier.vocabulary)
    ids = _mutated(np.ones(padding.shape, np.int64), 1.0, known, rng)
    probabilities = probabilities_of(ids)
    for _ in range(_ROUNDS):
        if clock.now() >= deadline:
            break
        proposal = _mutated(ids, _MUTATED, known, rng)
        proposed = probabilities_of(proposal)
        better = (proposed[wanted] > probabilities[wanted]) & (probabilities[wanted] < _TYPICAL)
        ids[better] = proposal[better]
        probabilities[better] = proposed[better]
    # Labels are drawn, and not the likeliest, so that the old model's doubts are kept too.
    cumulative = probabilities.cumsum(1)
    numbers = np.argmax(cumulative > rng.random((count, 1)) * cumulative[:, -1:], 1)
    found = corpus_of(ids)
    return Corpus(new.vocabulary, found.ids, found.offsets, found.features, [classifier.labels[n] for n in numbers])


def _varied_lengths(new: Corpus, count: int, rng: np.random.Generator) -> np.ndarray:
    """Without their ends. Half are the new data's, and half range from a third to three times those."""
    lengths = rng.choice(new.lengths - new.vocabulary.end, count)
    factors = np.where(rng.random(count) < 0.5, 1, 3 ** rng.uniform(-1, 1, count))
    return np.rint(lengths * factors).astype(np.int64).clip(1, _LONGEST_EVER)


def _mutated(ids: np.ndarray, share: float, known: int, rng: np.random.Generator) -> np.ndarray:
    """A vocabulary lists its commonest symbols first, so ids are drawn by Zipf's law."""
    chosen = rng.random(ids.shape) < share
    mutated = np.where(chosen, (known ** rng.random(ids.shape)).astype(np.int64), ids)
    sources = np.arange(ids.shape[1]) - rng.integers(1, _COPY_REACH + 1, ids.shape)
    copies = chosen & (rng.random(ids.shape) < _COPIED) & (sources >= 0)
    return np.where(copies, np.take_along_axis(mutated, sources.clip(min=0), 1), mutated)
