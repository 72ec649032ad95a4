"""The recipe of `--model ngram`: count, discount, and keep all the data."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, NonNegativeInt, field_validator

from ritornel.core.family import Structure
from ritornel.errors import InputError
from ritornel.fitting.job import Job
from ritornel.jit.compile import interpreted
from ritornel.models.ngram.kneser_ney import estimate
from ritornel.models.ngram.predictor import NgramPredictor
from ritornel.options import Options

_FEW_NGRAMS = 30_000  # which Python counts in about the time that it takes to load the kernels


class Settings(Options):
    order: int = Field(5, ge=1, le=1000)  # the length of the longest n-gram
    # For each order, the count up to which an n-gram is dropped; the last value holds for the higher orders.
    prune: tuple[NonNegativeInt, ...] = ()

    @field_validator("prune", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return str(value).strip("[]()").replace(",", " ").split() if isinstance(value, str | int) else value


def setting_names(_: Structure) -> Mapping[str, object]:
    return Settings.model_fields


def settle(job: Job) -> Settings:
    if job.init is not None:
        raise InputError("an n-gram cannot start from another model; train on all the data, or use `ritornel mix`")
    return Settings.parse(job.settings)


def fit(job: Job) -> NgramPredictor:
    settings = settle(job)
    job.report["settings"] = settings.model_dump()
    vocabulary, corpus = job.vocabulary, job.training
    with interpreted(len(corpus.ids) * settings.order <= _FEW_NGRAMS):
        table = estimate(
            corpus.ids,
            corpus.offsets,
            len(vocabulary),
            settings.order,
            prune=settings.prune,
            closed=vocabulary.closed,
            has_end=vocabulary.end,
        )
    return NgramPredictor(vocabulary, table)
