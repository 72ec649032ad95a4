"""One symbol at a time through kernels alone. NumPy takes far longer to start its operations than to do them."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ritornel.core.predictor import Cursor, Predictor
from ritornel.models.network import step_kernels as step
from ritornel.models.network.encoder import Encoder
from ritornel.models.network.heads import Heads
from ritornel.models.network.inputs import Earlier
from ritornel.nn.kernels.repeat import lag_spans


class NetworkState(NamedTuple):
    inputs: Earlier
    cores: tuple[Any, ...]
    pooled: tuple[np.ndarray, ...] | None = None


class Stepper:
    """The weights of a network of one layer that reads symbols alone, in the order of the kernels' arguments."""

    def __init__(self, encoder: Encoder, heads: Heads) -> None:
        design, weights, classes = heads.design, heads.weights, heads.classes
        self.known, self.remembered = len(heads.vocabulary), heads.vocabulary.remembered
        self.encoder, self.gain, self.width = encoder, design.gain, design.core_size
        self.reach = design.reach * design.repeats
        self.table, self.bias = weights["softmax.weight"], weights["softmax.bias"]
        self.classes, self.places = classes.of_rows.tolist(), classes.places.tolist()
        self.starts = classes.member_starts.tolist()
        layer = heads.class_layer
        self.class_layer = weights[f"{layer}.weight"], weights[f"{layer}.bias"] + heads.exclusion
        if not heads.vocabulary.closed:
            self.novelty = weights["novelty.weight"][0], float(weights["novelty.bias"][0])
        if design.repeats:
            scores = weights["repeat.scores.weight"], weights["repeat.scores.bias"]
            by_kind = float(weights["repeat.kind_scale"]), weights["repeat.kind_bias"]
            self.clues = (span_of_lag := lag_spans(design.reach)[1]), weights["clues"]
            self.votes = classes.of_rows, span_of_lag, *scores, *by_kind


class StepCursor(Cursor):
    """The general cursor is its reference, and gives its whole distributions."""

    def __init__(self, stepper: Stepper, predictor: Predictor, state: NetworkState, index: int, count: int) -> None:
        self._predictor, self._state, self._input = predictor, state, (index, count, {})  # quicker than super()
        self._stepper, self._count, self._next, self._lengths = stepper, count, state, np.empty(stepper.reach, np.uint8)

    def _stepped(self) -> NetworkState:
        if self._next is self._state:
            own, (earlier, (before,), _), index = self._stepper, self._state, self._input[0]
            values, units = own.encoder.table[own.encoder.slots[min(index, own.known)]], np.empty_like(before)
            if own.reach:
                history, earlier = earlier.history[0], Earlier(np.empty(earlier.history.shape, np.int32))
                values = step.remember(history, index, *own.clues, values, earlier.history[0], self._lengths)
            step.core(values, own.gain, before[0], units[0], *own.encoder.layers[0])
            self._next = NetworkState(earlier, (units,))
        return self._next

    def log_prob(self, index: int) -> float:
        own, row, (earlier, (units,), _) = self._stepper, min(index, self._stepper.known), self._stepped()
        features, group = units[0, : own.width], own.classes[row]
        members = slice(own.starts[group], own.starts[group + 1])
        found = step.softmax(features, *own.class_layer, own.table[members], own.bias[members], group, own.places[row])
        (log_prob, of_classes), new = found, own.known + self._count
        remembered = self._count and min(self._count, own.remembered)
        if index >= own.known and remembered:
            logit = float(own.novelty[0] @ features) + own.novelty[1]
            log_prob -= np.logaddexp(0, -logit) if index == new else np.logaddexp(0, logit) + math.log(remembered)
        if not own.reach:
            return float(log_prob)
        oldest = new - remembered
        hit, total = step.votes(features, of_classes, earlier.history[0], self._lengths, index, oldest, *own.votes)
        return (math.log(math.exp(log_prob) + hit) if hit > 1e-30 else float(log_prob)) - math.log1p(total)

    def after(self, index: int, novel_count: int, _attributes: Mapping[str, float]) -> "StepCursor":
        return StepCursor(self._stepper, self._predictor, self._stepped(), index, novel_count)
