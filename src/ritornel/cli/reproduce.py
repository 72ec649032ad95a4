"""`ritornel reproduce`."""

import importlib
import logging
from pathlib import Path
from typing import Annotated

import typer

from ritornel.cli.groups import Threads
from ritornel.errors import InputError, unknown_name
from ritornel.files import check_writable, make_folder
from ritornel.papers import EXPERIMENTS


def reproduce(
    name: Annotated[str, typer.Argument(metavar="NAME", help="One of the tables above.")],
    data: Annotated[Path | None, typer.Option(help="The corpus, for the tables that need one.")] = None,
    full: Annotated[bool, typer.Option("--full", help="The whole published protocol, not a reduced one.")] = False,
    only: Annotated[list[str] | None, typer.Option(metavar="ROW", help="Measure this part only; repeatable.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="DIR", help="Folder for the results.", show_default="reproduced/NAME"),
    ] = None,
    threads: Threads = None,
) -> None:
    """Measure a published table again. Run the same command to resume after an interruption.

    The tables, and the parts of each that --only takes:

    rbp, identity rules: table1 table2 table3 table4 table5 table6 table7

    stack-rnn, counting, memorising and adding: RNN LSTM List Stack counting memorisation addition

    chomsky, the Chomsky hierarchy: the tasks from even-pairs to bucket-sort in `ritornel task list`

    ptb, perplexity on the Penn Treebank: ngram elman diagonal lstm scrn stack best; --full gives best an hour

    text8, perplexity: ngram elman scrn scrn-repeat elman-500 scrn-500 lstm-500 growth-1m growth-4m growth-all

    melody, bits a note on eight sets of melodies: table8 default default-no-intervals default-degrees
    default-absolute-pitch ppm-short ppm-long ppm-updated ppm-both ppm-both-updated ppm-intervals
    """
    if name not in EXPERIMENTS:
        raise unknown_name("experiment", name, EXPERIMENTS)
    if data is not None and not data.exists():
        raise InputError("no such file or folder", data)

    import joblib

    from ritornel.papers.request import Request
    from ritornel.papers.results import to_markdown, write_tables

    folder = output or Path("reproduced", name)
    make_folder(folder)
    for suffix in ".md", ".json", ".png":
        check_writable(folder / f"{name}{suffix}")
    request = Request(folder, data, full, tuple(only or ()), threads or joblib.cpu_count())
    tables = importlib.import_module(EXPERIMENTS[name]).reproduce(request)
    typer.echo(to_markdown(tables), nl=False)
    written = write_tables(name, tables, folder)
    logging.getLogger("ritornel").info("Wrote %s", ", ".join(map(str, written)))
