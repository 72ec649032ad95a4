"""An embedding, a controller with its memories, and the softmax that it is trained through, in one flat array."""

import math
from itertools import accumulate

import numpy as np

from ritornel.core.trace import MemoryTrace
from ritornel.memories import memory
from ritornel.memories import training_kernels as memory_training
from ritornel.memories.controller import Controller, Weights
from ritornel.memories.rounded import RoundedState, Steps, empty_state, run_rounded

GATE_LIMIT = 14.0  # on a gate's logit, so that the softmax always keeps some probability
_MOST_TRACED = 1024  # cells


class MemoryNetwork:
    """`rows` counts the known symbols and the unknown row. Of the `outputs`, a symbol memory's gates come last:

    P(y) = sum_j g_j [memory j holds y at its head] + (1 - sum_j g_j [memory j is not empty]) softmax(V h + b)[y]

    with g = softmax([gates, 0]), read after the step's action. As a part of a larger network it has no outputs.
    """

    def __init__(self, controller: Controller, rows: int, outputs: int = 0) -> None:
        if controller.transitions not in (0, 1, rows):
            raise ValueError("a second-order controller needs a transition for each row")
        self.controller, self.rows = controller, rows
        shapes = self.shapes(controller, rows) | {"output": (outputs, controller.hidden), "bias": (outputs, 1)}
        ends = list(accumulate(map(math.prod, shapes.values())))
        self.flat = np.zeros(ends[-1], np.float32)
        pieces = np.split(self.flat, ends[:-1])
        self.parts = {name: piece.reshape(shape) for (name, shape), piece in zip(shapes.items(), pieces, strict=True)}
        self.embedding, read, recurrent, control, self.output, self.bias = self.parts.values()
        self.weights = Weights(read, recurrent, control)

    @staticmethod
    def shapes(controller: Controller, rows: int) -> dict[str, tuple[int, int]]:
        return {"embedding": (rows, controller.hidden), **controller.shapes._asdict()}

    def __reduce__(self) -> tuple[object, ...]:
        # The parts are views of `flat`, which a plain copy would separate.
        return MemoryNetwork, (self.controller, self.rows, len(self.output)), self.flat

    def __setstate__(self, flat: np.ndarray) -> None:
        self.flat[:] = flat

    def run(self, ids: np.ndarray, state: RoundedState | None = None, reach: int = 1) -> tuple[Steps, RoundedState]:
        """Read `ids` [time, batch] with rounded actions."""
        steps, batch = ids.shape
        hidden = np.zeros((steps + 1, self.controller.hidden, batch), np.float32)
        rows = np.minimum(ids, self.rows - 1, dtype=np.int32, order="C")
        memory_training.embed(self.embedding, rows, hidden)
        state = state or empty_state(self.controller, batch)
        return run_rounded(self.controller, self.weights, hidden, state, ids, rows, reach)

    def trace(self, ids: np.ndarray, inputs: list[str]) -> MemoryTrace:
        """Over one sequence of `ids`, which are spelled `inputs`."""
        controller = self.controller
        reach = min(len(ids) + 1, memory.reach_of(controller.kind, _MOST_TRACED + 1) - 1)
        steps, _ = self.run(ids[:, None], reach=reach)
        actions, contents = steps.actions[:, :, 0], steps.contents[:, :, 0]
        heard = np.linalg.norm(self.weights.read.reshape(-1, controller.memories), axis=0)
        influence = heard * contents[..., 0].std(0) * (actions != actions[0]).any(0)
        return MemoryTrace(
            controller.memory,
            [action.name for action in controller.actions],
            actions,
            memory.places(controller.kind, reach),
            contents,
            dict(zip(ids.tolist(), inputs, strict=True)) if controller.symbolic else {},
            np.argsort(-influence, kind="stable").tolist(),
        )
