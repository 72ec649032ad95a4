"""The part of the report that marks where sequences break the rule, and says why."""

from collections.abc import Iterable
from dataclasses import dataclass

from ritornel.core.law import counted
from ritornel.core.predictor import Predictor
from ritornel.data.reading import Reading, Record
from ritornel.data.vocabulary import END_SYMBOL
from ritornel.rules.check import Checker
from ritornel.terminal import printable

_MOST_SHOWN = 300  # different breaks
_BEFORE, _AFTER = 24, 6  # symbols around a break; and three times as many characters


@dataclass
class Break:
    record: Record  # the first sequence that has it
    reason: str
    before: list[str]
    symbol: str | None  # None in a line so long that it was read in pieces
    after: list[str]
    count: int = 0


class Breaks:
    """Sequences that look the same around a break, and have the same reason, are counted together."""

    def __init__(self, predictor: Predictor, reading: Reading) -> None:
        ends = predictor.vocabulary.end or bool(predictor.labels)
        self._checker = Checker(predictor.rule, reading, ends) if predictor.rule else None
        self._scale = 3 if reading.tokens == "chars" else 1
        self._is_in_pieces = False  # whether the line that is being read began in an earlier record
        self._found: dict[tuple[str | None, ...], Break] = {}
        self.count = 0
        self._checked = 0

    @property
    def verdict(self) -> str:
        sequences = counted(self._checked, "sequence")
        return f"{self.count:,} of {sequences} {'breaks' if self.count == 1 else 'break'} the rule."

    @property
    def shown(self) -> list[Break]:
        return sorted(self._found.values(), key=lambda own: -own.count)

    @property
    def left_out(self) -> int:
        return self.count - sum(own.count for own in self._found.values())

    def add(self, records: Iterable[Record]) -> None:
        if self._checker is None:
            return
        for record in records:
            for verdict in self._checker.verdicts([record]):
                self._checked += 1
                if verdict.broke_at is not None:
                    self._count(self._break(record, verdict.broke_at - 1, printable(verdict.reason)))
            self._is_in_pieces = not record.ends

    def _count(self, found: Break) -> None:
        self.count += 1
        key = found.reason, *found.before, found.symbol, *found.after
        if key in self._found or len(self._found) < _MOST_SHOWN:
            self._found.setdefault(key, found).count += 1

    def _break(self, record: Record, index: int, reason: str) -> Break:
        if self._is_in_pieces:
            return Break(record, reason, [], None, [])
        symbols = record.symbols
        start = max(0, index - self._scale * _BEFORE)
        stop = index + 1 + self._scale * _AFTER
        before = list(map(printable, symbols[start:index]))
        after = list(map(printable, symbols[index + 1 : stop]))
        if start:
            before.insert(0, "…")
        if stop < len(symbols):
            after.append("…")
        return Break(record, reason, before, printable(symbols[index]) if index < len(symbols) else END_SYMBOL, after)
