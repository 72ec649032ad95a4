"""What both updaters have in common. They share a batch's rows among threads.

Kernels and the operations of NumPy and PyTorch release the interpreter's lock, so each thread runs a whole forward and
backward pass on its own rows. For networks this small that gains far more than splitting each operation does.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ritornel.core.batches import Batch
from ritornel.fitting.loop import Updates
from ritornel.fitting.optimiser import Array, RowAdam, Spread, in_turn
from ritornel.jit.compile import is_interpreted
from ritornel.models.network.design import Design
from ritornel.models.network.inputs import Inputs
from ritornel.models.network.training.settings import Settings
from ritornel.threads import prepare_thread, using_threads

TIME_WEIGHT = 0.3  # of the times' loss, against the symbols'
VALIDATING_WINDOW = 128  # steps
_SMALLEST_SHARD = 256  # symbols; below this, the threads mostly wait for the interpreter


class Threads(NamedTuple):
    shards: int = 1
    spread: Spread = in_turn


@contextmanager
def spreading(threads: int, batch: int) -> Iterator[Threads]:
    """A way to work on the shards of a `batch` of so many symbols at once, on `threads` threads in all."""
    # Freeing one large block tells glibc to keep freed tensors for reuse, and not to fault their pages in each time.
    np.empty(30 << 20, np.uint8)
    shards = max(1, min(threads, batch // _SMALLEST_SHARD, 4))
    each = max(1, threads // shards) if shards > 1 else 1
    pool = ThreadPoolExecutor(max(1, shards - 1), initializer=prepare_thread, initargs=(each,))
    with using_threads(each), pool:

        def spread(work: Callable[[int], Any], parts: int) -> list[Any]:
            others = [pool.submit(work, part) for part in range(1, parts)]
            return [work(0), *(future.result() for future in others)]

        yield Threads(shards, in_turn if is_interpreted() else spread)


class BaseUpdater(ABC):
    """A network's weights, which change in place, with their optimiser."""

    def __init__(
        self,
        design: Design,
        weights: Mapping[str, Array],
        optimiser: RowAdam,
        inputs: Inputs,
        settings: Settings,
        threads: Threads,
    ) -> None:
        self.design = design
        self.weights = dict(weights)
        self.optimiser = optimiser
        self.inputs = inputs
        self.settings = settings
        self.shards, self.spread = threads
        self.scale = 1 / settings.batch  # the nominal size, so that a target weighs alike in any batch

    @abstractmethod
    def learn(self, batch: Batch, rate: Callable[[], float], rng: np.random.Generator) -> Updates:
        """Truncated backpropagation through time, on a batch with its longest rows first."""

    @abstractmethod
    def _total_loss(self, batches: Sequence[Batch]) -> float:
        """In nats, without dropout."""

    def bits(self, batches: Sequence[Batch]) -> float:
        """The mean surprisal of their targets."""
        weight = sum(float(batch.weights.sum()) for batch in batches)
        return self._total_loss(batches) / max(weight, 1e-9) / math.log(2)
