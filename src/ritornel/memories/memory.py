"""What the memories share.

The head stays put and the contents move. A state is `cells` [batch, memories, rows, channels], with the rows in
order of their distance from the head and 0 in an empty cell. Its `reach` is the number of distances that it holds.
"""

import functools
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import numpy as np

from ritornel.memories.rounded_kernels import TABLE
from ritornel.memories.soft_kernels import WRITTEN

Place = tuple[int, int]
HEAD = (0, 0)


class Action(NamedTuple):
    """One thing that a controller may do to a memory.

    Args:
        name: What traces and pictures call it.
        writes: Whether it stores the controller's value.
        move: How far the head then moves, in x and y.
    """

    name: str
    writes: bool = False
    move: Place = (0, 0)


NOOP = Action("no-op")


class Memory(ABC):
    """A data structure, as cells at places (x, y) around a head and actions that rearrange them.

    A subclass gives `actions` and `ring`, and `source` if writing does more than overwrite the head's cell. Training,
    scoring and traces follow from those. No action may move a cell further than to a neighbouring ring.

    Attributes:
        actions: What the controller may do. The last must be the one that does nothing.
        settings: The memory's own defaults for the settings of `--memory`.
    """

    actions: ClassVar[tuple[Action, ...]]
    settings: ClassVar[Mapping[str, float]] = {}
    structure: ClassVar[int] = TABLE  # what the rounded kernel keeps; the others take constant time a step
    appends: ClassVar[bool] = False  # whether the first action writes to the first free cell, wherever that is

    @classmethod
    @abstractmethod
    def ring(cls, distance: int) -> list[Place]:
        """The places at one distance from the head.

        Args:
            distance: From 0, where there is only the head's own place (0, 0).
        """

    @classmethod
    def source(cls, action: Action, place: Place) -> Place | None:
        """Where the new content of a place was before, or None for the written value: write at the head, then move.

        Args:
            action: One of `actions`.
            place: Relative to the head after the action. A result that is in no ring stands for an empty cell.
        """
        before = place[0] + action.move[0], place[1] + action.move[1]
        return None if action.writes and before == HEAD else before


@functools.cache
def places(kind: type[Memory], reach: int) -> tuple[Place, ...]:
    return tuple(place for distance in range(reach) for place in kind.ring(distance))


@functools.cache
def rows(kind: type[Memory], reach: int) -> int:
    return sum(len(kind.ring(distance)) for distance in range(reach))


def reach_of(kind: type[Memory], count: int) -> int:
    """The least reach that has `count` rows."""
    reach = held = 0
    while held < count:
        reach, held = reach + 1, held + len(kind.ring(reach))
    return reach


@functools.lru_cache(maxsize=256)
def sources(kind: type[Memory], reach: int) -> np.ndarray:
    """`source` as a table [actions, rows] of row numbers. One past the rows of the next reach is always empty."""
    row = {None: WRITTEN} | {place: index for index, place in enumerate(places(kind, reach + 1))}
    moved = [[kind.source(action, place) for place in places(kind, reach)] for action in kind.actions]
    return np.array([[row.get(place, len(row) - 1) for place in each] for each in moved])
