"""The one place where files become text: compression, encodings, byte-order marks and line ends."""

import bz2
import codecs
import gzip
import io
import logging
import lzma
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count, repeat
from pathlib import Path
from typing import Any, cast

from ritornel.data import limits
from ritornel.errors import InputError

Source = str | os.PathLike[str]

STANDARD_INPUT = "-"
COMPRESSORS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
PIECE = 1 << 18  # characters; a longer line arrives in several pieces

# What to do about a file in another encoding, where the command has the option and where it has not.
NAME_ENCODING, SAVE_AS_UTF8 = "name its encoding with --encoding", "save it as UTF-8"

_DECOMPRESSORS: dict[bytes, Any] = {rb"\x1f\x8b": gzip.open, rb"\xfd7zXZ\0": lzma.open, rb"BZh[1-9]1AY": bz2.open}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_UNDECODED = re.compile("[\udc80-\udcff]")
_NOT_TEXT = re.compile("[\0-\x08\x0e-\x19\udc81\udc8d\udc8f\udc90\udc9d]")


def plain_suffix(path: Source) -> str:
    """The suffix that names a file's format, in lower case: `.csv` for `log.CSV.gz`."""
    name = Path(os.fspath(path).lower())
    return name.with_suffix("").suffix if name.suffix in COMPRESSORS else name.suffix


@contextmanager
def open_binary(path: Source) -> Iterator[io.BufferedReader]:
    """The bytes of a file, or of standard input for `-`, decompressed if they are gzip, xz or bzip2."""
    try:
        with ExitStack() as stack:
            raw: Any = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(Path(path).open("rb"))
            stream = raw if hasattr(raw, "peek") else io.BufferedReader(raw)
            for magic, decompress in _DECOMPRESSORS.items():
                if re.match(magic, stream.peek(8)):
                    stream = stack.enter_context(decompress(stream))
            if not stream.peek(1):
                raise InputError("the file is empty", path)
            yield cast(io.BufferedReader, stream)
    except (EOFError, lzma.LZMAError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"the compressed data is damaged ({error})", path) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}", path) from None


def check_expansion(path: Source, largest: int | None = None) -> None:
    """Refuse a file that would fill the memory if it were held whole, before any of it is parsed.

    The sizes that compressed files declare cannot be trusted, so this decompresses and keeps nothing.
    """
    if path == STANDARD_INPUT or not os.path.isfile(path):  # noqa: PTH113 - a pipe can be read only once
        return
    stored, size = Path(path).stat().st_size, 0
    limits.check_size(stored, stored, largest, path)
    with open_binary(path) as stream:
        compressed = type(stream) is not io.BufferedReader
        while compressed and (block := stream.read(1 << 20)):
            size += len(block)
            limits.check_size(size, stored, largest, path)


def read_pieces(
    path: Source, encoding: str | None = None, remedy: str = NAME_ENCODING
) -> Iterator[tuple[int, str, bool]]:
    """Yield (line number, text, whether the line ends here). Line ends are kept as they were written.

    Without `encoding`, a byte-order mark decides; failing that, the file is UTF-8, and
    bytes that are not UTF-8 are read as Windows-1252 with a warning.
    """
    return in_lines(read_stretches(path, encoding, min(PIECE, 1 << 14), remedy))


def in_lines(stretches: Iterable[tuple[int, str, bool]]) -> Iterator[tuple[int, str, bool]]:
    for first, text, ended in stretches:
        yield from zip(count(first), io.StringIO(text, newline=""), repeat(ended))


def read_stretches(
    path: Source, encoding: str | None, size: int, remedy: str = NAME_ENCODING
) -> Iterator[tuple[int, str, bool]]:
    """As `read_pieces`, but whole lines come many at a time, about `size` characters, with the first one's number."""
    with open_binary(path) as stream:
        marked = next((name for mark, name in _MARKS.items() if stream.peek(4).startswith(mark)), None)
        codec = encoding or marked or "utf-8"
        text = io.TextIOWrapper(stream, codec, "surrogateescape", newline="")
        line, warned = 1, False
        try:
            for stretch, ended in _stretches(text, size):
                if "\0" in stretch or (not stretch.isascii() and _UNDECODED.search(stretch)):
                    pieces = []
                    for row, piece, _ in in_lines([(line, stretch, ended)]):
                        pieces.append(_as_windows_1252(piece, path, row, encoding or marked, remedy))
                        if not warned and pieces[-1] != piece:
                            logging.getLogger("ritornel").warning(
                                f"{path}, line {row}: not UTF-8, so read as Windows-1252; if that is wrong, {remedy}"
                            )
                            warned = True
                    stretch = "".join(pieces)
                if not stretch:
                    raise InputError("the file is empty", path)
                yield line, stretch, ended
                line += stretch.count("\n") + (stretch.count("\r") - stretch.count("\r\n") if "\r" in stretch else 0)
        except UnicodeError:
            raise InputError(f"this is not {codec} text; {remedy}", path, line) from None
        finally:
            if not text.closed:
                text.detach()  # standard input must stay open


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


def _as_windows_1252(piece: str, path: Source, line: int, declared: str | None, remedy: str) -> str:
    if "\0" not in piece and not _UNDECODED.search(piece):
        return piece
    if declared or _NOT_TEXT.search(piece):
        raise InputError(f"binary data, not {declared or 'UTF-8'} text; if it is text, {remedy}", path, line)
    return _UNDECODED.sub(lambda match: bytes([ord(match[0]) - 0xDC00]).decode("cp1252"), piece)


def read_lines(path: Source, encoding: str | None = None, remedy: str = NAME_ENCODING) -> Iterator[str]:
    """Whole lines, each with its own line end. Only LF, CRLF and CR end a line."""
    pieces = list[str]()
    for line, piece, ended in read_pieces(path, encoding, remedy):
        if ended and not pieces:
            yield piece
            continue
        pieces.append(piece)
        if sum(map(len, pieces)) > limits.LONGEST_LINE:
            raise InputError(f"the line is over {limits.LONGEST_LINE:,} characters long", path, line)
        if ended:
            yield "".join(pieces)
            pieces.clear()


def read_text(path: Source, encoding: str | None = None) -> str:
    """A whole file, with every line ended by LF."""
    check_expansion(path)
    lines = read_lines(path, encoding, NAME_ENCODING if encoding else SAVE_AS_UTF8)
    return "".join(line.rstrip("\r\n") + "\n" for line in lines)
