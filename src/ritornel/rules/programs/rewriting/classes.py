"""Words that stand in the same places are of one class (Harris 1954), as `twice` and `thrice` may be.

What the examples show of how tightly one of them binds is then evidence for the other.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations

from ritornel.rules.programs.rewriting.evidence import Pair
from ritornel.rules.programs.rewriting.grammar import SIDE_BY_SIDE, Grammar, Sides, Words

_FEWEST_USES = 30  # of a word, before its neighbours say what class it is of
_MOST_UNSEEN = 0.05  # the share of its uses that may be expected to have a new neighbour, by the Good-Turing estimate
_EDGE = ""  # the neighbour beyond either end of a phrase


def kindred_words(grammar: Grammar, pairs: Sequence[Pair]) -> list[tuple[str, str]]:
    """Each two words with the same variables and the same neighbours, if enough of their uses are seen to tell."""
    neighbours: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for phrase, _ in pairs:
        for before, word, after in zip((_EDGE, *phrase), phrase, (*phrase[1:], _EDGE), strict=False):
            neighbours[word].update([("before", before), ("after", after)])
    operators = [rule for rule in grammar.rules if any(rule.sides) and rule.word != SIDE_BY_SIDE]
    known = [rule for rule in operators if _are_known(neighbours[rule.word])]
    return [
        (first.word, second.word)
        for first, second in combinations(known, 2)
        if (first.before, first.after) == (second.before, second.after)
        and neighbours[first.word].keys() == neighbours[second.word].keys()
    ]


def _are_known(neighbours: Counter[tuple[str, str]]) -> bool:
    uses = neighbours.total() / 2
    return uses >= _FEWEST_USES and list(neighbours.values()).count(1) <= _MOST_UNSEEN * uses


def times_parted(kindred: Sequence[tuple[str, str]], phrases: Sequence[Words], grammar: Grammar) -> int:
    """How many phrases it divides otherwise, once a word gives way to one of the same class."""
    count = 0
    for first, second in kindred:
        for phrase in phrases:
            if first in phrase and second not in phrase:
                swapped = tuple(second if word == first else word for word in phrase)
                count += _division(grammar, phrase) != _division(grammar, swapped)
    return count


def _division(grammar: Grammar, phrase: Words) -> tuple[Sides, list[int]] | None:
    """On which sides the first rule that fits takes words, and how many."""
    fit = grammar.first_fit(phrase)
    if fit is None:
        return None
    rule, parts = fit
    return rule.sides, list(map(len, parts))
