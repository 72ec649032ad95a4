"""A layer's inputs and their gradients, for a shard of a window's rows. There are two ways to lay them out."""

import math

import numpy as np

from ritornel.core.predictor import Arrays
from ritornel.fitting.optimiser import Rows
from ritornel.jit.arithmetic import each, f32
from ritornel.jit.compile import kernel
from ritornel.models.network.design import ATTRIBUTE_GAIN, Design
from ritornel.models.network.inputs import Seen

_FEWEST_MASKS = 256  # on the embeddings; a small vocabulary's symbols get several each

Terms = dict[str, list[Rows]]  # of each weight's gradient
Noise = np.random.Generator | None  # without one, nothing is dropped


def noise(rng: Noise, rate: float, *shape: int) -> np.ndarray:
    """The factors of dropout, from few random bits."""
    if rng is None or not rate:
        return np.ones(shape, np.float32)
    count = math.prod(shape)
    factors = np.empty(count, np.float32)
    draws = rng.bit_generator.random_raw(-(-count // 4)).view(np.uint16)
    _keep(draws, np.uint16(round(rate * 65535)), np.float32(1 / (1 - rate)), factors)
    return factors.reshape(shape)


@kernel
def _keep(draws: np.ndarray, least: np.uint16, factor: np.float32, factors: np.ndarray) -> None:
    for i in each(0, len(factors)):
        factors[i] = factor * f32(draws[i] >= least)


def summed_by_row(table: np.ndarray, rows: np.ndarray, grads: np.ndarray) -> np.ndarray:
    """The gradient of `table`, if position i read its `rows[i]` [n, k] and has the gradient `grads[i]`."""
    used, columns = _distinct(rows, len(table))
    reads = np.zeros((len(used), len(rows)), np.float32)
    reads[columns, np.arange(len(rows))[:, None]] = 1
    total = np.zeros_like(table)
    total[used] = reads @ grads
    return total


def _distinct(numbers: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """As `np.unique` with its inverse, for numbers below `size`, and without sorting."""
    occurs = np.zeros(size, bool)
    occurs[numbers] = True
    return np.flatnonzero(occurs), (occurs.cumsum() - 1)[numbers]


class SharedInputs:
    """Most of a window's inputs are the same few words, so each distinct word or clue is one row of `values`.

    The dropout therefore has a mask for each of those, where autograd's has one for each row of the batch.
    """

    def __init__(
        self, design: Design, weights: Arrays, slots: np.ndarray, seen: Seen, rows: np.ndarray, rng: Noise
    ) -> None:
        """At each of n positions: its slot in the softmax's table, what is `seen`, and its row of the batch."""
        table = weights["softmax.weight"]
        self._clue_table = weights.get("clues", table[:0])
        copies = max(1, _FEWEST_MASKS // len(table))
        words, word_keys = _distinct(slots + len(table) * (rows % copies), len(table) * copies)
        self._slots = words % len(table)
        self._clues, clue_keys = _distinct(seen.clues, len(self._clue_table))
        self.symbols = len(words)  # the first rows of `values`, of which every position reads one
        self.keys = np.column_stack([word_keys, self.symbols + clue_keys])  # the rows that add up to each input
        self.values = np.empty((self.symbols + len(self._clues), table.shape[1]), np.float32)
        table.take(self._slots, 0, self.values[: self.symbols], mode="clip")  # which, unlike "raise", needs no buffer
        self.values[self.symbols :] = self._clue_table[self._clues]
        self._mask = noise(rng, design.input_dropout, *self.values.shape)
        self._mask *= np.float32(design.gain)
        if design.word_dropout:
            self._mask[: self.symbols] *= noise(rng, design.word_dropout, self.symbols, 1)
        self.values *= self._mask

    def backward(self, to_values: np.ndarray) -> Terms:
        to_values *= self._mask
        to_clues = np.zeros_like(self._clue_table)  # every row takes a step
        to_clues[self._clues] = to_values[self.symbols :]
        return {"softmax.weight": [(self._slots, to_values[: self.symbols])], "clues": [(None, to_clues)]}


class OwnInputs:
    """Each position has its own row of `values`, as it must where events have attributes. Otherwise as above."""

    def __init__(
        self, design: Design, weights: Arrays, slots: np.ndarray, seen: Seen, rows: np.ndarray, rng: Noise
    ) -> None:
        self._weights = weights
        self._slots = slots
        self._seen = seen
        self.symbols = len(slots)
        self.keys = np.empty((len(slots), 0), np.int64)
        self._kept_words = noise(rng, design.word_dropout, len(slots), 1)
        self.values = weights["softmax.weight"][slots] * self._kept_words
        for clues in seen.clues.T:
            self.values += weights["clues"][clues]
        if "values" in weights:
            attributes = seen.numbers @ weights["numbers"]
            for values in seen.values.T:
                attributes += weights["values"][values]
            self.values += ATTRIBUTE_GAIN * attributes
        masks = noise(rng, design.input_dropout, rows.max(initial=0) + 1, self.values.shape[1])
        self._mask = (masks * np.float32(design.gain))[rows]
        self.values *= self._mask

    def backward(self, to_values: np.ndarray) -> Terms:
        weights, seen = self._weights, self._seen
        to_values *= self._mask
        table = weights["softmax.weight"]
        slots = np.unique(self._slots)
        to_table = summed_by_row(table, self._slots[:, None], to_values * self._kept_words)
        terms: Terms = {"softmax.weight": [(slots, to_table[slots])]}
        if "clues" in weights:
            terms["clues"] = [(None, summed_by_row(weights["clues"], seen.clues, to_values))]
        if "values" in weights:
            to_attributes = ATTRIBUTE_GAIN * to_values
            terms["values"] = [(None, summed_by_row(weights["values"], seen.values, to_attributes))]
            terms["numbers"] = [(None, seen.numbers.T @ to_attributes)]
        return terms
