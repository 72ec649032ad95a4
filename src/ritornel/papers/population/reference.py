"""A `Design` as the RBP paper lays it out, on one fixed window of one-hot symbols, and the kernel's reference."""

import functools
import math

import numpy as np
import torch
from torch import Tensor, nn

from ritornel.models.network.design import Design
from ritornel.nn.relations import DRn, DRp, late_fusion, repetitions

_GATES = {"ffnn": 1, "elman": 1, "gru": 3, "lstm": 4}
_RELATIONS = ("none", "rbp1n", "rbp1p", "rbp2", "rbp3")
_READ = {"core", "relations", "hidden", "layers", "window", "labels"}


class Layout:
    """The matrices of a design over so many `symbols`. It gives one of the `labels`, or without any the next symbol."""

    def __init__(self, design: Design, symbols: int) -> None:
        if design.core not in _GATES or design.relations not in _RELATIONS or design.model_fields_set - _READ:
            raise ValueError("a population has the cores and relations of the RBP paper, and no other part")
        self.design, self.symbols, self.classes = design, symbols, len(design.labels) or symbols
        self.steps = 1 if design.core == "ffnn" else design.window
        self.join = 0 if design.relations in ("rbp1n", "rbp1p") else 1  # the layer whose input the units join
        pairs, hidden = math.comb(design.window, 2), design.hidden
        self.units = {"none": 0, "rbp1n": pairs * symbols}.get(design.relations, pairs)
        widths = [symbols * design.window // self.steps + 1] + [hidden + 1] * design.layers
        widths[self.join] += self.units
        rows = _GATES[design.core] * hidden
        recurrent = (0 if design.core == "ffnn" else rows, hidden)
        # Input and recurrent for each layer, output, then RBP3's estimator and mixture weights.
        self.shapes = [shape for width in widths[:-1] for shape in ((rows, width), recurrent)]
        self.shapes.append((self.classes, widths[-1]))
        if design.relations == "rbp3":
            self.shapes += [(hidden, self.units + 1), (design.window, hidden + 1), (1, 2)]

    def initial_weights(self, members: int, rng: np.random.Generator) -> np.ndarray:
        """[members, size], drawn as PyTorch draws them. RBP3's two experts start with a half each."""
        design = self.design
        recurrent = 0 if design.core == "ffnn" else 2 * design.layers
        fans = [design.hidden if i < recurrent else columns - 1 for i, (_, columns) in enumerate(self.shapes)]
        bounds = np.repeat(np.array(fans, np.float32) ** -0.5, [rows * columns for rows, columns in self.shapes])
        weights = rng.random((members, len(bounds)), np.float32)
        weights -= 0.5
        weights *= 2 * bounds
        if design.relations == "rbp3":
            weights[:, -2:] = 0.5
        return weights

    def compare(self, windows: Tensor) -> Tensor:
        """The comparison units [batch, units] of ids [batch, window]."""
        if self.design.relations == "rbp1n":
            return DRn(self.design.window)(nn.functional.one_hot(windows, self.symbols).float())
        return DRp(self.design.window)(windows)[:, : self.units]


class WindowNetwork(nn.Module):
    """Dropout follows every layer. A recurrent layer gets the whole window's comparison units at each step.

    Units without gates are ReLUs, and RBP3's mixture is trained on the true DRp-out.
    """

    def __init__(self, layout: Layout, weights: np.ndarray) -> None:
        super().__init__()
        self.layout, design = layout, layout.design
        kinds = {"elman": functools.partial(nn.RNN, nonlinearity="relu"), "gru": nn.GRU, "lstm": nn.LSTM}
        self.layers = nn.ModuleList(
            kinds.get(design.core, nn.Linear)(width, design.hidden, bias=False)  # type: ignore[operator]
            for _, width in layout.shapes[: 2 * design.layers : 2]
        )
        self.heads = nn.ParameterList(torch.empty(shape) for shape in layout.shapes[2 * design.layers :])
        nn.utils.vector_to_parameters(torch.tensor(weights), self.parameters())

    def forward(
        self, windows: Tensor, units: Tensor, masks: Tensor | None = None, targets: Tensor | None = None
    ) -> tuple[Tensor, Tensor | None]:
        """Log probabilities [batch, classes] and, given `targets` to train on, the loss.

        `masks` [layers, steps, batch, hidden] are the dropout factors.
        """
        layout, design = self.layout, self.layout.design
        values = nn.functional.one_hot(windows, layout.symbols).float().view(len(windows), layout.steps, -1)
        values = values.transpose(0, 1)
        for index, layer in enumerate(self.layers):
            values = layer(self._extend(values, units, index))
            values = values.relu() if design.core == "ffnn" else values[0]
            values = values if masks is None else values * masks[index]
        log_probabilities = (self._extend(values[-1], units, design.layers) @ self.heads[0].T).log_softmax(-1)
        loss = torch.zeros(())
        if design.relations == "rbp3":
            estimate = (_with_ones((_with_ones(units) @ self.heads[1].T).relu()) @ self.heads[2].T).tanh()
            repeats = estimate if targets is None else repetitions(windows, targets)
            loss = nn.functional.mse_loss(estimate, repeats)
            log_probabilities = late_fusion(log_probabilities.exp(), windows, repeats, self.heads[3][0]).log()
        return log_probabilities, None if targets is None else loss + nn.functional.nll_loss(log_probabilities, targets)

    def _extend(self, values: Tensor, units: Tensor, layer: int) -> Tensor:
        if layer == self.layout.join:
            values = torch.cat([values, units.expand(*values.shape[:-1], -1)], -1)
        return _with_ones(values)


def _with_ones(values: Tensor) -> Tensor:
    return nn.functional.pad(values, (0, 1), value=1.0)
