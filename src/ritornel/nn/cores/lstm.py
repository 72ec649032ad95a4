"""The LSTM is PyTorch's own, which oneDNN already fuses on a CPU."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from ritornel.nn.dropout import dropped


class LSTM(nn.LSTM):
    """`torch.nn.LSTM` with an `output_size`, and forget gates that start open (bias 1). Arguments as for `Elman`.

    Args:
        weight_dropout: In training, the share of the recurrent weights that each call drops (Merity et al. 2018).
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        *,
        batch_first: bool = False,
        dropout: float = 0.0,
        weight_dropout: float = 0.0,
    ) -> None:
        super().__init__(input_size, hidden_size, num_layers, batch_first=batch_first, dropout=dropout)
        self.output_size, self.weight_dropout = hidden_size, weight_dropout
        with torch.no_grad():
            for depth in range(num_layers):
                getattr(self, f"bias_ih_l{depth}")[hidden_size : 2 * hidden_size] += 1

    def forward(self, input: Any, hx: tuple[Tensor, Tensor] | None = None) -> Any:
        """As for `torch.nn.LSTM`."""
        if not (self.training and self.weight_dropout):
            return super().forward(input, hx)
        # Threads share this module, so the thinned weights go into a copy.
        weights = {
            id(weight): dropped(weight, self.weight_dropout, weight.shape) if "weight_hh" in name else weight
            for name, weight in self.named_parameters()
        }
        return nn.LSTM.forward(copy.deepcopy(self, weights), input, hx)
