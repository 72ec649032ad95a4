"""One thread count for BLAS and, where a model has loaded it, for PyTorch."""

import functools
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
from threadpoolctl import ThreadpoolController

from ritornel.errors import InputError

_BLAS_SETTING = "OPENBLAS_NUM_THREADS"
_in_use: ContextVar[int | None] = ContextVar("threads", default=None)


@functools.cache
def _found_pools(with_scipy: bool) -> ThreadpoolController:  # noqa: ARG001 - the cache's key
    return ThreadpoolController().select(user_api="blas")


def _has_scipy() -> bool:
    """Whether SciPy's own BLAS, which kernels use, has been loaded."""
    return "scipy.linalg" in sys.modules or "scipy.special" in sys.modules


def _pools() -> ThreadpoolController:
    return _found_pools(_has_scipy())


@contextmanager
def _limiting_blas(threads: int) -> Iterator[None]:
    """SciPy's BLAS is slow to load, and many jobs never need it. If this one does, it finds the limit as it loads."""
    pools = _pools()
    if _has_scipy():
        with pools.limit(limits=threads):
            yield
        return
    before = min((pool["num_threads"] for pool in pools.info()), default=_first_count())
    setting = os.environ.get(_BLAS_SETTING)
    os.environ[_BLAS_SETTING] = str(threads)
    try:
        pools.limit(limits=threads)
        yield
    finally:
        _pools().limit(limits=before)
        if setting is None:
            os.environ.pop(_BLAS_SETTING, None)
        else:
            os.environ[_BLAS_SETTING] = setting


@functools.cache
def _first_count() -> int:
    """What BLAS starts with, having read OMP_NUM_THREADS and the like."""
    return min([os.cpu_count() or 1, *(pool["num_threads"] for pool in _pools().info())])


def _usual_count() -> int:
    return min(_first_count(), 8)  # these models are too small to gain from more


def thread_count(asked: int | None) -> int:
    """By default, that of the job in which it is called."""
    if asked is not None and asked < 1:
        raise InputError(f"--threads must be 1 or more, not {asked}")
    return asked or _in_use.get() or _usual_count()


def prepare_thread(threads: int, flush: bool = True) -> None:
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(threads)
        torch.set_flush_denormal(flush)  # decaying gradients would otherwise slow the arithmetic many times over


@contextmanager
def using_threads(threads: int, blas: int = 1) -> Iterator[None]:
    """PyTorch gets `threads`. Training multiplies small matrices, where `blas` threads would only fight it."""
    _usual_count()
    before = torch.get_num_threads() if (torch := sys.modules.get("torch")) else _usual_count()
    with np.errstate(under="ignore"):
        was_flushing = bool(np.float32(1e-30) * np.float32(1e-10) == 0)
    prepare_thread(threads)
    outer = _in_use.get()
    _in_use.set(threads)
    try:
        with _limiting_blas(blas):
            yield
    finally:
        _in_use.set(outer)
        prepare_thread(before, was_flushing)
