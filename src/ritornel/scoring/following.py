"""Scoring a log as it is written, with its cases interleaved."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ritornel.core.predictor import Predictor
from ritornel.data.faults import warn
from ritornel.data.reading import Reading, Record
from ritornel.scoring.engine import Request, Run, Scored, Scorer

_ASKED = 1024  # cases at a time, whether they have ended


class Cases:
    """Where each of the latest cases stands. No row says that a case is over, so none is forgotten before need."""

    def __init__(self, predictor: Predictor, reading: Reading, request: Request, most: int) -> None:
        self._scorer = Scorer(predictor, reading, replace(request, unfinished=True))
        self._ender, self._most, self._warned = Scorer(predictor, reading, Request()), most, False
        self._open: dict[str | int, tuple[Run, int]] = {}  # with its events so far; the longest idle comes first

    def score(self, records: Sequence[Record]) -> Scored:
        """Each record has the next events of another case."""
        held = [self._open.pop(record.name, (None, 0)) for record in records]
        scored, counts = self._scorer.score(records, [run for run, _ in held]), [count for _, count in held]
        for record, run, count in zip(records, self._scorer.runs, counts, strict=True):
            self._open[record.name] = run, count + len(record.symbols)
        if len(self._open) > self._most:
            self._forget(len(self._open) - self._most + self._most // 4, records[0].source)
        return replace(scored, offsets=np.array(counts))

    def _forget(self, count: int, source: str) -> None:
        """First those that have likelier ended than not, and then the longest idle."""
        names, going_on = list(self._open), np.ones(len(self._open), bool)
        for start in range(0, len(names) * self._ender.vocabulary.end, _ASKED):
            part = names[start : start + _ASKED]
            ends = self._ender.score([Record([], source, n, 0) for n in part], [self._open[n][0] for n in part])
            going_on[start : start + _ASKED] = ends.values["surprisal"] > 1
            if np.count_nonzero(~going_on) >= count:
                break
        for index in np.argsort(going_on, kind="stable")[:count]:
            del self._open[names[index]]
            if going_on[index] and not self._warned:
                warn(
                    f"case {names[index]!r} and others long idle are forgotten, and would begin anew; raise --cases",
                    source,
                )
                self._warned = True
