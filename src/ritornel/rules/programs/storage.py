"""A program as JSON, which is checked when it is read and runs no Python."""

from collections.abc import Sequence
from typing import Any

from ritornel.rules.programs.language import LOOP_INPUTS, Program
from ritornel.rules.programs.primitives import LOOPS, PRIMITIVES
from ritornel.rules.programs.primitives.limits import Value

_MOST_PARTS = 5000
_DEEPEST = 60  # levels of a program
_DEEPEST_CONSTANT = 6  # levels of lists


def store(program: Program) -> list[Any]:
    """The operation, the parameter, and then the arguments."""
    parameter = program.parameter
    if program.operation == "skill":
        parameter = store(parameter)
    elif program.operation == "table":
        parameter = list(parameter.items())
    return [program.operation, parameter, *map(store, program.arguments)]


def restore(stored: Any, inputs: Sequence[Any]) -> Program:
    """The program that `store` gave. Raises ValueError unless it is well formed, and reads only these `inputs`."""
    return _Reader().read(stored, inputs, 0)


class _Reader:
    def __init__(self) -> None:
        self._parts = 0

    def read(self, node: Any, inputs: Sequence[Any], depth: int) -> Program:
        self._parts += 1
        if depth > _DEEPEST or self._parts > _MOST_PARTS:
            raise ValueError("its program is too large")
        operation, held, *rest = node
        if operation == "skill":
            parameter: Any = self.read(held, range(len(rest)), depth + 1)
        else:
            parameter = _frozen(held)
            if len(rest) != _arity(operation):
                raise ValueError(f"{operation!r} has {len(rest)} arguments")
        if operation == "input" and (parameter not in inputs or isinstance(parameter, bool)):
            raise ValueError(f"unknown input {parameter!r}")
        if operation == "table":
            return Program(operation, (), dict(parameter))
        if operation in LOOPS:
            if parameter not in range(1, _DEEPEST):
                raise ValueError("a loop has no depth")
            inner = [*inputs, *((parameter, name) for name in LOOP_INPUTS)]
            arguments = [self.read(rest[0], inputs, depth + 1), self.read(rest[1], inner, depth + 1)]
        else:
            arguments = [self.read(part, inputs, depth + 1) for part in rest]
        return Program(operation, tuple(arguments), parameter)


def _arity(operation: str) -> int:
    if operation in ("input", "constant", "table"):
        return 0
    if operation in LOOPS:
        return 2
    if operation not in PRIMITIVES:
        raise ValueError(f"unknown operation {operation!r}")
    return PRIMITIVES[operation].arity


def _frozen(value: Any, depth: int = 0) -> Value:
    if isinstance(value, list | tuple) and depth < _DEEPEST_CONSTANT:
        return tuple(_frozen(item, depth + 1) for item in value)
    if not isinstance(value, int | str | None):
        raise ValueError("a constant is no whole number, text or list")
    return value
