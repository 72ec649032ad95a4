"""Which of the bans that the cases keep will hold in new ones. Each half of the cases is searched alone, to see.

In a strict process, the bans that a half supports well hold in the other half too. In an unruly log, where events race
and people improvise, many do not, and an intricate ban is only a patch around the exceptions that happened to be seen.
"""

from collections.abc import Sequence

from ritornel.rules.cases import Line
from ritornel.rules.order.search import BanSearch, Found

_WELL_SUPPORTED = 60  # bits that a ban saves
_UNRULY = 0.08  # the share of the halves' well-supported bans that the other half breaks
_FEWEST_BROKEN = 4  # of those bans; one unnoticed slip may break fewer


def trusted_bans(lines: Sequence[Line], activities: int) -> list[Found]:
    search = BanSearch(lines, activities)
    bans = search.bans()
    if not bans:
        return []
    of_halves = [ban for half in (lines[::2], lines[1::2]) for ban in BanSearch(half, activities).bans()]
    holding = [search.holds(ban) for ban in of_halves if ban.worth > _WELL_SUPPORTED]
    if holding.count(False) >= max(_UNRULY * len(holding), _FEWEST_BROKEN):
        return [ban for ban in search.bans(plain_only=True) if ban.worth > _WELL_SUPPORTED]
    return bans
