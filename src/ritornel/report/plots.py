"""The pictures of the report, each as an SVG file in Base64."""

import base64
import io
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ritornel.core.trace import MemoryTrace
from ritornel.report.memory_plots import draw_replay
from ritornel.terminal import printable

HEAT = LinearSegmentedColormap.from_list("surprisal", ["#ffffff", "#fde9b8", "#f9b064", "#ee6a50"])
# The browser draws the text, with its own fonts; and a user's dollar signs are not mathematics.
_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "ritornel", "text.parse_math": False, "font.size": 9}
_STYLE |= {"axes.spines.top": False, "axes.spines.right": False}


def colour(bits: float, ceiling: float) -> str:
    return to_hex(HEAT(min(1.0, bits / ceiling)))


def label(symbol: str) -> str:
    shown = printable(symbol).replace(" ", "␣")
    return shown if len(shown) <= 14 else shown[:13] + "…"


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(text, format="svg", metadata={"Date": None})
    return base64.b64encode(text.getvalue().encode(errors="replace")).decode()


@matplotlib.rc_context(_STYLE)
def learning_curve(curve: Sequence[dict[str, float]]) -> str:
    figure, table = Figure((7, 2.6), layout="constrained"), pd.DataFrame(curve)
    panel = figure.subplots()
    panel.plot(table["epoch"], table["valid_bits"], ".-", color="#31588a")
    panel.set(xlabel="epoch", ylabel="held-out bits per symbol")
    return _svg(figure)


@matplotlib.rc_context(_STYLE)
def piano_roll(notes: pd.DataFrame, ceiling: float) -> str:
    """`notes` has pitch, onset, duration and surprisal."""
    figure, scale = Figure((9.5, 2.6), layout="constrained"), Normalize(0, ceiling)
    panel = figure.subplots()
    colours = HEAT(scale(notes["surprisal"].to_numpy()))
    panel.barh(notes["pitch"], notes["duration"], 1, notes["onset"], color=colours, edgecolor="0.3", linewidth=0.5)
    panel.set(xlabel="onset (quarter notes, or notes if there are no times)", ylabel="MIDI pitch")
    panel.yaxis.set_major_locator(MaxNLocator(integer=True))
    figure.colorbar(matplotlib.cm.ScalarMappable(scale, HEAT), ax=panel, label="bits", pad=0.01)
    return _svg(figure)


@matplotlib.rc_context(_STYLE)
def pointers(symbols: Sequence[str], votes: np.ndarray) -> str:
    """`votes` are those of a `Trace`."""
    lags = np.arange(len(symbols))[:, None] - 1 - np.arange(len(symbols))
    shares = np.take_along_axis(votes[:-1], lags.clip(0, votes.shape[1] - 1), 1) * (lags < votes.shape[1])
    side = 2.2 + 0.15 * len(symbols)
    figure = Figure((side + 1, side), layout="constrained")
    panel = figure.subplots()
    mesh = panel.pcolormesh(np.ma.masked_where(np.triu(np.ones_like(shares)), shares), cmap="Blues", vmin=0)
    places, labels = np.arange(len(symbols)) + 0.5, [label(symbol) for symbol in symbols]
    panel.set_xticks(places, labels, rotation=90 * (max(map(len, labels)) > 1))
    panel.set_yticks(places, labels)
    panel.set(xlabel="earlier symbol pointed at", ylabel="symbol to be predicted", aspect="equal")
    panel.invert_yaxis()
    figure.colorbar(mesh, label="probability", shrink=0.6)
    return _svg(figure)


@matplotlib.rc_context(_STYLE)
def memory_trace(inputs: list[str], memory: MemoryTrace) -> str:
    shown, spellings = memory.busiest[:3], {index: label(symbol) for index, symbol in memory.spellings.items()}
    figure = Figure((9.5, 2.6 + 1.7 * len(shown)), layout="constrained")
    part = figure.add_subfigure(figure.add_gridspec()[0])
    draw_replay(part, list(map(label, inputs)), replace(memory, spellings=spellings), shown)
    return _svg(figure)
