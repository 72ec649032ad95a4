"""The 5-gram's speed on the Penn Treebank, and its agreement with the `kenlm` package if that is installed.

    python benchmarks/ngram.py FOLDER_WITH_PTB

Times are seconds of CPU on one thread, the best of three.
"""

import importlib.util
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import ritornel
from ritornel.api.parts import predictors
from ritornel.families.ngram import arpa_file


def timed(name: str, work: Callable[[], object], symbols: int = 0, repeats: int = 3) -> None:
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    speed = f"\t{symbols / min(seconds) / 1e6:.2f}M symbols/s" if symbols else ""
    print(f"{name}\t{min(seconds):.3f} s{speed}", flush=True)


def main(data: Path, scratch: Path) -> None:
    def train() -> ritornel.Model:
        return ritornel.train(data / "ptb.train.txt", model="ngram", closed=True, threads=1)

    model, test = train(), data / "ptb.test.txt"
    (predictor,) = predictors(model)
    lines = test.read_text().splitlines()
    symbols = sum(len(line.split()) + 1 for line in lines)
    timed("read and estimate", train)
    timed("score, a row for each symbol", lambda: model.score(test, threads=1), symbols)
    timed("evaluate", lambda: model.evaluate(test, threads=1), symbols)
    model.save(scratch / "lm.model")
    timed("load the model file", lambda: ritornel.load(scratch / "lm.model"))
    timed("write ARPA", lambda: arpa_file.write(predictor, scratch / "lm.arpa"), repeats=1)
    if importlib.util.find_spec("kenlm"):
        kenlm = importlib.import_module("kenlm")
        theirs = kenlm.Model(str(scratch / "lm.arpa"))
        scores = np.array([score for line in lines for score, _, _ in theirs.full_scores(line)])
        ours = -model.score(test, threads=1)["surprisal"].to_numpy() * np.log10(2)
        print(f"largest difference in log10\t{np.abs(ours - scores).max():.1e}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
