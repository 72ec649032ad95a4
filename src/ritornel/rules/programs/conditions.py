"""Different programs for different rows: a list of tests, each of which takes off rows that one program gets right."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import compress, islice

from ritornel.rules.programs.enumeration import Found, Meter, Rows
from ritornel.rules.programs.language import Program, call

_BRANCH, _LONE = 3, 3  # the cost of a condition beside its test, and the extra for a branch that rests on one row
_MOST_BRANCHES, _MOST_CASES = 4, 6


def distinct_tests(truths: Iterable[tuple[Rows, Program]], among: Rows) -> list[tuple[Rows, Program]]:
    """The cheapest test that holds on each part of the rows, each followed by its opposite."""
    tests: dict[Rows, Program] = {}
    for rows, program in sorted(truths, key=lambda truth: truth[1].cost):
        if rows & among not in (0, among) and rows & among not in tests:
            tests[rows & among], tests[~rows & among] = program, call("not", 0.5, program)
    return list(tests.items())


def categories(texts: Iterable[Found], wanted: list[bool]) -> list[Found]:
    """The two simple texts with the fewest values, each of which has enough rows to learn from."""
    counted = [(Counter(compress(found[0], wanted)), found) for found in islice(texts, 40) if found[1].cost <= 4]
    usable = [(n, found) for n, found in counted if 1 < len(n) <= _MOST_CASES and min(n.values()) > 1 and None not in n]
    return [found for _, found in sorted(usable, key=lambda pair: pair[1][1].cost + len(pair[0]) / 2)[:2]]


def by_cases(key: Program, programs: dict[str, Program]) -> Program:
    """The last program also takes any other value. In its twin the first does, so a new value leaves it unsure."""
    chains = []
    for *others, (_, chain) in list(programs.items()), list(programs.items())[::-1]:
        for value, program in others[::-1]:
            chain = call("if", _BRANCH, call("equal", 1, key, Program("constant", (), value)), program, chain)
        chains.append(chain)
    return replace(chains[0], twins=(chains[1],))


@dataclass
class Conditions:
    """`terms` has the cheapest program that is right on each set of rows, and `straight` looks further for one."""

    tests: list[tuple[Rows, Program]]
    terms: dict[Rows, Program]
    straight: Callable[[Rows], Program | None]
    meter: Meter

    def splits(self, among: Rows, bound: float, tries: int) -> Iterator[Program]:
        """One of the cheapest tests, with a program for either side."""
        for rows, test in self.tests[: 2 * tries : 2]:
            if (
                test.cost + _BRANCH + 2 < bound
                and (yes := self.straight(rows))
                and (no := self.straight(among & ~rows))
            ):
                yield _branch(test, yes, no, rows, among)

    def decisions(self, rows: Rows, bound: float, branches: int = _MOST_BRANCHES) -> Program | None:
        best = self.straight(rows)
        bound = min(bound, best.cost if best else bound)
        if not branches or bound < 6:
            return best
        terms: dict[Rows, Program] = {}
        for right, term in self.terms.items():
            if term.cost < bound - 5 and right & rows not in (0, rows):
                terms.setdefault(right & rows, term)
        self.meter.spend(len(self.terms))
        # Either the program that is right most often goes first, or one that mends its mistakes does.
        options, needed = [], rows
        for many in 1 + branches // 3, 1 + branches // 2:
            useful = heapq.nlargest(
                many, terms, key=lambda right: (right & needed).bit_count() / (terms[right].cost + 4)
            )
            options += [(right, right & needed) for right in useful]
            needed = rows & ~next(iter(useful), 0)
        for right, needed in options:
            taken, test = self._guard(needed, rows & ~right)
            if test and (rest := self.decisions(rows & ~taken, bound - test.cost - terms[right].cost, branches - 1)):
                found = _branch(test, terms[right], rest, taken & rows, rows)
                best, bound = (found, found.cost) if found.cost < bound else (best, bound)
        return best

    def _guard(self, right: Rows, wrong: Rows) -> tuple[Rows, Program | None]:
        """The test, or pair of tests, that takes in most of the `right` rows for its cost, and no `wrong` one."""

        def worth(rows: Rows, cost: float) -> float:
            return (rows & right).bit_count() ** 2 / (rows & (right | wrong)).bit_count() / (cost + 6)

        self.meter.spend(6 * len(self.tests))
        tests = [(rows, test) for rows, test in self.tests if rows & right]
        options = [(worth(rows, test.cost), rows, [test]) for rows, test in tests if not rows & wrong]
        loose = (test for test in tests if test[0] & wrong)
        for first, one in heapq.nlargest(4, loose, key=lambda test: worth(test[0], test[1].cost)):
            pairs = ((rows & first, test) for rows, test in tests if not rows & first & wrong)
            options += [(worth(both, one.cost + t.cost + 1), both, [one, t]) for both, t in pairs if both & right]
        _, rows, parts = max(options, key=lambda option: option[0], default=(0, 0, []))
        return rows, call("and", 1, *parts) if len(parts) > 1 else next(iter(parts), None)


def _branch(test: Program, yes: Program, no: Program, taken: Rows, among: Rows) -> Program:
    if yes.parameter is True and no.parameter is False:
        return test
    if test.operation == "not":
        test, yes, no = test.arguments[0], no, yes
    return call("if", _BRANCH + _LONE * (1 in (taken.bit_count(), (among & ~taken).bit_count())), test, yes, no)
