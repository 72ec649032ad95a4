"""What `Model.apply` does, and `evaluate` and `crossval` for a program."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from ritornel import lazy_pandas as pd
from ritornel.api.arguments import Data
from ritornel.api.parts import Changes, Trained, members, reading_of
from ritornel.data.reading import Reading, Record, Row
from ritornel.data.sources import Sources
from ritornel.data.tables import input_columns
from ritornel.errors import InputError
from ritornel.rules.programs.cells import answered, values
from ritornel.rules.programs.fit import Settings
from ritornel.rules.programs.predictor import ProgramModel
from ritornel.rules.programs.search import NoProgramError
from ritornel.scoring.tables import indexed, with_cells

_BLOCK = 20_000  # rows
Outcome = dict[str, list[Any]]  # for each row: what is `predicted`, whether that is `unsure`, and whether `right`


def rows_of(data: Data | Sources, reading: Reading) -> Iterator[Row]:
    for record in Sources(data).read(reading):
        if not record.cells or record.symbols:
            raise InputError(
                "--input needs a table, such as CSV or JSON Lines, with a row for each pair", record.source
            )
        yield record.cells[0]


def outcome(model: Trained, rows: Sequence[Row], reading: Reading, judged: bool = False) -> Outcome:
    program = _program(model)
    found, unsure = program.apply(rows, input_columns(rows[0], reading))
    typed = _number if program.stored.numbers else str if program.stored.kinds[-1] == "t" else list
    result: Outcome = {"predicted": [None if value is None else typed(value) for value in found], "unsure": unsure}
    if judged:
        targets = values(rows, reading.target or "", program.stored.kinds[-1])
        result["right"] = [value == target for value, target in zip(found, targets, strict=True)]
    return result


def _program(model: Trained) -> ProgramModel:
    if not isinstance(program := members(model)[0].predictor, ProgramModel):
        raise InputError("this model is no program; train one with --input COLUMN --target COLUMN")
    return program


def _number(text: str) -> int | str:
    with suppress(ValueError):
        return int(text)
    return text


def table(result: Outcome, rows: Sequence[Row]) -> pd.DataFrame:
    ours = {name: pd.Series(column, dtype=object if name == "predicted" else None) for name, column in result.items()}
    return indexed(with_cells(ours, rows, None, theirs_first=True), rows)


def applied(model: Trained, data: Data, changes: Changes) -> Iterator[pd.DataFrame]:
    _program(model)
    rows = rows_of(data, reading := reading_of(model, changes))
    while block := list(islice(rows, _BLOCK)):
        yield table(outcome(model, block, reading), block)


def totals(result: Outcome) -> dict[str, Any]:
    shares = {"accuracy": result["right"], "unsure_rate": result["unsure"]}
    shares["empty_rate"] = [value is None for value in result["predicted"]]
    return {"rows": len(result["right"])} | {name: float(np.mean(column)) for name, column in shares.items()}


def pair_totals(model: Trained, data: Data, changes: Changes) -> dict[str, Any]:
    reading, blanks = reading_of(model, changes), members(model)[0].report.get("settings", {}).get("blanks", "auto")
    rows = answered(list(rows_of(data, reading)), reading.target or "", blanks)
    return totals(outcome(model, rows, reading, judged=True))


def examples(sources: Sources, reading: Reading, options: dict[str, Any]) -> list[Record]:
    """The rows to cross-validate. Which blank targets count is settled here, in `options`, for all the folds."""
    blanks = Settings.parse({"blanks": (options["set"] | options).get("blanks", "auto")}).blanks
    options["blanks"] = "examples"
    rows = answered(list(rows_of(sources, reading)), reading.target or "", blanks)
    return [Record([], row.source, row.line, row.line, cells=[row]) for row in rows]


def held_out(fit: Callable[[], Trained], rows: Sequence[Row], reading: Reading) -> Outcome:
    """A fold for which no program is found gets none of its rows right."""
    try:
        return outcome(fit(), rows, reading, judged=True)
    except NoProgramError:
        return {"predicted": [None] * len(rows), "unsure": [True] * len(rows), "right": [False] * len(rows)}
