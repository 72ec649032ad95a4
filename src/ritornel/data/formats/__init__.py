"""The table of file formats. A reader is `read(path, reading)` and yields records."""

from dataclasses import dataclass

_TABLE = "tokens text sequence symbol sort_by attributes time date_format time_zone time_unit shared_ids"
_MUSIC = "attributes predict voice part grace repeats grid"


@dataclass(frozen=True)
class Format:
    suffixes: tuple[str, ...]
    reader: str
    options: str  # those that bear on it, beyond the ones that bear on every format
    streamed: bool = False  # unless it has a symbol per row, the reader holds only one sequence at a time

    @property
    def melodic(self) -> bool:
        return _MUSIC in self.options


FORMATS = {
    "text": Format((".txt", ".text"), f"{__name__}.text:read", "tokens continuous encoding as_text", streamed=True),
    "whole": Format((), f"{__name__}.text:read_whole", "tokens encoding", streamed=True),
    "delimited": Format(
        (".csv", ".tsv", ".tab"), f"{__name__}.delimited:read", f"{_TABLE} encoding as_text", streamed=True
    ),
    "jsonl": Format((".jsonl", ".ndjson"), f"{__name__}.jsonl:read", f"{_TABLE} encoding", streamed=True),
    "abbadingo": Format((), f"{__name__}.abbadingo:read", "encoding"),  # PAutomaC too. Known by their first lines
    "xlsx": Format((".xlsx",), f"{__name__}.xlsx:read", f"{_TABLE} as_text"),
    "parquet": Format((".parquet",), f"{__name__}.parquet:read", _TABLE),
    "xes": Format((".xes",), f"{__name__}.xes:read", _TABLE.replace("text", "")),
    "kern": Format((".krn", ".kern"), f"{__name__}.kern:read", f"{_MUSIC} encoding"),
    "abc": Format((".abc",), f"{__name__}.abc:read", f"{_MUSIC} encoding"),
    "midi": Format((".mid", ".midi", ".rmi", ".kar", ".smf"), f"{__name__}.midi:read", _MUSIC),
    "musicxml": Format((".musicxml", ".mxl", ".xml"), f"{__name__}.musicxml:read", _MUSIC),
}
BY_SUFFIX = {suffix: format for format in FORMATS.values() for suffix in format.suffixes}
