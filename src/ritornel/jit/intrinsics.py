"""Instructions that Python has no words for. Like kernels, they import Numba only when something is compiled."""

import functools
from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]


class _Intrinsic:
    def __init__(self, definition: Function, interpretation: Function | None) -> None:
        self._definition = definition
        self._interpretation = interpretation

    @functools.cached_property
    def _numba_type_(self) -> Any:
        """What Numba asks for when a kernel calls this."""
        from numba import extending
        from numba.core.registry import cpu_target

        self._registered = extending.intrinsic(self._definition)  # Numba holds it by a weak reference
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(self._registered)

    def __call__(self, *arguments: Any) -> Any:
        if self._interpretation is None:
            raise NotImplementedError(f"{self._definition.__name__} runs only in a compiled kernel")
        return self._interpretation(*arguments)


def intrinsic(interpretation: Function | None = None) -> Callable[[Function], Function]:
    """As Numba's, for a definition that does its own imports. An `interpreted` kernel calls the `interpretation`."""
    return lambda definition: _Intrinsic(definition, interpretation)
