"""Caches: each recent position votes for its own symbol, and a mixture weighs the result.

    vote_i = 2^(-lag_i / half_life) * likeness(what preceded i, what precedes now)
    p(w)   = (sum of the votes for w) / total,      presence = total / (total + doubt)

Likeness is 1 for the unigram cache; whether the last n - 1 symbols agree for the n-gram cache; and
exp(sharpness * (cosine of the hidden states - 1)) for the neural cache. That departs from Grave et al. (2017), who
have no decay or presence, and a dot product, whose scale differs from network to network.
A cache with few votes has little presence, and leaves its weight to the other parts of the mixture.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import normalize, pad

from ritornel.errors import InputError
from ritornel.models.history import NOTHING, empty_history
from ritornel.models.prediction import Events, Outcomes
from ritornel.models.predictor import State
from ritornel.options import Options

CACHES = ("unigram", "ngram", "neural")
_LONGEST_REACH = 2000
_HALF_LIVES_IN_REACH = 6
_LEAST_LOG_LIKENESS = -60.0  # keeps the votes clear of denormal floats


def _where_equal(left: Tensor, right: Tensor, weights: Tensor) -> Tensor:
    """`weights`, and 0 where the ids differ. PyTorch compares floats into floats three times as fast as integers."""
    exact = torch.float32 if max(left.max(), right.max()) < 1 << 24 else torch.float64
    return torch.eq(left.to(exact), right.to(exact), out=weights.new_empty(weights.shape)).mul_(weights)


@dataclass
class Votes:
    """`weights` [batch, time, places] for the `symbols` [batch, places] of the recent past."""

    outcomes: Outcomes
    symbols: Tensor
    weights: Tensor

    @cached_property
    def total(self) -> Tensor:
        return self.weights.sum(-1, keepdim=True)

    def for_all(self) -> Tensor:
        """The summed votes [batch, time, outcomes.width]."""
        columns = self.outcomes.columns(self.symbols[:, None].expand_as(self.weights))
        return self.weights.new_zeros(*columns.shape[:2], self.outcomes.width).scatter_add_(-1, columns, self.weights)

    def for_ids(self, candidates: Tensor) -> Tensor:
        """The summed votes for `candidates` [batch, time, k]."""
        if candidates.shape[-1] == 1:
            return _where_equal(self.symbols[:, None], candidates, self.weights).sum(-1, keepdim=True)
        return self.for_all().gather(-1, self.outcomes.columns(candidates)) * self.outcomes.possible(candidates)


@lru_cache(maxsize=32)
def _decay(time: int, places: int, half_life: float, reach: int, device: torch.device) -> Tensor:
    """[time, places], where the last `time` places are the present inputs."""
    lag = torch.arange(places - time, places, device=device)[:, None] - torch.arange(places, device=device)
    decay = torch.exp2(-lag.clamp(0, reach) / half_life) * ((lag >= 0) & (lag < reach))
    decay[:, 0] = 0  # the start marker, or else a place that is out of reach
    return decay


class Cache(Options):
    """It has no trained weights. The state holds the latest inputs, and for the neural cache the hidden states."""

    kind: Literal["unigram", "ngram", "neural"]
    order: int = Field(1, ge=1, le=16)
    half_life: float = Field(120, ge=1, le=1e12)
    sharpness: float = Field(0, ge=0, le=1e12)
    doubt: float = Field(0.3, gt=0)

    @property
    def name(self) -> str:
        return f"{self.order}-gram cache" if self.kind == "ngram" else f"{self.kind} cache"

    @property
    def reach(self) -> int:
        return min(round(_HALF_LIVES_IN_REACH * self.half_life), _LONGEST_REACH)

    def initial_state(self, batch: int) -> State:
        # It grows up to the reach, so that short sequences do not pay for a long window.
        return empty_history(batch, 0), None

    def votes(self, events: Events, outcomes: Outcomes, hidden: Tensor | None, state: State) -> tuple[Votes, State]:
        """`hidden` [batch, time, units] is the network's state after each input."""
        history, keys = state
        symbols = torch.cat([history.to(events.ids.device), events.ids], dim=1)
        (batch, time), places = events.ids.shape, symbols.shape[1]
        weights = _decay(time, places, self.half_life, self.reach, symbols.device).expand(batch, -1, -1)
        for back in range(1, self.order):
            before = pad(symbols, (back, 0), value=NOTHING)
            context = before[:, places - time + 1 : places + 1]
            weights = _where_equal(context[:, :, None], before[:, None, :places], weights)
        if self.kind == "neural":
            if hidden is None:
                raise InputError("the model is damaged: it has a neural cache, but no network")
            queries = normalize(hidden.detach(), dim=-1)
            keys = torch.cat([torch.zeros_like(queries[:, :1]) if keys is None else keys, queries], dim=1)
            cosine = queries @ keys[:, :-1].transpose(1, 2)
            weights = cosine.sub_(1).mul_(self.sharpness).clamp_(_LEAST_LOG_LIKENESS, 0).exp_().mul_(weights)
            keys = keys[:, -(self.reach + self.order + 1) :]
        size = len(outcomes.vocabulary)
        if outcomes.oldest.max() > size:  # a forgotten novel symbol cannot come again
            weights = weights * ((symbols[:, None] < size) | (symbols[:, None] >= outcomes.oldest[..., None]))
        return Votes(outcomes, symbols, weights), (symbols[:, -(self.reach + self.order) :], keys)
