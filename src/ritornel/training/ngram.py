"""The recipe of `--model ngram`: count, discount, and keep all the data."""

import math
from typing import Any

from pydantic import Field, NonNegativeInt, field_validator

from ritornel.data.batches import corpus_batches
from ritornel.errors import InputError
from ritornel.models.kneser_ney import estimate
from ritornel.models.ngram import NgramPredictor
from ritornel.models.prediction import as_tensor
from ritornel.options import Options
from ritornel.training.job import Job


class Settings(Options):
    order: int = Field(5, ge=1, le=1000)
    # For each order, the count up to which an n-gram is dropped; the last value holds for the higher orders.
    prune: tuple[NonNegativeInt, ...] = ()

    @field_validator("prune", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return str(value).strip("[]()").replace(",", " ").split() if isinstance(value, str | int) else value


def fit(job: Job) -> NgramPredictor:
    if job.init is not None:
        raise InputError("an n-gram cannot start from another model; train on all the data, or use `ritornel mix`")
    settings = Settings.parse(job.settings)
    job.report["settings"] = settings.model_dump()
    vocabulary, corpus = job.vocabulary, job.training
    table = estimate(
        corpus.ids,
        corpus.offsets,
        len(vocabulary),
        settings.order,
        prune=settings.prune,
        closed=vocabulary.closed,
        has_end=vocabulary.end,
    )
    predictor = NgramPredictor(vocabulary, table)
    if job.validation is not None:  # there is nothing to choose, so it is only reported
        nats = 0.0
        for _, batch in corpus_batches(job.validation):
            for part, prediction in predictor.run(batch):
                nats -= prediction.log_prob(as_tensor(part.targets)[..., None]).numpy()[part.mask].sum(dtype=float)
        job.report["valid_bits"] = nats / len(job.validation.ids) / math.log(2)
    return predictor
