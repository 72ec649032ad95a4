"""A place in one sequence: what it predicts, and the place that a symbol leads to. Cursors never change.

PyTorch takes far longer to start its operations on one symbol than to do them, so the usual networks have a cursor
made of kernels. The general cursor is its reference.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
import torch

from ritornel.kernels import step
from ritornel.kernels.recurrence import ACTIVATIONS
from ritornel.models.neural import INPUT_GAIN, NeuralPredictor, NeuralState
from ritornel.models.prediction import Events, Prediction
from ritornel.models.predictor import Predictor, State
from ritornel.nn.backend import arrays, use_fused
from ritornel.nn.heads import repeat
from ritornel.nn.heads.softmax import ClassSoftmax


class Cursor:
    """After the one input in `events`, which came to `state`."""

    def __init__(self, predictor: Predictor, state: State, events: Events) -> None:
        self._predictor, self._state, self._events = predictor, state, events

    @cached_property
    def _forward(self) -> tuple[Prediction, State]:
        with torch.no_grad():
            return self._predictor(self._events, self._state)

    def prediction(self) -> Prediction:
        return self._forward[0]

    @torch.no_grad()
    def log_prob(self, index: int) -> float:
        return self.prediction().log_prob(torch.tensor([[[index]]], device=self._predictor.device)).item()

    def after(self, index: int, novel_count: int) -> "Cursor":
        return Cursor(self._predictor, self._forward[1], _one_event(index, novel_count, self._predictor.device))

    def quickest(self) -> "Cursor | NetworkCursor":
        """The same place, as the cursor that scores single symbols soonest."""
        predictor = self._predictor
        if not (isinstance(predictor, NeuralPredictor) and _has_kernels(predictor)):
            return self
        weights, (core,) = _Weights(predictor), self._state.cores
        parts = [torch.zeros(sum(weights.sizes))] if core is None else core if isinstance(core, tuple) else [core]
        units, history = torch.cat(parts, dim=-1).flatten().numpy(), self._state.history[0].numpy()
        return NetworkCursor(weights, units, history, int(self._events.ids), int(self._events.novel_count))


def _one_event(index: int, novel_count: int, device: torch.device) -> Events:
    ids, count = torch.tensor([[[index]], [[novel_count]]], device=device)
    return Events(ids, torch.ones_like(ids, dtype=torch.bool), count)


def _has_kernels(predictor: NeuralPredictor) -> bool:
    network = predictor.network
    usual = network.layers == 1 and network.context_to_hidden and not (network.delay_context or predictor.direct)
    fused = use_fused(network.backend, predictor.softmax.weight)
    return usual and fused and predictor.core_name in ("elman", "scrn", "gru", "lstm")


class _Weights:
    """A network's weights, in the order of the kernels' arguments."""

    def __init__(self, predictor: NeuralPredictor) -> None:
        self.predictor, softmax, head = predictor, predictor.softmax, predictor.repeat
        self.known, self.remembered = len(predictor.vocabulary), predictor.vocabulary.remembered
        self.table, self.bias, self.slots, self.classes = arrays(
            softmax.weight, softmax.bias, softmax.slots, softmax.classes
        )
        self.embedding = self.table if predictor.embedding is None else arrays(predictor.embedding)[0]
        class_layer = softmax.class_layer if isinstance(softmax, ClassSoftmax) else softmax
        self.class_layer = arrays(class_layer.weight, class_layer.bias + softmax.exclusion)
        self.member_starts = [0, *np.cumsum(np.bincount(self.classes)).tolist()]
        self.novelty = predictor.novelty and arrays(predictor.novelty.weight[0], predictor.novelty.bias)
        self._take_core(predictor)
        self.reach = head.reach if head else 0
        if head:
            self.clues = arrays(head.span_of_lag, predictor.clues)
            scores = arrays(softmax.classes, head.span_of_lag, head.scores.weight, head.scores.bias)
            self.votes = *scores, head.kind_scale.item(), *arrays(head.kind_bias), repeat.LIMIT, repeat.UNLIKELY

    def _take_core(self, predictor: NeuralPredictor) -> None:
        core: Any = predictor.cores[0]
        name, size = predictor.core_name, predictor.network.hidden
        context = [torch.empty(0, 0), torch.empty(0, 0), torch.empty(0)]
        if name == "lstm":
            kind, self.sizes = step.LSTM, (size, size)
            weights = core.weight_ih_l0, core.bias_ih_l0 + core.bias_hh_l0, core.weight_hh_l0
        else:
            (layer,) = core.layers
            kind = step.GRU if name == "gru" else ACTIVATIONS.index(predictor.network.activation)
            weights = layer.input.weight, layer.input.bias, layer.weight if name == "gru" else layer.recurrence.weight
            self.sizes = layer.state_sizes
            if name == "scrn":
                context = [layer.context_input.weight, layer.context_to_hidden.weight, layer.alpha_logit.sigmoid()]
        self.core, self.width = (kind, *arrays(*weights, *context)), core.output_size


class NetworkCursor:
    def __init__(self, weights: _Weights, units: np.ndarray, history: np.ndarray, index: int, novel_count: int) -> None:
        self._weights, self._before, self._index, self._count = weights, (units, history), index, novel_count
        values = weights.embedding[weights.slots[min(index, weights.known)]]
        self._units, self._history = np.empty_like(units), history
        if weights.reach:
            self._history, self._lengths = np.empty_like(history), np.empty(weights.reach, np.uint8)
            values = step.remember(history, index, *weights.clues, values, self._history, self._lengths)
        step.core(values, INPUT_GAIN, units, self._units, *weights.core)

    def prediction(self) -> Prediction:
        predictor, (units, history) = self._weights.predictor, map(torch.from_numpy, self._before)
        parts = units[None, None].split(self._weights.sizes, dim=-1)
        state = NeuralState((parts if len(parts) > 1 else parts[0],), history[None], history[None, :0])
        return Cursor(predictor, state, _one_event(self._index, self._count, predictor.device)).prediction()

    def log_prob(self, index: int) -> float:
        weights, row = self._weights, min(index, self._weights.known)
        features, group = self._units[: weights.width], weights.classes[row]
        start, stop = weights.member_starts[group], weights.member_starts[group + 1]
        members = weights.table[start:stop], weights.bias[start:stop]
        log_prob, of_classes = step.softmax(features, *weights.class_layer, *members, group, weights.slots[row] - start)
        new, remembered = weights.known + self._count, min(self._count, weights.remembered)
        if index >= weights.known and remembered and weights.novelty:
            logit = float(weights.novelty[0] @ features + weights.novelty[1][0])
            log_prob -= np.logaddexp(0, -logit) if index == new else np.logaddexp(0, logit) + math.log(remembered)
        if not weights.reach:
            return float(log_prob)
        window = self._history, self._lengths
        hit, total = step.votes(features, of_classes, *window, index, new - remembered, *weights.votes)
        return (math.log(math.exp(log_prob) + hit) if hit > 1e-30 else float(log_prob)) - math.log1p(total)

    def after(self, index: int, novel_count: int) -> "NetworkCursor":
        return NetworkCursor(self._weights, self._units, self._history, index, novel_count)

    def quickest(self) -> "NetworkCursor":
        return self
