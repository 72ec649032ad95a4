"""What the five memories share.

The head stays put and the contents move. A state is `cells` [batch, memories, rows, channels], with the rows in
order of their distance from the head and 0 in an empty cell. Its `reach` is the number of distances that it holds.
"""

import functools
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ritornel.kernels.memory_soft import WRITTEN

Place = tuple[int, int]
HEAD = (0, 0)


class Action(NamedTuple):
    name: str
    writes: bool = False
    move: Place = (0, 0)


NOOP = Action("no-op")


class Memory(ABC):
    actions: ClassVar[tuple[Action, ...]]  # NO-OP is last
    structure: ClassVar[int]  # which data structure the rounded kernel keeps
    keeps_occupancy: ClassVar[bool] = False  # whether `write` needs a last channel that is 1 in an occupied cell

    @classmethod
    @abstractmethod
    def ring(cls, distance: int) -> list[Place]:
        """The places at this distance from the head."""

    @classmethod
    def source(cls, action: Action, place: Place) -> Place | None:
        """Where the new content of `place` was before, or None for the written value: write at the head, then move."""
        before = place[0] + action.move[0], place[1] + action.move[1]
        return None if action.writes and before == HEAD else before

    @classmethod
    @functools.cache
    def places(cls, reach: int) -> tuple[Place, ...]:
        return tuple(place for distance in range(reach) for place in cls.ring(distance))

    @classmethod
    @functools.cache
    def rows(cls, reach: int) -> int:
        return sum(len(cls.ring(distance)) for distance in range(reach))

    @classmethod
    def reach_of(cls, rows: int) -> int:
        reach = held = 0
        while held < rows:
            reach, held = reach + 1, held + len(cls.ring(reach))
        if held != rows:
            raise ValueError(f"no {cls.__name__} has {rows} rows")
        return reach

    @classmethod
    @functools.lru_cache(maxsize=256)
    def sources(cls, reach: int) -> np.ndarray:
        """`source` as a table [actions, rows] of row numbers."""
        row = {None: WRITTEN} | {place: index for index, place in enumerate(cls.places(reach + 1))}
        return np.array([[row[cls.source(action, place)] for place in cls.places(reach)] for action in cls.actions])

    @classmethod
    def read(cls, cells: Tensor, depth: int) -> Tensor:
        """The rows nearer to the head than `depth`."""
        return cells[:, :, : cls.rows(depth)]

    @classmethod
    def write(cls, cells: Tensor, actions: Tensor, value: Tensor, reach: int) -> Tensor:
        """The mean of the actions' results, weighted by `actions` [batch, memories, actions].

        `value` is [batch, memories, channels]. The result holds `reach` distances, and drops what lies beyond.
        """
        sources = torch.from_numpy(cls.sources(reach)[: actions.shape[2]]).to(cells.device)
        choices = torch.cat([resized(cells, cls.rows(reach + 1)), value[:, :, None]], dim=2)  # WRITTEN is -1
        return (actions[..., None, None] * choices[:, :, sources]).sum(2)


def resized(cells: Tensor, rows: int) -> Tensor:
    """Cut, or extended with empty cells."""
    return pad(cells, (0, 0, 0, rows - cells.shape[-2]))
