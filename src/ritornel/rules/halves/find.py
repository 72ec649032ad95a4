"""The finder of laws of halves: count which symbols stand opposite each other, and see whether that is any surprise."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise

from ritornel.core.law import KINDS, Symbol
from ritornel.fitting.job import Job
from ritornel.rules.finding import Finding
from ritornel.rules.halves.law import EVEN, ODD, HalvesLaw, partnered
from ritornel.rules.spelled_lines import Line, by_validity

Pair = tuple[Symbol, Symbol]

_GLANCE = 100  # lines, which show at once that most data has no such law
_ENOUGH = 5_000  # lines
_LONGEST = 1_000  # line that is read
_FEWEST_LINES = 8  # that differ
_SHORTEST_TELLING = 6  # symbols. A machine says more of a shorter line, such as A B A
_MOST_MISSED = 0.2  # of the lines. A tenth may be damaged, and a small sample may have more than its share
_LEAST_BY_CHANCE = 0.4  # of the times that chance would bring a pair. Damage brings it at most a tenth as often
_MOST_CROSSED = 0.75  # of the pairs, that may match between two lines. Of random bits, half do
_RARE_PARITY = 0.1  # of the lines. A slip in the middle of a palindrome leaves one, of the other parity
_MOST_PAIRED = 30  # symbols. Among more, only equal ones are partners
_FEWEST_NAMES = 5  # a smaller alphabet is the language itself
_COMPANIONS = tuple(kind for kind in KINDS if kind != "machine")  # which could find the middle only by its position


def find(job: Job, start: Finding | None) -> Finding | None:
    for label, lines, _ in by_validity(job, start):
        for mirrored in True, False:
            if _law_of(lines.distinct(_GLANCE, _LONGEST), mirrored):
                law = _law_of(lines.distinct(_ENOUGH, _LONGEST), mirrored)
                if law is not None:
                    return Finding(law, label, _COMPANIONS)
    return None


def _law_of(lines: Sequence[Line], mirrored: bool) -> HalvesLaw | None:
    if sum(len(line) >= _SHORTEST_TELLING for line in lines) < _FEWEST_LINES:
        return None
    pairs_of = {line: list(_pairs(line, line, mirrored)) for line in lines}
    for allowed in _pairings(list(chain(*pairs_of.values()))):
        kept = [line for line in lines if allowed.issuperset(pairs_of[line])]
        if len(kept) < (1 - _MOST_MISSED) * len(lines):
            continue
        if _show_their_middles(kept) or _are_runs(kept) or _any_halves_would_do(kept, allowed, mirrored):
            return None
        lengths = Counter(len(line) % 2 for line in kept)
        parities = tuple(parity for parity in (EVEN, ODD) if lengths[parity] >= _RARE_PARITY * len(kept))
        seen = {pair for line in kept for pair in pairs_of[line]}
        named = frozenset((one, other) for one, other in seen if isinstance(one, str) and isinstance(other, str))
        are_names = len(seen) >= _FEWEST_NAMES and all(one == other for one, other in seen)
        return HalvesLaw(mirrored, None if are_names else named, parities, may_be_empty=() in kept)
    return None


def _pairs(first: Line, second: Line, mirrored: bool) -> Iterator[Pair]:
    """Of the first half of one line and the second half of another, as far as both reach."""
    laters, earliers = partnered(len(second), mirrored)
    return ((first[own], second[later]) for own, later in zip(earliers, laters, strict=True) if own < len(first) // 2)


def _pairings(pairs: Sequence[Pair]) -> Iterator[set[Pair]]:
    """Equal symbols; and then those that meet about as often as chance would have it, or more."""
    earliers = Counter(earlier for earlier, _ in pairs)
    laters = Counter(later for _, later in pairs)
    yield {(symbol, symbol) for symbol in earliers}
    if len(earliers | laters) <= _MOST_PAIRED:
        yield {
            (earlier, later)
            for (earlier, later), times in Counter(pairs).items()
            if times >= _LEAST_BY_CHANCE * earliers[earlier] * laters[later] / len(pairs)
        }


def _show_their_middles(lines: Sequence[Line]) -> bool:
    """By a marker, or by halves that share no symbol. A function, a grammar or a machine then says more."""
    middles = Counter(line[len(line) // 2] for line in lines if len(line) % 2)
    if max(middles.values(), default=0) > (1 - _MOST_MISSED) * len(lines):
        return True
    earliers = {symbol for line in lines for symbol in line[: len(line) // 2]}
    return all(earliers.isdisjoint(line[(len(line) + 1) // 2 :]) for line in lines)


def _are_runs(lines: Sequence[Line]) -> bool:
    """Whether they differ in little but the lengths of their runs, as in a^n b^n c^n, which a machine counts."""
    return len({tuple(symbol for symbol, _ in groupby(line)) for line in lines}) < _FEWEST_LINES


def _any_halves_would_do(lines: Sequence[Line], allowed: set[Pair], mirrored: bool) -> bool:
    """Whether the halves of different lines pair up as well, as in `a b a b`."""
    crossed = [pair in allowed for first, second in pairwise(lines) for pair in _pairs(first, second, mirrored)]
    return sum(crossed) >= _MOST_CROSSED * len(crossed)
