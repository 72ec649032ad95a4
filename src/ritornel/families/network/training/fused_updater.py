"""Updates for one Elman or SCRN layer and its softmax, without autograd.

These networks do so little arithmetic that PyTorch's passes over whole tensors take most of their time. `Updater` is
the reference: given the same dropout, this one makes the same updates up to rounding.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from scipy.special import expit

from ritornel.core.batches import Batch
from ritornel.core.events import Outcomes
from ritornel.core.predictor import within
from ritornel.families.network.module import Network
from ritornel.families.network.training.plan import windows
from ritornel.families.network.training.updater import Updater
from ritornel.fitting.loop import Updates
from ritornel.fitting.optimiser import Rows
from ritornel.kernels import cheap_core, softmax_loss
from ritornel.kernels.recurrence import ACTIVATIONS
from ritornel.nn.backend import arrays

_BLOCK = 64  # rows that go through all the steps together, and stay in the cache
_LAYER = "cores.0.layers.0."
_MATRICES = "input.weight", "input.bias", "recurrence.weight", "context_input.weight", "context_to_hidden.weight"

Spans = list[tuple[int, int]]
Terms = dict[str, list[Rows]]


def suits(network: Network) -> bool:
    design = network.design
    parts = (
        design.direct or design.embedding or design.memory or design.labels or design.annotated or design.word_dropout
    )
    usual = design.context_to_hidden and not (
        design.learn_alpha or design.delay_context or design.backend == "reference"
    )
    return (
        design.core in ("elman", "scrn") and design.layers == 1 and design.relations == "none" and usual and not parts
    )


class FusedUpdater(Updater):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        softmax, design, layer = self.network.softmax, self.network.design, within(_LAYER, self.weights)
        self._width, self._activation = design.core_size, ACTIVATIONS.index(design.activation)
        absent = np.empty((0, self._width), np.float32), np.empty((design.hidden, 0), np.float32)
        self._layer = [*(layer[name] for name in _MATRICES[:3]), *map(layer.get, _MATRICES[3:], absent)]
        self._alpha = expit(layer.get("alpha_logit", np.zeros(0, np.float32)))
        self._class_layer = "softmax.class_layer" if design.row_classes else "softmax"
        self._table, self._slots, self._classes = arrays(softmax.weight, softmax.slots, softmax.classes)
        self._sizes = np.bincount(self._classes)
        self._member_starts = np.concatenate([[0], np.cumsum(self._sizes)])
        self._space = np.empty((2, 0), np.float32)

    def learn(self, batch: Batch, rate: Callable[[], float], rng: np.random.Generator) -> Updates:
        (order, spans), state = self._blocks(batch), np.zeros((len(batch.inputs), self._width), np.float32)
        for window in windows(batch.part(rows=order), self.settings.bptt):
            masks = self._masks(len(order), rng)
            loss, gradients = self._pass(window, spans, state, masks, self.scale, learning=True)
            norm = self.optimiser.step(gradients, rate(), self.spread)
            loss /= self.scale * max(float(window.weights.sum()), 1e-9)
            yield int(window.mask.sum()), loss if math.isfinite(norm) else math.nan

    def _masks(self, rows: int, rng: np.random.Generator) -> np.ndarray:
        """[2, rows, width]: the factors of `locked_dropout` on the inputs and the outputs, from fewer random bits."""
        design = self.network.design
        rates = np.array([design.input_dropout, design.dropout], np.float32)[:, None, None]
        draws = np.frombuffer(rng.bytes(4 * rows * self._width), np.uint16).reshape(2, rows, -1)
        gains = np.array([design.gain, 1], np.float32)[:, None, None] / (1 - rates)
        return (draws >= (rates * 65535).astype(np.uint16)) * gains

    def _total_loss(self, batches: Sequence[Batch]) -> float:
        total = 0.0
        for batch in batches:
            state = np.zeros((len(batch.inputs), self._width), np.float32)
            masks = np.stack([state + self.network.design.gain, state + 1])
            order, spans = self._blocks(batch)
            for window in batch.part(rows=order).windows(128):
                total += self._pass(window, spans, state, masks, 1, learning=False)[0]
        return total

    def _blocks(self, batch: Batch) -> tuple[np.ndarray, Spans]:
        """An order for the rows, and its spans: blocks of like length, longest first, each shared among the shards."""
        bands = np.array_split(np.arange(len(batch.inputs)), -(-len(batch.inputs) // (self.shards * _BLOCK)))
        blocks = [band[shard :: self.shards] for band in bands for shard in range(self.shards)]
        return np.concatenate(blocks), list(pairwise(accumulate(map(len, blocks), initial=0)))

    def _pass(
        self, window: Batch, spans: Spans, state: np.ndarray, masks: np.ndarray, scale: float, learning: bool
    ) -> tuple[float, list[Terms]]:
        """The loss times `scale`, and each shard's gradients. It moves `state` on to the end of the window."""
        count, steps = window.inputs.shape
        if (size := (steps + 1) * state.size) > self._space.shape[1]:  # kept, since fresh pages are slow to touch
            self._space = np.zeros((2, size * 5 // 4), np.float32)  # validation adds to slopes that it never set
        states, slopes = (part[:size].reshape(steps + 1, *state.shape) for part in self._space)
        slots = self._slots[np.minimum(window.inputs.T, len(self._slots) - 1).ravel()].reshape(steps, count)
        slots[~window.mask.T] = -1
        drive, bias, recurrent, context_drive, context = self._layer
        layer = cheap_core.Layer(np.concatenate([drive, context_drive]), bias, recurrent, context)
        transposed = cheap_core.Layer(*(np.ascontiguousarray(part.T) for part in layer))

        def run_core(kernel: Any, weights: cheap_core.Layer, shard: int, *more: Any) -> None:
            for span in spans[shard :: self.shards]:
                kernel(self._table, slots, masks[0], weights, self._alpha, self._activation, states, *span, *more)

        def backward(shard: int) -> Terms:
            grads = cheap_core.Layer(*map(np.zeros_like, layer))
            run_core(cheap_core.backward, layer, shard, slopes[1:], grads, slopes[1:])
            parts = grads.inputs[: len(bias)], grads.bias, grads.recurrent, grads.inputs[len(bias) :], grads.context
            return {_LAYER + name: [(None, part)] for name, part in zip(_MATRICES, parts, strict=True)}

        states[0] = state
        self.spread(partial(run_core, cheap_core.forward, transposed), self.shards)
        state[:] = states[-1]
        features, grad_features = (part[1:].reshape(-1, self._width) for part in (states, slopes))
        loss, terms = self._softmax(window, features, masks[1], scale, learning, grad_features)
        loss += self._novelty(window, features, masks[1], scale, grad_features, terms[0])
        if not learning:
            return loss, []
        for own, of_core in zip(terms, self.spread(backward, self.shards), strict=True):
            own |= of_core
        terms[0].setdefault("softmax.weight", []).append((slots.ravel(), grad_features))
        return loss, terms

    def _softmax(
        self, window: Batch, features: np.ndarray, mask: np.ndarray, scale: float, learning: bool, grads: np.ndarray
    ) -> tuple[float, list[Terms]]:
        """Fills `grads` and the optimiser's sum for the members' rows. The other gradients come back, by shard."""
        softmax, scales = self.network.softmax, window.weights.T.ravel() * np.float32(scale)
        grads[(scales == 0) & window.mask.T.ravel()] = 0
        positions = np.flatnonzero(scales)
        rows = np.minimum(window.targets.T.ravel()[positions], len(self._slots) - 1)
        order = np.argsort(self._classes[rows].astype(np.min_scalar_type(softmax.class_count)), kind="stable")
        positions, rows, classes = positions[order], rows[order], self._classes[rows[order]]
        targets = positions, classes, self._slots[rows] - self._member_starts[classes], scales[positions]
        edges = self._share_out(classes)
        names = f"{self._class_layer}.weight", f"{self._class_layer}.bias", "softmax.bias"
        class_weight, class_bias, bias = owners = [self.weights[name] for name in names]
        weights = softmax_loss.Weights(class_weight, class_bias + softmax.exclusion.numpy(), self._table, bias)
        columns = np.ascontiguousarray(weights.classes.T)
        total, touched, norms = self.optimiser.begin("softmax.weight")

        def work(shard: int) -> tuple[float, Terms]:
            own = softmax_loss.Targets(*(column[edges[shard] : edges[shard + 1]] for column in targets))
            parts = [np.zeros_like(owner) for owner in owners]
            sums = softmax_loss.Weights(parts[0], parts[1], total, parts[2])
            given = features, mask, weights, columns, self._member_starts, int(self._sizes.max()), own, learning
            # In a full softmax the classes' bias is the rows' own, and the last part is all zeros.
            terms: Terms = {name: [(None, part)] for name, part in reversed(list(zip(names, parts, strict=True)))}
            return softmax_loss.loss(*given, grads, sums, touched, norms), terms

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
        self, window: Batch, features: np.ndarray, mask: np.ndarray, scale: float, grads: np.ndarray, terms: Terms
    ) -> float:
        """The loss for dividing the unknown row among novel targets."""
        vocabulary = self.network.vocabulary
        if vocabulary.closed:
            return 0.0
        rows, steps = where = np.nonzero((window.targets >= len(vocabulary)) & (window.weights != 0))
        positions, weights = steps * len(mask) + rows, scale * window.weights[where]
        (weight,) = self.weights["novelty.weight"]
        values, targets = features[positions] * mask[rows], window.targets[where][:, None]
        outcomes = Outcomes(vocabulary, window.novel_count[where])
        logits = values @ weight + self.weights["novelty.bias"]
        signs = outcomes.share_terms(targets)[1][:, 0]
        slopes = -weights * signs * expit(-signs * logits)
        grads[positions] += slopes[:, None] * weight * mask[rows]
        terms |= {"novelty.weight": [(None, slopes @ values)], "novelty.bias": [(None, slopes.sum(keepdims=True))]}
        return float(-outcomes.log_share(targets, logits)[:, 0] @ weights)
