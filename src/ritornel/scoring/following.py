"""Scoring a log as it is written, with its cases interleaved."""

import json
import sqlite3
import weakref
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ritornel.core.predictor import Predictor
from ritornel.data.attributes import unknown
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError
from ritornel.scoring.engine import Request, Run, Scored, Scorer


class _Journal:
    """Every event so far, by case. SQLite keeps it in a temporary file of its own, which ends with the process."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.execute("CREATE TABLE events (name TEXT, content TEXT)")
        self._database.execute("CREATE INDEX by_name ON events (name)")

    def add(self, records: Sequence[Record]) -> None:
        def content(record: Record) -> str:
            return json.dumps([record.symbols, {name: column.tolist() for name, column in record.features.items()}])

        try:
            with self._database:
                rows = ((json.dumps(record.name), content(record)) for record in records)
                self._database.executemany("INSERT INTO events VALUES (?, ?)", rows)
        except sqlite3.OperationalError as error:
            cause = f"the temporary file of earlier events cannot be written: {error}; TMPDIR names its folder"
            raise InputError(cause) from None

    def before(self, record: Record) -> Record | None:
        """All the earlier events of the record's case, if it has any."""
        query = "SELECT content FROM events WHERE name = ? ORDER BY rowid"
        pieces = [json.loads(content) for (content,) in self._database.execute(query, [json.dumps(record.name)])]
        if not pieces:
            return None
        features = {}
        for name in dict.fromkeys(name for _, named in pieces for name in named):
            columns = [named.get(name, [unknown(name)] * len(symbols)) for symbols, named in pieces]
            features[name] = np.concatenate(columns).astype(unknown(name).dtype)
        symbols = [symbol for own, _ in pieces for symbol in own]
        return Record(symbols, record.source, record.name, record.row, features=features)


class Cases:
    """Where each case stands. No row says that a case is over, so any of them may go on.

    The states of the `most` latest are held. Another's is made again from its events, if it ever goes on.
    """

    def __init__(self, predictor: Predictor, reading: Reading, request: Request, most: int) -> None:
        self._scorer = Scorer(predictor, reading, replace(request, unfinished=True))
        self._most = most
        self._held = OrderedDict[str | int, tuple[Run, int]]()  # with its events so far; the longest idle comes first
        self._journal = _Journal()
        self._holds_all = True

    def score(self, records: Sequence[Record]) -> Scored:
        """Each record has the next events of another case."""
        if not self._holds_all:
            earlier = (self._journal.before(record) for record in records if record.name not in self._held)
            if reopened := list(filter(None, earlier)):
                self._advance(reopened)
        scored = self._advance(records)
        self._journal.add(records)
        while len(self._held) > self._most:
            self._held.popitem(last=False)
            self._holds_all = False
        return scored

    def _advance(self, records: Sequence[Record]) -> Scored:
        held = [self._held.pop(record.name, (None, 0)) for record in records]
        counts = [count for _, count in held]
        scored = self._scorer.score(records, [run for run, _ in held])
        for record, run, count in zip(records, self._scorer.runs, counts, strict=True):
            self._held[record.name] = run, count + len(record.symbols)
        return replace(scored, offsets=np.array(counts))
