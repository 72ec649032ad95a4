"""Options that several commands share, declared once."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ritornel.cli.command import Given
from ritornel.errors import InputError
from ritornel.files import check_writable

DataPaths = Annotated[list[str], typer.Argument(metavar="DATA", help="Files or folders; - is standard input.")]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file or an ARPA file.")]
TablePath = Annotated[
    str | None,
    typer.Option("-o", "--output", metavar="FILE", help="Write here: .tsv, .csv, .jsonl, .xlsx, .parquet or .mat."),
]
RawCells = Annotated[
    bool, typer.Option("--raw-cells", help="In .csv, leave cells that look like formulas as they are.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Threads = Annotated[int | None, typer.Option(min=1, help="Cores to use.", show_default="all")]
Unfinished = Annotated[bool, typer.Option("--unfinished", help="The sequences may go on: leave out the end symbol.")]
Adapt = Annotated[bool, typer.Option("--adapt", help="Go on learning while scoring, on a copy of the model.")]

_option = partial(typer.Option, rich_help_panel="Reading data (a model remembers how it was trained)")
_column = partial(_option, metavar="COLUMN")
_music = partial(typer.Option, rich_help_panel="Reading melodies")


class ReadingOptions(Given):
    tokens: Annotated[str | None, _option(help="whitespace, words, chars, calls, regex:PATTERN, pitch; or as suits.")]
    lowercase: Annotated[bool | None, _option(help="Ignore letter case.")]
    continuous: Annotated[bool | None, _option(help="A text file is one stream, not a sequence per line.")]
    per_file: Annotated[bool | None, _option("--per-file", help="Each file is one sequence of characters.")]
    text: Annotated[str | None, _column(help="In a table with a sequence per row: the column that holds it.")]
    sequence: Annotated[list[str] | None, _column(help="With a symbol per row: case, say, or item,condition.")]
    symbol: Annotated[list[str] | None, _column(help="With a symbol per row: activity, say, or activity,stage.")]
    sort_by: Annotated[list[str] | None, _column(help="Order each sequence by numbers or dates: time, or date,time.")]
    attributes: Annotated[list[str] | None, _column(help="Further columns for the model, or a melody's viewpoints.")]
    time: Annotated[list[str] | None, _column(help="Each event's time, which sorts and is predicted too.")]
    date_format: Annotated[str | None, _option(help="The layout of ambiguous dates, such as '%d/%m/%Y'; or none.")]
    time_zone: Annotated[str | None, _option(help="The zone of times without an offset, such as Europe/Berlin.")]
    time_unit: Annotated[str | None, _option(help="Of times that are numbers: seconds, or a spreadsheet's days.")]
    shared_ids: Annotated[str | None, _option(help="A case id in several files or sheets: join, or keep apart.")]
    encoding: Annotated[str | None, _option(help="Of text that is not UTF-8 or marked UTF-16, such as windows-1252.")]
    skip_bad: Annotated[bool | None, _option("--skip-bad", help="Name a file or tune that cannot be read, and go on.")]
    as_text: Annotated[bool | None, _option("--as-text", help="Read a file as lines even if it is HTML, say, or JSON.")]
    predict: Annotated[str | None, _music(help="pitch (default), duration, ioi, pitch+duration or pitch+ioi.")]
    voice: Annotated[str | None, _music(help="top keeps the highest of simultaneous notes; single refuses them.")]
    part: Annotated[str | None, _music(help="The part, MIDI track, kern spine or ABC voice: its number or name.")]
    grace: Annotated[bool | None, _music(help="Keep grace notes, with duration 0.")]
    repeats: Annotated[str | None, _music(help="written (default) reads each bar once; expand plays the repeats.")]
    grid: Annotated[int | None, _music(help="Round predicted lengths to so many steps a quarter note (MIDI: 24).")]


class PairOptions(Given):
    input: Annotated[list[str] | None, _column(help="For a program: what it reads, such as name or first,last.")]
    target: Annotated[str | None, _column(help="For a program: what it is to give.")]


def check_picture(path: Path) -> None:
    """Fail before the work, if the picture of --plot could not be written after it."""
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError("unknown picture format; --plot writes .png, .svg or .pdf", path)
    check_writable(path)
