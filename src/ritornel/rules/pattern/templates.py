"""The pattern of a log: a header that all lines share, and then one of many templates.

A word with a digit or a path in it is a variable. As in Drain (He et al. 2017), the other words tell templates apart.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ritornel.rules.export.expressions import NOTHING, Characters, Expression, Text, choice, repeat, series
from ritornel.rules.export.regex import ANY, DIGIT, NOT_A_SPACE

_WORD = re.compile(r"([ \t]*)([^ \t]+)")  # with the gap before it
_VARIABLE = re.compile(r"[0-9]|/.*/")
_IDENTIFIER = re.compile(r"\w[-.:@_/]\w")
_LEVEL = re.compile(r"\W*[A-Z]{3,}\W*")  # such as INFO or [GET]
_SLOT = re.compile(r"([A-Za-z]*[0-9][0-9A-Za-z]*)")
_ALPHANUMERIC = Characters.within([(ord(first), ord(last)) for first, last in ("09", "AZ", "az")])
_ANY_WORD = repeat(NOT_A_SPACE, 1)
_WORD_WITH_A_DIGIT = series(repeat(NOT_A_SPACE - DIGIT), DIGIT, repeat(NOT_A_SPACE))
_NAME_OF_A_VALUE = re.compile(r"[^\W\d_]+[=_\[]")

_NEARLY_ALL = 0.9  # of the lines have a variable at a place in the header
_SHOWING_A_FORM = 10  # distinct words, before a variable is taken to keep their form
_PIECES_OF_A_DATE = 7  # three numbers and what lies round them. Such a word shows its form even if it never changes
_VARIANTS = 4  # words at one place of templates that are otherwise the same, which make it a variable
_LEAST_CONTEXT = 3  # other literal words that such templates must have
# Anything may follow a start after which this share of the lines go on as no other does. The first share is taken that
# leaves few new lines to be rejected.
_OPENNESS = (0.5, 0.3, 0.2, 0.1, 0.05, 0)
_MOST_MISSED = 0.04
_MOST_WORDS = 200  # of a line
_MOST_TEMPLATES = 1_500
_MOST_NEW = 0.5  # of the lines may have a template to themselves. More are no log


class _Word(NamedTuple):
    gap: str
    text: str


Line = list[_Word]
Key = tuple[str | None, ...]  # the literal words of a template, with None for each variable


class Log(NamedTuple):
    header: Expression
    templates: list[Expression]


def fit_log(texts: Sequence[str]) -> Log | None:
    """None unless nearly all lines have numbers, and most share their template with another."""
    lines = [[_Word(*found) for found in _WORD.findall(text)] for text in texts]
    if sum(None in _key(line) for line in lines) < _NEARLY_ALL * len(lines):
        return None
    places = _variables_of_header(lines)
    length = places[-1] + 1 if places else 0
    lines = [line for line in lines if max(length, 1) <= len(line) <= _MOST_WORDS and _has_header(line, places)]
    messages = defaultdict(list)
    for line in lines:
        messages[_key(line[length:])].append(line[length:])
    messages = _with_variants_merged(messages)
    if not lines or len(messages) > _MOST_TEMPLATES:
        return None
    if sum(len(own) == 1 for own in messages.values()) > _MOST_NEW * len(lines):
        return None
    header = [_field([line[place] for line in lines]) for place in range(length)]
    root = _Node(messages, depth=0)
    openness = next((share for share in _OPENNESS if root.missed(share) <= _MOST_MISSED * len(lines)), 0)
    if not header and root.depth == 0 and root.is_open(openness):
        return None
    return Log(series(*header), list(dict.fromkeys(root.templates(openness))))


def _key(line: Line) -> Key:
    return tuple(None if _VARIABLE.search(word.text) else word.text for word in line)


def _variables_of_header(lines: Sequence[Line]) -> list[int]:
    """The header ends at the last of these places. Up to there, at least half of the words are variables."""
    counts = Counter(place for line in lines for place, word in enumerate(_key(line)) if word is None)
    places = sorted(place for place, count in counts.items() if count >= _NEARLY_ALL * len(lines))
    while places and 2 * len(places) < places[-1] + 1:
        places.pop()
    return places


def _has_header(line: Line, places: Sequence[int]) -> bool:
    """One that has not is left out, as the lines of a stack trace are."""
    key = _key(line)
    return 2 * sum(key[place] is None for place in places) >= len(places)


def _with_variants_merged(messages: dict[Key, list[Line]]) -> defaultdict[Key, list[Line]]:
    """A user's name has no digit, but many templates then differ in that word alone."""
    variants = defaultdict(list)
    for key in messages:
        if sum(word is not None for word in key) > _LEAST_CONTEXT:
            for place in range(1, len(key)):
                variants[(*key[:place], None, *key[place + 1 :])].append(key)
    wider: dict[Key, Key] = {}
    for general, keys in sorted(variants.items(), key=lambda item: -len(item[1])):
        if len(keys) >= _VARIANTS:
            for key in keys:
                wider.setdefault(key, general)
    for key in messages.keys() - wider.keys():  # an identifier that happens to have no digit
        for place, word in enumerate(key):
            general = (*key[:place], None, *key[place + 1 :])
            if word and _IDENTIFIER.search(word) and len(messages.get(general, ())) > len(messages[key]):
                wider[key] = wider.get(general, general)
    merged = defaultdict[Key, list[Line]](list)
    for key, lines in messages.items():
        merged[wider.get(key, key)] += lines
    return merged


class _Node:
    """Of the tree of messages: those whose first `depth` words agree."""

    def __init__(self, messages: dict[Key, list[Line]], depth: int, forks: frozenset[int] = frozenset()) -> None:
        self.lines = [line for own in messages.values() for line in own]
        self.key = next(iter(messages))
        self.depth = depth
        self.forks = forks  # the places at which other messages part from these
        branches: dict[Key, dict[Key, list[Line]]] = defaultdict(dict)
        while len(messages) > 1 and len({key[: self.depth + 1] for key in messages}) == 1:
            self.depth += 1
        if len(messages) > 1:
            for key, own in messages.items():
                branches[key[: self.depth + 1]][key] = own
        self.children = [_Node(branch, self.depth + 1, forks | {self.depth}) for branch in branches.values()]
        # By Good and Turing's estimate, about as many new lines will go on from here in a way not yet seen.
        self.lone = sum(len(child.lines) == 1 for child in self.children)

    def is_open(self, openness: float) -> bool:
        return self.lone > 1 and self.lone >= openness * len(self.lines)

    def missed(self, openness: float) -> int:
        """How many new lines its templates would reject, of as many again."""
        return 0 if self.is_open(openness) else self.lone + sum(child.missed(openness) for child in self.children)

    def templates(self, openness: float) -> list[Expression]:
        if self.is_open(openness):
            return [series(self._start(self.depth), _any_rest(self.depth, self.lines))]
        if self.children:
            return [template for child in self.children for template in child.templates(openness)]
        # A message that came once is trusted for a word beyond those that tell it from the others.
        if len(self.lines) == 1 and self.depth + 1 < len(self.key):
            return [series(self._start(self.depth + 1), _any_rest(self.depth + 1, self.lines))]
        return [self._start(len(self.key))]

    def _start(self, length: int) -> Expression:
        parts = []
        for place, literal in enumerate(self.key[:length]):
            words = [line[place] for line in self.lines]
            parts += [_gap(words), _variable(words, place in self.forks) if literal is None else Text(literal)]
        return series(*parts)


def _any_rest(place: int, lines: Sequence[Line]) -> Expression:
    gaps = "".join(line[place].gap for line in lines if len(line) > place)
    return repeat(series(Characters.of(gaps or " "), repeat(ANY)), 0, 1)


def _field(words: Sequence[_Word]) -> Expression:
    """Of the header. Even a word that never changed may, as the month will, unless it is a keyword in capitals.

    The gap may be wider than it ever was, as before a day of one digit.
    """
    gaps = "".join(word.gap for word in words)
    gap = repeat(Characters.of(gaps), 1) if gaps else NOTHING
    if gaps and not all(word.gap for word in words):
        gap = repeat(gap, 0, 1)
    counts = Counter(word.text for word in words)
    is_closed = len(words) >= _SHOWING_A_FORM * len(counts) and min(counts.values()) > 1
    if is_closed and all(map(_LEVEL.fullmatch, counts)):
        return series(gap, choice(*map(Text, counts)))
    return series(gap, _variable(words, at_a_fork=False))


def _gap(words: Sequence[_Word]) -> Expression:
    gaps = {word.gap for word in words}
    if gaps <= {" "} or gaps == {""} or gaps == {"\t"}:
        return Text(gaps.pop())
    return repeat(Characters.of("".join(gaps)), 0 if "" in gaps else 1)


def _variable(words: Sequence[_Word], at_a_fork: bool) -> Expression:
    """If many words all have the same marks round their numbers, that form; and otherwise nearly any word."""
    texts = {word.text for word in words}
    pieces = [_SLOT.split(text) for text in texts]
    forms = {tuple(own[::2]) for own in pieces}
    is_a_date = all(len(own) >= _PIECES_OF_A_DATE and "".join(own[1::2]).isdigit() for own in pieces)
    if len(forms) > 1 or len(words if is_a_date else texts) < _SHOWING_A_FORM:
        return _any_word(texts, at_a_fork)
    literals = forms.pop()
    parts: list[Expression] = [Text(literals[0])]
    for number, literal in enumerate(literals[1:]):
        are_digits = all(own[2 * number + 1].isdigit() for own in pieces)
        parts += [repeat(DIGIT if are_digits else _ALPHANUMERIC, 1), Text(literal)]
    return series(*parts)


def _any_word(texts: set[str], at_a_fork: bool) -> Expression:
    """It keeps a name, such as `uid=`, or its brackets. At a fork it keeps a digit, or it would take any message."""
    name = _NAME_OF_A_VALUE.match(os.path.commonprefix(list(texts)))  # noqa: RUF071 - these are no paths
    if name:
        return series(Text(name[0]), repeat(NOT_A_SPACE))
    if at_a_fork and all(re.search("[0-9]", text) for text in texts):
        return _WORD_WITH_A_DIGIT
    opening = next((mark for mark in '["' if all(text.startswith(mark) for text in texts)), "")
    closing = next((mark for mark in ']"' if all(text[1:].endswith(mark) for text in texts)), "")
    return series(Text(opening), repeat(NOT_A_SPACE), Text(closing)) if opening or closing else _ANY_WORD
