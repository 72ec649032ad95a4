"""Where a word ends if no space says so: `x12`, `elseif` and `3ms` have two tokens, and `7aB2` has one."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

_RUN = re.compile(r"\w+")
_STEM_AND_NUMBER = re.compile(r"[0-9]*([^\W\d]+)[0-9]+")
_NUMBER_AND_UNIT = re.compile(r"[0-9]+([^\W\d]+)")

_ESCAPED = r"(?<=\\)[^\W0-9]"  # among jumbles, a letter after a backslash stands by itself

_MANY = 5  # different words, to show a way of forming them
_NOVEL = 0.25  # the share of such words that may have a stem or a unit of their own, if those are a closed set
_GLUED = 0.08  # the share of the different words that a keyword must begin, to be one that needs no space after it
_ONE_SEQUEL = 0.6  # if this share of them goes on with one letter, the keyword is longer
_SHORTEST_GLUED = 2  # letters
_MOST_GLUED = 12


def word_pattern(texts: Sequence[str]) -> str:
    """Of the words of these texts. A lexer must try it before numbers."""
    words = sorted({word for text in texts for word in _RUN.findall(text)})
    if _are_jumbles(words):
        return rf"{_ESCAPED}|[0-9]*+[^\W0-9]\w*"
    keywords = _glued_keywords(words)
    stems = [f"{stem}(?=[0-9]+(?!\\w))" for stem in _stems(words)]
    return "|".join([*stems, *keywords, r"[^\W0-9]\w*"])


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
    """Those with which far too many words begin, the longest first."""
    keywords: list[str] = []
    rests = set(words)
    enough = max(_MANY, _GLUED * sum(not word.isdigit() for word in words))
    while len(keywords) < _MOST_GLUED:
        by_start = defaultdict(list)
        for word in sorted(rests):
            if word[:_SHORTEST_GLUED].isalpha() and len(word) >= _SHORTEST_GLUED:
                by_start[word[:_SHORTEST_GLUED]].append(word)
        sharing = max(by_start.values(), key=len, default=[])
        if len(sharing) < enough or not _is_varied(rests):
            break
        keyword = _shared_start(sharing)
        if keyword not in rests:  # it never stands alone, so it is a part of names, as `lib` is
            break
        keywords.append(keyword)
        starts = re.compile(f"^(?:{'|'.join(keywords)})+")
        rests = {starts.sub("", word) for word in rests}
    return sorted(keywords, key=len, reverse=True)


def _is_varied(words: set[str]) -> bool:
    """In an alphabet of a few letters, many words begin alike by chance."""
    return len(set(filter(str.isalpha, "".join(words)))) > 2 * _MANY


def _shared_start(words: Sequence[str]) -> str:
    """The letters with which most of them begin."""
    start = words[0][:_SHORTEST_GLUED]
    while True:
        longer, times = Counter(word[: len(start) + 1] for word in words if word.startswith(start)).most_common(1)[0]
        if longer == start or not longer.isalpha() or times < _ONE_SEQUEL * len(words):
            return start
        start = longer
