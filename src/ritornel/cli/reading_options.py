"""The reading options, as every command that takes data offers them."""

from functools import partial
from typing import Annotated

import typer

_option = partial(typer.Option, rich_help_panel="Reading data (a model remembers how it was trained)")
_column = partial(_option, metavar="COLUMN")
_music = partial(typer.Option, rich_help_panel="Reading melodies")


class ReadingOptions:
    tokens: Annotated[str | None, _option(help="whitespace (default), words, chars, regex:PATTERN or pitch.")]
    lowercase: Annotated[bool | None, _option(help="Ignore letter case.")]
    continuous: Annotated[bool | None, _option(help="A text file is one stream, not a sequence per line.")]
    text: Annotated[str | None, _column(help="In a table with a sequence per row: the column that holds it.")]
    sequence: Annotated[list[str] | None, _column(help="With a symbol per row: case, say, or item,condition.")]
    symbol: Annotated[list[str] | None, _column(help="With a symbol per row: activity, say, or activity,stage.")]
    sort_by: Annotated[list[str] | None, _column(help="Order each sequence by numbers or dates: time, or date,time.")]
    date_format: Annotated[str | None, _option(help="The layout of ambiguous dates, such as '%d/%m/%Y %H:%M'.")]
    time_zone: Annotated[str | None, _option(help="The zone of times without an offset, such as Europe/Berlin.")]
    encoding: Annotated[str | None, _option(help="For text that is neither UTF-8, marked UTF-16 nor Windows-1252.")]
    skip_bad: Annotated[bool | None, _option("--skip-bad", help="Name a file or tune that cannot be read, and go on.")]
    as_text: Annotated[bool | None, _option("--as-text", help="Read a file as lines even if it is HTML, say, or JSON.")]
    predict: Annotated[str | None, _music(help="pitch (default), duration, ioi, pitch+duration or pitch+ioi.")]
    voice: Annotated[str | None, _music(help="top keeps the highest of simultaneous notes; single refuses them.")]
    part: Annotated[str | None, _music(help="The part, MIDI track, kern spine or ABC voice: its number or name.")]
    grace: Annotated[bool | None, _music(help="Keep grace notes, with duration 0.")]
    repeats: Annotated[str | None, _music(help="written (default) reads each bar once; expand plays the repeats.")]
    grid: Annotated[int | None, _music(help="Round predicted lengths to so many steps a quarter note (MIDI: 24).")]
