"""Bottom-up enumeration with observational equivalence.

Programs are made in order of cost. Of those with the same column of values on the examples only the first is kept.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice, product
from operator import itemgetter, length_hint

from ritornel.rules.programs.effort import Meter
from ritornel.rules.programs.language import Column, Found, Program, Run, TooLongError, call, owners_of_items
from ritornel.rules.programs.leaves import Leaf, loop_leaves
from ritornel.rules.programs.operators import Operator, Skill, favoured_primitives, operators
from ritornel.rules.programs.settings import SETTINGS

_Kinded = tuple[str, Column, Program]

# The steps that trying one program takes beside one for each row, measured against the primitives' own time.
_STEPS_PER_TRY = 12
_ITEMS_PER_STEP = 20
_LOOKS_PER_TRY = 4  # looking at a known program is so much quicker than trying a new one
# A value is dropped if it is longer than so many times the longest leaf, and so many items more.
_LONGEST_TIMES = 4
_LONGEST_EXTRA = 30
_TRUTHS_AHEAD = 2  # levels of cost by which truths may run ahead of the values that they are made of


class Bank:
    """The programs found so far over some rows.

    Attributes:
        programs: For each kind, the cheapest program with each column, cheapest first.
        proposed: Programs for texts that were read off the targets, which nothing is built on.
        unlikely: Primitives that cost more than usual, outside loops.
        depth: The number of loops round it.
        level: The cost up to which every program has been tried.
        weight: The steps that trying one program takes.
    """

    def __init__(
        self,
        run: Run,
        leaves: list[Leaf],
        skills: tuple[Skill, ...] = (),
        meter: Meter | None = None,
        proposed: Sequence[Found] = (),
        unlikely: frozenset[str] = frozenset(),
    ) -> None:
        self.run = run
        self.leaves = leaves
        self.skills = skills
        self.meter = meter or Meter()
        self.programs: dict[str, dict[Column, Program]] = defaultdict(dict)
        self.proposed = proposed
        self.unlikely = unlikely
        self.depth = 0
        self.level = 0
        sizes = [list(map(length_hint, run(leaf))) or [0] for _, leaf in leaves]
        self.weight = _STEPS_PER_TRY + run.rows + max(map(sum, sizes)) / _ITEMS_PER_STEP
        self._longest = _LONGEST_TIMES * max(map(max, sizes)) + _LONGEST_EXTRA
        self._by_cost: dict[tuple[str, int], list[Found]] = defaultdict(list)
        self._borrowed: Callable[[int], Iterable[_Kinded]] = lambda _: ()
        self._invariant: set[Program] = set()  # constants, and in a loop whatever is the same for every item
        self._bodies: dict[Program, Bank] = {}
        self._tries = {"values": self._try_values(), "truths": self._try_truths()}
        self._work = {"values": 0.0, "truths": 0.0}

    def grow(self, effort: float) -> None:
        """Go on until it is large enough for a search of this effort."""
        self._work_until("values", SETTINGS.values_tried * effort)

    def cheapest(self, kind: str, effort: float) -> Iterator[Found]:
        """As many columns of a kind, with their programs, as there is effort to look through."""
        self.grow(effort)
        if kind == "b":
            self._work_until("truths", SETTINGS.truths_tried * effort)
        count = min(len(self.programs[kind]), int(effort / self.weight) + SETTINGS.fewest_seen)
        self.meter.spend(count * self.weight / _LOOKS_PER_TRY)
        return islice(self.programs[kind].items(), count)

    def inside(self, kind: str, source: Program, column: Column) -> "Bank":
        """The bank for the body of a loop over the sequences of `source`, with a row for each item."""
        if source not in self._bodies:
            depth = self.depth + 1
            run = Run(self.run.inputs, self.run.rows).inside(column, depth)
            body = Bank(run, loop_leaves(kind, source, depth), self.skills, self.meter)
            body.depth = depth
            body._borrowed = partial(self._lend, itemgetter(*owners_of_items(column)))
            self._bodies[source] = body
        return self._bodies[source]

    def _work_until(self, stream: str, work: float) -> None:
        while self._work[stream] < work:
            before = self.meter.spent  # a skill adds its own steps to this
            tried = sum(islice(self._tries[stream], SETTINGS.stride))
            self.meter.spend(self.weight * tried)
            self._work[stream] += max(self.meter.spent - before, SETTINGS.stride * self.weight)

    def _lend(self, for_each_item: Callable[[Column], Column], cost: int) -> Iterator[_Kinded]:
        """The programs that a loop's body may use at this cost, and need not compute again for each item."""
        for kind in list(self.programs):
            for column, program in self._by_cost[kind, cost]:
                if program.operation == "constant":
                    yield kind, for_each_item(column), replace(program)  # a copy, or its twins would leave the loop
            if kind in ("n", "b") or cost < SETTINGS.dearest_lent:
                for column, program in self._by_cost[kind, cost - 1][: SETTINGS.most_lent]:
                    if program.operation != "constant":
                        yield kind, for_each_item(column), replace(program, cost=cost)

    def _skill_operator(self, skill: Skill) -> Operator:
        def compute(columns: Sequence[Column]) -> Column:
            run = Run(columns.__getitem__, self.run.rows)
            try:
                return tuple(run(skill.program))
            except TooLongError:
                return (None,) * run.rows
            finally:
                self.meter.spent += run.steps

        cost = skill.cost
        if len(self.skills) >= SETTINGS.many_skills:
            cost += 1  # it takes longer to name one of many
        return Operator(cost, skill.takes, skill.gives, compute, partial(call, "skill", cost, parameter=skill.program))

    def _try_values(self) -> Iterator[bool]:
        """Yields True for each program that it tries."""
        primitives = operators(self.depth + 1, favoured_primitives(self.skills), self.unlikely)
        usable = [one for one in primitives if one.gives != "b"]
        usable += map(self._skill_operator, self.skills)
        for cost in range(1, SETTINGS.dearest):
            self._add_leaves(cost)
            for operator in usable:
                yield from self._try(operator, cost)
            self.level = cost

    def _try_truths(self) -> Iterator[bool]:
        """No operator takes a truth, so truths are made only on demand. Yields False while it waits for values."""
        usable = [one for one in operators(self.depth + 1) if one.gives == "b"]
        for cost in range(1, SETTINGS.dearest):
            while cost > self.level + _TRUTHS_AHEAD:
                yield False
            for operator in usable:
                yield from self._try(operator, cost)

    def _add_leaves(self, cost: int) -> None:
        own = [(kind, tuple(self.run(leaf)), leaf) for kind, leaf in self.leaves if leaf.cost == cost]
        borrowed = list(self._borrowed(cost))
        self._invariant.update(leaf for _, _, leaf in own if leaf.operation == "constant")
        self._invariant.update(leaf for _, _, leaf in borrowed)
        for kind, column, leaf in own + borrowed:
            all_blank = column.count(None) == len(column)
            if not all_blank and column not in self.programs[kind]:
                self._add(kind, cost, column, leaf)

    def _add(self, kind: str, cost: int, column: Column, program: Program) -> None:
        self.programs[kind][column] = program
        self._by_cost[kind, cost].append((column, program))

    def _try(self, operator: Operator, cost: int) -> Iterator[bool]:
        """Apply it to all arguments that bring it to this cost. This loop is where a search spends most of its time."""
        own_cost, takes, gives, compute, build = operator
        known = self.programs[gives]
        most_blanks = self.run.rows / 2
        gives_sequences = gives not in ("n", "b")
        for argument_costs in _compositions(cost - own_cost, len(takes)):
            choices = [self._by_cost[key] for key in zip(takes, argument_costs, strict=True)]
            for arguments in product(*choices):
                columns, parts = zip(*arguments, strict=True)
                # Work on a constant sequence, or on constants alone, would only spell out another constant.
                if self._invariant.issuperset(parts) or (parts[0].operation == "constant" and takes[0] != "n"):
                    continue
                yield True
                column = compute(columns)
                first = known.get(column)
                if first is not None:
                    if first.cost >= cost - 1 and len(first.twins) < SETTINGS.most_twins:
                        first.twins += (build(*parts),)
                    continue
                if column.count(None) > most_blanks:
                    continue
                if not gives_sequences or max(map(length_hint, column)) <= self._longest:
                    self._add(gives, cost, column, build(*parts))


@cache
def _compositions(total: int, parts: int) -> list[tuple[int, ...]]:
    """Every way to write `total` as a sum of so many positive numbers, in order."""
    return [terms for terms in product(range(1, total + 1), repeat=parts) if sum(terms) == total]
