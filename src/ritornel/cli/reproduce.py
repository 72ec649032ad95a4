"""`ritornel reproduce`."""

import importlib
import logging
from pathlib import Path
from typing import Annotated

import typer

from ritornel.errors import InputError, unknown_name
from ritornel.experiments import EXPERIMENTS
from ritornel.files import check_writable, make_folder


def reproduce(
    name: Annotated[str, typer.Argument(help=f"One of: {', '.join(EXPERIMENTS)}.")],
    data: Annotated[Path | None, typer.Option(help="The corpus, for the tables that need one.")] = None,
    full: Annotated[bool, typer.Option("--full", help="The whole published protocol, not a reduced one.")] = False,
    only: Annotated[list[str] | None, typer.Option(metavar="ROW", help="Measure this part only; repeatable.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="DIR", help="Folder for the results.", show_default="reproduced/NAME"),
    ] = None,
    threads: Annotated[int | None, typer.Option(min=1, help="Cores to use.", show_default="all")] = None,
) -> None:
    """Measure a published table again. Run the same command to resume after an interruption."""
    if name not in EXPERIMENTS:
        raise unknown_name("experiment", name, EXPERIMENTS)
    if data is not None and not data.exists():
        raise InputError("no such file or folder", data)

    import joblib

    from ritornel.experiments.request import Request
    from ritornel.experiments.results import to_markdown, write_tables

    folder = output or Path("reproduced", name)
    make_folder(folder)
    for suffix in ".md", ".json", ".png":
        check_writable(folder / f"{name}{suffix}")
    request = Request(folder, data, full, tuple(only or ()), threads or joblib.cpu_count())
    tables = importlib.import_module(EXPERIMENTS[name]).reproduce(request)
    typer.echo(to_markdown(tables), nl=False)
    written = write_tables(name, tables, folder)
    logging.getLogger("ritornel").info("Wrote %s", ", ".join(map(str, written)))
