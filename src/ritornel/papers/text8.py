"""Word-level perplexity on text8 by the protocol of the SCRN code, and the gain of a mixture as the data grows.

The first 99% of the bytes train and the last 1% is the development text; there is no test text. Words seen ten times
or fewer become one unknown word, and no end symbol is predicted.
"""

import zipfile
from collections import Counter
from pathlib import Path
from typing import Any

import ritornel
from ritornel.data.decoding import open_binary
from ritornel.errors import InputError
from ritornel.files import make_folder, replacing
from ritornel.fitting.digest import digest
from ritornel.papers.language_models import NGRAM, Row, describe, perplexity, trained
from ritornel.papers.request import Request
from ritornel.papers.table import Table

_SCRN = {"model": "scrn", "hidden": 100, "context": 80}
ROWS = {
    "ngram": Row("Kneser-Ney 5-gram", NGRAM, (309,)),
    "elman": Row("Elman 100", {"model": "elman", "hidden": 100}, (245,)),
    "scrn": Row("SCRN 100 + 80", _SCRN, (184,)),
    "scrn-repeat": Row("SCRN 100 + 80, repeat head", _SCRN | {"relations": "repeat"}),
    "elman-500": Row("Elman 500", {"model": "elman", "hidden": 500}, (184,)),
    "scrn-500": Row("SCRN 500 + 80", _SCRN | {"hidden": 500}, (161,)),
    "lstm-500": Row("LSTM 500", {"model": "lstm", "hidden": 500}),
}
_LARGE = ("elman-500", "scrn-500", "lstm-500")
_SUBSET, _SUBSET_EPOCHS = 500_000, 2  # what the large rows train on without --full
_MILLION = 1_000_000
_GROWTH = {"growth-1m": 1_000_000, "growth-4m": 4_000_000, "growth-all": None}
_PARTS = ("5-gram", "SCRN 100 + 80", "mixture")
_MIN_COUNT = 11
_TEXT8_SIZE, _TEXT8_START = 100_000_000, b" anarchism originated as a term of abuse"


def _read(path: Path) -> bytes:
    if path.is_dir():
        raise InputError("is a folder; name the text8 file", path)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return archive.read(archive.namelist()[0])
    with open_binary(path) as stream:
        return stream.read()


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def split(path: Path, folder: Path) -> bool:
    """Write the training and development texts, the subsets and the alphabet. Returns whether this is text8 itself."""
    text = _read(path)
    if not all((folder / name).exists() for name in ("alphabet.txt", f"train-{_SUBSET}.txt")):
        cut = len(text) * 99 // 100
        training, counts = text[:cut], Counter[bytes]()
        rest = training
        while rest:  # a million words at a time: all of them at once would take a gigabyte
            words = rest.split(None, _MILLION)
            rest = words.pop() if len(words) > _MILLION else b""
            counts.update(words)
        alphabet = [word for word, count in counts.most_common() if count >= _MIN_COUNT]
        if not alphabet or not text[cut:].strip():
            raise InputError("is too short to split like text8", path)
        make_folder(folder)
        _write(folder / "train.txt", training)
        _write(folder / "development.txt", text[cut:])
        for size in filter(None, [_SUBSET, *_GROWTH.values()]):
            _write(folder / f"train-{size}.txt", b" ".join(training.split(None, size)[:size]))
        _write(folder / "alphabet.txt", b"\n".join([b"<unk>", *alphabet]))
    return len(text) == _TEXT8_SIZE and text.startswith(_TEXT8_START)


def measure(models: dict[str, dict[str, Any]], words: int | None, texts: Path, folder: Path) -> list[float]:
    """The perplexity of each model, and of their mixture if there are several."""
    training, development = texts / ("train.txt" if words is None else f"train-{words}.txt"), texts / "development.txt"
    protocol = {"alphabet": texts / "alphabet.txt", "no_end": True}
    members = [trained(name, options | protocol, training, development, folder) for name, options in models.items()]
    if len(members) == 1:
        return [perplexity(members[0], development)]
    fitted = ritornel.mix(members, development).info()
    return [2 ** part["tune_bits"] for part in (*fitted["parts"], fitted)]


def reproduce(request: Request) -> list[Table]:
    data = request.require_data("the text8 file, which may be compressed")
    chosen = request.select([*ROWS, *_GROWTH])
    texts = request.folder / f"text-{digest(data)[:8]}"
    genuine = split(data, texts)
    sizes = {row: _SUBSET if row in _LARGE and not request.full else None for row in ROWS} | _GROWTH
    results: dict[str, list[float]] = {}
    # One at a time, since `growth-all` uses the network of `scrn`, and each 5-gram takes gigabytes.
    for row in chosen:
        models = {row: ROWS[row].options} if row in ROWS else {"ngram": NGRAM, "scrn": _SCRN}
        if row in _LARGE and sizes[row]:
            models[row] = models[row] | {"epochs": _SUBSET_EPOCHS}
        jobs, shared = {row: [{"models": models, "words": sizes[row]}]}, {"texts": texts, "folder": request.folder}
        (results[row],) = request.run(measure, jobs, shared=shared, key=texts.name, threads=2, what=row)[row]

    name = "text8" if genuine else f"{data.name}, a stand-in for text8"
    table = Table(name, unit="Development perplexity")
    for row, (label, _, published) in ROWS.items():
        subset = f", {_SUBSET_EPOCHS} epochs of the first {sizes[row]:,} words" if sizes[row] else ""
        table.add(label + subset, "perplexity", results.get(row, ()), *(published if genuine and not subset else ()))
    table.notes = [f"Seed 0. {describe(ROWS)}"]
    if not genuine:
        table.notes.append("This file is not text8, so no published figure applies to it.")
    growth = Table(f"{name}: the n-gram against the mixture", unit="Development perplexity")
    for row, words in _GROWTH.items():
        for index, part in enumerate(_PARTS):
            growth.add(f"{words:,} words" if words else "all words", part, results.get(row, [])[index : index + 1])
    growth.notes = ["Every size has the vocabulary of the whole. The one weight is fitted on the development text."]
    return [table, growth]
