"""One thread count for PyTorch and for the BLAS that kernels call."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import scipy.linalg.cython_blas  # noqa: F401 - the kernels' BLAS must be loaded before it can be limited
import torch
from threadpoolctl import ThreadpoolController

from ritornel.errors import InputError


def thread_count(asked: int | None) -> int:
    if asked is not None and asked < 1:
        raise InputError(f"--threads must be 1 or more, not {asked}")
    return asked or min(torch.get_num_threads(), 8)  # these models are too small to gain from more


@functools.cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()


def prepare_thread(threads: int) -> None:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # decaying states would otherwise slow the arithmetic many times over


@contextmanager
def using_threads(threads: int) -> Iterator[None]:
    """PyTorch gets the threads. Kernels multiply small matrices, where a second BLAS pool would only fight it."""
    before = torch.get_num_threads()
    with np.errstate(under="ignore"):
        was_flushing = bool(np.float32(1e-30) * np.float32(1e-10) == 0)
    prepare_thread(threads)
    try:
        with _pools().limit(limits=1, user_api="blas"):
            yield
    finally:
        torch.set_num_threads(before)
        torch.set_flush_denormal(was_flushing)
