"""`ritornel task`: list, sample and learn the built-in problems."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from ritornel import progress
from ritornel.cli.groups import TablePath, check_picture
from ritornel.cli.model_options import LearningOptions, training_arguments
from ritornel.errors import InputError
from ritornel.files import check_apart, replacing

app = typer.Typer(help="Built-in problems: show them, write them to a file, train and test by length.")
_log = logging.getLogger("ritornel")

Name = Annotated[str, typer.Argument(metavar="NAME", help="A name from `task list`, or a pattern such as ABCA.")]


@app.command("list")
def list_tasks() -> None:
    """Name and describe every task."""
    from ritornel.tasks.table import TASKS

    print("name\tsummary")
    for task in TASKS.values():
        print(f"{task.name}\t{task.summary}")


@app.command()
def sample(
    name: Name,
    count: Annotated[int | None, typer.Option(min=1, help="How many.", show_default="10, or one a length")] = None,
    lengths: Annotated[
        str | None, typer.Option(metavar="1-20", help="The sizes n, taken in turn.", show_default="as in training")
    ] = None,
    held_out: Annotated[bool, typer.Option("--held-out", help="Use the symbols that training never draws.")] = False,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    output: Annotated[
        str | None, typer.Option("-o", "--output", metavar="FILE", help="Text for `train`, or a table if so named.")
    ] = None,
) -> None:
    """Write examples: a sequence on each line, or a table where the answer is not the next symbol."""
    import numpy as np

    from ritornel.tasks.table import find_task, parse_sizes
    from ritornel.tasks.task import LengthTask

    task, rng = find_task(name), np.random.default_rng(seed)
    sizes = parse_sizes(lengths, task) or []
    count = count or max(10, len(sizes))
    if count < len(sizes):
        _log.warning(f"--count {count} reaches only the sizes up to {sizes[count - 1]} of --lengths")
    if isinstance(task, LengthTask) and held_out and not task.open_vocabulary:
        raise InputError(f"{name} has the same symbols in training and test; leave out --held-out")
    sizes = sizes or ([*range(task.smallest, task.trained_up_to + 1)] if isinstance(task, LengthTask) else [1])
    indices = progress.counted(range(count), count, "examples")
    rows = [task.sample(rng, sizes[index % len(sizes)], held_out=held_out).row() for index in indices]
    if list(rows[0]) != ["text"] or Path(output or "").suffix.lower() not in ("", ".txt"):
        import pandas as pd

        from ritornel.scoring.writers import check_output, write_table

        check_output(output)
        write_table(pd.DataFrame(rows), output, raw_cells=True)  # "-" and "=" are symbols here
    elif output is None or output == "-":
        print(*(row["text"] for row in rows), sep="\n")
    else:
        with replacing(output) as draft:
            draft.write_text("".join(f"{row['text']}\n" for row in rows), encoding="utf-8")


@app.command()
def learn(
    name: Name,
    choice: LearningOptions,
    seeds: Annotated[str | None, typer.Option(metavar="1-10", help="A run for each seed.")] = None,
    lengths: Annotated[
        str | None, typer.Option(metavar="1-60,1000", help="The sizes n to test.", show_default="the task's own")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The picture: .png, .svg or .pdf.", show_default="NAME.png")
    ] = None,
    output: TablePath = None,
) -> None:
    """Train on short examples; print and plot the accuracy on long ones, and draw what the memories did."""
    from ritornel.tasks.table import find_task, parse_sizes
    from ritornel.tasks.task import LengthTask

    task, given = find_task(name), training_arguments(choice)
    if seeds is not None and "seed" in given:
        raise InputError("give --seed or --seeds, not both")
    sizes = parse_sizes(lengths, task)
    if isinstance(task, LengthTask):
        plot = plot or Path(f"{task.name}.png")
        check_apart(output, plot)
        check_picture(plot)
    elif plot:
        raise InputError(f"{name} has one length, and takes no --plot")

    from ritornel.api.preparation import Switches, parse_seeds, read_config
    from ritornel.scoring.writers import check_output, write_table

    check_output(output)
    numbers = parse_seeds(given.pop("seed", 0) if seeds is None else seeds)
    options = (read_config(given.pop("config")) if "config" in given else {}) | given.pop("set") | given
    for key in options.keys() & {"data", "label", "seed", "seeds"}:
        raise InputError(f"{key} is not a setting: the task brings its data and labels, and --seeds gives the seeds")
    switches = Switches.parse({key: options[key] for key in options.keys() & Switches.model_fields})
    options |= switches.model_dump(exclude_unset=True)
    if not isinstance(task, LengthTask) or plot is None:
        from ritornel.api.patterns import learn_patterns

        write_table(learn_patterns(task, numbers, options), output)  # type: ignore[arg-type]
        return

    import pandas as pd

    from ritornel.api.tasks import learn_task

    runs = learn_task(task, numbers, sizes, options)
    table = pd.concat([run.table for run in runs])
    write_table(table, output)
    for run in runs:
        _log.info(run.summary())

    from ritornel.report.memory_plots import plot_learning  # slow to load, so the results come first

    plot_learning(f"{task.name}: {task.summary}", table, runs[0].seen_up_to, runs[0].trace, plot)
    _log.info(f"Wrote {plot}.")
