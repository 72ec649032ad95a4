"""An embedding, a controller with its memories, and a softmax, held in one flat array."""

import math
from itertools import accumulate

import numpy as np

from ritornel.kernels import memory_training
from ritornel.nn.memories.controller import Controller, Weights
from ritornel.nn.memories.rounded import RoundedState, Trace, empty_state, run_rounded

GATE_LIMIT = 14.0  # on a gate's logit, so that the softmax always keeps some probability


class MemoryNetwork:
    """`rows` counts the known symbols and the unknown row. A symbol memory adds an output, its gate:

    P(y) = sum_j g_j [memory j holds y at its head] + (1 - sum_j g_j [memory j is not empty]) softmax(V h + b)[y]

    with g = softmax([gates, 0]), read after the step's action.
    """

    def __init__(self, controller: Controller, rows: int) -> None:
        if controller.transitions not in (0, 1, rows):
            raise ValueError("a second-order controller needs a transition for each row")
        self.controller, self.rows = controller, rows
        self.gates = controller.memories * controller.symbolic
        shapes = self.shapes(controller, rows)
        ends = list(accumulate(map(math.prod, shapes.values())))
        self.flat = np.zeros(ends[-1], np.float32)
        pieces = np.split(self.flat, ends[:-1])
        self.parts = {name: piece.reshape(shape) for (name, shape), piece in zip(shapes.items(), pieces, strict=True)}
        self.embedding, read, recurrent, control, self.output, self.bias = self.parts.values()
        self.weights = Weights(read, recurrent, control)

    @staticmethod
    def shapes(controller: Controller, rows: int) -> dict[str, tuple[int, int]]:
        outputs = rows + controller.memories * controller.symbolic
        return {
            "embedding": (rows, controller.hidden),
            **controller.shapes._asdict(),
            "output": (outputs, controller.hidden),
            "bias": (outputs, 1),
        }

    def __reduce__(self) -> tuple[object, ...]:
        # The parts are views of `flat`, which a plain copy would separate.
        return MemoryNetwork, (self.controller, self.rows), self.flat

    def __setstate__(self, flat: np.ndarray) -> None:
        self.flat[:] = flat

    def logits(self, hidden: np.ndarray) -> np.ndarray:
        """[time, units, batch] to [time, rows + gates, batch]."""
        logits = self.output @ hidden
        logits += self.bias
        return logits

    def run(self, ids: np.ndarray, state: RoundedState | None = None) -> tuple[Trace, RoundedState]:
        """Read `ids` [time, batch] with rounded actions."""
        steps, batch = ids.shape
        hidden = np.zeros((steps + 1, self.controller.hidden, batch), np.float32)
        rows = np.minimum(ids, self.rows - 1, dtype=np.int32, order="C")
        memory_training.embed(self.embedding, rows, hidden)
        state = state or empty_state(self.controller, batch)
        return run_rounded(self.controller, self.weights, hidden, state, ids, rows)

    def gate_weights(self, logits: np.ndarray, held: np.ndarray) -> np.ndarray:
        """The probability [time, gates, batch] that each symbol memory gives to its head's symbol, if it `held` one."""
        odds = np.exp(np.minimum(logits[:, self.rows :], GATE_LIMIT), dtype=np.float64)
        return odds * held / (1 + odds.sum(1, keepdims=True))
