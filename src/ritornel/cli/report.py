"""`ritornel report`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from ritornel.cli.groups import DataPaths, ModelPath, ReadingOptions, Threads
from ritornel.files import check_writable, replacing


def report(
    model: ModelPath,
    data: DataPaths,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE.html", help="The page to write.")],
    reading: ReadingOptions,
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
