"""ABC 2.1, with many tunes a file. Each voice is a part. Fields are read here, and the music by `abc_voice`."""

import logging
import re
from collections.abc import Iterator
from copy import deepcopy

from ritornel.data.decoding import read_lines
from ritornel.data.formats.abc_voice import Voice, tokens
from ritornel.data.limits import MOST_SECTIONS
from ritornel.data.melody import file_stem, melody
from ritornel.data.notation import Note, check_length, play
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError

Lines = list[tuple[int, str]]

_FIELD = re.compile(r"([A-Za-z+]):(?![|:])(.*)")
_COMMENT = re.compile(r"(?<!\\)%.*")


def read(path: str, reading: Reading) -> Iterator[Record]:
    shared, tunes = _split(path, reading)
    if not tunes:
        raise InputError("there is no tune: one starts with an X: line, and its music follows a K: line", path)
    for lines in tunes:
        try:
            yield _Tune(path).read(shared + lines, reading)
        except InputError as error:
            if len(tunes) == 1:
                raise
            if not reading.skip_bad:
                raise InputError(f"{error}; --skip-bad goes on without this tune") from None
            logging.getLogger("ritornel").warning(f"skipped a tune: {error}")


def _split(path: str, reading: Reading) -> tuple[Lines, list[Lines]]:
    """The fields above the first tune, which apply to all, and each tune's lines. Free text is dropped."""
    blocks: list[Lines] = [[]]
    in_text = in_music = ended = False
    for row, written in enumerate(read_lines(path, reading.encoding), 1):
        line = written.strip()
        if in_text or line.startswith("%%begin"):
            in_text = not line.startswith("%%end")
        elif line.startswith("X:"):
            blocks.append([(row, line)])
            in_music = ended = False
        elif not line:
            ended = in_music
        elif (line := _COMMENT.sub("", re.sub("^%%", "I:", line)).strip()) and (not ended or _is_music(line)):
            blocks[-1].append((row, line))
            in_music, ended = in_music or not _FIELD.match(line), False
    if len(blocks) == 1 and any(line.startswith("K:") for _, line in blocks[0]):
        return [], blocks
    return [(row, line) for row, line in blocks[0] if line[:2] in ("M:", "L:", "I:")], blocks[1:]


def _is_music(line: str) -> bool:
    """The standard ends a tune at a blank line, but people leave them between staves, and no music may be lost."""
    return line[0] in "PVKML" if _FIELD.match(line) else line.count("|") > 1 or line.endswith(("|", "|]"))


class _Tune:
    def __init__(self, source: str) -> None:
        self._source = source
        self._header: dict[str, str] = {}
        self._defaults = self._voice = Voice()
        self._voices: dict[str, Voice] = {}
        self._declared: dict[str, str] = {}  # voices that the header describes
        self._in_body = False

    def read(self, lines: Lines, reading: Reading) -> Record:
        size = 0
        for row, line in lines:
            try:
                if field := _FIELD.match(line):
                    self._set(field[1], field[2].strip())
                elif self._in_body:
                    for token in tokens(line):
                        if token["field"]:
                            self._set(token["field"][0], token["field"][2:].strip())
                        else:
                            size += self._voice.take(token, row)
                            check_length(size)
            except InputError as error:
                raise InputError(str(error), self._source, row) from None
        name = " ".join(filter(None, (self._header.get("X"), self._header.get("T")))) or file_stem(self._source)
        if not self._in_body:
            raise InputError(f"the tune {name!r} has no K: line", self._source, lines[-1][0])
        voices = [voice for voice in self._voices.values() if any(bar.notes for bar in voice.bars)]
        notes: list[Note] = []
        for part, voice in enumerate(voices):
            try:
                order = _playing_order(self._header.get("P", ""), voice) if reading.repeats == "expand" else None
                played = play(voice.bars, reading.repeats == "expand", order)
                check_length(len(notes) + len(played))
            except InputError as error:
                raise InputError(str(error), self._source, lines[-1][0]) from None
            for note in played:
                note.part = part
            notes += played
        return melody(notes, [voice.name for voice in voices], reading, self._source, name)

    def _set(self, field: str, value: str) -> None:
        if field == "V" and value:
            label, _, properties = value.partition(" ")
            if self._in_body:
                self._switch(label)
                self._voice.describe(properties)
            else:
                self._declared[label] = properties
        elif self._in_body:
            self._voice.set(field, value)
        else:
            self._header.setdefault(field, value)
            if field != "P":
                self._defaults.set(field, value)
            if field == "K":
                self._in_body = True
                self._switch(next(iter(self._declared), "1"))

    def _switch(self, label: str) -> None:
        if label not in self._voices:
            self._voices[label] = voice = deepcopy(self._defaults)
            voice.name = label
            voice.describe(self._declared.get(label, ""))
        self._voice = self._voices[label]


def _playing_order(order: str, voice: Voice) -> list[str] | None:
    """The sections that a header such as `P:A2(BC)2` lists, unless it is free text or names none of this voice."""
    order = re.sub(r"[. ]", "", order)
    labels = {bar.section for bar in voice.bars}
    if not set(re.sub(r"[()\d]", "", order)) <= labels:
        return None
    while len(order) <= MOST_SECTIONS and (group := re.search(r"([A-Z])(\d{1,3})|\(([A-Z]*)\)(\d{0,3})", order)):
        times = int(group[2] or group[4] or 1)
        order = order[: group.start()] + (group[1] or group[3]) * times + order[group.end() :]
    if len(order) > MOST_SECTIONS:
        raise InputError(f"the playing order in P: is over {MOST_SECTIONS:,} sections long")
    return list(order) if set(order) <= labels else None
