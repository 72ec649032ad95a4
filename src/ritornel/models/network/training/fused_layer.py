"""One recurrent layer, forward and backward, for a shard of a window's rows."""

from typing import NamedTuple

import numpy as np

from ritornel.core.predictor import Arrays
from ritornel.models.network.design import Design
from ritornel.models.network.training import layer_kernels
from ritornel.models.network.training.fused_inputs import Noise, OwnInputs, SharedInputs, Terms, noise
from ritornel.models.network.training.products import packed, product, transposed_product

_LSTM, _SCRN = "cores.0.", "cores.0.layers.0."  # an Elman layer has an SCRN's names, less those of the context units
_INPUT_MATRICES = f"{_LSTM}weight_ih_l0", f"{_SCRN}input.weight", f"{_SCRN}context_input.weight"
_RECURRENT_MATRICES = f"{_LSTM}weight_hh_l0", f"{_SCRN}recurrence.weight", f"{_SCRN}context_to_hidden.weight"
_BIASES = f"{_LSTM}bias_ih_l0", f"{_LSTM}bias_hh_l0", f"{_SCRN}input.bias"
ALPHA = f"{_SCRN}alpha_logit"


class State(NamedTuple):
    outputs: np.ndarray  # [rows, width]
    cells: np.ndarray  # [rows, cells]; only an LSTM has any

    @classmethod
    def initial(cls, design: Design, rows: int) -> "State":
        cells = design.hidden if design.core == "lstm" else 0
        return cls(np.zeros((rows, design.core_size), np.float32), np.zeros((rows, cells), np.float32))


class FusedLayer:
    """One pass, which begins with `forward`."""

    def __init__(self, design: Design, weights: Arrays, inputs: SharedInputs | OwnInputs) -> None:
        self._design = design
        self._weights = weights
        self._inputs = inputs
        self._input_matrix = np.vstack([weights[name] for name in self._own(_INPUT_MATRICES)])
        self._recurrent = np.hstack([weights[name] for name in self._own(_RECURRENT_MATRICES)])

    def _own(self, names: tuple[str, ...]) -> list[str]:
        return [name for name in names if name in self._weights]

    def forward(self, rows: np.ndarray, state: State, outputs: np.ndarray, rng: Noise) -> None:
        """Fill `outputs` [n, width], and move `state` on. `rows` has each position's row of that."""
        design, inputs = self._design, self._inputs
        if design.weight_dropout:
            self._kept_weights = noise(rng, design.weight_dropout, *self._recurrent.shape)
            self._recurrent *= self._kept_weights
        self._drives = product(inputs.values, self._input_matrix.T)
        bias = np.zeros(len(self._input_matrix), np.float32)  # context units have none
        bias[: len(self._recurrent)] = sum(self._weights[name] for name in self._own(_BIASES))
        self._drives[: inputs.symbols] += bias

        alpha = np.zeros(design.core_size, np.float32)
        if design.core == "scrn":
            alpha[design.hidden :] = 1 / (1 + np.exp(-self._weights[ALPHA]))
        self._work = layer_kernels.Pass(
            cell=layer_kernels.CELLS.index("lstm" if design.core == "lstm" else design.activation),
            size=design.hidden,
            alpha=alpha,
            counts=np.bincount((rows == 0).cumsum())[1:],
            keys=inputs.keys,
            mask=noise(rng, design.dropout, *state.outputs.shape),
            fed=np.empty_like(outputs),
            earlier_cells=np.empty((len(rows), state.cells.shape[1]), np.float32),
            gates=np.empty((len(rows), len(self._input_matrix)), np.float32) if inputs.keys.size else self._drives,
        )
        layer_kernels.forward(self._work, self._drives, packed(self._recurrent.T), *state, outputs)

    def backward(self, grad_outputs: np.ndarray) -> Terms:
        inputs, work, driven = self._inputs, self._work, len(self._recurrent)
        to_drives = self._drives
        if inputs.keys.size:
            to_drives.fill(0)
        layer_kernels.backward(work, packed(self._recurrent), grad_outputs, to_drives)
        to_input_matrix = transposed_product(to_drives, inputs.values)
        to_recurrent = transposed_product(work.gates, work.fed, driven)
        if self._design.weight_dropout:
            to_recurrent *= self._kept_weights

        to_bias = np.ones(inputs.symbols, np.float32) @ to_drives[: inputs.symbols]
        grads = dict.fromkeys(self._own(_BIASES), to_bias[:driven])
        grads |= zip(self._own(_INPUT_MATRICES), np.split(to_input_matrix, [driven]), strict=False)
        grads |= zip(self._own(_RECURRENT_MATRICES), np.hsplit(to_recurrent, [self._design.hidden]), strict=False)
        terms: Terms = {name: [(None, grad)] for name, grad in grads.items()}
        return terms | inputs.backward(product(to_drives, self._input_matrix))
