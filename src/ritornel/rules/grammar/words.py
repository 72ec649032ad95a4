"""Where a word ends if no space says so: `x12`, `elseif` and `3ms` have two tokens, and `7aB2` and `--dry-run` one."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

_RUN = re.compile(r"\w+")
_LETTER = r"[^\W\d]"
_LETTERS = re.compile(f"{_LETTER}+")
_STEM_AND_NUMBER = re.compile(r"[0-9]*([^\W\d]+)[0-9]+")
_NUMBER_AND_UNIT = re.compile(r"[0-9]+([^\W\d]+)")

_ESCAPED = r"(?<=\\)[^\W0-9]"  # among jumbles, a letter after a backslash stands by itself
_CODE = r"(?<![\w.])0[^\W0-9]\w+"  # such as 0x1f
_OPTION = r"(?<= )--?[^\W0-9]\w*(?:-\w+)*"
_LONG_OPTION = re.compile(r" --[^\W0-9][\w-]{2,}")

_MANY = 5  # different words, to show a way of forming them
_NOVEL = 0.25  # the share of such words that may have a stem or a unit of their own, if those are a closed set
_FEWEST_COMPOUNDS, _MOST_WORDS = 15, 400  # different words, in which keywords are sought
_FEW_LETTERS = 10  # in so small an alphabet, words are alike by chance
_LENGTHS_OF_KEYWORDS = range(2, 11)
_FEWEST_USES = 3  # within different words
_KEYWORD_BITS = 8.0  # beyond those of its letters
_MOST_KEYWORDS = 30
_SAVED = 0.07  # of the bits of the list of words
_FEW_KEYWORDS = 8
_LONG_KEYWORD = 3  # letters, on average
_LEFT_BY_KEYWORDS = 0.4  # of the letters


class Words(NamedTuple):
    pattern: str  # which a lexer must try before that of numbers
    run_together: bool = False  # keywords need no space on either side


def words_of(texts: Sequence[str]) -> Words:
    words = sorted({word for text in texts for word in _RUN.findall(text)})
    spellings = sorted({letters for word in words for letters in _LETTERS.findall(word) if len(letters) > 1})
    keywords = _glued_keywords(spellings[:: 1 + len(spellings) // _MOST_WORDS])
    if keywords and not _have_options(texts):
        keyword = "|".join(sorted(keywords, key=len, reverse=True))
        return Words(f"{keyword}|(?:(?!{keyword}){_LETTER})+", run_together=True)

    options = [_OPTION] if _have_options(texts) else []
    if _are_jumbles(words):
        return Words("|".join([*options, _ESCAPED, r"[0-9]*+[^\W0-9]\w*"]))
    stems = [f"{stem}(?=[0-9]+(?!\\w))" for stem in _stems(words)]
    codes = [_CODE] if sum(bool(re.fullmatch(_CODE, word)) for word in words) >= _MANY else []
    return Words("|".join([*options, *codes, *stems, r"[^\W0-9]\w*"]))


def _have_options(texts: Sequence[str]) -> bool:
    """Whether words after two dashes recur, as a variable that is decremented does not."""
    uses = Counter(option for text in texts for option in set(_LONG_OPTION.findall(text)))
    recurring = sum(times for times in uses.values() if times > 1)
    return recurring >= max(2 * _MANY, _NOVEL * uses.total())


def _are_jumbles(words: Sequence[str]) -> bool:
    """Whether ever new letters follow the digits that begin a word. A few that recur are units."""
    units = Counter(match[1] for match in map(_NUMBER_AND_UNIT.match, words) if match)
    lone = sum(times == 1 for times in units.values())
    return lone >= _MANY and lone > _NOVEL * units.total()


def _stems(words: Sequence[str]) -> list[str]:
    """The few that are numbered, as in `x1` and `x27`. There are none if any name may end in digits."""
    stems = Counter(match[1] for match in map(_STEM_AND_NUMBER.fullmatch, words) if match)
    numbered = [stem for stem, times in stems.items() if times >= _MANY]
    others = stems.total() - sum(stems[stem] for stem in numbered)
    if others > _NOVEL * stems.total():
        return []
    return [stem for stem, times in stems.items() if times > 1]


def _glued_keywords(words: Sequence[str]) -> list[str]:
    """The stretches of letters that shorten the list of words most, each cut out in turn.

    There are none unless a few shorten it much. The syllables of real words each save a little, and never run out.
    """
    if len(words) < _FEWEST_COMPOUNDS or len(letters := set("".join(words))) <= _FEW_LETTERS:
        return []
    letter_bits = math.log2(len(letters))
    keywords: list[str] = []
    rests = list(words)
    units = sum(map(len, words))  # letters and keywords
    bits = units * letter_bits
    saved = 0.0
    while len(keywords) < _MOST_KEYWORDS:
        uses = Counter(
            rest[start : start + length]
            for rest in rests
            for length in _LENGTHS_OF_KEYWORDS
            for start in range(len(rest) - length + 1)
        )
        savings = {
            piece: (times - 1) * len(piece) * letter_bits - times * math.log2(units / times) - _KEYWORD_BITS
            for piece, times in uses.items()
            if times >= _FEWEST_USES
        }
        best = max(savings, key=savings.__getitem__, default=None)
        if best is None or savings[best] <= 0:
            keywords = _without_compounds(keywords)
            return keywords if saved >= _SAVED * bits and not _are_syllables(keywords, words, rests) else []
        keywords.append(best)
        saved += savings[best]
        units -= sum(rest.count(best) for rest in rests) * (len(best) - 1)
        rests = [part for rest in rests for part in rest.split(best) if part]
    return []


def _are_syllables(keywords: Sequence[str], words: Sequence[str], rests: Sequence[str]) -> bool:
    """Those of real words are many or short, and leave about half of the letters."""
    are_few_and_long = len(keywords) <= _FEW_KEYWORDS and fmean(map(len, keywords)) >= _LONG_KEYWORD
    return not are_few_and_long and sum(map(len, rests)) > _LEFT_BY_KEYWORDS * sum(map(len, words))


def _without_compounds(keywords: Sequence[str]) -> list[str]:
    """Two that often come together may have been cut out as one, before either was by itself."""
    parts = list(keywords)
    for word in sorted(keywords, key=len, reverse=True):
        if re.fullmatch(f"({'|'.join(own for own in parts if own != word)})+", word):
            parts.remove(word)
    return parts
