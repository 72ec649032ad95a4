"""Updates for one Elman, SCRN or LSTM layer, its softmax and the repeat head, without autograd.

These networks are so small that PyTorch's passes over whole tensors take much of their time. `Updater` is the
reference: given the same dropout, this one makes the same updates up to rounding.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from ritornel.core.batches import Batch
from ritornel.core.events import Events, Outcomes
from ritornel.fitting.loop import Updates
from ritornel.jit.product import packed
from ritornel.models.network.design import Design
from ritornel.models.network.inputs import Seen
from ritornel.models.network.training import softmax_loss
from ritornel.models.network.training.fused_layer import FusedLayer, Terms
from ritornel.models.network.training.plan import windows
from ritornel.models.network.training.updater import Updater
from ritornel.nn.backend import arrays
from ritornel.nn.kernels.repeat import Ballot, lag_spans


def suits(design: Design) -> bool:
    parts = design.direct or design.embedding or design.memory or design.labels or design.annotated or design.compares
    unusual = design.learn_alpha or design.delay_context or not design.context_to_hidden or design.layers > 1
    return design.core in ("elman", "scrn", "lstm") and design.backend != "reference" and not (parts or unusual)


class _Window(NamedTuple):
    """A window's positions, without padding: shard by shard, and in each a step at a time."""

    seen: Seen  # [batch, time]
    rows: np.ndarray
    steps: np.ndarray
    targets: np.ndarray
    weights: np.ndarray  # in the loss
    features: np.ndarray
    grad_features: np.ndarray  # empty in validation


class FusedUpdater(Updater):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        softmax, design = self.network.softmax, self.network.design
        self._layer = FusedLayer(design, self.weights)
        self._upper = ["softmax.class_layer" if design.row_classes else "softmax", *["repeat.scores"] * design.repeats]
        self._table, self._slots, self._classes = arrays(softmax.weight, softmax.slots, softmax.classes)
        self._sizes = np.bincount(self._classes)
        self._member_starts = np.concatenate([[0], np.cumsum(self._sizes)])

    def learn(self, batch: Batch, rate: Callable[[], float], rng: np.random.Generator) -> Updates:
        for window, loss, gradients in self._passes(batch, list(windows(batch, self.settings.bptt)), rng):
            norm = self.optimiser.step(gradients, rate(), self.spread)
            loss /= self.scale * max(float(window.weights.sum()), 1e-9)
            yield int(window.mask.sum()), loss if math.isfinite(norm) else math.nan

    def _total_loss(self, batches: Sequence[Batch]) -> float:
        return (
            sum(loss for each in batches for _, loss, _ in self._passes(each, list(each.windows(128)), None))
            / self.scale
        )

    def _passes(
        self, batch: Batch, parts: list[Batch], rng: np.random.Generator | None
    ) -> Iterator[tuple[Batch, float, list[Terms]]]:
        """Each window, its scaled loss and each shard's gradients. Without `rng` there is no dropout, nor gradients."""
        count, shards = len(batch.inputs), min(self.shards, len(batch.inputs))
        states = [np.zeros((len(range(shard, count, shards)), self._layer.state_size), "f") for shard in range(shards)]
        earlier, rngs = self.inputs.initial_state(count), rng.spawn(shards) if rng else [None] * shards
        for part in parts:
            seen, earlier = self.inputs.read(Events.of(part), earlier)
            yield part, *self._pass(part, seen, states, rngs)

    def _pass(
        self, part: Batch, seen: Seen, states: list[np.ndarray], rngs: Sequence[np.random.Generator | None]
    ) -> tuple[float, list[Terms]]:
        shards, learning = len(states), rngs[0] is not None
        places = [np.nonzero(part.mask[shard::shards].T) for shard in range(shards)]
        steps, rows = np.hstack([(own[0], own[1] * shards + shard) for shard, own in enumerate(places)])
        edges = np.cumsum([0, *(len(own[0]) for own in places)])
        features = np.empty((len(rows), self._table.shape[1]), np.float32)
        figures = part.targets[rows, steps], part.weights[rows, steps] * np.float32(self.scale)
        window = _Window(seen, rows, steps, *figures, features, np.zeros_like(features[: len(rows) * learning]))

        def forward(shard: int) -> Callable[[np.ndarray], Terms]:
            own = slice(*edges[shard : shard + 2])
            slots = self._slots[np.minimum(part.inputs[rows[own], steps[own]], len(self._slots) - 1)]
            ids = np.column_stack([slots, seen.clues[rows[own], steps[own]]])
            return self._layer.forward(ids, places[shard][1], states[shard], features[own], rngs[shard])

        ways_back, (loss, terms) = self.spread(forward, shards), self._heads(window, shards)
        if learning:
            below = self.spread(lambda s: ways_back[s](window.grad_features[edges[s] : edges[s + 1]]), shards)
            for own, more in zip(terms, below, strict=True):
                own |= {name: own.get(name, []) + grads for name, grads in more.items()}
        return loss, terms

    def _heads(self, window: _Window, shards: int) -> tuple[float, list[Terms]]:
        """Fills the window's gradients and the optimiser's sum for the members' rows. The rest come back, by shard."""
        own, repeats, positions = self.weights, self.network.design.repeats, np.flatnonzero(window.weights)
        rows = np.minimum(window.targets[positions], len(self._slots) - 1)
        order = np.argsort(self._classes[rows].astype(np.min_scalar_type(len(self._sizes))), kind="stable")
        positions, rows, classes = positions[order], rows[order], self._classes[rows[order]]
        places, ids = self._slots[rows] - self._member_starts[classes], window.targets[positions].astype(np.int32)
        shares, back_to_novelty = self._novelty(window, positions)
        targets = softmax_loss.Targets(positions, classes, places, ids, window.weights[positions], shares)
        upper, bias = (np.concatenate([own[f"{name}.{end}"] for name in self._upper]) for end in ("weight", "bias"))
        bias[: len(self._sizes)] += self.network.softmax.exclusion.numpy()
        kinds = np.append(own["repeat.kind_bias"], own["repeat.kind_scale"]) if repeats else bias[:0]
        weights, columns = softmax_loss.Weights(upper, bias, self._table, own["softmax.bias"], kinds), packed(upper.T)
        (total, touched, norms), edges = self.optimiser.begin("softmax.weight"), self._share_out(classes, shards)

        def work(shard: int) -> tuple[float, Terms]:
            mine = softmax_loss.Targets(*(column[edges[shard] : edges[shard + 1]] for column in targets))
            grads = softmax_loss.Weights(*(total if part is self._table else np.zeros_like(part) for part in weights))
            given = window.features, weights, columns, self._member_starts, mine
            ballot = self._ballot(window, mine.positions) if repeats else None
            loss = softmax_loss.loss(*given, ballot, window.grad_features, grads, touched, norms)
            # In a full softmax the classes' bias is the rows' own, and replaces the members', which is all zeros.
            found = {"softmax.bias": grads.member_bias}
            found |= {"repeat.kind_bias": grads.kinds[:-1], "repeat.kind_scale": grads.kinds[-1:]}
            for name, span in zip(self._upper, [slice(len(self._sizes)), slice(len(self._sizes), None)], strict=False):
                found |= {f"{name}.weight": grads.upper[span], f"{name}.bias": grads.upper_bias[span]}
            return loss, {name: [(None, grad)] for name, grad in found.items()}

        losses, terms = zip(*self.spread(work, shards), strict=True)
        terms[0].update(back_to_novelty(targets.weights) if len(window.grad_features) else {})
        return sum(losses), list(terms)

    def _share_out(self, classes: np.ndarray, shards: int) -> list[int]:
        """Where each shard's positions begin: at equal shares of the work, but never inside a class with members."""
        sizes, counts = self._sizes, np.bincount(classes, minlength=len(self._sizes))
        # Fetching a class's weights and storing their gradient costs about as much as twenty positions do.
        each = len(sizes) + 50 + 200 * self.network.design.repeats
        work = np.cumsum(counts * (sizes + each) + 20 * sizes * (counts > 0))
        firsts = np.searchsorted(work, work[-1] * np.arange(1, shards) / shards)
        return [0, *np.searchsorted(classes, firsts).tolist(), len(classes)]

    def _ballot(self, window: _Window, positions: np.ndarray) -> Ballot:
        vocabulary, seen = self.network.vocabulary, window.seen.at(window.rows[positions], window.steps[positions])
        kinds, unset = self._classes[seen.history.clip(0, len(vocabulary))].astype(np.uint32), window.features[:0]
        spans, oldest = lag_spans(self.network.design.reach)[0], Outcomes(vocabulary, seen.novel_count).oldest
        return Ballot(
            seen.history, kinds, seen.ends, seen.lengths, spans, len(vocabulary), oldest.astype(np.int32), *[unset] * 3
        )

    def _novelty(self, window: _Window, positions: np.ndarray) -> tuple[np.ndarray, Callable[[np.ndarray], Terms]]:
        """Each target's log share of its row, and the way back, given the weights of those in the loss."""
        vocabulary, shares = self.network.vocabulary, np.zeros(len(positions), np.float32)
        if vocabulary.closed:
            return shares, lambda _: {}
        novel = np.flatnonzero(window.targets[positions] >= len(vocabulary))
        (weight,), at = self.weights["novelty.weight"], positions[novel]
        outcomes = Outcomes(vocabulary, window.seen.novel_count[window.rows[at], window.steps[at]])
        logits, targets = window.features[at] @ weight + self.weights["novelty.bias"], window.targets[at, None]
        shares[novel], signs = outcomes.log_share(targets, logits)[:, 0], outcomes.share_terms(targets)[1][:, 0]

        def backward(weights: np.ndarray) -> Terms:
            slopes = -weights[novel] * signs * expit(-signs * logits)
            window.grad_features[at] += slopes[:, None] * weight
            grads = {"novelty.weight": slopes @ window.features[at], "novelty.bias": slopes.sum(keepdims=True)}
            return {name: [(None, grad)] for name, grad in grads.items()}

        return shares, backward
