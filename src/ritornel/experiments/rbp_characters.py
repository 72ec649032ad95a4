"""Table 7 of the RBP paper: the next character of a book from the five before it."""

import itertools
import math
import re
from pathlib import Path

import numpy as np

from ritornel.data.decoding import plain_suffix, read_text
from ritornel.errors import InputError
from ritornel.experiments.rbp_grid import CORES
from ritornel.experiments.rbp_windows import fit_windows
from ritornel.experiments.request import Request
from ritornel.experiments.results import Table
from ritornel.families.network.population.reference import Design

PAPER_WORDS, REDUCED_WORDS, FEWEST_WORDS = 42_252, 8_000, 200
PAPER_EPOCHS, REDUCED_EPOCHS = 30, 2
CONTEXT, HIDDEN, LAYERS = 5, 50, 2
SEEDS = (1, 2)

# Each row's relations, whether RBP3's mixture is teacher-forced, and the paper's figures for RNN, GRU and LSTM.
ROWS: dict[str, tuple[str, bool, tuple[float | None, ...]]] = {
    "plain": ("none", True, (3.8281, 3.8251, 3.8211)),
    "RBP1p": ("rbp1p", True, (4.4383, 4.4368, 4.4321)),
    "RBP2": ("rbp2", True, (3.7512, 3.7463, 3.7448)),
    "RBP3": ("rbp3", True, (3.4076, 3.4034, 3.4012)),
    "RBP3, mixture trained on the estimate": ("rbp3", False, (None, None, None)),
}
_CORES = ("elman", "gru", "lstm")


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


def fit(core: str, relations: str, forced: bool, seed: int, epochs: int, text: str) -> dict[str, float]:
    """Test loss in nats, at the last epoch that lowered the validation loss."""
    symbols, (train, valid, test) = _windows(text)
    design = Design(core, relations, CONTEXT, symbols, symbols, HIDDEN, LAYERS, forced)
    return fit_windows(design, train, valid, test, epochs, seed)


def measure(request: Request, text: str | None) -> list[Table]:
    epochs = PAPER_EPOCHS if request.full else REDUCED_EPOCHS
    cells = list(itertools.product(ROWS, _CORES))
    results, note = [], "Give a book with --data to measure this table."
    if text is not None:
        jobs = [
            {"core": core, "relations": ROWS[row][0], "forced": ROWS[row][1], "seed": seed, "epochs": epochs}
            for (row, core), seed in itertools.product(cells, SEEDS)
        ]
        results = request.run(fit, jobs, shared={"text": text}, key=text, what="character models")
        kept = [result["epochs"] for result in results]
        note = (
            f"{len(text.split()):,} words: the first half trains, the next quarter validates and the last is the test. "
            f"Training ends after {epochs} epochs or when the validation loss rises; {min(kept)} to {max(kept)} "
            f"were kept. Character frequencies alone give {_unigram_bits(text):.2f} bits."
        )
    tables = []
    for unit, scale in (("bits", 1 / math.log(2)), ("nats", 1.0)):
        notes = [f"{note} The paper names neither its book nor its unit, so its figures stand beside both units."]
        table = Table(f"Table 7: character prediction, in {unit}", f"Test cross-entropy, {unit} a character", 3, notes)
        remaining = iter(results)
        for row, core in cells:
            losses = [scale * result["test"] for result in itertools.islice(remaining, len(SEEDS))]
            table.add(row, CORES[core], losses, ROWS[row][2][_CORES.index(core)])
        tables.append(table)
    return tables


def _windows(text: str) -> tuple[int, list[np.ndarray]]:
    """The alphabet's size, and ids [windows, context + 1] for training, validation and test."""
    alphabet, ids = np.unique(list(text), return_inverse=True)
    parts = np.split(ids, [len(ids) // 2, 3 * len(ids) // 4])
    return len(alphabet), [np.lib.stride_tricks.sliding_window_view(part, CONTEXT + 1) for part in parts]


def _unigram_bits(text: str) -> float:
    symbols, (train, _, test) = _windows(text)
    counts = np.bincount(train[:, -1], minlength=symbols) + 1
    return float(-np.log2(counts / counts.sum())[test[:, -1]].mean())
