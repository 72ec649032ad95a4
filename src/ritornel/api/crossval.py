"""`ritornel.crossval`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ritornel.api import pairs
from ritornel.api.arguments import Data, Setting
from ritornel.api.model import Model
from ritornel.api.parts import members, predictors, reading_of, uninterrupted
from ritornel.api.preparation import choose_reading, contents, parse_seeds, settled_options, share_alphabet
from ritornel.api.stored_jobs import run_alike
from ritornel.api.train import train
from ritornel.data.decoding import Source
from ritornel.data.reading import Record
from ritornel.data.sources import Sources
from ritornel.data.vocabulary import Vocabulary
from ritornel.errors import InputError
from ritornel.fitting.folds import Folds, divide
from ritornel.scoring.engine import Request, Scored, score_records
from ritornel.scoring.intervals import ratio_interval, share_interval
from ritornel.scoring.labels import Classified, LabelTotals, classify_records, label_table
from ritornel.scoring.tables import Tabulator, joined
from ritornel.scoring.totals import Totals
from ritornel.threads import thread_count

_DETAIL = ("entropy", "rank", "predicted")
_TRAIN_ONLY = {"valid": "each fold holds out its own", "seeds": "run it once a seed", "resume": "checkpoint resumes"}


@dataclass(frozen=True)
class CrossValidation:
    """What `crossval` returns.

    Attributes:
        totals: As `evaluate` gives them, with 95% intervals (`..._low`, `..._high`) and each fold's under `by_fold`.
        scores: As `score` or `classify` gives them, each from the model that did not train on it, in the data's order.
    """

    totals: dict[str, Any]
    scores: pd.DataFrame


def crossval(
    data: Data,
    *,
    folds: int | None = None,
    fold: str | None = None,
    by: str | None = None,
    detail: bool = False,
    distribution: bool = False,
    unfinished: bool = False,
    adapt: bool = False,
    seed: int = 0,
    threads: int | None = None,
    time_limit: float | None = None,
    checkpoint: Source | None = None,
    **options: Setting | Source | Model | Mapping[str, Setting] | Iterable[object],
) -> CrossValidation:
    """Score every sequence with a model trained on the other folds. Other arguments as for `Model.score`.

    Args:
        folds: How many to draw; 10 by default.
        fold: In place of `folds`, the column that names each sequence's fold.
        seed: Draws the folds, and trains each model.
        threads: How many folds run side by side, each on one thread.
        time_limit: Seconds for the training of all folds together.
        checkpoint: A folder in which finished folds are kept, and not run again.
        **options: Those of `train`, but for `valid`, `seeds` and `resume`.
    """
    if folds is not None and fold is not None:
        raise InputError("give --folds or --fold, not both")
    (seed,) = parse_seeds([seed])
    given, reading = settled_options(options)
    for name in given.keys() & _TRAIN_ONLY:
        raise InputError(f"crossval takes no {name}: {_TRAIN_ONLY[name]}")
    if reading.label is not None and (by not in (None, "sequence") or detail or unfinished or adapt):
        raise InputError("--by, --detail, --unfinished and --adapt are about symbols, and do not go with --label")
    if reading.input and (by or detail or distribution or unfinished or adapt):
        raise InputError("--by, --detail, --distribution, --unfinished and --adapt do not go with --input")
    by = by or "symbol"
    tabulator = Tabulator(by, Vocabulary([]))
    if by == "sequence" and reading.label is None and distribution:
        raise InputError("--distribution describes single symbols, and does not go with --by sequence")
    sources = Sources(data)
    read: Iterable[Record]
    if reading.input:
        read = pairs.examples(sources, reading, given)
    else:
        read, reading = choose_reading(sources.examples(reading), given, reading)
    division = divide(read, 10 if folds is None else folds, fold, seed, sources)
    records = [record for pieces in division.sequences for record in pieces]
    share_alphabet(given, records, reading)
    start = members(given["init"])[0].pack() if checkpoint is not None and "init" in given else None

    count = len(division.names)
    workers = min(thread_count(threads), count)
    seconds = time_limit and time_limit / math.ceil(count / workers)
    scoring = {"unfinished": unfinished, "distribution": distribution, "adapt": adapt}
    content = [str(record.cells) for record in records] if reading.input else contents(records)
    results = run_alike(
        _run_fold,
        [{"number": number, "seed": seed, "time_limit": seconds, **scoring} for number in range(count)],
        shared={"division": division, "options": given},
        store=None if checkpoint is None else Path(checkpoint),
        key=[content, division.numbers, given | {"init": start}],
        workers=workers,
        what="folds",
    )
    if reading.input:
        return _of_pairs(records, division, results)
    if reading.label is not None:
        return _of_labels(records, division, results, distribution)
    return _of_symbols(records, division, results, tabulator, detail)


def _run_fold(
    number: int,
    seed: int,
    time_limit: float | None,
    unfinished: bool,
    distribution: bool,
    adapt: bool,
    division: Folds,
    options: dict[str, Any],
) -> dict[str, Any]:
    training, held_out = (division.records((division.numbers == number) == side) for side in (False, True))
    fit = partial(train, training, seed=seed, threads=1, time_limit=time_limit, **options)
    if not held_out[0].symbols and (reading := settled_options(options)[1]).input:
        return pairs.held_out(fit, [record.cells[0] for record in held_out], reading)
    model = uninterrupted(fit())
    member, reading = members(model)[0], reading_of(model)
    if member.predictor.labels:
        found = classify_records(member.predictor, held_out, reading)
        return {"labels": found.labels, "log_probabilities": found.log_probabilities, "novel": found.novel}
    request = asdict(Request(unfinished, True, distribution))
    blocks = list(score_records(predictors(model, adapt)[0], held_out, reading, **request))
    values = {name: np.concatenate([block.values[name] for block in blocks]) for name in blocks[0].values}
    return {
        "lengths": np.concatenate([block.lengths for block in blocks]),
        "offsets": np.concatenate([block.offsets for block in blocks]),
        "values": values | {"predicted": values["predicted"].tolist()},
        "vocabulary": member.predictor.vocabulary.describe() if distribution else None,
    }


def _interleaved(parts: Sequence[Any], owners: np.ndarray, dtype: type | None = None) -> np.ndarray:
    """The folds' entries in the data's order, given the fold that each of those belongs to."""
    return np.concatenate([np.asarray(part, dtype) for part in parts])[np.argsort(np.argsort(owners, kind="stable"))]


def _of_symbols(
    records: list[Record], division: Folds, results: list[Any], tabulator: Tabulator, detail: bool
) -> CrossValidation:
    sequence_of = np.repeat(np.arange(len(division.sequences)), list(map(len, division.sequences)))
    fold_of = division.numbers[sequence_of]
    lengths, offsets = (_interleaved([result[name] for result in results], fold_of) for name in ("lengths", "offsets"))
    if results[0]["vocabulary"]:
        tabulator.vocabulary = _align_distributions(results)
    owners = np.repeat(fold_of, lengths)
    values = {
        name: _interleaved([r["values"][name] for r in results], owners, object if name == "predicted" else None)
        for name in results[0]["values"]
    }
    scored = Scored(records, lengths, offsets, values)

    sequences = np.repeat(sequence_of, lengths)
    symbols, bits, credit, novel = (
        np.bincount(sequences, values.get(name), len(division.sequences))
        for name in ("", "surprisal", "credit", "novel")
    )

    def total(chosen: np.ndarray) -> dict[str, Any]:
        sums = Totals(int(chosen.sum()), *(part[chosen].sum().item() for part in (symbols, bits, novel, credit)))
        sums.add_times(values, chosen[sequences])
        return sums.result() if sums.symbols else {}

    everything = total(division.numbers >= 0)
    if not everything:
        raise InputError("the data holds no symbols to evaluate")
    low, high = ratio_interval(bits, symbols)
    intervals = {"bits_per_symbol": (low, high), "perplexity": (2 ** min(low, 1000), 2 ** min(high, 1000))}
    totals = _with_intervals(everything, intervals | {"accuracy": ratio_interval(credit, symbols, most=1.0)})
    by_fold = [{"fold": name, **total(division.numbers == number)} for number, name in enumerate(division.names)]

    shown = replace(
        scored, values={name: column for name, column in values.items() if detail or not name.endswith(_DETAIL)}
    )
    table = joined([*tabulator.add(shown), *tabulator.finish()])
    if tabulator.by != "row":
        _add_folds(table, division, owners if tabulator.by == "symbol" else division.numbers)
    return CrossValidation(totals | {"folds": len(by_fold), "by_fold": by_fold}, table)


def _align_distributions(results: list[Any]) -> Vocabulary:
    """Give all folds the same columns; a symbol outside a fold's vocabulary is left empty in it."""
    first = results[0]["vocabulary"]
    symbols = list(dict.fromkeys(symbol for result in results for symbol in result["vocabulary"]["symbols"]))
    union = Vocabulary(symbols, first["closed"], first["end"])
    for result in results:
        own = result["values"]["distribution"]
        aligned = result["values"]["distribution"] = np.full((len(own), len(union) + 1), np.nan, np.float32)
        aligned[:, [0, *union.look_up(result["vocabulary"]["symbols"]), len(union)]] = own
    return union


def _of_labels(records: list[Record], division: Folds, results: list[Any], distribution: bool) -> CrossValidation:
    labels = sorted({record.label or "" for record in records})  # stored results hold only their text
    places = {label: index for index, label in enumerate(labels)}
    aligned = [np.full((len(result["novel"]), len(labels)), -math.inf) for result in results]
    for whole, result in zip(aligned, results, strict=True):
        whole[:, [places[label] for label in result["labels"]]] = result["log_probabilities"]
    novel = _interleaved([result["novel"] for result in results], division.numbers)
    classified = Classified(records, labels, _interleaved(aligned, division.numbers), novel)
    sums = LabelTotals()
    sums.add(classified)
    bits, credit = classified.of_true_labels()
    intervals = {"accuracy": share_interval(credit.sum(), len(credit))}
    if np.isfinite(bits).all():
        intervals["bits_per_label"] = ratio_interval(bits, np.ones(len(bits)))
    owned = (credit[division.numbers == number] for number in range(len(results)))
    by_fold = [
        {"fold": name, "sequences": len(own), "accuracy": float(own.mean())}
        for name, own in zip(division.names, owned, strict=True)
    ]
    table = joined([label_table(classified, distribution)])
    _add_folds(table, division, division.numbers)
    totals = _with_intervals(sums.result(), intervals)
    return CrossValidation(totals | {"folds": len(by_fold), "by_fold": by_fold}, table)


def _of_pairs(records: list[Record], division: Folds, results: list[Any]) -> CrossValidation:
    folds = [{name: iter(column) for name, column in result.items()} for result in results]
    merged = {name: [next(folds[number][name]) for number in division.numbers] for name in results[0]}
    table = joined([pairs.table(merged, [record.cells[0] for record in records])])
    _add_folds(table, division, division.numbers)
    totals = _with_intervals(pairs.totals(merged), {"accuracy": share_interval(sum(merged["right"]), len(records))})
    by_fold = [{"fold": name, **pairs.totals(result)} for name, result in zip(division.names, results, strict=True)]
    return CrossValidation(totals | {"folds": len(by_fold), "by_fold": by_fold}, table)


def _with_intervals(totals: dict[str, Any], intervals: dict[str, tuple[float, float]]) -> dict[str, Any]:
    result = {}
    for name, value in totals.items():
        result[name] = value
        if name in intervals:
            result[f"{name}_low"], result[f"{name}_high"] = intervals[name]
    return result


def _add_folds(table: pd.DataFrame, division: Folds, numbers: np.ndarray) -> None:
    name = "fold"
    while name in table:
        name = f"ritornel_{name}"
    table.insert(0, name, [division.names[number] for number in numbers])
