"""Cutting examples into words, numbers, marks and enclosures."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ritornel.rules.export.expressions import Name, Text
from ritornel.rules.grammar.enclosures import COMMENT, TEXT, Enclosure, find_enclosures
from ritornel.rules.grammar.words import Words, words_of

Symbol = Text | Name  # of a grammar: a literal, or the name of a kind of token or of a bracket's rule

WORD, NUMBER = Name("name"), Name("number")
SPACE = Text(" ")
BLANKS = " \t\n\r\f"

_LAID_OUT = 0.3  # the share of the examples that must have line breaks or runs of spaces, for spaces not to matter
# Marks that may be part of a word, if this share of their occurrences is inside one. A hyphen is also a minus sign.
_JOINERS = {"-": 0.5, ".": 0.95, ":": 0.95}
# A minus sign is a number's own unless it follows an operand.
_SIGN = r"(?:(?<![\w)\]}])-)?"
_MINUS_AS_A_PREFIX = re.compile(r"(?<![\w)\]}-])-[(\[$]")  # which may then stand before any operand
_ESCAPED_MARK = r"\\[][(){}<>\\]"  # which opens and closes nothing
_NUMBER = r"(?:[0-9]+(?:\.[0-9]+)?|(?<![\w)\]}.])\.[0-9]+)(?:[eE][-+]?[0-9]+(?!\w))?"


@dataclass(slots=True, eq=False)
class Item:
    """A token, or a bracket with what it holds."""

    symbol: Symbol
    text: str = ""
    spaced: bool = False  # a blank came just before it
    bodies: list[list["Item"]] = field(default_factory=list)  # a bracket has one; an element, attributes and content

    @property
    def is_wordlike(self) -> bool:
        return self.text[-1:].isalnum() and (isinstance(self.symbol, Text) or self.symbol in (WORD, NUMBER))


@dataclass
class Tokens:
    examples: list[list[Item]]
    free_layout: bool  # blanks and comments may stand between any two tokens, and are left out of the examples
    has_gaps: bool  # the number of blanks does not matter, at least
    run_together: bool  # keywords need no blank between them
    joiners: str  # the marks that may stand within a word
    enclosed: dict[Enclosure, list[tuple[int, str]]]  # the contents of each, with the numbers of their examples


def tokenised(texts: Sequence[str], keep_layout: bool = False) -> Tokens:
    """With `keep_layout`, blanks and comments are tokens even where they do not matter."""
    enclosures = find_enclosures(texts)
    patterns = [f"({own.pattern})" for own in enclosures]
    outside = [re.sub("|".join(patterns), '""', text, flags=re.DOTALL) for text in texts] if patterns else texts
    laid_out = sum(bool(re.search(r"[\t\n]|  ", text)) for text in outside)
    is_laid_out = laid_out >= _LAID_OUT * len(texts) and not keep_layout
    has_comments = any(own.kind == COMMENT for own in enclosures) and not keep_layout
    free_layout = has_comments or (is_laid_out and any("\n" in text for text in texts))
    is_markup = any(own.kind == TEXT for own in enclosures)  # whose tags have no operators
    joiners = "".join(_JOINERS) if is_markup else _joiners(outside) if free_layout else ""
    words = Words(_word_pattern(joiners)) if free_layout or is_markup else words_of(outside)
    blank = f"[{BLANKS}]+" if free_layout or is_laid_out else f"[{BLANKS}]"
    number = _NUMBER if not free_layout and any(map(_MINUS_AS_A_PREFIX.search, outside)) else _SIGN + _NUMBER
    mark = "." if free_layout else f"{_ESCAPED_MARK}|."
    kinds = f"(?P<word>{words.pattern})|(?P<number>{number})|(?P<blank>{blank})|(?P<mark>{mark})"
    lexer = re.compile("|".join([*patterns, kinds]), re.DOTALL)

    tokens = Tokens(
        [], free_layout, free_layout or is_laid_out, words.run_together, joiners, {own: [] for own in enclosures}
    )
    for example, text in enumerate(texts):
        items: list[Item] = []
        for match in lexer.finditer(text):
            spelling = SPACE.text if match.lastgroup == "blank" and is_laid_out else match[0]
            symbol: Symbol = Text(spelling)
            if match.lastgroup is None:
                assert match.lastindex is not None
                enclosure = enclosures[match.lastindex - 1]
                tokens.enclosed[enclosure].append((example, enclosure.contents(match[0])))
                symbol = Name(enclosure.kind)
                goes_on = enclosure.kind == TEXT and items and items[-1].symbol == symbol  # after a comment
                if (enclosure.kind == COMMENT or goes_on) and not keep_layout:
                    continue
            elif match.lastgroup == "blank" and free_layout:
                continue
            elif match.lastgroup in ("word", "number"):
                symbol = WORD if match.lastgroup == "word" else NUMBER
            items.append(Item(symbol, spelling, spaced=match.start() > 0 and text[match.start() - 1] in BLANKS))
        tokens.examples.append(items)
    return tokens


def _joiners(texts: Sequence[str]) -> str:
    inside = Counter(mark for text in texts for mark in re.findall(r"(?<=\w)[-.:](?=\w)", text))
    everywhere = Counter(mark for text in texts for mark in re.findall(r"[-.:]", text))
    return "".join(mark for mark, share in _JOINERS.items() if inside[mark] > share * everywhere[mark])


def _word_pattern(joiners: str) -> str:
    leading = "-{0,2}" if "-" in joiners else ""
    return rf"{leading}[^\W0-9][\w{re.escape(joiners)}]*"
