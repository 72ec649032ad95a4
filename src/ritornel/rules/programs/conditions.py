"""Different programs for different rows: a decision list, or a case for each value of a category."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress, islice

from ritornel.rules.programs import alignment, costs
from ritornel.rules.programs.language import Found, Program, call, constant
from ritornel.rules.programs.loops import sources
from ritornel.rules.programs.rows import Rows, rows_where
from ritornel.rules.programs.settings import SETTINGS
from ritornel.rules.programs.specification import Specification

_Test = tuple[Rows, Program]  # after the rows on which it holds

_CHEAPEST_CONDITION = 6  # a branch, with its test and both sides
_MOST_CATEGORIES = 2
_ANY_ITEM_SHARE = 1 / 3  # of the effort, for tests that some item of a sequence passes
_STEPS_PER_TEST = 6
# Terms and tests rank by the rows that they take for their cost. These are added to it, so that rows count for more.
_TERM_OVERHEAD = 4
_TEST_OVERHEAD = 6


def conditions(goal: Specification) -> Iterator[Program]:
    if len(goal.given) < 3 or goal.bound <= _CHEAPEST_CONDITION:
        return
    tests = _distinct(_tests(goal), goal.rows)
    if goal.is_sequence:
        positive = tests[::2]
        yield from _splits(goal, positive[: int(goal.effort**0.25)])  # each needs two searches, so few are tried
    found = _DecisionLists(goal, tests).cheapest(goal.rows, goal.bound, SETTINGS.most_branches)
    if found:
        yield found


def _tests(goal: Specification) -> Iterator[_Test]:
    """Those of the bank and, to tell two answers apart, two dearer kinds."""
    for column, test in goal.bank.cheapest("b", goal.effort):
        yield rows_where(column), test
    if len(set(goal.given)) == 2:
        yield from _memberships(goal)
        if not goal.bank.depth:
            yield from _any_item(goal)


def _memberships(goal: Specification) -> Iterator[_Test]:
    """Whether a key is one of those that the rows with the rarer answer have."""
    rarer_answer, _ = Counter(goal.given).most_common()[1]
    rarer = [target == rarer_answer for target in goal.targets]
    for kind in "n", "t":
        for column, key in islice(goal.bank.programs[kind].items(), SETTINGS.membership_keys):
            listed = tuple(dict.fromkeys(compress(column, rarer)))
            if None not in listed and len(listed) < sum(rarer):
                yield rows_where(map(listed.__contains__, column)), call("contains", costs.TEST, constant(listed), key)


def _any_item(goal: Specification) -> Iterator[_Test]:
    """Whether any item of a sequence passes a test."""
    for source in sources(goal, ("t", "[t", "[n"), alignment.unconstrained):
        spans = alignment.spans(source.column)
        for passed, test in source.bank.cheapest("b", goal.effort * _ANY_ITEM_SHARE):
            some = call("contains", 0, source.loop("each", test), constant(True, cost=0))
            yield rows_where(True in passed[span] for span in spans), some


def _distinct(tests: Iterable[_Test], among: Rows) -> list[_Test]:
    """The cheapest test that holds on each part of the rows, each followed by its opposite."""
    found: dict[Rows, Program] = {}
    for rows, test in sorted(tests, key=lambda pair: pair[1].cost):
        holds = rows & among
        if holds not in (0, among) and holds not in found:
            found[holds] = test
            found[among & ~holds] = call("not", costs.NEGATION, test)
    return list(found.items())


def _splits(goal: Specification, tests: list[_Test]) -> Iterator[Program]:
    """One test, with a search for a concatenation on either side."""
    bound = goal.bound
    for rows, test in tests:
        if test.cost + costs.BRANCH + 2 * costs.INPUT >= bound:
            continue
        yes = goal.straight(rows)
        no = goal.straight(goal.rows & ~rows) if yes else None
        if yes and no:
            yield _branch(test, yes, no, rows, goal.rows)


class _DecisionLists:
    """Sequential covering: each test takes off rows that one term gets right."""

    def __init__(self, goal: Specification, tests: list[_Test]) -> None:
        self._goal = goal
        self._tests = tests
        self._terms = goal.terms

    def cheapest(self, rows: Rows, bound: float, branches: int) -> Program | None:
        best = self._goal.straight(rows)
        if best:
            bound = min(bound, best.cost)
        if not branches or bound < _CHEAPEST_CONDITION:
            return best
        terms = self._partly_right(rows, bound)
        for right, needed in _first_branches(terms, rows, branches):
            taken, test = self._guard(needed, rows & ~right)
            if not test:
                continue
            rest = self.cheapest(rows & ~taken, bound - test.cost - terms[right].cost, branches - 1)
            found = _branch(test, terms[right], rest, taken & rows, rows) if rest else None
            if found and found.cost < bound:
                best = found
                bound = found.cost
        return best

    def _partly_right(self, rows: Rows, bound: float) -> dict[Rows, Program]:
        dearest = bound - (_CHEAPEST_CONDITION - costs.INPUT)
        terms: dict[Rows, Program] = {}
        for right, term in self._terms.items():
            if term.cost < dearest and right & rows not in (0, rows):
                terms.setdefault(right & rows, term)
        self._goal.bank.meter.spend(len(self._terms))
        return terms

    def _guard(self, right: Rows, wrong: Rows) -> tuple[Rows, Program | None]:
        """The test, or pair of tests, that takes in most of the `right` rows for its cost, and no `wrong` one."""

        def worth(rows: Rows, cost: float) -> float:
            return (rows & right).bit_count() ** 2 / (rows & (right | wrong)).bit_count() / (cost + _TEST_OVERHEAD)

        self._goal.bank.meter.spend(_STEPS_PER_TEST * len(self._tests))
        tests = [(rows, test) for rows, test in self._tests if rows & right]
        options = [(worth(rows, test.cost), rows, [test]) for rows, test in tests if not rows & wrong]
        loose = [(rows, test) for rows, test in tests if rows & wrong]
        for wide, first in heapq.nlargest(SETTINGS.loose_tests, loose, key=lambda pair: worth(pair[0], pair[1].cost)):
            for rows, second in tests:
                both = rows & wide
                if both & right and not both & wrong:
                    options.append((worth(both, first.cost + second.cost + costs.TEST), both, [first, second]))
        if not options:
            return 0, None
        _, taken, parts = max(options, key=lambda option: option[0])
        return taken, parts[0] if len(parts) == 1 else call("and", costs.TEST, *parts)


def _first_branches(terms: dict[Rows, Program], rows: Rows, branches: int) -> list[tuple[Rows, Rows]]:
    """Either a term that is right most often goes first, or one that mends the best term's mistakes does.

    Each is given as the rows that it gets right, and those of them that its test should take in.
    """

    def most_useful(count: int, needed: Rows) -> list[Rows]:
        def worth(right: Rows) -> float:
            return (right & needed).bit_count() / (terms[right].cost + _TERM_OVERHEAD)

        return heapq.nlargest(count, terms, key=worth)

    if not terms:
        return []
    leading = most_useful(1 + branches // 3, rows)
    mistakes = rows & ~leading[0]
    mending = most_useful(1 + branches // 2, mistakes)
    return [(right, right) for right in leading] + [(right, right & mistakes) for right in mending]


def _branch(test: Program, yes: Program, no: Program, taken: Rows, among: Rows) -> Program:
    if yes.parameter is True and no.parameter is False:
        return test
    cost = costs.BRANCH
    if taken.bit_count() == 1 or (among & ~taken).bit_count() == 1:
        cost += costs.LONE_BRANCH
    if test.operation == "not":
        return call("if", cost, test.arguments[0], no, yes)
    return call("if", cost, test, yes, no)


def cases(goal: Specification) -> Iterator[Program]:
    """A search of its own for each value of a text that has few, such as a column that names a category."""
    for column, key in _categories(goal):
        programs: dict[str, Program] = {}
        rarest_first = Counter(compress(column, goal.wanted)).most_common()[::-1]
        for value, _ in rarest_first:
            targets = tuple(target if own == value else None for own, target in zip(column, goal.targets, strict=True))
            spent = sum(costs.BRANCH + costs.TEST + program.cost for program in programs.values())
            found = goal.part(goal.kind, targets, spent, SETTINGS.case_share)
            if not found:
                break
            programs[value] = found
        else:
            # The last case also takes any new value. In the twin the first does, so a new value is unsure.
            in_order = list(programs.items())
            yield replace(_by_cases(key, in_order), twins=(_by_cases(key, in_order[::-1]),))


def _categories(goal: Specification) -> list[Found]:
    """The simple texts with the fewest values, each of which has enough rows to learn from."""
    ranked = []
    for column, key in islice(goal.bank.programs["t"].items(), SETTINGS.category_keys):
        if key.cost <= SETTINGS.dearest_category:
            counts = Counter(compress(column, goal.wanted))
            if 1 < len(counts) <= SETTINGS.most_cases and min(counts.values()) > 1 and None not in counts:
                ranked.append((key.cost + len(counts) / 2, column, key))
    ranked.sort(key=lambda option: option[0])
    return [(column, key) for _, column, key in ranked[:_MOST_CATEGORIES]]


def _by_cases(key: Program, programs: list[tuple[str, Program]]) -> Program:
    *others, (_, chain) = programs
    for value, program in reversed(others):
        test = call("equal", costs.TEST, key, constant(value, cost=0))
        chain = call("if", costs.BRANCH, test, program, chain)
    return chain
