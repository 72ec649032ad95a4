"""Pitch prediction on the eight sets of Pearce and Wiggins (2004): Table 8 of the RBP paper, PPM, and our default."""

import math
from pathlib import Path
from typing import Any

import numpy as np

import ritornel
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources
from ritornel.data.tables import find_column
from ritornel.errors import InputError
from ritornel.experiments.rbp_windows import fit_windows
from ritornel.experiments.request import Request
from ritornel.experiments.results import Table
from ritornel.families.network.population.reference import Design

SETS = ("nova", "chorales", "elsass", "jugoslav", "schweiz", "oesterrh", "kinder", "shanxi237")
ESSEN = SETS[2:]

ROWS: dict[str, dict[str, Any]] = {
    "ppm-short": {"model": "ppm", "models": "short"},
    "ppm-long": {"model": "ppm", "models": "long"},
    "ppm-updated": {"model": "ppm", "models": "updated"},
    "ppm-both": {"model": "ppm", "models": "both"},
    "ppm-both-updated": {"model": "ppm"},
    "ppm-intervals": {"model": "ppm", "viewpoints": "pitch,interval,first"},
    "default-no-intervals": {"intervals": False},
    "default": {},
}
# Pearce's thesis (2005), Tables 6.2 and 6.6: the eight sets, then their mean.
PEARCE = {
    "ppm-short": (2.983, 3.139, 3.097, 3.463, 3.126, 3.248, 2.693, 3.426, 3.147),
    "ppm-long": (2.861, 2.444, 3.115, 2.721, 3.010, 3.340, 2.428, 3.105, 2.878),
    "ppm-updated": (2.655, 2.375, 2.712, 2.602, 2.621, 2.833, 2.237, 2.881, 2.614),
    "ppm-both": (2.468, 2.347, 2.540, 2.588, 2.454, 2.651, 2.106, 2.681, 2.479),
}
CONTEXT = 5
CORES = ("elman", "gru", "lstm")
TABLE_8 = {
    "none": (2.6994, 2.5702, 2.5589),
    "rbp1p": (2.6992, 2.5714, 2.5584),
    "rbp2": (2.6837, 2.5623, 2.5483),
    "rbp3": (2.6588, 2.5549, 2.5242),
}

Melodies = list[tuple[int, list[str]]]  # each with its test fold


def reproduce(request: Request) -> list[Table]:
    folder = request.require_data("the folder with nova.tsv and the seven other sets")
    sets = {name: read_set(folder / f"{name}.tsv") for name in SETS}
    rows = request.select(["table8", *ROWS])
    tables = _table_8(request, sets) if "table8" in rows else []
    return tables + _benchmark(request, sets, [row for row in rows if row in ROWS])


def read_set(path: Path) -> Melodies:
    melodies = []
    for record in Sources(path).read(Reading(text="midi_pitches", tokens="pitch")):
        cells = record.cells[0]
        fold = cells[find_column("test_fold", cells, record.source)].strip()
        if not fold.isdecimal() or not record.symbols:
            raise InputError("a melody needs pitches, and a whole number as its test_fold", path, record.row)
        melodies.append((int(fold), record.symbols))
    return melodies


def held_out_bits(name: str, fold: int, options: dict[str, Any], sets: dict[str, Melodies]) -> np.ndarray:
    """(melodies, 2): the summed surprisal and the notes of each melody in the fold, after training on the others."""
    melodies = sets[name]
    alphabet = sorted({pitch for _, pitches in melodies for pitch in pitches}, key=int)
    training, test = ([pitches for own, pitches in melodies if (own == fold) == tested] for tested in (False, True))
    model = ritornel.train(training, tokens="pitch", alphabet=alphabet, closed=True, seed=fold, threads=1, **options)
    return model.score(test, by="sequence", threads=1)[["surprisal", "symbols"]].to_numpy(float)


def _folds(melodies: Melodies) -> list[int]:
    return sorted({fold for fold, _ in melodies})


def _benchmark(request: Request, sets: dict[str, Melodies], rows: list[str]) -> list[Table]:
    cells = [(row, name, fold) for row in rows for name in SETS for fold in _folds(sets[name])]
    jobs = [{"name": name, "fold": fold, "options": ROWS[row]} for row, name, fold in cells]
    results = request.run(held_out_bits, jobs, shared={"sets": sets}, key=sets)
    protocol = "Pitch only, with each set's own alphabet and folds. Lower is better."
    by_melody = Table("The eight sets, per melody", "Bits a note, averaged within each melody first", 3, [protocol])
    by_note = Table("The eight sets, per note", "Bits a note", 3)
    for row in rows:
        figures = []
        for name in SETS:
            bits, notes = np.vstack([r for cell, r in zip(cells, results, strict=True) if cell[:2] == (row, name)]).T
            figures.append(((bits / notes).mean(), bits.sum() / notes.sum()))
        for index, (name, pair) in enumerate(zip([*SETS, "mean"], [*figures, np.mean(figures, 0)], strict=True)):
            by_melody.add(row, name, pair[:1], PEARCE[row][index] if row in PEARCE else None)
            by_note.add(row, name, pair[1:])
    return [by_melody, by_note] if rows else []


def window_nats(core: str, row: str, fold: int, hidden: list[int], sets: dict[str, Melodies]) -> float:
    """The fold's loss on the Essen sets together. The next fold chooses the epoch and the size, and the rest train."""
    melodies = [melody for name in ESSEN for melody in sets[name]]
    ids = {pitch: index for index, pitch in enumerate(sorted({pitch for _, pitches in melodies for pitch in pitches}))}
    folds = _folds(melodies)
    roles = {fold: 2, folds[(folds.index(fold) + 1) % len(folds)]: 1}
    parts: list[list[np.ndarray]] = [[], [], []]
    for own, pitches in melodies:
        padded = [len(ids)] * CONTEXT + [ids[pitch] for pitch in pitches]
        parts[roles.get(own, 0)].append(np.lib.stride_tricks.sliding_window_view(padded, CONTEXT + 1))
    train, valid, test = map(np.vstack, parts)
    relations, symbols = row.removesuffix("-unforced"), len(ids) + 1
    designs = (Design(core, relations, CONTEXT, symbols, symbols, size, 1, forced=relations == row) for size in hidden)
    fits = [fit_windows(design, train, valid, test, epochs=50, seed=fold, patience=3) for design in designs]
    return min(fits, key=lambda fit: fit["valid"])["test"]


def _table_8(request: Request, sets: dict[str, Melodies]) -> list[Table]:
    folds = _folds(sets[ESSEN[0]])[: None if request.full else 1]
    hidden = [10, 30, 50, 100] if request.full else [50]
    cells = [(row, core) for row in (*TABLE_8, "rbp3-unforced") for core in CORES]
    jobs = [{"core": core, "row": row, "fold": fold, "hidden": hidden} for row, core in cells for fold in folds]
    nats = np.reshape(request.run(window_nats, jobs, shared={"sets": sets}, key=sets), (len(cells), len(folds)))
    note = (
        f"The six Essen sets together, on {len(folds)} of their folds, with a context of {CONTEXT} notes. The paper"
        " gives neither its unit, its part of the Essen collection nor its split, so its figures stand beside both"
        " units. rbp3-unforced, which is not in the paper, trains the mixture on the estimated relations."
    )
    tables = []
    for unit, factor in (("bits", 1 / math.log(2)), ("nats", 1.0)):
        tables.append(Table(f"Table 8 in {unit}", f"Cross entropy in {unit} a note", 3, [note] * (unit == "nats")))
        for (row, core), values in zip(cells, nats, strict=True):
            tables[-1].add(row, core, values * factor, TABLE_8[row][CORES.index(core)] if row in TABLE_8 else None)
    return tables
