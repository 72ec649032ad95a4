"""Time and memory at ten times the corpus, the sequence length, the vocabulary and the scored file;
and at ten times a stack's depth, the novel names in a line, and the length of a line under --follow.

    python benchmarks/growth.py

The text is random, with Zipf's frequencies. Each figure is that of a whole command on one thread, less the time and
memory of the same command on a few lines.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from measuring import Finished, ritornel, settings

NETWORK = ["--relations", "repeat", *settings(hidden=64, epochs=1, batch=2048, refit=False)]


def write(folder: Path, words: int, length: int = 20, vocabulary: int = 2000) -> Path:
    chances = 1 / np.arange(1, vocabulary + 1)
    ids = np.random.default_rng(0).choice(vocabulary, (words // length, length), p=chances / chances.sum())
    ids.flat[: min(vocabulary, words)] = range(min(vocabulary, words))
    path = folder / f"{words}-{length}-{vocabulary}.txt"
    np.savetxt(path, ids, "w%d")
    return path


def main(folder: Path) -> None:
    def train(model: str, *more: str) -> Callable[[Path], Finished]:
        return lambda text: ritornel("train", text, "--model", model, *more, "-o", folder / f"{model}.model")

    def score(model: str, *more: str) -> Callable[[Path], Finished]:
        return lambda text: ritornel("score", folder / f"{model}.model", text, *more, "-o", folder / "scores.tsv")

    def compare(name: str, command: Callable[[Path], Finished], small: dict, large: dict) -> None:
        few = write(folder, 2000)
        command(few)  # kernels may have to compile
        base, *runs = (command(text) for text in (few, write(folder, **small), write(folder, **large)))
        seconds, megabytes = ([getattr(done, x) - getattr(base, x) for done in runs] for x in ("seconds", "megabytes"))
        figures = [f"{figure:.1f}" for figure in seconds] + [f"{figure:.0f}" for figure in megabytes]
        print(name, small, large, *figures, sep="\t", flush=True)

    network, words = train("auto", *NETWORK), {"words": 200_000}
    print("command\tsmall\tlarge\tseconds_small\tseconds_large\tMB_small\tMB_large")
    compare("train auto", network, words | {"length": 200}, words | {"length": 2000})
    compare("train auto", network, words | {"vocabulary": 5000}, words | {"vocabulary": 50_000})
    compare("train auto", network, {"words": 100_000}, {"words": 1_000_000})
    compare("score auto", score("auto"), {"words": 200_000}, {"words": 2_000_000})
    compare("score auto", score("auto"), *({"words": size, "length": size} for size in (50_000, 500_000)))
    compare("train ngram", train("ngram"), {"words": 500_000}, {"words": 5_000_000})
    compare("score ngram", score("ngram"), {"words": 300_000}, {"words": 3_000_000})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
