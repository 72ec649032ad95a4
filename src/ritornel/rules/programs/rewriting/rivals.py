"""Other orders of the rules that fit the examples as well. A phrase on which they disagree is unsure."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

from ritornel.rules.programs.rewriting.classes import kindred_words, times_parted
from ritornel.rules.programs.rewriting.evidence import Pair
from ritornel.rules.programs.rewriting.grammar import LONGEST_PHRASE, PHRASE, SIDE_BY_SIDE, Grammar, Rule, Words


def _phrase(rule: Rule, before: Words, after: Words) -> Words:
    takes_before, takes_after = rule.sides
    word = () if rule.word == SIDE_BY_SIDE else (rule.word,)
    return (before if takes_before else ()) + word + (after if takes_after else ())


def probes(grammar: Grammar) -> list[Words]:
    """Phrases in which each two rules with variables meet, so that it shows which of them comes first."""
    plain = [(rule.word,) for rule in grammar.rules if not any(rule.sides) and rule.template]
    if not plain:
        return []
    first, second, third = (plain * 3)[:3]
    operators = [rule for rule in grammar.rules if any(rule.sides)]
    phrases = []
    for outer, inner in product(operators, repeat=2):
        phrases.append(_phrase(outer, _phrase(inner, first, second), third))
        phrases.append(_phrase(outer, first, _phrase(inner, second, third)))
    return list(dict.fromkeys(phrases))


def _reorderings(grammar: Grammar) -> Iterator[Grammar]:
    """With one rule moved, or taking the last place where it fits instead of the first, or the reverse."""
    places = [place for place, rule in enumerate(grammar.rules) if any(rule.sides)]
    for place in places:
        rule = grammar.rules[place]
        others = grammar.rules[:place] + grammar.rules[place + 1 :]
        if rule.after == PHRASE and rule.before in (PHRASE, LONGEST_PHRASE):
            turned = rule._replace(before=LONGEST_PHRASE if rule.before == PHRASE else PHRASE)
            yield Grammar((*others[:place], turned, *others[place:]))
        for new_place in places:
            if new_place != place:
                yield Grammar((*others[:new_place], rule, *others[new_place:]))


def with_rivals(shortest: Sequence[Grammar], pairs: Sequence[Pair], most: int) -> list[Grammar]:
    """The likeliest grammar, and a few that also fit `pairs` and between them dispute as many phrases as they can.

    Words of one class bind alike, so a grammar that parts them more often than it must is no rival.
    """
    best, *as_short = shortest
    kindred = kindred_words(best, pairs)
    phrases = probes(best)
    partings = partial(times_parted, kindred, phrases)
    if partings(best):
        better = sorted((other for other in _reorderings(best) if partings(other) < partings(best)), key=partings)
        best = next((other for other in better if _fits(other, pairs)), best)
    fewest = partings(best)
    disputes: dict[Grammar, set[Words]] = {}
    for other in (*as_short, *_reorderings(best)):
        if partings(other) <= fewest:
            disputes[other] = {
                phrase for phrase in phrases if other.meaning(phrase) not in (None, best.meaning(phrase))
            }

    chosen: list[Grammar] = []
    disputed: set[Words] = set()
    while disputes and len(chosen) < most:
        widest = max(disputes, key=lambda other: len(disputes[other] - disputed))
        own = disputes.pop(widest)
        if own <= disputed:
            break
        if _fits(widest, pairs):
            chosen.append(widest)
            disputed |= own
    return [best, *chosen]


def _fits(grammar: Grammar, pairs: Sequence[Pair]) -> bool:
    return all(grammar.meaning(phrase) == meaning for phrase, meaning in pairs)
