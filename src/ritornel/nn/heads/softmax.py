"""The full and the class-factorised softmax over the rows of a weight table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn.functional import linear

from ritornel.nn.backend import Backend, arrays, use_fused
from ritornel.nn.kernels import class_softmax
from ritornel.nn.kernels.class_softmax import Classes
from ritornel.nn.sparse_gradients import assembled, hand_over

_PIECE = 60_000  # numbers of a gradient that are computed at a time, and so stay in the cache


@dataclass(frozen=True)
class SoftmaxOutput:
    """A distribution over rows at each position of `features` [..., size], computed only as far as it is asked."""

    head: "FullSoftmax | ClassSoftmax"
    features: Tensor
    class_log_probs: Tensor  # [..., classes]; in a full softmax every row is a class

    def log_prob(self, rows: Tensor) -> Tensor:
        """The log probability of one row [...] at each position."""
        of_class = self.class_log_probs.gather(-1, self.head.classes[rows][..., None])[..., 0]
        if isinstance(self.head, FullSoftmax):
            return of_class
        return of_class + self.head.within_class(self.features.flatten(0, -2), rows.flatten()).view(rows.shape)

    def log_probs(self) -> Tensor:
        """[..., rows]"""
        if isinstance(self.head, FullSoftmax):
            return self.class_log_probs
        return self.head.all_rows(self.features, self.class_log_probs)


def _table(rows: int, size: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(rows, size).uniform_(-0.1, 0.1))


def _exclusion(count: int, excluded: Sequence[int]) -> nn.Buffer:
    offsets = torch.zeros(count)
    offsets[list(excluded)] = -math.inf
    return nn.Buffer(offsets, persistent=False)


class FullSoftmax(nn.Module):
    """P(w) = softmax(W h + b)[w] over `rows` outcomes, for h of `input_size`. `excluded` rows get no probability."""

    def __init__(self, input_size: int, rows: int, *, excluded: Sequence[int] = ()) -> None:
        super().__init__()
        self.weight, self.bias = _table(rows, input_size), nn.Parameter(torch.zeros(rows))
        self.classes = nn.Buffer(torch.arange(rows), persistent=False)
        self.slots = nn.Buffer(torch.arange(rows), persistent=False)
        self.class_count = rows
        self.exclusion = _exclusion(rows, excluded)

    def forward(self, features: Tensor) -> SoftmaxOutput:
        """For `features` [..., input_size], an output with `log_prob(rows)` [...] and `log_probs()` [..., rows]."""
        return SoftmaxOutput(self, features, linear(features, self.weight, self.bias + self.exclusion).log_softmax(-1))


class ClassSoftmax(nn.Module):
    """P(w) = P(class of w) P(w | its class), which costs about the square root of a full softmax (Goodman 2001).

    A class's weights lie together: those of row w are `weight[slots[w]]`.

    Args:
        input_size: The width of the features.
        classes: Each row's class, numbered from 0 without gaps.
        excluded: Rows that get no probability. Each must be alone in its class.
        sparse: The kernel gives `weight` a sparse gradient, of the classes that were touched.
        backend: As for `Elman`.
    """

    def __init__(
        self,
        input_size: int,
        classes: Sequence[int] | Tensor,
        *,
        excluded: Sequence[int] = (),
        sparse: bool = False,
        backend: Backend = "auto",
    ) -> None:
        super().__init__()
        listed = classes.tolist() if isinstance(classes, Tensor) else classes
        numbers, self.sizes, self.members, self.member_starts, slots, self.places = Classes.of(listed, excluded)
        self.class_count = len(self.sizes)
        self.slots = nn.Buffer(torch.from_numpy(slots), persistent=False)
        self.classes = nn.Buffer(torch.from_numpy(numbers), persistent=False)
        self.weight, self.bias = _table(len(numbers), input_size), nn.Parameter(torch.zeros(len(numbers)))
        self.class_layer = nn.Linear(input_size, self.class_count)
        self.exclusion = _exclusion(self.class_count, numbers[list(excluded)].tolist())
        self.sparse, self.backend = sparse, backend

    def forward(self, features: Tensor) -> SoftmaxOutput:
        """As for `FullSoftmax.forward`."""
        logits = linear(features, self.class_layer.weight, self.class_layer.bias + self.exclusion)
        return SoftmaxOutput(self, features, logits.log_softmax(-1))

    def within_class(self, features: Tensor, rows: Tensor, offsets: Tensor | None = None) -> Tensor:
        """log P(row | its class), for `features` [n, input_size] and `rows` [n].

        The kernel adds `offsets` to the logits: flat, by class, then position, without the classes of one member.
        """
        if use_fused(self.backend, features):
            return _Fused.apply(features, self.weight, self.bias, rows, self, offsets)
        logits = linear(features, self.weight, self.bias)[:, self.slots]
        logits = logits.masked_fill(self.classes != self.classes[rows][:, None], -math.inf)
        return logits.log_softmax(-1).gather(-1, rows[:, None])[:, 0]

    def all_rows(self, features: Tensor, class_log_probs: Tensor) -> Tensor:
        """log P [..., rows] of every row, from `features` and the `class_log_probs` that `forward` gave for them."""
        # Rows by positions, so that each class is one contiguous block.
        logits = torch.addmm(self.bias[:, None], self.weight, features.reshape(-1, features.shape[-1]).T)
        classes = zip(logits.split(self.sizes.tolist()), class_log_probs.reshape(-1, self.class_count).T, strict=True)
        joined = torch.cat([block.log_softmax(0) + of_class for block, of_class in classes])
        return joined.index_select(0, self.slots).T.reshape(*features.shape[:-1], -1)


def _weight_gradient(
    features: np.ndarray,
    member_starts: np.ndarray,
    starts: np.ndarray,
    errors: np.ndarray,
    error_starts: np.ndarray,
    start: int,
    stop: int,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    size = features.shape[1]
    first, end = np.searchsorted(member_starts, start, "right") - 1, np.searchsorted(member_starts, stop)
    while first < end:
        last = min(end, np.searchsorted(member_starts, member_starts[first] + _PIECE // size + 1))
        room, run = member_starts[last] - member_starts[first], slice(first, last + 1)
        rows, values = np.empty(room, np.int64), np.empty((room, size), np.float32)
        filled = class_softmax.weight_gradient(
            features, member_starts[run], starts[run], errors[error_starts[first] :], rows, values
        )
        yield rows[:filled], values[:filled]
        first = last


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        features: Tensor,
        weight: Tensor,
        bias: Tensor,
        rows: Tensor,
        head: ClassSoftmax,
        offsets: Tensor | None,
    ) -> Tensor:
        if features.shape != (len(rows), weight.shape[1]):
            raise ValueError(f"expected a row for each of {tuple(features.shape)} features, not {len(rows)}")
        classes, order = head.classes[rows].sort(stable=True)
        counts = np.bincount(classes.numpy(), minlength=head.class_count)
        sizes = head.sizes * (head.sizes > 1)
        ctx.groups = head.member_starts, np.concatenate([[0], np.cumsum(counts)])
        ctx.head, ctx.order, ctx.back = head, order, order.argsort()
        ctx.sizes, ctx.error_starts = sizes[classes.numpy()], np.concatenate([[0], np.cumsum(counts * sizes)])
        ctx.errors = np.zeros(ctx.error_starts[-1], np.float32)
        if offsets is not None:
            ctx.errors += offsets.detach().numpy()
        ctx.features, log_probs = features.index_select(0, order), features.new_zeros(len(rows))
        ctx.slopes = features.new_zeros(len(rows) * any(ctx.needs_input_grad), features.shape[1])
        given = *arrays(ctx.features, weight, bias), *ctx.groups, head.places[rows[order].numpy()]
        class_softmax.forward(*given, ctx.errors, *arrays(log_probs, ctx.slopes))
        return log_probs[ctx.back]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        weight, grad = ctx.head.weight, grad[ctx.order]
        grad_bias, scaled = weight.new_zeros(len(weight)), (ctx.features * grad[:, None]).numpy()
        class_softmax.bias_gradient(grad.numpy(), *ctx.groups, ctx.errors, grad_bias.numpy())
        pieces = partial(_weight_gradient, scaled, ctx.groups[0], ctx.groups[1], ctx.errors, ctx.error_starts)
        grad_weight = hand_over(pieces, weight) if ctx.head.sparse else assembled(pieces, weight).to_dense()
        grad_offsets = None
        if ctx.needs_input_grad[5]:
            grad_offsets = torch.from_numpy(np.repeat(grad.numpy(), ctx.sizes) * ctx.errors)
        grad_features = (ctx.slopes * grad[:, None]).index_select(0, ctx.back)
        return grad_features, grad_weight, grad_bias, None, None, grad_offsets
