"""Comparison units from Weyde and Kopparti, "Modelling Identity Rules with Neural Networks" (section 4)."""

from typing import Literal

import torch
from torch import Tensor, nn

from ritornel.nn.dropout import locked_dropout

MIXTURE_FLOOR = 1e-3
"""Probability mass spread over all outcomes before RBP3 renormalises, since its clip can give exact zeros."""


class _Pairwise(nn.Module):
    first: Tensor
    second: Tensor

    def __init__(self, context: int) -> None:
        super().__init__()
        if context < 2:
            raise ValueError(f"a comparison needs a context of at least 2 tokens, not {context}")
        self.context = context
        self.pairs = context * (context - 1) // 2
        first, second = torch.triu_indices(context, context, offset=1)
        self.register_buffer("first", first, persistent=False)
        self.register_buffer("second", second, persistent=False)

    def _sides(self, window: Tensor) -> tuple[Tensor, Tensor]:
        axis = -2 if window.is_floating_point() else -1
        if window.dim() < -axis or window.shape[axis] != self.context:
            raise ValueError(
                f"expected float vectors [..., {self.context}, size] or integer ids [..., {self.context}], "
                f"not {window.dtype} {list(window.shape)}"
            )
        return window.index_select(axis, self.first), window.index_select(axis, self.second)

    def extra_repr(self) -> str:
        return f"context={self.context}"


class DRn(_Pairwise):
    """DRn(i, j) = |x_i - x_j|, neuron by neuron, for the pairs (0, 1), (0, 2), ..., (1, 2), ... of a window.

    Args:
        context: The tokens in a window, 2 or more: vectors (float) [..., context, size], or ids [..., context].
        symbols: For ids, the size of their one-hot code. Higher ids share its last neuron, but are still told apart.
    """

    def __init__(self, context: int, symbols: int | None = None) -> None:
        super().__init__(context)
        self.symbols = symbols

    def forward(self, window: Tensor) -> Tensor:
        """[..., pairs * size] from a `window` of vectors or ids. Ids give a sparse tensor, with two entries a pair."""
        if window.is_floating_point():
            left, right = self._sides(window)
            return (left - right).abs().flatten(-2)
        units, values = self._active(window)
        places = torch.ones_like(units, dtype=torch.bool).nonzero().T
        places[-1] = units.flatten()
        shape = (*units.shape[:-1], self.pairs * (self.symbols or 0))
        return torch.sparse_coo_tensor(places, values.flatten(), shape, check_invariants=True).coalesce()

    def project(self, ids: Tensor, weight: Tensor, sparse: bool = False) -> Tensor:
        """DRn(`ids`) @ `weight` [pairs * symbols, size] by its active rows, with a `sparse` gradient on request."""
        units, values = self._active(ids)
        return (nn.functional.embedding(units, weight, sparse=sparse) * values[..., None]).sum(-2)

    def _active(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        if self.symbols is None:
            raise ValueError("DRn needs `symbols` to compare ids")
        left, right = self._sides(ids.long())
        starts = torch.arange(self.pairs, device=ids.device).repeat(2) * self.symbols
        units = starts + torch.cat([left, right], -1).clamp(0, self.symbols - 1)
        return units, (left != right).tile(2).to(torch.get_default_dtype())


class DRp(_Pairwise):
    """DRp(i, j) = the sum of DRn(i, j). Its window and argument are as for `DRn`."""

    def forward(self, window: Tensor) -> Tensor:
        """[..., pairs] from a `window` of vectors or ids. Ids give what one-hot codes would: 0 if equal, else 2."""
        left, right = self._sides(window)
        return (left - right).abs().sum(-1) if window.is_floating_point() else 2.0 * (left != right)


class ERBP(_Pairwise):
    """DRp as two ordinary layers, y = W2 relu(W1 x), drawn towards its wiring by a prior (Kopparti and Weyde, 2021).

    Since relu(z) + relu(-z) = |z|, two rows of W1 make a DRn unit, and W2 sums them. It takes `context` vectors of
    one `size`. The weights start at the wiring; add `penalty()`, in the chosen `norm`, to the loss.
    """

    compare_wiring: Tensor
    sum_wiring: Tensor

    def __init__(self, context: int, size: int, norm: Literal["l1", "l2"] = "l2") -> None:
        super().__init__(context)
        if norm not in ("l1", "l2"):
            raise ValueError(f"norm must be 'l1' or 'l2', not {norm!r}")
        self.norm = norm
        neurons = torch.eye(context * size).view(context, size, -1)
        differences = neurons[self.first] - neurons[self.second]
        self.register_buffer("compare_wiring", torch.cat([differences, -differences], 1).flatten(0, 1), False)
        self.register_buffer("sum_wiring", torch.eye(self.pairs).repeat_interleave(2 * size, 1), False)
        self.compare = nn.Parameter(self.compare_wiring.clone())
        self.sum = nn.Parameter(self.sum_wiring.clone())

    def forward(self, window: Tensor) -> Tensor:
        """[..., pairs] from a `window` of vectors [..., context, size]."""
        return (window.flatten(-2) @ self.compare.T).relu() @ self.sum.T

    def penalty(self) -> Tensor:
        """sum |W - D| (a Laplace prior) or sum (W - D)^2 (a Gaussian one), where D is the wiring."""
        gaps = torch.cat([(self.compare - self.compare_wiring).flatten(), (self.sum - self.sum_wiring).flatten()])
        return gaps.abs().sum() if self.norm == "l1" else gaps.square().sum()


class RepetitionEstimator(nn.Module):
    """From a window of `context` ids to a score for each position: how likely its symbol is to come next.

    It reads DRp as 1 for a match and else 0. Nearly all of DRp's own units are 2, and Adam's steps on their weights
    would add up. A wider layer, or one without dropout, would learn training sequences by heart.
    """

    def __init__(self, context: int, hidden: int = 16, dropout: float = 0.3) -> None:
        super().__init__()
        self.drp, self.dropout = DRp(context), dropout
        self.into, self.out = nn.Linear(self.drp.pairs, hidden), nn.Linear(hidden, context)

    def forward(self, window: Tensor) -> Tensor:
        units = self.into(1 - self.drp(window) / 2).relu()
        return self.out(locked_dropout(units[None], self.training * self.dropout)[0])


def repetitions(window: Tensor, target: Tensor) -> Tensor:
    """DRp-out: +1 where the id in `window` [..., context] is `target` [...], else -1."""
    return 2.0 * (window == target[..., None]) - 1.0


def output_offsets(like: Tensor, window: Tensor, repeats: Tensor) -> Tensor:
    """RBP3's offsets, shaped `like` [..., outcomes], from DRp-out or its estimate, `repeats` [..., context].

        offset[w] = sum of (repeats_i - mean(repeats)) over the positions i that hold w

    `window` holds columns; a negative one gets no offset.
    """
    centred = (repeats - repeats.mean(-1, keepdim=True)) * (window >= 0)
    return torch.zeros_like(like).scatter_add(-1, window.clamp(min=0), centred)


def late_fusion(
    probabilities: Tensor, window: Tensor, repeats: Tensor, weights: Tensor, possible: Tensor | None = None
) -> Tensor:
    """RBP3's output distribution [..., outcomes], from the network's and from DRp-out [..., context].

        q      = clip(weights[0] * probabilities + weights[1] * output_offsets, 0, 1) + floor
        result = q / sum(q)

    The paper ends with a softmax. It is taken over log q here: over q itself it could not exceed e / (e + V - 1).
    Outcomes that are not `possible` get no probability.
    """
    mixed = (weights[0] * probabilities + weights[1] * output_offsets(probabilities, window, repeats)).clamp(0, 1)
    if possible is None:
        mixed = mixed + MIXTURE_FLOOR / probabilities.shape[-1]
    else:
        mixed = (mixed + MIXTURE_FLOOR / possible.sum(-1, keepdim=True)) * possible
    return mixed / mixed.sum(-1, keepdim=True)
