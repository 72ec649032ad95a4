"""`ritornel train` and `ritornel info`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from ritornel.cli.groups import AsJson, DataPaths, ModelPath, PairOptions, ReadingOptions
from ritornel.cli.model_options import ModelOptions, training_arguments
from ritornel.cli.printing import print_facts
from ritornel.files import check_writable

_PANEL = "Training"


def train(
    data: DataPaths,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="MODEL", help="The model file to write.")],
    choice: ModelOptions,
    pairs: PairOptions,
    reading: ReadingOptions,
    label: Annotated[str | None, typer.Option(metavar="COLUMN", help="Fit a classifier of these labels.")] = None,
    search: Annotated[
        bool,
        typer.Option(
            "--search", help="Try the structures left open, and keep the best.", rich_help_panel="Choosing a model"
        ),
    ] = False,
    valid: Annotated[
        list[str] | None,
        typer.Option(metavar="DATA", help="Validation data; otherwise a share is held out.", rich_help_panel=_PANEL),
    ] = None,
    seeds: Annotated[
        str | None, typer.Option(metavar="1-10", help="A model for each seed, in one file.", rich_help_panel=_PANEL)
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from MODEL.checkpoint after a break.", rich_help_panel=_PANEL)
    ] = False,
) -> None:
    """Fit a next-symbol model; with --label a classifier; with --input and --target a program."""
    arguments = training_arguments(choice | pairs | reading)
    arguments |= {"label": label, "valid": valid, "seeds": seeds, "search": search, "resume": resume}
    check_writable(output)

    from ritornel.api.explain import leading
    from ritornel.api.parts import members
    from ritornel.api.train import train
    from ritornel.fitting.checkpoint import discard
    from ritornel.fitting.job import INTERRUPTED

    folder = output.with_name(f"{output.name}.checkpoint")
    kept = folder if output.is_file() or not output.exists() else None  # nothing belongs beside /dev/null
    model = train(data, checkpoint=kept, progress=True, **arguments)
    model.save(output)
    facts = model.info()
    bits, stopped = facts.get("valid_bits"), facts.get("stopped", "finished")
    quality = "" if bits is None else f": {bits:.3f} bits a symbol held out, perplexity {2**bits:,.1f}"
    logging.getLogger("ritornel").info(f"Wrote {output} ({stopped}){quality}.")
    if (first := members(model)[0].predictor).proposed or first.ruled:
        found = leading(first.explain()).summary[0]
        logging.getLogger("ritornel").info(f"{found} `ritornel explain {output}` shows it.")
    if stopped == INTERRUPTED:
        raise KeyboardInterrupt
    discard(folder)


def info(model: ModelPath, as_json: AsJson = False) -> None:
    """Show what a model file holds, and the settings that reproduce it."""
    from ritornel.api.model import load

    facts = load(model).info()
    print_facts(facts if as_json else facts | {"curve": None}, as_json)
