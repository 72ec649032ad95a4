"""The families of models, and the user's choice among them. The command line's help reads this, so it stays light."""

import importlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from types import ModuleType
from typing import TYPE_CHECKING

from ritornel.errors import InputError, unknown_name

if TYPE_CHECKING:
    from ritornel.core.predictor import Storable

# Each is a package whose `__init__` defines `FAMILY`. The first that takes a structure fits it.
FAMILIES = (
    "models.melody",
    "models.network",
    "rules",
    "models.automaton",
    "models.ngram",
    "models.ppm",
    "models.mixture",
    "rules.programs",
)


@dataclass(frozen=True)
class Family:
    """A kind of model. If it has `models`, its module `fit` has three functions:

    `setting_names(structure)` maps each to whether it has an effect; `settle(job)` refuses whatever is to be refused,
    and changes nothing; `fit(job)` returns a `Storable`, and fills in `job.report`.
    """

    package: str
    kinds: Mapping[str, str]  # the names that model files store, which never change, each with its "module:Class"
    models: Collection[str] = ()  # the values of --model that it takes, and so on
    relations: Collection[str] = ()
    memories: Collection[str] = ()
    labels: bool = False
    pairs: bool = False  # it learns from --input and --target, and from nothing else
    factored: bool = False  # it can score any pitch with any length
    devices: bool = False
    suits: Callable[["Structure"], bool] = lambda _: True
    entrants: Sequence[Mapping[str, str]] = ()  # what --search tries of it
    importer: str | None = None  # a module with `recognises(path)` and `read(path)`, for another toolkit's files

    def module(self, name: str) -> ModuleType:
        return importlib.import_module(f"{self.package}.{name}")

    def takes(self, structure: "Structure") -> bool:
        return (
            structure.model in self.models
            and structure.relations in (None, "none", *self.relations)
            and structure.memory in ("none", *self.memories)
            and (self.labels or not structure.labelled)
            and self.pairs == structure.paired
            and self.suits(structure)
        )


def families() -> list[Family]:
    return [resolve_name(f"ritornel.{name}:FAMILY") for name in FAMILIES]


def predictor_class(kind: str) -> "type[Storable]":
    for family in families():
        if kind in family.kinds:
            return resolve_name(family.kinds[kind])
    raise unknown_name("kind", kind, [name for family in families() for name in family.kinds])


def choices() -> dict[str, list[str]]:
    """The values of --model, --relations and --memory."""
    found: dict[str, list[str]] = {"model": [], "relations": ["none"], "memory": ["none"]}
    for family in families():
        for names, own in zip(found.values(), (family.models, family.relations, family.memories), strict=True):
            names += [name for name in own if name not in names]
    return found


@dataclass(frozen=True)
class Structure:
    """What the user chose. Stored results are found by its `repr`."""

    model: str = "auto"
    relations: str | None = None  # None leaves the choice to the family
    memory: str = "none"
    labelled: bool = False
    melodic: bool = False
    paired: bool = field(default=False, repr=False)

    def __post_init__(self) -> None:
        given = self.model, self.relations or "none", self.memory
        for (option, known), name in zip(choices().items(), given, strict=True):
            if name not in known:
                raise unknown_name(f"--{option}", name, known)
        if not any(family.takes(self) for family in families()):
            if self.paired or self.model == "program":
                raise InputError("--input and --target go with --model program or auto, and no --relations or --memory")
            labels = any(self.model in family.models and family.labels for family in families())
            refused = "--relations or --memory" if labels else "--relations, --memory or --label"
            raise InputError(f"--model {self.model} is no network, and takes no {refused}")

    @property
    def parts(self) -> dict[str, str | None]:
        return {"model": self.model, "relations": self.relations, "memory": self.memory}

    @property
    def flags(self) -> str:
        given = [f"--{option} {name}" for option, name in self.parts.items() if name not in ("auto", "none", None)]
        return " ".join(given) or f"--relations {self.relations or 'repeat'}"

    @property
    def family(self) -> Family:
        return next(family for family in families() if family.takes(self))
