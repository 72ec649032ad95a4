"""The search for bans. A moment is a place in a case where a symbol is due; a set of them is the bits of one number.

Each symbol is taken alone. A ban on it is worth the bits that it saves by ruling out moments at which no earlier ban
had, so one that others imply is worth nothing. The best is taken for as long as it is worth more than its price.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import combinations
from operator import and_
from typing import NamedTuple

import numpy as np

from ritornel.rules.cases import Events, Line, bits_saved

# The prices, in bits. The plainest forms are true so often in processes that little evidence will do.
_ONCE_PRICE = 2.0  # at most once
_CHOICE_PRICE = 2.0  # never both
PAIR_PRICE = 10.0  # any other ban between two activities: chance would have broken it seven times
_FURTHER_PRICE = 20.0  # for each further activity: among so many combinations, some hold by chance
_ANYWHERE_PRICE = 8.0  # more, for a ban that an earlier activity lifts too
# Concurrent activities that seldom meet may never happen to change places. Each time that one came directly before the
# other, they could as well have, so a ban on their order costs more unless they were neighbours often enough.
_SELDOM_NEIGHBOURS = 5  # times
_DISTANT_PRICE = 40.0
_ADJACENT_PRICE = 25.0  # for a ban on coming directly after: many concurrent activities never happen to meet
FEWEST_WITNESSES = 3  # cases that have an activity. Whatever fewer have in common may well be chance
_MOST_WORK = 6e9  # moments times triples of activities, a few seconds. Beyond it, few wider bans are sought
_MOST_LIFTERS = 6
_LIFTER_MOMENTS = 3  # added to those that a lifter gives up, so that one which mends a single break does not look free


class Found(NamedTuple):
    """Symbols are numbered as in the lines. The number after the last activity is the start, and the end."""

    after: int
    banned: int
    until: tuple[int, ...]
    anywhere: bool
    moments: int  # at which it is in force
    price: float
    worth: float = 0.0
    directly: bool = False

    @property
    def symbols(self) -> tuple[int, ...]:
        return self.after, self.banned, *self.until


def _packed(flags: np.ndarray) -> int:
    return int.from_bytes(np.packbits(flags).tobytes())


def _unpacked(moments: int, count: int) -> np.ndarray:
    return np.unpackbits(np.frombuffer(moments.to_bytes(math.ceil(count / 8)), np.uint8), count=count).astype(bool)


class BanSearch:
    def __init__(self, lines: Sequence[Line], unfinished: Sequence[Line], activities: int) -> None:
        self._edge = activities
        self._owners, places, symbols = Events.of([*((*line, activities) for line in lines), *unfinished])
        moments = np.arange(1, len(symbols) + 1, dtype=np.int32)
        starts = moments - places.astype(np.int32) - 1
        # For each symbol and moment, where it last stood in the case: 0 for the start, and -1 for nowhere.
        latest = np.zeros((activities + 1, len(symbols)), np.int32)
        for activity in range(activities):
            last = np.maximum.accumulate(np.append(0, np.where(symbols == activity, moments, 0)[:-1]))
            latest[activity] = np.where(last > starts, last - starts, -1)
        self._is_small = activities**3 * len(symbols) <= _MOST_WORK
        holdings = np.unique(self._owners * (activities + 1) + symbols)
        self._is_witnessed = np.bincount(holdings % (activities + 1), minlength=activities + 1) >= FEWEST_WITNESSES
        self._due = [_packed(symbols == symbol) for symbol in range(activities + 1)]
        self._directly_after = [_packed(np.roll(symbols == symbol, 1) & (places > 0)) for symbol in range(activities)]
        self._directly_after.append(_packed(places == 0))
        self._seen = [_packed(own >= 0) for own in latest]
        self._since = [[_packed(own > other) for other in latest[:-1]] for own in latest]  # and the other not after it

    def bans(self, plain_only: bool = False) -> list[Found]:
        """With `plain_only`, none that costs more than a ban between two activities."""
        return [ban for banned in range(self._edge + 1) for ban in self._bans_on(banned, plain_only)]

    def breakers(self, ban: Found) -> set[int]:
        """The lines that break a ban which was found in others. They are numbered with the unfinished ones last."""
        if ban.directly:
            moments = self._directly_after[ban.after]
        else:
            moments = self._ban(ban.after, ban.banned, ban.until, ban.anywhere).moments
        breaks = moments & self._due[ban.banned]
        return set(self._owners[_unpacked(breaks, len(self._owners))].tolist()) if breaks else set()

    def _bans_on(self, banned: int, plain_only: bool) -> list[Found]:
        """Bans between two symbols are tried first, since they are the easiest to read."""
        chosen: list[Found] = []
        if self._is_witnessed[banned]:
            self._choose(chosen, banned, list(self._plain(banned)))
            wider = self._wider(banned, self._free(chosen))
            self._choose(chosen, banned, [ban for ban in wider if ban.price <= PAIR_PRICE or not plain_only])
            self._choose(chosen, banned, list(self._adjacent(banned)))
        for ban in sorted(chosen, key=lambda ban: ban.worth):
            others = [other for other in chosen if other is not ban]
            if not ban.moments & self._free(others):
                chosen = others
        return chosen

    def _free(self, chosen: Sequence[Found]) -> int:
        free = self._seen[self._edge]
        for ban in chosen:
            free &= ~ban.moments
        return free

    def _saved(self, banned: int, free: int, moments: Sequence[int]) -> np.ndarray:
        ruled_out = np.array([(own & free).bit_count() for own in moments])
        return bits_saved(self._due[banned].bit_count(), free.bit_count(), ruled_out)

    def _choose(self, chosen: list[Found], banned: int, candidates: list[Found]) -> None:
        candidates = [ban for ban in candidates if self._is_witnessed[ban.after]]
        while candidates:
            saved = self._saved(banned, self._free(chosen), [ban.moments for ban in candidates])
            gains = saved - [ban.price for ban in candidates]
            best = int(gains.argmax())
            if gains[best] <= 0:
                return
            chosen.append(candidates[best]._replace(worth=round(float(saved[best]), 2)))

    def _unlifted(self, after: int, anywhere: bool) -> Sequence[int]:
        """For each lifter, the moments at which it has not lifted a ban."""
        return self._since[self._edge if anywhere else after]

    def _ban(self, after: int, banned: int, until: tuple[int, ...], anywhere: bool = False) -> Found:
        moments = self._seen[after]
        for lifter in until:
            moments &= self._unlifted(after, anywhere)[lifter]
        price = self._price(after, banned, until) + _ANYWHERE_PRICE * anywhere
        return Found(after, banned, until, anywhere, moments, price)

    def _price(self, after: int, banned: int, until: tuple[int, ...]) -> float:
        if after == banned and not until:
            return _ONCE_PRICE
        if not until and self._never_both(after, banned):
            return _CHOICE_PRICE
        if self._orders_distant_activities(after, banned, until):
            return PAIR_PRICE + _DISTANT_PRICE
        if all(self._never_both(*pair) for pair in combinations(until, 2)):  # alternatives are as good as one
            until = until[:1]
        named = len({after, banned, *until} - {self._edge})
        return PAIR_PRICE + _FURTHER_PRICE * max(named - 2, 0)

    def _orders_distant_activities(self, after: int, banned: int, until: tuple[int, ...]) -> bool:
        if not until:
            earlier, later = banned, after
        elif after == self._edge and len(until) == 1 and banned != self._edge:
            earlier, later = until[0], banned
        else:
            return False
        return (self._directly_after[earlier] & self._due[later]).bit_count() < _SELDOM_NEIGHBOURS

    def _never_both(self, one: int, other: int) -> bool:
        return not (self._seen[one] & self._due[other] or self._seen[other] & self._due[one])

    def _plain(self, banned: int) -> Iterator[Found]:
        due = self._due[banned]
        imposers = range(self._edge + 1) if banned == self._edge else (self._edge, banned)
        for other in range(self._edge):
            if not self._seen[other] & due:
                yield self._ban(other, banned, ())
            for after in imposers:
                if other != after and self._seen[after] & due and not self._since[after][other] & due:
                    yield self._ban(after, banned, (other,))

    def _adjacent(self, banned: int) -> Iterator[Found]:
        """Bans for one step. They say least, but an activity that has two places in a process keeps few others."""
        price = PAIR_PRICE if banned == self._edge else _ADJACENT_PRICE
        for after, moments in enumerate(self._directly_after):
            if after != self._edge and not moments & self._due[banned]:
                yield Found(after, banned, (), False, moments, price, directly=True)

    def _wider(self, banned: int, free: int) -> Iterator[Found]:
        """For each activity that may impose a ban: every single lifter, and one set of them, gathered greedily."""
        for after in range(self._edge + 1) if self._is_small else {banned, self._edge}:
            due = self._seen[after] & self._due[banned]
            if not due:
                continue
            lifters = [lifter for lifter in range(self._edge) if lifter not in (after, banned)]
            for anywhere in (False,) if after in (self._edge, banned) else (False, True):
                unlifted = self._unlifted(after, anywhere)
                for lifter in lifters:
                    if not unlifted[lifter] & due:
                        yield self._ban(after, banned, (lifter,), anywhere)
                if anywhere and banned != self._edge:  # among concurrent activities, some such set always fits
                    continue
                until = self._gathered(after, banned, free, {own: unlifted[own] for own in lifters})
                if until and len(until) < self._edge:  # all activities would only say that a case is not empty
                    yield self._ban(after, banned, until, anywhere)

    def _gathered(self, after: int, banned: int, free: int, unlifted: Mapping[int, int]) -> tuple[int, ...]:
        """Each next lifter is that which lets most occurrences through for the moments that it gives up."""
        in_force = self._seen[after] & free
        due = in_force & self._due[banned]
        least_price = PAIR_PRICE + _FURTHER_PRICE * (len({after, banned} - {self._edge}) == 2)
        until: list[int] = []
        menders = list(unlifted)
        while broken := in_force & due:
            if len(until) == _MOST_LIFTERS or self._saved(banned, free, [in_force & ~broken])[0] <= least_price:
                return ()
            breaks = broken.bit_count()
            moments = in_force.bit_count()
            ratios = {}
            for lifter in menders:
                mended = breaks - (broken & unlifted[lifter]).bit_count()
                if mended:
                    given_up = moments - (in_force & unlifted[lifter]).bit_count()
                    ratios[lifter] = mended / (given_up + _LIFTER_MOMENTS)
            if not ratios:
                return ()
            menders = list(ratios)
            until.append(max(ratios, key=ratios.__getitem__))
            in_force &= unlifted[until[-1]]
        for lifter in list(until):
            if not reduce(and_, (unlifted[other] for other in until if other != lifter), due):
                until.remove(lifter)
        return tuple(sorted(until))
