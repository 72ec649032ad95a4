"""Pitch prediction on the eight sets of Pearce and Wiggins (2004): Table 8 of the RBP paper, PPM, and our default."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np

import ritornel
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources
from ritornel.data.tables import find_column
from ritornel.errors import InputError
from ritornel.papers.rbp_corpora import Melodies, table_8
from ritornel.papers.request import Request
from ritornel.papers.table import Table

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
    "default-absolute-pitch": {"keyless": False},
    # `keyless` is the default. Naming it keeps these rows' stored jobs apart from those with absolute pitch.
    "default": {"keyless": True},
    "default-degrees": {"keyless": True, "attributes": "degree,degree+interval"},
}
# Pearce's thesis (2005), Tables 6.2 and 6.6: the eight sets, then their mean.
PEARCE = {
    "ppm-short": (2.983, 3.139, 3.097, 3.463, 3.126, 3.248, 2.693, 3.426, 3.147),
    "ppm-long": (2.861, 2.444, 3.115, 2.721, 3.010, 3.340, 2.428, 3.105, 2.878),
    "ppm-updated": (2.655, 2.375, 2.712, 2.602, 2.621, 2.833, 2.237, 2.881, 2.614),
    "ppm-both": (2.468, 2.347, 2.540, 2.588, 2.454, 2.651, 2.106, 2.681, 2.479),
}


def reproduce(request: Request) -> list[Table]:
    folder = request.require_data("the folder with nova.tsv and the seven other sets")
    sets = {name: read_set(folder / f"{name}.tsv") for name in SETS}
    rows = request.select(["table8", *ROWS])
    tables = table_8(request, [melody for name in ESSEN for melody in sets[name]]) if "table8" in rows else []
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


def _benchmark(request: Request, sets: dict[str, Melodies], rows: list[str]) -> list[Table]:
    jobs = {
        (row, name): [{"name": name, "fold": fold, "options": ROWS[row]} for fold in sorted(dict(sets[name]))]
        for row, name in itertools.product(rows, SETS)
    }
    results = request.run(held_out_bits, jobs, shared={"sets": sets}, key=sets)
    protocol = "Pitch only, with each set's own alphabet and folds. Lower is better."
    by_melody = Table("The eight sets, per melody", "Bits a note, averaged within each melody first", 3, [protocol])
    by_note = Table("The eight sets, per note", "Bits a note", 3)
    for row in rows:
        figures = []
        for name in SETS:
            bits, notes = np.vstack(results[row, name]).T
            figures.append(((bits / notes).mean(), bits.sum() / notes.sum()))
        for index, (name, pair) in enumerate(zip([*SETS, "mean"], [*figures, np.mean(figures, 0)], strict=True)):
            by_melody.add(row, name, pair[:1], PEARCE[row][index] if row in PEARCE else None)
            by_note.add(row, name, pair[1:])
    return [by_melody, by_note] if rows else []
