"""A row for each line of plain text under an n-gram, which is the job that KenLM is used for.

An n-gram scores a word in less time than Python takes to make a string of it, so here words stay bytes and whole
blocks go through kernels. The general scoring loop is the reference, and takes over wherever this does not apply.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
import pandas as pd

from ritornel.core.events import Outcomes
from ritornel.core.predictor import Predictor, Tabulate
from ritornel.data.decoding import Piece, in_lines, read_stretches
from ritornel.data.formats import text as plain_text
from ritornel.data.limits import LONGEST_SYMBOL
from ritornel.data.reading import Reading, Record
from ritornel.data.tokenisers import compose
from ritornel.data.vocabulary import END_SYMBOL, NovelSymbols
from ritornel.families.ngram.table import NgramTable
from ritornel.kernels import ngram, ngram_hash, words
from ritornel.scoring.engine import warn_of_novelty
from ritornel.scoring.tables import SEQUENCE_COLUMNS

_BLOCK = 1 << 21  # characters
_NGRAMS_A_WORD, _MOST_HASHED = 6, 50_000_000  # a hashed n-gram takes 32 bytes more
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
        self._general, self._scored = general, 0
        self._entries: np.ndarray | None = None
        # The end is the empty word. A symbol that is empty too gets a spelling that no word has.
        forms = {symbol: form for form, symbol in reading.spelling.unfolded(reading.lowercase, False).items()}
        known = (forms.get(symbol, symbol) or " " for symbol in self._vocabulary.symbols[1:])
        spellings = [b"", *(symbol.encode(errors="surrogatepass") for symbol in known)]
        table = np.full(8 * len(spellings), -1, np.int32)
        self._index = _padded(b"".join(spellings)), np.cumsum([0, *map(len, spellings)]), table
        words.index(*self._index)
        self._symbols = np.array([*self._vocabulary.symbols, None], object)

    def tables(self, path: str) -> Iterator[pd.DataFrame]:
        stretches = read_stretches(path, self._reading.encoding, _BLOCK)
        for row, text, ended in stretches:
            if not ended:  # a line too long to hold
                yield from self._general(self._records(chain([(row, text, ended)], stretches), path))
                return
            yield from self._block(text, row, path)

    def _records(self, stretches: Iterable[Piece], path: str) -> Iterator[Record]:
        return plain_text.records(in_lines(stretches), path, self._reading)

    def _block(self, given: str, first_row: int, path: str) -> Iterator[pd.DataFrame]:
        text = given
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        text = (text if text.isascii() else _OTHER_SPACE.sub(" ", compose(text))) + "\n" * (not text.endswith("\n"))
        text = self._reading.spelling.bare(text)
        written, spans, stops = _split(text)
        data, folded, _ = _split(text.lower()) if self._reading.lowercase else (written, spans, stops)
        if (spans[:, 1] - spans[:, 0]).max() > LONGEST_SYMBOL:
            yield from self._general(self._records([(first_row, given, True)], path))
            return
        ids = np.empty(len(spans), np.int64)
        words.look_up(*self._index, _padded(data), folded, ids)
        unknown = np.flatnonzero(ids < 0)
        if first_row == 1 and len(unknown):
            sample = list(islice(self._records([(1, given, True)], path), 1000))
            warn_of_novelty(sample, self._predictor, self._reading)
        rows = first_row + np.searchsorted(stops, unknown, "right")
        shares = self._number(ids, unknown, _cut(data, folded[unknown]), rows.tolist(), path)

        log_probs = self._log_probs(self._rows.take(ids))
        if self._shares.any():
            log_probs += self._shares.take(ids)
        log_probs[unknown] += shares
        lengths, lines = np.diff(stops, prepend=0), np.arange(first_row, first_row + len(stops))
        total, highest, worst = np.empty(len(stops)), np.empty(len(stops)), np.empty_like(stops)
        words.line_totals(log_probs, stops, total, highest, worst)
        spelled, respelled = self._symbols[ids[worst]], np.isin(worst, unknown) | self._reading.lowercase
        spelled[respelled] = [word.decode() or END_SYMBOL for word in _cut(written, spans[worst[respelled]])]
        columns = path, lines, lengths, total, total / lengths, highest, lines, spelled
        yield pd.DataFrame(dict(zip(SEQUENCE_COLUMNS, columns, strict=True)), copy=False)

    def _log_probs(self, rows: np.ndarray) -> np.ndarray:
        """The hash table is built once the text has shown itself long enough to repay that."""
        table, self._scored = self._table, self._scored + len(rows)
        if not _NGRAMS_A_WORD * self._scored >= len(table.symbol) > table.rows or len(table.symbol) > _MOST_HASHED:
            return ngram.walk(*table, rows[None], np.zeros(1, np.int64))[1][0]
        if self._entries is None:
            self._entries = np.zeros((2 * len(table.symbol), 4), np.uint32)
            ngram_hash.fill(table.symbol, table.first_child, table.log_prob, table.backoff, self._entries)
        backoff = np.pad(table.backoff[: table.rows], (0, max(0, table.rows - len(table.backoff))))
        return ngram_hash.sentences(self._entries, table.log_prob[: table.rows], backoff, len(table.bounds()) - 1, rows)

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


def _cut(data: bytes, spans: np.ndarray) -> list[bytes]:
    return [data[start:stop] for start, stop in zip(*spans.T.tolist(), strict=True)]


def _split(text: str) -> tuple[bytes, np.ndarray, np.ndarray]:
    """The text's bytes, the span of each word and line end, and how many of those there are up to each line's end."""
    data = text.encode()
    spans, stops = np.empty((len(data) + 1, 2), np.int32), np.empty(len(data), np.int64)
    stops = stops[: words.split(_padded(data), spans, stops)]
    return data, spans[: stops[-1]], stops


def _padded(data: bytes) -> np.ndarray:
    return np.frombuffer(data + bytes(words.PADDING), np.uint8)
