"""Word-level perplexity on the Penn Treebank: the tables of Mikolov's 2016 talk, and two of its claims."""

from pathlib import Path
from typing import Any

from ritornel.errors import InputError
from ritornel.experiments.language_models import describe, mixed, perplexity, trained
from ritornel.experiments.request import Request
from ritornel.experiments.results import Table

_NGRAM = {"model": "ngram", "order": 5}
_ELMAN = {"model": "elman", "hidden": 100}

# Each row's label and options. The settings were chosen on the validation text.
ROWS: dict[str, tuple[str, dict[str, Any]]] = {
    "ngram": ("Kneser-Ney 5-gram", _NGRAM),
    "elman": ("Elman 100", _ELMAN),
    "diagonal": ("Elman 140, diagonal start", _ELMAN | {"hidden": 140, "diagonal": 0.95}),
    "lstm": ("LSTM 100", {"model": "lstm", "hidden": 100}),
    "scrn": ("SCRN 100 + 40", {"model": "scrn", "hidden": 100, "context": 40}),
    "stack": ("Stack RNN 100, 60 stacks", {"model": "stack-rnn", "hidden": 100, "stacks": 60}),
    "best": ("LSTM with the repeat head", {"model": "auto"}),
}
_PUBLISHED = {
    ("ngram", "test"): 141.2,
    ("ngram", "test, with cache"): 125,
    ("elman", "valid"): 137,
    ("elman", "test"): 129,
    ("lstm", "valid"): 120,
    ("lstm", "test"): 115,
    ("scrn", "valid"): 120,
    ("scrn", "test"): 115,
    ("stack", "test"): 118,
}
_COLUMNS = ("valid", "test", "test, with cache")
_STAGES = ("network", "+ 5-gram and caches", "+ adaptation")


def _files(data: Path) -> list[Path]:
    paths = []
    for part in ("train", "valid", "test"):
        found = [path for path in (data / f"ptb.{part}.txt", data / f"{part}.txt") if path.is_file()]
        if not found:
            raise InputError(f"has no ptb.{part}.txt; name the folder of Mikolov's three files", data)
        paths.append(found[0])
    return paths


def measure(row: str, options: dict[str, Any], files: list[Path], folder: Path) -> dict[str, float]:
    training, valid, test = files
    model = trained(row, options, training, valid, folder)
    figures = {"valid": perplexity(model, valid), "test": perplexity(model, test)}
    if row != "best":
        return figures | {"test, with cache": perplexity(mixed([model], valid, cache="ngram"), test)}
    members = [model, trained("ngram", _NGRAM, training, valid, folder)]
    figures = {f"{_STAGES[0]}, {column}": value for column, value in figures.items()}
    for stage, adapt in zip(_STAGES[1:], (False, True), strict=True):
        mixture = mixed(members, valid, cache=["ngram", "neural"], adapt=adapt)
        figures[f"{stage}, valid"] = 2 ** mixture.info()["tune_bits"]
        figures[f"{stage}, test"] = perplexity(mixture, test, adapt)
    return figures


def reproduce(request: Request) -> list[Table]:
    files = _files(request.require_data("the folder with ptb.train.txt, ptb.valid.txt and ptb.test.txt"))
    if request.full:
        raise InputError("ptb has no reduced protocol; leave out --full")
    chosen = request.select(ROWS)
    jobs = [{"row": row, "options": ROWS[row][1]} for row in chosen]
    shared = {"files": files, "folder": request.folder}
    results = dict(zip(chosen, request.run(measure, jobs, shared=shared, key=files, threads=2), strict=True))

    single = Table("Penn Treebank", unit="Perplexity")
    for row, (label, _) in ROWS.items():
        for column in _COLUMNS if row != "best" else ():
            single.add(label, column, [results[row][column]] if row in results else [], _PUBLISHED.get((row, column)))
    single.notes = [
        "Closed vocabulary, line ends counted, one stream, seed 0. The cache is `mix --cache ngram`, fitted on the "
        "validation text. Unlike the published networks, these train with AdamW, dropout and weight decay, and have "
        "tanh units, tied embeddings and a class softmax.",
        "; ".join(f"{row}: {describe(options)}" for row, (_, options) in ROWS.items()) + ".",
    ]
    best = Table(f"{ROWS['best'][0]}, mixed and adapted", unit="Perplexity")
    for stage in _STAGES:
        for column in _COLUMNS[:2]:
            published = 92.0 if (stage, column) == (_STAGES[-1], "test") else None
            best.add(stage, column, [results["best"][f"{stage}, {column}"]] if "best" in results else [], published)
    best.notes = ["The published figure is that of an RNN with topic features, a 5-gram and a cache (2012)."]
    return [single, best]
