"""Odd values: the few that differ where all the rest agree. A pattern does not learn them."""

import math
import re
import string
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from operator import methodcaller

from ritornel.rules.pattern.classes import CAPITAL, FIGURE, SMALL, kinds, marks_in, order_of_kinds

_WORD = re.compile("[0aA]+")

_FEWEST = 20  # texts, among which one can be odd
_FEWEST_FOR_LENGTHS = 40  # since one number in ten is a digit shorter than the rest
_RARE = 0.025  # the share of the texts that one kind of oddity may have
_FEW_LENGTHS = 3
_WITHIN_NAMES = "-'’."  # marks that are rare in names, and yet no fault
_VARIED = 0.015  # the share of the texts that have a shape to themselves
_AGREEING = 0.9  # the share of them that must agree


def few_of(total: int) -> int:
    """How many of so many may be odd in one way. Hundreds of a kind are a second format, however large the column."""
    if total < _FEWEST:
        return 0
    return max(1, int(min(_RARE * total, math.sqrt(total) / 2)))


def are_varied(texts: Sequence[str]) -> bool:
    """Whether even the usual ones keep taking new shapes, as addresses do. A rare mark is then no fault."""
    shapes = Counter(map(_frame, usual(texts)))
    lone = sum(count == 1 for count in shapes.values())
    return lone > max(1, _VARIED * shapes.total())


def _frame(text: str) -> str:
    """Its marks, and where its words stand between them."""
    return _WORD.sub("w", order_of_kinds(text))


def framed(texts: Sequence[str]) -> list[str]:
    """Without those that lack what nearly all have, such as just one `@`, or that have a space where none has."""
    kept = _agreeing(list(texts), bool)
    for mark in marks_in(kept):
        if mark.isspace() or 2 * sum(mark in text for text in kept) > len(kept):
            kept = _agreeing(kept, methodcaller("count", mark))
    return kept


def usual(texts: Sequence[str]) -> list[str]:
    """Without those that are odd in any mark, in the kinds of their characters or in their length."""
    kept = _agreeing(list(texts), bool)
    are_names = len(set(map(len, kept))) > _FEW_LENGTHS and FIGURE not in kinds("".join(kept))
    for mark in marks_in(kept):
        if not (are_names and mark in _WITHIN_NAMES and 2 * sum(mark in text for text in kept) < len(kept)):
            kept = _agreeing(kept, methodcaller("count", mark))
    # A mixed text may lack a kind by chance, so only having a rare one is odd.
    kept = _agreeing(kept, _has(FIGURE), must_be=False)
    kept = _agreeing(kept, _has(SMALL + CAPITAL), must_be=False)
    if FIGURE in kinds("".join(kept)):
        kept = _agreeing(kept, lambda text: bool(text.strip(string.hexdigits)), must_be=False)
    are_padded = sum(text.isdigit() and text[0] == "0" for text in kept) > 1
    if (len(kept) >= _FEWEST_FOR_LENGTHS or are_padded) and not marks_in(kept) and not _are_amounts(kept):
        kept = _agreeing(kept, len)
    if len(set(map(len, kept))) == 1:  # a code, whose case is no matter of style
        kept = _agreeing(kept, _has(SMALL), must_be=False)
        kept = _agreeing(kept, _has(CAPITAL), must_be=False)
    return kept


def _are_amounts(texts: Sequence[str]) -> bool:
    """Short numbers that no zero pads, of which a few are always shorter."""
    widest = max(map(len, texts))
    is_usual = 2 * sum(len(text) == widest for text in texts) > len(texts)
    return widest <= _FEW_LENGTHS and is_usual and all(text.isdigit() and text[0] != "0" for text in texts)


def _has(wanted: str) -> Callable[[str], bool]:
    return lambda text: not set(wanted).isdisjoint(kinds(text))


def _agreeing(texts: list[str], feature: Callable[[str], Hashable], must_be: Hashable = None) -> list[str]:
    """If nearly all have one value of the feature and every other value is rare, those; and otherwise all."""
    features = list(map(feature, texts))
    (common, count), *others = Counter(features).most_common()
    if len(texts) < _FEWEST or not others or count < _AGREEING * len(texts) or must_be not in (None, common):
        return texts
    distinct = Counter(dict(zip(texts, features, strict=True)).values())
    for value, times in others:
        is_a_filler = distinct[value] <= few_of(distinct.total()) and times <= 2 * _RARE * len(texts)  # such as N/A
        if times > few_of(len(texts)) and not is_a_filler:
            return texts
    return [text for text, own in zip(texts, features, strict=True) if own == common]
