"""A model's parts, for the package's own use. Methods would make them part of the public interface."""

from typing import TYPE_CHECKING, Any

from ritornel.data.reading import Reading
from ritornel.errors import InputError, unknown_name
from ritornel.models.file import Member
from ritornel.models.predictor import Predictor

if TYPE_CHECKING:
    from ritornel.api.model import Model


def members(model: "Model") -> list[Member]:
    return model._members


def reading_of(model: "Model", changes: dict[str, Any] | None = None) -> Reading:
    options = [name for name in Reading.model_fields if name not in ("columns_named", "split_cells")]
    for key in changes or {}:
        if key not in Reading.model_fields:
            raise unknown_name("option", key, options)
    reading = model._reading.updated(changes or {})
    # A model of running text cuts the cells of a table of words as it cut that text. Names of events stay whole.
    of_text = reading.symbol and not model._reading.symbol and reading.tokens != "chars"
    if of_text and not any(" " in symbol for symbol in model.vocabulary):
        return reading.model_copy(update={"split_cells": True})
    return reading


def predictors(model: "Model", adapt: bool = False) -> list[Predictor]:
    found = [member.predictor for member in model._members if isinstance(member.predictor, Predictor)]
    if not found:
        raise InputError("this model is a classifier, and gives no scores for symbols; use classify or evaluate")
    if adapt:
        from ritornel.training.adapt import adapting  # plain scoring need not wait for the training code to load

        return list(map(adapting, found))
    return found


def seed_labels(model: "Model") -> list[int | None]:
    """The `seed` column of each member's tables; a lone model has none."""
    return [member.seed for member in model._members] if len(model._members) > 1 else [None]
