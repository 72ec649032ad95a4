"""Tables of notes under IDyOM's column names and in its units, for scripts that were written to read its output."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from ritornel.errors import InputError

_TICKS = 24  # in a quarter note
_VIEWPOINTS = {"pitch": "cpitch", "duration": "dur", "ioi": "bioi"}


def idyom_tables(frames: Iterable[pd.DataFrame], predict: str) -> Iterator[pd.DataFrame]:
    """Convert tables that have a row per symbol, scored in detail. `predict` says what the symbols are."""
    names = [_VIEWPOINTS[attribute] for attribute in predict.split("+")]
    target = "_".join(names)
    melodies: dict[object, int] = {}  # how many each seed's table has had
    for frame in frames:
        if not len(frame):
            continue
        if "position" not in frame:
            raise InputError("--idyom has a row per note, and does not go with --by")
        ours = {name: frame.get(f"ritornel_{name}", frame.get(name)) for name in map(str, frame.columns)}
        table: dict[str, Any] = {name: ours[name] for name in ("seed", "fold") if name in ours}
        seed = frame["seed"].iloc[0] if "seed" in frame else None
        numbers = melodies.get(seed, 0) + np.cumsum(ours["position"] == 1)
        melodies[seed] = int(np.asarray(numbers)[-1])
        table |= {"dataset.id": 1, "melody.id": numbers, "note.id": ours["position"], "melody.name": ours["sequence"]}
        if "onset" in ours:
            table |= {"onset": np.round(frame["onset"] * _TICKS, 3), "dur": np.round(frame["duration"] * _TICKS, 3)}
        values = np.array([_values(symbol, names) for symbol in np.asarray(ours["symbol"])])
        table |= {
            name: column.astype(int) if name == "cpitch" else column
            for name, column in zip(names, values.T, strict=True)
        }
        surprisal = np.asarray(ours["surprisal"])
        figures = {"probability": np.exp2(-surprisal), "information.content": surprisal, "entropy": ours["entropy"]}
        table |= {f"{target}.{name}": column for name, column in figures.items()}
        outcomes = [name[2:-1] for name in ours if name.startswith("p(")]
        for values_of, symbol in sorted((_values(symbol, names), symbol) for symbol in outcomes if symbol != "<new>"):
            table[f"{target}.{'_'.join(f'{value:g}' for value in values_of)}"] = ours[f"p({symbol})"]
        if "<new>" in outcomes:
            table[f"{target}.new"] = ours["p(<new>)"]
        yield pd.DataFrame(table | figures)


def _values(symbol: str, names: list[str]) -> list[float]:
    try:
        pairs = zip(names, symbol.split(":"), strict=True)
        return [int(part) if name == "cpitch" else round(float(part) * _TICKS, 1) for name, part in pairs]
    except ValueError:
        raise InputError(f"--idyom describes notes, and {symbol[:40]!r} is not one") from None
