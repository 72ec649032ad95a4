"""The picture of `task learn`: accuracy by length, and what the memories did over one example."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, ScalarFormatter

from ritornel.core.trace import MemoryTrace, Trace
from ritornel.files import replacing

_MOST_DRAWN = 3  # memories whose contents are drawn


def plot_learning(title: str, table: pd.DataFrame, seen_up_to: int, trace: Trace | None, path: Path) -> None:
    replay = trace.memory if trace else None
    shown = replay.busiest[:_MOST_DRAWN] if replay else []
    lower = 2.6 + 1.7 * len(shown) if replay else 0
    figure = Figure(figsize=(11, 3.6 + lower), layout="constrained")
    figure.suptitle(title)
    parts: Any = figure.subfigures(2, height_ratios=[3.6, lower]) if replay else [figure]
    for panel, unit in zip(parts[0].subplots(1, 2), ("symbol", "sequence"), strict=True):
        _draw_accuracy(panel, table, unit, seen_up_to)
    panel.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=8)
    if trace and replay:
        draw_replay(parts[1], trace.inputs, replay, shown)
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)


def _draw_accuracy(panel: Axes, table: pd.DataFrame, unit: str, seen_up_to: int) -> None:
    for index, (seed, rows) in enumerate(table.groupby("seed")):
        label = f"seed {seed}" if index < 10 else None
        panel.plot(rows["length"], 100 * rows[f"{unit}_accuracy"], ".-", markersize=3, linewidth=1, label=label)
    panel.plot(rows["length"], 100 * rows[f"{unit}_chance"], "k:", linewidth=1, label="chance")
    if (shortest := table["length"].min()) < seen_up_to:
        panel.axvspan(shortest, seen_up_to, color="0.92", zorder=0, label="training and\nvalidation")
    panel.set(xscale="log", ylim=(-3, 103), xlabel="length n", ylabel=f"{unit}s right (%)")
    panel.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    panel.xaxis.set_major_formatter(ScalarFormatter())
    panel.xaxis.set_minor_formatter(NullFormatter())
    panel.spines[["top", "right"]].set_visible(False)


def draw_replay(figure: SubFigure, inputs: list[str], replay: MemoryTrace, shown: list[int]) -> None:
    panels = figure.subplots(1 + len(shown), squeeze=False, height_ratios=[1.4] + [1] * len(shown))[:, 0]
    colours = [f"C{index}" if name != "no-op" else "0.9" for index, name in enumerate(replay.action_names)]
    limits = {"vmin": -0.5, "vmax": len(colours) - 0.5}
    panels[0].pcolormesh(replay.actions.T, cmap=ListedColormap(colours), edgecolors="white", linewidth=0.5, **limits)
    panels[0].set_yticks(np.arange(len(replay.actions.T)) + 0.5, map(str, range(1, len(replay.actions.T) + 1)))
    panels[0].set_ylabel(replay.name)
    panels[0].invert_yaxis()
    panels[0].set_title("The action of each memory on each input", loc="left", fontsize=10)
    patches = [Patch(color=colour, label=name) for colour, name in zip(colours, replay.action_names, strict=True)]
    panels[0].legend(handles=patches, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=8)
    for panel, memory in zip(panels[1:], shown, strict=True):
        _draw_contents(panel, replay, memory)
    for panel in panels:
        rotation = 90 * (max(map(len, inputs)) > 4)
        panel.set_xticks(np.arange(len(inputs)) + 0.5, inputs, rotation=rotation)
        panel.tick_params(labelsize=8, length=0)


def _draw_contents(panel: Axes, replay: MemoryTrace, memory: int) -> None:
    cells = replay.contents[:, memory].T
    used = np.flatnonzero((cells >= 0).any(axis=1) | (np.arange(len(cells)) == 0))
    used = np.array(sorted(used, key=lambda row: replay.places[row][::-1]))
    cells = np.ma.masked_less(cells[used], 0)
    if replay.spellings:
        panel.pcolormesh(cells % 12, cmap="Set3", vmin=-0.5, vmax=11.5, edgecolors="white", linewidth=0.5)
        for row, step in zip(*np.nonzero(~np.ma.getmaskarray(cells)), strict=True):
            spelling = replay.spellings[int(cells[row, step])]
            panel.text(step + 0.5, row + 0.5, spelling, ha="center", va="center", fontsize=5)
    else:
        mesh = panel.pcolormesh(cells, cmap="viridis", vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
        panel.figure.colorbar(mesh, cax=panel.inset_axes((1.01, 0, 0.015, 1)), label="value")
    flat = all(y == 0 for _, y in replay.places)
    ticks = [int(tick) for tick in MaxNLocator(6, integer=True).tick_values(0, len(used)) if 0 <= tick < len(used)]
    labels = [replay.places[row][0] if flat else replay.places[row] for row in used[ticks]]
    panel.set_yticks(np.array(ticks) + 0.5, map(str, labels))
    panel.set_ylabel(f"{replay.name} {memory + 1}:\nplace from head", fontsize=8)
    panel.invert_yaxis()
