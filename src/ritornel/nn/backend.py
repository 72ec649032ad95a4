"""The one switch between a layer's reference and its fused kernel."""

from typing import Literal

import numpy as np
import torch
from torch import Tensor

from ritornel.errors import InputError, unknown_name

Backend = Literal["auto", "reference", "fused"]


def use_fused(backend: str, tensor: Tensor) -> bool:
    """Kernels take float32 on a CPU. `auto` leaves everything else to the reference.

    So does any backend while PyTorch compiles, exports or traces: a trace would record a kernel's result as a constant.
    """
    if backend not in ("auto", "reference", "fused"):
        raise unknown_name("backend", backend, ("auto", "reference", "fused"))
    if backend == "reference" or torch.compiler.is_compiling() or torch.jit.is_tracing():
        return False
    fits = tensor.device.type == "cpu" and tensor.dtype == torch.float32
    if backend == "fused" and not fits:
        raise InputError(f"backend=fused needs float32 on a CPU, not {tensor.dtype} on {tensor.device}")
    return fits


def arrays(*tensors: Tensor) -> list[np.ndarray]:
    """Contiguous arrays for a kernel. They share memory with the tensors that are contiguous already."""
    return [tensor.detach().contiguous().numpy() for tensor in tensors]
