"""A way round autograd for the gradient of a large table.

Such a gradient is many times the size of the cache, and writing it out, merging it and reading it back costs more
than computing it. So a backward function may hand over the means to compute it, a piece at a time, in its place.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import torch
from torch import Tensor

# pieces(start, stop) yields (rows, values), which cover the touched rows of that range and perhaps a few more.
Pieces = Callable[[int, int], Iterator[tuple[np.ndarray, np.ndarray]]]

_collected: ContextVar[dict[int, list[Pieces]] | None] = ContextVar("collected", default=None)


@contextmanager
def collecting() -> Iterator[dict[int, list[Pieces]]]:
    """Gradients that are handed over in this thread land in the dictionary, under the `id` of their table."""
    collected: dict[int, list[Pieces]] = {}
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)


def assembled(pieces: Pieces, table: Tensor) -> Tensor:
    """The whole gradient, as a sparse tensor."""
    rows, values = (torch.from_numpy(np.concatenate(parts)) for parts in zip(*pieces(0, len(table)), strict=True))
    return torch.sparse_coo_tensor(rows[None], values, table.shape, check_invariants=False)


def hand_over(pieces: Pieces, table: Tensor) -> Tensor | None:
    """What a backward function should give autograd: the sparse gradient, unless it is being collected."""
    collected = _collected.get()
    if collected is None:
        return assembled(pieces, table)
    collected.setdefault(id(table), []).append(pieces)
    return None
