"""The controller and its memories as an ordinary PyTorch layer."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from ritornel.errors import InputError
from ritornel.memories.controller import Controller, Weights
from ritornel.memories.memory import reach_of, rows
from ritornel.memories.soft import Plan, SoftPass, plan
from ritornel.nn.backend import Backend, arrays, use_fused
from ritornel.nn.cores.base import Core, Layer, checked_state
from ritornel.nn.memory import reference, resized


def _lanes_last(cells: Tensor) -> np.ndarray:
    return arrays(cells.permute(2, 3, 1, 0).flatten(2))[0]


def _batch_first(cells: np.ndarray, batch: int) -> Tensor:
    return torch.tensor(cells).unflatten(2, (-1, batch)).permute(3, 2, 0, 1)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, controller: Controller, growth: Plan, sharpness: float, drive: Tensor, *rest: Tensor
    ) -> tuple[Tensor, Tensor]:
        hidden, cells, *weights = rest
        (states,) = arrays(torch.cat([hidden.T[None], drive.transpose(1, 2)]))
        shared = Weights(*arrays(*weights))
        ctx.soft = SoftPass(controller, shared, growth, states, _lanes_last(cells), sharpness=sharpness)
        ctx.save_for_backward(*weights)
        outputs = torch.from_numpy(states[1:].transpose(0, 2, 1).copy())
        return outputs, _batch_first(ctx.soft.final, len(hidden))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_outputs: Tensor, d_final: Tensor) -> tuple[Tensor | None, ...]:
        _ = ctx.saved_tensors  # raises if a weight has changed since the forward pass
        d_states = torch.zeros(ctx.soft.hidden.shape, dtype=torch.float32)
        d_states[1:] = d_outputs.transpose(1, 2)
        d_weights, d_cells = ctx.soft.backward(d_states.numpy(), d_final=_lanes_last(d_final))
        d_state = d_states[0].T, _batch_first(d_cells, len(d_final))
        return None, None, None, d_states[1:].transpose(1, 2), *d_state, *map(torch.from_numpy, d_weights)


class _MemoryLayer(Layer):
    def __init__(self, input_size: int, controller: Controller) -> None:
        super().__init__()
        self.input = nn.Linear(input_size, controller.hidden)
        self.read, self.recurrent, self.control = (
            nn.Parameter(torch.empty(shape).uniform_(-1, 1) * max(1, shape[1]) ** -0.5) for shape in controller.shapes
        )
        self.output_size, self.state_sizes = controller.hidden, (controller.hidden,)


class StackRNN(Core):
    """The Stack RNN of Joulin and Mikolov (2015), or its controller over another kind of memory.

    The state is (h, cells). h is [layers, batch, hidden_size]. cells is [layers, batch, stacks, rows, channels], the
    head's row first, with 0 in an empty cell and 1 + the value otherwise. It gains rows with every step.
    Other arguments as for `Elman`.

    Args:
        stacks: How many memories each layer has.
        memory: Their kind: `stack`, `list`, `queue`, `tape`, `grid`, or a registered one.
        depth: Cells nearer to the head than this are read.
        width: The numbers in a cell.
        noop: Whether a memory may be left as it is.
        recurrent: Whether h also reads its own last value, and not only the memories.
        capacity: Cells further from the head than this are dropped.

    Attributes:
        sharpness: Multiplies the action logits. Raise it during training; infinity takes the likeliest action.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        *,
        stacks: int = 10,
        memory: str = "stack",
        depth: int = 2,
        width: int = 1,
        noop: bool = True,
        recurrent: bool = True,
        capacity: int | None = None,
        batch_first: bool = False,
        dropout: float = 0.0,
        backend: Backend = "auto",
    ) -> None:
        controller = Controller(memory, hidden_size, stacks, depth, width, noop, int(recurrent))
        if controller.symbolic:
            raise InputError(f"{memory} holds symbols, and a layer sees only vectors; use ritornel.train(memory=...)")
        if stacks < 1 or (capacity is not None and capacity < depth):
            raise InputError("a StackRNN needs at least one stack, and a capacity of at least its read depth")
        super().__init__(lambda size: _MemoryLayer(size, controller), input_size, num_layers, batch_first, dropout)
        self._controller, self._capacity, self._backend = controller, capacity, backend
        self.sharpness = 1.0

    def _run(
        self, values: Tensor, initial: tuple[Tensor, ...] | None, lengths: Tensor | None = None
    ) -> tuple[Tensor, tuple[Tensor, ...]]:
        finals = []
        for depth, (layer, hidden, cells) in enumerate(zip(self.layers, *self._checked(initial, values), strict=True)):
            drive = layer.input(self.dropout(values) if depth else values)
            weights = Weights(layer.read, layer.recurrent, layer.control)
            values, *final = self._ragged(weights, drive, hidden, cells, lengths)
            finals.append(final)
        return values, tuple(torch.stack(part) for part in zip(*finals, strict=True))

    def _checked(self, state: tuple[Tensor, ...] | None, values: Tensor) -> tuple[Tensor, ...]:
        controller, leading = self._controller, (len(self.layers), values.shape[1])
        reach = max(controller.depth, reach_of(controller.kind, state[-1].shape[-2]) if state else 0)
        cells = controller.memories, rows(controller.kind, reach), controller.channels()
        shapes = [(*leading, controller.hidden), (*leading, *cells)]
        return checked_state(state, shapes, values)

    def _ragged(
        self, weights: Weights[Tensor], drive: Tensor, hidden: Tensor, cells: Tensor, lengths: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Runs from one sequence's end to the next, and keeps the state of those that have ended."""
        if lengths is None:
            states, cells = self._steps(weights, drive, hidden, cells)
            return states, states[-1], cells
        outputs: list[Tensor] = []
        start = 0
        for stop in lengths.unique().tolist():
            states, later = self._steps(weights, drive[start:stop], hidden, cells)
            going = lengths >= stop
            hidden = torch.where(going[:, None], states[-1], hidden)
            cells = torch.where(going[:, None, None, None], later, resized(cells, later.shape[2]))
            outputs, start = [*outputs, states], stop
        return torch.cat(outputs), hidden, cells

    def _steps(self, weights: Weights[Tensor], drive: Tensor, hidden: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
        controller, sharpness = self._controller, min(self.sharpness, 1e30)
        growth = plan(controller, len(drive), reach_of(controller.kind, cells.shape[2]), self._capacity)
        if use_fused(self._backend, drive):
            return _Fused.apply(controller, growth, sharpness, drive, hidden, cells, *weights)
        states, _, cells = reference(controller, weights, drive, hidden, cells, growth.reaches, sharpness=sharpness)
        return states, cells
