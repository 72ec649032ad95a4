"""Updates for one Elman, SCRN or LSTM layer and its heads, without PyTorch.

These networks are so small that PyTorch's passes over whole tensors, and its import, would take most of their time.
`Updater` is the reference: given the same dropout, this one makes the same updates up to rounding.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ritornel.core.batches import Batch
from ritornel.core.events import Events
from ritornel.core.predictor import Arrays
from ritornel.data.vocabulary import Vocabulary
from ritornel.fitting.loop import Updates
from ritornel.fitting.optimiser import RowAdam
from ritornel.jit.arithmetic import flushing_denormals
from ritornel.jit.compile import is_interpreted
from ritornel.models.network.design import Design
from ritornel.models.network.heads import Heads
from ritornel.models.network.inputs import Inputs, Seen
from ritornel.models.network.training.fused_heads import SymbolLoss, TimeLoss
from ritornel.models.network.training.fused_inputs import Noise, OwnInputs, SharedInputs, Terms
from ritornel.models.network.training.fused_layer import ALPHA, FusedLayer, State
from ritornel.models.network.training.plan import windows
from ritornel.models.network.training.settings import Settings
from ritornel.models.network.training.softmax_kernels import Members, Targets, within_classes
from ritornel.models.network.training.updating import TIME_WEIGHT, VALIDATING_WINDOW, BaseUpdater, Threads

# Fetching a class's weights and storing their gradient costs about as much as so many of its positions do.
_FETCHING = 12
_EACH_TARGET = 50  # what a position costs in a class of any size, in members


def suits(design: Design) -> bool:
    parts = design.direct or design.embedding or design.memory or design.labels or design.compares
    unusual = design.learn_alpha or design.delay_context or not design.context_to_hidden or design.layers > 1
    return design.core in ("elman", "scrn", "lstm") and not (parts or unusual)


@dataclass
class _Shard:
    """A thread's rows of a batch, from window to window."""

    rows: slice
    state: State
    rng: Noise


@dataclass
class _Forward:
    """A shard's pass over its positions in a window, which come a step at a time and without padding."""

    layer: FusedLayer
    symbols: SymbolLoss
    times: TimeLoss | None
    targets: np.ndarray
    weights: np.ndarray  # in the loss

    def loss(self) -> float:
        losses = self.symbols.losses()
        if self.times:
            losses += TIME_WEIGHT * self.times.losses
        return float(losses @ self.weights)

    def backward(self, grad_features: np.ndarray) -> Terms:
        terms = self.symbols.backward(self.weights, grad_features)
        if self.times:
            terms |= self.times.backward(TIME_WEIGHT * self.weights, grad_features)
        for name, more in self.layer.backward(grad_features).items():
            terms.setdefault(name, []).extend(more)
        return terms


class FusedUpdater(BaseUpdater):
    def __init__(
        self, vocabulary: Vocabulary, design: Design, weights: Arrays, settings: Settings, threads: Threads
    ) -> None:
        """`weights` change in place."""
        trained = {name: array for name, array in weights.items() if name != ALPHA}
        super().__init__(design, weights, RowAdam(trained, settings), Inputs(vocabulary, design, {}), settings, threads)
        self._heads = Heads(vocabulary, design, weights)
        shares_inputs = not (design.columns or design.clock or is_interpreted())
        self._layer_inputs = SharedInputs if shares_inputs else OwnInputs

    def learn(self, batch: Batch, rate: Callable[[], float], rng: np.random.Generator) -> Updates:
        for window, loss, gradients in self._passes(batch, list(windows(batch, self.settings.bptt)), rng):
            norm = self.optimiser.step(gradients, rate(), self.spread)
            loss /= self.scale * max(float(window.weights.sum()), 1e-9)
            yield int(window.mask.sum()), loss if math.isfinite(norm) else math.nan

    def _total_loss(self, batches: Sequence[Batch]) -> float:
        total = 0.0
        for batch in batches:
            total += sum(loss for _, loss, _ in self._passes(batch, list(batch.windows(VALIDATING_WINDOW)), None))
        return total / self.scale

    def _passes(self, batch: Batch, parts: list[Batch], rng: Noise) -> Iterator[tuple[Batch, float, list[Terms]]]:
        """Each window, its scaled loss and each shard's gradients. Without `rng` there is no dropout, nor gradients."""
        count = min(self.shards, len(batch.inputs))
        shards = []
        for first, own_rng in enumerate(rng.spawn(count) if rng else [None] * count):
            rows = slice(first, None, count)
            shards.append(_Shard(rows, State.initial(self.design, len(batch.inputs[rows])), own_rng))
        earlier = self.inputs.initial_state(len(batch.inputs))
        for part in parts:
            seen, earlier = self.inputs.read(Events.of(part), earlier)
            yield part, *self._pass(part, seen, shards, learning=rng is not None)

    def _pass(self, part: Batch, seen: Seen, shards: list[_Shard], learning: bool) -> tuple[float, list[Terms]]:
        sizes = [np.count_nonzero(part.mask[shard.rows]) for shard in shards]
        edges = np.cumsum(sizes)[:-1]
        features = np.empty((sum(sizes), self.design.core_size), np.float32)
        grad_features = np.zeros_like(features if learning else features[:0])
        own_features, own_grads = np.split(features, edges), np.split(grad_features, edges)

        passes = self._at_once(lambda at: self._forward(part, seen, shards[at], own_features[at]), len(shards))
        of_members = self._within_classes(passes, features, grad_features) if self.design.row_classes else {}
        with np.errstate(all="ignore"):  # as in `_at_once`
            loss = sum(own.loss() for own in passes)
        if not learning:
            return loss, []
        gradients = self._at_once(lambda at: passes[at].backward(own_grads[at]), len(shards))
        gradients[0] |= of_members
        return loss, gradients

    def _at_once(self, work: Callable[[int], Any], parts: int) -> list[Any]:
        def run(part: int) -> Any:
            # Weights that have diverged show in the loss, which the loop watches.
            with flushing_denormals(), np.errstate(all="ignore"):
                return work(part)

        return self.spread(run, parts)

    def _forward(self, part: Batch, seen: Seen, shard: _Shard, features: np.ndarray) -> _Forward:
        steps, own_rows = np.nonzero(part.mask[shard.rows].T)
        places = shard.rows.start + shard.rows.step * own_rows, steps
        seen = seen.at(*places)
        targets = part.targets[places]
        slots = self._heads.classes.slots.take(seen.ids, mode="clip")
        inputs = self._layer_inputs(self.design, self.weights, slots, seen, own_rows, shard.rng)
        layer = FusedLayer(self.design, self.weights, inputs)
        layer.forward(own_rows, shard.state, features, shard.rng)
        symbols = SymbolLoss(self._heads, features, seen, targets)
        times = None
        if self.design.clock and part.seconds is not None:
            times = TimeLoss(self._heads, features, targets, part.seconds[places])
        return _Forward(layer, symbols, times, targets, part.weights[places] * np.float32(self.scale))

    def _within_classes(self, passes: list[_Forward], features: np.ndarray, grad_features: np.ndarray) -> Terms:
        """Completes the passes' `log_probs`, and begins `grad_features` and the optimiser's sum for the members."""
        classes, weights = self._heads.classes, self.weights
        rows = np.concatenate([own.targets for own in passes]).clip(max=len(classes.of_rows) - 1)
        loss_weights = np.concatenate([own.weights for own in passes])
        log_rivals = np.concatenate([own.symbols.log_votes - own.symbols.log_probs for own in passes])
        groups = classes.of_rows[rows]
        positions = np.flatnonzero((classes.sizes[groups] > 1) & (loss_weights != 0))
        positions = positions[np.argsort(groups[positions].astype(np.uint16), kind="stable")]
        targets = Targets(
            positions,
            groups[positions],
            classes.places[rows[positions]],
            loss_weights[positions],
            log_rivals[positions],
            np.empty(len(positions), np.float32),
        )
        table, bias = weights["softmax.weight"], weights["softmax.bias"]
        total, touched, norms = self.optimiser.begin("softmax.weight")
        members = Members(classes.member_starts, table, bias, total, np.zeros_like(bias), touched, norms)
        edges = self._share_out(targets.classes, len(passes))

        def work(shard: int) -> None:
            own = Targets(*(column[edges[shard] : edges[shard + 1]] for column in targets))
            within_classes(features, members, own, grad_features)

        self._at_once(work, len(passes))
        log_probs = np.zeros(len(rows), np.float32)
        log_probs[positions] = targets.log_probs
        start = 0
        for own in passes:
            own.symbols.log_probs += log_probs[start : start + len(own.targets)]
            start += len(own.targets)
        return {"softmax.bias": [(None, members.grad_bias)]}

    def _share_out(self, classes: np.ndarray, shards: int) -> list[int]:
        """Where each shard's targets begin: at equal shares of the work, but never inside a class."""
        sizes = self._heads.classes.sizes
        counts = np.bincount(classes, minlength=len(sizes))
        work = np.cumsum((counts + _FETCHING * (counts > 0)) * sizes + _EACH_TARGET * counts)
        firsts = np.searchsorted(work, work[-1] * np.arange(1, shards) / shards)
        return [0, *np.searchsorted(classes, firsts).tolist(), len(classes)]
