"""A row for each line of plain text under an n-gram, which is the job that KenLM is used for.

An n-gram scores a word in less time than Python takes to make a string of it, so here words stay bytes and whole
blocks go through kernels. The general scoring loop is the reference, and takes over wherever this does not apply.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ritornel.core.events import Outcomes
from ritornel.core.predictor import Part, Predictor, Tabulate
from ritornel.core.speller import Speller
from ritornel.data.decoding import Piece, in_lines, read_stretches
from ritornel.data.formats import text as plain_text
from ritornel.data.limits import LONGEST_SYMBOL
from ritornel.data.reading import Reading, Record
from ritornel.data.spelling import has_punctuation
from ritornel.data.tokenisers import compose
from ritornel.data.vocabulary import END_SYMBOL, NovelSymbols
from ritornel.models.ngram import table_kernels as ngram
from ritornel.models.ngram import word_kernels as words
from ritornel.models.ngram.ahead import mapped_ahead
from ritornel.models.ngram.table import NgramTable
from ritornel.scoring.engine import warn_of_novelty
from ritornel.scoring.tables import SEQUENCE_COLUMNS

_BLOCK = 1 << 19  # characters
_STEPS = 1 << 14  # words in a walk, whose arrays should stay in the cache
_SHORT = 30_000  # bytes. The general loop is done with those before the kernels would be loaded
_OTHER_SPACE = re.compile(r"[^\S\0-\x7f]")


def is_short(path: str) -> bool:
    return Path(path).is_file() and Path(path).stat().st_size < _SHORT


class SentenceScorer:
    def __init__(
        self,
        predictor: Predictor,
        parts: tuple[NgramTable, np.ndarray, np.ndarray],
        reading: Reading,
        speller: Speller | None,
        general: Tabulate,
    ) -> None:
        """`parts` are the predictor's table, each id's row in that, and its log share of the row."""
        self._table, self._rows, self._shares = parts
        self._predictor, self._vocabulary, self._reading = predictor, predictor.vocabulary, reading
        self._speller = speller
        self._general = general
        # The end is the empty word. A symbol that is empty too gets a spelling that no word has.
        forms = {symbol: form for form, symbol in reading.spelling.unfolded(reading.lowercase, False).items()}
        known = (forms.get(symbol, symbol) or " " for symbol in self._vocabulary.symbols[1:])
        self._index = words.Index(["", *known])
        self._symbols = np.array([*self._vocabulary.symbols, None], object)

    def tables(self, path: str, threads: int) -> Iterator[Part]:
        stretches = read_stretches(path, self._reading.encoding, _BLOCK)
        too_long: list[Piece] = []  # the start of a line that is too long to hold

        def whole_lines() -> Iterator[Piece]:
            for row, text, ended in stretches:
                if not ended:
                    too_long.append((row, text, ended))
                    return
                yield row, text, ended

        def scored(piece: Piece) -> tuple[Piece, Part | None]:
            row, text, _ = piece
            return piece, self._block(text, row, path)

        for piece, table in mapped_ahead(scored, whole_lines(), threads):
            if table is None:
                yield from self._general(self._records([piece], path))
            else:
                yield table
        if too_long:
            yield from self._general(self._records(chain(too_long, stretches), path))

    def _records(self, stretches: Iterable[Piece], path: str) -> Iterator[Record]:
        return plain_text.records(in_lines(stretches), path, self._reading)

    def _block(self, given: str, first_row: int, path: str, marked: bool = False) -> Part | None:
        """None, where it takes the general loop."""
        text = given
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        text = (text if text.isascii() else _OTHER_SPACE.sub(" ", compose(text))) + "\n" * (not text.endswith("\n"))
        text = self._reading.spelling.bare(text) if marked else text
        written, spans, stops = words.split(text.encode())
        data, folded, _ = words.split(text.lower().encode()) if self._reading.lowercase else (written, spans, stops)
        if (spans[:, 1] - spans[:, 0]).max() > LONGEST_SYMBOL:
            return None
        ids = self._index.look_up(data, folded)
        is_unknown = ids < 0
        unknown = np.flatnonzero(is_unknown)
        spellings = words.cut(data, folded[unknown])
        if self._reading.bare_words and has_punctuation(b" ".join(spellings).decode()):
            return None
        # Sentence marks are unknown words, and to look among those is quicker than to search the text.
        if not marked and b"s>" in b" ".join(spellings).lower():
            return self._block(given, first_row, path, marked=True)
        if first_row == 1 and len(unknown):
            sample = list(islice(self._records([(1, given, True)], path), 1000))
            warn_of_novelty(sample, self._predictor, self._reading)
        if len(unknown) and self._vocabulary.closed:
            row = first_row + int(np.searchsorted(stops, unknown[0], "right"))
            ids[unknown] = self._vocabulary.stand_in(spellings[0].decode(), path, row)
        else:
            ids[unknown] = len(self._vocabulary)

        log_probs = self._log_probs(ids, unknown, spellings, stops)
        lengths, lines = np.diff(stops, prepend=0), np.arange(first_row, first_row + len(stops))
        total, highest, worst = np.empty(len(stops)), np.empty(len(stops)), np.empty_like(stops)
        words.line_totals(log_probs, stops, total, highest, worst)
        spelled, respelled = self._symbols[ids[worst]], is_unknown[worst] | self._reading.lowercase
        spelled[respelled] = [word.decode() or END_SYMBOL for word in words.cut(written, spans[worst[respelled]])]
        columns = [path] * len(lines), lines, lengths, total, total / lengths, highest, lines, spelled
        return dict(zip(SEQUENCE_COLUMNS, columns, strict=True))

    def _log_probs(self, ids: np.ndarray, unknown: np.ndarray, spellings: list[bytes], stops: np.ndarray) -> np.ndarray:
        """Of every word. Those at the places `unknown` have the `spellings`, and lines end at the `stops`."""
        speller, vocabulary = self._speller, self._vocabulary
        if speller and speller.spells_marks and speller.stand_in:
            spelled = dict(zip(unknown.tolist(), spellings, strict=True))
            unknown = np.flatnonzero((ids == speller.stand_in) | (ids == len(vocabulary)))
            mark = vocabulary.symbols[speller.stand_in].encode()
            spellings = [spelled.get(place, mark) for place in unknown.tolist()]
        log_probs, contexts = self._walk(self._rows.take(ids), unknown)
        if self._shares.any():
            log_probs += self._shares.take(ids)
        undivided = vocabulary.closed or self._predictor.foreign
        if not len(unknown) or (undivided and not speller):
            return log_probs

        counts, targets = self._numbered(ids[unknown], spellings, np.searchsorted(stops, unknown, "right"))
        outcomes = Outcomes(vocabulary, counts)

        def unspelled(candidates: np.ndarray) -> np.ndarray:
            rows = self._rows.take(candidates, mode="clip")
            places = np.arange(rows.size) // rows.shape[1]
            found = ngram.look_up(self._table.plain(), contexts, places, rows.ravel()).reshape(rows.shape)
            found += self._shares.take(candidates, mode="clip")
            return found if undivided else found + outcomes.log_share(candidates)

        if speller:
            shares = speller.log_shares([spelling.decode() for spelling in spellings])
            log_probs[unknown] = speller.log_prob(unspelled, targets[:, None], outcomes, shares[:, None])[:, 0]
        else:
            log_probs[unknown] = unspelled(targets[:, None])[:, 0]
        return log_probs

    def _walk(self, rows: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log probability of each of the table's `rows` in turn, and the contexts before those at `places`."""
        context = self._table.start(1)
        scores, kept = [], []
        for start in range(0, len(rows), _STEPS):
            after, own = ngram.walk(self._table.plain(), rows[None, start : start + _STEPS], context)
            first, last = np.searchsorted(places, [start, start + _STEPS])
            inside = places[first:last] - start
            kept.append(np.where(inside[:, None] == 0, context, after[0, inside - 1]))
            scores.append(own[0])
            context = after[:, -1].copy()
        return np.concatenate(scores), np.concatenate(kept)

    def _numbered(self, ids: np.ndarray, spellings: list[bytes], lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each word: how many novel ones its line had before it, and its id within that line."""
        size = len(self._vocabulary)
        counts, targets = [], []
        latest = None
        for index, spelling, line in zip(ids.tolist(), spellings, lines.tolist(), strict=True):
            if line != latest:
                novel = NovelSymbols(self._vocabulary)
                latest = line
            counts.append(novel.count)
            targets.append(novel.number(spelling) if index == size else index)
        return np.array(counts), np.array(targets)
