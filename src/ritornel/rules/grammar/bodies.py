"""The automata of all bodies, over the grammar's own symbols."""

import string
from collections import defaultdict
from collections.abc import Sequence

from ritornel.rules.export.expressions import START, Name, Text
from ritornel.rules.grammar import widening
from ritornel.rules.grammar.classes import Classes, is_mark, is_operand, symbol_classes
from ritornel.rules.grammar.edges import Automaton, Edge
from ritornel.rules.grammar.enclosures import COMMENT, STRING, TEXT
from ritornel.rules.grammar.frames import framed, with_own_kind
from ritornel.rules.grammar.merging import STOP, merged_automaton
from ritornel.rules.grammar.nesting import CONTENT, Body, Element, Forest, Shapes
from ritornel.rules.grammar.tokens import NUMBER, WORD, Symbol, Tokens

# If this share of the files take an edge of their own in one body, the language is too rich to be learned in detail
# from so few. Only frames are then kept, from automata whose bits count so many times.
_UNRULY, _LOOSENESS = 0.08, 24
_USUAL_TAG = 0.5  # the share of the files that must have a kind of declaration, for its inside to be a law


def automata_of(forest: Forest, tokens: Tokens) -> dict[tuple[Name, int], Automaton]:
    """For each key of the bodies."""
    bodies = forest.bodies()
    examples = len(forest.examples)
    classes = symbol_classes(bodies, forest.shapes)
    by_key = defaultdict(list)
    for body in bodies:
        by_key[body.key].append(body)
    automata = {key: _automaton(own, classes, forest.shapes, looseness=1) for key, own in by_key.items()}

    novel = {key: _novel_examples(automaton) for key, automaton in automata.items()}
    frames = {}
    if tokens.free_layout and max(novel.values()) > _UNRULY * examples:
        anything = _any_token(classes, forest.shapes, tokens)
        for key, own in by_key.items():
            is_rare = 2 * len({body.example for body in own}) < examples
            if is_rare or novel[key] > 1:
                frame = framed(_automaton(own, classes, forest.shapes, _LOOSENESS), anything, examples)
                frames[key] = with_own_kind(frame, own, forest.shapes)
    automata |= frames

    edges = [edge for key in automata if key not in frames for edge in automata[key].edges.values()]
    if tokens.free_layout:
        widening.widen_outermost(automata[Name(START), 0].edges.values(), edges, forest.shapes)
    else:
        widening.narrow(edges)
    widening.widen(edges, forest.shapes, tokens.free_layout)
    widening.open_keywords(edges)
    if tokens.free_layout:
        _open_markup(automata, forest, _any_token(classes, forest.shapes, tokens))
    return automata


def _open_markup(automata: dict[tuple[Name, int], Automaton], forest: Forest, anything: Sequence[Symbol]) -> None:
    """The order of an element's content is a habit. So are the words of declarations, and all of the rarer ones."""
    elements = [rule for rule, shape in forest.shapes.items() if isinstance(shape, Element)]
    for key, automaton in automata.items():
        rule, part = key
        edges = list(automaton.edges.values())
        if part == CONTENT and edges:
            symbols = [symbol for edge in edges for symbol in edge.symbols]
            if all(isinstance(symbol, Name) for symbol in symbols):
                automata[key] = Automaton({(0, 0): Edge(symbols)}, final=[0])
        elif rule in forest.declarations:
            for edge in edges:
                if any(isinstance(symbol, Text) and not is_mark(symbol) for symbol in edge.symbols):
                    edge.other_words = True
            if len({example for edge in edges for _, example in edge.uses}) < _USUAL_TAG * len(forest.examples):
                run = 1 + max(state for pair in [(0, 0), *automaton.edges] for state in pair)
                inside = [own for own in anything if own != Name(TEXT) and own not in elements]
                automaton.edges[0, run] = Edge([WORD])
                automaton.edges[run, run] = Edge([*inside, WORD, NUMBER])
                automaton.final.append(run)


def _novel_examples(automaton: Automaton) -> int:
    """How many take an edge that no other does. About as many new ones would need an edge that it lacks."""
    users = ({example for _, example in edge.uses} for edge in automaton.edges.values())
    return len({example for own in users if len(own) == 1 for example in own})


def _any_token(classes: Classes, shapes: Shapes, tokens: Tokens) -> list[Symbol]:
    """All symbols, and all marks but those that begin or end something."""
    delimiters = {own.opener[0] for own in tokens.enclosed if own.kind in (COMMENT, STRING)}
    delimiters |= {mark for shape in shapes.values() for mark in (shape.opener[0], shape.closer[-1])}
    symbols = [*(symbol for group in classes for symbol in group), *map(Text, string.punctuation.replace("_", ""))]
    return [symbol for symbol in symbols if not (isinstance(symbol, Text) and symbol.text in delimiters)]


def _automaton(bodies: Sequence[Body], classes: Classes, shapes: Shapes, looseness: float) -> Automaton:
    numbers = {symbol: number for number, group in enumerate(classes, STOP + 1) for symbol in group}
    operands = [number for number, group in enumerate(classes, STOP + 1) if is_operand(group)]
    strings = [[numbers[item.symbol] for item in body.items] for body in bodies]
    arcs = merged_automaton(strings, [body.example for body in bodies], operands, looseness)

    edges: dict[tuple[int, int], Edge] = defaultdict(Edge)
    for state, own in arcs.items():
        for number, target in own.items():
            if number != STOP:
                edges[state, target].symbols += classes[number - STOP - 1]
    for body, numbered in zip(bodies, strings, strict=True):
        state = 0
        after_word = isinstance(shapes.get(body.rule), Element) and body.part == 0  # attributes follow a name
        for item, number in zip(body.items, numbered, strict=True):
            target = arcs[state][number]
            edge = edges[state, target]
            edge.uses[item.symbol, body.example] += 1
            edge.parts_words |= after_word and item.is_wordlike
            edge.touches |= not item.spaced
            after_word = item.is_wordlike
            state = target
    return Automaton(dict(edges), [state for state, own in arcs.items() if STOP in own])
