"""Counted evidence for a trained classifier: from little text, counts learn rare words better than gradients do."""

import numpy as np
import torch
from scipy import optimize, sparse, special

from ritornel.data.corpus import Corpus
from ritornel.data.vocabulary import END
from ritornel.models.classifier import Classifier

_PSEUDOCOUNT = 0.5


@torch.no_grad()
def add_naive_bayes(classifier: Classifier, training: Corpus, validation: Corpus) -> None:
    """Make the logits a * network + b * naive Bayes, with the a and b that suit `validation` best.

    Novel symbols carry no evidence, so a sequence made of them keeps the network's label.
    """
    labels = sparse.eye_array(len(classifier.labels), format="csr")[classifier.numbers(training)]
    counts = (_symbol_counts(training).T @ labels).toarray()
    seen = counts.any(1)
    seen[[END, -1]] = False
    if not seen.any():
        return
    evidence = np.zeros_like(counts)
    evidence[seen] = special.log_softmax(np.log(counts[seen] + _PSEUDOCOUNT), axis=0)
    evidence -= evidence.mean(1, keepdims=True)
    experts = np.stack([classifier.log_probabilities(validation), _symbol_counts(validation) @ evidence], -1)
    truth = np.arange(len(validation)), classifier.numbers(validation)

    def loss(weights: np.ndarray) -> float:
        # The square keeps the network alone where the data has no preference, as when it is already always right.
        return -special.log_softmax(experts @ weights, axis=1)[truth].sum() + np.square(weights - [1, 0]).sum()

    for_network, for_counts = optimize.minimize(loss, [1, 0], bounds=[(0.1, 2), (0, 1)]).x
    for parameter in classifier.output.parameters():
        parameter.mul_(for_network)
    classifier.evidence.copy_(torch.from_numpy(for_counts * evidence))


def _symbol_counts(corpus: Corpus) -> sparse.csr_array:
    """[sequences, V + 1]"""
    known = len(corpus.vocabulary)
    entries = np.ones(len(corpus.ids)), np.minimum(corpus.ids, known), corpus.offsets.copy()
    return sparse.csr_array(entries, (len(corpus), known + 1))
