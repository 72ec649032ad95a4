"""The two experiments of `ritornel demo`, on input that every machine has."""

import itertools
import random
import sysconfig
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

import ritornel

_NAMES = ["if", "for", "while", "try", "with", "case", "loop", "class"]
_HELD_OUT = ("shlex.py", "bisect.py", "heapq.py", "textwrap.py")
_SECONDS = 30  # for each model of the source code, should the machine be slow


def blocks(rng: random.Random, count: int, names: Sequence[str]) -> list[str]:
    """A line of `count` blocks, nested at random: `begin if begin for end for end if`."""
    line, waiting = list[str](), list[str]()
    while count or waiting:
        if count and (not waiting or rng.random() < 0.7):
            waiting.append(rng.choice(names))
            line, count = [*line, "begin", waiting[-1]], count - 1
        else:
            line += ["end", waiting.pop()]
    return line


def block_lines() -> tuple[list[list[str]], list[str]]:
    """Twenty short lines, and one that is a hundred times as long as any of them and has only new names."""
    rng = random.Random(0)
    short = [blocks(rng, count, _NAMES) for count in (1, 2, 3, 4, 5) * 4]
    return short, blocks(rng, 500, [f"name{number}" for number in range(200)])


def closed_rightly(model: ritornel.Model, line: list[str]) -> int:
    """How many of the names after `end` it ranks first."""
    stream, right = model.stream(), 0
    for before, symbol in itertools.pairwise(["", *line]):
        right += before == "end" and stream.predict(top=1).symbol[0] == symbol
        stream.feed(symbol)
    return right


def library_files(size: int = 700_000) -> tuple[list[Path], list[Path]]:
    """About `size` bytes of Python's standard library to train on, and other files of it to test on."""
    folder = Path(sysconfig.get_path("stdlib"))
    held_out = [folder / name for name in _HELD_OUT if (folder / name).is_file()]
    files = [file for file in sorted(folder.glob("[a-z]*.py")) if file not in held_out]
    files = [file for file in files if 4_000 < file.stat().st_size < 40_000]
    if not files or not held_out:
        raise ritornel.InputError("this Python has no source files, which the demo reads", folder)
    totals = itertools.accumulate(file.stat().st_size for file in files)
    return [file for file, total in zip(files, totals, strict=True) if total <= size], held_out


def score_source(training: list[Path], held_out: list[Path], relations: str) -> pd.DataFrame:
    """Train on source code, each file as one stream, and score every symbol of the held-out files."""
    options = {"tokens": r"regex:\w+|\S", "continuous": True, "hidden": 64, "epochs": 2, "min_count": 2}
    model = ritornel.train(training, relations=relations, seed=1, time_limit=_SECONDS, progress=True, **options)  # type: ignore[arg-type]
    return model.score(held_out, spell=False)
