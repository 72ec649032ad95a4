"""The decorator that every kernel uses: lazy compilation, a disk cache and one set of float flags."""

import contextlib
import functools
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = Callable[..., Any]

# Everything in fastmath=True except the assumption that NaN and infinity never occur.
_FLOAT_FLAGS = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS = {"fastmath": _FLOAT_FLAGS, "error_model": "numpy", "nogil": True}

# Numba's cache notices edits to a kernel's own file only, so the shared files go into each cache entry's name.
_SHARED_FILES = "compile.py", "arithmetic.py", "product.py"
_SHARED = b"".join(Path(__file__).with_name(name).read_bytes() for name in _SHARED_FILES)
_SHARED_DIGEST = hashlib.sha256(_SHARED).hexdigest()[:8]


class _QuickCache(FunctionCache):
    """Numba's own cache first sets up the whole compiler, which takes half a second and which loading does not use."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh = functools.partial(rtsys.initialize, context)
        try:
            return super().load_overload(signature, context)
        finally:
            del context.refresh


def kernel(function: Function) -> Function:
    """Compile `function` on its first call. It may call helpers of its own file, `arithmetic` and `product`."""
    function.__qualname__ += f"_{_SHARED_DIGEST}"
    dispatcher = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # neither the install nor the user's cache folder can be written
        dispatcher._cache = _QuickCache(function)
    return dispatcher


def inline(function: Function) -> Function:
    """A small helper that is compiled into the kernels that call it."""
    return numba.njit(forceinline=True, **_OPTIONS)(function)


@functools.cache
def _announce() -> None:
    logging.getLogger("ritornel").info("Compiling kernels for this machine; later runs reuse them.")


class _Announcer(event.Listener):
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("ritornel."):
            _announce()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
