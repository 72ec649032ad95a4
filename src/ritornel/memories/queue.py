"""A first-in, first-out queue, read at the front. DEQUEUE leaves an empty queue empty."""

from typing import ClassVar, final

from ritornel.memories.memory import NOOP, Action, Memory, Place
from ritornel.memories.rounded_kernels import QUEUE


@final
class Queue(Memory):
    actions = (Action("enqueue", writes=True), Action("dequeue", move=(1, 0)), NOOP)
    settings: ClassVar = {"depth": 1, "eagerness": 2}
    structure, appends = QUEUE, True

    @classmethod
    def ring(cls, distance: int) -> list[Place]:
        return [(distance, 0)]

    @classmethod
    def source(cls, action: Action, place: Place) -> Place | None:
        return place if action.writes else super().source(action, place)
