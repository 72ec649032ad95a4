"""Bounds on what reading may hold in memory. They lie above real use, and the manual states each."""

from collections.abc import Iterable

from ritornel.errors import InputError

LONGEST_SYMBOL = 1 << 18  # characters
LONGEST_LINE = 1 << 27  # characters in a line or a cell that is held whole; plain text comes in pieces
MOST_COLUMNS = 16_384  # as in a worksheet
MOST_ELEMENTS = 2_000_000  # of XML, held at once
LARGEST_MELODY = 64_000_000  # bytes in a file of music, decompressed
MOST_NOTES = 1_000_000  # notes and bars in a piece, as it is played
MOST_PASSES = 100  # through one repeat
MOST_SECTIONS = 1000  # in a playing order
# A compressed file that is held whole may reach this many bytes, or this many times its own size.
ANY_EXPANSION, MOST_EXPANSION = 16_000_000, 200


def check_symbols(symbols: Iterable[str], source: object = None, line: int | None = None) -> None:
    if max(map(len, symbols), default=0) > LONGEST_SYMBOL:
        raise InputError(f"a symbol is over {LONGEST_SYMBOL:,} characters long; try --tokens chars", source, line)


def check_size(size: int, stored: int, largest: int | None, source: object) -> None:
    """For a file of `stored` bytes that holds `size` once it is decompressed."""
    if largest is not None and size > largest:
        raise InputError(f"holds over {largest // 10**6:,} MB, which is the limit for a file of its kind", source)
    if size > max(ANY_EXPANSION, MOST_EXPANSION * stored):
        cause = f"expands to over {MOST_EXPANSION} times its size, and would be held in memory whole"
        raise InputError(f"{cause}; if that is meant, give its contents as a plain, uncompressed file", source)
