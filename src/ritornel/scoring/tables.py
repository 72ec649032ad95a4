"""Scored blocks become tables: a row for each symbol, each sequence, or each row of the user's own table."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ritornel.data.reading import Record
from ritornel.data.vocabulary import END_SYMBOL, NEW_SYMBOL, Vocabulary
from ritornel.errors import InputError, unknown_name
from ritornel.scoring.engine import Scored

GROUPINGS = ("symbol", "sequence", "row")
SEQUENCE_COLUMNS = (
    *("source", "sequence", "symbols"),
    *("surprisal", "mean_surprisal", "max_surprisal", "worst_row", "worst_symbol"),
)
_NOTE_COLUMNS = ("bar", "onset", "duration")
_FIGURES = ("surprisal", "novel", "entropy", "rank", "predicted")

Cells = Sequence[Mapping[str, Any]]


def with_cells(ours: Mapping[Any, Any], cells: Cells, seed: int | None, theirs_first: bool = False) -> pd.DataFrame:
    """Our columns with the user's own, which come back untouched."""
    ours = ours if seed is None else {"seed": np.full(len(cells), seed), **ours}
    names = dict.fromkeys(name for row in cells for name in row)
    theirs = {name: pd.Series([row.get(name) for row in cells], dtype=object) for name in names}
    renamed = {}
    for name, column in ours.items():
        while name in theirs:
            name = f"ritornel_{name}"
        renamed[name] = column
    return pd.DataFrame(theirs | renamed if theirs_first else renamed | theirs)


def _symbol_columns(scored: Scored, vocabulary: Vocabulary) -> tuple[dict[str, Any], list[Mapping[str, Any]]]:
    symbols: list[str] = []
    rows: list[int] = []
    cells: list[Mapping[str, Any]] = []
    records, lengths = scored.records, scored.lengths
    for record, length in zip(records, lengths.tolist(), strict=True):
        end = length - len(record.symbols)
        symbols += record.symbols + [END_SYMBOL] * end
        rows += record.rows + record.rows[-1:] * end if record.rows else [record.row] * length
        cells += record.cells + [{}] * end if record.rows and record.cells else (record.cells or [{}]) * length
    owner = np.repeat(np.arange(len(records)), lengths)
    columns: dict[str, Any] = {
        "source": [records[index].source for index in owner.tolist()],
        "row": np.array(rows, np.int64),
        "sequence": [records[index].name for index in owner.tolist()],
        "position": np.arange(len(owner)) + (scored.offsets - np.cumsum(lengths) + lengths)[owner] + 1,
        "symbol": symbols,
    }
    columns |= {name: scored.values[name] for name in _FIGURES if name in scored.values}
    for name in _NOTE_COLUMNS:
        if any(name in record.features for record in records):
            known = [np.asarray(record.features.get(name, ()), float) for record in records]
            padded = [np.append(part, [np.nan] * (size - len(part))) for part, size in zip(known, lengths, strict=True)]
            columns[name] = pd.array(np.concatenate(padded), "Int64") if name == "bar" else np.concatenate(padded)
    if "distribution" in scored.values:
        outcomes = zip([*vocabulary.symbols, NEW_SYMBOL], scored.values["distribution"].T, strict=True)
        possible = list(outcomes)[not vocabulary.end : -1 if vocabulary.closed else None]
        columns |= {f"p({symbol})": column for symbol, column in possible}
    return columns, cells


def symbol_table(scored: Scored, vocabulary: Vocabulary, seed: int | None = None) -> pd.DataFrame:
    return with_cells(*_symbol_columns(scored, vocabulary), seed)


class Tabulator:
    """Makes one model's table from its blocks, holding back what a later block may still add to."""

    def __init__(self, by: str, vocabulary: Vocabulary, seed: int | None = None) -> None:
        if by not in GROUPINGS:
            raise unknown_name("--by", by, GROUPINGS)
        self.by, self.vocabulary, self.seed = by, vocabulary, seed
        self._line: _Line | None = None  # the totals of a line whose last piece is still to come
        self._novel = 0  # in that line
        self._events: list[tuple[pd.DataFrame, np.ndarray]] = []  # rows of an event table, with their places in it
        self._sources: dict[str, int] = {}

    def add(self, scored: Scored) -> Iterator[pd.DataFrame]:
        first = scored.records[0]
        if self.by == "symbol" or (self.by == "row" and "onset" in first.features):
            yield symbol_table(scored, self.vocabulary, self.seed)
        elif self.by == "row" and first.rows and first.cells:
            self._hold_events(scored)
        elif scored.values.keys() & {"entropy", "distribution"}:
            raise InputError(f"--detail and --distribution describe single symbols, and here --by {self.by} sums them")
        else:
            yield self._sequences(scored)

    def finish(self) -> Iterator[pd.DataFrame]:
        if self._events:
            frames, places = zip(*self._events, strict=True)
            yield pd.concat(frames).iloc[np.argsort(np.concatenate(places), kind="stable")].reset_index(drop=True)

    def _hold_events(self, scored: Scored) -> None:
        """Cases interleave in a log, so its rows can be put back in order only at the end."""
        columns, cells = _symbol_columns(scored, self.vocabulary)
        files = np.array([self._sources.setdefault(source, len(self._sources)) for source in columns["source"]])
        is_row = np.array([bool(row) for row in cells])
        places = (files << 40) + columns["row"]
        goes_on = is_row & np.append(False, places[1:] == places[:-1]) & (columns["position"] > 1)
        if goes_on.any():
            starts = np.flatnonzero(~goes_on)
            columns, cells = _merged(columns, starts), [cells[start] for start in starts]
            is_row, places = is_row[starts], places[starts]
        self._events.append((with_cells(columns, cells, self.seed, theirs_first=True)[is_row], places[is_row]))

    def _sequences(self, scored: Scored) -> pd.DataFrame:
        lines, cells, novel = [], [], []
        counts = _line_totals(scored.values["novel"], scored.lengths)[0].astype(int).tolist()
        totals = (column.tolist() for column in _line_totals(scored.values["surprisal"], scored.lengths))
        figures = zip(scored.records, scored.lengths.tolist(), counts, *totals, strict=True)
        for record, count, unseen, total, highest, worst in figures:
            self._novel = unseen + (self._novel if self._line else 0)
            line = _Line(count, total, highest, *(_place(record, worst) if count else (record.row, "")))
            if earlier := self._line:
                peak = line if count and (not earlier.symbols or highest > earlier.highest) else earlier
                line = peak._replace(symbols=earlier.symbols + count, total=earlier.total + total)
            self._line = None if record.ends else line
            if record.ends:
                lines.append((record.source, record.name, *line[:2], line.total / max(1, line.symbols), *line[2:]))
                novel.append(self._novel)
                cells.append(record.cells[0] if record.cells and not record.rows else {})
        columns = pd.DataFrame(lines, columns=SEQUENCE_COLUMNS).to_dict("series")
        columns |= {"novel": pd.Series(novel, dtype=np.int64)} if self.by == "row" else {}
        return with_cells(columns, cells, self.seed, theirs_first=self.by == "row")


def _merged(columns: dict[str, Any], starts: np.ndarray) -> dict[str, Any]:
    """One row for the symbols of each cell. Figures that do not add up are those of its first symbol."""
    merged = {name: np.asarray(column)[starts] for name, column in columns.items()}
    spans = pairwise([*starts.tolist(), len(columns["symbol"])])
    return merged | {
        "symbol": [" ".join(columns["symbol"][start:stop]) for start, stop in spans],
        "surprisal": np.add.reduceat(columns["surprisal"], starts),
        "novel": np.maximum.reduceat(columns["novel"], starts),
    }


class _Line(NamedTuple):
    symbols: int
    total: float
    highest: float
    worst_row: int
    worst_symbol: str


def _line_totals(surprisal: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For consecutive stretches of these lengths: the sum, the maximum, and its first place. Zeros for an empty one."""
    total, highest, worst = np.zeros(len(lengths)), np.zeros(len(lengths)), np.zeros(len(lengths), np.int64)
    filled, starts = lengths > 0, (np.cumsum(lengths) - lengths)[lengths > 0]
    total[filled], highest[filled] = np.add.reduceat(surprisal, starts), np.maximum.reduceat(surprisal, starts)
    peaks = np.flatnonzero(~(surprisal < np.repeat(highest, lengths)))
    worst[filled] = peaks[np.searchsorted(peaks, starts)] - starts
    return total, highest, worst


def _place(record: Record, index: int) -> tuple[int, str]:
    row = record.rows[min(index, len(record.rows) - 1)] if record.rows else record.row
    return row, record.symbols[index] if index < len(record.symbols) else END_SYMBOL
