"""`ritornel sweep`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from ritornel.cli.groups import RawCells, TablePath, Threads
from ritornel.errors import InputError


def sweep(
    config: Annotated[Path, typer.Argument(metavar="CONFIG.toml", help="The data or task, seeds, and grid.")],
    output: TablePath = None,
    store: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where finished jobs are kept.", show_default="CONFIG.jobs")
    ] = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    threads: Threads = None,
    raw_cells: RawCells = False,
) -> None:
    """Run a grid of settings by folds by seeds. The same command resumes, and retries the jobs that failed."""
    if cluster and threads:
        raise InputError("--threads is for this machine; a cluster's workers decide how many jobs run at once")

    from ritornel.api.sweep import sweep
    from ritornel.scoring.writers import check_output, write_table
    from ritornel.threads import thread_count

    check_output(output, raw_cells)
    table = sweep(config, store or config.with_suffix(".jobs"), thread_count(threads), cluster)
    errors = table["error"].dropna()
    if len(errors) == len(table):
        raise InputError(f"every job failed, the first with {errors.iloc[0]}", config)
    write_table(table, output, raw_cells=raw_cells)
    if len(errors):
        logging.getLogger("ritornel").warning(f"{len(errors)} of {len(table)} jobs failed; see the column error")
