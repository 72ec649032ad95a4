"""The ways to cut texts into columns, each of which then gets a pattern of its own.

Every cut can be undone in one way only: it falls at a mark that a column may not hold, or where a class ends. So a
pattern is unambiguous, and a matcher that backtracks needs only linear time for it.
"""

import os
import re
import string
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ritornel.rules.export.expressions import Characters, Expression, Text, choice, repeat, series
from ritornel.rules.export.positions import parts_cleanly, start_differently
from ritornel.rules.pattern.classes import CAPITAL, FIGURE, SMALL, kinds, marks_in
from ritornel.rules.pattern.fields import CHARACTER_BITS, PART_BITS, entropy_bits

_RUNS = (FIGURE, SMALL + CAPITAL)  # the kinds of which a run may be cut off
_RUNS_IN_A_WORD = (*_RUNS, CAPITAL, SMALL)
_FEW_LETTERS = 4  # with no more, a run of one letter may be
_FEW_RUNS = 12  # texts with more runs of one letter are no series of such runs
_SHARING_A_START = 8  # distinct texts, before a start that they share is taken to be no accident
_AT_A_LIMIT = 8  # texts that must have the most items, for that to be a limit
_MOST_COUNTED = 3  # items. A list that may have more has no limit


class Column(NamedTuple):
    texts: list[str]
    barred: str = ""  # the marks that its pattern must not take


class Cut(NamedTuple):
    columns: list[Column]
    join: Callable[..., Expression]  # of the columns' patterns
    pattern_bits: float
    data_bits: float = 0.0  # to say which columns each text has
    is_clean: Callable[..., bool] = lambda *_: True  # whether the columns' patterns keep the cut unambiguous


def cuts(texts: Sequence[str], is_jumble: bool) -> list[Cut]:
    """A mark that every text has equally often is surely a separator, and a start that all share a literal.

    A jumble of letters and digits is cut at marks only.
    """
    marks = marks_in(texts)
    counts = {mark: {text.count(mark) for text in texts} for mark in marks}
    regular = [mark for mark in marks if len(counts[mark]) == 1]
    if regular:
        return [_at_each(texts, mark) for mark in regular]
    literal = _after_literal(texts)
    if literal is not None:
        return [literal]
    separators = [*marks, marks] if len(marks) > 1 else list(marks)
    at_separators = (cut for separator in separators for cut in _at_separator(texts, separator))
    if is_jumble:
        return list(at_separators)
    return [*at_separators, *_at_runs(texts), *_by_first_kind(texts)]


def _at_each(texts: Sequence[str], mark: str) -> Cut:
    columns = [Column(list(own), mark) for own in zip(*(text.split(mark) for text in texts), strict=True)]

    def join(first: Expression, *rest: Expression) -> Expression:
        if len(rest) >= _MOST_COUNTED and all(part == first for part in rest):
            return series(first, repeat(series(Text(mark), first), len(rest), len(rest)))
        return series(first, *(series(Text(mark), part) for part in rest))

    return Cut(columns, join, CHARACTER_BITS * (len(columns) - 1))


def _at_separator(texts: Sequence[str], marks: str) -> Iterator[Cut]:
    """Any one of the `marks` is the separator."""
    separator = Text(marks) if len(marks) == 1 else Characters.of(marks)
    splitter = re.compile(f"[{re.escape(marks)}]")
    items = [splitter.split(text) for text in texts]
    counts = Counter(len(own) - 1 for own in items)
    least, most = _limits(counts)
    which_bits = entropy_bits(Counter(splitter.findall("".join(texts))).values())
    count_bits = which_bits + entropy_bits(counts.values())
    bits = CHARACTER_BITS * len(marks) + (PART_BITS if len(counts) > 1 else 0)

    def after(item: Expression) -> Expression:
        return repeat(series(separator, item), least, most)

    def before(item: Expression) -> Expression:
        return repeat(series(item, separator), least, most)

    # Lists, whose first or last item may be unlike the others.
    firsts = Column([own[0] for own in items], marks)
    lasts = Column([own[-1] for own in items], marks)
    but_first = Column([item for own in items for item in own[1:]], marks)
    but_last = Column([item for own in items for item in own[:-1]], marks)
    every = Column(firsts.texts + but_first.texts, marks)
    yield Cut([every], lambda item: series(item, after(item)), bits + PART_BITS, count_bits)
    yield Cut([firsts, but_first], lambda first, item: series(first, after(item)), bits, count_bits)
    yield Cut([but_last, lasts], lambda item, last: series(before(item), last), bits, count_bits)

    having = [(text, own) for text, own in zip(texts, items, strict=True) if len(own) > 1]
    lacking = [own[0] for own in items if len(own) == 1]
    having_bits = entropy_bits([len(having), len(lacking)])
    if max(counts) > 1:  # at the first or the last separator alone
        needed = 0 if lacking else 1
        tails = Column([text[len(own[0]) + 1 :] for text, own in having])
        heads = Column([text[: -len(own[-1]) - 1] for text, own in having])
        data_bits = having_bits + which_bits * len(having) / len(but_first.texts)
        yield Cut([firsts, tails], lambda a, b: series(a, repeat(series(separator, b), needed, 1)), bits, data_bits)
        yield Cut([heads, lasts], lambda a, b: series(repeat(series(a, separator), needed, 1), b), bits, data_bits)
    if lacking and len(marks) == 1:  # two formats
        columns = [
            Column([own[0] for _, own in having], marks),
            Column([text[len(own[0]) + 1 :] for text, own in having]),
            Column(lacking, marks),
        ]
        yield Cut(columns, lambda a, b, other: choice(series(a, separator, b), other), bits, having_bits)


def _limits(counts: Counter[int]) -> tuple[int, int | None]:
    """On the number of separators."""
    least, most = min(counts), max(counts)
    if least == most or most == 1 or (most < _MOST_COUNTED and counts[most] >= _AT_A_LIMIT):
        return least, most
    return min(least, 1), None


def _after_literal(texts: Sequence[str]) -> Cut | None:
    """Digits are no literals, but for one before letters, as in `0x`."""
    start = os.path.commonprefix(list(texts))  # noqa: RUF071 - these are no paths
    start = start[:1] + re.split("[0-9]", start[1:])[0]
    if len(set("".join(texts))) <= _FEW_LETTERS:  # the start may be part of a run
        return None
    if not start or start.isdigit() or len(set(texts)) < _SHARING_A_START:
        return None
    rest = Column([text[len(start) :] for text in texts])
    return Cut([rest], lambda pattern: series(Text(start), pattern), CHARACTER_BITS * len(start))


def _at_runs(texts: Sequence[str]) -> Iterator[Cut]:
    """After the run of one kind that starts each text, or before the one that ends it."""
    of_kinds = list(map(kinds, texts))
    lengths = list(map(len, texts))
    alphabet = sorted(set("".join(texts)))
    runs = [(of_kinds, own) for own in (_RUNS if marks_in(texts) else _RUNS_IN_A_WORD)]
    if len(alphabet) <= _FEW_LETTERS and max(len(list(groupby(text))) for text in texts) <= _FEW_RUNS:
        runs += [(list(texts), letter) for letter in alphabet]
    ways = []
    for spelled, members in runs:
        leading = tuple(len(own) - len(own.lstrip(members)) for own in spelled)
        ways += [leading, tuple(len(own.rstrip(members)) for own in spelled)]
        if len(set(lengths)) == 1 and len(set(texts)) >= _SHARING_A_START:  # a code, whose next part may be mixed
            ways.append((min(leading),) * len(texts))
    for places in dict.fromkeys(ways):
        heads = [text[:place] for text, place in zip(texts, places, strict=True)]
        tails = [text[place:] for text, place in zip(texts, places, strict=True)]
        if any(head and tail for head, tail in zip(heads, tails, strict=True)):
            yield Cut([Column(heads), Column(tails)], series, 0.0, is_clean=parts_cleanly)


def _by_first_kind(texts: Sequence[str]) -> Iterator[Cut]:
    """Two formats, of which one starts with a digit."""
    numeric = [text for text in texts if text[0] in string.digits]
    others = [text for text in texts if text[0] not in string.digits]
    if numeric and others:
        which_bits = entropy_bits([len(numeric), len(others)])
        yield Cut([Column(others), Column(numeric)], choice, PART_BITS, which_bits, is_clean=start_differently)
