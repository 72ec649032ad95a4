"""The stack of Joulin and Mikolov (2015). POP leaves an empty stack empty."""

from typing import final

import torch
from torch import Tensor

from ritornel.kernels.memory_rounded import STACK
from ritornel.nn.memories.memory import HEAD, NOOP, Action, Memory, Place, resized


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

    @classmethod
    def write(cls, cells: Tensor, actions: Tensor, value: Tensor, reach: int) -> Tensor:
        """s_t[i] = a[PUSH] s_{t-1}[i - 1] + a[POP] s_{t-1}[i + 1] + a[NO-OP] s_{t-1}[i], where s_{t-1}[-1] = v_t."""
        whole = torch.cat([value[:, :, None], resized(cells, reach + 1)], dim=2)
        push, pop, *noop = actions[..., None, None].unbind(2)
        moved = push * whole[:, :, :-2] + pop * whole[:, :, 2:]
        return moved + noop[0] * whole[:, :, 1:-1] if noop else moved
