"""Maps, filters and sorts: align the targets with a sequence's items, and search for the loop's body."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress
from operator import length_hint
from typing import NamedTuple

from ritornel.rules.programs import alignment, costs
from ritornel.rules.programs.enumeration import Bank
from ritornel.rules.programs.language import Column, Program, call, constant, item_kind, mapped
from ritornel.rules.programs.primitives import LOOPS
from ritornel.rules.programs.primitives.limits import Value
from ritornel.rules.programs.settings import SETTINGS
from ritornel.rules.programs.specification import Specification

_SEQUENCES = "t", "[t", "[n", "[[n", "[[t"
_CHEAPEST_LOOP = 4  # with its body, beside its sequence
_SHOWN_BONUS = 4  # by which a sequence ranks cheaper if all its items show in what they are to give
# The input gives all but the insertions, so they alone are evidence: a body may cost so much, and so much for each.
_INSERTION_SLACK = 12
_PER_INSERTION = 2


class Source(NamedTuple):
    """A sequence that a loop may run over, the bank of its body, and what that must give for each item."""

    program: Program
    column: Column
    bank: Bank
    targets: Column

    def loop(self, name: str, body: Program) -> Program:
        return call(name, costs.LOOP, self.program, body, parameter=self.bank.depth)


def sources(goal: Specification, kinds: Iterable[str], align: Callable[..., Value]) -> list[Source]:
    """The likeliest sequences of these kinds that `align` with the targets."""
    if goal.bank.depth >= SETTINGS.deepest_loop:
        return []
    most_items = min(SETTINGS.most_items, goal.effort / SETTINGS.effort_per_item)
    ranked = []
    for kind in kinds:
        for column, program in goal.bank.cheapest(kind, goal.effort * SETTINGS.source_share):
            sizes = list(map(length_hint, column))
            if program.cost + _CHEAPEST_LOOP >= goal.bound or max(sizes) < 2 or sum(sizes) >= most_items:
                continue
            aligned = goal.of_each_target(align, column)
            if not aligned:
                continue
            targets = tuple(chain(*(own or [None] * size for own, size in zip(aligned, sizes, strict=True))))
            shown = mapped(_shows, [list(chain(*filter(None, column))), targets]).count(True)
            ranked.append((program.cost - _SHOWN_BONUS * shown / len(targets), kind, program, column, targets))
    ranked.sort(key=lambda option: option[0])
    return [
        Source(program, column, goal.bank.inside(kind, program, column), targets)
        for _, kind, program, column, targets in ranked[: SETTINGS.loop_sources]
    ]


def _shows(item: Value, target: Value) -> bool:
    return item in target or item[0] in target


def maps(goal: Specification) -> Iterator[Program]:
    """Each item of a sequence gives one item of the target, or a stretch of it."""
    tried = set()
    for kinds, align in (
        (_SEQUENCES, alignment.evenly),
        ([f"[{goal.kind}"], alignment.in_step),
        (_SEQUENCES, alignment.by_runs),
        ([goal.kind], alignment.with_insertions),
    ):
        for rank, source in enumerate(sources(goal, kinds, align)):
            if (source.column, source.targets) in tried:
                continue
            tried.add((source.column, source.targets))
            found = _map(goal, source, SETTINGS.map_share / SETTINGS.map_decay**rank, align)
            if found:
                yield found


def _map(goal: Specification, source: Source, share: float, align: Callable[..., Value]) -> Program | None:
    spent = source.program.cost + costs.LOOP
    one_for_one = goal.kind != "t" and all(target is None or len(target) == 1 for target in source.targets)
    if one_for_one:
        items = tuple(target[0] if target else None for target in source.targets)
        body = goal.part(item_kind(goal.kind), items, spent, share, source.bank)
    else:
        body = goal.part(goal.kind, source.targets, spent, share, source.bank)
    if not body:
        return None
    if align is alignment.with_insertions:
        insertions = sum(length_hint(target) > 1 for target in source.targets)
        if body.cost > _INSERTION_SLACK + _PER_INSERTION * insertions:
            return None
    each = source.loop("each", body)
    if goal.kind == "t":
        return call("join", 0, each, constant(""))
    return each if one_for_one else call("flatten", costs.WRAPPER, each)


def selections(goal: Specification) -> Iterator[Program]:
    """The target is some of a sequence's items, or all of them in another order."""
    for name, align, gives in ("keep", alignment.kept, "b"), ("sort_by", alignment.moved, "n"):
        for rank, source in enumerate(sources(goal, [goal.kind], align)):
            share = SETTINGS.selection_share / SETTINGS.selection_decay**rank
            body = _enumerated_body(goal, source, name, gives, share)
            if body:
                yield source.loop(name, body)
            if name == "keep":
                test = goal.part("b", source.targets, source.program.cost + costs.LOOP, share, source.bank)
                if test:
                    yield source.loop(name, test)


def _enumerated_body(goal: Specification, source: Source, name: str, gives: str, share: float) -> Program | None:
    """An alignment is one of several where items repeat, so here the loop itself is checked against the targets."""
    loop = LOOPS[name].function
    rows = zip(source.column, alignment.spans(source.column), goal.targets, strict=True)
    checks = list(compress(rows, goal.wanted))
    for results, body in source.bank.cheapest(gives, goal.effort * share):
        usable = gives == "b" or None not in results
        if usable and all(loop(items, results[span]) == target for items, span, target in checks):
            return body
    return None
