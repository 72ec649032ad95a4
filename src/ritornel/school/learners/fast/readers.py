"""Readers: ways to say where the answer lies in a comment, which hold for other comments too."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from ritornel.school.learners.fast.examples import tokenise

#: What the teacher said before and after an answer.
Frame = tuple[str, str]
#: Where a part of a text starts and ends.
Span = tuple[int, int]
#: A way to find one end of an answer, and the text or the count that it goes by.
_Edge = tuple[str, str | int]

SHORT_COMMENT = 4  # tokens; so short a comment may run noise and answer together in one word
LONGEST_IN_A_WORD = 8  # characters, of an answer that is run together so
_NOWHERE = -1

# The bits for an edge that is not given by all the text beyond it. The less text it goes by, the more it costs.
_MARKER = 0.2
_STOPPING_MARKER = 0.3
_COUNTED_TOKENS = 0.8
_COUNTED_CHARACTERS = 1.0


@dataclass(frozen=True)
class Reader:
    """Where the answer starts and ends in a comment.

    Either is given by the `exact` text beyond it, by the `first` or `last` occurrence of a marker, or by a number of
    tokens to `skip`. The start may also be a number of `tokens` or `characters` before the end, and the end may run
    `through` a marker or stop `before` one.
    """

    left: _Edge
    right: _Edge

    def span(self, comment: str) -> Span | None:
        return _locate(self.left, self.right, comment)

    def read(self, comment: str) -> str | None:
        span = self.span(comment)
        return comment[span[0] : span[1]] if span else None

    def frame(self, comment: str) -> Frame | None:
        span = self.span(comment)
        return (comment[: span[0]], comment[span[1] :]) if span else None


@lru_cache(maxsize=65536)
def _locate(left: _Edge, right: _Edge, comment: str) -> Span | None:
    end = _end(right, comment)
    if end == _NOWHERE or not comment:
        return None
    start = _start(left, comment, end)
    if right[0] == "first":  # the first after the start, so it is found last
        end = comment.find(str(right[1]), start + 1)
    if left == ("exact", comment) and start == end:  # the one reading that is empty: the answer was to say nothing
        return start, end
    return (start, end) if 0 <= start < end else None


def _end(edge: _Edge, comment: str) -> int:
    ends = tokenise(comment).ends
    match edge:
        case "exact", str(suffix) if comment.endswith(suffix):
            return len(comment) - len(suffix)
        case "skip", int(count) if count < len(ends):
            return ends[-1 - count]
        case "through", str(marker) if marker in comment:
            return comment.find(marker) + len(marker)
        case "before", str(marker) if marker in comment:
            return comment.find(marker)
        case "first", _:
            return len(comment)
    return _NOWHERE


def _start(edge: _Edge, comment: str, end: int) -> int:
    tokens = tokenise(comment)
    match edge:
        case "exact", str(prefix) if comment.startswith(prefix):
            return len(prefix)
        case "first", str(marker) if marker in comment:
            return comment.find(marker) + len(marker)
        case "last", str(marker) if marker in comment[: end - 1]:
            return comment.rfind(marker, 0, end - 1) + len(marker)
        case "skip", int(count) if count < len(tokens.starts):
            return tokens.starts[count]
        case "tokens", int(count) if end in tokens.ends[count - 1 :]:
            return tokens.starts[tokens.ends.index(end) - count + 1]
        case "characters", int(count):
            return end - count
    return _NOWHERE


def readers_of(comment: str, start: int, end: int) -> Iterator[tuple[float, Reader]]:
    """Those that give this span of this comment, the strictest first, each after its cost."""
    tokens = tokenise(comment)
    earlier_starts = [place for place in tokens.starts if place < start]
    later_ends = [place for place in tokens.ends if place > end]
    next_markers = [comment[end:place] for place in later_ends[:1]]
    lefts: list[tuple[float, _Edge]] = [(0.0, ("exact", comment[:start]))]
    rights: list[tuple[float, _Edge]] = [(0.0, ("exact", comment[end:]))]
    if start < end:
        for place in earlier_starts[-2:]:  # the marker is the two tokens before, or the one
            lefts.append((_MARKER, ("first", comment[place:start])))
            lefts.append((_MARKER, ("last", comment[place:start])))
        rights += [(_MARKER, ("first", marker)) for marker in next_markers]
        if start in tokens.starts:
            length = len(tokens.items) - len(earlier_starts) - len(later_ends)
            lefts.append((_COUNTED_TOKENS, ("skip", len(earlier_starts))))
            lefts.append((_COUNTED_TOKENS, ("tokens", length)))
            rights.append((_COUNTED_TOKENS, ("skip", len(later_ends))))
            rights.append((_STOPPING_MARKER, ("through", comment[end - 1])))
            rights += [(_STOPPING_MARKER, ("before", marker)) for marker in next_markers]
        if end - start < LONGEST_IN_A_WORD and len(tokens.items) <= SHORT_COMMENT:
            lefts.append((_COUNTED_CHARACTERS, ("characters", end - start)))
    for left_cost, left in lefts:
        for right_cost, right in rights:
            if _locate(left, right, comment) == (start, end):
                yield left_cost + right_cost, Reader(left, right)
