"""Ways to share out a target among a sequence's items, for a loop's body. One that cannot gives None or a fault."""

from itertools import accumulate, pairwise
from operator import length_hint

from ritornel.rules.programs.language import Column
from ritornel.rules.programs.primitives import PRIMITIVES, Value

_runs, _chunks = (PRIMITIVES[name].function for name in ("runs", "chunks"))


def spans(sequences: Column) -> list[slice]:
    """Where each sequence stands when all are run together."""
    return [slice(*ends) for ends in pairwise([0, *accumulate(map(length_hint, sequences))])]


def evenly(target: Value, items: Value) -> Value:
    size, rest = divmod(len(target), len(items) or 1)
    return None if rest or bool(size) != bool(items) else _chunks(target, size or 1)


def in_step(target: Value, parts: Value) -> Value:
    return [target[span] for span in spans(parts)] if sum(map(len, parts)) == len(target) else None


def by_runs(target: Value, items: Value) -> Value:
    return runs if len(runs := _runs(target)) == len(items) else None


def with_insertions(target: Value, items: Value) -> Value:
    """Each item stands in the target, in either case, and gives what was put in before it too."""
    folded, ends = [str(item).lower() for item in target], [0]
    for item in items:
        ends.append(folded.index(str(item).lower(), ends[-1]) + 1)
    return [target[start:end] for start, end in pairwise(ends)] if ends[-1] == len(target) else None


def kept(target: Value, items: Value) -> Value:
    rest = list(target[::-1])
    marks = [bool(rest) and rest[-1] == item and rest.pop() == item for item in items]
    return None if rest else marks


def moved(target: Value, items: Value) -> Value:
    return [None] * len(items) if len(items) == len(target) and sorted(target) == sorted(items) else None
