"""A model's parts, for the package's own use. Methods would make them part of the public interface."""

from typing import TYPE_CHECKING, Any

from ritornel.api.phrases import Phrases
from ritornel.data.reading import Reading
from ritornel.errors import InputError, unknown_name
from ritornel.models.file import Member
from ritornel.models.predictor import Predictor

if TYPE_CHECKING:
    from ritornel.api.model import Model

_DERIVED = ("changed", "phrases", "columns_named", "spelling", "split_cells")


def members(model: "Model") -> list[Member]:
    return model._members


def reading_of(model: "Model", changes: dict[str, Any] | None = None) -> Reading:
    options = [name for name in Reading.model_fields if name not in _DERIVED]
    for key in changes or {}:
        if key not in Reading.model_fields:
            raise unknown_name("option", key, options)
    trained, reading = model._reading, model._reading.updated(changes or {})
    if reading.tokens == "chars" and not trained.symbol:
        return reading
    if not any(" " in symbol for symbol in model.vocabulary):
        # A model of running text cuts the cells of a table of words as it cut that text. Names of events stay whole.
        return reading.model_copy(update={"split_cells": bool(reading.symbol and not trained.symbol)})
    if "tokens" in reading.changed or not (trained.symbol or reading.tokens == "whitespace"):
        return reading
    return reading.model_copy(update={"phrases": Phrases(model.vocabulary, reading.lowercase, bool(trained.symbol))})


def separator(model: "Model") -> str:
    """What stands between the model's symbols in text that it would read back."""
    reading = reading_of(model)
    return "\t" if reading.phrases else "" if reading.tokens == "chars" else " "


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
