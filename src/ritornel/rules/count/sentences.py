"""The three things that a count law can say. Each judges a symbol by the counts of those before it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, repeat

import numpy as np

from ritornel.core.law import Symbol, quoted
from ritornel.data.vocabulary import END
from ritornel.rules.cases import listed

Counts = Mapping[str, int]
Places = Mapping[str, np.ndarray]  # of each activity, as flags beside the symbols of many lines


@dataclass(frozen=True)
class Times:
    """An activity occurs one of so many times; or, if there is no bound, at least as often as the last of them."""

    activity: str
    allowed: Sequence[int]  # in rising order
    bounded: bool

    @property
    def activities(self) -> list[str]:
        return [self.activity]

    @property
    def forbiddable(self) -> list[Symbol]:
        return [self.activity, END]

    def balance(self, counts: Counts) -> int:
        """How many more may or must come."""
        return max(self.allowed[-1] - counts[self.activity], 0)

    def forbids(self, counts: Counts, symbol: Symbol) -> bool:
        count = counts[self.activity]
        if symbol == END:
            return count < self.allowed[-1] and count not in self.allowed
        return self.bounded and symbol == self.activity and count == self.allowed[-1]

    def allows_all(self, counts: Counts, symbols: Sequence[Symbol]) -> bool:
        """Whether it `forbids` none of some activities, which come after those that were counted."""
        return not self.bounded or counts[self.activity] + symbols.count(self.activity) <= self.allowed[-1]

    def broken_by(self, places: Places, starts: np.ndarray) -> np.ndarray:
        """For each line, whether it `forbids` any of its symbols."""
        counts = np.add.reduceat(places[self.activity], starts, dtype=int)
        return ~np.isin(counts if self.bounded else counts.clip(max=self.allowed[-1]), self.allowed)

    def __str__(self) -> str:
        *fewer, most = self.allowed
        if self.bounded and not fewer:
            how_often = f"exactly {_times(most)}"
        elif self.bounded and len(fewer) == most:
            how_often = f"at most {_times(most)}"
        else:
            last = _times(most) if self.bounded else f"at least {_times(most)}"
            how_often = listed([*(_times(count) if count else "not at all" for count in fewer), last], "or")
        return f"{quoted(self.activity)} occurs {how_often}"


@dataclass(frozen=True)
class Equality:
    """At the end, the counts of the activities, each times its factor, add up to `total`."""

    factors: Mapping[str, int]
    total: int  # never negative

    @property
    def activities(self) -> list[str]:
        return sorted(self.factors, key=lambda activity: self.factors[activity] < 0)

    @property
    def forbiddable(self) -> list[Symbol]:
        return [END]

    def balance(self, counts: Counts) -> int:
        """By how much the sum exceeds the total."""
        return sum(factor * counts[own] for own, factor in self.factors.items()) - self.total

    def forbids(self, counts: Counts, symbol: Symbol) -> bool:
        return symbol == END and self.balance(counts) != 0

    def allows_all(self, counts: Counts, symbols: Sequence[Symbol]) -> bool:  # noqa: ARG002 - it waits for the end
        return True

    def broken_by(self, places: Places, starts: np.ndarray) -> np.ndarray:
        terms = np.sum([factor * places[own] for own, factor in self.factors.items()], axis=0)
        return np.add.reduceat(terms, starts) != self.total

    def __str__(self) -> str:
        left = {activity: factor for activity, factor in self.factors.items() if factor > 0}
        right = {activity: -factor for activity, factor in self.factors.items() if factor < 0}
        if set(self.factors.values()) == {1}:
            return f"{_together(left)} occur exactly {_times(self.total)}"
        if set(self.factors.values()) == {1, -1}:
            if self.total:
                return f"The count of {_together(left)} is {self.total} more than that of {_together(right)}"
            return f"There are as many {_together(left)} as {_together(right)}"
        for one, other in (left, right), (right, left):
            if not self.total and set(one.values()) == {1} and len(other) == 1:
                return f"There are {_times(max(other.values()))} as many {_together(one)} as {_together(other)}"
        constant = [str(self.total)] if self.total else []
        return f"The counts keep to {' + '.join(_terms(left))} = {' + '.join(_terms(right) + constant)}"


@dataclass(frozen=True)
class Lead:
    """At no point has the follower occurred more often than the leader."""

    leader: str
    follower: str

    @property
    def activities(self) -> list[str]:
        return [self.follower, self.leader]

    @property
    def forbiddable(self) -> list[Symbol]:
        return [self.follower]

    def balance(self, counts: Counts) -> int:
        """How far the leader is ahead."""
        return counts[self.leader] - counts[self.follower]

    def forbids(self, counts: Counts, symbol: Symbol) -> bool:
        return symbol == self.follower and self.balance(counts) == 0

    def allows_all(self, counts: Counts, symbols: Sequence[Symbol]) -> bool:
        changes: dict[Symbol, int] = {self.leader: 1, self.follower: -1}
        steps = map(changes.get, symbols, repeat(0))
        return min(accumulate(steps, initial=self.balance(counts))) >= 0

    def broken_by(self, places: Places, starts: np.ndarray) -> np.ndarray:
        steps = places[self.leader].astype(int) - places[self.follower]
        leads = np.cumsum(steps)
        return np.minimum.reduceat(leads, starts) < (leads - steps)[starts]

    def __str__(self) -> str:
        return f"At no point are there more {quoted(self.follower)} than {quoted(self.leader)}"


Sentence = Times | Equality | Lead


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def _together(activities: Mapping[str, int]) -> str:
    names = listed(map(quoted, activities), "and")
    return f"{names} together" if len(activities) > 1 else names


def _terms(factors: Mapping[str, int]) -> list[str]:
    return [quoted(own) if factor == 1 else f"{factor} × {quoted(own)}" for own, factor in factors.items()]
