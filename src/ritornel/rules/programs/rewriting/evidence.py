"""What counting alone says of each word, before any search.

A rule uses each of its variables, so whatever a word's rule gives is in the meaning of every phrase with that word.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ritornel.rules.programs.rewriting.grammar import SIDE_BY_SIDE, Sides, Words


class Pair(NamedTuple):
    phrase: Words
    meaning: Words


@dataclass
class Evidence:
    """For each word of the phrases, in the order in which they come."""

    may_give: dict[str, set[str]]
    must_give: dict[str, set[str]]  # what no other word of some phrase can account for
    preceders: dict[str, set[str]]
    followers: dict[str, set[str]]
    openers: set[str]
    closers: set[str]

    def possible_sides(self, word: str, known: Mapping[str, Sides]) -> list[Sides]:
        """A word cannot take a phrase from beyond the end, nor from a neighbour that wants one from its side."""
        barred_before = word in self.openers or any(known[other][1] for other in self.preceders[word] if other in known)
        barred_after = word in self.closers or any(known[other][0] for other in self.followers[word] if other in known)
        befores = [False] if barred_before else [False, True]
        afters = [False] if barred_after else [False, True]
        return [(before, after) for after in afters for before in befores]


def evidence_of(pairs: Sequence[Pair]) -> Evidence | None:
    """None if some word of a meaning can come from no word of its phrase, as in nearly all other data."""
    may_give: dict[str, set[str]] = {SIDE_BY_SIDE: set()}
    for phrase, meaning in pairs:
        for word in phrase:
            may_give.setdefault(word, set(meaning)).intersection_update(meaning)

    must_give: dict[str, set[str]] = {word: set() for word in may_give}
    preceders: dict[str, set[str]] = {word: set() for word in may_give}
    followers: dict[str, set[str]] = {word: set() for word in may_give}
    for phrase, meaning in pairs:
        for given in set(meaning):
            sources = {word for word in phrase if given in may_give[word]}
            if not sources:
                return None
            if len(sources) == 1:
                must_give[sources.pop()].add(given)
        for first, second in pairwise(phrase):
            followers[first].add(second)
            preceders[second].add(first)

    openers = {pair.phrase[0] for pair in pairs}
    closers = {pair.phrase[-1] for pair in pairs}
    return Evidence(may_give, must_give, preceders, followers, openers, closers)
