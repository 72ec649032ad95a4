"""`train --search`: race the structures that the user left open, and keep the best on held-out data."""

import logging
import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ritornel.api.model import Model
from ritornel.api.parts import members, predictors, reading_of, uninterrupted
from ritornel.api.preparation import VocabularySettings
from ritornel.core.family import Structure, families
from ritornel.data.reading import Reading, Record
from ritornel.data.sources import Sources
from ritornel.errors import InputError
from ritornel.fitting.folds import Folds, divide
from ritornel.fitting.runner import run_jobs
from ritornel.scoring.engine import score_records
from ritornel.threads import thread_count

_RACE = 0.7  # of the time limit; the rest is for training the winner on all the data
_HELD = 0.1  # the share of sequences held out for being the longest, and again at random
_SYNTAX = 0.99  # a symbol in this share of the sequences is never hidden
_log = logging.getLogger("ritornel")


def search_structures(
    train: Callable[..., Model], sources: Sources, reading: Reading, choice: dict[str, str], options: dict[str, Any]
) -> Model:
    """`choice` is what the user fixed. `options` are the other arguments of `train`, with the settings under `set`."""
    started, limit, threads = time.monotonic(), options.pop("time_limit"), thread_count(options.pop("threads"))
    melodic = sources.melodic(reading)
    entrants, records = _entrants(choice, melodic, options.pop("set")), list(sources.read(reading, held=True))
    if options["valid"] is None:
        training, held = _hold_out(records, melodic, options["seed"] or 0, sources)
    else:
        training = records
        held = options["valid"] = list(Sources(options["valid"]).read(reading, held=True))
    if options["closed"] and options["alphabet"] is None:
        options["alphabet"] = sorted({symbol for record in records for symbol in reading.fold(record.symbols)})
    hidden = [] if melodic or options["closed"] else _with_hidden_symbols(held, records, reading)
    # As in training, rules for novel symbols count for more where the data is small.
    weight = float(np.clip(2_000 / max(1, sum(len(record.symbols) for record in records)), 0.01, 0.3))

    workers, options = min(threads, len(entrants)), options | reading.model_dump()
    seconds = limit and max(0.1, _RACE * limit - (time.monotonic() - started)) / math.ceil(len(entrants) / workers)
    shared = {"data": (training, held, hidden), "options": options | {"time_limit": seconds, "progress": False}}
    jobs = [{"train": train, "entrant": each} for each in entrants]
    results = run_jobs(_race, jobs, shared=shared, workers=workers, what="structures")
    losses = [bits + weight * hidden_bits for _, bits, hidden_bits in results]
    order = np.argsort(losses, kind="stable")
    ranking = [
        {"structure": _flags(entrants[i]), "bits": results[i][1], "hidden_bits": results[i][2], "loss": losses[i]}
        for i in order
    ]
    for place, row in enumerate(ranking, 1):
        with_hidden = f", {row['hidden_bits']:.3f} with symbols hidden" if hidden else ""
        _log.info(f"{place}. {row['structure']}: {row['bits']:.3f} bits a symbol held out{with_hidden}")

    winner = results[order[0]][0]
    left = limit and limit - (time.monotonic() - started)
    if options["valid"] is None and (left is None or left > 1):
        again = train(records, threads=threads, time_limit=left and 0.9 * left, **entrants[order[0]], **options)
        # It has now seen the judging data, so this can only catch a run that went wrong or was cut short.
        if _bits(again, held) + weight * _bits(again, hidden) <= losses[order[0]]:
            winner = again
    members(winner)[0].report["search"] = ranking
    return winner


def _entrants(choice: dict[str, str], melodic: bool, settings: dict[str, Any]) -> list[dict[str, Any]]:
    """Each with the settings that it knows. The user's choices replace its own, where such a model can be built."""
    found: list[dict[str, Any]] = []
    for listed in (each for family in families() for each in family.entrants):
        entrant = {"model": "auto", "relations": "none", "memory": "none", **listed, **choice}
        if melodic and "memory" in listed and "memory" not in choice:
            continue
        try:
            structure = Structure(entrant["model"], entrant["relations"], entrant["memory"], melodic=melodic)
        except InputError:
            continue
        known = {**structure.family.module("fit").setting_names(structure), **VocabularySettings.model_fields}
        entry = entrant | {"set": {name: value for name, value in settings.items() if known.get(name)}}
        if entry not in found:
            found.append(entry)
    if not found:
        Structure(**choice)  # type: ignore[arg-type]
        raise InputError("--search has nothing to try with these --model, --relations and --memory")
    for name in settings.keys() - {name for entry in found for name in entry["set"]}:
        raise InputError(f"unknown setting {name!r}: none of the structures in the search takes it")
    return found


def _flags(entrant: dict[str, Any]) -> str:
    chosen = ((name, entrant[name]) for name in ("model", "relations", "memory"))
    return (
        " ".join(f"--{name} {value}" for name, value in chosen if value not in ("auto", "none")) or "--relations none"
    )


def _hold_out(records: list[Record], melodic: bool, seed: int, source: object) -> tuple[list[Record], list[Record]]:
    """A random tenth, and the longest tenth, on which a model that has only memorised lengths fails."""
    if sum(record.ends for record in records) < 10:
        raise InputError("--search holds out whole lines, and needs ten or more, or else --valid", source)
    division: Folds = divide(records, round(1 / _HELD), None, seed, source)
    held = division.numbers == len(division.names) - 1
    if not melodic and not any(record.follows for record in records):
        lengths = np.array([sum(len(record.symbols) for record in pieces) for pieces in division.sequences])
        shuffled = np.random.default_rng(seed).permutation(len(lengths))
        held[shuffled[np.argsort(-lengths[shuffled], kind="stable")][: math.ceil(_HELD * len(lengths))]] = True
    return division.records(~held), division.records(held)


def _with_hidden_symbols(held: list[Record], records: list[Record], reading: Reading) -> list[Record]:
    holders = Counter(symbol for record in records for symbol in set(reading.fold(record.symbols)))
    syntax = {symbol for symbol, count in holders.items() if count >= _SYNTAX * len(records)}
    # A small alphabet is the language itself, and a rule need not survive its renaming.
    if len(holders) - len(syntax) < 5:
        return []
    return [
        replace(record, symbols=[s if s in syntax else f"\0{s}" for s in reading.fold(record.symbols)])
        for record in held
    ]


def _bits(model: Model, records: list[Record]) -> float:
    blocks = [scored.values["surprisal"] for scored in score_records(predictors(model)[0], records, reading_of(model))]
    return float(np.concatenate(blocks).mean()) if blocks else 0.0


def _race(
    train: Callable[..., Model], entrant: dict[str, Any], data: tuple[list[Record], ...], options: dict[str, Any]
) -> tuple[Model, float, float]:
    training, held, hidden = data
    model = uninterrupted(train(training, threads=1, **entrant, **options))
    return model, _bits(model, held), _bits(model, hidden)
