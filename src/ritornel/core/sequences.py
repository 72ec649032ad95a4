"""Training sequences as one array, for models that store them and count them again when they are loaded."""

from collections.abc import Mapping, Sequence

import numpy as np

from ritornel.core.attributes import CLASSES, Heard, note_classes
from ritornel.core.contexts import OTHER, STOP
from ritornel.core.viewpoints import as_pitches
from ritornel.data.vocabulary import END, Vocabulary


def pack(sequences: list[np.ndarray], known: int) -> np.ndarray:
    """Each is closed by STOP, and has OTHER for the ids from `known` up."""
    parts = (part for ids in sequences for part in (np.where(ids < known, ids, OTHER), [STOP]))
    return np.concatenate([np.empty(0), *parts]).astype(np.int32)


def pack_notes(notes: Sequence[Heard], vocabulary: Vocabulary, names: Sequence[str]) -> dict[str, np.ndarray]:
    """The `text`, and beside it the classes that have these `names`."""
    pitches = as_pitches(["0", *(symbol.partition(":")[0] for symbol in vocabulary.symbols[1:] * bool(names))])
    classes = [
        note_classes(own.get("pitch", pitches.take(ids, mode="clip")).astype(int), own, names) for ids, own in notes
    ]
    packed = {f"notes.{name}": pack([own[name] for own in classes], CLASSES[name]) for name in names}
    return packed | {"text": pack([ids for ids, _ in notes], len(vocabulary))}


def unpack_classes(arrays: Mapping[str, np.ndarray], names: Sequence[str]) -> list[dict[str, np.ndarray]]:
    """For each sequence of the `text` among `arrays`."""
    if not all(np.array_equal(np.minimum(arrays[f"notes.{n}"], 0), (arrays["text"] == STOP) * STOP) for n in names):
        raise ValueError("its stored notes do not fit its sequences")
    parts = {name: unpack(arrays[f"notes.{name}"], CLASSES[name]) for name in names}
    return [{name: parts[name][index] for name in names} for index in range((arrays["text"] == STOP).sum())]


def unpack(text: np.ndarray, known: int) -> list[np.ndarray]:
    if text.dtype != np.int32 or text.ndim != 1 or ((text >= known) | (text < OTHER))[text != STOP].any():
        raise ValueError("its stored sequences do not fit its vocabulary")
    return [part[:-1] for part in np.split(text, np.flatnonzero(text == STOP) + 1)[:-1]]


def renumbered(packed: Mapping[str, np.ndarray], old: Vocabulary, new: Vocabulary) -> dict[str, np.ndarray]:
    """Packed notes for a `new` vocabulary, which has every symbol of the `old` one, in any order."""
    new_ids = np.append(END, new.look_up(old.symbols[1:]))
    text = packed["text"]
    return {**packed, "text": np.where(text < 0, text, new_ids[text.clip(min=0)]).astype(np.int32)}
