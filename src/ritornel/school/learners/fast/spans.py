"""The spans of a comment that may be the answer, and how unlikely each is, in bits.

A span is likely if it holds what varies between comments and little else, or if it is shaped as answers are.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Set
from heapq import nsmallest
from itertools import accumulate

from ritornel.school.learners.fast.examples import Example, overlap, tokenise
from ritornel.school.learners.fast.readers import LONGEST_IN_A_WORD, SHORT_COMMENT, Frame, Span

_EDGE = 16  # an answer starts within this many tokens of a comment's start, or ends as near its end

_ALIKE = 0.15  # the overlap of tokens above which two comments have the same wording
_MOST_ALIKE = 4  # that a comment is compared with
# How likely a token is to vary, where there is no like comment to tell.
_STOCK_VARIES = 0.3  # in a comment that has followed other questions too
_TELLING_VARIES = 0.9  # if it is in the question, or the comment has under
_TERSE = 3  # this many tokens
_OTHER_VARIES = 0.4
# Factors on that.
_FRAMING = 0.2  # for a token of a frame that has led to a reward
_MARK = 0.3  # marks mostly belong to the wording

_LEFT_OUT = 5.0  # for a word that varies, outside the span
_RESTATED, _SURELY_RESTATED = 0.6, 0.3  # factors on that for a word of the question, which the teacher may only repeat
_NOTABLE = 1.0  # a word varies notably if leaving it out costs more
# Fixed words inside the span count 1 each. An answer may have many, so their cost grows slowly.
_FIXED_MARK, _QUOTED_TOKEN = 0.5, 3.0
_FIXED_DOUBLING = 1.5  # for each doubling of their count,
_FIXED_PHRASE, _FIXED_EACH = 2.0, 0.15  # or for a whole phrase of them, and for each word of it

# The shape of a span.
_FAMILIAR = -4.0  # its frame has led to a reward before,
_FAMILIAR_CHARACTER, _MOST_FAMILIAR = -0.1, 10  # the more so for each of that frame's first characters
_FAMILIAR_BARE = -1.0  # but little, if the frame is empty
_SILENCE, _STOCK_SILENCE = 3.0, 0.5  # it is empty, which is likelier if the comment never changes
_AFTER_WORD = 0.3  # no mark sets it off from what comes before
_BEFORE_WORD = 0.6  # or from what follows
_OPENING_MARK, _ASKED_OPENING_MARK = 2.0, 1.0  # it begins with a mark; with one that the question has
_CUT_WORD, _STOCK_CUT_WORD = 4.0, 9.0  # it begins inside a word
_AFTER_OPENING = -1.2  # it is all that follows an opening such as `No:`,
_OPENING_TOKENS, _OPENING_MARKS = 8, 2  # which has at most so many tokens and marks
_OTHER_ENDING = 0.5  # it ends in a word and the last right answer in a mark, or the reverse
_STRANGE_ENDING = 0.8  # nothing else has ended in its last mark
_HALF_QUOTED = 2.0  # it probably takes in the second of a pair of quotes


def spans_of(comment: str) -> Iterator[Span]:
    tokens = tokenise(comment)
    starts = sorted({*tokens.starts[:_EDGE], *tokens.starts[-_EDGE:]})
    ends = sorted({*tokens.ends[:_EDGE], *tokens.ends[-_EDGE:]})
    yield from ((start, end) for start in starts for end in ends if start < end)
    yield len(comment), len(comment)
    if len(tokens.items) <= SHORT_COMMENT:
        for word_start, word_end in zip(tokens.starts, tokens.ends, strict=True):
            for start in range(word_start + 1, word_end)[-LONGEST_IN_A_WORD:]:
                yield from ((start, end) for end in ends if end >= word_end)


def is_stock(mistake: Example, siblings: list[Example]) -> bool:
    """Whether the very same comment has followed another question."""
    return any(other.comment == mistake.comment and other.heard != mistake.heard for other in siblings)


def _like_comments(mistake: Example, siblings: list[Example]) -> list[frozenset[str]]:
    """The tokens of the other comments that are most like this one."""
    own = tokenise(mistake.comment).distinct
    others = dict.fromkeys(tokenise(other.comment).distinct for other in siblings if other.comment != mistake.comment)
    alike = [other for other in others if overlap(other, own) > _ALIKE]
    return nsmallest(_MOST_ALIKE, alike, key=lambda other: -overlap(other, own))


class ContentCosts:
    """The cost of taking a span of one comment as the answer, given how much each token varies among like comments.

    `framing` has the tokens of the frames that have led to a reward. `quote` is where the comment repeats the reply.
    """

    def __init__(self, mistake: Example, siblings: list[Example], framing: Set[str], quote: Span | None) -> None:
        tokens = tokenise(mistake.comment)
        alike = _like_comments(mistake, siblings)
        asked = mistake.tokens.distinct
        has_news = any(word.isalnum() and all(word not in other for other in alike) for word in tokens.distinct - asked)
        stock = is_stock(mistake, siblings)

        fixedness = []  # of each token, which counts against a span that holds it
        omission_costs = []  # and the cost of a span that does not
        for token, start in zip(tokens.items, tokens.starts, strict=True):
            if quote and quote[0] <= start < quote[1]:
                fixedness.append(_QUOTED_TOKEN)
                omission_costs.append(0.0)
                continue
            if alike:
                varies = sum(token not in other for other in alike) / len(alike)
            elif stock:
                varies = _STOCK_VARIES
            elif token in asked or len(tokens.items) < _TERSE:
                varies = _TELLING_VARIES
            else:
                varies = _OTHER_VARIES
            varies *= (_FRAMING if token in framing else 1.0) * (1.0 if token.isalnum() else _MARK)
            fixedness.append((1 - varies) ** 2 * (1.0 if token.isalnum() else _FIXED_MARK))
            omission_cost = _LEFT_OUT * varies**2
            if token in asked:
                omission_cost *= _SURELY_RESTATED if has_news or tokens.items.count(token) > 1 else _RESTATED
            omission_costs.append(omission_cost)

        self._tokens = tokens
        self._varying = [start for start, cost in zip(tokens.starts, omission_costs, strict=True) if cost > _NOTABLE]
        # Sums up to each token, so that a span's cost takes two subtractions.
        self._fixed_before = [0.0, *accumulate(fixedness)]
        self._omitted_before = [0.0, *accumulate(omission_costs)]

    def core(self, span: Span) -> tuple[int, ...]:
        """Where the words in a span that vary start."""
        start, end = span
        return tuple(place for place in self._varying if start <= place < end)

    def of(self, span: Span) -> float:
        start, end = span
        first = bisect_right(self._tokens.ends, start)
        stop = max(first, bisect_left(self._tokens.starts, end))
        left_out = self._omitted_before[-1] - self._omitted_before[stop] + self._omitted_before[first]
        fixed = max(0.0, self._fixed_before[stop] - self._fixed_before[first])
        return left_out + min(_FIXED_DOUBLING * math.log2(1 + fixed), _FIXED_PHRASE + _FIXED_EACH * fixed)


def shape_cost(mistake: Example, frames: Set[Frame], rewarded: str, stock: bool, span: Span) -> float:
    """The cost of a span of the mistake's comment for its shape alone. `rewarded` is the last right answer."""
    comment = mistake.comment
    start, end = span
    before, answer, after = comment[:start], comment[start:end], comment[end:]
    if (before, after) in frames:
        if not before and not after:
            return _FAMILIAR_BARE
        return _FAMILIAR + _FAMILIAR_CHARACTER * min(_MOST_FAMILIAR, len(before + after))
    if not answer:
        return _STOCK_SILENCE if stock else _SILENCE

    first, last = answer[0], answer[-1]
    previous = before[-1:]
    cost = 0.0
    if before.rstrip()[-1:].isalnum():
        cost += _AFTER_WORD
    if after.lstrip()[:1].isalnum() and last not in ".!?":
        cost += _BEFORE_WORD
    if not first.isalnum():
        cost += _ASKED_OPENING_MARK if first in mistake.heard else _OPENING_MARK
    elif previous.isalnum() and previous.isdigit() == first.isdigit():
        cost += _STOCK_CUT_WORD if stock else _CUT_WORD
    if len(after) <= 1 and first.isalnum() and _is_opening(before):
        cost += _AFTER_OPENING
    if rewarded and last.isalnum() != rewarded[-1].isalnum():
        cost += _OTHER_ENDING
    if not last.isalnum() and last not in (comment[-1], mistake.heard[-1:], rewarded[-1:], "."):
        cost += _STRANGE_ENDING
    if previous.strip() and not previous.isalnum() and previous in answer:
        cost += _HALF_QUOTED
    return cost


def _is_opening(text: str) -> bool:
    """Whether the text is a few words set off by a mark, as a teacher might put before the answer."""
    items = tokenise(text).items
    marks = sum(not item.isalnum() for item in items)
    return 1 < len(items) <= _OPENING_TOKENS and not items[-1].isalnum() and marks <= _OPENING_MARKS
