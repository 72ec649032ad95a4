"""A controller for the user's data: restarts on the shorter sequences, and a choice among them on the longest."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END
from ritornel.errors import InputError
from ritornel.fitting import checkpoint
from ritornel.fitting.digest import digest
from ritornel.fitting.job import FINISHED, INTERRUPTED, TIME_LIMIT, Job
from ritornel.memories.network import MemoryNetwork
from ritornel.models.network.controller.problems import NOT_ASKED, Problems
from ritornel.models.network.controller.recipe import Recipe, defaults
from ritornel.models.network.controller.restart import random_network
from ritornel.models.network.controller.search import Candidate, RestartSearch
from ritornel.models.network.novelty import Hiding, names, rare_chances

_TRAINING_SYMBOLS = 3_000_000  # at most; a restart seldom reads more
_VALIDATION_SYMBOLS = 60_000  # at most, as each restart is scored on them
_VALIDATION_PIECES = 1024  # likewise
_VALIDATION_WINDOW = 1 << 14  # symbols; scoring is linear, so these pieces may be far longer than training's
_PIECES_AT_ONCE = 1024  # in a padded batch, while symbols are hidden
_NAMES_HIDDEN = (0, 0.5, 1)  # for a symbol memory: in equal parts of the sequences, these shares of the names
_COPIES = 8  # of a small corpus, each with other symbols hidden
# A label comes once a sequence, so it takes more updates, and a state of the controller's own to carry a verdict to it.
_FOR_LABELS = {"recurrence": "plain", "hidden_noise": 0.2, "rate": 0.01, "steps": 2000, "batch": 32}
# A soft symbol memory has a channel for each distinct symbol of a piece, so its training costs far more.
_FOR_SYMBOL_MEMORIES = {"window": 128, "reach": 64, "restarts": 4}


class MemorySettings(Recipe):
    restarts: int = Field(6, ge=1, le=1000)  # from new random weights; the best on validation is kept
    holdout: float = Field(0.2, gt=0, lt=1)  # the share of the sequences, the longest, that validates
    window: int = Field(256, ge=2, le=4096)  # longer sequences without labels are trained on in pieces


def memory_settings(job: Job, given: dict[str, Any]) -> MemorySettings:
    memory = job.structure.memory
    values = defaults(memory)
    if memory.startswith("symbol-"):
        values |= _FOR_SYMBOL_MEMORIES
    if job.structure.labelled:
        values |= _FOR_LABELS
    settings = MemorySettings.parse(values | given)
    if memory.startswith("symbol-") and not settings.memories:
        raise InputError(f"--memory {memory} needs memories=1 or more")
    return settings


def find_controller(job: Job, settings: MemorySettings, labels: Sequence[str]) -> MemoryNetwork:
    training, validation = _training_and_validation(job, settings, labels)
    search = RestartSearch(
        training, validation, job.seed, determined=False, deadline=job.deadline, progress=job.progress
    )
    candidate = Candidate(job.structure.memory, settings)
    if job.checkpoint is not None:
        _keep_restarts(search, candidate, settings.restarts, job, job.checkpoint)
    try:
        search.run([candidate], settings.restarts)
        job.report["stopped"] = TIME_LIMIT if job.out_of_time() else FINISHED
    except KeyboardInterrupt:
        if not search.attempts:
            raise
        job.report["stopped"] = INTERRUPTED
    job.report["restart_bits"] = [attempt.marks.mean_loss / math.log(2) for attempt in search.attempts]
    job.report["valid_bits"] = min(job.report["restart_bits"])
    return search.best.network


def _training_and_validation(job: Job, settings: MemorySettings, labels: Sequence[str]) -> tuple[Problems, Problems]:
    rng = _generator(job)
    corpus = job.training
    held_corpus = job.validation or job.training
    window = settings.window
    held_window = _VALIDATION_WINDOW
    if labels:  # a label belongs to a whole sequence, and is asked for at its end
        corpus = corpus.with_ends()
        held_corpus = held_corpus.with_ends()
        window = len(corpus.ids)
        held_window = len(held_corpus.ids)
    pieces = _pieces(corpus, window)
    if job.validation is None:
        pieces, held = _hold_out_longest(pieces, settings.holdout, rng)
    else:
        held = _pieces(held_corpus, held_window)

    rare = rare_chances(corpus.counts())
    hidings = [Hiding(rare)]
    if job.structure.memory.startswith("symbol-"):
        is_name = names(corpus)
        hidings = [Hiding(np.maximum(rare, share * is_name)) for share in _NAMES_HIDDEN]
    pieces = _sample(pieces, settings.steps * settings.batch, _TRAINING_SYMBOLS, rng)
    training = _problems(corpus, pieces, hidings, labels, rng)
    held = _sample(held, _VALIDATION_PIECES, _VALIDATION_SYMBOLS, rng)
    return training, _problems(held_corpus, held, hidings, labels, rng)


def validating_sequences(job: Job, settings: MemorySettings) -> np.ndarray:
    """A mask of the labelled sequences that `find_controller` holds out, where there is no --valid."""
    corpus = job.training.with_ends()
    _, held = _hold_out_longest(_pieces(corpus, len(corpus.ids)), settings.holdout, _generator(job))
    return np.isin(corpus.offsets[:-1], held[:, 0])


def _generator(job: Job) -> np.random.Generator:
    return np.random.default_rng([job.seed, 0, 0])


def _keep_restarts(search: RestartSearch, candidate: Candidate, restarts: int, job: Job, path: Path) -> None:
    """Checkpoint the restarts as they finish, and on `--resume` take those that did. Each has its own seed."""
    data: list[list[object]] = []
    for corpus in job.training, job.validation:
        if corpus is not None:
            labels = [corpus.labels] if job.structure.labelled else []
            data.append([corpus.ids, corpus.offsets, *labels])
    run = digest(data, job.vocabulary.describe(), candidate.memory, candidate.recipe.identity(), job.seed)
    networks = [random_network(*candidate, search.training, np.random.default_rng(0)) for _ in range(restarts)]
    weights = np.stack([network.flat for network in networks])
    arrays = {"best/restarts": weights}
    standing = checkpoint.Standing()  # its epoch counts the restarts

    def save() -> None:
        for flat, attempt in zip(weights, search.attempts, strict=False):
            flat[:] = attempt.network.flat
        standing.epoch = len(search.attempts)
        checkpoint.save(path, run, standing, arrays)

    search.after_restart = save
    if not (job.resume and path.exists()):
        save()
        return
    standing = checkpoint.load(path, run, arrays)
    for network, flat in zip(networks, weights[: standing.epoch], strict=False):
        network.flat[:] = flat
        search.judge(candidate, network)
    logging.getLogger("ritornel").info(f"Resuming after {len(search.attempts)} of {restarts} restarts.")


def _pieces(corpus: Corpus, window: int) -> np.ndarray:
    """Spans [pieces, 2] that cover the corpus."""
    counts = -(-corpus.lengths // window)
    within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    starts = np.repeat(corpus.offsets[:-1], counts) + window * within
    return np.stack([starts, np.minimum(starts + window, np.repeat(corpus.offsets[1:], counts))], axis=1)


def _hold_out_longest(spans: np.ndarray, share: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    if len(spans) < 2:
        return spans, spans
    spans = rng.permutation(spans)
    spans = spans[np.argsort(spans[:, 1] - spans[:, 0], kind="stable")]
    kept = min(max(1, round((1 - share) * len(spans))), len(spans) - 1)
    return spans[:kept], spans[kept:]


def _sample(spans: np.ndarray, most: int, most_symbols: int, rng: np.random.Generator) -> np.ndarray:
    """At random. A few spans are drawn several times, since other symbols will be hidden in each copy."""
    copies = min(_COPIES, math.ceil(most / len(spans)))
    drawn = spans[rng.permutation(copies * len(spans))[:most] % len(spans)]
    symbols_so_far = np.cumsum(drawn[:, 1] - drawn[:, 0])
    return drawn[: 1 + np.searchsorted(symbols_so_far, most_symbols)]


def _problems(
    corpus: Corpus, spans: np.ndarray, hidings: list[Hiding], labels: Sequence[str], rng: np.random.Generator
) -> Problems:
    parts = np.array_split(spans, min(len(spans), len(hidings) * (1 + len(spans) // _PIECES_AT_ONCE)))
    batches = (hidings[index % len(hidings)].batch(corpus, part, rng) for index, part in enumerate(parts))
    targets = np.concatenate([batch.targets[batch.mask] for batch in batches])
    lengths = spans[:, 1] - spans[:, 0]
    inputs = np.roll(targets, 1)
    inputs[np.cumsum(lengths) - lengths] = END
    if labels:
        targets[:] = NOT_ASKED
        targets[np.cumsum(lengths) - 1] = corpus.label_numbers(labels)[np.searchsorted(corpus.offsets, spans[:, 0])]
    return Problems(corpus.vocabulary, inputs, targets, targets != NOT_ASKED, lengths, lengths, labels=labels)
