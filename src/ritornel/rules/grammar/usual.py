"""The usual spellings of tokens. They add nothing to the language, but let samples keep to what examples do."""

import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ritornel.rules.export.expressions import Characters, Expression, Name, Text, series
from ritornel.rules.grammar.classes import is_mark
from ritornel.rules.grammar.enclosures import STRING
from ritornel.rules.grammar.nesting import Body
from ritornel.rules.grammar.syntax import OPENING
from ritornel.rules.grammar.tokens import NUMBER

_LONGEST = 16  # characters
_MOST_STRINGS, _MOST_TAGS, _MOST_SHAPES = 6, 30, 6
_FEWEST_USES = 3
_USES_OF_EACH = 1.5  # on average
_DIGIT = Characters.of(string.digits)


def usual_spellings(bodies: Sequence[Body], elements: Sequence[Name], free_layout: bool) -> dict[str, list[Expression]]:
    """By the name of the token."""
    texts = defaultdict(set)
    after_keywords = defaultdict(set)  # as `"1.0"` is after `version=`
    for body in bodies:
        for item in body.items:
            texts[OPENING if item.symbol in elements else item.symbol].add((item.text, body.example))
        for keyword, item in zip(body.items, body.items[2:], strict=False):
            if item.symbol == Name(STRING) and isinstance(keyword.symbol, Text) and not is_mark(keyword.symbol):
                after_keywords[keyword.symbol].add((item.text, body.example))

    usual: dict[str, list[Expression]] = defaultdict(list)
    for uses in after_keywords.values():
        usual[STRING] += map(Text, _few((text for text, _ in uses), _MOST_STRINGS))
    if not free_layout:
        usual[OPENING.name] += map(Text, _few((text for text, _ in texts[OPENING]), _MOST_TAGS))
    numbers = sorted(text for text, _ in texts[NUMBER])
    # After a leading zero, other things follow than after other digits.
    usual[NUMBER.name] += [Text(zero) for zero in ("0", "-0") if any(own.startswith(zero) for own in numbers)]
    if not free_layout:
        shapes = _few((own.translate(str.maketrans(string.digits, "0" * 10)) for own in numbers), _MOST_SHAPES)
        usual[NUMBER.name] += [series(*(_DIGIT if own == "0" else Text(own) for own in shape)) for shape in shapes]
    return {token: list(dict.fromkeys(spellings)) for token, spellings in usual.items() if spellings}


def _few(texts: Iterable[str], most: int) -> list[str]:
    """The different ones, if they are few and each comes again and again."""
    times = Counter(texts)
    if len(times) > most or times.total() < max(_FEWEST_USES, _USES_OF_EACH * len(times)):
        return []
    return sorted(text for text in times if len(text) <= _LONGEST)
