"""The interface that networks, n-grams, caches and mixtures share, and the table of their kinds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self, TypeVar

import torch
from torch import Tensor, nn

from ritornel.data.batches import Batch
from ritornel.data.vocabulary import Vocabulary
from ritornel.models.allocation import AllocationLimit
from ritornel.models.prediction import Events, Prediction

State = Any  # tensors or arrays, nested in tuples
Built = TypeVar("Built", bound=nn.Module)

# The names are stored in model files, and never change.
KINDS = {
    "neural": "ritornel.models.neural:NeuralPredictor",
    "ngram": "ritornel.models.ngram:NgramPredictor",
    "mixture": "ritornel.models.mixture:Mixture",
    "ppm": "ritornel.models.ppm:PpmPredictor",
    "melody": "ritornel.models.melody:MelodyPredictor",
    "rbp": "ritornel.models.rbp:RbpPredictor",
    "classifier": "ritornel.models.classifier:Classifier",
    "memory": "ritornel.models.memory:MemoryPredictor",
}


class Storable(nn.Module, ABC):
    """Anything that a model file can hold: a kind, a vocabulary, JSON settings and the tensors of `state_dict`."""

    kind: ClassVar[str]

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary

    @abstractmethod
    def config(self) -> dict[str, Any]:
        """What `restore` needs beside the tensors, as JSON values."""

    @classmethod
    @abstractmethod
    def restore(cls, vocabulary: Vocabulary, config: dict[str, Any], tensors: dict[str, Tensor]) -> Self:
        """Rebuild from a file, raising ValueError for any shape or index that a kernel could not trust."""

    @property
    def device(self) -> torch.device:
        return next((parameter.device for parameter in self.parameters()), torch.device("cpu"))


class Predictor(Storable):
    """Gives the distribution of the next symbol after each input. The caller owns the state."""

    # An online predictor learns from what it scores. It gets sequences one at a time and in order, at most
    # `online_window` symbols a call, and `learn` is called after each.
    online_window: int | None = None
    long_windows = False  # its cost is linear in the length of a call, and it is not online
    sparse_credit = False  # its predictions give `credit` without whole distributions

    @abstractmethod
    def initial_state(self, batch: int) -> State:
        """The state before `batch` sequences."""

    @abstractmethod
    def forward(self, events: Events, state: State) -> tuple[Prediction, State]:
        """Never changes `state` in place, so that a caller can branch from it."""

    def learn(self, prediction: Prediction, targets: Tensor) -> None:
        """Tell an online predictor the symbols [1, time] that followed its latest prediction."""
        raise NotImplementedError

    def run(self, batch: Batch, window: int = 256) -> Iterator[tuple[Batch, Prediction]]:
        """Predictions for fresh sequences, a window at a time."""
        state = self.initial_state(len(batch.inputs))
        for part in batch.windows(window):
            prediction, state = self(Events.of(part, self.device), state)
            yield part, prediction


def detached(state: State) -> State:
    """The same state, cut off from the gradients of the steps that led to it."""
    if isinstance(state, Tensor):
        return state.detach()
    if isinstance(state, tuple):
        parts = [detached(part) for part in state]
        return type(state)(*parts) if hasattr(state, "_fields") else tuple(parts)
    return state


def load_checked(build: Callable[[], Built], tensors: dict[str, Tensor]) -> Built:
    """Build a module and fill it with `tensors`, which must be finite and exactly the ones that it has."""
    misfit = ValueError("its weights do not fit its settings")
    # The settings come from a file, and may ask for any size. The margin is for tensors that are not stored.
    room = 2 * sum(tensor.numel() for tensor in tensors.values()) + (1 << 22)
    # Loading a model must not disturb the caller's random numbers.
    with torch.random.fork_rng(devices=[]), AllocationLimit(room, misfit):
        module = build()
    expected = {name: (tensor.shape, tensor.dtype) for name, tensor in module.state_dict().items()}
    if expected != {name: (tensor.shape, tensor.dtype) for name, tensor in tensors.items()}:
        raise misfit
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise ValueError("a weight is not a finite number")
    module.load_state_dict(tensors)
    return module.eval()
