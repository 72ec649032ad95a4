"""Standard MIDI files, through symusic. Each pitched track, or channel of a track, is a part."""

import bisect
from collections.abc import Iterator
from typing import Any

from ritornel.data.decoding import open_binary
from ritornel.data.melody import file_stem, melody
from ritornel.data.notation import SLACK, Note, check_length
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError, require_extra


def read(path: str, reading: Reading) -> Iterator[Record]:
    """A note's row is its number in the file, counted through the parts."""
    symusic = require_extra("symusic", "music")
    with open_binary(path) as stream:
        content = stream.read()
    try:
        score = symusic.Score.from_midi(content)
    except (RuntimeError, ValueError, IndexError) as error:
        raise InputError(f"not a readable MIDI file ({str(error).splitlines()[0][:120]})", path) from None
    if score.ticks_per_quarter <= 0:
        raise InputError("its times are not in ticks per quarter note", path)
    tracks = [track for track in score.tracks if not track.is_drum and len(track.notes)]
    check_length(sum(len(track.notes) for track in tracks), path)
    changes = _metres(score)
    notes: list[Note] = []
    for part, track in enumerate(tracks):
        for played in sorted(track.notes, key=lambda played: played.time):
            onset, duration = played.time / score.ticks_per_quarter, played.duration / score.ticks_per_quarter
            start, first_bar, metre = changes[bisect.bisect_right(changes, onset, key=lambda change: change[0]) - 1]
            bars = int((onset - start) / metre + SLACK)
            beat = max(0.0, onset - start - bars * metre)
            row, bar = len(notes) + 1, first_bar + bars
            notes.append(Note(played.pitch, onset, duration, row, part, bar=bar, beat=beat, metre=metre))
    yield melody(notes, [_name(track) for track in tracks], reading, path, file_stem(path), performed=True)


def _name(track: Any) -> str:
    try:
        return str(track.name).strip()
    except UnicodeDecodeError:  # MIDI names have no declared encoding; the part keeps its number
        return ""


def _metres(score: Any) -> list[tuple[float, int, float]]:
    """(start, first bar, bar length) of each stretch in one metre. MIDI's default is 4/4."""
    changes = [(0.0, 1, 4.0)]
    for signature in sorted(score.time_signatures, key=lambda signature: signature.time):
        if signature.numerator and signature.denominator:
            start, bar, metre = changes[-1]
            now = signature.time / score.ticks_per_quarter
            bars = -int(-(now - start - SLACK) // metre)
            changes.append((now, bar + bars, 4 * signature.numerator / signature.denominator))
    return changes
