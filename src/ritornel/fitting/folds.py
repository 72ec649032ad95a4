"""Which fold of a cross-validation each sequence belongs to."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ritornel.data.faults import warn
from ritornel.data.reading import Record
from ritornel.data.tables import shared
from ritornel.errors import InputError


@dataclass(frozen=True)
class Folds:
    sequences: list[list[Record]]  # several records only where a long line was read in pieces
    names: Sequence[str | int]
    numbers: np.ndarray  # each sequence's place in `names`

    def records(self, chosen: np.ndarray) -> list[Record]:
        """Of the sequences marked in `chosen`. A stream starts afresh after each gap."""
        records = []
        for index in np.flatnonzero(chosen):
            first, *rest = self.sequences[index]
            records += [first if index and chosen[index - 1] else replace(first, follows=False), *rest]
        return records


def divide(records: Iterable[Record], count: int, column: str | None, seed: int, source: object) -> Folds:
    """By `column`; or else into `count` folds: at random, with each label spread evenly, or a stream in stretches."""
    sequences: list[list[Record]] = []
    for record in records:
        if not sequences or sequences[-1][-1].ends:
            sequences.append([])
        sequences[-1].append(record)
    if column is not None:
        values = [_fold_cell(first, column) for first, *_ in sequences]
        names = sorted(set(values), key=lambda name: (len(name), name))  # 2 before 10
        if len(names) < 2:
            raise InputError(f"column {column!r} names a single fold; cross-validation needs two", source)
        _warn_of_strays(sequences, values, column)
        places = {name: index for index, name in enumerate(names)}
        return Folds(sequences, names, np.array([places[value] for value in values]))
    if count < 2:
        raise InputError(f"--folds must be 2 or more, not {count}")
    if count > len(sequences):
        raise InputError(f"{count:,} folds need at least {count:,} sequences, and there are {len(sequences):,}", source)
    if any(first.follows for first, *_ in sequences):
        numbers = np.arange(len(sequences)) * count // len(sequences)
    else:
        shuffled = np.random.default_rng(seed).permutation(len(sequences))
        numbers = np.argsort(sorted(shuffled, key=lambda index: sequences[index][0].label or "")) % count
    return Folds(sequences, range(1, count + 1), numbers)


def _fold_name(cell: str) -> str:
    """`1`, `1.0` and a full-width `1` name one fold, as do composed and decomposed accents."""
    return re.sub(r"^(\d+)\.0+$", r"\1", unicodedata.normalize("NFKC", cell).strip())


def _warn_of_strays(sequences: list[list[Record]], values: list[str], column: str) -> None:
    """A row of units or totals, or an `n/a` among numbers, would become a fold without a word."""
    counts = Counter(values)
    numbered = 2 * sum(map(str.isdecimal, values)) > len(values)
    for (first, *_), value in zip(sequences, values, strict=True):
        if counts[value] == 1 and (not first.symbols or (numbered and not value.isdecimal())):
            cause = f"{value!r} in column {column!r} makes a fold of this row alone; is the row meant as data?"
            warn(cause, first.source, first.row)
            return


def _fold_cell(record: Record, column: str) -> str:
    if not (rows := [*record.cells, *record.silent]):
        raise InputError(f"--fold {column} needs a table with that column; --folds N divides any data", record.source)
    return shared(rows, column, _fold_name)
