"""A feed-forward network over a window of inputs."""

import torch
from torch import Tensor, nn

from ritornel.nn.cores.base import Core, Layer
from ritornel.nn.cores.elman import Activation, activation_function


class _WindowLayer(Layer):
    def __init__(self, input_size: int, size: int, window: int, activation: Activation) -> None:
        super().__init__()
        self.linear = nn.Linear(window * input_size, size)
        self.activation = activation_function(activation)
        self.output_size, self.state_sizes = size, ((window - 1) * input_size,)

    def forward(self, inputs: Tensor, earlier: Tensor) -> tuple[Tensor, tuple[Tensor]]:
        steps, rows, size = inputs.shape
        if self.state_sizes == (0,):  # an upper layer has no state of its own
            return self.activation(self.linear(inputs)), (torch.zeros_like(earlier).expand(steps, -1, -1),)
        line = torch.cat([earlier, inputs.transpose(0, 1).reshape(rows, -1)], dim=1)
        windows = line.unfold(1, self.linear.in_features, size).transpose(0, 1)
        return self.activation(self.linear(windows)), (windows[..., size:],)


class FeedForward(Core):
    """h_t = f(W [x_{t-n+1}; ...; x_t] + b) for a `window` of n inputs, then plain layers (Bengio et al. 2003).

    The state is the n - 1 inputs before the next, side by side, and zeros at first. Other arguments as for `Elman`.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        *,
        window: int = 4,
        activation: Activation = "tanh",
        batch_first: bool = False,
        dropout: float = 0.0,
    ) -> None:
        if window < 1:
            raise ValueError(f"the window must hold at least one input, not {window}")
        windows = iter([window])

        def layer(size: int) -> Layer:
            return _WindowLayer(size, hidden_size, next(windows, 1), activation)

        super().__init__(layer, input_size, num_layers, batch_first, dropout)
