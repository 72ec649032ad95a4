"""The model file: one safetensors file, whose header describes the weights in JSON. Loading it runs no code."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
from pydantic import ConfigDict, Field
from safetensors import SafetensorError, safe_open
from torch import Tensor

from ritornel.checksum import checksum
from ritornel.data.decoding import Source
from ritornel.data.reading import Reading
from ritornel.data.vocabulary import Vocabulary
from ritornel.errors import InputError
from ritornel.files import replacing
from ritornel.models.predictor import KINDS, Storable
from ritornel.options import Options
from ritornel.registry import look_up

FORMAT_VERSION = 1
LARGEST_MODEL = 16 * 10**9  # bytes
_KEY = "ritornel"


class _StoredVocabulary(Options):
    model_config = ConfigDict(strict=True)

    symbols: list[Any]  # pydantic's own check of strings refuses half a surrogate pair
    closed: bool
    end: bool
    remembered: int = Field(ge=1, lt=1 << 63)
    seen: int = Field(ge=0)

    def build(self) -> Vocabulary:
        if set(map(type, self.symbols)) != {str} or self.seen > len(self.symbols):
            raise ValueError("its vocabulary is not a list of symbols")
        return Vocabulary(**dict(self))


class _StoredMember(Options):
    model_config = ConfigDict(strict=True)

    kind: str
    seed: int | None
    report: dict[str, Any]
    config: dict[str, Any]
    vocabulary: dict[str, Any]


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
        stored = _StoredMember.parse(description)
        vocabulary = _StoredVocabulary.parse(stored.vocabulary).build()
        predictor = look_up(KINDS, stored.kind, "kind").restore(vocabulary, stored.config, tensors)
        return cls(predictor.eval(), stored.seed, stored.report)


def _checksum(description: dict[str, Any], tensors: dict[str, Tensor]) -> str:
    return checksum(description, {name: tensor.numpy() for name, tensor in tensors.items()})


def _check_size(size: int, path: Source) -> None:
    if size > LARGEST_MODEL:
        raise InputError(f"the model takes {size / 1e9:,.1f} GB, and the limit is {LARGEST_MODEL / 1e9:g} GB", path)


def write_model(path: Source, members: list[Member], reading: Reading) -> None:
    packed = [member.pack() for member in members]
    tensors = {f"{index}/{name}": tensor for index, (_, own) in enumerate(packed) for name, tensor in own.items()}
    # A file that could not be loaded must not replace one that can.
    if not all(np.isfinite(tensor.numpy()).all() for tensor in tensors.values()):
        raise InputError("was not written: a weight is not a finite number; train again at a lower rate", path)
    description = {"format_version": FORMAT_VERSION, "reading": reading.model_dump(), "members": [d for d, _ in packed]}
    description = json.loads(json.dumps(description))  # exactly as it will be read back
    description["checksum"] = _checksum(description, tensors)
    try:
        content = safetensors.torch.save(tensors, {_KEY: json.dumps(description)})
    except SafetensorError as error:
        raise InputError(f"cannot be written ({error}); a smaller vocabulary (min_count) would fit", path) from None
    _check_size(len(content), path)
    with replacing(path) as draft:
        draft.write_bytes(content)


def read_model(path: Source) -> tuple[list[Member], Reading]:
    if not Path(path).is_file():
        raise InputError("is a folder, not a model file" if Path(path).is_dir() else "no such model file", path)
    _check_size(Path(path).stat().st_size, path)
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
        first, *others = (member.predictor for member in members)
        if any(other.kind != first.kind or other.vocabulary != first.vocabulary for other in others):
            raise ValueError("its seeds are not models of one kind and vocabulary")
        return members, Reading.parse(description["reading"])
    except (LookupError, TypeError, ValueError, RuntimeError, AttributeError, ArithmeticError) as error:
        raise InputError(f"the model file is damaged: {' '.join(str(error).split())[:200]}", path) from None
