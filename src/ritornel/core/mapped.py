"""Safetensors files whose large tables are never copied, on the way in or out. The library's own calls copy them."""

import json
import mmap
import os
import re
import weakref
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors import safe_open

from ritornel.data.decoding import Source
from ritornel.errors import InputError

# An array whose name begins so stays in its file. Its owner calls `check_unchanged` before each use.
MAPPED = "table_"
_TYPES = {"I32": np.int32, "F32": np.float32}  # that are mapped
_LARGEST_HEADER = 100_000_000  # bytes; the library reads no more


class _Map(mmap.mmap):
    path: Source
    descriptor: int
    stamp: tuple[int, int]


def _stamp(descriptor: int) -> tuple[int, int]:
    status = os.fstat(descriptor)
    return status.st_size, status.st_mtime_ns


def _map(path: Source) -> _Map:
    with Path(path).open("rb") as file:
        stamp = _stamp(file.fileno())
        mapped = _Map(file.fileno(), 0, access=mmap.ACCESS_COPY)  # for read-only arrays, kernels would compile again
        mapped.path, mapped.descriptor, mapped.stamp = path, os.dup(file.fileno()), stamp
    weakref.finalize(mapped, os.close, mapped.descriptor)
    return mapped


def check_unchanged(array: np.ndarray) -> None:
    """A file that is renamed over or deleted stays as it was mapped. One that is written into, as by `cp`, does not."""
    owner = array.base
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, _Map) and _stamp(owner.descriptor) != owner.stamp:
        raise InputError("was changed while in use; load it again, and replace a model with mv, not cp", owner.path)


def read_arrays(path: Source) -> tuple[dict[str, str], dict[str, np.ndarray]]:
    """The metadata and the arrays. Windows cannot replace a mapped file, so there all are read."""
    mapped, arrays = _map(path), {}
    start = 8 + int.from_bytes(mapped[:8], "little")
    with safe_open(path, "numpy") as file:  # which checks the header
        header = json.loads(mapped[8:start])
        for name in file.keys():  # noqa: SIM118
            own = header[name]
            if re.search(rf"\b{MAPPED}", name) and own["dtype"] in _TYPES and os.name != "nt":
                array = np.ndarray(own["shape"], _TYPES[own["dtype"]], mapped, start + own["data_offsets"][0])
                arrays[name] = np.require(array, requirements="A")
            else:
                arrays[name] = file.get_tensor(name)
        return file.metadata() or {}, arrays


def laid_out(metadata: Mapping[str, str], arrays: Mapping[str, np.ndarray]) -> list[memoryview]:
    """The parts of the file that holds these contiguous arrays. The widest types come first, which aligns them all."""
    header: dict[str, object] = {"__metadata__": metadata}
    names, at = sorted(arrays, key=lambda name: (-arrays[name].itemsize, name)), 0
    for name, array in zip(names, map(arrays.__getitem__, names), strict=True):
        kind = "BOOL" if array.dtype == bool else f"{array.dtype.kind.upper()}{8 * array.itemsize}"
        header[name] = {"dtype": kind, "shape": array.shape, "data_offsets": (at, at := at + array.nbytes)}
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    if len(text) > _LARGEST_HEADER:
        raise ValueError("its header is too large")
    return [memoryview(len(text).to_bytes(8, "little") + text), *(arrays[name].reshape(-1).data for name in names)]
