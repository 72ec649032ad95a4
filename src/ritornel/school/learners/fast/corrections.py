"""Finding the frame of a correction: which part of what the teacher said after a mistake was the right answer.

Nothing marks that part, so every span of a comment is a candidate. A span is likely if it holds what varies from comment
to comment and little else, or if its frame has led to a reward before. It is ruled out once saying it has failed.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import lru_cache
from heapq import nsmallest
from itertools import accumulate

from ritornel.school.learners.fast.examples import Example, overlap, since_surprise, tokenise

#: What the teacher said before and after an answer.
Frame = tuple[str, str]

_SIBLINGS = 10
_SPANS, _SPANS_IF_GOOD = 32, 5
_EDGE = 24  # an answer starts within this many tokens of a comment's start, or ends as near its end
# Costs, in bits.
_LEFT_OUT = 5.0  # a word that varies, outside the span
_GOOD = 0.0  # a reading that ends the search early
_UNREAD = 2.5  # a comment that the reader does not fit
_REFUTED, _CONFIRMED, _FAMILIAR = 14.0, -5.0, -4.0


@dataclass(frozen=True)
class Reader:
    """Where the answer starts and ends in a comment.

    An end is given by the `exact` text beyond it, by the `first` or `last` occurrence of a marker, or by a number of
    tokens to `skip`. The start may also be a number of `tokens` or `characters` before the end.
    """

    left: tuple[str, str | int]
    right: tuple[str, str | int]

    def read(self, comment: str) -> str | None:
        span = _locate(self.left, self.right, comment)
        return comment[span[0] : span[1]] if span else None

    def frame(self, comment: str) -> Frame | None:
        span = _locate(self.left, self.right, comment)
        return (comment[: span[0]], comment[span[1] :]) if span else None


@lru_cache(maxsize=65536)
def _locate(left: tuple[str, str | int], right: tuple[str, str | int], comment: str) -> tuple[int, int] | None:
    tokens = tokenise(comment)
    start, end = -1, len(comment)
    match right:
        case "exact", str(suffix):
            end = end - len(suffix) if comment.endswith(suffix) else -1
        case "skip", int(count):
            end = tokens.ends[~count] if count < len(tokens.ends) else -1
    if end < 0 or not comment:
        return None
    match left:
        case "exact", str(prefix) if comment.startswith(prefix):
            start = len(prefix)
        case "first", str(marker) if marker in comment:
            start = comment.find(marker) + len(marker)
        case "last", str(marker) if marker in comment[: end - 1]:
            start = comment.rfind(marker, 0, end - 1) + len(marker)
        case "skip", int(count) if count < len(tokens.starts):
            start = tokens.starts[count]
        case "tokens", int(count) if end in tokens.ends[count - 1 :]:
            start = tokens.starts[tokens.ends.index(end) - count + 1]
        case "characters", int(count):
            start = end - count
    if right[0] == "first":
        end = comment.find(str(right[1]), start + 1)
    whole = left == ("exact", comment)  # the one reading that is empty: the answer was to say nothing
    return (start, end) if 0 <= start < end or (whole and start == end) else None


def rank_readers(seed: Example, examples: list[Example], frames: Set[Frame]) -> list[tuple[float, Reader]]:
    """Ways to read the comment on the mistake `seed`, cheapest first. `examples` are its neighbours, newest first."""
    lately = since_surprise(examples)
    if seed not in lately:
        lately = since_surprise(examples[examples.index(seed) :])
    mistakes = [seed, *(e for e in lately if e.comment and not e.right and e is not seed)][:_SIBLINGS]
    framing = {token for frame in frames for side in frame for token in tokenise(side).items}
    costs = {mistake: _SpanCosts(mistake, mistakes, framing) for mistake in mistakes}
    ending = next((e.said[-1].isalnum() for e in examples if e.right and e.said), None)

    stock = _is_stock(seed, mistakes)

    def prior(span: tuple[int, int]) -> float:
        return _prior(seed.comment, *span, frames, ending, stock)

    def misfit(form: tuple[float, Reader]) -> float:
        cost, reader = form
        spans = [(mistake, _locate(reader.left, reader.right, mistake.comment)) for mistake in mistakes]
        own = costs[seed].of(*spans[0][1]) if spans[0][1] else math.inf
        return cost + sum(costs[m].of(*span) if span else own + _UNREAD for m, span in spans) / len(spans)

    ranked = []
    for span in nsmallest(_SPANS, _spans(seed.comment), key=lambda span: costs[seed].of(*span) + prior(span)):
        forms = _forms(seed.comment, *span)
        form = next(forms)
        if any(form[1].read(mistake.comment) is None for mistake in mistakes):
            form = min((form, *forms), key=misfit)
        ranked.append((misfit(form) + prior(span) + _evidence(form[1], mistakes, lately), form[1]))
        if len(ranked) >= _SPANS_IF_GOOD and min(cost for cost, _ in ranked) < _GOOD:
            break
    return sorted(ranked, key=lambda pair: pair[0])


def _is_stock(mistake: Example, siblings: list[Example]) -> bool:
    """Whether the very same comment has followed another question."""
    return any(other.comment == mistake.comment and other.heard != mistake.heard for other in siblings)


class _SpanCosts:
    """The cost of taking a span of one comment as the answer, given how much each token varies among like comments."""

    def __init__(self, mistake: Example, siblings: list[Example], framing: Set[str]) -> None:
        self._tokens = tokens = tokenise(mistake.comment)
        others = {tokenise(e.comment).distinct: None for e in siblings if e.comment != mistake.comment}
        alike = [other for other in others if overlap(other, tokens.distinct) > 0.15]
        alike = nsmallest(4, alike, key=lambda other: -overlap(other, tokens.distinct))
        echoed = mistake.tokens.distinct | tokenise(mistake.said).distinct
        stock = _is_stock(mistake, siblings)
        inside, outside = [], []
        for token in tokens.items:
            if alike:
                varies = sum(token not in other for other in alike) / len(alike)
            elif stock:
                varies = 0.3
            else:
                varies = 0.9 if token in mistake.tokens.distinct or len(tokens.items) < 3 else 0.4
            varies *= (0.2 if token in framing else 1.0) * (1.0 if token.isalnum() else 0.3)
            inside.append((1 - varies) ** 2 * (1.0 if token.isalnum() else 0.5))
            outside.append(_LEFT_OUT * varies**2 * (0.5 if token in echoed else 1.0))
        self._inside, self._outside = [0.0, *accumulate(inside)], [0.0, *accumulate(outside)]

    def of(self, start: int, end: int) -> float:
        first = bisect_right(self._tokens.ends, start)
        last = max(first, bisect_left(self._tokens.starts, end))
        left_out = self._outside[-1] - self._outside[last] + self._outside[first]
        return left_out + 1.5 * math.log2(1 + max(0.0, self._inside[last] - self._inside[first]))


def _spans(comment: str) -> Iterator[tuple[int, int]]:
    tokens = tokenise(comment)
    starts = sorted({*tokens.starts[:_EDGE], *tokens.starts[-_EDGE:]})
    ends = sorted({*tokens.ends[:_EDGE], *tokens.ends[-_EDGE:]})
    yield from ((start, end) for start in starts for end in ends if start < end)
    yield len(comment), len(comment)
    if len(tokens.items) <= 4:  # so short a comment may run its noise and its answer together
        for first, last in zip(tokens.starts, tokens.ends, strict=True):
            yield from ((start, end) for start in range(max(first + 1, last - 4), last) for end in ends if end >= last)


def _prior(comment: str, start: int, end: int, frames: Set[Frame], ending: bool | None, stock: bool) -> float:
    before, answer, after = comment[:start], comment[start:end], comment[end:]
    if (before, after) in frames:
        return _FAMILIAR - 0.1 * min(10, len(before + after)) if before or after else _FAMILIAR / 4
    if not answer:
        return 0.5 if stock else 3.0
    cost = 0.0 if answer[0].isalnum() else 2.0
    cost += (9.0 if stock else 4.0) * (before[-1:].isalnum() and answer[0].isalnum())
    cost += 0.3 * before.rstrip()[-1:].isalnum() + 0.6 * after.lstrip()[:1].isalnum()
    cost += 0.5 * (ending is not None and answer[-1].isalnum() != ending)
    # A mark that also stands just before the span is probably the closing half of a pair of quotes.
    return cost + 2.0 * (not before[-1:].isalnum() and before[-1:].strip() != "" and before[-1] in answer)


def _forms(comment: str, start: int, end: int) -> Iterator[tuple[float, Reader]]:
    """Readers that give this span of this comment, the strictest first, each with its cost."""
    tokens = tokenise(comment)
    before = [place for place in tokens.starts if place < start]
    after = [place for place in tokens.ends if place > end]
    lefts: list[tuple[float, tuple[str, str | int]]] = [(0.0, ("exact", comment[:start]))]
    rights: list[tuple[float, tuple[str, str | int]]] = [(0.0, ("exact", comment[end:]))]
    if start < end:
        lefts += [(0.2, (kind, comment[place:start])) for place in before[-2:] for kind in ("first", "last")]
        rights += [(0.2, ("first", comment[end:place])) for place in after[:1]]
        if start in tokens.starts:
            lefts += [(0.8, ("skip", len(before))), (0.8, ("tokens", len(tokens.items) - len(before) - len(after)))]
            rights += [(0.8, ("skip", len(after)))]
        if end - start < 8:
            lefts += [(1.0, ("characters", end - start))]
    for left_cost, left in lefts:
        for right_cost, right in rights:
            if _locate(left, right, comment) == (start, end):
                yield left_cost + right_cost, Reader(left, right)


def _evidence(reader: Reader, mistakes: list[Example], lately: list[Example]) -> float:
    """What came of saying the things that this reader finds."""
    cost, confirmed = 0.0, False
    for mistake in mistakes:
        answer = reader.read(mistake.comment)
        if answer is None:
            continue
        same = [example for example in lately if example.heard == mistake.heard]
        if any(example.right != (example.said == answer) for example in same):
            cost += _REFUTED
        elif any(not e.right and reader.read(e.comment) not in (None, answer) for e in same):
            cost += _REFUTED / 3
        else:
            confirmed |= any(example.right for example in same)
    return min(cost, 2 * _REFUTED) + _CONFIRMED * confirmed
