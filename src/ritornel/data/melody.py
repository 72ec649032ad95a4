"""Timed notes become one melody: a part is chosen, ties are merged, and each note gets its symbol."""

import functools
import itertools
import logging
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np

from ritornel.data.decoding import COMPRESSORS
from ritornel.data.notation import SLACK, Note
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError

PITCHES = 128
FEATURES = ("pitch", "bar", "onset", "duration", "beat", "metre")
PERFORMANCE_GRID = 24  # steps in a quarter note, as in IDyOM
_CHORD_SPREAD = 0.1  # quarter notes; a player's chord is not struck all at once


def file_stem(path: str) -> str:
    name = Path(path)
    return Path(name.stem).stem if name.suffix.lower() in COMPRESSORS else name.stem


def melody(
    notes: list[Note], parts: Sequence[str], reading: Reading, source: str, name: str, performed: bool = False
) -> Record:
    """`parts` has the name of each `Note.part`. Only `performed` notes may overlap, and their rows are not lines."""
    if reading.part is not None:
        chosen = _find_part(reading.part, parts, source)
        notes = [note for note in notes if note.part == chosen]
    ordered = sorted(notes, key=lambda note: round(note.onset, 5))
    line: list[Note] = []
    for note in _merge_ties([note for note in ordered if note.duration > 0], source):
        if not line or not _sounds_with(line[-1], note, performed):
            line.append(note)
        elif note.pitch == line[-1].pitch and note.onset - line[-1].onset < SLACK:
            line[-1].duration = max(line[-1].duration, note.duration)
        elif reading.voice != "top":
            raise _polyphony(note, parts if reading.part is None else (), source, name, performed)
        elif note.pitch >= line[-1].pitch:
            if note.onset - line[-1].onset < (_CHORD_SPREAD if performed else SLACK):
                line.pop()
            line.append(note)
    if not line:
        raise InputError(f"{name!r} has no notes", source)
    for note, following in itertools.pairwise(line):
        note.duration = min(note.duration, following.onset - note.onset)
    if reading.grace:
        line = _with_graces(line, [note for note in ordered if note.duration == 0])
    for note in line:
        if not 0 <= note.pitch < PITCHES:
            cause = f"a note in bar {note.bar} has the pitch {note.pitch}, outside MIDI's 0 to 127"
            raise InputError(cause, source, None if performed else note.row)
    features = {feature: np.array([getattr(note, feature) for note in line]).round(6) for feature in FEATURES}
    symbols = _symbols(line, reading.predict, reading.grid or (PERFORMANCE_GRID if performed else None))
    return Record(symbols, source, name, line[0].row, [note.row for note in line], features)


def _find_part(wanted: str, parts: Sequence[str], source: str) -> int:
    if wanted.isdecimal() and 1 <= int(wanted) <= len(parts):
        return int(wanted) - 1
    names = [part.casefold() for part in parts]
    if wanted.casefold() not in names:
        raise InputError(f"there is no part {wanted!r}; the parts are {_listed(parts)}", source)
    return names.index(wanted.casefold())


def _listed(parts: Sequence[str]) -> str:
    return ", ".join(f"{number} ({part})" if part else str(number) for number, part in enumerate(parts, 1))


def _polyphony(note: Note, parts: Sequence[str], source: str, name: str, performed: bool) -> InputError:
    cause = f"notes sound together in bar {note.bar} of {name!r}; keep the highest with --voice top"
    if len(parts) > 1:
        cause += f", or choose with --part from {_listed(parts)}"
    return InputError(cause, source, None if performed else note.row)


def _merge_ties(notes: list[Note], source: str) -> list[Note]:
    merged: list[Note] = []
    held: dict[tuple[int, int], Note] = {}  # by part and pitch, the latest note that began a tie
    for note in notes:
        start = held.get((note.part, note.pitch))
        if note.ends_tie and not start and merged and merged[-1].tied and _leads_into(merged[-1], note):
            start = merged[-1]
            cause = "a tie joins two different pitches; they are read as one note of the first"
            logging.getLogger("ritornel").warning(InputError(cause, source, note.row))
        if start and start.tied and _leads_into(start, note):
            start.duration, start.tied = start.duration + note.duration, note.tied
        elif not (start and note.ends_tie):  # a tie into a second ending continues a note from before the first
            merged.append(note)
            if note.tied:
                held[note.part, note.pitch] = note
    return merged


def _leads_into(earlier: Note, later: Note) -> bool:
    return earlier.part == later.part and abs(earlier.onset + earlier.duration - later.onset) < SLACK


def _sounds_with(earlier: Note, later: Note, performed: bool) -> bool:
    """Legato is an overlap of less than half of the earlier note that the later one outlasts."""
    overlap = earlier.onset + earlier.duration - later.onset
    return overlap > SLACK and not (performed and overlap < min(earlier.duration / 2, later.duration))


def _with_graces(line: list[Note], graces: list[Note]) -> list[Note]:
    """Put back the grace notes that belong to the part which has the melody at that moment."""
    onsets = [note.onset for note in line]
    leads = np.searchsorted(onsets, [grace.onset - SLACK for grace in graces]).clip(max=len(line) - 1)
    kept = [grace for grace, lead in zip(graces, leads, strict=True) if grace.part == line[lead].part]
    return sorted(kept + line, key=lambda note: round(note.onset, 5))


def _symbols(line: list[Note], predict: str, grid: int | None) -> list[str]:
    onsets = [note.onset for note in line]
    if grid:  # snapping the onsets, not their differences, keeps errors from adding up
        onsets = [round(onset * grid) / grid for onset in onsets]
    columns = []
    for attribute in predict.split("+"):
        if attribute == "pitch":
            columns.append([str(note.pitch) for note in line])
        elif attribute == "duration":
            columns.append([_spell(note.duration, grid) for note in line])
        else:
            columns.append([_spell(now - then, grid) for then, now in zip([onsets[0], *onsets], onsets, strict=False)])
    return [":".join(values) for values in zip(*columns, strict=True)]


@functools.lru_cache(maxsize=4096)
def _spell(quarters: float, grid: int | None) -> str:
    """A length as a decimal, such as 1.5 or 0.333. Spreadsheets would turn a fraction into a date."""
    exact = Fraction(max(round(quarters * grid), quarters > 0), grid) if grid else Fraction(quarters)
    return f"{float(exact.limit_denominator(10080)):.3f}".rstrip("0").rstrip(".")
