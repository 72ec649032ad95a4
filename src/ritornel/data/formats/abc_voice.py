"""The music of one ABC voice: its key, lengths, accidentals, tuplets and bar lines."""

import functools
import re
from collections.abc import Iterator

from ritornel.data.notation import SEMITONES, Bar, Note, ending_passes
from ritornel.errors import InputError

_TOKEN = re.compile(
    r"""
      (?P<accidental>\^{1,2}|_{1,2}|=)?(?P<letter>[A-Ga-g])(?P<octave>[,']*)(?P<length>[\d/]*)
    | (?P<rest>[zxZX])(?P<rest_length>[\d/]*)
    | \[(?P<field>[A-Za-z]:(?![|:])[^\]]*)\]
    | (?P<bar>:*(?:\[\|\]?|\|)(?:\s*\||\])*:*|::+)(?P<bar_ending>\d[\d,-]*)?
    | \[(?P<ending>\d[\d,-]*)
    | \((?P<tuplet>[1-9]\d?(?::\d?\d?){0,2})
    | (?P<broken>>{1,3}|<{1,3})
    | (?P<close_chord>\])(?P<chord_length>[\d/]*)
    | (?P<old_chord>\+(?=(?:[_=^]*[A-Ga-g][,'\d/\s-]*){2,}\+)(?!f+\+)|\+(?!\w+\+))
    | (?P<mark>[-\[&}]|\{/?)
    | "[^"]*" | ![^!\s|]*! | \+\w+\+ | y[\d/]* | [\s().~`$\\!*H-Wh-w]+?
    | (?P<unknown>.)
    """,
    re.VERBOSE,
)
_KEY = re.compile(r"([A-G])([#b]?)\s*(maj|min|ion|dor|phr|lyd|mix|aeo|loc|exp|m(?![a-z]))?", re.IGNORECASE)
_FIFTHS = "FCGDAEB"
_MODES = {"lyd": 1, "mix": -1, "dor": -2, "m": -3, "min": -3, "aeo": -3, "phr": -4, "loc": -5}
_ALTERATIONS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}


def tokens(line: str) -> Iterator[re.Match[str]]:
    """The signs that bear on pitch or time. Chord symbols, decorations, slurs and spacing are dropped."""
    for token in _TOKEN.finditer(line):
        if token["unknown"]:
            raise InputError(f"cannot read the music at {line[token.start() :][:20]!r}")
        if token.lastgroup:
            yield token


@functools.lru_cache(maxsize=256)
def _multiple(length: str) -> float:
    """`3/2` is 1.5, and each bare slash halves."""
    first, *divisors = length.split("/")
    if len(length) > 12 or any(part and not int(part) for part in (first, *divisors)):
        raise InputError(f"{length[:20]!r} is not a note length")
    value = float(first or 1)
    for divisor in divisors:
        value /= int(divisor or 2)
    return value


class Voice:
    def __init__(self) -> None:
        self.name = ""
        self.bars = [Bar()]
        self._unit = 0.0  # quarter notes; 0 until L: or the header's metre sets it
        self._compound = False
        self._key: dict[str, int] = {}
        self._shifts: dict[str, int] = {}  # semitones, by the property that asked for them
        self._propagation = "pitch"
        self._accidentals: dict[object, int] = {}
        self._last: list[tuple[Note, int]] = []  # the latest note or chord, each with its unaltered pitch
        self._last_length = 0.0
        self._chord: list[tuple[Note, int]] | None = None
        self._in_grace = False
        self._tuplet = (1.0, 0)  # the factor, and for how many more notes
        self._next_factor = 1.0
        self._now = 0.0

    def set(self, field: str, value: str) -> None:
        if field == "K":
            self._set_key(value)
            self._unit = self._unit or (0.25 if 0 < self.bars[-1].metre < 3 else 0.5)
        elif field == "L":
            if not (unit := re.match(r"\d+(/\d+)?", value.replace(" ", ""))):
                raise InputError(f"L:{value[:20]} is not a note length")
            self._unit = 4 * _multiple(unit[0])
        elif field == "M":
            value = {"C": "4/4", "C|": "2/2"}.get(value, value)
            metre = re.match(r"\(?(\d{1,4}(?:\+\d{1,4})*)\)?/([1-9]\d{0,3})", value.replace(" ", ""))
            beats = sum(map(int, metre[1].split("+"))) if metre else 0
            self._new_bar().metre = 4 * beats / int(metre[2]) if metre else 0.0
            self._compound = beats in (6, 9, 12)
        elif field == "P" and re.fullmatch("[A-Z]", value):
            bar = self._new_bar()
            bar.section, bar.ending = value, frozenset()
        elif field == "I" and value.startswith("propagate-accidentals"):
            self._propagation = value.split()[-1]

    def describe(self, properties: str) -> None:
        """Take the name and the transpositions from a V: or K: field."""
        if name := re.search(r'\b(?:name|nm)="([^"]*)"', properties):
            self.name = name[1]
        for kind, amount in re.findall(r"\b(octave|transpose)=([-+]?\d{1,3})", properties):
            self._shifts[kind] = int(amount) * (12 if kind == "octave" else 1)
        if clef := re.search(r"\b(?:treble|alto|tenor|bass)\d?([-+]8)?", properties):
            self._shifts["clef"] = int(clef[1] or 0) // 8 * 12

    def _set_key(self, value: str) -> None:
        self.describe(value)
        words = [word for word in value.split() if not re.match(r"\w+=|treble|alto|tenor|bass|perc", word)]
        if value and not words:
            return
        text = " ".join(words)
        if key := _KEY.match(text):
            mode = (key[3] or "").lower()
            sharps = _FIFTHS.index(key[1].upper()) - 1 + {"#": 7, "": 0}.get(key[2], -7) + _MODES.get(mode, 0)
            self._key = {} if mode == "exp" else {step: (sharps - i + 6) // 7 for i, step in enumerate(_FIFTHS)}
        elif text[:2] in ("HP", "Hp"):
            self._key = {"F": 1, "C": 1}
        elif not text or text.lower().startswith("none"):
            self._key = {}
        elif text[0] not in "^_=":
            raise InputError(f"K:{value[:20]} is not a key")
        for sign, letter in re.findall(r"(\^{1,2}|_{1,2}|=)([A-Ga-g])", text):
            self._key[letter.upper()] = _ALTERATIONS[sign]
        self._accidentals.clear()

    def take(self, token: re.Match[str], row: int) -> int:
        """Returns how many notes and bars the sign adds."""
        bars = len(self.bars)
        if token["letter"]:
            self._note(token, row)
        elif token["rest"]:
            unit = self.bars[-1].metre if token["rest"].isupper() else self._unit
            count = _multiple(token["rest_length"])
            if token["rest"].isupper() and count > 1:  # so many bars, each of which has a number
                for _ in range(min(int(count), 1000) - 1):
                    self._advance([], unit)
                    self._new_bar()
                count = 1
            self._advance([], unit * count)
        elif token["bar"]:
            self._bar_line(re.sub(r"\s", "", token["bar"]), token["bar_ending"])
        elif token["ending"]:
            self._new_bar().ending = ending_passes(token["ending"])
        elif token["tuplet"]:
            notes, time, count = (int(part or 0) for part in [*token["tuplet"].split(":"), "", ""][:3])
            usual = 3 if notes in (2, 4, 8) or (self._compound and notes not in (3, 6)) else 2
            self._tuplet = (time or usual) / notes, count or notes
        elif token["broken"]:
            short = 0.5 ** len(token["broken"])
            factor, self._next_factor = (2 - short, short) if ">" in token["broken"] else (short, 2 - short)
            for note, _ in self._last:
                note.duration *= factor
            self._move(self._last_length * (factor - 1))
        elif token["close_chord"] or (token["old_chord"] and self._chord is not None):
            chord, self._chord = self._chord, None
            if chord:
                for note, _ in chord:
                    note.duration *= _multiple(token["chord_length"] or "")
                self._advance(chord, chord[0][0].duration)
        elif token["old_chord"] or token["mark"] == "[":
            self._chord = []
        elif token["mark"] == "-":
            for note, _ in self._chord[-1:] if self._chord else self._last:
                note.tied = True
        elif token["mark"] == "&":
            self._now = 0.0
        else:
            self._in_grace = token["mark"] != "}"
        return bool(token["letter"]) + len(self.bars) - bars

    def _note(self, token: re.Match[str], row: int) -> None:
        letter, step = token["letter"], token["letter"].upper()
        octave = 5 + letter.islower() + token["octave"].count("'") - token["octave"].count(",")
        natural = 12 * octave + SEMITONES[step]
        scope = natural if self._propagation == "octave" else step
        alteration = self._accidentals.get(scope, self._key.get(step, 0))
        if token["accidental"]:
            alteration = _ALTERATIONS[token["accidental"]]
            if self._propagation != "not":
                self._accidentals[scope] = alteration
        pitch = natural + alteration + sum(self._shifts.values())
        if not token["accidental"]:  # a tie carries its accidental over the bar line
            pitch = next((note.pitch for note, written in self._last if note.tied and written == natural), pitch)
        note = Note(pitch, self._now, 0.0 if self._in_grace else self._unit * _multiple(token["length"]), row)
        self.bars[-1].notes.append(note)
        if self._in_grace:
            return
        if self._chord is None:
            self._advance([(note, natural)], note.duration)
        else:
            self._chord.append((note, natural))

    def _advance(self, notes: list[tuple[Note, int]], length: float) -> None:
        ratio, remaining = self._tuplet
        factor = self._next_factor * (ratio if remaining else 1.0)
        self._tuplet, self._next_factor = (ratio, max(0, remaining - 1)), 1.0
        for note, _ in notes:
            note.duration *= factor
        self._last, self._last_length = notes, length * factor
        self._move(self._last_length)

    def _move(self, length: float) -> None:
        bar = self.bars[-1]
        leading = self._now >= bar.length  # not so in a second voice laid over the bar
        self._now += length
        bar.length = self._now if leading else max(bar.length, self._now)

    def _new_bar(self) -> Bar:
        latest = self.bars[-1]
        if latest.length:
            self.bars.append(Bar(metre=latest.metre, ending=latest.ending))
            self._now = 0.0
        return self.bars[-1]

    def _bar_line(self, sign: str, ending: str | None) -> None:
        if self._chord is not None or self._in_grace:
            raise InputError("a chord or a group of grace notes is still open at the bar line")
        if sign.startswith(":"):
            next((bar for bar in reversed(self.bars) if bar.length), self.bars[-1]).passes = 2
        bar = self._new_bar()
        bar.opens_repeat |= sign.endswith(":")
        if ending or sign != "|":
            bar.ending = ending_passes(ending or "")
        self._accidentals.clear()
