"""The controller's shape, and its definition in plain PyTorch.

    h_t = tanh(drive_t + R h_{t-1} + P read_{t-1})
    a_t = softmax(A h_t),  v_t = sigmoid(D h_t),  cells_t = write(cells_{t-1}, a_t, v_t)     for each memory

This follows Joulin and Mikolov (2015), with tanh units in place of their sigmoids. As there, an empty cell reads
as -1: cells store v + 1. A symbol memory writes its input's identity, one-hot, instead of v, and of each cell the
controller reads only whether it holds the present input and whether it is occupied, both from -1 to 1.
R may be absent, or chosen by the input symbol, as in a second-order network (Giles et al. 1992).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.nn.functional import one_hot, pad

from ritornel.errors import InputError, unknown_name
from ritornel.nn.memories import MEMORIES
from ritornel.nn.memories.memory import Action, Memory

Matrix = TypeVar("Matrix")


class Weights(NamedTuple, Generic[Matrix]):
    """The memory is the fastest index of `read`'s columns and of `control`'s rows."""

    read: Matrix  # P: [hidden, cells read * readings of a cell * memories]
    recurrent: Matrix  # R: [hidden, transitions * hidden], or [0, 0]
    control: Matrix  # A, then D: [(actions + width) * memories, hidden]


@dataclass(frozen=True)
class Controller:
    """Model files store these fields."""

    memory: str
    hidden: int
    memories: int
    depth: int = 2  # cells nearer to the head than this are read
    width: int = 1  # numbers in a cell; a symbol memory's cell holds one symbol
    noop: bool = True
    transitions: int = 0  # recurrent matrices: none, one, or one for each row of the input

    def __post_init__(self) -> None:
        if self.memory not in MEMORIES:
            raise unknown_name("memory", self.memory, MEMORIES)
        if min(self.hidden, self.depth, self.width, self.memories + 1, self.transitions + 1) < 1:
            raise InputError("hidden, depth and width must be at least 1, and memories at least 0")
        if self.symbolic and self.width != 1:
            raise InputError(f"a cell of {self.memory} holds one symbol, so it has no width")

    @cached_property
    def kind(self) -> type[Memory]:
        return MEMORIES[self.memory]

    @cached_property
    def symbolic(self) -> bool:
        return self.memory.startswith("symbol-")

    @cached_property
    def actions(self) -> tuple[Action, ...]:
        return self.kind.actions if self.noop else self.kind.actions[:-1]

    @cached_property
    def reads(self) -> int:
        """The numbers that one memory gives the controller."""
        return self.kind.rows(self.depth) * (2 if self.symbolic else self.width)

    @cached_property
    def controls(self) -> int:
        """The numbers that the controller gives one memory."""
        return len(self.actions) + (0 if self.symbolic else self.width)

    def channels(self, symbols: int = 0) -> int:
        """Of a soft cell, given how many distinct `symbols` a symbol memory must tell apart."""
        return symbols + 1 if self.symbolic else self.width + self.kind.keeps_occupancy

    @property
    def shapes(self) -> Weights[tuple[int, int]]:
        recurrent = (self.hidden, self.transitions * self.hidden) if self.transitions else (0, 0)
        reads, controls = self.reads * self.memories, self.controls * self.memories
        return Weights((self.hidden, reads), recurrent, (controls, self.hidden))


def reference(
    controller: Controller,
    weights: Weights[Tensor],
    drive: Tensor,
    hidden: Tensor,
    cells: Tensor,
    reaches: list[int],
    symbols: Tensor | None = None,
    rows: Tensor | None = None,
    sharpness: float = 1.0,
) -> tuple[Tensor, Tensor, Tensor]:
    """Every step's hidden state [time, batch, hidden] and head cell [time, batch, memories, channels]; the last cells.

    `drive` is [time, batch, hidden]; `reaches[t]` is the state's reach after step t; `symbols` [time, batch] are
    the channels of a symbol memory's inputs, and `rows` [time, batch] choose among several transitions.
    """
    kind, action_count, channels = controller.kind, len(controller.actions), cells.shape[3]
    states, fronts = [], []
    for t, reach in enumerate(reaches):
        near = kind.read(cells, controller.depth)
        if symbols is None:
            reading = near[..., : controller.width] - 1
        else:
            identity = one_hot(symbols[t], channels - 1).to(cells.dtype)[:, None]
            reading = 2 * torch.stack([(near[..., :-1] * identity[:, None]).sum(-1), near[..., -1]], dim=-1) - 1
        total = drive[t] + reading.permute(0, 2, 3, 1).flatten(1) @ weights.read.T
        if rows is not None:
            hidden = (one_hot(rows[t], controller.transitions)[:, :, None] * hidden[:, None]).flatten(1)
        hidden = torch.tanh(total + hidden @ weights.recurrent.T if controller.transitions else total)
        logits = (hidden @ weights.control.T).unflatten(1, (controller.controls, -1)).transpose(1, 2)
        actions = (sharpness * logits[..., :action_count]).softmax(-1)
        value = 1 + logits[..., action_count:].sigmoid() if symbols is None else identity.expand(-1, cells.shape[1], -1)
        if value.shape[2] < channels:
            value = pad(value, (0, 1), value=1.0)  # occupancy
        cells = kind.write(cells, actions, value, reach)
        states.append(hidden)
        fronts.append(cells[:, :, 0])
    return torch.stack(states), torch.stack(fronts), cells
