"""An order of the rules, and a reach for their variables, under which phrases are divided as the examples need.

The rules are a decision list, so they can be placed greedily (Rivest 1987): any rule may come next that takes the
wanted cut of every remaining phrase that it fits, and no choice has to be taken back.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ritornel.rules.programs.rewriting.grammar import (
    LONGEST_PHRASE,
    NO_VARIABLE,
    ONE_WORD,
    PHRASE,
    SIDE_BY_SIDE,
    Cut,
    Rule,
    Sides,
    cut_by,
)

#: What the variables before and after a word may stand for, the plainest first.
_REACHES = {
    (False, False): [(NO_VARIABLE, NO_VARIABLE)],
    (True, False): [(PHRASE, NO_VARIABLE), (ONE_WORD, NO_VARIABLE)],
    (False, True): [(NO_VARIABLE, PHRASE), (NO_VARIABLE, ONE_WORD)],
    (True, True): [
        (PHRASE, PHRASE),
        (LONGEST_PHRASE, PHRASE),
        (ONE_WORD, PHRASE),
        (PHRASE, ONE_WORD),
        (ONE_WORD, ONE_WORD),
    ],
}


class Choice(NamedTuple):
    """Of all the `cuts` of some phrase, the one that is `wanted`."""

    wanted: Cut
    cuts: tuple[Cut, ...]


def pattern(word: str, sides: Sides) -> Rule:
    """The plainest rule for a word, as yet without a template."""
    before, after = _REACHES[sides][0]
    return Rule(before, word, after, ())


def narrow_variables(rules: Iterable[Rule]) -> int:
    """How many stand for one word only."""
    return sum((rule.before, rule.after).count(ONE_WORD) for rule in rules)


def _looseness(rule: Rule) -> tuple[int, int]:
    """The order where the examples leave it open. As in arithmetic, a word with one variable binds most tightly."""
    if rule.word == SIDE_BY_SIDE:
        return narrow_variables([rule]), 1
    return narrow_variables([rule]), 0 if all(rule.sides) else 2


@lru_cache(maxsize=4096)
def ordered(operators: frozenset[tuple[str, Sides]], choices: frozenset[Choice]) -> tuple[Rule, ...] | None:
    """Rules without templates for the words that have variables; None if no order makes all the choices."""
    waiting = [Rule(before, word, after, ()) for word, sides in sorted(operators) for before, after in _REACHES[sides]]
    waiting.sort(key=_looseness)
    unmade = list(choices)
    placed = []
    while waiting:
        rule = next((rule for rule in waiting if _may_come_next(rule, unmade)), None)
        if rule is None:
            return None
        placed.append(rule)
        waiting = [other for other in waiting if other.word != rule.word]
        unmade = [choice for choice in unmade if choice.wanted.word != rule.word]
    return tuple(placed)


def _may_come_next(rule: Rule, choices: list[Choice]) -> bool:
    for wanted, cuts in choices:
        should_take = wanted if wanted.word == rule.word else None
        if cut_by(rule, cuts) != should_take:
            return False
    return True
