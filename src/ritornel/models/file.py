"""The model file: one safetensors file, whose header describes the weights in JSON. Loading it runs no code."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from ritornel.data.decoding import Source
from ritornel.data.reading import Reading
from ritornel.data.vocabulary import Vocabulary
from ritornel.errors import InputError
from ritornel.files import replacing
from ritornel.models.predictor import KINDS, Storable
from ritornel.registry import look_up

FORMAT_VERSION = 1
_KEY = "ritornel"


@dataclass(frozen=True)
class Member:
    """One trained model. A file holds one, or one for each of `--seeds`."""

    predictor: Storable
    seed: int | None = None
    report: dict[str, Any] = field(default_factory=dict)  # how it was trained

    def pack(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        predictor = self.predictor
        description = {
            "kind": predictor.kind,
            "seed": self.seed,
            "report": self.report,
            "config": predictor.config(),
            "vocabulary": predictor.vocabulary.describe(),
        }
        return description, {name: t.cpu().contiguous().clone() for name, t in predictor.state_dict().items()}

    @classmethod
    def unpack(cls, description: dict[str, Any], tensors: dict[str, Tensor]) -> "Member":
        vocabulary = Vocabulary(**description["vocabulary"])
        predictor = look_up(KINDS, description["kind"], "kind").restore(vocabulary, description["config"], tensors)
        return cls(predictor.eval(), description["seed"], description["report"])


def _checksum(description: dict[str, Any], tensors: dict[str, Tensor]) -> str:
    """A flipped bit in a weight would otherwise give wrong scores and no error."""
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].numpy().reshape(-1).data)
    return digest.hexdigest()


def write_model(path: Source, members: list[Member], reading: Reading) -> None:
    packed = [member.pack() for member in members]
    tensors = {f"{index}/{name}": tensor for index, (_, own) in enumerate(packed) for name, tensor in own.items()}
    description = {"format_version": FORMAT_VERSION, "reading": reading.model_dump(), "members": [d for d, _ in packed]}
    description = json.loads(json.dumps(description))  # exactly as it will be read back
    description["checksum"] = _checksum(description, tensors)
    try:
        content = safetensors.torch.save(tensors, {_KEY: json.dumps(description)})
    except SafetensorError as error:
        raise InputError(f"cannot be written ({error}); a smaller vocabulary (min_count) would fit", path) from None
    with replacing(path) as draft:
        draft.write_bytes(content)


def read_model(path: Source) -> tuple[list[Member], Reading]:
    if not Path(path).is_file():
        raise InputError("is a folder, not a model file" if Path(path).is_dir() else "no such model file", path)
    try:
        with safe_open(path, "pt") as file:
            description = json.loads((file.metadata() or {})[_KEY])
            version = description["format_version"]
            # Copies, so that replacing the file later cannot touch a loaded model.
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError):
        raise InputError("is not a Ritornel model or an ARPA file, or is damaged or cut short", path) from None
    if version != FORMAT_VERSION:
        raise InputError(f"has format version {version}, and this Ritornel reads {FORMAT_VERSION}; upgrade it", path)
    try:
        if description.pop("checksum") != _checksum(description, tensors):
            raise ValueError("its checksum does not match")
        members = []
        for index, member in enumerate(description["members"]):
            prefix = f"{index}/"
            own = {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
            members.append(Member.unpack(member, own))
        if not members:
            raise ValueError("it holds no model")
        return members, Reading.parse(description["reading"])
    except (LookupError, TypeError, ValueError, RuntimeError, AttributeError, MemoryError) as error:
        raise InputError(f"the model file is damaged: {str(error).splitlines()[0]}", path) from None
