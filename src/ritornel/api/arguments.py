"""The types of the public interface's arguments."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypedDict

from ritornel.data.decoding import Source

Data = Source | Iterable[object]  # a path, a DataFrame, a Series, or a list of paths, values or sequences
Symbols = str | Iterable[object]  # one sequence: a string to tokenise, or its symbols
Attributes = Mapping[str, Sequence[object]]
Setting = bool | int | float | str | Sequence[int | str] | None


class ReadingOptions(TypedDict, total=False):
    """The fields of `Reading` that a caller may set."""

    tokens: str | None
    lowercase: bool | None
    continuous: bool | None
    per_file: bool | None
    text: str | None
    sequence: str | Sequence[str] | None
    symbol: str | Sequence[str] | None
    sort_by: str | Sequence[str] | None
    attributes: str | Sequence[str] | None
    time: str | Sequence[str] | None
    label: str | None
    input: str | Sequence[str] | None
    target: str | None
    predict: Literal["pitch", "duration", "ioi", "pitch+duration", "pitch+ioi"] | None
    voice: Literal["single", "top"] | None
    grace: bool | None
    repeats: Literal["written", "expand"] | None
    grid: int | None
    encoding: str | None
    date_format: str | None
    time_zone: str | None
    time_unit: Literal["seconds", "days"] | None
    shared_ids: Literal["join", "apart"] | None
    part: str | int | None
    skip_bad: bool | None
    as_text: bool | None
