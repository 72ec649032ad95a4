"""Deduction from the target: what the parts of a program must give, if the whole is to give these values."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress, islice, repeat, takewhile
from operator import add, eq, length_hint, sub

from ritornel.rules.programs import sharing
from ritornel.rules.programs.commands import commanded
from ritornel.rules.programs.concatenation import Pieces, concat
from ritornel.rules.programs.conditions import Conditions, by_cases, categories, distinct_tests
from ritornel.rules.programs.enumeration import Bank, Found, Rows, SpentError, item_kind, rows_where
from ritornel.rules.programs.language import Column, Program, call, constant, mapped, spelling_cost
from ritornel.rules.programs.primitives import LOOPS, PRIMITIVES, Value
from ritornel.rules.programs.refrains import refrains

_LEAST_TRIES = 60  # programs; with effort for fewer, a part is not searched for
_FURTHER = 3  # times the effort, for a plain search
_SOURCES, _DEEPEST_LOOP, _MOST_ITEMS = 3, 2, 2000  # sequences that each kind of loop is tried on, and their limits
_SEQUENCES = "t", "[t", "[n", "[[n", "[[t"
_UNDO = ("add", 2, sub), ("subtract", 2, add), ("multiply", 3, lambda whole, by: None if whole % by else whole // by)
_split = PRIMITIVES["split"].function


def deduce(bank: Bank, kind: str, targets: Column, effort: float, bound: float) -> Program | None:
    """For a text, a plain search goes first: it is so much quicker that it can look further, and it sets a bound."""
    plain = Goal(bank, kind, targets, _FURTHER * effort, bound, plain=True).solve() if kind == "t" else None
    return Goal(bank, kind, targets, effort, plain.cost if plain else bound, best=plain).solve()


@dataclass(eq=False)
class Goal:
    """The search for the cheapest program under `bound` that gives `targets`. A blank target allows anything."""

    bank: Bank
    kind: str
    targets: Column
    effort: float
    bound: float = math.inf
    plain: bool = False  # it tries only concatenations, tables and cases
    best: Program | None = None

    def __post_init__(self) -> None:
        kind, targets = self.kind, self.targets
        self.wanted = [target is not None for target in targets]
        self.given, self.rows = list(compress(targets, self.wanted)), rows_where(self.wanted)
        self.is_sequence = kind not in ("n", "b")
        self.branching = False  # until `solve` is called, only what fits every row is of use
        self._straight: dict[Rows, Program | None] = {}

    def solve(self, peel: bool = True, whole: bool = True) -> Program | None:
        """`peel` lets it explain the ends of a sequence apart from its middle. A part is not the `whole`."""
        ways = [self._inverses(), self._tables(), *([self._maps(), self._selections()] if self.is_sequence else [])]
        ways = [commanded(self.bank, self.kind, self.targets), *ways, self._conditions()]
        ways = [self._tables()] if self.plain else ways
        if peel and self.is_sequence:  # a text often has fixed words round it, and a list seldom
            ways.insert(0 if self.kind == "t" else len(ways), self._middles())
        if self.plain and whole:
            ways.insert(0, self._cases())
        self.branching = True
        with suppress(SpentError):  # what has been found by then still counts
            self._keep(self.straight(self.rows))
            for way in ways:
                for program in way if self.given and self.bound > self.bank.level + 1 else ():
                    self._keep(program)
        return self.best

    def _keep(self, program: Program | None) -> None:
        if program and program.cost < self.bound:
            self.best, self.bound = program, program.cost
        elif program and self.best and program.cost <= self.bound + 1 and program is not self.best:
            self.best.twins = (*self.best.twins[:8], program)

    def _part(
        self, kind: str, targets: Column, spent: float, share: float, bank: Bank | None = None, peel: bool = True
    ) -> Program | None:
        """A program for a part, with a `share` of the effort, when the rest costs `spent`."""
        if self.effort * share < _LEAST_TRIES * (bank or self.bank).weight or self.bound - spent <= 1:
            return None
        return Goal(bank or self.bank, kind, targets, self.effort * share, self.bound - spent, self.plain).solve(
            peel, False
        )

    def _each_target(self, function: Callable[..., Value], *columns: Column) -> Column:
        """The function of each target; or nothing, if it fails on one."""
        found = []
        for target, *others in zip(self.targets, *columns, strict=False):
            found.append(None if target is None else mapped(function, [[target], *zip(others, strict=True)])[0])
            if target is not None and found[-1] is None:
                return ()
        return tuple(found)

    @cached_property
    def _separators(self) -> list[Value]:
        if self.kind == "t":
            marks = [mark for text in self.given for mark in re.findall(r"(?<=\w)[\W_]+(?=\w)", text)]
            return [mark for mark, _ in Counter(marks).most_common(2)]
        commonest = Counter(chain(*self.given)).most_common(self.kind == "[n")
        return [item for item, _ in commonest if all(item in target for target in self.given)]

    @cached_property
    def _candidates(self) -> list[Found]:
        """Those of the bank, lists joined by the target's separators, and its refrains said some number of times."""
        found, longest = list(self.bank.cheapest(self.kind, self.effort)), max(self.given, key=length_hint)
        lead = self.targets.index(longest)
        if not self.branching and self.kind == "t":
            found = [(column, one) for column, one in found if column[lead] is not None and column[lead] in longest]
        for mark in ("", *self._separators) if self.kind == "t" else ():
            for kind, cost in (("[t", 0), ("t", 1))[: 1 + bool(mark)]:
                for column, one in self.bank.cheapest(kind, self.effort):
                    if length_hint(column[lead]) > 1 and mark.join(column[lead]) in longest:
                        joint = replace(constant(mark), cost=spelling_cost(mark))
                        found.append((mapped(mark.join, [column]), call("join", 1 + cost, one, joint)))
        if self.is_sequence:
            found += refrains(self.targets, list(islice(self.bank.programs["n"].items(), 60 if self.branching else 12)))
        return sorted(found, key=lambda candidate: candidate[1].cost)

    @cached_property
    def _terms(self) -> dict[Rows, Program]:
        """The cheapest program that is right on each set of rows, cheapest first."""
        fixed = [((value,) * len(self.targets), constant(value)) for value, _ in Counter(self.given).most_common(4)]
        terms: dict[Rows, Program] = {}
        for column, program in sorted(self._candidates + fixed, key=lambda candidate: candidate[1].cost):
            terms.setdefault(int.from_bytes(bytes(map(eq, column, self.targets)), "little") & self.rows, program)
        return terms

    @cached_property
    def _pieces(self) -> Pieces:
        return Pieces(self._candidates, self.targets, self.bank.meter, self.effort)

    def straight(self, rows: Rows) -> Program | None:
        """The cheapest program for these rows that has no condition: a candidate, or a concatenation of them."""
        if rows and rows not in self._straight:
            found = [*islice((program for right, program in self._terms.items() if right & rows == rows), 1)]
            found += filter(None, [self.bank.programs[self.kind].get(self.targets)])
            bound = min([self.bound, *(program.cost for program in found)])
            if self.is_sequence and bound > 4 and self._pieces.work < self.effort / 2:
                parts, rest = self._pieces.walk(self.targets, rows, bound)
                found += [concat(parts)] if parts and not rest else []
            self._straight[rows] = min(found, key=lambda program: program.cost, default=None)
        return self._straight.get(rows)

    def _middles(self) -> Iterator[Program | None]:
        """Whatever is found for the start and the end of the targets, and a search of its own for what lies between."""
        if len(self.given) < 2:
            return
        head = _shared_start(self.given)
        tail = _shared_start([target[len(head) :][::-1] for target in self.given])[::-1]
        between = self._each_target(lambda target: target[len(head) : len(target) - len(tail)])
        options = {between: (ends := ([constant(head)] * bool(head), [constant(tail)] * bool(tail)))}
        first, rest = self._pieces.walk(self.targets, self.rows, self.bound)
        if rest:
            last, middle = self._pieces.walk(rest, self.rows, self.bound, -1)
            options.setdefault(middle or (), (first, last))
        for middle, (first, last) in options.items():
            spent = sum(1 + part.cost for part in first + last)
            if (
                middle
                and spent
                and (found := self._part(self.kind, middle, spent, 0.5 if options[middle] != ends else 0.9, peel=False))
            ):
                yield concat([*first, found, *last])

    def _inverses(self) -> Iterator[Program | None]:
        """Undo the last operation: the making of a list or a text, a joining, or arithmetic."""
        if self.kind[0] == "[" and all(len(set(target)) <= 1 for target in self.given):
            item = self._part(
                item_kind(self.kind), tuple(target[0] if target else None for target in self.targets), 1, 1
            )
            if item and set(map(len, self.given)) == {1}:
                yield call("list", 1, item)
            elif item and (times := self._part("n", self._each_target(len), item.cost + 2, 1)):
                yield call("repeat", 1, call("list", 1, item), times)
        if self.kind == "t" and (numbers := self._each_target(lambda t: int(t) if str(int(t)) == t else None)):
            yield (found := self._part("n", numbers, 1, 1)) and call("text", 1, found)
        for mark in self._separators if self.is_sequence and len(self.given) > 1 else ():
            lists = self._each_target(lambda whole, by: _split(whole, by) if whole else (), [mark] * len(self.targets))
            found = self._part(f"[{self.kind}", lists, 2, 0.9 if mark == self._separators[0] else 0.3, peel=False)
            yield found and call("join", 0, found, constant(mark))
        if self.kind == "n":
            known: dict[Column, Program] = {}
            for column, program in self.bank.cheapest("n", self.effort):
                known.setdefault(tuple(compress(column, self.wanted)), program)
            for column, second in islice(known.items(), len(known) // 3 + 20):
                for name, cost, inverse in _UNDO:
                    if None not in (needed := mapped(inverse, [self.given, column])):
                        first = constant(needed[0]) if len(set(needed)) == 1 else known.get(needed)
                        yield first and call(name, cost, *((second, first) if name != "subtract" else (first, second)))

    def _tables(self) -> Iterator[Program]:
        """A target for each value of a key, where the keys recur."""
        most = 0.7 * len(self.given)
        for kind in ("n", "t") if 1 < len(set(self.given)) <= most else ():
            for column, key in self.bank.cheapest(kind, self.effort / 2):
                keys = list(compress(column, self.wanted))
                table = dict(zip(keys, self.given, strict=True))
                if len(table) <= most and None not in table and list(map(table.get, keys)) == self.given:
                    yield call(
                        "lookup", 2, key, Program("table", (), table, len(table) + spelling_cost(table.values()))
                    )

    def _sources(self, kinds: Iterable[str], fits: Callable[..., Value]) -> list[tuple[Program, Column, Bank, Column]]:
        """The likeliest sequences for a loop, each with its body's bank and with what `fits` says that must give."""
        found = []
        for kind in kinds if self.bank.depth < _DEEPEST_LOOP else ():
            for column, source in self.bank.cheapest(kind, self.effort / 20):
                sizes = list(map(length_hint, column))
                if source.cost + 4 < self.bound and max(sizes) > 1 and sum(sizes) < min(_MOST_ITEMS, self.effort / 100):
                    bodies = self._each_target(fits, column)
                    flat = tuple(chain(*(body or repeat(None, n) for body, n in zip(bodies, sizes, strict=False))))
                    # A sequence is likelier the more of its items show in what they are to give.
                    shown = mapped(
                        lambda item, body: item in body or item[0] in body, [[*chain(*filter(None, column))], flat]
                    )
                    found += (
                        [(source.cost - 4 * shown.count(True) / len(flat), source, kind, column, flat)] if flat else []
                    )
        likeliest = sorted(found, key=lambda option: option[0])[:_SOURCES]
        return [(one, column, self.bank.inside(kind, one, column), flat) for _, one, kind, column, flat in likeliest]

    def _maps(self) -> Iterator[Program]:
        """Each item of a sequence gives one item of the target, or a stretch of it."""
        tried = set()
        for kinds, fits in (
            (_SEQUENCES, sharing.evenly),
            ([f"[{self.kind}"], sharing.in_step),
            (_SEQUENCES, sharing.by_runs),
            ([self.kind], sharing.with_insertions),
        ):
            for rank, (source, column, inner, bodies) in enumerate(self._sources(kinds, fits)):
                single = self.kind != "t" and all(body is None or len(body) == 1 for body in bodies)
                kind, targets = (
                    (item_kind(self.kind), tuple(b and b[0] for b in bodies)) if single else (self.kind, bodies)
                )
                share = 0 if (column, bodies) in tried else 0.6 / 4**rank
                tried.add((column, bodies))
                if not (body := self._part(kind, targets, source.cost + 2, share, inner)):
                    continue
                # The input gives all the rest, so a few insertions are no evidence for a long rule.
                if fits is sharing.with_insertions and body.cost > 12 + 2 * sum(length_hint(b) > 1 for b in bodies):
                    continue
                each = call("each", 2, source, body, parameter=inner.depth)
                if self.kind == "t":
                    yield call("join", 0, each, constant(""))
                else:
                    yield each if single else call("flatten", 1, each)

    def _selections(self) -> Iterator[Program]:
        """The target is some of a sequence's items, or all of them in another order."""
        for loop, fits, gives in ("keep", sharing.kept, "b"), ("sort_by", sharing.moved, "n"):
            for rank, (source, column, inner, marks) in enumerate(self._sources([self.kind], fits)):
                share, gather = 0.4 / 3**rank, LOOPS[loop].function
                checks = list(compress(zip(column, sharing.spans(column), self.targets, strict=True), self.wanted))
                for results, body in inner.cheapest(gives, self.effort * share):
                    usable = gives == "b" or None not in results
                    if usable and all(gather(items, results[span]) == target for items, span, target in checks):
                        yield call(loop, 2, source, body, parameter=inner.depth)
                        break
                if gives == "b" and (test := self._part("b", marks, source.cost + 2, share, inner)):
                    yield call(loop, 2, source, test, parameter=inner.depth)

    def _truths(self) -> Iterator[tuple[Rows, Program]]:
        """Those of the bank and, to tell two answers apart, whether a key is in a list, or any item passes a test."""
        yield from ((rows_where(column), test) for column, test in self.bank.cheapest("b", self.effort))
        if len(counts := Counter(self.given)) != 2:
            return
        rarer = [target == counts.most_common()[1][0] for target in self.targets]
        for column, key in (found for kind in "nt" for found in islice(self.bank.programs[kind].items(), 20)):
            listed = tuple(dict.fromkeys(compress(column, rarer)))
            if None not in listed and len(listed) < sum(rarer):
                yield rows_where(map(listed.__contains__, column)), call("contains", 1, constant(listed), key)
        kinds = () if self.bank.depth else _SEQUENCES[:3]
        for source, column, inner, _ in self._sources(kinds, lambda _, items: [None] * len(items)):
            spans = sharing.spans(column)
            for passed, test in inner.cheapest("b", self.effort / 3):
                some = call(
                    "contains", 0, call("each", 2, source, test, parameter=inner.depth), Program("constant", (), True)
                )
                yield rows_where(True in passed[span] for span in spans), some

    def _conditions(self) -> Iterator[Program | None]:
        if len(self.given) > 2 and self.bound > 6:
            search = Conditions(distinct_tests(self._truths(), self.rows), self._terms, self.straight, self.bank.meter)
            yield from search.splits(self.rows, self.bound, int(self.effort**0.25) * self.is_sequence)
            yield search.decisions(self.rows, self.bound)

    def _cases(self) -> Iterator[Program]:
        """A search of its own for each value of a text that has few, such as a column that names a category."""
        for column, key in categories(self.bank.programs["t"].items(), self.wanted):
            found: dict[str, Program] = {}
            for value, _ in Counter(compress(column, self.wanted)).most_common()[::-1]:
                targets = tuple(t if own == value else None for own, t in zip(column, self.targets, strict=True))
                if not (part := self._part(self.kind, targets, sum(4 + one.cost for one in found.values()), 0.5)):
                    break
                found[value] = part
            else:
                yield by_cases(key, found)


def _shared_start(sequences: list[Value]) -> Value:
    return sequences[0][: len(list(takewhile(lambda items: len(set(items)) == 1, zip(*sequences, strict=False))))]
