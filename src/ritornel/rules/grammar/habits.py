"""What lines usually look like, for samples. A rule is wider than its data on purpose, and samples should not be.

Each token of a sample is drawn from those that followed the same context in the examples. A context is the bracket and
where that stands, the last keywords and the marks since, and the last few tokens, of which a closed bracket is one. So
a sample passes from one example to another at each bracket, and wherever two have long agreed. Names, numbers and
strings are then given a shape that they had between the same neighbours, and are spelled anew.
"""

import re
import zlib
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from ritornel.rules.export.expressions import Name, Text
from ritornel.rules.grammar.classes import is_keyword, is_mark
from ritornel.rules.grammar.merging import STOP, telling_symbols
from ritornel.rules.grammar.nesting import Element, Forest
from ritornel.rules.grammar.tokens import SPACE, WORD, Item

# In a shape, each of these stands for a character of its kind. Blanks in an outline stand for a spelling, and for each
# body of a bracket. The outline of an element is `<_…>…</_>`, with these two for `_` and `…`.
_SMALL, _CAPITAL, _DIGIT = _KINDS = "\1\2\3"
_SPELLING, _BODY = "\4", "\5"
_NOTE = "\6"  # what follows it in an outline is not written: how a bracket begins, which may matter outside it
_BLANK = re.compile(f"{_SPELLING}.")  # with the first character of its shape
_LETTER = re.compile(r"\w")
_END = ""  # the outline after the last token of a body
_WORD = re.compile(r"\\.|[^\W_]+", re.DOTALL)  # or an escape, which stays as it is

_MEMORY = 12  # tokens
_KEYWORDS = 2  # that are remembered, however far back they stood
_HEAD = 3  # tokens of a bracket, among which a keyword after a mark says what it is
_MOST_COMMAS = 4  # that are counted in a bracket
_RECURRING = 0.05  # the share of the examples that makes a word a part of the language, ...
_FEWEST_RECURRING = 4  # ... if that is at least so many
_COMMON = 0.12  # the share that a word of two letters needs
_ENOUGH_CHARACTERS, _ENOUGH_OF_EACH = 5, 3  # in one place, to draw from those alone
_DEEPEST = 100  # brackets


class _Token(NamedTuple):
    outline: str
    shape: str
    text: str


class _Body(NamedTuple):
    """Which part of which bracket, and where that stands."""

    kind: tuple[str, int] = ("", 0)
    after: tuple[str, ...] = ()  # the bracket around that, a little of its history, and the next token


class _History:
    """What is remembered of a body's tokens so far, as outlines."""

    def __init__(self, body: _Body, telling: frozenset[str]) -> None:
        self._body = body
        self._telling = telling
        self._outlines = [_END]
        self._mode = _END  # the latest telling token
        self._keywords = [_END]
        self._marks: set[str] = set()  # since the latest keyword
        self._commas = 0  # since the number of arguments may be fixed

    def add(self, outline: str) -> None:
        self._outlines.append(outline)
        self._commas = min(self._commas + (outline.strip() == ","), _MOST_COMMAS)
        if outline in self._telling:
            self._mode = outline
        if _LETTER.search(outline):
            self._keywords.append(outline)
            self._marks = set()
        elif _BODY not in outline and not _BLANK.fullmatch(outline):
            self._marks.add(outline)

    def _far_back(self) -> tuple[str, ...]:
        return self._mode, *self._keywords[-_KEYWORDS:]

    def context(self) -> int:
        return _key(self._body, self._far_back(), self._commas, *sorted(self._marks), tuple(self._outlines[-_MEMORY:]))

    def places(self, outline: str, following: str) -> list[int]:
        """The contexts of the next token's spelling, the longest first."""
        latest = self._outlines[-1]
        exact = _key(self._body.kind, self._far_back(), *self._outlines[-2:], outline, following)
        nearer = _key(latest, outline, following), _key(latest, outline, None), _key(outline, following)
        return [exact, *nearer, _key(outline.strip())]

    def inner(self, outline: str, following: str, part: int) -> _Body:
        return _Body((outline.strip(), part), (self._body.kind[0], *self._far_back(), self._outlines[-1], following))


@dataclass(frozen=True)
class Habits:
    telling: frozenset[str]
    counts: Mapping[int, Mapping[str, int]]  # by context: of the outlines that came next, of shapes, or of characters

    @classmethod
    def of(cls, forest: Forest) -> Self:
        recurring = _recurring_words(forest)
        telling = _telling(forest, recurring)
        counts: dict[int, Counter[str]] = defaultdict(Counter)
        of_characters = set()  # the longer contexts of characters
        waiting = [(_Body(), items) for items in forest.examples]
        for body, items in waiting:  # which grows
            history = _History(body, telling)
            tokens = list(_tokens(items, forest, recurring))
            outlines = [*(token.outline for token, _ in tokens), _END]
            for number, outline in enumerate(outlines):
                counts[history.context()][outline] += 1
                if outline == _END:
                    break
                token, item = tokens[number]
                following = outlines[number + 1]
                if _SPELLING in outline:
                    places = history.places(outline, following)
                    counts[places[0]][token.shape] += 1
                    for at, character in enumerate(token.text):
                        contexts = _spelling_contexts(token.shape, at, token.text[at - 1 : at], places)
                        of_characters.update(contexts[:-1])
                        for context in contexts:
                            counts[context][character] += 1
                waiting += [(history.inner(outline, following, part), own) for part, own in enumerate(item.bodies)]
                history.add(outline)
        thin = {context for context in of_characters if _is_thin(counts[context])}
        return cls(telling, {context: counts[context] for context in sorted(counts.keys() - thin)})

    def drawn(self, length: int, rng: np.random.Generator) -> str:
        """It is cut short after about `length` characters."""
        return self._drawn(_Body(), length, 0, rng)

    def _drawn(self, body: _Body, room: int, depth: int, rng: np.random.Generator) -> str:
        outlines = self._outlines(body, room, rng)
        history = _History(body, self.telling)
        text = ""
        for outline, following in pairwise(outlines):
            if len(text) >= room or depth > _DEEPEST:
                break
            spelling = self._spelling(history.places(outline, following), rng) if _SPELLING in outline else ""
            first, *others = spelling.join(_BLANK.split(outline.partition(_NOTE)[0])).split(_BODY)
            text += first
            for part, closer in enumerate(others):
                text += self._drawn(history.inner(outline, following, part), room - len(text), depth + 1, rng) + closer
            history.add(outline)
        return text

    def _outlines(self, body: _Body, most: int, rng: np.random.Generator) -> list[str]:
        history = _History(body, self.telling)
        outlines: list[str] = []
        while len(outlines) < most and (outline := self._choice([history.context()], rng)) != _END:
            outlines.append(outline)
            history.add(outline)
        return [*outlines, _END]

    def _spelling(self, places: Sequence[int], rng: np.random.Generator) -> str:
        shape = self._choice(places[:1], rng)
        text = ""
        for at, character in enumerate(shape):
            contexts = _spelling_contexts(shape, at, text[-1:], places)
            text += self._choice(contexts, rng) if contexts else character
        return text

    def _choice(self, contexts: Sequence[int], rng: np.random.Generator) -> str:
        """By the counts of the first context that has any."""
        for context in contexts:
            if context in self.counts:
                counts = self.counts[context]
                bounds = list(accumulate(counts.values()))
                return list(counts)[bisect_right(bounds, rng.random() * bounds[-1])]
        return _END

    def config(self) -> dict[str, Any]:
        return {"telling": sorted(self.telling), "counts": [[key, dict(own)] for key, own in self.counts.items()]}

    @classmethod
    def restore(cls, config: dict[str, Any]) -> Self:
        counts = {int(key): {text: int(times) for text, times in dict(own).items()} for key, own in config["counts"]}
        if any(min(own.values(), default=0) <= 0 for own in counts.values()):
            raise ValueError("its counts of tokens are damaged")
        return cls(frozenset(map(str, config["telling"])), counts)


@lru_cache(1 << 16)
def _key(*parts: Hashable) -> int:
    """A number for a context, which is the same in every run."""
    return zlib.crc32(ascii(parts).encode())


def _is_thin(characters: Counter[str]) -> bool:
    return characters.total() < min(_ENOUGH_CHARACTERS, _ENOUGH_OF_EACH * len(characters))


def _spelling_contexts(shape: str, at: int, latest: str, places: Sequence[int]) -> list[int]:
    """Of one character, the longer first; or none if it is literal. A first digit is seldom 0 if others follow.

    In a code of letters and digits, such as 0x1f, its place may fix it.
    """
    if shape[at] not in _KINDS:
        return []
    before, kind, after = list(f" {shape} "[at : at + 3])
    role = kind, "" if before in _KINDS else before, "" if after in _KINDS else after
    contexts = [context for place in places for context in (_key(role, place, after, latest), _key(role, place))]
    return [_key(shape, at, latest), *contexts] if _DIGIT in shape and shape.strip(_DIGIT + "-.") else contexts


def _recurring_words(forest: Forest) -> set[str]:
    """Single letters and numbers recur by chance. The names of tags do not."""
    items = [(item, body.example) for body in forest.bodies() for item in body.items]
    uses = {(word, example) for item, example in items for word in _WORD.findall(item.text)}
    holders = Counter(word for word, _ in uses)
    tags = {item.text for item, _ in items if item.bodies}
    enough = max(_FEWEST_RECURRING, _RECURRING * len(forest.examples))
    frequent = [word for word, times in holders.items() if times >= enough]
    shortest = {word: 2 if holders[word] >= _COMMON * len(forest.examples) else 3 for word in frequent}
    return {word for word in frequent if word in tags or (len(word) >= shortest[word] and not word.isdigit())}


def _tokens(items: Sequence[Item], forest: Forest, recurring: set[str]) -> Iterator[tuple[_Token, Item]]:
    """A space is a part of the token after it."""
    space = ""
    for number, item in enumerate(items, 1):
        if item.symbol == SPACE and number < len(items):
            space += item.text
            continue
        is_literal = isinstance(item.symbol, Text) or item.text in recurring
        shape = _shape(item.text, recurring)
        is_mixed = _LETTER.match(shape) or (item.symbol == WORD and shape[0] == _DIGIT)
        blank = _SPELLING + (_SMALL if is_mixed else shape[:1])
        outline = _frame(item, forest).replace(_SPELLING, item.text if is_literal else blank)
        yield _Token(space + outline + _note(item), shape, item.text), item
        space = ""


def _note(item: Item) -> str:
    if not item.bodies:
        return ""
    first = item.bodies[0][:_HEAD]
    is_a_tag = len(item.bodies) > 1
    keywords = [own.text.strip() for own in first if is_keyword(own.symbol)] if _is_a_directive(first) else []
    return _NOTE + ("=" if is_a_tag and first else "".join(keywords))


def _is_a_directive(items: Sequence[Item]) -> bool:
    return bool(items) and is_mark(items[0].symbol) and items[0].symbol != SPACE


def _shape(text: str, recurring: set[str]) -> str:
    def blanked(match: re.Match[str]) -> str:
        if match[0] in recurring or match[0].startswith("\\"):
            return match[0]
        return "".join(_DIGIT if own.isdigit() else _CAPITAL if own.isupper() else _SMALL for own in match[0])

    return _WORD.sub(blanked, text)


def _frame(item: Item, forest: Forest) -> str:
    shape = forest.shapes.get(item.symbol) if isinstance(item.symbol, Name) else None
    if shape is None:
        return _SPELLING
    if not isinstance(shape, Element):
        return shape.opener + _BODY + shape.closer
    start = shape.opener + _SPELLING + _BODY
    if len(item.bodies) == 1:
        return start + (shape.empty_closer or shape.closer)
    return start + shape.closer + _BODY + shape.end_opener + _SPELLING + shape.closer


def _telling(forest: Forest, recurring: set[str]) -> frozenset[str]:
    """The outlines of the tokens that tell what may come much later."""
    by_key = defaultdict(list)
    for body in forest.bodies():
        outlines = [token.outline for token, _ in _tokens(body.items, forest, recurring)]
        by_key[body.key].append((body.example, outlines))
    found = set()
    for bodies in by_key.values():
        different = list(dict.fromkeys(outline for _, outlines in bodies for outline in outlines))
        numbers = {outline: number for number, outline in enumerate(different, STOP + 1)}
        strings = [[numbers[outline] for outline in outlines] for _, outlines in bodies]
        telling = telling_symbols(strings, [example for example, _ in bodies])
        found |= {outline for outline in different if numbers[outline] in telling}
    return frozenset(found)
