"""The recipe of `--memory`: restarts on the shorter sequences, and a choice among them on the longest."""

import logging
import math
from pathlib import Path

import numpy as np
import torch
from pydantic import Field

from ritornel.data.corpus import Corpus
from ritornel.data.vocabulary import END
from ritornel.errors import InputError
from ritornel.models.memory import MemoryPredictor
from ritornel.models.memory_network import MemoryNetwork
from ritornel.training import checkpoint
from ritornel.training.job import INTERRUPTED, Job
from ritornel.training.memories.problems import Problems
from ritornel.training.memories.restart import DEFAULTS, Recipe
from ritornel.training.memories.search import Candidate, Search
from ritornel.training.novelty import hide, rare_chances
from ritornel.training.runner import digest

_TRAINING_SYMBOLS, _VALIDATION_SYMBOLS = 3_000_000, 60_000  # at most
_COPIES = 8  # of a small corpus, each with other symbols hidden
_EVERYWHERE = 0.99  # a symbol in this share of the sequences is taken for syntax, and is never hidden


class Settings(Recipe):
    restarts: int = Field(6, ge=1, le=1000)
    holdout: float = Field(0.2, gt=0, lt=1)  # the share of the sequences, the longest, that validates
    window: int = Field(256, ge=2, le=4096)  # longer sequences are trained on in pieces, each from an empty memory


def fit(job: Job) -> MemoryPredictor:
    _refuse_others(job)
    memory = job.structure.memory
    symbolic = memory.startswith("symbol-")
    defaults = DEFAULTS[memory] | ({"window": 128, "reach": 64, "restarts": 4} if symbolic else {})
    settings = Settings.parse(defaults | job.settings)
    if symbolic and not settings.memories:
        raise InputError(f"--memory {memory} needs memories=1 or more")
    rng = np.random.default_rng([job.seed, 0, 0])
    pieces = _pieces(job.training, settings.window)
    if job.validation is None:
        pieces, held = _hold_out_longest(pieces, settings.holdout, rng)
    else:
        held = _pieces(job.validation, 1 << 14)
    chances = _hiding(job.training, symbolic)
    drawn = _sample(pieces, settings.steps * settings.batch, _TRAINING_SYMBOLS, rng)
    training = _problems(job.training, drawn, chances, rng)
    drawn = _sample(held, 1024, _VALIDATION_SYMBOLS, rng)
    validation = _problems(job.validation or job.training, drawn, chances, rng)

    search = Search(training, validation, job.seed, False, job.deadline, job.progress)
    candidate = Candidate(memory, settings)
    if job.checkpoint is not None:
        _keep_restarts(search, candidate, settings.restarts, job, job.checkpoint)
    try:
        search.run([candidate], settings.restarts)
        stopped = "time limit" if job.out_of_time() else "finished"
    except KeyboardInterrupt:
        if not search.attempts:
            raise
        stopped = INTERRUPTED
    job.report |= {"relations": "none", "settings": settings.model_dump(), "stopped": stopped}
    job.report["restart_bits"] = [attempt.marks.mean_loss / math.log(2) for attempt in search.attempts]
    job.report["valid_bits"] = min(job.report["restart_bits"])
    return MemoryPredictor(job.vocabulary, search.best.network)


def _refuse_others(job: Job) -> None:
    if job.structure.model != "auto" or job.structure.relations not in (None, "none"):
        raise InputError("--memory brings its own controller; for stacks with --relations, use --model stack-rnn")
    if job.init is not None:
        raise InputError("--memory chooses among fresh starts, and takes no --init")
    if job.device != "cpu":
        raise InputError("--memory trains on the CPU only")


def _keep_restarts(search: Search, candidate: Candidate, restarts: int, job: Job, path: Path) -> None:
    """Checkpoint the restarts as they finish, and on `--resume` take those that did. Each has its own seed."""
    data = [[corpus.ids, corpus.offsets] for corpus in (job.training, job.validation) if corpus is not None]
    run = digest(data, job.vocabulary.describe(), candidate.memory, candidate.recipe.model_dump(), job.seed)
    rows = len(job.vocabulary) + 1
    controller = candidate.recipe.controller(candidate.memory, rows)
    weights = np.zeros((restarts, len(MemoryNetwork(controller, rows).flat)), np.float32)
    tensors = {"best/restarts": torch.from_numpy(weights)}

    def save() -> None:
        done = len(search.attempts)
        weights[done - 1] = search.attempts[-1].network.flat
        checkpoint.save(path, run, checkpoint.Standing(epoch=done), tensors)

    search.after_restart = save
    if job.resume and path.exists():
        for flat in weights[: checkpoint.load(path, run, tensors).epoch]:
            network = MemoryNetwork(controller, rows)
            network.flat[:] = flat
            search.judge(candidate, network)
        logging.getLogger("ritornel").info(f"Resuming after {len(search.attempts)} of {restarts} restarts.")


def _pieces(corpus: Corpus, window: int) -> np.ndarray:
    """Spans [pieces, 2] that cover the corpus."""
    counts = -(-corpus.lengths // window)
    if not counts.any():
        raise InputError("there are no symbols to train or validate on")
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


def _hiding(corpus: Corpus, symbolic: bool) -> list[np.ndarray]:
    """Each row's chance to be relabelled as novel, for each equal part of the sequences."""
    rare = rare_chances(corpus.counts())
    if not symbolic:
        return [rare]
    rows = np.minimum(corpus.ids, len(rare) - 1)
    owners = np.repeat(np.arange(len(corpus)), corpus.lengths)
    holders = np.bincount(np.unique(owners * len(rare) + rows) % len(rare), minlength=len(rare))
    names = holders < _EVERYWHERE * np.count_nonzero(corpus.lengths > 1)
    return [np.maximum(rare, rate * names) for rate in (0, 0.5, 1)]


def _problems(corpus: Corpus, spans: np.ndarray, chances: list[np.ndarray], rng: np.random.Generator) -> Problems:
    parts = np.array_split(spans, min(len(spans), len(chances) * (1 + len(spans) // 1024)))
    batches = (hide(corpus, part, chances[index % len(chances)], 0.0, rng) for index, part in enumerate(parts))
    targets = np.concatenate([batch.targets[batch.mask] for batch in batches])
    lengths = spans[:, 1] - spans[:, 0]
    inputs = np.roll(targets, 1)
    inputs[np.cumsum(lengths) - lengths] = END
    return Problems(corpus.vocabulary, inputs, targets, np.ones(len(targets), bool), lengths, lengths)
