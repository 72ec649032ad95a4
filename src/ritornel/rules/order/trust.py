"""Which of the bans that the cases keep will hold in new ones. Each half of the cases is searched alone, to see.

In a strict process, the bans that a half supports well hold in the other half too. In an unruly log, where events race
and people improvise, many do not, and an intricate ban is only a patch around the exceptions that happened to be seen.
In a log that is known to be damaged, a few cases that break the other half's bans are slips that went unnoticed.
"""

from collections.abc import Sequence

from ritornel.rules.cases import Cases, Line
from ritornel.rules.order.existence import with_existence
from ritornel.rules.order.search import BanSearch, Found

_WELL_SUPPORTED = 60  # bits that a ban saves
_EVIDENT_SLIPS = 0.02  # of the cases
_UNRULY = 0.08  # the share of the halves' well-supported bans that the other half breaks
# Where so many neighbours of an unruly log come in either order, its events race, and any two may yet change places.
_RACING = 0.07
_WORTH_IN_A_RACE = 0.5  # bits a case. Each ban there raises about as many false alarms, however little it says
_FEWEST_BROKEN = 4  # of those bans; one unnoticed slip may break fewer


def trusted_bans(cases: Cases, lines: Sequence[Line]) -> list[Found]:
    """`lines` are those of the cases, each about as often as it occurred."""
    activities = len(cases.activities)
    unfinished = cases.unfinished
    search = BanSearch(lines, unfinished, activities)
    halves = (BanSearch(lines[half::2], unfinished[half::2], activities) for half in range(2))
    breakers = [search.breakers(ban) for half in halves for ban in half.bans() if ban.worth > _WELL_SUPPORTED]
    suspects = set[int]().union(*breakers)
    if cases.slips >= _EVIDENT_SLIPS and len(suspects) <= cases.slips * len(lines):
        unfinished = [line for number, line in enumerate(unfinished, len(lines)) if number not in suspects]
        lines = [line for number, line in enumerate(lines) if number not in suspects]
        search = BanSearch(lines, unfinished, activities)
    elif sum(map(bool, breakers)) >= max(_UNRULY * len(breakers), _FEWEST_BROKEN):
        least_worth: float = _WELL_SUPPORTED
        if cases.swapped >= _RACING:
            least_worth = max(least_worth, _WORTH_IN_A_RACE * len(lines))
            raced = [_with_pairs_swapped(line, first) for line in cases.lines for first in range(2)]
            search = BanSearch([*lines, *raced], unfinished, activities)
        plain = [ban for ban in search.bans(plain_only=True) if ban.worth > least_worth]
        return [ban for ban in with_existence(plain, lines, activities) if ban.worth > least_worth]
    return with_existence(search.bans(), lines, activities)


def _with_pairs_swapped(line: Line, first: int) -> Line:
    """Every other pair of neighbours, from that position on."""
    swapped = list(line)
    for left in range(first, len(line) - 1, 2):
        swapped[left], swapped[left + 1] = line[left + 1], line[left]
    return tuple(swapped)
