"""How data is read, and the record that every format yields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ritornel.data.limits import LONGEST_SYMBOL, check_symbols
from ritornel.data.tokenisers import tokeniser
from ritornel.errors import InputError
from ritornel.options import Options

_ROW_SHAPE = ("text",)
_EVENT_SHAPE = ("sequence", "symbol", "sort_by")


class Reading(Options):
    """The reading options. A model stores them, so that it scores files as it was trained on them."""

    tokens: str = "whitespace"
    lowercase: bool = False
    continuous: bool = False
    text: str | None = None
    sequence: str | None = None
    symbol: str | None = None
    sort_by: str | None = None
    label: str | None = None
    predict: Literal["pitch", "duration", "ioi", "pitch+duration", "pitch+ioi"] = "pitch"
    voice: Literal["single", "top"] = "single"
    grace: bool = False
    repeats: Literal["written", "expand"] = "written"
    grid: int | None = Field(None, ge=1, le=960)  # steps in a quarter note
    # These describe the files of one call, not the model, so they are not stored.
    encoding: str | None = Field(None, exclude=True)
    date_format: str | None = Field(None, exclude=True)
    part: str | None = Field(None, exclude=True, coerce_numbers_to_str=True)
    skip_bad: bool = Field(False, exclude=True)
    # These follow from the others and the model, and are not options.
    columns_named: bool = Field(False, exclude=True)
    split_cells: bool = Field(False, exclude=True)  # a cell of the symbol column may hold several symbols

    @model_validator(mode="after")
    def _check(self) -> Self:
        tokeniser(self.tokens)
        if self.text and (self.sequence or self.symbol or self.sort_by):
            raise ValueError("use --text for a sequence per row, or --sequence and --symbol for a symbol per row")
        if bool(self.sequence) != bool(self.symbol):
            raise ValueError("a table with a symbol per row needs both --sequence COLUMN and --symbol COLUMN")
        if self.tokens == "pitch" and self.predict != "pitch":
            raise ValueError(f"--tokens pitch gives no times, which --predict {self.predict} needs")
        try:
            "".encode(self.encoding or "utf-8")  # unlike a look-up, this refuses codecs that are not for text
        except (LookupError, UnicodeError):
            raise ValueError(f"unknown --encoding {self.encoding!r}") from None
        return self

    def updated(self, changes: Mapping[str, Any]) -> "Reading":
        """These options with a caller's changes. Naming one shape of table drops the columns of the other."""
        given = {key: value for key, value in changes.items() if value is not None}
        values = dict(self)
        for shape, other in ((_ROW_SHAPE, _EVENT_SHAPE), (_EVENT_SHAPE, _ROW_SHAPE)):
            if given.keys() & shape:
                values |= dict.fromkeys(other) | {"columns_named": True}
        return Reading.parse(values | given)

    def split(self, text: str, source: object = None, line: int | None = None) -> list[str]:
        try:
            symbols = tokeniser(self.tokens)(text)
        except InputError as error:
            raise InputError(str(error), source, line) from None
        if len(text) - len(symbols) >= LONGEST_SYMBOL:
            check_symbols(symbols, source, line)
        return symbols

    def fold(self, symbols: list[str]) -> list[str]:
        """Symbols as the vocabulary spells them."""
        return [symbol.lower() for symbol in symbols] if self.lowercase else symbols


class Label(str):
    """A label's text, by which labels are matched and sorted, with the number or boolean that it was given as."""

    given: str | float

    @classmethod
    def of(cls, text: str, given: object) -> str:
        if not isinstance(given, int | float):
            return text
        label = cls(text)
        label.given = given
        return label


def as_given(label: str) -> str | float:
    return label.given if isinstance(label, Label) else label


@dataclass(slots=True)
class Record:
    """One sequence as it was read, or one piece of a very long line."""

    symbols: list[str]  # as the user wrote them
    source: str
    name: str | int  # the case id, the melody's name or the line number
    row: int  # where it starts in the source
    rows: list[int] | None = None  # each symbol's own row, where they differ
    features: dict[str, np.ndarray] = field(default_factory=dict)  # a number per symbol: bar, onset, duration
    cells: list[dict[str, Any]] = field(default_factory=list)  # its table row; with `rows`, one per symbol
    label: str | None = None
    ends: bool = True  # False if the next record carries on the same line
    follows: bool = False  # True if it carries on from the state that the record before it left
