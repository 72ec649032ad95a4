"""MusicXML, plain or compressed (.mxl), partwise or timewise. Pitches are as they sound."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from ritornel.data.decoding import open_archive, plain_name, read_bytes
from ritornel.data.faults import located, unreadable, warn
from ritornel.data.limits import LARGEST_MELODY
from ritornel.data.markup import elements, line_of
from ritornel.data.melody import melody
from ritornel.data.notation import SEMITONES, Bar, Note, ending_passes, key_number, play
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError


def read(path: str, reading: Reading) -> Iterator[Record]:
    root = _document(path)
    if root.tag not in ("score-partwise", "score-timewise"):
        raise InputError(f"not a MusicXML score: its root is <{root.tag}>", path)
    names = {part.get("id"): part.findtext("part-name", "").strip() for part in root.iter("score-part")}
    measures: dict[str | None, list[tuple[Element, Element]]] = {}
    for outer in root:
        for inner in outer:
            if {outer.tag, inner.tag} == {"part", "measure"}:
                part, measure = (outer, inner) if outer.tag == "part" else (inner, outer)
                measures.setdefault(part.get("id"), []).append((measure, inner))
    bars = [Bar() for _ in range(max(map(len, measures.values()), default=0))]
    for index, contents in enumerate(measures.values()):
        staff = _Staff(index, path)
        for bar, (measure, content) in zip(bars, contents, strict=False):
            number = measure.get("number", "")
            bar.number = int(number) if number.isdecimal() and len(number) < 10 else None
            staff.fill(bar, content)
            if index == len(measures) - 1 and not bar.length and measure.get("implicit") != "yes":
                bar.length = bar.metre  # it is empty in every part
    with located(path):
        notes = play(bars, reading.repeats == "expand")
    yield melody(notes, [names.get(part, "") for part in measures], reading, path, plain_name(path).stem)


def _document(path: str) -> Element:
    if not (content := read_bytes(path)).startswith(b"PK"):
        return next(elements(io.BytesIO(content), path))
    with unreadable(".mxl archive", path), open_archive(content, path, LARGEST_MELODY) as archive:
        listed = next(elements(archive.open("META-INF/container.xml"), path, "rootfile"))
        return next(elements(archive.open(listed.get("full-path", "")), path))


@dataclass
class _Staff:
    """What one part carries from bar to bar."""

    part: int
    source: str
    divisions: float = 1.0
    metre: float = 0.0
    transposition: float = 0.0
    ending: frozenset[int] = frozenset()
    rounded: bool = False
    key: int = 0

    def fill(self, bar: Bar, measure: Element) -> None:
        now = onset = 0.0
        bar.ending |= self.ending
        for element in measure:
            try:
                if element.tag == "attributes":
                    self._set(element)
                elif element.tag == "barline":
                    self._mark(bar, element)
                elif element.tag in ("note", "forward", "backup"):
                    grace = element.find("grace") is not None
                    duration = 0.0 if grace else _number(element, "duration") / self.divisions
                    if element.find("chord") is None:
                        onset = now
                        now = max(0.0, now - duration) if element.tag == "backup" else now + duration
                    bar.length = max(bar.length, now)
                    if (pitch := element.find("pitch")) is not None and element.find("cue") is None:
                        kinds = {tie.get("type") for tie in (*element.iter("tie"), *element.iter("tied"))}
                        ties = "start" in kinds, "stop" in kinds
                        bar.notes.append(Note(self._pitch(pitch), onset, duration, line_of(element), self.part, *ties))
                        bar.notes[-1].key = self.key
            except (ValueError, KeyError, ArithmeticError) as error:
                cause = f"cannot read the <{element.tag}> in bar {bar.number}: {error}"
                raise InputError(cause, self.source, line_of(element)) from None
        bar.metre = bar.metre or self.metre

    def _pitch(self, pitch: Element) -> int:
        natural = 12 * (_number(pitch, "octave") + 1) + SEMITONES[pitch.findtext("step", "").strip().upper()]
        if (alter := float(pitch.findtext("alter") or 0) + self.transposition) % 1 and not self.rounded:
            warn("microtones, such as this <alter>, are rounded to semitones", self.source, line_of(pitch))
            self.rounded = True
        return round(natural) + round(alter)

    def _set(self, attributes: Element) -> None:
        if attributes.find("divisions") is not None:
            self.divisions = _number(attributes, "divisions", least=1e-6)
        if (time := attributes.find("time")) is not None:
            pairs = zip(time.findall("beats"), time.findall("beat-type"), strict=True)
            self.metre = sum(4 * sum(map(float, (n.text or "").split("+"))) / int(d.text or "") for n, d in pairs)
            if not 0 <= self.metre < 1e12:
                raise ValueError("its <time> is out of range")
        if (shift := attributes.find("transpose")) is not None:
            self.transposition = float(shift.findtext("chromatic") or 0)
            self.transposition += 12 * int(shift.findtext("octave-change") or 0)
        if (key := attributes.find("key")) is not None:  # a signature without a mode leaves the tonic open
            minor, fifths = (mode := key.findtext("mode")) == "minor", key.findtext("fifths", "")
            stated = mode in ("major", "minor") and fifths.strip().lstrip("+-").isdecimal()
            self.key = key_number(7 * int(fifths) + 9 * minor + self.transposition, minor) if stated else 0

    def _mark(self, bar: Bar, barline: Element) -> None:
        for repeat in barline.iter("repeat"):
            if repeat.get("direction") == "forward":
                bar.opens_repeat = True
            else:
                bar.passes = int(repeat.get("times", 2))
        for ending in barline.iter("ending"):
            self.ending = ending_passes(ending.get("number", "")) if ending.get("type") == "start" else frozenset()
            bar.ending |= self.ending


def _number(element: Element, tag: str, least: float = 0) -> float:
    text = element.findtext(tag)
    if text is None or not least <= float(text) < 1e12:
        raise ValueError(f"its <{tag}> is missing or out of range")
    return float(text)
