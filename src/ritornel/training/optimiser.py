"""AdamW that updates only the rows that a batch touched, with clipping, over the gradients of several shards."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, zip_longest
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ritornel.kernels import adam
from ritornel.nn.backend import arrays, use_fused
from ritornel.nn.sparse_gradients import Pieces, assembled
from ritornel.training.settings import LoopSettings

SECOND_BETA, EPSILON = 0.995, 1e-8
_LARGE = 50_000  # numbers in a table
_WARY_EPSILON = 0.25  # in units of one symbol's gradient; chosen on the Penn Treebank's validation text

Gradients = Sequence[Sequence[Tensor | Pieces]]  # for each parameter, the terms of its gradient
Spread = Callable[[Callable[[int], Any], int], list[Any]]  # runs work(0), ..., work(n - 1), perhaps at once


def in_turn(work: Callable[[int], Any], parts: int) -> list[Any]:
    return [work(part) for part in range(parts)]


def _as_table(tensor: Tensor) -> Tensor:
    return tensor.detach().view(len(tensor) if tensor.dim() > 1 else 1, -1)


def _share(table: np.ndarray, part: int, parts: int) -> tuple[int, int]:
    """A thread's rows. The first takes all of a small table, since threads would only queue for the interpreter."""
    if table.size < _LARGE:
        return 0, len(table) * (part == 0)
    return len(table) * part // parts, len(table) * (part + 1) // parts


class RowAdam:
    """Untouched rows keep their weights and moments, as in `torch.optim.SparseAdam`. Biases do not decay.

    Adam takes a full step on the faintest evidence, which makes weights that are seen once or twice learn their
    examples by heart. Those of the parameters in `wary` move in proportion to their gradient instead.
    """

    def __init__(self, parameters: Sequence[Tensor], settings: LoopSettings, wary: Sequence[Tensor] = ()) -> None:
        own = {id(parameter): _WARY_EPSILON / settings.batch for parameter in wary}
        self._epsilons = [own.get(id(parameter), EPSILON) for parameter in parameters]
        self.settings, self.steps = settings, 0
        self._indices = {id(parameter): index for index, parameter in enumerate(parameters)}
        self._begun: int | None = None
        self._tables = [_as_table(parameter) for parameter in parameters]
        self._decays = [settings.weight_decay * (parameter.dim() > 1) for parameter in parameters]
        self.means, self.squares, self._totals = ([torch.zeros_like(table) for table in self._tables] for _ in range(3))
        self._touched = [torch.zeros(len(table), dtype=torch.bool, device=table.device) for table in self._tables]
        self._fused = use_fused(settings.backend, self._tables[0])
        if self._fused:
            columns = self._tables, self.means, self.squares, self._totals, self._touched
            self._arrays = [arrays(*tensors) for tensors in zip(*columns, strict=True)]
            self._norms = [np.zeros(len(table), np.float32) for table in self._tables]
            self._every_row = np.arange(max(map(len, self._tables)))

    def begin(self, parameter: Tensor) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Let a kernel start the next step's sum for a large table in place, in the manner of `adam.add_rows`."""
        self._begun = index = self._indices[id(parameter)]
        *_, total, touched = self._arrays[index]
        touched[:], self._norms[index][:] = False, 0
        return total, touched, self._norms[index]

    def step(self, shards: Sequence[Gradients], rate: float, spread: Spread = in_turn) -> float:
        """Apply the sum of the shards' gradients, unless it is not finite or is to be skipped. Returns its norm."""
        parts = len(shards)
        if self._fused:
            norm = math.sqrt(sum(spread(lambda part: self._sum_fused(shards, part, parts), parts)))
            self._begun = None
        else:
            norm = math.sqrt(self._sum(shards))
        clipping, clip = self.settings.clipping, self.settings.clip
        if not math.isfinite(norm) or (clipping == "skip" and norm > clip):
            return norm
        self.steps += 1
        scale = clip / max(norm, clip) if clipping == "norm" else 1.0
        correction = math.sqrt(1 - SECOND_BETA**self.steps)
        step = rate * correction / (1 - self.settings.momentum**self.steps)
        limit = clip if clipping == "value" else math.inf
        pairs, betas = zip(self._decays, self._epsilons, strict=True), (self.settings.momentum, SECOND_BETA)
        factors = [(scale, limit, 1 - rate * decay, step, *betas, epsilon * correction) for decay, epsilon in pairs]
        if self._fused:
            spread(lambda part: self._update_fused(np.array(factors, np.float32), part, parts), parts)
        else:
            self._update(factors)
        return norm

    def _sum(self, shards: Sequence[Gradients]) -> float:
        for total, touched, *grads in zip(self._totals, self._touched, *shards, strict=True):
            total.zero_()
            touched.zero_()
            for term in chain(*grads):
                grad = term if isinstance(term, Tensor) else assembled(term, total)
                total += grad.to_dense().reshape(total.shape)
                touched[grad._indices()[0] if grad.is_sparse and grad.dim() > 1 else slice(None)] = True
        return sum(float(total.square().sum()) for total in self._totals)

    def _update(self, factors: Sequence[tuple[float, ...]]) -> None:
        for index, (scale, limit, keep, step, beta1, beta2, epsilon) in enumerate(factors):
            rows, weights = self._touched[index], self._tables[index]
            grad = (self._totals[index][rows] * scale).clamp(-limit, limit)
            mean = self.means[index][rows] = beta1 * self.means[index][rows] + (1 - beta1) * grad
            square = self.squares[index][rows] = beta2 * self.squares[index][rows] + (1 - beta2) * grad**2
            weights[rows] = keep * weights[rows] - step * mean / (square.sqrt() + epsilon)

    def _sum_fused(self, shards: Sequence[Gradients], part: int, parts: int) -> float:
        squared = 0.0
        for index, (own, norms, *grads) in enumerate(zip(self._arrays, self._norms, *shards, strict=True)):
            *_, total, touched = own
            start, stop = _share(total, part, parts)
            if start == stop:
                continue
            if index != self._begun:
                touched[start:stop], norms[start:stop] = False, 0
            terms = [self._pieces(term, total.shape, start, stop) for term in chain(*grads)]
            # In step, so that each piece is added to rows that the other shards have just brought into the cache.
            for rows, values in filter(None, chain.from_iterable(zip_longest(*terms))):
                adam.add_rows(total, touched, norms, rows, values, start, stop)
            squared += float(norms[start:stop].sum())
        return squared

    def _pieces(self, term: Tensor | Pieces, shape: tuple[int, int], start: int, stop: int) -> Iterable[Any]:
        if not isinstance(term, Tensor):
            return term(start, stop)
        if term.is_sparse and term.dim() > 1:
            rows, values = term._indices().numpy()[0], term._values()
        else:
            rows, values = self._every_row[: shape[0]], term.to_dense()
        return [(rows, np.ascontiguousarray(values.numpy()).reshape(len(rows), shape[1]))]

    def _update_fused(self, factors: np.ndarray, part: int, parts: int) -> None:
        for (weights, means, squares, total, touched), own in zip(self._arrays, factors, strict=True):
            start, stop = _share(total, part, parts)
            if start < stop:
                adam.update(weights, means, squares, total, touched, start, stop, own)
