"""Live scoring, a symbol at a time, and the prediction and generation that are built on it."""

import copy
import math
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from ritornel.data.batches import make_batch
from ritornel.data.reading import Reading, Record
from ritornel.data.sources import as_symbols
from ritornel.data.vocabulary import END, NEW_SYMBOL, NovelSymbols
from ritornel.errors import InputError
from ritornel.models.prediction import Events, Prediction
from ritornel.models.predictor import Predictor


class Stream:
    """One sequence in progress. Get one from `Model.stream()`."""

    def __init__(self, predictor: Predictor, reading: Reading, prefix: Record | None = None) -> None:
        self._predictor, self._reading, self._vocabulary = predictor.eval(), reading, predictor.vocabulary
        self._start(prefix)

    def feed(self, symbol: Any) -> float:
        """Take the next symbol, and return its surprisal in bits."""
        (spelled,) = self._reading.fold(as_symbols([symbol], self._reading))
        index = self._id(spelled)
        surprisal = self._surprisal(index)
        self._advance(index)
        return surprisal

    def end(self) -> float:
        """Return the surprisal of ending here, and begin the next sequence (or the next line, if continuous)."""
        surprisal = self._surprisal(END) if self._vocabulary.end else 0.0
        if not self._reading.continuous:
            self._start(None)
        elif self._vocabulary.end:
            self._advance(END)
        return surprisal

    def predict(self, top: int = 10) -> pd.DataFrame:
        """The likeliest next symbols: `symbol`, `probability` and `surprisal`."""
        return pd.DataFrame(likeliest(self, top), columns=["symbol", "probability", "surprisal"])

    def copy(self) -> Self:
        """A branch that goes on independently. It shares the model and the state so far, so it costs little."""
        branch = copy.copy(self)
        branch._novel = self._novel.copy()
        return branch

    def _start(self, prefix: Record | None) -> None:
        self._novel, self._state = NovelSymbols(self._vocabulary), self._predictor.initial_state(1)
        symbols = self._reading.fold(prefix.symbols) if prefix else []
        place = (prefix.source, prefix.row) if prefix and prefix.source else ()
        ids = np.array([*(self._id(symbol, *place) for symbol in symbols), END])
        batch = make_batch([ids], self._vocabulary, [prefix.features] if prefix else ())
        # The last input goes in alone, so that only its prediction is ever computed.
        for window in batch.part(time=slice(-1)).windows(256) if symbols else ():
            self._take(Events.of(window, self._predictor.device))
        self._take(Events.of(batch.part(time=slice(-1, None)), self._predictor.device))

    def _id(self, symbol: str, *place: Any) -> int:
        if symbol in self._vocabulary.ids:
            return self._vocabulary.ids[symbol]
        return self._vocabulary.stand_in(symbol, *place) if self._vocabulary.closed else self._novel.number(symbol)

    def _advance(self, index: int) -> None:
        ids, count = torch.tensor([[[index]], [[self._novel.count]]], device=self._predictor.device)
        self._take(Events(ids, torch.ones_like(ids, dtype=torch.bool), count))

    @torch.no_grad()
    def _take(self, events: Events) -> None:
        self._next: Prediction
        self._next, self._state = self._predictor(events, self._state)

    @torch.no_grad()
    def _surprisal(self, index: int) -> float:
        candidate = torch.tensor([[[index]]], device=self._predictor.device)
        return max(0.0, -self._next.log_prob(candidate).item() / math.log(2))

    def _spell(self, index: int) -> str:
        known = self._vocabulary.symbols
        return known[index] if index < len(known) else self._novel.spellings().get(index, NEW_SYMBOL)


@torch.no_grad()
def likeliest(stream: Stream, top: int) -> list[tuple[str, float, float]]:
    if top < 1:
        raise InputError(f"--top must be 1 or more, not {top}")
    log_probs, ids = (values[0, 0].tolist() for values in stream._next.top(top))
    possible = ((index, min(0.0, value)) for index, value in zip(ids, log_probs, strict=True) if value > -math.inf)
    return [(stream._spell(index), math.exp(value), abs(value) / math.log(2)) for index, value in possible]


@torch.no_grad()
def continuation(stream: Stream, generator: torch.Generator, temperature: float, length: int) -> list[str]:
    """Sample up to the end symbol, or `length` symbols. `<new>` has no spelling, and is never drawn."""
    symbols: list[str] = []
    while len(symbols) < length:
        index = int(stream._next.sample(generator, temperature))
        if index == END:
            break
        symbols.append(stream._spell(index))
        stream._advance(index)
    return symbols
