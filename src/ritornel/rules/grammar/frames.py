"""For a language too rich to be learned in detail from a few files: just the frame, around runs of any tokens.

A style sheet's block is names, colons and semicolons in a fixed order, whatever its values are.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ritornel.rules.export.expressions import Name, Text
from ritornel.rules.grammar.classes import is_separator
from ritornel.rules.grammar.edges import Automaton, Edge
from ritornel.rules.grammar.nesting import Body, Shapes
from ritornel.rules.grammar.tokens import Symbol

# A state of the frame is visited by this share of the files, and has at most so many symbols that several of them use.
_WELL_KNOWN, _NARROW = 0.5, 3
_NEARLY_ALWAYS = 0.9  # the share of a symbol's uses that must lead into the frame, for it to end a run


def framed(automaton: Automaton, tokens: Sequence[Symbol], examples: int) -> Automaton:
    """With all states but those of the frame made one, which takes any of the `tokens`."""
    uses: dict[int, set[tuple[Symbol, int]]] = defaultdict(set)
    for (source, _), edge in automaton.edges.items():
        uses[source].update(edge.uses)
    frame = {state for state, own in uses.items() if _is_of_the_frame(own, examples)}
    others = {state for pair in automaton.edges for state in pair} - frame
    if not others:
        return automaton
    run = min(others)

    edges: dict[tuple[int, int], Edge] = defaultdict(Edge)
    leads_to: dict[Symbol, Counter[int]] = defaultdict(Counter)
    for (source, target), edge in automaton.edges.items():
        onward = target if target in frame else run
        if source in frame:
            edges[source, onward].symbols += edge.symbols
        else:
            for symbol, _ in edge.uses:
                leads_to[symbol][onward] += 1
    for symbol in dict.fromkeys([*tokens, *leads_to]):
        targets = leads_to[symbol]
        ends_runs = targets and targets[run] <= (1 - _NEARLY_ALWAYS) * targets.total()
        for target in targets if ends_runs else [run]:
            edges[run, target].symbols.append(symbol)
    if 0 in frame and (run, 0) in edges:  # what ends a statement may end an empty one
        edges[0, 0].symbols += filter(is_separator, edges[run, 0].symbols)
    final = {state if state in frame else run for state in automaton.final}
    return Automaton({pair: edge for pair, edge in edges.items() if edge.symbols}, sorted(final))


def _is_of_the_frame(uses: set[tuple[Symbol, int]], examples: int) -> bool:
    holders = Counter(symbol for symbol, _ in uses)
    visitors = {example for _, example in uses}
    return len(visitors) >= _WELL_KNOWN * examples and sum(times > 1 for times in holders.values()) <= _NARROW


def with_own_endings(automaton: Automaton, files: Sequence[Body]) -> Automaton:
    """If it is a run of any tokens, and every file ends with a bracket or a separator, new files must too."""
    last = [body.items[-1] for body in files if body.items]
    if automaton.edges.keys() != {(0, 0)} or not all(item.bodies or is_separator(item.symbol) for item in last):
        return automaton
    symbols = automaton.edges[0, 0].symbols
    endings = [own for own in symbols if own == Text(";") or any(item.symbol == own for item in last)]
    others = [own for own in symbols if own not in endings]
    edges = {(source, 0): Edge(endings) for source in (0, 1)} | {(source, 1): Edge(others) for source in (0, 1)}
    return Automaton(edges, final=[0])


def with_own_kind(automaton: Automaton, bodies: Sequence[Body], shapes: Shapes) -> Automaton:
    """A bracket that always held another of its shape must hold one, and one that never did may not.

    Otherwise a loose rule for groups of blocks would take any damaged block.
    """
    kin = {rule for rule, shape in shapes.items() if shape == shapes.get(bodies[0].rule)}
    holds = {any(isinstance(item.symbol, Name) and item.symbol in kin for item in body.items) for body in bodies}
    if len(kin) < 2 or len(holds) > 1:
        return automaton
    must_hold = holds.pop()
    later = 1 + max(state for pair in automaton.edges for state in pair)  # is added to a state once one has come
    edges = {}
    for (source, target), edge in automaton.edges.items():
        edges[source, target] = Edge([symbol for symbol in edge.symbols if symbol not in kin])
        if must_hold:
            edges[source, later + target] = Edge([symbol for symbol in edge.symbols if symbol in kin])
            edges[later + source, later + target] = Edge(edge.symbols.copy())
    final = [later + state for state in automaton.final] if must_hold else automaton.final
    return Automaton({pair: edge for pair, edge in edges.items() if edge.symbols}, final)
