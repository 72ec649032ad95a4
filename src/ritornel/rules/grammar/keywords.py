"""Telling keywords from names, and joining literals that always go together.

A word is a name if it stands where ever new words do, and otherwise a keyword.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence
from itertools import combinations, groupby
from typing import NamedTuple

from ritornel.rules.export.expressions import Text
from ritornel.rules.grammar.classes import is_mark
from ritornel.rules.grammar.nesting import Body, Forest
from ritornel.rules.grammar.tokens import SPACE, WORD, Item, Symbol

_FREQUENT = 0.05  # the share of the examples that makes a word a candidate wherever it stands, ...
_FEWEST_EXAMPLES = 3  # ... if that is at least so many
_FEWEST_USES = 10  # examples and words, to say that a context takes a closed set
# In such a context, words that one example alone has are at most this share of the uses. Files repeat their names, so
# there it is also at most the second share of the files.
_NOVEL_USES, _NOVEL_FILES = 0.35, 0.08
FEW_WORDS = 4  # different ones in all the files
_MOST_KEYWORDS = 60  # in one context
# Where layout is fixed, a word that this share of the examples has stays a keyword even among names, as `if (` does
# beside calls. But if under this share of its uses are there, they are a name that happens to be spelled like it.
_VERY_FREQUENT, _STRAY_USES = 0.1, 0.1
_OPERAND = 0.8  # it is a name all the same if this share of its uses are among names, and before a mark or the end
_PAIRED = 0.9  # of the examples that have either of two words
_MANY_LETTERS = 10  # so many words of one letter are variables
_USES_OF_A_LETTER = 5  # examples on average, for the letters of a context to be keywords
_DOUBLED = 0.1  # the share of a mark's uses that are twice in a row, if that is another token
_FEWEST_BOUND = 5  # uses of a mark, to show that it never stands without the next
_BY_CHANCE = 2  # characters. A name of no more may well come twice
_LONGEST_KEYWORD = 24  # characters

_BEFORE, _AFTER = -1, 1


class _Use(NamedTuple):
    item: Item
    body: Body
    before: Item | None
    after: Item | None

    def contexts(self, free_layout: bool) -> tuple[Hashable, Hashable]:
        """What stands on each side, as far as that is known yet."""
        left = self.before.symbol if self.before else self.body.key
        right = self.after.symbol if self.after else self.body.key
        if free_layout:  # real files mix many uses of one mark, which the bracket around them tells apart
            return ("left", left, self.body.key), ("right", right, self.body.key)
        return ("left", left, self.item.spaced), ("right", right, self.after and self.after.spaced)


def mark_keywords(forest: Forest, free_layout: bool) -> None:
    """Gives each use of a keyword its own literal as a symbol."""
    uses = []
    for body in forest.bodies():
        items = [None, *(item for item in body.items if item.symbol != SPACE), None]
        for before, item, after in zip(items, items[1:], items[2:], strict=False):
            if item is not None and item.symbol == WORD:
                uses.append(_Use(item, body, before, after))
    holders = Counter(word for word, _ in {(use.item.text, use.body.example) for use in uses})
    never = _never_keywords(holders)
    least = max(_FEWEST_EXAMPLES, _FREQUENT * len(forest.examples))
    frequent = [use for use in uses if holders[use.item.text] >= least and use.item.text not in never]
    has_few_words = free_layout and len(holders) <= FEW_WORDS
    for use in uses if frequent and has_few_words else frequent:  # one rare word is then no sign of names
        use.item.symbol = Text(use.item.text)

    closed = _closed_contexts(uses, free_layout, len(forest.examples))
    members = [use for use in uses if any(use.item.text in closed.get(own, ()) for own in use.contexts(free_layout))]
    for use in members:
        use.item.symbol = Text(use.item.text)
    very_frequent = {word for word, times in holders.items() if times >= _VERY_FREQUENT * len(forest.examples)}
    paired = set() if free_layout else _paired(uses, very_frequent)
    uses = [use for use in uses if use.item.text not in paired]
    while _demote_names(uses, free_layout, set() if free_layout else very_frequent):
        pass


def _paired(uses: Sequence[_Use], words: set[str]) -> set[str]:
    """Those that nearly always come as often as another, as `fi` does. They are keywords wherever they stand."""
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    for use in uses:
        if use.item.text in words and use.item.symbol != WORD:
            counts[use.item.text][use.body.example] += 1
    paired = set()
    for one, other in combinations(counts, 2):
        alike = counts[one].items() & counts[other].items()
        are_paired = len(alike) >= _PAIRED * len(counts[one].keys() | counts[other].keys())
        if are_paired and any(times > 1 for _, times in alike):
            paired |= {one, other}
    return paired


def _never_keywords(words: Collection[str]) -> set[str]:
    never = {word for word in words if len(word) > _LONGEST_KEYWORD}
    for is_of_case in str.islower, str.isupper:
        letters = {word for word in words if len(word) == 1 and is_of_case(word)}
        if len(letters) >= _MANY_LETTERS:
            never |= letters
    return never


def _closed_contexts(uses: Sequence[_Use], free_layout: bool, examples: int) -> dict[Hashable, set[str]]:
    """Those in which a further example would hardly bring a new word, after Good and Turing; with their words."""
    seen = defaultdict(set)
    for use in uses:
        for context in use.contexts(free_layout):
            seen[context].add((use.item.text, use.body.example))
    closed = {}
    for context, pairs in seen.items():
        holders = Counter(word for word, _ in pairs)
        never = _never_keywords(holders)
        letters = [word for word in holders if len(word) == 1]
        if sum(holders[letter] for letter in letters) < _USES_OF_A_LETTER * len(letters):
            never.update(letters)
        novel = sum(times if word in never else times == 1 for word, times in holders.items())
        is_settled = novel <= _NOVEL_USES * len(pairs) and not (free_layout and novel > _NOVEL_FILES * examples)
        if is_settled and len(pairs) >= _FEWEST_USES and len(holders) <= _MOST_KEYWORDS:
            words = holders.keys() - never
            recurring = {word for word in words if holders[word] > 1}
            # A few keywords may be common where names stand too. The lone words are then most of the different ones.
            has_names = 2 * len(recurring) < len(holders) and not free_layout
            closed[context] = {word for word in recurring if len(word) > _BY_CHANCE} if has_names else words
    return closed


def _demote_names(uses: Sequence[_Use], free_layout: bool, very_frequent: set[str]) -> bool:
    """Makes names of the keywords that have the neighbours of names. Says whether there were any."""
    of_names = {context for use in uses if use.item.symbol == WORD for context in use.contexts(free_layout)}
    by_word = defaultdict(list)
    for use in uses:
        if use.item.symbol != WORD:
            by_word[use.item.text].append(use)
    names = []
    for word, own in by_word.items():
        among_names = [use for use in own if of_names.issuperset(use.contexts(free_layout))]
        is_an_operand = sum(not use.after or is_mark(use.after.symbol) for use in among_names) > _OPERAND * len(own)
        is_stray = len(word) <= _BY_CHANCE and len(among_names) < _STRAY_USES * len(own)
        if word not in very_frequent or is_an_operand or is_stray:
            names += among_names
    for use in names:
        use.item.symbol = WORD
    return bool(names)


def join_literals(forest: Forest) -> None:
    """Makes one literal of marks such as `==`, and of a literal and the space that always adjoins it."""
    bodies = forest.bodies()
    _join_doubles(bodies)
    _join_bound_marks(bodies)
    for body in bodies:
        _join_between_spaces(body.items)
    # Marks choose first, and then keywords that stand between two things. An option may always be the last.
    before = _always_spaced(bodies, _BEFORE)
    between = before & _always_spaced(bodies, _AFTER)
    _join_spaces(bodies, {symbol for symbol in between if is_mark(symbol)}, (_BEFORE, _AFTER))
    _join_spaces(bodies, set(filter(_is_option, before)), (_BEFORE,))
    _join_spaces(bodies, _always_spaced(bodies, _BEFORE) & _always_spaced(bodies, _AFTER), (_BEFORE, _AFTER))
    _join_spaces(bodies, {own for own in _always_spaced(bodies, _AFTER) if not _is_option(own)}, (_AFTER,))
    _join_spaces(bodies, _always_spaced(bodies, _BEFORE), (_BEFORE,))


def _is_option(symbol: Symbol) -> bool:
    return isinstance(symbol, Text) and symbol.text.lstrip().startswith("-") and not is_mark(symbol)


def _join_bound_marks(bodies: Sequence[Body]) -> None:
    """A mark that only ever comes straight before one other, as `!` does before `=`, makes one token with it."""
    followers: dict[Symbol, Counter[Symbol | None]] = defaultdict(Counter)
    for body in bodies:
        for item, after in zip(body.items, [*body.items[1:], None], strict=False):
            if is_mark(item.symbol) and item.symbol != SPACE:
                followers[item.symbol][after.symbol if after and not after.spaced else None] += 1
    bound = {
        mark
        for mark, own in followers.items()
        if len(own) == 1 and own.total() >= _FEWEST_BOUND and next(iter(own)) in followers
    }
    for body in bodies:
        joined: list[Item] = []
        for before, item in zip([None, *(own.symbol for own in body.items)], body.items, strict=False):
            if before in bound:
                _respell(joined[-1], joined[-1].text + item.text)
            else:
                joined.append(item)
        body.items[:] = joined


def _join_between_spaces(items: list[Item]) -> None:
    joined = []
    runs = [list(run) for _, run in groupby(items, lambda item: item.symbol == SPACE)]
    for number, run in enumerate(runs):
        if 0 < number < len(runs) - 1 and run[0].symbol != SPACE and all(is_mark(item.symbol) for item in run):
            _respell(run[0], "".join(item.text for item in run))
            del run[1:]
        joined += run
    items[:] = joined


def _join_doubles(bodies: Sequence[Body]) -> None:
    """A mark that seldom comes twice in a row, or also three times, is an operator that can be repeated."""
    runs: dict[Symbol, Counter[int]] = defaultdict(Counter)
    for body in bodies:
        length = 0
        for before, item in zip([None, *body.items], body.items, strict=False):
            length = length + 1 if before and _is_repeat(before, item) else 1
            runs[item.symbol][length] += 1
    doubled = {symbol for symbol, times in runs.items() if max(times) == 2 and times[2] >= _DOUBLED * times[1]}
    for body in bodies:
        joined: list[Item] = []
        for item in body.items:
            if joined and _is_repeat(joined[-1], item) and item.symbol in doubled:
                _respell(joined[-1], item.text * 2)
            else:
                joined.append(item)
        body.items[:] = joined


def _is_repeat(before: Item, item: Item) -> bool:
    return is_mark(item.symbol) and item.symbol == before.symbol and not item.spaced


def _always_spaced(bodies: Sequence[Body], side: int) -> set[Symbol]:
    """The literals that always have a space on that side."""
    spaced = Counter[str]()
    unspaced = {SPACE.text}
    for body in bodies:
        for place, item in enumerate(body.items):
            if not isinstance(item.symbol, Text):
                continue
            if 0 <= place + side < len(body.items) and body.items[place + side].text == SPACE.text:
                spaced[item.text] += 1
            else:
                unspaced.add(item.text)
    return {Text(text) for text in spaced.keys() - unspaced if spaced[text] >= _FEWEST_EXAMPLES}


def _join_spaces(bodies: Sequence[Body], takers: set[Symbol], sides: Sequence[int]) -> None:
    """Two takers with one space between them cannot both have it, so the first takes none on that side."""
    for side in sides:
        if side == _AFTER:
            takers = takers | {Text(f" {own.text}") for own in takers if isinstance(own, Text)}
        always = takers & _always_spaced(bodies, side)
        for body in bodies:
            taken = set()
            for place, item in enumerate(body.items):
                if item.symbol in always:
                    taken.add(place + side)
                    _respell(item, f"{item.text} " if side == _AFTER else f" {item.text}")
            body.items[:] = [item for place, item in enumerate(body.items) if place not in taken]


def drop_spaces(forest: Forest) -> None:
    """From bodies, literals and the delimiters of brackets."""
    for body in forest.bodies():
        body.items[:] = [item for item in body.items if item.symbol != SPACE]
        for item in body.items:
            if isinstance(item.symbol, Text):
                _respell(item, item.text.strip(" "))
    for rule, shape in forest.shapes.items():
        forest.shapes[rule] = shape._replace(opener=shape.opener.strip(" "), closer=shape.closer.strip(" "))


def _respell(item: Item, text: str) -> None:
    item.text = text
    item.symbol = Text(text)
