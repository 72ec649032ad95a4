"""What `Model.evaluate` does: totals over symbols, by length, or over labels."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from ritornel import lazy_pandas as pd
from ritornel.api.arguments import Data
from ritornel.api.parts import predictors
from ritornel.api.score import Scoring
from ritornel.errors import InputError, unknown_name
from ritornel.scoring.anomalies import Detection, SequenceScores, measure
from ritornel.scoring.by_length import ByLength
from ritornel.scoring.engine import Request
from ritornel.scoring.labels import LabelTotals
from ritornel.scoring.totals import Totals, over_seeds

Block = TypeVar("Block", contravariant=True)


class _Tally(Protocol[Block]):
    def add(self, block: Block, /) -> None: ...


def _add_up(blocks: Iterable[Sequence[Block]], *tallies: Sequence[_Tally[Block]]) -> None:
    """Each of `tallies`, like each block, has an entry for each member."""
    for block in blocks:
        for own in tallies:
            for tally, part in zip(own, block, strict=True):
                tally.add(part)


def label_totals(scoring: Scoring, data: Data) -> dict[str, Any]:
    _add_up(scoring.classified(data, scoring.reading), totals := [LabelTotals() for _ in scoring.seeds])
    return over_seeds(scoring.seeds, [total.result() for total in totals])


def symbol_totals(
    scoring: Scoring, data: Data, request: Request, detection: Detection, anomaly: str | None, normal: Data | None
) -> dict[str, Any]:
    found, usual = ([SequenceScores(detection, column) for _ in scoring.seeds] for column in (anomaly, None))
    totals = [Totals() for _ in scoring.seeds]
    _add_up(scoring.blocks(data, replace(request, credit=True)), totals, *[found] * (anomaly is not None))
    if normal is not None:
        _add_up(scoring.blocks(normal, request), usual)
    results = [total.result() for total in totals]
    if anomaly is not None:
        results = [r | measure(own, other, detection) for r, own, other in zip(results, found, usual, strict=True)]
    return over_seeds(scoring.seeds, results)


def totals_by_length(
    scoring: Scoring, data: Data, request: Request, by: str | None, after: str | None
) -> dict[str, Any]:
    """`by_length` has a row for each length, and for each seed of a set."""
    if by != "length":
        raise InputError("--after goes with --by length") if by is None else unknown_name("--by", by, ["length"])
    tallies = [ByLength(predictor.vocabulary, scoring.reading, after) for predictor in predictors(scoring.model)]
    _add_up(scoring.blocks(data, replace(request, credit=True)), tallies)
    tables = [tally.table() for tally in tallies]
    for table, seed in zip(tables, scoring.seeds, strict=True):
        if seed is not None:
            table.insert(0, "seed", seed)
    return {"by_length": pd.concat(tables).to_dict("records")}
