"""Ways to see a pitch in its context (Conklin and Witten 1995), each of which turns a melody into other symbols.

A link such as `interval+duration` pairs a note's interval with the duration of the note before it, since a prediction
is told nothing of its own note.
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from ritornel.core.attributes import CLASSES, TIMED
from ritornel.core.corpus import Corpus
from ritornel.data.melody import PITCHES
from ritornel.errors import InputError, unknown_name

Notes = Mapping[str, np.ndarray]  # a whole number for each note, by attribute

_WIDEST = 24  # semitones; wider leaps share a symbol
_MOST_SYMBOLS = 20_000  # of a link
# A size in semitones as a number of scale steps, so that a figure is recognised on another degree of the scale.
_STEPS = np.array([0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6, 7] + [8] * PITCHES)
_ALIASES = {"cpitch": "pitch", "cpint": "interval", "cpintfip": "first", "cpitch-class": "pitch-class"}
_ALIASES |= {"cpintfref": "degree", "scale-degree": "degree", "dur": "duration", "dur-ratio": "duration-ratio"}
_ALIASES |= {"bioi": "ioi", "bioi-ratio": "ioi-ratio", "posinbar": "beat", "position": "beat"}


class Viewpoint(NamedTuple):
    size: int  # its symbols are 0 to size - 1
    # From a pitch and its context: the pitch `before`, that note's classes, and the melody's `first` pitch.
    derive: Callable[[np.ndarray, Notes], np.ndarray]
    relative: bool = True  # the first note then has no value, and gets the last symbol

    def of(self, pitches: np.ndarray, notes: Notes) -> np.ndarray:
        """The melody's own symbols."""
        symbols = self.derive(pitches, _context(pitches, notes, np.arange(len(pitches)) - 1)).astype(np.int32)
        if self.relative:
            symbols[:1] = self.size - 1
        return symbols

    def next(self, pitches: np.ndarray, notes: Notes, candidates: np.ndarray, places: int) -> np.ndarray:
        """(places, candidates): the symbol that each would have at the last places, up to the one after `pitches`."""
        symbols = np.empty((places, len(candidates)), np.int32)
        symbols[:] = self.derive(candidates, _context(pitches, notes, np.arange(-places, 0)[:, None] + len(pitches)))
        if self.relative and places > len(pitches):
            symbols[0] = self.size - 1
        return symbols


def _context(pitches: np.ndarray, notes: Notes, before: np.ndarray) -> Notes:
    padded = {name: np.append(values, 0) for name, values in {**notes, "before": pitches}.items()}
    return {name: values[before] for name, values in padded.items()} | {"first": padded["before"][0]}


def _span(semitones: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(semitones, -_WIDEST), _WIDEST) + _WIDEST


def identity(size: int) -> Viewpoint:
    return Viewpoint(size, lambda value, _: value, relative=False)


VIEWPOINTS = {
    "pitch": identity(PITCHES),
    "pitch-class": Viewpoint(13, lambda pitch, _: pitch % 12),
    "interval": Viewpoint(2 * _WIDEST + 2, lambda pitch, at: _span(pitch - at["before"])),
    "first": Viewpoint(2 * _WIDEST + 2, lambda pitch, at: _span(pitch - at["first"])),
    "step": Viewpoint(18, lambda pitch, at: np.sign(pitch - at["before"]) * _STEPS[abs(pitch - at["before"])] + 8),
    "contour": Viewpoint(4, lambda pitch, at: np.sign(pitch - at["before"]) + 1),
    "degree": Viewpoint(25, lambda pitch, at: (pitch - at["before"] + at["degree"]) % 12 + at["degree"] // 12 * 12),
}


def viewpoint(name: str) -> Viewpoint:
    """One that says nothing of pitch is linked with the pitch."""
    if name in VIEWPOINTS:
        return VIEWPOINTS[name]
    parts = name.split("+") + ["pitch"] * VIEWPOINTS.keys().isdisjoint(name.split("+"))
    sizes = [VIEWPOINTS[part].size if part in VIEWPOINTS else CLASSES[part] for part in parts]
    if math.prod(sizes) > _MOST_SYMBOLS:
        raise InputError(f"the link {name[:80]} has over {_MOST_SYMBOLS:,} values; link fewer viewpoints")

    def derive(pitch: np.ndarray, at: Notes) -> np.ndarray:
        values = [VIEWPOINTS[part].derive(pitch, at) if part in VIEWPOINTS else at[part] for part in parts]
        return np.ravel_multi_index(values, sizes)

    return Viewpoint(math.prod(sizes), derive)


def _names(given: Any) -> list[str]:
    """In our own spelling."""
    text = (given if isinstance(given, str) else ",".join(map(str, given))).lower().replace("_", "-")
    links = [[_ALIASES.get(part, part) for part in re.split("[+*⊗]", link)] for link in re.findall(r"[^,\s]+", text)]
    for part in {part for link in links for part in link} - {*VIEWPOINTS, *CLASSES}:
        raise unknown_name("viewpoint", part, list(VIEWPOINTS | CLASSES))
    return list(map("+".join, links))


Names = Annotated[tuple[str, ...], BeforeValidator(_names), Field(max_length=32)]  # each counts all the melodies again


def classes_read(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(part for name in names for part in name.split("+") if part in CLASSES))


def check_timed(classes: Iterable[str], corpus: Corpus) -> None:
    if "duration" not in corpus.features and TIMED.keys() & classes:
        raise InputError("a model of rhythm needs durations: read kern, ABC, MIDI or MusicXML files")


def as_pitches(symbols: Sequence[str]) -> np.ndarray:
    for symbol in symbols:
        if not (symbol.isdecimal() and int(symbol) < PITCHES):
            raise InputError(f"this model needs MIDI pitches, and the vocabulary holds {symbol[:40]!r}")
    return np.array(symbols, np.int64)
