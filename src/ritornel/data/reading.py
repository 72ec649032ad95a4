"""How data is read, and the record that every format yields."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ritornel.data.dates import check_zone
from ritornel.data.limits import LONGEST_SYMBOL, check_symbols
from ritornel.data.spelling import Spelling, has_punctuation, without_marks
from ritornel.data.tokenisers import CALLS, compose, tokeniser
from ritornel.errors import InputError
from ritornel.options import Options

if TYPE_CHECKING:
    from pandas import DataFrame

Columns = str | tuple[str, ...]  # each a column, or several with commas between them

IN_MEMORY = "<data>"  # the source of what was not read from a file
PLACES = count(0, 1 << 32)  # a table that is held whole numbers its rows from one of these
_ROW_SHAPE = ("text",)
_EVENT_SHAPE = ("sequence", "symbol", "sort_by")


class Reading(Options):
    """The reading options. A model stores them, so that it scores files as it was trained on them."""

    tokens: str = "whitespace"
    trim: bool = False  # the spaces and sentence marks round a line are not read; training chooses it
    bare_words: bool = False  # training saw no punctuation, so any that clings to a known word is parted from it
    lowercase: bool = False
    continuous: bool = False
    per_file: bool = False
    text: str | None = None
    sequence: Columns | None = None
    symbol: Columns | None = None
    sort_by: Columns | None = None
    attributes: Columns | None = None
    time: Columns | None = None
    time_zone: str | None = None
    time_unit: Literal["seconds", "days"] | None = None
    currency: bool = True  # an attribute such as $12 is a number; models of earlier releases took it for a name
    label: str | None = None
    input: Columns | None = None
    target: str | None = None
    predict: Literal["pitch", "duration", "ioi", "pitch+duration", "pitch+ioi"] = "pitch"
    voice: Literal["single", "top"] = "single"
    grace: bool = False
    repeats: Literal["written", "expand"] = "written"
    grid: int | None = Field(None, ge=1, le=960)  # steps in a quarter note
    # These describe the files of one call, not the model, so they are not stored.
    encoding: str | None = Field(None, exclude=True)
    date_format: str | None = Field(None, exclude=True)
    shared_ids: Literal["join", "apart"] | None = Field(None, exclude=True)
    part: str | None = Field(None, exclude=True, coerce_numbers_to_str=True)
    skip_bad: bool = Field(False, exclude=True)
    as_text: bool = Field(False, exclude=True)
    # These follow from the others and the model, and are not options.
    changed: tuple[str, ...] = Field((), exclude=True)  # the options of this call
    phrases: Callable[[str], list[str]] | None = Field(None, exclude=True)  # in place of the tokeniser
    columns_named: bool = Field(False, exclude=True)
    spelling: Spelling = Field(Spelling(), exclude=True)
    split_cells: bool = Field(False, exclude=True)  # a cell of the symbol column may hold several symbols
    arriving: bool = Field(False, exclude=True)  # events are taken in the order of their rows, whatever their times
    as_xes: bool = Field(False, exclude=True)  # a table gives the times and attributes that XES gives unasked
    unasked_time: bool = Field(False, exclude=True)  # as XES brings it: it does not sort, and an odd one is a gap

    @model_validator(mode="after")
    def _check(self) -> Self:
        tokeniser(self.tokens)
        if self.time_zone:
            check_zone(self.time_zone)
        of_lines = self.tokens != "chars", self.continuous, self.text, self.symbol, self.label, self.input
        if self.per_file and any(of_lines):
            raise ValueError("--per-file reads each file as characters, and takes no --tokens, --continuous or column")
        if self.text and (self.sequence or self.symbol or self.sort_by):
            raise ValueError("use --text for a sequence per row, or --sequence and --symbol for a symbol per row")
        if self.text and self.time:
            raise ValueError("--time needs a table with a row for each event, and does not go with --text")
        if bool(self.sequence) != bool(self.symbol) and not self.input:
            raise ValueError("a table with a symbol per row needs both --sequence COLUMN and --symbol COLUMN")
        if bool(self.input) != bool(self.target):
            raise ValueError("pairs need both --input COLUMN and --target COLUMN")
        of_sequences = self.text, self.symbol, self.sort_by, self.label, self.lowercase, self.tokens != "whitespace"
        if self.input and any(of_sequences):
            raise ValueError("--input takes whole cells, and no --text, --symbol, --label, --tokens or --lowercase")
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
        given |= {key: value[0] for key, value in given.items() if isinstance(value, list) and len(value) == 1}
        values = dict(self) | {"changed": [key for key, value in given.items() if value != getattr(self, key, None)]}
        if given.get("per_file"):
            values |= {"tokens": "chars", "trim": False, "continuous": False, "text": None, "label": None}
        if given.get("tokens", self.tokens) != self.tokens:
            values["trim"] = False
        if given.keys() & {"tokens", "per_file"}:
            values["bare_words"] = False
        for shape, other in ((_ROW_SHAPE, (*_EVENT_SHAPE, "time")), (_EVENT_SHAPE, _ROW_SHAPE)):
            if given.keys() & shape:
                values |= dict.fromkeys(other) | {"columns_named": True}
        return Reading.parse(values | given | ({"columns_named": True} if "input" in given else {}))

    @property
    def cuts_symbols(self) -> bool:
        """Whether the tokeniser also reads symbols that were given one by one."""
        return self.tokens in ("pitch", CALLS)

    @property
    def attribute_names(self) -> Columns:
        """`none` turns off those that a model remembers, or that XES brings."""
        return () if self.attributes in (None, "none") else self.attributes or ()

    @property
    def columns(self) -> list[Columns]:
        """All that the options name."""
        of_events = self.sequence, self.symbol, self.sort_by, self.time, self.attribute_names
        return [names for names in (self.text, self.label, self.input, self.target, *of_events) if names]

    def split(self, text: str, source: object = None, line: int | None = None) -> list[str]:
        if self.trim:
            text = without_marks(text).strip()
        elif self.tokens == "whitespace":
            text = self.spelling.bare(text)
        try:
            symbols = self.phrases(compose(text)) if self.phrases else tokeniser(self.tokens, self.lowercase)(text)
        except InputError as error:
            raise InputError(str(error), source, line) from None
        if self.bare_words and has_punctuation(text):
            symbols = self.spelling.detached(symbols, self.lowercase)
        if len(text) - len(symbols) >= LONGEST_SYMBOL:
            check_symbols(symbols, source, line)
        return symbols

    def fold(self, symbols: list[str]) -> list[str]:
        """Symbols as the vocabulary spells them."""
        return self.spelling.fold(symbols, self.lowercase, straight=self.tokens == "words")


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


class Row(dict[str, Any]):
    """A table's cells by column. `place` rises in the order of reading; `frame` is the typed table that has the row."""

    __slots__ = ("frame", "line", "place", "source")

    def __init__(self, cells: Iterable[Any], source: str, line: int, frame: "DataFrame | None" = None) -> None:
        super().__init__(cells)
        self.source, self.line, self.frame, self.place = source, line, frame, next(PLACES)


@dataclass(slots=True)
class Record:
    """One sequence as it was read, or one piece of a very long line."""

    symbols: list[str]  # as the user wrote them
    source: str
    name: str | int  # the case id, the melody's name or the line number
    row: int  # where it starts in the source
    rows: list[int] | None = None  # each symbol's own row, where they differ
    features: dict[str, np.ndarray] = field(default_factory=dict)  # a number per symbol, such as its onset or time
    cells: Sequence[Row] = ()  # its table row; with `rows`, one per symbol
    label: str | None = None
    ends: bool = True  # False if the next record carries on the same line
    follows: bool = False  # True if it carries on from the state that the record before it left
    silent: tuple[Row, ...] = ()  # with `rows`: those of its table rows that hold no symbol
    text: str | None = None  # what was cut into `symbols`, unless they were given one by one
    counterexample: bool = False  # its file says that it lies outside the language
