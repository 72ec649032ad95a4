"""Updates for one Elman or SCRN layer and its softmax, without autograd.

These networks do so little arithmetic that PyTorch's passes over whole tensors take most of their time. `Learner` is
the reference: given the same dropout, this one makes the same updates up to rounding.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ritornel.data.batches import Batch
from ritornel.kernels import cheap_core, softmax_loss
from ritornel.kernels.recurrence import ACTIVATIONS
from ritornel.models.neural import INPUT_GAIN, NeuralPredictor
from ritornel.models.prediction import Events, Outcomes
from ritornel.nn.backend import arrays, use_fused
from ritornel.nn.heads.softmax import ClassSoftmax
from ritornel.training.learner import Learner

_BLOCK = 64  # rows that go through all the steps together, and stay in the cache

Spans = list[tuple[int, int]]


def suits(predictor: NeuralPredictor) -> bool:
    network = predictor.network
    plain = network.layers == 1 and not (predictor.repeat or predictor.direct or network.embedding)
    usual = network.context_to_hidden and not (network.learn_alpha or network.delay_context)
    fused = use_fused(network.backend, predictor.softmax.weight)
    return predictor.core_name in ("elman", "scrn") and plain and usual and fused


class FusedLearner(Learner):
    predictor: NeuralPredictor

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        softmax, network = self.predictor.softmax, self.predictor.network
        layer: Any = self.predictor.cores[0].get_submodule("layers.0")
        self._width, self._activation = layer.output_size, ACTIVATIONS.index(network.activation)
        self._layer = [layer.input.weight, layer.input.bias, layer.recurrence.weight]
        self._alpha = np.zeros(0, np.float32)
        if self.predictor.core_name == "scrn":
            self._layer += [layer.context_input.weight, layer.context_to_hidden.weight]
            self._alpha = layer.alpha_logit.sigmoid().numpy()
        else:
            self._layer += [torch.empty(0, self._width), torch.empty(network.hidden, 0)]
        self._class_layer = softmax.class_layer if isinstance(softmax, ClassSoftmax) else softmax
        self._table, self._slots, self._classes = arrays(softmax.weight, softmax.slots, softmax.classes)
        self._sizes = np.bincount(self._classes)
        self._member_starts = np.concatenate([[0], np.cumsum(self._sizes)])
        self._space = np.empty((2, 0), np.float32)

    def updates(self, batch: Batch, rate: Callable[[], float], rng: np.random.Generator) -> Iterator[tuple[int, float]]:
        (order, spans), state = self._blocks(batch), np.zeros((len(batch.inputs), self._width), np.float32)
        for window in batch.part(rows=order).windows(self.settings.bptt):
            masks = self._masks(len(order), rng)
            loss, gradients = self._pass(window, spans, state, masks, 1 / self.settings.batch, learning=True)
            norm = self.optimiser.step(gradients, rate(), self.spread)
            loss *= self.settings.batch / max(float(window.weights.sum()), 1e-9)
            yield int(window.mask.sum()), loss if math.isfinite(norm) else math.nan

    def _masks(self, rows: int, rng: np.random.Generator) -> np.ndarray:
        """[2, rows, width]: the factors of `locked_dropout` on the inputs and the outputs, from fewer random bits."""
        network = self.predictor.network
        rates = np.array([network.input_dropout, network.dropout], np.float32)[:, None, None]
        draws = np.frombuffer(rng.bytes(4 * rows * self._width), np.uint16).reshape(2, rows, -1)
        gains = np.array([INPUT_GAIN, 1], np.float32)[:, None, None] / (1 - rates)
        return (draws >= (rates * 65535).astype(np.uint16)) * gains

    def _total_loss(self, batches: Sequence[Batch]) -> float:
        total = 0.0
        for batch in batches:
            state = np.zeros((len(batch.inputs), self._width), np.float32)
            masks = np.stack([state + INPUT_GAIN, state + 1])
            order, spans = self._blocks(batch)
            for window in batch.part(rows=order).windows(128):
                total += self._pass(window, spans, state, masks, 1, learning=False)[0]
        return total

    def _blocks(self, batch: Batch) -> tuple[np.ndarray, Spans]:
        """An order for the rows, and its spans: blocks of like work, as many for each shard, with the longest first."""
        count = self.shards * -(-len(batch.inputs) // (self.shards * _BLOCK))
        longest_first = np.argsort(-batch.mask.sum(axis=1), kind="stable")
        blocks = [longest_first[block::count] for block in range(count)]
        return np.concatenate(blocks), list(pairwise(accumulate(map(len, blocks), initial=0)))

    def _pass(
        self, window: Batch, spans: Spans, state: np.ndarray, masks: np.ndarray, scale: float, learning: bool
    ) -> tuple[float, list[list[list[Any]]]]:
        """The loss times `scale`, and each shard's gradients. It moves `state` on to the end of the window."""
        count, steps = window.inputs.shape
        if (size := (steps + 1) * state.size) > self._space.shape[1]:  # kept, since fresh pages are slow to touch
            self._space = np.empty((2, size * 5 // 4), np.float32)
        states, slopes = (part[:size].reshape(steps + 1, *state.shape) for part in self._space)
        slots = self._slots[np.minimum(window.inputs.T, len(self._slots) - 1).ravel()].reshape(steps, count)
        slots[~window.mask.T] = -1
        drive, bias, recurrent, context_drive, context = arrays(*self._layer)
        layer = cheap_core.Layer(np.concatenate([drive, context_drive]), bias, recurrent, context)
        transposed = cheap_core.Layer(*(np.ascontiguousarray(part.T) for part in layer))

        def run_core(kernel: Any, weights: cheap_core.Layer, shard: int, *more: Any) -> None:
            for span in spans[shard :: self.shards]:
                kernel(self._table, slots, masks[0], weights, self._alpha, self._activation, states, *span, *more)

        def backward(shard: int) -> list[tuple[Tensor, Any]]:
            grads = cheap_core.Layer(*map(np.zeros_like, layer))
            run_core(cheap_core.backward, layer, shard, slopes[1:], grads, slopes[1:])
            parts = grads.inputs[: len(bias)], grads.bias, grads.recurrent, grads.inputs[len(bias) :], grads.context
            return list(zip(self._layer, map(torch.from_numpy, parts), strict=True))

        states[0] = state
        self.spread(partial(run_core, cheap_core.forward, transposed), self.shards)
        state[:] = states[-1]
        features, grad_features = (part[1:].reshape(-1, self._width) for part in (states, slopes))
        loss, terms = self._softmax(window, features, masks[1], scale, learning, grad_features)
        loss += self._novelty(window, features, masks[1], scale, grad_features, terms[0])
        if not learning:
            return loss, []
        for own, of_core in zip(terms, self.spread(backward, self.shards), strict=True):
            own += of_core
        terms[0].append((self.predictor.softmax.weight, lambda _start, _stop: [(slots.ravel(), grad_features)]))
        return loss, [[[term for of, term in own if of is parameter] for parameter in self.parameters] for own in terms]

    def _softmax(
        self, window: Batch, features: np.ndarray, mask: np.ndarray, scale: float, learning: bool, grads: np.ndarray
    ) -> tuple[float, list[list[tuple[Tensor, Any]]]]:
        """Fills `grads` and the optimiser's sum for the members' rows. The other gradients come back, by shard."""
        softmax, scales = self.predictor.softmax, window.weights.T.ravel() * np.float32(scale)
        grads[(scales == 0) & window.mask.T.ravel()] = 0
        positions = np.flatnonzero(scales)
        rows = np.minimum(window.targets.T.ravel()[positions], len(self._slots) - 1)
        order = np.argsort(self._classes[rows].astype(np.min_scalar_type(softmax.class_count)), kind="stable")
        positions, rows, classes = positions[order], rows[order], self._classes[rows[order]]
        targets = positions, classes, self._slots[rows] - self._member_starts[classes], scales[positions]
        edges = self._share_out(classes)
        class_weight, class_bias = self._class_layer.weight, self._class_layer.bias + softmax.exclusion
        weights = softmax_loss.Weights(*arrays(class_weight, class_bias, softmax.weight, softmax.bias))
        columns = np.ascontiguousarray(weights.classes.T)
        total, touched, norms = self.optimiser.begin(softmax.weight)

        def work(shard: int) -> tuple[float, list[tuple[Tensor, Any]]]:
            own = softmax_loss.Targets(*(column[edges[shard] : edges[shard + 1]] for column in targets))
            owners = [class_weight, self._class_layer.bias, softmax.bias]
            parts = [torch.zeros_like(owner) for owner in owners]
            sums = softmax_loss.Weights(parts[0].numpy(), parts[1].numpy(), total, parts[2].numpy())
            given = features, mask, weights, columns, self._member_starts, int(self._sizes.max()), own, learning
            return softmax_loss.loss(*given, grads, sums, touched, norms), list(zip(owners, parts, strict=True))

        losses, terms = zip(*self.spread(work, self.shards), strict=True)
        return sum(losses), list(terms)

    def _share_out(self, classes: np.ndarray) -> list[int]:
        """Where each shard's positions begin: at equal shares of the work, but never inside a class with members."""
        sizes, counts = self._sizes, np.bincount(classes, minlength=len(self._sizes))
        # Fetching a class's weights and storing their gradient costs about as much as twenty positions do.
        work = np.cumsum(counts * (sizes + len(sizes) + 50) + 20 * sizes * (counts > 0))
        firsts = np.searchsorted(work, work[-1] * np.arange(1, self.shards) / self.shards)
        return [0, *np.searchsorted(classes, firsts).tolist(), len(classes)]

    def _novelty(
        self, window: Batch, features: np.ndarray, mask: np.ndarray, scale: float, grads: np.ndarray, terms: list[Any]
    ) -> float:
        """The loss for dividing the unknown row among novel targets. They are few, so autograd does it."""
        head, vocabulary = self.predictor.novelty, self.predictor.vocabulary
        if head is None:
            return 0.0
        rows, steps = where = np.nonzero((window.targets >= len(vocabulary)) & (window.weights != 0))
        positions = steps * len(mask) + rows
        targets, counts, weights = (
            torch.from_numpy(part[where][None]) for part in (window.targets, window.novel_count, window.weights)
        )
        with torch.enable_grad():
            values = torch.from_numpy(features[positions] * mask[rows]).requires_grad_()
            outcomes = Outcomes(vocabulary, Events(targets, weights > 0, counts))
            loss = -scale * (outcomes.log_share(targets[..., None], head(values).T)[..., 0] * weights).sum()
            grad_values, *own = torch.autograd.grad(loss, [values, head.weight, head.bias])
        grads[positions] += grad_values.numpy() * mask[rows]
        terms += zip([head.weight, head.bias], own, strict=True)
        return loss.item()
