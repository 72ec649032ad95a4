"""Timed notes become one melody: a part is chosen, ties are merged, and each note gets its symbol."""

import functools
import itertools
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from ritornel.data.notation import SLACK, Note
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError

PITCHES = 128
FEATURES = ("pitch", "bar", "onset", "duration", "beat", "metre")
MARKS = ("key", "phrase")  # features that only viewpoints read
PERFORMANCE_GRID = 24  # steps in a quarter note, as in IDyOM
_CHORD_SPREAD = 0.1  # quarter notes; a player's chord is not struck all at once
_BRIEF = 0.25 - SLACK  # quarter notes; a key may be released this late


def melody(
    notes: list[Note], parts: Sequence[str], reading: Reading, source: str, name: str, performed: bool = False
) -> Record:
    """`parts` has the name of each `Note.part`. Only `performed` notes may overlap, and their rows are not lines."""
    listed = ", ".join(f"{number} ({part})" if part else str(number) for number, part in enumerate(parts, 1))
    if reading.part is not None:
        names = [*map(str, range(1, len(parts) + 1)), *map(str.casefold, parts)]
        if reading.part.casefold() not in names:
            raise InputError(f"there is no part {reading.part!r}; the parts are {listed}", source)
        chosen = names.index(reading.part.casefold()) % len(parts)
        notes = [note for note in notes if note.part == chosen]
    ordered = sorted(notes, key=lambda note: round(note.onset, 5))
    line: list[Note] = []
    for note in _merge_ties([note for note in ordered if note.duration > 0]):
        if not line or not sounds_with(line[-1], note, performed):
            line.append(note)
        elif note.pitch == line[-1].pitch and note.onset - line[-1].onset < SLACK:
            line[-1].duration = max(line[-1].duration, note.duration)
        elif reading.voice != "top":
            cause = f"notes sound together in bar {note.bar} of {name!r}; keep the highest with --voice top"
            choice = f", or choose with --part from {listed}" if len(parts) > 1 and not reading.part else ""
            raise InputError(cause + choice, source, None if performed else note.row)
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
    kept = FEATURES + MARKS * bool(reading.attribute_names)
    features = {name: np.array([getattr(note, name) for note in line]).round(6) for name in kept}
    symbols = _symbols(line, reading.predict, reading.grid or (PERFORMANCE_GRID if performed else None))
    return Record(symbols, source, name, line[0].row, [note.row for note in line], features)


def _merge_ties(notes: list[Note]) -> list[Note]:
    merged: list[Note] = []
    held: dict[tuple[int, int], Note] = {}  # by part and pitch, the latest note that began a tie
    for note in notes:
        start = held.get((note.part, note.pitch))
        # A tie between two pitches is a slur or a slip, and both notes sound.
        slurred = bool(merged) and merged[-1].tied and _leads_into(merged[-1], note)
        if start and start.tied and _leads_into(start, note):
            start.duration, start.tied = start.duration + note.duration, note.tied
            start.phrase |= note.phrase
        elif slurred or not (start and note.ends_tie):  # a tie into a second ending goes on from before the first
            merged.append(note)
            if note.tied:
                held[note.part, note.pitch] = note
    return merged


def _leads_into(earlier: Note, later: Note) -> bool:
    return earlier.part == later.part and abs(earlier.onset + earlier.duration - later.onset) < SLACK


def sounds_with(earlier: Note, later: Note, performed: bool) -> bool:
    """Legato is an overlap that the later note outlasts: a brief one, or within a part, under half the earlier note."""
    overlap = earlier.onset + earlier.duration - later.onset
    if not performed or not SLACK < overlap < later.duration:
        return overlap > SLACK
    if overlap < earlier.duration / 2:
        return earlier.part != later.part and overlap > _BRIEF
    return overlap > min(_BRIEF, later.duration / 2) or later.onset - earlier.onset < _CHORD_SPREAD


def _with_graces(line: list[Note], graces: list[Note]) -> list[Note]:
    """Put back the grace notes that belong to the part which has the melody at that moment."""
    onsets = [note.onset for note in line]
    leads = np.searchsorted(onsets, [grace.onset - SLACK for grace in graces]).clip(max=len(line) - 1)
    kept = [grace for grace, lead in zip(graces, leads, strict=True) if grace.part == line[lead].part]
    return sorted(kept + line, key=lambda note: round(note.onset, 5))


def _symbols(line: list[Note], predict: str, grid: int | None) -> list[str]:
    # Snapping the onsets, not their differences, keeps errors from adding up.
    onsets = [round(note.onset * grid) / grid if grid else note.onset for note in [line[0], *line]]
    columns = {
        "pitch": (str(note.pitch) for note in line),
        "duration": (_spell(note.duration, grid) for note in line),
        "ioi": (_spell(now - then, grid) for then, now in itertools.pairwise(onsets)),
    }
    return [":".join(values) for values in zip(*(columns[name] for name in predict.split("+")), strict=True)]


@functools.lru_cache(maxsize=4096)
def _spell(quarters: float, grid: int | None) -> str:
    """A length as a decimal, such as 1.5 or 0.333. Spreadsheets would turn a fraction into a date."""
    exact = Fraction(max(round(quarters * grid), quarters > 0), grid) if grid else Fraction(quarters)
    return f"{float(exact.limit_denominator(10080)):.3f}".rstrip("0").rstrip(".")
