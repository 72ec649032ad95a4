"""Signs that answers depend on their questions. Without one, a long search for the function would be a waste."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from operator import le
from typing import Any

import numpy as np

from ritornel.core.law import Symbol
from ritornel.rules.function.layout import are_most
from ritornel.rules.programs.language import Column

# A correlation of ranks must be so strong, and so many standard errors from none.
_STRONG = 0.5
_STANDARD_ERRORS = 3
_COMMON_ITEMS = 4  # whose counts are compared
_MOST_CONSTANTS = 2  # symbols that a program may add to those of a question, such as yes and no
_STRAY = 0.1  # of the answers. A symbol that fewer have may be there by damage


def are_related(inputs: Sequence[Column], targets: Column) -> bool:
    """Whether the answers are made of their questions' items, or some size or count of the two goes together."""
    rows = [row for row, target in enumerate(targets) if target is not None]
    if not are_most(len(rows), len(targets)):
        return False
    answers = [targets[row] for row in rows]
    columns = [[column[row] for row in rows] for column in inputs]
    if _are_made_of(answers, columns):
        return True
    if _have_other_symbols(answers, columns):
        return False
    of_questions = np.vstack([_measures(column) for column in columns])
    correlations = of_questions @ _measures(answers).T
    return bool(np.abs(correlations).max() > max(_STRONG, _STANDARD_ERRORS / math.sqrt(len(rows))))


def _are_made_of(answers: Column, columns: Sequence[Column]) -> bool:
    lists = [column for column in columns if isinstance(column[0], tuple)]
    if not lists or not isinstance(answers[0], tuple):
        return False
    questions = [Counter(chain(*operands)) for operands in zip(*lists, strict=True)]
    items = [Counter[Symbol](answer) for answer in answers]
    by_chance = sum(map(le, items, questions[1:]))  # with the question of another line
    return are_most(sum(map(le, items, questions)), len(items)) and not are_most(by_chance, len(items))


def _have_other_symbols(answers: Column, columns: Sequence[Column]) -> bool:
    """Than their questions, and a variety of them, as a process has after one of its steps. No program makes those."""
    lists = [column for column in columns if isinstance(column[0], tuple)]
    if not lists or not isinstance(answers[0], tuple):
        return False
    others = [set(answer).difference(*question) for answer, *question in zip(answers, *lists, strict=True)]
    holders = Counter(item for items in others for item in items if isinstance(item, str))
    recurring = sum(count > _STRAY * len(answers) for count in holders.values())
    return recurring > _MOST_CONSTANTS


def _measures(column: Column) -> np.ndarray:
    """[measures, rows]: the ranks of numbers; or of the lengths of lists, and of the shares of their common items."""
    if not isinstance(column[0], tuple):
        return _ranks(column)[None]
    common = Counter(chain(*column)).most_common(_COMMON_ITEMS)
    if not are_most(sum(count for _, count in common), sum(map(len, column))):  # as among a log's many activities
        common = []
    shares = [[items.count(item) / max(len(items), 1) for items in column] for item, _ in common]
    return np.array([_ranks(measure) for measure in (list(map(len, column)), *shares)])


def _ranks(values: Sequence[Any]) -> np.ndarray:
    """Centred, and with a norm of 1 unless all are equal."""
    places = {value: place for place, value in enumerate(sorted(set(values)))}
    ranks = np.array([places[value] for value in values], float)
    ranks -= ranks.mean()
    return ranks / max(float(np.linalg.norm(ranks)), 1e-9)
