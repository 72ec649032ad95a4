"""Nested `begin NAME ... end NAME` blocks: the default network, a symbol stack, and the two together. Seed 1.

python benchmarks/blocks.py
"""

import itertools
import logging
import random

import ritornel

NETWORK, STACK = {"model": "lstm", "relations": "repeat"}, {"memory": "symbol-stack"}
MODELS = {"network": NETWORK, "stack": STACK, "both": NETWORK | STACK}
NAMES, LONGEST, DEEP = 30, 48, 300


def block(rng: random.Random, names: list[str], depth: int = 0) -> list[str]:
    name, body = rng.choice(names), []
    while depth < 5 and rng.random() < 0.55 - 0.03 * depth:
        body += block(rng, names, depth + 1)
    return ["begin", name, *body, "end", name]


def lines(prefix: str, names_a_line: int, count: int, seed: int) -> list[list[str]]:
    rng, names = random.Random(seed), [f"{prefix}{number}" for number in range(NAMES)]
    drawn = (block(rng, rng.sample(names, names_a_line)) for _ in itertools.count())
    return list(itertools.islice((line for line in drawn if len(line) <= LONGEST), count))


if __name__ == "__main__":
    logging.getLogger("ritornel").setLevel(logging.ERROR)  # the novel names are there on purpose
    deep = [symbol for number in range(DEEP) for symbol in ("begin", f"novel{number}")]
    deep += [symbol for name in deep[::-2] for symbol in ("end", name)]
    print("names_a_line\tmodel\tknown_bits\tnovel_bits\tclosed")
    for names, (title, parts) in itertools.product((NAMES, 4), MODELS.items()):
        model = ritornel.train(lines("known", names, 400, 1), seed=1, threads=1, **parts)
        bits = (
            model.evaluate(lines(prefix, names, 300, 2), spell=False)["bits_per_symbol"]
            for prefix in ("known", "novel")
        )
        closed = (model.score([deep], detail=True, spell=False)["rank"][2 * DEEP + 1 :: 2] == 1).sum()
        print(names, title, *(f"{figure:.3f}" for figure in bits), closed, sep="\t", flush=True)
