"""The 5-gram beside KenLM: scoring, opening and counting. Then its other steps, on their own.

    python benchmarks/ngram.py FOLDER_WITH_PTB --kenlm FOLDER_WITH_PROGRAMS [--corpus TEXT]

It needs the `kenlm` package, and `lmplz`, `query` and `build_binary` from kpu/kenlm. Times are seconds of CPU, user and
system, on one thread. The programs of a race take turns, and each has the median of its runs.
"""

import argparse
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

from measuring import run

Command = tuple[Sequence[object], object]  # its arguments, and its standard input

WORDS, HYPOTHESES = 10_000_000, 100
RITORNEL = sys.executable, "-m", "ritornel"
KENLM_SCORES = """import kenlm, sys
model = kenlm.Model(sys.argv[1])
sys.stdout.writelines(f"{model.score(line):.6f}\\n" for line in sys.stdin.buffer)"""
# In a process of its own: the memory of this one would count as that of every program that it starts.
CUT_INTO_LINES = """import sys, xopen
words = xopen.xopen(sys.argv[1], threads=0).read().split()
for path, own in zip(sys.argv[2:], (words[:2000], words[: len(words) // 10], words)):
    open(path, "w").writelines(" ".join(own[at : at + 20]) + "\\n" for at in range(0, len(own), 20))"""


def race(commands: dict[str, Command], repeats: int) -> None:
    results: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
    for _ in range(repeats):
        for name, (arguments, source) in commands.items():
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            done = run("sh", "-c", 'exec "$@" <"$0" >/dev/null', source or os.devnull, *arguments)
            results[name].append((sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, done.megabytes))
    for name, own in results.items():
        seconds, megabytes = map(median, zip(*own, strict=True))
        print(f"{name}\t{seconds:.2f} s\t{megabytes:.0f} MB", flush=True)


def ours(*arguments: object) -> Command:
    return (*RITORNEL, *arguments, "--threads", 1), None


def scoring(data: Path, kenlm: Path, scratch: Path) -> None:
    model, arpa, binary, long, short = (scratch / name for name in ("lm.model", "lm.arpa", "lm.bin", "long", "short"))
    run(*ours("train", data / "ptb.train.txt", "--model", "ngram", "--closed", "-o", model)[0])
    run(*RITORNEL, "convert", model, arpa)
    run(kenlm / "build_binary", arpa, binary)
    unseen = (data / "ptb.valid.txt").read_text() + (data / "ptb.test.txt").read_text()
    with long.open("w") as file:
        file.writelines([unseen] * -(-WORDS // len(unseen.split())))
    short.write_text("".join(unseen.splitlines(True)[:20]))
    run(*ours("score", arpa, short, "--log10")[0])  # kernels may have to compile
    for kind, theirs, own in ("ARPA", arpa, arpa), ("converted", binary, model):
        commands = {
            f"{kind}: the kenlm package": ((sys.executable, "-c", KENLM_SCORES, theirs), long),
            f"{kind}: query": ((kenlm / "query", "-v", "sentence", theirs), long),
            f"{kind}: score --log10": ours("score", own, long, "--log10"),
            f"{kind}: score --by sequence": ours("score", own, long, "--by", "sequence"),
        }
        race(commands, 3)
    race({"converted: score --log10 on 20 lines": ours("score", model, short, "--log10")}, 3)


def counting(corpus: Path, kenlm: Path, scratch: Path) -> None:
    texts = [scratch / name for name in ("2,000 words", "a tenth", "all")]
    run(sys.executable, "-c", CUT_INTO_LINES, corpus, *texts)
    lmplz = kenlm / "lmplz", "-o", 5, "-S", "1G", "-T", scratch, "--discount_fallback"
    for text, repeats in zip(texts, (3, 3, 1), strict=True):
        train = ours("train", text, "--model", "ngram", "-o", scratch / "large.model")
        race({f"{text.name}: lmplz": (lmplz, text), f"{text.name}: train": train}, repeats)


def timed(name: str, work: Callable[[], object], symbols: int = 0, repeats: int = 3) -> None:
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    figure = f"{1e6 * median(seconds) / symbols:.1f} µs a symbol" if symbols else f"{1e3 * median(seconds):.1f} ms"
    print(f"{name}\t{figure}", flush=True)


def after_start_up(data: Path, scratch: Path) -> None:
    import kenlm
    import numpy as np

    import ritornel
    from ritornel.api.parts import predictors
    from ritornel.core.events import Events
    from ritornel.models.ngram import arpa_file

    model, test = ritornel.load(scratch / "lm.model"), data / "ptb.test.txt"
    (predictor,), lines = predictors(model), test.read_text().splitlines()
    symbols = sum(len(line.split()) + 1 for line in lines)
    ids = predictor.vocabulary.look_up(test.read_text().split()[: 300 * HYPOTHESES]).reshape(HYPOTHESES, -1, 1)

    def steps(whole: bool) -> None:
        state, mask = predictor.initial_state(HYPOTHESES), np.ones((HYPOTHESES, 1), bool)
        for at in range(ids.shape[1]):
            prediction, state = predictor(Events(ids[:, at - 1], mask, np.zeros(mask.shape, int)), state)
            prediction.distribution() if whole else prediction.log_prob(ids[:, at, None])

    timed("open KenLM's binary file", lambda: kenlm.Model(str(scratch / "lm.bin")))
    for path in sorted(scratch.glob("*.model")):
        timed(f"open {path.name}, of {path.stat().st_size / 1e6:.0f} MB", lambda path=path: ritornel.load(path))
    timed("read ARPA", lambda: ritornel.load(scratch / "lm.arpa"))
    timed("write ARPA", lambda: arpa_file.write(predictor, scratch / "again.arpa"), repeats=1)
    timed("score, a row for each symbol", lambda: model.score(test, threads=1), symbols)
    timed("evaluate", lambda: model.evaluate(test, threads=1), symbols)
    timed(f"a step of {HYPOTHESES} hypotheses, with a candidate each", lambda: steps(False), ids.size)
    timed("the same, with whole distributions", lambda: steps(True), ids.size)
    theirs = kenlm.Model(str(scratch / "lm.bin"))
    scores = np.array([score for line in lines for score, _, _ in theirs.full_scores(line)])
    own = -model.score(test, spell=False, threads=1)["surprisal"].to_numpy() * np.log10(2)
    print(f"largest difference in log10\t{np.abs(own - scores).max():.1e}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("treebank", type=Path)
    parser.add_argument("--kenlm", type=Path, required=True, help="the folder of KenLM's programs")
    parser.add_argument("--corpus", type=Path, help="a large text to count, which is cut into lines of 20 words")
    options = parser.parse_args()
    os.environ.pop("PYTHONUNBUFFERED", None)  # it would slow the peer's printing
    with tempfile.TemporaryDirectory() as folder:
        scoring(options.treebank, options.kenlm, Path(folder))
        if options.corpus:
            counting(options.corpus, options.kenlm, Path(folder))
        after_start_up(options.treebank, Path(folder))
