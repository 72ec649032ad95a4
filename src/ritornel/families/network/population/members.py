"""Many small window networks of one design, each with its own weights, rate and dropout, trained in one call."""

import functools
import math
from collections.abc import Sequence

import numpy as np
import torch

from ritornel.families.network.population.reference import Design, WindowNetwork
from ritornel.kernels import population as kernels
from ritornel.nn.relations import MIXTURE_FLOOR

_PREDICTION_BATCH = 128
_LANES = 16  # floats in a cache line, and in the widest vector register


class Population:
    """The members see the same examples and the same dropout noise.

    Use it under `using_threads`: saturated gates make denormal numbers, which are slow unless they are flushed.
    """

    def __init__(self, design: Design, rates: Sequence[float], dropouts: Sequence[float], seed: Sequence[int]) -> None:
        self.design = design
        self.rates, self.dropouts = np.array(rates, float), np.array(dropouts, float)
        self._rng = np.random.default_rng(seed)
        self.weights = design.initial_weights(len(rates), self._rng)
        self._moments = np.zeros((len(rates), 2, self.weights.shape[1]), np.float32)
        self._updates = 0

    def train(self, windows: np.ndarray, targets: np.ndarray, updates: int) -> None:
        """Take `updates` Adam steps, cycling through ids [batches, batch, context] and `targets` [batches, batch]."""
        if targets.min() < 0 or targets.max() >= self.design.classes:
            raise ValueError(f"targets must lie in [0, {self.design.classes})")
        noise = self._noise(updates, _padded(targets.shape[1]))
        self._run(windows, targets, self.dropouts, noise)
        self._updates += updates

    def predict(self, windows: np.ndarray) -> np.ndarray:
        """Probabilities [members, examples, classes] for ids [examples, context]."""
        design, parts = self.design, []
        for start in range(0, len(windows), _PREDICTION_BATCH):
            part = windows[None, start : start + _PREDICTION_BATCH]
            size = part.shape[1]
            no_noise = np.zeros((1, design.layers, design.steps, design.hidden * _padded(size)), np.uint16)
            parts.append(self._run(part, np.empty((0, size)), np.zeros_like(self.dropouts), no_noise))
        probabilities = np.concatenate(parts, 2)
        return (probabilities / probabilities.sum(1, keepdims=True)).transpose(0, 2, 1)

    def _run(self, windows: np.ndarray, targets: np.ndarray, dropouts: np.ndarray, noise: np.ndarray) -> np.ndarray:
        design, (batches, size, context) = self.design, windows.shape
        if context != design.context or windows.min() < 0 or windows.max() >= design.symbols:
            raise ValueError(f"a window must be {design.context} ids in [0, {design.symbols})")
        batch = _padded(size)

        def pad(values: np.ndarray, dtype: type) -> np.ndarray:
            padded: np.ndarray = np.zeros((*values.shape[:-1], batch), dtype)
            padded[..., :size] = values
            return padded

        units = design.compare(torch.tensor(windows, dtype=torch.long).flatten(0, 1)).numpy()
        examples = kernels.Examples(
            windows=pad(windows.swapaxes(1, 2), np.int64),
            units=pad(units.reshape(batches, size, design.units).swapaxes(1, 2), np.float32),
            targets=pad(targets, np.int64),
            share=pad(np.full(size, 1 / size), np.float32),
        )
        members = kernels.Members(self.weights, self._moments, self.rates, dropouts)
        out = np.empty((len(self.weights), design.classes * batch), np.float32)
        kernels.run(_wiring(design), _workspace(design, batch), members, examples, noise, self._updates, out)
        return out.reshape(-1, design.classes, batch)[..., :size]

    def _noise(self, updates: int, batch: int) -> np.ndarray:
        shape = (updates, self.design.layers, self.design.steps, self.design.hidden * batch)
        return self._rng.bit_generator.random_raw(math.prod(shape) // 4).view(np.uint16).reshape(shape)


class ReferencePopulation(Population):
    """The same fits, one after another in plain PyTorch."""

    @functools.cached_property
    def _members(self) -> list[tuple[WindowNetwork, torch.optim.Adam]]:
        networks = [WindowNetwork(self.design, weights) for weights in self.weights]
        return [(n, torch.optim.Adam(n.parameters(), rate)) for n, rate in zip(networks, self.rates, strict=True)]

    def train(self, windows: np.ndarray, targets: np.ndarray, updates: int) -> None:
        ids, answers = torch.tensor(windows), torch.tensor(targets)
        units = [self.design.compare(batch) for batch in ids]
        noise = torch.tensor(self._noise(updates, _padded(targets.shape[1])).astype(np.int32))
        noise = noise.unflatten(-1, (self.design.hidden, -1))[..., : targets.shape[1]].transpose(-1, -2).contiguous()
        for member, ((network, optimiser), dropout) in enumerate(zip(self._members, self.dropouts, strict=True)):
            for update in range(updates):
                k = update % len(ids)
                masks = (noise[update] >= int(dropout * 65536)) / (1 - dropout)
                optimiser.zero_grad()
                network(ids[k], units[k], masks, answers[k])[1].backward()
                optimiser.step()
            self.weights[member] = torch.nn.utils.parameters_to_vector(network.parameters()).detach().numpy()

    @torch.no_grad()
    def predict(self, windows: np.ndarray) -> np.ndarray:
        ids = torch.tensor(windows)
        units = self.design.compare(ids)
        return np.stack([network(ids, units)[0].exp().numpy() for network, _ in self._members])


def _padded(batch: int) -> int:
    return math.ceil(batch / _LANES) * _LANES


@functools.lru_cache(maxsize=64)
def _wiring(design: Design) -> kernels.Wiring:
    shapes = np.array(design.shapes)
    sizes = shapes.prod(1)
    return kernels.Wiring(
        cell={"gru": kernels.GRU, "lstm": kernels.LSTM}.get(design.core, kernels.RELU),
        layers=design.layers,
        hidden=design.hidden,
        symbols=design.symbols,
        steps=design.steps,
        join=design.join,
        late_fusion=design.relations == "rbp3",
        forced=design.forced,
        floor=MIXTURE_FLOOR / design.classes,
        matrices=np.column_stack([sizes.cumsum() - sizes, shapes]).astype(np.int64),
    )


def _workspace(design: Design, batch: int) -> kernels.Workspace:
    def zeros(*shape: int) -> np.ndarray:
        size = math.prod(shape) * batch
        block = np.zeros(size + _LANES, np.float32)
        start = -(block.ctypes.data // 4) % _LANES  # BLAS is faster by half on rows that start a cache line
        return block[start : start + size].reshape(*shape, batch)

    layers, steps, hidden, gates = design.layers, design.steps, design.hidden, design.shapes[0][0]
    widest = max(columns for _, columns in design.shapes)
    return kernels.Workspace(
        gradients=np.zeros(sum(map(math.prod, design.shapes)), np.float32),
        inputs=zeros(layers + 1, steps, widest),
        input_gradients=zeros(steps, widest),
        gates=zeros(layers, steps, gates),
        recurrent=zeros(layers, steps, gates),
        states=zeros(layers, steps + 1, hidden),
        cells=zeros(layers, steps + 1, hidden),
        gate_gradients=zeros(2, gates),
        carried=zeros(3, hidden),
        outputs=zeros(4, design.classes),
        estimator_input=zeros(design.units + 1),
        estimator_hidden=zeros(2, hidden + 1),
        repeats=zeros(2, design.context),
        scratch=zeros(2, widest * (1 + max(rows for rows, _ in design.shapes) // batch)).reshape(2, -1),
    )
