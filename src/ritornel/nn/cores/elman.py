"""Elman's simple recurrent network."""

from collections.abc import Callable
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from ritornel.errors import unknown_name
from ritornel.nn.backend import Backend, arrays, use_fused
from ritornel.nn.cores.base import Core, Layer
from ritornel.nn.kernels import recurrence

Activation = Literal["sigmoid", "tanh", "relu"]


def activation_function(name: str) -> Callable[[Tensor], Tensor]:
    if name not in recurrence.ACTIVATIONS:
        raise unknown_name("activation", name, recurrence.ACTIVATIONS)
    return getattr(torch, name)


def reference(drive: Tensor, weight: Tensor, hidden: Tensor, activation: str) -> Tensor:
    """h_t = f(drive_t + R h_{t-1}), for drive [time, batch, units]."""
    outputs = []
    for step in drive:
        hidden = activation_function(activation)(step + hidden @ weight.T)
        outputs.append(hidden)
    return torch.stack(outputs)


def recurrent_gradient(grad: Tensor, initial: Tensor, outputs: Tensor) -> Tensor:
    """The gradient of a recurrent matrix, from that of its products with each step's previous state."""
    return torch.addmm(grad[0].T @ initial, grad[1:].flatten(0, 1).T, outputs[:-1].flatten(0, 1))


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, drive: Tensor, weight: Tensor, hidden: Tensor, activation: str) -> Tensor:
        outputs = drive.new_empty(drive.shape)
        ctx.activation = recurrence.ACTIVATIONS.index(activation)
        recurrence.elman_forward(*arrays(drive, weight.T, hidden), ctx.activation, outputs.numpy())
        ctx.save_for_backward(weight, hidden, outputs)
        return outputs

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        weight, hidden, outputs = ctx.saved_tensors
        grad_drive, grad_hidden = torch.empty_like(outputs), hidden.new_zeros(hidden.shape)
        recurrence.elman_backward(*arrays(grad, outputs, weight), ctx.activation, *arrays(grad_drive, grad_hidden))
        return grad_drive, recurrent_gradient(grad_drive, hidden, outputs), grad_hidden, None


class Recurrence(nn.Module):
    """The recurrent matrix R and its time loop. `diagonal` starts R as that multiple of the identity."""

    def __init__(self, size: int, activation: Activation, backend: Backend, diagonal: float = 0.0) -> None:
        super().__init__()
        activation_function(activation)
        self.activation, self.backend = activation, backend
        start = diagonal * torch.eye(size) if diagonal else torch.empty(size, size).uniform_(-1, 1) * size**-0.5
        self.weight = nn.Parameter(start)

    def forward(self, drive: Tensor, hidden: Tensor) -> Tensor:
        loop = _Fused.apply if use_fused(self.backend, drive) else reference
        return loop(drive, self.weight, hidden, self.activation)


class _ElmanLayer(Layer):
    def __init__(self, input_size: int, size: int, activation: Activation, backend: Backend, diagonal: float) -> None:
        super().__init__()
        self.input = nn.Linear(input_size, size)
        self.recurrence = Recurrence(size, activation, backend, diagonal)
        self.output_size, self.state_sizes = size, (size,)

    def forward(self, inputs: Tensor, hidden: Tensor) -> tuple[Tensor, tuple[Tensor]]:
        outputs = self.recurrence(self.input(inputs), hidden)
        return outputs, (outputs,)


class Elman(Core):
    """h_t = f(A x_t + b + R h_{t-1}) (Elman 1990). The state is h.

    Args:
        input_size: The width of each input.
        hidden_size: The units of each layer.
        num_layers: How many layers are stacked.
        activation: The function f.
        diagonal: Start R as this multiple of the identity; 0 starts it at random.
        batch_first: Take and give [batch, time, ...].
        dropout: The rate between layers.
        backend: `fused` is a kernel for float32 on a CPU, `reference` is plain PyTorch, and `auto` takes what fits.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        *,
        activation: Activation = "tanh",
        diagonal: float = 0.0,
        batch_first: bool = False,
        dropout: float = 0.0,
        backend: Backend = "auto",
    ) -> None:
        def layer(size: int) -> Layer:
            return _ElmanLayer(size, hidden_size, activation, backend, diagonal)

        super().__init__(layer, input_size, num_layers, batch_first, dropout)
