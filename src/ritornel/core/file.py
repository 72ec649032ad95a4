"""The model file: one safetensors file, whose header describes the weights in JSON. Loading it runs no code."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

import numpy as np
from pydantic import ConfigDict, Field
from safetensors import SafetensorError

from ritornel.checksum import QUICK, checksum
from ritornel.core.family import families, predictor_class
from ritornel.core.mapped import laid_out, read_arrays
from ritornel.core.predictor import Arrays, Config, Storable, within
from ritornel.data.decoding import Source, open_binary
from ritornel.data.reading import Reading
from ritornel.data.vocabulary import Vocabulary
from ritornel.errors import InputError
from ritornel.files import replacing
from ritornel.options import Options
from ritornel.registry import UnregisteredError

FORMAT_VERSION = 3  # every earlier version is read too
LARGEST_MODEL = 16 * 10**9  # bytes
_KEY = "ritornel"
_ONCE_RULES = ("machine", "automaton", "mixture")  # kinds that held their own rule before version 3


class _StoredVocabulary(Options):
    model_config = ConfigDict(strict=True)

    symbols: list[Any]  # pydantic's own check of strings refuses half a surrogate pair
    closed: bool
    end: bool
    remembered: int = Field(ge=1, lt=1 << 63)
    seen: int = Field(ge=0)

    def build(self) -> Vocabulary:
        if set(map(type, self.symbols)) - {str} or self.seen > len(self.symbols):
            raise ValueError("its vocabulary is not a list of symbols")
        return Vocabulary(**dict(self))


class _StoredMember(Options):
    model_config = ConfigDict(strict=True)

    version: int = 2  # of the format. It stands here too, since the results of seeds are stored outside model files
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

    def pack(self) -> tuple[Config, Arrays]:
        predictor = self.predictor
        description = {
            "version": FORMAT_VERSION,
            "kind": predictor.stored_as or predictor.kind,
            "seed": self.seed,
            "report": self.report,
            "config": predictor.config(),
            "vocabulary": predictor.vocabulary.describe(),
        }
        return description, {name: np.asarray(array, order="C") for name, array in predictor.arrays().items()}

    @classmethod
    def unpack(cls, description: Config, arrays: Arrays) -> "Member":
        stored = _StoredMember.parse(description)
        vocabulary = _StoredVocabulary.parse(stored.vocabulary).build()
        own: Config = {"kind": stored.kind, "config": stored.config}
        if stored.version < 3 and stored.kind in _ONCE_RULES:
            own = resolve_name("ritornel.rules.migration:upgraded")(own, vocabulary, arrays)
        return cls(predictor_class(own["kind"]).restore(vocabulary, own["config"], arrays), stored.seed, stored.report)


def _check_size(size: int, path: Source) -> None:
    if size > LARGEST_MODEL:
        raise InputError(f"the model takes {size / 1e9:,.1f} GB, and the limit is {LARGEST_MODEL / 1e9:g} GB", path)


def write_model(path: Source, members: list[Member], reading: Reading) -> None:
    packed = [member.pack() for member in members]
    arrays = {f"{index}/{name}": array for index, (_, own) in enumerate(packed) for name, array in own.items()}
    # A file that could not be loaded must not replace one that can.
    if not all(np.isfinite([array.min(initial=0), array.max(initial=0)]).all() for array in arrays.values()):
        raise InputError("was not written: a weight is not a finite number; train again at a lower rate", path)
    description = {"format_version": FORMAT_VERSION, "reading": reading.model_dump(), "members": [d for d, _ in packed]}
    description = json.loads(json.dumps(description))  # exactly as it will be read back
    description["checksum"] = checksum(description, arrays, quick=True)
    try:
        parts = laid_out({_KEY: json.dumps(description)}, arrays)
    except ValueError as error:
        raise InputError(f"cannot be written ({error}); a smaller vocabulary (min_count) would fit", path) from None
    _check_size(sum(part.nbytes for part in parts), path)
    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines(parts)


def _importer(path: Source) -> ModuleType | None:
    modules = (family.module(family.importer) for family in families() if family.importer)
    return next((module for module in modules if module.recognises(path)), None)


def holds_model(path: Source) -> bool:
    with open_binary(path) as stream:  # safetensors begins with a 64-bit length, and then a JSON header
        return stream.read(9)[4:] == b"\0\0\0\0{" or bool(_importer(path))


def read_model(path: Source) -> tuple[list[Member], Reading]:
    """Ours, or another toolkit's."""
    if os.path.isdir(path):  # noqa: PTH112 - Path raises on a name that is too long
        raise InputError("is a folder, not a model; the model comes first, then the data", path)
    if importer := _importer(path):
        return [Member(importer.read(path))], importer.reading(path)
    if not Path(path).is_file():
        raise InputError("no such model file", path)
    _check_size(Path(path).stat().st_size, path)
    try:
        metadata, arrays = read_arrays(path)
        description = json.loads(metadata[_KEY])
        version = description["format_version"]
    except (SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError):
        raise InputError("is not a Ritornel model or an ARPA file, or is damaged or cut short", path) from None
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(f"has format version {version}, and this Ritornel reads {FORMAT_VERSION}; upgrade it", path)
    try:
        stored = description.pop("checksum")
        if stored != checksum(description, arrays, quick=stored.startswith(QUICK)):
            raise ValueError("its checksum does not match")
        members = [Member.unpack(own, within(f"{i}/", arrays)) for i, own in enumerate(description["members"])]
        if not members:
            raise ValueError("it holds no model")
        first, *others = (member.predictor for member in members)
        if any(list(other.labels) != list(first.labels) or other.vocabulary != first.vocabulary for other in others):
            raise ValueError("its seeds are not models of the same symbols and labels")
        earlier_reading = {"currency": False} if version < 3 else {}  # they took "$12" for a name
        return members, Reading.parse(earlier_reading | description["reading"])
    except UnregisteredError as error:
        raise InputError(str(error), path) from None
    except (LookupError, TypeError, ValueError, RuntimeError, AttributeError, ArithmeticError) as error:
        raise InputError(f"the model file is damaged: {' '.join(str(error).split())[:200]}", path) from None
