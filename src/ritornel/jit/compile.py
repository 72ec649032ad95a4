"""The decorators of kernels. Numba is imported only when one is called, since that alone outlasts a small job."""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

Function = Callable[..., Any]


class _Mode(threading.local):
    interpreted = False


_mode = _Mode()
_first_use = threading.Lock()


class Kernel:
    """A function that Numba compiles on its first call."""

    def __init__(self, function: Function, is_cached: bool, options: dict[str, bool]) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self.interpretation = function
        self._is_cached = is_cached
        self._options = options
        self._dispatcher: Any = None

    @property
    def dispatcher(self) -> Any:
        from ritornel.jit import compiler

        with _first_use:
            if self._dispatcher is None:
                make = compiler.cached if self._is_cached else compiler.uncached
                self._dispatcher = make(self._function, self._options)
        return self._dispatcher

    @property
    def _numba_type_(self) -> Any:
        """What Numba asks for when another kernel calls this one."""
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if _mode.interpreted:
            return self.interpretation(*arguments, **named)
        return (self._dispatcher or self.dispatcher)(*arguments, **named)

    def __reduce__(self) -> str:
        """It goes to another process by its name, as a function does."""
        return self._function.__name__


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, and keep the result on disk.

    It may use the helpers and constants of the files that `compiler.py` lists, and of the files of its own folder that
    have compiled code.
    """
    return Kernel(function, is_cached=True, options={})


def inline(function: Function) -> Function:
    """A small helper that is compiled into the kernels that call it."""
    return Kernel(function, is_cached=False, options={"forceinline": True})


def in_place_of(compiled: Function) -> Callable[[Function], Function]:
    """Marks a kernel's reference, which works on whole arrays, as what `interpreted` runs for it."""

    def mark(reference: Function) -> Function:
        assert isinstance(compiled, Kernel)
        compiled.interpretation = reference
        return reference

    return mark


def is_interpreted() -> bool:
    return _mode.interpreted


@contextmanager
def interpreted(is_small: bool = True) -> Iterator[None]:
    """In this thread, run kernels as plain Python: a hundred times slower, but with no wait for a compiler.

    Only for kernels without intrinsics and random numbers, whose whole numbers do not overflow.
    """
    before = _mode.interpreted
    _mode.interpreted = before or is_small
    try:
        yield
    finally:
        _mode.interpreted = before
