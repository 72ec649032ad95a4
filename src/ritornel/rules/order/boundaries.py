"""The activities with which every case starts, and those with which it ends: Declare's init and end."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, Self

from ritornel.rules.cases import Cases, Line
from ritornel.rules.order.search import FEWEST_WITNESSES, PAIR_PRICE, Found

_FEW = 3  # activities


class Boundaries(NamedTuple):
    """Either is empty where nothing can be said."""

    firsts: frozenset[int]
    lasts: frozenset[int]

    @classmethod
    def of(cls, cases: Cases) -> Self:
        weighted = list(zip(cases.lines, cases.weights.tolist(), strict=True))
        if cases.unbound or not all(cases.lines):
            return cls(frozenset(), frozenset())
        begun = [*weighted, *((line, 1) for line in cases.unfinished if line)]
        return cls(_standing_at(0, begun, cases), _standing_at(-1, weighted, cases))

    def imply(self, ban: Found, edge: int) -> bool:
        """`edge` is the number of the start and of the end."""
        if self.firsts and ban.after == edge and ban.banned not in self.firsts and self.firsts <= set(ban.until):
            return True
        if self.lasts and ban.banned == edge and ban.after not in self.lasts:
            return ban.directly or self.lasts <= set(ban.until)
        return False


def _standing_at(position: int, weighted: Iterable[tuple[Line, int]], cases: Cases) -> frozenset[int]:
    """If a few activities do, more often than chance would have it. Beside one that seldom does, others will."""
    times = Counter[int]()
    for line, weight in weighted:
        times[line[position]] += weight
    if len(times) > min(_FEW, len(cases.occurring()) / 2) or min(times.values()) < FEWEST_WITNESSES:
        return frozenset()
    if cases.are_left_to_names(cases.activities[activity] for activity in times):
        return frozenset()
    events = cases.weights @ cases.counts
    saved = times.total() * math.log2(events.sum() / events[list(times)].sum().clip(1))
    return frozenset(times if saved > PAIR_PRICE * len(times) else ())
