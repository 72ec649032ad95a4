"""What `Model.apply` does, and `evaluate` and `crossval` for a program."""

import logging
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from ritornel.api.arguments import Data
from ritornel.api.parts import Changes, Trained, members, reading_of
from ritornel.core.predictor import Part
from ritornel.data import layout
from ritornel.data.reading import Reading, Record, Row
from ritornel.data.sources import Sources
from ritornel.data.tables import input_columns
from ritornel.errors import InputError
from ritornel.garbage import uncollected
from ritornel.rules.programs.advice import Advice
from ritornel.rules.programs.cells import answered, target_values
from ritornel.rules.programs.effort import NoProgramError
from ritornel.rules.programs.predictor import Answers, ProgramModel
from ritornel.scoring.tables import Typed, indexed, with_cells

_BLOCK = 20_000  # rows
Outcome = dict[str, list[Any]]  # for each row: what is `predicted`, whether `unsure`, the `reason`, and whether `right`
_TRUTHS = "unsure", "right"


def rows_of(data: Data | Sources, reading: Reading) -> Iterator[Row]:
    for record in Sources(data).read(reading):
        if not record.cells or record.symbols:
            raise InputError(
                "--input needs a table, such as CSV or JSON Lines, with a row for each pair", record.source
            )
        yield record.cells[0]


def outcome(model: Trained, rows: Sequence[Row], reading: Reading) -> Outcome:
    """For rows that have a target."""
    program = _program(model)
    answers = program.apply(rows, input_columns(rows[0], reading))
    targets = target_values(rows, reading.target or "", program.stored.kinds[-1], program.stored.cell_type)
    right = [value == target for value, target in zip(answers.values, targets, strict=True)]
    return _added_columns(answers) | {"right": right}


def _added_columns(answers: Answers) -> Outcome:
    return {"predicted": answers.cells, "unsure": list(map(bool, answers.reasons)), "reason": answers.explained}


def _program(model: Trained) -> ProgramModel:
    program = members(model)[0].predictor
    if not isinstance(program, ProgramModel):
        raise InputError("this model is no program; train one with --input COLUMN --target COLUMN")
    return program


def table(result: Outcome, rows: Sequence[Row]) -> Part:
    ours = {name: Typed(column, bool if name in _TRUTHS else object) for name, column in result.items()}
    return indexed(with_cells(ours, rows, None, theirs_first=True), rows)


def applied(model: Trained, data: Data, changes: Changes) -> Iterator[Part]:
    """The table, a block at a time. At its end, a message says which row would be the most useful next example."""
    program = _program(model)
    reading = reading_of(model, changes)
    rows = rows_of(data, reading)
    if program.stored.number_format:
        layout.current().number_formats["predicted"].add(program.stored.number_format)
    advice = Advice()
    while True:
        with uncollected():
            block = list(islice(rows, _BLOCK))
            if not block:
                break
            answers = program.apply(block, input_columns(block[0], reading))
            advice.note(block, answers.inputs, answers.reasons)
            frame = table(_added_columns(answers), block)
        yield frame
    if advice.unsure:
        logging.getLogger("ritornel").info(advice.sentence())


def totals(result: Outcome) -> dict[str, Any]:
    shares = {"accuracy": result["right"], "unsure_rate": result["unsure"]}
    shares["empty_rate"] = [value is None for value in result["predicted"]]
    return {"rows": len(result["right"])} | {name: float(np.mean(column)) for name, column in shares.items()}


def pair_totals(model: Trained, data: Data, changes: Changes) -> dict[str, Any]:
    reading = reading_of(model, changes)
    blanks = members(model)[0].report.get("settings", {}).get("blanks", "auto")
    rows = answered(list(rows_of(data, reading)), reading.target or "", blanks)
    return totals(outcome(model, rows, reading))


def examples(sources: Sources, reading: Reading, options: dict[str, Any]) -> list[Record]:
    """The rows to cross-validate. Which blank targets count is settled here, in `options`, for all the folds."""
    from ritornel.rules.programs.fit import Settings  # `apply` should not wait for the search to be imported

    blanks = Settings.parse({"blanks": (options["set"] | options).get("blanks", "auto")}).blanks
    options["blanks"] = "examples"
    rows = answered(list(rows_of(sources, reading)), reading.target or "", blanks)
    return [Record([], row.source, row.line, row.line, cells=[row]) for row in rows]


def held_out(fit: Callable[[], Trained], rows: Sequence[Row], reading: Reading) -> Outcome:
    """A fold for which no program is found gets none of its rows right."""
    try:
        return outcome(fit(), rows, reading)
    except NoProgramError:
        each = {"predicted": None, "unsure": True, "reason": "no program fits the other folds", "right": False}
        return {name: [value] * len(rows) for name, value in each.items()}
