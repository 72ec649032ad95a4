"""ABC 2.1, with many tunes a file. Each voice is a part. Fields are read here, and the music by `abc_voice`."""

import re
from collections.abc import Iterator
from copy import deepcopy

from ritornel.data.decoding import plain_name, read_lines
from ritornel.data.faults import located, skippable, warn
from ritornel.data.formats.abc_voice import FIELD_START, Voice, is_prose
from ritornel.data.limits import MOST_SECTIONS
from ritornel.data.melody import melody
from ritornel.data.notation import Note, check_length, play
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError

Lines = list[tuple[int, str]]

_FIELD = re.compile(FIELD_START)
_COMMENT = re.compile(r"(?<!\\)%.*|\x1a")


def read(path: str, reading: Reading) -> Iterator[Record]:
    (shared, *tunes), strict = _split(path, reading)
    if not tunes and any(line.startswith("K:") for _, line in shared):
        shared, tunes = [], [shared]
    shared = [(row, line) for row, line in shared if line[:2] in ("M:", "L:", "I:")]
    tunes = [tune for lines in tunes if (tune := _to_last_staff(lines, strict, path))]
    if not tunes:
        raise InputError("there is no tune: one starts with an X: line, and its music follows a K: line", path)
    for lines in tunes:
        with skippable("tune", reading.skip_bad and len(tunes) > 1, len(tunes)):
            yield _Tune(path).read(shared + lines, reading)


def _split(path: str, reading: Reading) -> tuple[list[Lines], bool]:
    """What is above the first tune, then each tune; and whether the file declares version 2.1 or later."""
    blocks: list[Lines] = [[]]
    in_text, strict, field = False, False, 0
    for row, written in enumerate(map(str.strip, read_lines(path, reading.encoding, remedy=None)), 1):
        strict |= written.startswith(("%abc-2.1", "%abc-2.2"))
        line = _COMMENT.sub("", re.sub("^%%", "I:", written)).strip()
        blocks += [[]] if line.startswith("X:") and not in_text else []
        lines = blocks[-1]
        if in_text or written.startswith("%%begin"):
            in_text = not written.startswith("%%end")
        elif not line.startswith("+:") and (line or not written):
            field = len(lines) if _FIELD.match(written) else field
            lines.append((row, line))
        elif line and lines and len(lines[field][1]) < 1000:  # it carries on the latest field
            lines[field] = lines[field][0], f"{lines[field][1]} {line[2:].strip()}"
    return blocks, strict


def _to_last_staff(lines: Lines, strict: bool, path: str) -> Lines:
    """An empty line ends a tune. But people leave them between staves, so unless `strict`, plain music goes on."""
    key = last = next((index for index, (_, line) in enumerate(lines) if line.startswith("K:")), 0)
    staves = [index for index, (_, line) in enumerate(lines) if index > key and line and not _FIELD.match(line)]
    for index in staves:
        music = not is_prose(lines[index][1]) and ("|" in lines[index][1] or last == key)
        if (strict or not music) and not all(line for _, line in lines[last:index]):
            break
        last = index
    lost = [row for row, line in lines[last + 1 :] if "|" in line and not _FIELD.match(line) and not is_prose(line)]
    if lost or last == key:
        warn("music after an empty line is not read" if lost else "a tune has no music", path, [*lost, lines[0][0]][0])
    return lines[: last + 1] if last > key else []


class _Tune:
    def __init__(self, source: str) -> None:
        self._source = source
        self._header: dict[str, str] = {}
        self._defaults = self._voice = Voice()
        self._voices: dict[str, Voice] = {}  # none until the header ends
        self._declared: dict[str, list[str]] = {}  # the header's descriptions of each voice

    def read(self, lines: Lines, reading: Reading) -> Record:
        size = 0
        for row, line in lines:
            with located(self._source, row):
                if _FIELD.match(line):
                    self._set(line)
                elif self._voices and "|" not in line and is_prose(line, words=2):
                    warn("a line of words among the music is not read", self._source, row)
                elif self._voices:
                    for token in self._voice.tokens(line):
                        if token["field"]:
                            self._set(token["field"])
                        elif token["reserved"]:
                            warn(f"{token[0]!r} means nothing in ABC, and is ignored", self._source, row)
                        else:
                            check_length(size := size + self._voice.take(token, row))
        name = " ".join(filter(None, (self._header.get("X"), self._header.get("T")))) or plain_name(self._source).stem
        if not self._voices:
            raise InputError(f"the tune {name!r} has no K: line", self._source, lines[-1][0])
        voices, notes = [voice for voice in self._voices.values() if any(bar.notes for bar in voice.bars)], list[Note]()
        with located(self._source, lines[-1][0]):
            for part, voice in enumerate(voices):
                order = _playing_order(self._header.get("P", ""), {bar.section for bar in voice.bars})
                notes += play(voice.bars, reading.repeats == "expand", order, part)
                check_length(len(notes))
        return melody(notes, [voice.name for voice in voices], reading, self._source, name)

    def _set(self, line: str) -> None:
        field, value = line[0], line[2:].strip()
        if field == "V" and value:
            label, properties = (*value.split(maxsplit=1), "")[:2]
            if self._voices:
                self._switch(label)
                self._voice.describe(properties)
            else:
                self._declared.setdefault(label, []).append(properties)
        elif self._voices:
            for voice in (self._defaults, *self._voices.values()) if field == "P" else (self._voice,):
                voice.set(field, value)
        else:
            self._header.setdefault(field, value)
            if field != "P":
                self._defaults.set(field, value)
            if field == "K":
                self._switch(next(iter(self._declared), "1"))

    def _switch(self, label: str) -> None:
        if label not in self._voices:
            self._voices[label] = voice = deepcopy(self._defaults)
            voice.name = label
            for properties in self._declared.get(label, ()):
                voice.describe(properties)
        self._voice = self._voices[label]


def _playing_order(order: str, labels: set[str | None]) -> list[str]:
    """The sections that a header such as `P:A2(BC)2` lists, unless it is free text or names none of this voice."""
    order = re.sub(r"[. ]", "", order)
    known = set(re.sub(r"[()\d]", "", order)) <= labels
    while len(order) <= MOST_SECTIONS and (group := re.search(r"([A-Z])(\d{1,3})|\(([A-Z]*)\)(\d{0,3})", order)):
        times = int(group[2] or group[4] or 1)
        order = order[: group.start()] + (group[1] or group[3]) * times + order[group.end() :]
    return list(order) if known and (order.isalpha() or len(order) > MOST_SECTIONS) else []
