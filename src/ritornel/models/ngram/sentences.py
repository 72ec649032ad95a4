"""A row for each line of plain text under an n-gram, which is the job that KenLM is used for.

An n-gram scores a word in less time than Python takes to make a string of it, so here words stay bytes and whole
blocks go through kernels. The general scoring loop is the reference, and takes over wherever this does not apply.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from ritornel.core.events import Outcomes
from ritornel.core.predictor import Part, Predictor, Tabulate
from ritornel.data.decoding import Piece, in_lines, read_stretches
from ritornel.data.formats import text as plain_text
from ritornel.data.limits import LONGEST_SYMBOL
from ritornel.data.reading import Reading, Record
from ritornel.data.tokenisers import compose
from ritornel.data.vocabulary import END_SYMBOL, NovelSymbols
from ritornel.models.ngram import table_kernels as ngram
from ritornel.models.ngram import word_kernels as words
from ritornel.models.ngram.table import NgramTable
from ritornel.scoring.engine import warn_of_novelty
from ritornel.scoring.tables import SEQUENCE_COLUMNS

_BLOCK = 1 << 19  # characters
_STEPS = 1 << 14  # words in a walk, whose arrays should stay in the cache
_OTHER_SPACE = re.compile(r"[^\S\0-\x7f]")


class SentenceScorer:
    def __init__(
        self,
        predictor: Predictor,
        parts: tuple[NgramTable, np.ndarray, np.ndarray],
        reading: Reading,
        general: Tabulate,
    ) -> None:
        """`parts` are the predictor's table, each id's row in that, and its log share of the row."""
        self._table, self._rows, self._shares = parts
        self._predictor, self._vocabulary, self._reading = predictor, predictor.vocabulary, reading
        self._general = general
        # The end is the empty word. A symbol that is empty too gets a spelling that no word has.
        forms = {symbol: form for form, symbol in reading.spelling.unfolded(reading.lowercase, False).items()}
        known = (forms.get(symbol, symbol) or " " for symbol in self._vocabulary.symbols[1:])
        self._index = words.Index(["", *known])
        self._symbols = np.array([*self._vocabulary.symbols, None], object)

    def tables(self, path: str) -> Iterator[Part]:
        stretches = read_stretches(path, self._reading.encoding, _BLOCK)
        for row, text, ended in stretches:
            if not ended:  # a line too long to hold
                yield from self._general(self._records(chain([(row, text, ended)], stretches), path))
                return
            yield from self._block(text, row, path)

    def _records(self, stretches: Iterable[Piece], path: str) -> Iterator[Record]:
        return plain_text.records(in_lines(stretches), path, self._reading)

    def _block(self, given: str, first_row: int, path: str, marked: bool = False) -> Iterator[Part]:
        text = given
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        text = (text if text.isascii() else _OTHER_SPACE.sub(" ", compose(text))) + "\n" * (not text.endswith("\n"))
        text = self._reading.spelling.bare(text) if marked else text
        written, spans, stops = words.split(text.encode())
        data, folded, _ = words.split(text.lower().encode()) if self._reading.lowercase else (written, spans, stops)
        if (spans[:, 1] - spans[:, 0]).max() > LONGEST_SYMBOL:
            yield from self._general(self._records([(first_row, given, True)], path))
            return
        ids = self._index.look_up(data, folded)
        unknown = np.flatnonzero(ids < 0)
        spellings = words.cut(data, folded[unknown])
        # Sentence marks are unknown words, and to look among those is quicker than to search the text.
        if not marked and b"s>" in b" ".join(spellings).lower():
            yield from self._block(given, first_row, path, marked=True)
            return
        if first_row == 1 and len(unknown):
            sample = list(islice(self._records([(1, given, True)], path), 1000))
            warn_of_novelty(sample, self._predictor, self._reading)
        rows = first_row + np.searchsorted(stops, unknown, "right")
        shares = self._number(ids, unknown, spellings, rows.tolist(), path)

        log_probs = self._log_probs(self._rows.take(ids))
        if self._shares.any():
            log_probs += self._shares.take(ids)
        log_probs[unknown] += shares
        lengths, lines = np.diff(stops, prepend=0), np.arange(first_row, first_row + len(stops))
        total, highest, worst = np.empty(len(stops)), np.empty(len(stops)), np.empty_like(stops)
        words.line_totals(log_probs, stops, total, highest, worst)
        spelled, respelled = self._symbols[ids[worst]], np.isin(worst, unknown) | self._reading.lowercase
        spelled[respelled] = [word.decode() or END_SYMBOL for word in words.cut(written, spans[worst[respelled]])]
        columns = [path] * len(lines), lines, lengths, total, total / lengths, highest, lines, spelled
        yield dict(zip(SEQUENCE_COLUMNS, columns, strict=True))

    def _log_probs(self, rows: np.ndarray) -> np.ndarray:
        context, scores = self._table.start(1), list[np.ndarray]()
        for start in range(0, len(rows), _STEPS):
            contexts, own = ngram.walk(self._table.plain(), rows[None, start : start + _STEPS], context)
            context = contexts[:, -1].copy()
            scores.append(own[0])
        return np.concatenate(scores)

    def _number(
        self, ids: np.ndarray, unknown: np.ndarray, spellings: list[bytes], rows: list[int], path: str
    ) -> np.ndarray | float:
        """Give the `unknown` words their `ids`, and return their log shares of the unknown row."""
        vocabulary = self._vocabulary
        if not spellings:
            return 0.0
        if vocabulary.closed:
            ids[unknown] = vocabulary.stand_in(spellings[0].decode(), path, rows[0])
            return 0.0
        ids[unknown] = len(vocabulary)
        if self._predictor.foreign:
            return 0.0
        numbered, line = [], 0
        for spelling, row in zip(spellings, rows, strict=True):
            if row != line:
                novel, line = NovelSymbols(vocabulary), row
            numbered.append((novel.count, novel.number(spelling)))
        counts, targets = np.array(numbered).T
        return Outcomes(vocabulary, counts).log_share(targets[:, None]).ravel()
