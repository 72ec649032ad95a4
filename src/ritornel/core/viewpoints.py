"""Ways to see a pitch in its context (Conklin and Witten 1995), each of which turns a melody into other symbols."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ritornel.data.melody import PITCHES
from ritornel.errors import InputError

_WIDEST = 24  # semitones; wider leaps share a symbol
# A size in semitones as a number of scale steps, so that a figure is recognised on another degree of the scale.
_STEPS = np.array([0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6, 7] + [8] * PITCHES)


class Viewpoint(NamedTuple):
    size: int  # its symbols are 0 to size - 1
    # (pitch, the pitch before, the melody's first pitch) to symbols
    derive: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    relative: bool = True  # the first note then has no value, and gets the last symbol

    def of(self, pitches: np.ndarray) -> np.ndarray:
        """The melody's own symbols."""
        symbols = self.derive(pitches, np.concatenate([pitches[:1], pitches[:-1]]), pitches[:1]).astype(np.int32)
        if self.relative:
            symbols[:1] = self.size - 1
        return symbols

    def next(self, pitches: np.ndarray, candidates: np.ndarray, places: int) -> np.ndarray:
        """(places, candidates): the symbol that each would have at the last places, up to the one after `pitches`."""
        padded = np.append(pitches, 0)
        before = padded[np.arange(len(pitches) - places, len(pitches)), None]
        symbols = np.empty((places, len(candidates)), np.int32)
        symbols[:] = self.derive(candidates, before, padded[0])
        if self.relative and places > len(pitches):
            symbols[0] = self.size - 1
        return symbols


def _span(semitones: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(semitones, -_WIDEST), _WIDEST) + _WIDEST


def identity(size: int) -> Viewpoint:
    return Viewpoint(size, lambda value, _before, _first: value, relative=False)


VIEWPOINTS = {
    "pitch": identity(PITCHES),
    "interval": Viewpoint(2 * _WIDEST + 2, lambda pitch, before, _first: _span(pitch - before)),
    "first": Viewpoint(2 * _WIDEST + 2, lambda pitch, _before, first: _span(pitch - first)),
    "step": Viewpoint(18, lambda pitch, before, _first: np.sign(pitch - before) * _STEPS[abs(pitch - before)] + 8),
}


def as_pitches(symbols: Sequence[str]) -> np.ndarray:
    for symbol in symbols:
        if not (symbol.isdecimal() and int(symbol) < PITCHES):
            raise InputError(f"this model needs MIDI pitches, and the vocabulary holds {symbol[:40]!r}")
    return np.array(symbols, np.int64)
