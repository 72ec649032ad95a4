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


def nested(folder: Path, names: list[str]) -> Path:
    """One line that opens a block for each of the names, and then closes them all."""
    path = folder / f"nested-{len(names)}-{len(set(names))}.txt"
    path.write_text(" ".join([*(f"begin {name}" for name in names), *(f"end {name}" for name in reversed(names))]))
    return path


def rules_and_live_logs(folder: Path) -> None:
    rng, known = np.random.default_rng(0), ["if", "for", "while", "do", "try", "case"]
    lines = [nested(folder, list(rng.choice(known, rng.integers(1, 7)))).read_text() for _ in range(30)]
    (folder / "blocks.txt").write_text("\n".join(lines))
    machine, events = folder / "machine.model", folder / "events.model"
    ritornel("train", folder / "blocks.txt", "--model", "machine", "--seed", 1, "-o", machine)

    def log(note: int) -> Path:
        path = folder / f"log-{note}.csv"
        path.write_text(f"case,step,note\n1,open,{'x' * note}\n")
        return path

    def check(names: list[str]) -> Finished:
        return ritornel("score", machine, nested(folder, names), "--by", "sequence")

    def follow(note: int) -> Finished:
        return ritornel("score", events, "-", "--follow", "-o", folder / "live.tsv", piped=log(note))

    ritornel("train", log(1), "--sequence", "case", "--symbol", "step", "--model", "ngram", "-o", events)
    measure("score machine", "depth", lambda depth: check(["if"] * depth), 10, 40_000, 400_000)
    measure("score machine", "novel names", lambda count: check([f"n{n}" for n in range(count)]), 10, 10_000, 100_000)
    measure("score --follow", "characters", follow, 10, 6_000_000, 60_000_000)


def report(name: str, small: object, large: object, base: Finished, runs: list[Finished]) -> None:
    seconds = [f"{done.seconds - base.seconds:.1f}" for done in runs]
    megabytes = [f"{done.megabytes - base.megabytes:.0f}" for done in runs]
    print(name, small, large, *seconds, *megabytes, sep="\t", flush=True)


def measure(name: str, unit: str, command: Callable[[int], Finished], few: int, small: int, large: int) -> None:
    command(few)  # kernels may have to compile
    report(name, {unit: small}, {unit: large}, command(few), [command(small), command(large)])


def main(folder: Path) -> None:
    def train(model: str, *more: str) -> Callable[[Path], Finished]:
        return lambda text: ritornel("train", text, "--model", model, *more, "-o", folder / f"{model}.model")

    def score(model: str, *more: str) -> Callable[[Path], Finished]:
        return lambda text: ritornel("score", folder / f"{model}.model", text, *more, "-o", folder / "scores.tsv")

    def compare(name: str, command: Callable[[Path], Finished], small: dict, large: dict) -> None:
        few = write(folder, 2000)
        command(few)  # kernels may have to compile
        report(name, small, large, command(few), [command(write(folder, **size)) for size in (small, large)])

    network, words = train("auto", *NETWORK), {"words": 200_000}
    print("command\tsmall\tlarge\tseconds_small\tseconds_large\tMB_small\tMB_large")
    compare("train auto", network, words | {"length": 200}, words | {"length": 2000})
    compare("train auto", network, words | {"vocabulary": 5000}, words | {"vocabulary": 50_000})
    compare("train auto", network, {"words": 100_000}, {"words": 1_000_000})
    compare("score auto", score("auto"), {"words": 200_000}, {"words": 2_000_000})
    compare("score auto", score("auto"), *({"words": size, "length": size} for size in (50_000, 500_000)))
    compare("train ngram", train("ngram"), {"words": 500_000}, {"words": 5_000_000})
    compare("score ngram", score("ngram"), {"words": 300_000}, {"words": 3_000_000})
    rules_and_live_logs(folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
