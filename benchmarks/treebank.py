"""Training speed, wall time and test perplexity on the Penn Treebank, through the command line with default settings.

python benchmarks/treebank.py FOLDER --only scrn --threads 2
"""

import argparse
import tempfile
from pathlib import Path

from measuring import ritornel

MODELS = {"scrn": "--model scrn --set hidden=100 --set context=40", "auto": "--model lstm --relations repeat"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds ptb.train.txt, ptb.valid.txt and ptb.test.txt")
    parser.add_argument("--only", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a folder for the trained models")
    options = parser.parse_args()
    training, validation, test = (options.folder / f"ptb.{part}.txt" for part in ("train", "valid", "test"))
    print("model\twords_per_second\ttrain_seconds\tevaluate_seconds\ttest_perplexity")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only:
            model, threads = Path(options.keep or scratch, f"{name}.model"), options.threads
            protocol = "--valid", validation, "--continuous", "--closed"
            done = ritornel("train", training, *protocol, *MODELS[name].split(), "-o", model, threads=threads)
            totals = ritornel("evaluate", model, test, threads=threads)
            figures = done.last(r"Trained at ([\d,]+)"), done.seconds, totals.seconds
            print(
                name, *(f"{figure:.0f}" for figure in figures), totals.last(r"perplexity\t(.+)"), sep="\t", flush=True
            )


if __name__ == "__main__":
    main()
