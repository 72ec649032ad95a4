"""Fitting a network: first the controller of its memory, if it has one, and then all the rest by the one loop."""

import logging
import time
from collections import Counter
from functools import partial

import numpy as np
import torch

from ritornel.core.corpus import Corpus
from ritornel.core.prediction import credit
from ritornel.core.predictor import Arrays, within
from ritornel.data.reading import as_given
from ritornel.fitting import checkpoint, loop
from ritornel.fitting.job import INTERRUPTED, Job
from ritornel.models.network import release_1
from ritornel.models.network.controller.fit import find_controller
from ritornel.models.network.design import NO_CORE, Design, memory_alone
from ritornel.models.network.module import Network
from ritornel.models.network.novelty import rare_chances
from ritornel.models.network.predictor import NetworkPredictor
from ritornel.models.network.training.classes import find_classes
from ritornel.models.network.training.fused_updater import FusedUpdater, suits
from ritornel.models.network.training.learner import Data, NetworkLearner
from ritornel.models.network.training.naive_bayes import with_naive_bayes
from ritornel.models.network.training.settings import Recipe, setting_names, settle
from ritornel.models.network.training.updater import Updater, spreading
from ritornel.nn.kernels.class_softmax import Classes

__all__ = ["fit", "setting_names", "settle"]

_WORTH_COMPILING = 500_000  # symbols in a whole run; a shorter one is over before the fused updater has compiled
_FEWEST_HELD_OUT = 20  # fewer labels would choose the stopping point by luck, and are better trained on
_log = logging.getLogger("ritornel")


def fit(job: Job) -> NetworkPredictor:
    design, settings, memory, start, used = recipe = settle(job)
    job.report |= {"relations": design.relations, "settings": used}
    job.report |= {} if design.core == NO_CORE else {"model": design.core}
    job.report |= {"memory": design.memory.memory} if design.memory else {}
    data = _data(job, recipe)
    carried = _carried(start, design) if start else {}
    if memory and design.memory:
        found = find_controller(job.stage(share=0.8 if design.core == NO_CORE else 0.5), memory, design.labels)
        alone = memory_alone(job.vocabulary, design.memory, found.parts, design.labels)[1]
        carried |= {
            name: a for name, a in alone.items() if design.core == NO_CORE or name.startswith(("memory", "gates"))
        }
        job = job.stage("network")
    if settings.classes and not (design.labels or (start and not start.labels and start.design.core != NO_CORE)):
        deadline = time.monotonic() + 0.2 * (job.deadline - time.monotonic())
        classes = find_classes(data.training, settings.classes, settings.class_sweeps, deadline)
        design = design.model_copy(update={"row_classes": classes.tolist()})
    controller = {name: array for name, array in carried.items() if name.startswith("memory.")}
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(job.seed)
        network = _built(job, design, data.training, carried)
        if job.report.get("stopped") != INTERRUPTED:
            _train(job, network.to(job.device), within("memory.", controller), recipe, data)
    predictor = NetworkPredictor(job.vocabulary, design, checkpoint.copies(network.state_dict()) | controller)
    return _finished_classifier(job, predictor, data) if design.labels else predictor


def _data(job: Job, recipe: Recipe) -> Data:
    if not recipe.design.labels:
        return Data(*job.split(recipe.settings.holdout), job.seed, held_out=job.validation is None)
    training, validation = job.training.with_ends(), job.validation and job.validation.with_ends()
    labels = training.labels or []
    if len(recipe.design.labels) == len(training) > 10:
        _log.warning(f"every sequence has a label of its own; is {job.reading.label!r} the right column?")
    # The same share of each class is held out, rounded down, so that a rare class stays in training.
    wanted = {label: int(recipe.settings.holdout * count) for label, count in Counter(labels).items()}
    if validation is None and sum(wanted.values()) >= _FEWEST_HELD_OUT:
        held = np.zeros(len(training), bool)
        for index in np.random.default_rng([job.seed, 0]).permutation(len(training)):
            held[index] = wanted[labels[index]] > 0
            wanted[labels[index]] -= 1
        training, validation = training.select(np.flatnonzero(~held)), training.select(np.flatnonzero(held))
    return Data(training, validation, job.seed, held_out=True)


def _carried(start: NetworkPredictor, design: Design) -> Arrays:
    """The weights of --init that keep their meaning. Its features carry over to other labels, and to or from none."""
    old, weights = start.design, dict(start.arrays())
    afresh = ["evidence"] + ["output."] * (old.labels != design.labels)
    if old.core == NO_CORE != design.core:
        afresh += ["softmax.", "novelty.", "output."]
    elif bool(old.labels) != bool(design.labels) and old.core != NO_CORE:
        slots = Classes.of(old.row_classes).slots if old.row_classes else slice(None)
        table = weights["embedding"] if "embedding" in weights else weights["softmax.weight"][slots]
        weights["embedding"], afresh = table * np.float32(old.gain / design.gain), [*afresh, "clues"]
    return {name: array for name, array in weights.items() if not name.startswith(tuple(afresh))}


@torch.no_grad()
def _built(job: Job, design: Design, training: Corpus, carried: Arrays) -> Network:
    network = Network(job.vocabulary, design)
    if not design.labels:  # it starts as a unigram model
        mass = (counts := training.counts()) + 0.5
        mass[-1] += counts @ rare_chances(counts)
        network.softmax.bias[network.softmax.slots] = torch.from_numpy(np.log(mass / mass.mean())).float()
        if design.row_classes:
            of_class = np.bincount(design.row_classes, mass)
            network.get_parameter("softmax.class_layer.bias").copy_(
                torch.from_numpy(np.log(of_class / of_class.mean()))
            )
    checkpoint.fill({name: tensor for name, tensor in network.state_dict().items() if name in carried}, carried)
    return network


def _train(job: Job, network: Network, memory: Arrays, recipe: Recipe, data: Data) -> None:
    settings, on_cpu = recipe.settings, job.device == "cpu"
    worth = _WORTH_COMPILING * (4 if network.design.core == "lstm" else 1)  # PyTorch's own LSTM is not so far behind
    repays = settings.backend == "fused" or settings.epochs * len(job.training.ids) >= worth
    kind = FusedUpdater if repays and on_cpu and suits(network.design) else Updater
    with spreading(job.threads, settings.batch * on_cpu) as threads:

        def learner_on(data: Data) -> NetworkLearner:
            return NetworkLearner(kind(network, memory, settings, threads), data)

        learner = learner_on(data)
        parts = data.training, data.validation, threads.shards, learner.optimiser.means
        learner.migration = partial(release_1.checkpoint, job, network.design, settings.model_dump(), parts)
        again = partial(learner_on, Data(job.training, None, job.seed))
        loop.fit(learner, job, again if settings.refit and job.validation is None else None)


def _finished_classifier(job: Job, predictor: NetworkPredictor, data: Data) -> NetworkPredictor:
    job.report["labels"] = list(map(as_given, predictor.labels))
    job.report.pop("valid_bits", None)  # users take it for bits a symbol
    if data.validation is not None:
        if predictor.design.bayes:
            predictor = with_naive_bayes(predictor, data.training, data.validation)
        right = credit(predictor.label_log_probs(data.validation), data.validation.label_numbers(predictor.labels))
        job.report["valid_accuracy"] = float(right.mean())
        if job.progress:
            _log.info(f"{right.mean():.1%} of {len(right):,} held-out labels are right.")
    return predictor
