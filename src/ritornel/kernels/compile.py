"""The decorator that every kernel uses: lazy compilation, a disk cache and one set of float flags."""

import functools
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import event

Function = Callable[..., Any]

# Everything in fastmath=True except the assumption that NaN and infinity never occur.
_FLOAT_FLAGS = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS = {"fastmath": _FLOAT_FLAGS, "error_model": "numpy", "nogil": True}

# Numba's cache notices edits to a kernel's own file only, so the shared files go into each cache entry's name.
_SHARED = b"".join(Path(__file__).with_name(name).read_bytes() for name in ("compile.py", "arithmetic.py"))
_SHARED_DIGEST = hashlib.sha256(_SHARED).hexdigest()[:8]


def kernel(function: Function) -> Function:
    """Compile `function` on its first call. It may call helpers of its own file and of `arithmetic`."""
    function.__qualname__ += f"_{_SHARED_DIGEST}"
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the install nor the user's cache folder can be written
        return numba.njit(**_OPTIONS)(function)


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
