"""What the cores share: layers, and the calling conventions of `torch.nn.LSTM`."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence


class Layer(nn.Module):
    """One layer's time loop: `layer(inputs, *initial) -> (outputs, states)`.

    Inputs and outputs are [time, batch, units]. Each part of the state comes in as [batch, units] and goes out
    for every step, so that a ragged batch can take each row's final state from its own last step.
    """

    output_size: int
    state_sizes: tuple[int, ...]


class Core(nn.Module):
    """Stacked layers: `core(input, state=None) -> (output, state)`.

    `input` is [time, batch, input_size] (batch first on request), [time, input_size], or a PackedSequence.
    Each part of the state is [layers, batch, units]; a state of one part is a tensor, and otherwise a tuple.
    """

    def __init__(
        self, make_layer: Callable[[int], Layer], input_size: int, num_layers: int, batch_first: bool, dropout: float
    ) -> None:
        super().__init__()
        if num_layers < 1:
            raise ValueError("a core needs at least one layer")
        layers = [make_layer(input_size)]
        layers += [make_layer(layers[0].output_size) for _ in range(num_layers - 1)]
        self.layers = nn.ModuleList(layers)
        self.dropout = nn.Dropout(dropout)
        self.input_size, self.output_size = input_size, layers[0].output_size
        self.batch_first = batch_first
        self._state_sizes = [max(sizes) for sizes in zip(*(layer.state_sizes for layer in layers), strict=True)]

    def forward(self, input: Tensor | PackedSequence, state: Any = None) -> tuple[Any, Any]:
        parts = None if state is None else (state,) if isinstance(state, Tensor) else tuple(state)
        output: Tensor | PackedSequence
        if isinstance(input, PackedSequence):
            padded, lengths = pad_packed_sequence(input)
            padded, parts = self._run(padded, parts, lengths.to(padded.device))
            order = input.sorted_indices
            if order is not None:
                padded, lengths = padded[:, order], lengths[order.cpu()]
            output = input._replace(data=pack_padded_sequence(padded, lengths).data)
        elif input.dim() == 2:
            output, parts = self._run(input[:, None], parts and tuple(part[:, None] for part in parts))
            output, parts = output[:, 0], tuple(part[:, 0] for part in parts)
        elif self.batch_first:
            output, parts = self._run(input.transpose(0, 1), parts)
            output = output.transpose(0, 1)
        else:
            output, parts = self._run(input, parts)
        return output, parts[0] if len(parts) == 1 else parts

    def _run(
        self, values: Tensor, initial: tuple[Tensor, ...] | None, lengths: Tensor | None = None
    ) -> tuple[Tensor, tuple[Tensor, ...]]:
        if values.dim() != 3 or values.shape[2] != self.input_size or len(values) == 0:
            raise ValueError(f"expected one or more steps of {self.input_size} inputs, not {tuple(values.shape)}")
        shapes = [(len(self.layers), values.shape[1], size) for size in self._state_sizes]
        if initial is None:
            initial = tuple(values.new_zeros(shape) for shape in shapes)
        if [tuple(part.shape) for part in initial] != shapes:
            raise ValueError(f"expected a state of {shapes}, not {[tuple(part.shape) for part in initial]}")
        last = -1 if lengths is None else (lengths - 1, torch.arange(len(lengths), device=lengths.device))
        finals = []
        for depth, layer in enumerate(self.layers):
            values, states = layer(self.dropout(values) if depth else values, *(part[depth] for part in initial))
            finals.append([steps[last] for steps in states])
        return values, tuple(torch.stack(part) for part in zip(*finals, strict=True))
