"""The options that choose and train a model."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from ritornel.cli.command import Given
from ritornel.core.family import choices
from ritornel.errors import InputError

_CHOICES = {option: f"{', '.join(names)}." for option, names in choices().items()}
_model = partial(typer.Option, rich_help_panel="Choosing a model")
_training = partial(typer.Option, rich_help_panel="Training")


class LearningOptions(Given):
    model: Annotated[str | None, _model(help=_CHOICES["model"], show_default="auto")]
    relations: Annotated[str | None, _model(help=_CHOICES["relations"])]
    memory: Annotated[str | None, _model(help=_CHOICES["memory"])]
    set: Annotated[list[str] | None, _model(metavar="KEY=VALUE", help="Any other setting, such as hidden=100.")]
    config: Annotated[Path | None, _model(metavar="FILE.toml", help="Settings from a file.")]
    seed: Annotated[int | None, _training(min=0, help="The same seed, data and threads give the same model.")]
    time_limit: Annotated[float | None, _training(metavar="SECONDS", help="Then keep the best model so far.")]
    threads: Annotated[int | None, _training(min=1, help="Cores to use.", show_default="all")]


class ModelOptions(LearningOptions):
    init: Annotated[Path | None, _model(metavar="MODEL", help="Start from this trained model.")]
    alphabet: Annotated[Path | None, _model(metavar="FILE", help="The vocabulary: a list, an ARPA file or a model.")]
    closed: Annotated[bool | None, _model("--closed", help="Keep no probability for new symbols.")]
    no_end: Annotated[bool | None, _model("--no-end", help="Predict no end symbol.")]
    device: Annotated[str | None, _training(help="A PyTorch device to train on.", show_default="cpu")]


def training_arguments(given: dict[str, Any]) -> dict[str, Any]:
    """The given options as arguments of `ritornel.train`."""
    from ritornel.options import as_keywords

    pairs = []
    for item in given.get("set", ()):
        key, equals, value = item.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {item!r}")
        pairs.append((key.strip(), value.strip()))
    settings = as_keywords(pairs, "--set")
    for name in settings.keys() & given.keys():
        if settings[name] != str(given[name]):
            raise InputError(f"give --{name.replace('_', '-')} or --set {name}, not both")
    return given | {"set": settings}
