"""Counted evidence for a trained classifier: from little text, counts learn rare words better than gradients do."""

import numpy as np
import scipy  # which loads `optimize` only when it is used
from scipy import sparse, special

from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END
from ritornel.models.network.predictor import NetworkPredictor

_PSEUDOCOUNT = 0.5


def with_naive_bayes(classifier: NetworkPredictor, training: Corpus, validation: Corpus) -> NetworkPredictor:
    """Make the logits a * network + b * naive Bayes, with the a and b that suit `validation` best.

    Novel symbols carry no evidence, so a sequence made of them keeps the network's label.
    """
    labels = sparse.eye_array(len(classifier.labels), format="csr")[training.label_numbers(classifier.labels)]
    counts = (_symbol_counts(training).T @ labels).toarray()
    seen = counts.any(1)
    seen[[END, -1]] = False
    if not seen.any():
        return classifier
    evidence = np.zeros_like(counts)
    evidence[seen] = special.log_softmax(np.log(counts[seen] + _PSEUDOCOUNT), axis=0)
    evidence -= evidence.mean(1, keepdims=True)
    experts = np.stack([classifier.label_log_probs(validation), _symbol_counts(validation) @ evidence], -1)
    truth = np.arange(len(validation)), validation.label_numbers(classifier.labels)

    def loss(weights: np.ndarray) -> float:
        # The square keeps the network alone where the data has no preference, as when it is already always right.
        return -special.log_softmax(experts @ weights, axis=1)[truth].sum() + np.square(weights - [1, 0]).sum()

    for_network, for_counts = scipy.optimize.minimize(loss, [1, 0], bounds=[(0.1, 2), (0, 1)]).x
    weights = classifier.arrays()
    changed = {name: for_network * weights[name] for name in ("output.weight", "output.bias")}
    changed = {
        name: array.astype(np.float32) for name, array in (changed | {"evidence": for_counts * evidence}).items()
    }
    return NetworkPredictor(classifier.vocabulary, classifier.design, weights | changed)


def _symbol_counts(corpus: Corpus) -> sparse.csr_array:
    """[sequences, V + 1]"""
    known = len(corpus.vocabulary)
    entries = np.ones(len(corpus.ids)), np.minimum(corpus.ids, known), corpus.offsets.copy()
    return sparse.csr_array(entries, (len(corpus), known + 1))
