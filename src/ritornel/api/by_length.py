"""`evaluate --by length`."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from ritornel.api.parts import predictors, reading_of, seed_labels
from ritornel.api.score import scored_blocks
from ritornel.data.sources import Data
from ritornel.errors import InputError, unknown_name
from ritornel.scoring.by_length import ByLength
from ritornel.scoring.engine import Request

if TYPE_CHECKING:
    from ritornel.api.model import Model


def totals_by_length(
    model: "Model",
    data: Data,
    by: str | None,
    after: str | None,
    unfinished: bool,
    adapt: bool,
    threads: int | None,
    changes: dict[str, Any],
) -> dict[str, Any]:
    """`by_length` has a row for each length, and for each seed of a set."""
    if by != "length":
        raise InputError("--after goes with --by length") if by is None else unknown_name("--by", by, ["length"])
    reading = reading_of(model, changes)
    tallies = [ByLength(predictor.vocabulary, reading, after) for predictor in predictors(model)]
    for block in scored_blocks(model, data, Request(unfinished, credit=True), adapt, threads, changes):
        for tally, scored in zip(tallies, block, strict=True):
            tally.add(scored)
    tables = [tally.table() for tally in tallies]
    for table, seed in zip(tables, seed_labels(model), strict=True):
        if seed is not None:
            table.insert(0, "seed", seed)
    return {"by_length": pd.concat(tables).to_dict("records")}
