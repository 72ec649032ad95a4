"""The music of one ABC voice: its key, lengths, accidentals, tuplets and bar lines."""

import functools
import re
from collections.abc import Iterator

from ritornel.data.notation import SEMITONES, Bar, Note, check_length, ending_passes, key_number
from ritornel.errors import InputError

FIELD_START = r"(?![A-Ga-gxyzXZ]:[|:\]])[A-Za-z]:"  # not a note before a repeat sign
_TOKEN = re.compile(
    r"""
      (?P<accidental>\^{1,2}|_{1,2}|=)?(?P<letter>[A-Ga-g])(?P<octave>[,']*)(?P<length>[\d/]*)
    | (?P<rest>[zxZX])(?P<rest_length>[\d/]*)
    | \[(?P<field>FIELD_START[^\]]*)\]
    | (?P<bar>(?:[|:]|\[(?=[|:\]]))(?:\s*\||[:\]]|\[(?=[|:\]]))*)(?P<bar_ending>\d[\d,-]*)?
    | \[(?P<ending>\d[\d,-]*)
    | \((?P<tuplet>[1-9]\d?(?::\d?\d?){0,2})
    | (?P<broken>>{1,3}|<{1,3})
    | (?P<close_chord>\])(?P<chord_length>[\d/]*)
    | (?P<mark>[-\[&}]|\{/?)
    | (?P<reserved>[#;?@]+)
    | \+(?!f+\+)(?P<old_chord>(?:[_=^]*[A-Ga-g][,'\d/\s-]*){2,})\+(?P<old_length>[\d/]*)
    | !(?=[^!|"+\[]*[h-tw])[^!|"+\[]*! | !(?P<between>[^!\s|\[:\]]*)! | \+[^+|"\s]*\+
    | "(?:\\.|[^"\\])*" | "[^"]*" | y[\d/]* | [\s().~`$\\!*H-Wh-w]
    | (?P<unknown>.)
    """.replace("FIELD_START", FIELD_START),
    re.VERBOSE,
)
_QUOTED = re.compile(r'"(?:\\.|[^"\\])*"')
_CLEFS = "treble|alto|tenor|bass|baritone|mezzo|soprano|perc"
_MODE = r"\s*(maj|min|ion|dor|phr|lyd|mix|aeo|loc)[a-z]*|(m|\s+m\b(?!=))"
_KEY = re.compile(rf"([A-G])([#b]?)n?(?:{_MODE})?(?=$|[^a-z]|exp|clef|{_CLEFS})", re.IGNORECASE)
_KEY_ACCIDENTALS = re.compile(r"(?<!\S)(?:exp)?([\^_=]\S+)")
_FIFTHS = "FCGDAEB"
_MODES = {"lyd": 1, "mix": -1, "dor": -2, "m": -3, "min": -3, "aeo": -3, "phr": -4, "loc": -5}
_ALTERATIONS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}


def is_prose(line: str, words: int = 1) -> bool:
    """Whether so many words have letters that tunes do not use, or a decoration with no note after it."""
    bare = re.sub(r'"[^"]*"|![^!]*!|\+[^+]*\+|\[\w:[^\]]*\]', "", line)
    return sum(bool(re.search(r"[^\W\d_A-Za-guvx-z]|[H-W]$", word)) for word in bare.split()) >= words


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
        self._tonic: tuple[int, bool] | None = None  # as written, and whether the mode is minor
        self._shifts: dict[str, int] = {}  # semitones, by the property that asked for them
        self._instructions: dict[str, str] = {}
        self._accidentals: dict[object, int] = {}
        self._last: list[tuple[Note, int]] = []  # the latest note or chord, each with its unaltered pitch
        self._before_endings = self._last
        self._last_length = 0.0
        self._chord: list[tuple[Note, int]] | None = None
        self._in_grace = False
        self._in_repeat = True  # the start of a tune opens one
        self._tuplet = (1.0, 0)  # the factor, and for how many more notes
        self._next_factor = 1.0
        self._now = self._overlaid = 0.0  # the time in this bar, and the length of what `&` has laid it over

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
        elif field == "I" and (words := value.split()):
            self._instructions[words[0]] = " ".join(words[1:])

    def describe(self, properties: str) -> None:
        """Take the name and the transpositions from a V: or K: field."""
        if name := re.search(r'\b(?:name|nm)\s*=\s*("(?:\\.|[^"\\])*"|\S+)', properties):
            self.name = name[1].strip('"')
        properties = _QUOTED.sub("", properties)
        for kind, amount in re.findall(r"(?<!\S)(octave|transpose|t)\s*=\s*([-+]?\d{1,3})", properties):
            self._shifts[kind[0]] = int(amount) * (12 if kind == "octave" else 1)
        if clef := re.search(rf"(?:clef\s*=\s*[A-Za-z]+|(?<![=\w])(?:{_CLEFS}))\d?\s*(?:([-+])(8|15))?", properties):
            self._shifts["clef"] = int(clef[1] + {"8": "12", "15": "24"}[clef[2]]) if clef[1] else 0

    def _set_key(self, value: str) -> None:
        """Words that are neither a key nor known here are clefs or belong to other programs."""
        if key := _KEY.match(value := value.replace("\u266f", "#").replace("\u266d", "b")):
            mode, value = (key[3] or key[4] or "").strip().lower(), value[key.end() :]
            sharps = _FIFTHS.index(key[1].upper()) - 1 + {"#": 7, "": 0}.get(key[2], -7) + _MODES.get(mode, 0)
            self._key = {step: (sharps - i + 6) // 7 for i, step in enumerate(_FIFTHS)}
            self._tonic = SEMITONES[key[1].upper()] + {"#": 1, "": 0}.get(key[2], -1), _MODES.get(mode, 0) < -1
        elif value[:2] in ("HP", "Hp"):
            self._key = {"F": 1, "C": 1}
        elif not re.match(rf"$|[a-z^_=]|(?i:none|{_CLEFS})", value):
            raise InputError(f"K:{value[:20]} is not a key")
        if re.match(r"(?i)\s*exp", value) or (not key and re.match("(?i)$|none", value)):
            self._key, self._tonic = {}, None
        self.describe(value)
        for word in _KEY_ACCIDENTALS.findall(_QUOTED.sub("", value)):
            for sign, letter in re.findall(r"([\^_=][^A-Ga-g]*)([A-Ga-g])", word):
                if sign not in _ALTERATIONS:
                    raise InputError(f"{word[:20]!r} in K: is not an accidental of whole semitones")
                self._key[letter.upper()] = _ALTERATIONS[sign]
        self._accidentals.clear()

    def tokens(self, line: str) -> Iterator[re.Match[str]]:
        """The signs that bear on pitch or time. Chord symbols, decorations, slurs and spacing are dropped."""
        breaks = "!" in self._instructions.get("linebreak", "")
        for token in _TOKEN.finditer(line):
            if token["unknown"]:
                raise InputError(f"cannot read the music at {line[token.start() :][:20]!r}")
            if token["old_chord"] and not (breaks or self._instructions.get("decoration") == "+"):
                yield from self.tokens(f"[{token['old_chord']}]{token['old_length']}")
            elif token["between"] and breaks:
                yield from self.tokens(token["between"])
            elif token.lastgroup not in (None, "old_length", "between"):
                yield token

    def take(self, token: re.Match[str], row: int) -> int:
        """Returns how many notes and bars the sign adds."""
        bars = len(self.bars)
        if token["letter"]:
            self._note(token, row)
        elif token["bar"]:
            self._bar_line(re.sub(r"\s", "", token["bar"]), token["bar_ending"])
        elif self._in_grace or token["mark"] in ("{", "{/", "}"):  # grace notes take no time, whatever is among them
            self._in_grace = token["mark"] != "}"
        elif token["rest"] in ("z", "x"):
            self._advance([], self._unit * _multiple(token["rest_length"]))
        elif token["rest"]:  # so many bars, each of which has a number
            check_length(count := round(_multiple(token["rest_length"])))
            for index in range(count):
                self._advance([], (self._new_bar() if index else self.bars[-1]).metre)
        elif token["ending"]:
            self._begin_ending(token["ending"])
        elif token["tuplet"]:
            notes, time, count = (int(part or 0) for part in [*token["tuplet"].split(":"), "", ""][:3])
            usual = 3 if notes in (2, 4, 8) or (self._compound and notes not in (3, 6)) else 2
            self._tuplet = (time or usual) / notes, count or notes
        elif token["broken"]:
            short = 0.5 ** len(token["broken"])
            factor, self._next_factor = (2 - short, short) if ">" in token["broken"] else (short, 2 - short)
            self._stretch(factor)
        elif token["close_chord"]:
            chord, self._chord = self._chord, None
            if chord:
                self._advance(chord, chord[0][0].duration, _multiple(token["chord_length"]))
        elif token["mark"] == "[":
            self._chord = []
        elif token["mark"] == "-":
            for note, _ in self._chord[-1:] if self._chord else self._last:
                note.tied = True
        elif token["mark"] == "&":
            self._now, self._overlaid = 0.0, self.bars[-1].length
        return bool(token["letter"]) + len(self.bars) - bars

    def _note(self, token: re.Match[str], row: int) -> None:
        letter, step = token["letter"], token["letter"].upper()
        octave = 5 + letter.islower() + token["octave"].count("'") - token["octave"].count(",")
        natural = 12 * octave + SEMITONES[step]
        propagation = self._instructions.get("propagate-accidentals")
        scope = natural if propagation == "octave" else step
        alteration = self._accidentals.get(scope, self._key.get(step, 0))
        if token["accidental"]:
            alteration = _ALTERATIONS[token["accidental"]]
            if propagation != "not":
                self._accidentals[scope] = alteration
        pitch = natural + alteration + sum(self._shifts.values())
        if not token["accidental"]:  # a tie carries its accidental over the bar line
            pitch = next((note.pitch for note, written in self._last if note.tied and written == natural), pitch)
        note = Note(pitch, self._now, 0.0 if self._in_grace else self._unit * _multiple(token["length"]), row)
        note.key = key_number(self._tonic[0] + sum(self._shifts.values()), self._tonic[1]) if self._tonic else 0
        self.bars[-1].notes.append(note)
        if self._chord is not None and not self._in_grace:
            self._chord.append((note, natural))
        elif not self._in_grace:
            self._advance([(note, natural)], note.duration)

    def _advance(self, notes: list[tuple[Note, int]], length: float, factor: float = 1.0) -> None:
        ratio, remaining = self._tuplet
        self._last, self._last_length, self._now = notes, length, self._now + length
        self._stretch(factor * self._next_factor * (ratio if remaining else 1.0))
        self._tuplet, self._next_factor = (ratio, max(0, remaining - 1)), 1.0

    def _stretch(self, factor: float) -> None:
        """Lengthen or shorten the latest note, chord or rest."""
        for note, _ in self._last:
            note.duration *= factor
        self._now += self._last_length * (factor - 1)
        self._last_length *= factor
        self.bars[-1].length = max(self._now, self._overlaid)

    def _new_bar(self) -> Bar:
        latest = self.bars[-1]
        if latest.length:
            self.bars.append(Bar(metre=latest.metre, ending=latest.ending))
            self._now = self._overlaid = 0.0
        return self.bars[-1]

    def _bar_line(self, sign: str, ending: str | None) -> None:
        if self._chord is not None or self._in_grace:
            raise InputError("a chord or a group of grace notes is still open at the bar line")
        inner = sign.lstrip(":")
        if repeats := len(sign) - len(inner) if inner else len(sign) // 2:
            next((bar for bar in reversed(self.bars) if bar.length), self.bars[-1]).passes = repeats + 1
        opens, plain = ":" in inner or bool(repeats and not inner), sign in ("|", ":", "[|]")
        self._in_repeat = opens or (self._in_repeat and not repeats)
        bar = self._new_bar()
        bar.opens_repeat |= opens or not (plain or repeats or self._in_repeat)  # a double bar stands in for `|:`
        bar.ending = bar.ending if plain else frozenset()
        if ending:
            self._begin_ending(ending)
        self._accidentals.clear()

    def _begin_ending(self, label: str) -> None:
        bar = self._new_bar()
        bar.ending, bar.opens_repeat = ending_passes(label), False
        self._last = self._before_endings = self._last if 1 in bar.ending else self._before_endings  # for their ties
