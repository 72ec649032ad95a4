"""AdamW that updates only the rows that a batch touched, with clipping, over the gradients of several shards."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from ritornel.fitting import optimiser_kernels as adam
from ritornel.fitting.settings import LoopSettings
from ritornel.jit.compile import is_interpreted

SECOND_BETA, EPSILON = 0.995, 1e-8
_LARGE = 50_000  # numbers in a table

Array = Any  # NumPy's; or, for the reference alone, PyTorch's on any device
Rows = tuple[Array | None, Array]  # some rows of a table, or None for all, and their gradients
Pieces = Callable[[int, int], Iterable[Rows]]  # yields Rows that cover the touched rows of that range, perhaps more
Gradients = Mapping[str, Sequence[Rows | Pieces]]  # the terms of each weight's gradient
Spread = Callable[[Callable[[int], Any], int], list[Any]]  # runs work(0), ..., work(n - 1), perhaps at once


def in_turn(work: Callable[[int], Any], parts: int) -> list[Any]:
    return [work(part) for part in range(parts)]


def as_table(weight: Array) -> Array:
    return weight.reshape(len(weight) if weight.ndim > 1 else 1, -1)


def _has_kernels(array: Array) -> bool:
    return isinstance(array, np.ndarray) and not is_interpreted()


def pull(weights: Mapping[str, Array], towards: Mapping[str, Array], share: float) -> None:
    for name, own in weights.items():
        if _has_kernels(own):
            adam.pull(own.reshape(-1), towards[name].reshape(-1), share)
        else:
            own += share * (towards[name] - own)


def _share(table: np.ndarray, part: int, parts: int) -> tuple[int, int]:
    """A thread's rows. The first takes all of a small table, since threads would only queue for the interpreter."""
    if table.size < _LARGE:
        return 0, len(table) * (part == 0)
    return len(table) * part // parts, len(table) * (part + 1) // parts


class RowAdam:
    """Untouched rows keep their weights and moments, as in `torch.optim.SparseAdam`. Biases do not decay.

    NumPy arrays are updated by kernels, unless those are `interpreted`. Others are updated by the reference, where no
    term may name a row twice.
    """

    def __init__(
        self,
        weights: Mapping[str, Array],
        settings: LoopSettings,
        second_beta: float = SECOND_BETA,
        epsilons: Mapping[str, float] | None = None,
    ) -> None:
        self.settings, self.steps, self._second_beta = settings, 0, second_beta
        self._tables = tables = {name: as_table(weight) for name, weight in weights.items()}
        self._decays = [settings.weight_decay * (weight.ndim > 1) for weight in weights.values()]
        self._epsilons = [(epsilons or {}).get(name, EPSILON) for name in weights]
        self.means, self.squares, self._totals = ({name: 0 * table for name, table in tables.items()} for _ in range(3))
        self._norms = {name: 0 * table[:, 0] for name, table in tables.items()}
        self._touched = {name: norms != 0 for name, norms in self._norms.items()}
        self.fused = all(map(_has_kernels, tables.values()))
        self._every_row = np.arange(max(map(len, tables.values())))
        self._begun: str | None = None

    def begin(self, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Let a kernel start the next step's sum for a large table in place, as `optimiser_kernels.add_rows` does."""
        self._begun, self._touched[name][:], self._norms[name][:] = name, False, 0
        return self._totals[name], self._touched[name], self._norms[name]

    def step(self, shards: Sequence[Gradients], rate: float, spread: Spread = in_turn) -> float:
        """Apply the sum of the shards' gradients, unless it is not finite or is to be skipped. Returns its norm."""
        parts, settings = len(shards), self.settings
        squared = spread(lambda part: self._sum_fused(shards, part, parts), parts) if self.fused else self._sum(shards)
        norm, self._begun = math.sqrt(sum(squared)), None
        if not math.isfinite(norm) or (settings.clipping == "skip" and norm > settings.clip):
            return norm
        self.steps += 1
        scale = settings.clip / max(norm, settings.clip) if settings.clipping == "norm" else 1.0
        correction = math.sqrt(1 - self._second_beta**self.steps)
        step = rate * correction / (1 - settings.momentum**self.steps)
        limit = settings.clip if settings.clipping == "value" else math.inf
        pairs, betas = zip(self._decays, self._epsilons, strict=True), (settings.momentum, self._second_beta)
        factors = [(scale, limit, 1 - rate * decay, step, *betas, epsilon * correction) for decay, epsilon in pairs]
        if self.fused:
            spread(lambda part: self._update_fused(np.array(factors, np.float32), part, parts), parts)
        else:
            self._update(factors)
        return norm

    def _sum(self, shards: Sequence[Gradients]) -> list[float]:
        for name, total in self._totals.items():
            total[:], self._touched[name][:] = 0, False
            for term in chain.from_iterable(shard.get(name, ()) for shard in shards):
                assert not callable(term), "only kernels hand over pieces"
                rows = slice(None) if term[0] is None else term[0]
                total[rows] += term[1].reshape(-1, total.shape[1])
                self._touched[name][rows] = True
        return [float((total**2).sum()) for total in self._totals.values()]

    def _update(self, factors: Sequence[tuple[float, ...]]) -> None:
        for name, (scale, limit, keep, step, beta1, beta2, epsilon) in zip(self._tables, factors, strict=True):
            weights = self._tables[name]
            rows = slice(None) if self._touched[name].all() else self._touched[name]
            grad = (self._totals[name][rows] * scale).clip(-limit, limit)
            mean = self.means[name][rows] = beta1 * self.means[name][rows] + (1 - beta1) * grad
            square = self.squares[name][rows] = beta2 * self.squares[name][rows] + (1 - beta2) * grad**2
            weights[rows] = keep * weights[rows] - step * mean / (square**0.5 + epsilon)

    def _sum_fused(self, shards: Sequence[Gradients], part: int, parts: int) -> float:
        squared = 0.0
        for name, total in self._totals.items():
            (start, stop), touched, norms = _share(total, part, parts), self._touched[name], self._norms[name]
            if start == stop:
                continue
            if name != self._begun:
                touched[start:stop], norms[start:stop] = False, 0
            terms = [t(start, stop) if callable(t) else [t] for shard in shards for t in shard.get(name, ())]
            # In step, so that each piece is added to rows that the other shards have just brought into the cache.
            for rows, values in filter(None, chain.from_iterable(zip_longest(*terms))):
                rows = self._every_row[: len(total)] if rows is None else rows
                values = np.ascontiguousarray(values).reshape(len(rows), total.shape[1])
                adam.add_rows(total, touched, norms, rows, values, start, stop)
            squared += float(norms[start:stop].sum())
        return squared

    def _update_fused(self, factors: np.ndarray, part: int, parts: int) -> None:
        for (name, table), own in zip(self._tables.items(), factors, strict=True):
            start, stop = _share(table, part, parts)
            if start < stop:
                moments = self.means[name], self.squares[name]
                adam.update(table, *moments, self._totals[name], self._touched[name], start, stop, own)
