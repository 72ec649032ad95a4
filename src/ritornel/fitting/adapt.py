"""Dynamic evaluation: after scoring a few symbols, take a gradient step on them (Mikolov 2010; Krause et al. 2018).

    theta <- theta - rate * g / (r + damping) + pull * (theta_0 - theta)

r is the root mean square of the gradients of a weight's row, so the rows of rare symbols take the longest steps.
Krause et al. take it for each weight from the training data, which a model file does not hold; here it comes from the
text scored so far. The constants were chosen on the Penn Treebank's validation text.
"""

from collections.abc import Callable

import numpy as np

from ritornel.core.events import Events
from ritornel.core.prediction import Prediction
from ritornel.core.predictor import Arrays, Predictor
from ritornel.core.states import State
from ritornel.fitting import optimiser_kernels as adam
from ritornel.fitting.optimiser import Gradients, pull

WINDOW = 20
RATE = 0.001
DAMPING = 0.0001
PULL = 0.01
_STEPS_A_PULL = 16  # a pull visits every weight, where a step visits a few rows


class Adapting(Predictor):
    """A copy of a model that learns from what it scores. It lives for one run, and is never saved.

    `weights` are the copy's own. `gradients(state, targets)` gives those of the summed loss of its latest call,
    which led to `state`.
    """

    online_window = WINDOW

    def __init__(self, copy: Predictor, weights: Arrays, gradients: Callable[[State, np.ndarray], Gradients]) -> None:
        super().__init__(copy.vocabulary)
        self._copy, self._gradients, self._steps, self.attributes = copy, gradients, 0, copy.attributes
        self._tables = {name: w.reshape(len(w) if w.ndim else 1, -1) for name, w in weights.items() if w.size}
        self._trained = {name: table.copy() for name, table in self._tables.items()}
        self._squares = {name: np.zeros(len(table), np.float32) for name, table in self._tables.items()}

    def initial_state(self, batch: int) -> State:
        return self._copy.initial_state(batch)

    def __call__(self, events: Events, state: State) -> tuple[Prediction, State]:
        prediction, self._state = self._copy(events, state)
        return prediction, self._state

    def learn(self, _prediction: Prediction, targets: np.ndarray) -> None:
        self._steps += 1
        for name, terms in self._gradients(self._state, targets).items():
            table, squares = self._tables[name], self._squares[name]
            for rows, values in (pair for t in terms for pair in (t(0, len(table)) if callable(t) else [t])):
                rows = np.arange(len(table)) if rows is None else rows
                values = np.ascontiguousarray(values).reshape(len(rows), table.shape[1])
                adam.adapt(table, squares, rows, values, self._steps, RATE, DAMPING * WINDOW)
        if self._steps % _STEPS_A_PULL == 0:
            pull(self._tables, self._trained, PULL * _STEPS_A_PULL)
