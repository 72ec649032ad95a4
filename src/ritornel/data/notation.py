"""Written music as the readers find it, bar by bar, and its unfolding in time. Times are in quarter notes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from ritornel.data.limits import MOST_NOTES, MOST_PASSES, MOST_SECTIONS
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
    key: int = 0  # see `key_number`; 0 if the file names none
    phrase: int = 0  # 1 if a phrase begins with it, plus 2 if one ends


def pitch_number(name: str) -> str:
    """`C4` is 60, and `F#4` and `Gb4` are 66. Anything else stays as it is."""
    if not (note := re.fullmatch(r"([A-Ga-g])([#♯]*)([b♭]*)(-?\d)", name)):
        return name
    return str(12 * (int(note[4]) + 1) + SEMITONES[note[1].upper()] + len(note[2]) - len(note[3]))


def key_number(tonic: float, minor: bool) -> int:
    return 1 + round(tonic) % 12 + 12 * minor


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
    spans = re.findall(r"(\d{1,9})(?:-(\d{1,9}))?", text)
    return frozenset(n for first, last in spans for n in range(int(first), min(int(last or first), MOST_PASSES) + 1))


def play(bars: list[Bar], expand: bool, sections: list[str] | None = None, part: int = 0) -> list[Note]:
    """The notes with their places in time. `expand` takes the repeats, and the `sections` in that order.

    Time 0 is the start of the first bar, so a pickup begins as far into it as it would if rests preceded it.
    """
    gaps = [bar.metre - bar.length for bar in bars if bar.length > 0]
    pickup = gaps[0] if len(gaps) > 1 and gaps[0] > SLACK else 0.0
    places = list(_places(bars, pickup))
    repeated = _in_sections(bars, sections) if sections else _with_repeats(bars, range(len(bars)))
    order, notes, size, now = [], [], 0, pickup
    for index in repeated if expand else range(len(bars)):
        order.append(index)
        check_length(size := size + 1 + len(bars[index].notes))
    for index, following in pairwise([*order, 0]):
        bar, (number, beat) = bars[index], places[index]
        # As written, one ending follows another, but a tie at its end leads back to the repeat.
        leaves = not expand and bar.ending and bars[following].ending not in (bar.ending, frozenset())
        for note in bar.notes:
            tied = note.tied and not (leaves and note.onset + note.duration > bar.length - SLACK)
            what = note.duration, note.row, note.part or part, tied, note.ends_tie
            where = number, beat + note.onset, bar.metre
            notes.append(Note(note.pitch, now + note.onset, *what, *where, note.key, note.phrase))
        now += bar.length
    return notes


def check_length(notes_and_bars: int) -> None:
    if notes_and_bars > MOST_NOTES:
        raise InputError(f"the piece is over {MOST_NOTES:,} notes and bars long")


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
    if len(sections) > MOST_SECTIONS:
        raise InputError(f"the playing order is over {MOST_SECTIONS:,} sections long")
    starts = [index for index, bar in enumerate(bars) if bar.section is not None]
    spans = [range(*ends) for ends in pairwise([*starts, len(bars)])]
    spans.sort(key=lambda span: bars[span.start].length > 0)  # a label with music after it prevails
    labelled = {bars[span.start].section: span for span in spans}
    yield from range(starts[0] if starts else 0)
    for place, label in enumerate(sections):
        if not (span := labelled.get(label)):
            raise InputError(f"the playing order names the section {label!r}, which the music lacks")
        endings = max(max(bars[index].ending, default=0) for index in span)
        if endings == sections.count(label) and (endings > 2 or all(bars[index].passes == 1 for index in span)):
            turn = sections[: place + 1].count(label)  # it has an ending for each time that it is listed
            yield from (index for index in span if turn in (bars[index].ending or {turn}))
        else:
            yield from _with_repeats(bars, span)
