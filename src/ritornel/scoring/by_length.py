"""Accuracy by length, per symbol and per whole sequence, beside what guessing would score."""

from __future__ import annotations

import logging
from typing import NamedTuple

import numpy as np

from ritornel import lazy_pandas as pd
from ritornel.data.reading import Reading
from ritornel.data.vocabulary import Vocabulary
from ritornel.errors import InputError
from ritornel.scoring.engine import Scored


class Result(NamedTuple):
    """Of one sequence. A k-way tie is 1/k of a right answer."""

    length: int
    symbols: int  # how many were scored
    right: float
    all_right: float
    chance: float  # of guessing one symbol


def length_table(results: list[Result]) -> pd.DataFrame:
    frame = pd.DataFrame(results)
    frame = frame.assign(sequences=1, guessed=frame.chance * frame.symbols, all_guessed=frame.chance**frame.symbols)
    sums = frame.groupby("length", as_index=False).sum()
    return sums[["length", "sequences", "symbols"]].assign(
        symbol_accuracy=sums.right / sums.symbols,
        sequence_accuracy=sums.all_right / sums.sequences,
        symbol_chance=sums.guessed / sums.symbols,
        sequence_chance=sums.all_guessed / sums.sequences,
    )


class ByLength:
    """Takes blocks that were scored with credit. With `after`, only what follows its first occurrence counts.

    A length leaves out the end. A guess is uniform over the vocabulary and the sequence's own novel symbols.
    """

    def __init__(self, vocabulary: Vocabulary, reading: Reading, after: str | None) -> None:
        self._vocabulary, self._reading = vocabulary, reading
        self._after = None if after is None else reading.fold([after])[0]
        self._results: list[Result] = []
        self._skipped = 0
        self._symbols: list[str] = []
        self._credits: list[np.ndarray] = []

    def add(self, scored: Scored) -> None:
        for record, credit in zip(scored.records, scored.by_record("credit"), strict=True):
            self._symbols += self._reading.fold(record.symbols)
            self._credits.append(credit)
            if record.ends:
                self._finish(self._symbols, np.concatenate(self._credits))
                self._symbols, self._credits = [], []

    def _finish(self, symbols: list[str], credit: np.ndarray) -> None:
        if self._after is not None:
            credit = credit[symbols.index(self._after) + 1 :] if self._after in symbols else credit[:0]
        if not len(credit):
            self._skipped += 1
            return
        vocabulary = self._vocabulary
        novel = 0 if vocabulary.closed else sum(symbol not in vocabulary.ids for symbol in set(symbols))
        chance = 1 / (len(vocabulary.ids) + vocabulary.end + novel)
        self._results.append(Result(len(symbols), len(credit), credit.sum(), credit.prod(), chance))

    def table(self) -> pd.DataFrame:
        lack = "nothing to score" + ("" if self._after is None else f" after {self._after!r}")
        if not self._results:
            raise InputError(f"the data has {lack}")
        if self._skipped:
            logging.getLogger("ritornel").warning(f"left out {self._skipped:,} sequence(s) with {lack}")
        return length_table(self._results)
