"""The rules of the first release, whose operations were its own, in the language of the program family."""

import ast
from typing import Any

from ritornel.rules.programs.language import LOOP_INPUTS
from ritornel.rules.programs.primitives import LOOPS

_SMALL = "item(range(0, 100), add(number(b), 1))"
_ONLY = "item(chunks(distinct({0}), if_(equal(length(distinct({0})), 1), 1, 0)), 1)"
_MOST = "item(" + _ONLY.format("keep(a, equal({0}, {1}(each(a, {0}))))") + ", 1)"
#: In these, a, b and c are the arguments, and p is the parameter. Numbers were texts.
_DEFINITIONS = {
    "letters": r"chunks(others(a, ' \t\n\r'), 1)",
    "chunks": "without(split(a, ' '), '')",
    "fields": "each(split(a, p), trim(item, ' '))",
    "copies": f"repeat(list(a), {_SMALL})",
    "reversed": "reverse(a)",
    "backwards": "reverse(a)",
    "sorted": "sort(a)",
    "squeezed": "each(runs(a), item(item, 1))",
    "doubled": "flatten(each(a, repeat(list(item), 2)))",
    "rotated": "rotate(a, p)",
    "ignoring": "others(a, p)",
    "unshared": "others(a, b)",
    "including": "concat(a, others(list(b), a))",
    "woven": "without(weave(a, b), '')",
    "taken": f"take(a, {_SMALL})",
    "joined": "join(a, b)",
    "numbered": f"item(a, if_(equal({_SMALL}, 0), -1, {_SMALL}))",
    "beside": "item(a, if_(greater(add(position(a, b), p), 0), add(position(a, b), p), 0))",
    "middle": "item(a, add(divide(length(a), 2), 1))",
    "longest": _MOST.format("length(item)", "max"),
    "shortest": _MOST.format("length(item)", "min"),
    "commonest": _MOST.format("count(a, item)", "max"),
    "rarest": _MOST.format("count(a, item)", "min"),
    "pattern": "join(each(a, text(subtract(position(a, item), 1))), ' ')",
    "swapcase": "join(each(a, if_(equal(item, lower(item)), upper(item), lower(item))), '')",
    "capitalised": "capitalise(a)",
    "replaced": "replace(a, b, c)",
    "times": f"repeat(a, subtract({_SMALL}, p))",
    "length": "text(length(a))",
    "count": "text(count(a, b))",
    "place": "text(position(a, b))",
    "total": "text(sum(each(a, number(item))))",
    "plus": "text(add(number(a), p))",
    "sum": "text(add(number(a), number(b)))",
    "difference": "text(subtract(number(a), number(b)))",
    "product": "text(multiply(number(a), number(b)))",
    "even": "equal(remainder(number(a), 2), 0)",
    "greater": "greater(number(a), number(b))",
    "has": "contains(a, b)",
    "starts": "equal(take(a, length(b)), b)",
    "ends": "equal(take(reverse(a), length(b)), reverse(b))",
    "has_all": "equal(keep(b, contains(a, item)), b)",
    "has_any": "greater(length(keep(b, contains(a, item))), 0)",
    "both": "and_(a, b)",
}
_UNCHANGED = "words", "distinct", "without", "shared", "upper", "lower", "equal", "made_of"
_TRUTHS = "even", "greater", "equal", "has", "starts", "ends", "has_all", "has_any", "made_of", "both"
#: A blank argument made every result blank. These would now give one all the same.
_LENIENT = "without", "count", "equal", "has", "starts", "ends", "has_all", "has_any", "made_of", "both"


def translated(old: dict[str, Any]) -> list[Any]:
    """A program as that release stored it, as `language.store` would."""
    operation = old["operation"]
    parameter: Any = old.get("parameter")
    arguments = [translated(argument) for argument in old.get("arguments", ())]
    match operation:
        case "variable" | "heard":
            return ["input", "heard" if parameter is None else parameter]
        case "stretch":
            return ["input", "{}-{}".format(*parameter)]
        case "text":
            return ["constant", parameter]
        case "mention":
            return ["lookup", None, *arguments, ["input", "mentions"]]
        case "applied":
            return ["skill", translated(old["inner"]), *arguments]
        case "each":
            return ["each", 1, *arguments, ["skill", translated(old["inner"]), ["input", (1, "item")]]]
        case "looked_up":
            keys = {"True": True, "False": False} if old["arguments"][0]["operation"] in _TRUTHS else {}
            return ["lookup", None, *arguments, ["table", [(keys.get(k, k), v) for k, v in parameter.items()]]]
        case "concatenated" | "together":
            joint = [["constant", "\t"]] * (operation == "together")
            whole, *rest = [part for one in arguments for part in (*joint, one)][len(joint) :] or [["constant", ""]]
            for part in rest:
                whole = ["concat", None, whole, part]
            return whole
        case "item":
            text = f"item(a, {parameter + (parameter >= 0):d})"
        case "sliced":
            start, stop, *step = (bound or 0 for bound in parameter)
            text = f"{'take' if start < 0 else 'drop'}({'take' if stop > 0 else 'drop'}(a, {stop:d}), {start:d})"
            text = f"each(chunks({text}, 2), item(item, 1))" if step else text
        case _ if operation in _DEFINITIONS or operation in _UNCHANGED:
            text = _DEFINITIONS.get(operation, f"{operation}({', '.join('ab'[: len(arguments)])})")
        case _:
            raise ValueError(f"unknown operation {operation!r}")
    if operation == "even" or (operation in _LENIENT and any(one[0] not in ("input", "constant") for one in arguments)):
        given = "list(number(a))" if operation == "even" else "concat(list(a), list(b))"
        text = f"item(concat(list({text}), {given}), 1)"
    names = {"p": ["constant", parameter], "b": ["constant", parameter]}
    names |= {name: ["input", (1, name)] for name in LOOP_INPUTS}
    names |= {name: ["input", number] for number, name in enumerate("abc"[: len(arguments)])}
    return ["skill", _parsed(ast.parse(text, mode="eval").body, names), *arguments]


def _parsed(node: ast.expr, names: dict[str, Any]) -> list[Any]:
    if isinstance(node, ast.Call):
        name = ast.unparse(node.func).removesuffix("_")
        return [name, 1 if name in LOOPS else None, *(_parsed(argument, names) for argument in node.args)]
    return names[node.id] if isinstance(node, ast.Name) else ["constant", ast.literal_eval(node)]
