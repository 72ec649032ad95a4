"""Deduction from the target: what the parts of a program must give, if the whole is to give these values."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, reduce
from itertools import accumulate, chain, compress, count, groupby, islice, pairwise, takewhile
from operator import eq, length_hint

from ritornel.families.program.enumeration import Bank, item_kind
from ritornel.families.program.language import Column, Program, call, constant, mapped, spelling_cost
from ritornel.families.program.primitives import LOOPS, PRIMITIVES, Value

Rows = int  # a set of rows, as a byte for each
Piece = tuple[Column, Program]
_LEAST_EFFORT = 1500
_SOURCES = 3  # sequences that each kind of loop is tried on
_BRANCH = 3  # the cost of a condition, beside its test
_DEEPEST_LOOP, _MOST_BRANCHES = 2, 4


def _rows(truths: Iterable[Value]) -> Rows:
    return int.from_bytes(bytes(map(bool, truths)), "little")


def _flat(column: Iterable[Value]) -> Column:
    return tuple(chain.from_iterable(column))


def _shared_start(sequences: list[Value]) -> Value:
    return sequences[0][: len(list(takewhile(lambda items: len(set(items)) == 1, zip(*sequences, strict=False))))]


def _concat(parts: Iterable[Program]) -> Program:
    return reduce(lambda first, second: call("concat", 1, first, second), parts)


class Goal:
    """The search for the cheapest program under `bound` that gives `targets`. A blank target allows anything."""

    def __init__(self, bank: Bank, kind: str, targets: Column, effort: float, bound: float = math.inf) -> None:
        self.bank, self.kind, self.targets, self.effort, self.bound = bank, kind, targets, effort, bound
        self.wanted = [target is not None for target in targets]
        self.given, self.rows = list(compress(targets, self.wanted)), _rows(self.wanted)
        self.is_sequence = kind not in "nb"
        self.best: Program | None = None
        self._straight: dict[Rows, Program | None] = {}

    def solve(self, peel: bool = True) -> Program | None:
        self.bank.grow(self.effort)
        ways: list[Callable[[], Iterable[Program | None]]] = [lambda: [self.straight(self.rows)], self._inverses]
        ways += [self._tables, self._maps, self._selections] if self.is_sequence else [self._tables]
        for way in [*ways, self._conditions, *[self._middles] * (peel and self.is_sequence)]:
            for program in filter(
                None, way() if (self.given and self.bound > self.bank.level + 1) or way is ways[0] else ()
            ):
                if program.cost < self.bound:
                    self.best, self.bound = program, program.cost
                elif self.best and program.cost == self.bound and program is not self.best:
                    self.best.twins += (program,)
        return self.best

    def _part(
        self, kind: str, targets: Column, spent: float, bank: Bank | None = None, share: float = 0.4, peel: bool = True
    ) -> Program | None:
        """A program for a part, when `spent` has gone on the rest."""
        if self.effort * share < _LEAST_EFFORT or self.bound - spent <= 1:
            return None
        return Goal(bank or self.bank, kind, targets, self.effort * share, self.bound - spent).solve(peel)

    def _each_target(self, function: Callable[..., Value], *columns: Column) -> Column | None:
        """The function of each target, unless it fails on one."""
        found = tuple(
            f if w else None for f, w in zip(mapped(function, [self.targets, *columns]), self.wanted, strict=True)
        )
        return found if found.count(None) + len(self.given) == len(found) else None

    @cached_property
    def _terms(self) -> dict[Rows, Program]:
        """The cheapest program that is right on each set of rows."""
        terms: dict[Rows, Program] = {}
        for column, program in self.bank.cheapest(self.kind, self.effort):
            terms.setdefault(int.from_bytes(bytes(map(eq, column, self.targets)), "little") & self.rows, program)
        for value, _ in Counter(self.given).most_common(4):
            rows = _rows(target == value for target in self.targets)
            terms[rows] = min(terms.get(rows, fixed := constant(value)), fixed, key=lambda program: program.cost)
        return terms

    def straight(self, rows: Rows) -> Program | None:
        """The cheapest program for these rows that has no condition: one of the bank, or a concatenation of them."""
        if rows not in self._straight:
            found = [program for right, program in self._terms.items() if right & rows == rows]
            found += filter(None, [self.bank.programs[self.kind].get(self.targets)])
            bound = min([self.bound, *(program.cost for program in found)])
            if self.is_sequence and bound > 4 and rows:
                ends, path = self._walk(rows, bound, False)
                found += [_concat(path)] if path and ends is None else []
            self._straight[rows] = min(found, key=lambda program: program.cost, default=None)
        return self._straight[rows]

    @cached_property
    def _separators(self) -> list[str]:
        marks = Counter(mark for text in self.given for mark in re.findall(r"(?<=\w)[\W_]+(?=\w)", text))
        return [mark for mark, _ in marks.most_common(2)]

    @cached_property
    def _pieces(self) -> list[tuple[Rows, Column, Program]]:
        """The programs whose value stands somewhere in the target, with the rows on which it does."""
        candidates: Iterable[Piece] = self.bank.cheapest(self.kind, self.effort)
        if self.kind == "t":
            candidates, wholes = chain(candidates, self._made_to_measure()), self.targets
        else:
            wholes = [
                (t and {t[a:b] for a in range(len(t)) for b in range(a, min(len(t), a + 60) + 1)}) or {()}
                for t in self.targets
            ]
        found = ((_rows(mapped(PRIMITIVES["contains"].function, [wholes, c])) & self.rows, c, p) for c, p in candidates)
        return sorted(
            (piece for piece in found if piece[0] and piece[2].operation != "constant"), key=lambda piece: piece[2].cost
        )

    def _made_to_measure(self) -> Iterator[Piece]:
        """Lists joined by the target's separators, and the target's refrains repeated some number of times."""
        for mark in ("", *self._separators):
            joint = constant(mark)
            for kind, cost in (("[t", 0), ("t", 1))[: 1 + bool(mark)]:
                for column, program in self.bank.cheapest(kind, self.effort / 8):
                    yield mapped(mark.join, [column]), call("join", cost, program, joint)
        for unit in re.findall(r"(.{1,40}?)\1+", max(self.given, key=len)[:400])[:3]:
            for column, program in islice(self.bank.programs["n"].items(), 60):
                times = mapped(PRIMITIVES["repeat"].function, [[unit] * len(column), column])
                yield times, call("repeat", 2, constant(unit), program)

    def _walk(
        self, rows: Rows, bound: float, backwards: bool, targets: Column | None = None
    ) -> tuple[Column | None, list[Program]]:
        """The cheapest path of pieces and constants through all the targets at once.

        Failing that, the path that pays best, with what it leaves of each target.
        """
        turn, targets = -1 if backwards else 1, targets or self.targets
        chosen = sorted((row for row in range(len(targets)) if rows >> 8 * row & 1), key=lambda row: -len(targets[row]))
        texts = [targets[row][::turn] for row in chosen]
        lead, goal = texts[0], tuple(map(len, texts))
        by_value: dict[Value, list[Piece]] = {}
        for inside, column, program in self._pieces:
            if inside & rows == rows and program.cost < bound:
                by_value.setdefault(column[chosen[0]][::turn], []).append((column, program))
        sizes, order, start = sorted(set(map(len, by_value))), count(1), (0,) * len(texts)
        rate = spelling_cost(lead) / max(1, len(lead)) * (1.5 if len(texts) == 1 else 1)  # of a constant's items
        frontier: list[tuple[float, int, float, tuple[int, ...], tuple[Value, ...]]] = [(0, 0, -1, start, ())]
        cheapest, paying, work = {start: -1.0}, frontier[0], 2 * len(self._pieces) / 10
        for _ in range(30 + 2 * len(lead)):
            if not frontier:
                break
            state = _, _, cost, places, path = heapq.heappop(frontier)
            if places == goal or cost >= bound or cost > cheapest[places]:
                continue
            paying = min(paying, (cost - rate * sum(places) / len(texts) ** 0.5, *state[1:]))
            steps: list[tuple[float, list[int], Value]] = []
            item = lead[places[0] : places[0] + 1]
            if item and all(text[at : at + 1] == item for text, at in zip(texts, places, strict=True)):
                opening = 2 * (not path or isinstance(path[-1], Program))
                steps.append(
                    (opening + spelling_cost(item) * (1.5 if len(texts) == 1 else 1), [at + 1 for at in places], item)
                )
            for size in sizes:
                for column, program in (
                    by_value.get(lead[places[0] : places[0] + size], ())[:400] if places[0] + size <= len(lead) else ()
                ):
                    ends, work = [], work + 3
                    for row, text, at in zip(chosen, texts, places, strict=True):
                        if text[at : (end := at + len(column[row]))] != column[row][::turn]:
                            break
                        ends.append(end)
                    else:
                        steps.append((1 + program.cost, ends, program))
                        work += 2 * len(texts)
            for price, ends, step in steps:
                if cost + price < min(bound, cheapest.get(reached := tuple(ends), math.inf)):
                    cheapest[reached] = cost + price
                    state = (
                        cost + price - rate * sum(ends) / len(texts),
                        next(order),
                        cost + price,
                        reached,
                        (*path, step),
                    )
                    heapq.heappush(frontier, state)
                    if reached == goal:
                        bound, paying = cost + price, (-math.inf, 0, *state[2:])
                        paying = (-1e9 + cost + price, *state[1:])
        self.bank.meter.spend(work + 30 * len(cheapest))
        parts: list[Program] = []
        for is_piece, group in groupby(paying[4][::turn], key=lambda step: isinstance(step, Program)):
            steps = list(group)
            parts += steps if is_piece else [constant(reduce(lambda a, b: a + b, steps))]
        left = {row: text[at:][::turn] for row, text, at in zip(chosen, texts, paying[3], strict=True)}
        return None if paying[3] == goal else tuple(map(left.get, range(len(targets)))), parts

    def _middles(self) -> Iterator[Program | None]:
        """Whatever is found for the start and the end of the targets, and a search of its own for what lies between."""
        if len(self.given) < 2:
            return
        head = _shared_start(self.given)
        tail = _shared_start([target[len(head) :][::-1] for target in self.given])[::-1]
        middle = self._each_target(lambda target: target[len(head) : len(target) - len(tail)])
        options = {middle: ([constant(head)] * bool(head), [constant(tail)] * bool(tail))}
        rest, first = self._walk(self.rows, self.bound, False)
        if rest:
            middle, last = self._walk(self.rows, self.bound, True, rest)
            options.setdefault(middle, (first, last))
        for middle, (first, last) in options.items():
            spent = sum(1 + part.cost for part in first + last)
            if middle and spent and (found := self._part(self.kind, middle, spent, peel=False)):
                yield _concat([*first, found, *last])

    def _inverses(self) -> Iterator[Program | None]:
        """Undo the last operation: the making of a list, of a text from a number or from a list, or arithmetic."""
        if self.kind[0] == "[" and all(len(target) == 1 for target in self.given):
            found = self._part(item_kind(self.kind), tuple(t and t[0] for t in self.targets), 1, share=1)
            yield found and call("list", 1, found)
        elif self.kind == "t":
            if numbers := self._each_target(lambda text: int(text) if str(int(text)) == text else None):
                yield (found := self._part("n", numbers, 1, share=1)) and call("text", 1, found)
            for mark in self._separators if len(self.given) > 1 else ():
                lists = self._each_target(lambda text, mark=mark: tuple(text.split(mark)) if text else ())
                found = self._part("[t", lists or (), 2, peel=False)
                yield found and call("join", 0, found, constant(mark))
        elif self.kind == "n":
            known = {tuple(compress(c, self.wanted)): p for c, p in reversed([*self.bank.cheapest("n", self.effort)])}
            undo = (
                ("add", 2, int.__sub__),
                ("subtract", 2, int.__add__),
                ("multiply", 3, lambda t, v: None if t % v else t // v),
            )
            for column, second in islice(reversed(known.items()), len(known) // 8 + 20):
                for name, cost, inverse in undo if None not in column else ():
                    needed = mapped(inverse, [self.given, column])
                    first = constant(needed[0]) if len(set(needed)) == 1 and None not in needed else known.get(needed)
                    yield call(name, cost, first, second) if first and None not in needed else None

    def _tables(self) -> Iterator[Program]:
        """A target for each value of a key, where the keys recur."""
        if not 1 < len(set(self.given)) < len(self.given):
            return
        for kind in ("t", "n"):
            for column, key in self.bank.cheapest(kind, self.effort / 4):
                keys = list(compress(column, self.wanted))
                table = dict(zip(keys, self.given, strict=True))
                if len(table) < len(keys) and None not in table and list(map(table.get, keys)) == self.given:
                    cost = sum(1 + spelling_cost(entry) for entry in table.items())
                    yield call("lookup", 2, key, Program("table", (), table, cost))

    def _sources(
        self, kinds: Iterable[str], fits: Callable[[Value, Value], Value]
    ) -> list[tuple[str, Column, Program, Column]]:
        """The cheapest sequences that a loop could go through. `fits` says what its body must give for one target."""
        found, first = [], self.wanted.index(True)
        lead = max(
            range(first, len(self.targets)),
            key=lambda row: (
                length_hint(self.targets[row], -1 if self.targets[row] is None else 0) if self.wanted[row] else -1
            ),
        )
        for kind in kinds if self.bank.depth < _DEEPEST_LOOP else ():
            for column, program in self.bank.cheapest(kind, self.effort / 20):
                if (
                    program.cost + 4 < self.bound
                    and column[lead]
                    and program.operation != "constant"
                    and fits(self.targets[lead], column[lead]) is not None
                ):
                    bodies = self._each_target(fits, column)
                    if bodies and max(map(length_hint, column)) > 1 and sum(map(length_hint, column)) < 2000:
                        filled = (
                            body or [None] * length_hint(items) for body, items in zip(bodies, column, strict=True)
                        )
                        found.append((kind, column, program, _flat(filled)))
        return sorted(found, key=lambda source: source[2].cost)[:_SOURCES]

    def _maps(self) -> Iterator[Program]:
        """Each item of a sequence gives one item of the target, or a stretch of it."""
        kind, depth = self.kind, self.bank.depth + 1

        def evenly(target: Value, items: Value) -> Value:
            size, rest = divmod(len(target), len(items) or 1)
            return None if rest or bool(size) != bool(items) else PRIMITIVES["chunks"].function(target, size or 1)

        def in_step(target: Value, items: Value) -> Value:
            ends = [0, *accumulate(map(len, items))]
            return tuple(target[a:b] for a, b in pairwise(ends)) if ends[-1] == len(target) > len(items) - 1 else None

        def by_runs(target: Value, items: Value) -> Value:
            return runs if len(runs := PRIMITIVES["runs"].function(target)) == len(items) else None

        sequences = ("t", "[t", "[n", "[[n", "[[t")
        ways = [(sequences, evenly), ([f"[{kind}"], in_step), (sequences, by_runs)]
        tried = set()
        for kinds, fits in ways:
            for rank, (source_kind, column, source, bodies) in enumerate(self._sources(kinds, fits)):
                if (column, bodies) in tried or (tried.add((column, bodies))):
                    continue
                single = kind != "t" and all(body is None or len(body) == 1 for body in bodies)
                targets = tuple(body and body[0] for body in bodies) if single else bodies
                inner = self.bank.inside(source_kind, column)
                if body := self._part(
                    item_kind(kind) if single else kind, targets, source.cost + 2, inner, 0.6 / 4**rank
                ):
                    each = call("each", 2, source, body, parameter=depth)
                    yield (
                        each
                        if single
                        else call("join", 0, each, constant(""))
                        if kind == "t"
                        else call("flatten", 1, each)
                    )

    def _selections(self) -> Iterator[Program]:
        """The target is some of a sequence's items, or all of them in another order."""

        def kept(target: Value, items: Value) -> Value:
            rest = list(target[::-1])
            marks = tuple(bool(rest) and rest[-1] == item and rest.pop() == item for item in items)
            return None if rest else marks

        def moved(target: Value, items: Value) -> Value:
            return items if len(items) == len(target) and sorted(target) == sorted(items) else None

        for loop, fits, gives in (("keep", kept, "b"), ("sort_by", moved, "n")):
            for rank, (_, column, source, marks) in enumerate(self._sources([self.kind], fits)):
                inner, share = self.bank.inside(self.kind, column), 0.3 / 4**rank
                inner.grow(self.effort * share)
                spans = [slice(*ends) for ends in pairwise([0, *accumulate(map(length_hint, column))])]
                checks = sorted(
                    compress(zip(column, spans, self.targets, strict=True), self.wanted),
                    key=lambda check: -len(check[0]),
                )
                gather = LOOPS[loop].function
                right = (
                    p
                    for c, p in inner.cheapest(gives, self.effort * share)
                    if (gives == "b" or None not in c)
                    and all(gather(items, c[span]) == target for items, span, target in checks)
                )
                found = [
                    next(right, None),
                    self._part("b", marks, source.cost + 2, inner, share) if gives == "b" else None,
                ]
                yield from (call(loop, 2, source, body, parameter=inner.depth) for body in found if body)

    @cached_property
    def _tests(self) -> list[tuple[Rows, Program]]:
        """The cheapest test that holds on each set of rows, cheapest first."""
        truths = [(_rows(column), program) for column, program in self.bank.cheapest("b", self.effort)]
        if len(set(self.given)) == 2 and not self.bank.depth:  # whether any item of a sequence passes a test
            for kind, column, source, _ in self._sources(("t", "[t", "[n"), lambda _, items: items)[:2]:
                inner, ends = self.bank.inside(kind, column), [0, *accumulate(map(length_hint, column))]
                inner.grow(self.effort / 3)
                for passed, test in inner.cheapest("b", self.effort / 3):
                    rows = _rows(any(passed[a:b]) for a, b in pairwise(ends))
                    some = call(
                        "greater",
                        0,
                        call("length", 0, call("keep", 2, source, test, parameter=1)),
                        Program("constant", (), 0),
                    )
                    truths.append((rows, some))
        tests: dict[Rows, Program] = {}
        for rows, program in sorted(truths, key=lambda truth: truth[1].cost):
            if (
                rows & self.rows
                not in (
                    0,
                    self.rows,
                )
                and rows & self.rows not in tests
            ):
                tests[rows & self.rows], tests[~rows & self.rows] = program, call("not", 0.5, program)
        return list(tests.items())

    def _conditions(self) -> Iterator[Program | None]:
        """Different programs for different rows."""
        if len(self.given) < 3 or self.bound < 6:
            return
        for rows, test in self._tests[: 2 * int(self.effort**0.25) : 2] if self.is_sequence else ():
            if test.cost + _BRANCH + 2 < self.bound and (yes := self.straight(rows)):
                yield (no := self.straight(self.rows & ~rows)) and self._branch(test, yes, no)
        yield self._decisions(self.rows, self.bound, _MOST_BRANCHES)

    def _branch(self, test: Program, yes: Program, no: Program) -> Program:
        if self.kind == "b" and (yes.parameter, no.parameter, yes.operation) == (True, False, "constant"):
            return test
        if test.operation == "not":
            test, yes, no = test.arguments[0], no, yes
        return call("if", _BRANCH, test, yes, no)

    def _decisions(self, rows: Rows, bound: float, branches: int) -> Program | None:
        """A list of tests, each of which takes off rows that one program gets right."""
        best = self.straight(rows)
        bound = min(bound, best.cost if best else bound)
        if not branches or bound < 6:
            return best
        terms: dict[Rows, Program] = {}
        for right, term in self._terms.items():
            if term.cost < terms.get(right & rows, Program("", cost=bound - 5)).cost:
                terms[right & rows] = term
        useful = heapq.nlargest(branches, terms, key=lambda right: right.bit_count() / (terms[right].cost + 4))
        for right in useful:
            for taken, test in self._guards(right, rows & ~right) if right not in (0, rows) else ():
                spent = test.cost + terms[right].cost + _BRANCH
                if rest := self._decisions(rows & ~taken, bound - spent * (self.kind != "b"), branches - 1):
                    found = self._branch(test, terms[right], rest)
                    best, bound = (found, found.cost) if found.cost < bound else (best, bound)
        return best

    def _guards(self, right: Rows, wrong: Rows) -> list[tuple[Rows, Program]]:
        """The test, and the pair of tests, that take in most of the `right` rows for their cost, and no `wrong` one."""
        tests = [(rows, test, (rows & right).bit_count()) for rows, test in self._tests if rows & right]
        self.bank.meter.spend(4 * len(self._tests))
        loose = heapq.nlargest(
            4,
            (t for t in tests if t[0] & wrong),
            key=lambda t: t[2] ** 2 / (t[2] + (t[0] & wrong).bit_count()) / (t[1].cost + 6),
        )
        options = [(size / (test.cost + 6), rows, (test,)) for rows, test, size in tests if not rows & wrong]
        for first, one, _ in loose:
            left = first & wrong
            options += [
                ((rows & first & right).bit_count() / (one.cost + test.cost + 7), rows & first, (one, test))
                for rows, test, _ in tests
                if not rows & left
            ]
        score, rows, parts = max(options, key=lambda option: option[0], default=(0, 0, ()))
        return [(rows, call("and", 1, *parts) if len(parts) > 1 else parts[0])] if score else []
