"""What every command does with its arguments, whatever they are."""

import copy
import functools
import glob
import itertools
import os
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Any, get_type_hints

from typer.core import TyperCommand, TyperGroup, TyperOption

from ritornel.errors import InputError
from ritornel.files import PathText, check_apart

_OUTPUTS = ("output", "plot", "save", "store", "checkpoint")
_INPUTS = ("DATA", "FILE", "MODEL")  # the metavars of paths


class Given(dict[str, Any]):
    """A group of options, declared as a subclass's annotations. It holds those that the user gave."""


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer sees it: each parameter that is a `Given` is spread into its options."""
    parameters, groups = [], {}
    for name, item in signature(command).parameters.items():
        if isinstance(item.annotation, type) and issubclass(item.annotation, Given):
            hints = groups[name] = get_type_hints(item.annotation, include_extras=True)
            parameters += [Parameter(key, item.KEYWORD_ONLY, default=None, annotation=hints[key]) for key in hints]
        else:
            parameters.append(item.replace(kind=item.KEYWORD_ONLY))

    @functools.wraps(command)
    def gathered(**values: object) -> None:
        for name, group in groups.items():
            values[name] = Given({option: value for option in group if (value := values.pop(option)) is not None})
        command(**values)

    gathered.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    gathered.__annotations__ = {item.name: item.annotation for item in parameters}
    return gathered


class _BareFlags:
    """Typer's help would show `<bool>` after a flag, as if it took a value."""

    def get_params(self, ctx: Any) -> list[Any]:
        parameters: list[Any] = super().get_params(ctx)  # type: ignore[misc]
        for parameter in parameters:
            if isinstance(parameter, TyperOption) and parameter.is_flag:
                parameter.metavar = ""
        return parameters


class Group(_BareFlags, TyperGroup):
    """A command that has commands of its own."""


class Command(_BareFlags, TyperCommand):
    """Refuses options that contradict themselves and outputs that coincide, and expands wildcards."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = list(args)
        rest = super().parse_args(ctx, args)
        self._refuse_repeats(ctx, list(given))
        self._refuse_expanded_patterns(ctx, given)
        check_apart(*map(ctx.params.get, _OUTPUTS))
        for parameter in self.params:
            if parameter.metavar in _INPUTS and isinstance(paths := ctx.params[parameter.name], list | tuple):
                kind = PathText if all(isinstance(path, str) for path in paths) else Path
                ctx.params[parameter.name] = [kind(match) for path in paths for match in _matches(str(path))]
        return rest

    def _refuse_expanded_patterns(self, ctx: Any, args: list[str]) -> None:
        """Of `--valid dev/*.txt`, a shell gives the option the first match. The others would pass for the data."""
        data = ctx.params.get("data")
        if not isinstance(data, list | tuple) or len(data) < 2:
            return
        options = [option for option in self.params if isinstance(option, TyperOption) and option.metavar == "DATA"]
        flags = {flag for option in options for flag in option.opts}
        for place, (value, following) in enumerate(itertools.pairwise(args[1:])):
            flag = args[place]
            if flag in flags and following in data and (following != data[0] or _may_match_alike(value, following)):
                cause = f"{flag} takes one path, so it is not clear whether {following} belongs to it or to the data"
                raise InputError(f"{cause}; put a pattern in quotes, repeat {flag}, or give all the data before it")

    def _refuse_repeats(self, ctx: Any, args: list[str]) -> None:
        """The parser keeps only the last value of an option, so parse again as if each were repeatable."""
        parameters = [copy.copy(parameter) for parameter in self.params]
        single = [option for option in parameters if isinstance(option, TyperOption) and not option.multiple]
        for option in single:
            option.multiple = True
        values, _, _ = TyperCommand(self.name, params=parameters).make_parser(ctx).parse_args(args)
        for option in single:
            if len(different := dict.fromkeys(values.get(option.name, ()))) > 1:
                name = "/".join(option.opts + option.secondary_opts)
                raise InputError(
                    f"{name} takes one value, and is given more than once: {', '.join(map(str, different))}"
                )


def _may_match_alike(first: str, second: str) -> bool:
    """Whether a shell may have given these for one pattern. It sorts them, in a way that depends on the locale."""
    one, other = Path(first), Path(second)
    alike = one.parent == other.parent or one.name == other.name or one.parent in other.parents[:-1]
    return alike and (first < second or first.casefold() < second.casefold())


def _matches(path: str) -> list[str]:
    """Windows shells leave wildcards to the program. Typer would expand them in patterns and prefixes too."""
    return [path] if os.path.lexists(path) else sorted(glob.glob(path, recursive=True)) or [path]  # noqa: PTH207
