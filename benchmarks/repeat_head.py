"""The default network on identity patterns: does the right novel symbol rank first wherever it is determined?

python benchmarks/repeat_head.py --patterns ABA ABB ABCBA --seeds 10
"""

import argparse
import logging
import random
import time

import ritornel


def lines(pattern: str, symbols: list[str], count: int, rng: random.Random) -> list[list[str]]:
    letters = sorted(set(pattern))
    choices = (dict(zip(letters, rng.sample(symbols, len(letters)), strict=True)) for _ in range(count))
    return [[choice[letter] for letter in pattern] for choice in choices]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patterns", nargs="+", default=["ABA", "ABB", "ABCBA", "ABCDEFGHIJDA"])
    parser.add_argument("--vocabulary", type=int, default=24)
    parser.add_argument("--lines", type=int, default=300)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    logging.getLogger("ritornel").setLevel(logging.ERROR)  # every test symbol is novel on purpose
    known, novel = ([f"{kind}{index}" for index in range(options.vocabulary)] for kind in ("known", "novel"))
    print("pattern\tseeds_right\tlowest_probability\tcpu_seconds_each")
    for pattern in options.patterns:
        determined = [place for place, letter in enumerate(pattern, 1) if letter in pattern[: place - 1]]
        right, worst, started = 0, 0.0, time.process_time()
        for seed in range(1, options.seeds + 1):
            rng = random.Random(seed)
            model = ritornel.train(
                lines(pattern, known, options.lines, rng), model="lstm", relations="repeat", seed=seed
            )
            scores = model.score(lines(pattern, novel, 20, rng), detail=True, spell=False)
            scores = scores[scores.position.isin([*determined, len(pattern) + 1])]
            right, worst = right + (scores["rank"] == 1).all(), max(worst, scores.surprisal.max())
        seconds = (time.process_time() - started) / options.seeds
        print(f"{pattern}\t{right} of {options.seeds}\t{2**-worst:.3f}\t{seconds:.1f}", flush=True)


if __name__ == "__main__":
    main()
