"""What `Model.check` does, as a stream of tables."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ritornel.api.arguments import Data
from ritornel.api.parts import Changes, Trained, members, reading_of
from ritornel.core.predictor import Part
from ritornel.core.rule import NO_RULE_IN_TIME
from ritornel.data.arriving import bursts
from ritornel.data.decoding import Source
from ritornel.data.sources import Sources
from ritornel.errors import InputError
from ritornel.rules.check import Checker, Verdict
from ritornel.scoring.tables import Typed, aligned, indexed, own_row, with_cells

if TYPE_CHECKING:
    from ritornel.rules.mealy.checking import TraceChecker

_BLOCK = 10_000  # sequences in one table


class Checking:
    """A set of seeds checks with its first model."""

    def __init__(self, model: Trained, changes: Changes, unfinished: bool) -> None:
        member = members(model)[0]
        predictor = member.predictor
        # New data may have no labels.
        self._reading = reading_of(model, changes).model_copy(update={"label": None})
        self._checker: Checker | TraceChecker
        if predictor.rule is not None and predictor.rule.laws:
            ends = not unfinished and (predictor.vocabulary.end or bool(predictor.labels))
            self._checker = Checker(predictor.rule, self._reading, ends)
        elif self._reading.input and "rule" in member.report:  # of the programs, only a Mealy machine is a rule
            from ritornel.rules.mealy import checking  # which imports all the program search

            self._checker = checking.TraceChecker(predictor, self._reading, ends=not unfinished)
        elif member.report.get("rule") == NO_RULE_IN_TIME:
            raise InputError("this model has no rule, since --time-limit cut the search short; train with more time")
        elif "rule" in member.report:
            raise InputError("no rule was found in this model's data; score shows how surprising a sequence is")
        else:
            sought = (
                "none is sought for melodies, programs or more than two labels, or when --model or a setting is named"
            )
            raise InputError(f"this model has no rule: {sought}")
        self.all_valid = True  # of the tables so far

    def tables(self, data: Data) -> Iterator[Part]:
        sources = Sources(data)
        verdicts = self._checker.verdicts(sources.read(self._reading))
        block = list(islice(verdicts, _BLOCK))
        if not block:
            raise InputError("holds no sequences", sources)
        while block:
            yield self._table(block)
            block = list(islice(verdicts, _BLOCK))

    def following(self, path: Source) -> Iterator[Part]:
        """A table for each burst of lines. In a log, each event gets the verdict on its case so far."""
        Sources(path)  # which refuses a mistake before any output is begun
        if self._reading.per_file:
            raise InputError("--follow answers each row, and does not go with --per-file")
        if Path(path).is_dir():
            raise InputError("--follow answers each row of one file or pipe, and takes no folder")
        return aligned(self._bursts(os.fspath(path)))

    def _bursts(self, path: str) -> Iterator[Part]:
        for records in bursts(path, self._reading):
            if self._reading.symbol and isinstance(self._checker, Checker):
                verdicts = sorted(self._checker.events(records), key=lambda verdict: verdict.record.row)
            else:
                verdicts = list(self._checker.verdicts(records))
            yield self._table(verdicts)

    def _table(self, verdicts: Sequence[Verdict]) -> Part:
        valid = [verdict.broke_at is None for verdict in verdicts]
        self.all_valid &= all(valid)
        columns = {
            "source": [verdict.source for verdict in verdicts],
            "sequence": [verdict.record.name for verdict in verdicts],
            "valid": Typed(valid, bool),
            "broke_at": Typed([verdict.broke_at for verdict in verdicts], "Int64"),
            "reason": Typed([verdict.reason for verdict in verdicts], str),
        }
        if self._reading.symbol:
            columns["broke_row"] = Typed([verdict.row for verdict in verdicts], "Int64")
        if self._reading.per_file:
            reason = columns.pop("reason")
            columns["line"] = Typed([verdict.row for verdict in verdicts], "Int64")
            columns["column"] = Typed([verdict.column for verdict in verdicts], "Int64")
            columns["reason"] = reason
        cells = [own_row(verdict.record) for verdict in verdicts]
        return indexed(with_cells(columns, cells, seed=None), cells)
