"""What the cores share: layers, and the calling conventions of `torch.nn.LSTM`."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence

State = Tensor | tuple[Tensor, ...]


class Layer(nn.Module):
    """One layer's time loop: `layer(inputs, *initial) -> (outputs, states)`.

    Inputs and outputs are [time, batch, units]. Each part of the state comes in as [batch, units] and goes out
    for every step, so that a ragged batch can take each row's final state from its own last step.
    """

    output_size: int
    state_sizes: tuple[int, ...]


def checked_state(
    state: tuple[Tensor, ...] | None, shapes: Sequence[tuple[int, ...]], like: Tensor
) -> tuple[Tensor, ...]:
    """The state, or zeros if there is none."""
    if state is not None and [tuple(part.shape) for part in state] != shapes:
        raise ValueError(f"expected a state of {shapes}, not {[tuple(part.shape) for part in state]}")
    return state or tuple(like.new_zeros(shape) for shape in shapes)


class Core(nn.Module):
    """Stacked layers."""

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

    def forward(
        self, input: Tensor | PackedSequence, state: State | None = None
    ) -> tuple[Tensor | PackedSequence, State]:
        """The last layer's outputs, laid out like `input` and `output_size` wide, and the state after them.

        Args:
            input: [time, batch, input_size] unless `batch_first`; or [time, input_size]; or a PackedSequence.
            state: As an earlier call returned it: a tensor [layers, batch, units] or a tuple of them. None is zeros.
        """
        data = input.data if isinstance(input, PackedSequence) else input
        time = 1 if self.batch_first and data.dim() == 3 else 0
        if data.dim() not in (2, 3) or data.shape[-1] != self.input_size or data.shape[time] == 0:
            raise ValueError(f"expected one or more steps of {self.input_size} inputs, not {tuple(data.shape)}")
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
        shapes = [(len(self.layers), values.shape[1], size) for size in self._state_sizes]
        initial = checked_state(initial, shapes, values)
        last = -1 if lengths is None else (lengths - 1, torch.arange(len(lengths), device=lengths.device))
        finals = []
        for depth, layer in enumerate(self.layers):
            values, states = layer(self.dropout(values) if depth else values, *(part[depth] for part in initial))
            finals.append([steps[last] for steps in states])
        return values, tuple(torch.stack(part) for part in zip(*finals, strict=True))
