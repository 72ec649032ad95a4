"""The embeddings and one recurrent layer, forward and backward, for a shard of a window's rows.

Most of a window's inputs are the same few words, so each distinct one is multiplied by the input matrix once. The
dropout on the embeddings therefore has a mask for each distinct word or clue, where autograd's has one for each row.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import expit

from ritornel.core.predictor import Arrays
from ritornel.fitting.optimiser import Rows
from ritornel.jit.product import packed
from ritornel.models.network.design import Design
from ritornel.models.network.training import layer_kernels as layer

_FEWEST_MASKS = 256  # on the embeddings; a small vocabulary's symbols get several each
# The input matrices, the recurrent ones and the biases. An Elman layer has no context units.
_OF_LSTM = ["weight_ih_l0"], ["weight_hh_l0"], ["bias_ih_l0", "bias_hh_l0"]
_OF_SCRN = ["input.weight", "context_input.weight"], ["recurrence.weight", "context_to_hidden.weight"], ["input.bias"]

Terms = dict[str, list[Rows]]


def noise(rng: np.random.Generator | None, rate: float, *shape: int) -> np.ndarray:
    """The factors of dropout, from few random bits; ones without `rng`."""
    if rng is None or not rate:
        return np.ones(shape, np.float32)
    draws = rng.bit_generator.random_raw(-(-math.prod(shape) // 4)).view(np.uint16)[: math.prod(shape)].reshape(shape)
    return (draws >= round(rate * 65535)) * np.float32(1 / (1 - rate))


class FusedLayer:
    def __init__(self, design: Design, weights: Arrays) -> None:
        self._design, self._weights, lstm = design, weights, design.core == "lstm"
        prefix, names = ("cores.0.", _OF_LSTM) if lstm else ("cores.0.layers.0.", _OF_SCRN)
        self._inputs, self._recurrent, self._biases = (
            [prefix + n for n in own if prefix + n in weights] for own in names
        )
        self._cell = layer.CELLS.index("lstm" if lstm else design.activation)
        self._alpha = expit(weights.get(prefix + "alpha_logit", np.zeros(0, np.float32)))
        self.state_size = design.core_size * (1 + lstm)

    def forward(
        self, ids: np.ndarray, rows: np.ndarray, state: np.ndarray, outputs: np.ndarray, rng: np.random.Generator | None
    ) -> Callable[[np.ndarray], Terms]:
        """Fill `outputs` [n, width], and return the way back from their gradient. Without `rng` nothing is dropped.

        `ids` [n, inputs] are each position's slot in the softmax's table and its clues, and `rows` its row of `state`.
        """
        design, weights, width = self._design, self._weights, outputs.shape[1]
        table, clue_table = weights["softmax.weight"], weights.get("clues", outputs[:0])
        slots, clues, keys = self._distinct(ids, rows)
        words = len(slots)
        mask = noise(rng, design.input_dropout, words + len(clues), width) * np.float32(design.gain)
        if design.word_dropout:
            mask[:words] *= noise(rng, design.word_dropout, words, 1)
        values = np.concatenate([table[slots], clue_table[clues]]) * mask
        inputs = np.vstack([weights[name] for name in self._inputs])
        recurrent = np.hstack([weights[name] for name in self._recurrent])
        recurrent *= (kept := noise(rng, design.weight_dropout, *recurrent.shape))
        drives = values @ inputs.T
        drives[:words, : len(recurrent)] += sum(weights[name] for name in self._biases)

        counts = np.diff(np.flatnonzero(rows == 0), append=len(rows))
        dropout = noise(rng, design.dropout, len(state), width)
        fed, gates = (np.empty((len(rows), size), np.float32) for size in (self.state_size, len(inputs)))
        work = layer.Pass(self._cell, design.hidden, self._alpha, counts, keys, dropout, fed, gates)
        layer.forward(work, drives, packed(recurrent.T), state, outputs)

        def backward(grad_outputs: np.ndarray) -> Terms:
            drives[:] = 0
            layer.backward(work, packed(recurrent), grad_outputs, drives)
            to_values, to_recurrent = drives @ inputs * mask, gates[:, : len(recurrent)].T @ fed[:, :width] * kept
            found = dict.fromkeys(self._biases, drives[:words, : len(recurrent)].sum(0))
            found |= zip(self._inputs, np.split(drives.T @ values, [len(recurrent)]), strict=False)
            found |= zip(self._recurrent, np.split(to_recurrent, [design.hidden], axis=1), strict=False)
            terms: Terms = {name: [(None, grad)] for name, grad in found.items()}
            terms["softmax.weight"] = [(slots, to_values[:words])]
            terms["clues"] = [(None, 0 * clue_table), (clues, to_values[words:])]  # every row takes a step
            return terms

        return backward

    def _distinct(self, ids: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The slots and then the clues that occur, and the place of each of `ids` among them."""
        size = len(self._weights["softmax.weight"])
        copies = max(1, _FEWEST_MASKS // size)
        numbers = np.column_stack([ids[:, 0] + size * (rows % copies), ids[:, 1:] + size * copies])
        distinct, keys = np.unique(numbers, return_inverse=True)
        slots, clues = np.split(distinct, [np.searchsorted(distinct, size * copies)])
        return slots % size, clues - size * copies, keys.reshape(ids.shape)
