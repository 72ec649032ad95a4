"""What `Model.score`, `classify` and `predict` do, as streams of blocks and tables."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from ritornel.api.arguments import Data, Symbols
from ritornel.api.parts import Changes, Trained, members, predictors, reading_of
from ritornel.core.predictor import Part
from ritornel.data.arriving import bursts
from ritornel.data.blocks import blocks
from ritornel.data.decoding import Source
from ritornel.data.notation import pitch_number
from ritornel.data.reading import Reading, Record
from ritornel.data.sources import Sources
from ritornel.data.tables import as_symbols, cell_text
from ritornel.errors import InputError
from ritornel.scoring.engine import Request, Scored, Scorer, ScoresLines, score_together, warn_of_novelty
from ritornel.scoring.idyom import idyom_tables
from ritornel.scoring.labels import Classified, classify_records, label_table, whole_records
from ritornel.scoring.spelling import speller_for
from ritornel.scoring.stream import Stream, likeliest, likeliest_rest, probed, times
from ritornel.scoring.tables import Tabulator, aligned, as_frame, from_rows
from ritornel.threads import thread_count, using_threads


@dataclass
class Scoring:
    """A model, and how it is to be run."""

    model: Trained
    changes: Changes = field(default_factory=dict)
    threads: int | None = None
    adapt: bool = False

    def __post_init__(self) -> None:
        self.reading, seeds = reading_of(self.model, self.changes), [member.seed for member in members(self.model)]
        self.seeds = seeds if len(seeds) > 1 else [None]  # the `seed` column of each member's tables

    def blocks(self, data: Data | Sources, request: Request) -> Iterator[list[Scored]]:
        """Each block of the data, as each member scores it."""
        return self._blocks(Sources(data).read(self.reading), request)

    def _blocks(self, records: Iterable[Record], request: Request) -> Iterator[list[Scored]]:
        scorers, threads = predictors(self.model, self.adapt), thread_count(self.threads)
        with using_threads(threads, blas=1 if self.adapt else threads):
            for index, block in enumerate(score_together(scorers, records, self.reading, request)):
                if index == 0:
                    warn_of_novelty(block[0].records, scorers[0], self.reading)
                yield block

    def tables(self, data: Data, by: str, request: Request, idyom: bool = False) -> Iterator[Part]:
        if idyom:  # each of two targets gets its figures from the distribution
            fuller = replace(request, detail=True, distribution=request.distribution or "+" in self.reading.predict)
            return idyom_tables(
                map(as_frame, self.tables(data, by, fuller)), self.reading.predict, request.distribution
            )
        (first, *others), sources = predictors(self.model), Sources(data)

        def tables(records: Iterable[Record]) -> Iterator[Part]:
            tabulators = [Tabulator(by, first.vocabulary, seed) for seed in self.seeds]
            for block in self._blocks(records, request):
                for tabulator, scored in zip(tabulators, block, strict=True):
                    yield from tabulator.add(scored)
            for tabulator in tabulators:
                yield from tabulator.finish()

        totals_only = by == "sequence" and request == Request(spell=request.spell)
        if totals_only and not (others or self.adapt) and isinstance(first, ScoresLines):
            speller = speller_for(first, self.reading, request.spell)
            return first.line_totals(sources, self.reading, speller, tables, thread_count(self.threads))
        return tables(sources.read(self.reading))

    def following(self, path: Source, by: str, request: Request, most: int) -> Iterator[Part]:
        """A table for each burst of lines. They all have the columns of the first."""
        from ritornel.scoring.following import Cases  # which brings SQLite

        reading = self.reading
        scorers = predictors(self.model, self.adapt)
        Sources(path), Tabulator(by, scorers[0].vocabulary)  # they refuse a mistake before any output is begun
        if Path(path).is_dir() or (reading.symbol and by == "sequence"):
            raise InputError("--follow answers each row of one file or pipe, and takes no folder or --by sequence")
        scores = [
            (Cases(one, reading, request, most) if reading.symbol else Scorer(one, reading, request)) for one in scorers
        ]

        def tables() -> Iterator[Part]:
            for records in bursts(os.fspath(path), reading):
                for scorer, seed in zip(scores, self.seeds, strict=True):
                    tabulator = Tabulator("row" if reading.symbol else by, scorers[0].vocabulary, seed)
                    with using_threads(1):
                        scored = scorer.score(records)
                    yield from chain(tabulator.add(scored), tabulator.finish(by == "row"))

        return aligned(tables())

    def classified(self, data: Data, reading: Reading) -> Iterator[list[Classified]]:
        classifiers = [member.predictor for member in members(self.model)]
        if not classifiers[0].labels:
            raise InputError("this model predicts symbols, not labels; train a classifier with --label COLUMN")
        if reading.continuous:
            raise InputError("--continuous does not go with a classifier, which labels each sequence")
        with using_threads(threads := thread_count(self.threads), blas=threads):
            for block in blocks(whole_records(Sources(data).read(reading))):
                yield [classify_records(classifier, block, reading) for classifier in classifiers]

    def label_tables(self, data: Data, distribution: bool) -> Iterator[Part]:
        block = None
        for block in self.classified(data, self.reading.model_copy(update={"label": None})):  # new data may have none
            yield from (label_table(own, distribution, seed) for own, seed in zip(block, self.seeds, strict=True))
        if block is None:
            raise InputError("holds no sequences", Sources(data))

    def predictions(
        self,
        prefix: Symbols,
        data: Data | None,
        top: int,
        rest: bool,
        candidates: Symbols,
        renormalise: bool,
        spell: bool | None,
    ) -> Part:
        """The likeliest symbols after the prefix, or after each sequence of the data, which starts fresh."""
        symbols = as_symbols(prefix, self.reading)
        if symbols and data is not None:
            raise InputError("give a prefix or --data, not both")
        names, rows, more = ["seed", "source", "sequence", "symbol", "probability", "surprisal"], [], {}
        listed = [
            cell_text(name).strip() for name in (candidates.split(",") if isinstance(candidates, str) else candidates)
        ]
        if all(symbol[:1].isdecimal() for symbol in predictors(self.model)[0].vocabulary.ids):
            listed = list(map(pitch_number, listed))
        if renormalise and not listed:
            raise InputError("--renormalise goes with --candidates")
        if rest and not predictors(self.model)[0].vocabulary.end:
            raise InputError("--rest needs a model that predicts the end of a sequence")
        with using_threads(1):
            for record in whole_records(Sources([symbols] if data is None else data).read(self.reading)):
                for predictor, seed in zip(predictors(self.model), self.seeds, strict=True):
                    stream = Stream(predictor, self.reading, record, spell)
                    more = (times(stream) if predictor.timed else {}) | (likeliest_rest(stream, record) if rest else {})
                    found = probed(stream, listed, renormalise) if listed else likeliest(stream, top)
                    rows += [(seed, record.source, record.name, *own, *more.values()) for own in found]
        table = from_rows([*names, *more], rows)
        if len(self.seeds) == 1:
            del table["seed"]
        if data is None:
            del table["source"], table["sequence"]
        return table
