"""Running a grammar over characters: a network of states, with a stack for brackets and a register for a tag's name.

The network is nondeterministic (Thompson's construction). Sets of its states become nodes as they are met, so a step
is mostly one look-up. Brackets that open at the same character share one place on the stack, as in a visibly pushdown
automaton. Readings that disagree on whether one opens at all go on side by side as threads, until one fails.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from ritornel.core.law import Symbol
from ritornel.data.vocabulary import END
from ritornel.errors import InputError
from ritornel.rules.characters import ExpectedCharacters
from ritornel.rules.export.expressions import START, Characters, Choice, Expression, Name, Repeat, Series, Text
from ritornel.rules.grammar.syntax import BLANK, CLOSING, GAP, OPENING, Syntax

UNKNOWN = "\ufffd"  # stands for a character whose spelling is not known
LONGEST_NAME = 1000  # characters in a tag
DEEPEST = 1_000_000  # brackets within each other, which bounds the memory
_MOST_STATES = 50_000
_MOST_THREADS = 32  # only a grammar that can read one bracket in two ways at every depth has more

_ACCEPT = 0  # the first state. Next come those at the ends of the brackets


class Role(Enum):
    """What a character does with the register."""

    NONE = 0
    RECORD = 1
    COMPARE = 2


_ROLES = {OPENING: Role.RECORD, CLOSING: Role.COMPARE}


@dataclass(eq=False)
class Read:
    characters: Characters
    target: int
    token: Text | Name  # of which the character is a part
    is_first: bool = False  # in that token
    ends_keyword: bool = False


@dataclass(frozen=True)
class _Fork:
    targets: list[int]


@dataclass(frozen=True)
class _Call:
    rule: str
    target: int


class Move(NamedTuple):
    opens: bool  # a bracket
    role: Role
    node: Node


class Node:
    """A set of states."""

    __slots__ = ("accepts", "calls", "comparing", "ends", "moves", "plain", "reads", "returns", "states")

    def __init__(self, states: frozenset[int], comparing: bool) -> None:
        self.states = states
        self.comparing = comparing  # it lies within a closing name, which may end only once the register is empty
        self.reads: list[tuple[bool, Read]] = []  # each with whether it opens a bracket
        self.calls: list[_Call] = []
        self.ends = frozenset[int]()  # of the brackets that close here
        self.returns: dict[frozenset[int], Node] = {}  # where it goes on, once its calls have come to these ends
        self.accepts = False
        self.moves: dict[str, list[Move]] = {}
        self.plain: dict[Symbol, Node] = {}  # the moves that are the only one, and touch neither stack nor register


Stack = tuple[Node, str, int, "Stack"] | None  # where a bracket opened, the register then, its depth, and the rest
Thread = tuple[Node, Stack, str]  # the last is the register
Threads = tuple[Thread, ...]

_SEVERAL = Node(frozenset(), comparing=False)  # stands for the nodes of several threads, and has no plain moves


class Recogniser:
    """Stored counts refer to its states by number, so the order in which they are made must never change."""

    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax
        self._states: list[Read | _Fork | _Call] = [_Fork([]) for _ in (START, *syntax.brackets)]
        self._ends = {name: number for number, name in enumerate(syntax.brackets, _ACCEPT + 1)}
        self._entries: dict[str, int] = {}
        self._spans: dict[str, range] = {}  # the states of each bracket
        self._inlined: dict[tuple[str, int, Name | None], int] = {}
        self._nodes: dict[tuple[frozenset[int], bool], Node] = {}
        self._expected: dict[Hashable, ExpectedCharacters] = {}
        for name in syntax.brackets:
            body = syntax.rules[name]
            opener = body.parts[0] if isinstance(body, Series) else body
            if not (isinstance(opener, Text) and opener.text):
                raise ValueError("a bracket of its grammar has no opener")
        try:
            for name, end in self._ends.items():
                before = len(self._states)
                self._entries[name] = self._built(syntax.rules[name], end, None)
                self._spans[name] = range(before, len(self._states))
            first = self._built(syntax.rules[START], _ACCEPT, None)
        except RecursionError:
            raise ValueError("a rule of its grammar stands within itself, and is no bracket") from None
        self.start: Threads = ((self._node([first]), None, ""),)

    def _added(self, state: Read | _Fork | _Call) -> int:
        if len(self._states) >= _MOST_STATES:
            raise ValueError("its grammar is too large")
        self._states.append(state)
        return len(self._states) - 1

    def _built(self, expression: Expression, target: int, token: Name | None) -> int:
        """The state that reads `expression`, within a `token` or none, and goes on to `target`."""
        match expression:
            case Text(""):
                return target
            case Text(text):
                for place in reversed(range(len(text))):
                    ends_keyword = token is None and text[place].isalnum() and not text[place + 1 :].strip()
                    read = Read(Characters.of(text[place]), target, token or expression, ends_keyword=ends_keyword)
                    target = self._added(read)
                if token is None:
                    self._mark_first(target)
                return target
            case Characters():
                return self._added(Read(expression, target, token or BLANK))
            case Series(parts):
                for part in reversed(parts):
                    target = self._built(part, target, token)
                return target
            case Choice(options):
                return self._added(_Fork([self._built(option, target, token) for option in options]))
            case Repeat():
                return self._repeated(expression, target, token)
            case Name(name) if name in self.syntax.brackets:
                return self._added(_Call(name, target))
        return self._inline(expression, target, token)

    def _repeated(self, repeat: Repeat, target: int, token: Name | None) -> int:
        """The first round has a state of its own, so that counts can tell it from the later ones."""
        state = target
        needed = repeat.least
        if repeat.most is None:
            again = _Fork([target])
            state = self._built(repeat.part, self._added(again), token)
            again.targets.append(state)
            if not needed:
                state = self._added(_Fork([state, target]))
            needed -= 1
        else:
            for _ in range(repeat.most - repeat.least):
                state = self._added(_Fork([self._built(repeat.part, state, token), target]))
        for _ in range(needed):
            state = self._added(_Fork([self._built(repeat.part, state, token)]))
        return state

    def _inline(self, rule: Name, target: int, token: Name | None) -> int:
        """A rule that ends with itself meets the same target again, and so becomes a loop."""
        key = rule.name, target, token
        if key not in self._inlined:
            entry = _Fork([])
            self._inlined[key] = self._added(entry)
            is_token = rule.name in self.syntax.tokens and rule != GAP
            entry.targets.append(self._built(self.syntax.rules[rule.name], target, rule if is_token else token))
            if is_token:
                self._mark_first(self._inlined[key])
        return self._inlined[key]

    def _mark_first(self, entry: int) -> None:
        """No token is empty, so this stays within it."""
        state = self._states[entry]
        if isinstance(state, Read):
            state.is_first = True
        elif isinstance(state, _Fork):
            for target in state.targets:
                self._mark_first(target)

    def _node(self, states: Iterable[int], comparing: bool = False) -> Node:
        key = frozenset(states), comparing
        if key not in self._nodes:
            node = Node(*key)
            waiting = [(False, number) for number in sorted(node.states)]
            seen = set(waiting)
            for opens, number in waiting:  # which grows
                state = self._states[number]
                if isinstance(state, Read):
                    node.reads.append((opens, state))
                    continue
                if isinstance(state, _Call):
                    node.calls.append(state)
                    onward = [(True, self._entries[state.rule])]
                else:
                    onward = [(opens, target) for target in state.targets]
                waiting += [own for own in onward if own not in seen]
                seen.update(onward)
            node.accepts = (False, _ACCEPT) in seen
            node.ends = frozenset(end for end in self._ends.values() if (False, end) in seen)
            self._nodes[key] = node
        return self._nodes[key]

    def _moves(self, node: Node, character: str) -> list[Move]:
        if character not in node.moves:
            targets: dict[tuple[bool, Role], list[int]] = {}
            for opens, read in node.reads:
                if character in read.characters:
                    targets.setdefault((opens, role_of(read)), []).append(read.target)
            moves = [Move(*key, self._node(own, key[1] is Role.COMPARE)) for key, own in targets.items()]
            node.moves[character] = moves
            if len(moves) == 1 and moves[0][:2] == (False, Role.NONE) and not (moves[0].node.ends or node.comparing):
                node.plain[character] = moves[0].node
        return node.moves[character]

    def after(self, threads: Threads, symbol: Symbol) -> Threads | None:
        """As `Law.step`."""
        if symbol == END:
            return self.start if may_end(threads) else None
        if not isinstance(symbol, str):
            symbol = UNKNOWN
        return (len(symbol) == 1 and self.step(threads, symbol)) or None

    def after_all(self, threads: Threads, symbols: Iterable[Symbol]) -> Threads | None:
        """While there is one thread and its moves are plain, only its node changes."""
        node = threads[0][0] if len(threads) == 1 else _SEVERAL
        for symbol in symbols:
            following = node.plain.get(symbol)
            if following is not None:
                node = following
                continue
            after = self.after(_at(node, threads), symbol)
            if after is None:
                return None
            threads = after
            node = threads[0][0] if len(threads) == 1 else _SEVERAL
        return _at(node, threads)

    def innermost(self, node: Node) -> str | None:
        """The rule of the bracket that is open there."""
        return next((name for name, span in self._spans.items() if min(node.states, default=0) in span), None)

    def expected(self, threads: Threads) -> ExpectedCharacters:
        key = tuple((node, name[:1], len(name) < LONGEST_NAME) for node, _, name in threads)
        if key not in self._expected:
            classes = set()
            for node, awaited, has_room in key:
                for _, read in node.reads:
                    if role_of(read) is Role.COMPARE:
                        classes.add(read.characters & Characters.of(awaited))
                    elif not (node.comparing and awaited) and (has_room or role_of(read) is Role.NONE):
                        classes.add(read.characters)
            characters = Characters.within([span for own in classes for span in own.ranges])
            ending = frozenset([END] if may_end(threads) else [])
            self._expected[key] = ExpectedCharacters(ending, characters=characters, takes_novel=UNKNOWN in characters)
        return self._expected[key]

    def step(self, threads: Threads, character: str) -> Threads:
        """The threads that can read the character, after it."""
        if len(threads) == 1:
            node, stack, name = threads[0]
            if character in node.plain:
                return ((node.plain[character], stack, name),)
        after: list[Thread] = []
        for thread in threads:
            for move in self._moves(thread[0], character):
                self._follow(thread, move, character, after)
        return self._joined(after) if len(after) > 1 else tuple(after)

    def _follow(self, thread: Thread, move: Move, character: str, after: list[Thread]) -> None:
        node, stack, name = thread
        if move.role is Role.COMPARE:
            if not name.startswith(character):
                return
            name = name[1:]
        elif node.comparing and name:
            return
        if move.opens:
            depth = _depth(stack) + 1
            if depth > DEEPEST:
                raise InputError(f"brackets nest over {DEEPEST:,} deep, which is the limit")
            stack = node, name, depth, stack
            name = ""
        if move.role is Role.RECORD:
            if len(name) >= LONGEST_NAME:
                return
            name += character
        node = move.node
        if node.ends and stack is not None:
            if node.reads:
                after.append((node, stack, name))
            caller, name, _, stack = stack
            node = self._returned(caller, node.ends)
        after.append((node, stack, name))

    def _returned(self, caller: Node, ends: frozenset[int]) -> Node:
        if ends not in caller.returns:
            caller.returns[ends] = self._node(call.target for call in caller.calls if self._ends[call.rule] in ends)
        return caller.returns[ends]

    def _joined(self, threads: list[Thread]) -> Threads:
        """One for each stack and register. Stacks are compared by identity, which takes no longer if they are deep."""
        joined: dict[tuple[int, str, bool], Thread] = {}
        for node, stack, name in threads:
            key = id(stack), name, node.comparing
            if key in joined:
                joined[key] = self._node(node.states | joined[key][0].states, node.comparing), stack, name
            else:
                joined[key] = node, stack, name
        if len(joined) > _MOST_THREADS:  # the readings that leave fewest brackets open are the likeliest
            return tuple(sorted(joined.values(), key=lambda thread: _depth(thread[1]))[:_MOST_THREADS])
        return tuple(joined.values())


def _depth(stack: Stack) -> int:
    return 0 if stack is None else stack[2]


def _at(node: Node, threads: Threads) -> Threads:
    """With their only thread moved on to `node`."""
    if node is _SEVERAL:
        return threads
    _, stack, name = threads[0]
    return ((node, stack, name),)


def role_of(read: Read) -> Role:
    return _ROLES.get(read.token, Role.NONE) if isinstance(read.token, Name) else Role.NONE


def may_end(threads: Threads) -> bool:
    return any(node.accepts for node, _, _ in threads)
