"""Words found and looked up in UTF-8 text, with no Python string for each. The reference is `str.split` and a dict."""

from typing import Any

import numpy as np

from ritornel.kernels.arithmetic import Array
from ritornel.kernels.compile import inline, kernel


@inline
def _slot(text: Array, start: Any, stop: Any, slots: int) -> Any:
    """FNV-1a, for a table of a power of two `slots`."""
    code = np.uint64(0xCBF29CE484222325)
    for at in range(np.uint64(start), np.uint64(stop)):
        code = (code ^ np.uint64(text[at])) * np.uint64(0x100000001B3)
    return (code ^ (code >> np.uint64(32))) & np.uint64(slots - 1)


@kernel
def split(text: Array, spans: Array, line_stops: Array) -> None:
    """Fill `spans` [n, 2] with each word's bytes, and count in `line_stops` the words up to each line's end.

    Every line ends with a line feed, which also makes an empty word, for the end symbol. Only ASCII separates words.
    """
    count = lines = start = 0
    for at in range(len(text)):
        byte = text[at]
        if byte <= 32 and (byte >= 28 or 9 <= byte <= 13):
            spans[count, 0], spans[count, 1] = start, at
            count, start = count + (at > start), at + 1
            if byte == 10:
                spans[count, 0] = spans[count, 1] = at
                count += 1
                line_stops[lines], lines = count, lines + 1


@kernel
def index(known: Array, offsets: Array, table: Array) -> None:
    """Enter word i, `known[offsets[i]:offsets[i + 1]]`, in a hash `table` that arrives as -1s and has room to spare."""
    for word in range(len(offsets) - 1):
        slot = _slot(known, offsets[word], offsets[word + 1], len(table))
        while table[slot] >= 0:
            slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
        table[slot] = word


@kernel
def look_up(known: Array, offsets: Array, table: Array, text: Array, spans: Array, ids: Array) -> None:
    """-1 for a word that is not known."""
    for i in range(len(spans)):
        start, length = np.uint64(spans[i, 0]), np.uint64(spans[i, 1] - spans[i, 0])
        slot = _slot(text, start, start + length, len(table))
        while table[slot] >= 0:
            first = np.uint64(offsets[table[slot]])
            if np.uint64(offsets[table[slot] + 1]) - first == length:
                same = np.uint64(0)
                while same < length and known[first + same] == text[start + same]:
                    same += np.uint64(1)
                if same == length:
                    break
            slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
        ids[i] = table[slot]
