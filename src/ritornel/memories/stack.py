"""The stack of Joulin and Mikolov (2015). POP leaves an empty stack empty."""

from typing import final

from ritornel.memories.memory import HEAD, NOOP, Action, Memory, Place
from ritornel.memories.rounded_kernels import STACK


@final
class Stack(Memory):
    actions = (Action("push", writes=True), Action("pop", move=(1, 0)), NOOP)
    structure = STACK

    @classmethod
    def ring(cls, distance: int) -> list[Place]:
        return [(distance, 0)]

    @classmethod
    def source(cls, action: Action, place: Place) -> Place | None:
        if action.writes:
            return None if place == HEAD else (place[0] - 1, 0)
        return super().source(action, place)
