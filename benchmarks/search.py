"""`train --search --time-limit 120`, given only a file, and tested on novel symbols and far longer sequences.

python benchmarks/search.py [--melodies FOLDER] [--only NAME...]
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import ritornel

Maker = Callable[[np.random.Generator, list[str], int], tuple[list[str], int]]


def _content(rng: np.random.Generator, symbols: list[str], size: int) -> list[str]:
    return rng.choice(symbols, size).tolist()


# Each gives a line of a size, and how many of its first symbols are not determined.
PROBLEMS: dict[str, Maker] = {
    "ABCBA": lambda rng, symbols, _: ([*(x := rng.choice(symbols, 3, False).tolist()), x[1], x[0]], 3),
    "anbncn": lambda _, __, size: ([letter for letter in "abc" for _ in range(size)], size + 1),
    "reversal": lambda rng, symbols, size: ([*(x := _content(rng, symbols, size)), "|", *x[::-1]], size + 1),
    "copying": lambda rng, symbols, size: ([*(x := _content(rng, symbols, size)), "|", *x], size + 1),
}


def searched(data: object, seed: int) -> tuple[ritornel.Model, str]:
    started = time.monotonic()
    model = ritornel.train(data, search=True, time_limit=120, seed=seed)
    return model, f"{time.monotonic() - started:.0f} s\t{model.info()['search'][0]['structure']}"


def formal(name: str, seed: int) -> None:
    rng, make = np.random.default_rng(seed), PROBLEMS[name]
    known, novel = ([f"{letter}{number}" for number in range(24)] for letter in "sn")
    model, account = searched([make(rng, known, int(size))[0] for size in rng.integers(1, 13, 500)], seed)
    lines, free = zip(*(make(rng, novel, size) for size in (5, 20, 100, 500) * 5), strict=True)
    table = model.score(list(lines), detail=True)
    asked = table[table["position"] > np.array(free)[table["sequence"] - 1]]
    right = (asked["rank"] == 1).groupby(asked["sequence"]).all()
    print(name, account, f"{right.sum()} of {len(right)} sequences right", sep="\t", flush=True)


def melodies(folder: Path, seed: int) -> None:
    files = sorted(path for path in folder.iterdir() if path.suffix.lower() in (".mid", ".krn"))
    training, test = [path for index, path in enumerate(files) if index % 5], files[::5]
    model, account = searched(training, seed)
    bits = [each.evaluate(test)["bits_per_symbol"] for each in (model, ritornel.train(training, seed=seed))]
    print("melodies", account, "{:.3f} bits a note; the default has {:.3f}".format(*bits), sep="\t")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--melodies", type=Path, help="a folder of kern or MIDI files; every fifth is the test")
    parser.add_argument("--only", nargs="*", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for problem in options.only:
        formal(problem, options.seed)
    if options.melodies:
        melodies(options.melodies, options.seed)
