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


def locked_dropout(values: Tensor, rate: float, gain: float = 1.0) -> Tensor:
    """Drop the same units at every step of [time, batch, units] (Gal and Ghahramani 2016), and multiply by `gain`."""
    if not rate:
        return values if gain == 1 else gain * values
    kept = torch.rand((1, *values.shape[1:]), generator=_generator.get()) >= rate
    return values * (kept.to(values) * (gain / (1 - rate)))
