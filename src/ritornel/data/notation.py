"""Written music as the readers find it, bar by bar, and its unfolding in time. Times are in quarter notes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ritornel.data.limits import MOST_NOTES, MOST_PASSES
from ritornel.errors import InputError

SLACK = 1e-6  # tuplets do not add up exactly in floating point
SEMITONES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}


@dataclass(slots=True)
class Note:
    pitch: int
    onset: float  # from the start of its Bar; from the start of the piece once it is played
    duration: float  # 0 for a grace note
    row: int
    part: int = 0
    tied: bool = False  # to the next note of its pitch
    ends_tie: bool = False  # where the format marks that too
    bar: int = 0
    beat: float = 0.0  # the time since its bar began
    metre: float = 0.0  # the length of a full bar; 0 if there is none


@dataclass(slots=True)
class Bar:
    """What lies between two bar lines, which may be only part of a bar where a repeat sign cuts one."""

    number: int | None = None  # as printed; None counts on
    length: float = 0.0
    metre: float = 0.0
    notes: list[Note] = field(default_factory=list)
    opens_repeat: bool = False
    passes: int = 1  # above 1 where a repeat sign follows
    ending: frozenset[int] = frozenset()  # the passes that play it; empty for all
    section: str | None = None  # the label of the section that starts here


def ending_passes(text: str) -> frozenset[int]:
    """The passes that a label such as `1,3` or `1-3` names."""
    passes: set[int] = set()
    for item in text.replace(",", " ").replace(".", " ").split():
        if span := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9})?)?", item):
            passes.update(range(int(span[1]), min(int(span[2] or span[1]), MOST_PASSES) + 1))
    return frozenset(passes)


def play(bars: list[Bar], expand: bool, sections: list[str] | None = None) -> list[Note]:
    """The notes with their places in time. `expand` takes the repeats, and the `sections` in that order.

    Time 0 is the start of the first bar, so a pickup begins as far into it as it would if rests preceded it.
    """
    sounding = [bar for bar in bars if bar.length > 0]
    if not sounding:
        return []
    first = sounding[0]
    pickup = first.metre - first.length if len(sounding) > 1 and first.length < first.metre - SLACK else 0.0
    places = list(_places(bars, pickup))
    repeated = _in_sections(bars, sections) if sections else _with_repeats(bars, range(len(bars)))
    order, size = [], 0
    for index in repeated if expand else range(len(bars)):
        order.append(index)
        check_length(size := size + 1 + len(bars[index].notes))
    notes, now = [], pickup
    for index in order:
        bar, (number, beat) = bars[index], places[index]
        for note in bar.notes:
            place = number, beat + note.onset, bar.metre
            what = note.duration, note.row, note.part, note.tied, note.ends_tie
            notes.append(Note(note.pitch, now + note.onset, *what, *place))
        now += bar.length
    return notes


def check_length(notes_and_bars: int, source: object = None) -> None:
    if notes_and_bars > MOST_NOTES:
        raise InputError(f"the piece is over {MOST_NOTES:,} notes and bars long", source)


def _places(bars: list[Bar], pickup: float) -> Iterator[tuple[int, float]]:
    """Each bar's number, and how far into that bar it starts. A pickup is bar 0 unless the score numbers it."""
    number, filled = 0, pickup
    for bar in bars:
        if bar.length > 0 and not 0 < filled <= bar.metre - bar.length + SLACK:
            number, filled = number + 1, 0.0
        if bar.number is not None:
            number = bar.number if bar.length > 0 else bar.number - 1
        yield number, filled
        filled += bar.length


def _with_repeats(bars: list[Bar], span: range) -> Iterator[int]:
    start, index, turn = span.start, span.start, 1
    while index < span.stop:
        bar = bars[index]
        left_endings = index > start and bars[index - 1].ending and not bar.ending
        if index > start and (bar.opens_repeat or left_endings):
            start, turn = index, 1
        if not bar.ending or turn in bar.ending:
            yield index
            if bar.passes > 1 and (turn < min(bar.passes, MOST_PASSES) or _has_later_ending(bars, start, span, turn)):
                index, turn = start, turn + 1
                continue
            if bar.passes > 1:
                start, turn = index + 1, 1
        index += 1


def _has_later_ending(bars: list[Bar], start: int, span: range, turn: int) -> bool:
    for index in range(start, span.stop):
        if turn + 1 in bars[index].ending:
            return True
        if not bars[index].ending and (bars[index].passes > 1 or (index > start and bars[index - 1].ending)):
            break
    return False


def _in_sections(bars: list[Bar], sections: list[str]) -> Iterator[int]:
    starts = [index for index, bar in enumerate(bars) if bar.section is not None]
    spans = {
        bars[start].section: range(start, stop) for start, stop in zip(starts, [*starts[1:], len(bars)], strict=False)
    }
    yield from range(starts[0] if starts else 0)
    for label in sections:
        if label not in spans:
            raise InputError(f"the playing order names the section {label!r}, which the music lacks")
        yield from _with_repeats(bars, spans[label])
