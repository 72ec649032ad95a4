"""The doubly linked list of Joulin and Mikolov (2015), with empty cells beyond both ends."""

from typing import ClassVar, final

from ritornel.memories.memory import HEAD, NOOP, Action, Memory, Place
from ritornel.memories.rounded_kernels import LIST


@final
class LinkedList(Memory):
    """INSERT puts a new cell to the right of the head, and moves onto it."""

    actions = (Action("insert", writes=True), Action("left", move=(-1, 0)), Action("right", move=(1, 0)), NOOP)
    settings: ClassVar = {"memories": 5}
    structure = LIST

    @classmethod
    def ring(cls, distance: int) -> list[Place]:
        return [(-distance, 0), (distance, 0)] if distance else [HEAD]

    @classmethod
    def source(cls, action: Action, place: Place) -> Place | None:
        if action.writes:
            return None if place == HEAD else (place[0] + (place[0] < 0), 0)
        return super().source(action, place)
