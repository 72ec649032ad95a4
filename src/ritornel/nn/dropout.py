"""Dropout that stays repeatable when several threads train at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor

_generator: ContextVar[torch.Generator | None] = ContextVar("generator", default=None)


@contextmanager
def noise_from(generator: torch.Generator) -> Iterator[None]:
    """In this thread, draw masks from `generator` and not from PyTorch's shared one."""
    token = _generator.set(generator)
    try:
        yield
    finally:
        _generator.reset(token)


def dropout_mask(shape: tuple[int, ...], rate: float, like: Tensor) -> Tensor:
    kept = torch.rand(shape, generator=_generator.get()) >= rate
    return kept.to(like) / (1 - rate)


def locked_dropout(values: Tensor, rate: float) -> Tensor:
    """Drop the same units at every step of [time, batch, units] (Gal and Ghahramani 2016)."""
    return values * dropout_mask((1, *values.shape[1:]), rate, values) if rate else values
