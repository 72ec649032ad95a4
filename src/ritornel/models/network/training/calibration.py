"""Making a classifier's probability its chance of being right.

A network that has learned its examples by heart is sure of everything. So its logits are scaled (Guo et al. 2017) and
added to those of simpler experts, with the weights that best predict labels that none of them was trained on.
"""

from typing import NamedTuple

import numpy as np
import scipy  # which loads its parts only when they are used

from ritornel.core.corpus import Corpus
from ritornel.fitting.rehearsal import joined
from ritornel.models.network.predictor import NetworkPredictor
from ritornel.models.network.training.learner import Data
from ritornel.models.network.training.naive_bayes import naive_bayes, symbol_counts

_LEAST_SCALE = 0.01  # on the network's logits; above 0, so that it still breaks ties


class Weights(NamedTuple):
    """Of each expert. Without evidence they stay at these values."""

    network: float = 1.0
    naive_bayes: float = 0.0
    earlier_evidence: float = 1.0  # the naive Bayes of --init, whose counts cannot be made again
    label_shares: float = 0.0  # all that is left to know where the sequences say nothing


class Opinions(NamedTuple):
    """What the experts say of sequences that they were not trained on."""

    logits: np.ndarray  # [sequences, labels, experts]
    truth: np.ndarray  # [sequences], the numbers of the right labels


class Experts:
    """A network, and what is counted in the `data` that it was trained on. Evidence is [V + 1, labels]."""

    def __init__(self, network: NetworkPredictor, data: Data, earlier_evidence: np.ndarray) -> None:
        self._network, self._earlier_evidence = network, earlier_evidence
        labels = network.labels
        training = joined(data.training, data.rehearsal.training) if data.rehearsal else data.training
        self._evidence = naive_bayes(training, labels) if network.design.bayes else np.zeros_like(earlier_evidence)
        counts = np.bincount(training.label_numbers(labels), minlength=len(labels))
        # Rehearsed samples do not come in the shares that the labels have.
        self._log_shares = np.zeros(len(labels)) if data.rehearsal else np.log(counts + 0.5)

    def opinions(self, corpus: Corpus) -> Opinions:
        of_network = self._network.label_log_probs(corpus)
        logits = np.zeros((*of_network.shape, len(Weights._fields)))
        logits[..., 0] = of_network
        if self._network.design.bayes:
            counts = symbol_counts(corpus)
            logits[..., 1] = counts @ self._evidence
            logits[..., 2] = counts @ self._earlier_evidence
        logits[..., 3] = self._log_shares
        return Opinions(logits, corpus.label_numbers(self._network.labels))

    def combined(self, weights: Weights) -> NetworkPredictor:
        """One classifier whose logits are the weighted sum."""
        old = self._network.arrays()
        changed = {
            "output.weight": weights.network * old["output.weight"],
            "output.bias": weights.network * old["output.bias"] + weights.label_shares * self._log_shares,
            "evidence": weights.naive_bayes * self._evidence + weights.earlier_evidence * self._earlier_evidence,
        }
        arrays = old | {name: array.astype(np.float32) for name, array in changed.items()}
        return NetworkPredictor(self._network.vocabulary, self._network.design, arrays)


def best_weights(opinions: list[Opinions], witnesses: int) -> Weights:
    """The weights of least log loss, where `witnesses` of the sequences are real and held out."""
    logits = np.concatenate([own.logits for own in opinions])
    truth = np.concatenate([own.truth for own in opinions])
    labels = logits.shape[1]
    # Platt's (1999) soft targets: a few labels that were all right do not show that the next one is certain.
    doubt = 1 / (witnesses + 2)
    targets = np.full(logits.shape[:2], doubt / labels)
    targets[np.arange(len(truth)), truth] += 1 - doubt
    usual = np.array(Weights())

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_probs = scipy.special.log_softmax(logits @ weights, axis=1)
        loss = -(targets * log_probs).sum() + np.square(weights - usual).sum()
        return loss, np.tensordot(np.exp(log_probs) - targets, logits, 2) + 2 * (weights - usual)

    # Nor can a few labels show that the network is worthless.
    least_scale = max(_LEAST_SCALE, doubt / 2)
    bounds = [(least_scale, 2), (0, 1), (0, 1), (0, 1)]
    return Weights(*scipy.optimize.minimize(loss_and_gradient, usual, jac=True, bounds=bounds).x)
