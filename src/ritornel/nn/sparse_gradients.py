"""A way round autograd for large sparse gradients, which it would copy and merge before the optimiser does so again."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from torch import Tensor

_collected: ContextVar[dict[int, list[Tensor]] | None] = ContextVar("collected", default=None)


@contextmanager
def collecting() -> Iterator[dict[int, list[Tensor]]]:
    """Gradients that are handed over in this thread land in the dictionary, under the `id` of their parameter."""
    collected: dict[int, list[Tensor]] = {}
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)


def hand_over(parameter: Tensor, grad: Tensor) -> Tensor | None:
    """Returns what a backward function should give autograd: `grad`, unless it has been collected."""
    collected = _collected.get()
    if collected is None:
        return grad
    collected.setdefault(id(parameter), []).append(grad)
    return None
