"""From example strings to a grammar."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.law import spelled
from ritornel.data.vocabulary import END
from ritornel.rules.export.expressions import START, Name, Text
from ritornel.rules.grammar.bodies import automata_of, frames_of
from ritornel.rules.grammar.classes import Classes, is_keyword, split_brackets, symbol_classes
from ritornel.rules.grammar.enclosures import STRING
from ritornel.rules.grammar.habits import Habits
from ritornel.rules.grammar.keywords import drop_spaces, join_literals, mark_keywords
from ritornel.rules.grammar.markup import NO_MARKUP, elements_of, settle_tokens
from ritornel.rules.grammar.nesting import Body, Forest, nest_by_keywords, nest_by_names, nested_by_marks
from ritornel.rules.grammar.recogniser import UNKNOWN, Recogniser
from ritornel.rules.grammar.syntax import Syntax
from ritornel.rules.grammar.tokens import SPACE, WORD, Item, Symbol, Tokens, tokenised
from ritornel.rules.grammar.writer import Writer

_HABITUAL = 25_000  # characters of lines, from which samples take their habits
MOST_IN_LINES = 60_000  # characters of lines, that are learned from
_MOST_EXAMPLES = 1_000
_WHOLE = 0.75  # the share of the examples whose brackets must nest
_NESTED = 0.03  # the share of one-line examples in which a bracket must stand within another, ...
_FEWEST_NESTED = 3  # ... and their number
# Or else one bracket must be in this share of the lines, in so many different numbers, none with this share of those.
_REPEATED, _MANY_NUMBERS, _ONE_NUMBER = 0.25, 4, 0.7
# Lines without brackets are commands if this share of them has an order of tokens to itself, and they are so many.
_LONE, _FEWEST_COMMANDS = 0.3, 20
_FEWEST_KEYWORDS, _MOST_KEYWORDS = 3, 200
_KEYWORDS_BY_NAME = 0.7  # uses of keywords for each name that follows a space
_VALUES_BY_KEYWORD = 0.3
_SPACED, _RICH = 0.75, 30  # the share of the tokens, and the number of different ones
_HEADER = re.compile(r'[^0-9"]{0,20}[0-9]+(?:[^0-9"()\[\]{}]{1,20}[0-9]+){2}')
_PLAIN_WORDS = re.compile(r"([^\W\d_]|[ ,'’-])*")
_SENTENCE = re.compile(r"\W?[A-ZÀ-Þ][^\W\d_]*,? .*[^\W\d_][.?!]\W?")
_NAME = re.compile(r"-*[^\W\d][\w-]*")
_RICH_ENOUGH_TO_TEST = 50  # symbols
_FOLDS, _MOST_MISSED = 3, 0.15  # one line in so many is held out, and this share of those may be rejected
_MOST_SYMBOLS = 250  # different marks and keywords. More are not syntax


def sampled_texts(corpus: Corpus, room: int, label: str | None = None, seed: int = 0) -> list[str]:
    """The whole sequences that have the label, each once; or as many of them as fit in `room` characters."""
    texts: dict[str, None] = {}
    indices = np.arange(len(corpus)) if label is None else np.flatnonzero(np.array(corpus.labels, object) == label)
    for index in np.random.default_rng(seed).permutation(indices)[:_MOST_EXAMPLES].tolist():
        ids = corpus[index]
        if 0 < len(ids) <= room and ids[-1] == END:
            symbols = spelled(ids[:-1], corpus.vocabulary)
            texts["".join(symbol if isinstance(symbol, str) else UNKNOWN for symbol in symbols)] = None
            room -= len(ids)
    return list(texts)


def learned_syntax(texts: Sequence[str]) -> Syntax | None:
    """None unless the texts are nested, or are commands."""
    are_files = any("\n" in text for text in texts)
    if len(texts) < _FEWEST_NESTED or (not are_files and _have_a_header(texts)):
        return None
    tokens = tokenised(texts)
    forest = _forest(tokens)
    if forest is None:
        return None
    may_be_commands = not (tokens.run_together or _are_words(texts))  # a column's values have recurring syllables too
    if not (_is_nested(forest, are_files) or (may_be_commands and _are_commands(forest))):
        return None
    if tokens.free_layout or not forest.shapes or not _is_too_rich(forest, texts):
        return _in_detail(forest, tokens)
    drop_spaces(forest)
    return Writer(forest, tokens, NO_MARKUP, has_gaps=True).syntax(frames_of(forest, tokens))


def _is_too_rich(forest: Forest, lines: Sequence[str]) -> bool:
    """Whether it has many symbols, and a detailed grammar of most lines would reject many of the others."""
    if len({item.symbol for body in forest.bodies() for item in body.items}) <= _RICH_ENOUGH_TO_TEST:
        return False
    held = lines[::_FOLDS]
    tokens = tokenised([line for number, line in enumerate(lines) if number % _FOLDS])
    fewer = _forest(tokens)
    if fewer is None:
        return False
    recogniser = Recogniser(_in_detail(fewer, tokens))
    missed = sum(recogniser.after_all(recogniser.start, [*line, END]) is None for line in held)
    return missed > _MOST_MISSED * len(held)


def _in_detail(forest: Forest, tokens: Tokens) -> Syntax:
    has_gaps = tokens.has_gaps or _are_spaced_out(forest)
    if has_gaps:
        drop_spaces(forest)
    markup = settle_tokens(forest) if tokens.free_layout and elements_of(forest) else NO_MARKUP
    split_brackets(forest, _classes(forest, tokens.free_layout), tokens.free_layout)
    classes = _classes(forest, tokens.free_layout)
    return Writer(forest, tokens, markup, has_gaps).syntax(automata_of(forest, classes, tokens, markup))


def _are_spaced_out(forest: Forest) -> bool:
    """Whether a space stands before nearly every token of a rich language. Just where then says little."""
    items = [item for body in forest.bodies() for item in body.items[1:] if item.symbol != SPACE]
    spaced = sum(item.spaced for item in items)
    return spaced >= _SPACED * len(items) and len({item.symbol for item in items}) > _RICH


def _classes(forest: Forest, free_layout: bool) -> Classes:
    """Keywords that behave as names do are names. So are those of a class that new examples still add to."""
    classes = symbol_classes(forest.bodies(), forest.shapes, free_layout)
    uses = [(item, body.example) for body in forest.bodies() for item in body.items]
    holders = Counter(symbol for symbol, _ in {(item.symbol, example) for item, example in uses})
    names: set[Symbol] = set()
    for group in classes:
        words = [own for own in group if isinstance(own, Text) and _NAME.fullmatch(own.text)]
        if WORD in group or sum(holders[word] == 1 for word in words) > 1:
            names.update(words)
    for item, _ in uses:
        if item.symbol in names:
            item.symbol = WORD
    return symbol_classes(forest.bodies(), forest.shapes, free_layout) if names else classes


def learned_habits(corpus: Corpus) -> Habits | None:
    """Of lines. Whole files are too long to be drawn in this way."""
    texts = sampled_texts(corpus, _HABITUAL)
    if not texts or any("\n" in text for text in texts):
        return None
    forest = _forest(tokenised(texts, keep_layout=True))
    return None if forest is None else Habits.of(forest)


def _forest(tokens: Tokens) -> Forest | None:
    forest = nested_by_marks(tokens.examples)
    nest_by_names(forest)
    if len(forest.examples) < _WHOLE * len(tokens.examples):
        return None
    mark_keywords(forest, tokens.free_layout)
    if len({item.symbol for body in forest.bodies() for item in body.items}) > _MOST_SYMBOLS:
        return None
    join_literals(forest)
    nest_by_keywords(forest)
    return forest


def _are_words(lines: Sequence[str]) -> bool:
    """Whether most are names or sentences. Plain ones have so few words that these would pass for keywords."""
    return 2 * sum(bool(_PLAIN_WORDS.fullmatch(line) or _SENTENCE.fullmatch(line)) for line in lines) > len(lines)


def _are_commands(forest: Forest) -> bool:
    """Whether a few keywords, with spaces and values between them, come in ever new orders.

    A log has a few orders only, and prose has mostly names.
    """
    outlines = Counter(tuple(item.symbol for item in items) for items in forest.examples)
    items = [item for items in forest.examples for item in items]
    keywords = Counter(item.text for item in items if is_keyword(item.symbol) or _is_an_option(item))
    lone = sum(times == 1 for times in outlines.values())
    spaced = sum(any(item.spaced for item in items) for items in forest.examples)
    if lone < _LONE * outlines.total() or 2 * spaced < outlines.total() or outlines.total() < _FEWEST_COMMANDS:
        return False
    names = sum(item.symbol == WORD and item.spaced and not _is_an_option(item) for item in items)
    values = sum(isinstance(item.symbol, Name) for item in items)
    is_mixed = keywords.total() >= _KEYWORDS_BY_NAME * names and values >= _VALUES_BY_KEYWORD * keywords.total()
    return is_mixed and _FEWEST_KEYWORDS <= len(keywords) <= _MOST_KEYWORDS


def _is_an_option(item: Item) -> bool:
    return item.symbol == WORD and item.text.startswith("-")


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
    if _are_records(forest):
        return True
    try:
        TopologicalSorter[Symbol](inner).prepare()
    except CycleError:
        if len(holders) >= max(_FEWEST_NESTED, _NESTED * len(forest.examples)):
            return True
    return _are_repeated(bodies, len(forest.examples))


def _are_records(forest: Forest) -> bool:
    """Whether each line is one bracket with several quoted strings, and not always as many."""
    strings = [
        sum(item.symbol == Name(STRING) for item in items[0].bodies[0])
        for items in forest.examples
        if len(items) == 1 and items[0].bodies
    ]
    return len(strings) >= _WHOLE * len(forest.examples) and len(set(strings) - {0, 1}) > 1


def _are_repeated(bodies: Sequence[Body], examples: int) -> bool:
    """Whether many lines have brackets, or one kind of them, in ever different numbers."""
    by_rule = defaultdict(list)
    for (rule, _), times in Counter((body.rule, body.example) for body in bodies).items():
        by_rule[rule].append(times)
    together = list(Counter(body.example for body in bodies).values())
    for numbers in *by_rule.values(), together:
        lines_with = Counter(numbers)
        is_varied = len(lines_with) >= _MANY_NUMBERS and max(lines_with.values()) < _ONE_NUMBER * len(numbers)
        if is_varied and len(numbers) >= _REPEATED * examples:
            return True
    return False
