"""Symbols to features, through a core with comparison units joined to it. Predictors and classifiers share it."""

import math
from typing import Any, NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import embedding, one_hot

from ritornel.errors import InputError
from ritornel.models.history import empty_history, extend_history
from ritornel.nn.cores import build_core
from ritornel.nn.cores.elman import Activation
from ritornel.nn.dropout import locked_dropout
from ritornel.nn.relations import ERBP, DRn, DRp
from ritornel.options import Options

_MIDDLE = ("rbp2", "rbp3", "erbp-l1", "erbp-l2")
_MOST_DRN_WEIGHTS = 200_000_000


class Shape(Options):
    """Model files store it, so a default here must keep its meaning for ever."""

    hidden: int = Field(50, ge=1, le=8192)
    layers: int = Field(1, ge=1, le=16)
    embedding: int = Field(32, ge=1, le=8192)
    window: int = Field(5, ge=2, le=32)  # symbols that are compared, and that a feed-forward core sees
    activation: Activation = "tanh"
    context: int = Field(40, ge=1, le=8192)  # SCRN's slow units
    alpha: float = Field(0.95, gt=0, lt=1)
    dropout: float = Field(0.0, ge=0, lt=1)


class EncoderState(NamedTuple):
    cores: tuple[Any, ...]
    history: Tensor


class Encoded(NamedTuple):
    features: Tensor  # [batch, time, output_size]
    windows: Tensor  # [batch, time, window], the ids that end at each position; NOTHING before the start


class RelationEncoder(nn.Module):
    """Each position's comparison units are those of the window that ends there, so nothing looks ahead.

    rbp1n and rbp1p join them to the core's input. rbp2, rbp3 and ERBP join them to the first layer's output.
    Other relations join nothing here.
    """

    def __init__(self, known: int, core: str, relations: str, shape: Shape) -> None:
        super().__init__()
        self.known, self.relations, self.shape = known, relations, shape
        self.embedding = nn.Parameter(0.1 * torch.randn(known + 1, shape.embedding))
        self.drp = DRp(shape.window)
        pairs = self.drp.pairs
        if relations == "rbp1n":
            if (count := pairs * (known + 1) * shape.embedding) > _MOST_DRN_WEIGHTS:
                raise InputError(f"rbp1n would need {count:,} weights; lower window or embedding, or use rbp1p")
            # Joining DRn to a one-hot input and embedding the whole is the same as adding its own embedding.
            self.drn = DRn(shape.window, known + 1)
            self.drn_embedding = nn.Parameter(0.1 / pairs * torch.randn(pairs * (known + 1), shape.embedding))
        self.erbp = None
        if relations.startswith("erbp"):
            size = max(8, shape.window)
            self.erbp = ERBP(shape.window, size, "l1" if relations == "erbp-l1" else "l2")
            # At this scale two codes start as far apart, on average, as two one-hot vectors.
            self.codes = nn.Parameter(math.sqrt(math.pi) / size * torch.randn(known, size))
        self.cores = nn.ModuleList()
        size = shape.embedding + pairs * (relations == "rbp1p")
        options = {"activation": shape.activation, "context_size": shape.context, "alpha": shape.alpha}
        for depth in range(shape.layers):
            layer = build_core(core, size, shape.hidden, window=1 if depth else shape.window, **options)
            self.cores.append(layer)
            size = layer.output_size + pairs * (depth == 0 and relations in _MIDDLE)
        self.output_size = size

    def initial_state(self, batch: int) -> EncoderState:
        history = empty_history(batch, self.shape.window - 1, self.embedding.device)
        return EncoderState((None,) * len(self.cores), history)

    def forward(self, ids: Tensor, state: EncoderState, added: Tensor | None = None) -> tuple[Encoded, EncoderState]:
        """`ids` are [batch, time]; `added` [batch, time, embedding] goes on top of their embeddings."""
        whole, history = extend_history(state.history, ids)
        windows = whole.unfold(1, self.shape.window, 1)
        by_time = windows.transpose(0, 1)
        dropout = self.training * self.shape.dropout
        values = locked_dropout(embedding(ids.T.clamp(max=self.known), self.embedding, sparse=True), dropout)
        if added is not None:
            values = values + added.transpose(0, 1)
        if self.relations == "rbp1n":
            values = values + self.drn.project(by_time, self.drn_embedding, sparse=True)
        elif self.relations == "rbp1p":
            values = torch.cat([values, self.drp(by_time)], -1)
        states = []
        for depth, (core, core_state) in enumerate(zip(self.cores, state.cores, strict=True)):
            values, core_state = core(values, core_state)
            values = locked_dropout(values, dropout)
            states.append(core_state)
            if depth == 0 and self.relations in _MIDDLE:
                units = self.drp(by_time) if self.erbp is None else self.erbp(self._vectors(by_time))
                values = torch.cat([values, units], -1)
        return Encoded(values.transpose(0, 1).contiguous(), windows), EncoderState(tuple(states), history)

    def penalty(self) -> Tensor | float:
        return 0.0 if self.erbp is None else self.erbp.penalty()

    def _vectors(self, windows: Tensor) -> Tensor:
        """What ERBP compares: a known symbol's learned code, or a one-hot of a novel one's place in the window."""
        first_place = (windows[..., None] == windows[..., None, :]).int().argmax(-1)
        learned = embedding(windows.clamp(0, self.known - 1), self.codes, sparse=True)
        return torch.where((windows < self.known)[..., None], learned, one_hot(first_place, self.codes.shape[1]))
