"""Where a run stands, kept on disk so that `--resume` ends with the model that an unbroken run would give."""

import contextlib
import json
import logging
import math
import shutil
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open

from ritornel.checksum import checksum
from ritornel.core.predictor import Arrays
from ritornel.errors import InputError
from ritornel.files import make_folder, replacing
from ritornel.fitting.job import Conditions

FORMAT_VERSION = 3
FINISHED_SEEDS = "finished-seeds"  # a folder beside the checkpoints

Weights = Mapping[str, Any]  # NumPy's arrays, or PyTorch's


@dataclass
class Standing:
    epoch: int = 0
    group: int = 0  # the next one within the epoch
    symbols: int = 0
    updates: int = 0
    adam_steps: int = 0
    setbacks: int = 0
    checked_updates: int = 0  # at the latest validation
    checked_symbols: int = 0
    best_loss: float = math.inf
    best_bits: float = math.inf
    progress_at: int = 0  # the update that last made real progress, or the last setback
    rates: list[float] = field(default_factory=list)  # of the updates that led to the present weights
    best_rates: int = 0  # how many of those led to the best weights
    curve: list[dict[str, float]] = field(default_factory=list)
    stopped: str = ""  # why, once it has
    earlier_release: bool = False  # whether the run began under format 1 or 2, and keeps the defaults of then


# Given a checkpoint of version 1 (its run's digest, standing and arrays): today's arrays, or None for another run's.
Migration = Callable[[str, Standing, Arrays], Arrays | None]


def copies(arrays: Weights) -> Arrays:
    return {name: (a if isinstance(a, np.ndarray) else a.cpu().numpy()).copy() for name, a in arrays.items()}


def fill(arrays: Weights, values: Arrays) -> None:
    for name, array in arrays.items():
        array[...] = values[name] if isinstance(array, np.ndarray) else array.new_tensor(values[name])


def save(path: Path, run: str, standing: Standing, arrays: Weights) -> bool:
    """A failure only warns: the run is still whole in memory, and there may be room again by its end."""
    stored = copies(arrays)
    metadata = {"format_version": str(FORMAT_VERSION), "run": run, "standing": json.dumps(asdict(standing))}
    metadata["checksum"] = checksum(metadata["standing"], stored)
    try:
        make_folder(path.parent)
        with replacing(path) as draft:
            draft.write_bytes(safetensors.numpy.save(stored, metadata))
    except InputError as error:
        logging.getLogger("ritornel").warning(f"{error}; training goes on without this checkpoint")
        return False
    return True


def _check(standing: Standing, stored: Arrays, arrays: Weights) -> None:
    TypeAdapter(Standing).validate_json(json.dumps(asdict(standing)), strict=True)
    if any((stored[name].shape, stored[name].dtype) != (array.shape, np.float32) for name, array in arrays.items()):
        raise ValueError("its weights do not fit the model")
    if not all(np.isfinite(array).all() for name, array in stored.items() if name.startswith("best/")):
        raise ValueError("a weight is not a finite number")
    if not all(0 <= value < 1 << 62 for value in asdict(standing).values() if isinstance(value, int)):
        raise ValueError("a count is out of range")


def _standing_in(metadata: Mapping[str, str]) -> Standing:
    standing = Standing(**json.loads(metadata["standing"]))
    if metadata["format_version"] in ("1", "2"):
        standing.earlier_release = True
    return standing


def load(path: Path, run: str, arrays: Weights, migration: Migration | None = None) -> Standing:
    """Fill `arrays` in place. `run` is a digest of all that decides the outcome."""
    try:
        with safe_open(path, "numpy") as file:
            metadata, stored = file.metadata(), {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if int(metadata["format_version"]) > FORMAT_VERSION:
            raise InputError("was made by a later Ritornel; upgrade this one, or leave out --resume", path)
        if "checksum" in metadata and metadata["checksum"] != checksum(metadata["standing"], stored):  # once optional
            raise ValueError("its checksum does not match")
        standing = _standing_in(metadata)
        found = stored if metadata["run"] == run else None
        if metadata["format_version"] == "1" and migration:
            found = migration(metadata["run"], standing, stored)
            standing.checked_updates, standing.checked_symbols = standing.updates, standing.symbols
        if found is None:
            raise InputError("was made with other data, settings, --init, seed or threads; leave out --resume", path)
        _check(standing, found, arrays)
    except InputError:
        raise
    except (SafetensorError, OSError, KeyError, TypeError, RuntimeError, ValueError) as error:
        cause = " ".join(str(error).split())[:100]
        raise InputError(f"the checkpoint is damaged ({cause}); leave out --resume", path) from None
    fill(arrays, found)
    return standing


def holds(path: Path, array: str) -> bool:
    """False for a missing or damaged file too; `load` says what is wrong with it."""
    with contextlib.suppress(SafetensorError, OSError), safe_open(path, "numpy") as file:
        return array in file.keys()  # noqa: SIM118
    return False


def resumes_earlier_release(job: Conditions) -> bool:
    """Whether any stage of the job goes on from such a run, which must end as that release would have ended it."""
    if not (job.resume and job.checkpoint):
        return False
    for path in job.checkpoint.parent.glob(f"{job.checkpoint.name.partition('.')[0]}.*"):
        damaged = contextlib.suppress(SafetensorError, OSError, KeyError, TypeError, ValueError)  # `load` reports it
        with damaged, safe_open(path, "numpy") as file:
            if _standing_in(file.metadata()).earlier_release:
                return True
    return False


def discard(folder: Path) -> None:
    """Remove a run's own files, and the folder if nothing else is in it."""
    if folder.is_dir():
        shutil.rmtree(folder / FINISHED_SEEDS, ignore_errors=True)
        for file in [*folder.glob("seed-*.safetensors"), *folder.glob(".ritornel-*")]:
            file.unlink()
        if not any(folder.iterdir()):
            folder.rmdir()
