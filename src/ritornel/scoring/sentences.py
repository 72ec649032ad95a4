"""A row for each line of plain text under an n-gram, which is the job that KenLM is used for.

An n-gram scores a word in less time than Python takes to make a string of it, so here words stay bytes and whole
blocks go through kernels. The general scoring loop is the reference, and takes over wherever this does not apply.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TypeGuard

import numpy as np
import pandas as pd
import torch

from ritornel.data.decoding import read_pieces
from ritornel.data.formats import text as plain_text
from ritornel.data.limits import LONGEST_SYMBOL
from ritornel.data.reading import Reading, Record
from ritornel.data.tokenisers import compose
from ritornel.data.vocabulary import END_SYMBOL, NovelSymbols
from ritornel.kernels import ngram, words
from ritornel.models.ngram import NgramPredictor
from ritornel.models.prediction import Events, Outcomes
from ritornel.models.predictor import Predictor
from ritornel.scoring.engine import warn_of_novelty
from ritornel.scoring.tables import SEQUENCE_COLUMNS, line_totals

_BLOCK = 1 << 20  # characters
_OTHER_SPACE = re.compile(r"[^\S\0-\x7f]")

Piece = tuple[int, str, bool]
General = Callable[[Iterable[Record]], Iterator[pd.DataFrame]]


def suits(predictor: Predictor, reading: Reading) -> TypeGuard[NgramPredictor]:
    plain = reading.tokens == "whitespace" and not (reading.continuous or reading.skip_bad)
    return isinstance(predictor, NgramPredictor) and predictor.vocabulary.end and plain


class SentenceScorer:
    def __init__(self, predictor: NgramPredictor, reading: Reading, general: General) -> None:
        self._predictor, self._vocabulary, self._reading = predictor, predictor.vocabulary, reading
        self._general, self._order = general, len(predictor.table.bounds()) - 1
        # The end is the empty word. A symbol that is empty too gets a spelling that no word has.
        spellings = [b"", *((symbol or " ").encode(errors="surrogatepass") for symbol in self._vocabulary.symbols[1:])]
        table = np.full(1 << (3 * len(spellings)).bit_length(), -1, np.int32)
        self._index = np.frombuffer(b"".join(spellings), np.uint8), np.cumsum([0, *map(len, spellings)]), table
        words.index(*self._index)

    def tables(self, path: str) -> Iterator[pd.DataFrame]:
        pieces, block, size = read_pieces(path, self._reading.encoding), list[Piece](), 0
        for piece in pieces:
            block.append(piece)
            size += len(piece[1])
            if not piece[2]:  # a line too long to hold
                yield from self._general(plain_text.records(chain(block, pieces), path, self._reading))
                return
            if size >= _BLOCK:
                yield from self._block(block, path)
                block, size = [], 0
        if block:
            yield from self._block(block, path)

    def _block(self, block: list[Piece], path: str) -> Iterator[pd.DataFrame]:
        text = "".join([line for _, line, _ in block])
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        text = (text if text.isascii() else _OTHER_SPACE.sub(" ", compose(text))) + "\n" * (not text.endswith("\n"))
        written, spans, stops = _split(text, len(block))
        data, folded, _ = _split(text.lower(), len(block)) if self._reading.lowercase else (written, spans, stops)
        if (spans[:, 1] - spans[:, 0]).max() > LONGEST_SYMBOL:
            yield from self._general(plain_text.records(block, path, self._reading))
            return
        ids = np.empty(len(spans), np.int64)
        words.look_up(*self._index, np.frombuffer(data, np.uint8), folded, ids)
        unknown, first_row = np.flatnonzero(ids < 0), block[0][0]
        if first_row == 1 and len(unknown):
            warn_of_novelty(list(plain_text.records(block[:1000], path, self._reading)), self._predictor, self._reading)
        rows = first_row + np.searchsorted(stops, unknown, "right")
        shares = self._number(ids, unknown, [data[a:b] for a, b in folded[unknown].tolist()], rows.tolist(), path)

        log_probs = ngram.sentences(*self._predictor.table, self._order, self._predictor.rows.take(ids, mode="clip"))
        log_probs += self._predictor.log_shares.take(ids, mode="clip")
        log_probs[unknown] += shares
        lengths, lines = np.diff(stops, prepend=0), np.arange(first_row, first_row + len(block))
        total, highest, worst = line_totals(np.maximum(0.0 - log_probs.astype(float), 0) / math.log(2), lengths)
        spelled = [written[a:b].decode() or END_SYMBOL for a, b in spans[stops - lengths + worst].tolist()]
        columns = path, lines, lengths, total, total / lengths, highest, lines, spelled
        yield pd.DataFrame(dict(zip(SEQUENCE_COLUMNS, columns, strict=True)))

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
        if self._predictor.as_written:
            return 0.0
        numbered, line = [], 0
        for spelling, row in zip(spellings, rows, strict=True):
            if row != line:
                novel, line = NovelSymbols(vocabulary), row
            numbered.append((novel.count, novel.number(spelling)))
        counts, targets = torch.tensor(numbered).T[:, None]
        return Outcomes(vocabulary, Events(targets, counts >= 0, counts)).log_share(targets[..., None]).numpy().ravel()


def _split(text: str, lines: int) -> tuple[bytes, np.ndarray, np.ndarray]:
    """The text's bytes, the span of each word and line end, and how many of those there are up to each line's end."""
    data = text.encode()
    spans, stops = np.empty((len(data) // 2 + lines + 1, 2), np.int32), np.empty(lines, np.int64)
    words.split(np.frombuffer(data, np.uint8), spans, stops)
    return data, spans[: stops[-1]], stops
