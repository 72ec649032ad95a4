"""Finding the frame of a correction: which part of what the teacher said after a mistake was the right answer.

Nothing marks that part, so every span of a comment is a candidate. A span is likely if it holds what varies between
comments and little else, or if its frame has led to a reward before. It is ruled out once saying it has failed.
"""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import lru_cache, partial
from heapq import nsmallest
from itertools import accumulate, islice
from statistics import pvariance
from typing import NamedTuple

from ritornel.school.learners.fast.examples import Example, overlap, since_surprise, tokenise

#: What the teacher said before and after an answer.
Frame = tuple[str, str]
#: A way to find one end of an answer, and the text or the count that it goes by.
_Edge = tuple[str, str | int]

_SIBLINGS, _REMEMBERED = 8, 60  # comments that are compared, and examples whose outcomes count
_SPANS, _ENOUGH, _ENOUGH_IF_GOOD = 80, 12, 3  # spans looked at: at most, and until so many are not ruled out
_RIVALS = 5
_EDGE = 16  # an answer starts within this many tokens of a comment's start, or ends as near its end
_SHORT = 4  # tokens; so short a comment may run noise and answer together in one word
# Costs, in bits.
_LEFT_OUT = 5.0  # a word that varies, outside the span
_GOOD = -1.5  # a reading that ends the search early
_AFTER_OPENING = -1.2  # for all that follows an opening
_UNREAD = 2.5  # a comment that the reader does not fit
_REFUTED, _CONFIRMED, _FAMILIAR = 14.0, -5.0, -4.0


@dataclass(frozen=True)
class Reader:
    """Where the answer starts and ends in a comment.

    Either is given by the `exact` text beyond it, by the `first` or `last` occurrence of a marker, or by a number of
    tokens to `skip`. The start may also be a number of `tokens` or `characters` before the end, and the end may run
    `through` a marker or stop `before` one.
    """

    left: _Edge
    right: _Edge

    def read(self, comment: str) -> str | None:
        span = _locate(self.left, self.right, comment)
        return comment[span[0] : span[1]] if span else None

    def frame(self, comment: str) -> Frame | None:
        span = _locate(self.left, self.right, comment)
        return (comment[: span[0]], comment[span[1] :]) if span else None


class Readings(NamedTuple):
    """Readers with their costs, cheapest first. `rivals` each take other varying words, and the rest as noise."""

    likely: list[tuple[float, Reader]]
    rivals: list[tuple[float, Reader]]


@lru_cache(maxsize=65536)
def _locate(left: _Edge, right: _Edge, comment: str) -> tuple[int, int] | None:
    tokens = tokenise(comment)
    start, end = -1, len(comment)
    match right:
        case "exact", str(suffix):
            end = end - len(suffix) if comment.endswith(suffix) else -1
        case "skip", int(count):
            end = tokens.ends[~count] if count < len(tokens.ends) else -1
        case "through", str(marker):
            end = comment.find(marker) + len(marker) if marker in comment else -1
        case "before", str(marker):
            end = comment.find(marker)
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


def rank_readers(seed: Example, examples: list[Example], frames: Set[Frame]) -> Readings:
    """Ways to read the comment on the mistake `seed`. `examples` are its neighbours, newest first."""
    lately = since_surprise(examples)
    if seed not in lately:
        lately = since_surprise(examples[examples.index(seed) :])
    every = [seed, *(e for e in lately[:_REMEMBERED] if e.comment and not e.right and e is not seed)]
    mistakes = every[:_SIBLINGS]
    framing = {token for frame in frames for side in frame for token in tokenise(side).items}
    quotes = _find_quotes(mistakes)
    costs = {mistake: _SpanCosts(mistake, mistakes, framing, quotes.get(mistake)) for mistake in mistakes}
    rewarded = next((example.said for example in examples if example.right and example.said), "")
    prior = partial(_prior, seed, frames, rewarded, _is_stock(seed, mistakes))
    same: dict[str, list[Example]] = defaultdict(list)
    praised = {example.said for example in lately if example.right and len(example.said) > 1}
    for example in lately:
        same[example.heard].append(example)

    def misfit(form: tuple[float, Reader]) -> float:
        cost, reader = form
        spans = [(mistake, _locate(reader.left, reader.right, mistake.comment)) for mistake in mistakes]
        own = costs[seed].of(*spans[0][1]) if spans[0][1] else math.inf
        return cost + sum(costs[m].of(*span) if span else own + _UNREAD for m, span in spans) / len(spans)

    def weigh(span: tuple[int, int]) -> tuple[float, Reader, bool]:
        forms = _forms(seed.comment, *span)
        form = next(forms)
        if any(form[1].read(mistake.comment) is None for mistake in mistakes):
            form = min((form, *forms), key=misfit)
        evidence = _evidence(form[1], every, same, praised)
        return misfit(form) + prior(*span) + evidence, form[1], evidence <= 0

    spans = sorted(_spans(seed.comment), key=lambda span: costs[seed].of(*span) + prior(*span))
    ranked, open_to_try = [], 0
    for span in spans[:_SPANS]:
        cost, reader, is_open = weigh(span)
        ranked.append((cost, reader))
        open_to_try += is_open
        if open_to_try >= (_ENOUGH_IF_GOOD if min(cost for cost, _ in ranked) < _GOOD else _ENOUGH):
            break
    ranked.sort(key=lambda pair: pair[0])
    if ranked[0][0] < _GOOD or len(every) < 3:
        return Readings(ranked, [])
    cores: dict[tuple[int, ...], list[tuple[int, int]]] = defaultdict(list)
    for span in spans:
        cores[costs[seed].core(*span)].append(span)
    rivals = (next((w[:2] for w in map(weigh, group[:_ENOUGH]) if w[2]), None) for core, group in cores.items() if core)
    return Readings(ranked, list(islice(filter(None, rivals), _RIVALS)))


def _find_quotes(mistakes: list[Example]) -> dict[Example, tuple[int, int]]:
    """Where each comment repeats the learner's own reply, if this teacher does that.

    It does if every reply is in its comment, and the comments are no less alike in length without them.
    """
    spoken = [mistake for mistake in mistakes if mistake.said and mistake.said in mistake.comment]
    if len(mistakes) < 2 or not spoken or any(m.said and m not in spoken for m in mistakes[:4]):
        return {}
    lengths = [(len(tokenise(m.comment).items), len(tokenise(m.said).items)) for m in mistakes[:4]]
    if pvariance([whole - quoted for whole, quoted in lengths]) > pvariance([whole for whole, _ in lengths]):
        return {}
    starts = {mistake: (mistake.comment.find(mistake.said), mistake.comment.rfind(mistake.said)) for mistake in spoken}
    lead_ins = Counter(m.comment[:start][-3:] for m in spoken for start in dict.fromkeys(starts[m]))
    chosen = {m: max(starts[m][::-1], key=lambda start: lead_ins[m.comment[:start][-3:]]) for m in spoken}
    return {mistake: (start, start + len(mistake.said)) for mistake, start in chosen.items()}


def _is_stock(mistake: Example, siblings: list[Example]) -> bool:
    """Whether the very same comment has followed another question."""
    return any(other.comment == mistake.comment and other.heard != mistake.heard for other in siblings)


class _SpanCosts:
    """The cost of taking a span of one comment as the answer, given how much each token varies among like comments."""

    def __init__(
        self, mistake: Example, siblings: list[Example], framing: Set[str], quote: tuple[int, int] | None
    ) -> None:
        self._tokens = tokens = tokenise(mistake.comment)
        others = {tokenise(e.comment).distinct: None for e in siblings if e.comment != mistake.comment}
        alike = [other for other in others if overlap(other, tokens.distinct) > 0.15]
        alike = nsmallest(4, alike, key=lambda other: -overlap(other, tokens.distinct))
        # A word of the question may be there only because the teacher restates it, the more so if there is news too.
        echoed = mistake.tokens.distinct
        news = any(word.isalnum() and all(word not in other for other in alike) for word in tokens.distinct - echoed)
        stock = _is_stock(mistake, siblings)
        inside, outside = [], []
        for token, start in zip(tokens.items, tokens.starts, strict=True):
            if quote and quote[0] <= start < quote[1]:
                inside.append(3.0)
                outside.append(0.0)
                continue
            if alike:
                varies = sum(token not in other for other in alike) / len(alike)
            elif stock:
                varies = 0.3
            else:
                varies = 0.9 if token in mistake.tokens.distinct or len(tokens.items) < 3 else 0.4
            varies *= (0.2 if token in framing else 1.0) * (1.0 if token.isalnum() else 0.3)
            inside.append((1 - varies) ** 2 * (1.0 if token.isalnum() else 0.5))
            restated = 0.3 if news or tokens.items.count(token) > 1 else 0.6
            outside.append(_LEFT_OUT * varies**2 * (restated if token in echoed else 1.0))
        self._varying = [start for start, cost in zip(tokens.starts, outside, strict=True) if cost > 1.0]
        self._inside, self._outside = [0.0, *accumulate(inside)], [0.0, *accumulate(outside)]

    def core(self, start: int, end: int) -> tuple[int, ...]:
        """Where the words in a span that vary start."""
        return tuple(place for place in self._varying if start <= place < end)

    def of(self, start: int, end: int) -> float:
        first = bisect_right(self._tokens.ends, start)
        last = max(first, bisect_left(self._tokens.starts, end))
        left_out = self._outside[-1] - self._outside[last] + self._outside[first]
        fixed = max(0.0, self._inside[last] - self._inside[first])
        return left_out + min(1.5 * math.log2(1 + fixed), 2.0 + 0.15 * fixed)


def _spans(comment: str) -> Iterator[tuple[int, int]]:
    tokens = tokenise(comment)
    starts = sorted({*tokens.starts[:_EDGE], *tokens.starts[-_EDGE:]})
    ends = sorted({*tokens.ends[:_EDGE], *tokens.ends[-_EDGE:]})
    yield from ((start, end) for start in starts for end in ends if start < end)
    yield len(comment), len(comment)
    if len(tokens.items) <= _SHORT:
        for first, last in zip(tokens.starts, tokens.ends, strict=True):
            yield from ((start, end) for start in range(first + 1, last)[-8:] for end in ends if end >= last)


def _prior(seed: Example, frames: Set[Frame], rewarded: str, stock: bool, start: int, end: int) -> float:
    """The cost of a span for its shape alone. `rewarded` is the last right answer."""
    comment = seed.comment
    before, answer, after = comment[:start], comment[start:end], comment[end:]
    if (before, after) in frames:
        return _FAMILIAR - 0.1 * min(10, len(before + after)) if before or after else _FAMILIAR / 4
    if not answer:
        return 0.5 if stock else 3.0
    first, last, previous = answer[0], answer[-1], before[-1:]
    cost = 0.3 * before.rstrip()[-1:].isalnum() + 0.6 * (after.lstrip()[:1].isalnum() and last not in ".!?")
    if not first.isalnum():
        cost += 1.0 if first in seed.heard else 2.0
    elif previous.isalnum() and previous.isdigit() == first.isdigit():
        cost += 9.0 if stock else 4.0  # it cuts a word in two
    if len(after) <= 1 and first.isalnum() and _is_opening(before):
        cost += _AFTER_OPENING
    if rewarded and last.isalnum() != rewarded[-1].isalnum():
        cost += 0.5
    if not last.isalnum() and last not in (comment[-1], seed.heard[-1:], rewarded[-1:], "."):
        cost += 0.8  # nothing else has ended in this mark
    if previous.strip() and not previous.isalnum() and previous in answer:
        cost += 2.0  # it probably takes in the second of a pair of quotes
    return cost


def _is_opening(text: str) -> bool:
    """Whether the text is a few words set off by a mark, as a teacher might put before the answer."""
    items = tokenise(text).items
    return 1 < len(items) <= 8 and not items[-1].isalnum() and sum(not item.isalnum() for item in items) <= 2


def _forms(comment: str, start: int, end: int) -> Iterator[tuple[float, Reader]]:
    """Readers that give this span of this comment, the strictest first, each with its cost."""
    tokens = tokenise(comment)
    before = [place for place in tokens.starts if place < start]
    after = [place for place in tokens.ends if place > end]
    lefts: list[tuple[float, _Edge]] = [(0.0, ("exact", comment[:start]))]
    rights: list[tuple[float, _Edge]] = [(0.0, ("exact", comment[end:]))]
    if start < end:
        lefts += [(0.2, (kind, comment[place:start])) for place in before[-2:] for kind in ("first", "last")]
        rights += [(0.2, ("first", comment[end:place])) for place in after[:1]]
        if start in tokens.starts:
            lefts += [(0.8, ("skip", len(before))), (0.8, ("tokens", len(tokens.items) - len(before) - len(after)))]
            rights += [(0.8, ("skip", len(after)))]
            rights += [(0.3, ("through", comment[end - 1])), *((0.3, ("before", comment[end:p])) for p in after[:1])]
        if end - start < 8 and len(tokens.items) <= _SHORT:
            lefts += [(1.0, ("characters", end - start))]
    for left_cost, left in lefts:
        for right_cost, right in rights:
            if _locate(left, right, comment) == (start, end):
                yield left_cost + right_cost, Reader(left, right)


def _evidence(
    reader: Reader, mistakes: list[Example], by_question: dict[str, list[Example]], praised: Set[str]
) -> float:
    """What came of saying the things that this reader finds."""
    cost, confirmed = 0.0, False
    for mistake in mistakes:
        answer = reader.read(mistake.comment)
        if answer is None:
            continue
        same = by_question[mistake.heard]
        if any(example.right != (example.said == answer) for example in same):
            cost += _REFUTED
        elif any(not e.right and reader.read(e.comment) not in (None, answer) for e in same):
            cost += _REFUTED / 3
        else:
            confirmed |= answer in praised or any(example.right for example in same)
    return min(cost, 2 * _REFUTED) + _CONFIRMED * confirmed
