"""Rewriting rules as people read them."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from ritornel.rules.programs.rewriting.grammar import (
    LONGEST_PHRASE,
    NO_VARIABLE,
    ONE_WORD,
    PHRASE,
    SIDE_BY_SIDE,
    Grammar,
    Rule,
    Words,
)

_PHRASE_NAMES = "x", "y"
_WORD_NAMES = "u", "v"
_ARROW = "→"
_NOTHING = "(nothing)"
_LONGEST = " (x is as long as it can be)"


def _shown(word: str) -> str:
    """In quotes if it could be taken for part of the notation."""
    is_plain = word.isprintable() and word.split() == [word] and word[0] not in '"('
    if is_plain and word not in (*_PHRASE_NAMES, *_WORD_NAMES, _ARROW):
        return word
    return json.dumps(word, ensure_ascii=False)


def describe_rule(rule: Rule) -> str:
    """Such as `x after y → y x`."""
    reaches = [reach for reach in (rule.before, rule.after) if reach != NO_VARIABLE]
    names = [(_WORD_NAMES if reach == ONE_WORD else _PHRASE_NAMES)[place] for place, reach in enumerate(reaches)]
    pattern = list(names)
    if rule.word != SIDE_BY_SIDE:
        pattern.insert(0 if rule.before == NO_VARIABLE else 1, _shown(rule.word))
    result = [names[item] if isinstance(item, int) else _shown(item) for item in rule.template]
    remark = _LONGEST if rule.before == LONGEST_PHRASE else ""
    return f"{' '.join(pattern)} {_ARROW} {' '.join(result) or _NOTHING}{remark}"


@lru_cache(maxsize=32)
def read_rules(*sentences: str) -> tuple[Rule, ...]:
    """The rules that `describe_rule` words so."""
    return tuple(map(_read_rule, sentences))


def _read_rule(sentence: str) -> Rule:
    tokens = re.findall(r'"(?:[^"\\]|\\.)*"|\S+', sentence.removesuffix(_LONGEST))
    pattern = tokens[: tokens.index(_ARROW)]
    result = tokens[len(pattern) + 1 :]
    names = [token for token in pattern if token in (*_PHRASE_NAMES, *_WORD_NAMES)]
    reaches = dict.fromkeys(_PHRASE_NAMES, PHRASE) | dict.fromkeys(_WORD_NAMES, ONE_WORD)
    before = LONGEST_PHRASE if sentence.endswith(_LONGEST) else reaches.get(pattern[0], NO_VARIABLE)
    word = next((_read_word(token) for token in pattern if token not in names), SIDE_BY_SIDE)
    template = [names.index(token) if token in names else _read_word(token) for token in result if token != _NOTHING]
    return Rule(before, word, reaches.get(pattern[-1], NO_VARIABLE), tuple(template))


def _read_word(token: str) -> str:
    return json.loads(token) if token.startswith('"') else token


def describe_rules(rules: tuple[tuple, ...]) -> str:
    """On one line, as part of a longer program."""
    return "{" + "; ".join(describe_rule(Rule(*rule)) for rule in rules) + "}"


def how_to_read(grammar: Grammar) -> str:
    sentence = "The first rule that fits the whole input applies. x and y stand for phrases"
    if any(ONE_WORD in (rule.before, rule.after) for rule in grammar.rules):
        sentence += ", and u and v for single words"
    return sentence + ", which are rewritten in the same way."


def uses(grammar: Grammar, phrases: Iterable[Words]) -> Counter[Rule]:
    """How often each rule applies in rewriting those of the phrases that have a meaning."""
    counts = Counter[Rule]()
    waiting = [phrase for phrase in phrases if grammar.meaning(phrase) is not None]
    while waiting:
        fit = grammar.first_fit(waiting.pop())
        if fit is not None:
            rule, parts = fit
            counts[rule] += 1
            waiting += parts
    return counts
