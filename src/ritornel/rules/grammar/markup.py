"""What files of tags leave free, whatever a few of them happen to show, and what their declarations do not."""

import string
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ritornel.rules.export.expressions import NOTHING, START, Characters, Expression, Name, Text, choice, repeat, series
from ritornel.rules.grammar.classes import is_keyword, is_mark
from ritornel.rules.grammar.edges import Automata, Automaton, Edge
from ritornel.rules.grammar.enclosures import QUOTES, STRING, TEXT
from ritornel.rules.grammar.nesting import CONTENT, Body, Element, Forest
from ritornel.rules.grammar.tokens import NUMBER, WORD, Symbol

ASIDE = Name("aside")  # free text outside any element, which may not hold a tag's delimiters
OTHER_WORD = Name("other_name")  # any name but the keywords of declarations

_USUAL = 0.25  # the share of the files that must have a setting in a declaration
_PLAIN_MARKS = 2  # different ones in the strings after a keyword, for those strings to be a token of their own
_LISTED = 2  # files that must have such a string, for it to be listed
_LONGEST_LISTED = 16  # characters


class Markup(NamedTuple):
    """Of declarations that have settings, as `<?xml version="1.0"?>` has."""

    first_words: dict[Name, list[str]]  # by rule
    settings: dict[str, tuple[str, Name]]  # by keyword, the mark and the token of the string that follow it
    spellings: dict[str, Expression]  # of those tokens

    @property
    def keywords(self) -> list[str]:
        return sorted({*self.settings, *(word for words in self.first_words.values() for word in words)})


NO_MARKUP = Markup({}, {}, {})


def elements_of(forest: Forest) -> list[Name]:
    return [rule for rule, shape in forest.shapes.items() if isinstance(shape, Element)]


def settle_tokens(forest: Forest) -> Markup:
    """All words become names. The usual settings of declarations are noted, with the marks that their strings have."""
    elements = elements_of(forest)
    bodies = forest.bodies()
    for body in bodies:
        for item in body.items:
            if is_keyword(item.symbol):
                item.symbol = WORD
            elif item.symbol == Name(TEXT) and body.rule not in [*elements, Name(START)]:
                item.symbol = ASIDE

    markup = Markup(defaultdict(list), {}, {})
    for (rule, first_word, keyword, mark), strings in _settings(bodies, forest.declarations).items():
        spelling = _plain_strings(strings)
        if spelling is not None and len(strings) >= _USUAL * len(forest.examples) and keyword.isascii():
            token = Name(f"{keyword.lower()}_{STRING}")
            markup.first_words[rule].append(first_word)
            markup.settings[keyword] = mark, token
            markup.spellings[token.name] = spelling
    return markup


def _settings(bodies: Sequence[Body], declarations: Sequence[Name]) -> dict[tuple[Name, str, str, str], list[str]]:
    """The strings, by the declaration's rule and first word, and by the word and the mark before them."""
    strings = defaultdict(list)
    for body in bodies:
        if body.rule in declarations and body.items and body.items[0].symbol == WORD:
            for word, mark, item in zip(body.items[1:], body.items[2:], body.items[3:], strict=False):
                if word.text.isalpha() and is_mark(mark.symbol) and item.symbol == Name(STRING):
                    strings[body.rule, body.items[0].text, word.text, mark.text].append(item.text)
    return strings


def _plain_strings(texts: Sequence[str]) -> Expression | None:
    """Those that recur are listed too, so that samples can keep to them."""
    contents = Counter(text[1:-1] for text in texts)
    marks = {character for text in contents for character in text if not character.isalnum()}
    if len(marks) > _PLAIN_MARKS or marks & set(QUOTES):
        return None
    listed = [Text(text) for text, times in contents.items() if times >= _LISTED and len(text) <= _LONGEST_LISTED]
    inside = choice(*listed, repeat(Characters.of([*marks, *string.ascii_letters, *string.digits]), 1))
    return choice(*(series(Text(quote), inside, Text(quote)) for quote in "\"'"))


def other_words(first: Characters, later: Characters, keywords: Sequence[str]) -> Expression:
    """The words of these characters, but for the keywords."""

    def after(start: str) -> Iterator[Expression]:
        sequels = sorted({word[len(start)] for word in keywords if word.startswith(start) and word != start})
        yield series((later if start else first) - Characters.of(sequels), repeat(later))
        for sequel in sequels:
            yield series(Text(sequel), choice(*after(start + sequel)))
        if start and start not in keywords:
            yield NOTHING

    return choice(*after(""))


def open_markup(
    automata: Automata, forest: Forest, markup: Markup, anything: Sequence[Symbol], text: Sequence[Symbol]
) -> None:
    """An element needs no attribute, and may hold text and elements in any order. Declarations are nearly free.

    `text` has the symbol of free text, if that was found.
    """
    elements = elements_of(forest)
    not_inside = [Name(TEXT), ASIDE, *elements, *forest.declarations]
    inside = [WORD, NUMBER, *(symbol for symbol in anything if symbol not in not_inside)]
    for (rule, part), automaton in automata.items():
        symbols = [symbol for edge in automaton.edges.values() for symbol, _ in edge.uses]
        if part == CONTENT:
            automata[rule, part] = _any_number_of([*symbols, rule, *text, *forest.declarations])
        elif rule in elements:
            automaton.final.append(0)
        elif rule in markup.first_words:
            automata[rule, part] = _with_settings(markup.first_words[rule], markup, inside, _closing_mark(automaton))
        elif rule in forest.declarations:
            edges = {(0, 1): Edge([WORD]), (1, 1): Edge([*inside, rule])}
            automata[rule, part] = _closed(edges, [1], _closing_mark(automaton))
        elif rule == Name(START):
            automata[rule, part] = _among_declarations(automaton, forest)
        else:
            has_declarations = any(symbol in forest.declarations for symbol in symbols)
            automata[rule, part] = _any_number_of([*symbols, *forest.declarations] if has_declarations else inside)


def _among_declarations(outermost: Automaton, forest: Forest) -> Automaton:
    """If each file is one element and some declarations, those may stand anywhere."""
    declarations: list[Symbol] = [*forest.declarations]
    roots = [[item.symbol for item in items if item.symbol not in declarations] for items in forest.examples]
    if any(len(own) != 1 for own in roots) or not declarations:
        return outermost
    root = Edge([symbol for (symbol,) in roots])
    return Automaton({(0, 0): Edge(declarations), (0, 1): root, (1, 1): Edge(declarations)}, final=[1])


def _any_number_of(symbols: list[Symbol]) -> Automaton:
    return Automaton({(0, 0): Edge(symbols)}, final=[0])


def _closing_mark(automaton: Automaton) -> Symbol | None:
    """With which every one ends, as `?`."""
    last = {own for (_, target), edge in automaton.edges.items() if target in automaton.final for own, _ in edge.uses}
    return last.pop() if len(last) == 1 and all(map(is_mark, last)) else None


def _closed(edges: dict[tuple[int, int], Edge], final: list[int], mark: Symbol | None) -> Automaton:
    if mark is None:
        return Automaton(edges, final)
    end = 1 + max(target for _, target in edges)
    return Automaton(edges | {(state, end): Edge([mark]) for state in final}, [end])


def _with_settings(first_words: list[str], markup: Markup, inside: list[Symbol], closing: Symbol | None) -> Automaton:
    """After one of the first words come only settings. After any other name and a blank, anything may."""
    known, unknown, run = 1, 2, 3
    edges = {(0, known): Edge([*map(Text, first_words)]), (0, unknown): Edge([OTHER_WORD])}
    edges[unknown, run] = Edge(inside, parts_words=True)
    edges[run, run] = Edge(inside)
    settings: list[tuple[Symbol, str, Name]] = [(Text(word), *rest) for word, rest in markup.settings.items()]
    settings.append((OTHER_WORD, settings[0][1], Name(STRING)))
    for number, (word, mark, token) in enumerate(settings):
        named = run + 1 + 2 * number
        edges[known, named] = Edge([word], parts_words=True)
        edges[named, named + 1] = Edge([Text(mark)])
        edges[named + 1, known] = Edge([token])
    return _closed(edges, [known, unknown, run], closing)
