"""The LSTM is PyTorch's own, which oneDNN already fuses on a CPU."""

import torch
from torch import nn


class LSTM(nn.LSTM):
    """`torch.nn.LSTM` with an `output_size`, and forget gates that start open (bias 1). Arguments as for `Elman`."""

    def __init__(
        self, input_size: int, hidden_size: int, num_layers: int = 1, *, batch_first: bool = False, dropout: float = 0.0
    ) -> None:
        super().__init__(input_size, hidden_size, num_layers, batch_first=batch_first, dropout=dropout)
        self.output_size = hidden_size
        with torch.no_grad():
            for depth in range(num_layers):
                getattr(self, f"bias_ih_l{depth}")[hidden_size : 2 * hidden_size] += 1
