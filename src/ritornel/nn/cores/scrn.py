"""The structurally constrained recurrent network: an Elman layer beside slow, linear context units."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from ritornel.nn.backend import Backend, arrays, use_fused
from ritornel.nn.cores.base import Core, Layer
from ritornel.nn.cores.elman import Activation, Recurrence
from ritornel.nn.kernels import recurrence


def reference(drive: Tensor, alpha: Tensor, context: Tensor) -> Tensor:
    """s_t = (1 - alpha) drive_t + alpha s_{t-1}, for drive [time, batch, units]."""
    outputs = []
    for step in drive:
        context = (1 - alpha) * step + alpha * context
        outputs.append(context)
    return torch.stack(outputs)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, drive: Tensor, alpha: Tensor, context: Tensor) -> Tensor:
        outputs = drive.new_empty(drive.shape)
        recurrence.slow_forward(*arrays(drive, alpha, context, outputs))
        ctx.save_for_backward(drive, outputs, alpha, context)
        return outputs

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, ...]:
        drive, _, alpha, context = ctx.saved_tensors
        grads = drive.new_empty(drive.shape), torch.zeros_like(alpha), context.new_zeros(context.shape)
        recurrence.slow_backward(*arrays(grad, *ctx.saved_tensors, *grads))
        return grads


class SCRN(Core):
    """Mikolov, Joulin, Chopra, Mathieu and Ranzato (2015), with a bias added to h:

        s_t = (1 - alpha) B x_t + alpha s_{t-1}
        h_t = f(A x_t + b + R h_{t-1} + P s_t)

    The output is [h; s], `hidden_size + context_size` wide, and the state is (h, s). Other arguments as for `Elman`.

    Args:
        context_size: The slow units s of each layer.
        alpha: How much of their value they keep at each step, between 0 and 1.
        learn_alpha: Give each an alpha of its own, which is learned.
        context_to_hidden: False leaves out P.
        delay_context: P reads s_{t-1}, as in the authors' program.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        *,
        context_size: int = 40,
        alpha: float = 0.95,
        learn_alpha: bool = False,
        context_to_hidden: bool = True,
        delay_context: bool = False,
        activation: Activation = "tanh",
        batch_first: bool = False,
        dropout: float = 0.0,
        backend: Backend = "auto",
    ) -> None:
        if not 0 < alpha < 1:
            raise ValueError(f"alpha must lie between 0 and 1, not {alpha}")

        def layer(size: int) -> Layer:
            hidden = Recurrence(hidden_size, activation, backend)
            return _SCRNLayer(size, hidden, context_size, alpha, learn_alpha, context_to_hidden, delay_context)

        super().__init__(layer, input_size, num_layers, batch_first, dropout)


class _SCRNLayer(Layer):
    def __init__(
        self, input_size: int, hidden: Recurrence, size: int, alpha: float, learned: bool, linked: bool, delayed: bool
    ) -> None:
        super().__init__()
        hidden_size = len(hidden.weight)
        self.input = nn.Linear(input_size, hidden_size)
        self.context_input = nn.Linear(input_size, size, bias=False)
        self.context_to_hidden = nn.Linear(size, hidden_size, bias=False) if linked else None
        self.recurrence = hidden
        logit = torch.full((size,), alpha).logit()
        self.alpha_logit = nn.Parameter(logit) if learned else nn.Buffer(logit)
        self.delayed = delayed
        self.output_size, self.state_sizes = hidden_size + size, (hidden_size, size)

    def forward(self, inputs: Tensor, hidden: Tensor, context: Tensor) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        loop: Callable[..., Tensor] = _Fused.apply if use_fused(self.recurrence.backend, inputs) else reference
        contexts = loop(self.context_input(inputs), self.alpha_logit.sigmoid(), context)
        drive = self.input(inputs)
        if self.context_to_hidden is not None:
            read = torch.cat([context[None], contexts[:-1]]) if self.delayed else contexts
            drive = drive.flatten(0, 1).addmm(read.flatten(0, 1), self.context_to_hidden.weight.T).view_as(drive)
        hiddens = self.recurrence(drive, hidden)
        return torch.cat([hiddens, contexts], dim=-1), (hiddens, contexts)
