"""Which activities a case must have, in whatever order: Declare's existence and responded existence.

The search for bans misses the last step of a short branch beside a long one. That step is nearly always done before
anything waits for it, so a ban rules out few of the moments that occur. But no case goes without it.
"""

import math
from collections.abc import Sequence

import numpy as np

from ritornel.rules.cases import Events, Line
from ritornel.rules.order.search import FEWEST_WITNESSES, PAIR_PRICE, Found

_USUAL_SHARE = 0.75  # of the cases are taken to have an activity by chance, where nothing shows how many


def with_existence(bans: Sequence[Found], lines: Sequence[Line], activities: int) -> list[Found]:
    """The bans, and one more for each such need that they do not imply."""
    owners, places, events = Events.of(lines)
    has = np.zeros((len(lines), activities + 1))
    has[owners, events] = 1
    has[:, activities] = 1  # the start
    together = has.T @ has
    holders = together.diagonal()
    shares = together / holders[:, None].clip(1)  # of the cases with one, those that have the other
    latest = np.zeros(activities + 1)
    np.maximum.at(latest, events, places)

    bans = list(bans)
    needs = _needs(bans, activities)
    # What common activities need, rare ones need too; and a rare or late activity implies most others.
    for one in np.lexsort((-np.arange(activities + 1), -holders)).tolist():
        if holders[one] < FEWEST_WITNESSES:
            break
        always = shares[one] == 1
        for other in np.lexsort((-latest, holders)).tolist():
            if not always[other] or needs[one, other]:
                continue
            in_wider_circles = shares[always, other]
            by_chance = max(in_wider_circles[in_wider_circles < 1], default=_USUAL_SHARE)
            worth = round(-holders[one] * math.log2(by_chance), 2)
            if worth > PAIR_PRICE:
                bans.append(Found(one, activities, (other,), one != activities, 0, PAIR_PRICE, worth))
                needs = _needs(bans, activities)
    return bans


def _needs(bans: Sequence[Found], edge: int) -> np.ndarray:
    """[one, other]: whether the bans make a case with the one have the other. `edge` is in every case."""
    needs = np.eye(edge + 1, dtype=bool)
    needs[:, edge] = True
    choices = [
        (ban.after if ban.banned == edge else ban.banned, list(ban.until)) for ban in bans if _obliges(ban, edge)
    ]
    known = 0
    while needs.sum() > known:
        known = needs.sum()
        for activity, options in choices:
            needs[needs[:, activity]] |= needs[options].all(0)
    return needs


def _obliges(ban: Found, edge: int) -> bool:
    return bool(ban.until) and edge in (ban.after, ban.banned)
