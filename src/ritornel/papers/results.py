"""Tables written as Markdown, JSON and a picture."""

import json
import math
import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ritornel.files import replacing
from ritornel.papers.table import Table

FORMAT_VERSION = 1


def to_markdown(tables: Sequence[Table]) -> str:
    return "\n".join(map(_markdown_section, tables))


def _markdown_section(table: Table) -> str:
    legend = table.unit
    counts = sorted({len(cell.values) for cell in table.cells.values() if cell.values})
    if table.repeated:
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


def _to_json(table: Table) -> dict[str, object]:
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
        _draw(tables).savefig(draft, dpi=110)
    return [markdown, document, picture]


def _draw(tables: Sequence[Table]) -> Figure:
    tables = [table for table in tables if any(cell.values for cell in table.cells.values())] or tables
    heights = [3.2 if table.curve_over else max(2.0, 1.1 + 0.09 * len(table.cells)) for table in tables]
    figure = Figure(figsize=(10, sum(heights)), layout="constrained")
    panels = figure.subplots(len(tables), squeeze=False, height_ratios=heights)[:, 0]
    for table, panel in zip(tables, panels, strict=True):
        (_draw_curves if table.curve_over else _draw_bars)(table, panel)
        panel.set_title(textwrap.fill(table.title, 80), loc="left", fontsize=11)
        panel.spines[["top", "right"]].set_visible(False)
        if panel.get_legend_handles_labels()[0]:
            panel.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=8)
    return figure


def _draw_bars(table: Table, panel: Axes) -> None:
    """A bar for each mean, a line from the lowest run to the highest, and a diamond for the published figure."""
    rows, columns = table.rows, [column for column in table.columns if column != "chance"]
    thickness = 0.8 / len(columns)
    labels: dict[str, str] = {column: column for column in table.columns}  # each is handed out once
    published = []
    for (row, column), cell in table.cells.items():
        middle, index = rows.index(row), columns.index(column) if column in columns else 0
        place = middle - 0.4 + (index + 0.5) * thickness
        if column == "chance":
            panel.vlines(cell.values, middle - 0.45, middle + 0.45, "0.2", linestyles=":", label=labels.pop(column, ""))
        elif cell.mean is not None and np.isfinite(cell.mean):
            panel.barh(place, cell.mean, thickness, color=f"C{index}", alpha=0.65, label=labels.pop(column, ""))
            panel.plot([min(cell.values), max(cell.values)], [place, place], color="0.25", linewidth=0.8)
        if cell.published is not None:
            published.append((cell.published, place))
    if published:
        panel.plot(*np.transpose(published), "kD", markersize=3, label="published", clip_on=False)
    panel.set_yticks(range(len(rows)), rows, fontsize=9)
    panel.set_ylim(len(rows) - 0.5, -0.5)
    panel.set_xlabel(table.unit + " (bar: mean; line: range of runs)" * table.repeated)


def _draw_curves(table: Table, panel: Axes) -> None:
    for index, row in enumerate(table.rows):
        cells = sorted(((float(x), cell) for (name, x), cell in table.cells.items() if name == row), key=lambda p: p[0])
        colour = f"C{index}"
        if measured := [(x, cell.mean, min(cell.values), max(cell.values)) for x, cell in cells if cell.values]:
            x, mean, low, high = np.transpose(np.array(measured))
            panel.plot(x, mean, ".-", color=colour, label=row)
            panel.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
        if published := [(x, cell.published) for x, cell in cells if cell.published is not None]:
            panel.plot(*np.transpose(published), "D:", color=colour, markersize=3, label=f"{row}, published")
    panel.set_xlabel(f"{table.curve_over}" + " (line: mean; band: range of runs)" * table.repeated)
    if "%" in table.unit:
        panel.set_ylim(-3, 103)
    panel.set_ylabel(textwrap.fill(table.unit, 35))
