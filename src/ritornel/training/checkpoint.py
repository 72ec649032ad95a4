"""Where a run stands, kept on disk so that `--resume` ends with the model that an unbroken run would give."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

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
    metadata = {"format_version": str(FORMAT_VERSION), "run": run, "standing": json.dumps(asdict(standing))}
    make_folder(path.parent)
    with replacing(path) as draft:
        draft.write_bytes(safetensors.torch.save({name: t.cpu().contiguous() for name, t in tensors.items()}, metadata))


def load(path: Path, run: str, tensors: dict[str, Tensor]) -> Standing:
    """Fill `tensors` in place. `run` is a digest of all that decides the outcome."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata()
            if (metadata["format_version"], metadata["run"]) != (str(FORMAT_VERSION), run):
                raise InputError("was made with other data, settings, seed or threads; leave out --resume", path)
            for name, tensor in tensors.items():
                tensor.copy_(file.get_tensor(name))
            return Standing(**json.loads(metadata["standing"]))
    except (SafetensorError, OSError, KeyError, TypeError, RuntimeError, json.JSONDecodeError) as error:
        raise InputError(f"the checkpoint is damaged ({error}); leave out --resume", path) from None
