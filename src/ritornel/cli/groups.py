"""Options that several commands share, declared once."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ritornel.errors import InputError
from ritornel.files import check_writable

Command = Callable[..., None]
Given = dict[str, Any]

DataPaths = Annotated[list[str], typer.Argument(metavar="DATA", help="Files or folders; - is standard input.")]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file or an ARPA file.")]
TablePath = Annotated[
    str | None,
    typer.Option("-o", "--output", metavar="FILE", help="Write here: .tsv, .csv, .jsonl, .xlsx, .parquet or .mat."),
]
RawCells = Annotated[
    bool, typer.Option("--raw-cells", help="In .csv, leave cells that look like formulas as they are.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Threads = Annotated[int | None, typer.Option(min=1, help="Cores to use.", show_default="all")]
Unfinished = Annotated[bool, typer.Option("--unfinished", help="The sequences may go on: leave out the end symbol.")]
Adapt = Annotated[bool, typer.Option("--adapt", help="Go on learning while scoring, on a copy of the model.")]


def check_picture(path: Path) -> None:
    """Fail before the work, if the picture of --plot could not be written after it."""
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError("unknown picture format; --plot writes .png, .svg or .pdf", path)
    check_writable(path)


def with_groups(**groups: type) -> Callable[[Command], Command]:
    """Spread the annotated attributes of each class into a command's options.

    The command's parameter of the same name receives those that the user gave, as a dictionary.
    """

    def decorate(command: Command) -> Command:
        own = inspect.signature(command).parameters.values()
        parameters = [item.replace(kind=item.KEYWORD_ONLY) for item in own if item.name not in groups]
        for group in groups.values():
            parameters += [
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
                for name, annotation in group.__annotations__.items()
            ]

        @functools.wraps(command)
        def gathered(**values: Any) -> None:
            for name, group in groups.items():
                taken = {option: values.pop(option) for option in group.__annotations__}
                values[name] = {option: value for option, value in taken.items() if value is not None}
            command(**values)

        gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        gathered.__annotations__ = {item.name: item.annotation for item in parameters}
        return gathered

    return decorate
