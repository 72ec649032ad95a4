"""Humdrum **kern. Each **kern spine is a part, numbered from the left; other spines are ignored."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ritornel.data.decoding import plain_name, read_lines
from ritornel.data.faults import located, warn
from ritornel.data.melody import FEATURES, melody
from ritornel.data.notation import SEMITONES, Bar, Note, check_length, key_number, play
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError

_PITCH = re.compile(r"([a-gA-G])\1*")
_DURATION = re.compile(r"(\d{1,6})(?:%(\d{1,6}))?")
_METRE = re.compile(r"\*M(\d{1,4}(?:\+\d{1,4})*)/([1-9]\d{0,3})")
_KEY = re.compile(r"\*([a-gA-G])([-#]?):")
_BAR_NUMBER = re.compile(r"=+(\d{1,9})")


@dataclass
class _Spine:
    part: int | None = None  # None if it is not **kern
    busy_until: float = 0.0
    latest: Note | None = None


def read(path: str, reading: Reading) -> Iterator[Record]:
    pieces: list[_Piece] = []
    for row, line in enumerate(read_lines(path, reading.encoding, remedy=None), 1):
        tokens = [token.strip() for token in line.rstrip("\x1a").split("\t") if token.strip()]  # DOS ends files so
        if not tokens or tokens[0].startswith("!"):
            continue
        if not pieces or not pieces[-1].spines:
            if not all(token.startswith("**") for token in tokens):
                raise InputError("expected the **kern line that starts a piece", path, row)
            pieces.append(_Piece([_Spine() for _ in tokens]))
        with located(path, row):
            pieces[-1].take(tokens, row)
    if not any(piece.parts for piece in pieces):
        raise InputError("there is no **kern spine", path)
    for number, piece in enumerate(pieces, 1):
        name = plain_name(path).stem + (f" {number}" if len(pieces) > 1 else "")
        with located(path):
            notes = play(piece.bars, reading.repeats == "expand", piece.sections)
        if piece.spines or piece.bars[0].length:
            yield melody(notes, piece.parts, reading, path, name)
        else:  # it is properly closed, as an entry in a catalogue may be
            warn(f"{name!r} has no music", path)
            yield Record([], path, name, 1, [], dict.fromkeys(FEATURES, np.empty(0)))


class _Piece:
    def __init__(self, spines: list[_Spine]) -> None:
        self.spines = spines
        self.parts: list[str] = []
        self.bars = [Bar()]
        self._bar_start = 0.0
        self.sections: list[str] = []
        self._notes = self._key = 0

    def take(self, tokens: list[str], row: int) -> None:
        if len(tokens) != len(self.spines):
            raise InputError(f"{len(tokens)} tab-separated field(s), but {len(self.spines)} spine(s) are open")
        if tokens[0].startswith("*"):
            self._interpret(tokens)
        elif tokens[0].startswith("="):
            number = _BAR_NUMBER.match(tokens[0])
            if re.search(r":[|!]", tokens[0]) and not self.sections:  # a list of sections spells the repeats out
                next((bar for bar in reversed(self.bars) if bar.length), self.bars[-1]).passes = 2
            bar = self._new_bar()
            bar.number = int(number[1]) if number else bar.number
            bar.opens_repeat |= bool(re.search(r"[|!]:", tokens[0]))
        else:
            self._sound(tokens, row)

    def _now(self) -> float:
        return min((spine.busy_until for spine in self.spines if spine.part is not None), default=0.0)

    def _new_bar(self) -> Bar:
        if self.bars[-1].length:
            self._bar_start += self.bars[-1].length
            self.bars.append(Bar(metre=self.bars[-1].metre))
        return self.bars[-1]

    def _interpret(self, tokens: list[str]) -> None:
        spines: list[_Spine] = []
        for index, (spine, token) in enumerate(zip(self.spines, tokens, strict=True)):
            if token == "**kern":
                spine.part, spine.busy_until = len(self.parts), self._bar_start + self.bars[-1].length
                self.parts.append("")
            elif token.startswith('*I"') and spine.part is not None:
                self.parts[spine.part] = token[3:]
            elif metre := _METRE.match(token):
                self._new_bar().metre = 4 * sum(map(int, metre[1].split("+"))) / int(metre[2])
            elif key := _KEY.match(token):
                self._key = key_number(SEMITONES[key[1].upper()] + (key[2] == "#") - (key[2] == "-"), key[1].islower())
            elif token.startswith("*>["):
                self.sections = [label.strip() for label in token[3:].rstrip("]").split(",")]
            elif token.startswith("*>") and "[" not in token:
                self._new_bar().section = token[2:]
            if token == "*v" and index and tokens[index - 1] == "*v":
                spines[-1].busy_until = max(spines[-1].busy_until, spine.busy_until)
            elif token != "*-":
                spines += [spine, replace(spine)] if token == "*^" else [spine, _Spine()] if token == "*+" else [spine]
        if tokens.count("*x") == 2 and len(spines) == len(tokens):
            left, right = (index for index, token in enumerate(tokens) if token == "*x")
            spines[left], spines[right] = spines[right], spines[left]
        self.spines = spines

    def _sound(self, tokens: list[str], row: int) -> None:
        now, bar = self._now(), self.bars[-1]
        for spine, token in zip(self.spines, tokens, strict=True):
            if spine.part is None or token == ".":
                continue
            durations: list[float] = []
            for sign in token.split():
                durations.append(_duration(sign, durations[0] if durations else None))
                if "r" in sign:
                    if "}" in sign and spine.latest:
                        spine.latest.phrase |= 2
                    continue
                if not (letters := _PITCH.search(sign)):
                    raise InputError(f"{sign[:20]!r} is neither a note nor a rest")
                octave = 4 + len(letters[0]) if letters[1].islower() else 5 - len(letters[0])
                pitch = 12 * octave + SEMITONES[letters[1].upper()] + sign.count("#") - sign.count("-")
                ties = "[" in sign or "_" in sign, "]" in sign or "_" in sign
                bar.notes.append(note := Note(pitch, now - self._bar_start, durations[-1], row, spine.part, *ties))
                spine.latest, note.key, note.phrase = note, self._key, ("{" in sign) + 2 * ("}" in sign)
                self._notes += 1
                check_length(self._notes + len(self.bars))
            spine.busy_until = now + durations[0]
        bar.length = max(0.0, self._now() - self._bar_start)


def _duration(sign: str, of_chord: float | None) -> float:
    if re.search(r"\d[.,]+\d", sign):
        raise InputError(f"{sign[:20]!r} has a decimal point; a duration is a whole number, or a ratio such as 3%2")
    if "q" in sign or "Q" in sign:
        return 0.0
    if not (written := _DURATION.search(sign)):
        if of_chord is None:
            raise InputError(f"{sign[:20]!r} has no duration")
        return of_chord
    whole_notes = int(written[2] or 1) / int(written[1]) if int(written[1]) else 2 ** len(written[1])
    return 4 * whole_notes * (2 - 0.5 ** sign.count("."))
