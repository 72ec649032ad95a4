"""A first-in, first-out queue, read at the front. DEQUEUE leaves an empty queue empty."""

from typing import final

from torch import Tensor
from torch.nn.functional import pad

from ritornel.kernels.memory_rounded import QUEUE
from ritornel.nn.memories.memory import NOOP, Action, Memory, Place, resized


@final
class Queue(Memory):
    actions = (Action("enqueue", writes=True), Action("dequeue", move=(1, 0)), NOOP)
    structure = QUEUE
    keeps_occupancy = True

    @classmethod
    def ring(cls, distance: int) -> list[Place]:
        return [(distance, 0)]

    @classmethod
    def source(cls, action: Action, place: Place) -> Place | None:
        return place if action.writes else super().source(action, place)

    @classmethod
    def write(cls, cells: Tensor, actions: Tensor, value: Tensor, reach: int) -> Tensor:
        """ENQUEUE adds the value to cell i as far as that is the first free one: occupied[i - 1] - occupied[i].

        This is the exact mean of a real queue whose actions are drawn independently with these probabilities.
        """
        occupied = resized(cells, reach)[..., -1]
        first_free = pad(occupied, (1, -1), value=1.0) - occupied
        landing = (actions[..., :1] * first_free)[..., None] * value[:, :, None]
        return super().write(cells, actions, value, reach) + landing
