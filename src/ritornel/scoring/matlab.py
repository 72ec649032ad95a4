"""Tables as MATLAB files (level 5), which Octave and `scipy.io.loadmat` read too."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import savemat

from ritornel.data.tables import cell_text

_LONGEST_NAME = 60  # MATLAB allows 63, which leaves room for a number


def write(frames: Iterable[pd.DataFrame], path: Path) -> None:
    """Each column becomes a variable: doubles, or a cell array of text.

    The `p(SYMBOL)` columns become the matrix `distribution`, whose columns `alphabet` names.
    """
    table = pd.concat(frames, ignore_index=True).infer_objects()
    outcomes = [name for name in table.columns if re.fullmatch(r"p\(.+\)", str(name)) and table[name].dtype.kind == "f"]
    variables: dict[str, np.ndarray] = {}
    if outcomes:
        variables["distribution"] = table[outcomes].to_numpy()
        variables["alphabet"] = np.array([name[2:-1] for name in outcomes], object)
    for name, column in table.drop(columns=outcomes).items():
        if column.dtype.kind in "biuf":
            values = column.to_numpy(float, na_value=np.nan)
        else:
            values = np.array(
                ["" if missing else cell_text(cell) for cell, missing in zip(column, column.isna(), strict=True)],
                object,
            )
        variables[_identifier(str(name), variables)] = values
    with path.open("wb") as file:
        savemat(file, variables, oned_as="column", do_compression=True)


def _identifier(name: str, taken: Iterable[str]) -> str:
    stem = re.sub(r"^(?![A-Za-z])", "x", re.sub(r"\W", "_", name, flags=re.ASCII))[:_LONGEST_NAME]
    identifier, number = stem, 1
    while identifier in taken:
        number += 1
        identifier = f"{stem}_{number}"
    return identifier
