"""The gradient of a memory network under noise, without PyTorch."""

from typing import NamedTuple

import numpy as np

from ritornel.memories import memory
from ritornel.memories import training_kernels as memory_training
from ritornel.memories.network import MemoryNetwork
from ritornel.memories.soft import SoftPass, outer_sum, plan
from ritornel.models.network.controller.problems import Steps


class Noise(NamedTuple):
    actions: float = 0.0  # the scale of Gumbel noise on the action logits
    reads: float = 0.0  # the deviation of Gaussian noise on what is read
    hidden: float = 0.0  # the same, before the tanh
    sharpness: float = 1.0  # multiplies the noisy action logits


class _Pool:
    """Random numbers, drawn once and served from random offsets: fresh ones would cost more than the update."""

    def __init__(self, rng: np.random.Generator, distribution: str) -> None:
        self._rng, self._draw, self._numbers = rng, getattr(rng, distribution), np.empty(0, np.float32)

    def take(self, scale: float, *shape: int) -> np.ndarray:
        size = shape[0] * shape[1] * shape[2]
        if not scale or not size:
            return np.zeros(shape, np.float32)
        if len(self._numbers) < size + 50_000:
            self._numbers = self._draw(size=2 * size + 100_000).astype(np.float32)
        start = self._rng.integers(len(self._numbers) - size)
        return (self._numbers[start : start + size] * np.float32(scale)).reshape(shape)


class Trainer:
    """`reach` bounds how far from the head a soft memory keeps its cells. The last `gates` outputs are gates."""

    def __init__(self, network: MemoryNetwork, gates: int, rng: np.random.Generator, reach: int | None = None) -> None:
        self.network, self.gates, self.reach = network, gates, reach
        self.gradient = MemoryNetwork(network.controller, network.rows, len(network.output))
        self._normal, self._gumbel = _Pool(rng, "normal"), _Pool(rng, "gumbel")

    def backpropagate(self, steps: Steps, noise: Noise) -> np.ndarray:
        """Fill `gradient` with that of the mean loss, and return the losses [time, batch] in nats."""
        network, controller, gradient = self.network, self.network.controller, self.gradient
        (time, batch), unknown = steps.inputs.shape, network.rows - 1
        lanes, rows = controller.memories * batch, np.minimum(steps.inputs, unknown)
        hidden = self._normal.take(noise.hidden, time + 1, controller.hidden, batch)
        hidden[0] = 0
        memory_training.embed(network.embedding, rows, hidden)
        symbols = int(max(steps.input_channels.max(), steps.target_channels.max())) + 1 if controller.symbolic else 0
        soft = SoftPass(
            controller,
            network.weights,
            plan(controller, time, controller.depth, self.reach, keep_state=False),
            hidden,
            np.zeros((memory.rows(controller.kind, controller.depth), controller.channels(symbols), lanes), np.float32),
            steps.input_channels if controller.symbolic else None,
            rows if controller.transitions > 1 else None,
            (
                self._normal.take(noise.reads, time, controller.reads, lanes),
                self._gumbel.take(noise.actions, time, controller.controls, lanes),
            ),
            noise.sharpness,
        )
        logits, losses = network.output @ hidden[1:], np.empty((time, batch), np.float32)
        logits += network.bias
        fronts = soft.fronts if self.gates else np.empty((0, 0, 0), np.float32)
        targets = np.minimum(steps.targets, len(network.output) - self.gates - 1)
        scale = 1 / max(1, int(np.count_nonzero(steps.targets >= 0)))
        memory_training.cross_entropy(logits, targets, steps.shares, fronts, steps.target_channels, scale, losses)

        d_hidden = np.empty_like(hidden)
        d_hidden[0] = 0
        np.matmul(network.output.T, logits, out=d_hidden[1:])
        for part, values in zip(gradient.weights, soft.backward(d_hidden, fronts)[0], strict=True):
            part[:] = values
        gradient.output[:] = outer_sum(logits, hidden[1:])
        gradient.bias[:, 0] = logits.sum(0).sum(1)
        gradient.embedding[:] = 0
        memory_training.embed_backward(gradient.embedding, rows, d_hidden)
        return losses
