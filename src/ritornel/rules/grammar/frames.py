"""For a language too rich to be learned in detail from a few files: just the frame, around runs of any tokens.

A bracket holds statements, each of which ends with a separator or with a block. What they begin with is kept for as
long as the files agree on it, as those of a style sheet agree on a name and a colon.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ritornel.rules.export.expressions import START, Name, Text
from ritornel.rules.grammar.classes import is_keyword
from ritornel.rules.grammar.edges import Automata, Automaton, Edge
from ritornel.rules.grammar.nesting import Body, Forest
from ritornel.rules.grammar.tokens import WORD, Symbol

_SEMICOLON = Text(";")
_SEPARATORS = (_SEMICOLON, Text(","))  # the first is taken that ...
_SEPARATED = 0.5  # ... stands in a kind of bracket in this share of the files that have one
# A place in statements is of the frame if this share of the files reach it, and at most so many symbols follow.
_WELL_KNOWN, _NARROW = 0.5, 3
_UNANIMOUS = 4  # files are enough for the first place, if only one symbol ever stands there


class Statement(NamedTuple):
    symbols: list[Symbol]  # without its ending
    ending: Symbol | None
    example: int


def without_detail(forest: Forest) -> None:
    """Keywords become names, and brackets of one shape get one rule."""
    rules = {shape: rule for rule, shape in reversed(forest.shapes.items())}
    for body in forest.bodies():
        for item in body.items:
            if is_keyword(item.symbol):
                item.symbol = WORD
            elif isinstance(item.symbol, Name) and item.bodies:
                item.symbol = rules[forest.shapes[item.symbol]]


def frames(forest: Forest, tokens: Sequence[Symbol], comment_marks: Sequence[Symbol]) -> Automata:
    """`comment_marks` are those with which comments begin. At the start of a statement, one is a broken comment."""
    by_rule = defaultdict(list)
    for body in forest.bodies():
        by_rule[body.rule].append(body)
    separators = {rule: _separator(bodies) for rule, bodies in by_rule.items()}
    blocks: list[Symbol] = [rule for rule in by_rule if separators[rule] == _SEMICOLON and rule != Name(START)]
    separators[Name(START)] = _SEMICOLON if blocks else None

    automata = {}
    for rule, bodies in by_rule.items():
        separator = separators[rule]
        own_blocks = blocks if separator == _SEMICOLON else []
        endings = [separator, *own_blocks] if separator else []
        statements = [own for body in bodies for own in _statements(body, endings)]
        may_be_open = rule != Name(START) or any(own.ending is None for own in statements)
        plain = [own for own in statements if own.ending not in own_blocks]
        frame = _Frame(len(forest.examples), tokens, comment_marks)
        if separator is None or (may_be_open and not frame.is_known(plain, place=0)):
            seen = [item.symbol for body in bodies for item in body.items]
            marks = [] if rule == Name(START) else comment_marks
            automata[rule, 0] = Automaton({(0, 0): Edge([*tokens, *marks, *seen])}, final=[0])
            continue
        frame.add(plain, [separator], endings, may_be_open)
        if own_blocks:
            frame.add([own for own in statements if own.ending in own_blocks], own_blocks, endings, False)
        automata[rule, 0] = frame.automaton()
    return automata


def _separator(bodies: Sequence[Body]) -> Symbol | None:
    files = {body.example for body in bodies}
    for separator in _SEPARATORS:
        users = {body.example for body in bodies if any(item.symbol == separator for item in body.items)}
        if len(users) >= _SEPARATED * len(files):
            return separator
    return None


def _statements(body: Body, endings: Collection[Symbol]) -> Iterator[Statement]:
    """Those that are not empty."""
    symbols: list[Symbol] = []
    for item in body.items:
        if item.symbol not in endings:
            symbols.append(item.symbol)
        elif symbols:
            yield Statement(symbols, item.symbol, body.example)
            symbols = []
    if symbols:
        yield Statement(symbols, None, body.example)


class _Frame:
    """The automaton of one kind of bracket, in which each statement leads from state 0 back to it."""

    def __init__(self, files: int, tokens: Sequence[Symbol], comment_marks: Sequence[Symbol]) -> None:
        self._files = files
        self._tokens = tokens
        self._comment_marks = comment_marks
        self._edges: dict[tuple[int, int], Edge] = defaultdict(Edge)
        self._final = [0]
        self._states = 1

    def automaton(self) -> Automaton:
        return Automaton(dict(self._edges), self._final)

    def add(self, statements: list[Statement], endings: list[Symbol], barred: list[Symbol], may_be_open: bool) -> None:
        """Of one sort: a tree of their beginnings, whose leaves are one run of any tokens but the `barred`."""
        run = self._new_state()
        has_head = self.is_known(statements, place=0)
        seen = [symbol for own in statements for symbol in own.symbols]
        marks = self._comment_marks if has_head else []
        anything = [symbol for symbol in dict.fromkeys([*self._tokens, *marks, *seen]) if symbol not in barred]
        self._edges[run, run].symbols += anything
        ends = [run]
        if not has_head:
            self._edges[0, run].symbols += anything
        waiting = [(0, 0, statements)] if has_head else []
        for state, place, reaching in waiting:  # which grows
            branches = defaultdict(list)
            for own in reaching:
                if place < len(own.symbols):
                    branches[own.symbols[place]].append(own)
                elif state not in ends:
                    ends.append(state)
            for symbol, branch in branches.items():
                target = run
                if self.is_known(branch, place + 1):
                    target = self._new_state()
                    waiting.append((target, place + 1, branch))
                self._edges[state, target].symbols.append(symbol)
        for state in 0, *ends:
            self._edges[state, 0].symbols += endings
        self._final += ends if may_be_open else []

    def _new_state(self) -> int:
        self._states += 1
        return self._states - 1

    def is_known(self, statements: Sequence[Statement], place: int) -> bool:
        """Whether the files have shown all that may stand at this place."""
        visitors = len({own.example for own in statements})
        symbols = {own.symbols[place] for own in statements if place < len(own.symbols)}
        if place == 0 and len(symbols) == 1:
            return visitors >= _UNANIMOUS
        return visitors >= _WELL_KNOWN * self._files and len(symbols) <= _NARROW
