"""`ritornel mix`."""

from pathlib import Path
from typing import Annotated

import typer

from ritornel.cli.groups import AsJson, ReadingOptions, Threads
from ritornel.cli.printing import print_facts
from ritornel.errors import InputError
from ritornel.files import check_writable


def mix(
    models: Annotated[list[Path], typer.Argument(metavar="MODEL", help="Model or ARPA files over one vocabulary.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="MODEL", help="The one file that holds it all.")],
    reading: ReadingOptions,
    tune: Annotated[list[str] | None, typer.Option(metavar="DATA", help="Held-out data to fit the weights on.")] = None,
    cache: Annotated[
        list[str] | None, typer.Option(metavar="KIND", help="Add a cache: unigram, ngram or neural; repeatable.")
    ] = None,
    geometric: Annotated[bool, typer.Option("--geometric", help="Multiply the models, not add them.")] = False,
    weights: Annotated[str | None, typer.Option(metavar="W,W", help="Fixed weights, in place of --tune.")] = None,
    adapt: Annotated[bool, typer.Option("--adapt", help="Fit the weights for scoring with --adapt.")] = False,
    as_json: AsJson = False,
    threads: Threads = None,
) -> None:
    """Mix models and caches, with weights fitted on held-out data."""
    try:
        numbers = None if weights is None else [float(weight) for weight in weights.split(",")]
    except ValueError:
        raise InputError(f"--weights takes numbers such as 0.75,0.25, not {weights!r}") from None
    unstored = {"encoding", "date_format", "time_zone", "part", "skip_bad", "as_text"}
    for name in () if tune else reading.keys() & unstored:
        raise InputError(f"--{name.replace('_', '-')} describes the data of --tune, and a model does not store it")
    check_writable(output)

    from ritornel.api import mix as api
    from ritornel.api.parts import members

    model = api.mix(
        models, tune, cache=cache or (), geometric=geometric, weights=numbers, adapt=adapt, threads=threads, **reading
    )
    model.save(output)
    print_facts(members(model)[0].report, as_json)
