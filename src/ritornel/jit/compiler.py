"""Numba as the kernels use it: a disk cache and one set of float flags. `compile.py` imports this on first use."""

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

from ritornel import clock
from ritornel.errors import InputError
from ritornel.files import replacing

Function = Callable[..., Any]

# Everything in fastmath=True except the assumption that NaN and infinity never occur.
_FLOAT_FLAGS = {"reassoc", "contract", "arcp", "nsz"}
# No kernel is called through a C pointer, and leaving out that wrapper shortens compiling.
_OPTIONS = {"fastmath": _FLOAT_FLAGS, "error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}

_SHARED_FILES = "jit/compiler.py", "jit/arithmetic.py", "jit/product.py", "jit/tiles.py", "nn/kernels/repeat.py"
_SEAL_BYTES = hashlib.sha256().digest_size


class _SealedEntries:
    """A file for each signature of a kernel. Numba's own files have no checksum, and damaged code would be run."""

    def __init__(self, stem: Path) -> None:
        self.stem = stem

    def _path(self, key: object) -> Path:
        return Path(f"{self.stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:8]}.nbc")

    def _seal(self, key: object, content: bytes) -> bytes:
        return hashlib.sha256(repr((numba.__version__, key)).encode() + content).digest()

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
        self._cache_file = _SealedEntries(Path(self.cache_path, self._impl.filename_base))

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

    Numba's cache goes by the date of a kernel's own file, which misses edits to the others and changes with every
    installation. This goes into the name of each cache entry instead.
    """
    package = Path(__file__).parents[1]
    sources = [(package / name).read_bytes() for name in _SHARED_FILES]
    for path in sorted(folder.glob("*.py")):
        source = path.read_bytes()
        if b"from ritornel.jit.compile import" in source:
            sources.append(source)
    return hashlib.sha256(b"".join(sources)).hexdigest()[:8]


def cached(function: Function, options: dict[str, bool]) -> Function:
    function.__qualname__ += "_" + _helpers_digest(Path(function.__code__.co_filename).parent)
    dispatcher = uncached(function, options)
    with contextlib.suppress(RuntimeError):  # neither the install nor the user's cache folder can be written
        dispatcher._cache = _QuickCache(function)
    return dispatcher


def uncached(function: Function, options: dict[str, bool]) -> Any:
    return numba.njit(**_OPTIONS, **options)(function)


@functools.cache
def _announce() -> None:
    logging.getLogger("ritornel").info("Compiling kernels for this machine; later runs reuse them.")


class _Listener(event.Listener):
    """Numba compiles one kernel at a time, and the kernels that it calls within that time."""

    depth = 0

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("ritornel."):
            _announce()
        if self.depth == 0:
            clock.stop()
        self.depth += 1

    def on_end(self, ended: Any) -> None:  # noqa: ARG002
        self.depth -= 1
        if self.depth == 0:
            clock.go_on()


event.register("numba:compile", _Listener())
