"""The recipe for next-symbol networks: `--model auto` and the named cores, with or without the repeat head."""

import math
import time
from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field

from ritornel.data.corpus import Corpus
from ritornel.errors import InputError
from ritornel.models.file import LARGEST_MODEL
from ritornel.models.neural import Network, NeuralPredictor
from ritornel.nn.cores import CORES, core_options
from ritornel.nn.heads.softmax import ClassSoftmax, FullSoftmax
from ritornel.training import loop
from ritornel.training.classes import find_classes
from ritornel.training.fused_learner import FusedLearner, suits
from ritornel.training.job import Job
from ritornel.training.learner import Learner
from ritornel.training.novelty import rare_chances
from ritornel.training.settings import LoopSettings, by_size, loop_defaults

_FULL_SOFTMAX_LIMIT = 600  # distinct symbols
_LARGE = 500_000  # symbols in a corpus
_WIDEST_AT_FULL_RATE = 192  # units
_WORTH_COMPILING = 500_000  # symbols in a whole run; a shorter one is over before the fused learner has compiled


class Settings(Network, LoopSettings):
    classes: int = Field(0, ge=0, le=4096)  # 0: a full softmax
    class_sweeps: int = Field(3, ge=0)


def defaults(corpus: Corpus, core: str) -> dict[str, Any]:
    size, known = len(corpus.ids), len(corpus.vocabulary)
    # Overfitting comes from the rows of rare symbols, so it is the occurrences per symbol that decide the dropout.
    dropout = by_size(max(1, size // known), {10: 0.4, 100: 0.2, 500: 0.1, 20_000: 0.0})
    loop_settings = loop_defaults(corpus)
    if core in ("elman", "scrn", "ffnn"):
        dropout *= 0.55
        if size >= _LARGE and known > _FULL_SOFTMAX_LIMIT:
            # These cores are so cheap that updating the softmax's table is the main cost, so do it half as often.
            loop_settings |= {"batch": 2 * loop_settings["batch"], "rate": round(1.4 * loop_settings["rate"], 4)}
    return loop_settings | {
        "hidden": 32 * round(by_size(size, {3_000: 2, 30_000: 4, 1_000_000: 6})),
        "dropout": round(dropout, 2),
        "input_dropout": round(dropout, 2),
        "classes": 0 if known <= _FULL_SOFTMAX_LIMIT else math.isqrt(known),
    }


def inapplicable(core: str, relations: str) -> set[str]:
    """The settings that would do nothing in this network."""
    of_cores = {name for name in Network.model_fields if any(name in core_options(other) for other in CORES)}
    unused = (of_cores - {"backend", "dropout"} - core_options(core)) | ({"context"} if core != "scrn" else set())
    return unused | ({"reach", "longest_match"} if relations != "repeat" else set())


def fit(job: Job) -> NeuralPredictor:
    start = _starting_point(job)
    core, relations = _choose(job, start)
    unused = inapplicable(core, relations)
    if idle := sorted(unused & job.settings.keys()):
        raise InputError(f"the setting {idle[0]} does nothing in --model {core} with --relations {relations}")
    settings = Settings.parse(defaults(job.training, core) | _inherited(job, start) | job.settings)
    if core in ("elman", "scrn") and settings.hidden > _WIDEST_AT_FULL_RATE and "rate" not in job.settings:
        # Adam moves every weight about as far, so a wider recurrence changes more, and without gates it saturates.
        rate = round(settings.rate * _WIDEST_AT_FULL_RATE / settings.hidden, 5)
        settings = settings.model_copy(update={"rate": rate})
    _check_size(settings, core, len(job.vocabulary))
    predictor = build(job, settings, core, relations, start)
    repays = settings.backend == "fused" or settings.epochs * len(job.training.ids) >= _WORTH_COMPILING
    fused = repays and job.device == "cpu" and suits(predictor)
    loop.fit(predictor, job, settings, parallel=True, learner=FusedLearner if fused else Learner)
    job.report |= {"model": core, "relations": relations, "settings": settings.model_dump(exclude=unused)}
    return predictor


def _check_size(network: Network, core: str, known: int) -> None:
    """By the largest matrices alone, before any memory is taken."""
    matrices = {"lstm": 8, "gru": 6}.get(core, 2) * network.layers
    size = 4 * (matrices * network.hidden**2 + known * (network.hidden + network.embedding))
    if size > LARGEST_MODEL:
        raise InputError(f"this network would take {size / 1e9:.0f} GB, and the limit is {LARGEST_MODEL / 1e9:g} GB")


def _starting_point(job: Job) -> NeuralPredictor | None:
    if job.init is not None and not isinstance(job.init, NeuralPredictor):
        raise InputError(f"--init holds a model of the kind {job.init.kind!r}, which a plain network cannot start from")
    return job.init


def _choose(job: Job, start: NeuralPredictor | None) -> tuple[str, Literal["none", "repeat"]]:
    model, asked = job.structure.model, job.structure.relations
    if start is None:
        repeats = asked == "repeat" or (asked is None and model == "auto")
        return "lstm" if model == "auto" else model, "repeat" if repeats else "none"
    if model not in ("auto", start.core_name) or asked not in (None, start.relations):
        raise InputError(f"--init holds --model {start.core_name} --relations {start.relations}, which cannot change")
    return start.core_name, start.relations


def _inherited(job: Job, start: NeuralPredictor | None) -> dict[str, Any]:
    if start is None:
        return {}
    free = {name for name in Network.model_fields if name.endswith("dropout") or name == "backend"}
    shape = start.network.model_dump(include=set(Network.model_fields) - free)
    for name in shape.keys() & job.settings.keys():
        if getattr(Network.parse({name: job.settings[name]}), name) != shape[name]:
            raise InputError(f"--init holds a network with {name}={shape[name]}, which cannot change")
    return shape | {"rate": 0.002}


def build(
    job: Job, settings: Settings, core: str, relations: Literal["none", "repeat"], start: NeuralPredictor | None = None
) -> NeuralPredictor:
    if start is not None:
        predictor = NeuralPredictor(job.vocabulary, core, relations, settings, start.config()["classes"])
        predictor.load_state_dict(start.state_dict())
        return predictor
    training = job.split(settings.holdout)[0]
    classes = None
    if settings.classes:
        deadline = job.deadline - 0.8 * (job.deadline - time.monotonic()) if math.isfinite(job.deadline) else math.inf
        classes = find_classes(training, settings.classes, settings.class_sweeps, deadline).tolist()
    predictor = NeuralPredictor(job.vocabulary, core, relations, settings, classes)
    start_as_unigram(predictor.softmax, training.counts())
    return predictor


@torch.no_grad()
def start_as_unigram(softmax: FullSoftmax | ClassSoftmax, counts: np.ndarray) -> None:
    mass = counts + 0.5
    mass[-1] += counts @ rare_chances(counts)
    softmax.bias[softmax.slots] = torch.from_numpy(np.log(mass / mass.mean())).float()
    if isinstance(softmax, ClassSoftmax):
        of_class = np.bincount(softmax.classes.numpy(), mass)
        softmax.class_layer.bias.copy_(torch.from_numpy(np.log(of_class / of_class.mean())))
