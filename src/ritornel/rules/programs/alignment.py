"""Ways to align a target with a sequence's items, which say what a loop's body must give for each item.

Each gives None, or raises a fault, if the two cannot be aligned in its way.
"""

from itertools import accumulate, pairwise
from operator import length_hint

from ritornel.rules.programs.language import Column
from ritornel.rules.programs.primitives.limits import Value
from ritornel.rules.programs.primitives.sequences import chunks, runs


def spans(sequences: Column) -> list[slice]:
    """Where each sequence stands when all are run together."""
    return [slice(*ends) for ends in pairwise([0, *accumulate(map(length_hint, sequences))])]


def evenly(target: Value, items: Value) -> Value:
    """Each item gives a stretch of the same length."""
    if len(items) == 0:
        return None if target else ()
    size, rest = divmod(len(target), len(items))
    return chunks(target, size) if size and not rest else None


def in_step(target: Value, parts: Value) -> Value:
    """Each part gives a stretch of its own length."""
    if sum(map(len, parts)) != len(target):
        return None
    return [target[span] for span in spans(parts)]


def by_runs(target: Value, items: Value) -> Value:
    """Each item gives a run of equal items."""
    found = runs(target)
    return found if len(found) == len(items) else None


def with_insertions(target: Value, items: Value) -> Value:
    """Each item stands in the target, in either letter case, and also gives what was put in before it."""
    folded = [str(item).lower() for item in target]
    ends = [0]
    for item in items:
        ends.append(folded.index(str(item).lower(), ends[-1]) + 1)
    if ends[-1] != len(target):
        return None
    return [target[start:end] for start, end in pairwise(ends)]


def kept(target: Value, items: Value) -> Value:
    """The target is a subsequence. Each item gives whether it is in it."""
    matched = 0
    truths = []
    for item in items:
        is_next = matched < len(target) and target[matched] == item
        truths.append(is_next)
        if is_next:
            matched += 1
    return truths if matched == len(target) else None


def moved(target: Value, items: Value) -> Value:
    """The target is a permutation, which does not say what any one item must give."""
    if len(items) != len(target) or sorted(target) != sorted(items):
        return None
    return [None] * len(items)


def unconstrained(_: Value, items: Value) -> Value:
    return [None] * len(items)
