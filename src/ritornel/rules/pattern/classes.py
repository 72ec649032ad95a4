"""The kinds of character, and the class that some characters stand for."""

import math
import re
import string
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from ritornel.rules.export.expressions import NO_CHARACTER, Characters
from ritornel.rules.export.regex import ANY, DIGIT, NOT_A_SPACE

# The kinds, each written as one of its members. Any other character is a mark, and is a kind of its own.
FIGURE, SMALL, CAPITAL = "0", "a", "A"
ALPHANUMERIC = FIGURE + SMALL + CAPITAL

_LETTERS = {SMALL: Characters.of(string.ascii_lowercase), CAPITAL: Characters.of(string.ascii_uppercase)}
_HEXADECIMAL = {SMALL: Characters.of("abcdef"), CAPITAL: Characters.of("ABCDEF")}
_ACCENTED_LATIN = Characters.within([(0xC0, 0xD6), (0xD8, 0xF6), (0xF8, 0x24F), (0x1E00, 0x1EFF)])

_RUN_OF_A_KIND = re.compile(r"([0aA])\1+")
_JUMBLE = re.compile(r"[0aA]{4,}")

_HEXADECIMAL_LETTERS = 8  # so many letters all fall before g by a chance of 1 in 100,000
_SMALL_ALPHABET = 5  # characters, such as ACGT, which are listed if each of them is common
_COMMON = 12  # occurrences
_MANY_MARKS = 4  # among so many, one that came only once means that others may come
_SCRIPT_GAP = 32  # code points that may lie between two letters of one script
_SCRIPT_SIZE = 20  # about how many letters of a script are in use, beyond those of ASCII
_MOST_BITS = 7.0  # of a character


class _Kinds(dict[int, str]):
    """A table for `str.translate`."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character in string.digits:
            kind = FIGURE
        elif unicodedata.category(character)[0] in "LM":  # vowel signs are parts of words
            kind = CAPITAL if character.isupper() else SMALL
        else:
            kind = character
        self[code] = kind
        return kind


_KINDS = _Kinds()


def kinds(text: str) -> str:
    """`Ab-12` is `Aa-00`."""
    return text.translate(_KINDS)


def order_of_kinds(text: str) -> str:
    """`Ab-12` is `Aa-0`."""
    return _RUN_OF_A_KIND.sub(r"\1", kinds(text))


def shape(text: str) -> str:
    """The same, but that a jumble of letters and digits is just `w`."""
    return _JUMBLE.sub("w", order_of_kinds(text))


def marks_in(texts: Iterable[str]) -> str:
    return "".join(sorted(set(kinds("".join(texts))) - set(ALPHANUMERIC)))


def scripts_of(texts: Iterable[str]) -> Characters:
    """The letters beyond ASCII of every script that has a letter here. Capitals alone are codes, and show no script."""
    letters = NO_CHARACTER
    for character in sorted(set("".join(texts))):
        if not character.isascii() and kinds(character) == SMALL and character not in letters:
            letters |= _script(character)
    return letters


def _script_name(code: int) -> str:
    """The first word of a letter's name, such as GREEK."""
    character = chr(code)
    return unicodedata.name(character, "").partition(" ")[0] if kinds(character) in SMALL + CAPITAL else ""


@cache
def _script(letter: str) -> Characters:
    """The stretch of Unicode round a letter that its script fills."""
    if letter in _ACCENTED_LATIN:
        return _ACCENTED_LATIN
    name = _script_name(ord(letter))
    ends = []
    for step in -1, 1:
        last = code = ord(letter)
        while name and abs(code - last) <= _SCRIPT_GAP and 0x80 <= code <= sys.maxunicode:
            if _script_name(code) == name:
                last = code
            code += step
        ends.append(last)
    return Characters(((ends[0], ends[1]),))


def class_of(texts: Sequence[str], scripts: Characters, barred: str) -> Characters:
    """What a person would take their characters for. It has none of the marks that are `barred`."""
    counts = Counter("".join(set(texts)))
    if len(counts) <= _SMALL_ALPHABET and min(counts.values()) >= _COMMON and not _are_small_numbers(counts, texts):
        return Characters.of(counts)
    marks = marks_in(counts)
    if len(marks) >= _MANY_MARKS and any(counts[mark] == 1 for mark in marks):
        seen = Characters.of(counts)
        return ((ANY if " " in marks else NOT_A_SPACE) | seen) - Characters.of(barred)

    present = set(kinds("".join(counts)))
    letters = {character: count for character, count in counts.items() if kinds(character) in SMALL + CAPITAL}
    is_hexadecimal = set(letters) <= set(string.hexdigits) and sum(letters.values()) >= _HEXADECIMAL_LETTERS
    found = Characters.of([*marks, *letters])
    if FIGURE in present:
        found |= DIGIT
    if FIGURE in present and is_hexadecimal:
        alphabets = _HEXADECIMAL
    else:
        alphabets = _LETTERS
        if letters:
            found |= scripts - Characters.of(barred)
    for kind, alphabet in alphabets.items():
        if any(letter.isascii() or letter in _ACCENTED_LATIN for letter in letters if kinds(letter) == kind):
            found |= alphabet
    return found


def _are_small_numbers(counts: Counter[str], texts: Sequence[str]) -> bool:
    """Their digits are few by accident, unlike those of long binary strings."""
    return any(map(str.isdigit, counts)) and max(map(len, texts)) <= _SMALL_ALPHABET


def bits_of(characters: Characters) -> float:
    """To say which of them a character is."""
    in_ascii = sum(min(last, 0x7F) - first + 1 for first, last in characters.ranges if first <= 0x7F)
    beyond = min(len(characters) - in_ascii, _SCRIPT_SIZE)
    return min(math.log2(in_ascii + beyond), _MOST_BITS)
