"""From example strings to a grammar."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from ritornel.rules.export.expressions import START, Name
from ritornel.rules.grammar.bodies import automata_of
from ritornel.rules.grammar.classes import split_brackets, symbol_classes
from ritornel.rules.grammar.keywords import join_literals, mark_keywords
from ritornel.rules.grammar.nesting import Body, Forest, nest_by_keywords, nest_by_names, nested_by_marks
from ritornel.rules.grammar.syntax import Syntax
from ritornel.rules.grammar.tokens import Symbol, tokenised
from ritornel.rules.grammar.writer import Writer

_WHOLE = 0.75  # the share of the examples whose brackets must nest
_NESTED = 0.03  # the share of one-line examples in which a bracket must stand within another, ...
_FEWEST_NESTED = 3  # ... and their number
# Or else one bracket must be in this share of the lines, in so many different numbers, none with this share of those.
_REPEATED, _MANY_NUMBERS, _ONE_NUMBER = 0.25, 4, 0.7
_HEADER = re.compile(r'[^0-9"]{0,20}[0-9]+(?:[^0-9"()\[\]{}]{1,20}[0-9]+){2}')
_MOST_SYMBOLS = 250  # different marks and keywords. More are not syntax


def learned_syntax(texts: Sequence[str]) -> Syntax | None:
    """None unless the texts are nested."""
    are_files = any("\n" in text for text in texts)
    if len(texts) < _FEWEST_NESTED or (not are_files and _have_a_header(texts)):
        return None
    tokens = tokenised(texts)
    forest = nested_by_marks(tokens.examples)
    nest_by_names(forest)
    if len(forest.examples) < _WHOLE * len(texts):
        return None
    mark_keywords(forest, tokens.free_layout)
    if len({item.symbol for body in forest.bodies() for item in body.items}) > _MOST_SYMBOLS:
        return None
    join_literals(forest)
    nest_by_keywords(forest)
    if not _is_nested(forest, are_files):
        return None
    split_brackets(forest, symbol_classes(forest.bodies(), forest.shapes), tokens.free_layout)
    return Writer(forest, tokens, automata_of(forest, tokens)).syntax()


def _have_a_header(lines: Sequence[str]) -> bool:
    """Whether they begin with the same fields of numbers, as those of a log do. Its messages are no syntax."""
    headers = filter(None, map(_HEADER.match, lines))
    shapes = Counter(re.sub(r"\w+\s*", "a", header[0]) for header in headers)
    return max(shapes.values(), default=0) >= _WHOLE * len(lines)


def _is_nested(forest: Forest, are_files: bool) -> bool:
    """A file needs only have brackets. But lines with a bounded number of them are a pattern's business."""
    bodies = [body for body in forest.bodies() if body.rule != Name(START)]
    if are_files:
        return len({body.example for body in bodies}) >= _WHOLE * len(forest.examples)
    inner: dict[Symbol, set[Symbol]] = defaultdict(set)
    holders = set()
    for body in bodies:
        for item in body.items:
            if item.bodies:
                inner[body.rule].add(item.symbol)
                holders.add(body.example)
    try:
        TopologicalSorter[Symbol](inner).prepare()
    except CycleError:
        return len(holders) >= max(_FEWEST_NESTED, _NESTED * len(forest.examples))
    return _are_repeated(bodies, len(forest.examples))


def _are_repeated(bodies: Sequence[Body], examples: int) -> bool:
    """Whether many lines have one kind of bracket, and in ever different numbers."""
    by_rule = defaultdict(list)
    for (rule, _), times in Counter((body.rule, body.example) for body in bodies).items():
        by_rule[rule].append(times)
    for numbers in by_rule.values():
        lines_with = Counter(numbers)
        is_varied = len(lines_with) >= _MANY_NUMBERS and max(lines_with.values()) < _ONE_NUMBER * len(numbers)
        if is_varied and len(numbers) >= _REPEATED * examples:
            return True
    return False
