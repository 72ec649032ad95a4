"""The minimal deterministic automaton of a language."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ritornel.core.law import Symbol
from ritornel.data.vocabulary import END

# For each state, the target of each symbol that it allows. State 0 is the start, and the target of END.
Arcs = Sequence[Mapping[Symbol, int]]


def minimised(arcs: Arcs) -> Arcs:
    """By Moore's refinement. States are numbered as a walk from the start meets them. An empty language has none."""
    live = _live(arcs)
    if 0 not in live:
        return []
    trimmed = {state: {s: to for s, to in arcs[state].items() if to in live} for state in sorted(live)}
    blocks = dict.fromkeys(trimmed, 0)
    while True:
        numbers: dict[frozenset[tuple[Symbol, int]], int] = {}
        refined = {}
        for state, own in trimmed.items():
            behaviour = frozenset((symbol, blocks[target]) for symbol, target in own.items())
            refined[state] = numbers.setdefault(behaviour, len(numbers))
        if len(numbers) == len(set(blocks.values())):
            break
        blocks = refined

    order = {blocks[0]: 0}
    members = [0]
    minimal = []
    for state in members:  # which grows
        for target in trimmed[state].values():
            if blocks[target] not in order:
                order[blocks[target]] = len(members)
                members.append(target)
        minimal.append({symbol: order[blocks[target]] for symbol, target in trimmed[state].items()})
    return minimal


def _live(arcs: Arcs) -> set[int]:
    """The states from which a sequence can end."""
    sources = defaultdict(list)
    for state, own in enumerate(arcs):
        for symbol, target in own.items():
            if symbol != END:
                sources[target].append(state)
    waiting = [state for state, own in enumerate(arcs) if END in own]
    live = set(waiting)
    while waiting:
        for source in sources[waiting.pop()]:
            if source not in live:
                live.add(source)
                waiting.append(source)
    return live
