"""Where the names of a trace stand, and what else it holds."""

from collections.abc import Hashable, Iterator

from pydantic import Field, NonNegativeInt

from ritornel.core.law import Event, Symbol, counted, quoted
from ritornel.data.attributes import COLUMN, TEXT, feature_name
from ritornel.options import Options
from ritornel.rules.cases import listed
from ritornel.rules.names.words import any_of


class _Cell(float):
    """A name in a column. It equals the number that stands for it, and a reason can spell it."""

    __slots__ = ("event",)
    event: Event


class Syntax(Options):
    others: list[str] = Field(default_factory=list)  # symbols that may come without a name, at any time
    column: str | None = None  # the feature that holds the names, if they do not follow their verbs
    name_first: bool = False  # whether a name comes before its verb
    standing: list[str | float] = Field(default_factory=list)  # names that take any verb at any time
    arguments: dict[str, NonNegativeInt] = Field(default_factory=dict)  # how many symbols may follow a verb's name

    def name_in(self, symbol: Symbol) -> float | None:
        """NaN for a gap, and None if the symbol came without the column."""
        if self.column is None or not isinstance(symbol, Event) or self.column not in symbol.attributes:
            return None
        cell = _Cell(symbol.attributes[self.column])
        cell.event = symbol
        return cell

    def called(self, name: Hashable) -> str:
        """Without its row, a column's text is known only by its digest."""
        if self.column is None:
            return quoted(name if isinstance(name, str | int) else str(name))
        column = self.column.removeprefix(COLUMN)
        row = name.event.row if isinstance(name, _Cell) else {}
        written = next((str(cell) for title, cell in row.items() if feature_name(str(title)) == self.column), None)
        if isinstance(name, float) and abs(name) < TEXT:
            written = f"{name:.15g}"
        return f"the {column}" if written is None else f"the {column} {quoted(written)}"

    def sentences(self) -> Iterator[str]:
        beside = "comes before its verb" if self.name_first else "follows its verb"
        where = f"stands in the column {quoted(self.column[len(COLUMN) :])}" if self.column else beside
        yield f"The name {where}, and may be one that training never had."
        for count in sorted(set(self.arguments.values())):
            verbs = any_of(verb for verb, own in self.arguments.items() if own == count)
            yield f"After {verbs} and its name may come {counted(count, 'argument')}, of any value."
        if self.standing:
            spelled = [name for name in self.standing if isinstance(name, str) or abs(name) < TEXT]
            names = [quoted(name if isinstance(name, str) else f"{name:.15g}") for name in spelled]
            if len(spelled) < len(self.standing):
                names.append(counted(len(self.standing) - len(spelled), "common name"))
            yield f"The rules do not bind {listed(names, 'and')}, which in training had no beginning or no end."
        if self.others:
            yield f"Without a name, and at any time, may come {any_of(self.others)}."
