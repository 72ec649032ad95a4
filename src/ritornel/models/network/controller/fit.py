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
from ritornel.models.network.controller.restart import Recipe, defaults, random_network
from ritornel.models.network.controller.search import Candidate, Search
from ritornel.models.network.novelty import Hiding, names, rare_chances

_TRAINING_SYMBOLS, _VALIDATION_SYMBOLS = 3_000_000, 60_000  # at most
_COPIES = 8  # of a small corpus, each with other symbols hidden
# A label comes once a sequence, so it takes more updates, and a state of the controller's own to carry a verdict to it.
_FOR_LABELS = {"recurrence": "plain", "hidden_noise": 0.2, "rate": 0.01, "steps": 2000, "batch": 32}


class MemorySettings(Recipe):
    restarts: int = Field(6, ge=1, le=1000)  # from new random weights; the best on validation is kept
    holdout: float = Field(0.2, gt=0, lt=1)  # the share of the sequences, the longest, that validates
    window: int = Field(256, ge=2, le=4096)  # longer sequences without labels are trained on in pieces


def memory_settings(job: Job, given: dict[str, Any]) -> MemorySettings:
    memory = job.structure.memory
    values = defaults(memory) | ({"window": 128, "reach": 64, "restarts": 4} if memory.startswith("symbol-") else {})
    settings = MemorySettings.parse(values | (_FOR_LABELS if job.structure.labelled else {}) | given)
    if memory.startswith("symbol-") and not settings.memories:
        raise InputError(f"--memory {memory} needs memories=1 or more")
    return settings


def find_controller(job: Job, settings: MemorySettings, labels: Sequence[str]) -> MemoryNetwork:
    corpus, held_corpus = (
        each.with_ends() if labels else each for each in (job.training, job.validation or job.training)
    )
    rng = _generator(job)
    longest = len(corpus.ids) + len(held_corpus.ids)
    pieces = _pieces(corpus, longest if labels else settings.window)
    if job.validation is None:
        pieces, held = _hold_out_longest(pieces, settings.holdout, rng)
    else:
        held = _pieces(held_corpus, longest if labels else 1 << 14)
    # In a symbol memory, equal parts of the sequences have none, half and all of their names hidden.
    rare, rates = rare_chances(corpus.counts()), (0, 0.5, 1) if job.structure.memory.startswith("symbol-") else (0,)
    hidings = [Hiding(np.maximum(rare, rate * names(corpus)) if rate else rare) for rate in rates]
    training = _problems(
        corpus, _sample(pieces, settings.steps * settings.batch, _TRAINING_SYMBOLS, rng), hidings, labels, rng
    )
    validation = _problems(held_corpus, _sample(held, 1024, _VALIDATION_SYMBOLS, rng), hidings, labels, rng)

    search = Search(training, validation, job.seed, False, job.deadline, job.progress)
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


def validating_sequences(job: Job, settings: MemorySettings) -> np.ndarray:
    """A mask of the labelled sequences that `find_controller` holds out, where there is no --valid."""
    corpus = job.training.with_ends()
    _, held = _hold_out_longest(_pieces(corpus, len(corpus.ids)), settings.holdout, _generator(job))
    return np.isin(corpus.offsets[:-1], held[:, 0])


def _generator(job: Job) -> np.random.Generator:
    return np.random.default_rng([job.seed, 0, 0])


def _keep_restarts(search: Search, candidate: Candidate, restarts: int, job: Job, path: Path) -> None:
    """Checkpoint the restarts as they finish, and on `--resume` take those that did. Each has its own seed."""
    corpora = [corpus for corpus in (job.training, job.validation) if corpus is not None]
    data = [[corpus.ids, corpus.offsets, *[corpus.labels] * job.structure.labelled] for corpus in corpora]
    run = digest(data, job.vocabulary.describe(), candidate.memory, candidate.recipe.identity(), job.seed)
    networks = [random_network(*candidate, search.training, np.random.default_rng(0)) for _ in range(restarts)]
    arrays = {"best/restarts": (weights := np.stack([network.flat for network in networks]))}

    def save() -> None:
        for flat, attempt in zip(weights, search.attempts, strict=False):
            flat[:] = attempt.network.flat
        checkpoint.save(path, run, checkpoint.Standing(epoch=len(search.attempts)), arrays)

    search.after_restart = save
    if not (job.resume and path.exists()):
        return save()
    for network, flat in zip(networks, weights[: checkpoint.load(path, run, arrays).epoch], strict=False):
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
    drawn = spans[rng.permutation(min(_COPIES, -(-most // len(spans))) * len(spans))[:most] % len(spans)]
    return drawn[: 1 + np.searchsorted(np.cumsum(drawn[:, 1] - drawn[:, 0]), most_symbols)]


def _problems(
    corpus: Corpus, spans: np.ndarray, hidings: list[Hiding], labels: Sequence[str], rng: np.random.Generator
) -> Problems:
    parts = np.array_split(spans, min(len(spans), len(hidings) * (1 + len(spans) // 1024)))
    batches = (hidings[index % len(hidings)].batch(corpus, part, rng) for index, part in enumerate(parts))
    targets, lengths = np.concatenate([batch.targets[batch.mask] for batch in batches]), spans[:, 1] - spans[:, 0]
    inputs = np.roll(targets, 1)
    inputs[np.cumsum(lengths) - lengths] = END
    if labels:
        targets[:] = NOT_ASKED
        targets[np.cumsum(lengths) - 1] = corpus.label_numbers(labels)[np.searchsorted(corpus.offsets, spans[:, 0])]
    return Problems(corpus.vocabulary, inputs, targets, targets != NOT_ASKED, lengths, lengths, labels=labels)
