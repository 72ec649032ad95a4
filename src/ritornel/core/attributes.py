"""Attributes that are derived from those that a file gives, as whole numbers that a model can look up."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ritornel.core.events import Events
from ritornel.data.melody import FEATURES, MARKS
from ritornel.errors import unknown_name

TIMING_SOURCES = ("duration", "beat", "metre")  # in quarter notes: its length, its place in the bar, the bar's length
TIMING = {"duration": 16, "beat": 50}  # how many classes each has
TIMED = TIMING | {"ioi": 16, "ioi-ratio": 10, "duration-ratio": 10, "bar": 5}
CLASSES = TIMED | {"phrase": 5, "degree": 24}
# How often each degree occurs in major and in minor, and how often each mode does (Temperley 2007).
_MAJOR = 0.184, 0.001, 0.155, 0.003, 0.191, 0.109, 0.005, 0.214, 0.001, 0.078, 0.004, 0.055
_MINOR = 0.192, 0.005, 0.149, 0.179, 0.002, 0.144, 0.002, 0.201, 0.038, 0.012, 0.053, 0.022
IN_KEYS = np.log([np.roll(profile, tonic) for profile in (_MAJOR, _MINOR) for tonic in range(12)]).T
OF_KEYS = np.log([0.88, 0.12]).repeat(12)


class Heard(NamedTuple):
    """A sequence so far, as a predictor's state."""

    ids: np.ndarray
    attributes: dict[str, np.ndarray]


def heard(before: Heard | None, events: Events, row: int) -> Heard:
    own = row, slice(int(before is None), events.mask[row].sum())  # the first input only marks the start
    (ids, old), new = before or (events.ids[row, :0], {}), events.ids[own]
    more = {name: values[own] for name, values in events.attributes.items()}
    both = {name: np.append(old.get(name, 0.0 * ids), more.get(name, 0.0 * new)) for name in old | more}
    return Heard(np.append(ids, new), both)


def check_names(names: Iterable[str]) -> None:
    for name in names:
        if name not in (known := (*FEATURES, *MARKS)):
            raise unknown_name("attribute", name, known)


def timing(attributes: Mapping[str, np.ndarray], shape: int | tuple[int, ...]) -> dict[str, np.ndarray]:
    """Each note's length in half octaves, and where in the bar it ends. Class 0 means that it is not known."""
    duration, beat, metre = (attributes.get(name, np.zeros(shape)).astype(float) for name in TIMING_SOURCES)
    # 24ths of the bar tell duple from triple positions; the second half of the classes is for bars that divide by 3.
    end = np.rint(24 * (beat + duration) / metre.clip(min=1e-3)) % 24 + 24 * (np.rint(metre * 4) % 3 == 0) + 1
    return {"duration": _octaves(duration, 1 / 16, 8), "beat": (end * (duration > 0) * (metre > 0)).astype(np.int32)}


def note_classes(pitches: np.ndarray, given: Mapping[str, np.ndarray], names: Collection[str]) -> dict[str, np.ndarray]:
    """Those of the `CLASSES` that are named. Each depends on its own note and earlier ones alone."""
    if not names:
        return {}
    onset, duration, bar, key, marks = (given.get(n, 0.0 * pitches) for n in ("onset", "duration", "bar", *MARKS))
    found, ioi = timing(given, len(pitches)), np.diff(onset, prepend=onset[:1])
    for name, lengths in ("ioi-ratio", ioi), ("duration-ratio", duration):
        earlier = np.append(0, lengths)[:-1]
        found[name] = _octaves(lengths / np.where(earlier > 0, earlier, np.inf), 1 / 4, 4)
    # Counting from the first note makes ties fall alike in every key.
    estimate = (IN_KEYS[(pitches - pitches[:1]) % 12].cumsum(0) + OF_KEYS).argmax(1)
    minor, tonic = np.where(key > 0, divmod(key - 1, 12), (estimate // 12, estimate + pitches[:1]))
    found |= {"degree": (pitches - tonic) % 12 + 12 * minor, "phrase": (marks + 1) * (marks.cumsum() > 0)}
    found |= {"ioi": _octaves(ioi, 1 / 16, 8), "bar": (bar % 4 + 1) * (duration > 0)}
    return {name: found[name].clip(0, CLASSES[name] - 1).astype(np.int32) for name in names}


def _octaves(values: np.ndarray, least: float, most: float) -> np.ndarray:
    return (np.rint(2 * np.log2(values.clip(least, most) / least) + 1) * (values > 0)).astype(np.int32)
