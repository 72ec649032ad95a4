"""The automata of all bodies, over the grammar's own symbols."""

import string
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from copy import deepcopy

from ritornel.rules.export.expressions import START, Name, Text
from ritornel.rules.grammar.classes import Classes, damped, is_mark, is_operand, is_separator
from ritornel.rules.grammar.edges import Automata, Automaton, Edge
from ritornel.rules.grammar.enclosures import COMMENT, STRING, TEXT
from ritornel.rules.grammar.frames import frames, without_detail
from ritornel.rules.grammar.joint import Joint
from ritornel.rules.grammar.markup import Markup, elements_of, open_markup
from ritornel.rules.grammar.merging import STOP, Arcs, Bodies
from ritornel.rules.grammar.nesting import Body, Bracket, Element, Forest, Shapes
from ritornel.rules.grammar.tokens import Symbol, Tokens

# How many times an automaton's bits count, at least. Files have habits that are no laws.
_LOOSENESS_OF_LINES, _LOOSENESS_OF_FILES = 2, 4
_SURELY_ABSENT = 15  # times that a literal must have been expected in a bracket, to be left out of its class there
# If this share of the files take an edge of their own, the language is too rich to be learned in detail
# from so few. Only frames are then kept.
_UNRULY = 0.08
_SPRAWLING = 60  # edges, among which a second such file shows the same
_MANY_LENGTHS = 4
_COMMA = Text(",")
_PAIR = 4  # symbols: a key, a mark, a value and a comma


def automata_of(forest: Forest, classes: Classes, tokens: Tokens, markup: Markup) -> Automata:
    """For each key of the bodies."""
    bodies = forest.bodies()
    by_key = defaultdict(list)
    for body in bodies:
        by_key[body.key].append(body)
    numbers = {symbol: number for number, group in enumerate(classes, STOP + 1) for symbol in group}
    operands = [number for number, group in enumerate(classes, STOP + 1) if is_operand(group)]
    kinds = [_numbered(own, numbers) for own in by_key.values()]
    overall = _weights(bodies)
    joint = Joint(kinds, operands, [number for symbol, number in numbers.items() if is_separator(symbol)])

    def automata() -> Automata:
        found = {}
        for (key, own), kind, arcs in zip(by_key.items(), kinds, joint.automata(tokens.free_layout), strict=True):
            present = _weights(own)
            members = [_members(group, present, overall) for group in classes]
            found[key] = _automaton(arcs, members, own, kind.strings, forest.shapes)
        return found

    if not tokens.free_layout:
        joint.simplify(_LOOSENESS_OF_LINES)
        return automata()
    if not elements_of(forest) and _is_unruly(automata(), len(forest.examples)):
        return frames_of(forest, tokens)
    joint.loosen(_LOOSENESS_OF_FILES)
    detailed = automata()
    for key, own in by_key.items():
        if _are_lists(own):
            detailed[key] = _as_a_list(detailed[key], detailed)
        elif _are_pairs(own):
            detailed[key] = _as_pairs(own, detailed)
        elif isinstance(forest.shapes.get(key[0]), Bracket) and not elements_of(forest) and _repeats(own):
            detailed[key].final.append(0)  # what may come any number of times may come not at all
        _forbid_trailing_comma(detailed[key], own)
    if elements_of(forest):
        text = [Name(TEXT) for own in tokens.enclosed if own.kind == TEXT]
        open_markup(detailed, forest, markup, _any_token(forest, tokens), text)
    _open_outermost(detailed, forest.shapes)
    return detailed


def frames_of(forest: Forest, tokens: Tokens) -> Automata:
    """In place of `automata_of`, for a language that is too rich."""
    without_detail(forest)
    comment_marks = [Text(own.opener[0]) for own in tokens.enclosed if own.kind == COMMENT and len(own.opener) > 1]
    return frames(forest, _any_token(forest, tokens), comment_marks)


def _numbered(bodies: Sequence[Body], numbers: Mapping[Symbol, int]) -> Bodies:
    return Bodies([[numbers[item.symbol] for item in body.items] for body in bodies], [body.example for body in bodies])


def _weights(bodies: Sequence[Body]) -> dict[Symbol, float]:
    weights: dict[Symbol, float] = defaultdict(float)
    for (symbol, _), times in Counter((item.symbol, body.example) for body in bodies for item in body.items).items():
        weights[symbol] += damped(times)
    return dict(weights)


def _members(group: Sequence[Symbol], present: Mapping[Symbol, float], overall: Mapping[Symbol, float]) -> list[Symbol]:
    """Those of a class that one kind of bracket may hold."""
    share = sum(present.get(symbol, 0) for symbol in group) / sum(overall[symbol] for symbol in group)
    return [own for own in group if own in present or is_operand(group) or share * overall[own] < _SURELY_ABSENT]


def _automaton(
    arcs: Arcs, members: Classes, bodies: Sequence[Body], strings: Sequence[Sequence[int]], shapes: Shapes
) -> Automaton:
    edges: dict[tuple[int, int], Edge] = defaultdict(Edge)
    for state, own in arcs.items():
        for number, target in own.items():
            if number != STOP:
                edges[state, target].symbols += members[number - STOP - 1]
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


def _are_lists(bodies: Sequence[Body]) -> bool:
    """Of operands with commas between them."""
    filled = [[item.symbol for item in body.items] for body in bodies if body.items]
    for symbols in filled:
        if len(symbols) % 2 == 0 or set(symbols[1::2]) - {_COMMA} or any(map(is_mark, symbols[::2])):
            return False
    return any(len(symbols) > 1 for symbols in filled)


def _are_pairs(bodies: Sequence[Body]) -> bool:
    """Lists with commas, each of whose items is two operands with one and the same mark between them."""
    filled = [[*(item.symbol for item in body.items), _COMMA] for body in bodies if body.items]
    for symbols in filled:
        if len(symbols) % _PAIR or set(symbols[3::_PAIR]) - {_COMMA} or any(map(is_mark, symbols[::2])):
            return False
    marks = {mark for symbols in filled for mark in symbols[1::_PAIR]}
    is_joined = len(marks) == 1 and all(is_mark(mark) and mark != _COMMA for mark in marks)
    return is_joined and any(len(symbols) > _PAIR for symbols in filled)


def _repeats(bodies: Sequence[Body]) -> bool:
    """Whether they have a separator in many different numbers."""
    return len({sum(is_separator(item.symbol) for item in body.items) for body in bodies}) >= _MANY_LENGTHS


def _as_a_list(automaton: Automaton, automata: Automata) -> Automaton:
    """That the lists in some files hold one kind of thing, or so many, is a habit."""
    held = [symbol for edge in automaton.edges.values() for symbol in edge.symbols if symbol != _COMMA]
    items = _with_their_like(held, automata)
    edges = {(0, 1): Edge([*items]), (1, 2): Edge([_COMMA]), (2, 1): Edge([*items])}
    return Automaton(edges, final=[0, 1])


def _as_pairs(bodies: Sequence[Body], automata: Automata) -> Automaton:
    """Files that one program wrote have their values in one order of kinds, which is a habit too."""
    keys, marks, values = (
        _with_their_like([item.symbol for body in bodies for item in body.items[place::_PAIR]], automata)
        for place in range(_PAIR - 1)
    )
    edges: dict[tuple[int, int], Sequence[Symbol]]
    edges = {(0, 1): keys, (1, 2): marks, (2, 3): values, (3, 4): [_COMMA], (4, 1): keys}
    return Automaton({states: Edge([*symbols]) for states, symbols in edges.items()}, final=[0, 3])


def _with_their_like(symbols: Sequence[Symbol], automata: Automata) -> list[Symbol]:
    """Each once, and with the operands of every edge that has several of them."""
    found = dict.fromkeys(symbols)
    for edge in [edge for automaton in automata.values() for edge in automaton.edges.values()]:
        if len(found.keys() & edge.symbols) > 1:
            found |= {symbol: None for symbol in edge.symbols if not is_mark(symbol)}
    return list(found)


def _forbid_trailing_comma(automaton: Automaton, bodies: Sequence[Body]) -> None:
    """Where no body ends with one. The state after it looks just like the start, at which an empty body ends."""
    if any(body.items[-1].symbol == _COMMA for body in bodies if body.items):
        return
    edges = automaton.edges
    for source, target in list(edges):
        if edges[source, target].symbols == [_COMMA] and source != target and target in automaton.final:
            twin = max(map(max, edges)) + 1
            edges[source, twin] = edges.pop((source, target))
            edges |= {(twin, to): deepcopy(edge) for (state, to), edge in edges.items() if state == target}


def _open_outermost(automata: Automata, shapes: Shapes) -> None:
    """Where a file is one bracket, few files show all that it may be. It may be whatever stands for that further in."""
    outermost, *others = automata[Name(START), 0].edges.values()
    used = {symbol for symbol, _ in outermost.uses}
    if not others and all(isinstance(own, Name) and isinstance(shapes.get(own), Bracket) for own in used):
        for edge in [edge for automaton in automata.values() for edge in automaton.edges.values()]:
            if used <= set(edge.symbols):
                outermost.symbols += [symbol for symbol in edge.symbols if symbol not in outermost.symbols]


def _is_unruly(automata: Automata, examples: int) -> bool:
    """About as many new files would need a missing edge as there are files with an edge to themselves."""
    users = [{example for _, example in edge.uses} for own in automata.values() for edge in own.edges.values()]
    novel = len({example for own in users if len(own) == 1 for example in own})
    return novel > _UNRULY * examples or (novel > 1 and len(users) > _SPRAWLING)


def _any_token(forest: Forest, tokens: Tokens) -> list[Symbol]:
    """All symbols, and all marks but those that begin or end something."""
    delimiters = {own.opener[0] for own in tokens.enclosed if own.kind in (COMMENT, STRING)}
    delimiters |= {mark for shape in forest.shapes.values() for mark in (shape.opener[0], shape.closer[-1])}
    seen = dict.fromkeys(item.symbol for body in forest.bodies() for item in body.items)
    symbols = [*seen, *map(Text, string.punctuation.replace("_", ""))]
    return [symbol for symbol in symbols if not (isinstance(symbol, Text) and symbol.text in delimiters)]
