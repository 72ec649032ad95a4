"""Rewriting rules in SQL.

A macro cannot call itself. So the phrase is held as a list of parts, each either `done` or yet to be rewritten, and all
of them are rewritten once for each word of the phrase, which is as deep as the rules can nest.
"""

from collections.abc import Iterable

from ritornel.rules.programs.export.sql_terms import let, literal
from ritornel.rules.programs.rewriting.grammar import (
    LONGEST_PHRASE,
    MOST_WORDS,
    ONE_WORD,
    SIDE_BY_SIDE,
    Rule,
    grammar_of,
)
from ritornel.rules.programs.rewriting.words import describe_rule

_NO_MEANING = "[{done: true, words: [NULL::VARCHAR]}]"


def rewritten(phrase: str, stored_rules: tuple[tuple, ...]) -> str:
    """An expression for the meaning of a list of words, or NULL."""
    rules = grammar_of(stored_rules).rules
    by_rule = [f"-- {repr(describe_rule(rule))[1:-1]}\n      {_applied(rule, rules)}" for rule in rules]
    once = (
        "CASE WHEN part.done THEN [part] ELSE coalesce(\n      " + ",\n      ".join([*by_rule, _NO_MEANING]) + ") END"
    )
    start = "list_transform([''] || phrase, lambda turn: [{done: false, words: phrase}])"
    parts = f"list_reduce({start}, lambda parts, turn: flatten(list_transform(parts, lambda part: {once})))"
    meaning = let("meaning", f"flatten(list_transform({parts}, lambda part: part.words))", "rt_whole(meaning)")
    return let("phrase", phrase, f"CASE WHEN len(phrase) BETWEEN 1 AND {MOST_WORDS} THEN {meaning} END")


def _applied(rule: Rule, rules: Iterable[Rule]) -> str:
    """The parts that the rule makes of `part`, or NULL if it does not fit."""
    takes_before, takes_after = rule.sides
    if rule.word == SIDE_BY_SIDE:
        after = "part.words[cut:]"
        tests = [
            f"NOT list_contains({_words(other.word for other in rules if other.sides[0])}, part.words[cut])",
            f"NOT list_contains({_words(other.word for other in rules if other.sides[1])}, part.words[cut - 1])",
        ]
    else:
        after = "part.words[cut + 1:]"
        tests = [f"part.words[cut] = {literal(rule.word)}"]
    before = "part.words[:cut - 1]"
    for side, taken, reach in (before, takes_before, rule.before), (after, takes_after, rule.after):
        tests.append(f"len({side}) {'= 1' if reach == ONE_WORD else '> 0' if taken else '= 0'}")
    cuts = f"list_filter(range(1, len(part.words) + 1), lambda cut: {' AND '.join(tests)})"
    variables = [side for side, taken in ((before, takes_before), (after, takes_after)) if taken]
    parts = [
        f"{{done: false, words: {variables[item]}}}"
        if isinstance(item, int)
        else f"{{done: true, words: {_words([item])}}}"
        for item in rule.template
    ]
    parts = parts or [f"{{done: true, words: {_words([])}}}"]
    chosen = f"{cuts}[{-1 if rule.before == LONGEST_PHRASE else 1}]"
    return let("cut", chosen, f"CASE WHEN cut > 0 THEN [{', '.join(parts)}] END")


def _words(words: Iterable[str]) -> str:
    return f"[{', '.join(map(literal, words))}]::VARCHAR[]"
