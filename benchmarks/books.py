"""Held-out bits per symbol on a book, for the default network with and without the repeat head.

Every tenth block of 50 lines is held out for the test; training holds out its own validation share of the rest.

python benchmarks/books.py alice.txt --tokens chars words
"""

import argparse
import itertools
import tempfile
import time
from pathlib import Path

import ritornel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", type=Path)
    parser.add_argument("--tokens", nargs="+", default=["chars", "words"])
    parser.add_argument("--read", nargs="+", choices=["lines", "continuous"], default=["lines", "continuous"])
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    lines = options.book.read_bytes().splitlines(keepends=True)
    print("tokens\tread_as\trelations\tvalid_bits\ttest_bits\tnovel_rate\tcpu_seconds")
    with tempfile.TemporaryDirectory() as folder:
        training, test = Path(folder, "training.txt"), Path(folder, "test.txt")
        for path in training, test:
            path.write_bytes(
                b"".join(line for row, line in enumerate(lines) if (row // 50 % 10 == 5) == (path == test))
            )
        for tokens, read, relations in itertools.product(options.tokens, options.read, ["none", "repeat"]):
            started = time.process_time()
            reading = {"tokens": tokens, "continuous": read == "continuous"}
            model = ritornel.train(training, model="lstm", relations=relations, seed=options.seed, **reading)
            totals, valid = model.evaluate(test, spell=False), model.info()["valid_bits"]
            figures = f"{valid:.3f}\t{totals['bits_per_symbol']:.3f}\t{totals['novel_rate']:.3f}"
            print(f"{tokens}\t{read}\t{relations}\t{figures}\t{time.process_time() - started:.0f}", flush=True)


if __name__ == "__main__":
    main()
