"""Tasks whose test symbols never occur in training.

reversal     w3 w7 # w7 w3                   everything after # is scored
copying      w3 w7 # w3 w7                   likewise
nested-tags  < w3 < w7 </ w7 </ w3           the name after each </
"""

from functools import partial

import numpy as np

from ritornel.tasks.counting import nesting
from ritornel.tasks.task import Example, LengthTask, continuation

_NAMES = 1000


def _alphabet(rng: np.random.Generator, n: int, held_out: bool) -> list[str]:
    """Between 2 and 2n names, so that some examples are full of repeats and others have few."""
    size = min(int(rng.integers(2, 2 * n + 1)), _NAMES)
    return [f"{'new' if held_out else 'w'}{index}" for index in rng.choice(_NAMES, size, replace=False).tolist()]


def _again(direction: int, rng: np.random.Generator, n: int, held_out: bool) -> Example:
    alphabet = _alphabet(rng, n, held_out)
    word = [alphabet[index] for index in rng.integers(len(alphabet), size=n).tolist()]
    return continuation([*word, "#", *word[::direction]], n + 1)


def _nested_tags(rng: np.random.Generator, n: int, held_out: bool) -> Example:
    alphabet = _alphabet(rng, n, held_out)
    events = nesting(rng, n, len(alphabet))
    whole = continuation([part for opens, kind in events for part in ("<" if opens else "</", alphabet[kind])], 0)
    return Example(whole.inputs, whole.targets, [symbol == "</" for symbol in whole.inputs])


OPEN_VOCABULARY_TASKS = tuple(
    LengthTask(name, f"{summary}; tested on new names", generate, 1 / _NAMES, memory, open_vocabulary=True)
    for name, summary, generate, memory in (
        ("reversal", "n names, #, and the same reversed", partial(_again, -1), "symbol-stack"),
        ("copying", "n names, #, and the same again", partial(_again, 1), "symbol-queue"),
        ("nested-tags", "n nested elements; name each closing tag", _nested_tags, "symbol-stack"),
    )
)
