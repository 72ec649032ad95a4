"""The names under which checkpoints and the results of jobs are found again."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np


def digest(*parts: Any) -> str:
    """A short name for JSON values, arrays and the contents of files (`Path`s; a folder counts all its files)."""

    def describe(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return [str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        if isinstance(value, Path) and value.is_dir():
            return {child.name: child for child in value.iterdir()}
        if isinstance(value, Path):
            with value.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        raise TypeError(f"a job cannot be described by a {type(value).__name__}")

    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=describe).encode()).hexdigest()[:24]
