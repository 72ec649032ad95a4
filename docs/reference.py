"""Writes reference.md beside this file, from the docstrings and from the comments on the fields of settings."""

import ast
import inspect
import re
import typing
from collections.abc import Collection, Iterator
from pathlib import Path

import ritornel
import ritornel.extend
import ritornel.nn
import ritornel.school
from ritornel.api.crossval import CrossValidation
from ritornel.api.preparation import VocabularySettings
from ritornel.cli.groups import ReadingOptions
from ritornel.core.corpus import Tally
from ritornel.data.reading import Reading, Record
from ritornel.memories import MEMORIES
from ritornel.models.melody import fit as melody
from ritornel.models.network.controller import fit as controller
from ritornel.models.network.controller import recipe
from ritornel.models.network.training import settings as network
from ritornel.models.ngram import fit as ngram
from ritornel.models.ppm import fit as ppm
from ritornel.options import Options
from ritornel.rules.machine.settings import MachineSettings
from ritornel.rules.programs import fit as program

PAGE = Path(__file__).with_suffix(".md")
MODULES = ritornel, ritornel.extend, ritornel.nn, ritornel.school
BESIDE_ALL = {ritornel: [ritornel.Classifier, CrossValidation]}
ONLY_RETURNED = (
    ritornel.Model,
    ritornel.Stream,
    ritornel.Hypotheses,
    ritornel.Trace,
    ritornel.MemoryTrace,
    CrossValidation,
)
_KEYWORDS = inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.VAR_KEYWORD
# A field's own default is what an older stored model means. Its comment ends in this where training has another.
_CHOSEN = "; `train` chooses "
INTRODUCTION = """# Reference

Everything that is public, written from the source by `make reference`. In a signature, `...` stands for the keywords
listed below it, which default to None unless shown. A name after a dot is an attribute.
"""
ON_SETTINGS = """## Settings

Give them as `--set KEY=VALUE`, in `--config FILE.toml`, or as keyword arguments of `train`. Each is shown with its
default, where * depends on the data. One marked † may differ with `--label`, `--relations` or the kind of memory.
`ritornel info` shows those used.
"""


def public() -> Iterator[tuple[str, object]]:
    """Each public function, class, method and property, by its full name. An inherited method comes once."""
    seen = set()
    for module in MODULES:
        for value in [*(getattr(module, name) for name in module.__all__), *BESIDE_ALL.get(module, ())]:
            yield (prefix := f"{module.__name__}.{value.__name__}"), value
            for owner in getattr(value, "__mro__", ()):
                for name, member in vars(owner).items():
                    function = getattr(member, "__func__", getattr(member, "fget", member))
                    own = inspect.isfunction(function) and function.__module__.startswith("ritornel")
                    if own and not name.startswith("_") and name != "extra_repr" and function not in seen:
                        seen.add(function)
                        if inspect.getattr_static(value, name) is member:
                            yield f"{prefix}.{name}", member if isinstance(member, property) else getattr(value, name)


def parameters(value: object) -> list[inspect.Parameter]:
    """Those that a user gives."""
    if isinstance(value, property) or value in ONLY_RETURNED:
        return []
    return [parameter for name, parameter in inspect.signature(value).parameters.items() if name != "self"]


def parts(value: object) -> tuple[str, dict[str, dict[str, str]]]:
    """The prose of a docstring, and the entries of its sections `Args` and `Attributes`."""
    text = value.__doc__ if inspect.isclass(value) else inspect.getdoc(value)  # only a method may inherit one
    prose, *sections = re.split(r"^(Args|Attributes):\n", inspect.cleandoc(text or ""), flags=re.MULTILINE)
    entries = {
        title: {name: " ".join(text.split()) for name, text in re.findall(r"^    (\S+): (.*(?:\n {8}.*)*)", body, re.M)}
        for title, body in zip(sections[::2], sections[1::2], strict=True)
    }
    return prose.strip(), entries


def _with_default(parameter: inspect.Parameter) -> str:
    """As it is written in a signature, but without a default of None."""
    if parameter.default is None:
        return parameter.name
    return str(parameter.replace(annotation=inspect.Parameter.empty))


def _call(name: str, value: object, described: Collection[str]) -> str:
    """The name with its arguments. `...` stands for the keywords that have an entry of their own."""
    if isinstance(value, property) or value in ONLY_RETURNED:
        return name
    given = [parameter.replace(annotation=inspect.Parameter.empty) for parameter in parameters(value)]
    shown = [each for each in given if each.kind not in _KEYWORDS or each.name not in described]
    signature = str(inspect.Signature(shown))
    if len(shown) == len(given):
        return name + signature
    if "**" in signature:
        return name + signature.replace("**", "..., **")
    return f"{name}{signature[:-1]}, ...)" if shown else f"{name}(...)"


def _entry(name: str, value: object) -> str:
    """A heading for a function or a class, and a paragraph for a member of a class."""
    prose, sections = parts(value)
    arguments = {argument.lstrip("*"): meaning for argument, meaning in sections.get("Args", {}).items()}
    *_, owner, own_name = name.split(".")
    if owner[0].isupper():
        text = f"**`{_call(f'{owner}.{own_name}', value, arguments)}`** {prose}\n"
    else:
        text = f"### `{_call(own_name, value, arguments)}`\n\n{prose}\n"
    entries = []
    for parameter in parameters(value):
        if parameter.name in arguments:
            shown = _with_default(parameter) if parameter.kind in _KEYWORDS else parameter.name
            entries.append(f"- `{shown}`: {arguments[parameter.name]}\n")
    for attribute, meaning in sections.get("Attributes", {}).items():
        entries.append(f"- `.{attribute}`: {meaning}\n")
    return text + "\n" + "".join(entries) if entries else text


def comments(settings: type[Options]) -> dict[str, str]:
    """What stands beside each field, or else on the line above it."""
    found = {}
    for owner in reversed(settings.__mro__[: settings.__mro__.index(Options)]):
        lines = inspect.getsource(owner).splitlines()
        for field in ast.parse("\n".join(lines)).body[0].body:
            if isinstance(field, ast.AnnAssign):
                comment = lines[field.end_lineno - 1].partition("  # ")[2]
                above = lines[field.lineno - 2].strip()
                if not comment and above.startswith("# "):
                    comment = above.removeprefix("# ")
                found[field.target.id] = comment
    return found


def groups() -> list[tuple[str, type[Options], Collection[str], Collection[str]]]:
    """Each group of settings, with those whose defaults depend on the data, and those that other options change."""
    tally = Tally([Record(["a"], "", 1, 1)], Reading(), True)
    corpus = tally.corpus(tally.vocabulary())
    of_networks = {*network._label_defaults(corpus), "stacks", "capacity", "prior"}
    of_memories = {name for memory in MEMORIES for name in recipe.defaults(memory)} | {"window", "restarts"}
    return [
        ("Every model", VocabularySettings, (), ()),
        ("Networks", network.Settings, network._symbol_defaults(corpus, "lstm"), of_networks),
        ("Memories", controller.MemorySettings, (), {*of_memories, *controller._FOR_LABELS}),
        ("The default melody model", melody.Settings, melody.defaults(1), ()),
        ("N-grams", ngram.Settings, (), ()),
        ("PPM", ppm.Settings, {"models"}, ()),
        ("Rules: `--model machine`", MachineSettings, (), ()),
        ("Programs", program.Settings, (), ()),
    ]


def _settings(title: str, settings: type[Options], by_data: Collection[str], by_options: Collection[str]) -> str:
    rows = []
    for name, comment in comments(settings).items():
        field = settings.model_fields[name]
        comment, _, chosen = comment.partition(_CHOSEN)
        default = "*" if name in by_data else chosen or _spelled(field.default)
        choices = [f"`{choice}`" for choice in _choices(field.annotation)]
        listed = f"or {choices[0]}" if len(choices) == 1 else ", ".join(choices)
        setting = f"`{name}={default}`" if default else f"`{name}`"
        if name in by_options and name not in by_data:
            setting += "†"
        rows.append(f"- {setting}: {comment} ({listed})\n" if choices else f"- {setting}: {comment}\n")
    return f"### {title}\n\n" + "".join(rows)


def _spelled(value: object) -> str:
    return ",".join(value) if isinstance(value, tuple) else "" if value is None else str(value).lower()


def _choices(annotation: object) -> list[object]:
    inner = typing.get_args(annotation)
    return list(inner) if typing.get_origin(annotation) is typing.Literal else [c for a in inner for c in _choices(a)]


def page() -> str:
    options = [(name, hint.__metadata__[0].help) for name, hint in ReadingOptions.__annotations__.items()]
    options.append(("label", "The column of each sequence's class, which makes `train` fit a classifier."))
    reading = "".join(f"- `{name}`: {meaning}\n" for name, meaning in options)
    blocks = [INTRODUCTION, f"## Reading options\n\n{reading}", ON_SETTINGS]
    blocks += [_settings(*group) for group in groups()]
    headings = {f"{module.__name__}.{module.__all__[0]}": f"## `{module.__name__}`\n" for module in MODULES}
    for name, value in public():
        blocks += [headings[name], _entry(name, value)] if name in headings else [_entry(name, value)]
    return "\n".join(blocks)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
