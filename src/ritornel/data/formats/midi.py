"""Standard MIDI files, bare or in a wrapper such as RIFF. Each track with pitched notes is a part."""

import bisect
import io
import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise, takewhile
from operator import attrgetter, itemgetter

from ritornel.data.decoding import plain_name, read_bytes
from ritornel.data.faults import located
from ritornel.data.melody import melody, sounds_with
from ritornel.data.notation import SLACK, Note, check_length, key_number
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError

Event = tuple[float, int, int, bytes]  # time, track, status (or a meta event's type, which is lower) and data

_NAME, _END, _TEMPO, _METRE, _KEY = 0x03, 0x2F, 0x51, 0x58, 0x59
_OFF, _ON, _CONTROL, _PROGRAM, _BEND, _EXCLUSIVE, _META = 0x80, 0x90, 0xB0, 0xC0, 0xE0, 0xF0, 0xFF
_BANK, _ALL_OFF = 0, (120, 123)  # controllers
_XG_ON = re.compile(rb"\x43.\x4c\0\0\x7e", re.DOTALL)
_GS_RHYTHM = re.compile(rb"\x41.\x42\x12\x40[\x10-\x1f]\x15.", re.DOTALL)
_GS_CHANNELS = (9, *range(9), *range(10, 16))
_SHORTEST = 0.001  # quarter notes


def read(path: str, reading: Reading) -> Iterator[Record]:
    """A note's row is its number in the file, counted through the parts."""
    content = read_bytes(path)
    with located(path):
        layout, events = _events(b"".join(content.partition(b"MThd")[1:]))
    names = {track: data.decode(errors="replace") for _, track, kind, data in events if kind == _NAME}
    parts = [(names.get(track, "").strip("\0 "), notes) for track, notes in sorted(_notes(events).items())]
    if not parts:
        raise InputError("it has no pitched notes; drums, as on channel 10, are ignored", path)
    name, notes = parts[0]
    together = (one.part != other.part and sounds_with(one, other, True) for one, other in pairwise(notes))
    if len(parts) == 1 and name.casefold() != (reading.part or "-").casefold() and (layout == 0 or any(together)):
        channel = attrgetter("part")  # one track holds all the parts
        parts = [(name, list(own)) for _, own in groupby(sorted(notes, key=channel), channel)]
    changes, notes = _metres(events), []
    # Many programs write C major whatever the music is, so that counts as no key.
    keys = [(0.0, 0)] + [
        (time, any(data) * key_number(7 * int.from_bytes(data[:1], signed=True) + 9 * any(data[1:]), any(data[1:])))
        for time, _, kind, data in events
        if kind == _KEY
    ]
    for part, (_, own) in enumerate(parts):
        for note in own:
            start, first_bar, note.metre = changes[bisect.bisect_right(changes, note.onset, key=itemgetter(0)) - 1]
            bars = int((note.onset - start) / note.metre + SLACK)
            note.row, note.part, note.bar = len(notes) + 1, part, first_bar + bars
            note.beat = max(0.0, note.onset - start - bars * note.metre)
            note.key = keys[bisect.bisect_right(keys, note.onset, key=itemgetter(0)) - 1][1]
            notes.append(note)
    yield melody(notes, [name for name, _ in parts], reading, path, plain_name(path).stem, performed=True)


def _events(content: bytes) -> tuple[int, list[Event]]:
    """The file's format, and its events in order of time, which is in quarter notes."""
    stream, events = io.BytesIO(content), list[Event]()
    try:
        layout, tracks, division = struct.unpack_from(">HHh", _chunk(stream, b"MThd"))
        for track in takewhile(lambda _: stream.tell() < len(content), range(tracks)):  # some promise too many
            start = events[-1][0] if layout == 2 and events else 0  # such tracks follow each other
            for event in _track(_chunk(stream, b"MTrk"), track, start):
                events.append(event)
                check_length(len(events) // 2)
    except (struct.error, IndexError):
        raise InputError("not a readable MIDI file: it is damaged, cut short or of another kind") from None
    if division <= 0 and not division & 0xFF:
        raise InputError("not a readable MIDI file: its ticks have no length")
    events.sort(key=itemgetter(0))
    # A negative division is frames a second and ticks a frame, which the tempo turns into quarter notes.
    a_second = (30 / 1.001 if division >> 8 == -29 else -(division >> 8)) * (division & 0xFF)
    since, elapsed, a_quarter = 0.0, 0.0, division if division > 0 else a_second / 2
    for index, (tick, track, kind, data) in enumerate(events):
        events[index] = elapsed + (tick - since) / a_quarter, track, kind, data
        if kind == _TEMPO and division < 0 and any(data[:3]):
            since, elapsed, a_quarter = tick, events[index][0], a_second * int.from_bytes(data[:3]) / 1e6
    return layout, events


def _chunk(stream: io.BytesIO, wanted: bytes) -> bytes:
    while (head := struct.unpack(">4sI", stream.read(8)))[0] != wanted:
        stream.seek(head[1], io.SEEK_CUR)
    return bytes(*struct.unpack(f"{head[1]}s", stream.read(head[1])))


def _quantity(stream: io.BytesIO) -> int:
    value = 0
    while (byte := stream.read(1)[0]) & 0x80 and value < 1 << 28:
        value = (value | byte & 0x7F) << 7
    return value | byte


def _track(content: bytes, track: int, tick: float) -> Iterator[Event]:
    stream, running, status = io.BytesIO(content), b"", None
    while stream.tell() < len(content) and status != _END:
        tick += _quantity(stream)
        if (first := stream.read(1))[0] >= _EXCLUSIVE:
            status = stream.read(1)[0] & 0x7F if first[0] == _META else first[0]
            data = stream.read(_quantity(stream) if first in b"\xf0\xf7\xff" else 0)  # the rest are a player's signals
        else:
            running, data = (first, b"") if first[0] >= _OFF else (running, first)
            status, length = running[0], 1 if _PROGRAM <= running[0] < _BEND else 2
            (data,) = struct.unpack(f"{length}s", data + stream.read(length - len(data)))
        yield tick, track, status, data


def _notes(events: list[Event]) -> dict[int, list[Note]]:
    """The pitched notes of each track, with their channels for parts."""
    tracks, ends = defaultdict[int, list[Note]](list), {track: time for time, track, *_ in events}
    keys = defaultdict[tuple[int, int, int], tuple[list[Note], list[float]]](lambda: ([], []))  # strokes, releases
    banks, silences = dict[int, int](), defaultdict[int, list[float]](list)  # by channel
    drum_channels, drum_banks = {9: True}, {120: True, 121: False}  # as in General MIDI 2
    for time, track, status, data in events:
        kind, channel = status & 0xF0, status & 0x0F
        if kind in (_ON, _OFF) and not drum_banks.get(banks.get(channel, 0), drum_channels.get(channel)):
            strokes, releases = keys[track, channel, data[0]]
            if kind == _ON and data[1]:
                strokes.append(Note(data[0], time, 0.0, 0, channel))
                tracks[track].append(strokes[-1])
            elif len(releases) < len(strokes):
                releases.append(time)
        elif kind == _CONTROL and data[0] == _BANK:
            banks[channel] = data[1]
        elif kind == _CONTROL and data[0] in _ALL_OFF:
            silences[channel].append(time)
        elif status == _EXCLUSIVE and _XG_ON.match(data):
            drum_banks |= {126: True, 127: True}
        elif status == _EXCLUSIVE and _GS_RHYTHM.match(data):
            drum_channels[_GS_CHANNELS[data[5] & 0x0F]] = data[7] > 0
    onsets = {track: [note.onset for note in notes] for track, notes in tracks.items()}
    for (track, channel, _), (strokes, releases) in keys.items():
        for index, note in enumerate(strokes):
            # If a key is not always released, none of its notes lasts beyond the next one.
            later = (_after(times, note.onset, ends[track]) for times in (releases, silences[channel], onsets[track]))
            note.duration = (releases[index] if len(strokes) == len(releases) else min(later)) - note.onset
    for notes in tracks.values():
        lasting = {note.onset for note in notes if note.duration}
        for note in notes:  # one without length is a grace note only if it has a main note
            note.duration = note.duration or (0.0 if note.onset in lasting else _SHORTEST)
    return tracks


def _after(times: list[float], time: float, end: float) -> float:
    return times[index] if (index := bisect.bisect_right(times, time)) < len(times) else end


def _metres(events: list[Event]) -> list[tuple[float, int, float]]:
    """(start, first bar, bar length) of each stretch in one metre. MIDI's default is 4/4."""
    changes = [(0.0, 1, 4.0)]
    for now, _, kind, data in events:
        if kind == _METRE and len(data) > 1 and data[0] and data[1] < 8:
            start, bar, metre = changes[-1]
            changes.append((now, bar - int(-(now - start - SLACK) // metre), 4 * data[0] / 2 ** data[1]))
    return changes
