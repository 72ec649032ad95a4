"""The table of file formats. A reader is `read(path, reading)` and yields records."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    suffixes: tuple[str, ...]
    reader: str
    melodic: bool = False
    streamed: bool = False  # unless it has a symbol per row, the reader holds only one sequence at a time


FORMATS = {
    "text": Format((".txt", ".text"), "ritornel.data.formats.text:read", streamed=True),
    "delimited": Format((".csv", ".tsv", ".tab"), "ritornel.data.formats.delimited:read", streamed=True),
    "jsonl": Format((".jsonl", ".ndjson"), "ritornel.data.formats.jsonl:read", streamed=True),
    "xlsx": Format((".xlsx",), "ritornel.data.formats.xlsx:read"),
    "xes": Format((".xes",), "ritornel.data.formats.xes:read"),
    "kern": Format((".krn", ".kern"), "ritornel.data.formats.kern:read", melodic=True),
    "abc": Format((".abc",), "ritornel.data.formats.abc:read", melodic=True),
    "midi": Format((".mid", ".midi", ".rmi", ".kar", ".smf"), "ritornel.data.formats.midi:read", melodic=True),
    "musicxml": Format((".musicxml", ".mxl", ".xml"), "ritornel.data.formats.musicxml:read", melodic=True),
}
