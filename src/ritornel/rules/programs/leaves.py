"""What enumeration starts from, beside the inputs: constants and ready-made steps that the examples suggest."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from ritornel.rules.programs import costs
from ritornel.rules.programs.language import Column, Program, call, constant, item_kind, loop_input
from ritornel.rules.programs.primitives.limits import Value
from ritornel.rules.programs.settings import SETTINGS

Leaf = tuple[str, Program]  # after its kind

#: With their kinds and costs. Leaves come before operators of the same cost, so whole words are preferred to `words`.
_TEXT_STEPS = {
    "whole_words": ("[t", 1),
    "letters": ("[t", 2),
    "capitals": ("[t", 2),
    "squeeze": ("t", 1),
    "strip_accents": ("t", 1),
    "proper": ("t", 2),
}
_LONGEST_EDIT = 3  # words and marks; a longer stretch that the examples share is likely to vary in other rows
_FIRST_EDIT = 4  # the cost of the commonest replacement; each further one costs 1


def constants(columns: Sequence[tuple[str, Column]]) -> list[Leaf]:
    """Small numbers, and the marks, words and numbers that recur in the columns, which come after their kinds."""
    leaves = [("n", constant(number, cost)) for number, cost in costs.SMALL_NUMBERS.items()]
    counts: Counter[Value] = Counter()
    for kind, column in columns:
        for cell in filter(None, column):
            counts.update(dict.fromkeys(_tokens(kind, cell), 1))
    rows = max((len(column) for _, column in columns), default=0)
    for rank, (token, count) in enumerate(counts.most_common(SETTINGS.most_constants)):
        is_number = isinstance(token, int)
        is_mark = not is_number and not token.isalnum()
        share = SETTINGS.recurring_number if is_number else SETTINGS.recurring_word
        if not is_mark and count < max(2, rows * share):
            continue
        cost = costs.COMMON_MARK if is_mark and (len(token) == 1 or count >= rows) else costs.RECURRING_WORD
        if rank >= SETTINGS.cheap_constants:
            cost += 1
        leaves.append(("n" if is_number else "t", constant(token, cost)))
    return [*leaves, ("t", constant("", costs.RECURRING_WORD))]


def _tokens(kind: str, cell: Value) -> Sequence[Value]:
    if kind == "t":
        marks_with_a_space = re.findall(r"[^\w\s] ", cell)
        return [*marks_with_a_space, *re.findall(r"[^\W_]{2,}|[\W_]", cell)]
    return cell if kind in ("[t", "[n") else ()


def text_leaves(text: Program) -> list[Leaf]:
    """Steps that are worth trying on a cell, and would slow enumeration down if it tried them on everything."""
    return [(kind, call(name, cost, text)) for name, (kind, cost) in _TEXT_STEPS.items()]


def edits(text: Program, column: Column, targets: Column) -> Iterator[Leaf]:
    """The text with one, two and more of the words replaced that most often give way to others in the targets."""
    counts = Counter[tuple[str, str]]()
    for cell, target in zip(column, targets, strict=True):
        old = re.findall(r"\w+|\W", cell)
        new = re.findall(r"\w+|\W", target)
        for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
            if change == "replace" and old_end - old_start <= _LONGEST_EDIT:
                counts["".join(old[old_start:old_end]), "".join(new[new_start:new_end])] += 1
    for cost, (edit, times) in enumerate(counts.most_common(SETTINGS.most_edits), _FIRST_EDIT):
        if times > 1:
            text = Program("replace", (text, *map(constant, edit)), cost=cost)
            yield "t", text


def loop_leaves(kind: str, source: Program, depth: int) -> list[Leaf]:
    """What the body of a loop over `source`, a sequence of this kind, starts from."""
    item = loop_input(depth, "item", cost=1)
    earlier = loop_input(depth, "earlier", cost=3)
    later = loop_input(depth, "later", cost=3)
    leaves = [
        (item_kind(kind), item),
        ("n", loop_input(depth, "place", cost=2)),
        (kind, earlier),
        (kind, later),
        (kind, loop_input(depth, "around", cost=3)),
    ]
    if source.arguments:  # it has been paid for already
        leaves.append((kind, replace(source, cost=2)))
    previous = Program("item", (earlier, constant(-1)), cost=2)
    following = Program("item", (later, constant(1)), cost=2)
    times_seen = Program("count", (earlier, item), cost=4)
    return [*leaves, (item_kind(kind), previous), (item_kind(kind), following), ("n", times_seen)]
