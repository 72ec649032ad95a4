"""The bounded history that caches and heads read."""

import torch
from torch import Tensor

NOTHING = -1  # the id of a place before the sequence began


def empty_history(batch: int, length: int, device: torch.device | str = "cpu") -> Tensor:
    return torch.full((batch, length), NOTHING, device=device)


def extend_history(history: Tensor, latest: Tensor) -> tuple[Tensor, Tensor]:
    """Join [batch, length, ...] and [batch, time, ...]; return the whole, and its last `length` as the next state."""
    whole = torch.cat([history, latest], dim=1)
    return whole, whole[:, latest.shape[1] :]
