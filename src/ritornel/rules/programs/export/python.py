"""A program as a Python function that needs only the standard library."""

import builtins
import inspect
import keyword
import pprint
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ritornel.rules.programs.cells import CellType, typed
from ritornel.rules.programs.concatenation import in_turn
from ritornel.rules.programs.export import runtime
from ritornel.rules.programs.export.bundle import Bundle
from ritornel.rules.programs.export.names import identifiers
from ritornel.rules.programs.language import Program, branches
from ritornel.rules.programs.primitives import LOOPS, PRIMITIVES
from ritornel.rules.programs.rewriting.grammar import grammar_of
from ritornel.rules.programs.rewriting.words import describe_rule, how_to_read, read_rules
from ritornel.rules.programs.steps import in_steps, unused_name

_INDENT = "    "
_LONGEST_LITERAL = 60  # characters; a longer table or list gets a name of its own
_SYNTAX = {"if": "({1} if {0} else {2})", "and": "({0} and {1})", "not": "(not {0})", "equal": "({0} == {1})"}
_HEADING = '"""Written by Ritornel. `fill` takes the cells of one row, and gives its answer, or None if it has none."""'


def as_python(program: Program, columns: Sequence[str], kinds: Sequence[str], cell_type: CellType) -> str:
    """`columns` and `kinds` are those of the inputs, and then of the target."""
    # The first pass finds out which helpers there are, so that in the second no variable hides one.
    trial = _Module(set())
    trial.fill(program, columns, kinds, cell_type)
    module = _Module(trial.names())
    return module.source(module.fill(program, columns, kinds, cell_type))


class _Module:
    def __init__(self, helpers: set[str]) -> None:
        self._reserved = {*helpers, *keyword.kwlist, *dir(builtins), "fill", "answer"}
        self._bundle = Bundle()
        self._decorator = self._bundle.add(runtime.blank_on_fault)
        self._called: set[str] = set()
        self._own: dict[str, str] = {}  # the source of skills, long constants and wrapped built-ins, by name
        self._leading: dict[str, str] = {}  # rewriting rules, which a reader wants first
        self._skills: dict[Program, str] = {}

    def names(self) -> set[str]:
        return self._bundle.names | self._own.keys()

    def source(self, fill: str) -> str:
        imports = sorted(self._bundle.imports, key=lambda line: (line.startswith("from"), line))
        helpers = [*self._bundle.sources(self._decorator, self._called), *self._own.values()]
        return "\n\n\n".join([_HEADING + "\n\n" + "\n".join(imports), *self._leading.values(), fill, *helpers]) + "\n"

    def fill(self, program: Program, columns: Sequence[str], kinds: Sequence[str], cell_type: CellType) -> str:
        parameters = identifiers(columns[:-1], self._reserved)
        opening = [f"# Makes {columns[-1]!r} from {', '.join(map(repr, columns[:-1]))}."]
        for name, kind in zip(parameters, kinds, strict=False):
            if kind == "[n":
                opening.append(f"{name} = tuple(map(int, {name}))")
            else:
                text_of = self._bundle.add(runtime.text_of)
                opening.append(
                    f"{name} = {text_of}({name})" if kind == "t" else f"{name} = tuple(map({text_of}, {name}))"
                )
        if kinds[-1] != "t":
            ending = "return None if answer is None else list(answer)"
        elif cell_type == "text":
            ending = "return answer"
        else:
            ending = f"return {self._bundle.add(typed)}(answer, {cell_type!r})"
        return _function("fill", parameters, [*opening, *self._statements(program, parameters), ending])

    def _statements(self, program: Program, parameters: Sequence[str]) -> list[str]:
        """They leave its value in `answer`."""
        steps, result = in_steps(program, {*self._reserved, *parameters})
        names: dict[Any, str] = dict(enumerate(parameters)) | {name: name for name in steps}
        lines = [f"{name} = {self._expression(step, names)}" for name, step in steps.items()]
        if result.operation != "if":
            return [*lines, f"answer = {self._expression(result, names)}"]
        for number, (test, then) in enumerate(branches(result)):
            lines.append(f"{'elif' if number else 'if'} {self._expression(test, names)}:" if test else "else:")
            lines.append(f"{_INDENT}answer = {self._expression(then, names)}")
        return lines

    def _expression(self, part: Program, names: Mapping[Any, str]) -> str:
        operation = part.operation
        if operation == "input":
            if isinstance(part.parameter, tuple):
                depth, name = part.parameter
                return f"_at{depth}.{name}"
            return names[part.parameter]
        if operation in ("constant", "table"):
            return self._literal(part.parameter)
        if operation == "rewrite" and part.arguments[1].operation == "constant":
            phrase = self._expression(part.arguments[0], names)
            return f"{self._primitive(operation)}({phrase}, {self._rules(part.arguments[1].parameter)})"
        arguments = [
            self._expression(one, names) for one in (in_turn(part) if operation == "concat" else part.arguments)
        ]
        if operation in _SYNTAX:
            return _SYNTAX[operation].format(*arguments)
        if operation in LOOPS:
            gather = self._bundle.add(LOOPS[operation].function)
            sequence, body = arguments
            return f"{self._helper(runtime.loop)}({gather}, {sequence}, lambda _at{part.parameter}: {body})"
        function = self._skill(part.parameter, len(arguments)) if operation == "skill" else self._primitive(operation)
        return f"{function}({', '.join(arguments)})"

    def _literal(self, value: object) -> str:
        if len(repr(value)) <= _LONGEST_LITERAL or isinstance(value, str):
            return repr(value)
        name = unused_name("TABLE", self._own)
        self._own[name] = f"{name} = (\n{textwrap.indent(pprint.pformat(value, sort_dicts=False), _INDENT)}\n)"
        return name

    def _rules(self, rules: tuple[tuple, ...]) -> str:
        grammar = grammar_of(rules)
        name = unused_name("RULES", self._leading)
        sentences = [f"{_INDENT}{describe_rule(rule)!r}," for rule in grammar.rules]
        self._leading[name] = "\n".join([f"# {how_to_read(grammar)}", f"{name} = [", *sentences, "]"])
        return f"{self._bundle.add(read_rules)}(*{name})"

    def _primitive(self, operation: str) -> str:
        function = runtime.concat if operation == "concat" else PRIMITIVES[operation].function
        if inspect.isfunction(function):
            return self._helper(function)
        name = f"{operation}_of" if hasattr(builtins, operation) else operation
        spelled = function.__qualname__
        if getattr(function, "__module__", "") == "_operator":
            self._bundle.imports.add("import operator")
            spelled = f"operator.{spelled}"
        self._own[name] = f"{name} = {self._decorator}({spelled})"
        return name

    def _helper(self, function: Callable[..., object]) -> str:
        self._called.add(function.__name__)
        return self._bundle.add(function)

    def _skill(self, body: Program, arity: int) -> str:
        if body not in self._skills:
            name = f"skill{len(self._skills) + 1}"
            self._skills[body] = name
            parameters = [f"given{number + 1}" for number in range(arity)]
            self._own[name] = _function(name, parameters, [*self._statements(body, parameters), "return answer"])
        return self._skills[body]


def _function(name: str, parameters: Sequence[str], lines: Sequence[str]) -> str:
    return "\n".join([f"def {name}({', '.join(parameters)}):", *(_INDENT + line for line in lines)])
