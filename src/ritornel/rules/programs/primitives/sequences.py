"""Primitives on sequences. A text is a sequence, as a tuple is. Places count from 1, or from the end if negative."""

import itertools
from collections import Counter
from collections.abc import Iterable

from ritornel.rules.programs.primitives.limits import MOST_TIMES, Value, within


def _like(sequence: Value, items: Iterable[Value]) -> Value:
    """The items as a text if `sequence` is one, and otherwise as a tuple."""
    return "".join(items) if type(sequence) is str else tuple(items)


def item(sequence: Value, place: int) -> Value:
    if place == 0:
        return None
    return sequence[place - 1] if place > 0 else sequence[place]


def take(sequence: Value, size: int) -> Value:
    return sequence[:size] if size >= 0 else sequence[size:]


def drop(sequence: Value, size: int) -> Value:
    return sequence[size:] if size >= 0 else sequence[:size]


def split(sequence: Value, mark: Value) -> Value:
    if type(sequence) is str:
        return None if mark is None else tuple(sequence.split(mark))
    if mark not in sequence:
        return (sequence,)
    cuts = [index for index, one in enumerate(sequence) if one == mark]
    return tuple(sequence[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, None], strict=True))


def join(parts: Value, mark: Value) -> Value:
    if type(mark) is int:
        return tuple([one for part in parts for one in (mark, *part)])[1:]
    within(len(parts) * len(mark))
    return mark.join(parts)


def _sides(sequence: Value, mark: Value, occurrence: int) -> tuple[Value, Value]:
    """What precedes and what follows an occurrence of the mark. If there is none, everything precedes it."""
    if type(sequence) is str and occurrence == 1:  # the usual case, and much the quickest
        first, _, rest = sequence.partition(mark)
        return first, rest
    if type(sequence) is str and occurrence == -1 and len(mark) == 1:  # longer marks may overlap
        first, found, rest = sequence.rpartition(mark)
        return (first, rest) if found else (sequence, "")
    if type(sequence) is tuple and mark not in sequence:
        return sequence, ()
    parts = split(sequence, mark)
    width = len(mark) if type(sequence) is str else 1
    if abs(occurrence) >= len(parts):
        return sequence, sequence[:0]
    end = sum(len(part) + width for part in parts[:occurrence])
    return sequence[: end - width], sequence[end:]


def before(sequence: Value, mark: Value, occurrence: int) -> Value:
    return _sides(sequence, mark, occurrence)[0]


def after(sequence: Value, mark: Value, occurrence: int) -> Value:
    return _sides(sequence, mark, occurrence)[1]


def trim(sequence: Value, mark: Value) -> Value:
    kept = [index for index, one in enumerate(sequence) if one != mark]
    return sequence[kept[0] : kept[-1] + 1] if kept else sequence[:0]


def without(sequence: Value, mark: Value) -> Value:
    if type(sequence) is str:
        return "".join(split(sequence, mark))
    return tuple([one for one in sequence if one != mark])


def shared(sequence: Value, other: Value) -> Value:
    return _like(sequence, filter(set(other).__contains__, sequence))


def others(sequence: Value, other: Value) -> Value:
    return _like(sequence, itertools.filterfalse(set(other).__contains__, sequence))


def distinct(sequence: Value) -> Value:
    return _like(sequence, dict.fromkeys(sequence))


def reverse(sequence: Value) -> Value:
    return sequence[::-1]


def sort(sequence: Value) -> Value:
    """Among texts, numerals come last and in the order of their values."""
    if type(sequence) is tuple and sequence and type(sequence[0]) is str:
        return tuple(sorted(sequence, key=lambda text: (len(text) if text.isdigit() else 0, text)))
    return _like(sequence, sorted(sequence))


def rotate(sequence: Value, places: int | None) -> Value:
    return None if places is None else sequence[places:] + sequence[:places]


def replace(sequence: Value, old: Value, new: Value) -> Value:
    if new is None:
        return None
    if type(sequence) is str:
        return join(split(sequence, old), new)
    return tuple([new if one == old else one for one in sequence])


def repeat(sequence: Value, times: int) -> Value:
    within(times, MOST_TIMES)
    within(len(sequence) * times)
    return sequence * times


def every(sequence: Value, step: int, place: int) -> Value:
    return sequence[place - 1 :: step]


def weave(first: Value, second: Value) -> Value:
    return _like(first, [one for pair in itertools.zip_longest(first, second) for one in pair if one is not None])


def list_of(one: Value) -> Value:
    return None if one is None else (one,)


def runs(sequence: Value) -> Value:
    return tuple([_like(sequence, run) for _, run in itertools.groupby(sequence)])


def groups(sequence: Value) -> Value:
    return tuple([_like(sequence, [one] * times) for one, times in Counter[Value](sequence).items()])


def chunks(sequence: Value, size: int) -> Value:
    if size < 0:
        ends = range(len(sequence), 0, size)
        return tuple([sequence[max(end + size, 0) : end] for end in reversed(ends)])
    return tuple([sequence[start : start + size] for start in range(0, len(sequence), size)])


def flatten(parts: Value) -> Value:
    return tuple(itertools.chain(*parts))


def longest(parts: Value) -> Value:
    return max(parts, key=len)


def shortest(parts: Value) -> Value:
    return min(parts, key=len)


def count(sequence: Value, mark: Value) -> int:
    return sequence.count(mark)


def position(sequence: Value, mark: Value) -> int:
    return sequence.index(mark) + 1


def each(sequence: Value, results: Value) -> Value:
    return None if sequence is None or None in results else results


def keep(sequence: Value, truths: Value) -> Value:
    return _like(sequence, itertools.compress(sequence, truths))


def sort_by(sequence: Value, keys: Value) -> Value:
    order = sorted(range(len(sequence)), key=keys.__getitem__)
    return _like(sequence, [sequence[index] for index in order])
