"""Word-level perplexity on the Penn Treebank: the tables of Mikolov's 2016 talk, and two of its claims."""

from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

import ritornel
from ritornel.errors import InputError
from ritornel.papers.language_models import NGRAM, Row, describe, perplexities, perplexity, trained
from ritornel.papers.request import Request
from ritornel.papers.table import Table

_ELMAN = {"model": "elman", "hidden": 100}
# The settings were chosen on the validation text.
ROWS = {
    "ngram": Row("Kneser-Ney 5-gram", NGRAM, (None, 141.2, 125)),
    "elman": Row("Elman 100", _ELMAN, (137, 129)),
    "diagonal": Row("Elman 140, diagonal start", _ELMAN | {"hidden": 140, "diagonal": 0.95}),
    "lstm": Row("LSTM 100", {"model": "lstm", "hidden": 100}, (120, 115)),
    "scrn": Row("SCRN 100 + 40", {"model": "scrn", "hidden": 100, "context": 40}, (120, 115)),
    "stack": Row("Stack RNN 100, 60 stacks", {"model": "stack-rnn", "hidden": 100, "stacks": 60}, (None, 118)),
    "best": Row("LSTM with the repeat head", {"model": "auto"}),
}
# What `--full` makes of the row `best`: two wider networks, for most of an hour on a core each.
FULL = {"seeds": "1-2", "hidden": 384, "epochs": 30, "batch": 4096, "rate": 0.012, "patience": 10_000}
FULL |= {"dropout": 0.4, "input_dropout": 0.4, "weight_dropout": 0.25, "word_dropout": 0.08}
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


def measure(row: str, options: dict[str, Any], files: list[Path], folder: Path) -> dict[str, Any]:
    training, valid, test = files
    named = {"model": "lstm", "relations": "repeat"} if row == "best" else {}  # its job's key says auto
    model = trained(row, options | named, training, valid, folder)
    if row != "best":
        cached = perplexity(ritornel.mix([model], valid, cache="ngram"), test)
        return {"valid": perplexity(model, valid), "test": perplexity(model, test), "test, with cache": cached}
    members = [model, trained("ngram", NGRAM, training, valid, folder)]
    figures: dict[str, Any] = {f"{_STAGES[0]}, valid": perplexities(model, valid)}
    figures[f"{_STAGES[0]}, test"] = perplexities(model, test)
    for stage, adapt in zip(_STAGES[1:], (False, True), strict=True):
        mixture = ritornel.mix(members, valid, cache=["ngram", "neural"], adapt=adapt)
        figures[f"{stage}, valid"] = 2 ** mixture.info()["tune_bits"]
        figures[f"{stage}, test"] = perplexity(mixture, test, adapt)
    return figures


def reproduce(request: Request) -> list[Table]:
    files = _files(request.require_data("the folder with ptb.train.txt, ptb.valid.txt and ptb.test.txt"))
    rows = ROWS | {"best": ROWS["best"]._replace(options=FULL)} if request.full else ROWS
    if request.full and "best" not in request.select(rows):
        raise InputError("--full changes only the row best; leave it out")
    jobs = {name: [{"row": name, "options": rows[name].options}] for name in request.select(rows)}
    results = request.run(measure, jobs, shared={"files": files, "folder": request.folder}, key=files, threads=2)

    single = Table("Penn Treebank", unit="Perplexity")
    for name, row in ROWS.items():
        for column, published in zip_longest(_COLUMNS, row.published) if name != "best" else ():
            single.add(row.label, column, (run[column] for run in results.get(name, ())), published)
    single.notes = [
        "Closed vocabulary, line ends counted, one stream, seed 0 unless stated. The cache is `mix --cache ngram`, "
        "fitted on the validation text. Unlike the published networks, these train with AdamW, dropout and weight "
        "decay, and have tanh units, tied embeddings and a class softmax.",
        describe(rows),
    ]
    best = Table(f"{ROWS['best'].label}, mixed and adapted", unit="Perplexity")
    for stage in _STAGES:
        for column in _COLUMNS[:2]:
            published = 92.0 if (stage, column) == (_STAGES[-1], "test") else None
            best.add(stage, column, np.ravel([run[f"{stage}, {column}"] for run in results.get("best", ())]), published)
    best.notes = ["The published figure is that of an RNN with topic features, a 5-gram and a cache (2012)."]
    return [single, best]
