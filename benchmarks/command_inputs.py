"""The inputs of `commands.py`: python benchmarks/command_inputs.py NAME DATA_FOLDER writes one into the current folder.

A number in a name is its size. The inputs are drawn here, and no learner was tuned on them.
"""

import json
import lzma
import random
import re
import sys
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import count, cycle, islice
from pathlib import Path

Lines = Iterator[str]

_FIRST_NAMES = "Ada Alan Grace Edsger Barbara Donald Frances Niklaus Radia Tony Margaret Ken"
_LAST_NAMES = "Okafor Lindqvist Tanaka Moreau Kowalski Haddad Ferreira Novak Singh Brandt Quispe Byrne"


def _parity(rng: random.Random) -> Iterator[tuple[str, int, int]]:
    """Strings of up to 40 bits, each with its length and label."""
    while True:
        length = rng.randint(1, 40)
        bits = format(rng.getrandbits(length), f"0{length}b")
        yield " ".join(bits), length, bits.count("1") % 2


def parity(rng: random.Random, size: int) -> Lines:
    yield "text\tlabel"
    for text, _, label in islice(_parity(rng), size):
        yield f"{text}\t{label}"


def abbadingo(rng: random.Random, size: int) -> Lines:
    """The same strings, as FlexFringe reads them."""
    yield f"{size} 2"
    for text, length, label in islice(_parity(rng), size):
        yield f"{label} {length} {text}"


def _day(rng: random.Random) -> date:
    return date(1995, 1, 1) + timedelta(rng.randrange(11_000))


def codes(rng: random.Random, size: int) -> Lines:
    for _ in range(size):
        letters = "".join(rng.choices("ABCDEFGHJKLMNPRSTUVWXYZ", k=3))
        yield f"{letters}/{_day(rng):%Y%m}/{rng.randrange(10**5):05}-{rng.choice(['in', 'out'])}"


def _term(rng: random.Random, depth: int) -> str:
    """A nested call, such as `f(12,[ab,g(3)])`."""
    kind = rng.random() if depth < 4 else 0
    if kind < 0.45:
        return rng.choice([str(rng.randrange(1000)), "".join(rng.choices("abcxyz", k=rng.randint(1, 4)))])
    inside = ",".join(_term(rng, depth + 1) for _ in range(rng.randint(1, 3)))
    return f"[{inside}]" if kind < 0.7 else f"{rng.choice('fgh')}({inside})"


def terms(rng: random.Random, size: int) -> Lines:
    for _ in range(size):
        yield f"[{_term(rng, 1)},{_term(rng, 1)}]"


def _block(rng: random.Random, depth: int) -> str:
    name = rng.choice(["task", "loop", "case", "try", "unit", "scope", "test", "item"])
    inner = [_block(rng, depth + 1) for _ in range(rng.choice([0, 0, 1, 1, 2]) if depth < 4 else 0)]
    return " ".join(["open", name, *inner, "close", name])


def blocks(rng: random.Random, size: int) -> Lines:
    for _ in range(size):
        yield _block(rng, 0)


def deep(_: random.Random, size: int) -> Lines:
    """One line of blocks within each other, every name new."""
    names = [f"n{number}" for number in range(size)]
    yield " ".join([*(f"open {name}" for name in names), *(f"close {name}" for name in reversed(names))])


def _claim(rng: random.Random) -> list[str]:
    checks = rng.sample(["check policy", "check damage", "check history"], 3)
    queries = ["ask", "answer"] * rng.choice([0, 0, 1, 2])
    ending = rng.choice([["reject"], ["accept", *rng.sample(["pay", "notify"], 2)]])
    return ["register", *checks, *queries, "decide", *ending, "archive"]


def log(rng: random.Random, size: int) -> Lines:
    """About so many events of insurance claims, twenty of which are open at any time."""
    yield "case,activity"
    numbers = count(1)
    open_cases: list[tuple[int, list[str]]] = []
    written = 0
    while written < size or open_cases:
        if written < size and len(open_cases) < 20:
            open_cases.append((next(numbers), _claim(rng)))
            continue
        place = rng.randrange(len(open_cases))
        case, steps = open_cases[place]
        yield f"{case},{steps.pop(0)}"
        written += 1
        if not steps:
            del open_cases[place]


def people(rng: random.Random, size: int) -> Lines:
    """The first five rows are filled in."""
    yield "name,born,badge"
    for row in range(size):
        first = rng.choice(_FIRST_NAMES.split())
        last = rng.choice(_LAST_NAMES.split())
        born = _day(rng)
        badge = f"{last.upper()} {first[0]}. ({born:%Y})" if row < 5 else ""
        yield f"{first} {last},{born},{badge}"


def _treebank(data: Path, *parts: str) -> list[str]:
    return [line for part in parts for line in (data / "ptb" / f"ptb.{part}.txt").read_text().splitlines()]


def _up_to(lines: Iterator[str], words: int) -> Lines:
    for line in lines:
        yield line
        words -= len(line.split())
        if words <= 0:
            return


def seen(data: Path, size: int) -> Lines:
    """So many words of the Treebank's training text, or all of it."""
    return _up_to(iter(_treebank(data, "train")), size)


def unseen(data: Path, size: int) -> Lines:
    """So many words of its validation and test texts, repeated."""
    return _up_to(cycle(_treebank(data, "valid", "test")), size)


def flare(data: Path, _: int) -> Lines:
    return iter(lzma.decompress((data / "languages/flare/parity/train.tsv.xz").read_bytes()).decode().splitlines())


def sweep(_: random.Random, size: int) -> Lines:
    yield f"data = {json.dumps(f'seen-{size}.txt')}\nfolds = 3\n[fixed]\nmodel = 'ngram'\n[grid]\norder = [2, 3]"


DRAWN: list[Callable[[random.Random, int], Lines]] = [parity, abbadingo, codes, terms, blocks, deep, log, people, sweep]
COPIED: list[Callable[[Path, int], Lines]] = [seen, unseen, flare]
NAME = re.compile(rf"({'|'.join(make.__name__ for make in DRAWN + COPIED)})-(\d+)\.[a-z]+")

if __name__ == "__main__":
    name, data_folder = sys.argv[1:]
    kind, digits = NAME.fullmatch(name).groups()
    make = globals()[kind]
    source = Path(data_folder) if make in COPIED else random.Random(int(digits))
    Path(name).write_text("".join(f"{line}\n" for line in make(source, int(digits))))
