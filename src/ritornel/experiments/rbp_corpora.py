"""Tables 7 and 8 of the RBP paper, the next character of a book and the next note, with the networks of `train`."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import ritornel
from ritornel.data.decoding import plain_suffix, read_text
from ritornel.errors import InputError
from ritornel.experiments.request import Request
from ritornel.experiments.results import Table

PAPER_WORDS, REDUCED_WORDS, FEWEST_WORDS = 42_252, 8_000, 200
PAPER_EPOCHS, REDUCED_EPOCHS = 30, 6
WINDOW, SEEDS = 5, (1, 2)

Settings = dict[str, object]
Melodies = list[tuple[int, list[str]]]  # each with its test fold
Published = Mapping[str, Sequence[float | None]]  # for each row, a figure for each core

_PROTOCOL: Settings = {"rate": 0.01, "dropout": 0.1, "input_dropout": 0, "closed": True, "no_end": True, "threads": 1}
_CORES: dict[str, Settings] = {
    "RNN": {"model": "elman", "activation": "relu"},
    "GRU": {"model": "gru"},
    "LSTM": {"model": "lstm"},
}
# The rows of both tables, in order. The last is not in the paper.
_RELATIONS: list[Settings] = [
    {"relations": "none"},
    {"relations": "rbp1p", "window": WINDOW},
    {"relations": "rbp2", "window": WINDOW},
    {"relations": "rbp3", "window": WINDOW, "forced": True},
    {"relations": "rbp3", "window": WINDOW},
]
_NETWORKS = [_PROTOCOL | relations | core for relations in _RELATIONS for core in _CORES.values()]
TABLE_7: Published = {
    "plain": (3.8281, 3.8251, 3.8211),
    "RBP1p": (4.4383, 4.4368, 4.4321),
    "RBP2": (3.7512, 3.7463, 3.7448),
    "RBP3": (3.4076, 3.4034, 3.4012),
    "RBP3, mixture trained on the estimate": (None, None, None),
}
TABLE_8: Published = {
    "none": (2.6994, 2.5702, 2.5589),
    "rbp1p": (2.6992, 2.5714, 2.5584),
    "rbp2": (2.6837, 2.5623, 2.5483),
    "rbp3": (2.6588, 2.5549, 2.5242),
    "rbp3-unforced": (None, None, None),
}
_UNITS = {"bits": 1.0, "nats": math.log(2)}
_WHOLE_PAST = (
    f"These are the networks of `ritornel train`: the comparison units see the last {WINDOW} symbols, but the core "
    f"keeps its state and so sees the whole past, where the paper's sees those {WINDOW} alone."
)


def read_excerpt(data: Path, full: bool) -> str:
    """The first words of a book, or of a folder's longest, without Project Gutenberg's header and licence."""
    if data.is_dir():
        books = [path for path in sorted(data.iterdir()) if path.is_file() and plain_suffix(path) == ".txt"]
        if not books:
            raise InputError("holds no .txt file", data)
        data = max(books, key=lambda path: path.stat().st_size)
    text = re.split(r"(?m)^\*\*\* ?START OF .*$", read_text(data), maxsplit=1)[-1]
    words = re.split(r"(?m)^\*\*\* ?END OF ", text, maxsplit=1)[0].split()
    if len(words) < FEWEST_WORDS:
        raise InputError(f"has {len(words)} words; table7 needs at least {FEWEST_WORDS}", data)
    return " ".join(words[: PAPER_WORDS if full else REDUCED_WORDS])


def held_out_bits(candidates: list[Settings], parts: Sequence[list[list[str]]]) -> float:
    """Bits a symbol on the third of the `parts`. The first trains; the second chooses the epoch and the candidate."""
    training, valid, test = parts
    alphabet = sorted({symbol for part in parts for sequence in part for symbol in sequence})
    models = (ritornel.train(training, valid=valid, alphabet=alphabet, **settings) for settings in candidates)  # type: ignore[arg-type]
    best = min(models, key=lambda model: model.info()["valid_bits"])
    return float(best.score(test, threads=1)["surprisal"].mean())


def table_7(request: Request, text: str | None) -> list[Table]:
    bits, note = [], "Give a book with --data to measure this table."
    if text is not None:
        epochs, ends = PAPER_EPOCHS if request.full else REDUCED_EPOCHS, (len(text) // 2, 3 * len(text) // 4)
        parts = [[list(text[start:stop])] for start, stop in itertools.pairwise([0, *ends, len(text)])]
        shape = {"hidden": 50, "layers": 2, "epochs": epochs}
        jobs = [{"candidates": [network | shape | {"seed": seed}]} for network in _NETWORKS for seed in SEEDS]
        bits = request.run(held_out_bits, jobs, shared={"parts": parts}, key=text, what="character models")
        note = (
            f"{len(text.split()):,} words: the first half trains for {epochs} epochs, the next quarter chooses the "
            f"best of them, and the last is the test. Character frequencies alone give "
            f"{_unigram_bits(text[: ends[0]], text[ends[1] :]):.2f} bits. {_WHOLE_PAST}"
        )
    notes = [f"{note} The paper names neither its book nor its unit, so its figures stand beside both units."]
    return [
        _filled(
            Table(f"Table 7: character prediction, in {unit}", f"Test cross-entropy, {unit} a character", 3, notes),
            TABLE_7,
            list(_CORES),
            [factor * figure for figure in bits],
        )
        for unit, factor in _UNITS.items()
    ]


def table_8(request: Request, melodies: Melodies) -> list[Table]:
    folds = sorted(dict(melodies))
    tested = folds if request.full else folds[:1]
    sizes, epochs = ((10, 30, 50, 100), PAPER_EPOCHS) if request.full else ((50,), REDUCED_EPOCHS)
    jobs = [
        {"candidates": [network | {"hidden": size, "epochs": epochs, "seed": fold} for size in sizes], "fold": fold}
        for network, fold in itertools.product(_NETWORKS, tested)
    ]
    bits = request.run(fold_bits, jobs, shared={"melodies": melodies}, key=melodies, what="melody models")
    note = (
        f"The six Essen sets together, on {len(tested)} of their folds, for {epochs} epochs. {_WHOLE_PAST} The paper "
        "gives neither its unit, its part of the Essen collection nor its split, so its figures stand beside both "
        "units. rbp3-unforced, which is not in the paper, trains the mixture on the estimated relations."
    )
    return [
        _filled(
            Table(f"Table 8 in {unit}", f"Cross entropy in {unit} a note", 3, [note] * (unit == "nats")),
            TABLE_8,
            [str(core["model"]) for core in _CORES.values()],
            [factor * figure for figure in bits],
        )
        for unit, factor in _UNITS.items()
    ]


def fold_bits(candidates: list[Settings], fold: int, melodies: Melodies) -> float:
    """The next fold validates, and the rest train."""
    folds = sorted(dict(melodies))
    roles = {fold: 2, folds[(folds.index(fold) + 1) % len(folds)]: 1}
    parts = [[pitches for own, pitches in melodies if roles.get(own, 0) == role] for role in range(3)]
    return held_out_bits(candidates, parts)


def _filled(table: Table, published: Published, columns: list[str], figures: list[float]) -> Table:
    """`figures` has the same number of runs for each of the networks, in their order."""
    runs, remaining = len(figures) // len(_NETWORKS), iter(figures)
    for row, theirs in published.items():
        for column, figure in zip(columns, theirs, strict=True):
            table.add(row, column, itertools.islice(remaining, runs), figure)
    return table


def _unigram_bits(training: str, test: str) -> float:
    counts = Counter(training) + Counter(set(training + test))
    return math.log2(counts.total()) - sum(math.log2(counts[character]) for character in test) / len(test)
