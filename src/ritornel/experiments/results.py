"""Measured figures beside published ones, written as Markdown, JSON and a picture."""

import json
import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ritornel.experiments.figure import draw
from ritornel.files import replacing

FORMAT_VERSION = 1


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


def to_markdown(tables: Sequence[Table]) -> str:
    return "\n".join(map(_markdown_section, tables))


def _markdown_section(table: Table) -> str:
    legend = table.unit
    counts = sorted({len(cell.values) for cell in table.cells.values() if cell.values})
    if counts and counts[-1] > 1:
        runs = counts[0] if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
        legend += f"; mean ± standard deviation of {runs} runs"
    if any(cell.published is not None for cell in table.cells.values()):
        legend += "; the published figure is in brackets"
    grid = [[table.curve_over or "", *table.columns]]
    grid += [[row, *(_cell_text(table, row, column) for column in table.columns)] for row in table.rows]
    if table.curve_over:  # many lengths and few models read better downwards
        grid = [list(line) for line in zip(*grid, strict=True)]
    grid = [[text.replace("|", r"\|") for text in line] for line in grid]
    widths = [max(3, *map(len, column)) for column in zip(*grid, strict=True)]
    grid.insert(1, ["-" * width for width in widths])
    lines = ["| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in grid]
    return "\n\n".join([f"## {table.title}", f"{legend}.", "\n".join(lines), *table.notes]) + "\n"


def _cell_text(table: Table, row: str, column: str) -> str:
    cell = table.cells.get((row, column))
    if cell is None:
        return ""
    text = "not measured" if cell.mean is None else f"{cell.mean:.{table.decimals}f}"
    if cell.deviation is not None:
        text += f" ± {cell.deviation:.{table.decimals}f}"
    return text if cell.published is None else f"{text} [{cell.published:g}]"


def _to_json(table: Table) -> dict[str, Any]:
    def finite(value: float | None) -> float | None:  # JSON has no NaN
        return value if value is not None and math.isfinite(value) else None

    cells = [
        {
            "row": row,
            "column": column,
            "mean": finite(cell.mean),
            "deviation": cell.deviation,
            "values": [finite(value) for value in cell.values],
            "published": cell.published,
        }
        for (row, column), cell in table.cells.items()
    ]
    return {"title": table.title, "unit": table.unit, "notes": table.notes, "cells": cells}


def write_tables(name: str, tables: Sequence[Table], folder: Path) -> list[Path]:
    """Write NAME.md, NAME.json and NAME.png into `folder`."""
    markdown, document, picture = (folder / f"{name}{suffix}" for suffix in (".md", ".json", ".png"))
    with replacing(markdown) as draft:
        draft.write_text(f"# {name}\n\n{to_markdown(tables)}\n![The same figures]({picture.name})\n", encoding="utf-8")
    with replacing(document) as draft:
        content = {"format_version": FORMAT_VERSION, "name": name, "tables": list(map(_to_json, tables))}
        draft.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
    with replacing(picture) as draft:
        draw(tables).savefig(draft, dpi=110)
    return [markdown, document, picture]
