"""The gated recurrent unit. PyTorch's own runs step by step on a CPU, so this one has a kernel."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from ritornel.nn.backend import Backend, arrays, use_fused
from ritornel.nn.cores.base import Core, Layer
from ritornel.nn.cores.elman import recurrent_gradient
from ritornel.nn.kernels import recurrence


def reference(drive: Tensor, weight: Tensor, hidden: Tensor) -> Tensor:
    """r, z = sig(drive_t + R h);  n = tanh(drive_t + r * R h);  h_t = (1 - z) n + z h."""
    outputs = []
    for step in drive:
        driven, fed = step.chunk(3, -1), (hidden @ weight.T).chunk(3, -1)
        reset, update = torch.sigmoid(driven[0] + fed[0]), torch.sigmoid(driven[1] + fed[1])
        candidate = torch.tanh(driven[2] + reset * fed[2])
        hidden = (1 - update) * candidate + update * hidden
        outputs.append(hidden)
    return torch.stack(outputs)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, drive: Tensor, weight: Tensor, hidden: Tensor) -> Tensor:
        gates, fed = drive.new_empty(drive.shape), drive.new_empty(drive.shape)
        outputs = drive.new_empty(len(drive), *hidden.shape)
        recurrence.gru_forward(*arrays(drive, weight.T, hidden, gates, fed, outputs))
        ctx.save_for_backward(outputs, gates, fed, weight, hidden)
        return outputs

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, ...]:
        outputs, gates, _, _, hidden = ctx.saved_tensors
        grad_drive, grad_fed = torch.empty_like(gates), torch.empty_like(gates)
        grad_hidden = hidden.new_zeros(hidden.shape)
        recurrence.gru_backward(*arrays(grad, *ctx.saved_tensors, grad_drive, grad_fed, grad_hidden))
        return grad_drive, recurrent_gradient(grad_fed, hidden, outputs), grad_hidden


class _GRULayer(Layer):
    def __init__(self, input_size: int, size: int, backend: Backend) -> None:
        super().__init__()
        self.input = nn.Linear(input_size, 3 * size)
        self.weight = nn.Parameter(torch.empty(3 * size, size).uniform_(-1, 1) * size**-0.5)
        self.backend = backend
        self.output_size, self.state_sizes = size, (size,)

    def forward(self, inputs: Tensor, hidden: Tensor) -> tuple[Tensor, tuple[Tensor]]:
        loop = _Fused.apply if use_fused(self.backend, inputs) else reference
        outputs = loop(self.input(inputs), self.weight, hidden)
        return outputs, (outputs,)


class GRU(Core):
    """Cho et al. (2014), with the reset gate after the product, as in PyTorch, and one bias.

    The state is h. The arguments are as for `Elman`.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        *,
        batch_first: bool = False,
        dropout: float = 0.0,
        backend: Backend = "auto",
    ) -> None:
        super().__init__(
            lambda size: _GRULayer(size, hidden_size, backend), input_size, num_layers, batch_first, dropout
        )
