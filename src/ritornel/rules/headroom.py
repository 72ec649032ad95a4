"""How much a predictor leaves to learn, by a look that takes a moment and needs no compiler.

Its probabilities are mixed with those of the last few symbols, as in an n-gram, and of the line so far, as in a cache.
"""

import math

import numpy as np

from ritornel.core.batches import corpus_batches
from ritornel.core.corpus import Corpus
from ritornel.core.predictor import Storable
from ritornel.data.vocabulary import END
from ritornel.fitting.trial import Entry, Trial
from ritornel.models.mixture.weights import fit_linear

_LONGEST_CONTEXT = 6  # symbols
_BACKOFF_COUNTS = 8  # that the estimate of the next shorter context is worth
_CERTAIN = 0.97  # where the predictor is this sure, its law has left no choice, and it needs no help
_TOLERANCE = 1e-5  # in the fit of the mixture's weights


def leaves_headroom(predictor: Storable, trial: Trial, margin: float) -> bool:
    """Whether that mixture saves over `margin` of its held-out bits. It was fitted to the trial's training data."""
    training_ids, training_chances = _chances(predictor, trial.job.training)
    held_ids, held_chances = _chances(predictor, trial.held)
    ids = np.append(training_ids, held_ids)
    chances = np.append(training_chances, held_chances)
    is_held = np.arange(len(ids)) >= len(training_ids)
    is_choice = chances < _CERTAIN
    judged = is_held & is_choice
    if not judged.any():
        return False

    opinions = np.column_stack([*_by_contexts(ids, chances, is_choice & ~is_held), *_by_the_line(ids, chances)])[judged]
    mixed = chances.copy()
    mixed[judged] = opinions @ fit_linear(opinions, np.ones_like(opinions), _TOLERANCE)
    return Entry(predictor, -np.log2(mixed[is_held])).beats(Entry(predictor, -np.log2(held_chances)), margin)


def _chances(predictor: Storable, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """The ids, sequence after sequence in some order, and the probability of each."""
    ids = []
    log_probs = []
    for _, batch in corpus_batches(corpus):
        windows = [prediction.log_prob(part.targets[..., None])[..., 0] for part, prediction in predictor.run(batch)]
        ids.append(batch.targets[batch.mask])
        log_probs.append(np.hstack(windows)[batch.mask])
    return np.concatenate(ids), np.exp(np.concatenate(log_probs, dtype=float)).clip(min=math.ulp(1))


def _numbered(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Equal pairs get equal numbers."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def _by_contexts(ids: np.ndarray, chances: np.ndarray, is_counted: np.ndarray) -> list[np.ndarray]:
    """For each length of context from 0, each symbol's probability, which backs off to `chances`."""
    estimates = [chances]
    contexts = np.zeros_like(ids)
    for _ in range(_LONGEST_CONTEXT):
        contexts = np.roll(_numbered(contexts * (ids != END), ids), 1)
        grams = _numbered(contexts, ids)
        of_gram = np.bincount(grams, is_counted)[grams]
        of_context = np.bincount(contexts, is_counted)[contexts]
        estimates.append((of_gram + _BACKOFF_COUNTS * estimates[-1]) / (of_context + _BACKOFF_COUNTS))
    return estimates


def _by_the_line(ids: np.ndarray, chances: np.ndarray) -> list[np.ndarray]:
    """Each symbol's share of those before it in its line, and of those that followed its predecessor there."""
    lines = np.cumsum(np.roll(ids, 1) == END)
    estimates = []
    for contexts in lines, _numbered(lines, np.roll(ids, 1)):
        estimates.append((_times_before(_numbered(contexts, ids)) + chances) / (_times_before(contexts) + 1))
    return estimates


def _times_before(keys: np.ndarray) -> np.ndarray:
    order = np.argsort(keys, kind="stable")
    times = np.empty_like(keys)
    times[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return times
