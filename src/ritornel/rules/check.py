"""Checking sequences against a rule: whether each is valid, and if not, where and why."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ritornel.core.law import Symbol, quoted
from ritornel.core.rule import Places, Rule
from ritornel.data.reading import Reading, Record
from ritornel.data.vocabulary import END


class Verdict(NamedTuple):
    record: Record  # the sequence, or its last piece
    broke_at: int | None  # the position, from 1, of the first symbol that the rule does not allow
    reason: str
    # Where that symbol stands; or the last, if the sequence ends too soon.
    source: str
    row: int | None
    column: int | None = None  # in a file that is one sequence; there, the end stands after the last symbol


@dataclass(slots=True)
class _Progress:
    """How far one sequence has come."""

    places: Places
    length: int = 0
    is_over: bool = False
    broke_at: int | None = None
    reason: str = ""
    source: str | None = None
    row: int | None = None
    column: int | None = None
    # In a file that is one sequence: the line breaks so far, and the characters since the last.
    breaks: int = 0
    in_line: int = 0

    def verdict(self, record: Record) -> Verdict:
        return Verdict(record, self.broke_at, self.reason, self.source or record.source, self.row, self.column)


class Checker:
    def __init__(self, rule: Rule, reading: Reading, ends: bool) -> None:
        """With `ends`, a sequence must be able to end where it does."""
        self._rule = rule
        self._reading = reading
        self._ends = ends
        self._start = rule.start()
        self._reads_columns = any(law.columns for law in rule.laws)
        self._line = _Progress(self._start)
        self._cases: dict[str | int, _Progress] = {}

    def verdicts(self, records: Iterable[Record]) -> Iterator[Verdict]:
        """One for each sequence, or for each line of a continuous stream."""
        for record in records:
            line = self._line if record.follows else _Progress(self._start)
            if line.is_over:
                line = _Progress(self._start if line.broke_at else line.places)
            self._line = line
            self._read(line, record)
            if record.ends:
                self._end(line, record)
                line.is_over = True
                yield line.verdict(record)

    def events(self, records: Iterable[Record]) -> Iterator[Verdict]:
        """For a log as it is written: at each event, the verdict on its case so far. Any case may go on."""
        for record in records:
            if record.name not in self._cases:
                self._cases[record.name] = _Progress(self._start)
            case = self._cases[record.name]
            for index, symbol in enumerate(record.symbols):
                row = record.rows[index] if record.rows else record.row
                event = Record([symbol], record.source, record.name, row, cells=record.cells[index : index + 1])
                event.features = {name: values[index : index + 1] for name, values in record.features.items()}
                self._read(case, event)
                yield case.verdict(event)

    def _read(self, progress: _Progress, record: Record) -> None:
        if progress.broke_at is None:
            symbols: Sequence[Symbol] = self._reading.fold(record.symbols)
            if self._reads_columns:
                symbols = self._rule.as_events(symbols, record.features, record.cells)
            places = self._rule.after_all(progress.places, symbols)
            if places is None:
                self._find_break(progress, record, symbols)
            else:
                progress.places = places
        progress.length += len(record.symbols)
        if self._reading.per_file:
            progress.breaks += record.symbols.count("\n")
            progress.in_line = _in_last_line(record.symbols, progress.in_line)

    def _find_break(self, progress: _Progress, record: Record, symbols: Sequence[Symbol]) -> None:
        for index, symbol in enumerate(symbols):
            after = self._rule.step(progress.places, symbol)
            if after is None:
                self._note_break(progress, record, index, symbol)
                break
            progress.places = after

    def _end(self, progress: _Progress, record: Record) -> None:
        if progress.broke_at is None:
            after = self._rule.step(progress.places, END)
            if after is not None:
                progress.places = after
            elif self._ends:
                self._note_break(progress, record, 0, END)

    def _note_break(self, progress: _Progress, record: Record, index: int, symbol: str | int) -> None:
        progress.broke_at = progress.length + index + 1
        if self._reading.per_file:
            self._note_break_in_file(progress, record, index, symbol)
            return
        progress.reason = self._rule.reason(progress.places, symbol, progress.broke_at)
        nearest = -1 if symbol == END else index
        progress.row = record.rows[nearest] if record.rows else record.row
        if record.rows and record.cells:  # a case may go on from one file to the next
            progress.source = record.cells[nearest].source

    def _note_break_in_file(self, progress: _Progress, record: Record, index: int, symbol: str | int) -> None:
        if symbol == END:
            progress.row = progress.breaks + 1
            progress.column = progress.in_line + 1
            came = "the file ends"
        else:
            before = record.symbols[:index]
            progress.row = progress.breaks + before.count("\n") + 1
            progress.column = _in_last_line(before, progress.in_line) + 1
            came = "it has a line break" if symbol == "\n" else f"it has {quoted(symbol)}"
        laws = zip(self._rule.laws, progress.places, strict=True)
        demand = next(law.demand(place, symbol) for law, place in laws if law.step(place, symbol) is None)
        progress.reason = f"{demand}, but {came} at line {progress.row}, column {progress.column}."


def _in_last_line(characters: list[str], earlier: int) -> int:
    """How many characters the last line has, if it had `earlier` ones before these."""
    return characters[::-1].index("\n") if "\n" in characters else earlier + len(characters)
