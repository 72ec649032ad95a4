"""`ritornel check`."""

from typing import Annotated

import typer

from ritornel.cli.groups import DataPaths, ModelPath, RawCells, ReadingOptions, TablePath
from ritornel.errors import InputError


def check(
    model: ModelPath,
    data: DataPaths,
    reading: ReadingOptions,
    follow: Annotated[
        bool, typer.Option("--follow", help="Answer each row of a pipe or a growing file at once.")
    ] = False,
    unfinished: Annotated[bool, typer.Option("--unfinished", help="Accept sequences that are still going on.")] = False,
    output: TablePath = None,
    raw_cells: RawCells = False,
) -> None:
    """Say whether each sequence keeps the model's rule, and if not, where and why. Exit with 1 if any does not."""
    if follow and len(data) > 1:
        raise InputError("--follow reads one file or pipe")

    from ritornel.api.check import Checking
    from ritornel.api.model import load
    from ritornel.scoring.writers import check_output, write_table

    check_output(output, raw_cells)
    checking = Checking(load(model), reading, unfinished)
    tables = checking.following(data[0]) if follow else checking.tables(data)
    write_table(tables, output, raw_cells=raw_cells, live=follow)
    if not checking.all_valid:
        raise typer.Exit(1)
