"""How a model does on each of some problems."""

from typing import NamedTuple

import numpy as np

from ritornel.core.events import Events
from ritornel.core.logarithms import log
from ritornel.core.prediction import credit, credit_among
from ritornel.core.predictor import Predictor
from ritornel.memories.network import MemoryNetwork
from ritornel.models.network.controller.problems import Problems, Steps
from ritornel.models.network.design import memory_alone
from ritornel.models.network.predictor import NetworkPredictor

_POSITIONS = 1 << 15  # in one call
_WORST_LOSS = 69.0  # nats, for a probability of 1e-30; an infinite loss would hide all the others


class Marks(NamedTuple):
    """Per sequence, over its scored symbols."""

    scored: np.ndarray
    right: np.ndarray  # the summed credit
    loss: np.ndarray  # nats
    all_right: np.ndarray  # the product of the credits

    @property
    def perfect(self) -> bool:
        return bool((self.right == self.scored).all())

    @property
    def accuracy(self) -> float:
        return float(self.right.sum() / self.scored.sum())

    @property
    def mean_loss(self) -> float:
        return float(self.loss.sum() / self.scored.sum())


def as_predictor(network: MemoryNetwork, problems: Problems) -> NetworkPredictor:
    vocabulary = problems.vocabulary
    return NetworkPredictor(vocabulary, *memory_alone(vocabulary, network.controller, network.parts, problems.labels))


def mark(predictor: Predictor, problems: Problems) -> Marks:
    counts, credits, losses, log_credits = np.zeros((4, len(problems)))
    for chosen, steps in problems.batches(_POSITIONS):
        log_probs, right = _answers(predictor, problems, chosen, steps)
        rows, _ = np.nonzero(steps.scored.T)
        counts[chosen] = np.bincount(rows, minlength=len(chosen))
        credits[chosen] = np.bincount(rows, right, len(chosen))
        losses[chosen] = np.bincount(rows, np.minimum(-log_probs, _WORST_LOSS), len(chosen))
        log_credits[chosen] = np.bincount(rows, log(right), len(chosen))
    return Marks(counts, credits, losses, np.exp(log_credits))


def _answers(
    predictor: Predictor, problems: Problems, chosen: np.ndarray, steps: Steps
) -> tuple[np.ndarray, np.ndarray]:
    """The log probability and the credit of each scored target, a sequence at a time."""
    ids = np.array(steps.inputs.T, order="C")
    targets = np.array(steps.targets.T.clip(min=0), int, order="C")
    scored = steps.scored.T
    real = np.arange(ids.shape[1]) < problems.lengths[chosen, None]
    novel_count = np.maximum.accumulate(np.maximum(ids - len(problems.vocabulary) + 1, 0), axis=1, dtype=int)
    prediction, _ = predictor(Events(ids, real, novel_count), predictor.initial_state(len(ids)))
    if problems.labels:
        of_labels = prediction.labels()
        answers = targets[scored]
        return of_labels[np.arange(len(ids)), answers], credit(of_labels, answers)
    log_probs = prediction.log_prob(targets[..., None])[scored, 0]
    return log_probs, credit_among(prediction, targets, problems.choices)[scored]
