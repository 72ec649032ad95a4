"""Scored blocks become tables: a row for each symbol, each sequence, or each row of the user's own table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from ritornel import lazy_pandas as pd
from ritornel.core.predictor import Part
from ritornel.data.reading import Record, Row
from ritornel.data.vocabulary import END_SYMBOL, NEW_SYMBOL, Vocabulary
from ritornel.errors import InputError, unknown_name
from ritornel.scoring.engine import Scored, row_of

GROUPINGS = ("symbol", "sequence", "row")
SEQUENCE_COLUMNS = (
    *("source", "sequence", "symbols"),
    *("surprisal", "mean_surprisal", "max_surprisal", "worst_row", "worst_symbol"),
)
_SEQUENCE_FIGURES = {name: float if "surprisal" in name else np.int64 for name in SEQUENCE_COLUMNS[2:-1]}
_NOTE_COLUMNS = ("bar", "onset", "duration")
_FIGURES = ("surprisal", "novel", "time_surprisal", "entropy", "rank", "predicted")
_FACTORS = tuple(f"{name}_{figure}" for name in ("pitch", "duration", "ioi") for figure in ("surprisal", "entropy"))

# `attrs[EXACT]` of a table lists the columns that hold the user's own values in their final type: these are never
# rounded or converted. Until `joined` gives them a type, the user's other columns hold Python's objects.
EXACT = "ritornel_exact"

Cells = Sequence[Row | None]


class Typed(list[Any]):
    """A column with the pandas type that it is to have. Tables that are only written out then need no pandas."""

    def __init__(self, values: Iterable[Any], dtype: object) -> None:
        super().__init__(values)
        self.dtype = dtype


def from_rows(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> dict[str, Any]:
    """Plain columns. Those of floats are arrays, which marks them as our own figures."""
    columns: dict[str, Any] = {}
    for place, name in enumerate(names):
        values = [row[place] for row in rows]
        columns[name] = np.array(values) if all(isinstance(value, float) for value in values) else values
    return columns


def with_cells(ours: Mapping[Any, Any], cells: Cells, seed: int | None, theirs_first: bool = False) -> Part:
    """Our columns with the user's own, which come back untouched. It is a data frame only if some of those are."""
    ours = ours if seed is None else {"seed": np.full(len(cells), seed), **ours}
    typed = _typed_rows(cells)
    theirs: dict[Any, Any]
    if typed is None:
        names = dict.fromkeys(chain.from_iterable(filter(None, cells)))
        theirs = {name: Typed([row and row.get(name) for row in cells], object) for name in names}
    else:
        theirs = dict(typed.items())
    renamed: dict[Any, Any] = {}
    for name, column in ours.items():
        while name in theirs or name in renamed:
            name = f"ritornel_{name}"
        renamed[name] = column
    columns = theirs | renamed if theirs_first else renamed | theirs
    if typed is None and all(isinstance(column, list | np.ndarray) for column in columns.values()):
        return columns
    table = as_frame(columns)
    table.attrs[EXACT] = [] if typed is None else list(map(str, theirs))
    return table


def _runs(cells: Cells) -> list[tuple[pd.DataFrame, list[int], list[int]]]:
    """If all the rows are of data frames: each frame, its rows, and their places in `cells`."""
    runs: dict[int, tuple[pd.DataFrame, list[int], list[int]]] = {}
    for place, row in enumerate(cells):
        if row is not None:
            if row.frame is None:
                return []
            _, rows, places = runs.setdefault(id(row.frame), (row.frame, [], []))
            rows.append(row.line - 1)
            places.append(place)
    return list(runs.values())


def _typed_rows(cells: Cells) -> pd.DataFrame | None:
    if not (runs := _runs(cells)):
        return None
    table = _stacked([frame.iloc[rows].set_axis(places) for frame, rows, places in runs])
    table.attrs = {}
    return (table if all(cells) else _with_room_for_gaps(table, table.columns)).reindex(range(len(cells)))


def indexed(table: Part, cells: Cells) -> Any:
    """A table with a row for each of the user's, under the index that those had, unless it merely counted them."""
    if isinstance(table, dict):
        return table
    runs = _runs(cells) if all(cells) else []
    if all(frame.index.names == [None] and frame.index.equals(pd.RangeIndex(len(frame))) for frame, *_ in runs):
        return table
    first, *others = (frame.index[rows] for frame, rows, _ in runs)
    index = first.append(others)[np.argsort(np.concatenate([places for *_, places in runs]))]
    return table.set_axis(pd.Index(index.to_numpy(), name=index.name) if isinstance(index, pd.RangeIndex) else index)


def _with_room_for_gaps(table: pd.DataFrame, names: Iterable[Any]) -> pd.DataFrame:
    """A gap would turn NumPy's whole numbers into floats, and its booleans into objects."""
    kinds = {name: table.dtypes[name] for name in names}
    whole = {name: kind for name, kind in kinds.items() if isinstance(kind, np.dtype) and kind.kind in "biu"}
    return table.astype({name: pd.array(np.zeros(0, kind)).dtype for name, kind in whole.items()})


def _stacked(frames: Sequence[pd.DataFrame], ignore_index: bool = False) -> pd.DataFrame:
    common = set.intersection(*(set(frame.columns) for frame in frames))
    roomy = [_with_room_for_gaps(frame, set(frame.columns) - common) for frame in frames]
    return pd.concat(roomy, ignore_index=ignore_index)


def as_frame(part: Part) -> pd.DataFrame:
    if not isinstance(part, dict):
        return part
    columns = dict(part)
    for name, column in part.items():
        if isinstance(column, Typed):
            columns[name] = pd.Series(column, dtype=column.dtype)  # type: ignore[call-overload]
    return pd.DataFrame(columns, copy=False)


def with_columns(part: Part, names: list[Any]) -> Part:
    """With just these, in this order. One that it lacks is empty."""
    if list(part) == names:
        return part
    return as_frame(part).reindex(columns=names)


def aligned(parts: Iterable[Part]) -> Iterator[Part]:
    """With the columns of the first."""
    names: list[Any] = []
    for part in parts:
        names = names or list(part)
        yield with_columns(part, names)


def joined(frames: Iterable[Part]) -> pd.DataFrame:
    """The whole table, in which each column has a type that keeps all its values."""
    parts = list(map(as_frame, frames))
    exact = {name for part in parts for name in part.attrs.get(EXACT, ())}
    table = _stacked(parts, ignore_index=all(isinstance(part.index, pd.RangeIndex) for part in parts))
    table.attrs = {}
    for name in [name for name, kind in table.dtypes.items() if kind == np.dtype(object) and str(name) not in exact]:
        table[name] = _inferred(table[name])
        exact.add(str(name))
    table.attrs[EXACT] = sorted(exact)
    return table


def _inferred(column: pd.Series) -> pd.Series:
    typed = column.infer_objects()
    if typed.dtype.kind != "f":
        return typed
    if pd.api.types.infer_dtype(column) in ("integer", "integer-na") and column.dropna().abs().max() < 2**63:
        return column.astype("Int64")
    return column if any(isinstance(value, int) and abs(value) > 2**53 for value in column) else typed


def _repeated(values: Sequence[Any], counts: np.ndarray) -> list[Any]:
    return np.fromiter(values, object, len(values)).repeat(counts).tolist()


def _places(records: Sequence[Record], lengths: np.ndarray) -> tuple[list[str], np.ndarray, list[Row | None]]:
    """The source, the row and the table's row of each symbol, and of each end that is scored."""
    if not any(record.rows for record in records):
        return (
            _repeated([record.source for record in records], lengths),
            np.repeat([record.row for record in records], lengths),
            _repeated([record.cells[0] if record.cells else None for record in records], lengths),
        )
    sources: list[str] = []
    rows: list[int] = []
    cells: list[Row | None] = []
    for record, length in zip(records, lengths.tolist(), strict=True):
        end = length - len(record.symbols)
        if record.rows and record.cells:
            own = record.cells[:]
            sources += [row.source for row in own] + [own[-1].source] * end
            cells += [*own, *[None] * end]
        else:
            sources += [record.source] * length
            cells += [record.cells[0] if record.cells else None] * length
        rows += record.rows + record.rows[-1:] * end if record.rows else [record.row] * length
    return sources, np.array(rows, np.int64), cells


def _symbol_columns(scored: Scored, vocabulary: Vocabulary) -> tuple[dict[str, Any], list[Row | None]]:
    records, lengths = scored.records, scored.lengths
    symbols: list[str] = []
    for record, length in zip(records, lengths.tolist(), strict=True):
        symbols += record.symbols
        if length > len(record.symbols):
            symbols.append(END_SYMBOL)
    sources, rows, cells = _places(records, lengths)
    sequences = [record.name for record in records]
    are_numbers = set(map(type, sequences)) == {int}
    columns: dict[str, Any] = {
        "source": sources,
        "row": rows,
        "sequence": np.repeat(sequences, lengths) if are_numbers else _repeated(sequences, lengths),
        "position": np.arange(len(symbols)) + (scored.offsets - np.cumsum(lengths) + lengths).repeat(lengths) + 1,
        "symbol": symbols,
    }
    columns |= {name: scored.values[name] for name in _FIGURES + _FACTORS if name in scored.values}
    if "entropy" in scored.values:
        columns |= {name: scored.values[name] for name in ("usual_seconds", "breaks") if name in scored.values}
    featured = set(chain.from_iterable(record.features for record in records))
    for name in _NOTE_COLUMNS:
        if name in featured:
            known = [np.asarray(record.features.get(name, ()), float) for record in records]
            padded = [np.append(part, [np.nan] * (size - len(part))) for part, size in zip(known, lengths, strict=True)]
            columns[name] = pd.array(np.concatenate(padded), "Int64") if name == "bar" else np.concatenate(padded)
    if "distribution" in scored.values:
        end, new = (f"{'ritornel_' * (name in vocabulary.ids)}p({name})" for name in (END_SYMBOL, NEW_SYMBOL))
        names = [end, *(f"p({symbol})" for symbol in vocabulary.symbols[1:]), new]
        outcomes = zip(names, scored.values["distribution"].T, strict=True)
        columns |= list(outcomes)[not vocabulary.end : -1 if vocabulary.closed else None]
    return columns, cells


class Tabulator:
    """Makes one model's table from its blocks, holding back what a later block may still add to."""

    def __init__(self, by: str, vocabulary: Vocabulary, seed: int | None = None) -> None:
        if by not in GROUPINGS:
            raise unknown_name("--by", by, GROUPINGS)
        self.by, self.vocabulary, self.seed = by, vocabulary, seed
        self._line: _Line | None = None  # the totals of a line whose last piece is still to come
        self._novel, self._broke_at = 0, 0  # in that line
        self._sums = np.zeros((2, 3))  # and what its means are made of
        self._events: list[dict[str, Any]] = []  # our columns for the rows of an event table
        self._rows: list[Row] = []  # and those rows

    def add(self, scored: Scored) -> Iterator[Part]:
        first = scored.records[0]
        if self.by == "symbol" or (self.by == "row" and "onset" in first.features):
            columns, cells = _symbol_columns(scored, self.vocabulary)
            plain = self.seed is None and not any(cells) and "bar" not in columns
            yield columns if plain else with_cells(columns, cells, self.seed)
        elif self.by == "row" and any(map(_is_case, scored.records)):
            self._hold_events(scored)
        elif "distribution" in scored.values:
            raise InputError(f"--distribution describes single symbols, and here --by {self.by} sums them")
        else:
            yield self._sequences(scored)

    def finish(self, theirs_first: bool = True) -> Iterator[Part]:
        if self._events:
            order = np.argsort([row.place for row in self._rows])
            rows = _picked(self._rows, order)
            if len(self._events) == 1:
                ours = {name: _picked(column, order) for name, column in self._events[0].items()}
            else:
                stacked = _stacked([as_frame(part) for part in self._events])
                ours = dict(stacked.iloc[order].reset_index(drop=True).items())  # type: ignore[arg-type]
            yield indexed(with_cells(ours, rows, self.seed, theirs_first), rows)

    def _hold_events(self, scored: Scored) -> None:
        """Cases interleave in a log, so its rows can be put back in order only at the end."""
        if not all(map(_is_case, scored.records)):
            raise InputError("--by row cannot put events and whole sequences in one table; score them separately")
        columns, cells = _symbol_columns(scored, self.vocabulary)
        pairs = enumerate(pairwise([None, *cells]))
        starts = [at for at, (last, row) in pairs if not (last and row and last.place == row.place)]
        if len(starts) < len(cells):
            columns, cells = _merged(columns, np.array(starts)), [cells[start] for start in starts]
        if any(cells):
            events = np.flatnonzero([row is not None for row in cells])
            self._events.append({name: _picked(column, events) for name, column in columns.items()})
            self._rows += filter(None, cells)
        if silent := [(record.name, row) for record in scored.records for row in record.silent]:
            self._events.append(
                {
                    "source": [row.source for _, row in silent],
                    "row": np.array([row.line for _, row in silent]),
                    "sequence": [name for name, _ in silent],
                    "symbol": [""] * len(silent),
                    "surprisal": np.zeros(len(silent)),
                    "novel": np.zeros(len(silent), np.int64),
                }
            )
            self._rows += [row for _, row in silent]

    def _sequences(self, scored: Scored) -> Part:
        lines, cells, novel = [], [], []
        counts = _line_totals(scored.values["novel"], scored.lengths)[0].astype(int).tolist()
        totals = (column.tolist() for column in _line_totals(scored.values["surprisal"], scored.lengths))
        figures = zip(scored.records, scored.lengths.tolist(), counts, *totals, strict=True)
        for record, count, unseen, total, highest, worst in figures:
            self._novel = unseen + (self._novel if self._line else 0)
            symbol = record.symbols[worst] if worst < len(record.symbols) else END_SYMBOL
            line = _Line(count, total, highest, *((row_of(record, worst), symbol) if count else (record.row, "")))
            if earlier := self._line:
                peak = line if count and (not earlier.symbols or highest > earlier.highest) else earlier
                line = peak._replace(symbols=earlier.symbols + count, total=earlier.total + total)
            self._line = None if record.ends else line
            if record.ends:
                source = record.cells[min(worst, len(record.cells) - 1)].source if record.cells else record.source
                lines.append((source, record.name, *line[:2], line.total / max(1, line.symbols), *line[2:]))
                novel.append(self._novel)
                cells.append(own_row(record))
        columns: dict[str, Any] = {name: [line[at] for line in lines] for at, name in enumerate(SEQUENCE_COLUMNS)}
        columns |= {name: np.array(columns[name], kind) for name, kind in _SEQUENCE_FIGURES.items()}
        columns |= {"novel": np.array(novel, np.int64)} if self.by == "row" else {}
        columns |= self._means(scored) if "entropy" in scored.values else {}
        if "time_surprisal" in scored.values:
            peaks = _line_totals(np.nan_to_num(scored.values["time_surprisal"]), scored.lengths)[1]
            columns["max_time_surprisal"] = peaks[[record.ends for record in scored.records]]
        if "breaks" in scored.values:
            columns["broke_at"] = Typed(self._first_breaks(scored), "Int64")
        return indexed(with_cells(columns, cells, self.seed, theirs_first=self.by == "row"), cells)

    def _means(self, scored: Scored) -> dict[Any, pd.Series]:
        """The mean entropy; and of notes, the means in which each weighs as its duration."""
        means = []
        for record, *figures in zip(scored.records, *map(scored.by_record, ("entropy", "surprisal")), strict=True):
            weights = np.resize(record.features.get("duration", 0), len(figures[0]))
            self._sums += np.array([[figures[0].sum(), *(figures @ weights)], [len(weights), *[weights.sum()] * 2]])
            if record.ends:
                means.append(np.divide(*np.where(self._sums[1] > 0, self._sums, np.nan)))
                self._sums = np.zeros((2, 3))
        table = pd.DataFrame(means, columns=["mean_entropy", "weighted_entropy", "weighted_surprisal"], dtype=float)
        return dict(table.iloc[:, : 3 if "duration" in scored.records[0].features else 1].items())

    def _first_breaks(self, scored: Scored) -> Iterator[int | None]:
        _, broken, first = _line_totals(scored.values["breaks"], scored.lengths)
        for record, position in zip(scored.records, (broken * (scored.offsets + first + 1)).tolist(), strict=True):
            self._broke_at = self._broke_at or int(position)
            if record.ends:
                yield self._broke_at or None
                self._broke_at = 0


def _picked(column: Any, places: np.ndarray) -> Any:
    return list(map(column.__getitem__, places.tolist())) if isinstance(column, list) else column[places]


def _is_case(record: Record) -> bool:
    return record.rows is not None and bool(record.cells or record.silent)


def own_row(record: Record) -> Row | None:
    """The table's row that holds the whole of a sequence."""
    return record.cells[0] if record.cells and not record.rows else None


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
