"""Odd values: the few that differ where all the rest agree. A pattern does not learn them."""

import math
import string
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from operator import methodcaller

from ritornel.rules.pattern.classes import CAPITAL, FIGURE, SMALL, kinds, marks_in

_FEWEST = 20  # texts, among which one can be odd
_FEWEST_FOR_LENGTHS = 40  # since one number in ten is a digit shorter than the rest
_RARE = 0.025  # the share of the texts that one kind of oddity may have
_AGREEING = 0.9  # the share of them that must agree


def few_of(total: int) -> int:
    """How many of so many may be odd in one way. Hundreds of a kind are a second format, however large the column."""
    if total < _FEWEST:
        return 0
    return max(1, int(min(_RARE * total, math.sqrt(total) / 2)))


def usual(texts: Sequence[str]) -> list[str]:
    """Without those that are odd in their marks, in the kinds of their characters or in their length."""
    kept = list(texts)
    if len(kept) < _FEWEST:
        return kept
    kept = _agreeing(kept, bool)
    for mark in marks_in(kept):
        kept = _agreeing(kept, methodcaller("count", mark))
    # A mixed text may lack a kind by chance, so only having a rare one is odd.
    kept = _agreeing(kept, _has(FIGURE), must_be=False)
    kept = _agreeing(kept, _has(SMALL + CAPITAL), must_be=False)
    if FIGURE in kinds("".join(kept)):
        kept = _agreeing(kept, lambda text: bool(text.strip(string.hexdigits)), must_be=False)
    if len(kept) >= _FEWEST_FOR_LENGTHS and not marks_in(kept):
        kept = _agreeing(kept, len)
    if len(set(map(len, kept))) == 1:  # a code, whose case is no matter of style
        kept = _agreeing(kept, _has(SMALL), must_be=False)
        kept = _agreeing(kept, _has(CAPITAL), must_be=False)
    return kept


def _has(wanted: str) -> Callable[[str], bool]:
    return lambda text: not set(wanted).isdisjoint(kinds(text))


def _agreeing(texts: list[str], feature: Callable[[str], Hashable], must_be: Hashable = None) -> list[str]:
    """If nearly all have one value of the feature and every other value is rare, those; and otherwise all."""
    features = list(map(feature, texts))
    (common, count), *others = Counter(features).most_common()
    if not others or count < _AGREEING * len(texts) or must_be not in (None, common):
        return texts
    distinct = Counter(dict(zip(texts, features, strict=True)).values())
    for value, times in others:
        is_a_filler = distinct[value] <= few_of(distinct.total()) and times <= 2 * _RARE * len(texts)  # such as N/A
        if times > few_of(len(texts)) and not is_a_filler:
            return texts
    return [text for text, own in zip(texts, features, strict=True) if own == common]
