"""The settings of the gradient loop, and their defaults for a corpus of a given size."""

from typing import Any, Literal

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from ritornel.data.corpus import Corpus
from ritornel.nn.backend import Backend
from ritornel.options import Options


class LoopSettings(Options):
    epochs: PositiveInt | PositiveFloat = Field(10, union_mode="left_to_right")
    batch: int = Field(1024, ge=1)  # symbols in an update
    bptt: int = Field(32, ge=1)  # steps that a gradient goes back
    rate: float = Field(0.005, gt=0)  # AdamW's; it falls linearly to zero over the epochs
    momentum: float = Field(0.9, ge=0, lt=1)  # AdamW's first beta
    weight_decay: float = Field(0.05, ge=0)
    clipping: Literal["norm", "value", "skip", "none"] = "norm"
    clip: float = Field(1.0, gt=0)
    patience: int = Field(60, ge=1)  # updates without progress, before going back to the best model at a lower rate
    rate_decay: float = Field(0.4, gt=0, le=1)
    setbacks: int = Field(3, ge=1)  # the last of these ends the training
    holdout: float = Field(0.1, gt=0, lt=1)
    refit: bool = False  # afterwards, repeat the run with the held-out share put back
    novelty: float = Field(0.05, ge=0, le=1)  # the share of sequences in which common symbols are hidden too
    backend: Backend = "auto"


def by_size(symbols: int, points: dict[int, float]) -> float:
    """Interpolate between values chosen for a few corpus sizes, on a logarithmic scale of size."""
    return float(np.interp(np.log(symbols), np.log(list(points)), list(points.values())))


def loop_defaults(corpus: Corpus) -> dict[str, Any]:
    size = max(1, len(corpus.ids))
    batch = 2 ** round(by_size(size, {1_000: 7, 30_000: 9, 1_000_000: 11}))
    updates = by_size(size, {1_000: 500, 30_000: 800, 200_000: 1_800, 1_000_000: 3_700, 10_000_000: 10_000})
    return {
        "batch": batch,
        "epochs": max(1, round(updates * min(batch, size) / size)),
        "bptt": 32 if np.median(corpus.lengths) > 100 else 64,
        "rate": round(by_size(size, {1_000_000: 0.012, 10_000_000: 0.007}), 4),
        "weight_decay": round(by_size(size, {1_000_000: 0.15, 10_000_000: 0.03}), 3),
        "holdout": round(min(0.1, max(60_000 / size, 0.001)), 3),
        "refit": size <= 50_000,
        "novelty": round(float(np.clip(2_000 / size, 0.01, 0.3)), 3),
    }
