"""The settings of one restart of a controller."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from ritornel.errors import InputError
from ritornel.memories import MEMORIES
from ritornel.memories.controller import Controller
from ritornel.memories.rounded_kernels import TABLE
from ritornel.models.network.controller.brackets import WIRED_UNITS
from ritornel.options import Options
from ritornel.registry import look_up

_MOST_TRANSITIONS = 66  # 64 symbols, the end and the unknown row


class Recipe(Options):
    added = ("brackets", "recursive", "sizes")

    hidden: int = Field(40, ge=1, le=2048)  # the controller's units
    memories: int = Field(10, ge=0, le=256)  # how many there are
    depth: int = Field(2, ge=1, le=16)  # cells nearer to the head than this are read
    width: int = Field(1, ge=1, le=64)  # numbers in a cell
    noop: bool = True  # whether a memory may be left as it is
    recurrence: Literal["none", "plain", "second-order"] = "none"  # second-order: a matrix for each input symbol
    steps: int = Field(600, ge=1)  # updates in a restart, at most
    batch: int = Field(16, ge=1, le=1024)  # sequences in an update
    rate: float = Field(0.02, gt=0, le=1)  # AdamW's
    weight_decay: float = Field(0.0, ge=0, le=1)  # AdamW's
    action_noise: float = Field(1.0, ge=0, le=10)  # the size of the noise on the action logits in training
    read_noise: float = Field(0.1, ge=0, le=10)  # the same, on what is read
    hidden_noise: float = Field(0.0, ge=0, le=10)  # the same, on the controller's units
    sharpness: float = Field(1.5, ge=1, le=100)  # the factor on the action logits at the end
    mastery: float = Field(0.0, ge=0)  # longer sequences come once the loss is under this; 0: by the clock
    learned: float = Field(0.01, ge=0)  # with mastery: the loss on all sizes at which to finish early
    curriculum: bool = True  # whether short sequences come first
    sizes: float = Field(1, gt=0, le=1)  # the share of the training sizes that is used, from the smallest
    patience: int = Field(1000, ge=1)  # with mastery: give up after this many updates without progress
    revision: float = Field(0.0, ge=0, le=0.9)  # the share of a batch that repeats sequences of high loss
    eagerness: float = Field(0.0, ge=0, le=10)  # the initial logit of a memory's first, writing, action
    latches: bool = False  # start a quarter of the recurrent units as latches and clocks
    brackets: bool = False  # the stacks push and pop at the pairs of symbols that balance in every sequence
    recursive: bool = False  # with brackets: the controller forgets at an opening symbol, and must push what it needs
    reach: int = Field(128, ge=2, le=1024)  # how far from its head a soft memory keeps cells in training

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.reach < self.depth:
            raise ValueError("reach must be at least depth")
        if self.recurrence == "none" and (self.latches or not self.memories):
            raise ValueError("latches, and memories=0, need recurrence=plain or second-order")
        spare_units = self.hidden - WIRED_UNITS - self.width * self.memories
        if self.recursive and not (self.brackets and self.recurrence == "second-order" and spare_units > 0):
            raise ValueError(
                f"recursive needs brackets, recurrence=second-order, and hidden over {self.hidden - spare_units}"
            )
        return self

    def controller(self, memory: str, rows: int) -> Controller:
        if self.recurrence == "second-order" and rows > _MOST_TRANSITIONS:
            raise InputError(f"recurrence=second-order has a matrix for each symbol, {_MOST_TRANSITIONS - 2} at most")
        if self.brackets and (memory != "stack" or not self.noop or not self.memories or self.hidden <= WIRED_UNITS):
            raise InputError(f"brackets needs --memory stack, with NO-OP and more than {WIRED_UNITS} units")
        transitions = {"none": 0, "plain": 1, "second-order": rows}[self.recurrence]
        return Controller(memory, self.hidden, self.memories, self.depth, self.width, self.noop, transitions)


_SYMBOLIC = {"hidden": 24, "memories": 1, "depth": 1, "recurrence": "plain", "hidden_noise": 0.3}


def defaults(memory: str) -> dict[str, Any]:
    """What a memory changes in `Recipe`."""
    kind = look_up(MEMORIES, memory, "memory")
    if memory.startswith("symbol-"):  # the built-in structures' own settings are for numbers
        return _SYMBOLIC | dict(kind.settings if kind.structure == TABLE else {})
    return dict(kind.settings)
