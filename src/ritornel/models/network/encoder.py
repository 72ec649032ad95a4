"""The usual networks' inputs and cores on plain arrays, so that scoring needs no PyTorch. `module` is the reference."""

from functools import cached_property

import numpy as np
import scipy  # which loads `special` only when it is used

from ritornel.core.predictor import Arrays, within
from ritornel.data.vocabulary import Vocabulary
from ritornel.models.network import step_kernels as step
from ritornel.models.network.attributes import Attributes
from ritornel.models.network.design import ATTRIBUTE_GAIN, NO_CORE, Design
from ritornel.models.network.inputs import Seen
from ritornel.nn.kernels.recurrence import ACTIVATIONS
from ritornel.nn.kernels.repeat import lag_spans

Shapes = dict[str, tuple[int, ...]]

_CACHE_LINE = 64  # bytes


def has_kernels(design: Design) -> bool:
    usual = design.context_to_hidden and not (design.delay_context or design.direct or design.compares)
    return usual and design.core in (NO_CORE, "elman", "scrn", "gru", "lstm") and design.backend != "reference"


def aligned(array: np.ndarray) -> np.ndarray:
    """A copy that begins a cache line. Vectors that straddle two lines make a step a third slower."""
    space = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
    copy = np.ndarray(array.shape, array.dtype, space, -space.ctypes.data % _CACHE_LINE)
    copy[...] = array
    return copy


def shapes(vocabulary: Vocabulary, design: Design) -> Shapes:
    """Of the weights that the module of such a network has. Those of each part come in the module's order."""
    rows, width, size, found = len(vocabulary) + 1, design.core_size, design.embedding or design.core_size, Shapes()

    def linear(name: str, outputs: int, inputs: int = width) -> None:
        found.update({f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)} if outputs else {})

    for depth in range(design.layers * (design.core != NO_CORE)):
        found |= {f"cores.{depth}.{name}": s for name, s in _layer_shapes(design, width if depth else size).items()}
    if design.core != NO_CORE:
        found |= {"embedding": (rows, size)} if design.embedding or design.labels else {}
        found |= {"clues": (sum(design.clue_sizes), size)} if design.clue_sizes else {}
        if (attributes := Attributes(design.columns, design.clock)).names:
            found |= {"values": (len(attributes.rows), size), "numbers": (attributes.width, size)}
        if design.memory:
            found |= {"into_core": (size, design.memory.hidden), "past_core": (width, design.memory.hidden)}
    if design.labels:
        linear("output", len(design.labels), 2 * width)
        return found | {"evidence": (rows if design.bayes else 1, len(design.labels))}
    classes = max(design.row_classes) + 1 if design.row_classes else 0
    linear("softmax", rows)
    linear("softmax.class_layer", classes)
    linear("novelty", int(not vocabulary.closed))
    linear("gates", design.gates, design.memory.hidden if design.memory else 0)
    if design.time_bins:
        linear("time_input", width)
        linear("time_output", sum(design.time_bins))
        found["following"] = rows, width
    if design.repeats:
        found |= {"repeat.kind_scale": (), "repeat.kind_bias": (classes or rows,)}
        linear("repeat.scores", len(lag_spans(design.reach)[0]) + design.longest_match + 1)
    return found


def _layer_shapes(design: Design, inputs: int) -> Shapes:
    size, slow = design.hidden, design.context
    if design.core == "lstm":
        biases = dict.fromkeys(["bias_ih_l0", "bias_hh_l0"], (4 * size,))
        return {"weight_ih_l0": (4 * size, inputs), "weight_hh_l0": (4 * size, size), **biases}
    gates, recurrent = (3 * size, "weight") if design.core == "gru" else (size, "recurrence.weight")
    found: Shapes = {"input.weight": (gates, inputs), "input.bias": (gates,)}
    if design.core == "scrn":
        found |= {
            "context_input.weight": (slow, inputs),
            "context_to_hidden.weight": (size, slow),
            "alpha_logit": (slow,),
        }
    found[recurrent] = gates, size
    return {f"layers.0.{name}": shape for name, shape in found.items()}


class Encoder:
    """A state has each layer's units, [batch, units]. `slots` gives each row's place in the softmax's table."""

    def __init__(self, design: Design, weights: Arrays, slots: np.ndarray) -> None:
        self._design, self._weights = design, weights
        self.table = weights["embedding"] if "embedding" in weights else weights.get("softmax.weight", np.empty(0))
        self.slots = np.arange(len(slots)) if "embedding" in weights else slots
        self.layers = [
            self._layer(within(f"cores.{d}.", weights)) for d in range(design.layers * (design.core != NO_CORE))
        ]

    def _layer(self, own: Arrays) -> step.Layer:
        core, no_context = self._design.core, (np.empty((0, 0), np.float32), np.empty(0, np.float32))
        if core == "lstm":
            bias = own["bias_ih_l0"] + own["bias_hh_l0"]
            return step.Layer(step.LSTM, own["weight_ih_l0"], bias, own["weight_hh_l0"], *no_context)
        own, kind = within("layers.0.", own), step.GRU if core == "gru" else ACTIVATIONS.index(self._design.activation)
        inputs, bias = own["input.weight"], own["input.bias"]
        recurrent = own["weight" if core == "gru" else "recurrence.weight"]
        if core != "scrn":
            return step.Layer(kind, inputs, bias, recurrent, *no_context)
        inputs, bias = np.vstack([inputs, own["context_input.weight"]]), np.pad(bias, (0, self._design.context))
        return step.Layer(
            kind, inputs, bias, recurrent, own["context_to_hidden.weight"], scipy.special.expit(own["alpha_logit"])
        )

    @cached_property
    def _transposed(self) -> list[np.ndarray]:
        return [aligned(layer.recurrent.T) for layer in self.layers]

    def initial_state(self, batch: int) -> tuple[np.ndarray, ...]:
        units = self._design.core_size * (2 if self._design.core == "lstm" else 1)
        return (np.zeros((batch, units), np.float32),) * len(self.layers)

    def __call__(self, seen: Seen, state: tuple[np.ndarray, ...]) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
        """The features [batch, time, width] that the heads read, and the next state."""
        if not self.layers:
            return seen.controller, state
        design, weights, flat, finals = self._design, self._weights, seen.flat(), []
        values = self.table[self.slots.take(flat.ids, mode="clip")]
        for rows in flat.clues.T:
            values += weights["clues"][rows]
        if design.columns or design.clock:
            values += ATTRIBUTE_GAIN * (weights["values"][flat.values].sum(1) + flat.numbers @ weights["numbers"])
        if design.memory:
            values += flat.controller @ weights["into_core"].T
        values *= design.gain
        for layer, transposed, initial in zip(self.layers, self._transposed, state, strict=True):
            drive, states = values @ layer.inputs.T, np.empty((*seen.ends.shape, initial.shape[1]), np.float32)
            drive += layer.bias
            step.batch(layer, transposed, drive.reshape(*seen.ends.shape, -1), initial, states)
            values = np.ascontiguousarray(states[..., : design.core_size]).reshape(len(values), -1)
            finals.append(states[:, -1].copy())
        if design.memory:
            values = values + flat.controller @ weights["past_core"].T
        return values.reshape(*seen.ends.shape, -1), tuple(finals)
