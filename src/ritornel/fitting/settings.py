"""The settings of the gradient loop."""

from typing import Literal

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from ritornel.options import Options


class LoopSettings(Options):
    epochs: PositiveInt | PositiveFloat = Field(10, union_mode="left_to_right")  # passes over the data; 0.5 is half
    batch: int = Field(1024, ge=1)  # symbols in an update
    bptt: int = Field(32, ge=1)  # steps that a gradient goes back
    rate: float = Field(0.005, gt=0)  # AdamW's; it falls linearly to zero over the epochs
    momentum: float = Field(0.9, ge=0, lt=1)  # AdamW's first beta
    weight_decay: float = Field(0.05, ge=0)  # AdamW's
    clipping: Literal["norm", "value", "skip", "none"] = "norm"  # skip drops an update whose norm is over `clip`
    clip: float = Field(1.0, gt=0)  # the limit on the gradient
    patience: int = Field(60, ge=1)  # updates without progress, before going back to the best model at a lower rate
    rate_decay: float = Field(0.4, gt=0, le=1)  # the factor on the rate at a setback
    setbacks: int = Field(3, ge=1)  # the last of these ends the training
    holdout: float = Field(0.1, gt=0, lt=1)  # the share held out, if there is no --valid
    refit: bool = False  # afterwards, repeat the run with the held-out share put back


def by_size(symbols: int, points: dict[int, float]) -> float:
    """Interpolate between values chosen for a few corpus sizes, on a logarithmic scale of size."""
    return float(np.interp(np.log(symbols), np.log(list(points)), list(points.values())))
