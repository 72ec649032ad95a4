"""Turning each example's tokens into a tree: by brackets of marks, by tags whose names match, and by keywords."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import permutations, takewhile
from typing import NamedTuple

import numpy as np

from ritornel.core.brackets import CLOSERS, depths_within, nesting_depths, opening_sets
from ritornel.rules.export.expressions import START, Name, Text
from ritornel.rules.grammar.tokens import WORD, Item, Symbol

CONTENT = 1  # the part of an element that follows its attributes

_NEARLY_ALL = 0.8  # of the examples that have a bracket, the share in which it must balance. The rest are damaged
_FEWEST_EXAMPLES = 4  # that must show a pair of keywords, or of tags
_FEWEST_NESTED = 2  # pairs within others, to show that they nest
_FAR_FEWER = 3  # times as few examples must be left out, for a bracket to be taken as flat
_STRAY = 0.04  # the share of the examples in which a pair of keywords may fail to balance
_MOST_PAIRS = 12
_MOST_LITERALS = 80  # among which pairs are sought
_TITLES = {"(": "parentheses", "[": "brackets", "{": "braces", "<": "angles"}


class Bracket(NamedTuple):
    opener: str
    closer: str


class Element(NamedTuple):
    """For example, `<` name attributes `>` content `</` name `>`; or without content, `<` name attributes `/>`."""

    opener: str
    closer: str
    end_opener: str
    empty_closer: str | None


Shapes = dict[Name, Bracket | Element]  # by rule


class Body(NamedTuple):
    """What one bracket holds, or a whole example."""

    rule: Name
    part: int  # 0, or CONTENT
    example: int
    items: list[Item]

    @property
    def key(self) -> tuple[Name, int]:
        """Bodies with the same key share an automaton."""
        return self.rule, self.part


@dataclass
class Forest:
    examples: list[list[Item]]
    shapes: Shapes
    declarations: list[Name] = field(default_factory=list)  # the rules of tags that make no element

    def bodies(self) -> list[Body]:
        found = [Body(Name(START), 0, example, items) for example, items in enumerate(self.examples)]
        for body in found:  # which grows
            for item in body.items:
                for part, items in enumerate(item.bodies):
                    assert isinstance(item.symbol, Name)
                    found.append(Body(item.symbol, part, body.example, items))
        return found

    def new_rule(self, shape: Bracket | Element) -> Name:
        if isinstance(shape, Element):
            title = "element"
        elif words := re.findall("[a-z]+", f"{shape.opener} {shape.closer}".lower()):
            title = "_".join(words if len(words) > 1 else [*words, "block"])
        else:
            title = _TITLES.get(shape.opener[0], "pair")
        name = Name(title)
        number = 1
        while name in self.shapes:
            number += 1
            name = Name(f"{title}_{number}")
        self.shapes[name] = shape
        return name


def nested_by_marks(examples: Sequence[list[Item]]) -> Forest:
    """Examples whose brackets do not balance are left out. But one kind may hold the others as plain marks."""
    forest = _nested_by_marks(examples, None)
    lost = len(examples) - len(forest.examples)
    is_loose = len(forest.shapes) < sum(any(item.text == own for items in examples for item in items) for own in "([{")
    if lost < _FEWEST_EXAMPLES and not is_loose:
        return forest
    rivals = [forest, *(_nested_by_marks(examples, Bracket(*pair)) for pair in CLOSERS.items())]
    best = max(rivals, key=lambda own: len(own.examples) + _FEWEST_EXAMPLES * len(own.shapes))
    is_better = len(best.shapes) > len(forest.shapes) or _FAR_FEWER * (len(examples) - len(best.examples)) <= lost
    return best if is_better else forest


def _nested_by_marks(examples: Sequence[list[Item]], flat: Bracket | None) -> Forest:
    forest = Forest([], {})
    if flat:
        rule = forest.new_rule(flat)
        folded = [tree for items in examples if (tree := _flat(items, rule, flat)) is not None]
        if len(folded) < _NEARLY_ALL * len(examples) or not any(item.bodies for items in folded for item in items):
            return Forest([], {})
        examples = folded
    rules: dict[Symbol, Name] = {}
    for opener, closer in CLOSERS.items():
        marks = [np.array([{opener: 1, closer: 2}.get(item.text, 0) for item in items]) for items in examples]
        depths = [nesting_depths(own, 1, 2) for own in marks if own.any()]
        balanced = sum(own.min() == 0 == own[-1] for own in depths)
        if depths and balanced >= _NEARLY_ALL * len(depths) and (opener, closer) != flat:
            rules[Text(opener)] = forest.new_rule(Bracket(opener, closer))
    trees = (_folded(items, rules, forest) for items in examples)
    forest.examples = [tree for tree in trees if tree is not None]
    return forest


def _flat(items: Sequence[Item], rule: Name, shape: Bracket) -> list[Item] | None:
    """With an item for each bracket that nothing nests in, as in the class `[(*]`. None if one is left open."""
    outside: list[Item] = []
    level = outside
    for item in items:
        if level is outside and item.text == shape.opener:
            level = []
            outside.append(Item(rule, spaced=item.spaced, bodies=[level]))
        elif item.text != shape.closer:
            level.append(item)
        elif level is outside:
            return None
        else:
            level = outside
    return outside if level is outside else None


def _folded(items: Sequence[Item], rules: Mapping[Symbol, Name], forest: Forest) -> list[Item] | None:
    """With an item for each bracket that one of the `rules` opens. None if they do not nest."""
    closers = {Text(forest.shapes[rule].closer) for rule in rules.values()}
    levels: list[list[Item]] = [[]]
    awaited = []
    for item in items:
        if item.symbol in rules:
            rule = rules[item.symbol]
            bracket = Item(rule, spaced=item.spaced, bodies=[[]])
            levels[-1].append(bracket)
            levels.append(bracket.bodies[0])
            awaited.append(Text(forest.shapes[rule].closer))
        elif item.symbol in closers:
            if not awaited or awaited.pop() != item.symbol:
                return None
            levels.pop()
        else:
            levels[-1].append(item)
    return None if awaited else levels[0]


class _Tag(NamedTuple):
    """The marks just inside a bracket, before its first word and at its end."""

    rule: Symbol
    leading: str
    trailing: str


def _marks(items: Iterator[Item]) -> list[str]:
    return [item.text for item in takewhile(lambda item: isinstance(item.symbol, Text) and item.text.strip(), items)]


def _as_tag(item: Item) -> tuple[_Tag, str] | None:
    """With its name, if it is a bracket whose first word follows nothing but marks."""
    if len(item.bodies) != 1:
        return None
    (items,) = item.bodies
    leading = _marks(iter(items))
    if len(leading) == len(items) or items[len(leading)].symbol != WORD:
        return None
    trailing = _marks(reversed(items))[::-1]
    return _Tag(item.symbol, "".join(leading), "".join(trailing)), items[len(leading)].text


def nest_by_names(forest: Forest) -> None:
    """Finds two kinds of tag that come with the same names, and makes an element of each pair."""
    names: dict[_Tag, dict[int, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for example, items in enumerate(forest.examples):
        for tag, name in filter(None, map(_as_tag, items)):
            names[tag][example][name] += 1
    common = [tag for tag in names if len(names[tag]) >= _FEWEST_EXAMPLES]
    for start, end in permutations(common, 2):
        if start.rule != end.rule or start.trailing or end.trailing or len(start.leading) >= len(end.leading):
            continue
        void = _void_names(names[start].values(), names[end].values())
        users = names[start].keys() | names[end].keys()
        opened = {own: Counter({name: n for name, n in names[start][own].items() if name not in void}) for own in users}
        if sum(opened[own] == names[end].get(own, Counter()) for own in users) >= _NEARLY_ALL * len(users):
            empty = [tag for tag in names if tag[:2] == start[:2] and tag.trailing]
            _make_elements(forest, start, end, max(empty, key=lambda tag: len(names[tag]), default=None), void)
            return


def _void_names(starts: Iterable[Counter[str]], ends: Iterable[Counter[str]]) -> list[str]:
    """Those that several examples open and none closes, as `br` in HTML."""
    holders = Counter(name for names in starts for name in names)
    closed = {name for names in ends for name in names}
    void = [name for name, times in holders.items() if times > 1 and name not in closed]
    return void if len(void) < len(closed) else []


def _make_elements(forest: Forest, start: _Tag, end: _Tag, empty: _Tag | None, void: Sequence[str]) -> None:
    assert isinstance(start.rule, Name)
    opener, closer = forest.shapes[start.rule][:2]
    empty_closer = None if empty is None else empty.trailing + closer
    element = forest.new_rule(Element(opener + start.leading, closer, opener + end.leading, empty_closer))
    void_rules = {name: forest.new_rule(Bracket(opener + start.leading + name, closer)) for name in void}

    def with_elements(items: list[Item]) -> list[Item] | None:
        levels: list[list[Item]] = [[]]
        open_names: list[str] = []
        for item in items:
            tag, name = _as_tag(item) or (None, "")
            if tag is None or tag not in (start, end, empty):
                levels[-1].append(item)
            elif tag == start and name in void:
                attributes = item.bodies[0][len(tag.leading) + 1 :]
                levels[-1].append(Item(void_rules[name], spaced=item.spaced, bodies=[attributes]))
            elif tag == end:
                if not open_names or open_names.pop() != name:
                    return None
                levels.pop()
            else:
                (inside,) = item.bodies
                attributes = inside[len(tag.leading) + 1 : len(inside) - len(tag.trailing)]
                levels[-1].append(Item(element, name, item.spaced, [attributes]))
                if tag == start:
                    content: list[Item] = []
                    levels[-1][-1].bodies.append(content)
                    levels.append(content)
                    open_names.append(name)
        return None if open_names else levels[0]

    forest.examples = [tree for tree in map(with_elements, forest.examples) if tree is not None]
    # The other tags, such as declarations, are told apart by their first marks too.
    others: dict[str, Name] = {}
    for body in forest.bodies():
        for item in body.items:
            if item.symbol == start.rule and (leading := "".join(_marks(iter(item.bodies[0])))):
                if leading not in others:
                    others[leading] = forest.new_rule(Bracket(opener + leading, closer))
                item.symbol = others[leading]
                del item.bodies[0][: len(leading)]
    forest.declarations = list(others.values())


def nest_by_keywords(forest: Forest) -> None:
    """Makes brackets of literals that nest and balance in every body, such as `begin` and `end`, the widest first.

    The odd example in which they do not is left out. It would let each opener be read in two ways, at every depth.
    """
    for _ in range(_MOST_PAIRS):
        bodies = forest.bodies()
        found = _widest_pair(bodies)
        if found is None:
            return
        openers, closer = found
        rules: dict[Symbol, Name] = {own: forest.new_rule(Bracket(own.text, closer.text)) for own in openers}
        stray = set()
        for body in bodies:
            folded = _folded(body.items, rules, forest)
            if folded is None:
                stray.add(body.example)
            else:
                body.items[:] = folded
        forest.examples = [items for example, items in enumerate(forest.examples) if example not in stray]


def _widest_pair(bodies: Sequence[Body]) -> tuple[list[Text], Text] | None:
    holders = defaultdict(set)
    for body in bodies:
        for item in body.items:
            if isinstance(item.symbol, Text) and item.text.strip():
                holders[item.symbol].add(body.example)
    literals = sorted(holders, key=lambda literal: -len(holders[literal]))[:_MOST_LITERALS]
    numbers: dict[Symbol, int] = {literal: number for number, literal in enumerate(literals)}
    ids = np.array([numbers.get(item.symbol, len(literals)) for body in bodies for item in body.items], np.int64)
    offsets = np.cumsum([0, *(len(body.items) for body in bodies)])
    examples = np.array([body.example for body in bodies])
    words = [number for number, literal in enumerate(literals) if literal.text.strip()[0].isalpha()]

    widest = None
    widest_span = 0
    for closing, closer in enumerate(literals):
        if len(holders[closer]) < _FEWEST_EXAMPLES:
            continue
        for openings in opening_sets(ids, offsets, closing, words if closing in words else range(len(literals))):
            depths, balanced = depths_within(ids, offsets, openings, closing)
            if len(set(examples[~balanced])) > _STRAY * len(set(examples)):
                continue
            span = int(depths.sum())
            nests = np.count_nonzero(depths[np.isin(ids, openings)] > 1) >= _FEWEST_NESTED
            if nests and span > widest_span:
                widest = [literals[opening] for opening in openings], closer
                widest_span = span
    return widest
