"""`ritornel explain`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ritornel.cli.groups import AsJson, ModelPath, ReadingOptions


def explain(
    model: ModelPath,
    reading: ReadingOptions,
    data: Annotated[
        list[str] | None,
        typer.Argument(metavar="DATA", help="Measure the model's parts on this, and not on what it generates."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write .svg, .png, .dot, .json or .txt too.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show what a model learned: its rules and states, or else how much each of its parts contributes."""
    from ritornel.api.model import load

    explained = load(model).explain(data or None, output=output, **reading)
    print(json.dumps(explained) if as_json else explained)
