"""The picture of a reproduction: a panel for each table."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

if TYPE_CHECKING:
    from ritornel.experiments.results import Table


def draw(tables: Sequence["Table"]) -> Figure:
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


def _has_runs(table: "Table") -> bool:
    return any(len(cell.values) > 1 for cell in table.cells.values())


def _draw_bars(table: "Table", panel: Axes) -> None:
    """A bar for each mean, a line from the lowest run to the highest, and a diamond for the published figure."""
    rows, columns = table.rows, [column for column in table.columns if column != "chance"]
    thickness = 0.8 / len(columns)
    labels: dict[str, str] = {column: column for column in table.columns}  # each is handed out once
    published = []
    for (row, column), cell in table.cells.items():
        index = columns.index(column) if column in columns else 0
        place = rows.index(row) - 0.4 + (index + 0.5) * thickness
        if column == "chance":
            panel.vlines(
                cell.values,
                rows.index(row) - 0.45,
                rows.index(row) + 0.45,
                "0.2",
                linestyles=":",
                label=labels.pop(column, ""),
            )
        elif cell.mean is not None and np.isfinite(cell.mean):
            panel.barh(place, cell.mean, thickness, color=f"C{index}", alpha=0.65, label=labels.pop(column, ""))
            panel.plot([min(cell.values), max(cell.values)], [place, place], color="0.25", linewidth=0.8)
        if cell.published is not None:
            published.append((cell.published, place))
    if published:
        panel.plot(*np.transpose(published), "kD", markersize=3, label="published", clip_on=False)
    panel.set_yticks(range(len(rows)), rows, fontsize=9)
    panel.set_ylim(len(rows) - 0.5, -0.5)
    panel.set_xlabel(table.unit + " (bar: mean; line: range of runs)" * _has_runs(table))


def _draw_curves(table: "Table", panel: Axes) -> None:
    for index, row in enumerate(table.rows):
        cells = sorted(((float(x), cell) for (name, x), cell in table.cells.items() if name == row), key=lambda p: p[0])
        colour = f"C{index}"
        if measured := [(x, cell.mean, min(cell.values), max(cell.values)) for x, cell in cells if cell.values]:
            x, mean, low, high = np.transpose(np.array(measured))
            panel.plot(x, mean, ".-", color=colour, label=row)
            panel.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
        if published := [(x, cell.published) for x, cell in cells if cell.published is not None]:
            panel.plot(*np.transpose(published), "D:", color=colour, markersize=3, label=f"{row}, published")
    panel.set_xlabel(f"{table.curve_over}" + " (line: mean; band: range of runs)" * _has_runs(table))
    if "%" in table.unit:
        panel.set_ylim(-3, 103)
    panel.set_ylabel(textwrap.fill(table.unit, 35))
