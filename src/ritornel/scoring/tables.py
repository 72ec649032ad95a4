"""Scored blocks become tables: a row for each symbol, each sequence, or each row of the user's own table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ritornel.data.reading import Record
from ritornel.data.vocabulary import END_SYMBOL, NEW_SYMBOL, Vocabulary
from ritornel.errors import InputError, unknown_name
from ritornel.scoring.engine import Scored

GROUPINGS = ("symbol", "sequence", "row")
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
        self._line: dict[str, Any] | None = None  # the totals of a line whose last piece is still to come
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
        self._events.append((with_cells(columns, cells, self.seed, theirs_first=True)[is_row], places[is_row]))

    def _sequences(self, scored: Scored) -> pd.DataFrame:
        lines, cells = [], []
        for record, surprisal in zip(
            scored.records, np.split(scored.values["surprisal"], np.cumsum(scored.lengths)), strict=False
        ):
            line = self._line or {"symbols": 0, "surprisal": 0.0, "max_surprisal": 0.0, "worst": (record.row, "")}
            if len(surprisal) and (not line["symbols"] or surprisal.max() > line["max_surprisal"]):
                worst = int(surprisal.argmax())
                line["max_surprisal"], line["worst"] = surprisal[worst], _place(record, worst)
            line["symbols"] += len(surprisal)
            line["surprisal"] += surprisal.sum()
            self._line = None if record.ends else line
            if record.ends:
                mean = line["surprisal"] / max(1, line["symbols"])
                figures = line["symbols"], line["surprisal"], mean, line["max_surprisal"], *line["worst"]
                lines.append((record.source, record.name, *figures))
                cells.append(record.cells[0] if record.cells and not record.rows else {})
        names = (
            "source",
            "sequence",
            "symbols",
            "surprisal",
            "mean_surprisal",
            "max_surprisal",
            "worst_row",
            "worst_symbol",
        )
        columns = pd.DataFrame(lines, columns=names).to_dict("series")
        return with_cells(columns, cells, self.seed, theirs_first=self.by == "row")


def _place(record: Record, index: int) -> tuple[int, str]:
    row = record.rows[min(index, len(record.rows) - 1)] if record.rows else record.row
    return row, record.symbols[index] if index < len(record.symbols) else END_SYMBOL
