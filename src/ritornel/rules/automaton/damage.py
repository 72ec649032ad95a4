"""Whether the lines that an automaton rejects are damaged, or only unusual.

Damage strikes anywhere, so it breaks an automaton in many places. A rare but rightful case breaks it in one, again and
again. To tell them apart, accepted lines are damaged on purpose, to see where that breaks it.
"""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.rules.automaton.support_objective import MOST_DAMAGED
from ritornel.rules.automaton.tables import SINK, START, Acceptor, each_line
from ritornel.rules.statistics import binomial_tail

_TRIALS = 300  # of each sort of damage
_LEEWAY = 1.5  # real damage may favour a place by this factor, and still be damage
# At which a place has too many breaks for damage. It is lax, since to reject a rightful line is the worse fault. It is
# divided by the number of places once for testing them all, and again since scattered breaks show that there is damage.
_SIGNIFICANCE = 0.1
_VARIETY_SHARE = 1 / 3  # if more of the rejected lines are rightful, the rarer ones are taken to be so too
# A break that recurs so often is no damage if the data has symbols that are rarer still: such data is simply varied.
_RECURRING = 10
_THE_END = -1  # in place of a column

Line = list[int]
Break = tuple[int, int]  # a state, and the column that it does not allow


def damaged(corpus: Corpus, acceptor: Acceptor) -> tuple[np.ndarray, np.ndarray]:
    """For each line: whether it is rejected, and whether that is put down to damage."""
    reader = _Reader(acceptor)
    lines = list(each_line(corpus))
    breaks = list(map(reader.first_break, lines))
    is_rejected = np.array([place is not None for place in breaks])
    none = np.zeros_like(is_rejected)
    if not is_rejected.any() or is_rejected.mean() > MOST_DAMAGED:
        return is_rejected, none

    counts = Counter(place for place in breaks if place is not None)
    accepted = [line for line, place in zip(lines, breaks, strict=True) if place is None]
    symbol_counts = Counter(chain.from_iterable(accepted))
    commonest = max(counts.values())
    if commonest >= _RECURRING and min(symbol_counts.values(), default=commonest) < commonest / 2:
        return is_rejected, none
    familiar = {_THE_END, *symbol_counts}
    intruders = [column for _, column in counts.elements() if column not in familiar]
    shares = _shares_under_damage(reader, accepted, [range(acceptor.table.shape[1]), intruders], counts.total())
    damage = set()
    for place, count in counts.items():
        share = min(_LEEWAY * shares.get(place, 1 / _TRIALS), 1)
        if binomial_tail(count, counts.total(), share) > _SIGNIFICANCE / len(counts) ** 2:
            damage.add(place)
    is_damaged = np.array([place in damage for place in breaks])
    is_variety = is_damaged.sum() < (1 - _VARIETY_SHARE) * is_rejected.sum()
    return is_rejected, none if is_variety else is_damaged


class _Reader:
    def __init__(self, acceptor: Acceptor) -> None:
        self._targets = acceptor.table.tolist()
        self._is_final = acceptor.is_final.tolist()

    def first_break(self, line: Line) -> Break | None:
        state = START
        for column in line:
            if self._targets[state][column] == SINK:
                return state, column
            state = self._targets[state][column]
        return None if self._is_final[state] else (state, _THE_END)


def _shares_under_damage(
    reader: _Reader, lines: list[Line], alphabets: list[Sequence[int]], breaks: int
) -> dict[Break, float]:
    """For each place, the largest share of so many `breaks` that any one sort of damage puts there.

    Damage that seldom shows explains only a few breaks. Or else an arc or an end that is merely uncommon would be cut.
    """
    rng = random.Random(0)
    sorts: list[Sequence[Line]] = [[line[: rng.randint(0, len(line))] for line in rng.choices(lines, k=_TRIALS)]]
    for alphabet in filter(None, alphabets):
        sorts += zip(*(_damaged_copies(rng.choice(lines), alphabet, rng) for _ in range(_TRIALS)), strict=True)
    trials_needed = _TRIALS * breaks / (MOST_DAMAGED * (len(lines) + breaks))
    shares: dict[Break, float] = {}
    for trials in sorts:
        counts = Counter(filter(None, map(reader.first_break, trials)))
        for place, count in counts.items():
            shares[place] = max(shares.get(place, 0), count / max(counts.total(), trials_needed))
    return shares


def _damaged_copies(line: Line, alphabet: Sequence[int], rng: random.Random) -> list[Line]:
    """With a symbol put in, replaced, left out or swapped with the next; and random throughout."""
    place = rng.randint(0, len(line))
    before = line[:place]
    after = line[place:]
    symbol = rng.choice(alphabet)
    return [
        [*before, symbol, *after],
        [*before, symbol, *after[1:]],
        [*before, *after[1:]],
        [*before, *reversed(after[:2]), *after[2:]],
        rng.choices(alphabet, k=len(line)),
    ]
