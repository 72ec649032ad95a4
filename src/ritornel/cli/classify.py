"""`ritornel classify`."""

from typing import Annotated

import typer

from ritornel.cli.groups import DataPaths, Given, ModelPath, RawCells, TablePath, Threads, with_groups
from ritornel.cli.reading_options import ReadingOptions


@with_groups(reading=ReadingOptions)
def classify(
    model: ModelPath,
    data: DataPaths,
    reading: Given,
    distribution: Annotated[bool, typer.Option("--distribution", help="Add every label's probability.")] = False,
    output: TablePath = None,
    raw_cells: RawCells = False,
    threads: Threads = None,
) -> None:
    """Give each sequence's likeliest label and its probability."""

    from ritornel.api.model import load
    from ritornel.api.score import Scoring
    from ritornel.scoring.writers import check_output, write_table

    check_output(output, raw_cells)
    write_table(Scoring(load(model), reading, threads).label_tables(data, distribution), output, raw_cells=raw_cells)
