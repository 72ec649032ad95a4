"""Training sequences as one array, for models that store them and count them again when they are loaded."""

import numpy as np

from ritornel.kernels.contexts import OTHER, STOP


def pack(sequences: list[np.ndarray], known: int) -> np.ndarray:
    """Each is closed by STOP, and has OTHER for the ids from `known` up."""
    parts = (part for ids in sequences for part in (np.where(ids < known, ids, OTHER), [STOP]))
    return np.concatenate([np.empty(0), *parts]).astype(np.int32)


def unpack(text: np.ndarray, known: int) -> list[np.ndarray]:
    if text.dtype != np.int32 or text.ndim != 1 or ((text >= known) | (text < OTHER))[text != STOP].any():
        raise ValueError("its stored sequences do not fit its vocabulary")
    return [part[:-1] for part in np.split(text, np.flatnonzero(text == STOP) + 1)[:-1]]
