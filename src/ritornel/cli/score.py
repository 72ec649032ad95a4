"""`ritornel score`, `evaluate` and `classify`."""

import math
from functools import partial
from typing import Annotated

import typer

from ritornel.cli.command import Given
from ritornel.cli.groups import (
    Adapt,
    AsJson,
    DataPaths,
    ModelPath,
    PairOptions,
    RawCells,
    ReadingOptions,
    TablePath,
    Threads,
    Unfinished,
)
from ritornel.cli.printing import print_totals
from ritornel.errors import InputError

_option = partial(typer.Option, rich_help_panel="Finding anomalies")
Spell = Annotated[
    bool | None,
    typer.Option(
        "--spell/--no-spell",
        help="Whether unknown words pay for their spelling. They do by default, but for <unk> and the names in a rule.",
        show_default=False,
    ),
]


class _AnomalyOptions(Given):
    anomaly: Annotated[str | None, _option(metavar="COLUMN", help="The labels: adds AUC, precision and recall.")]
    anomaly_score: Annotated[str | None, _option(help="A sequence's max (default), mean or sum of surprisal.")]
    normal: Annotated[str | None, _option(metavar="DATA", help="Held-out normal data, on which to set the threshold.")]
    false_alarms: Annotated[float | None, _option(help="The share of it that may raise an alarm (default 0.01).")]
    threshold: Annotated[float | None, _option(metavar="BITS", help="Or give the threshold yourself.")]


def score(
    model: ModelPath,
    data: DataPaths,
    reading: ReadingOptions,
    by: Annotated[
        str | None, typer.Option(help="A row per symbol, sequence, or row of your table.", show_default="symbol")
    ] = None,
    detail: Annotated[bool, typer.Option("--detail", help="Add entropy, rank and predicted.")] = False,
    distribution: Annotated[bool, typer.Option("--distribution", help="Add every symbol's probability.")] = False,
    idyom: Annotated[bool, typer.Option("--idyom", help="Write notes with IDyOM's column names and units.")] = False,
    sort: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Rank the rows by this column, highest first.")
    ] = None,
    log10: Annotated[bool, typer.Option("--log10", help="Print only each sequence's log10 probability.")] = False,
    follow: Annotated[
        bool, typer.Option("--follow", help="Answer each row of a pipe or a growing file at once.")
    ] = False,
    cases: Annotated[int, typer.Option(min=1, help="With --follow: how many cases to hold in memory.")] = 20_000,
    unfinished: Unfinished = False,
    adapt: Adapt = False,
    spell: Spell = None,
    output: TablePath = None,
    raw_cells: RawCells = False,
    threads: Threads = None,
) -> None:
    """Give the surprisal of every symbol, in bits."""
    if log10 and (output or detail or distribution or idyom or sort or by not in (None, "sequence")):
        raise InputError("--log10 prints one number a line, and does not go with -o or the options of tables")
    if follow and (len(data) > 1 or idyom or sort or log10):
        raise InputError("--follow reads one file or pipe, and does not go with --idyom, --sort or --log10")

    import numpy as np

    from ritornel.api.model import load
    from ritornel.api.parts import predictors
    from ritornel.api.score import Scoring
    from ritornel.scoring.engine import Request
    from ritornel.scoring.sorting import ranked
    from ritornel.scoring.writers import check_output, write_table
    from ritornel.threads import thread_count, using_threads

    check_output(output, raw_cells)
    threads = thread_count(threads)
    with using_threads(threads, blas=threads):  # they read an ARPA file too
        scoring = Scoring(load(model), reading, threads, adapt)
    if log10 and spell is None and predictors(scoring.model)[0].foreign:
        spell = False  # these are the numbers that KenLM gives for the same ARPA file
    request = Request(unfinished, detail, distribution, spell=spell)
    if follow:
        return write_table(
            scoring.following(data[0], by or "symbol", request, cases), output, raw_cells=raw_cells, live=True
        )
    frames = scoring.tables(data, "sequence" if log10 else by or "symbol", request, idyom)
    if not log10:
        write_table(ranked(frames, sort, scoring.reading) if sort else frames, output, raw_cells=raw_cells)
        return
    for frame in frames:
        bits = np.asarray(frame.get("ritornel_surprisal", frame["surprisal"]), float)
        print("%.6f\n" * len(bits) % tuple((-bits * math.log10(2)).tolist()), end="")


def evaluate(
    model: ModelPath,
    data: DataPaths,
    reading: ReadingOptions,
    pairs: PairOptions,
    anomalies: _AnomalyOptions,
    by: Annotated[str | None, typer.Option(metavar="length", help="Give accuracy for each length.")] = None,
    after: Annotated[
        str | None, typer.Option(metavar="SYMBOL", help="With --by length: score only what follows it.")
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="A classifier's true labels.", show_default="as in training")
    ] = None,
    unfinished: Unfinished = False,
    adapt: Adapt = False,
    spell: Spell = None,
    as_json: AsJson = False,
    threads: Threads = None,
) -> None:
    """Give totals: bits per symbol, perplexity, the share of novel symbols, and accuracy."""
    from ritornel import lazy_pandas as pd
    from ritornel.api.model import load
    from ritornel.scoring.writers import write_table

    scoring = Given(by=by, after=after, label=label, unfinished=unfinished, adapt=adapt, spell=spell, threads=threads)
    totals = load(model).evaluate(data, **scoring, **pairs, **reading, **anomalies)
    if "by_length" in totals and not as_json:
        write_table(pd.DataFrame(totals["by_length"]))
    else:
        print_totals(totals, as_json)


def classify(
    model: ModelPath,
    data: DataPaths,
    reading: ReadingOptions,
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
