"""What `Model.score` and `Model.predict` do, as streams of blocks and tables."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd

from ritornel.api.parts import predictors, reading_of, seed_labels
from ritornel.data.reading import Reading, Record
from ritornel.data.sources import Data, Sources
from ritornel.models.predictor import Predictor
from ritornel.scoring.engine import Request, Scored, score_together, warn_of_novelty
from ritornel.scoring.idyom import idyom_tables
from ritornel.scoring.labels import whole_records
from ritornel.scoring.stream import Stream, likeliest
from ritornel.scoring.tables import Tabulator
from ritornel.threads import thread_count, using_threads

if TYPE_CHECKING:
    from ritornel.api.model import Model


def scored_blocks(
    model: "Model", data: Data, request: Request, adapt: bool, threads: int | None, changes: dict[str, Any]
) -> Iterator[list[Scored]]:
    """Each block of the data, as each member scores it."""
    reading = reading_of(model, changes)
    return _blocks(predictors(model, adapt), Sources(data).read(reading), reading, request, threads)


def _blocks(
    scorers: list[Predictor], records: Iterable[Record], reading: Reading, request: Request, threads: int | None
) -> Iterator[list[Scored]]:
    with using_threads(thread_count(threads)):
        for index, block in enumerate(score_together(scorers, records, reading, request)):
            if index == 0:
                warn_of_novelty(block[0].records, scorers[0], reading)
            yield block


def note_tables(
    model: "Model", data: Data, by: str, request: Request, adapt: bool, threads: int | None, changes: dict[str, Any]
) -> Iterator[pd.DataFrame]:
    """As `score_tables`, under IDyOM's names. Each of two targets gets its figures from the distribution."""
    predict = reading_of(model, changes).predict
    fuller = Request(request.unfinished, True, request.distribution or "+" in predict)
    return idyom_tables(score_tables(model, data, by, fuller, adapt, threads, changes), predict, request.distribution)


def score_tables(
    model: "Model", data: Data, by: str, request: Request, adapt: bool, threads: int | None, changes: dict[str, Any]
) -> Iterator[pd.DataFrame]:
    reading, scorers, sources = reading_of(model, changes), predictors(model, adapt), Sources(data)

    def tables(records: Iterable[Record]) -> Iterator[pd.DataFrame]:
        labelled = zip(scorers, seed_labels(model), strict=True)
        tabulators = [Tabulator(by, scorer.vocabulary, seed) for scorer, seed in labelled]
        for block in _blocks(scorers, records, reading, request, threads):
            for tabulator, scored in zip(tabulators, block, strict=True):
                yield from tabulator.add(scored)
        for tabulator in tabulators:
            yield from tabulator.finish()

    if by == "sequence" and request == Request() and [scorer.kind for scorer in scorers] == ["ngram"]:
        from ritornel.scoring import sentences  # only n-grams need wait for its kernels to load

        if sentences.suits(scorers[0], reading) and not reading.phrases and (path := sources.lone_text(reading)):
            return sentences.SentenceScorer(scorers[0], reading, tables).tables(path)
    return tables(sources.read(reading))


def predictions(model: "Model", data: Data, reading: Reading, top: int) -> pd.DataFrame:
    """The likeliest symbols after each sequence, which starts fresh."""
    columns = ["seed", "source", "sequence", "symbol", "probability", "surprisal"]
    rows: list[tuple[Any, ...]] = []
    with using_threads(1):
        for record in whole_records(Sources(data).read(reading)):
            for predictor, seed in zip(predictors(model), seed_labels(model), strict=True):
                found = likeliest(Stream(predictor, reading, record), top)
                rows += [(seed, record.source, record.name, *figures) for figures in found]
    table = pd.DataFrame(rows, columns=columns)
    return table if len(seed_labels(model)) > 1 else table.drop(columns="seed")
