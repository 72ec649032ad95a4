"""Writing the brackets, their automata and the tokens as the rules of one grammar."""

from collections import defaultdict
from collections.abc import Sequence

from ritornel.rules.export.expressions import (
    NOTHING,
    START,
    Characters,
    Expression,
    Name,
    Text,
    choice,
    leaves,
    repeat,
    replaced,
    series,
)
from ritornel.rules.grammar.classes import is_mark, is_operand
from ritornel.rules.grammar.edges import Automata, Automaton, Edge
from ritornel.rules.grammar.elimination import ENTRY, EXIT, eliminated
from ritornel.rules.grammar.enclosures import COMMENT, TEXT
from ritornel.rules.grammar.keywords import FEW_WORDS
from ritornel.rules.grammar.markup import ASIDE, OTHER_WORD, Markup, elements_of, other_words
from ritornel.rules.grammar.nesting import Bracket, Element, Forest
from ritornel.rules.grammar.phrases import with_phrases
from ritornel.rules.grammar.spelling import enclosure_spellings, free_word, number_spelling, word_spelling
from ritornel.rules.grammar.syntax import BLANK, CLOSING, GAP, LAST_COMMENT, OPENING, Syntax
from ritornel.rules.grammar.tokens import BLANKS, NUMBER, WORD, Symbol, Tokens

_SMALLEST_NAMED = 3  # symbols in a choice that gets a rule of its own
_ATTRIBUTES, _CONTENT = "attributes", "content"


class Writer:
    """Where layout is free, a gap follows each token. That after a bracket belongs to the rule around it."""

    def __init__(self, forest: Forest, tokens: Tokens, markup: Markup, has_gaps: bool) -> None:
        self._forest = forest
        self._tokens = tokens
        self._markup = markup
        self._elements = elements_of(forest)
        self._gap = GAP if has_gaps else NOTHING
        self._choices: dict[tuple[Symbol, ...], Name] = {}

    def syntax(self, automata: Automata) -> Syntax:
        bodies: dict[str, Expression] = {}
        for (rule, part), automaton in automata.items():
            title = (_ATTRIBUTES, _CONTENT)[part] if rule in self._elements else rule.name
            bodies |= self._body(automaton, title)
        bodies = with_phrases(bodies)

        rules = {START: series(self._gap, bodies.pop(START))}
        brackets = {rule.name: shape for rule, shape in self._forest.shapes.items() if (rule, 0) in automata}
        for name, shape in brackets.items():
            rules[name] = self._element(shape) if isinstance(shape, Element) else self._bracket(shape, bodies.pop(name))
        rules |= bodies
        rules |= {name.name: choice(*symbols) for symbols, name in self._choices.items()}
        spellings = self._spellings({leaf for body in rules.values() for leaf in leaves(body)})
        if LAST_COMMENT.name in spellings:
            rules[START] = series(rules[START], repeat(LAST_COMMENT, 0, 1))
        return Syntax(rules | spellings, list(spellings), list(brackets))

    def _bracket(self, shape: Bracket, body: Expression) -> Expression:
        return series(Text(shape.opener), self._gap, body, Text(shape.closer))

    def _element(self, shape: Element) -> Expression:
        end_tag = series(Text(shape.end_opener), CLOSING, self._gap, Text(shape.closer))
        rest = series(Text(shape.closer), self._gap, Name(_CONTENT), end_tag)
        if shape.empty_closer:
            rest = choice(Text(shape.empty_closer), rest)
        return series(Text(shape.opener), OPENING, self._gap, Name(_ATTRIBUTES), rest)

    def _body(self, automaton: Automaton, title: str) -> dict[str, Expression]:
        """The rule called `title`, and any for the states that remain."""
        labels: dict[Expression, Expression] = {}  # by stand-ins, so that elimination sees each as one symbol
        arcs: dict[tuple[int, int], Expression] = {(ENTRY, 0): NOTHING}
        for pair, edge in automaton.edges.items():
            label = self._label(edge)
            arcs[pair] = Name(repr(label))
            labels[arcs[pair]] = label
        arcs |= {(state, EXIT): NOTHING for state in automaton.final}
        return {name: replaced(body, labels) for name, body in eliminated(arcs, title).items()}

    def _label(self, edge: Edge) -> Expression:
        symbols = sorted(set(edge.symbols), key=_order)
        if self._tokens.free_layout and WORD in symbols:
            symbols = [symbol for symbol in symbols if isinstance(symbol, Name) or is_mark(symbol)]
        label = choice(*symbols) if len(symbols) < _SMALLEST_NAMED else self._named(symbols)
        needs_blank = self._gap == GAP and edge.parts_words and not edge.touches
        return series(series(BLANK, GAP) if needs_blank else NOTHING, label, self._gap)

    def _named(self, symbols: Sequence[Symbol]) -> Name:
        if tuple(symbols) not in self._choices:
            if any(map(is_mark, symbols)):
                title = "token" if is_operand(symbols) else "operator"
            else:
                title = "value" if is_operand([symbol for symbol in symbols if symbol != WORD]) else "word"
            earlier = sum(name.name.startswith(title) for name in self._choices.values())
            self._choices[tuple(symbols)] = Name(f"{title}_{earlier + 1}" if earlier else title)
        return self._choices[tuple(symbols)]

    def _spellings(self, used: set[Text | Characters | Name]) -> dict[str, Expression]:
        free_layout = self._tokens.free_layout
        texts = defaultdict(list)
        for body in self._forest.bodies():
            for item in body.items:
                texts[item.symbol].append(item.text)
        keywords = [own.text.strip() for own in texts if isinstance(own, Text) and not is_mark(own)]
        tags = [text for rule in self._elements for text in texts[rule]]

        spellings = {}
        if WORD in used:
            spellings[WORD.name] = word_spelling(texts[WORD] or keywords, free_layout, self._tokens.joiners)
            if free_layout and len(words := set(texts[WORD])) <= FEW_WORDS and OPENING not in used:
                # They may be keywords of which too little was seen. Once they are listed, samples keep to them.
                spellings[WORD.name] = choice(*map(Text, sorted(words)), spellings[WORD.name])
        if OPENING in used:
            spellings[OPENING.name] = word_spelling(tags, free_layout, self._tokens.joiners)
            spellings[CLOSING.name] = spellings[OPENING.name]
        if NUMBER in used:
            spellings[NUMBER.name] = number_spelling(texts[NUMBER], free_layout)
        if OTHER_WORD in used:
            first, later = free_word(texts[WORD], self._tokens.joiners)
            spellings[OTHER_WORD.name] = other_words(first, later, self._markup.keywords)
        spellings |= enclosure_spellings(self._tokens.enclosed, free_layout) | self._markup.spellings
        if ASIDE in used:
            delimiters = "".join(own.opener + own.closer for own in self._tokens.enclosed if own.kind == TEXT)
            spellings[ASIDE.name] = series(~Characters.of(delimiters + BLANKS), repeat(~Characters.of(delimiters)))
        if self._gap == GAP:
            spellings[BLANK.name] = Characters.of(BLANKS)
            spellings[GAP.name] = repeat(choice(BLANK, Name(COMMENT)) if COMMENT in spellings else BLANK)
        return spellings


def _order(symbol: Symbol) -> tuple[bool, str]:
    return isinstance(symbol, Text), symbol.text if isinstance(symbol, Text) else symbol.name
