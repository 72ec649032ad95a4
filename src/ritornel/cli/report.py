"""`ritornel report`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from ritornel.cli.groups import DataPaths, Given, ModelPath, Threads, with_groups
from ritornel.cli.reading_options import ReadingOptions
from ritornel.files import check_writable, replacing


@with_groups(reading=ReadingOptions)
def report(
    model: ModelPath,
    data: DataPaths,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE.html", help="The page to write.")],
    reading: Given,
    threads: Threads = None,
) -> None:
    """Write one self-contained page: the data coloured by surprisal, and what the model did with it."""
    check_writable(output)

    from ritornel.api.model import load
    from ritornel.report.page import render

    page = render(load(model), model.name, data, threads, reading)
    with replacing(output) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
    logging.getLogger("ritornel").info(f"Wrote {output}.")
