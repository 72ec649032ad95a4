"""Rewriting rules, and how they turn a phrase into its meaning. This file needs only the standard library."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

Words = tuple[str, ...]
#: What a rule gives: words, and numbers that stand for the meanings of its variables, from 0.
Template = tuple[str | int, ...]
#: Whether a word takes a phrase before it, and after it.
Sides = tuple[bool, bool]

#: In the place of a rule's word: the rule is for two phrases that stand side by side.
SIDE_BY_SIDE = ""
#: What the variable on one side of a rule's word stands for. Where a rule fits in several places, the first is taken;
#: the last if the variable before it is LONGEST_PHRASE.
NO_VARIABLE, PHRASE, LONGEST_PHRASE, ONE_WORD = "none", "phrase", "longest phrase", "one word"

MOST_WORDS = 200  # in a phrase, which keeps the recursion within Python's limit
_MOST_MEANING_WORDS = 100_000  # each `twice` doubles a meaning
_REMEMBERED_PHRASES = 4096


class Rule(NamedTuple):
    """`x after y → y x` is Rule(PHRASE, "after", PHRASE, (1, 0))."""

    before: str
    word: str
    after: str
    template: Template

    @property
    def sides(self) -> Sides:
        return self.before != NO_VARIABLE, self.after != NO_VARIABLE


class Cut(NamedTuple):
    """A place where a rule could divide a phrase: the rule's word, and how many words lie on either side of it."""

    before: int
    word: str
    after: int

    def parts(self, phrase: Words) -> list[Words]:
        """What the rule's variables stand for."""
        both = phrase[: self.before], phrase[len(phrase) - self.after :]
        return [part for part in both if part]


def cuts_of(phrase: Words, sides: Mapping[str, Sides]) -> tuple[Cut, ...]:
    """All that leave each word the phrases that it takes, from left to right."""
    cuts = []
    for before, word in enumerate(phrase):
        after = len(phrase) - before - 1
        takes_before, _ = sides[word]
        if before > 0:
            _, previous_takes_after = sides[phrase[before - 1]]
            if not takes_before and not previous_takes_after:
                cuts.append(Cut(before, SIDE_BY_SIDE, after + 1))
        if sides[word] == (before > 0, after > 0):
            cuts.append(Cut(before, word, after))
    return tuple(cuts)


def cut_by(rule: Rule, cuts: Iterable[Cut]) -> Cut | None:
    """The one that the rule takes, if it fits any."""
    taken = None
    for cut in cuts:
        if cut.word != rule.word:
            continue
        if (rule.before == ONE_WORD and cut.before > 1) or (rule.after == ONE_WORD and cut.after > 1):
            continue
        if rule.before != LONGEST_PHRASE:
            return cut
        taken = cut
    return taken


class Grammar:
    """The first rule that fits a whole phrase rewrites it, and each variable's part is rewritten in the same way."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = tuple(rules)
        self._sides = {rule.word: rule.sides for rule in self.rules}
        self._ranks = {rule.word: rank for rank, rule in enumerate(self.rules)}
        self._rewrite = lru_cache(_REMEMBERED_PHRASES)(self._rewrite_anew)

    def meaning(self, phrase: Words) -> Words | None:
        """None if the phrase has an unknown word, has a part that no rule fits, or is too long."""
        if len(phrase) > MOST_WORDS or not all(word in self._sides for word in phrase):
            return None
        return self._rewrite(phrase)

    def first_fit(self, phrase: Words) -> tuple[Rule, list[Words]] | None:
        """The first rule that fits a phrase of known words, and what its variables stand for."""
        cuts = cuts_of(phrase, self._sides)
        for rank in sorted({self._ranks[cut.word] for cut in cuts if cut.word in self._ranks}):
            cut = cut_by(self.rules[rank], cuts)
            if cut is not None:
                return self.rules[rank], cut.parts(phrase)
        return None

    def _rewrite_anew(self, phrase: Words) -> Words | None:
        fit = self.first_fit(phrase)
        if fit is None:
            return None
        rule, parts = fit
        meanings = [self._rewrite(part) for part in parts]
        result: list[str] = []
        for item in rule.template:
            piece = meanings[item] if isinstance(item, int) else (item,)
            if piece is None or len(result) + len(piece) > _MOST_MEANING_WORDS:
                return None
            result += piece
        return tuple(result)


@lru_cache(maxsize=32)
def grammar_of(rules: tuple[tuple, ...]) -> Grammar:
    """From rules that are stored as plain tuples."""
    return Grammar(Rule(*rule) for rule in rules)


def phrase_of(cell: str | Sequence[str]) -> Words:
    """A text is divided at its spaces, and a list is a phrase already."""
    return tuple(cell.split() if isinstance(cell, str) else cell)


def rewrite(cell: str | Sequence[str], rules: tuple[tuple, ...]) -> Words | None:
    """The primitive of the language of programs."""
    return grammar_of(rules).meaning(phrase_of(cell))
