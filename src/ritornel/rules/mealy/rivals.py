"""Other machines that the traces would allow: where a transition was seldom taken, its target may be open."""

from collections import defaultdict
from collections.abc import Sequence

from ritornel.rules.mealy.machine import Item, Machine, Trace, Transition, paths, state_count

_MOST_RIVALS = 6
_SELDOM = 30  # traces; the target of a transition that more have taken is settled

Table = dict[tuple[int, Item], Transition]


def rivals(machine: Machine, traces: Sequence[Trace]) -> list[Machine]:
    """Each has another of the possible targets for every open transition."""
    users = defaultdict(list)
    for trace, taken in zip(traces, paths(machine, (own.inputs for own in traces)), strict=True):
        for transition in set(taken):
            users[transition].append(trace)
    table = {(transition.source, transition.input): transition for transition in machine}
    others = {own: _as_good(table, own, users[own]) for own in machine if len(users[own]) <= _SELDOM}
    others = {transition: own for transition, own in others.items() if own}
    count = min(max(map(len, others.values()), default=0), _MOST_RIVALS)
    return [
        tuple(others[own][number % len(others[own])] if own in others else own for own in machine)
        for number in range(count)
    ]


def _as_good(table: Table, transition: Transition, traces: Sequence[Trace]) -> list[Transition]:
    """The same with each other target under which no more outputs are wrong."""
    key = transition.source, transition.input
    wrong = _wrong(table, traces)
    found = []
    for target in range(state_count(tuple(table.values()))):
        other = transition._replace(target=target)
        if other != transition and _wrong(table | {key: other}, traces) <= wrong:
            found.append(other)
    return found


def _wrong(table: Table, traces: Sequence[Trace]) -> int:
    """Nothing is known after a missing transition, so nothing is wrong there."""
    wrong = 0
    for trace in traces:
        state = 0
        for item, output in zip(*trace, strict=True):
            transition = table.get((state, item))
            if transition is None:
                break
            wrong += transition.output != output
            state = transition.target
    return wrong
