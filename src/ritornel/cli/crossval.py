"""`ritornel crossval`."""

from pathlib import Path
from typing import Annotated

import typer

from ritornel.cli.groups import Adapt, AsJson, DataPaths, PairOptions, RawCells, ReadingOptions, TablePath, Unfinished
from ritornel.cli.model_options import ModelOptions, training_arguments
from ritornel.cli.printing import print_totals
from ritornel.errors import InputError


def crossval(
    data: DataPaths,
    choice: ModelOptions,
    pairs: PairOptions,
    reading: ReadingOptions,
    folds: Annotated[int | None, typer.Option(help="How many folds to draw from --seed.", show_default="10")] = None,
    fold: Annotated[str | None, typer.Option(metavar="COLUMN", help="Take the folds from this column.")] = None,
    label: Annotated[str | None, typer.Option(metavar="COLUMN", help="Fit classifiers of these labels.")] = None,
    output: TablePath = None,
    by: Annotated[str | None, typer.Option(help="With -o: a row per symbol, sequence, or row of your table.")] = None,
    detail: Annotated[bool, typer.Option("--detail", help="With -o: add entropy, rank and predicted.")] = False,
    distribution: Annotated[bool, typer.Option("--distribution", help="With -o: add every probability.")] = False,
    idyom: Annotated[bool, typer.Option("--idyom", help="With -o: name the columns as IDyOM does.")] = False,
    unfinished: Unfinished = False,
    adapt: Adapt = False,
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep finished folds here; the same command then resumes.")
    ] = None,
    raw_cells: RawCells = False,
    as_json: AsJson = False,
) -> None:
    """Give held-out totals with 95% intervals; -o writes every symbol's held-out score."""
    if output is None and (by or detail or distribution or idyom or raw_cells):
        raise InputError("--by, --detail, --distribution, --idyom and --raw-cells shape the table, and need -o FILE")
    if idyom and (label or by not in (None, "symbol")):
        raise InputError("--idyom gives a row per note, and does not go with --by or --label")
    arguments = training_arguments(choice | pairs | reading)

    from ritornel.api.crossval import crossval, settled_options
    from ritornel.scoring.idyom import idyom_tables
    from ritornel.scoring.writers import check_output, write_table

    check_output(output, raw_cells)
    arguments, read_as = settled_options(arguments)
    every = distribution or (idyom and "+" in read_as.predict)  # each of two targets gets its figures from it
    scoring = {"detail": detail or idyom, "distribution": every, "unfinished": unfinished, "adapt": adapt}
    result = crossval(data, folds=folds, fold=fold, label=label, by=by, checkpoint=checkpoint, **scoring, **arguments)
    if output is not None:
        frames = idyom_tables([result.scores], read_as.predict, distribution) if idyom else [result.scores]
        write_table(frames, output, raw_cells=raw_cells)
    if output != "-":
        print_totals(result.totals if as_json else result.totals | {"by_fold": None}, as_json)
