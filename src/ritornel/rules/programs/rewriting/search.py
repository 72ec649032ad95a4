"""The search for the shortest rules that fit some pairs.

A draft has rules for some of the words. It grows by one pair at a time: one that it gets wrong, or else the one with
the fewest unknown words. Each way of deriving that pair's meaning from its phrase gives a new draft. Drafts are taken
best first, as in weighted A*, and the dearer derivations of a pair are made only when the cheaper have led nowhere.
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count

from ritornel.rules.programs.effort import Meter, SpentError
from ritornel.rules.programs.rewriting.evidence import Evidence, Pair, evidence_of
from ritornel.rules.programs.rewriting.grammar import (
    SIDE_BY_SIDE,
    Grammar,
    Rule,
    Sides,
    Template,
    Words,
    cut_by,
    cuts_of,
)
from ritornel.rules.programs.rewriting.precedence import Choice, narrow_variables, ordered, pattern
from ritornel.rules.programs.rewriting.rivals import probes

# The length of a description. There are fewer variables to choose from than words, so a variable costs less.
RULE_COST, WORD_COST, VARIABLE_COST = 1, 2, 1
_NARROW_COST = 1  # for a variable that stands for one word only, so that an order of the rules is preferred
_EMPTY_COST = 3  # a word that means nothing is rare, and would otherwise be the cheapest excuse for any word

# What an unknown word is expected to cost beyond the least that it can. The more, the longer the search holds to its
# fullest draft: that is quick where many rules are long, and slow where an early rule is wrong.
CAREFUL, HASTY = 2, 8
_ALLOWANCE_STEP = 2  # by which the derivations of a pair may cost more, each time that it is taken up again
# Work, in the units of `Meter`.
_STEP_WORK = 8  # for a step of a derivation, or for checking a word of a phrase
_ORDER_WORK = 10  # for each rule and choice, in ordering the rules
_WORK_AFTER_A_FIT = 1e6  # spent on looking for shorter rules, and for others as short


def template_cost(template: Template) -> int:
    cost = sum(VARIABLE_COST if isinstance(item, int) else WORD_COST for item in template)
    return cost or _EMPTY_COST


def cost_of(rules: Sequence[Rule]) -> int:
    return sum(RULE_COST + template_cost(rule.template) for rule in rules) + _NARROW_COST * narrow_variables(rules)


@dataclass(frozen=True)
class _Draft:
    """`cost` counts the least that the unknown words can cost, so it is a lower bound for all that grows of it."""

    cost: int
    sides: dict[str, Sides] = field(default_factory=dict)
    templates: dict[str, Template] = field(default_factory=dict)
    choices: frozenset[Choice] = frozenset()
    order: tuple[Rule, ...] = ()  # of the words with variables

    def grammar(self) -> Grammar:
        plain = [pattern(word, sides) for word, sides in self.sides.items() if not any(sides)]
        return Grammar(rule._replace(template=self.templates[rule.word]) for rule in (*self.order, *plain))


def _least_cost(evidence: Evidence, word: str, variables: int) -> int:
    """Of a word's template."""
    return max(1, VARIABLE_COST * variables + WORD_COST * len(evidence.must_give[word]))


class _Derivation:
    """The drafts that grow of one by deriving a pair, and that cost no more than `limit`."""

    def __init__(self, pair: Pair, limit: float, evidence: Evidence, meter: Meter) -> None:
        self.phrase = pair.phrase
        self.limit = limit
        self.evidence = evidence
        self.meter = meter
        self.has_dearer = False  # whether the limit has turned anything away
        # A meaning is held as a text with a character for each word, so that it can be looked for in the target.
        self.characters = {word: chr(number) for number, word in enumerate(dict.fromkeys(pair.meaning))}
        self.target = "".join(self.characters[word] for word in pair.meaning)

    def drafts(self, draft: _Draft) -> Iterator[_Draft]:
        unknown = [word for word in dict.fromkeys(self.phrase) if word not in draft.sides]
        for with_sides in self._with_sides(draft, unknown):
            for _, derived in self._meanings(self.phrase, with_sides):
                yield derived

    def _affords(self, cost: int) -> bool:
        self.meter.spend(_STEP_WORK)
        if cost > self.limit:
            self.has_dearer = True
        return cost <= self.limit

    def _with_sides(self, draft: _Draft, unknown: list[str]) -> Iterator[_Draft]:
        """Decide, for each unknown word, on which sides it has variables."""
        if not unknown:
            yield draft
            return
        word = unknown[0]
        for sides in self.evidence.possible_sides(word, draft.sides):
            cost = draft.cost + _least_cost(self.evidence, word, sum(sides)) - _least_cost(self.evidence, word, 0)
            if self._affords(cost):
                yield from self._with_sides(replace(draft, cost=cost, sides=draft.sides | {word: sides}), unknown[1:])

    def _meanings(self, phrase: Words, draft: _Draft) -> Iterator[tuple[str, _Draft]]:
        """What a part of the phrase may mean, with the draft under which it does."""
        cuts = cuts_of(phrase, draft.sides)
        is_whole = len(phrase) == len(self.phrase)
        for cut in cuts:
            chosen = self._choosing(Choice(cut, cuts), draft) if len(phrase) > 1 else draft
            if chosen is None:
                continue
            for operands, with_parts in self._meanings_of_each(cut.parts(phrase), chosen):
                yield from self._applied(cut.word, operands, with_parts, is_whole)

    def _meanings_of_each(self, parts: list[Words], draft: _Draft) -> Iterator[tuple[list[str], _Draft]]:
        if not parts:
            yield [], draft
            return
        for first, with_first in self._meanings(parts[0], draft):
            for rest, with_rest in self._meanings_of_each(parts[1:], with_first):
                yield [first, *rest], with_rest

    def _choosing(self, choice: Choice, draft: _Draft) -> _Draft | None:
        """The draft with its rules in an order that makes this choice too, if there is one."""
        cost = draft.cost
        sides = draft.sides
        if choice.wanted.word == SIDE_BY_SIDE and SIDE_BY_SIDE not in sides:
            cost += RULE_COST + _least_cost(self.evidence, SIDE_BY_SIDE, 2)
            sides = sides | {SIDE_BY_SIDE: (True, True)}
        if not self._affords(cost):
            return None
        operators = frozenset((word, own) for word, own in sides.items() if any(own))
        choices = draft.choices | {choice}
        self.meter.spend(_ORDER_WORK * (len(operators) + len(choices)))
        order = ordered(operators, choices)
        if order is None:
            return None
        cost += _NARROW_COST * (narrow_variables(order) - narrow_variables(draft.order))
        return _Draft(cost, sides, draft.templates, choices, order) if self._affords(cost) else None

    def _applied(self, word: str, operands: list[str], draft: _Draft, is_whole: bool) -> Iterator[tuple[str, _Draft]]:
        """What the word's rule may make of the meanings of its variables."""
        pieces: dict[str | int, str] = dict(enumerate(operands))
        pieces.update((given, self.characters[given]) for given in sorted(self.evidence.may_give[word]))
        if word in draft.templates:
            self.meter.spend(_STEP_WORK)
            template = draft.templates[word]
            if not all(item in pieces for item in template):  # a known rule gives a word that the target lacks
                return
            meaning = "".join(pieces[item] for item in template)
            if meaning == self.target or (not is_whole and meaning in self.target):
                yield meaning, draft
            return
        needed = frozenset([*range(len(operands)), *self.evidence.must_give[word]])
        other_costs = draft.cost - _least_cost(self.evidence, word, len(operands))
        for template, meaning in self._templates(pieces, needed, other_costs, is_whole):
            cost = other_costs + template_cost(template)
            if self._affords(cost):
                yield meaning, replace(draft, cost=cost, templates=draft.templates | {word: template})

    def _templates(
        self, pieces: dict[str | int, str], needed: frozenset[str | int], other_costs: int, is_whole: bool
    ) -> Iterator[tuple[Template, str]]:
        """Those that use all that is `needed`, and give the target or, for a part of the phrase, a stretch of it."""
        fits = self.target.startswith if is_whole else self.target.__contains__
        unfinished: list[tuple[Template, str]] = [((), "")]
        while unfinished:
            template, meaning = unfinished.pop()
            if needed.issubset(template) and (meaning == self.target or not is_whole):
                yield template, meaning
            for item, piece in pieces.items():
                if not fits(meaning + piece):
                    continue
                longer = (*template, item)
                if self._affords(other_costs + template_cost((*longer, *needed.difference(longer)))):
                    unfinished.append((longer, meaning + piece))


def _next_pair(draft: _Draft, pairs: Sequence[Pair], meter: Meter) -> Pair | None:
    """The pair that leaves the draft the fewest ways to grow; None if it gets them all right."""
    grammar = draft.grammar()
    # A variable that stands for nothing could be anywhere in a template, so such phrases come late.
    empty = {word for word, template in draft.templates.items() if not template}
    easiest = None
    least_doubt = (math.inf, True)
    meter.spend(_STEP_WORK * len(draft.sides) + 2 * len(pairs))
    for pair in pairs:
        unknown = len({word for word in pair.phrase if word not in draft.sides})
        if unknown == 0:
            meter.spend(_STEP_WORK * len(pair.phrase))
            if grammar.meaning(pair.phrase) != pair.meaning:
                return pair
            continue
        doubt = (unknown, not empty.isdisjoint(pair.phrase))
        if doubt < least_doubt:
            easiest = pair
            least_doubt = doubt
    return easiest


def _draft_of(known: Grammar) -> _Draft:
    """Known rules cost nothing. Their order is kept by the choices that they make wherever two of them meet."""
    sides = {rule.word: rule.sides for rule in known.rules}
    templates = {rule.word: rule.template for rule in known.rules}
    order = tuple(rule for rule in known.rules if any(rule.sides))
    choices = set()
    for phrase in probes(known):
        cuts = cuts_of(phrase, sides)
        wanted = next(filter(None, (cut_by(rule, cuts) for rule in order)), None)
        if wanted is not None:
            choices.add(Choice(wanted, cuts))
    return _Draft(0, sides, templates, frozenset(choices), order)


def shortest_grammars(
    pairs: Sequence[Pair], known: Grammar | None, most_cost: float, meter: Meter, expected_cost: int = CAREFUL
) -> list[Grammar]:
    """The cheapest rules found that fit all the pairs and keep the `known` rules, and others as cheap.

    The search ends when nothing cheaper is left to try, or when `meter` is spent.
    """
    pairs = sorted(pairs, key=lambda pair: (len(pair.phrase), len(pair.meaning)))
    evidence = evidence_of(pairs)
    if evidence is None:
        return []
    start = _draft_of(known) if known else _Draft(0)
    words = [word for word in evidence.may_give if word != SIDE_BY_SIDE and word not in start.sides]
    start = replace(start, cost=sum(RULE_COST + _least_cost(evidence, word, 0) for word in words))
    # Each entry is a draft, the pair that it is to derive if that is settled, and the most that its growths may cost.
    queue: list[tuple[int, int, _Draft, Pair | None, int]] = []
    newest_first = count(0, -1)

    def enqueue(draft: _Draft, pair: Pair | None, limit: int) -> None:
        unknown = {word for word in words if word not in draft.sides}.difference(pair.phrase if pair else ())
        heapq.heappush(queue, (limit + expected_cost * len(unknown), next(newest_first), draft, pair, limit))

    enqueue(start, None, start.cost)
    found: dict[tuple[Rule, ...], Grammar] = {}
    with suppress(SpentError):
        while queue:
            _, _, draft, pair, limit = heapq.heappop(queue)
            made_before = limit - _ALLOWANCE_STEP if pair else -math.inf
            if draft.cost > most_cost or made_before >= most_cost:
                continue
            pair = pair or _next_pair(draft, pairs, meter)
            if pair is None:
                if draft.cost < most_cost:
                    found.clear()
                grammar = draft.grammar()
                found[grammar.rules] = grammar
                most_cost = draft.cost
                meter.most = min(meter.most, meter.spent + _WORK_AFTER_A_FIT)
                continue
            derivation = _Derivation(pair, min(limit, most_cost), evidence, meter)
            for grown in derivation.drafts(draft):
                if grown.cost > made_before:
                    enqueue(grown, None, grown.cost)
            if derivation.has_dearer:
                enqueue(draft, pair, limit + _ALLOWANCE_STEP)
    return list(found.values())
