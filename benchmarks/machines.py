"""`train` on a few strings of a rule, tested at n = 1,000 with novel names. See results/rules.md.

python benchmarks/machines.py [--strings 200 --damaged 0.1] [--only LANGUAGE...]
"""

import argparse
import random
import time

import ritornel


def nested(rng: random.Random, n: int, names: list[str], words: tuple[str, str], taken: int) -> list[str]:
    line, waiting = [], []
    while n or waiting:
        if n and (not waiting or rng.random() < 0.55):
            waiting.append(rng.choice(names))
            line, n = [*line, words[0], waiting[-1]], n - 1
        else:
            line += [words[1], waiting.pop(taken)]
    return line


def runs(*lengths: int) -> list[str]:
    return [letter for letter, length in zip("abcd", lengths, strict=False) for _ in range(length)]


# Each has a maker of lines, and the symbol after which the next is determined; after a letter, all the rest are.
LANGUAGES = {
    "anbn": (lambda _, n, __: runs(n, n), "b"),
    "anbncn": (lambda _, n, __: runs(n, n, n), "b"),
    "anbncndn": (lambda _, n, __: runs(n, n, n, n), "b"),
    "anb2n": (lambda _, n, __: runs(n, 2 * n), "b"),
    "anbmcnm": (lambda rng, n, _: runs(n, m := rng.randint(1, max(n, 4)), n + m), "c"),
    "blocks": (lambda *given: nested(*given, ("begin", "end"), -1), "end"),
    "queue": (lambda *given: nested(*given, ("put", "get"), 0), "get"),
}


def measure(language: str, strings: int, damaged: float, seed: int) -> None:
    rng, (make, cue) = random.Random(seed), LANGUAGES[language]
    lines = [make(rng, rng.randint(1, 8), [f"known{i}" for i in range(40)]) for _ in range(strings)]
    spoiled = set(rng.sample(range(strings), round(damaged * strings)))
    for index in sorted(spoiled):
        del lines[index][rng.randrange(len(lines[index]))]
    started, worked = time.monotonic(), time.process_time()
    model = ritornel.train(lines, seed=seed)
    seconds = f"{time.monotonic() - started:.1f} s\t{time.process_time() - worked:.1f} s of processor"
    facts, right = model.explain(), 0
    for _ in range(10):
        table = model.score([make(rng, 1000, [f"novel{i}" for i in range(200)])], detail=True)
        asked = table.symbol.shift() == cue
        right += bool((table["rank"][asked.cummax() if len(cue) == 1 else asked] == 1).all())
    listed = {int(note.split(":")[0].split()[-1]) - 1 for note in facts["uncovered"]}
    found = f"{len(listed & spoiled)} of {len(spoiled)} damaged lines listed, and {len(listed - spoiled)} others"
    row = language, seed, facts["kind"], f"{len(facts['rules'])} rules", f"{right} of 10 right", found, seconds
    print(*row, sep="\t", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strings", type=int, default=20)
    parser.add_argument("--damaged", type=float, default=0.0, help="the share of the lines that lose a symbol")
    parser.add_argument("--only", nargs="*", choices=LANGUAGES, default=list(LANGUAGES))
    options = parser.parse_args()
    for name in options.only:
        for number in 1, 2, 3:
            measure(name, options.strings, options.damaged, number)
