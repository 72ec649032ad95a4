"""Where a run stands, kept on disk so that `--resume` ends with the model that an unbroken run would give."""

import json
import logging
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path

import safetensors.torch
from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from ritornel.checksum import checksum
from ritornel.errors import InputError
from ritornel.files import replacing
from ritornel.training.optimiser import RowAdam
from ritornel.training.runner import make_folder

FORMAT_VERSION = 1


@dataclass
class Standing:
    epoch: int = 0
    group: int = 0  # the next one within the epoch
    symbols: int = 0
    updates: int = 0
    adam_steps: int = 0
    setbacks: int = 0
    best_loss: float = math.inf
    best_bits: float = math.inf
    progress_at: int = 0  # the update that last made real progress, or the last setback
    rates: list[float] = field(default_factory=list)  # of the updates that led to the present weights
    best_rates: int = 0  # how many of those led to the best weights
    curve: list[dict[str, float]] = field(default_factory=list)


def run_tensors(module: nn.Module, best: dict[str, Tensor], optimiser: RowAdam) -> dict[str, Tensor]:
    groups = {"weights": module.state_dict(), "best": best}
    groups |= {name: {str(i): t for i, t in enumerate(getattr(optimiser, name))} for name in ("means", "squares")}
    return {f"{group}/{name}": tensor for group, named in groups.items() for name, tensor in named.items()}


def save(path: Path, run: str, standing: Standing, tensors: dict[str, Tensor]) -> None:
    """A failure only warns: the run is still whole in memory, and there may be room again by its end."""
    stored = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    metadata = {"format_version": str(FORMAT_VERSION), "run": run, "standing": json.dumps(asdict(standing))}
    metadata["checksum"] = _checksum(metadata, stored)
    try:
        make_folder(path.parent)
        with replacing(path) as draft:
            draft.write_bytes(safetensors.torch.save(stored, metadata))
    except InputError as error:
        logging.getLogger("ritornel").warning(f"{error}; training goes on without this checkpoint")


def _checksum(metadata: dict[str, str], tensors: dict[str, Tensor]) -> str:
    return checksum(metadata["standing"], {name: tensor.detach().numpy() for name, tensor in tensors.items()})


def _check(standing: Standing, stored: dict[str, Tensor], tensors: dict[str, Tensor]) -> None:
    TypeAdapter(Standing).validate_json(json.dumps(asdict(standing)), strict=True)
    if any((stored[name].shape, stored[name].dtype) != (t.shape, t.dtype) for name, t in tensors.items()):
        raise ValueError("its weights do not fit the model")
    if not all(tensor.isfinite().all() for name, tensor in stored.items() if name.startswith("best/")):
        raise ValueError("a weight is not a finite number")
    if not all(0 <= value < 1 << 62 for value in asdict(standing).values() if isinstance(value, int)):
        raise ValueError("a count is out of range")


def load(path: Path, run: str, tensors: dict[str, Tensor]) -> Standing:
    """Fill `tensors` in place. `run` is a digest of all that decides the outcome."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata()
            if (metadata["format_version"], metadata["run"]) != (str(FORMAT_VERSION), run):
                raise InputError("was made with other data, settings, seed or threads; leave out --resume", path)
            stored = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if "checksum" in metadata and metadata["checksum"] != _checksum(metadata, stored):  # the first release had none
            raise ValueError("its checksum does not match")
        standing = Standing(**json.loads(metadata["standing"]))
        _check(standing, stored, tensors)
    except InputError:
        raise
    except (SafetensorError, OSError, KeyError, TypeError, RuntimeError, ValueError) as error:
        cause = " ".join(str(error).split())[:100]
        raise InputError(f"the checkpoint is damaged ({cause}); leave out --resume", path) from None
    for name, tensor in tensors.items():
        tensor.copy_(stored[name])
    return standing
