"""Planted functions, and the law that the chooser keeps for each. See results/regular.md.

PYTHONPATH=tests python benchmarks/functions.py [--seeds 5] [--damaged 20] [--only LANGUAGE...]

The languages are those of the tests. A law is right if it takes 100 lines that are up to seven times as long as any in
training, and none of them with another last symbol.
"""

import argparse
import time

from helpers import corpus_of
from rules.function.planted_functions import LANGUAGES, lines_of

from ritornel.core.family import Structure
from ritornel.fitting.job import Job
from ritornel.rules.chooser import find_rule


def is_right(name: str, damaged: int, seed: int) -> bool:
    corpus = corpus_of(lines_of(LANGUAGES[name], count=200, size=6, damaged=damaged, seed=seed))
    rule = find_rule(Job(Structure(), {}, corpus, seed=seed), kinds=["function"])
    longer = lines_of(LANGUAGES[name], count=100, size=40, seed=seed + 1)
    others = [[*line[:-1], "7" if line[-1] == "1" else "1"] for line in longer]
    return any(all(map(law.takes, longer)) and not any(map(law.takes, others)) for law in rule.laws)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[5])
    parser.add_argument("--damaged", type=int, default=0, help="how many of the 200 lines get a random edit")
    parser.add_argument("--only", nargs="+", choices=LANGUAGES, default=list(LANGUAGES))
    given = parser.parse_args()
    for language in given.only:
        for number in given.seeds:
            started = time.process_time()
            verdict = "right" if is_right(language, given.damaged, number) else "wrong"
            print(f"{language:36} seed {number}  {verdict}  {time.process_time() - started:.2f} s", flush=True)
