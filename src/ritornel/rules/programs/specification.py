"""What a program or one of its parts must give, and the programs without conditions or loops that give it."""

import math
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain, compress, islice
from operator import eq, length_hint

from ritornel.rules.programs import costs
from ritornel.rules.programs.concatenation import Pieces, concat
from ritornel.rules.programs.enumeration import Bank
from ritornel.rules.programs.language import Column, Found, Program, add_twin, call, constant, mapped, spelling_cost
from ritornel.rules.programs.primitives.limits import FAULTS, Value
from ritornel.rules.programs.repetition import repetitions
from ritornel.rules.programs.rows import Rows, rows_where
from ritornel.rules.programs.settings import SETTINGS

_SEPARATOR = re.compile(r"(?<=\w)[\W_]+(?=\w)")
_CHEAPEST_CONCATENATION = 4  # below this cost, enumeration has tried everything


class Specification(ABC):
    """Asks for the cheapest program under `bound` that gives `targets`. A blank target allows anything.

    Attributes:
        plain: Only concatenations, tables and cases are tried.
        wanted: For each row, whether it has a target.
        given: The targets that are not blank.
        rows: Their rows.
        branching: Whether a program that is right on only some rows is of use.
    """

    def __init__(
        self, bank: Bank, kind: str, targets: Column, effort: float, bound: float = math.inf, plain: bool = False
    ) -> None:
        self.bank = bank
        self.kind = kind
        self.targets = targets
        self.effort = effort
        self.bound = bound
        self.plain = plain
        self.wanted = [target is not None for target in targets]
        self.given = list(compress(targets, self.wanted))
        self.rows = rows_where(self.wanted)
        self.is_sequence = kind not in ("n", "b")
        self.branching = False
        self._straight: dict[Rows, Program | None] = {}

    @abstractmethod
    def part(
        self, kind: str, targets: Column, spent: float, share: float, bank: Bank | None = None, peel: bool = True
    ) -> Program | None:
        """A program for a part, with a `share` of the effort, when the rest of the whole costs `spent`."""

    def of_each_target(self, function: Callable[..., Value], *columns: Column) -> Column:
        """The function of each target and of the `columns` beside it. Empty if it fails on any."""
        found: list[Value] = []
        for target, *others in zip(self.targets, *columns, strict=False):
            try:
                found.append(None if target is None else function(target, *others))
            except FAULTS:
                return ()
            if target is not None and found[-1] is None:
                return ()
        return tuple(found)

    @cached_property
    def separators(self) -> list[Value]:
        """What may stand between the items of the targets, the commonest first."""
        if self.kind == "t":
            marks = Counter(mark for text in self.given for mark in _SEPARATOR.findall(text))
            return [mark for mark, _ in marks.most_common(len(SETTINGS.separator_shares))]
        if self.kind != "[n":
            return []
        commonest = Counter(chain(*self.given)).most_common(1)
        return [item for item, _ in commonest if all(item in target for target in self.given)]

    @cached_property
    def candidates(self) -> list[Found]:
        """Programs that may give a target or a piece of one, cheapest first."""
        found = list(self.bank.cheapest(self.kind, self.effort))
        if self.kind == "t":
            longest = max(self.given, key=length_hint)
            lead = self.targets.index(longest)
            if not self.branching:
                found = [(column, one) for column, one in found if column[lead] is not None and column[lead] in longest]
            found += self._joinings(lead)
            found += self._proposed()
        if self.is_sequence:
            counts = SETTINGS.repeat_counts if self.branching else SETTINGS.quick_repeat_counts
            found += repetitions(self.targets, list(islice(self.bank.programs["n"].items(), counts)))
        return sorted(found, key=_cost)

    def _proposed(self) -> Iterator[Found]:
        """A proposal and an enumerated program with the same column are rivals."""
        for column, proposal in self.bank.proposed:
            enumerated = self.bank.programs["t"].get(column)
            if enumerated:
                _cheapest([enumerated, proposal])
            yield column, proposal

    def _joinings(self, lead: int) -> Iterator[Found]:
        """Lists and texts with their items joined by a separator, where the target of the row `lead` has that."""
        for mark in "", *self.separators:
            kinds = {"[t": costs.WRAPPER, "t": costs.WRAPPER + 1} if mark else {"[t": costs.WRAPPER}
            for kind, cost in kinds.items():
                for column, items in self.bank.cheapest(kind, self.effort):
                    if length_hint(column[lead]) > 1 and mark.join(column[lead]) in self.targets[lead]:
                        joint = constant(mark, spelling_cost(mark))
                        yield mapped(mark.join, [column]), call("join", cost, items, joint)

    @cached_property
    def terms(self) -> dict[Rows, Program]:
        """The cheapest program that is right on each set of rows, cheapest first."""
        commonest = Counter(self.given).most_common(SETTINGS.constant_terms) if len(self.targets) > 1 else []
        fixed: list[Found] = [((value,) * len(self.targets), constant(value)) for value, _ in commonest]
        terms: dict[Rows, Program] = {}
        for column, program in sorted(self.candidates + fixed, key=_cost):
            terms.setdefault(rows_where(map(eq, column, self.targets)) & self.rows, program)
        return terms

    @cached_property
    def pieces(self) -> Pieces:
        return Pieces(self.candidates, self.targets, self.bank.meter, self.effort)

    def straight(self, rows: Rows) -> Program | None:
        """The cheapest program for these rows that has no condition: a candidate, or a concatenation of them."""
        if rows and rows not in self._straight:
            term = next((program for right, program in self.terms.items() if right & rows == rows), None)
            enumerated = self.bank.programs[self.kind].get(self.targets)
            found = [program for program in (term, enumerated) if program]
            bound = min([self.bound, *(program.cost for program in found)])
            if self.is_sequence and bound > _CHEAPEST_CONCATENATION and self.pieces.work < self.effort / 2:
                parts, remainder = self.pieces.walk(self.targets, rows, bound)
                if parts and not remainder:
                    found.append(concat(parts))
            self._straight[rows] = _cheapest(found) if found else None
        return self._straight.get(rows)


def _cheapest(programs: list[Program]) -> Program:
    """The others, which give the same, become its twins."""
    best = min(programs, key=lambda program: program.cost)
    for other in programs:
        add_twin(best, other, SETTINGS.wide_twin_margin)
    return best


def _cost(found: Found) -> float:
    return found[1].cost
