"""Pieces of a target that enumeration would hardly reach: dates, times, decimals, and stretches of long cells.

Their formats, steps and offsets are too many to try, so they are read off the targets, as by the witness functions of
Polozov and Gulwani's FlashMeta (2015). The search then uses each piece like any other program that gives a text.
"""

from collections.abc import Sequence

from ritornel.rules.programs.language import Column, Found
from ritornel.rules.programs.proposals.dates import date_pieces
from ritornel.rules.programs.proposals.decimals import decimal_pieces
from ritornel.rules.programs.proposals.idioms import idiom_pieces
from ritornel.rules.programs.proposals.pieces import Targets, distinct, fields
from ritornel.rules.programs.proposals.substrings import substring_pieces
from ritornel.rules.programs.proposals.times import time_pieces

_LONGEST_TARGET = 300  # characters; a longer one is prose, in which something would always seem to fit


def proposals(inputs: Sequence[Found], column: Column) -> list[Found]:
    """Programs whose text stands in enough of the targets. The `inputs` are those that hold texts."""
    if max(map(len, column)) > _LONGEST_TARGET:
        return []
    targets = Targets(column)
    texts = [*inputs, *(field for one in inputs for field in fields(one))]
    times = list(time_pieces(texts, targets))
    substrings = [piece for text in inputs for piece in substring_pieces(text, targets)]
    substrings += idiom_pieces(inputs, targets)
    return distinct([*substrings, *times, *date_pieces(inputs, texts, targets, times), *decimal_pieces(texts, targets)])
