"""Giving each edge the symbols that it lacked by chance, and taking away those that it lacked for a reason."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ritornel.rules.export.expressions import Name, Text
from ritornel.rules.grammar.classes import is_mark
from ritornel.rules.grammar.edges import Edge
from ritornel.rules.grammar.nesting import Bracket, Shapes
from ritornel.rules.grammar.tokens import WORD, Symbol

# Bits of surprise at never having met a symbol: below the first it is chance, and above the second a law.
_CHANCE, _LAW = 5.0, 20.0


def _surprise(uses: float, missing: float, present: float) -> float:
    """At so many uses without some symbols, whose weight elsewhere is `missing` against the `present` ones'."""
    return uses * math.log2(1 + missing / present) if present else math.inf


def narrow(edges: Sequence[Edge]) -> None:
    """An edge came with whole classes of symbols."""
    overall: dict[Symbol, float] = defaultdict(float)
    for edge in edges:
        for symbol, weight in edge.weights().items():
            overall[symbol] += weight
    for edge in edges:
        seen = edge.weights()
        uses = sum(seen.values())
        present = sum(overall[symbol] for symbol in seen)
        edge.symbols = [own for own in edge.symbols if own in seen or _surprise(uses, overall[own], present) < _LAW]


def widen(edges: Sequence[Edge], shapes: Shapes, free_layout: bool) -> None:
    """An edge takes on the symbols of a wider one that it may have missed by chance.

    If the two have several symbols in common, it takes on all that it does not lack by law. Files have habits that are
    neither chance nor law, so there it takes on all operands.
    """
    seen = [(edge.symbols.copy(), edge.weights()) for edge in edges]
    for edge, (symbols, weights) in zip(edges, seen, strict=True):
        operands = {symbol for symbol in weights if isinstance(symbol, Name)}
        own_shapes = {shapes[symbol] for symbol in operands if symbol in shapes}
        rivals = {rule for rule, shape in shapes.items() if shape in own_shapes}
        for wider, wider_weights in seen:
            common = [symbol for symbol in wider if symbol in weights]
            if not operands.issubset(wider) or not common:
                continue
            missing = [own for own in wider if own not in edge.symbols and own not in rivals]
            missing = [own for own in missing if not (operands and is_mark(own))]
            uses = sum(weights[symbol] for symbol in common)
            shared = sum(wider_weights.get(symbol, 0) for symbol in symbols)
            missed = {symbol: wider_weights.get(symbol, 0) for symbol in missing}
            if free_layout and len(operands) > 1:
                edge.symbols += missing
            elif len(common) > 1:
                edge.symbols += [own for own in missing if _surprise(uses, missed[own], shared) < _LAW]
            elif (operands or len(weights) == 1) and _surprise(uses, sum(missed.values()), shared) < _CHANCE:
                edge.symbols += missing


def widen_outermost(outermost: Iterable[Edge], edges: Sequence[Edge], shapes: Shapes) -> None:
    """A file has one outermost bracket, so few files show them all. It may be any that stands for it further in."""
    brackets = {rule for rule, shape in shapes.items() if isinstance(shape, Bracket)}
    for edge in outermost:
        if brackets.issuperset(edge.symbols):
            for other in edges:
                if other.uses and set(edge.symbols) <= set(other.symbols):
                    edge.symbols += [own for own in other.symbols if own in brackets and own not in edge.symbols]


def open_keywords(edges: Sequence[Edge]) -> None:
    """Where a keyword stands that only one example had, there will be others that none had."""
    holders = Counter(symbol for symbol, _ in {use for edge in edges for use in edge.uses})
    for edge in edges:
        keywords = [symbol for symbol in edge.symbols if isinstance(symbol, Text) and not is_mark(symbol)]
        if WORD not in edge.symbols and any(holders[keyword] == 1 for keyword in keywords):
            edge.symbols.append(WORD)
