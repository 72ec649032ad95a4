"""A model's parts, for the package's own use. Methods would make them part of the public interface."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from ritornel.api.arguments import ReadingOptions
from ritornel.api.phrases import Phrases
from ritornel.core.file import Member
from ritornel.core.predictor import Predictor, Storable, adapting
from ritornel.data.attributes import COLUMN, TIME
from ritornel.data.reading import Reading
from ritornel.data.spelling import Spelling
from ritornel.errors import InputError, unknown_name
from ritornel.fitting.job import INTERRUPTED

Changes = Mapping[str, object]  # to the reading options that a model was trained with
Held = TypeVar("Held", bound="Trained")


class Trained:
    """What a `Model` holds."""

    def __init__(self, members: Storable | Sequence[Member], reading: Reading | None = None) -> None:
        self._members = [Member(members)] if isinstance(members, Storable) else list(members)
        spelling = Spelling(self._members[0].predictor.vocabulary.ids)
        self._reading = Reading.parse((reading or Reading()).model_dump() | {"spelling": spelling})


def members(model: Trained) -> list[Member]:
    return model._members


def reading_of(model: Trained, changes: Changes | None = None) -> Reading:
    for key in changes or {}:
        if key not in Reading.model_fields:
            raise unknown_name("option", key, ReadingOptions.__annotations__)
    trained, reading = model._reading, model._reading.updated(changes or {})
    columns = {name for name in model._members[0].predictor.attributes if name.startswith(COLUMN)}
    if trained.attributes is None and columns - {TIME if trained.time else None}:  # only XES brings them unasked
        reading = reading.model_copy(update={"as_xes": True})
    known = model._members[0].predictor.vocabulary.symbols[1:]
    if reading.tokens == "chars" and not trained.symbol:
        return reading
    if not any(" " in symbol for symbol in known):
        # A model of running text cuts the cells of a table of words as it cut that text. Names of events stay whole.
        return reading.model_copy(update={"split_cells": bool(reading.symbol and not trained.symbol)})
    if "tokens" in reading.changed or not (trained.symbol or reading.tokens == "whitespace"):
        return reading
    return reading.model_copy(update={"phrases": Phrases(known, reading.lowercase, bool(trained.symbol))})


def separator(model: Trained) -> str:
    """What stands between the model's symbols in text that it would read back."""
    reading = reading_of(model)
    return "\t" if reading.phrases else "" if reading.tokens == "chars" else " "


def predictors(model: Trained, adapt: bool = False) -> list[Predictor]:
    if model._members[0].predictor.labels:
        raise InputError("this model is a classifier, and gives no scores for symbols; use classify or evaluate")
    if model._reading.input:
        raise InputError("this model is a program, and gives no probabilities; use apply, evaluate or explain")
    return [adapting(member.predictor) if adapt else member.predictor for member in model._members]


def uninterrupted(model: Held) -> Held:
    """Training answers Ctrl-C with its best model so far. Where that is one job of many, the whole run must stop."""
    if model._members[0].report.get("stopped") == INTERRUPTED:
        raise KeyboardInterrupt
    return model
