"""Scoring through the PyTorch module: for parts that have no kernels, and for adaptation, which needs gradients."""

import numpy as np
import torch
from torch import Tensor

from ritornel.core.predictor import Arrays, check_weights
from ritornel.core.states import State
from ritornel.data.vocabulary import Vocabulary
from ritornel.fitting.optimiser import Gradients
from ritornel.models.network.allocation import AllocationLimit
from ritornel.models.network.design import Design
from ritornel.models.network.inputs import Seen
from ritornel.models.network.module import Base, CoreStates, Network, each_tensor


class Reference:
    """It stands in for `Encoder`. `weights` share their memory with the module's."""

    def __init__(self, vocabulary: Vocabulary, design: Design, weights: Arrays, learning: bool) -> None:
        # The design comes from a file, and may ask for any size. The margin is for tensors that are not stored.
        room = 2 * sum(array.size for array in weights.values()) + (1 << 22)
        misfit, self._learning = ValueError("its weights do not fit its settings"), learning
        # Loading a model must not disturb the caller's random numbers.
        with torch.random.fork_rng(devices=[]), AllocationLimit(room, misfit):
            self.network = Network(vocabulary, design).eval()
        self.weights = {name: tensor.numpy() for name, tensor in self.network.state_dict().items()}
        check_weights(weights, {name: array.shape for name, array in self.weights.items()})
        for name, array in self.weights.items():
            array[...] = weights[name]

    def initial_state(self, _batch: int) -> CoreStates:
        return (None,) * len(self.network.cores)

    def __call__(self, seen: Seen, state: CoreStates) -> tuple[np.ndarray, CoreStates]:
        with torch.set_grad_enabled(self._learning):
            encoded, state = self.network(seen, state)
        self._latest = encoded if self._learning else None
        features = encoded.features.detach().numpy().reshape(*seen.ends.shape[::-1], -1)
        return np.ascontiguousarray(features.swapaxes(0, 1)), each_tensor(Tensor.detach, state)

    @torch.no_grad()
    def base(self, seen: Seen, features: np.ndarray) -> "_Base":
        return _Base(Base(self.network, seen.flat(), torch.from_numpy(features).flatten(0, 1)))

    @torch.enable_grad()
    def gradients(self, _state: State, targets: np.ndarray) -> Gradients:
        assert self._latest
        return self.network.gradients(self.network.losses(self._latest, targets[0]).sum())


class _Base:
    def __init__(self, base: Base) -> None:
        self._base, self.of_classes = base, base.rows.class_log_probs.numpy()

    @torch.no_grad()
    def log_prob(self, ids: np.ndarray) -> np.ndarray:
        return self._base.log_prob(ids).numpy()

    @torch.no_grad()
    def distribution(self) -> np.ndarray:
        return self._base.distribution().numpy()
