"""Rewriting rules from pairs: on SCAN (Lake and Baroni 2018), and on random languages of seven words.

python benchmarks/rewriting.py [FOLDER]

FOLDER has a JSON Lines file for each split of SCAN, with `input`, `output` and `split`. Every third test pair is set
aside, and reported apart. The random languages are those of the tests, with other seeds.
"""

import logging
import sys
import time
from pathlib import Path

import pandas as pd

import ritornel

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from rules.programs.planted_languages import Language

SEEDS = range(1000, 1100)
COLUMNS = ["input", "output"]


def trained(pairs: pd.DataFrame) -> tuple[ritornel.Model, float]:
    started = time.process_time()
    model = ritornel.train(pairs[COLUMNS], input="input", target="output")
    return model, time.process_time() - started


def shares(model: ritornel.Model, pairs: pd.DataFrame) -> dict[str, float]:
    rows = model.apply(pairs[["input"]])
    right = rows.predicted.to_numpy() == pairs.output.to_numpy()
    unsure = rows.unsure.to_numpy()
    return {"right": right.mean(), "unsure": unsure.mean(), "wrong_unmarked": (~right & ~unsure).mean()}


def scan(folder: Path) -> pd.DataFrame:
    results = []
    for path in sorted(folder.glob("*.jsonl")):
        pairs = pd.read_json(path, lines=True)
        model, seconds = trained(pairs[pairs.split == "train"])
        tests = pairs[pairs.split == "test"].reset_index()
        for name, part in ("used", tests[tests.index % 3 != 0]), ("set aside", tests[tests.index % 3 == 0]):
            results.append({"split": path.stem, "tests": name, **shares(model, part), "seconds": seconds})
    return pd.DataFrame(results)


def random_languages() -> pd.DataFrame:
    results = []
    for seed in SEEDS:
        language = Language(seed)
        model, seconds = trained(pd.DataFrame(language.lesson(), columns=COLUMNS))
        own = shares(model, pd.DataFrame(language.pairs(200, 1, 4), columns=COLUMNS))
        results.append({"exact": own["right"] == 1, **own, "seconds": seconds})
    return pd.DataFrame(results).astype(float).agg(["mean", "min", "max"])


if __name__ == "__main__":
    logging.getLogger("ritornel").setLevel(logging.ERROR)
    if sys.argv[1:]:
        print(scan(Path(sys.argv[1])).round(4).to_string(index=False), flush=True)
    print(random_languages().round(4).to_string())
