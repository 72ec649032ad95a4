"""The controller's shape. `nn.memory` defines it in plain PyTorch.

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

from ritornel.errors import InputError, unknown_name
from ritornel.memories import MEMORIES
from ritornel.memories.memory import Action, Memory, rows
from ritornel.registry import look_up

Matrix = TypeVar("Matrix")
_DEEPEST = 1024  # the cells that are read get counted one by one, before a file's weights can be checked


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
        if self.depth > _DEEPEST:
            raise InputError(f"depth is {self.depth:,}, and the limit is {_DEEPEST:,}")
        if self.symbolic and self.width != 1:
            raise InputError(f"a cell of {self.memory} holds one symbol, so it has no width")

    @cached_property
    def kind(self) -> type[Memory]:
        return look_up(MEMORIES, self.memory, "memory")

    @cached_property
    def symbolic(self) -> bool:
        return self.memory.startswith("symbol-")

    @property
    def tops(self) -> int:
        """How many of the memories offer a symbol as the next."""
        return self.memories * self.symbolic

    @cached_property
    def actions(self) -> tuple[Action, ...]:
        return self.kind.actions if self.noop else self.kind.actions[:-1]

    @cached_property
    def reads(self) -> int:
        """The numbers that one memory gives the controller."""
        return rows(self.kind, self.depth) * (2 if self.symbolic else self.width)

    @cached_property
    def controls(self) -> int:
        """The numbers that the controller gives one memory."""
        return len(self.actions) + (0 if self.symbolic else self.width)

    def channels(self, symbols: int = 0) -> int:
        """Of a soft cell, given how many distinct `symbols` a symbol memory must tell apart."""
        return symbols + 1 if self.symbolic else self.width + self.kind.appends

    @property
    def shapes(self) -> Weights[tuple[int, int]]:
        recurrent = (self.hidden, self.transitions * self.hidden) if self.transitions else (0, 0)
        reads, controls = self.reads * self.memories, self.controls * self.memories
        return Weights((self.hidden, reads), recurrent, (controls, self.hidden))
