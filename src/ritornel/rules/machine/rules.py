"""From a corpus to a machine of rules: search, set the damaged sequences aside, and count."""

from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END
from ritornel.fitting.job import TIME_LIMIT, Job
from ritornel.rules.machine.annealing import NAME
from ritornel.rules.machine.census import OUTCOMES, Census
from ritornel.rules.machine.predictor import Counts, Machine
from ritornel.rules.machine.search import Search
from ritornel.rules.machine.wiring import Wiring
from ritornel.rules.machine.words import Wording


def find_machine(job: Job, rounds: int, patience: int, start: Machine | None = None) -> Machine:
    """With labels, of which there must be two, the rule is that of the one whose sequences have the shorter."""
    corpus, labels = job.training.with_ends() if job.structure.labelled else job.training, job.labels()
    rng, wiring = np.random.default_rng(job.seed), start.wiring if start else None
    sides = [corpus.label_numbers(labels) == index for index in range(len(labels))] or [None]
    if start and labels:
        sides, wiring = ([sides[start.kept_label]], wiring) if start.labels == labels else (sides, None)
    searches = [Search(corpus, side, rng, wiring) for side in sides]
    with ThreadPoolExecutor(job.threads) as pool:
        for search in searches if len(searches) > 1 else ():
            _run(search, pool, job, min(rounds, 2), 2)
        search = min(searches, key=Search.label_bits)
        _run(search, pool, job, rounds, patience)
        wiring = search.wiring()
        census = Census.of(wiring, corpus, search.positive)
        if not labels and census.uncovered.any() and len(corpus) > 1:  # some rules may be there for the damage alone
            _run(clean := Search(corpus.select(np.flatnonzero(~census.uncovered)), None, rng, wiring), pool, job, 2, 1)
            census = Census.of(wiring := clean.wiring(), corpus)
    return _counted(wiring, census, corpus, labels, search.wanted)


def recounted(machine: Machine, corpus: Corpus) -> Machine:
    return _counted(machine.wiring, Census.of(machine.wiring, corpus), corpus, [], np.ones(len(corpus), bool))


def _run(search: Search, pool: ThreadPoolExecutor, job: Job, rounds: int, patience: int) -> None:
    idle, gains = 0, islice(search.rounds(pool), rounds)
    while idle < patience or (idle < 2 * patience and search.too_loose()):
        if job.out_of_time():
            job.report["stopped"] = TIME_LIMIT
        if job.out_of_time() or (gain := next(gains, None)) is None:
            break
        idle = 0 if gain else idle + 1


def _tally(*columns: np.ndarray) -> np.ndarray:
    """The distinct rows, each followed by its count."""
    low, table = -1, np.stack(columns)
    shape = tuple(table.max(1, initial=0) - low + 1)
    keys, counts = np.unique(np.ravel_multi_index(tuple(table - low), shape), return_counts=True)
    return np.column_stack([np.transpose(np.unravel_index(keys, shape)) + low, counts])


def _counted(wiring: Wiring, census: Census, corpus: Corpus, labels: list[str], wanted: np.ndarray) -> Machine:
    own, size = wanted[census.owners], len(corpus.vocabulary)
    kept = own & ~census.broken & ~census.breaks
    kept[corpus.offsets[1:][corpus.lengths > 0] - 1] &= corpus.ids[corpus.offsets[1:][corpus.lengths > 0] - 1] != END
    verdicts = np.zeros((2, len(labels)), np.int64)
    if labels:
        np.add.at(verdicts, (census.uncovered.astype(int), corpus.label_numbers(labels)), 1)
    counts = Counts(
        _tally(census.broken[own], census.cells[own]),
        census.allowed,
        np.bincount(corpus.ids[own & (census.cells % OUTCOMES == NAME)].clip(max=size), minlength=size + 1),
        verdicts,
        _tally(*census.steps[kept].T, wiring.classes_of(corpus.ids[kept])),
    )
    wording, notes = Wording(corpus.vocabulary, wiring, census.allowed), dict[int, list[str]]()
    for place in np.flatnonzero(census.breaks & own).tolist():
        owner = census.owners[place]
        departure = place - corpus.offsets[owner], corpus.ids[place], census.cells[place] // OUTCOMES
        notes.setdefault(owner, []).append(wording.departure(*departure))
    for owner in np.flatnonzero(~wanted & ~census.uncovered).tolist():
        notes[owner] = [f"it keeps the rule, but is labelled “{(corpus.labels or [])[owner]}”"]
    uncovered = [f"{corpus.place(owner)}: {note}" for owner in sorted(notes) for note in notes[owner]]
    return Machine(corpus.vocabulary, wiring, counts, labels, uncovered)
