"""How a model does on each of some problems."""

from typing import NamedTuple

import numpy as np

from ritornel.core.events import Events
from ritornel.core.logarithms import log
from ritornel.core.prediction import credit, credit_among
from ritornel.core.predictor import Predictor
from ritornel.memories.network import MemoryNetwork
from ritornel.models.network.controller.problems import Problems
from ritornel.models.network.design import memory_alone
from ritornel.models.network.predictor import NetworkPredictor

_POSITIONS = 1 << 15  # in one call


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
    marks = Marks(*np.zeros((4, len(problems))))
    for chosen, steps in problems.batches(_POSITIONS):
        ids, targets, scored = (
            np.array(a.T, order="C") for a in (steps.inputs, steps.targets.clip(min=0), steps.scored)
        )
        novel_count = np.maximum.accumulate(np.maximum(ids - len(problems.vocabulary) + 1, 0), axis=1, dtype=int)
        events = Events(ids, np.arange(ids.shape[1]) < problems.lengths[chosen, None], novel_count)
        prediction, targets = predictor(events, predictor.initial_state(len(ids)))[0], targets.astype(int)
        if problems.labels:
            log_probs, answers = prediction.labels(), targets[scored]
            own, right = log_probs[np.arange(len(ids)), answers], credit(log_probs, answers)
        else:
            own, right = (
                prediction.log_prob(targets[..., None])[scored, 0],
                credit_among(prediction, targets, problems.choices)[scored],
            )
        for total, values in zip(marks, (None, right, -np.maximum(own, -69.0), log(right)), strict=True):
            total[chosen] = np.bincount(np.nonzero(scored)[0], values, len(chosen))
    return marks._replace(all_right=np.exp(marks.all_right))
