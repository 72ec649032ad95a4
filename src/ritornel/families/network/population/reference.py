"""The networks of the RBP paper, which read one fixed window of one-hot tokens. The population kernel's reference."""

import functools
import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ritornel.nn.relations import DRn, DRp, late_fusion, repetitions

_GATES = {"ffnn": 1, "elman": 1, "gru": 3, "lstm": 4}


@dataclass(frozen=True)
class Design:
    core: str
    """ffnn, elman, gru or lstm."""
    relations: str
    """none, rbp1n, rbp1p, rbp2 or rbp3."""
    context: int
    symbols: int
    classes: int
    hidden: int
    layers: int
    forced: bool = True
    """Whether RBP3's mixture is trained on the true DRp-out, or on its estimate."""

    @property
    def steps(self) -> int:
        return 1 if self.core == "ffnn" else self.context

    @property
    def join(self) -> int:
        """The layer whose input the comparison units join: the first, or the one after it."""
        return 0 if self.relations in ("rbp1n", "rbp1p") else 1

    @property
    def units(self) -> int:
        pairs = math.comb(self.context, 2)
        return {"none": 0, "rbp1n": pairs * self.symbols}.get(self.relations, pairs)

    @functools.cached_property
    def shapes(self) -> list[tuple[int, int]]:
        """Of the matrices: input and recurrent for each layer, output, then RBP3's estimator and mixture weights."""
        widths = [self.symbols * self.context // self.steps + 1] + [self.hidden + 1] * self.layers
        widths[self.join] += self.units
        rows = _GATES[self.core] * self.hidden
        recurrent = (0 if self.core == "ffnn" else rows, self.hidden)
        shapes = [shape for width in widths[:-1] for shape in ((rows, width), recurrent)] + [(self.classes, widths[-1])]
        if self.relations == "rbp3":
            shapes += [(self.hidden, self.units + 1), (self.context, self.hidden + 1), (1, 2)]
        return shapes

    def initial_weights(self, members: int, rng: np.random.Generator) -> np.ndarray:
        """[members, size], drawn as PyTorch draws them. RBP3's two experts start with a half each."""
        recurrent = 0 if self.core == "ffnn" else 2 * self.layers
        fans = [self.hidden if i < recurrent else columns - 1 for i, (_, columns) in enumerate(self.shapes)]
        bounds = np.repeat(np.array(fans, np.float32) ** -0.5, [rows * columns for rows, columns in self.shapes])
        weights = rng.random((members, len(bounds)), np.float32)
        weights -= 0.5
        weights *= 2 * bounds
        if self.relations == "rbp3":
            weights[:, -2:] = 0.5
        return weights

    def compare(self, windows: Tensor) -> Tensor:
        """The comparison units [batch, units] of ids [batch, context]."""
        if self.relations == "rbp1n":
            return DRn(self.context)(nn.functional.one_hot(windows, self.symbols).float())
        return DRp(self.context)(windows)[:, : self.units]


class WindowNetwork(nn.Module):
    """Dropout follows every layer. A recurrent layer gets the whole window's comparison units at each step."""

    def __init__(self, design: Design, weights: np.ndarray) -> None:
        super().__init__()
        self.design = design
        kinds = {"elman": functools.partial(nn.RNN, nonlinearity="relu"), "gru": nn.GRU, "lstm": nn.LSTM}
        self.layers = nn.ModuleList(
            kinds.get(design.core, nn.Linear)(width, design.hidden, bias=False)  # type: ignore[operator]
            for _, width in design.shapes[: 2 * design.layers : 2]
        )
        self.heads = nn.ParameterList(torch.empty(shape) for shape in design.shapes[2 * design.layers :])
        nn.utils.vector_to_parameters(torch.tensor(weights), self.parameters())

    def forward(
        self, windows: Tensor, units: Tensor, masks: Tensor | None = None, targets: Tensor | None = None
    ) -> tuple[Tensor, Tensor | None]:
        """Log probabilities [batch, classes] and, given `targets` to train on, the loss.

        `masks` [layers, steps, batch, hidden] are the dropout factors.
        """
        design = self.design
        values = nn.functional.one_hot(windows, design.symbols).float().view(len(windows), design.steps, -1)
        values = values.transpose(0, 1)
        for index, layer in enumerate(self.layers):
            values = layer(self._extend(values, units, index))
            values = values.relu() if design.core == "ffnn" else values[0]
            values = values if masks is None else values * masks[index]
        log_probabilities = (self._extend(values[-1], units, design.layers) @ self.heads[0].T).log_softmax(-1)
        loss = torch.zeros(())
        if design.relations == "rbp3":
            estimate = (_with_ones((_with_ones(units) @ self.heads[1].T).relu()) @ self.heads[2].T).tanh()
            repeats = estimate.detach()
            if targets is not None:
                truth = repetitions(windows, targets)
                loss = nn.functional.mse_loss(estimate, truth)
                repeats = truth if design.forced else repeats
            log_probabilities = late_fusion(log_probabilities.exp(), windows, repeats, self.heads[3][0]).log()
        return log_probabilities, None if targets is None else loss + nn.functional.nll_loss(log_probabilities, targets)

    def _extend(self, values: Tensor, units: Tensor, layer: int) -> Tensor:
        if layer == self.design.join:
            values = torch.cat([values, units.expand(*values.shape[:-1], -1)], -1)
        return _with_ones(values)


def _with_ones(values: Tensor) -> Tensor:
    return nn.functional.pad(values, (0, 1), value=1.0)
