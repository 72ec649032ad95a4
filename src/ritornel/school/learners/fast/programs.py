"""The language of the learner's rules: small expressions over texts, lists of texts and truths.

The operations are all about identity, order and number. None mentions a word.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain, groupby, zip_longest
from typing import Any

from ritornel.school.learners.fast.examples import WORD
from ritornel.school.learners.fast.templates import Spans

Items = tuple[str, ...]
_MOST_REPEATS = 100
_LONGEST_REPETITION = 1_000_000  # characters; repetitions can nest


def _small(number: str) -> int:
    if not 0 <= int(number) <= _MOST_REPEATS:
        raise ValueError(number)
    return int(number)


def _repeated(text: str, times: int) -> str | None:
    return text * times if len(text) * times <= _LONGEST_REPETITION else None


def _only(items: Items, measure: Callable[[str], int]) -> str | None:
    """The item that measures most, unless another ties with it."""
    best = max(map(measure, items))
    winners = {item for item in items if measure(item) == best}
    return winners.pop() if len(winners) == 1 else None


def _beside(items: Items, item: str, offset: int) -> str | None:
    place = items.index(item) + offset
    return items[place] if place >= 0 else None


def _made_of(text: str, pieces: Items) -> bool:
    reached = {0}
    for place in range(len(text)):
        if place in reached:
            reached.update(place + len(piece) for piece in pieces if text.startswith(piece, place))
    return len(text) in reached


#: Each takes the values of its arguments, then its parameter if it has one. It fails by giving None or by raising
#: IndexError or ValueError.
OPERATIONS: dict[str, Callable[..., Any]] = {
    # text to list
    "words": lambda text: tuple(WORD.findall(text)),
    "letters": lambda text: tuple("".join(text.split())),
    "chunks": lambda text: tuple(text.split()),
    "fields": lambda text, mark: tuple(field.strip() for field in text.split(mark)),
    "copies": lambda text, number: (text,) * _small(number),
    # list to list
    "reversed": lambda items: items[::-1],
    "sorted": lambda items: tuple(sorted(items, key=lambda item: (len(item) if item.isdigit() else 0, item))),
    "distinct": lambda items: tuple(dict.fromkeys(items)),
    "squeezed": lambda items: tuple(item for item, _ in groupby(items)),
    "doubled": lambda items: tuple(item for item in items for _ in range(2)),
    "rotated": lambda items, by: items[by:] + items[:by],
    "sliced": lambda items, bounds: items[slice(*bounds)],
    "ignoring": lambda items, unwanted: tuple(item for item in items if item not in unwanted),
    "without": lambda items, unwanted: tuple(item for item in items if item != unwanted),
    "shared": lambda items, others: tuple(item for item in items if item in others),
    "unshared": lambda items, others: tuple(item for item in items if item not in others),
    "including": lambda items, item: items if item in items else (*items, item),
    "woven": lambda items, others: tuple(filter(None, chain(*zip_longest(items, others)))),
    "taken": lambda items, number: items[: _small(number)],
    # list to text
    "joined": lambda items, separator: separator.join(items),
    "item": lambda items, place: items[place],
    "numbered": lambda items, number: items[_small(number) - 1],
    "beside": _beside,
    "middle": lambda items: items[len(items) // 2],
    "longest": lambda items: _only(items, len),
    "shortest": lambda items: _only(items, lambda item: -len(item)),
    "commonest": lambda items: _only(items, items.count),
    "rarest": lambda items: _only(items, lambda item: -items.count(item)),
    "pattern": lambda items: " ".join(str(items.index(item)) for item in items),
    # text to text
    "upper": str.upper,
    "lower": str.lower,
    "swapcase": str.swapcase,
    "capitalised": str.capitalize,
    "backwards": lambda text: text[::-1],
    "replaced": str.replace,
    "times": lambda text, number, fewer: _repeated(text, _small(number) - fewer),
    # numbers, which are texts in decimal
    "length": lambda items: str(len(items)),
    "count": lambda items, item: str(items.count(item)),
    "place": lambda items, item: str(items.index(item) + 1),
    "total": lambda items: str(sum(map(int, items))),
    "plus": lambda number, step: str(int(number) + step),
    "sum": lambda first, second: str(int(first) + int(second)),
    "difference": lambda first, second: str(int(first) - int(second)),
    "product": lambda first, second: str(int(first) * int(second)),
    # truths
    "even": lambda number: int(number) % 2 == 0,
    "greater": lambda first, second: int(first) > int(second),
    "equal": lambda first, second: first == second,
    "has": lambda whole, part: part in whole,
    "starts": str.startswith,
    "ends": str.endswith,
    "has_all": lambda whole, parts: all(part in whole for part in parts),
    "has_any": lambda whole, parts: any(part in whole for part in parts),
    "made_of": _made_of,
    "both": lambda first, second: first and second,
    # anything
    "together": lambda *parts: "\t".join(map(str, parts)),
    "concatenated": lambda *parts: "".join(parts),
    "looked_up": lambda key, table: table.get(str(key)),
}
#: These read the scene, or run a program of one variable that is their parameter.
SPECIAL = frozenset({"variable", "stretch", "heard", "mention", "text", "applied", "each"})


class Scene:
    """An example seen through a template, with the values that programs have had on it."""

    __slots__ = ("heard", "known", "mentions", "pieces", "spans")

    def __init__(self, heard: str, spans: Spans, mentions: dict[str, str]) -> None:
        self.heard, self.spans, self.mentions = heard, spans, mentions
        self.known: dict[Program, Any] = {}
        #: For an answer, the programs whose value stands at each place in it.
        self.pieces: dict[str, dict[int, list[Program]]] = {}


class Program:
    """An operation on the values of other programs. `cost` is its description length, roughly in bits."""

    __slots__ = ("_function", "arguments", "cost", "operation", "parameter")

    def __init__(self, operation: str, cost: float, *arguments: "Program", parameter: Any = None) -> None:
        self.operation, self.arguments, self.parameter = operation, arguments, parameter
        self._function = OPERATIONS.get(operation)
        for argument in arguments:
            cost += argument.cost
        self.cost: float = cost

    @property
    def is_table(self) -> bool:
        return self.operation == "looked_up"

    def value(self, scene: Scene) -> Any:
        """A text, a tuple of texts or a truth; None where the program does not apply."""
        known = scene.known
        if self in known:
            return known[self]
        values = []
        for argument in self.arguments:
            value = known[argument] if argument in known else argument.value(scene)
            if value is None:
                return None
            values.append(value)
        if self._function is None:
            result = self._special(scene, values)
        else:
            if self.parameter is not None:
                values.append(self.parameter)
            try:
                result = self._function(*values)
            except (IndexError, ValueError):
                result = None
        known[self] = result
        return result

    def _special(self, scene: Scene, values: list[Any]) -> Any:
        match self.operation:
            case "variable":
                return scene.heard[slice(*scene.spans[self.parameter])]
            case "stretch":
                return scene.heard[scene.spans[self.parameter[0]][0] : scene.spans[self.parameter[1]][1]]
            case "heard":
                return scene.heard
            case "mention":
                return scene.mentions.get(values[0])
            case "text":
                return self.parameter
            case "applied":
                return _call(self.parameter, values[0])
        results = tuple(_call(self.parameter, item) for item in values[0])
        return None if None in results else results

    def parts(self) -> Iterator["Program"]:
        yield self
        for argument in self.arguments:
            yield from argument.parts()

    def __str__(self) -> str:
        if self.operation == "variable":
            return f"${self.parameter + 1}"
        if self.operation == "text":
            return repr(self.parameter)
        if self.operation == "concatenated":
            return " + ".join(map(str, self.arguments)) or "''"
        shown = [str(argument) for argument in self.arguments]
        if isinstance(self.parameter, dict):
            shown.append(f"table of {len(self.parameter)}")
        elif isinstance(self.parameter, Program):
            shown.append("{" + re.sub(r"\$1\b", "it", str(self.parameter)) + "}")
        elif self.parameter is not None:
            shown.append(repr(self.parameter))
        return f"{self.operation}({', '.join(shown)})"


@lru_cache(maxsize=16384)
def _call(program: Program, text: str) -> Any:
    """The value of a program of one variable."""
    return program.value(Scene(text, ((0, len(text)),), {}))


def variable(slot: int = 0) -> Program:
    return Program("variable", 1.0, parameter=slot)


def literal(text: str) -> Program:
    return Program("text", 0.4 * len(WORD.findall(text)), parameter=text)
