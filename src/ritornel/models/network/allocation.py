"""Stopping a module's constructor before it takes more memory than it should.

The meta device would do this too, but its first use costs seconds of imports.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

_SIZES_AS_ARGUMENTS = {torch.empty, torch.zeros, torch.ones, torch.rand, torch.randn}


class AllocationLimit(TorchFunctionMode):
    """Within it, raises `error` instead of making fresh tensors of more than `numbers` numbers in all."""

    def __init__(self, numbers: int, error: Exception) -> None:
        super().__init__()
        self._limit, self._made, self._error = numbers, 0, error

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if args and (func in _SIZES_AS_ARGUMENTS or func is torch.full):
            self._made += math.prod(args[0] if isinstance(args[0], tuple | list) else args)
            if self._made > self._limit:
                raise self._error
        result = func(*args, **(kwargs or {}))
        if isinstance(result, Tensor) and result.numel() > self._limit:  # made from others, as ERBP's wiring is
            raise self._error
        return result
