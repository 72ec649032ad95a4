"""The rules of the first release, whose operations were its own, in the language of the program family."""

import ast
from typing import Any

from ritornel.rules.programs.language import LOOP_INPUTS
from ritornel.rules.programs.primitives import LOOPS

_SMALL = "item(range(0, 100), add(number(b), 1))"  # b as a number; blank unless it is from 0 to 100
_ONLY = "item(chunks(distinct({0}), if_(equal(length(distinct({0})), 1), 1, 0)), 1)"  # blank unless its items are alike
_MOST = "item(" + _ONLY.format("keep(a, equal({0}, {1}(each(a, {0}))))") + ", 1)"  # blank if two items tie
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
    """A program as that release stored it, as the present one would store it."""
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
            truths = {"True": True, "False": False} if old["arguments"][0]["operation"] in _TRUTHS else {}
            entries = [(truths.get(key, key), answer) for key, answer in parameter.items()]
            return ["lookup", None, *arguments, ["table", entries]]
        case "concatenated" | "together":
            whole = arguments[0] if arguments else ["constant", ""]
            for part in arguments[1:]:
                if operation == "together":
                    whole = ["concat", None, whole, ["constant", "\t"]]
                whole = ["concat", None, whole, part]
            return whole

    definition = _definition(operation, parameter, len(arguments))
    # Putting the arguments in a list beside the result makes it blank if one of them is.
    may_be_blank = any(argument[0] not in ("input", "constant") for argument in arguments)
    if operation == "even":
        definition = f"item(concat(list({definition}), list(number(a))), 1)"
    elif operation in _LENIENT and may_be_blank:
        definition = f"item(concat(list({definition}), concat(list(a), list(b))), 1)"
    names = {"p": ["constant", parameter], "b": ["constant", parameter]}
    for name in LOOP_INPUTS:
        names[name] = ["input", (1, name)]
    for number, name in enumerate("abc"[: len(arguments)]):
        names[name] = ["input", number]
    return ["skill", _parsed(ast.parse(definition, mode="eval").body, names), *arguments]


def _definition(operation: str, parameter: Any, argument_count: int) -> str:
    """In the notation of `_DEFINITIONS`."""
    if operation == "item":  # places were counted from 0
        place = parameter + 1 if parameter >= 0 else parameter
        return f"item(a, {place:d})"
    if operation == "sliced":
        start, stop, *step = (bound or 0 for bound in parameter)
        up_to_stop = f"take(a, {stop:d})" if stop > 0 else f"drop(a, {stop:d})"
        sliced = f"take({up_to_stop}, {start:d})" if start < 0 else f"drop({up_to_stop}, {start:d})"
        return f"each(chunks({sliced}, 2), item(item, 1))" if step else sliced  # the only step was 2
    if operation in _UNCHANGED:
        return f"{operation}({', '.join('ab'[:argument_count])})"
    if operation not in _DEFINITIONS:
        raise ValueError(f"unknown operation {operation!r}")
    return _DEFINITIONS[operation]


def _parsed(node: ast.expr, names: dict[str, Any]) -> list[Any]:
    if isinstance(node, ast.Call):
        name = ast.unparse(node.func).removesuffix("_")
        return [name, 1 if name in LOOPS else None, *(_parsed(argument, names) for argument in node.args)]
    return names[node.id] if isinstance(node, ast.Name) else ["constant", ast.literal_eval(node)]
