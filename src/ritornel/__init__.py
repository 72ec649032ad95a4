"""Small sequence models that learn rules, and give a probability for every symbol."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from ritornel.errors import InputError

if TYPE_CHECKING:
    from ritornel.api.crossval import crossval
    from ritornel.api.mix import mix
    from ritornel.api.model import Model, load
    from ritornel.api.train import train
    from ritornel.scoring.stream import Stream

__version__ = "0.1.0"
__all__ = ["InputError", "Model", "Stream", "crossval", "load", "mix", "train"]

# Imported on first use, so that `ritornel --help` does not wait for PyTorch.
_HOMES = {
    "Model": "ritornel.api.model",
    "Stream": "ritornel.scoring.stream",
    "crossval": "ritornel.api.crossval",
    "load": "ritornel.api.model",
    "mix": "ritornel.api.mix",
    "train": "ritornel.api.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ritornel' has no attribute {name!r}")
    return resolve_name(f"{_HOMES[name]}:{name}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
