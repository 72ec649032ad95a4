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
from ritornel.papers.request import Request
from ritornel.papers.table import Table

PAPER_WORDS, REDUCED_WORDS, FEWEST_WORDS = 42_252, 8_000, 200
PAPER_EPOCHS, REDUCED_EPOCHS = 30, 6
WINDOW, SEEDS = 5, (1, 2)

Settings = dict[str, object]
Melodies = list[tuple[int, list[str]]]  # each with its test fold
Published = Mapping[str, Sequence[float]]  # for each row, a figure for each core

_PROTOCOL: Settings = {"rate": 0.01, "dropout": 0.1, "input_dropout": 0, "closed": True, "no_end": True, "threads": 1}
_CORES: dict[str, Settings] = {
    "RNN": {"model": "elman", "activation": "relu"},
    "GRU": {"model": "gru"},
    "LSTM": {"model": "lstm"},
}
_AS_PLAIN: Settings = {"window": WINDOW, "input_gain": 3}  # or the plain network would have the stronger inputs
_ROWS: dict[str, Settings] = {
    "plain": {"relations": "none"},
    "RBP1p": {"relations": "rbp1p"} | _AS_PLAIN,
    "RBP2": {"relations": "rbp2"} | _AS_PLAIN,
    "RBP3": {"relations": "rbp3", "window": WINDOW, "fusion": "logits"},
    "RBP3 as a forced mixture": {"relations": "rbp3", "window": WINDOW, "forced": True},
}
_NETWORKS = {(row, core): _PROTOCOL | _ROWS[row] | _CORES[core] for row in _ROWS for core in _CORES}
TABLE_7: Published = {
    "plain": (3.8281, 3.8251, 3.8211),
    "RBP1p": (4.4383, 4.4368, 4.4321),
    "RBP2": (3.7512, 3.7463, 3.7448),
    "RBP3": (3.4076, 3.4034, 3.4012),
}
TABLE_8: Published = {
    "plain": (2.6994, 2.5702, 2.5589),
    "RBP1p": (2.6992, 2.5714, 2.5584),
    "RBP2": (2.6837, 2.5623, 2.5483),
    "RBP3": (2.6588, 2.5549, 2.5242),
}
_NOTE = (
    "The paper names no unit, so its figures stand beside both. These are the networks of `ritornel train`: the "
    f"comparison units see the last {WINDOW} symbols, but the core sees the whole past, where the paper's does not."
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
    return float(best.score(test, threads=1, spell=False)["surprisal"].mean())


def table_7(request: Request, text: str | None) -> list[Table]:
    bits, note = {}, "Give a book with --data to measure this table."
    if text is not None:
        epochs, ends = PAPER_EPOCHS if request.full else REDUCED_EPOCHS, (len(text) // 2, 3 * len(text) // 4)
        parts = [[list(text[start:stop])] for start, stop in itertools.pairwise([0, *ends, len(text)])]
        runs = [{"hidden": 50, "layers": 2, "epochs": epochs, "seed": seed} for seed in SEEDS]
        jobs = {cell: [{"candidates": [network | run]} for run in runs] for cell, network in _NETWORKS.items()}
        bits = request.run(held_out_bits, jobs, shared={"parts": parts}, key=text, what="character models")
        note = (
            f"{len(text.split()):,} words: the first half trains for {epochs} epochs, the next quarter chooses the "
            f"best of them, and the last is the test. Character frequencies alone give "
            f"{_unigram_bits(text[: ends[0]], text[ends[1] :]):.2f} bits. The paper does not name its book."
        )
    return _in_both_units("Table 7: character prediction", "character", TABLE_7, bits, note)


def table_8(request: Request, melodies: Melodies) -> list[Table]:
    folds = sorted(dict(melodies))[: None if request.full else 1]
    sizes, epochs = ((10, 30, 50, 100), PAPER_EPOCHS) if request.full else ((50,), REDUCED_EPOCHS)
    runs = [{"hidden": size, "epochs": epochs} for size in sizes]
    jobs = {
        cell: [{"candidates": [network | run | {"seed": fold} for run in runs], "fold": fold} for fold in folds]
        for cell, network in _NETWORKS.items()
    }
    bits = request.run(fold_bits, jobs, shared={"melodies": melodies}, key=melodies, what="melody models")
    note = (
        f"The six Essen sets together, on {len(folds)} of their folds, for {epochs} epochs. The paper gives neither "
        "its part of the Essen collection nor its split."
    )
    return _in_both_units("Table 8: melody prediction", "note", TABLE_8, bits, note)


def fold_bits(candidates: list[Settings], fold: int, melodies: Melodies) -> float:
    """The next fold validates, and the rest train."""
    folds = sorted(dict(melodies))
    roles = {fold: 2, folds[(folds.index(fold) + 1) % len(folds)]: 1}
    parts = [[pitches for own, pitches in melodies if roles.get(own, 0) == role] for role in range(3)]
    return held_out_bits(candidates, parts)


def _in_both_units(
    title: str, symbol: str, published: Published, bits: Mapping[tuple[str, str], list[float]], note: str
) -> list[Table]:
    tables = []
    for unit, factor in ("bits", 1.0), ("nats", math.log(2)):
        tables.append(Table(f"{title}, in {unit}", f"Test cross-entropy, {unit} a {symbol}", 3, [f"{note} {_NOTE}"]))
        for row, core in _NETWORKS:
            theirs = published[row][list(_CORES).index(core)] if row in published else None
            tables[-1].add(row, core, (factor * figure for figure in bits.get((row, core), ())), theirs)
    return tables


def _unigram_bits(training: str, test: str) -> float:
    counts = Counter(training) + Counter(set(training + test))
    return math.log2(counts.total()) - sum(math.log2(counts[character]) for character in test) / len(test)
