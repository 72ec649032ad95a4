"""What an experiment gives: measured figures beside published ones."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Cell:
    values: tuple[float, ...] = ()
    """One for each seed or fold; none means "not measured"."""
    published: float | None = None

    @property
    def mean(self) -> float | None:
        return sum(self.values) / len(self.values) if self.values else None

    @property
    def deviation(self) -> float | None:
        """The sample standard deviation."""
        if len(self.values) < 2 or not all(map(math.isfinite, self.values)):
            return None
        return statistics.stdev(self.values)


@dataclass
class Table:
    """Rows and columns stand in the order in which they were first added."""

    title: str
    unit: str
    decimals: int = 1
    notes: list[str] = field(default_factory=list)
    curve_over: str | None = None
    """Set to the columns' meaning, such as "length", where they are numbers and each row is drawn as a line."""
    cells: dict[tuple[str, str], Cell] = field(default_factory=dict)

    def add(self, row: str, column: object, values: Iterable[float] = (), published: float | None = None) -> None:
        self.cells[row, str(column)] = Cell(tuple(map(float, values)), published)

    @property
    def rows(self) -> list[str]:
        return list(dict.fromkeys(row for row, _ in self.cells))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for _, column in self.cells))

    @property
    def repeated(self) -> bool:
        return any(len(cell.values) > 1 for cell in self.cells.values())
