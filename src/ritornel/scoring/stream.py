"""Live scoring, a symbol at a time, and the prediction and generation that are built on it."""

import copy
import math
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from ritornel.data.batches import make_batch
from ritornel.data.reading import Reading, Record
from ritornel.data.tables import as_symbols
from ritornel.data.vocabulary import END, NEW_SYMBOL, NovelSymbols
from ritornel.errors import InputError
from ritornel.models.prediction import Events
from ritornel.models.predictor import Predictor
from ritornel.scoring.cursors import Cursor, NetworkCursor


class Stream:
    """One sequence in progress. Get one from `Model.stream()`."""

    def __init__(self, predictor: Predictor, reading: Reading, prefix: Record | None = None) -> None:
        self._predictor, self._reading, self._vocabulary = predictor.eval(), reading, predictor.vocabulary
        self._cursor: Cursor | NetworkCursor
        self._novel, self._cursor = self._start(prefix)
        self._beginning: Cursor | NetworkCursor | None = None if prefix else self._cursor

    def feed(self, symbol: Any) -> float:
        """Take the next symbol, and return its surprisal in bits."""
        (spelled,) = self._reading.fold(as_symbols([symbol], self._reading))
        index = self._id(spelled, self._novel)
        surprisal = self._surprisal(index)
        self._advance(index)
        return surprisal

    def end(self) -> float:
        """Return the surprisal of ending here, and begin the next sequence (or the next line, if continuous)."""
        surprisal = self._surprisal(END) if self._vocabulary.end else 0.0
        if not self._reading.continuous:
            self._beginning = (self._beginning or self._start(None)[1]).quickest()
            self._novel, self._cursor = NovelSymbols(self._vocabulary), self._beginning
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

    @torch.no_grad()
    def _start(self, prefix: Record | None) -> tuple[NovelSymbols, Cursor]:
        predictor, novel = self._predictor, NovelSymbols(self._vocabulary)
        symbols, state = self._reading.fold(prefix.symbols) if prefix else [], predictor.initial_state(1)
        place = (prefix.source, prefix.row) if prefix and prefix.source else ()
        ids = np.array([*(self._id(symbol, novel, *place) for symbol in symbols), END])
        batch = make_batch([ids], self._vocabulary, [prefix.features] if prefix else ())
        # The last input goes in alone, so that only its prediction is ever computed.
        for window in batch.part(time=slice(-1)).windows(256) if symbols else ():
            _, state = predictor(Events.of(window, predictor.device), state)
        return novel, Cursor(predictor, state, Events.of(batch.part(time=slice(-1, None)), predictor.device))

    def _id(self, symbol: str, novel: NovelSymbols, *place: Any) -> int:
        if symbol in self._vocabulary.ids:
            return self._vocabulary.ids[symbol]
        return self._vocabulary.stand_in(symbol, *place) if self._vocabulary.closed else novel.number(symbol)

    def _advance(self, index: int) -> None:
        self._cursor = self._cursor.after(index, self._novel.count)

    def _surprisal(self, index: int) -> float:
        self._cursor = self._cursor.quickest()
        return max(0.0, -self._cursor.log_prob(index) / math.log(2))

    def _spell(self, index: int) -> str:
        known = self._vocabulary.symbols
        return known[index] if index < len(known) else self._novel.spellings().get(index, NEW_SYMBOL)


@torch.no_grad()
def likeliest(stream: Stream, top: int) -> list[tuple[str, float, float]]:
    if top < 1:
        raise InputError(f"--top must be 1 or more, not {top}")
    log_probs, ids = (values[0, 0].tolist() for values in stream._cursor.prediction().top(top))
    possible = ((index, min(0.0, value)) for index, value in zip(ids, log_probs, strict=True) if value > -math.inf)
    return [(stream._spell(index), math.exp(value), abs(value) / math.log(2)) for index, value in possible]


@torch.no_grad()
def continuation(stream: Stream, generator: torch.Generator, temperature: float, length: int) -> list[str]:
    """Sample up to the end symbol, or `length` symbols. `<new>` has no spelling, and is never drawn."""
    symbols: list[str] = []
    while len(symbols) < length:
        index = int(stream._cursor.prediction().sample(generator, temperature))
        if index == END:
            break
        symbols.append(stream._spell(index))
        stream._advance(index)
    return symbols
