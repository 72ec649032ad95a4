"""Dropout that stays repeatable when several threads train at once."""

from collections.abc import Iterator, Sequence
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


def dropped(values: Tensor, rate: float, shape: Sequence[int], gain: float = 1.0) -> Tensor:
    """Dropout by a mask of this `shape`, which is broadcast, and times `gain`."""
    if not rate:
        return values if gain == 1 else gain * values
    kept = torch.rand(shape, generator=_generator.get()) >= rate
    return values * (kept.to(values) * (gain / (1 - rate)))


def locked_dropout(values: Tensor, rate: float, gain: float = 1.0) -> Tensor:
    """Drop the same units at every step of [time, batch, units] (Gal and Ghahramani 2016), and multiply by `gain`."""
    return dropped(values, rate, (1, *values.shape[1:]), gain)
