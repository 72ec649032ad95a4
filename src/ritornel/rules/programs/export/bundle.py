"""Copies functions out of the package with all that they use, so that exported code runs the very same logic."""

import ast
import inspect
from collections.abc import Callable, Container
from functools import cache
from importlib import import_module
from typing import NamedTuple


class _Definition(NamedTuple):
    statement: ast.stmt
    source: str


@cache
def _definitions(module: str) -> dict[str, _Definition]:
    """The statement that binds each name at the top level of a module."""
    text = inspect.getsource(import_module(module))
    lines = text.splitlines()
    found = {}
    for statement in ast.parse(text).body:
        first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
        for name in _names_bound(statement):
            found[name] = _Definition(statement, "\n".join(lines[first - 1 : statement.end_lineno]))
    return found


def _names_bound(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef() | ast.ClassDef():
            return [statement.name]
        case ast.Import() | ast.ImportFrom():
            return [alias.name for alias in statement.names]
        case ast.Assign():
            return [node.id for node in ast.walk(statement.targets[0]) if isinstance(node, ast.Name)]
        case ast.AnnAssign():
            return [ast.unparse(statement.target)]
    return []


def _names_read(statement: ast.stmt) -> list[str]:
    """Those that are not its own parameters or variables."""
    nodes = list(ast.walk(statement))
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return [node.id for node in nodes if isinstance(node, ast.Name) and node.id not in own]


class Bundle:
    """Definitions, each after those that it uses, and the imports from the standard library that they need."""

    def __init__(self) -> None:
        self.imports: set[str] = set()
        self._definitions: dict[_Definition, str] = {}  # with a name that each binds
        self._visited: set[tuple[str, str]] = set()

    @property
    def names(self) -> set[str]:
        return {name for _, name in self._visited}

    def add(self, function: Callable[..., object]) -> str:
        self._add(function.__module__, function.__name__)
        return function.__name__

    def _add(self, module: str, name: str) -> None:
        definition = _definitions(module).get(name)
        if definition is None or (module, name) in self._visited:
            return
        self._visited.add((module, name))
        match definition.statement:
            case ast.Import():
                self.imports.add(f"import {name}")
            case ast.ImportFrom(module=str(origin)) if origin.startswith("ritornel."):
                self._add(origin, name)
            case ast.ImportFrom(module=origin):
                self.imports.add(f"from {origin} import {name}")
            case statement:
                for used in _names_read(statement):
                    self._add(module, used)
                self._definitions[definition] = name

    def sources(self, decorator: str, decorated: Container[str]) -> list[str]:
        return [
            f"@{decorator}\n{definition.source}" if name in decorated else definition.source
            for definition, name in self._definitions.items()
        ]
