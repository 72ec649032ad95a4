"""What `Model.classify` does, and `Model.evaluate` for a classifier."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd

from ritornel.api.parts import members, reading_of, seed_labels
from ritornel.data.reading import Reading
from ritornel.data.sources import Data, Sources
from ritornel.errors import InputError
from ritornel.models.classifier import Classifier
from ritornel.scoring.engine import blocks
from ritornel.scoring.labels import Classified, LabelTotals, classify_records, label_table, whole_records
from ritornel.scoring.totals import over_seeds
from ritornel.threads import thread_count, using_threads

if TYPE_CHECKING:
    from ritornel.api.model import Model


def label_tables(
    model: "Model", data: Data, distribution: bool, threads: int | None, changes: dict[str, Any]
) -> Iterator[pd.DataFrame]:
    reading = reading_of(model, changes).model_copy(update={"label": None})  # new data need not have that column
    empty = True
    for block in _classified_blocks(model, data, reading, threads):
        empty = False
        for classified, seed in zip(block, seed_labels(model), strict=True):
            yield label_table(classified, distribution, seed)
    if empty:
        raise InputError("holds no sequences", Sources(data))


def label_totals(model: "Model", data: Data, threads: int | None, changes: dict[str, Any]) -> dict[str, Any]:
    totals = [LabelTotals() for _ in members(model)]
    for block in _classified_blocks(model, data, reading_of(model, changes), threads):
        for total, classified in zip(totals, block, strict=True):
            total.add(classified)
    return over_seeds(seed_labels(model), [total.result() for total in totals])


def _classified_blocks(model: "Model", data: Data, reading: Reading, threads: int | None) -> Iterator[list[Classified]]:
    classifiers = [member.predictor for member in members(model) if isinstance(member.predictor, Classifier)]
    if not classifiers:
        raise InputError("this model predicts symbols, not labels; train a classifier with --label COLUMN")
    if reading.continuous:
        raise InputError("--continuous does not go with a classifier, which labels each sequence")
    with using_threads(thread_count(threads)):
        for block in blocks(whole_records(Sources(data).read(reading))):
            yield [classify_records(classifier, block, reading) for classifier in classifiers]
