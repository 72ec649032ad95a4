"""Values that come in order, as serial numbers and times do. Their slower fields show only where they have been so far.

Like the hands of a clock, a field that has come round has shown its range. One that has stood still or only advanced
has not, and gets neither a range nor a list of alternatives.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import correlation, median_low
from typing import NamedTuple, Self

_NUMBER = re.compile(r"[0-9]+")
_LONGEST = 18  # digits. A longer run of them is no quantity
_NUMBERS_READ = 8  # of each value
_ONE_WAY = 0.85  # the share of a number's changes that must go the same way, ...
_CHANGES_BY_CHANCE = 12  # ... where in a random order it would have changed at least so often
_TREND = 0.7  # the correlation with its row from which a number advances, though some rows are out of order
_SHORT = 2  # digits, of a number such as a month or the part of a version
_DENSE = 0.25  # the share of the numbers on its way that a counter takes. Sorted codes take far fewer
_FORESIGHT = 20  # times the way that a counter has come, which it is expected to go


class Drift(NamedTuple):
    """Of a column whose values come in order."""

    is_unpadded: bool  # it has numbers of one digit, so its other short numbers may change in width
    has_slow_words: bool  # it has several numbers, one of them short, so a name among them may be a slower hand

    @classmethod
    def of(cls, values: Sequence[str]) -> Self | None:
        numbers = [_NUMBER.findall(value) for value in values]
        fields = [[own[place] for own in numbers if place < len(own)] for place in range(_NUMBERS_READ)]
        usual = [field for field in fields if 2 * len(field) > len(values) and max(map(len, field)) <= _LONGEST]
        if not any(_goes_one_way(list(map(int, field))) for field in usual):
            return None
        widths = [list(map(len, field)) for field in usual]
        return cls(min(map(min, widths)) == 1, len(usual) > 1 and min(map(median_low, widths)) <= _SHORT)

    def is_slow_word(self, texts: Sequence[str]) -> bool:
        """Whether they are names of which none returns. Words in capitals or in small letters are keywords."""
        are_names = all(len(text) > 1 and text.isalpha() and text.istitle() for text in set(texts))
        return self.has_slow_words and are_names and len(list(groupby(texts))) == len(set(texts))

    def lengths(self, texts: Sequence[str]) -> tuple[int, int | None] | None:
        """For numbers that have not come round, the least and the most digits that they may come to have."""
        least, most = min(map(len, texts)), max(map(len, texts))
        if most > _LONGEST or not _advances(numbers := list(map(int, texts))):
            return None
        if any(len(text) > 1 and text[0] == "0" for text in texts):
            return least, most
        if least < most or (most <= _SHORT and self.is_unpadded):
            return 1, None
        way = max(numbers) - min(numbers)
        will_grow = len(set(numbers)) >= _DENSE * way and max(numbers) + _FORESIGHT * way >= 10**most
        return least, None if will_grow and most > _SHORT else most


def _goes_one_way(numbers: Sequence[int]) -> bool:
    rises = [later > earlier for earlier, later in pairwise(numbers) if later != earlier]
    by_chance = len(numbers) - sum(times**2 for times in Counter(numbers).values()) / len(numbers)
    return by_chance >= _CHANGES_BY_CHANCE and max(rises.count(True), rises.count(False)) >= _ONE_WAY * len(rises)


def _advances(numbers: list[int]) -> bool:
    """Or stands still. The newest rows may come first."""
    if sorted(numbers) in (numbers, numbers[::-1]):
        return True
    ranks = {number: rank for rank, number in enumerate(sorted(set(numbers)))}
    return abs(correlation(range(len(numbers)), [ranks[number] for number in numbers])) >= _TREND
