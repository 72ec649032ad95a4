"""What the fields of a question stand for. Each sort of operand reads its field, and gives each symbol a role there."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from ritornel.core.law import Symbol, either, quoted
from ritornel.rules.function.expressions import OPERATORS, ORDERS, value_of
from ritornel.rules.function.numerals import Numerals
from ritornel.rules.spelled_lines import Line

# Symbols that act alike share a role. Any other symbol is its own role, and no symbol is a negative number.
Role = Symbol
ITEM, NUMERAL, OPERATOR = -1, -2, -3


@dataclass(frozen=True)
class Operand(ABC):
    """`alphabet` limits its items, or its numbers if each is one symbol. None allows any."""

    kind: ClassVar[str]  # of its value, as the program search calls it

    numerals: Numerals | None = None
    alphabet: tuple[str, ...] | None = None

    @abstractmethod
    def value(self, field: Line) -> Any:
        """Raises ValueError if it has none, with words that go on from the operand's name."""

    @property
    @abstractmethod
    def words(self) -> str:
        """What it is."""

    def role(self, symbol: Symbol) -> Role:
        if self.alphabet is not None and symbol not in self.alphabet:
            return symbol
        if self.numerals is None:
            return ITEM
        return NUMERAL if self.numerals.takes(symbol) else symbol

    def members(self, role: Role) -> Collection[Symbol] | None:
        """The symbols that have a role; None if there is no end to them."""
        if role not in (ITEM, NUMERAL):
            return (role,)
        return tuple(self.numerals.digits) if self.numerals and self.numerals.base else self.alphabet

    @property
    def _spelling_words(self) -> str:
        if self.alphabet is not None:
            return f" ({either(map(quoted, self.alphabet))})"
        return self.numerals.words + self.numerals.padding_words if self.numerals else ""


@dataclass(frozen=True)
class Fixed(Operand):
    """A field that is the same in every line, and is no input of the program."""

    kind = ""
    words = ""

    def value(self, field: Line) -> Line:
        return field

    def role(self, symbol: Symbol) -> Role:
        return symbol


@dataclass(frozen=True)
class Symbols(Operand):
    kind = "[t"

    def value(self, field: Line) -> Line:
        return field

    @property
    def words(self) -> str:
        return f"a list of symbols{self._spelling_words}"


@dataclass(frozen=True)
class Number(Operand):
    kind = "n"
    numerals: Numerals = Numerals()  # noqa: RUF009 - it is frozen

    def value(self, field: Line) -> int:
        tokens = self.numerals.tokens(field)
        if len(tokens) != 1 or not isinstance(tokens[0], int):
            raise ValueError("is not one number")
        return tokens[0]

    @property
    def words(self) -> str:
        return f"a number{self._spelling_words}"


@dataclass(frozen=True)
class Numbers(Operand):
    """Whatever else the field has only separates them."""

    kind = "[n"
    numerals: Numerals = Numerals()  # noqa: RUF009

    def value(self, field: Line) -> tuple[int, ...]:
        return tuple(token for token in self.numerals.tokens(field) if isinstance(token, int))

    @property
    def words(self) -> str:
        return f"a list of numbers{self._spelling_words}"


@dataclass(frozen=True)
class Expression(Operand):
    kind = "n"
    numerals: Numerals = Numerals()  # noqa: RUF009
    operators: tuple[str, ...] = ()
    order: str = "usual"  # one of ORDERS

    def value(self, field: Line) -> int:
        return value_of(self.numerals.tokens(field), self.order)

    def role(self, symbol: Symbol) -> Role:
        return OPERATOR if symbol in self.operators else super().role(symbol)

    def members(self, role: Role) -> Collection[Symbol] | None:
        return self.operators if role == OPERATOR else super().members(role)

    @property
    def words(self) -> str:
        operators = either(map(quoted, self.operators))
        return f"the value of an expression with {operators}, {ORDERS[self.order]}, of numbers{self._spelling_words}"


_SORTS: dict[str, type[Operand]] = {own.__name__.lower(): own for own in (Fixed, Symbols, Number, Numbers, Expression)}


def stored_operand(operand: Operand) -> dict[str, Any]:
    return {"sort": type(operand).__name__.lower()} | asdict(operand)


def restored_operand(stored: Mapping[str, Any]) -> Operand:
    fields = dict(stored)
    for name in "alphabet", "operators":
        if fields.get(name) is not None:
            fields[name] = tuple(map(str, fields[name]))
    sort = _SORTS[fields.pop("sort")]
    fields["numerals"] = None if sort in (Fixed, Symbols) else Numerals(**fields["numerals"])
    if fields.get("order", "usual") not in ORDERS or not OPERATORS.keys() >= set(fields.get("operators", ())):
        raise ValueError("an expression of its function law is damaged")
    return sort(**fields)
