"""Fitting a network: first the controller of its memory, if it has one, and then all the rest by the one loop."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.prediction import credit
from ritornel.core.predictor import Arrays, within
from ritornel.data.reading import as_given
from ritornel.fitting import checkpoint, loop
from ritornel.fitting.job import INTERRUPTED, Job
from ritornel.jit.compile import interpreted
from ritornel.models.network import release_1
from ritornel.models.network.controller.fit import find_controller, validating_sequences
from ritornel.models.network.design import NO_CORE, memory_alone
from ritornel.models.network.predictor import NetworkPredictor
from ritornel.models.network.training import init, labels
from ritornel.models.network.training.calibration import Experts, Opinions, best_weights
from ritornel.models.network.training.classes import find_classes
from ritornel.models.network.training.fused_updater import FusedUpdater, suits
from ritornel.models.network.training.learner import Data, NetworkLearner
from ritornel.models.network.training.plan import Rehearsal
from ritornel.models.network.training.settings import Recipe, setting_names, settle
from ritornel.models.network.training.start import random_weights, unigram_biases
from ritornel.models.network.training.updating import BaseUpdater, Threads, spreading

__all__ = ["fit", "setting_names", "settle"]

_WORTH_COMPILING = 150_000  # symbols in a whole run; NumPy alone is through a shorter one in a second or two
# Shares of the time that a limit leaves.
_FOR_A_CONTROLLER_ALONE = 0.8
_FOR_A_CONTROLLER = 0.5
_FOR_CLASSES = 0.2
_BEFORE_FOLDS = 0.4
_LABELS_ENOUGH_TO_JUDGE = 10  # so many sequences, each with its own label, mean that the wrong column was named
_log = logging.getLogger("ritornel")


def fit(job: Job) -> NetworkPredictor:
    recipe = settle(job)
    design, settings = recipe.design, recipe.settings
    job.report |= {"relations": design.relations, "settings": recipe.used}
    if design.core != NO_CORE:
        job.report["model"] = design.core
    if design.memory:
        job.report["memory"] = design.memory.memory
    earlier_release = checkpoint.resumes_earlier_release(job)
    rehearsal = None if earlier_release else init.rehearsal_of(job, design, settings.rehearsal)
    if rehearsal is None:
        recipe = recipe._replace(design=design.model_copy(update={"trained_on": init.fingerprint(job.training)}))
    if design.labels:
        return _classifier(job, recipe, rehearsal, calibrates=settings.calibrate and not earlier_release)
    training, validation = job.split(settings.holdout)
    data = Data(training, validation, job.seed, job.validation is None, rehearsal)
    carried = _starting_weights(job, recipe)
    if recipe.memory:
        job = job.stage("network")
    has_softmax = recipe.start and not recipe.start.labels and recipe.start.design.core != NO_CORE
    if settings.classes and not has_softmax:
        classes = find_classes(
            training, settings.classes, settings.class_sweeps, job.stage(share=_FOR_CLASSES).deadline
        )
        recipe = recipe._replace(design=recipe.design.model_copy(update={"row_classes": classes.tolist()}))
    return _fitted(job, recipe, carried, data)


def _classifier(job: Job, recipe: Recipe, rehearsal: Rehearsal | None, calibrates: bool) -> NetworkPredictor:
    design, names = recipe.design, job.training.labels or []
    if len(set(names)) == len(names) > _LABELS_ENOUGH_TO_JUDGE:
        _log.warning(f"every sequence has a label of its own; is {job.reading.label!r} the right column?")
    training, validation = job.training, job.validation
    if validation is None:
        held = labels.held_out(names, recipe.settings.holdout, np.random.default_rng([job.seed, 0]))
        if held.any():
            training, validation = _parted(training, held)
    data = Data(training.with_ends(), validation and validation.with_ends(), job.seed, True, rehearsal)
    # What calibrates the classifier must be new to its controller too.
    carried = _starting_weights(replace(job, training=training) if calibrates else job, recipe)
    by_folds = calibrates and validation is None
    stage = job.stage("network" if recipe.memory else None, _BEFORE_FOLDS if by_folds else 1.0)
    predictor = _fitted(stage, recipe, carried, data)

    earlier = init.earlier_evidence(recipe.start, design, len(job.vocabulary) + 1)
    experts = Experts(predictor, data, earlier)
    if by_folds:
        opinions = _opinions_by_folds(job, recipe, carried, data, earlier)
    elif data.validation is not None and (calibrates or design.bayes):
        opinions = [experts.opinions(data.validation)]
    else:
        opinions = []
    witnesses = sum(len(own.truth) for own in opinions)
    if by_folds and not opinions:  # nothing could be held out, so it is sure of nothing
        opinions = [experts.opinions(data.training)]
    if rehearsal:
        opinions.append(experts.opinions(rehearsal.validation))
    if opinions:
        predictor = experts.combined(best_weights(opinions, witnesses))
    _report_labels(job, predictor, data.validation)
    return predictor


def _opinions_by_folds(job: Job, recipe: Recipe, carried: Arrays, data: Data, earlier: np.ndarray) -> list[Opinions]:
    """Where no sequence can be spared, each is judged by a further network that was trained without it."""
    eligible = validating_sequences(job, recipe.memory) if recipe.memory else np.ones(len(data.training), bool)
    folds = labels.folds(data.training.labels or [], eligible, np.random.default_rng([job.seed, 4]))
    opinions = []
    for number, held in enumerate(folds):
        if job.report.get("stopped") == INTERRUPTED or job.out_of_time():
            break
        stage = replace(job.stage(f"fold-{number}", 1 / (len(folds) - number)), report={}, progress=False)
        training, judged = _parted(data.training, held)
        own = data._replace(training=training)
        network = _fitted(stage, recipe, carried, own)
        if stage.report["stopped"] == INTERRUPTED:
            job.report["stopped"] = INTERRUPTED
        else:
            opinions.append(Experts(network, own, earlier).opinions(judged))
    return opinions


def _parted(corpus: Corpus, held: np.ndarray) -> tuple[Corpus, Corpus]:
    return corpus.select(np.flatnonzero(~held)), corpus.select(np.flatnonzero(held))


def _report_labels(job: Job, predictor: NetworkPredictor, validation: Corpus | None) -> None:
    job.report["labels"] = list(map(as_given, predictor.labels))
    job.report.pop("valid_bits", None)  # users take it for bits a symbol
    if validation is not None:
        right = credit(predictor.label_log_probs(validation), validation.label_numbers(predictor.labels))
        job.report["valid_accuracy"] = float(right.mean())
        if job.progress:
            _log.info(f"{right.mean():.1%} of {len(right):,} held-out labels are right.")


def _starting_weights(job: Job, recipe: Recipe) -> Arrays:
    """Those of --init, and of the controller, which is found here if the recipe asks for one."""
    design = recipe.design
    weights = init.carried_weights(recipe.start, design) if recipe.start else {}
    if not (recipe.memory and design.memory):
        return weights
    alone = design.core == NO_CORE
    stage = job.stage(share=_FOR_A_CONTROLLER_ALONE if alone else _FOR_A_CONTROLLER)
    controller = find_controller(stage, recipe.memory, design.labels)
    _, found = memory_alone(job.vocabulary, design.memory, controller.parts, design.labels)
    return weights | {name: array for name, array in found.items() if alone or name.startswith(("memory", "gates"))}


def _fitted(job: Job, recipe: Recipe, carried: Arrays, data: Data) -> NetworkPredictor:
    design = recipe.design
    weights = random_weights(job.vocabulary, design, np.random.default_rng([job.seed, 5])) if suits(design) else {}
    if not design.labels:
        weights |= unigram_biases(design, data.training)
    if suits(design) and job.device == "cpu" and design.backend != "reference":
        checkpoint.fill(weights, weights | carried)
        _train_fused(job, recipe, weights, data)
    else:
        weights = _trained_by_autograd(job, recipe, weights | carried, data)
    return NetworkPredictor(job.vocabulary, design, weights)


def _train_fused(job: Job, recipe: Recipe, weights: Arrays, data: Data) -> None:
    design, settings = recipe.design, recipe.settings
    symbols = len(job.training.ids) + (len(data.rehearsal.training.ids) if data.rehearsal else 0)
    is_small = settings.epochs * symbols < _WORTH_COMPILING and not design.row_classes
    with interpreted(is_small and design.backend != "fused"):
        _train(job, recipe, data, partial(FusedUpdater, job.vocabulary, design, weights, settings))


def _trained_by_autograd(job: Job, recipe: Recipe, given: Arrays, data: Data) -> Arrays:
    import torch

    from ritornel.models.network.module import Network
    from ritornel.models.network.training.updater import Updater

    controller = {name: array for name, array in given.items() if name.startswith("memory.")}
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(job.seed)
        network = Network(job.vocabulary, recipe.design)
        checkpoint.fill({name: tensor for name, tensor in network.state_dict().items() if name in given}, given)
        _train(
            job, recipe, data, partial(Updater, network.to(job.device), within("memory.", controller), recipe.settings)
        )
    return checkpoint.copies(network.state_dict()) | controller


def _train(job: Job, recipe: Recipe, data: Data, updater_on: Callable[[Threads], BaseUpdater]) -> None:
    if job.report.get("stopped") == INTERRUPTED:
        return
    settings = recipe.settings
    with spreading(job.threads, settings.batch if job.device == "cpu" else 0) as threads:

        def learner_on(data: Data) -> NetworkLearner:
            return NetworkLearner(updater_on(threads), data)

        learner = learner_on(data)
        parts = data.training, data.validation, threads.shards, learner.optimiser.means
        learner.migration = partial(release_1.checkpoint, job, recipe.design, settings.model_dump(), parts)
        again = partial(learner_on, Data(job.training, None, job.seed, rehearsal=data.rehearsal))
        loop.fit(learner, job, again if settings.refit and job.validation is None else None)
