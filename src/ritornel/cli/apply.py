"""`ritornel apply`."""

from ritornel.cli.groups import DataPaths, ModelPath, PairOptions, RawCells, ReadingOptions, TablePath


def apply(
    model: ModelPath,
    data: DataPaths,
    pairs: PairOptions,
    reading: ReadingOptions,
    output: TablePath = None,
    raw_cells: RawCells = False,
) -> None:
    """Run a program on each row: adds predicted, and unsure with its reason where an example would help."""
    from ritornel.api.model import load
    from ritornel.api.pairs import applied
    from ritornel.scoring.writers import check_output, write_table

    check_output(output, raw_cells)
    write_table(applied(load(model), data, pairs | reading), output, raw_cells=raw_cells)
