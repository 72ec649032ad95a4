"""Which questions may be asked: in each field, which role may follow which."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ritornel.core.law import Expected, Symbol, either, quoted
from ritornel.data.vocabulary import END
from ritornel.rules.function.layout import Fields, Marks
from ritornel.rules.function.numerals import BLANK, is_integer
from ritornel.rules.function.operands import ITEM, NUMERAL, Operand, Role

MARK = -4  # the role of the mark that ends a field


class Context(NamedTuple):
    """A blank does not hide the role before it, or `1 + 2` would allow `1 2`."""

    field: int = 0
    last_role: Role = MARK
    after_blank: bool = False

    def then(self, role: Role) -> "Context":
        if role == MARK:
            return Context(self.field + 1)
        return Context(self.field, self.last_role, True) if role == BLANK else Context(self.field, role)


Step = tuple[Context, Role]


@dataclass(frozen=True)
class _ExpectedNumbers(Expected):
    """Any symbol that is a whole number, beside the `symbols`."""

    marks: Marks = ()

    def __contains__(self, symbol: Symbol) -> bool:
        return symbol in self.symbols or (is_integer(symbol) and symbol not in self.marks)

    def mask(self, columns: Mapping[Symbol, int]) -> np.ndarray:
        allowed = np.ones(len(columns) + 1, bool)
        allowed[list(columns.values())] = [symbol in self for symbol in columns]
        return allowed


@dataclass(frozen=True, eq=False)
class Shape:
    marks: Marks
    operands: Sequence[Operand]  # one before each mark
    steps: Sequence[Step]  # all that are allowed

    @cached_property
    def _targets(self) -> dict[Context, dict[Role, Context]]:
        targets: dict[Context, dict[Role, Context]] = defaultdict(dict)
        for context, role in self.steps:
            targets[context][role] = context.then(role)
        return targets

    def step(self, context: Context, symbol: Symbol) -> Context | None:
        if symbol in self.marks or symbol == END:
            return self._targets[context].get(MARK) if symbol == self.marks[context.field] else None
        return self._targets[context].get(self.operands[context.field].role(symbol))

    def expected(self, context: Context) -> Expected:
        if context not in self._expected:
            self._expected[context] = self._expected_in(context)
        return self._expected[context]

    @cached_property
    def _expected(self) -> dict[Context, Expected]:
        return {}

    def _expected_in(self, context: Context) -> Expected:
        named, open_role = self._allowed(context)
        if open_role == ITEM:
            return Expected(frozenset[Symbol]([END, *self.marks]).difference(named), all_but=True)
        if open_role == NUMERAL:
            return _ExpectedNumbers(frozenset(named), marks=self.marks)
        return Expected(frozenset(named))

    def _allowed(self, context: Context) -> tuple[list[Symbol], Role | None]:
        """The symbols that can be named; and the role that has too many for that, if one is allowed."""
        named: list[Symbol] = []
        open_role = None
        for role in self._targets[context]:
            members = self.operands[context.field].members(role)
            if role == MARK:
                named.append(self.marks[context.field])
            elif members is None:
                open_role = role
            else:
                named += (symbol for symbol in members if symbol not in self.marks)
        return named, open_role

    def expected_words(self, context: Context) -> str:
        named, open_role = self._allowed(context)
        numerals = self.operands[context.field].numerals
        words = [] if open_role is None else ["an item" if open_role == ITEM else "a number"]
        if numerals and numerals.base and NUMERAL in self._targets[context]:
            named = [symbol for symbol in named if not numerals.takes(symbol)]
            words = [f"a digit in base {numerals.base}"]
        return either([*words, *map(quoted, named)])


def steps_taken(operands: Sequence[Operand], rows: Sequence[Fields]) -> Counter[Step]:
    """By how many of these questions each step is taken."""
    lines_taking = Counter[Step]()
    for number, operand in enumerate(operands):
        role_of = cache(operand.role)
        for roles, lines in Counter(tuple(map(role_of, fields[number])) for fields in rows).items():
            contexts = accumulate(roles, Context.then, initial=Context(number))
            lines_taking.update(dict.fromkeys(zip(contexts, (*roles, MARK), strict=True), lines))
    return lines_taking
