"""Tables as MATLAB files (level 5), which Octave and `scipy.io.loadmat` read too."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import savemat

from ritornel.scoring.tables import EXACT
from ritornel.scoring.writers import as_text

_LONGEST_NAME = 60  # MATLAB allows 63, which leaves room for a number
_OUTCOME = re.compile(r"(?:ritornel_)*p\((.+)\)", re.DOTALL)


def write(table: pd.DataFrame, path: Path) -> None:
    """Each column becomes a variable: doubles, or a cell array of text.

    Our `p(SYMBOL)` columns become the matrix `distribution`, whose columns `alphabet` names.
    """
    exact = set(table.attrs.pop(EXACT))
    outcomes = {name: match[1] for name in table.columns if name not in exact and (match := _OUTCOME.fullmatch(name))}
    variables: dict[str, np.ndarray] = {}
    if outcomes:
        variables["distribution"] = table[list(outcomes)].to_numpy()
        variables["alphabet"] = np.array(list(outcomes.values()), object)
    for name, column in table.drop(columns=list(outcomes)).items():
        variables[_identifier(str(name), variables)] = _variable(column)
    with path.open("wb") as file:
        savemat(file, variables, oned_as="column", do_compression=True)


def _variable(column: pd.Series) -> np.ndarray:
    """Whole numbers that a double would round stay whole or, if they have gaps, become text."""
    column = column.convert_dtypes() if column.dtype == object else column
    is_long = column.dtype.kind in "iu" and (column.abs() > 2**53).any()
    if column.dtype.kind in "biuf" and not is_long:
        return column.to_numpy(float, na_value=np.nan)
    if is_long and not column.hasnans:
        return np.array(column.tolist())
    return np.array(["" if gap else as_text(cell) for cell, gap in zip(column, column.isna(), strict=True)], object)


def _identifier(name: str, taken: Iterable[str]) -> str:
    stem = re.sub(r"^(?![A-Za-z])", "x", re.sub(r"\W", "_", name, flags=re.ASCII))[:_LONGEST_NAME]
    identifier, number = stem, 1
    while identifier in taken:
        number += 1
        identifier = f"{stem}_{number}"
    return identifier
