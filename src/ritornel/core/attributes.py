"""Attributes that are derived from those that a file gives, as whole numbers that a model can look up."""

from collections.abc import Iterable, Mapping

import numpy as np

from ritornel.errors import unknown_name

TIMING_SOURCES = ("duration", "beat", "metre")  # in quarter notes: its length, its place in the bar, the bar's length
TIMING = {"duration": 16, "beat": 50}  # how many classes each has


def check_names(names: Iterable[str]) -> None:
    for name in names:
        if name not in (known := (*TIMING_SOURCES, "pitch", "onset", "bar")):
            raise unknown_name("attribute", name, known)


def timing(attributes: Mapping[str, np.ndarray], shape: int | tuple[int, ...]) -> dict[str, np.ndarray]:
    """Each note's length in half octaves, and where in the bar it ends. Class 0 means that it is not known."""
    duration, beat, metre = (attributes.get(name, np.zeros(shape)).astype(float) for name in TIMING_SOURCES)
    length = np.rint(2 * np.log2(duration.clip(1 / 16, 8)) + 9)
    # 24ths of the bar tell duple from triple positions; the second half of the classes is for bars that divide by 3.
    end = np.rint(24 * (beat + duration) / metre.clip(min=1e-3)) % 24 + 24 * (np.rint(metre * 4) % 3 == 0) + 1
    known = duration > 0
    return {"duration": (length * known).astype(np.int32), "beat": (end * known * (metre > 0)).astype(np.int32)}
