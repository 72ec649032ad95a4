"""Finding the frame of a correction: which part of what the teacher said after a mistake was the right answer.

Nothing marks that part, so every span of a comment is a candidate. It is ranked by its content and its shape, and
ruled out once saying it has failed.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Set
from functools import partial
from statistics import pvariance
from typing import NamedTuple

from ritornel.school.learners.fast.examples import Example, since_surprise, tokenise
from ritornel.school.learners.fast.readers import Frame, Reader, Span, readers_of
from ritornel.school.learners.fast.spans import ContentCosts, is_stock, shape_cost, spans_of

_SIBLINGS = 8  # comments that are compared
_REMEMBERED = 60  # examples whose outcomes count
# Spans are weighed until so many are not ruled out, or fewer if one is good.
_MOST_SPANS, _ENOUGH, _ENOUGH_IF_GOOD = 80, 12, 3
_MOST_RIVALS = 5
_FEWEST_FOR_RIVALS = 3  # corrections, before which it cannot be told that some varying words are noise
_QUOTE_CHECKS = 4  # the latest comments, by which it is judged whether the teacher quotes the reply
_LEAD_IN = 3  # characters before a quote, by which it is told from a chance occurrence

# Costs, in bits.
_GOOD = -1.5  # a reading that ends the search early
_UNREAD = 2.5  # a comment that the reader does not fit
_REFUTED = 14.0  # what it found has been wrong, or something else has been right
_INCONSISTENT = _REFUTED / 3  # it finds two answers to one question
_MOST_AGAINST = 2 * _REFUTED
_CONFIRMED = -5.0  # what it found has been rewarded


class Readings(NamedTuple):
    """Readers after their costs, cheapest first. `rivals` each take other varying words, and the rest as noise."""

    likely: list[tuple[float, Reader]]
    rivals: list[tuple[float, Reader]]


class _Weighed(NamedTuple):
    cost: float
    reader: Reader
    is_ruled_out: bool


def rank_readers(mistake: Example, examples: list[Example], frames: Set[Frame]) -> Readings:
    """Ways to read the comment on a mistake. `examples` are its neighbours, newest first."""
    scales = _Scales(mistake, examples, frames)
    spans = sorted(spans_of(mistake.comment), key=scales.first_impression)
    ranked = []
    not_ruled_out = 0
    for span in spans[:_MOST_SPANS]:
        weighed = scales.weigh(span)
        ranked.append((weighed.cost, weighed.reader))
        if not weighed.is_ruled_out:
            not_ruled_out += 1
        has_good = min(cost for cost, _ in ranked) < _GOOD
        if not_ruled_out >= (_ENOUGH_IF_GOOD if has_good else _ENOUGH):
            break
    ranked.sort(key=lambda pair: pair[0])
    if has_good or len(scales.corrected) < _FEWEST_FOR_RIVALS:
        return Readings(ranked, [])
    return Readings(ranked, scales.rivals(spans))


class _Scales:
    """Weighs the spans of the comment on one mistake, against the other corrections in its subject."""

    def __init__(self, mistake: Example, examples: list[Example], frames: Set[Frame]) -> None:
        subject = since_surprise(examples)
        if mistake not in subject:
            subject = since_surprise(examples[examples.index(mistake) :])
        others = [other for other in subject[:_REMEMBERED] if other.is_corrected and other is not mistake]
        self.mistake = mistake
        self.corrected = [mistake, *others]
        self.siblings = self.corrected[:_SIBLINGS]

        framing = {token for frame in frames for side in frame for token in tokenise(side).items}
        quotes = _find_quotes(self.siblings)
        self.contents = {one: ContentCosts(one, self.siblings, framing, quotes.get(one)) for one in self.siblings}
        rewarded = next((example.said for example in examples if example.right and example.said), "")
        self.shape_cost = partial(shape_cost, mistake, frames, rewarded, is_stock(mistake, self.siblings))

        self.praised = {example.said for example in subject if example.right and len(example.said) > 1}
        self.by_question: dict[str, list[Example]] = defaultdict(list)
        for example in subject:
            self.by_question[example.heard].append(example)

    def first_impression(self, span: Span) -> float:
        """Its cost in this comment alone."""
        return self.contents[self.mistake].of(span) + self.shape_cost(span)

    def weigh(self, span: Span) -> _Weighed:
        """With the strictest reader of the span if that fits all the comments, and otherwise with the best."""
        readers = readers_of(self.mistake.comment, *span)
        cost, reader = next(readers)
        if any(reader.read(sibling.comment) is None for sibling in self.siblings):
            cost, reader = min([(cost, reader), *readers], key=lambda pair: pair[0] + self._content_cost(pair[1]))
        outcomes = self._outcome_cost(reader)
        return _Weighed(cost + self._content_cost(reader) + self.shape_cost(span) + outcomes, reader, outcomes > 0)

    def rivals(self, spans: list[Span]) -> list[tuple[float, Reader]]:
        """For each set of varying words, the first span with just those that is not ruled out."""
        by_core: dict[tuple[int, ...], list[Span]] = defaultdict(list)
        for span in spans:
            by_core[self.contents[self.mistake].core(span)].append(span)
        by_core.pop((), None)
        rivals = []
        for group in by_core.values():
            for weighed in map(self.weigh, group[:_ENOUGH]):
                if not weighed.is_ruled_out:
                    rivals.append((weighed.cost, weighed.reader))
                    break
            if len(rivals) == _MOST_RIVALS:
                break
        return rivals

    def _content_cost(self, reader: Reader) -> float:
        """The mean over the comments."""
        own_span = reader.span(self.mistake.comment)
        own_cost = self.contents[self.mistake].of(own_span) if own_span else math.inf
        costs = []
        for sibling in self.siblings:
            span = reader.span(sibling.comment)
            costs.append(self.contents[sibling].of(span) if span else own_cost + _UNREAD)
        return sum(costs) / len(costs)

    def _outcome_cost(self, reader: Reader) -> float:
        """What came of saying the things that this reader finds."""
        against = 0.0
        is_confirmed = False
        for mistake in self.corrected:
            answer = reader.read(mistake.comment)
            if answer is None:
                continue
            same = self.by_question[mistake.heard]
            if any(example.right != (example.said == answer) for example in same):
                against += _REFUTED
            elif any(not example.right and reader.read(example.comment) not in (None, answer) for example in same):
                against += _INCONSISTENT
            elif answer in self.praised or any(example.right for example in same):
                is_confirmed = True
        return min(against, _MOST_AGAINST) + (_CONFIRMED if is_confirmed else 0.0)


def _find_quotes(mistakes: list[Example]) -> dict[Example, Span]:
    """Where each comment repeats the learner's own reply, if this teacher does that.

    It does if every reply is in its comment, and the comments are no less alike in length without them.
    """
    quoted = [mistake for mistake in mistakes if mistake.said and mistake.said in mistake.comment]
    latest = mistakes[:_QUOTE_CHECKS]
    if len(mistakes) < 2 or not quoted or any(mistake.said and mistake not in quoted for mistake in latest):
        return {}
    lengths = [len(tokenise(mistake.comment).items) for mistake in latest]
    reply_lengths = [len(tokenise(mistake.said).items) for mistake in latest]
    lengths_without = [length - reply for length, reply in zip(lengths, reply_lengths, strict=True)]
    if pvariance(lengths_without) > pvariance(lengths):
        return {}

    # The reply may be in a comment twice. The quote is the last or the first, whichever has the more usual lead-in.
    lead_ins: dict[Example, dict[int, str]] = {}
    for mistake in quoted:
        starts = mistake.comment.rfind(mistake.said), mistake.comment.find(mistake.said)
        lead_ins[mistake] = {start: mistake.comment[:start][-_LEAD_IN:] for start in starts}
    counts = Counter(lead_in for own in lead_ins.values() for lead_in in own.values())
    quotes = {}
    for mistake, own in lead_ins.items():
        start, _ = max(own.items(), key=lambda pair: counts[pair[1]])
        quotes[mistake] = start, start + len(mistake.said)
    return quotes
