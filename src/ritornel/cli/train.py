"""`ritornel train` and `ritornel info`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ritornel.cli.groups import AsJson, DataPaths, ModelPath, PairOptions, ReadingOptions
from ritornel.cli.model_options import ModelOptions, training_arguments
from ritornel.cli.printing import print_facts
from ritornel.files import check_writable, make_folder

if TYPE_CHECKING:
    from ritornel.api.model import Model

_PANEL = "Training"
_BEST_SO_FAR = "best-so-far.model"  # in the checkpoint folder, since an interrupted run must not replace a model
_log = logging.getLogger("ritornel")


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

    from ritornel.api.explain import headline
    from ritornel.api.parts import members
    from ritornel.api.train import train
    from ritornel.fitting.checkpoint import discard
    from ritornel.fitting.job import INTERRUPTED

    folder = output.with_name(f"{output.name}.checkpoint")
    is_device = output.exists() and not output.is_file()  # nothing belongs beside /dev/null
    replaces = output.is_file()
    try:
        model = train(data, checkpoint=None if is_device else folder, progress=True, **arguments)
        if model.info().get("stopped") == INTERRUPTED:
            if replaces:
                make_folder(folder)
            _save(model, folder / _BEST_SO_FAR if replaces else output)
            raise KeyboardInterrupt
    except KeyboardInterrupt:
        if replaces:
            _log.info(f"{output} is as it was.")
        if any(folder.glob("*")):
            _log.info(f"The same command with --resume goes on from {folder}.")
        raise
    first = members(model)[0]
    if opening := headline(first):
        _log.info(opening)
    _save(model, output)
    if first.predictor.rule or first.predictor.counts_only:
        found = first.predictor.explain().summary[0]
        _log.info(f"{found} `ritornel explain {output}` shows it.")
    if folder.is_dir():
        (folder / _BEST_SO_FAR).unlink(missing_ok=True)
        discard(folder)


def _save(model: "Model", path: Path) -> None:
    model.save(path)
    facts = model.info()
    bits = facts.get("valid_bits")
    quality = "" if bits is None else f": {bits:.3f} bits a symbol held out, perplexity {2**bits:,.1f}"
    _log.info(f"Wrote {path} ({facts.get('stopped', 'finished')}){quality}.")


def info(model: ModelPath, as_json: AsJson = False) -> None:
    """Show what a model file holds, and the settings that reproduce it."""
    from ritornel.api.model import load

    facts = load(model).info()
    print_facts(facts if as_json else facts | {"curve": None}, as_json)
