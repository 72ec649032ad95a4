"""The one place where files become text: compression, encodings and line ends."""

import codecs
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, cast

import numpy as np
from xopen import isal_zlib, xopen, zstd

from ritornel import progress
from ritornel.data import limits
from ritornel.errors import InputError
from ritornel.files import check_input

Source = str | os.PathLike[str]
Piece = tuple[int, str, bool]  # its first line's number, its text with LF for line ends, and whether its last line ends
Remedy = str | None  # what to do about a file in another encoding; None where stray bytes do not matter

STANDARD_INPUT = "-"
COMPRESSORS: dict[str, Any] = {
    f".{kind}": partial(xopen, compresslevel=6, threads=0, format=kind) for kind in ("gz", "xz", "bz2", "zst")
}
PIECE = 1 << 18  # characters; a longer line arrives in several pieces
NAME_ENCODING = "name its encoding with --encoding, such as windows-1252 (Western Europe and the Americas)"
SAVE_AS_UTF8 = "save it as UTF-8"

_STRETCH = 1 << 14  # characters
_UNREADABLE = OSError, EOFError, lzma.LZMAError, zstd.ZstdError, (isal_zlib or zlib).error
_BYTE_ORDER_MARKS = {"utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-16": (codecs.BOM_LE, codecs.BOM_BE)}
_STRAY = re.compile("[\0\udc80-\udcff]")
# In the title of a tune, a byte that is not UTF-8 is read so.
WINDOWS_1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "surrogateescape") for byte in range(128, 256)}


def plain_name(path: Source) -> Path:
    """A file's name without the suffix of its compression."""
    return Path(name.stem) if (name := Path(path)).suffix.lower() in COMPRESSORS else name


def plain_suffix(path: Source) -> str:
    """The suffix that names a file's format, in lower case: `.csv` for `log.CSV.gz`."""
    return plain_name(path).suffix.lower()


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
            stack.enter_context(_reading(path, file))
            readable = file if hasattr(file, "peek") else io.BufferedReader(file)
            is_word = re.match(rb"BZh(?![1-9](1A|\x17))", readable.peek(6))  # xopen goes by those three letters
            stream = cast(io.BufferedReader, readable if is_word else xopen(readable, "rb", threads=0))
            if not stream.peek(1):
                raise InputError("the file is empty", path)
            yield stream
    except _UNREADABLE as error:
        cause = getattr(error, "strerror", None) or f"the compressed data is damaged ({error})"
        raise InputError(f"cannot be read: {cause}", path) from None


def _reading(path: Source, file: io.BufferedReader) -> AbstractContextManager[object]:
    """The stage of progress. Most work keeps step with its reading, so the place in the file tells how far it is."""
    if file.isatty():
        return progress.hidden()
    title = "standard input" if path == STANDARD_INPUT else Path(path).name
    size = os.fstat(file.fileno()).st_size if progress.is_shown() and file.seekable() else 0
    if not size:
        return progress.stage(title)

    def share() -> float:
        try:
            return file.raw.tell() / size
        except ValueError:  # its reader has closed it
            return 1.0

    return progress.stage(title, share)


def read_bytes(path: Source) -> bytes:
    with open_binary(path) as stream:
        return stream.read()


def open_archive(content: bytes, source: str, largest: int | None = None) -> zipfile.ZipFile:
    """Refuses one that would fill the memory. `zipfile` reads no further into a member than its declared size."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    limits.check_size(sum(member.file_size for member in archive.infolist()), len(content), largest, source)
    return archive


def check_expansion(path: Source, largest: int | None = None) -> None:
    """Refuse a file that would fill the memory. Declared sizes cannot be trusted, so this reads it through."""
    if path != STANDARD_INPUT and os.path.isfile(path):  # noqa: PTH113 - a pipe can be read only once
        with open_binary(path) as stream:
            while stream.read(1 << 20):
                limits.check_size(stream.tell(), Path(path).stat().st_size, largest, path)


def _decoded(
    path: Source, encoding: str | None, remedy: Remedy, newline: str | None, size: int, longest: int
) -> Iterator[tuple[int, str]]:
    """`size` characters at a time and up to `longest` more to end the line, each with its first line's number."""
    with open_binary(path) as stream:
        marked = (name for name, marks in _BYTE_ORDER_MARKS.items() if stream.peek(4).startswith(marks))
        codec = codecs.lookup(encoding or next(marked, "utf-8")).name
        file = io.TextIOWrapper(stream, codec, "surrogateescape", newline)
        line = 1
        try:
            texts = iter(lambda: file.read(size) + file.readline(longest), "")
            if not (first := next(texts, "").removeprefix("\ufeff")):
                raise InputError("the file is empty", path)
            for text in chain([first], texts):
                if ("\0" in text or not text.isascii()) and codec != "iso8859-1" and (stray := _STRAY.search(text)):
                    if remedy:
                        cause = "binary data, not" if "\0" in text else "this is not"
                        row = line + _line_ends(text[: stray.start()])
                        raise InputError(f"{cause} {codec.upper()} text; {remedy}", path, row)
                    text = _STRAY.sub("\ufffd", text.translate(WINDOWS_1252))
                yield line, text
                line += _line_ends(text)
        except UnicodeError:
            raise InputError(f"this is not {codec} text; {remedy or NAME_ENCODING}", path, line) from None
        finally:
            if not file.closed:
                file.detach()  # standard input must stay open


def _line_ends(text: str) -> int:
    # NumPy counts several times as fast as `str.count`.
    feeds = int(np.count_nonzero(np.frombuffer(text.encode(errors="replace"), np.uint8) == ord("\n")))
    return feeds + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def read_stretches(path: Source, encoding: str | None, size: int = _STRETCH) -> Iterator[Piece]:
    """Lines, about `size` characters at a time."""
    stretches = _decoded(path, encoding, NAME_ENCODING, None, size, PIECE)
    for (line, text), (_, more) in pairwise(chain(stretches, [(0, "")])):
        yield line, text, text.endswith("\n") or not more


def in_lines(stretches: Iterable[Piece]) -> Iterator[Piece]:
    for first, text, ended in stretches:
        for line, piece in enumerate(io.StringIO(text), first):
            yield line, piece, ended or piece.endswith("\n")


def read_lines(path: Source, encoding: str | None = None, remedy: Remedy = NAME_ENCODING) -> Iterator[str]:
    """Whole lines, each with its own line end. Only LF, CRLF and CR end a line."""
    for line, text in _decoded(path, encoding, remedy, "", _STRETCH, limits.LONGEST_LINE):
        if len(text) > limits.LONGEST_LINE:
            last = line + _line_ends(text.rstrip("\r\n"))
            raise InputError(f"the line is over {limits.LONGEST_LINE:,} characters long", path, last)
        yield from io.StringIO(text, newline="")


def read_blocks(path: Source, size: int = _STRETCH) -> Iterator[tuple[int, str]]:
    """A file that is to be held, as `size` characters or so of whole lines, each with its first line's number."""
    check_expansion(path)
    for line, text in _decoded(path, None, SAVE_AS_UTF8, None, size, -1):
        yield line, text if text.endswith("\n") else text + "\n"


def read_text(path: Source) -> str:
    """A whole file, with every line ended by LF."""
    return "".join(text for _, text in read_blocks(path))
