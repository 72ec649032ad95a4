"""Words found and looked up in UTF-8 text, with no Python string for each.

The references are `str.split`, a dict and `float`. Words are read eight bytes at a time, so every text is padded.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ritornel.jit.compile import in_place_of, inline, kernel
from ritornel.jit.intrinsics import intrinsic

Array = np.ndarray
_PADDING = 8
_WHITE_SPACE = bytes(code for code in range(33) if chr(code).isspace())
_POWERS = np.array([float(10**exponent) for exponent in range(19)])
_MASKS = np.frombuffer(b"".join((b"\xff" * count).ljust(8, b"\0") for count in range(9)), np.uint64)


@intrinsic(lambda text, start: text[start : start + 8].view(np.uint64)[0])
def _eight_bytes(_context: Any, text: Any, _start: Any) -> Any:
    from numba import types

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        place = builder.gep(context.make_array(text)(context, builder, arguments[0]).data, [arguments[1]])
        return builder.load(builder.bitcast(place, context.get_value_type(types.uint64).as_pointer()), align=1)

    return types.uint64(text, types.intp), generate


@inline
def _part(text: Array, start: Any, stop: Any) -> Any:
    return _eight_bytes(text, start) & _MASKS[np.uint64(min(stop - start, 8))]


@inline
def _first_slot(text: Array, start: Any, stop: Any, slots: int) -> Any:
    code = _part(text, start, stop) * np.uint64(0x9E3779B97F4A7C15)
    for at in range(start + 8, stop, 8):
        code = (code ^ code >> np.uint64(32) ^ _part(text, at, stop)) * np.uint64(0x9E3779B97F4A7C15)
    return (code >> np.uint64(32)) * np.uint64(slots) >> np.uint64(32)


@kernel
def _split(text: Array, separates: Array, spans: Array, line_stops: Array) -> int:
    gaps, found = np.empty(len(text), np.int32), 0
    for at in range(len(text) - _PADDING):
        gaps[np.uint64(found)] = at
        found += text[at] <= 32
    count = lines = start = 0
    for at in gaps[:found]:
        if separates[text[at]]:
            spans[count, 0], spans[count, 1] = start, at
            count, start = count + (at > start), at + 1
            if text[at] == 10:
                spans[count, 0] = spans[count, 1] = at
                count += 1
                line_stops[lines], lines = count, lines + 1
    return lines


def split(data: bytes, separators: bytes = _WHITE_SPACE) -> tuple[Array, Array, Array]:
    """The padded text, the span of each word [n, 2], and the number of words up to the end of each line.

    Every line ends with a line feed, which also makes an empty word, for the end symbol. Only ASCII separates words.
    """
    text, separates = _padded(data), np.zeros(256, bool)
    separates[list(separators)] = True
    spans, stops = np.empty((len(data) + 1, 2), np.int32), np.empty(len(data), np.int64)
    stops = stops[: _split(text, separates, spans, stops)]
    return text, spans[: stops[-1] if len(stops) else 0], stops


def cut(text: Array, spans: Array) -> list[bytes]:
    data = text.tobytes()
    return [data[start:stop] for start, stop in zip(*spans.T.tolist(), strict=True)]


def _padded(data: bytes) -> Array:
    return np.frombuffer(data + bytes(_PADDING), np.uint8)


@kernel
def _fill(known: Array, offsets: Array, table: Array) -> None:
    """Enter word i, `known[offsets[i]:offsets[i + 1]]`, in a hash `table` that arrives as -1s and has room to spare."""
    for word in range(len(offsets) - 1):
        slot = _first_slot(known, offsets[word], offsets[word + 1], len(table))
        while table[slot] >= 0:
            slot = (slot + np.uint64(1)) % np.uint64(len(table))
        table[slot] = word


@kernel
def _look_up(known: Array, offsets: Array, table: Array, text: Array, spans: Array) -> Array:
    ids = np.empty(len(spans), np.int32)
    for i in range(len(spans)):
        start, stop = np.int64(spans[i, 0]), np.int64(spans[i, 1])
        slot = _first_slot(text, start, stop, len(table))
        while table[slot] >= 0:
            first, last = offsets[np.uint64(table[slot])], offsets[np.uint64(table[slot] + 1)]
            same = last - first == stop - start and _part(known, first, last) == _part(text, start, stop)
            for skip in range(8, (stop - start) * same, 8):
                same &= _part(known, first + skip, last) == _part(text, start + skip, stop)
            if same:
                break
            slot = (slot + np.uint64(1)) % np.uint64(len(table))
        ids[i] = table[slot]
    return ids


class Index:
    def __init__(self, known: Sequence[str]) -> None:
        spellings = [word.encode(errors="surrogatepass") for word in known]
        table = np.full(8 * len(spellings), -1, np.int32)
        self._arrays = _padded(b"".join(spellings)), np.cumsum([0, *map(len, spellings)]), table
        _fill(*self._arrays)

    def __len__(self) -> int:
        return len(self._arrays[1]) - 1

    def look_up(self, text: Array, spans: Array) -> Array:
        """Each word's place among the known ones, or -1."""
        return _look_up(*self._arrays, text, spans)


@kernel
def decimals(text: Array, spans: Array) -> Array:
    """The numbers that are written as plainly as -1.25, and NaN for other words. An empty word is 0."""
    values = np.empty(len(spans))
    for i in range(len(spans)):
        start, stop = np.uint64(spans[i, 0]), np.uint64(spans[i, 1])
        negative, whole, digits, before_point, plain = text[start] == 45, 0, 0, -1, True
        for at in range(start + np.uint64(negative), stop):
            if text[at] == 46 and before_point < 0:
                before_point = digits
            else:
                whole, digits, plain = 10 * whole + (text[at] - 48), digits + 1, plain & (48 <= text[at] <= 57)
        values[i] = np.nan if start < stop else 0.0
        if plain and 0 < digits < len(_POWERS):
            values[i] = (-whole if negative else whole) / _POWERS[digits - before_point if before_point >= 0 else 0]
    return values


@in_place_of(decimals)
def _no_decimals(_text: Array, spans: Array) -> Array:
    """It leaves them all to `float`."""
    return np.where(spans[:, 0] < spans[:, 1], np.nan, 0.0)


@kernel
def line_totals(log_probs: Array, line_stops: Array, total: Array, highest: Array, worst: Array) -> None:
    """Each line's summed and highest surprisal in bits, and the index of the word that has it."""
    start = 0
    for line, stop in enumerate(line_stops):
        summed, peak, place = 0.0, -1.0, start
        for at in range(start, stop):
            surprisal = max(0.0, -np.float64(log_probs[np.uint64(at)]))
            summed, peak, place = summed + surprisal, max(peak, surprisal), at if surprisal > peak else place
        total[line], highest[line], worst[line], start = summed / np.log(2), peak / np.log(2), place, stop
