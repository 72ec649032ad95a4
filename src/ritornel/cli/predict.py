"""`ritornel predict` and `ritornel generate`."""

import logging
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from ritornel.cli.groups import ModelPath, RawCells, ReadingOptions, TablePath
from ritornel.cli.score import Spell
from ritornel.errors import InputError
from ritornel.terminal import printable


def predict(
    model: ModelPath,
    reading: ReadingOptions,
    prefix: Annotated[str | None, typer.Argument(help="The sequence so far; none for the first symbol.")] = None,
    data: Annotated[list[str] | None, typer.Option(metavar="FILE", help="Predict after each of its sequences.")] = None,
    top: Annotated[int, typer.Option(min=1, help="How many symbols to list.")] = 10,
    rest: Annotated[bool, typer.Option("--rest", help="Add the likeliest rest of each sequence.")] = False,
    candidates: Annotated[str, typer.Option(help="List these symbols instead, such as 60,62 or C4,F#4.")] = "",
    renormalise: Annotated[bool, typer.Option("--renormalise", help="Make their probabilities sum to 1.")] = False,
    spell: Spell = None,
    output: TablePath = None,
    raw_cells: RawCells = False,
) -> None:
    """List the likeliest next symbols."""
    if data and prefix is not None:
        raise InputError("give a prefix or --data, not both")
    if prefix and "." in prefix and os.path.isfile(prefix):  # noqa: PTH113 - Path raises on a long prefix
        logging.getLogger("ritornel").warning(f"{prefix} is taken as symbols; to read the file, give it with --data")

    from ritornel.api.model import load
    from ritornel.api.score import Scoring
    from ritornel.scoring.writers import check_output, write_table

    check_output(output, raw_cells)
    scoring = Scoring(load(model), reading)
    table = scoring.predictions(prefix or "", data or None, top, rest, candidates or (), renormalise, spell)
    write_table(table, output, raw_cells=raw_cells)


def generate(
    model: ModelPath,
    prefix: Annotated[str, typer.Option(help="How every sample begins.")] = "",
    count: Annotated[int, typer.Option("-n", "--count", min=1, help="How many samples.")] = 1,
    length: Annotated[
        int | None, typer.Option(min=1, help="The most symbols to add.", show_default="100; for whole texts, 20,000")
    ] = None,
    temperature: Annotated[float, typer.Option(min=0, help="Below 1 is tamer; 0 takes the likeliest.")] = 1.0,
    seed: Annotated[int | None, typer.Option(min=0, max=2**63 - 1, help="Makes the samples repeatable.")] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FOLDER", help="After --per-file: a file for each sample.")
    ] = None,
) -> None:
    """Print samples from a model, one a line. Symbols that may hold spaces have tabs between them."""
    from ritornel.api.generate import write_files
    from ritornel.api.model import load
    from ritornel.api.parts import reading_of, separator

    loaded = load(model)
    reading = reading_of(loaded)
    if output is not None and not reading.per_file:
        raise InputError("-o writes a file for each sample of a model trained with --per-file; redirect lines with >")
    samples = loaded.generate(prefix, count=count, length=length, temperature=temperature, seed=seed)
    if output is not None:
        write_files(samples, output)
        return
    joint = separator(loaded)
    layout = ("\n", "\t") if reading.per_file else ()
    for symbols in samples:
        if sys.stdout.isatty():
            symbols = [symbol if symbol in layout else printable(symbol) for symbol in symbols]
        print(joint.join(symbols))
