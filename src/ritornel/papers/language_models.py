"""What the two language-model tables share: models that are trained once and kept, and their perplexity."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import ritornel
from ritornel.files import make_folder
from ritornel.fitting.checkpoint import discard
from ritornel.fitting.digest import digest
from ritornel.fitting.job import INTERRUPTED

NGRAM = {"model": "ngram", "order": 5}


class Row(NamedTuple):
    label: str
    options: dict[str, Any]
    published: tuple[float | None, ...] = ()  # for the first columns


def trained(name: str, options: Mapping[str, Any], training: Path, valid: Path, folder: Path) -> ritornel.Model:
    """The model of these options and files. A network is kept under `folder`, and an unfinished one is resumed."""
    common: dict[str, Any] = {"closed": True, "continuous": True}
    if options.get("model") == "ngram":  # quicker to count again than to store
        return ritornel.train(training, **common, **options)
    make_folder(folder / "models")
    path = folder / "models" / f"{name}-{digest(dict(options), training, valid)[:8]}.model"
    if not path.exists():
        checkpoint = path.with_suffix(".checkpoint")
        resume = any(checkpoint.glob("seed-*"))
        model = ritornel.train(training, valid=valid, checkpoint=checkpoint, resume=resume, **common, **options)
        if model.info().get("stopped") == INTERRUPTED:
            raise KeyboardInterrupt
        model.save(path)
        discard(checkpoint)
    return ritornel.load(path)


def perplexities(model: ritornel.Model, text: Path, adapt: bool = False) -> list[float]:
    """One for each seed."""
    table = model.score(text, by="sequence", adapt=adapt, spell=False)
    seeds = [own for _, own in table.groupby("seed")] if "seed" in table else [table]
    return [float(2 ** (own["surprisal"].sum() / own["symbols"].sum())) for own in seeds]


def perplexity(model: ritornel.Model, text: Path, adapt: bool = False) -> float:
    (only,) = perplexities(model, text, adapt)
    return only


def describe(rows: Mapping[str, Row]) -> str:
    settings = {name: " ".join(f"{key}={value}" for key, value in row.options.items()) for name, row in rows.items()}
    return "; ".join(f"{name}: `{text}`" for name, text in settings.items()) + "."
