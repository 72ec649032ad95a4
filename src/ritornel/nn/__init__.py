"""Ordinary PyTorch layers. The cores are called like `torch.nn.LSTM`."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ritornel.nn.cores import GRU, LSTM, SCRN, Elman, FeedForward, StackRNN
    from ritornel.nn.heads.repeat import RepeatHead
    from ritornel.nn.heads.softmax import ClassSoftmax, FullSoftmax
    from ritornel.nn.relations import ERBP, DRn, DRp

__all__ = [
    "ERBP",
    "GRU",
    "LSTM",
    "SCRN",
    "ClassSoftmax",
    "DRn",
    "DRp",
    "Elman",
    "FeedForward",
    "FullSoftmax",
    "RepeatHead",
    "StackRNN",
]

# Imported on first use, so that scoring can import `nn.kernels` where PyTorch is not installed.
_HOMES = {
    **dict.fromkeys(["GRU", "LSTM", "SCRN", "Elman", "FeedForward", "StackRNN"], "cores"),
    **dict.fromkeys(["ClassSoftmax", "FullSoftmax"], "heads.softmax"),
    **dict.fromkeys(["ERBP", "DRn", "DRp"], "relations"),
    "RepeatHead": "heads.repeat",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{_HOMES[name]}:{name}")


def __dir__() -> list[str]:
    return __all__
