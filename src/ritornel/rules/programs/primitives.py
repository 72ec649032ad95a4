"""The primitives of the language, over numbers, truths, texts and lists. A text is a sequence, as a list is.

A primitive that does not apply raises one of `FAULTS` or gives None, and its result is then blank.
"""

import operator
import re
from collections import Counter
from collections.abc import Callable
from functools import reduce
from itertools import chain, compress, filterfalse, groupby, zip_longest
from typing import Any, NamedTuple

Value = Any  # a number, a truth, a text, a tuple of values, or None for a blank
FAULTS = (TypeError, ValueError, LookupError, ArithmeticError, AttributeError)
LONGEST = 100_000  # items or characters in a value that a primitive makes longer
_MOST_TIMES, _LARGEST = 1000, 10**60


class Primitive(NamedTuple):
    """`uses` has the kinds of the arguments and the result, and the cost; see `enumeration.operators`."""

    function: Callable[..., Value]
    words: str
    uses: str = ""


def _within(size: int, most: int = LONGEST) -> int:
    if size > most:
        raise OverflowError
    return size


def _like(sequence: Value, items: Any) -> Value:
    return "".join(items) if type(sequence) is str else tuple(items)


def _split(sequence: Value, mark: Value) -> Value:
    if type(sequence) is str:
        return tuple(sequence.split(mark + ""))
    cuts = [place for place, item in enumerate(sequence) if item == mark]
    return tuple(sequence[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, None], strict=True))


def _join(parts: Value, mark: Value) -> Value:
    if type(mark) is int:
        return tuple([item for part in parts for item in (mark, *part)])[1:]
    _within(len(parts) * len(mark))
    return mark.join(parts)


def _around(sequence: Value, mark: Value, which: int) -> tuple[Value, Value]:
    """What precedes and what follows an occurrence of the mark, which is counted from the end if negative."""
    parts, width = _split(sequence, mark), len(mark) if type(sequence) is str else 1
    if abs(which) >= len(parts):
        return sequence, sequence[:0]
    end = sum(len(part) + width for part in parts[:which])
    return sequence[: end - width], sequence[end:]


def _replace(sequence: Value, old: Value, new: Value) -> Value:
    if type(sequence) is str:
        return _join(_split(sequence, old), new)
    return None if new is None else tuple([new if item == old else item for item in sequence])


def _trim(sequence: Value, mark: Value) -> Value:
    kept = [place for place, item in enumerate(sequence) if item != mark]
    return sequence[kept[0] : kept[-1] + 1] if kept else sequence[:0]


def _sort(items: Value) -> Value:
    if type(items) is tuple and items and type(items[0]) is str:
        return tuple(sorted(items, key=lambda item: (len(item) if item.isdigit() else 0, item)))
    return _like(items, sorted(items))


def _repeat(sequence: Value, times: int) -> Value:
    _within(len(sequence) * _within(times, _MOST_TIMES))
    return sequence * times


def _multiply(first: int, second: int) -> int:
    _within(abs(first) * abs(second), _LARGEST)
    return first * second


def _made_of(text: str, parts: Value) -> bool:
    _within(len(text) * len(parts))
    reached = {0}
    for place in range(len(text)):
        if place in reached:
            reached.update(place + len(part) for part in parts if text.startswith(part, place))
    return len(text) in reached


def _weave(first: Value, second: Value) -> Value:
    return _like(first, [item for pair in zip_longest(first, second) for item in pair if item is not None])


def _finder(pattern: str) -> Callable[[str], Value]:
    find = re.compile(pattern).findall
    return lambda text: tuple(find(text))


def _sieve(keep: Callable[..., Any]) -> Callable[[Value, Value], Value]:
    return lambda items, others: _like(items, keep(set(others).__contains__, items))


def _chunks(items: Value, size: int) -> Value:
    if size < 0:
        return tuple([items[max(end + size, 0) : end] for end in range(len(items), 0, size)][::-1])
    return tuple([items[start : start + size] for start in range(0, len(items), size)])


_ROWS: dict[str, tuple[Any, ...]] = {
    # Parts of a sequence. Places count from 1, or from the end if negative.
    "item": (lambda s, n: s[n - (n > 0)] if n else None, "item {1} of {0}", "I 1 E 1, I -1 E 1, I 2 E 2, I n E 1"),
    "take": (lambda s, n: s[:n] if n >= 0 else s[n:], "the first {1} of {0}", "S n S 1"),
    "drop": (lambda s, n: s[n:] if n >= 0 else s[:n], "{0} without its first {1}", "S n S 1"),
    "before": (lambda *a: _around(*a)[0], "{0} before occurrence {2} of {1}", "S E 1 S 2, t t -1 t 2, t t 2 t 4"),
    "after": (lambda *a: _around(*a)[1], "{0} after occurrence {2} of {1}", "S E 1 S 2, t t -1 t 2, t t 2 t 4"),
    "trim": (_trim, "{0} with no {1} at either end", "S E S 2"),
    "without": (lambda s, x: _like(s, chain(*_split(s, x))), "{0} without any {1}", "S E S 2"),
    "shared": (_sieve(filter), "those of {0} that are in {1}", "S S S 3"),
    "others": (_sieve(filterfalse), "those of {0} that are not in {1}", "S S S 3"),
    "distinct": (lambda s: _like(s, dict.fromkeys(s)), "{0} without repeats", "S S 2"),
    # Order and building
    "reverse": (lambda s: s[::-1], "{0} backwards", "S S 2"),
    "sort": (_sort, "{0} sorted", "L L 2, t t 3"),
    "rotate": (lambda s, n: s[n + 0 :] + s[:n], "{0} rotated left by {1}", "S n S 3"),
    "replace": (_replace, "{0} with every {1} replaced by {2}", "S E E S 3"),
    "repeat": (_repeat, "{0} repeated {1} times", "S n S 2"),
    "concat": (operator.add, "{0} & {1}", "S S S 3"),
    "weave": (_weave, "{0} and {1}, an item of each in turn", "S S S 3"),
    "list": (lambda x: None if x is None else (x,), "[{0}]", "n [n 1, t [t 2"),
    "range": (lambda a, b: tuple(range(a, a + _within(b + 1 - a, _MOST_TIMES))), "{0} to {1}", "n n [n 3"),
    # Grouping
    "split": (_split, "{0} split at {1}", "t t [t 1, [n n [[n 2, [t t [[t 4"),
    "runs": (lambda s: tuple([_like(s, run) for _, run in groupby(s)]), "the runs of {0}", "S [S 2"),
    "groups": (
        lambda s: tuple([_like(s, [item] * times) for item, times in Counter[Value](s).items()]),
        "the groups of equal items in {0}",
        "S [S 2",
    ),
    "chunks": (_chunks, "{0} cut into lengths of {1}", "S 1 [S 3, S 2 [S 3, S n [S 4"),
    "flatten": (lambda parts: tuple(chain(*parts)), "{0} run together", "[L L 1"),
    "join": (_join, "{0} joined by {1}", "[t t t 2, t t t 3, [[n n [n 4"),
    "longest": (lambda parts: max(parts, key=len), "the longest of {0}", "[S S 1"),
    "shortest": (lambda parts: min(parts, key=len), "the shortest of {0}", "[S S 1"),
    # Text
    "words": (_finder(r"[^\W_]+"), "the words of {0}", "t [t 1"),
    "digits": (_finder(r"\d+"), "the runs of digits in {0}", "t [t 2"),
    "upper": (str.upper, "{0} in capitals", "t t 2"),
    "lower": (str.lower, "{0} in small letters", "t t 2"),
    "capitalise": (str.capitalize, "{0} with a capital first", "t t 2"),
    "number": (lambda text: int(text.strip()), "{0} as a number", "t n 1"),
    "text": ("{:d}".format, "{0} as text", "n t 2"),
    # Counting and folding
    "length": (len, "the length of {0}", "I n 1"),
    "count": (lambda s, x: s.count(x), "how often {0} has {1}", "S E n 2"),
    "position": (lambda s, x: s.index(x) + 1, "the place of {1} in {0}", "S E n 2"),
    "sum": (sum, "the sum of {0}", "[n n 2"),
    "product": (lambda numbers: reduce(_multiply, numbers, 1), "the product of {0}", "[n n 3"),
    "max": (max, "the greatest of {0}", "[n n 2"),
    "min": (min, "the least of {0}", "[n n 2"),
    "add": (operator.add, "{0} + {1}", "n n n 2"),
    "subtract": (operator.sub, "{0} - {1}", "n n n 2"),
    "multiply": (_multiply, "{0} * {1}", "n n n 3"),
    "divide": (operator.floordiv, "{0} / {1}, rounded down", "n 2 n 4, n 10 n 4, n n n 3"),
    "remainder": (lambda a, b: divmod(a, b)[1], "the remainder of {0} / {1}", "n 2 n 2, n 10 n 4, n n n 3"),
    # Truths
    "equal": (operator.eq, "{0} is {1}", "n n b 1, t t b 1, L L b 2"),
    "greater": (operator.gt, "{0} > {1}", "n n b 1"),
    "contains": (operator.contains, "{0} has {1}", "S E b 1"),
    "made_of": (_made_of, "{0} is made of {1}", "t [t b 2"),
    "and": (lambda a, b: a and b, "{0} and {1}"),
    "not": (lambda truth: not truth, "not {0}"),
    "if": (lambda test, yes, no: yes if test else no, "if {0} then {1}, otherwise {2}"),
    "lookup": (lambda key, table: table.get(key), "{0} looked up in {1}"),
}
PRIMITIVES = {name: Primitive(*row) for name, row in _ROWS.items()}

#: Each makes one list of a sequence and of what its body gave for each item.
LOOPS = {
    "each": Primitive(lambda s, results: None if s is None or None in results else results, "for each {2} of {0}: {1}"),
    "keep": Primitive(lambda s, truths: _like(s, compress(s, truths)), "each {2} of {0} for which {1}"),
    "sort_by": Primitive(
        lambda s, keys: _like(s, (s[place] for place in sorted(range(len(s)), key=keys.__getitem__))),
        "{0} with each {2} in the order of {1}",
    ),
}
