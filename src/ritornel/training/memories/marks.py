"""How a memory network with rounded actions does on each of some problems."""

from typing import NamedTuple

import numpy as np

from ritornel.models.memory_network import MemoryNetwork
from ritornel.training.memories.problems import Problems, Steps

_BATCH_NUMBERS = 1 << 23


class Marks(NamedTuple):
    """Per sequence, over its scored symbols."""

    scored: np.ndarray
    right: np.ndarray  # the target is strictly the likeliest
    loss: np.ndarray  # nats

    @property
    def perfect(self) -> bool:
        return bool((self.right == self.scored).all())

    @property
    def accuracy(self) -> float:
        return float(self.right.sum() / self.scored.sum())

    @property
    def mean_loss(self) -> float:
        return float(self.loss.sum() / self.scored.sum())


def _chances(network: MemoryNetwork, steps: Steps, choices: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The probability of each scored target, and that of its likeliest rival."""
    trace, _ = network.run(steps.inputs)
    time, column = np.nonzero(steps.scored)
    logits = trace.hidden[time, :, column] @ network.output.T + network.bias.T
    targets, each, unknown = steps.targets[time, column], np.arange(len(time)), network.rows - 1
    base = np.exp(logits[:, : network.rows] - logits[:, : network.rows].max(1, keepdims=True), dtype=np.float64)
    base /= base.sum(1, keepdims=True)
    fronts = trace.fronts[time, : network.gates, column].astype(np.int64)
    gates = network.gate_weights(logits, fronts >= 0)
    base *= 1 - gates.sum(1, keepdims=True)
    for gate, front in zip(gates.T, fronts.T, strict=True):
        base[each, front.clip(0, unknown)] += gate * (front < unknown)
    copied = (gates * (fronts == targets[:, None]) * (fronts >= unknown)).sum(1)
    own = copied + base[each, np.minimum(targets, unknown)] * steps.shares[time, column]
    # Against a novel rival the target must beat the whole unknown row and all the gates to novel symbols: a bound.
    base[:, unknown] += (gates * (fronts != targets[:, None]) * (fronts >= unknown)).sum(1)
    base[each[targets < unknown], targets[targets < unknown]] = 0
    return own, (base[:, choices] if choices else base).max(1)


def mark(network: MemoryNetwork, problems: Problems) -> Marks:
    marks = Marks(*np.zeros((3, len(problems))))
    for chosen, steps in problems.batches(_BATCH_NUMBERS // (network.controller.hidden + network.rows)):
        own, rival = _chances(network, steps, problems.choices)
        column = np.nonzero(steps.scored)[1]
        for total, values in zip(marks, (None, own > rival, -np.log(np.maximum(own, 1e-30))), strict=True):
            total[chosen] = np.bincount(column, values, len(chosen))
    return marks
