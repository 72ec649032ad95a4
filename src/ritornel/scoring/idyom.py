"""Tables of notes under IDyOM's column names and in its units, for scripts that were written to read its output."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import scipy  # which loads `special` only when it is used

from ritornel import lazy_pandas as pd
from ritornel.data.decoding import plain_suffix
from ritornel.data.formats import FORMATS
from ritornel.data.vocabulary import OTHER_LENGTH
from ritornel.errors import InputError

_TICKS = 24  # in a quarter note
_VIEWPOINTS = {"pitch": "cpitch", "duration": "dur", "ioi": "bioi"}


def idyom_tables(frames: Iterable[pd.DataFrame], predict: str, distribution: bool = True) -> Iterator[pd.DataFrame]:
    """Convert tables that have a row per symbol, scored in detail.

    Args:
        frames: The tables. Where two attributes are predicted, each gets its own figures from their distributions.
        predict: What the symbols are.
        distribution: Whether to keep the distributions that the tables have.
    """
    names = [_VIEWPOINTS[attribute] for attribute in predict.split("+")]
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
            table |= _times(frame)
        values = np.array([_values(symbol, names) for symbol in np.asarray(ours["symbol"])])
        table |= {
            name: column.astype(int) if name == "cpitch" else column
            for name, column in zip(names, values.T, strict=True)
        }
        surprisal = np.asarray(ours["surprisal"])
        outcomes = {name[2:-1]: ours[name] for name in ours if name.startswith("p(")}
        new = {"new": outcomes.pop("<new>")} if "<new>" in outcomes else {}
        known = sorted((tuple(_values(symbol, names)), symbol) for symbol in outcomes)
        joint = {"_".join(f"{value:g}" for value in key): outcomes[symbol] for key, symbol in known} | new
        targets = {"_".join(names): (surprisal, ours["entropy"], joint)}
        if len(names) == 2 and joint:
            targets |= zip(names, _split(pd.DataFrame(joint), values, surprisal), strict=True)
        for target, (bits, entropy, columns) in targets.items():
            shown = _figures(bits, entropy) | (dict(columns) if distribution else {})
            table |= {f"{target}.{name}": column for name, column in shown.items()}
        yield pd.DataFrame(table | _figures(surprisal, ours["entropy"]))


def _figures(surprisal: np.ndarray, entropy: Any) -> dict[str, Any]:
    """IDyOM 1.7 renamed `information.content` to `ic`."""
    return {"probability": np.exp2(-surprisal), "information.content": surprisal, "entropy": entropy, "ic": surprisal}


def _times(frame: pd.DataFrame) -> dict[str, Any]:
    """IDyOM rounds the start and the end of a MIDI note to whole ticks."""
    onset, duration = (np.round(frame[name] * _TICKS, 3) for name in ("onset", "duration"))
    played = frame["source"].map(plain_suffix).isin(FORMATS["midi"].suffixes)
    start, end = np.round(onset), np.round(onset + duration)
    return {"onset": np.where(played, start, onset), "dur": np.where(played, end - start, duration)}


def _split(joint: pd.DataFrame, notes: np.ndarray, surprisal: np.ndarray) -> Iterator[tuple[Any, Any, Any]]:
    """Surprisal, entropy and distribution of the pitch, and of the length given that pitch, so that surprisals add up.

    A pair that training never had brings the mass of `new` to its own pitch.
    """
    pitches, lengths = (np.array([str(name).split("_")[side] for name in joint]) for side in (0, -1))
    played = np.array([[f"{pitch:g}", f"{pitch:g}_{length:g}"] for pitch, length in notes])
    given = joint * ((pitches == played[:, :1]) | ((pitches == "new") & ~np.isin(played[:, 1:], joint.columns)))
    of_pitch = -np.log2(given.sum(axis=1).astype(float))
    for bits, masses, groups in ((of_pitch, joint, pitches), (surprisal - of_pitch, given, lengths)):
        columns = masses.T.groupby(groups, sort=False).sum().T.div(masses.sum(axis=1), axis=0)
        yield bits, scipy.special.entr(columns).sum(axis=1) / np.log(2), columns


def _values(symbol: str, names: list[str]) -> list[float]:
    try:
        pairs = zip(names, symbol.replace(OTHER_LENGTH, "inf").split(":"), strict=True)
        return [int(part) if name == "cpitch" else round(float(part) * _TICKS, 1) for name, part in pairs]
    except ValueError:
        raise InputError(f"--idyom describes notes, and {symbol[:40]!r} is not one") from None
