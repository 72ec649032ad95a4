"""Formal languages: `train` with no options, beside AALpy's passive learners. See results/rules.md and regular.md.

python benchmarks/automata.py FOLDER [flare flipped bliss pautomac] [--only PROBLEM...] [--learners NAME...]

FOLDER holds flare/, bliss/ and pautomac/. Each run is a process of its own, and is kept in --store once it has ended.
"""

import argparse
import json
import lzma
import math
import multiprocessing
import resource
import signal
import time
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import numpy as np
import pandas as pd

FLIPPED = 0.05  # of the training labels
POSSIBLE = 0.005  # BLISS counts a symbol as expected above this probability
STRAY = 1e-3  # the probability that ALERGIA's chain is given for what it has no arc for
OURS = {"ritornel": {}, "machine": {"model": "machine", "rounds": 1}}  # the second spends little on the choice
PEERS = {"flare": ["RPNI", "EDSM"], "flipped": ["RPNI", "EDSM"], "bliss": [], "pautomac": ["ALERGIA"]}
MEASURES = {"pautomac": "% above the minimum"}


def table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False, skip_blank_lines=False)


def lines(path: Path) -> list[list[str]]:
    with lzma.open(path, "rt") as file:
        return [line.split() for line in file]


def accuracy(folder: Path, learner: str, seed: int, flipped: float) -> tuple[float, str, tuple]:
    training, test = table(folder / "train.tsv.xz"), table(folder / "test.tsv.xz")
    flips = np.random.default_rng(seed).random(len(training)) < flipped
    training["label"] = np.where((training.label == "1") != flips, "1", "0")
    if learner in OURS:
        model, kind, spent = ours(learner, training, text="text", label="label", seed=seed)
        return 100 * model.evaluate(test)["accuracy"], kind, spent
    from aalpy import learning_algs

    agreed = training.groupby("text").label.agg(lambda own: (own == "1").mean() > 0.5)  # it takes no contradictions
    data = [(tuple(text.split()), bool(label)) for text, label in agreed.items()]
    dfa, spent = timed(getattr(learning_algs, f"run_{learner}"), data, "dfa", print_info=False)

    def accepts(text: str) -> bool:
        state = dfa.initial_state
        for symbol in text.split():
            state = state and state.transitions.get(symbol)
        return bool(state and state.is_accepting)

    return 100 * (test.text.map(accepts) == (test.label == "1")).mean(), f"{dfa.size} states", spent


def bliss(folder: Path, learner: str, seed: int) -> tuple[float, str, tuple]:
    """The share of test strings that are right at every scored position."""
    model, kind, spent = ours(learner, lines(folder / "train-100.txt.xz"), seed=seed)
    from ritornel.api.parts import members
    from ritornel.core.batches import corpus_batches
    from ritornel.core.corpus import Corpus

    predictor, test = members(model)[0].predictor, table(folder / "test.tsv.xz")
    ids = predictor.vocabulary.ids | {"#": 0}
    rows = [[ids[symbol] for symbol in [*text.split(), "#"]] for text in test.text]
    corpus = Corpus(predictor.vocabulary, np.concatenate(rows, dtype=np.int32), np.cumsum([0, *map(len, rows)]))
    right = 0
    for group, batch in corpus_batches(corpus):
        whole = np.exp(next(predictor.run(batch, batch.inputs.shape[1]))[1].distribution())
        for chances, entries in zip(whole, test.next.iloc[group], strict=True):
            right += all(
                entry == "-"
                or set(np.flatnonzero(own > POSSIBLE) if entry[1:] else [own.argmax()]) == {*map(ids.get, entry)}
                for own, entry in zip(chances, entries.split(), strict=False)
            )
    return 100 * right / len(test), kind, spent


def excess(folder: Path, learner: str, seed: int) -> tuple[float, str, tuple]:
    training, test = lines(folder / "train.txt.xz"), table(folder / "test.tsv")
    strings = [text.split() for text in test.text]
    if learner in OURS:
        model, kind, spent = ours(learner, training, seed=seed)
        bits = model.score(strings).surprisal.to_numpy()
        found = 2.0 ** -np.add.reduceat(bits, np.cumsum([0, *(len(own) + 1 for own in strings[:-1])]), dtype=float)
    else:
        from aalpy.learning_algs import run_Alergia

        chain, spent = timed(run_Alergia, [["start", *own, "end"] for own in training], "mc")
        found, kind = np.array([chain_probability(chain, own) for own in strings]), f"{chain.size} states"
    true = test.probability.astype(float).to_numpy()
    true, found = true / true.sum(), found / found.sum()
    return 100 * math.expm1(true @ np.log(true / found)), kind, spent


def chain_probability(chain: object, symbols: list[str]) -> float:
    """A missing arc would make the score infinite. It leads to the first state that has the symbol."""
    state, probability = chain.initial_state, 1.0
    for symbol in [*symbols, "end"]:
        stray = next(((other, STRAY) for other in chain.states if other.output == symbol), (state, STRAY))
        state, own = next((arc for arc in state.transitions if arc[0].output == symbol), stray)
        probability *= own
    return probability


def timed(function: object, *arguments: object, **options: object) -> tuple[object, tuple[float, float]]:
    wall, processor = time.monotonic(), time.process_time()
    return function(*arguments, **options), (time.monotonic() - wall, time.process_time() - processor)


def ours(learner: str, data: object, **options: object) -> tuple[object, str, tuple]:
    import ritornel

    model, spent = timed(ritornel.train, data, threads=2, **OURS[learner], **options)
    return model, model.info()["kind"], spent


def measure(suite: str, folder: Path, learner: str, seed: int, limit: int) -> dict[str, object]:
    if learner not in OURS:
        signal.signal(signal.SIGXCPU, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
    if suite == "pautomac":
        score, model, (wall, processor) = excess(folder, learner, seed)
    elif suite == "bliss":
        score, model, (wall, processor) = bliss(folder, learner, seed)
    else:
        score, model, (wall, processor) = accuracy(folder, learner, seed, FLIPPED * (suite == "flipped"))
    return {"score": score, "model": model, "seconds": wall, "processor seconds": processor}


def kept(store: Path, suite: str, folder: Path, learner: str, seed: int, limit: int) -> dict[str, object]:
    path = store / f"{suite}-{folder.name}-{learner}-{seed}.json"
    if not path.exists():
        try:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                found = pool.submit(measure, suite, folder, learner, seed, limit).result()
        except BrokenProcessPool:
            if learner in OURS:
                raise
            found = {"score": math.nan, "model": "stopped", "seconds": math.nan, "processor seconds": limit}
        path.write_text(json.dumps(found))
    return {"problem": folder.name, "learner": learner, "seed": seed} | json.loads(path.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("suites", nargs="*", default=list(PEERS))
    parser.add_argument("--only", nargs="+", help="problems, by the names of their folders")
    parser.add_argument("--learners", nargs="+", default=["ritornel", "RPNI", "EDSM", "ALERGIA"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3], help="AALpy runs once, with the first")
    parser.add_argument("--limit", type=int, default=120, help="processor seconds for each of AALpy's runs")
    parser.add_argument("--store", type=Path, default=Path("reproduced/automata"))
    given = parser.parse_args()
    given.store.mkdir(parents=True, exist_ok=True)
    for suite in given.suites:
        problems = sorted(
            path for path in (given.folder / suite.replace("flipped", "flare")).iterdir() if path.is_dir()
        )
        runs = [(own, seed) for own in OURS for seed in given.seeds] + [(peer, given.seeds[0]) for peer in PEERS[suite]]
        print(f"\n{suite}: {MEASURES.get(suite, '% right')}")
        rows = []
        for folder in (path for path in problems if not given.only or path.name in given.only):
            for learner, seed in (run for run in runs if run[0] in given.learners):
                rows.append(kept(given.store, suite, folder, learner, seed, given.limit))
                print(
                    "{:20} {:9} seed {}  {:8.3f}  {:14} {:6.1f} s, {:6.1f} on the processor".format(*rows[-1].values()),
                    flush=True,
                )
        if rows:
            print(pd.DataFrame(rows).groupby(["learner", "seed"]).score.agg(["count", "mean", "min", "max"]).round(3))


if __name__ == "__main__":
    main()
