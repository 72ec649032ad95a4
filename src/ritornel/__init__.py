"""Small sequence models that learn rules, and give a probability for every symbol."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from ritornel.errors import InputError, require_extra

if TYPE_CHECKING:
    from ritornel.api.classifier import Classifier as Classifier
    from ritornel.api.crossval import crossval
    from ritornel.api.mix import mix
    from ritornel.api.model import Model, load
    from ritornel.api.train import train
    from ritornel.core.trace import MemoryTrace, Trace
    from ritornel.scoring.hypotheses import Hypotheses
    from ritornel.scoring.stream import Stream

__version__ = "0.1.0"
# `Classifier` is public too. It is left out so that `from ritornel import *` works without scikit-learn.
__all__ = ["Hypotheses", "InputError", "MemoryTrace", "Model", "Stream", "Trace", "crossval", "load", "mix", "train"]

# Imported on first use, so that `ritornel --help` does not wait for NumPy and pandas.
_HOMES = {
    "Classifier": "ritornel.api.classifier",
    "Hypotheses": "ritornel.scoring.hypotheses",
    "MemoryTrace": "ritornel.core.trace",
    "Model": "ritornel.api.model",
    "Stream": "ritornel.scoring.stream",
    "Trace": "ritornel.core.trace",
    "crossval": "ritornel.api.crossval",
    "load": "ritornel.api.model",
    "mix": "ritornel.api.mix",
    "train": "ritornel.api.train",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'ritornel' has no attribute {name!r}")
    if name == "Classifier":
        require_extra("sklearn", "sklearn")
    return resolve_name(f"{_HOMES[name]}:{name}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
