"""What a function law leaves for other laws and for a predictor. Where it leaves nothing, their search is spared."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import chain, pairwise

from ritornel.rules.function.law import FunctionLaw
from ritornel.rules.function.layout import Fields
from ritornel.rules.function.operands import Fixed
from ritornel.rules.function.search import inputs_read
from ritornel.rules.spelled_lines import Line

_ENOUGH = 1_000  # lines
_NEARLY_ALL = 0.97  # of the lines. Of the numbers below a power of ten, nine in ten have one length
_COMMON_ITEMS = 20  # whose pairs are looked at
_SURELY_SEEN = 10  # a pair of neighbours that chance would have brought so often is forbidden if it never came
_STANDARD_ERRORS = 4  # by which neighbours must depend on each other, for that to be a habit
_RECURRING = 5  # lines. So many with a symbol that no line which keeps the law has are variety, and not damage
_EDGE = None  # stands before the first item of a list and after the last

Lists = Sequence[Sequence[Hashable]]


def with_leftovers(
    law: FunctionLaw, agreeing: Sequence[Fields], exceptions: Sequence[Line], invalid: Sequence[Line]
) -> FunctionLaw:
    """The valid lines are those `agreeing` with its function, and the `exceptions`."""
    rows = agreeing[:_ENOUGH]
    lists: list[Lists] = []
    has_fixed_lengths = False
    inputs = 0
    for number, operand in enumerate(law.shape.operands):
        if isinstance(operand, Fixed):
            continue
        inputs += 1
        column = [fields[number] for fields in rows]
        length, lines = Counter(map(len, column)).most_common(1)[0]
        if length > 1 and lines >= _NEARLY_ALL * len(column):
            has_fixed_lengths = True
        if operand.kind != "n":
            lists.append(list(map(operand.value, column)))

    wrong_labels = len(exceptions) / (len(agreeing) + len(exceptions))
    says_all = len(inputs_read(law.program)) == inputs and not _is_loose(law, invalid[:_ENOUGH], wrong_labels)
    are_free = says_all and not _has_variety(exceptions, agreeing, law.shape.marks) and all(map(_are_free, lists))
    are_random = are_free and not has_fixed_lengths and not any(map(_have_habits, lists))
    return replace(law, has_free_operands=are_free, has_random_operands=are_random)


def _is_loose(law: FunctionLaw, invalid: Sequence[Line], wrong_labels: float) -> bool:
    """Whether far more invalid lines keep it than wrong labels explain, if those are as common as among the valid."""
    expected = wrong_labels * len(invalid)
    return sum(map(law.takes, invalid)) > 2 * (expected + math.sqrt(expected))


def _has_variety(exceptions: Sequence[Line], agreeing: Sequence[Fields], marks: Line) -> bool:
    usual_symbols = {*marks, *chain.from_iterable(chain(*agreeing))}
    holders = Counter(symbol for line in exceptions for symbol in set(line) - usual_symbols)
    return max(holders.values(), default=0) >= _RECURRING


def _pairs(lists: Lists) -> list[tuple[Hashable, Hashable, int, float]]:
    """Each pair of common items: how often they are neighbours, and how often they would be by chance."""
    seen = Counter(pair for items in lists for pair in pairwise(items))
    firsts = Counter(first for first, _ in seen.elements())
    seconds = Counter(second for _, second in seen.elements())
    total = seen.total()
    return [
        (first, second, seen[first, second], as_first * as_second / total)
        for first, as_first in firsts.most_common(_COMMON_ITEMS)
        for second, as_second in seconds.most_common(_COMMON_ITEMS)
    ]


def _are_free(lists: Lists) -> bool:
    """Whether their items vary, and come in any order. Runs of one item are the business of counts and machines."""
    pairs = _pairs([(_EDGE, *items, _EDGE) for items in lists])
    missing = {(first, second) for first, second, seen, by_chance in pairs if not seen and by_chance > _SURELY_SEEN}
    return len(set(chain(*lists))) > 1 and missing <= {(_EDGE, _EDGE)}


def _have_habits(lists: Lists) -> bool:
    """By Pearson's test, which has about a degree of freedom for each pair."""
    pairs = _pairs(lists)
    statistic = sum((seen - by_chance) ** 2 / by_chance for _, _, seen, by_chance in pairs)
    return statistic > len(pairs) + _STANDARD_ERRORS * math.sqrt(2 * len(pairs))
