"""Updates and losses for one predictor, with a batch's rows shared among threads.

Kernels and PyTorch's operations release the interpreter's lock, so each thread runs a whole forward and backward
pass on its own rows. For networks this small that gains far more than splitting each operation does.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ritornel.data.batches import Batch
from ritornel.models.prediction import Events, Prediction, as_tensor
from ritornel.models.predictor import Predictor, State, detached
from ritornel.nn.dropout import noise_from
from ritornel.nn.heads.direct import DirectConnections
from ritornel.nn.sparse_gradients import collecting
from ritornel.threads import prepare_thread, using_threads
from ritornel.training.optimiser import Gradients, RowAdam, Spread, in_turn
from ritornel.training.settings import LoopSettings

Loss = Callable[[Prediction, Tensor], Tensor]  # a prediction and its targets to a loss for each of [batch, time]

_SMALLEST_SHARD = 256  # symbols; below this, the threads mostly wait for the interpreter


def log_loss(prediction: Prediction, targets: Tensor) -> Tensor:
    return -prediction.log_prob(targets[..., None])[..., 0]


def shard_count(threads: int, settings: LoopSettings) -> int:
    return max(1, min(threads, settings.batch // _SMALLEST_SHARD, 4))


@contextmanager
def spreading(shards: int, threads: int) -> Iterator[Spread]:
    """A way to run `shards` pieces of work at once, on `threads` threads in all."""
    # Freeing one large block tells glibc to keep freed tensors for reuse, and not to fault their pages in each time.
    np.empty(30 << 20, np.uint8)
    each = max(1, threads // shards) if shards > 1 else 1
    pool = ThreadPoolExecutor(max(1, shards - 1), initializer=prepare_thread, initargs=(each,))
    with using_threads(each), pool:

        def spread(work: Callable[[int], Any], parts: int) -> list[Any]:
            others = [pool.submit(work, part) for part in range(1, parts)]
            return [work(0), *(future.result() for future in others)]

        yield spread


class Learner:
    def __init__(
        self,
        predictor: Predictor,
        settings: LoopSettings,
        loss: Loss = log_loss,
        shards: int = 1,
        spread: Spread = in_turn,
    ) -> None:
        self.predictor, self.settings, self.loss, self.shards, self.spread = predictor, settings, loss, shards, spread
        self.parameters = [parameter for parameter in predictor.parameters() if parameter.requires_grad]
        hashed = [module.table for module in predictor.modules() if isinstance(module, DirectConnections)]
        self.optimiser = RowAdam(self.parameters, settings, wary=hashed)
        self._device = predictor.device

    def updates(self, batch: Batch, rate: Callable[[], float], rng: np.random.Generator) -> Iterator[tuple[int, float]]:
        """Truncated backpropagation through time. After each update, yields its symbols and their mean loss."""
        self.predictor.train()
        shards = min(self.shards, len(batch.inputs))
        own, *seeds = rng.integers(1 << 62, size=shards + 1).tolist()
        # For predictors whose dropout is PyTorch's. Seeding every kind of device is slow, so only where needed.
        (torch.default_generator if self._device.type == "cpu" else torch).manual_seed(own)
        generators = [torch.Generator().manual_seed(seed) for seed in seeds]
        states = [self.predictor.initial_state(len(batch.inputs[shard::shards])) for shard in range(shards)]
        for window in batch.windows(self.settings.bptt):
            results = self.spread(partial(self._gradients, window, states, generators), shards)
            norm = self.optimiser.step([grads for _, grads in results], rate(), self.spread)
            loss = sum(loss for loss, _ in results) / max(float(window.weights.sum()), 1e-9)
            yield int(window.mask.sum()), loss if math.isfinite(norm) else math.nan

    def _gradients(
        self, window: Batch, states: list[State], generators: list[torch.Generator], shard: int
    ) -> tuple[float, Gradients]:
        part = window.part(rows=slice(shard, None, len(states)))
        with noise_from(generators[shard]), torch.enable_grad(), collecting() as collected:
            prediction, state = self.predictor(Events.of(part, self._device), states[shard])
            total = self._weighted(self.loss, prediction, part)
            # Dividing by the nominal size gives a symbol the same weight in a small batch as in a full one.
            grads = torch.autograd.grad(total / self.settings.batch, self.parameters, allow_unused=True)
        states[shard] = detached(state)
        pairs = zip(self.parameters, grads, strict=True)
        return total.item(), [
            [*collected.get(id(parameter), ()), *[grad] * (grad is not None)] for parameter, grad in pairs
        ]

    def _weighted(self, loss: Loss, prediction: Prediction, part: Batch) -> Tensor:
        # The padding's own target, END, is impossible where no end is predicted.
        targets = as_tensor(np.where(part.mask, part.targets, 1), self._device)
        weights = as_tensor(part.weights, self._device)
        return (loss(prediction, targets).masked_fill(weights == 0, 0) * weights).sum()

    def bits(self, batches: Sequence[Batch]) -> float:
        """The mean surprisal of `batches`."""
        weight = sum(float(batch.weights.sum()) for batch in batches)
        return self._total_loss(batches) / max(weight, 1e-9) / math.log(2)

    def _total_loss(self, batches: Sequence[Batch]) -> float:
        self.predictor.eval()

        def total(shard: int) -> float:
            parts = [batch.part(rows=slice(shard, None, self.shards)) for batch in batches if len(batch.inputs) > shard]
            with torch.no_grad():
                runs = (pair for part in parts for pair in self.predictor.run(part, 128))
                return sum(self._weighted(log_loss, prediction, window).item() for window, prediction in runs)

        return sum(self.spread(total, self.shards))
