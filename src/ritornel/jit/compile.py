"""The decorator that every kernel uses: lazy compilation, a disk cache and one set of float flags."""

import contextlib
import functools
import hashlib
import logging
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import event, serialize
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from ritornel.errors import InputError
from ritornel.files import replacing

Function = Callable[..., Any]

# Everything in fastmath=True except the assumption that NaN and infinity never occur.
_FLOAT_FLAGS = {"reassoc", "contract", "arcp", "nsz"}
# No kernel is called through a C pointer, and leaving out that wrapper shortens compiling.
_OPTIONS = {"fastmath": _FLOAT_FLAGS, "error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}

_SHARED_FILES = "jit/compile.py", "jit/arithmetic.py", "jit/product.py", "nn/kernels/repeat.py"
_SEAL_BYTES = hashlib.sha256().digest_size


class _SealedEntries:
    """A file for each signature of a kernel. Numba's own files have no checksum, and damaged code would be run."""

    def __init__(self, stem: Path, source_stamp: object) -> None:
        self.stem, self.source_stamp = stem, source_stamp

    def _path(self, key: object) -> Path:
        return Path(f"{self.stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:8]}.nbc")

    def _seal(self, key: object, content: bytes) -> bytes:
        return hashlib.sha256(repr((numba.__version__, self.source_stamp, key)).encode() + content).digest()

    def load(self, key: object) -> Any:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        seal, content = stored[:_SEAL_BYTES], stored[_SEAL_BYTES:]
        return pickle.loads(content) if seal == self._seal(key, content) else None

    def save(self, key: object, compiled: object) -> None:
        content = serialize.dumps(compiled)
        with replacing(self._path(key)) as draft:
            draft.write_bytes(self._seal(key, content) + content)


class _QuickCache(FunctionCache):
    """A cache whose faults cost only the time to compile again."""

    def __init__(self, function: Function) -> None:
        super().__init__(function)
        stem = Path(self.cache_path, self._impl.filename_base)
        self._cache_file = _SealedEntries(stem, self._impl.locator.get_source_stamp())

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError, InputError):
            super().save_overload(signature, compiled)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first set up the whole compiler, which takes half a second and which loading does not use.
        context.refresh = functools.partial(rtsys.initialize, context)
        try:
            return super().load_overload(signature, context)
        finally:
            del context.refresh


@functools.cache
def _helpers_digest(folder: Path) -> str:
    """A digest of the files whose compiled code a kernel in `folder` may call.

    Numba's cache notices edits to a kernel's own file only, so this goes into the name of each cache entry.
    """
    package = Path(__file__).parents[1]
    sources = [(package / name).read_bytes() for name in _SHARED_FILES]
    for path in sorted(folder.glob("*.py")):
        source = path.read_bytes()
        if f"from {__name__} import".encode() in source:
            sources.append(source)
    return hashlib.sha256(b"".join(sources)).hexdigest()[:8]


def kernel(function: Function) -> Function:
    """Compile `function` on its first call.

    It may use the helpers and constants of `_SHARED_FILES`, and of the files of its own folder that have compiled code.
    """
    function.__qualname__ += "_" + _helpers_digest(Path(function.__code__.co_filename).parent)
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
