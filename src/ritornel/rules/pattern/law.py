"""A pattern as a law over characters."""

import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.explanation import Clause, Explanation
from ritornel.core.law import Symbol, counted, either, quoted
from ritornel.core.predictor import Storable
from ritornel.core.remembered_steps import FiniteLaw
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.characters import ExpectedCharacters
from ritornel.rules.export.expressions import NOTHING, Characters, Choice, Expression, Repeat, Series, choice, series
from ritornel.rules.export.positions import START, PositionAutomaton, Positions
from ritornel.rules.export.regex import ANY, DIGIT, NOT_A_SPACE, readable
from ritornel.rules.export.regular import exported_expression
from ritornel.rules.export.storage import restored, stored
from ritornel.rules.grammar.learning import learned_habits
from ritornel.rules.pattern.counts import PatternCounts
from ritornel.rules.pattern.matcher import Matcher
from ritornel.rules.pattern.numbers import range_at

_CHARACTER_BITS = 4.0  # of a pattern as it is printed
_LONGEST_QUOTED = 100  # characters of a pattern that a reason repeats
_LONGEST_LITERAL = 24  # characters of one that it expects
_FEW_CHARACTERS = 6  # which a reason names one by one
_CLASS_NAMES = {ANY: "any character", NOT_A_SPACE: "any character but a space", DIGIT: "a digit"}


@dataclass(frozen=True, eq=False)
class PatternLaw(FiniteLaw):
    """A sequence matches the `header` and then, in a log, one of the `templates`."""

    kind = "pattern"
    reads_text = True

    vocabulary: Vocabulary
    header: Expression
    templates: Sequence[Expression] = ()
    is_complete: bool = False  # the values have no other structure to look for
    uses: Sequence[int] = ()  # of each template, in training

    @property
    def suffices(self) -> bool:
        return self.is_complete

    @cached_property
    def pattern(self) -> Expression:
        return series(self.header, choice(*self.templates))

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.pattern, self.vocabulary)

    def start(self) -> Positions:
        return START

    def step(self, place: Positions, symbol: Symbol) -> Positions | None:
        return self._matcher.step(place, symbol)

    def expected(self, place: Positions) -> ExpectedCharacters:
        return self._matcher.expected(place)

    def demand(self, place: Positions, symbol: Symbol) -> str:
        options = either(self._options(place))
        if self.templates:
            return f"The templates expect {options}"
        if isinstance(symbol, str) and symbol in string.digits and (ends := self._range_at(place)):
            options = f"a number from {ends[0]} to {ends[1]} here"
        if len(self._printed) > _LONGEST_QUOTED:
            return f"The pattern expects {options}"
        return f"The pattern {quoted(self._printed)} expects {options}"

    @cached_property
    def _ranges(self) -> dict[Positions, tuple[int, int] | None]:
        return {}

    def _range_at(self, place: Positions) -> tuple[int, int] | None:
        """Of the number that a digit would have gone on with, or else begun."""
        automaton = self._matcher.automaton
        if place not in self._ranges:
            self._ranges[place] = range_at(automaton, place) or range_at(automaton, automaton.following(place))
        return self._ranges[place]

    def _options(self, place: Positions) -> list[str]:
        """What may come next, in words. A literal is named whole."""
        automaton = self._matcher.automaton
        literals = {at: automaton.literal_at(at, _LONGEST_LITERAL) for at in sorted(automaton.following(place))}
        characters = automaton.class_of(at for at, literal in literals.items() if len(literal) <= 1)
        longer = dict.fromkeys(literal for literal in literals.values() if len(literal) > 1)
        return [*map(quoted, longer), *_named(characters), *map(quoted, self.expected(place).symbols)]

    @cached_property
    def _printed(self) -> str:
        return readable(self.pattern)

    @property
    def bits(self) -> float:
        return _CHARACTER_BITS * len(self._printed)

    def tallied(self, corpus: Corpus) -> Self:
        """A line counts for the first template that it matches."""
        if not self.templates:
            return self
        last_positions = np.cumsum([PositionAutomaton(part).size for part in (self.header, *self.templates)])
        uses = [0] * len(self.templates)
        for (place, _, following), times in self._matcher.steps_in(corpus).items():
            if following == END:
                template = np.searchsorted(last_positions, min(place & self._matcher.automaton.final)) - 1
                uses[template if template >= 0 else self.templates.index(NOTHING)] += times
        return replace(self, uses=uses)

    def counts(self, corpus: Corpus) -> Storable:
        """A pattern of lists is far wider than its values, and would give samples unlike them."""
        is_wide = not self.templates and _has_lists(self.pattern)
        return PatternCounts.of(self.pattern, corpus, learned_habits(corpus) if is_wide else None)

    def explain(self) -> Explanation:
        if not self.templates:
            return Explanation(self.kind, [f"Each value matches the pattern {quoted(self._printed)}."])
        templates = counted(len(self.templates), "template")
        summary = [f"Each line matches one of {templates}."]
        if self.header != NOTHING:
            summary = [
                f"Each line is a header and then one of {templates}.",
                f"The header is {quoted(readable(self.header))}.",
            ]
        uses = self.uses or [0] * len(self.templates)
        ranked = sorted(zip(self.templates, uses, strict=True), key=lambda pair: -pair[1])
        rules = [Clause(readable(template).strip() or "(nothing more)", times) for template, times in ranked]
        return Explanation(self.kind, summary, rules)

    def exported(self, suffix: str) -> str:
        return exported_expression(self.pattern, suffix)

    def config(self) -> dict[str, Any]:
        return {
            "header": stored(self.header),
            "templates": list(map(stored, self.templates)),
            "complete": self.is_complete,
            "uses": list(self.uses),
        }

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: dict[str, Any]) -> Self:
        templates = list(map(restored, config["templates"]))
        uses = list(map(int, config["uses"]))
        if len(uses) not in (0, len(templates)):
            raise ValueError("its counts do not fit its templates")
        law = cls(vocabulary, restored(config["header"]), templates, bool(config["complete"]), uses)
        if not law._matcher.automaton.size:
            raise ValueError("its pattern is empty")
        return law


def _has_lists(expression: Expression) -> bool:
    match expression:
        case Series(parts) | Choice(parts):
            return any(map(_has_lists, parts))
        case Repeat(part, _, most):
            return (most is None and not isinstance(part, Characters)) or _has_lists(part)
    return False


def _named(characters: Characters) -> Iterator[str]:
    """In words, as far as there are any."""
    for known, name in _CLASS_NAMES.items():
        if not known - characters:
            yield name
            characters -= known
    if len(characters) > _FEW_CHARACTERS:
        yield f"one of {readable(characters)}"
        return
    for first, last in characters.ranges:
        yield from (quoted(chr(code)) for code in range(first, last + 1))
