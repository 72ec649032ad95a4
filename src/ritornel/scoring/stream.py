"""Live scoring, a symbol at a time, and the prediction and generation that are built on it."""

from __future__ import annotations

import copy
import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ritornel import lazy_pandas as pd
from ritornel.core.attributes import check_names
from ritornel.core.batches import Batch, make_batch
from ritornel.core.events import Events, Outcomes, SpelledSymbols, novel_symbols
from ritornel.core.prediction import Prediction
from ritornel.core.predictor import Cursor, Predictor
from ritornel.core.states import State
from ritornel.core.trace import Trace
from ritornel.data.attributes import CASE, COLUMN, TIME
from ritornel.data.reading import IN_MEMORY, Reading, Record, Row
from ritornel.data.tables import as_symbols, features_of, find_column
from ritornel.data.vocabulary import END, END_SYMBOL, NEW_SYMBOL, NovelSymbols
from ritornel.errors import InputError
from ritornel.scoring.spelling import speller_for, symbol_log_probs
from ritornel.tasks.task import START

_BIT = math.log(2)
_BEAM, _LONGEST_REST = 4, 200


class Stream:
    """One sequence in progress. Get one from `Model.stream()`."""

    def __init__(
        self, predictor: Predictor, reading: Reading, prefix: Record | None = None, spell: bool | None = None
    ) -> None:
        self._predictor, self._reading, self._vocabulary = predictor, reading, predictor.vocabulary
        self._novel, self._cursor = _start(predictor, reading, prefix or Record([], "", 1, 1))
        self._beginning, self._expected = None if prefix else self._cursor, predictor.attributes
        self._speller = speller_for(predictor, reading, spell)
        self._known: dict[str, int] = {}  # the ids of symbols fed so far: reading one takes a tenth of a step

    def feed(self, symbol: object, **attributes: object) -> float:
        """Take the next symbol, and return its surprisal in bits.

        Args:
            symbol: A string, or a number that stands for its text.
            **attributes: Those of this event, for a model that reads any. A log's are its cells, by column. A note's
                are `duration`, `beat` (its place in the bar) and `metre` (the bar's length), all in quarter notes.
        """
        if features := as_features(attributes, self._predictor, self._reading) if attributes else {}:
            whole = {name: value for name, value in features.items() if name.startswith(CASE)}
            if whole and self._cursor is self._beginning:
                self._cursor = self._predictor.cursor(self._predictor.initial_state(1), END, 0, whole)
        elif self._expected:
            names, self._expected = ", ".join(name.removeprefix(COLUMN) or "time" for name in self._expected), ()
            read = "attributes" if self._predictor.attributes[0].startswith(COLUMN) else "rhythm"
            logging.getLogger("ritornel").warning(f"this model reads {read}: give feed() {names}, or they are unknown")
        index = self._known.get(symbol) if type(symbol) is str else None
        if index is None:
            (spelled,) = self._reading.fold(as_symbols([symbol], self._reading))
            index = self._vocabulary.ids.get(spelled)
            if index is None or (self._speller and index == self._speller.stand_in):
                surprisal = self._surprisal_of(spelled)
                self._advance(_number(spelled, self._novel), features)
                return surprisal
            if spelled == symbol:
                self._known[spelled] = index
        surprisal = self._surprisal(index)
        self._advance(index, features)
        return surprisal

    def end(self) -> float:
        """Return the surprisal of ending here, and begin the next sequence (or the next line, if continuous)."""
        surprisal = self._surprisal(END) if self._vocabulary.end else 0.0
        if not self._reading.continuous:
            self._beginning = self._beginning or Stream(self._predictor, self._reading)._cursor
            self._novel, self._cursor = novel_symbols(self._vocabulary, self._novel.lasting), self._beginning
        elif self._vocabulary.end:
            self._advance(END, {})
        return surprisal

    def predict(self, top: int = 10) -> pd.DataFrame:
        """The likeliest next symbols: `symbol`, `probability` and `surprisal`.

        Args:
            top: How many to list.
        """
        return pd.DataFrame(likeliest(self, top), columns=["symbol", "probability", "surprisal"])

    def copy(self) -> Self:
        """A branch that goes on independently. It shares the model and the state so far, so it costs little."""
        branch = copy.copy(self)
        branch._novel = self._novel.copy()
        return branch

    def _advance(self, index: int, attributes: Mapping[str, float]) -> None:
        self._cursor = self._after(self._cursor, index, attributes)

    def _after(self, cursor: Cursor, index: int, attributes: Mapping[str, float]) -> Cursor:
        return _spelling(cursor.after(index, self._novel.count, attributes), self._novel)

    def _surprisal(self, index: int) -> float:
        return max(0.0, -self._cursor.log_prob(index) / _BIT)

    def _surprisal_of(self, symbol: str) -> float:
        """Of any symbol, as the vocabulary spells it."""
        vocabulary = self._vocabulary
        index = vocabulary.ids.get(symbol)
        if index is None:
            index = vocabulary.stand_in(symbol) if vocabulary.closed else self._novel.find(symbol)
        shares = self._speller.log_shares([symbol]) if self._speller else np.array([-np.inf])
        outcomes = Outcomes(vocabulary, np.array(self._novel.count))
        unspelled = np.vectorize(self._cursor.log_prob, [float])
        log_prob = symbol_log_probs(unspelled, np.array([index]), outcomes, self._speller, shares)
        return max(0.0, -log_prob.item() / _BIT)

    def _spell(self, index: int) -> str:
        known = self._vocabulary.symbols
        return known[index] if index < len(known) else self._novel.spellings().get(index, NEW_SYMBOL)


class _SpellingCursor(Cursor):
    """It tells a rule how the sequence's novel symbols are spelled."""

    def __init__(self, cursor: Cursor, novel: SpelledSymbols) -> None:
        super().__init__(cursor._predictor, cursor._state, *cursor._input)
        self._novel = novel

    @cached_property
    def _forward(self) -> tuple[Prediction, State]:
        return self._predictor(replace(Events.one(*self._input), novel=[self._novel]), self._state)


def _spelling(cursor: Cursor, novel: NovelSymbols) -> Cursor:
    return _SpellingCursor(cursor, novel) if novel.count and isinstance(novel, SpelledSymbols) else cursor


def as_features(given: Mapping[str, Any], predictor: Predictor, reading: Reading) -> dict[str, float]:
    """One event's attributes, as a caller names and writes them."""
    if not (columns := [name[1:] for name in predictor.attributes if name.startswith(COLUMN)]):
        check_names(given)
        return dict(given)
    clock = next((name for name in given if name in ("time", reading.time) and name not in columns), None)
    named = tuple(
        find_column(name, [column or "time" for column in columns], IN_MEMORY) for name in given.keys() - {clock}
    )
    own = reading.model_copy(update={"attributes": named, "time": clock})
    return {name: v.item() for name, v in features_of([Row(given.items(), IN_MEMORY, 1)], [1], own, IN_MEMORY).items()}


def _number(symbol: str, novel: NovelSymbols, record: Record | None = None) -> int:
    vocabulary, place = novel.vocabulary, (record.source, record.row) if record and record.source else ()
    return vocabulary.ids.get(symbol) or (
        vocabulary.stand_in(symbol, *place) if vocabulary.closed else novel.number(symbol)
    )


def _batch(record: Record, reading: Reading, novel: NovelSymbols) -> Batch:
    """Its inputs are the start and all the record's symbols."""
    ids = np.array([*(_number(symbol, novel, record) for symbol in reading.fold(record.symbols)), END])
    return make_batch([ids], novel.vocabulary, [record.features])


def _start(predictor: Predictor, reading: Reading, prefix: Record) -> tuple[NovelSymbols, Cursor]:
    novel = novel_symbols(predictor.vocabulary, spelled=predictor.rule is not None)
    batch = _batch(prefix, reading, novel)
    state = predictor.initial_state(1)
    # The last input goes in alone, so that only its prediction is ever computed.
    for window in batch.part(time=slice(-1)).windows(256) if prefix.symbols else ():
        _, state = predictor(Events.of(window, [novel]), state)
    attributes = {name: float(values[0, -1]) for name, values in batch.features.items()}
    return novel, _spelling(predictor.cursor(state, int(batch.inputs[0, -1]), novel.count, attributes), novel)


def trace(predictor: Predictor, reading: Reading, record: Record) -> Trace:
    novel = novel_symbols(predictor.vocabulary, spelled=predictor.rule is not None)
    batch = _batch(record, reading, novel)
    return predictor.trace(Events.of(batch, [novel]), [START, *record.symbols])


def likeliest(stream: Stream, top: int) -> list[tuple[str, float, float]]:
    if top < 1:
        raise InputError(f"--top must be 1 or more, not {top}")
    log_probs, ids = (values[0, 0].tolist() for values in stream._cursor.prediction().top(top))
    possible = ((index, min(0.0, value)) for index, value in zip(ids, log_probs, strict=True) if value > -math.inf)
    return [(stream._spell(index), math.exp(value), abs(value) / math.log(2)) for index, value in possible]


def probed(stream: Stream, candidates: Sequence[str], renormalise: bool) -> list[tuple[str, float, float]]:
    """As `likeliest`, for the symbols named. A model of pitch and length gives each pitch's marginal."""
    known, paired = stream._vocabulary.ids, "+" in stream._reading.predict
    groups = [[own for own in known if paired and own.startswith(f"{name}:")] or [name] for name in candidates]

    def surprisal(symbol: str) -> float:
        if symbol == NEW_SYMBOL and symbol not in known and not stream._vocabulary.closed:  # as `likeliest` names it
            return stream._surprisal(len(stream._vocabulary) + stream._novel.count)
        if symbol == END_SYMBOL and symbol not in known and stream._vocabulary.end:
            return stream._surprisal(END)
        return stream._surprisal_of(symbol)

    bits = -np.array([np.logaddexp2.reduce([-surprisal(own) for own in stream._reading.fold(g)]) for g in groups])
    if renormalise:
        bits += np.logaddexp2.reduce(-bits)
    return list(zip(candidates, np.exp2(-bits).tolist(), bits.tolist(), strict=True))


def times(stream: Stream) -> dict[str, float]:
    """The median and the interval of the time to the next event, and to the last."""
    names = [name + end for name in ("seconds", "remaining_seconds") for end in ("", "_low", "_high")]
    figures = [(own.quantile(0.5), *own.interval()) for own in stream._cursor.prediction().durations()]
    return dict(zip(names, np.ravel(figures).tolist(), strict=True))


def likeliest_rest(stream: Stream, record: Record) -> dict[str, Any]:
    """By a beam search. Of an event to come, the model is told the case's own columns, and its usual time."""
    known = {name: own[-1] for name, own in record.features.items() if len(own) and (name == TIME or CASE in name)}
    beam, best = [(0.0, list[int](), stream._cursor, known)], (math.inf, list[int]())
    for _ in range(_LONGEST_REST):
        best = min(best, *((nats - cursor.log_prob(END), ids) for nats, ids, cursor, _ in beam))
        steps = [
            (nats - log_prob, [*ids, index], cursor, told)
            for nats, ids, cursor, told in beam
            for log_prob, index in zip(*(part[0, 0].tolist() for part in cursor.prediction().top(_BEAM)), strict=True)
            if nats - log_prob < best[0] and END != index != len(stream._vocabulary) + stream._novel.count
        ]
        beam = []
        for nats, ids, cursor, told in sorted(steps, key=lambda step: step[0])[:_BEAM]:
            if stream._predictor.timed and TIME in told:
                wait = cursor.prediction().durations(np.array([ids[-1:]]))[0]
                told = told | {TIME: told[TIME] + wait.quantile(0.5).item()}
            beam.append((nats, ids, stream._after(cursor, ids[-1], told), told))
        if not beam:
            break
    return {"rest": list(map(stream._spell, best[1])), "rest_probability": math.exp(-best[0])}


def continuation(
    stream: Stream, rng: np.random.Generator, temperature: float, attributes: Iterable[Mapping[str, float]]
) -> list[str]:
    """Sample up to the end, or a symbol for each of the `attributes`. `<new>` has no spelling, and is never drawn."""
    symbols: list[str] = []
    for own in attributes:
        if (index := stream._cursor.prediction().sample(rng, temperature).item()) == END:
            break
        symbols.append(stream._spell(index))
        stream._advance(index, own)
    return symbols
