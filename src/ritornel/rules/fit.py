"""Fitting a model that may have a rule: first the rule, and then its predictor. `--model machine` has no network."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.family import Structure
from ritornel.core.predictor import Storable
from ritornel.core.rule import NO_RULE_IN_TIME, Rule
from ritornel.errors import InputError
from ritornel.fitting.job import TIME_LIMIT, Job
from ritornel.fitting.part import Part
from ritornel.fitting.rehearsal import in_equal_parts, samples
from ritornel.models.mixture.predictor import Mixture
from ritornel.rules.chooser import find_rule
from ritornel.rules.evidence import mistakes
from ritornel.rules.machine.settings import MachineSettings
from ritornel.rules.predictor import RuledPredictor
from ritornel.rules.predictors import with_predictor
from ritornel.rules.restricting import network_under

_KIND_TIME = 0.4  # the share of the time left that the search for one kind of law may spend. Most need next to none
# Rehearsed sequences show the search all the old paths. If the common ones came in proportion, rare old paths and a
# few new cases would look like damage beside them.
_REHEARSED_COPIES = 3
_REHEARSED_SEQUENCES = 600


def setting_names(_: Structure) -> Mapping[str, object]:
    return MachineSettings.model_fields


def settle(job: Job) -> MachineSettings:
    if job.init is not None and not (job.init.rule or job.init.counts_only):
        raise InputError(f"--init holds a model of the kind {job.init.kind!r}, which a machine cannot start from")
    return MachineSettings.parse(job.settings)


def fit(job: Job) -> Storable:
    job.report["settings"] = settle(job).model_dump()
    return fit_with_rule(job, network=None)


def fit_with_rule(job: Job, network: Part | None) -> Storable:
    earlier = job.init
    if earlier is None:
        return with_predictor(job, reported(job, find_rule(job, share=_KIND_TIME)), network)

    rehearsed = samples(earlier, job.training, np.random.default_rng([job.seed, 2]))
    if earlier.rule and not job.reading.continuous:
        rehearsed = rehearsed.select(np.flatnonzero(~_wrong(earlier.rule, rehearsed)))
    rule = reported(job, find_rule(job, earlier.rule, _each_path(rehearsed), share=_KIND_TIME))
    predictor = unruled(earlier)
    if network is None or predictor.counts_only:
        some = rehearsed.select(range(min(len(rehearsed), max(len(job.training), _REHEARSED_SEQUENCES))))
        return with_predictor(replace(job, training=in_equal_parts(job.training, some), init=None), rule, network)
    return network_under(rule, replace(network, init=predictor), job)


def unruled(model: Storable) -> Storable:
    """Its predictor. Format version 2 mixed a machine's counts with a restricted network, which goes on alone."""
    if not isinstance(model, RuledPredictor):
        return model
    predictor = model.stored
    return unruled(predictor.stored[-1]) if isinstance(predictor, Mixture) else predictor


def reported(job: Job, rule: Rule) -> Rule:
    if not job.structure.melodic and len(job.labels()) <= 2:
        was_cut_short = not rule.laws and job.report.get("stopped") == TIME_LIMIT
        job.report["rule"] = NO_RULE_IN_TIME if was_cut_short else rule.headline
    return rule


def _wrong(rule: Rule, corpus: Corpus) -> np.ndarray:
    return mistakes(rule, corpus if corpus.labels is None else corpus.with_ends())


def _each_path(corpus: Corpus) -> Corpus:
    copies = Counter[bytes]()
    kept = []
    for index in range(len(corpus)):
        key = corpus[index].tobytes()
        copies[key] += 1
        if copies[key] <= _REHEARSED_COPIES:
            kept.append(index)
    some = corpus.select(kept[:_REHEARSED_SEQUENCES])
    return some if some.labels is None else some.with_ends()
