"""The one place where files become text: compression, encodings and line ends."""

import codecs
import io
import logging
import lzma
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count, repeat
from pathlib import Path
from typing import Any, cast

import chardet
from xopen import isal_zlib, xopen, zstd

from ritornel.data import limits
from ritornel.errors import InputError
from ritornel.files import check_input

Source = str | os.PathLike[str]
Piece = tuple[int, str, bool]  # the number of its first line, its text, and whether its last line ends here
Remedy = str | None  # what to do about a file in another encoding; None where stray bytes do not matter

STANDARD_INPUT = "-"
COMPRESSORS: dict[str, Any] = {
    f".{kind}": partial(xopen, compresslevel=6, threads=0, format=kind) for kind in ("gz", "xz", "bz2", "zst")
}
PIECE = 1 << 18  # characters; a longer line arrives in several pieces
NAME_ENCODING, SAVE_AS_UTF8 = "name its encoding with --encoding", "save it as UTF-8"

_UNREADABLE = OSError, EOFError, lzma.LZMAError, zstd.ZstdError, (isal_zlib or zlib).error
# On a short file the detector picks the wrong code page, and takes binary data for UTF-16 without a mark.
_MARKED = "utf-16", "utf-32"
_STRAY = re.compile("[\0\udc80-\udcff]")
_WINDOWS_1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "surrogateescape") for byte in range(128, 256)}


def plain_suffix(path: Source) -> str:
    """The suffix that names a file's format, in lower case: `.csv` for `log.CSV.gz`."""
    name = Path(os.fspath(path).lower())
    return name.with_suffix("").suffix if name.suffix in COMPRESSORS else name.suffix


@contextmanager
def open_binary(path: Source) -> Iterator[io.BufferedReader]:
    """The bytes of a file, or of standard input for `-`, decompressed if they are compressed."""
    check_input(path)
    try:
        with ExitStack() as stack:
            file: Any = sys.stdin.buffer
            if path != STANDARD_INPUT:
                file = stack.enter_context(Path(path).open("rb"))
                file.raw.name = ""  # xopen would trust it, and browsers decompress a download without renaming it
            readable = file if hasattr(file, "peek") else io.BufferedReader(file)
            stream = cast(io.BufferedReader, xopen(readable, "rb", threads=0))
            if not stream.peek(1):
                raise InputError("the file is empty", path)
            yield stream
    except _UNREADABLE as error:
        cause = getattr(error, "strerror", None) or f"the compressed data is damaged ({error})"
        raise InputError(f"cannot be read: {cause}", path) from None


def check_expansion(path: Source, largest: int | None = None) -> None:
    """Refuse a file that would fill the memory. Declared sizes cannot be trusted, so this reads it through."""
    if path != STANDARD_INPUT and os.path.isfile(path):  # noqa: PTH113 - a pipe can be read only once
        with open_binary(path) as stream:
            while stream.read(1 << 20):
                limits.check_size(stream.tell(), Path(path).stat().st_size, largest, path)


def read_stretches(
    path: Source, encoding: str | None, size: int = 1 << 14, remedy: Remedy = NAME_ENCODING
) -> Iterator[Piece]:
    """Lines, about `size` characters at a time. Without `encoding`, stray bytes in UTF-8 are Windows-1252."""
    with open_binary(path) as stream:
        found = chardet.detect(stream.peek(4096), max_bytes=4096, include_encodings=_MARKED, no_match_encoding=None)
        codec = codecs.lookup(encoding or found["encoding"] or "utf-8").name
        text, line, warned = io.TextIOWrapper(stream, codec, "surrogateescape", newline=""), 1, False
        try:
            for stretch, ended in _stretches(text, size):
                if not stretch:
                    raise InputError("the file is empty", path)
                if codec != "iso8859-1" and ("\0" in stretch or not stretch.isascii()) and _STRAY.search(stretch):
                    read = stretch.translate(_WINDOWS_1252) if codec == "utf-8" and not encoding else stretch
                    if remedy and (row := _stray_line(read, line)):
                        raise InputError(f"binary data, not {codec.upper()} text; if it is text, {remedy}", path, row)
                    if remedy and not warned:
                        cause = f"not UTF-8, so read as Windows-1252; if that is wrong, {remedy}"
                        logging.getLogger("ritornel").warning(f"{path}, line {_stray_line(stretch, line)}: {cause}")
                    stretch, warned = _STRAY.sub("\ufffd", read), True
                yield line, stretch, ended
                line += _line_ends(stretch)
        except UnicodeError:
            raise InputError(f"this is not {codec} text; {remedy or NAME_ENCODING}", path, line) from None
        finally:
            if not text.closed:
                text.detach()  # standard input must stay open


def _stray_line(text: str, first: int) -> int | None:
    return first + _line_ends(text[: stray.start()]) if (stray := _STRAY.search(text)) else None


def _line_ends(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def _stretches(text: io.TextIOWrapper, size: int) -> Iterator[tuple[str, bool]]:
    """Whole lines, or `PIECE` characters or more of one that goes on."""
    held = text.read(size).removeprefix("\ufeff")
    while more := text.read(size):
        # The last character stays behind, since a CR may have its LF to come.
        held += more
        cut = max(held.rfind("\n", 0, -1), held.rfind("\r", 0, -2)) + 1
        if cut:
            yield held[:cut], True
        elif len(held) > PIECE + 2:
            cut = len(held) - 2
            yield held[:cut], False
        held = held[cut:]
    yield held, True


def in_lines(stretches: Iterable[Piece]) -> Iterator[Piece]:
    for first, text, ended in stretches:
        yield from zip(count(first), io.StringIO(text, newline=""), repeat(ended))


def read_lines(path: Source, encoding: str | None = None, remedy: Remedy = NAME_ENCODING) -> Iterator[str]:
    """Whole lines, each with its own line end. Only LF, CRLF and CR end a line."""
    held = ""
    for line, piece, ended in in_lines(read_stretches(path, encoding, remedy=remedy)):
        held += piece
        if len(held) > limits.LONGEST_LINE:
            raise InputError(f"the line is over {limits.LONGEST_LINE:,} characters long", path, line)
        if ended:
            yield held
            held = ""


def read_text(path: Source, encoding: str | None = None) -> str:
    """A whole file, with every line ended by LF."""
    check_expansion(path)
    lines = read_lines(path, encoding, NAME_ENCODING if encoding else SAVE_AS_UTF8)
    return "".join(line.rstrip("\r\n") + "\n" for line in lines)
