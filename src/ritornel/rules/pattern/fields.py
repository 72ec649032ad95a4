"""The pattern of a field that is not cut further: a few alternatives, a range of numbers, or a class and a length."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median_low

from ritornel.rules.export.expressions import NO_CHARACTER, Characters, Expression, Text, choice, repeat
from ritornel.rules.export.regex import DIGIT
from ritornel.rules.pattern.classes import bits_of, class_of, marks_in
from ritornel.rules.pattern.drift import Drift
from ritornel.rules.pattern.numbers import numbers, range_of

CHARACTER_BITS = 5.0  # of a literal in a pattern
PART_BITS = 12.0  # of a class with its length, or of a group

_MOST_ALTERNATIVES = 12
_SEEN_ENOUGH = 6  # times on average, before alternatives are taken to be all that there are
_FEWEST = 18  # texts, among which they can be
_CONSTANT = 3  # texts, before the same one is taken to be the only one
_MISSPELT = 10  # an alternative is a slip if the next rarest is so many times as common
_FIXED_LENGTH = 4  # distinct texts, before their length is taken to be the only one
_FEW_LENGTHS = 3  # if words have more, any length will do
_AT_A_LIMIT = 8  # distinct texts, and ...
_SHARE_AT_A_LIMIT = 0.12  # ... this share of them, must have the least or the greatest length for it to be a limit
_SHARE_OF_WIDEST = 0.25  # numbers that seldom have their most digits only tail off
_LONGEST_NUMBER = 18  # digits, of one whose range is worth trying


@dataclass(frozen=True, eq=False)
class Fit:
    """A pattern for some texts. It keeps its parts, so that a field can be narrowed when labels call for that."""

    pattern_bits: float
    data_bits: float  # of the texts, given the pattern
    join: Callable[..., Expression]  # of the expressions of its parts
    parts: tuple["Fit", ...] = ()
    # Of a field that is a run: its texts, and their class.
    texts: Sequence[str] = ()
    characters: Characters = NO_CHARACTER

    def expression(self, narrowed: Mapping["Fit", Expression] | None = None) -> Expression:
        if narrowed and self in narrowed:
            return narrowed[self]
        return self.join(*(part.expression(narrowed) for part in self.parts))

    def fields(self) -> Iterator["Fit"]:
        if not self.parts:
            yield self
        for part in self.parts:
            yield from part.fields()


def entropy_bits(counts: Iterable[int]) -> float:
    """Of all the events together."""
    listed = [count for count in counts if count]
    total = sum(listed)
    return sum(count * math.log2(total / count) for count in listed)


def closed_set(texts: Sequence[str], without_odd: bool, most: int = _MOST_ALTERNATIVES) -> Fit | None:
    """If they are a few words that all recur. A number is never taken for a word, since next year's will differ."""
    counts = Counter(texts)
    if without_odd:
        counts = _without_slips(counts)
    if len(counts) > most or any(character.isdigit() for text in counts for character in text):
        return None
    if len(counts) == 1:
        is_closed = counts.total() >= _CONSTANT or not any(map(str.isalpha, next(iter(counts))))
    elif max(map(len, counts)) > 2 * len(set("".join(counts))):  # such as aaabbb, which are no words
        is_closed = False
    else:
        is_closed = min(counts.values()) > 1 and counts.total() >= max(_SEEN_ENOUGH * len(counts), _FEWEST)
    if not is_closed:
        return None
    pattern_bits = sum(CHARACTER_BITS * len(text) for text in counts)
    return Fit(pattern_bits, entropy_bits(counts.values()), lambda: _alternatives(counts))


def _without_slips(counts: Counter[str]) -> Counter[str]:
    ranked = counts.most_common()
    total = rest = counts.total()
    for rank in range(1, len(ranked)):
        rest -= ranked[rank - 1][1]
        is_a_gap = ranked[rank - 1][1] >= _MISSPELT * ranked[rank][1]
        if is_a_gap and ranked[rank][1] <= 2 and 2 * _MISSPELT * rest <= total:
            return counts - Counter(dict(ranked[rank:]))
    return counts


def _alternatives(counts: Counter[str]) -> Expression:
    """In the order in which they first came."""
    if len(counts) > 1 and all(len(text) == 1 for text in counts):
        return Characters.of(counts)
    return choice(*map(Text, counts))


def run(texts: Sequence[str], scripts: Characters, barred: str, without_odd: bool, drift: Drift | None) -> Fit:
    """Characters of one class. No text is empty."""
    characters = class_of(texts, scripts, barred)
    future_lengths = drift.lengths(texts) if drift and _are_numbers(texts) else None
    least, most = future_lengths or _lengths(texts)
    expression = repeat(DIGIT if future_lengths else characters, least, most)
    if _are_numbers(texts) and not future_lengths:
        expression = range_of(texts, without_odd) or expression
    data_bits = bits_of(characters) * sum(map(len, texts)) + entropy_bits(Counter(map(len, texts)).values())
    if most is None:
        data_bits += len(texts)  # half of the probability is kept for lengths that have not come
    pattern_bits = PART_BITS + CHARACTER_BITS * min(len(characters.ranges) - 1, _MOST_ALTERNATIVES)
    return Fit(pattern_bits, data_bits, lambda: expression, texts=texts, characters=characters)


def _are_numbers(texts: Sequence[str]) -> bool:
    digits = "".join(texts)
    return digits.isascii() and digits.isdigit()


def _lengths(texts: Sequence[str]) -> tuple[int, int | None]:
    """The least and the most, where the texts show that there are such limits."""
    distinct = set(texts)
    counts = Counter(map(len, distinct))
    least, most = min(counts), max(counts)
    is_numeric = _are_numbers(texts)
    if least == most:
        is_evident = len(distinct) >= _FIXED_LENGTH or (is_numeric and len(texts) >= _CONSTANT)
        if is_numeric and most == 1 and _tail_off(texts):
            return 1, None
        return (least, most) if is_evident or (most == 1 and not is_numeric) else (1, None)

    def is_a_limit(length: int) -> bool:
        return counts[length] >= max(_AT_A_LIMIT, _SHARE_AT_A_LIMIT * len(distinct))

    if is_numeric and least <= _FEW_LENGTHS:  # an amount, which may be small
        if len(distinct) == len(texts):  # a serial number, which will grow
            return 1, None
        widest = sum(len(text) == most for text in texts)
        return 1, most if is_a_limit(most) and widest >= _SHARE_OF_WIDEST * len(texts) else None
    is_a_code = not is_numeric and all(any(map(str.isdigit, text)) for text in distinct) and not marks_in(distinct)
    if is_a_code and is_a_limit(least):
        return least, most if is_a_limit(most) else None
    if most - least < _FEW_LENGTHS and is_a_limit(least) and is_a_limit(most):
        return least, most
    return 1, None


def _tail_off(digits: Sequence[str]) -> bool:
    """Whether the high ones are rare, as in the parts of a version, which will come to have two."""
    counts = Counter(digits)
    return 2 * counts[max(counts)] * len(counts) < len(digits) and median_low(digits) < "3"


def narrower(field: Fit) -> Iterator[Expression]:
    """Patterns that keep ever closer to a field's texts."""
    texts = field.texts
    if not texts:
        return
    least, most = min(map(len, texts)), max(map(len, texts))
    yield repeat(field.characters, least)
    yield repeat(field.characters, least, most)
    if _are_numbers(texts) and most <= _LONGEST_NUMBER:
        values = list(map(int, texts))
        is_padded = any(len(text) > 1 and text[0] == "0" for text in texts)
        if least == most or not is_padded:
            width = most if least == most else None
            yield numbers(0, max(values), width)
            yield numbers(min(values), max(values), width)
    yield repeat(Characters.of("".join(texts)), least, most)
    counts = Counter(texts)
    if len(counts) <= _MOST_ALTERNATIVES and min(counts.values()) > 1:
        yield _alternatives(counts)
