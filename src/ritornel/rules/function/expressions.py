"""The value of an arithmetic expression, by Dijkstra's shunting yard."""

import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ritornel.rules.function.numerals import Token


class _Operator(NamedTuple):
    function: Callable[[int, int], int]
    precedence: int


OPERATORS = {
    **dict.fromkeys(["+", "plus"], _Operator(operator.add, 1)),
    **dict.fromkeys(["-", "−", "minus"], _Operator(operator.sub, 1)),
    **dict.fromkeys(["*", "×", "·", "x", "times"], _Operator(operator.mul, 2)),
    **dict.fromkeys(["/", "÷", "div"], _Operator(operator.floordiv, 2)),
    **dict.fromkeys(["%", "mod"], _Operator(operator.mod, 2)),
}
_SIGNS = "-", "−"  # which negate, where a value is due
_NEGATION = "negation"  # as a subtraction from 0, which goes before any other operator
_APPLIED = OPERATORS | {_NEGATION: OPERATORS["-"]}
OPENING, CLOSING = "(", ")"

# The orders in which operators may be applied, by their stored names.
ORDERS = {
    "usual": "taken in the usual order",
    "left": "taken from left to right",
    "right": "taken from right to left",
}


def value_of(tokens: Sequence[Token], order: str) -> int:
    """Raises ValueError, which says why, if it has none."""
    if not _is_balanced(tokens):
        raise ValueError("has a bracket without its partner")
    values: list[int] = []
    waiting: list[str] = []  # operators and opening brackets

    def apply_those_before(later: str | None) -> None:
        while waiting and waiting[-1] != OPENING and (later is None or _goes_first(waiting[-1], later, order)):
            right = values.pop()
            try:
                values[-1] = _APPLIED[waiting.pop()].function(values[-1], right)
            except ZeroDivisionError:
                raise ValueError("divides by zero") from None

    needs_a_value = True
    for token in [OPENING, *tokens, CLOSING]:
        if needs_a_value and token in _SIGNS:
            values.append(0)
            waiting.append(_NEGATION)
            continue
        if needs_a_value != (isinstance(token, int) or token == OPENING):
            raise ValueError("is no expression")
        if isinstance(token, int):
            values.append(token)
        elif token == OPENING:
            waiting.append(token)
        elif token == CLOSING:
            apply_those_before(None)
            waiting.pop()
        elif token in OPERATORS:
            apply_those_before(token)
            waiting.append(token)
        else:
            raise ValueError("is no expression")
        needs_a_value = not isinstance(token, int) and token != CLOSING
    return values[0]


def _is_balanced(tokens: Sequence[Token]) -> bool:
    depth = 0
    for token in tokens:
        if token == OPENING:
            depth += 1
        elif token == CLOSING:
            depth -= 1
        if depth < 0:
            return False
    return depth == 0


def _goes_first(earlier: str, later: str, order: str) -> bool:
    if earlier == _NEGATION:
        return True
    if order == "usual":
        return OPERATORS[earlier].precedence >= OPERATORS[later].precedence
    return order == "left"
