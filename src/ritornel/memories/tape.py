"""A Turing machine's tape, and the same in two dimensions: a step may overwrite the head's cell, and then move."""

from typing import ClassVar, final

from ritornel.memories.memory import HEAD, NOOP, Action, Memory, Place
from ritornel.memories.rounded_kernels import GRID, TAPE


def _actions(**moves: Place) -> tuple[Action, ...]:
    writing = (Action(f"write, {name}", True, move) for name, move in moves.items())
    return (*writing, Action("write", True), *(Action(name, False, move) for name, move in moves.items()), NOOP)


@final
class Tape(Memory):
    actions = _actions(left=(-1, 0), right=(1, 0))
    settings: ClassVar = {"memories": 5}
    structure = TAPE

    @classmethod
    def ring(cls, distance: int) -> list[Place]:
        return [(-distance, 0), (distance, 0)] if distance else [HEAD]


@final
class Grid(Memory):
    actions = _actions(left=(-1, 0), right=(1, 0), up=(0, 1), down=(0, -1))
    settings: ClassVar = {"memories": 3, "reach": 12}  # its cost grows with the square of its reach
    structure = GRID

    @classmethod
    def ring(cls, distance: int) -> list[Place]:
        return sorted({(x, sign * (distance - abs(x))) for x in range(-distance, distance + 1) for sign in (-1, 1)})
