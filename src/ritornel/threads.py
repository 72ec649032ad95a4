"""One thread count for BLAS and, where a model has loaded it, for PyTorch."""

import functools
import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
from threadpoolctl import ThreadpoolController

from ritornel.errors import InputError

_in_use: ContextVar[int | None] = ContextVar("threads", default=None)


@functools.cache
def _pools(of_kernels: bool = False) -> ThreadpoolController:
    if of_kernels:  # their BLAS is SciPy's, which is slow to load, and must be loaded before it can be limited
        importlib.import_module("scipy.linalg.cython_blas")
    return ThreadpoolController().select(user_api="blas")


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
        with _pools(blas != _first_count() or "scipy.linalg" in sys.modules).limit(limits=blas):
            yield
    finally:
        _in_use.set(outer)
        prepare_thread(before, was_flushing)
