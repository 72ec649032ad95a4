"""The embeddings and one recurrent layer, forward and backward, for a shard of a window's rows.

Most of a window's inputs are the same few words, so each distinct one is multiplied by the input matrix once. The
dropout on the embeddings therefore has a mask for each distinct word or clue, where autograd's has one for each row.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from ritornel.core.predictor import Arrays, within
from ritornel.families.network.design import Design
from ritornel.fitting.optimiser import Rows
from ritornel.kernels import layer
from ritornel.kernels.product import packed

_FEWEST_MASKS = 512  # on the embeddings; a small vocabulary's symbols get several each

Terms = dict[str, list[Rows]]


def noise(rng: np.random.Generator | None, rate: float, *shape: int) -> np.ndarray:
    """The factors of dropout, from few random bits; ones without `rng`."""
    if rng is None or not rate:
        return np.ones(shape, np.float32)
    draws = np.frombuffer(rng.bytes(2 * shape[0] * shape[1]), np.uint16).reshape(shape)
    return (draws >= round(rate * 65535)) * np.float32(1 / (1 - rate))


class FusedLayer:
    def __init__(self, design: Design, weights: Arrays) -> None:
        self._design, self._weights, own = design, weights, within("cores.0.", weights)
        self._inputs, self._recurrent, self._biases = (
            [name for name in weights if name.startswith("cores.") and name.endswith(ends)]
            for ends in (
                ("weight_ih_l0", "input.weight"),
                ("weight_hh_l0", "recurrence.weight", "context_to_hidden.weight"),
                ("bias_ih_l0", "bias_hh_l0", "input.bias"),
            )
        )
        self._inputs.sort(key=lambda name: "context" in name)
        self._recurrent.sort(key=lambda name: "context" in name)
        self._cell = layer.CELLS.index("lstm" if design.core == "lstm" else design.activation)
        self._alpha = expit(own.get("layers.0.alpha_logit", np.zeros(0, np.float32)))
        self.state_size = design.core_size * (1 + (design.core == "lstm"))

    def forward(
        self, ids: np.ndarray, rows: np.ndarray, state: np.ndarray, outputs: np.ndarray, rng: np.random.Generator | None
    ) -> Callable[[np.ndarray], Terms]:
        """Fill `outputs` [n, width], and return the way back from their gradient. Without `rng` nothing is dropped.

        `ids` [n, inputs] are each position's slot in the softmax's table and its clues, and `rows` its row of `state`.
        """
        design, weights, width = self._design, self._weights, outputs.shape[1]
        table, clues = weights["softmax.weight"], weights.get("clues", outputs[:0])
        variants = max(1, _FEWEST_MASKS // len(table))
        named = (ids + len(table) * (np.arange(ids.shape[1]) > 0)) * variants + rows[:, None] % variants
        distinct, keys = np.unique(named, return_inverse=True)
        slots, clued = np.split(distinct // variants, [words := np.searchsorted(distinct, len(table) * variants)])
        mask = noise(rng, design.input_dropout, len(distinct), width) * np.float32(design.gain)
        mask[:words] *= noise(rng, design.word_dropout, int(words), 1)
        values = np.concatenate([table[slots], clues[clued - len(table)]]) * mask
        inputs, recurrent = (
            np.vstack([weights[n] for n in self._inputs]),
            np.hstack([weights[n] for n in self._recurrent]),
        )
        kept = noise(rng, design.weight_dropout, *recurrent.shape)
        recurrent *= kept
        drives = values @ inputs.T
        drives[:words, : len(recurrent)] += sum(weights[name] for name in self._biases)

        counts, dropout = (
            np.diff(np.flatnonzero(rows == 0), append=len(rows)),
            noise(rng, design.dropout, len(state), width),
        )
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
            terms["clues"] = [(None, 0 * clues), (clued - len(table), to_values[words:])]  # every row takes a step
            return terms

        return backward
