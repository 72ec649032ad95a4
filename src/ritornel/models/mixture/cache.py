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

import numpy as np
from pydantic import Field

from ritornel.core.events import NOTHING, Events, Outcomes
from ritornel.core.states import State
from ritornel.errors import InputError
from ritornel.options import Options

CACHES = ("unigram", "ngram", "neural")
_LONGEST_REACH = 2000
_HALF_LIVES_IN_REACH = 6
_FEW = 3  # candidates, for which comparing always beats a whole distribution
_LEAST_LOG_LIKENESS = -60.0  # keeps the votes clear of denormal floats


@dataclass
class Votes:
    """`weights` [batch, time, places] for the `symbols` [batch, places] of the recent past."""

    outcomes: Outcomes
    symbols: np.ndarray
    weights: np.ndarray

    @cached_property
    def total(self) -> np.ndarray:
        return self.weights.sum(-1, keepdims=True)

    def for_all(self) -> np.ndarray:
        """The summed votes [batch, time, outcomes.width]."""
        (batch, time, _), width = self.weights.shape, self.outcomes.width
        cells = self.outcomes.columns(self.symbols[:, None]) + width * np.arange(batch * time).reshape(batch, time, 1)
        summed = np.bincount(cells.ravel(), self.weights.ravel(), batch * time * width)
        return summed.astype(np.float32).reshape(batch, time, width)

    def for_ids(self, candidates: np.ndarray) -> np.ndarray:
        """The summed votes for `candidates` [batch, time, k]."""
        if (count := candidates.shape[-1]) <= _FEW or count * self.symbols.shape[1] < self.outcomes.width:
            same = self.symbols[:, None, None] == candidates.astype(np.int32)[..., None]
            return (self.weights[:, :, None] * same).sum(-1)
        return np.take_along_axis(self.for_all(), self.outcomes.columns(candidates), -1) * self.outcomes.possible(
            candidates
        )


@lru_cache(maxsize=32)
def _decay(time: int, places: int, half_life: float, reach: int) -> np.ndarray:
    """[time, places], where the last `time` places are the present inputs."""
    lag = np.arange(places - time, places)[:, None] - np.arange(places)
    decay = np.exp2(-lag.clip(0, reach) / half_life, dtype=np.float32) * ((lag >= 0) & (lag < reach))
    decay[:, 0] = 0  # the start marker, or else a place that is out of reach
    return decay


class Cache(Options):
    """It has no trained weights. The state holds the latest inputs, and for the neural cache the hidden states."""

    kind: Literal["unigram", "ngram", "neural"]
    order: int = Field(1, ge=1, le=16)
    half_life: float = Field(120, ge=1, le=1e12)
    sharpness: float = Field(0, ge=0, le=1e12)
    doubt: float = Field(0.3, ge=1e-30, le=1e30)  # it divides in single precision

    @property
    def name(self) -> str:
        return f"{self.order}-gram cache" if self.kind == "ngram" else f"{self.kind} cache"

    @property
    def reach(self) -> int:
        return min(round(_HALF_LIVES_IN_REACH * self.half_life), _LONGEST_REACH)

    def initial_state(self, batch: int) -> State:
        # It grows up to the reach, so that short sequences do not pay for a long window.
        return np.empty((batch, 0), np.int32), np.empty((batch, 0, 0), np.float32)

    def votes(self, events: Events, outcomes: Outcomes, hidden: np.ndarray | None, state: State) -> tuple[Votes, State]:
        """`hidden` [batch, time, units] is the network's state after each input."""
        history, keys = state
        symbols = np.hstack([history, events.ids], dtype=np.int32)
        (batch, time), places = events.ids.shape, symbols.shape[1]
        weights = np.broadcast_to(_decay(time, places, self.half_life, self.reach), (batch, time, places))
        if (history[:, :1] == NOTHING).any():  # `stacked` has padded the shorter rows, and moved their start markers
            weights = weights * (np.hstack([symbols[:, :1], symbols[:, :-1]]) != NOTHING)[:, None]
        for back in range(1, self.order):
            before = np.hstack([np.full((batch, back), NOTHING, np.int32), symbols])
            context = before[:, places - time + 1 : places + 1]
            weights = weights * (context[:, :, None] == before[:, None, :places])
        if self.kind == "neural":
            if hidden is None:
                raise InputError("the model is damaged: it has a neural cache, but no network")
            queries = hidden / np.linalg.norm(hidden, axis=-1, keepdims=True).clip(min=1e-12)
            keys = np.hstack([np.zeros_like(queries[:, :1]) if not keys.size else keys, queries])
            cosine = queries @ keys[:, :-1].swapaxes(1, 2)
            weights = np.exp(((cosine - 1) * self.sharpness).clip(_LEAST_LOG_LIKENESS, 0)) * weights
            keys = keys[:, -(self.reach + self.order + 1) :]
        size = len(outcomes.vocabulary)
        if outcomes.oldest.max() > size:  # a forgotten novel symbol cannot come again
            weights = weights * ((symbols[:, None] < size) | (symbols[:, None] >= outcomes.oldest[..., None]))
        return Votes(outcomes, symbols, weights), (symbols[:, -(self.reach + self.order) :], keys)
