"""Reading a pipe or a growing file: whatever lines have come are read together, and none waits for another."""

import codecs
import csv
import io
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import IO

from ritornel import progress
from ritornel.data import tables
from ritornel.data.decoding import NAME_ENCODING, STANDARD_INPUT
from ritornel.data.faults import warn
from ritornel.data.formats import delimited, jsonl
from ritornel.data.limits import LONGEST_LINE
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError

_BURST = 1 << 15  # bytes
_PAUSE = 0.02  # seconds, at the end of a file
_UNDECODED = re.compile("[\udc80-\udcff]")  # the bytes that the decoder could not read

Parse = Callable[[list[str], int], Iterable[Record]]  # lines, and the number of the first


def bursts(path: str, reading: Reading) -> Iterator[list[Record]]:
    """A record has the events of one case that came together. A line that cannot be read is named and passed over."""

    def sentences(lines: list[str], first: int) -> Iterator[Record]:
        for row, line in enumerate(lines, first):
            yield Record(reading.split(line.rstrip("\n"), path, row), path, row, row, follows=reading.continuous)

    parse: Parse | None = None if reading.symbol or reading.text else sentences
    header, reading = None, reading.model_copy(update={"arriving": True})
    for first, lines in _lines(path, reading.encoding):
        if first == 1 and lines and ("\0" in lines[0] or lines[0].startswith("<?xml")):
            raise InputError("--follow reads only uncompressed lines of text, CSV, TSV or JSON", path)
        if not parse and (top := next(filter(str.strip, lines), None)):
            _check_decoded([top], first + lines.index(top), path)
            parse, header = _parser(top, reading, path)
        if parse:  # a log that was rotated brings its header again
            yield from _readable(parse, ["\n" if line.strip() == header else line for line in lines], first, path)


def _parser(top: str, reading: Reading, path: str) -> tuple[Parse, str | None]:
    """The way to read what begins with the line `top`, and that line if it is a header."""
    if top.lstrip().startswith("{"):
        return lambda lines, first: tables.sequences(jsonl.rows(lines, path, first), reading, path), None
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    separator = delimited.separator_of([top], reading, path)
    header = next(delimited.grid(iter([top]), separator, path))
    for asked in reading.text, reading.sequence, reading.symbol, reading.time, reading.attribute_names:
        for name in tables.column_names(asked or (), header[1]):
            tables.find_column(name, header[1], path, 1)

    def parse(lines: list[str], first: int) -> Iterable[Record]:
        cells = chain([header], delimited.grid(iter(lines), separator, path, first))
        return tables.sequences(tables.name_cells(cells, reading, path), reading, path)

    return parse, top.strip()


def _check_decoded(lines: list[str], first: int, path: str) -> None:
    for number, line in enumerate(lines, first):
        if not line.isascii() and _UNDECODED.search(line):
            raise InputError(f"the line is in another encoding; {NAME_ENCODING}", path, number)


def _readable(parse: Parse, lines: list[str], first: int, path: str) -> Iterator[list[Record]]:
    try:
        _check_decoded(lines, first, path)
        found = list(parse(lines, first))
    except InputError as error:
        if not (half := len(lines) // 2):
            warn(f"passed over: {error}")
            return
        yield from _readable(parse, lines[:half], first, path)
        yield from _readable(parse, lines[half:], first + half, path)
    else:
        if found:
            yield found


def _lines(path: str, encoding: str | None) -> Iterator[tuple[int, list[str]]]:
    """Whole lines, with the first one's number. A pipe ends; a file is read again if it is emptied or replaced."""
    growing = path != STANDARD_INPUT and Path(path).is_file()
    while True:
        with (
            nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else Path(path).open("rb") as file,
            progress.hidden(),
        ):
            yield from _whole_lines(_texts(file, path, encoding, growing), path)
        if not growing:
            return


def _texts(file: IO[bytes], path: str, encoding: str | None, growing: bool) -> Iterator[str]:
    """Whatever has come, until the file ends or, if it is `growing`, is replaced."""
    decoder = None
    while (data := file.read1(_BURST)) or (growing and not _replaced(file, path)):  # type: ignore[attr-defined]
        if not data:
            time.sleep(_PAUSE)
            continue
        codec = encoding or ("utf-16" if data[:2] in (codecs.BOM_LE, codecs.BOM_BE) else "utf-8-sig")
        decoder = decoder or codecs.getincrementaldecoder(codec)("surrogateescape")
        yield decoder.decode(data)


def _whole_lines(texts: Iterable[str], path: str) -> Iterator[tuple[int, list[str]]]:
    """Each text is searched once, so the work is linear in a line's length."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    number = 1
    unfinished = io.StringIO()
    for text in texts:
        *lines, rest = newlines.decode(text).split("\n")
        if lines:
            lines[0] = unfinished.getvalue() + lines[0]
            unfinished = io.StringIO()
            yield number, [f"{line}\n" for line in lines]
            number += len(lines)
        unfinished.write(rest)
        if unfinished.tell() > LONGEST_LINE:
            raise InputError(f"the line is over {LONGEST_LINE:,} characters long", path, number)
    if last := unfinished.getvalue() + newlines.decode("", final=True):
        yield number, [last]


def _replaced(file: IO[bytes], path: str) -> bool:
    with suppress(FileNotFoundError):  # its successor is still to come
        return not os.path.samestat(now := Path(path).stat(), os.fstat(file.fileno())) or now.st_size < file.tell()
    return False
