"""Many small window networks of one design, each with its own weights, rate and dropout, trained in one call."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from ritornel.nn.relations import MIXTURE_FLOOR
from ritornel.papers.population import kernels
from ritornel.papers.population.reference import Layout, WindowNetwork

_LANES = 16  # floats in a cache line, and in the widest vector register


class Population:
    """The members see the same examples and the same dropout noise.

    Use it under `using_threads`: saturated gates make denormal numbers, which are slow unless they are flushed.
    """

    def __init__(self, layout: Layout, rates: Sequence[float], dropouts: Sequence[float], seed: Sequence[int]) -> None:
        self.layout, self.rates, self.dropouts = layout, np.array(rates, float), np.array(dropouts, float)
        self._rng, self._wiring = np.random.default_rng(seed), _wiring(layout)
        self.weights = layout.initial_weights(len(rates), self._rng)

    def train(self, windows: np.ndarray, targets: np.ndarray, epochs: int) -> None:
        """A whole fit, to ids [examples, window] and `targets` [examples]. An epoch is one step of Adam."""
        if targets.min() < 0 or targets.max() >= self.layout.classes:
            raise ValueError(f"targets must lie in [0, {self.layout.classes})")
        self._run(windows, targets, self.dropouts, self._noise(epochs, len(windows)))

    def predict(self, windows: np.ndarray) -> np.ndarray:
        """Probabilities [members, examples, classes] for ids [examples, window]."""
        no_noise = np.zeros(self._noise_shape(1, len(windows)), np.uint16)
        probabilities = self._run(windows, np.empty(0, np.int64), np.zeros_like(self.dropouts), no_noise)
        return (probabilities / probabilities.sum(1, keepdims=True)).transpose(0, 2, 1)

    def _run(self, windows: np.ndarray, targets: np.ndarray, dropouts: np.ndarray, noise: np.ndarray) -> np.ndarray:
        layout, (size, window) = self.layout, windows.shape
        if window != layout.design.window or windows.min() < 0 or windows.max() >= layout.symbols:
            raise ValueError(f"a window must be {layout.design.window} ids in [0, {layout.symbols})")
        examples = kernels.Examples(_pad(windows.T), _pad(targets), _pad(np.full(size, 1 / size, np.float32)))
        members, batch = kernels.Members(self.weights, self.rates, dropouts), _padded(size)
        out = np.empty((len(self.weights), layout.classes * batch), np.float32)
        kernels.run(self._wiring, _workspace(layout, examples.windows), members, examples, noise, out)
        return out.reshape(-1, layout.classes, batch)[..., :size]

    def _noise_shape(self, epochs: int, examples: int) -> tuple[int, ...]:
        return epochs, self.layout.design.layers, self.layout.steps, self.layout.design.hidden * _padded(examples)

    def _noise(self, epochs: int, examples: int) -> np.ndarray:
        shape = self._noise_shape(epochs, examples)
        return self._rng.bit_generator.random_raw(math.prod(shape) // 4).view(np.uint16).reshape(shape)


class ReferencePopulation(Population):
    """The same fits, one after another in plain PyTorch."""

    def train(self, windows: np.ndarray, targets: np.ndarray, epochs: int) -> None:
        ids, answers = torch.tensor(windows), torch.tensor(targets)
        units, noise = self.layout.compare(ids), torch.tensor(self._noise(epochs, len(ids)).astype(np.int32))
        noise = noise.unflatten(-1, (self.layout.design.hidden, -1))[..., : len(ids)].transpose(-1, -2).contiguous()
        for weights, rate, dropout in zip(self.weights, self.rates, self.dropouts, strict=True):
            network = WindowNetwork(self.layout, weights)
            optimiser = torch.optim.Adam(network.parameters(), rate)
            for bits in noise:
                optimiser.zero_grad()
                network(ids, units, (bits >= int(dropout * 65536)) / (1 - dropout), answers)[1].backward()
                optimiser.step()
            weights[:] = torch.nn.utils.parameters_to_vector(network.parameters()).detach().numpy()

    @torch.no_grad()
    def predict(self, windows: np.ndarray) -> np.ndarray:
        ids = torch.tensor(windows)
        units = self.layout.compare(ids)
        return np.stack([WindowNetwork(self.layout, weights)(ids, units)[0].exp().numpy() for weights in self.weights])


def _padded(batch: int) -> int:
    return math.ceil(batch / _LANES) * _LANES


def _pad(values: np.ndarray) -> np.ndarray:
    padded = np.zeros((*values.shape[:-1], _padded(values.shape[-1])), values.dtype)
    padded[..., : values.shape[-1]] = values
    return padded


def _wiring(layout: Layout) -> kernels.Wiring:
    design, shapes = layout.design, np.array(layout.shapes)
    sizes = shapes.prod(1)
    return kernels.Wiring(
        cell={"gru": kernels.GRU, "lstm": kernels.LSTM}.get(design.core, kernels.RELU),
        layers=design.layers,
        hidden=design.hidden,
        steps=layout.steps,
        late_fusion=design.relations == "rbp3",
        floor=MIXTURE_FLOOR / layout.classes,
        matrices=np.column_stack([sizes.cumsum() - sizes, shapes]).astype(np.int64),
    )


def _workspace(layout: Layout, windows: np.ndarray) -> kernels.Workspace:
    """With the inputs that ids [window, batch] give."""
    batch = windows.shape[1]

    def zeros(*shape: int) -> np.ndarray:
        size = math.prod(shape) * batch
        block = np.zeros(size + _LANES, np.float32)
        start = -(block.ctypes.data // 4) % _LANES  # BLAS is faster by half on rows that start a cache line
        return block[start : start + size].reshape(*shape, batch)

    layers, steps, hidden, gates = layout.design.layers, layout.steps, layout.design.hidden, layout.shapes[0][0]
    widest, size = max(columns for _, columns in layout.shapes), sum(map(math.prod, layout.shapes))
    inputs, estimator_hidden = zeros(layers + 1, steps, widest), zeros(2, hidden + 1)
    one_hot = (windows[:, None] == np.arange(layout.symbols)[:, None]).reshape(steps, -1, batch)
    inputs[0, :, : one_hot.shape[1]] = one_hot
    ends = [columns for _, columns in layout.shapes[::2]]
    for rows, end in zip(inputs, ends, strict=False):
        rows[:, end - 1] = 1
    units = inputs[layout.join, :, ends[layout.join] - 1 - layout.units : ends[layout.join]]
    units[:, :-1] = layout.compare(torch.tensor(windows.T).long()).numpy().T
    estimator_hidden[0, hidden] = 1
    return kernels.Workspace(
        gradients=np.zeros(size, np.float32),
        moments=np.zeros((2, size), np.float32),
        inputs=inputs,
        input_gradients=zeros(steps, widest),
        gates=zeros(layers, steps, gates),
        recurrent=zeros(layers, steps, gates),
        states=zeros(layers, steps + 1, hidden),
        cells=zeros(layers, steps + 1, hidden),
        gate_gradients=zeros(2, gates),
        carried=zeros(3, hidden),
        outputs=zeros(4, layout.classes),
        estimator_input=units[0],
        estimator_hidden=estimator_hidden,
        repeats=zeros(2, layout.design.window),
        scratch=zeros(2, widest * (1 + max(rows for rows, _ in layout.shapes) // batch)).reshape(2, -1),
    )
